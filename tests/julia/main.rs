//! The Julia front end. The ignored tests need a `julia`, which `OVERLAY_LINT_JULIA` may name.

#[path = "../support/mod.rs"]
mod support;

mod agreement;
mod asking;
mod bad_input;
mod caching;
mod evaluation;
mod fixtures;
mod hiding_source;
mod manifests;
mod method_table;
mod methods;
mod projects;
mod random_methods;
mod reading;
mod signatures;
mod values;
mod verdicts;

use std::path::{Path, PathBuf};
use std::process::Command;

use overlay_julia::Installation;
use overlay_model::tree::Tree;
use overlay_model::{Model, Place};
use support::{Output, Scratch};

const NO_JULIA: &str = "no-such-julia";

/// One line, so that it moves no line of a test.
const PRELUDE: &str =
    "using Base.Experimental: @MethodTable, @overlay; @MethodTable(table); function f end";

fn installed_julia() -> PathBuf {
    Installation::from_environment().julia
}

fn julia_minor() -> u32 {
    let banner = support::run(Command::new(installed_julia()).arg("--version"));
    banner.stdout.split('.').nth(1).unwrap().parse().unwrap()
}

fn julia_script(name: &str) -> Command {
    let mut command = Command::new(installed_julia());
    // An overwrite stops precompilation, so the fixtures are loaded from source.
    let modules = if julia_minor() > 10 { "existing" } else { "no" };
    command.arg(format!("--compiled-modules={modules}"));
    command.args(["--startup-file=no", "--compile=min", "--warn-overwrite=yes"]);
    command.arg(
        Path::new(support::REPOSITORY)
            .join("tests/julia")
            .join(name),
    );
    command
}

fn load(folders: &[PathBuf], julia: impl Into<PathBuf>) -> Model {
    let installation = Installation {
        julia: julia.into(),
        cache: None,
        depots: Vec::new(),
        project: None,
    };
    overlay_julia::load(folders, &Tree::disk(), &installation)
        .unwrap()
        .0
}

fn line_of(model: &Model, place: Place) -> usize {
    model.files[place.file].text[..place.start as usize]
        .matches('\n')
        .count()
        + 1
}

/// The command, with no Julia and no depot unless the caller gives it one.
fn command(folder: &Path) -> Command {
    let mut command = support::command(folder);
    command
        .env("OVERLAY_LINT_JULIA", NO_JULIA)
        .env("JULIA_DEPOT_PATH", folder.join("depot"));
    command
}

fn uuid(name: &str) -> String {
    let number = name
        .bytes()
        .fold(0u64, |sum, byte| (sum * 257 + u64::from(byte)) % (1 << 48));
    format!("00000000-0000-4000-8000-{number:012x}")
}

fn add_package(scratch: &Scratch, folder: &str, name: &str, dependencies: &[&str], body: &str) {
    let dependencies = String::from_iter(
        dependencies
            .iter()
            .map(|it| format!("{it} = '{}'\n", uuid(it))),
    );
    let project = format!(
        "name = '{name}'\nuuid = '{}'\n[deps]\n{dependencies}",
        uuid(name)
    );
    scratch.write(&format!("{folder}/Project.toml"), project);
    scratch.write(
        &format!("{folder}/src/{name}.jl"),
        format!("module {name}; {body}\nend\n"),
    );
}

/// The package `P`, with a table `table` and a function `f`.
fn package(body: &str) -> Scratch {
    let scratch = Scratch::new("");
    add_package(&scratch, "P", "P", &[], &format!("{PRELUDE}; {body}"));
    scratch
}

fn lint(scratch: &Scratch, arguments: &[&str]) -> Output {
    support::run(command(&scratch.root).args(arguments))
}

fn findings(scratch: &Scratch, folders: &[&str]) -> Vec<String> {
    lint(scratch, &[folders, &["--message-format", "json"]].concat()).findings()
}
