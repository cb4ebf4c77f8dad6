//! Tables, and the interfaces that they list.

use device_overlay_syntax::messages;
use la_arena::ArenaMap;
use overlay_cargo::CrateId;
use overlay_model::{Builds, Cond, InterfaceId, Table, TableId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::names::{self, Declared};
use crate::discover::Site;
use crate::items::ItemId;
use crate::syntax::TableArguments;
use crate::text::imports::Name;

#[derive(Default)]
pub struct Tables {
    pub known: ArenaMap<TableId, TableStruct>,
    pub by_crate: FxHashMap<CrateId, Vec<TableId>>,
}

pub struct TableStruct {
    pub item: ItemId,
    pub listings: Vec<Listing>,
    /// Whether every interface in the attribute is among them.
    pub is_complete: bool,
}

pub struct Listing {
    pub interface: InterfaceId,
    pub cond: Cond,
    /// The last segment of its path in the attribute.
    pub name: Name,
}

impl TableStruct {
    /// The builds in which it lists `interface`.
    pub fn lists(&self, builds: &Builds, interface: InterfaceId) -> Cond {
        let listings = self.listings.iter().filter(|it| it.interface == interface);
        builds.any(listings.map(|it| it.cond))
    }
}

impl Tables {
    pub fn declare(cx: &mut Context, parsed: Vec<(Site, TableArguments)>) -> Tables {
        let mut tables = Tables::default();
        for (site, arguments) in parsed {
            let (item, known) = (site.item, read_listings(cx, site, &arguments));
            let table = Table {
                name: cx.items.name(item).to_owned(),
                path: cx.items.path_of(item),
                unit: cx.unit_of(item),
                place: cx.items.name_place(item),
                cond: cx.attributed(site, &[]).cond,
                shared: arguments.is_shared,
                interfaces: known.listings.iter().map(|it| it.interface).collect(),
            };
            let (id, krate) = (cx.model.tables.alloc(table), cx.items.crate_of(item));
            tables.known.insert(id, known);
            tables.by_crate.entry(krate).or_default().push(id);
            cx.declarations.add(site, Declared::Table(id));
        }
        tables
    }
}

fn read_listings(cx: &mut Context, site: Site, arguments: &TableArguments) -> TableStruct {
    let at = cx.attributed(site, &[]);
    let mut table = TableStruct {
        item: site.item,
        listings: Vec::new(),
        is_complete: true,
    };
    // The grammar has refused a path that is written twice.
    let mut paths = FxHashSet::default();
    for path in (arguments.interfaces.iter()).filter(|path| paths.insert(&path.names)) {
        let named = names::interfaces(cx, at, path);
        table.is_complete &= named.is_complete;
        for (interface, cond) in named.found {
            let earlier = table.lists(cx.builds(), interface);
            let message = messages::interface_twice(&cx.shown(site.item, path.span));
            cx.refuse(at, path.span, cx.and(cond, earlier), message);
            table.listings.push(Listing {
                interface,
                cond: cx.and(cond, !earlier),
                name: path.names.last().into(),
            });
        }
    }
    table.listings.retain(|it| it.cond != Cond::NEVER);
    table
}
