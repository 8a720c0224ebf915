//! `nestcv predict`: a saved model and new rows in, a CSV out.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use nestcv::{Error, Result, model_file, printable};
use nestcv_table::{NewRows, read_features};

use crate::args::PredictArgs;
use crate::{advice, files, folder, sheets, terminal};

pub(crate) fn predict(PredictArgs { model, out, table }: &PredictArgs) -> Result<()> {
    let model = if model.is_dir() { &model.join(folder::MODEL) } else { model };
    let out = out.as_deref().filter(|&out| out != Path::new("-"));
    if let Some(out) = out
        && [model, &table.data].iter().any(|input| files::would_replace(out, input))
    {
        let problem = format!("{} is one of the files being read", out.display());
        return Err(Error::setting(problem, "choose another --out"));
    }

    let model = model_file::load(model)?;
    let NewRows { features, unseen } =
        read_features(&table.source(), model.columns()).map_err(advice::on_reading)?;
    for (column, cells) in unseen {
        terminal::tell(format_args!(
            "warning: column \"{}\" has a level that training never saw in {cells} of {} rows; \
             it counts as none of the known levels",
            printable(&column),
            features.nrows(),
        ));
    }
    let prediction = model.predict_features(&features)?;
    let write = |out: &mut dyn Write| sheets::new_rows(out, &prediction, model.classes());
    match out {
        Some(path) => write_file(path, write),
        None => terminal::print(write),
    }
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
