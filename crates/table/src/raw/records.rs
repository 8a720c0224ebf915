//! Delimited text, row by row.

use csv::ByteRecord;

use super::chunks::blank_lines;

/// The rows of a piece of text, numbered as a spreadsheet would number them.
pub(super) struct Records<'a> {
    bytes: &'a [u8],
    pub(super) reader: csv::Reader<&'a [u8]>,
    pub(super) record: ByteRecord,
    pub(super) line: u32,
}

impl<'a> Records<'a> {
    pub(super) fn new(bytes: &'a [u8], separator: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(1 << 16);
        Self { bytes, reader: builder.from_reader(bytes), record: ByteRecord::new(), line: 0 }
    }

    pub(super) fn advance(&mut self) -> bool {
        self.line += blank_lines(self.bytes, self.reader.position().byte() as usize);
        // Reading flexible records from memory cannot fail.
        let found = self.reader.read_byte_record(&mut self.record).unwrap_or(false);
        self.line += u32::from(found);
        found
    }
}
