//! Holds the fixtures' overrides and overwrites to what Julia makes of them.

use std::path::Path;

use overlay_lints::Lint;
use overlay_model::Model;

use crate::fixtures::{at, build, folder, subfolders};
use crate::{installed_julia, julia_script, load, support};

/// Whether the builds that `words` names include the one that runs the tests.
fn holds_here(words: Option<String>, minor: u32) -> bool {
    let holds = |fact: &str| match fact {
        "Special loaded" | "Sys.WORD_SIZE == 64" => true,
        "Sys.WORD_SIZE == 32" => false,
        "`Base.Memory` defined" => minor >= 11,
        "`Base.not_in_any_julia` defined" => false,
        "Sys.KERNEL == :NT" => cfg!(windows),
        "Sys.KERNEL == :Darwin" => cfg!(target_os = "macos"),
        _ => {
            let (order, limit) = fact.split_once(" 1.").unwrap_or_else(|| panic!("{fact}"));
            (minor >= limit.trim_end_matches('-').parse().unwrap()) == (order == "Julia >=")
        }
    };
    words.is_none_or(|words| words.split(", ").all(holds))
}

/// Julia keeps an overwritten overlay in its table, for older worlds.
fn predicted(model: &Model, minor: u32) -> Vec<String> {
    let defined = model
        .overrides
        .values()
        .filter(|it| holds_here(build(model, it.cond), minor));
    defined
        .map(|it| format!("{} {}", at(model, it.place), model.tables[it.table].path))
        .collect()
}

fn check(fixture: &Path, minor: u32) {
    let output = support::run(julia_script("tables.jl").arg(fixture)).expect(0);
    let model = load(&subfolders(fixture), installed_julia());
    let mut ours = predicted(&model, minor);
    let mut theirs: Vec<String> = output.stdout.lines().map(String::from).collect();
    if fixture.ends_with("wrapper-forms") {
        // What a macro writes is labelled at the call, where Julia names the macro's own line.
        let table = |line: &String| line.split_once(' ').unwrap().1.to_owned();
        (ours, theirs) = (
            ours.iter().map(table).collect(),
            theirs.iter().map(table).collect(),
        );
    }
    ours.sort();
    theirs.sort();
    assert_eq!(ours, theirs, "{}", fixture.display());

    let warnings = output
        .stderr
        .lines()
        .filter(|it| it.contains("Method definition"))
        .count();
    let findings = overlay_lints::run(&model, |_| true);
    let collisions = findings
        .iter()
        .filter(|it| it.lint == Lint::OverwrittenOverride);
    let collisions = collisions
        .filter(|it| holds_here(build(&model, it.cond), minor))
        .count();
    assert_eq!(
        collisions,
        warnings,
        "{}\n{}",
        fixture.display(),
        output.stderr
    );
}

#[test]
#[ignore = "needs Julia"]
fn julia_fills_the_same_tables_and_warns_of_the_same_overwrites() {
    let minor = crate::julia_minor();
    // One fixture is about a dependency that does not exist.
    for fixture in subfolders(&folder(""))
        .iter()
        .filter(|it| !it.ends_with("unchecked"))
    {
        check(fixture, minor);
    }
}
