//! A run's folder: whose it is, and what lies in it.
//!
//! ```text
//! result.json  report.html  model.json  candidates.csv  predictions.csv  features.csv
//! figures/NAME.svg               each figure of the report
//! .nestcv/figures                the names of the figures that were written
//! .nestcv/lock                   locked while a run uses the folder
//! .nestcv/vN-FINGERPRINT/        the arithmetic's version, and the run that owns the folder
//! .nestcv/vN-FINGERPRINT/7.jobs  the records of job 7 and of those that ended with it
//! ```
//!
//! Ownership lies in a folder's name, which a crash or a full disk cannot leave half written.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use nestcv::nested::{ARITHMETIC_VERSION, Record};
use nestcv::report::Report;
use nestcv::{Error, Result, RunSetting};

use crate::figures;
use crate::files::{self, Draft, unwritable};

/// All that was found.
pub(crate) const RESULT: &str = "result.json";
/// The page to read.
pub const REPORT: &str = "report.html";
/// The final model.
pub const MODEL: &str = "model.json";
/// Each candidate's scores in each search.
pub(crate) const CANDIDATES: &str = "candidates.csv";
/// The out-of-fold predictions.
pub(crate) const PREDICTIONS: &str = "predictions.csv";
/// The importance and the coefficient of each column.
pub(crate) const FEATURES: &str = "features.csv";
const OUTPUTS: [&str; 6] = [RESULT, REPORT, MODEL, CANDIDATES, PREDICTIONS, FEATURES];

const STATE: &str = ".nestcv";
pub(crate) const ANOTHER_FOLDER: &str = "choose another folder";
const BETWEEN_RECORDS: &str = "\n\n";

/// A folder that this run alone may write to, until this is dropped.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    /// Holds this run's records, and its drafts of every file.
    own: PathBuf,
    lock: File,
    /// Whether it may replace files that are not this run's.
    force: bool,
}

impl Folder {
    /// Takes the folder for the run with this fingerprint, and proves that it can be written.
    pub fn open(path: &Path, fingerprint: &str, force: bool) -> Result<Self> {
        let state = path.join(STATE);
        let own = state.join(version_prefix() + fingerprint);
        if let Some(output) = outputs(path).find(|output| output.is_dir()) {
            let problem = format!("{} is a folder", output.display());
            return Err(or_another_folder(Error::setting(problem, "move it")));
        }
        let figures = path.join(figures::FOLDER);
        if figures.symlink_metadata().is_ok() && !figures.is_dir() {
            let problem = format!("{} is not a folder", figures.display());
            return Err(or_another_folder(Error::setting(problem, "move it")));
        }
        // A folder that was never ours is refused untouched.
        if !force && !state.exists() {
            refuse_strangers(path, &own)?;
        }
        let folder = Self { lock: lock(path)?, path: path.into(), own, force };
        let failed = |error| unwritable(path, &error);
        tempfile::tempfile_in(path).and_then(|mut probe| writeln!(probe)).map_err(failed)?;
        if !force {
            refuse_strangers(path, &folder.own)?;
        }
        folder.claim().map_err(failed)?;
        Ok(folder)
    }

    /// Lets another run take the folder, while this one's threads are still stopping.
    pub fn release(&self) {
        // Where there are no locks, there is none to release.
        let _ = self.lock.unlock();
    }

    /// Makes room for this run's records, and clears out the drafts that a kill left.
    fn claim(&self) -> io::Result<()> {
        fs::create_dir_all(&self.own)?;
        entries(&self.own).filter(|entry| is_draft(entry)).try_for_each(fs::remove_file)
    }

    /// Writes one of the output files, for [`publish`](Self::publish) to put in place.
    pub(crate) fn draft(
        &self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Draft> {
        Draft::write(&self.path.join(name), &self.own, write)
    }

    /// Writes the report and each of its figures, as [`draft`](Self::draft) does one file.
    pub(crate) fn draft_report(&self, report: &Report) -> Vec<Result<Draft>> {
        let text = |path: &Path, text: &str| {
            Draft::write(path, &self.own, |out| out.write_all(text.as_bytes()))
        };
        let earlier = self.figures();
        let (mut drafts, mut names) = (Vec::new(), String::new());
        for figure in &report.figures {
            let path = figures::path(&self.path, &figure.name);
            let is_ours = earlier.contains(&path);
            let draft = self.check_room(&path, is_ours).and_then(|()| text(&path, &figure.svg));
            if draft.is_ok() || is_ours {
                names += &format!("{}\n", figure.name);
            }
            drafts.push(draft);
        }
        // The list goes into place first, so that no figure is ever there without being on it.
        drafts.insert(0, text(&self.list_of_figures(), &names));
        drafts.push(text(&self.path.join(REPORT), &report.html));
        drafts
    }

    fn check_room(&self, figure: &Path, is_ours: bool) -> Result<()> {
        if figure.is_dir() {
            let problem = format!("{} is a folder", figure.display());
            return Err(Error::setting(problem, "move it"));
        }
        if figure.symlink_metadata().is_ok() && !is_ours && !self.force {
            let problem = format!("{} exists, and is not from this run", figure.display());
            return Err(or_by_force(Error::setting(problem, "move it")));
        }
        Ok(())
    }

    /// Moves the drafts into place, and removes the figures that are no longer on the list.
    fn replace(&self, drafts: &[Draft]) -> Result<()> {
        let folder = self.path.join(figures::FOLDER);
        if drafts.iter().any(|draft| draft.destination.starts_with(&folder)) {
            fs::create_dir_all(&folder).map_err(|error| unwritable(&folder, &error))?;
        }
        let earlier = self.figures();
        files::replace_together(drafts)?;
        let current = self.figures();
        for stale in earlier.iter().filter(|path| !current.contains(path) && path.is_file()) {
            fs::remove_file(stale).map_err(|error| unwritable(stale, &error))?;
        }
        Ok(())
    }

    fn list_of_figures(&self) -> PathBuf {
        self.path.join(STATE).join(figures::FOLDER)
    }

    /// The figures that were written here before.
    fn figures(&self) -> Vec<PathBuf> {
        figures::listed(&self.path, &self.list_of_figures())
    }

    /// Puts the output files in place, and then removes what is left of any other run.
    ///
    /// If one could not be written, earlier files stay as they are. Where there are none, the rest
    /// are saved.
    pub(crate) fn publish(&self, outcomes: Vec<Result<Draft>>) -> Result<()> {
        let (mut drafts, mut failures) = (Vec::new(), Vec::new());
        for outcome in outcomes {
            match outcome {
                Ok(draft) => drafts.push(draft),
                Err(error) => failures.push(error),
            }
        }
        if failures.is_empty() || outputs(&self.path).next().is_none() {
            self.replace(&drafts)?;
        }
        if let Some(failure) = failures.into_iter().next() {
            return Err(failure);
        }
        for output in outputs(&self.path) {
            if drafts.iter().all(|draft| draft.destination != output) {
                fs::remove_file(&output).map_err(|error| unwritable(&output, &error))?;
            }
        }
        for other in runs(&self.path).filter(|run| *run != self.own) {
            fs::remove_dir_all(&other).map_err(|error| unwritable(&other, &error))?;
        }
        Ok(())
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

/// Whether the file is, or would be, one that a run keeps in its folder.
pub fn belongs_to_a_run(file: &Path) -> bool {
    let file = fs::canonicalize(file).unwrap_or_else(|_| file.into());
    let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else { return false };
    // A copy of a run's folder may lack the hidden part.
    let is_run = folder.join(STATE).is_dir()
        || [RESULT, MODEL].iter().all(|output| folder.join(output).is_file());
    let is_output = OUTPUTS.iter().any(|output| name.eq_ignore_ascii_case(output));
    (is_run && is_output) || folder.iter().any(|part| part == STATE)
}

/// Not even by force may a run write over the table that it reads.
pub fn refuse_to_replace(input: &Path, folder: &Path) -> Result<()> {
    match outputs(folder).find(|output| files::would_replace(output, input)) {
        Some(output) => {
            let problem = format!("{} is the table being read", output.display());
            Err(Error::setting(problem, ANOTHER_FOLDER).about(RunSetting::Out))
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
        Err(TryLockError::WouldBlock) => {
            let problem = format!("another run is using {}", folder.display());
            Err(or_another_folder(Error::setting(problem, "wait for it to end")))
        }
        // Some network shares have no locks. Files still appear whole there.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
    }
}

/// Refuses a folder in which taking over would destroy something.
fn refuse_strangers(folder: &Path, own: &Path) -> Result<()> {
    if own.is_dir() {
        return Ok(());
    }
    let output = outputs(folder).next();
    let has_work = |run: &PathBuf| output.is_some() || entries(run).any(|entry| !is_draft(&entry));
    let others: Vec<PathBuf> = runs(folder).filter(has_work).collect();
    let name = folder.display();
    if others.iter().any(|run| !name_starts_with(run, &version_prefix())) {
        let problem = format!(
            "{name} holds a run of another version of nestcv, whose arithmetic may differ, so its \
             saved jobs cannot be mixed with this version's"
        );
        let remedy = match output {
            Some(_) => "use its files as they are",
            None => "finish it with that version",
        };
        return Err(or_by_force(or_another_folder(Error::setting(problem, remedy))));
    }
    let problem = match output {
        _ if !others.is_empty() => format!("{name} holds a different run: other data or settings"),
        Some(output) => format!("{} exists, and is not from this run", output.display()),
        None => return Ok(()),
    };
    Err(or_by_force(Error::setting(problem, ANOTHER_FOLDER).about(RunSetting::Out)))
}

fn or_another_folder(error: Error) -> Error {
    error.or(ANOTHER_FOLDER).about(RunSetting::Out)
}

fn or_by_force(error: Error) -> Error {
    error.or("replace it").about(RunSetting::Force)
}

/// How the name of a run's own folder starts in this version.
fn version_prefix() -> String {
    format!("v{ARITHMETIC_VERSION}-")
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
    name_starts_with(path, files::DRAFT_PREFIX)
}

fn name_starts_with(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
}
