//! What is measured, and the tables that show it.

use std::path::{Path, PathBuf};

use cargo_metadata::Message;

use crate::backends::{self, Findings, Load, USUAL};
use crate::measure::{self, Job};
use crate::{Result, Row, scratch};

const LINTER: &str = env!("CARGO_BIN_EXE_cargo-overlay-lint");
const RIPGREP: [&str; 4] = ["rg", "-l", "device_override", "."];
const AST_GREP: [&str; 7] = [
    "ast-grep",
    "run",
    "-l",
    "rust",
    "-p",
    "#[device_override($$$)]",
    ".",
];

pub struct Plan {
    pub rows: Vec<Row>,
    pub runs: usize,
    pub scratch: PathBuf,
}

/// One step of a series.
#[derive(Clone, Copy)]
struct Size {
    crates: usize,
    features: usize,
    load: Load,
}

impl Plan {
    pub fn run(&self, workspaces: &[PathBuf]) -> Result {
        let generated = [self.scratch.join("generated")];
        if workspaces.is_empty() {
            scratch::generate(&generated[0], 100, 10)?;
        }
        for workspace in if workspaces.is_empty() {
            &generated
        } else {
            workspaces
        } {
            self.compare(&workspace.canonicalize()?)?;
        }

        let size = |crates, features, overrides| Size {
            crates,
            features,
            load: Load { overrides, ..USUAL },
        };
        let with = |load| Size {
            load,
            ..size(100, 10, 0)
        };
        self.series(
            Row::Overrides,
            "overrides",
            &[1_000, 10_000, 100_000],
            |n| size(100, 10, n),
        )?;
        self.series(Row::Crates, "crates", &[100, 1_000], |n| {
            size(n, 10, 10 * n)
        })?;
        self.series(Row::Features, "features", &[1_000, 10_000], |n| {
            size(100, n / 100, 10_000)
        })?;
        self.series(Row::Stacks, "stacks", &[100, 1_000], |n| {
            with(Load {
                stacks_per_crate: n / 100,
                ..USUAL
            })
        })?;
        self.series(Row::File, "MB-file", &[1, 10], |n| {
            with(Load {
                padding_bytes: n * 1_000_000,
                ..USUAL
            })
        })
    }

    fn compare(&self, workspace: &Path) -> Result {
        let name = workspace.file_name().unwrap_or_default().display();
        let prepare = |variant: &str, load: Option<Load>| -> Result<PathBuf> {
            let dir = self.scratch.join(format!("{name}-{variant}"));
            scratch::copy(workspace, &dir)?;
            let expected = load.map(|load| backends::add(&dir, load)).transpose()?;
            scratch::settle(&dir)?;
            verify(&dir, &[], &expected.clone().unwrap_or_default())?;
            verify(&dir, &["--staged"], &expected.unwrap_or_default())?;
            Ok(dir)
        };
        if self.rows.contains(&Row::Unused) {
            let dir = prepare("unused", None)?;
            let jobs = [
                Job::new("check", &dir, &[LINTER]),
                Job::new("ripgrep", &dir, &RIPGREP),
            ];
            self.table(&format!("{name} as it is"), &jobs);
        }
        if self.rows.iter().all(|&row| row >= Row::Unused) {
            return Ok(());
        }
        let dir = prepare("backends", Some(USUAL))?;
        let this = std::env::current_exe()?.display().to_string();
        let mut jobs = vec![
            Job::new("check", &dir, &[LINTER]),
            Job::new("ripgrep", &dir, &RIPGREP),
        ];
        for (row, label, command) in [
            (Row::Peers, "ast-grep", &AST_GREP[..]),
            (Row::Peers, "cargo-shear", &["cargo-shear"]),
            (Row::Staged, "`--staged`", &[LINTER, "--staged"]),
            (Row::Tables, "`tables`", &[LINTER, "tables"]),
            (
                Row::Sarif,
                "`sarif`",
                &[LINTER, "--message-format", "sarif"],
            ),
            (Row::Library, "the library call", &[&this, "--call-library"]),
        ] {
            if self.rows.contains(&row) {
                jobs.push(Job::new(label, &dir, command));
            }
        }
        if self.rows.contains(&Row::Fix) {
            // It has a copy of its own, because the files that it touches would slow `--staged`.
            let dir = prepare("fix", Some(USUAL))?;
            let fix = Job::new("`--fix`", &dir, &[LINTER, "--fix"]);
            jobs.push(Job {
                reset: Box::new(move || scratch::run(&dir, &["git", "checkout", "-q", "."])),
                ..fix
            });
        }
        if self.rows.contains(&Row::Registry) {
            let dir = prepare(
                "registry",
                Some(Load {
                    kernels_in_registry: true,
                    ..USUAL
                }),
            )?;
            jobs.push(Job::new("check, interface in a registry", &dir, &[LINTER]));
        }
        self.table(&format!("{name} with {} overrides", USUAL.overrides), &jobs);
        Ok(())
    }

    fn series(
        &self,
        row: Row,
        unit: &str,
        steps: &[usize],
        size: impl Fn(usize) -> Size,
    ) -> Result {
        if !self.rows.contains(&row) {
            return Ok(());
        }
        let mut jobs = Vec::new();
        for &step in steps {
            let Size {
                crates,
                features,
                load,
            } = size(step);
            let dir = self.scratch.join(format!("{step}-{unit}"));
            scratch::generate(&dir, crates, features)?;
            verify(&dir, &[], &backends::add(&dir, load)?)?;
            jobs.push(Job::new(&format!("{step} {unit}"), &dir, &[LINTER]));
        }
        self.table(&format!("growth with {unit}"), &jobs);
        Ok(())
    }

    fn table(&self, title: &str, jobs: &[Job]) {
        measure::print_table(title, jobs, self.runs);
    }
}

/// A time counts only if the answer is right.
fn verify(dir: &Path, arguments: &[&str], expected: &Findings) -> Result {
    let command = [&[LINTER, "--message-format", "json"], arguments].concat();
    let (_, output) = Job::new("", dir, &command).run()?;
    let mut found = Findings::new();
    for message in Message::parse_stream(&output.stdout[..]) {
        if let Message::CompilerMessage(finding) = message?
            && let Some(lint) = finding.message.code
        {
            *found.entry(lint.code).or_default() += 1;
        }
    }
    if found != *expected {
        let dir = dir.display();
        return Err(format!("in {dir} the linter found {found:?} instead of {expected:?}").into());
    }
    Ok(())
}
