//! Writes a workspace, lints it, and compares the findings with its marks.
//!
//! `//- path` starts a file; text before the first belongs to `app/src/lib.rs`. `//~ lint` marks
//! the line of a finding's first label, and of every label of `overwritten-override`. Each folder
//! with no manifest gets one, with the features `a`, `b` and `c` and the crate `kernels`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use overlay_cargo::{Project, Request};
use overlay_lints::Lint;
use overlay_model::tree::Tree;

const KERNELS: &str = "
pub use device_overlay::{device_override, overlay_stack, overlay_table, overridable};
#[overridable]
pub trait Math {
    fn sqrt(x: f32) -> f32 { x }
    fn sin(x: f32) -> f32 { x }
    fn cos(x: f32) -> f32 { x }
    fn tan(x: f32) -> f32 { x }
}
#[overridable]
pub trait Pow<T> {
    fn pow(x: T) -> T { x }
}
#[overlay_table(Math, Pow, shared)]
pub struct Family;
";

pub struct Found {
    pub lint: Lint,
    pub text: String,
    pub lines: Vec<(String, usize)>,
}

fn files(workspace: &str) -> BTreeMap<String, String> {
    let mut files = BTreeMap::<String, String>::new();
    let mut current = "app/src/lib.rs";
    for line in workspace.split_inclusive('\n') {
        match line.strip_prefix("//- ") {
            Some(path) => current = path.trim(),
            None => *files.entry(current.into()).or_default() += line,
        }
    }
    files.retain(|_, text| text != "\n");
    files
        .entry("kernels/src/lib.rs".into())
        .or_insert(KERNELS.into());
    let packages: BTreeSet<String> = files
        .keys()
        .filter_map(|path| Some(path.split_once("/src/")?.0.into()))
        .collect();
    let overlay = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/device-overlay");
    for name in &packages {
        let kernels = if name == "kernels" {
            ""
        } else {
            "kernels.path = '../kernels'"
        };
        let manifest = files.entry(format!("{name}/Cargo.toml")).or_default();
        if !manifest.contains("[package]") {
            let edition = if name == "old" { 2015 } else { 2024 };
            *manifest = format!(
                "[package]\nname = '{name}'\nedition = '{edition}'\n[features]\na = []\nb = []\nc = []\n\
                 [dependencies]\ndevice-overlay.path = {overlay:?}\n{kernels}\n{manifest}"
            );
        }
    }
    files.insert(
        "Cargo.toml".into(),
        format!(
            "[workspace]\nresolver = '3'\nmembers = {:?}",
            Vec::from_iter(packages)
        ),
    );
    files
}

/// `prepare` may change the workspace on disk before it is linted.
pub fn lint_after(workspace: &str, prepare: impl FnOnce(&Path)) -> miette::Result<Vec<Found>> {
    let test = std::thread::current().name().unwrap().replace("::", "-");
    let root = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("front_end")
        .join(test);
    _ = fs::remove_dir_all(&root);
    for (path, text) in files(workspace) {
        fs::create_dir_all(root.join(&path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    }
    prepare(&root);
    let tree = Tree::disk();
    let project = Project::load(
        &Request {
            start: root.clone(),
            offline: true,
            locked: false,
        },
        &tree,
    )?;
    let model = overlay_rust::load(project, &tree)?;
    let found = overlay_lints::run(&model, |_| true)
        .into_iter()
        .map(|finding| {
            let lines = finding.labels.iter().map(|label| {
                let file = &model.files[label.place.file];
                let path = file
                    .path
                    .strip_prefix(&root)
                    .unwrap_or(&file.path)
                    .to_str()
                    .unwrap()
                    .replace('\\', "/");
                (
                    path,
                    file.text[..label.place.range().start].matches('\n').count() + 1,
                )
            });
            let labels: Vec<_> = finding
                .labels
                .iter()
                .map(|label| label.text.as_str())
                .collect();
            Found {
                lint: finding.lint,
                text: format!("{}: {}", finding.message, labels.join("; ")),
                lines: lines.collect(),
            }
        });
    Ok(found.collect())
}

#[track_caller]
pub fn check(workspace: &str) -> Vec<Found> {
    check_after(workspace, |_| {})
}

#[track_caller]
pub fn check_after(workspace: &str, prepare: impl FnOnce(&Path)) -> Vec<Found> {
    let mut expected = BTreeSet::new();
    for (path, text) in files(workspace) {
        for (index, line) in text.lines().enumerate() {
            let marks = line.split_once("//~").map_or("", |(_, marks)| marks);
            expected.extend(
                marks
                    .split_whitespace()
                    .map(|mark| format!("{path}:{} {mark}", index + 1)),
            );
        }
    }
    let found = lint_after(workspace, prepare).unwrap();
    let mut actual = BTreeMap::new();
    for finding in &found {
        let count = if finding.lint == Lint::OverwrittenOverride {
            usize::MAX
        } else {
            1
        };
        let mark = finding.lint.name().split('-').next().unwrap();
        for (path, line) in finding.lines.iter().take(count) {
            actual.insert(format!("{path}:{line} {mark}"), &finding.text);
        }
    }
    let missed: Vec<_> = expected
        .iter()
        .filter(|it| !actual.contains_key(*it))
        .collect();
    actual.retain(|mark, _| !expected.contains(mark));
    assert!(
        missed.is_empty() && actual.is_empty(),
        "missed: {missed:#?}\nunexpected: {actual:#?}"
    );
    found
}
