//! The command under the name that people without Cargo use.
//!
//! It only starts the `cargo-overlay-lint` that is installed beside it, so the linter is built and
//! shipped once.

use std::process::{Command, ExitCode};
use std::{env, io};

fn main() -> ExitCode {
    let name = format!("cargo-overlay-lint{}", env::consts::EXE_SUFFIX);
    let outcome = env::current_exe().and_then(|this| {
        // Installers such as pipx put a link on `PATH`.
        let linter = this.canonicalize().unwrap_or(this).with_file_name(&name);
        run(Command::new(linter).args(env::args_os().skip(1)))
    });
    outcome.unwrap_or_else(|error| {
        eprintln!("error: could not run `{name}`, which has to be beside this program: {error}");
        ExitCode::from(2)
    })
}

#[cfg(unix)]
fn run(linter: &mut Command) -> io::Result<ExitCode> {
    use std::os::unix::process::CommandExt;
    // The linter's help and advice use the name that it was run by.
    Err(linter.arg0("overlay-lint").exec())
}

#[cfg(not(unix))]
fn run(linter: &mut Command) -> io::Result<ExitCode> {
    std::process::exit(linter.status()?.code().unwrap_or(2))
}
