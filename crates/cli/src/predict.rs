//! `nestcv predict`: a saved model and new rows in, a CSV out.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use nestcv::{Error, Result, model_file, printable};
use nestcv_frontend::{files, folder, notes, sheets};
use nestcv_table::{NewRows, read_features};

use crate::args::PredictArgs;
use crate::{advice, terminal};

pub(crate) fn predict(PredictArgs { model, out, force, at, table }: &PredictArgs) -> Result<()> {
    let model = &model.path();
    let out = out.as_deref().filter(|&out| out != Path::new("-"));
    if let Some(out) = out {
        refuse_to_replace(out, table.files().chain([model.as_path()]))?;
    }

    let model = model_file::load(model)?;
    let new = read_features(&table.source(), model.columns()).map_err(advice::on_reading)?;
    match model.check(&new.features) {
        Ok(()) => {}
        Err(unlike) if *force => warn(printable(unlike.problem())),
        Err(unlike) => return Err(unlike.or("add --force to predict all the same")),
    }
    warn_of_odd_cells(&new);
    let prediction = model.predict_features(&new.features)?;
    let survival = sheets::survival(&prediction, at)?;
    let write =
        |out: &mut dyn Write| sheets::new_rows(out, &prediction, model.classes(), survival, &new);
    match out {
        Some(path) => write_file(path, write),
        None => terminal::print(write),
    }
}

fn refuse_to_replace<'a>(out: &Path, mut inputs: impl Iterator<Item = &'a Path>) -> Result<()> {
    let what = if inputs.any(|input| files::would_replace(out, input)) {
        "is one of the files being read"
    } else if folder::belongs_to_a_run(out) {
        "is one of a run's own files"
    } else {
        return Ok(());
    };
    Err(Error::setting(format!("{} {what}", out.display()), "choose another --out"))
}

fn warn_of_odd_cells(new: &NewRows) {
    if let Some(message) = new.matching.as_ref().and_then(notes::on_unmatched) {
        warn(message);
    }
    for message in notes::on_unseen_levels(new) {
        warn(message);
    }
    if let Some(message) = notes::on_suspect_codes(&new.suspect_codes, advice::WORDING) {
        warn(message);
    }
}

fn warn(message: impl Display) {
    terminal::tell(format_args!("warning: {message}"));
}

/// Follows a link, and writes to a device or a pipe in place: none of them may be replaced.
fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    if path.exists() && !path.is_file() {
        let written = File::create(path).and_then(|device| files::write_buffered(&device, write));
        return written.map_err(|error| files::unwritable(path, &error));
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    files::write_atomically(&path, path.parent().unwrap_or(&path), write)
}
