//! What rustc makes of a random workspace. It is called directly, since Cargo would take most of
//! the time.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::compiler::Compiler;
use crate::packaging::Workspace;
use crate::plan::Role;
use crate::support::{self, Scratch};

/// The result of each call, by its label.
pub type Results = BTreeMap<String, u128>;

/// The errors are those of the first crate that has any.
pub type Outcome = Result<Ran, BTreeSet<Message>>;

type Compiled = Result<BTreeSet<Message>, BTreeSet<Message>>;

pub struct Ran {
    pub results: Results,
    pub warnings: BTreeSet<Message>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Message {
    pub code: String,
    pub message: String,
}

/// One workspace, with the crates built so far.
pub struct Builds<'a> {
    workspace: &'a Workspace<'a>,
    /// Where each crate's source is.
    folders: &'a [PathBuf],
    outputs: Scratch,
    /// For each crate: its warnings or its errors, by the name of the output.
    built: Vec<BTreeMap<String, Compiled>>,
}

impl<'a> Builds<'a> {
    pub fn new(workspace: &'a Workspace, folders: &'a [PathBuf]) -> Self {
        Builds {
            workspace,
            folders,
            outputs: Scratch::empty(),
            built: vec![BTreeMap::new(); folders.len()],
        }
    }

    /// Has a crate that was edited built again, with all those after it.
    pub fn forget_from(&mut self, index: usize) {
        self.built[index..].iter_mut().for_each(BTreeMap::clear);
    }

    /// Builds and runs the program with the features that are `on`.
    pub fn run(&mut self, on: &[bool]) -> Outcome {
        let plan = self.workspace.plan;
        let mut outputs = BTreeMap::new();
        let mut warnings = BTreeSet::new();
        let mut tested = vec![false; on.len()];
        for (index, krate) in self.workspace.crates.iter().enumerate() {
            // A feature that neither a crate nor one before it tests cannot change it.
            let mut output = format!("lib{}_", krate.name);
            for feature in 0..on.len() {
                tested[feature] |= krate.tested[feature];
                output.push(if tested[feature] && on[feature] {
                    '1'
                } else {
                    '0'
                });
            }
            output += if index == plan.program() {
                ".exe"
            } else {
                ".rlib"
            };
            if plan.is_linked(index, on) {
                if !self.built[index].contains_key(&output) {
                    let messages = self.compile(index, on, &outputs, &output);
                    self.built[index].insert(output.clone(), messages);
                }
                warnings.extend(self.built[index][&output].clone()?);
                outputs.insert(index, output);
            }
        }
        let mut program = Command::new(self.outputs.path(&outputs[&plan.program()]));
        for variable in ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PATH"] {
            program.env(variable, &Compiler::get().standard_library);
        }
        let printed = support::run(&mut program).expect(0).stdout;
        let results = printed.lines().map(|line| line.rsplit_once(' ').unwrap());
        let results = results.map(|(call, result)| (call.to_owned(), result.parse().unwrap()));
        Ok(Ran {
            results: results.collect(),
            warnings,
        })
    }

    fn compile(
        &self,
        index: usize,
        on: &[bool],
        earlier: &BTreeMap<usize, String>,
        output: &str,
    ) -> Compiled {
        let (krate, role) = (
            &self.workspace.crates[index],
            self.workspace.plan.roles[index],
        );
        let mut rustc = Compiler::get().rustc(&self.outputs.root, &krate.name);
        rustc.arg(self.folders[index].join(krate.root_file));
        rustc.args(["--edition", krate.edition, "-o", output]);
        rustc.args([
            "--crate-type",
            if role == Role::Program { "bin" } else { "rlib" },
        ]);
        rustc.args([
            "--error-format=json",
            "--cap-lints=warn",
            "-Cprefer-dynamic",
        ]);
        rustc.args([
            "-Ccodegen-units=1",
            "-Cembed-bitcode=no",
            "-Cdebug-assertions=no",
        ]);
        for (other, name) in &krate.dependencies {
            if let Some(file) = earlier.get(other) {
                rustc.arg(format!("--extern={name}={file}"));
                rustc.args((role == Role::Facade).then(|| format!("--cfg=feature={name:?}")));
            }
        }
        for (name, _) in krate.features.iter().zip(on).filter(|(_, on)| **on) {
            rustc.arg(format!("--cfg=feature={name:?}"));
        }
        let finished = support::run(&mut rustc);
        let messages = Vec::from_iter(finished.stderr.lines().map(|line| {
            serde_json::from_str::<Value>(line).unwrap_or_else(|_| panic!("{}", finished.stderr))
        }));
        // The summaries, such as "2 warnings emitted", have no place.
        let at_level = |level: &str| {
            let placed = messages
                .iter()
                .filter(|it| it["level"] == level && it["spans"][0].is_object());
            BTreeSet::from_iter(placed.map(|it| Message {
                code: it["code"]["code"].as_str().unwrap_or_default().to_owned(),
                message: it["message"].as_str().unwrap().to_owned(),
            }))
        };
        let errors = at_level("error");
        assert_eq!(
            errors.is_empty(),
            finished.status == 0,
            "{}",
            finished.stderr
        );
        if errors.is_empty() {
            Ok(at_level("warning"))
        } else {
            Err(errors)
        }
    }
}
