//! Cuts delimited text between rows, so that the pieces can be parsed in parallel.

use std::io::Read;

use memchr::{memchr, memchr2, memrchr2};
use nestcv_core::Result;

use crate::limits;
use crate::message::unreadable;

const CHUNK_BYTES: usize = 1 << 18;

pub(super) struct Chunk {
    pub(super) bytes: Vec<u8>,
    /// Whether the row after this chunk opens a quote that nothing closes properly.
    pub(super) ends_at_stray_quote: bool,
}

pub(super) struct Chunks<R> {
    text: R,
    separator: u8,
    rest: Vec<u8>,
    finished: bool,
}

impl<R: Read> Chunks<R> {
    pub(super) fn new(text: R, separator: u8) -> Self {
        Self { text, separator, rest: Vec::new(), finished: false }
    }

    fn read_chunk(&mut self) -> Result<Chunk> {
        let mut bytes = std::mem::take(&mut self.rest);
        loop {
            let more = CHUNK_BYTES.max(bytes.len());
            bytes.reserve(more + 1);
            let read =
                self.text.by_ref().take(more as u64).read_to_end(&mut bytes).map_err(unreadable)?;
            let at_end = read < more;
            let (end, stray) = whole_rows(&mut bytes, self.separator, at_end);
            // Only a quote can make one row of so many lines.
            let is_runaway = || bytes.len() > limits::ROW_BYTES.most && bytes.contains(&b'\n');
            let stray = stray || (end == 0 && is_runaway());
            if end > 0 || stray || at_end {
                self.finished = stray || at_end;
                self.rest = bytes.split_off(end);
                return Ok(Chunk { bytes, ends_at_stray_quote: stray });
            }
            limits::ROW_BYTES.check(bytes.len())?;
        }
    }
}

impl<R: Read> Iterator for Chunks<R> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.finished).then(|| self.read_chunk().inspect_err(|_| self.finished = true))
    }
}

/// The length of the whole rows at the start of `bytes`, and whether a stray quote ends them.
/// The parser would let such a quote swallow the rows after it in silence.
///
/// A quote after the spaces of `a, "b"` is moved in front of them, where the parser honours it.
pub(super) fn whole_rows(bytes: &mut [u8], separator: u8, at_end: bool) -> (usize, bool) {
    let is_boundary = |byte: u8| byte == separator || byte == b'\n' || byte == b'\r';
    // A carriage return at the very end may be the first half of a line end.
    let length = bytes.len() - usize::from(!at_end && bytes.ends_with(b"\r"));
    let bytes = &mut bytes[..length];
    let is_padding = |byte: u8| byte == b' ' && separator != b' ';
    let (mut rows_end, mut position) = (0, 0);
    loop {
        let quote = memchr(b'"', &bytes[position..]).map(|offset| position + offset);
        if let Some(offset) = memrchr2(b'\n', b'\r', &bytes[position..quote.unwrap_or(length)]) {
            rows_end = position + offset + 1;
        }
        let Some(quote) = quote else {
            return (if at_end { length } else { rows_end }, false);
        };
        position = quote + 1;
        let start =
            bytes[..quote].iter().rposition(|&byte| !is_padding(byte)).map_or(0, |last| last + 1);
        if start > 0 && !is_boundary(bytes[start - 1]) {
            continue;
        }
        bytes.swap(start, quote);
        let Some(close) = closing_quote(bytes, position) else {
            return (rows_end, at_end);
        };
        let ends_cell = bytes[close + 1..]
            .iter()
            .find(|&&byte| !is_padding(byte))
            .is_none_or(|&byte| is_boundary(byte));
        if !ends_cell && memchr2(b'\n', b'\r', &bytes[position..close]).is_some() {
            return (rows_end, true);
        }
        position = close + 1;
    }
}

fn closing_quote(bytes: &[u8], mut position: usize) -> Option<usize> {
    loop {
        let quote = position + memchr(b'"', &bytes[position..])?;
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        position = quote + 2;
    }
}

/// The number of line ends in `bytes[from..]` before the next row starts.
pub(super) fn blank_lines(bytes: &[u8], from: usize) -> u32 {
    let gap = (from..bytes.len()).take_while(|&at| matches!(bytes[at], b'\r' | b'\n'));
    gap.filter(|&at| at == 0 || bytes[at - 1..=at] != *b"\r\n").count() as u32
}
