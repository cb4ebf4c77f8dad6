//! The entries of `allow(..)` and `hides(..)`.

use overlay_model::{Place, Waiver, WaiverId, WaiverKind};
use rustc_hash::FxHashMap;

use super::context::{Attributed, Context};
use super::names;
use crate::discover::Site;
use crate::syntax::{Listed, Path};
use crate::text::Span;
use crate::text::attributes::split_at_commas;

/// By the place where each was typed, so that all the expansions of a macro share one.
#[derive(Default)]
pub struct WaiverIndex(FxHashMap<Place, WaiverId>);

pub fn allows(cx: &mut Context, site: Site, listed: &[Listed]) -> Vec<WaiverId> {
    let allow = |it: &Listed| waiver(cx, site, it.span, WaiverKind::Allow(it.name.to_string()));
    listed.iter().map(allow).collect()
}

pub fn hides(cx: &mut Context, site: Site, at: Attributed, paths: &[Path]) -> Vec<WaiverId> {
    let waivers = paths.iter().filter_map(|path| {
        let tables = Vec::from_iter(names::tables(cx, at, path).found.iter().map(|it| it.0));
        (!tables.is_empty()).then(|| waiver(cx, site, path.span, WaiverKind::Hides(tables)))
    });
    waivers.collect()
}

fn waiver(cx: &mut Context, site: Site, span: Span, kind: WaiverKind) -> WaiverId {
    let (unit, items) = (cx.unit_of(site.item), &cx.items);
    let typed = items.sources.typed_place(items.source_of(site.item), span);
    if let Some(&known) = typed.and_then(|place| cx.waivers.0.get(&place)) {
        if let (WaiverKind::Hides(tables), WaiverKind::Hides(mut more)) =
            (&mut cx.model.waivers[known].kind, kind)
        {
            more.retain(|table| !tables.contains(table));
            tables.extend(more);
        }
        return known;
    }
    let list = split_at_commas(&items.text(site.item), site.arguments).find(|it| it.contains(span));
    let list = list.filter(|_| items.is_written(site.item));
    let waiver = cx.model.waivers.alloc(Waiver {
        kind,
        unit,
        place: items.place(site.item, span),
        list: list.map(|list| items.place(site.item, list)),
    });
    if typed.is_some_and(|it| items.sources.of_dependencies.contains(&it.file)) {
        cx.model.borrowed_waivers.push(waiver);
    }
    cx.waivers.0.extend(typed.map(|place| (place, waiver)));
    waiver
}
