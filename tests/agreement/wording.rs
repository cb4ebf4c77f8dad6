//! The linter refuses what the attributes refuse, on the same line and in the same words.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::support::{self, Scratch};

/// Each error of a `trybuild` snapshot, as its line and message.
fn compile_errors(snapshot: &str) -> Vec<(u64, &str)> {
    let lines: Vec<&str> = snapshot.lines().collect();
    let errors = lines.windows(2).filter_map(|pair| {
        let (_, message) = pair[0].strip_prefix("error")?.split_once(": ")?;
        Some((pair[1].rsplit(':').nth(1)?.parse().ok()?, message))
    });
    // rustc says this of any path that names no declaration, before the attributes can speak.
    errors
        .filter(|(_, message)| !message.starts_with("cannot find macro"))
        .collect()
}

/// Without what rustc adds to the names that it fills in: a hidden module, and a stack's parameters.
fn plain(message: &str) -> String {
    message.replace("_::__table::", "").replace("<R>", "")
}

#[test]
fn each_compile_error_is_a_finding() {
    let folder = Path::new(support::REPOSITORY).join("crates/device-overlay/tests/ui");
    let sources =
        (walkdir::WalkDir::new(folder).into_iter()).map(|entry| entry.unwrap().into_path());
    let (mut differences, mut same_words) = (BTreeSet::new(), 0);
    for source in sources.filter(|path| path.extension().is_some_and(|it| it == "rs")) {
        let name = source.file_stem().unwrap().to_str().unwrap();
        let snapshot = fs::read_to_string(source.with_extension("stderr")).unwrap();
        let errors = compile_errors(&snapshot);
        let workspace = format!(
            "//- app/src/main.rs\n{}",
            fs::read_to_string(&source).unwrap()
        );
        let findings = Scratch::new(&workspace)
            .lint(&["--message-format", "json"])
            .messages();
        let findings = Vec::from_iter(findings.iter().filter(|it| it["level"] == "error"));
        let is_on = |finding: &serde_json::Value, line: u64| {
            finding["spans"]
                .as_array()
                .unwrap()
                .iter()
                .any(|span| span["line_start"] == line)
        };
        // rustc sees these only at each stack, where the linter can show their cause.
        let has_own_places = ["collision", "stack_cycle"].contains(&name);
        assert!(
            !has_own_places || !findings.is_empty(),
            "nothing is found in {name}"
        );
        for &(line, message) in errors.iter().filter(|_| !has_own_places) {
            // A refusal of an attribute's argument may be labelled at its item, or the other way round.
            if !findings
                .iter()
                .any(|it| (line - 1..=line + 1).any(|line| is_on(it, line)))
            {
                differences.insert(format!("{name}:{line}: no finding for: {message}"));
            }
        }
        for finding in findings
            .iter()
            .filter(|it| it["code"]["code"] == "invalid-declaration")
        {
            let message = finding["message"].as_str().unwrap();
            if errors
                .iter()
                .any(|(_, error)| plain(error) == plain(message))
            {
                same_words += 1;
            } else if !has_own_places {
                differences.insert(format!("{name}: no compile error says: {message}"));
            }
        }
    }
    assert_eq!(differences, BTreeSet::new());
    assert!(same_words > 50, "only {same_words} refusals were compared");
}
