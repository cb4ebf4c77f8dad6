//! The settings of `[profile]` that reach `cfg`. A profile can set them package by package.

use std::collections::BTreeMap;

use toml::de::DeTable;

use crate::Package;
use crate::dependency::Specification;
use crate::document::{Fields, Parsed, as_table};

/// Each key of a profile, with the `cfg` flag that it sets.
const KEYS: [(&str, &str); 2] = [
    ("debug-assertions", "debug_assertions"),
    ("overflow-checks", "overflow_checks"),
];

#[derive(Default)]
pub(crate) struct Profiles {
    /// By the name of the profile.
    tables: BTreeMap<String, Profile>,
}

#[derive(Default)]
struct Profile {
    inherits: Option<String>,
    /// What takes precedence comes first.
    values: Vec<Assignment>,
}

struct Assignment {
    flag: &'static str,
    scope: Scope,
    is_on: bool,
}

enum Scope {
    Package(Specification),
    /// `package."*"`: every package that is not a member.
    Dependencies,
    All,
}

impl Profiles {
    /// From a root manifest or a configuration file.
    pub fn parse(document: &DeTable) -> Parsed<Profiles> {
        let mut tables = BTreeMap::new();
        for (name, table) in document.table("profile")?.into_iter().flatten() {
            let table = as_table(table)?;
            let mut values = Vec::new();
            for (key, flag) in KEYS {
                let mut add = |scope, is_on| values.push(Assignment { flag, scope, is_on });
                table
                    .flag(key)?
                    .into_iter()
                    .for_each(|it| add(Scope::All, it));
                for (package, own) in table.table("package")?.into_iter().flatten() {
                    let scope = match &**package.get_ref() {
                        "*" => Scope::Dependencies,
                        text => Scope::Package(Specification::parse(text)),
                    };
                    if let Some(is_on) = as_table(own)?.flag(key)? {
                        add(scope, is_on);
                    }
                }
            }
            let inherits = table.string("inherits")?.map(str::to_owned);
            tables.insert(name.get_ref().to_string(), Profile { inherits, values });
        }
        Ok(Profiles { tables })
    }

    /// Takes in settings of lower precedence.
    pub fn add_below(&mut self, lower: Profiles) {
        for (name, profile) in lower.tables {
            let own = self.tables.entry(name).or_default();
            own.inherits = own.inherits.take().or(profile.inherits);
            own.values.extend(profile.values);
        }
    }

    /// The profiles in which packages differ in `flag`, each with the value for the packages that
    /// it does not single out.
    pub fn mixed(&self, flag: &str) -> Vec<(&str, bool)> {
        let mixed = self.tables.keys().filter_map(|name| {
            let usual = self.usual(name, flag);
            let mut values = self.values(name, flag);
            let differs = values.any(|it| !matches!(it.scope, Scope::All) && it.is_on != usual);
            differs.then_some((&**name, usual))
        });
        mixed.collect()
    }

    /// The value of `flag` for `package`, if the profile singles the package out.
    pub fn exception(&self, profile: &str, flag: &str, package: &Package) -> Option<bool> {
        let by_name = self.values(profile, flag).find(
            |it| matches!(&it.scope, Scope::Package(it) if it.matches(&package.name, &package.version)),
        );
        let as_dependency = (self.values(profile, flag))
            .find(|it| matches!(it.scope, Scope::Dependencies) && !package.is_member);
        by_name.or(as_dependency).map(|it| it.is_on)
    }

    fn usual(&self, profile: &str, flag: &str) -> bool {
        let mut values = self.values(profile, flag);
        let written = values.find(|it| matches!(it.scope, Scope::All));
        written.map_or_else(
            || self.ancestry(profile).last() == Some("dev"),
            |it| it.is_on,
        )
    }

    /// Those of the profile, and then those that it inherits.
    fn values<'a>(
        &'a self,
        profile: &'a str,
        flag: &'a str,
    ) -> impl Iterator<Item = &'a Assignment> {
        let tables = self.ancestry(profile).filter_map(|it| self.tables.get(it));
        (tables.flat_map(|it| &it.values)).filter(move |it| it.flag == flag)
    }

    fn ancestry<'a>(&'a self, profile: &'a str) -> impl Iterator<Item = &'a str> {
        let parent = |&name: &&str| {
            let written = self.tables.get(name).and_then(|it| it.inherits.as_deref());
            written.or(match name {
                "test" => Some("dev"),
                "bench" => Some("release"),
                _ => None,
            })
        };
        // A longer chain is a cycle.
        std::iter::successors(Some(profile), parent).take(self.tables.len() + 2)
    }
}
