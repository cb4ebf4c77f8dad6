//! Makes packages of a plan's crates: members, paths, git repositories or a registry's, perhaps
//! patched or replaced, with a lock file that is fresh, stale or missing.
//!
//! Wherever Cargo has a choice, the other candidate is the crate's twin. The generator does not
//! know which one Cargo takes.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use cargo_metadata::{CargoOpt, MetadataCommand};
use fastrand::Rng;

use crate::plan::{Plan, Role};
use crate::random::Tally;
use crate::source::Crate;
use crate::support::Scratch;

const REGISTRY: &str =
    "source.crates-io.replace-with = 'local'\nsource.local.directory = 'registry'\n";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    Member,
    /// A path dependency that is not a member.
    Outside,
    /// It has an older version, which is the twin.
    Registry,
    /// It has an older commit, which is the twin.
    Git,
    /// The registry has the twin, and a patch or a replacement leads to a folder.
    PatchedToPath,
    PatchedToGit,
}

/// A stale lock file is made before the later versions, commits, patches and features exist.
#[derive(Clone, Copy, PartialEq)]
enum Time {
    Earlier,
    Now,
}

pub struct Workspace<'a> {
    pub scratch: &'a Scratch,
    pub plan: &'a Plan,
    pub crates: Vec<Crate>,
    pub homes: Vec<Home>,
    /// Whether it has `[replace]` in place of `[patch]`.
    replaces: bool,
    /// The file with the patches.
    patched_in: &'static str,
    /// If it is not the locked one, Cargo may leave a patch unused.
    patch_version: &'static str,
}

impl<'a> Workspace<'a> {
    pub fn new(
        scratch: &'a Scratch,
        plan: &'a Plan,
        crates: Vec<Crate>,
        rng: &mut Rng,
        tally: &mut Tally,
    ) -> Self {
        use Home::*;
        // A package from elsewhere cannot depend on a path, so the first crates are the remote ones.
        let remote = if rng.u8(..3) == 0 {
            0
        } else {
            rng.usize(1..=plan.program())
        };
        let outside = rng.usize(remote..=plan.program()).min(remote + 1);
        let homes = (0..crates.len()).map(|index| match index {
            _ if index < remote => {
                [Registry, Registry, Git, PatchedToPath, PatchedToGit][rng.usize(..5)]
            }
            _ if index < outside => Outside,
            _ => Member,
        });
        let homes = Vec::from_iter(homes);
        let replaces = rng.u8(..4) == 0;
        let workspace = Workspace {
            scratch,
            plan,
            crates,
            homes,
            replaces,
            patched_in: if replaces || rng.bool() {
                "Cargo.toml"
            } else {
                ".cargo/config.toml"
            },
            patch_version: if replaces || rng.bool() {
                "1.0.0"
            } else {
                "1.0.1"
            },
        };
        let lock = if remote == 0 {
            "missing"
        } else {
            ["missing", "stale", "fresh"][rng.usize(..3)]
        };
        for (time, locks) in [(Time::Earlier, "stale"), (Time::Now, "fresh")] {
            workspace.write(time);
            if lock == locks {
                scratch.sh(&format!("'{}' generate-lockfile --quiet", env!("CARGO")));
            }
        }
        tally.add(
            &format!("with a {lock} lock file and external packages"),
            usize::from(remote > 0),
        );
        tally.add(
            "with a facade",
            usize::from(plan.roles.contains(&Role::Facade)),
        );
        workspace
            .homes
            .iter()
            .for_each(|it| tally.add(&format!("packages: {it:?}"), 1));
        workspace
    }

    pub fn lock(&self) -> Option<Vec<u8>> {
        fs::read(self.scratch.path("Cargo.lock")).ok()
    }

    /// The folder from which Cargo would build each crate. The lock file is left as it was.
    pub fn folders_by_cargo(&self) -> Vec<PathBuf> {
        let (lock, path) = (self.lock(), self.scratch.path("Cargo.lock"));
        let mut command = MetadataCommand::new();
        let metadata = command
            .current_dir(&self.scratch.root)
            .features(CargoOpt::AllFeatures)
            .exec()
            .unwrap();
        lock.map_or_else(|| fs::remove_file(&path), |it| fs::write(&path, it))
            .unwrap();
        let nodes = &metadata.resolve.as_ref().unwrap().nodes;
        let used = nodes
            .iter()
            .flat_map(|it| &it.deps)
            .map(|it| &it.pkg)
            .chain(&metadata.workspace_members);
        let by_name = BTreeMap::from_iter(
            used.map(|it| (metadata[it].name.as_str(), &metadata[it].manifest_path)),
        );
        self.crates
            .iter()
            .map(|it| by_name[&*it.name].parent().unwrap().into())
            .collect()
    }

    /// The folders that have to go for the package to be out of reach, with `$CARGO_HOME/git`.
    pub fn origins(&self, index: usize) -> Vec<PathBuf> {
        let name = &self.crates[index].name;
        let folders = [
            "outside/{}",
            "git/{}",
            "registry/{}-1.0.0",
            "registry/{}-1.1.0",
        ];
        let folders = folders.map(|it| self.scratch.path(&it.replace("{}", name)));
        folders.into_iter().filter(|it| it.exists()).collect()
    }

    fn write(&self, time: Time) {
        let (mut members, mut patches) = (Vec::new(), String::new());
        for (index, krate) in self.crates.iter().enumerate() {
            let (name, home) = (&krate.name, self.homes[index]);
            let write = |folder: &str, version, is_twin| {
                self.package(index, &format!("{folder}{name}"), version, is_twin, time)
            };
            let publish = |version, is_twin| {
                let folder = format!("registry/{name}-{version}");
                self.package(index, &folder, version, is_twin, Time::Now);
                self.checksum(&folder);
            };
            let commit = |version, is_twin| {
                write("git/", version, is_twin);
                self.scratch.sh(&format!(
                    "cd git/{name}; git init -q; git add -A; git commit -qm state --allow-empty"
                ));
            };
            match (home, time) {
                (Home::Member, _) => {
                    write("", "1.0.0", false);
                    members.push(name);
                }
                (Home::Outside, _) => write("outside/", "1.0.0", false),
                (Home::Git, _) => commit("1.0.0", time == Time::Earlier),
                (_, Time::Earlier) => publish("1.0.0", true),
                (Home::Registry, Time::Now) => publish("1.1.0", false),
                (Home::PatchedToPath, Time::Now) => {
                    write("outside/", self.patch_version, false);
                    patches += &self.patch(name, &self.source(index, Home::Outside));
                }
                (Home::PatchedToGit, Time::Now) => {
                    commit(self.patch_version, false);
                    patches += &self.patch(name, &self.source(index, Home::Git));
                }
            }
        }
        // It is never read, and rustc is given the real one.
        self.scratch.package("registry/device-overlay", "0.1.0", "");
        self.checksum("registry/device-overlay");
        let root = format!(
            "[workspace]\nresolver = '3'\nmembers = {members:?}\nexclude = ['outside', 'git']\n"
        );
        self.scratch
            .write("Cargo.toml", root)
            .write(".cargo/config.toml", REGISTRY);
        if !patches.is_empty() {
            let table = if self.replaces {
                "[replace]"
            } else {
                "[patch.crates-io]"
            };
            self.scratch
                .append(self.patched_in, &format!("{table}\n{patches}"));
        }
    }

    fn checksum(&self, folder: &str) {
        self.scratch.write(
            &format!("{folder}/.cargo-checksum.json"),
            r#"{"files":{},"package":"00"}"#,
        );
    }

    fn patch(&self, name: &str, source: &str) -> String {
        match self.replaces {
            true => format!("'{name}:1.0.0' = {{ {source} }}\n"),
            false => format!("{name} = {{ {source} }}\n"),
        }
    }

    /// How a manifest names the source of a package that lives in `home`.
    fn source(&self, index: usize, home: Home) -> String {
        let (root, name) = (self.scratch.root.display(), &self.crates[index].name);
        match home {
            Home::Member => format!("path = '{root}/{name}'"),
            Home::Outside => format!("path = '{root}/outside/{name}'"),
            Home::Git => format!("git = 'file://{root}/git/{name}'"),
            Home::Registry | Home::PatchedToPath | Home::PatchedToGit => "version = '1'".to_owned(),
        }
    }

    fn package(&self, index: usize, folder: &str, version: &str, is_twin: bool, time: Time) {
        let Crate { name, edition, .. } = &self.crates[index];
        let head =
            format!("[package]\nname = '{name}'\nversion = '{version}'\nedition = '{edition}'\n");
        self.scratch.write(
            &format!("{folder}/Cargo.toml"),
            head + &self.dependencies_and_features(index, time),
        );
        for (path, text) in self.crates[index].sources(is_twin) {
            self.scratch.write(&format!("{folder}/{path}"), text);
        }
    }

    /// Each feature turns on the one that goes with it in every dependency.
    fn dependencies_and_features(&self, index: usize, time: Time) -> String {
        let krate = &self.crates[index];
        let is_facade = self.plan.roles[index] == Role::Facade;
        let mut text = String::from("[dependencies]\n");
        if !is_facade {
            text += "device-overlay = '0.1'\n";
        }
        let mut enabled = vec![Vec::new(); krate.features.len()];
        for (&other, alias) in &krate.dependencies {
            let mut always = Vec::new();
            for (&plugin, feature) in &self.crates[other].dependencies {
                match (self.plan.roles[plugin], time) {
                    (Role::Plugin { feature: None }, Time::Now) => always.push(feature),
                    (Role::Plugin { feature: Some(it) }, Time::Now) => {
                        enabled[it].push(format!("{alias}/{feature}"))
                    }
                    _ => {}
                }
            }
            // Cargo locks a dependency that a feature names, even weakly.
            if time == Time::Now || self.plan.roles[other] != Role::Facade {
                let weak = if is_facade { "?" } else { "" };
                for (list, name) in enabled.iter_mut().zip(&self.crates[other].features) {
                    list.push(format!("{alias}{weak}/{name}"));
                }
            }
            let source = self.source(other, self.homes[other]);
            text += &format!(
                "{alias} = {{ package = 'c{other}', {source}, optional = {is_facade}, features = {always:?} }}\n"
            );
        }
        text += "[features]\n";
        for (name, list) in krate.features.iter().zip(enabled) {
            text += &format!("{name} = {list:?}\n");
        }
        text
    }
}
