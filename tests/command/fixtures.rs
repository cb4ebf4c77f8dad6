//! Each folder in `fixtures/` has a workspace that fails and its fixed twin.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Output, REPOSITORY, assert_snapshot, cargo, command, run};
use overlay_lints::Lint;

fn fixture(name: &str) -> PathBuf {
    Path::new(REPOSITORY).join("fixtures").join(name)
}

fn all(twin: &str) -> Vec<PathBuf> {
    let folders = fs::read_dir(fixture("")).unwrap();
    let mut found: Vec<_> = folders.map(|it| it.unwrap().path().join(twin)).collect();
    found.retain(|it| it.is_dir());
    found.sort();
    assert!(found.len() >= Lint::ALL.len());
    found
}

fn lint(folder: &Path, arguments: &[&str]) -> Output {
    run(command(folder).args(arguments))
}

#[test]
fn output_is_as_expected() {
    for folder in [all("fail"), all("pass")].concat() {
        let output = lint(&folder, &[]);
        let mut text = String::new();
        for line in output.stderr.lines() {
            // Where Cargo keeps downloaded sources differs between machines.
            match (line.split_once("┌─ "), line.split_once("/registry/src/")) {
                (Some((margin, _)), Some((_, path))) => {
                    text += &format!("{margin}┌─ {}\n", path.split_once('/').unwrap().1);
                }
                _ => text += &format!("{line}\n"),
            }
        }
        text += &format!("exit status {}\n", output.status);
        assert_snapshot(&folder, text);
        assert_eq!(output.stdout, "");
    }
}

#[test]
fn each_lint_has_a_fixture_that_raises_it_alone() {
    for name in Lint::ALL.iter().map(|lint| lint.name()) {
        let folder = fixture(name).join("fail");
        let findings = lint(&folder, &["--message-format", "json"]).findings();
        assert!(!findings.is_empty(), "{name}");
        assert!(
            findings.iter().all(|it| it.starts_with(name)),
            "{findings:?}"
        );
    }
}

#[test]
fn each_twin_is_clean_and_builds() {
    for folder in all("pass") {
        lint(&folder, &["-D", "warnings"]).expect(0);
        if folder.join("Cargo.toml").exists() {
            let built = cargo(&folder, &["build", "--all-features"]).expect(0);
            assert!(!built.stderr.contains("warning"), "{}", built.stderr);
        }
    }
}

#[test]
fn the_ocean_model_steps_land_until_the_override_calls_next() {
    let cells = |twin| cargo(&fixture(twin), &["run", "--quiet"]).expect(0).stdout;
    assert_eq!(cells("shadowed-extension/fail"), "[0, 1, 2, 3, 4]\n");
    assert_eq!(cells("shadowed-extension/pass"), "[1, 2, 4]\n");
}

#[test]
fn a_named_build_can_be_pasted_and_fails() {
    let folder = fixture("overwritten-override/fail");
    let report = lint(&folder, &[]).stderr;
    let (_, build) = report.split_once("in this build: cargo ").unwrap();
    let arguments = Vec::from_iter(build.lines().next().unwrap().split(' '));
    cargo(&folder, &["check"]).expect(0);
    cargo(&folder, &arguments).expect(101).says("sqrt");
}
