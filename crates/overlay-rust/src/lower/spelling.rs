//! Where an override's arguments stand, and how a fix could name another table there.

use super::Lowering;
use super::overrides::Attribute;
use crate::crates::{Def, Namespace, Site};
use crate::text::imports::NamePath;
use overlay_model::{TableId, Written};

impl Lowering<'_> {
    pub(super) fn written(
        &mut self,
        attribute: &Attribute,
        table: TableId,
        is_guest: bool,
    ) -> Option<Written> {
        let (site, crates) = (attribute.site, &self.crates);
        if !crates.sources.is_file(crates.chunk(site.entry).source) {
            return None;
        }
        let (path, arguments) = (
            crates.place(site.entry, attribute.arguments.table.span),
            crates.place(site.entry, site.arguments),
        );
        let own = if is_guest {
            self.interfaces
                .tables_by_crate
                .get(&crates.krate_of(site.entry))
                .cloned()
        } else {
            None
        };
        let others = own.into_iter().flatten().filter(|&it| it != table);
        let spellings = others
            .filter_map(|own| Some((own, self.spelling(site, own)?)))
            .collect();
        Some(Written {
            table: path,
            arguments,
            spellings,
        })
    }

    /// A path that names `table`, a table of the same crate, in every build of `site`.
    fn spelling(&mut self, site: Site, table: TableId) -> Option<String> {
        let (entry, here) = (
            self.interfaces.tables[table].entry,
            self.crates.scope_of(site.entry),
        );
        let mut items = self.crates.modules_above(self.crates.scope_of(entry));
        items.push(entry);
        let is_visible = items
            .iter()
            .all(|&item| self.crates.is_visible_from(item, here));
        let names: Vec<String> = items
            .iter()
            .map(|&item| self.shown(item, self.crates.item(item).name))
            .collect();
        let candidates = names
            .last()
            .cloned()
            .into_iter()
            .chain(is_visible.then(|| format!("crate::{}", names.join("::"))));
        let within = self.subject(site, &[]).cond;
        candidates.into_iter().find(|text| {
            let path = NamePath::read(text, crate::text::Span::whole(text));
            let meanings = self.crates.resolve(site.entry, &path, Namespace::Type).0;
            meanings
                .iter()
                .any(|(def, cond)| *def == Def::Item(entry) && self.builds().implies(within, *cond))
        })
    }
}
