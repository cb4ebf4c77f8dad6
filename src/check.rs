//! Loads workspaces with the front end that each needs, and runs the lints on them.

use std::path::{Path, PathBuf};

use miette::{LabeledSpan, NamedSource, miette};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::project::{self, Projects};
use crate::report::{Levels, Selector, text};
use overlay_cargo::{CrateKind, Project, Setting};
use overlay_lints::{Finding, Level};
use overlay_model::tree::Tree;
use overlay_model::words;
use overlay_model::{FileId, Model};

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
}

/// What is checked as a whole: a Cargo workspace, or a set of Julia packages.
pub struct Workspace {
    pub root: PathBuf,
    pub model: Model,
    /// The levels that its manifest sets, in the order in which they apply.
    settings: Vec<(Selector, Level)>,
    members: Vec<Member>,
    by_folder: FxHashMap<PathBuf, usize>,
}

pub struct Member {
    pub name: String,
    pub version: String,
    pub manifest: PathBuf,
    pub targets: Vec<Target>,
    pub selected: bool,
}

/// A crate, as Cargo's messages describe it.
pub struct Target {
    pub kind: &'static str,
    pub name: String,
    pub source: PathBuf,
    pub edition: u16,
}

/// One workspace for all the paths that are in it.
pub fn load(request: &Request) -> miette::Result<Vec<Workspace>> {
    let mut workspaces: Vec<Workspace> = Vec::new();
    let mut packages = Vec::new();
    let tree = match request.staged {
        true => Tree::staged_around(&request.paths)?,
        false => Tree::disk(),
    };
    for path in &request.paths {
        let Projects {
            folder,
            julia,
            is_cargo,
        } = project::around(path, &tree)?;
        packages.extend(julia.map(|_| folder.clone()));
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
        workspaces.push(load_julia(&packages, &tree)?);
    }
    select(&mut workspaces, request)?;
    Ok(workspaces)
}

fn load_julia(folders: &[PathBuf], tree: &Tree) -> miette::Result<Workspace> {
    let (model, members) = overlay_julia::load(
        folders,
        tree,
        &overlay_julia::Installation::from_environment(),
    )?;
    let members = members.into_iter().map(|it| Member {
        name: it.name,
        version: it.version,
        manifest: it.project_file,
        targets: Vec::new(),
        selected: true,
    });
    let root = folders[0]
        .ancestors()
        .find(|root| folders.iter().all(|it| it.starts_with(root)));
    Ok(Workspace::new(
        root.unwrap_or(&folders[0]).to_owned(),
        model,
        members.collect(),
        Vec::new(),
    ))
}

fn load_cargo(start: &Path, request: &Request, tree: &Tree) -> miette::Result<Workspace> {
    let asked = overlay_cargo::Request {
        start: start.to_owned(),
        offline: request.offline,
        locked: request.locked,
    };
    let mut project = Project::load(&asked, tree)?;
    let settings = project.settings.iter().map(|it| level(it, tree));
    let settings = settings.collect::<miette::Result<_>>()?;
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

fn level(setting: &Setting, tree: &Tree) -> miette::Result<(Selector, Level)> {
    let level = match setting.value.as_str() {
        "allow" => Ok(Level::Allow),
        "warn" => Ok(Level::Warn),
        "deny" => Ok(Level::Deny),
        other => Err(format!(
            "`{other}` is not a level; use \"allow\", \"warn\" or \"deny\""
        )),
    };
    let parsed = setting
        .key
        .parse()
        .and_then(|selector| Ok((selector, level?)));
    parsed.map_err(|message| {
        let label = LabeledSpan::underline(setting.range.clone());
        let source = tree.read(&setting.manifest).unwrap_or_default();
        miette!(labels = vec![label], "{message}")
            .with_source_code(NamedSource::new(text::slashed(&setting.manifest), source))
    })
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

impl Workspace {
    pub fn new(
        root: PathBuf,
        model: Model,
        members: Vec<Member>,
        mut settings: Vec<(Selector, Level)>,
    ) -> Self {
        // A table's keys have no order, so the general ones give way to the particular.
        settings.sort();
        let by_folder = (members.iter().enumerate())
            .filter_map(|(index, it)| Some((it.manifest.parent()?.to_owned(), index)))
            .collect();
        Workspace {
            root,
            model,
            settings,
            members,
            by_folder,
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        let left_out = self.members.iter().filter(|it| !it.selected);
        let left_out: FxHashSet<&str> = left_out.map(|it| it.name.as_str()).collect();
        let mut findings = overlay_lints::run(&self.model, |unit| {
            !left_out.contains(unit.package.as_str())
        });
        // `#[path]` can bring in a file that is not the member's to change.
        for suggestion in findings.iter_mut().filter_map(|it| it.suggestion.as_mut()) {
            let member = || self.member_around(suggestion.edits[0].place.file);
            suggestion.certain = suggestion.certain && member().is_some_and(|it| it.selected);
        }
        findings
    }

    /// The manifest's levels win over `defaults`, and `flags` over both.
    pub fn levels(&self, defaults: &[(Selector, Level)], flags: &[(Selector, Level)]) -> Levels {
        Levels::new([defaults, &self.settings, flags].concat())
    }

    pub fn selected(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.selected)
    }

    /// The member with the nearest folder that has the file in it.
    pub fn member_around(&self, file: FileId) -> Option<&Member> {
        let mut folders = self.model.files[file].path.ancestors();
        Some(&self.members[*folders.find_map(|it| self.by_folder.get(it))?])
    }
}
