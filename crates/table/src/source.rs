//! Where a table comes from, and what the file itself cannot say about how to read it.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use nestcv_core::printable;

use crate::cells::date::DateOrder;
use crate::cells::number::DecimalMark;

/// A pipe is kept in memory up to this size, and in a temporary file beyond it.
const PIPE_MEMORY_BYTES: u64 = 32 << 20;

/// A table to read. Its format is recognised from its first bytes, whatever its name.
///
/// ```
/// use nestcv_table::Source;
///
/// let mut source = Source::path("patients.xlsx");
/// source.sheet = Some("Visits".into());
/// ```
#[derive(Clone, Debug)]
pub struct Source {
    origin: Origin,
    /// The sheet of a workbook. Needed only if several sheets have the wanted columns.
    pub sheet: Option<String>,
    /// The encoding of a text file with no byte-order mark, such as `windows-1252`. UTF-8 if unset.
    pub encoding: Option<String>,
    /// How to read a column whose numbers all look like `1,234`.
    pub decimal: Option<DecimalMark>,
    /// How to read a column whose dates all look like `01/02/2024`.
    pub date_order: Option<DateOrder>,
    /// The first of the 100 years that two-digit years lie in. If unset, they are 1969 to 2040.
    pub century_start: Option<i16>,
    /// Further codes for a missing value: `-999` for every column, or `age=99` for one.
    pub missing: Vec<String>,
    /// A column that names the rows. Its cells are handed back as they are written.
    pub id: Option<String>,
    /// Columns that put the rows in subgroups. They are handed back, and keep any other role.
    pub by: Vec<String>,
    /// Whether the samples are in columns: the header names them, and the first column names the
    /// features.
    pub transpose: bool,
    /// A second table, with the outcomes.
    pub join: Option<Box<Join>>,
}

/// A second table with a row for each sample. Its rows are [matched](crate::match_samples) to those
/// of the first by name. To learn from, its columns are used only if they are given a role.
///
/// ```
/// use nestcv_table::{Join, Roles, Source, read_dataset};
///
/// let mut source = Source::bytes("genes.csv", "gene,S1,S2,S3\nTP53,0.5,1.5,2.5\n");
/// source.transpose = true;
/// let outcomes = Source::bytes("samples.csv", "sample,state\nS3,well\nS1,ill\nS2,ill\n");
/// source.join = Some(Join::new(outcomes, "sample"));
/// let loaded = read_dataset(&source, &Roles::new("state"))?;
/// assert_eq!(loaded.dataset.labels()?, [0, 0, 1]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Join {
    pub(crate) source: Source,
    pub(crate) on: String,
}

impl Join {
    /// Joins `source`, in which the column `on` names the samples. So it does in the first table,
    /// unless that is transposed. Of `source`, only the sheet, encoding and decimal mark count.
    pub fn new(source: Source, on: impl Into<String>) -> Box<Self> {
        Box::new(Self { source, on: on.into() })
    }
}

#[derive(Clone, Debug)]
enum Origin {
    Path(PathBuf),
    Stdin,
    Memory { name: String, bytes: Bytes },
    Frame { name: String, columns: Arc<[(String, Cells)]> },
}

/// The cells of a column that is already in memory.
#[derive(Clone, Debug)]
pub enum Cells {
    /// Numbers, with NaN where one is missing.
    Numbers(Vec<f64>),
    /// Anything else, spelled as in a CSV file.
    Texts(Vec<String>),
}

impl Cells {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Texts(texts) => texts.len(),
        }
    }
}

impl Source {
    /// The file at `path`, or standard input if the path is `-`.
    pub fn path(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        Self::new(if path == Path::new("-") { Origin::Stdin } else { Origin::Path(path.into()) })
    }

    /// A file's contents, with the name that errors will call it by.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(Origin::Memory { name: name.into(), bytes: bytes.into().into() })
    }

    /// Named columns, such as those of a data frame, with the name that errors will call them by.
    /// They are typed and guarded as a file's are, but errors number their rows from 0.
    ///
    /// ```
    /// use nestcv_table::{Cells, Roles, Source, read_dataset};
    ///
    /// let sex = Cells::Texts(["male", "Male", "female"].map(String::from).into());
    /// let height = Cells::Numbers(vec![1.8, f64::NAN, 1.7]);
    /// let source = Source::columns("people", vec![("sex".into(), sex), ("height".into(), height)]);
    /// let loaded = read_dataset(&source, &Roles::new("sex"))?;
    /// assert_eq!(loaded.dataset.labels()?, [1, 1, 0]);
    /// # Ok::<(), nestcv_core::Error>(())
    /// ```
    pub fn columns(name: impl Into<String>, columns: Vec<(String, Cells)>) -> Self {
        Self::new(Origin::Frame { name: name.into(), columns: columns.into() })
    }

    fn new(origin: Origin) -> Self {
        Self {
            origin,
            sheet: None,
            encoding: None,
            decimal: None,
            date_order: None,
            century_start: None,
            missing: Vec::new(),
            id: None,
            by: Vec::new(),
            transpose: false,
            join: None,
        }
    }

    /// What errors call the table, with any that is joined to it.
    pub(crate) fn name(&self) -> String {
        match &self.join {
            Some(join) => format!("{} joined with {}", self.own_name(), join.source.own_name()),
            None => self.own_name(),
        }
    }

    fn own_name(&self) -> String {
        match &self.origin {
            Origin::Path(path) => printable(&path.to_string_lossy()).into(),
            Origin::Stdin => "standard input".into(),
            Origin::Memory { name, .. } | Origin::Frame { name, .. } => printable(name).into(),
        }
    }

    pub(crate) fn open(&self) -> io::Result<Opened> {
        let input = match &self.origin {
            Origin::Frame { columns, .. } => return Ok(Opened::Frame(columns.clone())),
            Origin::Memory { bytes, .. } => Input::Memory(bytes.clone()),
            Origin::Stdin => Input::from_pipe(io::stdin().lock())?,
            Origin::Path(path) => {
                let file = File::open(path)?;
                if file.metadata()?.is_file() { Input::File(file) } else { Input::from_pipe(file)? }
            }
        };
        Ok(Opened::Bytes(input))
    }
}

pub(crate) enum Opened {
    Bytes(Input),
    Frame(Arc<[(String, Cells)]>),
}

/// The bytes of a source, which can be read any number of times.
pub(crate) enum Input {
    File(File),
    Memory(Bytes),
}

pub(crate) trait ReadSeek: Read + Seek + Send {}
impl<T: Read + Seek + Send> ReadSeek for T {}

impl Input {
    fn from_pipe(mut pipe: impl Read) -> io::Result<Self> {
        let mut start = Vec::new();
        let length = pipe.by_ref().take(PIPE_MEMORY_BYTES).read_to_end(&mut start)?;
        if (length as u64) < PIPE_MEMORY_BYTES {
            return Ok(Self::Memory(start.into()));
        }
        let mut file = tempfile::tempfile()?;
        file.write_all(&start)?;
        io::copy(&mut pipe, &mut file)?;
        Ok(Self::File(file))
    }

    pub(crate) fn len(&self) -> io::Result<u64> {
        match self {
            Self::Memory(bytes) => Ok(bytes.len() as u64),
            Self::File(file) => Ok(file.metadata()?.len()),
        }
    }

    /// Reads from the start. Readers of a file share its position, so use one at a time.
    pub(crate) fn reader(&self) -> io::Result<Box<dyn ReadSeek>> {
        Ok(match self {
            Self::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Self::File(file) => {
                let mut file = file.try_clone()?;
                file.rewind()?;
                Box::new(BufReader::new(file))
            }
        })
    }
}
