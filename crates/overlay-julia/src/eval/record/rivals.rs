//! Tells which ordinary methods could have a rival, by counting names. Only those are compared.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

/// What is counted of a definition.
#[derive(Clone, Copy)]
pub struct Counted<'a> {
    /// The path of its function or type, if a package at hand declares that.
    pub path: Option<&'a SmolStr>,
    /// The last part of that, or of the name from outside.
    pub name: &'a SmolStr,
    /// The package's or the extension's own module.
    pub home: &'a SmolStr,
    /// Whether one of its methods names nothing that `home` declares.
    pub is_foreign: bool,
    /// Whether it is written as `(f::Callable)(x)`, where a type variable may hide the name.
    pub is_of_objects: bool,
    pub in_workspace: bool,
}

#[derive(Default)]
pub struct Census<'a> {
    /// Definitions in the workspace, for each function or type that is at hand.
    in_workspace: FxHashMap<&'a SmolStr, u32>,
    /// For each name: the homes of its methods, and those of its foreign methods.
    homes: FxHashMap<&'a SmolStr, [Homes<'a>; 2]>,
}

#[derive(Default)]
enum Homes<'a> {
    #[default]
    None,
    One(&'a str),
    Several,
}

impl<'a> Homes<'a> {
    fn add(&mut self, home: &'a str) {
        *self = match self.has_other_than(home) {
            true => Homes::Several,
            false => Homes::One(home),
        };
    }

    fn has_other_than(&self, home: &str) -> bool {
        match self {
            Homes::None => false,
            Homes::One(only) => *only != home,
            Homes::Several => true,
        }
    }
}

impl<'a> Census<'a> {
    pub fn add(&mut self, it: Counted<'a>) {
        if let Some(path) = it.path.filter(|_| it.in_workspace) {
            *self.in_workspace.entry(path).or_default() += 1;
        }
        let [all, foreign] = self.homes.entry(it.name).or_default();
        all.add(it.home);
        if it.is_foreign {
            foreign.add(it.home);
        }
    }

    /// Of two modules' methods with one signature, the one that is loaded later is foreign.
    pub fn may_collide(&self, it: Counted) -> bool {
        let [all, foreign] = &self.homes[it.name];
        let has_company = |path| it.is_of_objects || self.in_workspace[path] > 1;
        (it.in_workspace && (it.is_foreign || it.path.is_none_or(has_company)))
            || foreign.has_other_than(it.home)
            || (it.is_foreign && all.has_other_than(it.home))
    }
}
