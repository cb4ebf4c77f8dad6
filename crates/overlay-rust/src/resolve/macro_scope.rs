//! Finds the `macro_rules!` that a name means: by the order of the text, by export, or by prelude.

use overlay_cargo::CrateId;
use overlay_model::Cond;
use rustc_hash::FxHashSet;

use super::{Def, Meanings, Namespace, Resolver, externs};
use crate::items::{ItemId, Items, modules};
use crate::limits;
use crate::text::imports::Name;
use crate::text::lexer::words;
use crate::text::{Span, attributes};

/// The look-ups in a macro prelude that are under way, so that one which leads back to itself ends.
#[derive(Default)]
pub(super) struct Prelude(FxHashSet<(CrateId, Name)>);

/// The items from the crate's root down to `id`. These lists sort in the order of the text.
fn position(items: &Items, id: ItemId) -> Vec<ItemId> {
    let mut position = Vec::from_iter(items.enclosing(id));
    position.reverse();
    position
}

/// The `macro_rules!` called `name` that stand before `at` and are still in scope there. In each
/// build the last of them counts.
pub(super) fn in_textual_scope(items: &mut Items, at: ItemId, name: &str) -> Meanings {
    let mut meanings = Meanings::default();
    let Some(definitions) = items.crates[&items.crate_of(at)].macros.get(name) else {
        return meanings;
    };
    let here = position(items, at);
    // A definition's scope ends with the innermost chunk round it that does not leak its macros.
    let is_in_scope = |there: &Vec<ItemId>| {
        let limit = there.iter().rposition(|&it| !items.chunk(it).leaks_macros);
        let chunk = |path: &[ItemId]| Some(items.nodes[*path.get(limit.unwrap_or(0))?].chunk);
        *there < here && chunk(&here) == chunk(there)
    };
    let positions = definitions.iter().map(|&it| position(items, it));
    let mut in_scope: Vec<_> = positions.filter(is_in_scope).collect();
    in_scope.sort_unstable();
    while meanings.remaining(items.builds()) != Cond::NEVER
        && let Some(there) = in_scope.pop()
    {
        // What stands round both the definition and `at` is in every build that has `at`.
        let shared = there.iter().zip(&here).take_while(|(a, b)| a == b).count();
        let mut cond = Cond::ALWAYS;
        for &id in &there[shared..] {
            let own = match items.is_within(items.scope_of(at), items.scope_of(id)) {
                true => items.cond(id),
                false => items.cond_in_crate(id),
            };
            cond = items.builds().and(cond, own);
        }
        let definition = Def::Item(there[there.len() - 1]);
        meanings.or_else(items.builds(), Meanings(vec![(definition, cond)]));
    }
    meanings
}

pub(super) fn exported(items: &mut Items, krate: CrateId, name: &str) -> Meanings {
    modules::open_mentioning(items, krate, "macro_export");
    let mut meanings = Meanings::default();
    for definition in (items.crates[&krate].macros.get(name).cloned()).unwrap_or_default() {
        let exported = items.has_attribute(definition, "macro_export");
        if exported != Cond::NEVER {
            let found = vec![(Def::Item(definition), items.cond_in_crate(definition))];
            meanings.add(items.builds(), Meanings(found), exported);
        }
    }
    meanings
}

/// What `#[macro_use] extern crate` and `local_inner_macros` bring.
pub(super) fn in_prelude(resolver: &mut Resolver, at: ItemId, name: &str) -> Meanings {
    let (krate, mut meanings) = (resolver.items.crate_of(at), Meanings::default());
    if !resolver.known.prelude.0.insert((krate, name.into())) {
        return meanings;
    }
    for id in resolver.items.crates[&krate].extern_crates.clone() {
        let items = &mut *resolver.items;
        let text = items.text(id);
        let lists = |span: Span| span.is_empty() || words(&text, span).any(|word| word == name);
        let attributes = attributes::outer(&text, items.item(id).attributes);
        if !(attributes.iter()).any(|it| it.name == "macro_use" && lists(it.arguments)) {
            continue;
        }
        let (exists, used) = (items.cond(id), items.has_attribute(id, "macro_use"));
        for (root, cond) in externs::extern_crate(items, id).0 {
            let found = resolver.member(&root.globbed(), name, Namespace::Macro);
            let builds = resolver.builds();
            meanings.add(builds, found, builds.all([exists, used, cond]));
        }
    }
    if let Some(home) = home_of_expansion(resolver, at).filter(|_| meanings.is_doubtful()) {
        let found = exported(resolver.items, home, name);
        meanings.or_else(resolver.builds(), found);
    }
    resolver.known.prelude.0.remove(&(krate, name.into()));
    meanings
}

/// The crate whose macro wrote the item `id`, if that macro has `local_inner_macros`.
fn home_of_expansion(resolver: &mut Resolver, id: ItemId) -> Option<CrateId> {
    let parent = resolver.items.chunk(id).parent;
    let call = parent.filter(|&it| resolver.items.nodes[it].expansion.is_some())?;
    let path = resolver.items.callee(call);
    let definitions = limits::with_stack(|| resolver.resolve(call, &path, Namespace::Macro));
    let items = &*resolver.items;
    let (definition, _) = definitions.items().find(|&(it, _)| {
        (items.item(it).attributes.of(&items.text(it))).contains("local_inner_macros")
    })?;
    Some(items.crate_of(definition))
}
