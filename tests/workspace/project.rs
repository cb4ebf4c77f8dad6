//! Loads a scratch workspace, and finds its parts by name.

use overlay_cargo::{CrateId, PackageId, Project, Request};
use overlay_model::Cond;
use overlay_model::tree::Tree;

use crate::support::Scratch;

impl Scratch {
    pub fn request(&self, start: &str) -> Request {
        Request {
            start: self.path(start),
            offline: false,
            locked: false,
        }
    }

    pub fn load(&self) -> Project {
        Project::load(&self.request(""), &Tree::disk()).unwrap()
    }

    pub fn error(&self, start: &str) -> String {
        let error = Project::load(&self.request(start), &Tree::disk())
            .err()
            .expect("an error");
        error
            .to_string()
            .replace(self.root.to_str().unwrap(), "ROOT")
    }
}

/// Finds things by name.
pub trait ByName {
    fn id(&self, package: &str) -> PackageId;
    /// `package` for a library, or `package:target`.
    fn find(&mut self, path: &str) -> CrateId;
    /// That the crate is in the build, and has each of `options`: `name`, `name=value`, or either
    /// after `!`.
    fn with(&mut self, path: &str, options: &[&str]) -> Cond;
    fn searched_names(&self) -> Vec<String>;
}

impl ByName for Project {
    fn id(&self, package: &str) -> PackageId {
        let searched = [self.members(), self.searched()].concat();
        let direct = searched.iter().flat_map(|&id| self.dependencies(id));
        *searched
            .iter()
            .chain(direct)
            .find(|&&id| self.package(id).name == package)
            .expect(package)
    }

    fn find(&mut self, path: &str) -> CrateId {
        let Some((package, target)) = path.split_once(':') else {
            return self.library(self.id(path), &Tree::disk()).unwrap();
        };
        let crates = self.crates(self.id(package), &Tree::disk());
        crates
            .into_iter()
            .rfind(|&id| self.krate(id).target == target)
            .expect(path)
    }

    fn with(&mut self, path: &str, options: &[&str]) -> Cond {
        let krate = self.find(path);
        let mut conds = vec![self.present(krate)];
        for option in options {
            let bare = option.trim_start_matches('!');
            let (name, value) = bare
                .split_once('=')
                .map_or((bare, None), |it| (it.0, Some(it.1)));
            let cond = self.option(krate, name, value);
            conds.push(if option.starts_with('!') { !cond } else { cond });
        }
        self.builds().all(conds)
    }

    fn searched_names(&self) -> Vec<String> {
        let packages = self.searched().into_iter().map(|id| self.package(id));
        let mut names: Vec<String> = packages
            .map(|it| format!("{} {}", it.name, it.version))
            .collect();
        names.sort();
        names
    }
}

/// Crates, each with options as [`ByName::with`] takes them.
pub type Build<'a> = &'a [(&'a str, &'a [&'a str])];

pub fn cond(project: &mut Project, build: Build) -> Cond {
    let conds: Vec<Cond> = build
        .iter()
        .map(|(path, options)| project.with(path, options))
        .collect();
    project.builds().all(conds)
}
