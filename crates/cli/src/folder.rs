//! The `--out` folder: whose it is, and what lies in it.
//!
//! ```text
//! result.json  report.html  model.json  candidates.csv  predictions.csv
//! .nestcv/lock                   locked while a run uses the folder
//! .nestcv/v1-FINGERPRINT/        the layout's version, and the run that owns the folder
//! .nestcv/v1-FINGERPRINT/7.jobs  the records of job 7 and of those that ended with it
//! ```
//!
//! Ownership lies in a folder's name, which a crash or a full disk cannot leave half written.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use nestcv::nested::Record;
use nestcv::{Error, Result};

use crate::files::{self, unwritable};

pub(crate) const RESULT: &str = "result.json";
pub(crate) const REPORT: &str = "report.html";
pub(crate) const MODEL: &str = "model.json";
pub(crate) const CANDIDATES: &str = "candidates.csv";
pub(crate) const PREDICTIONS: &str = "predictions.csv";
const OUTPUTS: [&str; 5] = [RESULT, REPORT, MODEL, CANDIDATES, PREDICTIONS];

const STATE: &str = ".nestcv";
const LAYOUT: &str = "v1";
const BETWEEN_RECORDS: &str = "\n\n";

/// A folder that this run alone may write to, until this is dropped.
pub(crate) struct Folder {
    path: PathBuf,
    /// Holds this run's records, and its drafts of every file.
    own: PathBuf,
    _lock: File,
}

impl Folder {
    /// Takes the folder for the run with this fingerprint, and proves that it can be written.
    pub(crate) fn open(path: &Path, fingerprint: &str, force: bool) -> Result<Self> {
        let state = path.join(STATE);
        let own = state.join(format!("{LAYOUT}-{fingerprint}"));
        // A folder that was never ours is refused untouched.
        if !force && !state.exists() {
            refuse_strangers(path, &own)?;
        }
        let folder = Self { _lock: lock(path)?, path: path.into(), own };
        let failed = |error| unwritable(path, &error);
        tempfile::tempfile_in(path).and_then(|mut probe| writeln!(probe)).map_err(failed)?;
        if !force {
            refuse_strangers(path, &folder.own)?;
        }
        folder.claim().map_err(failed)?;
        Ok(folder)
    }

    /// Makes room for this run's records, and clears out the drafts that a kill left.
    fn claim(&self) -> io::Result<()> {
        fs::create_dir_all(&self.own)?;
        entries(&self.own).filter(|entry| is_draft(entry)).try_for_each(fs::remove_file)
    }

    /// Removes any other run. That waits until this one has a result to put in its place.
    pub(crate) fn evict_others(&self) -> Result<()> {
        let evict = |other: PathBuf| {
            outputs(&self.path).try_for_each(fs::remove_file)?;
            fs::remove_dir_all(other)
        };
        let mut others = runs(&self.path).filter(|run| *run != self.own);
        others.try_for_each(evict).map_err(|error| unwritable(&self.path, &error))
    }

    pub(crate) fn write(
        &self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        files::write_atomically(&self.path.join(name), &self.own, write)
    }

    /// Stores one or more records with a single sync.
    pub(crate) fn save_records(&self, records: &[Record]) -> Result<()> {
        let path = self.own.join(format!("{}.jobs", records[0].job()));
        let bytes = records.iter().map(Record::to_bytes).collect::<Vec<_>>();
        let bytes = bytes.join(BETWEEN_RECORDS.as_bytes());
        files::write_atomically(&path, &self.own, |out| out.write_all(&bytes))
    }

    /// The stored records. A file with any damage counts for nothing, so its name can be reused.
    pub(crate) fn records(&self) -> impl Iterator<Item = Record> {
        let read = |path| -> Option<Vec<Record>> {
            let text = fs::read_to_string(path).ok()?;
            text.split(BETWEEN_RECORDS).map(|one| Record::from_bytes(one.as_bytes()).ok()).collect()
        };
        entries(&self.own).filter_map(read).flatten()
    }
}

/// Not even `--force` lets a run write over the table that it reads.
pub(crate) fn refuse_to_replace(input: &Path, folder: &Path) -> Result<()> {
    match outputs(folder).find(|output| files::would_replace(output, input)) {
        Some(output) => {
            let problem = format!("{} is the table being read", output.display());
            Err(Error::setting(problem, "choose another --out"))
        }
        None => Ok(()),
    }
}

/// The system lets go of the lock when the process ends, however it ends.
fn lock(folder: &Path) -> Result<File> {
    let state = folder.join(STATE);
    let file = fs::create_dir_all(&state).and_then(|()| File::create(state.join("lock")));
    let file = file.map_err(|error| unwritable(folder, &error))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            let problem = format!("another run is using {}", folder.display());
            Err(Error::setting(problem, "wait for it to end, or choose another --out"))
        }
        // Some cluster file systems have no locks. Files are still written atomically there.
        Err(TryLockError::Error(error)) if error.kind() == io::ErrorKind::Unsupported => Ok(file),
        Err(TryLockError::Error(error)) => {
            let problem = format!("{} cannot be locked: {error}", folder.display());
            Err(Error::setting(problem, "choose an --out on another disk"))
        }
    }
}

/// Refuses a folder in which taking over would destroy something.
fn refuse_strangers(folder: &Path, own: &Path) -> Result<()> {
    if own.is_dir() {
        return Ok(());
    }
    let output = outputs(folder).next();
    let has_work = |run: PathBuf| output.is_some() || entries(&run).any(|entry| !is_draft(&entry));
    let problem = if runs(folder).any(has_work) {
        format!("{} holds a different run: other data, settings or version", folder.display())
    } else if let Some(output) = output {
        format!("{} exists, and is not from this run", output.display())
    } else {
        return Ok(());
    };
    Err(Error::setting(problem, "choose another --out, or add --force to replace it"))
}

/// The output files that exist.
fn outputs(folder: &Path) -> impl Iterator<Item = PathBuf> {
    OUTPUTS.iter().map(|name| folder.join(name)).filter(|path| path.symlink_metadata().is_ok())
}

fn runs(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(&folder.join(STATE)).filter(|entry| entry.is_dir())
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_draft(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(files::DRAFT_PREFIX))
}
