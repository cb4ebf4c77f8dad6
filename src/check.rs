//! Loads workspaces with the front end that each needs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use miette::miette;

use crate::julia;
use crate::project::{self, Projects};
use crate::settings::{IN_CARGO_TOML, Settings};
use crate::workspace::{Member, Target, Workspace};
use overlay_cargo::{CrateKind, Project};
use overlay_model::tree::Tree;
use overlay_model::words;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Folders or manifests. There is at least one.
    pub paths: Vec<PathBuf>,
    pub offline: bool,
    pub locked: bool,
    pub staged: bool,
    /// Patterns for the members whose findings are wanted; all members if there is none.
    pub packages: Vec<String>,
    pub excluded: Vec<String>,
    /// Whether to find each member's [`Target`]s.
    pub targets: bool,
    /// Read in place of these files.
    pub texts: BTreeMap<PathBuf, Arc<String>>,
}

/// One workspace for all the paths that are in it.
pub fn load(request: &Request) -> miette::Result<Vec<Workspace>> {
    let mut workspaces: Vec<Workspace> = Vec::new();
    let mut packages = Vec::new();
    let tree = match request.staged {
        true => Tree::staged_around(&request.paths)?,
        false => Tree::disk(),
    };
    let tree = tree.with_texts(request.texts.clone());
    for path in &request.paths {
        let Projects {
            folder,
            julia,
            is_cargo,
        } = project::around(path, &tree)?;
        if julia.is_some() {
            // From `test/` or `docs/`, the environment alone would leave the package unchecked.
            let package = julia::package_around(&tree, &folder).filter(|&it| it != folder);
            packages.extend(package.map(Path::to_owned));
            packages.push(folder.clone());
        }
        if !is_cargo {
            continue;
        }
        if workspaces.is_empty() || {
            let root = overlay_cargo::find_root(&folder, &tree)?;
            workspaces.iter().all(|it| it.root != root)
        } {
            workspaces.push(load_cargo(&folder, request, &tree)?);
        }
    }
    if !packages.is_empty() {
        workspaces.push(julia::load(&packages, &tree)?);
    }
    select(&mut workspaces, request)?;
    Ok(workspaces)
}

fn load_cargo(start: &Path, request: &Request, tree: &Tree) -> miette::Result<Workspace> {
    let asked = overlay_cargo::Request {
        start: start.to_owned(),
        offline: request.offline,
        locked: request.locked,
    };
    let mut project = Project::load(&asked, tree)?;
    let settings = vec![Settings::read(
        &project.root.join("Cargo.toml"),
        IN_CARGO_TOML,
        tree,
    )?];
    project.trusted.clone_from(&settings[0].trusted);
    let mut members = Vec::new();
    for id in project.members() {
        let crates = if request.targets {
            project.crates(id, tree)
        } else {
            Vec::new()
        };
        let package = project.package(id);
        members.push(Member {
            name: package.name.clone(),
            version: package.version.to_string(),
            manifest: package.manifest.clone(),
            cargo_id: Some(package.cargo_id()),
            targets: crates.iter().map(|&id| target(project.krate(id))).collect(),
            selected: true,
        });
    }
    let root = project.root.clone();
    let model = overlay_rust::load(project, tree)?;
    Ok(Workspace::new(root, model, members, settings))
}

fn target(krate: &overlay_cargo::Crate) -> Target {
    Target {
        kind: match krate.kind {
            CrateKind::Lib => "lib",
            CrateKind::ProcMacro => "proc-macro",
            CrateKind::Bin => "bin",
            CrateKind::Test => "test",
            CrateKind::Example => "example",
            CrateKind::Bench => "bench",
            CrateKind::BuildScript => "custom-build",
        },
        name: krate.target.clone(),
        source: krate.root.clone(),
        edition: krate.edition,
    }
}

fn select(workspaces: &mut [Workspace], request: &Request) -> miette::Result<()> {
    let matches = |pattern: &str, member: &Member| {
        let (name, version) = pattern.split_once('@').unwrap_or((pattern, ""));
        glob::Pattern::new(name).is_ok_and(|it| it.matches(&member.name))
            && member.version.starts_with(version)
    };
    let members = || workspaces.iter().flat_map(|it| &it.members);
    for pattern in request.packages.iter().chain(&request.excluded) {
        if !members().any(|member| matches(pattern, member)) {
            let nearest = words::nearest(pattern, members().map(|it| it.name.as_str()));
            let advice = nearest.map_or(String::new(), |it| format!("; did you mean `{it}`?"));
            return Err(miette!(
                "no member of the workspace is named `{pattern}`{advice}"
            ));
        }
    }
    for member in workspaces.iter_mut().flat_map(|it| &mut it.members) {
        let named_in = |patterns: &[String]| patterns.iter().any(|it| matches(it, member));
        member.selected = (request.packages.is_empty() || named_in(&request.packages))
            && !named_in(&request.excluded);
    }
    Ok(())
}
