//! Each fixture's overrides, stacks and findings, as `expected.txt` has them.

use std::fs;
use std::path::{Path, PathBuf};

use overlay_model::{Cond, Model, Place};

use crate::{NO_JULIA, command, line_of, load, support};

pub fn folder(name: &str) -> PathBuf {
    Path::new(support::REPOSITORY)
        .join("fixtures/julia")
        .join(name)
}

pub fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let mut folders: Vec<PathBuf> = entries.filter(|it| it.is_dir()).collect();
    folders.sort();
    folders
}

pub fn at(model: &Model, place: Place) -> String {
    let file = model.files[place.file].path.file_name().unwrap();
    format!("{}:{}", file.display(), line_of(model, place))
}

pub fn build(model: &Model, cond: Cond) -> Option<String> {
    model
        .build_namer
        .as_ref()
        .unwrap()
        .name(&model.builds, cond)
}

fn describe(fixture: &Path) -> String {
    let packages = subfolders(fixture);
    let model = load(&packages, NO_JULIA);
    let mut text = String::new();
    for it in model.overrides.values() {
        let (table, function) = (
            &model.tables[it.table].path,
            &model.functions[it.function].name,
        );
        let build = build(&model, it.cond).map_or(String::new(), |it| format!(" with {it}"));
        text += &format!(
            "{}: {function}{} in {table}{build}\n",
            at(&model, it.place),
            it.domain.text
        );
    }
    for it in model.stacks.values() {
        let tables: Vec<&str> = it
            .layers
            .iter()
            .map(|it| &*model.tables[it.table].path)
            .collect();
        text += &format!(
            "{}: {} stacks {}\n",
            at(&model, it.place),
            it.name,
            tables.join(", ")
        );
    }
    let output = support::run(
        command(fixture)
            .args(&packages)
            .args(["--message-format", "short"]),
    );
    format!("{text}\n{}{}", output.stdout, output.stderr)
}

#[test]
fn each_gives_what_is_expected() {
    let fixtures = subfolders(&folder(""));
    assert!(!fixtures.is_empty());
    for fixture in fixtures {
        support::assert_snapshot(&fixture, describe(&fixture));
    }
}

#[test]
fn a_dependencys_overrides_are_in_every_build_of_a_stack() {
    let mut command = command(&folder("wrapper-callers-table"));
    command.args(["tables", "Alpha", "Family", "GPUCompiler"]);
    let output = support::run(&mut command)
        .expect(0)
        .says("Base.sin(::Float32)");
    assert!(!output.stdout.contains("some builds"), "{}", output.stdout);
}

#[test]
fn tables_shows_a_function_by_its_short_name() {
    let mut command = command(&folder("stacks"));
    command.args(["tables", "Stacks", "GPUCompiler", "--function", "sin"]);
    support::run(&mut command)
        .expect(0)
        .says("Base.sin(::Float32)")
        .says("Stacks.jl:19");
}
