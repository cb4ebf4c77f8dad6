//! The settings of `[profile]` that reach `cfg`. A profile can set them package by package.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::Package;
use crate::dependency::Specification;

/// One file's `[profile.NAME]` tables.
pub(crate) type ProfileTables = BTreeMap<String, Profile>;

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", expecting = "a table")]
pub(crate) struct Profile {
    inherits: Option<String>,
    debug_assertions: Option<bool>,
    overflow_checks: Option<bool>,
    /// Exceptions, by a package's specification or `*` for every package that is not a member.
    package: BTreeMap<String, Profile>,
}

impl Profile {
    fn value(&self, flag: &str) -> Option<bool> {
        match flag {
            "debug_assertions" => self.debug_assertions,
            "overflow_checks" => self.overflow_checks,
            _ => None,
        }
    }
}

/// Those of Cargo's configuration files and then the root manifest's, in order of precedence.
#[derive(Default)]
pub(crate) struct Profiles(pub Vec<ProfileTables>);

impl Profiles {
    /// The profiles in which packages differ in `flag`, each with the value for the packages that
    /// it does not single out.
    pub fn mixed(&self, flag: &str) -> Vec<(&str, bool)> {
        let names = BTreeSet::from_iter(self.0.iter().flat_map(BTreeMap::keys));
        let mixed = names.into_iter().filter_map(|name| {
            let usual = self.tables(name).find_map(|it| it.value(flag));
            let usual = usual.unwrap_or_else(|| self.ancestry(name).last() == Some("dev"));
            let differs = self.exceptions(name, flag).any(|it| it.1 != usual);
            differs.then_some((&**name, usual))
        });
        mixed.collect()
    }

    /// The value of `flag` for `package`, if the profile singles the package out.
    pub fn exception(&self, profile: &str, flag: &str, package: &Package) -> Option<bool> {
        let is_it = |text| Specification::parse(text).matches(&package.name, &package.version);
        let by_name = self.exceptions(profile, flag).find(|it| is_it(it.0));
        let as_dependency = self
            .exceptions(profile, flag)
            .find(|it| it.0 == "*" && !package.is_member);
        by_name.or(as_dependency).map(|it| it.1)
    }

    fn exceptions<'a>(
        &'a self,
        profile: &'a str,
        flag: &'a str,
    ) -> impl Iterator<Item = (&'a str, bool)> {
        let packages = self.tables(profile).flat_map(|it| &it.package);
        packages.filter_map(move |(key, it)| Some((&**key, it.value(flag)?)))
    }

    /// Those of the profile, and then those that it inherits.
    fn tables<'a>(&'a self, profile: &'a str) -> impl Iterator<Item = &'a Profile> {
        self.ancestry(profile)
            .flat_map(|name| self.0.iter().filter_map(move |file| file.get(name)))
    }

    fn ancestry<'a>(&'a self, profile: &'a str) -> impl Iterator<Item = &'a str> {
        let parent = |&name: &&str| {
            let written = self
                .0
                .iter()
                .find_map(|file| file.get(name)?.inherits.as_deref());
            written.or(match name {
                "test" => Some("dev"),
                "bench" => Some("release"),
                _ => None,
            })
        };
        // A longer chain is a cycle.
        let longest = self.0.iter().map(BTreeMap::len).sum::<usize>() + 2;
        std::iter::successors(Some(profile), parent).take(longest)
    }
}
