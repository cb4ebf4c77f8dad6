//! Where an override's arguments stand, and how a fix could name another table there.

use overlay_model::{TableId, Written};

use super::Context;
use super::tables::Tables;
use crate::discover::Site;
use crate::items::ItemId;
use crate::resolve::is_visible_from;
use crate::syntax::Path;
use crate::text::Span;
use crate::text::imports::NamePath;

/// `path` is the argument that names `table`.
pub fn written(
    cx: &mut Context,
    tables: &Tables,
    site: Site,
    path: &Path,
    table: TableId,
) -> Option<Written> {
    if !cx.items.is_written(site.item) {
        return None;
    }
    let is_guest = cx.unit_of(site.item) != cx.model.tables[table].unit;
    let own = tables.by_crate.get(&cx.items.crate_of(site.item));
    let spell = |&own| Some((own, spelling(cx, site, tables.known[own].item)?));
    let own = own.filter(|_| is_guest).into_iter().flatten();
    Some(Written {
        spellings: own.filter_map(spell).collect(),
        table: cx.items.place(site.item, path.span),
        arguments: cx.items.place(site.item, site.arguments),
    })
}

/// A path that names `table`, an item of the same crate, in every build of `site`.
fn spelling(cx: &mut Context, site: Site, table: ItemId) -> Option<String> {
    let (path, here) = (cx.items.path_items(table), cx.items.scope_of(site.item));
    let is_visible = (path.iter()).all(|&item| is_visible_from(&mut cx.resolver(), item, here));
    let names = Vec::from_iter(path.iter().map(|&it| cx.shown(it, cx.items.item(it).name)));
    let from_root = is_visible.then(|| format!("crate::{}", names.join("::")));
    let within = cx.attributed(site, &[]).cond;
    (names.last().cloned().into_iter().chain(from_root)).find(|text| {
        let meanings = cx.resolve_type(site.item, &NamePath::read(text, Span::whole(text)));
        (meanings.items()).any(|(item, cond)| item == table && cx.builds().implies(within, cond))
    })
}
