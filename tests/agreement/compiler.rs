//! What rustc makes of a workspace. It is called directly, since Cargo would take most of the time.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::plan::Plan;
use crate::source::{Workspace, root_file};
use crate::support;

/// The result of each call, by its label.
pub type Results = BTreeMap<String, u128>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Error {
    pub code: String,
    pub message: String,
}

pub struct Compiler {
    rustc: PathBuf,
    /// The folder of the shared standard library, which is much quicker to link than the static.
    standard_library: PathBuf,
    overlay: PathBuf,
}

impl Compiler {
    /// Builds `device-overlay` once, since Cargo replaces the library each time it is asked.
    pub fn get() -> &'static Self {
        static COMPILER: LazyLock<Compiler> = LazyLock::new(Compiler::new);
        &COMPILER
    }

    fn new() -> Self {
        let arguments = [
            "build",
            "--package",
            "device-overlay",
            "--message-format",
            "json",
        ];
        let built = support::cargo(Path::new(support::REPOSITORY), &arguments).expect(0);
        let messages = built
            .stdout
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        let library = messages
            .into_iter()
            .rfind(|it| it["target"]["name"] == "device_overlay");
        let print = |what| {
            let printed = support::run(Command::new("rustc").args(["--print", what])).expect(0);
            PathBuf::from(printed.stdout.trim())
        };
        Compiler {
            rustc: print("sysroot").join("bin/rustc"),
            standard_library: print("target-libdir"),
            overlay: library.unwrap()["filenames"][0].as_str().unwrap().into(),
        }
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

/// One workspace, with the crates built so far.
pub struct Builds<'a> {
    pub compiler: &'a Compiler,
    pub root: &'a Path,
    pub plan: &'a Plan,
    pub workspace: &'a Workspace,
    /// By the name of the output.
    pub built: BTreeMap<String, BTreeSet<Error>>,
}

impl Builds<'_> {
    /// Builds the program with the features that are `on`, and runs it. The errors are those of
    /// the first crate that has any.
    pub fn run(&mut self, on: &[bool]) -> Result<Results, BTreeSet<Error>> {
        let mut outputs: Vec<String> = Vec::new();
        let mut tested = vec![false; on.len()];
        for (index, krate) in self.workspace.crates.iter().enumerate() {
            // A feature that neither a crate nor its dependencies test cannot change it.
            let mut output = format!("lib{}_", krate.name);
            for feature in 0..on.len() {
                tested[feature] |= krate.tested[feature];
                output.push(if tested[feature] && on[feature] {
                    '1'
                } else {
                    '0'
                });
            }
            output += if index + 1 == self.plan.crates {
                ".exe"
            } else {
                ".rlib"
            };
            if !self.built.contains_key(&output) {
                let errors = self.compile(index, on, &outputs, &output);
                self.built.insert(output.clone(), errors);
            }
            if !self.built[&output].is_empty() {
                return Err(self.built[&output].clone());
            }
            outputs.push(output);
        }
        let mut program = Command::new(self.root.join(outputs.last().unwrap()));
        for variable in ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PATH"] {
            program.env(variable, &self.compiler.standard_library);
        }
        let printed = support::run(&mut program).expect(0).stdout;
        let results = printed.lines().map(|line| line.rsplit_once(' ').unwrap());
        Ok(results
            .map(|(call, result)| (call.to_owned(), result.parse().unwrap()))
            .collect())
    }

    fn compile(
        &self,
        index: usize,
        on: &[bool],
        dependencies: &[String],
        output: &str,
    ) -> BTreeSet<Error> {
        let krate = &self.workspace.crates[index];
        let mut rustc = self.compiler.rustc(self.root, &krate.name);
        rustc.arg(Path::new(&krate.name).join(root_file(self.plan, index)));
        rustc.args(["--edition", krate.edition, "-o", output]);
        rustc.args([
            "--crate-type",
            if output.ends_with(".exe") {
                "bin"
            } else {
                "rlib"
            },
        ]);
        rustc.args([
            "--error-format=json",
            "--cap-lints=allow",
            "-Cprefer-dynamic",
            "-Ccodegen-units=1",
        ]);
        rustc.args(["-Cembed-bitcode=no", "-Cdebug-assertions=no"]);
        for (name, file) in krate.dependencies.iter().zip(dependencies) {
            rustc.arg(format!("--extern={name}={file}"));
        }
        for (name, _) in krate.features.iter().zip(on).filter(|(_, on)| **on) {
            rustc.arg(format!("--cfg=feature={name:?}"));
        }
        let finished = support::run(&mut rustc);
        let messages = finished.stderr.lines().map(|line| {
            serde_json::from_str::<Value>(line).unwrap_or_else(|_| panic!("{}", finished.stderr))
        });
        let errors: BTreeSet<Error> = (messages.filter(|it| it["level"] == "error"))
            .map(|it| Error {
                code: it["code"]["code"].as_str().unwrap_or_default().to_owned(),
                message: it["message"].as_str().unwrap().to_owned(),
            })
            .collect();
        assert_eq!(
            errors.is_empty(),
            finished.status == 0,
            "{}",
            finished.stderr
        );
        errors
    }
}
