//! Finds `impl` blocks, to which no path leads: by a type or trait in their header, or by a member.

use std::rc::Rc;

use overlay_cargo::CrateId;
use overlay_model::{Cond, Ty};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::headers::{Headers, header_span};
use super::standard::is_derivable;
use super::types::Environment;
use crate::items::{ItemId, Items, ScopeKind, collect};
use crate::limits;
use crate::resolve::{Def, Namespace, search};
use crate::syntax::{self, ImplHeader, Path, Role, Type};
use crate::text::attributes;
use crate::text::imports::{Name, NamePath, imports};
use crate::text::lexer::words;
use crate::text::outline::Shape;

#[derive(Default)]
pub struct ImplIndex {
    blocks: FxHashMap<ItemId, Option<Rc<Block>>>,
    headers: FxHashMap<CrateId, Headers>,
    by_member: FxHashMap<(CrateId, Name), Rc<[Member]>>,
    by_header: FxHashMap<(CrateId, Name), Rc<Blocks>>,
    by_type: FxHashMap<ItemId, Rc<Blocks>>,
}

pub struct Block {
    pub item: ItemId,
    pub header: ImplHeader,
}

pub struct Blocks {
    pub found: Vec<Rc<Block>>,
    /// If not, a macro that was not expanded may write more.
    pub is_complete: bool,
}

pub struct Member {
    pub item: ItemId,
    pub block: Rc<Block>,
}

/// `None` unless `item` is an `impl` whose header parses.
fn block(cx: &mut Context, item: ItemId) -> Option<Rc<Block>> {
    let span = header_span(&cx.items, item)?;
    let read = || {
        let header = syntax::impl_header(&cx.items.text(item), span).ok()?;
        Some(Rc::new(Block { item, header }))
    };
    cx.impls.blocks.entry(item).or_insert_with(read).clone()
}

/// Whether the item has an attribute macro, and so may not end up as it is written.
pub fn is_rewritten(items: &Items, id: ItemId) -> bool {
    let text = items.text(id);
    let attributes = attributes::outer(&text, items.item(id).attributes);
    (attributes.iter()).any(|it| !attributes::is_inert(&text, it.path))
}

/// The `impl` that `member` stands directly in.
pub fn around(cx: &mut Context, member: ItemId) -> Option<Rc<Block>> {
    let items = &cx.items;
    let scope = items.scope_of(member);
    let outer = (items.enclosing(member)).find(|&it| items.scope_of(it) != scope);
    let is_member = items.scopes[scope].kind == ScopeKind::Associated;
    block(cx, outer.filter(|_| is_member)?)
}

/// The items called `name` in the `impl` at `id`.
pub fn declared_in(cx: &mut Context, id: ItemId, name: &str) -> Vec<ItemId> {
    let (content, source) = (cx.items.item(id).inside(), cx.items.source_of(id));
    let Some(first) = collect::block(&mut cx.items, id, source, content).next() else {
        return Vec::new();
    };
    let scope = cx.items.scope_of(first);
    cx.resolver().declared_in(scope, name)
}

fn members_of(cx: &mut Context, block: &Rc<Block>, name: &str) -> Vec<Member> {
    let items = declared_in(cx, block.item, name).into_iter();
    let member = |item| Member {
        item,
        block: block.clone(),
    };
    items.map(member).collect()
}

/// The items called `name` in the `impl` blocks of `krate`.
pub fn members(cx: &mut Context, krate: CrateId, name: &str) -> Rc<[Member]> {
    if let Some(known) = cx.impls.by_member.get(&(krate, name.into())) {
        return known.clone();
    }
    let mut members = Vec::new();
    for id in search::items_with(&mut cx.resolver(), krate, name) {
        if let Some(block) = block(cx, id) {
            members.extend(members_of(cx, &block, name));
        }
    }
    let known = cx.impls.by_member.entry((krate, name.into()));
    known.or_insert(members.into()).clone()
}

/// The `impl` blocks of `krate` whose header has `name`, or another name that the crate gives it.
pub fn naming(cx: &mut Context, krate: CrateId, name: &str) -> Rc<Blocks> {
    if let Some(known) = cx.impls.by_header.get(&(krate, name.into())) {
        return known.clone();
    }
    let (mut found, mut is_complete) = (Vec::new(), true);
    let (mut pending, mut searched) = (vec![Name::from(name)], FxHashSet::default());
    let mut headers = cx.impls.headers.remove(&krate).unwrap_or_default();
    while let Some(name) = pending.pop() {
        if !searched.insert(name.clone()) {
            continue;
        }
        for id in headers.items_with(&mut cx.resolver(), krate, &name) {
            let (item, text) = (cx.items.item(id), cx.items.text(id));
            let scope = cx.items.scopes[cx.items.scope_of(id)].kind;
            match item.shape {
                Shape::Use => {
                    let imports = imports(&text, item.inside()).into_iter();
                    let of_name = imports.filter(|it| *it.path.last() == *name);
                    pending.extend(of_name.filter_map(|it| it.name).filter(|it| &**it != "_"));
                }
                Shape::Alias if scope != ScopeKind::Associated => {
                    pending.push(cx.items.name(id).into());
                }
                // A call among statements is an expression, unless it shows an `impl`.
                Shape::MacroCall => {
                    is_complete &=
                        scope == ScopeKind::Block && !words(&text, item.span).any(|it| it == "impl")
                }
                Shape::Impl => found.extend(block(cx, id)),
                _ => {}
            }
        }
    }
    cx.impls.headers.insert(krate, headers);
    found.sort_by_key(|it| it.item);
    found.dedup_by_key(|it| it.item);
    let known = cx.impls.by_header.entry((krate, name.into()));
    known
        .or_insert(Rc::new(Blocks { found, is_complete }))
        .clone()
}

/// The `impl` blocks for the struct or enum `owner` in its own crate, but for those that have one
/// of our attributes.
pub fn for_type(cx: &mut Context, owner: ItemId) -> Rc<Blocks> {
    if let Some(known) = cx.impls.by_type.get(&owner) {
        return known.clone();
    }
    let name = Name::from(cx.items.name(owner));
    let all = naming(cx, cx.items.crate_of(owner), &name);
    let mut found = all.found.clone();
    found.retain(|block| {
        cx.declarations.of(&Def::Item(block.item)).is_empty()
            && matches!(&block.header.for_type, Type::Path(path)
                if types_named(cx, block.item, &path.names).iter().any(|it| it.0 == owner))
    });
    let text = cx.items.text(owner);
    let attributes = attributes::outer(&text, cx.items.item(owner).attributes);
    let is_as_written = attributes.iter().all(|it| match it.name {
        "derive" => attributes::split_at_commas(&text, it.arguments)
            .all(|derive| is_derivable(NamePath::read(&text, derive).last())),
        name => {
            attributes::is_inert(&text, it.path) || Role::from_name(name).is_some() || {
                let path = NamePath::read(&text, it.path);
                let meanings = cx.resolver().resolve(owner, &path, Namespace::Macro).0;
                meanings.iter().any(|it| matches!(it.0, Def::Attribute(_)))
            }
        }
    });
    let is_complete = all.is_complete && is_as_written;
    let known = cx.impls.by_type.entry(owner);
    known
        .or_insert(Rc::new(Blocks { found, is_complete }))
        .clone()
}

/// The items called `name` in the blocks of [`for_type`].
pub fn defined(cx: &mut Context, owner: ItemId, name: &str) -> Vec<Member> {
    let blocks = for_type(cx, owner);
    let members = blocks.found.iter().flat_map(|it| members_of(cx, it, name));
    members.collect()
}

/// What `Type::name` means, if an `impl` in the type's own crate defines it.
pub fn associated(
    cx: &mut Context,
    owner: ItemId,
    name: &str,
    ty: Option<&Ty>,
) -> Vec<(ItemId, Cond)> {
    if cx.items.item(owner).shape != Shape::Type {
        return Vec::new();
    }
    let mut found = defined(cx, owner, name);
    if let Some(ty) = ty.filter(|_| found.len() > 1) {
        found.retain(|member| is_for(cx, member, ty));
    }
    let is_inherent = |member: &Member| member.block.header.of_trait.is_none();
    if found.iter().any(is_inherent) {
        found.retain(is_inherent);
    }
    let mut found = Vec::from_iter(
        found
            .iter()
            .map(|it| (it.item, cx.items.cond_in_crate(it.item))),
    );
    // Among several for other type arguments, only type inference could choose.
    if found.len() > 1 && cx.builds().possible(cx.and(found[0].1, found[1].1)) {
        found.clear();
    }
    found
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
    for (of_trait, _) in types_named(cx, at, &bound.names) {
        for member in members(cx, cx.items.crate_of(of_trait), name).iter() {
            if let Some(path) = &member.block.header.of_trait
                && (types_named(cx, member.block.item, &path.names).iter())
                    .any(|it| it.0 == of_trait)
                && is_for(cx, member, ty)
            {
                found.push(member.item);
            }
        }
    }
    found
}

fn is_for(cx: &mut Context, member: &Member, ty: &Ty) -> bool {
    let within = Environment::of(cx, member.block.item);
    cx.types().ty(&within, &member.block.header.for_type) == *ty
}

/// The types and traits that `path` names at `at`, through any aliases.
pub fn types_named(cx: &mut Context, at: ItemId, path: &NamePath) -> Vec<(ItemId, Cond)> {
    let (mut pending, mut found) = (
        Vec::from_iter(cx.resolve_type(at, path).items()),
        Vec::new(),
    );
    // Aliases that lead back to themselves do not compile.
    for _ in 0..limits::RECURSION {
        let Some((id, cond)) = pending.pop() else {
            break;
        };
        if cx.items.item(id).shape != Shape::Alias {
            found.push((id, cond));
        } else if let alias = cx.type_cache.definition(&cx.items, id)
            && let Some(Type::Path(path)) = &alias.ty
            && !alias.generics.names().any(|it| **it == *path.first())
        {
            let meanings = cx.resolve_type(id, &path.names);
            pending.extend(meanings.items().map(|it| (it.0, cx.and(cond, it.1))));
        }
    }
    found
}
