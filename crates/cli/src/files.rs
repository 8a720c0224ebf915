//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nestcv::{Error, ErrorKind, Result};

/// How the name of a file starts until it is complete.
pub(crate) const DRAFT_PREFIX: &str = ".nestcv-draft-";

/// The latest draft. Files are written one at a time.
static DRAFT: Mutex<Option<PathBuf>> = Mutex::new(None);

fn latest_draft() -> MutexGuard<'static, Option<PathBuf>> {
    DRAFT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes a draft in the folder `drafts`, syncs it, and only then moves it to `path`.
pub(crate) fn write_atomically(
    path: &Path,
    drafts: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let attempt = || {
        let create = |draft: &Path| {
            let mut latest = latest_draft();
            File::create_new(draft).inspect(|_| *latest = Some(draft.into()))
        };
        let draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(drafts, create)?;
        if let Ok(replaced) = fs::metadata(path) {
            draft.as_file().set_permissions(replaced.permissions())?;
        }
        write_buffered(draft.as_file(), write)?;
        draft.as_file().sync_all()?;
        let _not_abandoned = latest_draft();
        draft.persist(path).map(drop).map_err(io::Error::from)
    };
    attempt().map_err(|error| unwritable(path, &error))
}

pub(crate) fn write_buffered(
    file: &File,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    write(&mut out).and_then(|()| out.flush())
}

/// Removes the file that is being written, if any. No other is begun while the guard lives.
pub(crate) fn abandon_draft() -> MutexGuard<'static, Option<PathBuf>> {
    let mut latest = latest_draft();
    let _ = latest.take().map(fs::remove_file);
    latest
}

/// Whether writing to `output` would replace `input`, which is `-` for standard input.
pub(crate) fn would_replace(output: &Path, input: &Path) -> bool {
    let input = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
    let real = |path| fs::canonicalize(path).ok();
    output.is_file() && real(output).is_some_and(|output| Some(output) == real(input))
}

/// A path that can never be written is bad input. A full or failing disk is not.
pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Error {
    use io::ErrorKind::{
        AlreadyExists, InvalidFilename, IsADirectory, NotADirectory, NotFound, PermissionDenied,
        ReadOnlyFilesystem,
    };
    let problem = format!("{} cannot be written: {error}", path.display());
    match error.kind() {
        AlreadyExists | InvalidFilename | IsADirectory | NotADirectory | NotFound
        | PermissionDenied | ReadOnlyFilesystem => Error::setting(problem, "choose another --out"),
        _ => Error::new(ErrorKind::Io, problem, "make room, and run the same command again"),
    }
}
