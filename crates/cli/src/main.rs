//! The `nestcv` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(nestcv_cli::main(std::env::args_os().skip(1)))
}
