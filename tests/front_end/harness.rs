//! Writes a workspace, lints it, and compares the findings with its marks.
//!
//! Text before the first `//- path` belongs to `app/src/lib.rs`, and every member depends on the
//! crate `kernels`. A mark stands for a finding's first label, and for every label of
//! `overwritten-override`. Most tests have no use for a stack, so a table that none has is passed
//! over unless the text says `// with stacks`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use overlay_cargo::{Project, Request};
use overlay_lints::Lint;
use overlay_model::tree::Tree;

use crate::support::{Scratch, markup};

const KERNELS: &str = "//- kernels/src/lib.rs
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
    /// The tokens that are labelled as naming generated overrides.
    pub names: Vec<String>,
}

fn in_full(workspace: &str) -> String {
    let head = workspace.split("//- ").next().unwrap();
    let app = if head.trim().is_empty() {
        ""
    } else {
        "//- app/src/lib.rs\n"
    };
    let mut text = format!("{KERNELS}{app}{workspace}");
    let files = markup::files(&text);
    let members = files
        .keys()
        .filter_map(|path| Some(path.split_once("/src/")?.0));
    for member in members.filter(|&it| it != "kernels") {
        let path = format!("{member}/Cargo.toml");
        let manifest = files.get(&path).map_or("", String::as_str);
        if !manifest.contains("[package]") {
            text += &format!("\n//- {path}\nkernels.path = '../kernels'\n{manifest}");
        }
    }
    text
}

/// `prepare` may change the workspace on disk before it is linted.
pub fn lint_after(workspace: &str, prepare: impl FnOnce(&Path)) -> miette::Result<Vec<Found>> {
    let scratch = Scratch::new(&in_full(workspace));
    let root = scratch.root.clone();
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
    let wants_stacks = workspace.contains("// with stacks");
    let found = overlay_lints::run(&model, |_| true)
        .into_iter()
        .filter(|it| wants_stacks || !it.message.starts_with("no stack has the table"))
        .map(|finding| {
            let (names, marked): (Vec<_>, Vec<_>) =
                (finding.labels.iter()).partition(|it| it.text.ends_with("is named here"));
            let names = names
                .iter()
                .map(|it| model.files[it.place.file].text[it.place.range()].into());
            let lines = marked.iter().map(|label| {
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
                names: names.collect(),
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
    let expected = BTreeSet::from_iter(markup::marks(&in_full(workspace)));
    let found = lint_after(workspace, prepare).unwrap();
    let mut actual = BTreeMap::new();
    for finding in &found {
        let count = if finding.lint == Lint::OverwrittenOverride {
            usize::MAX
        } else {
            1
        };
        for (path, line) in finding.lines.iter().take(count) {
            actual.insert(
                markup::mark(&format!("{path}:{line}"), finding.lint.name()),
                &finding.text,
            );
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
