//! The collision that the project exists for, and its fixed twin, in the linter and in rustc.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::support::{self, Scratch};

fn fixture(name: &str) -> PathBuf {
    Path::new(support::REPOSITORY)
        .join("fixtures/spirv-backends")
        .join(name)
}

/// The function that each of `messages` about a collision names first.
fn functions<'a>(messages: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
    let collisions = messages.filter(|it| it.contains("` is overridden "));
    collisions
        .map(|it| it.split('`').nth(1).unwrap().rsplit("::").next().unwrap())
        .collect()
}

#[test]
fn the_linter_predicts_the_22_errors_of_a_stack_that_loads_both_back_ends() {
    let mut lint = support::command(&fixture("fail"));
    let findings = support::run(lint.args(["--message-format", "json"]))
        .expect(1)
        .messages();
    let errors: Vec<_> = findings
        .iter()
        .filter(|it| it["level"] == "error")
        .collect();
    assert_eq!(errors.len(), 22);
    for error in &errors {
        let spans = error["spans"].as_array().unwrap().iter();
        let crates = spans.map(|span| {
            span["file_name"]
                .as_str()
                .unwrap()
                .split('/')
                .next()
                .unwrap()
        });
        assert_eq!(Vec::from_iter(crates), ["oneapi", "pocl"]);
    }

    support::cargo(&fixture("fail"), &["check", "--workspace"]).expect(0);
    let dependencies = ["kernels", "oneapi", "pocl"]
        .map(|name| format!("{name}.path = {:?}\n", fixture("fail").join(name)));
    let program = Scratch::new(&format!(
        "//- app/Cargo.toml\n{}\
         //- app/src/lib.rs
         use kernels::{{Errors, Group, Index, Math}};
         pub use pocl::PoclDevice;

         #[device_overlay::overlay_stack(
             tables(oneapi::OneApiDevice),
             implements(Errors, Index, Group, Math)
         )]
         pub struct Device;",
        dependencies.concat()
    ));
    let checked = program
        .cargo(&["check", "--message-format", "short"])
        .expect(101);
    let predicted = functions(errors.iter().map(|it| it["message"].as_str().unwrap()));
    assert_eq!(predicted.len(), 22);
    assert_eq!(
        functions(checked.stderr.lines()),
        predicted,
        "{}",
        checked.stderr
    );
}

#[test]
fn the_twin_lints_clean_and_runs() {
    support::run(support::command(&fixture("pass")).args(["-D", "warnings"])).expect(0);
    let ran = support::cargo(&fixture("pass"), &["run", "--quiet"]).expect(0);
    assert_eq!(
        ran.stdout,
        "pocl: norm 5, sub-groups of 1\noneapi: norm 5, sub-groups of 16\n"
    );
}
