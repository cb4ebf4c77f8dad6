//! Finds the `impl` blocks of a crate that define a given name.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Lowering;
use super::types::Environment;
use crate::crates::{Def, EntryId, KrateId, Namespace, ScopeKind};
use crate::syntax::{self, ImplHeader, Path, Type};
use crate::text::Span;
use crate::text::imports::Name;
use crate::text::outline::Shape;
use overlay_model::{Cond, FunctionId, Ty};

#[derive(Default)]
pub(super) struct Impls {
    by_name: FxHashMap<(KrateId, Name), Rc<[Member]>>,
    /// Whether third crates extend a function, for those that have been asked about.
    pub extended: FxHashMap<FunctionId, bool>,
}

pub(super) struct Member {
    pub entry: EntryId,
    pub of_impl: EntryId,
    pub header: ImplHeader,
}

impl Lowering<'_> {
    /// The items called `name` in the `impl` blocks of `krate`.
    pub(super) fn members(&mut self, krate: KrateId, name: &str) -> Rc<[Member]> {
        if let Some(known) = self.impls.by_name.get(&(krate, name.into())) {
            return known.clone();
        }
        let mut members = Vec::new();
        for of_impl in self.crates.entries_with(krate, name) {
            let (item, text) = (self.crates.item(of_impl), self.crates.text(of_impl));
            let (Shape::Impl, Some(body)) = (item.shape, item.content) else {
                continue;
            };
            let Some(first) = self.crates.block(of_impl, body).next() else {
                continue;
            };
            let before_body = Span {
                start: item.proper().start,
                end: body.start - 1,
            };
            for entry in self.crates.declared_in(self.crates.scope_of(first), name) {
                let header = syntax::impl_header(&text, before_body);
                members.extend(header.ok().map(|header| Member {
                    entry,
                    of_impl,
                    header,
                }));
            }
        }
        self.impls
            .by_name
            .entry((krate, name.into()))
            .or_insert(members.into())
            .clone()
    }

    /// What `Type::name` means, if an `impl` in the type's own crate defines it.
    pub(super) fn associated(
        &mut self,
        owner: EntryId,
        name: &str,
        instance: Option<&Ty>,
    ) -> Vec<EntryId> {
        if self.crates.item(owner).shape != Shape::Type {
            return Vec::new();
        }
        let members = self.members(self.crates.krate_of(owner), name);
        let mut found: Vec<_> = members
            .iter()
            .filter(|it| {
                self.implemented_for(it.of_impl, &it.header)
                    .contains(&owner)
            })
            .collect();
        if let Some(instance) = instance.filter(|_| found.len() > 1) {
            found.retain(|member| self.is_for(member, instance));
        }
        let is_inherent = |member: &&Member| member.header.of_trait.is_none();
        if found.iter().any(is_inherent) {
            found.retain(is_inherent);
        }
        // Among several for other type arguments, only type inference could choose.
        let unconditional = found
            .iter()
            .filter(|it| self.crates.cond_in_crate(it.entry) == Cond::ALWAYS)
            .count();
        found
            .iter()
            .map(|member| member.entry)
            .filter(|_| unconditional < 2)
            .collect()
    }

    /// What `<owner as Trait>::name` means, if an `impl` in the trait's own crate defines it.
    pub(super) fn implementing(
        &mut self,
        at: EntryId,
        of_trait: &Path,
        owner: &Ty,
        name: &str,
    ) -> Vec<EntryId> {
        let mut found = Vec::new();
        for of_trait in self.items_named(at, of_trait) {
            for member in self.members(self.crates.krate_of(of_trait), name).iter() {
                let named = member
                    .header
                    .of_trait
                    .as_ref()
                    .map(|path| self.items_named(member.of_impl, path));
                if named.is_some_and(|it| it.contains(&of_trait)) && self.is_for(member, owner) {
                    found.push(member.entry);
                }
            }
        }
        found
    }

    /// What the types that `bound` fixes are for `owner`.
    pub(super) fn associated_types(
        &mut self,
        at: EntryId,
        bound: &Path,
        owner: &Ty,
    ) -> Vec<(Ty, Cond)> {
        let mut types = Vec::new();
        for name in &bound.fixed {
            for entry in self.implementing(at, bound, owner, name) {
                if let Some(ty) = &self.definition(entry).ty {
                    let environment = Environment::new(entry, self.crates.chunk(entry).source);
                    types.push((self.ty(&environment, ty), self.crates.cond_in_crate(entry)));
                }
            }
        }
        types
    }

    fn is_for(&mut self, member: &Member, owner: &Ty) -> bool {
        let environment =
            Environment::new(member.of_impl, self.crates.chunk(member.of_impl).source);
        self.ty(&environment, &member.header.for_type) == *owner
    }

    fn implemented_for(&mut self, of_impl: EntryId, header: &ImplHeader) -> Vec<EntryId> {
        let Type::Path(path) = &header.for_type else {
            return Vec::new();
        };
        self.items_named(of_impl, path)
    }

    fn items_named(&mut self, at: EntryId, path: &Path) -> Vec<EntryId> {
        let meanings = self
            .crates
            .resolve(at, &path.names, Namespace::Type)
            .0
            .into_iter();
        meanings
            .filter_map(|(def, _)| {
                if let Def::Item(entry) = def {
                    Some(entry)
                } else {
                    None
                }
            })
            .collect()
    }

    /// What `Self::name` means at `at`, inside an `impl`.
    pub(super) fn siblings(&mut self, at: EntryId, name: &str) -> Vec<EntryId> {
        let crates = &self.crates;
        let mut around = std::iter::successors(Some(at), |&entry| crates.chunk(entry).parent);
        let member = around
            .find(|&entry| crates.scopes[crates.scope_of(entry)].kind == ScopeKind::Associated);
        let Some(member) = member else {
            return Vec::new();
        };
        let own = Name::from(self.crates.name(member));
        let members = self.members(self.crates.krate_of(at), &own);
        let owners = members
            .iter()
            .filter(|it| it.entry == member)
            .flat_map(|it| self.implemented_for(it.of_impl, &it.header));
        owners
            .collect::<Vec<_>>()
            .into_iter()
            .flat_map(|owner| self.associated(owner, name, None))
            .collect()
    }
}
