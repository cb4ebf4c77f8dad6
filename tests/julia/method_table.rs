//! Measures how much of Julia's own method table the linter sees.
//!
//! Julia lists a library's methods, and writes a package that defines each of them again, in its own
//! spelling. A method is seen if that definition is reported as a second one.
//! `LIBRARIES="Dates Random"` chooses others, and `--nocapture` shows what was missed.

use std::collections::BTreeSet;

use crate::support::{self, Scratch};
use crate::{command, installed_julia, julia_minor, julia_script};

#[test]
#[ignore = "needs Julia"]
fn nearly_all_methods_of_a_standard_library_are_seen() {
    if julia_minor() < 12 {
        // Earlier versions have a table for each function.
        return;
    }
    let libraries = std::env::var("LIBRARIES").unwrap_or("Dates Random Statistics".into());
    let (mut all, mut seen) = (0, 0);
    let scratch = Scratch::empty();
    for library in libraries.split_whitespace() {
        let mut julia = julia_script("method_table.jl");
        let source = support::run(julia.current_dir(&scratch.root).arg(library)).expect(0);
        let reported = overwriting_lines(&scratch, &source.stdout);
        let probe = scratch.read("Probe/src/Probe.jl");
        for (number, line) in (1..).zip(probe.lines()).filter(|it| it.1.contains(" # ")) {
            all += 1;
            match reported.contains(&number) {
                true => seen += 1,
                false => println!("missed in {library}: {line}"),
            }
        }
    }
    println!("{seen} of {all} methods");
    assert!(all > 0 && seen * 100 >= all * 95);
}

/// The lines of `Probe` that overwrite a method of the package in the folder `source`.
fn overwriting_lines(scratch: &Scratch, source: &str) -> BTreeSet<u64> {
    let mut lint = command(&scratch.root);
    lint.env("OVERLAY_LINT_JULIA", installed_julia())
        .env("OVERLAY_LINT_CACHE", scratch.path("cache"))
        .args(["Probe", source, "--message-format", "json"]);
    let mut lines = BTreeSet::new();
    for message in support::run(&mut lint).messages() {
        let spans = message["spans"].as_array().unwrap();
        // An error, or a warning where the original is under a test that only running could decide.
        if message["message"]
            .as_str()
            .unwrap()
            .contains("` is defined ")
        {
            let in_probe = spans.iter().filter(|it| {
                let file = it["file_name"].as_str().unwrap();
                file.ends_with("Probe.jl")
            });
            lines.extend(in_probe.map(|it| it["line_start"].as_u64().unwrap()));
        }
    }
    lines
}
