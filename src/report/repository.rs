//! Findings as a code host takes them: paths from the repository's root, and a first place that is
//! a file of the repository, since no other can be marked.

use std::path::{Path, PathBuf};

use super::Report;
use super::lines::{Position, Source};
use crate::workspace::Member;
use overlay_lints::Finding;
use overlay_model::tree::normalize;
use overlay_model::{FileId, UnitId};

/// One of a finding's places, with its label.
pub(super) struct Location {
    pub file: String,
    pub start: Position,
    pub end: Position,
    pub label: String,
}

/// The root of the repository that has `common`, the folder with all that is checked. A sibling
/// checkout puts that above every repository, and then it is the one that has the `first` path.
pub(super) fn root(common: &Path, first: &Path) -> PathBuf {
    let first = std::path::absolute(first).map_or(common.to_owned(), |it| normalize(&it));
    let roots = [common, &first].map(checkout);
    let mut roots = roots.into_iter().flatten();
    let repository = roots.clone().find(|it| is_repository(it));
    repository.or(roots.next()).unwrap_or(common).to_owned()
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// The root of the repository that `folder` was checked out with.
///
/// In GitHub Actions that is the outermost repository within `GITHUB_WORKSPACE`, so that a
/// submodule's files keep its folder in their paths. A checkout with no `.git` is the whole of
/// `GITHUB_WORKSPACE`.
fn checkout(folder: &Path) -> Option<&Path> {
    let job_folder = std::env::var_os("GITHUB_WORKSPACE")
        .and_then(|it| Path::new(&it).canonicalize().ok())
        .and_then(|job| {
            let is_job = |it: &&Path| it.canonicalize().is_ok_and(|it| it == job);
            folder.ancestors().find(is_job)
        });
    match job_folder {
        Some(job) => {
            let inside = folder.ancestors().take_while(|it| it.starts_with(job));
            inside.filter(|it| is_repository(it)).last().or(Some(job))
        }
        None => folder.ancestors().find(|it| is_repository(it)),
    }
}

/// The finding's places. The first is in a member: one of its own, or else a manifest.
pub(super) fn locations(report: &Report, finding: &Finding) -> Vec<Location> {
    let (sources, labels) = (&report.sources, &finding.labels);
    let mut locations = Vec::from_iter(labels.iter().map(|label| Location {
        file: sources.get(label.place.file).name.clone(),
        start: sources.start(label.place),
        end: sources.end(label.place),
        label: label.text.clone(),
    }));
    match labels.iter().position(|it| is_own(report, it.place.file)) {
        Some(first) => locations[..=first].rotate_right(1),
        None => drop(locations.splice(0..0, in_manifest(report, &finding.units))),
    }
    locations
}

/// Whether the file is a member's. CI often keeps downloaded packages inside the checkout, where
/// they lie in the root package's folder, under manifests of their own.
fn is_own(report: &Report, file: FileId) -> bool {
    let path = &report.workspace.model.files[file].path;
    report.workspace.member_around(file).is_some_and(|member| {
        let name = member.manifest.file_name().unwrap_or_default();
        let mut manifests = path.ancestors().skip(1).map(|folder| folder.join(name));
        manifests.find(|it| *it == member.manifest || it.is_file()) == Some(member.manifest.clone())
    })
}

/// The line on which a member depends on one of `units`, or failing that a manifest's first line.
fn in_manifest(report: &Report, units: &[UnitId]) -> Option<Location> {
    let model = &report.workspace.model;
    let packages = Vec::from_iter(units.iter().map(|&id| model.units[id].package.as_str()));
    let involvement = |member: &Member| {
        let of_member = model.units.values().filter(|it| it.package == member.name);
        let dependencies = of_member.flat_map(|it| &it.dependencies);
        let used = dependencies.filter(|id| units.contains(id)).count();
        (packages.contains(&member.name.as_str()), used)
    };
    let selected = report.workspace.selected();
    let member = selected.min_by_key(|it| std::cmp::Reverse(involvement(it)))?;

    let text = std::fs::read_to_string(&member.manifest).unwrap_or_default();
    let names_a_dependency = |line: &str| {
        let mut words = line.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
        !line.trim_start().starts_with('#')
            && words.any(|word| word != member.name && packages.contains(&word))
    };
    let index = text.lines().position(names_a_dependency).unwrap_or(0);
    let source = Source::new(report.sources.name_of(&member.manifest), &text);
    let line = source.line(index + 1);
    Some(Location {
        start: source.position(line.start),
        end: source.position(line.end),
        file: source.name,
        label: format!("`{}` brings this into the workspace", member.name),
    })
}
