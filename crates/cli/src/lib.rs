//! The `nestcv` program: tables in, files out. It holds no statistics and no solver.
//!
//! It is a library only so that the executable and the Python package run the same code.

mod advice;
mod args;
mod evaluate;
mod predict;
mod run;
mod terminal;

use std::ffi::OsString;
use std::panic::{self, UnwindSafe};
use std::process;
use std::sync::{Mutex, PoisonError};

use clap::{CommandFactory, Parser};
use nestcv::{Error, ErrorKind, Result, printable};
use nestcv_frontend::files;

use crate::args::{Cli, Command};

const FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;
/// As for any Rust program.
const PANICKED: u8 = 101;
const INTERRUPTED: u8 = 130;

/// Runs the program on the arguments after its name, and gives its exit status.
///
/// Call it once, as all that the process does: it sets the signal handlers, the panic hook and the
/// global thread pool, and ends the process itself for help, a usage error and Ctrl-C.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let words: Vec<_> = ["nestcv".into()].into_iter().chain(arguments).collect();
    let error = match reporting_fatal_panics(|| execute(Cli::parse_from(words))) {
        Some(Ok(())) => return 0,
        Some(Err(error)) => error,
        None => return PANICKED,
    };
    let error = error.worded(advice::WORDING);
    terminal::tell(format_args!("error: {}", printable(&error.to_string())));
    match error.kind() {
        ErrorKind::Io => FAILED,
        ErrorKind::Cancelled => INTERRUPTED,
        _ => BAD_INPUT,
    }
}

fn execute(Cli { command, threads }: Cli) -> Result<()> {
    let resumes = matches!(&command, Command::Run(args) if args.out.is_some());
    handle_signals(resumes);
    rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build_global().map_err(
        |error| Error::setting(format!("the threads cannot start ({error})"), "lower --threads"),
    )?;
    match command {
        Command::Run(args) => run::run(&args),
        Command::Predict(args) => predict::predict(&args),
        Command::Evaluate(args) => evaluate::evaluate(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "nestcv", &mut script);
            terminal::print(|out| out.write_all(&script))
        }
    }
}

/// Reports a panic only if it ends `work`. The Parquet library panics on some damaged files, and
/// the reader turns that into an error, which is all that the user needs to see.
fn reporting_fatal_panics<T>(work: impl FnOnce() -> T + UnwindSafe) -> Option<T> {
    static LATEST: Mutex<String> = Mutex::new(String::new());
    let latest = || LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    panic::set_hook(Box::new(move |panic| *latest() = panic.to_string()));
    let outcome = panic::catch_unwind(work).ok();
    if outcome.is_none() {
        terminal::tell(format_args!("nestcv has a bug: it {}", printable(&latest())));
    }
    outcome
}

/// A run survives being killed at any moment, so Ctrl-C need not wait for anything. A signal
/// whose handler cannot be set just ends the process, which is as safe.
fn handle_signals(resumes: bool) {
    let _ = ctrlc::set_handler(move || {
        let _no_more_files = files::abandon_drafts();
        let next = if resumes { "; the same command goes on from here" } else { "" };
        terminal::tell(format_args!("\ninterrupted{next}"));
        process::exit(INTERRUPTED.into());
    });
    // With any handler, passing the limit on file size is a failed write, like a full disk.
    #[cfg(unix)]
    {
        use std::sync::{Arc, atomic::AtomicBool};
        let _ = signal_hook::flag::register(
            signal_hook::consts::SIGXFSZ,
            Arc::new(AtomicBool::new(false)),
        );
    }
}
