//! Names that lead to other crates, which are read only when asked for.

use std::rc::Rc;

use super::{Crates, EntryId, KrateId};
use super::{Def, Foreign, Meanings, Namespace, Outside};
use crate::limits;
use crate::text::imports::Name;
use overlay_cargo::{CrateKind, PackageId};
use overlay_model::Cond;

impl Crates<'_> {
    /// Reads the dependencies that `meanings` lead into, in the builds of `within`.
    pub fn reveal(&mut self, meanings: Meanings, namespace: Namespace, within: Cond) -> Meanings {
        let mut revealed = Meanings::default();
        for (def, cond) in meanings.0 {
            let mut found = Meanings::always(def.clone());
            if let Def::Foreign(foreign) = &def
                && let Outside::Closed(package) = foreign.krate
            {
                if !self.builds().possible(self.builds().and(within, cond)) {
                    continue;
                }
                let root = match self.project.open(package, self.tree) {
                    Ok(()) => self.package_root(package),
                    Err(reason) => {
                        let krate = Outside::Unavailable(
                            self.project.package(package).name.as_str().into(),
                            reason.into(),
                        );
                        Def::Foreign(Rc::new(Foreign {
                            krate,
                            path: Vec::new(),
                            is_guess: foreign.is_guess,
                        }))
                    }
                };
                found = self.follow(Meanings::always(root), &foreign.path, namespace);
                found = limits::with_stack(|| self.reveal(found, namespace, within));
            }
            revealed.add(self.builds(), found, cond);
        }
        revealed.or_else(self.builds(), Meanings::default());
        revealed
    }

    pub(super) fn is_extern(&mut self, krate: KrateId, name: &str) -> bool {
        let externs = self.project.externs(self.krates[krate].id);
        matches!(name, "std" | "core")
            || externs
                .iter()
                .any(|it| it.name == name && it.cond == Cond::ALWAYS)
    }

    pub(super) fn in_extern_prelude(&mut self, krate: KrateId, name: &str) -> Meanings {
        let mut meanings = Meanings::default();
        for entry in self.krates[krate].extern_crates.clone() {
            if self
                .item(entry)
                .content
                .is_some_and(|alias| alias.of(&self.text(entry)) == name)
            {
                let (found, cond) = (self.extern_crate(entry), self.cond(entry));
                meanings.add(self.builds(), found, cond);
            }
        }
        let dependency = self.dependency(krate, name);
        meanings.or_else(self.builds(), dependency);
        meanings
    }

    pub(super) fn extern_crate(&mut self, entry: EntryId) -> Meanings {
        let (krate, name) = (self.krate_of(entry), Name::from(self.name(entry)));
        match &*name {
            "self" => Meanings::always(Def::Module(self.krates[krate].root)),
            _ => self.dependency(krate, &name),
        }
    }

    fn dependency(&mut self, krate: KrateId, name: &str) -> Meanings {
        let mut meanings = Meanings::default();
        for found in self
            .project
            .externs(self.krates[krate].id)
            .iter()
            .filter(|it| it.name == name)
        {
            let def = match found.package {
                _ if matches!(
                    &*found.package_name,
                    "device-overlay" | "device-overlay-macros"
                ) =>
                {
                    Def::Overlay
                }
                Some(package) if self.project.is_open(package) => self.package_root(package),
                Some(package) => Def::outside(Outside::Closed(package)),
                None => Def::outside(Outside::Unavailable(
                    found.package_name.as_str().into(),
                    "Cargo could not resolve it".into(),
                )),
            };
            meanings.add(self.builds(), Meanings::always(def), found.cond);
        }
        if matches!(name, "std" | "core" | "alloc" | "proc_macro") {
            meanings.or_else(
                self.builds(),
                Meanings::always(Def::outside(Outside::Standard)),
            );
        }
        meanings
    }

    fn package_root(&mut self, package: PackageId) -> Def {
        match self.project.library(package, self.tree) {
            Some(id) if self.project.krate(id).kind == CrateKind::ProcMacro => {
                Def::outside(Outside::Procedural(package))
            }
            Some(id) => {
                let krate = self.krate(id);
                Def::Module(self.krates[krate].root)
            }
            None => Def::Unknown,
        }
    }
}
