//! Standard output for results, and standard error for everything else.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use nestcv::{Context, Error, ErrorKind, Result, printable};
use nestcv_frontend::{folder, write_json};
use nestcv_table::Reading;
use serde::Serialize;

use crate::advice;

const WIDTH: usize = 100;

/// Writes to standard output. A reader that has left, as `head` does, wants nothing more.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let problem = format!("standard output cannot be written ({error})");
            Err(Error::new(ErrorKind::Io, problem, "make room, or send it elsewhere"))
        }
        _ => Ok(()),
    }
}

/// Prints a plan or a result, for people or for scripts.
pub(crate) fn show(body: &(impl Display + Serialize), reading: &Reading, json: bool) -> Result<()> {
    print(|out| {
        if json {
            return write_json(out, body, Some(reading));
        }
        writeln!(out, "{body}\n{}", wrapped(&reading.worded(advice::WORDING)))
    })
}

pub(crate) fn tell_saved(out: &Path) {
    tell(format_args!("\nSaved. Open {}", printable(&out.join(folder::REPORT).to_string_lossy())));
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub(crate) fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

fn wrapped(text: &str) -> String {
    let options = textwrap::Options::new(WIDTH).subsequent_indent("    ");
    text.lines().map(|line| textwrap::fill(line, &options)).collect::<Vec<_>>().join("\n")
}

/// A bar with the time left. It shows only on a terminal, and goes when this is dropped.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub(crate) fn new(fits: usize) -> Self {
        let template = "{wide_bar} {human_pos}/{human_len} fits, {eta} left";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(fits as u64).with_style(style);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Self(bar)
    }

    /// A context whose fits move the bar.
    pub(crate) fn context(&self) -> Context {
        let bar = self.0.clone();
        if bar.is_hidden() {
            return Context::new();
        }
        Context::new().on_progress(move |fits| bar.inc(fits as u64))
    }

    /// Writes a line above the bar.
    pub(crate) fn tell(&self, message: impl Display) {
        self.0.suspend(|| tell(message));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
