//! The module walk on code that nobody here wrote. `docs/testing.md` says how to run these.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use overlay_cargo::{CrateId, CrateKind, Project, Request};
use overlay_model::Cond;
use overlay_model::tree::{Tree, normalize};
use serde_json::Value;

use crate::discover::discover;
use crate::items::{Items, modules};
use crate::resolve::search::open_everything;
use crate::resolve::{Resolutions, Resolver};
use crate::text::invocations::defines_macro_or_module;

fn load<'a>(start: &Path, tree: &'a Tree) -> miette::Result<Items<'a>> {
    let request = Request {
        start: start.into(),
        offline: true,
        locked: false,
    };
    Ok(Items::new(Project::load(&request, tree)?, tree))
}

fn open_all(items: &mut Items, known: &mut Resolutions, krate: CrateId) {
    modules::open_crate(items, krate);
    let has_module = |items: &Items, id, span| defines_macro_or_module(&items.text(id), span);
    open_everything(&mut Resolver::new(items, known), krate, has_module);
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
        let mut items = load(&package.unwrap().path(), &tree).unwrap();
        let known = &mut Resolutions::default();
        assert!(discover(Resolver::new(&mut items, known)).sites.is_empty());
        for member in items.project.members() {
            for id in items.project.crates(member, &tree) {
                open_all(&mut items, known, id);
            }
        }
        for fact in &items.unread.facts {
            let file = &items.sources.files[fact.place.file];
            let line = file.text[..fact.place.range().start].matches('\n').count() + 1;
            let text = format!(
                "{}:{line}: {:?}: {:?}",
                file.path.display(),
                fact.subject,
                fact.cause
            );
            println!("not read: {text}");
            alarms.extend(fact.matters_anywhere.then_some(text));
        }
        (packages, files) = (packages + 1, files + items.sources.files.len());
    }
    println!("{packages} packages, {files} files");
    assert!(packages > 0 && alarms.is_empty(), "{alarms:#?}");
}

/// Each file of the crate, with the builds that read it.
fn files(items: &mut Items, krate: CrateId) -> BTreeMap<PathBuf, Cond> {
    let chunks = items
        .chunks
        .iter()
        .filter(|(_, chunk)| items.scopes[chunk.scope].krate == krate);
    let chunks = chunks.filter(|(_, chunk)| items.sources.is_file(chunk.source));
    let mut files = BTreeMap::new();
    for (source, parent) in chunks
        .map(|(_, chunk)| (chunk.source, chunk.parent))
        .collect::<Vec<_>>()
    {
        let path = items.sources.path(source).to_owned();
        // `cfg_attr` may pick another file, which a fresh switch leaves open.
        let cond = parent.map_or(Cond::ALWAYS, |parent| {
            match items
                .item(parent)
                .attributes
                .of(&items.text(parent))
                .contains("cfg_attr")
            {
                true => items.builds().new_switch().on(),
                false => items.cond_in_crate(parent),
            }
        });
        let known = files.entry(path).or_insert(Cond::NEVER);
        *known = items.builds().or(*known, cond);
    }
    files
}

/// The build that Cargo made, as far as its message and the host's `cfg` tell.
fn build(items: &mut Items, krate: CrateId, features: &Value, all_features: &Value) -> Cond {
    let (id, mut conds) = (krate, vec![items.project.present(krate)]);
    for line in output(Command::new("rustc").args(["--print", "cfg"])).lines() {
        let (name, value) = line.split_once('=').map_or((line, None), |(name, value)| {
            (name, Some(value.trim_matches('"')))
        });
        conds.push(items.project.option(id, name, value));
    }
    for feature in all_features.as_object().unwrap().keys() {
        let cond = items.project.option(id, "feature", Some(feature));
        conds.push(
            if features.as_array().unwrap().iter().any(|it| it == feature) {
                cond
            } else {
                !cond
            },
        );
    }
    conds.push(!items.project.option(id, "test", None));
    items.builds().all(conds)
}

/// Set `OVERLAY_WORKSPACE` to compare on the libraries that another workspace builds.
#[test]
#[ignore = "builds a workspace"]
fn files_are_those_in_rustcs_dep_info() {
    let root = PathBuf::from(
        std::env::var("OVERLAY_WORKSPACE")
            .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../..").into()),
    );
    let root = normalize(&root);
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
    let mut items = load(&root, &tree).unwrap();
    let known = &mut Resolutions::default();
    let dependencies = |it| items.project.dependencies(it).to_vec();
    let packages = overlay_model::closure(items.project.members(), dependencies);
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
            described["name"] == *items.project.package(id).name
                && described["version"] == items.project.package(id).version.to_string()
        };
        let Some(package) = packages.iter().copied().find(is_it) else {
            continue;
        };
        items.project.open(package, &tree).unwrap();
        let krate = items.project.library(package, &tree).unwrap();
        open_all(&mut items, known, krate);
        assert_eq!(items.project.krate(krate).kind, CrateKind::Lib);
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
        let ours = files(&mut items, krate);
        let build = build(
            &mut items,
            krate,
            &message["features"],
            &described["features"],
        );
        for path in theirs.iter().chain(ours.keys()).collect::<BTreeSet<_>>() {
            let cond = ours.get(path).copied().unwrap_or(Cond::NEVER);
            let is_read = if theirs.contains(path) { cond } else { !cond };
            if !items.builds().possible(items.builds().and(build, is_read)) {
                wrong.push((path.clone(), theirs.contains(path)));
            }
            open += usize::from(!items.builds().implies(build, is_read));
            count += 1;
        }
        compared += 1;
    }
    println!(
        "{compared} libraries, {count} files, of which {open} depend on flags that only the build knows"
    );
    assert!(compared > 0 && wrong.is_empty(), "{wrong:#?}");
}
