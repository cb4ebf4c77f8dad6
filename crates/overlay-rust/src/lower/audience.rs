//! Whether another crate could stack a table that no stack has yet.

use overlay_cargo::CrateKind;
use overlay_model::Audience;
use rustc_hash::FxHashSet;

use super::Context;
use super::tables::Tables;
use crate::items::{ItemId, Items, ScopeKind};
use crate::resolve::search;
use crate::text::imports::{Name, imports};
use crate::text::outline::Shape;

pub fn lower(cx: &mut Context, tables: &Tables) {
    let mut unstacked = FxHashSet::from_iter(cx.model.overrides.values().map(|it| it.table));
    for layer in cx.model.stacks.values().flat_map(|it| &it.layers) {
        unstacked.remove(&layer.table);
    }
    for (id, table) in tables.known.iter().filter(|it| unstacked.contains(&it.0)) {
        let audience = match may_be_exported(cx, table.item) {
            true => Audience::Everyone,
            false => Audience::OwnUnit,
        };
        cx.model.devices.unstacked.insert(id, audience);
    }
}

fn is_public(items: &Items, id: ItemId) -> bool {
    items.item(id).visibility.of(&items.text(id)) == "pub"
}

/// A `pub use` that leads out of a private module is taken to lead out of the crate.
fn may_be_exported(cx: &mut Context, table: ItemId) -> bool {
    let (items, krate) = (&cx.items, cx.items.crate_of(table));
    if items.project.krate(krate).kind != CrateKind::Lib
        || !is_public(items, table)
        || items
            .ancestors(items.scope_of(table))
            .any(|it| items.scopes[it].kind != ScopeKind::Module)
    {
        return false;
    }
    let path = items.path_items(table);
    let Some(private) = path.iter().rposition(|&it| !is_public(items, it)) else {
        return true;
    };
    let names = Vec::from_iter(path[private..].iter().map(|&it| Name::from(items.name(it))));
    names.iter().any(|name| {
        let found = search::items_with(&mut cx.resolver(), krate, name);
        found.into_iter().any(|id| {
            let (item, text) = (cx.items.item(id), cx.items.text(id));
            match item.shape {
                Shape::Use if is_public(&cx.items, id) => {
                    (imports(&text, item.inside()).iter()).any(|it| *it.path.last() == **name)
                }
                shape => shape == Shape::MacroCall,
            }
        })
    })
}
