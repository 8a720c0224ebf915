//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nestcv::{Error, ErrorKind, Result, RunSetting};
use tempfile::TempPath;

/// How the name of a file starts until it is complete.
pub(crate) const DRAFT_PREFIX: &str = ".nestcv-draft-";

/// The drafts that may exist, for Ctrl-C to remove. It waits while this is locked.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn lock_drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A whole file that is not yet in its place. Dropping it removes it.
#[derive(Debug)]
pub(crate) struct Draft {
    file: TempPath,
    pub(crate) destination: PathBuf,
}

impl Draft {
    /// Writes and syncs a file in the folder `drafts`.
    pub(crate) fn write(
        destination: &Path,
        drafts: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self> {
        let attempt = || {
            let draft =
                tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(drafts, create_draft)?;
            copy_permissions(destination, draft.as_file())?;
            write_buffered(draft.as_file(), write)?;
            unless_unsupported(draft.as_file().sync_all())?;
            Ok(Self { file: draft.into_temp_path(), destination: destination.into() })
        };
        attempt().map_err(|error| unwritable(destination, &error))
    }
}

fn create_draft(path: &Path) -> io::Result<File> {
    let mut drafts = lock_drafts();
    let file = File::create_new(path)?;
    drafts.retain(|draft| draft.exists());
    drafts.push(path.into());
    Ok(file)
}

/// A private file stays private when it is replaced.
fn copy_permissions(replaced: &Path, draft: &File) -> io::Result<()> {
    let Ok(replaced) = fs::metadata(replaced) else { return Ok(()) };
    match draft.set_permissions(replaced.permissions()) {
        // The draft is our own, so only a disk that keeps no permissions denies this.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        outcome => unless_unsupported(outcome),
    }
}

/// Forgives a call that the file system does not have, as many network shares do not.
fn unless_unsupported(outcome: io::Result<()>) -> io::Result<()> {
    let Err(error) = &outcome else { return Ok(()) };
    // On macOS and the BSDs, this code has no `ErrorKind`.
    #[cfg(unix)]
    if error.raw_os_error() == Some(libc::ENOTSUP) {
        return Ok(());
    }
    match error.kind() {
        io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput => Ok(()),
        _ => outcome,
    }
}

/// Writes a draft in the folder `drafts`, syncs it, and only then moves it to `path`.
pub fn write_atomically(
    path: &Path,
    drafts: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let draft = Draft::write(path, drafts, write)?;
    let _uninterrupted = lock_drafts();
    draft.file.persist(path).map_err(|failure| unwritable(path, &failure.error))
}

/// Moves all the drafts into place, or none. What they replace is first set aside, so that old and
/// new files never lie side by side, and is put back if any move fails.
pub(crate) fn replace_together(drafts: &[Draft]) -> Result<()> {
    let replaced = |draft: &Draft| draft.file.with_extension("replaced");
    let _uninterrupted = lock_drafts();
    let mut moves = Vec::new();
    for draft in drafts.iter().rev() {
        if draft.destination.symlink_metadata().is_ok() {
            moves.push((draft, draft.destination.clone(), replaced(draft)));
        }
    }
    for draft in drafts {
        moves.push((draft, draft.file.to_path_buf(), draft.destination.clone()));
    }
    for (done, (draft, from, to)) in moves.iter().enumerate() {
        if let Err(error) = fs::rename(from, to) {
            for (_, from, to) in moves[..done].iter().rev() {
                let _ = fs::rename(to, from);
            }
            return Err(unwritable(&draft.destination, &error));
        }
    }
    for draft in drafts {
        let _ = fs::remove_file(replaced(draft));
    }
    Ok(())
}

/// Writes to a file that is already open, and flushes.
pub fn write_buffered(
    file: &File,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    write(&mut out).and_then(|()| out.flush())
}

/// Removes the drafts. No other is begun or moved while the guard lives.
pub fn abandon_drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    let mut drafts = lock_drafts();
    for draft in drafts.drain(..) {
        let _ = fs::remove_file(draft);
    }
    drafts
}

/// Whether writing to `output` would replace `input`, which is `-` for standard input.
pub fn would_replace(output: &Path, input: &Path) -> bool {
    let input = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
    let real = |path| fs::canonicalize(path).ok();
    output.is_file() && real(output).is_some_and(|output| Some(output) == real(input))
}

/// A path that can never be written is bad input. A full or failing disk is not.
pub fn unwritable(path: &Path, error: &io::Error) -> Error {
    use io::ErrorKind::{
        AlreadyExists, InvalidFilename, IsADirectory, NotADirectory, NotFound, PermissionDenied,
        ReadOnlyFilesystem,
    };
    let problem = format!("{} cannot be written: {error}", path.display());
    match error.kind() {
        AlreadyExists | InvalidFilename | IsADirectory | NotADirectory | NotFound
        | PermissionDenied | ReadOnlyFilesystem => {
            Error::setting(problem, "write elsewhere").about(RunSetting::Out)
        }
        _ => Error::new(ErrorKind::Io, problem, "make room, and run it again"),
    }
}
