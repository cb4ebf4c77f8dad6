//! Calls rustc on crates that use the attributes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::support;

/// Tells a test that runs in a process of its own where `device-overlay` has been built.
const BUILT: &str = "AGREEMENT_LIBRARY";

pub struct Compiler {
    rustc: PathBuf,
    /// The folder of the shared standard library, which is much quicker to link than the static.
    pub standard_library: PathBuf,
    overlay: PathBuf,
}

impl Compiler {
    /// Builds `device-overlay` once, since Cargo replaces the library each time it is asked.
    pub fn get() -> &'static Self {
        static COMPILER: LazyLock<Compiler> = LazyLock::new(Compiler::new);
        &COMPILER
    }

    fn new() -> Self {
        let print = |what| {
            let printed = support::run(Command::new("rustc").args(["--print", what])).expect(0);
            PathBuf::from(printed.stdout.trim())
        };
        Compiler {
            rustc: print("sysroot").join("bin/rustc"),
            standard_library: print("target-libdir"),
            overlay: std::env::var_os(BUILT).map_or_else(build_overlay, PathBuf::from),
        }
    }

    /// Lets a child process use the library without building it.
    pub fn lend(&self, child: &mut Command) {
        child.env(BUILT, &self.overlay);
        // Cargo would go through rustup each time.
        child.env("RUSTC", &self.rustc);
    }

    /// Compiles the crate `name` in `folder`, against `device-overlay`.
    pub fn rustc(&self, folder: &Path, name: &str) -> Command {
        let mut rustc = Command::new(&self.rustc);
        rustc
            .current_dir(folder)
            .env("CARGO_CRATE_NAME", name)
            .env_remove("CARGO_PRIMARY_PACKAGE");
        rustc.args(["--crate-name", name, "-Ldependency=."]);
        rustc.arg(format!(
            "-Ldependency={}",
            self.overlay.with_file_name("deps").display()
        ));
        rustc.arg(format!(
            "--extern=device_overlay={}",
            self.overlay.display()
        ));
        rustc
    }
}

fn build_overlay() -> PathBuf {
    let arguments = [
        "build",
        "--package",
        "device-overlay",
        "--message-format",
        "json",
    ];
    let built = support::cargo(Path::new(support::REPOSITORY), &arguments).expect(0);
    let mut messages =
        (built.stdout.lines()).map(|line| serde_json::from_str::<Value>(line).unwrap());
    let library = messages.rfind(|it| it["target"]["name"] == "device_overlay");
    library.unwrap()["filenames"][0].as_str().unwrap().into()
}
