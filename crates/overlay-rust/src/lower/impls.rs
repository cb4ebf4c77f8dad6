//! Finds the `impl` blocks of a crate that define a given name.

use std::rc::Rc;

use overlay_cargo::CrateId;
use overlay_model::{Cond, Ty};
use rustc_hash::FxHashMap;

use super::Context;
use super::types::Environment;
use crate::items::{ItemId, ScopeKind, collect};
use crate::resolve::search;
use crate::syntax::{self, ImplHeader, Path, Type};
use crate::text::Span;
use crate::text::imports::Name;
use crate::text::outline::Shape;

#[derive(Default)]
pub struct ImplIndex(FxHashMap<(CrateId, Name), Rc<[Member]>>);

pub struct Member {
    pub item: ItemId,
    pub of_impl: ItemId,
    pub header: ImplHeader,
}

/// The items called `name` in the `impl` blocks of `krate`.
pub fn members(cx: &mut Context, krate: CrateId, name: &str) -> Rc<[Member]> {
    if let Some(known) = cx.impls.0.get(&(krate, name.into())) {
        return known.clone();
    }
    let mut members = Vec::new();
    for of_impl in search::items_with(&mut cx.resolver(), krate, name) {
        let (block, source) = (cx.items.item(of_impl), cx.items.source_of(of_impl));
        if let (Shape::Impl, Some(body)) = (block.shape, block.content)
            && let Some(first) = collect::block(&mut cx.items, of_impl, source, body).next()
        {
            let (start, end, scope) = (
                block.proper().start,
                body.start - 1,
                cx.items.scope_of(first),
            );
            for item in cx.resolver().declared_in(scope, name) {
                let header = syntax::impl_header(&cx.items.text(of_impl), Span { start, end });
                members.extend(header.map(|header| Member {
                    item,
                    of_impl,
                    header,
                }));
            }
        }
    }
    let known = cx.impls.0.entry((krate, name.into()));
    known.or_insert(members.into()).clone()
}

/// What `Type::name` means, if an `impl` in the type's own crate defines it.
pub fn associated(cx: &mut Context, owner: ItemId, name: &str, ty: Option<&Ty>) -> Vec<ItemId> {
    if cx.items.item(owner).shape != Shape::Type {
        return Vec::new();
    }
    let members = members(cx, cx.items.crate_of(owner), name);
    let mut found = Vec::from_iter(members.iter().filter(|it| owners(cx, it).contains(&owner)));
    if let Some(ty) = ty.filter(|_| found.len() > 1) {
        found.retain(|member| is_for(cx, member, ty));
    }
    let is_inherent = |member: &&Member| member.header.of_trait.is_none();
    if found.iter().any(is_inherent) {
        found.retain(is_inherent);
    }
    // Among several for other type arguments, only type inference could choose.
    let always = (found.iter()).filter(|it| cx.items.cond_in_crate(it.item) == Cond::ALWAYS);
    if always.count() > 1 {
        found.clear();
    }
    found.iter().map(|member| member.item).collect()
}

/// What `<ty as Trait>::name` means at `at`, if an `impl` in the trait's own crate defines it.
pub fn implementing(
    cx: &mut Context,
    at: ItemId,
    bound: &Path,
    ty: &Ty,
    name: &str,
) -> Vec<ItemId> {
    let mut found = Vec::new();
    for of_trait in items_named(cx, at, bound) {
        for member in members(cx, cx.items.crate_of(of_trait), name).iter() {
            if let Some(path) = &member.header.of_trait
                && items_named(cx, member.of_impl, path).contains(&of_trait)
                && is_for(cx, member, ty)
            {
                found.push(member.item);
            }
        }
    }
    found
}

/// What `Self::name` means at `at`, inside an `impl`.
pub fn siblings(cx: &mut Context, at: ItemId, name: &str) -> Vec<ItemId> {
    let items = &cx.items;
    let is_member = |&id: &ItemId| items.scopes[items.scope_of(id)].kind == ScopeKind::Associated;
    let Some(member) = items.enclosing(at).find(is_member) else {
        return Vec::new();
    };
    let (krate, own) = (items.crate_of(at), Name::from(items.name(member)));
    let members = members(cx, krate, &own);
    let own = members.iter().filter(|it| it.item == member);
    let owners = Vec::from_iter(own.flat_map(|it| owners(cx, it)));
    Vec::from_iter(owners.iter().flat_map(|&it| associated(cx, it, name, None)))
}

fn is_for(cx: &mut Context, member: &Member, ty: &Ty) -> bool {
    let within = Environment::of(cx, member.of_impl);
    cx.types().ty(&within, &member.header.for_type) == *ty
}

/// The types that the member's `impl` is for.
fn owners(cx: &mut Context, member: &Member) -> Vec<ItemId> {
    match &member.header.for_type {
        Type::Path(path) => items_named(cx, member.of_impl, path),
        _ => Vec::new(),
    }
}

fn items_named(cx: &mut Context, at: ItemId, path: &Path) -> Vec<ItemId> {
    Vec::from_iter(cx.resolve_type(at, &path.names).items().map(|it| it.0))
}
