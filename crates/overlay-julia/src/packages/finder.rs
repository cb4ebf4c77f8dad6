//! Builds the graph of packages.
//!
//! 1. The members are the projects that were named, and the packages nested in them.
//! 2. Their manifests are gathered: first those that Julia would use for the named projects, then
//!    any others nearby, which only fill gaps.
//! 3. Dependencies are linked, outward from the members. There is one copy of each UUID, as in a
//!    running Julia.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use la_arena::Arena;
use miette::{IntoDiagnostic, bail};
use rustc_hash::{FxHashMap, FxHashSet};
use semver::Version;

use super::manifest::{self, Listing, Manifest};
use super::project::{Project, project_file, real_path};
use super::{Package, PackageId};
use crate::Installation;
use overlay_model::tree::{Kind, Tree, normalize};

/// How far below a named folder packages are looked for.
const MAX_FOLDER_DEPTH: usize = 4;

pub fn find(
    paths: &[PathBuf],
    tree: &Tree,
    installation: &Installation,
    julia: Option<&Version>,
) -> miette::Result<Arena<Package>> {
    let mut finder = Finder {
        tree,
        depots: &installation.depots,
        packages: Arena::new(),
        by_dir: FxHashMap::default(),
        by_uuid: FxHashMap::default(),
    };
    let mut named = Vec::new();
    for path in paths {
        let dir = normalize(&std::path::absolute(path).into_diagnostic()?);
        finder.add_named(&dir)?;
        named.push(dir);
    }
    for dir in &named {
        finder.add_nested(dir, 1)?;
    }
    finder.add_workspace_members()?;
    let manifests = Manifests::gather(&finder, &named, installation, julia)?;
    finder.link(&manifests);
    Ok(finder.packages)
}

struct Finder<'a> {
    tree: &'a Tree,
    depots: &'a [PathBuf],
    packages: Arena<Package>,
    by_dir: FxHashMap<PathBuf, PackageId>,
    by_uuid: FxHashMap<String, PackageId>,
}

impl Finder<'_> {
    fn add(&mut self, dir: &Path, project: Project, in_workspace: bool) -> PackageId {
        let folder = || dir.file_name().unwrap_or_default().to_string_lossy().into();
        let uuid = project.uuid.as_ref().map(|it| it.to_lowercase());
        let id = self.packages.alloc(Package {
            name: project.name.clone().unwrap_or_else(folder),
            dir: dir.to_owned(),
            entry: project.entry(dir),
            in_workspace,
            dependencies: BTreeMap::new(),
            behind_absent: BTreeMap::new(),
            is_read: in_workspace,
            project,
        });
        self.by_dir.insert(real_path(dir), id);
        self.by_uuid.extend(uuid.map(|uuid| (uuid, id)));
        id
    }

    fn with_uuid(&self, uuid: &str) -> Option<PackageId> {
        self.by_uuid.get(&uuid.to_lowercase()).copied()
    }

    fn add_named(&mut self, dir: &Path) -> miette::Result<()> {
        if self.by_dir.contains_key(&real_path(dir)) {
            return Ok(());
        }
        let Some(project) = Project::read(self.tree, dir)? else {
            bail!("{} has no Project.toml", dir.display());
        };
        if let Some(other) = project.uuid.as_ref().and_then(|it| self.with_uuid(it)) {
            let (other, dir) = (self.packages[other].dir.display(), dir.display());
            bail!("{other} and {dir} are the same package: give one of them");
        }
        self.add(dir, project, true);
        Ok(())
    }

    fn add_nested(&mut self, dir: &Path, depth: usize) -> miette::Result<()> {
        for (name, kind) in self.tree.list(dir).unwrap_or_default() {
            let dir = dir.join(&name);
            if kind != Kind::Folder || is_aside(&name) || self.depots.contains(&dir) {
                continue;
            }
            self.add_if_package(&dir)?;
            if depth < MAX_FOLDER_DEPTH {
                self.add_nested(&dir, depth + 1)?;
            }
        }
        Ok(())
    }

    /// A `[workspace]` may list packages that the search of folders does not come to.
    fn add_workspace_members(&mut self) -> miette::Result<()> {
        let mut done = 0;
        while done < self.packages.len() {
            let packages = self.packages.values().skip(done);
            let members: Vec<PathBuf> = packages.flat_map(members_that_load).collect();
            done = self.packages.len();
            members
                .iter()
                .try_for_each(|dir| self.add_if_package(dir))?;
        }
        Ok(())
    }

    /// Passes over templates, environments, and copies of a package that is there already.
    fn add_if_package(&mut self, dir: &Path) -> miette::Result<()> {
        let project = match Project::read(self.tree, dir) {
            Ok(Some(project)) => project,
            Err(error) if self.is_named_after_source(dir) => return Err(error),
            _ => return Ok(()),
        };
        let is_copy = (project.uuid.as_ref()).is_some_and(|it| self.with_uuid(it).is_some());
        if !is_copy
            && !self.by_dir.contains_key(&real_path(dir))
            && project.name.as_deref().is_some_and(is_identifier)
            && project.entry(dir).is_some_and(|it| self.tree.is_file(&it))
        {
            self.add(dir, project, true);
        }
        Ok(())
    }

    /// Tells a package whose `Project.toml` is broken from a template, by a `src/NAME.jl` for a
    /// name that the file has in quotes.
    fn is_named_after_source(&self, dir: &Path) -> bool {
        let text = project_file(self.tree, dir).and_then(|it| self.tree.read_bytes(&it).ok());
        let text = String::from_utf8_lossy(text.as_deref().unwrap_or_default());
        let lines = text
            .lines()
            .filter(|it| it.trim_start().starts_with("name"));
        let mut names = lines.filter_map(|it| it.split(['"', '\'']).nth(1));
        names.any(|name| {
            is_identifier(name) && self.tree.is_file(&dir.join(format!("src/{name}.jl")))
        })
    }

    fn link(&mut self, manifests: &Manifests) {
        let mut pending: Vec<PackageId> = self.packages.iter().map(|(id, _)| id).rev().collect();
        while let Some(id) = pending.pop() {
            let project = &self.packages[id].project;
            let wanted = project
                .deps
                .clone()
                .into_iter()
                .chain(project.weakdeps.clone());
            for (name, uuid) in wanted {
                let found = self.with_uuid(&uuid).or_else(|| {
                    let added = self.add_dependency(id, &name, &uuid, manifests);
                    pending.extend(added);
                    added
                });
                let package = &mut self.packages[id];
                let mut all = manifests.used.iter().chain(&manifests.nearby);
                if let (None, Some(listing)) = (found, all.find_map(|it| it.get(&uuid))) {
                    (package.behind_absent).insert(name.clone(), listing.all_dependencies());
                }
                package.dependencies.insert(name, found);
            }
        }
    }

    /// Julia goes by the manifest. `[sources]` is what Pkg would put there.
    fn add_dependency(
        &mut self,
        user: PackageId,
        name: &str,
        uuid: &str,
        manifests: &Manifests,
    ) -> Option<PackageId> {
        let depots = self.depots;
        if manifests.used.iter().any(|it| it.get(uuid).is_some()) {
            let listed = newest_at_hand(&manifests.used, uuid, depots);
            return listed.and_then(|(listing, location)| self.add_listed(listing, &location));
        }
        self.add_from_sources(user, name, uuid).or_else(|| {
            let (listing, location) = newest_at_hand(&manifests.nearby, uuid, depots)?;
            self.add_listed(listing, &location)
        })
    }

    fn add_from_sources(&mut self, user: PackageId, name: &str, uuid: &str) -> Option<PackageId> {
        let Package { project, dir, .. } = &self.packages[user];
        let dir = normalize(&dir.join(project.sources.get(name)?.path.as_ref()?));
        self.tree.reveal(&dir);
        let project = self.project_with_uuid(&dir, uuid)?;
        Some(self.add(&dir, project, false))
    }

    fn add_listed(&mut self, listing: Listing, location: &Path) -> Option<PackageId> {
        self.tree.reveal(location);
        let mut listed = listing.as_project();
        if let Some(own) = self.project_with_uuid(location, listed.uuid.as_ref()?) {
            return Some(self.add(location, own, false));
        }
        let mut dir = location;
        if self.tree.is_file(location) {
            listed.path = Some(location.file_name()?.to_str()?.to_owned());
            dir = location.parent()?;
        }
        let is_there = self.tree.is_file(&listed.entry(dir)?);
        is_there.then(|| self.add(dir, listed, false))
    }

    fn project_with_uuid(&self, dir: &Path, uuid: &str) -> Option<Project> {
        let project = Project::read(self.tree, dir).ok()??;
        project
            .uuid
            .as_ref()?
            .eq_ignore_ascii_case(uuid)
            .then_some(project)
    }
}

fn members_that_load(package: &Package) -> impl Iterator<Item = PathBuf> {
    package.project.members(&package.dir).filter(|member| {
        let path = member.strip_prefix(&package.dir);
        path.is_ok_and(|it| !it.iter().any(|name| is_aside(&name.to_string_lossy())))
    })
}

/// Loading a package runs nothing in these folders.
pub fn is_aside(folder: &str) -> bool {
    folder.starts_with('.') || matches!(folder, "test" | "docs")
}

fn is_identifier(name: &str) -> bool {
    !name.is_empty() && name.chars().all(fatou_parser::parser::is_ident_continue)
}

/// Projects that are checked together may have different versions of a dependency. Resolving them
/// together would most likely give the newest.
fn newest_at_hand<'a>(
    manifests: &'a [Manifest],
    uuid: &str,
    depots: &[PathBuf],
) -> Option<(Listing<'a>, PathBuf)> {
    let listings = manifests.iter().filter_map(|it| it.get(uuid));
    let at_hand = listings.filter_map(|it| Some((it, it.location(depots)?)));
    at_hand.max_by_key(|(listing, location)| (listing.version(), location.clone()))
}

struct Manifests {
    /// Those that Julia uses for the named projects.
    used: Vec<Manifest>,
    /// Those of nested packages, of the projects around, and of the default environment.
    nearby: Vec<Manifest>,
}

impl Manifests {
    fn gather(
        finder: &Finder,
        named: &[PathBuf],
        installation: &Installation,
        julia: Option<&Version>,
    ) -> miette::Result<Manifests> {
        let Finder { tree, depots, .. } = *finder;
        let file_for =
            |dir: &Path| project_file(tree, dir).and_then(|_| manifest::file_for(tree, dir, julia));
        // An environment that is elsewhere counts only if it loads one of the members.
        let loading_members = |dir: &Path| {
            let manifest = Manifest::read(&manifest::file_for(&Tree::disk(), dir, julia)?).ok()?;
            let is_listed = |package: &Package| {
                let location = || {
                    manifest
                        .get(package.project.uuid.as_ref()?)?
                        .location(depots)
                };
                location().is_some_and(|it| real_path(&it) == real_path(&package.dir))
            };
            finder.packages.values().any(is_listed).then_some(manifest)
        };
        let mut seen = FxHashSet::default();
        let mut is_new = |file: &PathBuf| seen.insert(file.clone());

        let active = installation.project.as_deref().and_then(loading_members);
        let own = named
            .iter()
            .filter_map(|dir| file_for(dir))
            .filter(&mut is_new);
        let own = own
            .map(|file| Manifest::read(&file))
            .collect::<miette::Result<_>>();
        let (used, mut nearby) = match active {
            Some(active) => (vec![active], own.unwrap_or_default()),
            None => (own?, Vec::new()),
        };

        let nested = finder.packages.values().filter_map(|it| file_for(&it.dir));
        let around = named
            .iter()
            .filter_map(|dir| dir.ancestors().find_map(file_for));
        let files = nested.chain(around).filter(is_new);
        nearby.extend(files.filter_map(|file| Manifest::read(&file).ok()));
        if let Some(julia) = julia.filter(|_| used.is_empty()) {
            let name = format!("environments/v{}.{}", julia.major, julia.minor);
            nearby.extend(
                depots
                    .iter()
                    .find_map(|it| loading_members(&it.join(&name))),
            );
        }
        Ok(Manifests { used, nearby })
    }
}
