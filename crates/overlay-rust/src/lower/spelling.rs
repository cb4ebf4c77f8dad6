//! Where an override's arguments stand, and how a fix could name another table there.

use overlay_model::{Cond, TableId, Written};

use super::Context;
use super::tables::Tables;
use crate::discover::Site;
use crate::items::ItemId;
use crate::resolve::{Def, is_visible_from};
use crate::syntax::Path;
use crate::text::Span;
use crate::text::imports::NamePath;
use crate::text::lexer::words;
use crate::text::outline::Shape;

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

/// A path that names `table`, an item of the same crate, and nothing else, in every build of `site`.
fn spelling(cx: &mut Context, site: Site, table: ItemId) -> Option<String> {
    let (path, here) = (cx.items.path_items(table), cx.items.scope_of(site.item));
    if (path.iter()).any(|&item| cx.items.has_attribute(item, "deprecated") != Cond::NEVER) {
        return None;
    }
    let is_visible = (path.iter()).all(|&item| is_visible_from(&mut cx.resolver(), item, here));
    let names = Vec::from_iter(path.iter().map(|&it| cx.shown(it, cx.items.item(it).name)));
    let from_root = is_visible.then(|| format!("crate::{}", names.join("::")));
    // On a module, the attribute's bare names are looked up inside the module too.
    let (item, source) = (cx.items.item(site.item), cx.items.text(site.item));
    let may_clash = |name: &&String| {
        item.shape == Shape::Module
            && words(&source, item.inside()).any(|it| it == "use" || it == *name)
    };
    let bare = names.last().filter(|name| !may_clash(name)).cloned();
    let within = cx.attributed(site, &[]).cond;
    bare.into_iter().chain(from_root).find(|text| {
        let meanings = cx.resolve_type(site.item, &NamePath::read(text, Span::whole(text)));
        let (builds, own) = (cx.builds(), Def::Item(table));
        let when = |is_own| {
            let meanings = meanings.0.iter().filter(|it| (it.0 == own) == is_own);
            builds.any(meanings.map(|it| it.1))
        };
        builds.implies(within, builds.and(when(true), !when(false)))
    })
}
