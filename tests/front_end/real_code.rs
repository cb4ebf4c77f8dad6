//! The module walk on code that nobody here wrote. `docs/testing.md` says how to run these.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use overlay_cargo::{CrateKind, Project, Request};
use overlay_model::Cond;
use overlay_model::tree::{Tree, normalize};
use overlay_rust::crates::{Crates, KrateId};
use overlay_rust::text::Span;
use serde_json::Value;

fn load<'a>(start: &Path, tree: &'a Tree) -> miette::Result<Crates<'a>> {
    let request = Request {
        start: start.into(),
        offline: true,
        locked: false,
    };
    Ok(Crates::new(Project::load(&request, tree)?, tree))
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs OVERLAY_CORPUS, a folder of packages"]
fn packages_that_never_heard_of_us_raise_nothing() {
    let (tree, mut alarms) = (Tree::disk(), Vec::new());
    let (mut packages, mut files) = (0, 0);
    for package in std::fs::read_dir(std::env::var("OVERLAY_CORPUS").unwrap()).unwrap() {
        let mut crates = load(&package.unwrap().path(), &tree).unwrap();
        crates.hunt();
        for member in crates.project.members() {
            for id in crates.project.crates(member, &tree) {
                let krate = crates.krate(id);
                crates.open_all(krate);
            }
        }
        for gap in &crates.gaps {
            let file = &crates.sources.files[gap.place.file];
            let line = file.text[..gap.place.range().start].matches('\n').count() + 1;
            let text = format!(
                "{}:{line}: {:?}: {:?}",
                file.path.display(),
                gap.subject,
                gap.cause
            );
            println!("not read: {text}");
            alarms.extend(gap.is_suspect.then_some(text));
        }
        assert!(crates.sites.is_empty());
        (packages, files) = (packages + 1, files + crates.sources.files.len());
    }
    println!("{packages} packages, {files} files");
    assert!(packages > 0 && alarms.is_empty(), "{alarms:#?}");
}

/// Each file of the crate, with the builds that read it.
fn files(crates: &mut Crates, krate: KrateId) -> BTreeMap<PathBuf, Cond> {
    crates.open_all(krate);
    let chunks = crates
        .chunks
        .iter()
        .filter(|(_, chunk)| crates.scopes[chunk.scope].krate == krate);
    let chunks = chunks.filter(|(_, chunk)| crates.sources.is_file(chunk.source));
    let mut files = BTreeMap::new();
    for (source, parent) in chunks
        .map(|(_, chunk)| (chunk.source, chunk.parent))
        .collect::<Vec<_>>()
    {
        let path = crates.sources.files[crates.sources.place(source, Span::default()).file]
            .path
            .clone();
        // `cfg_attr` may pick another file, which a fresh switch leaves open.
        let cond = parent.map_or(Cond::ALWAYS, |parent| {
            match crates
                .item(parent)
                .attributes
                .of(&crates.text(parent))
                .contains("cfg_attr")
            {
                true => crates.builds().new_switch().on(),
                false => crates.cond_in_crate(parent),
            }
        });
        let known = files.entry(path).or_insert(Cond::NEVER);
        *known = crates.builds().or(*known, cond);
    }
    files
}

/// The build that Cargo made, as far as its message and the host's `cfg` tell.
fn build(crates: &mut Crates, krate: KrateId, features: &Value, all_features: &Value) -> Cond {
    let (id, mut conds) = (crates.krates[krate].id, vec![crates.present(krate)]);
    for line in output(Command::new("rustc").args(["--print", "cfg"])).lines() {
        let (name, value) = line.split_once('=').map_or((line, None), |(name, value)| {
            (name, Some(value.trim_matches('"')))
        });
        conds.push(crates.project.option(id, name, value));
    }
    for feature in all_features.as_object().unwrap().keys() {
        let cond = crates.project.option(id, "feature", Some(feature));
        conds.push(
            if features.as_array().unwrap().iter().any(|it| it == feature) {
                cond
            } else {
                !cond
            },
        );
    }
    conds.push(!crates.project.option(id, "test", None));
    crates.builds().all(conds)
}

/// Set `OVERLAY_WORKSPACE` to compare on the libraries that another workspace builds.
#[test]
#[ignore = "builds a workspace"]
fn files_are_those_in_rustcs_dep_info() {
    let root = PathBuf::from(
        std::env::var("OVERLAY_WORKSPACE").unwrap_or(env!("CARGO_MANIFEST_DIR").into()),
    );
    let cargo = |arguments: &[&str]| {
        output(
            Command::new(env!("CARGO"))
                .args(arguments)
                .current_dir(&root),
        )
    };
    let metadata: Value =
        serde_json::from_str(&cargo(&["metadata", "--format-version=1"])).unwrap();
    let tree = Tree::disk();
    let mut crates = load(&root, &tree).unwrap();
    let mut packages = crates.project.members();
    let mut next = 0;
    while let Some(&package) = packages.get(next) {
        let new: BTreeSet<_> = crates
            .project
            .dependencies(package)
            .iter()
            .copied()
            .filter(|it| !packages.contains(it))
            .collect();
        packages.extend(new);
        next += 1;
    }
    let (mut compared, mut count, mut open, mut wrong) = (0, 0, 0, Vec::new());
    for line in cargo(&["check", "--message-format=json"]).lines() {
        let message: Value = serde_json::from_str(line).unwrap();
        let artifact = message["filenames"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .find(|it| it.ends_with(".rmeta"));
        let Some(artifact) = artifact
            .map(Path::new)
            .filter(|_| message["target"]["kind"][0] == "lib")
        else {
            continue;
        };
        let described = metadata["packages"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["id"] == message["package_id"])
            .unwrap();
        let is_it = |&id: &_| {
            described["name"] == *crates.project.package(id).name
                && described["version"] == crates.project.package(id).version.to_string()
        };
        let Some(package) = packages.iter().copied().find(is_it) else {
            continue;
        };
        crates.project.open(package, &tree).unwrap();
        let krate = crates.library(package).unwrap();
        assert_eq!(
            crates.project.krate(crates.krates[krate].id).kind,
            CrateKind::Lib
        );
        let dep_info = artifact
            .with_file_name(&artifact.file_name().unwrap().to_str().unwrap()[3..])
            .with_extension("d");
        let dep_info = std::fs::read_to_string(dep_info).unwrap();
        let theirs = dep_info
            .lines()
            .filter_map(|it| it.strip_suffix(".rs:"))
            .map(|it| normalize(&root.join(format!("{it}.rs"))));
        // What a build script wrote is reported, not read; examples are there through `include_str!`.
        let theirs: BTreeSet<PathBuf> = theirs
            .filter(|it| !it.iter().any(|part| part == "out" || part == "examples"))
            .collect();
        let ours = files(&mut crates, krate);
        let build = build(
            &mut crates,
            krate,
            &message["features"],
            &described["features"],
        );
        for path in theirs.iter().chain(ours.keys()).collect::<BTreeSet<_>>() {
            let cond = ours.get(path).copied().unwrap_or(Cond::NEVER);
            let is_read = if theirs.contains(path) { cond } else { !cond };
            if !crates
                .builds()
                .possible(crates.builds().and(build, is_read))
            {
                wrong.push((path.clone(), theirs.contains(path)));
            }
            open += usize::from(!crates.builds().implies(build, is_read));
            count += 1;
        }
        compared += 1;
    }
    println!(
        "{compared} libraries, {count} files, of which {open} depend on flags that only the build knows"
    );
    assert!(compared > 0 && wrong.is_empty(), "{wrong:#?}");
}
