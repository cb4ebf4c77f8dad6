//! The entries of `allow(..)` and `hides(..)`.

use rustc_hash::FxHashMap;

use super::{Lowering, Subject};
use crate::crates::Site;
use crate::syntax::{Arguments, Listed, Path};
use crate::text::Span;
use crate::text::attributes::split_at_commas;
use overlay_model::{Place, Waiver, WaiverId, WaiverKind};

/// By the place where each was typed, so that all the expansions of a macro share one.
#[derive(Default)]
pub(super) struct Waivers(FxHashMap<Place, WaiverId>);

impl Lowering<'_> {
    pub(super) fn allows(&mut self, site: Site, listed: &[Listed]) -> Vec<WaiverId> {
        let allow =
            |it: &Listed| self.waiver(site, it.span, WaiverKind::Allow(it.name.to_string()));
        listed.iter().map(allow).collect()
    }

    pub(super) fn waivers_of_problems(
        &mut self,
        site: Site,
        arguments: Option<&Arguments>,
    ) -> Vec<WaiverId> {
        match arguments {
            Some(Arguments::Override(it, _)) => self.allows(site, &it.allow),
            Some(Arguments::Stack(it)) => self.allows(site, &it.allow),
            _ => Vec::new(),
        }
    }

    pub(super) fn hides(&mut self, site: Site, subject: Subject, paths: &[Path]) -> Vec<WaiverId> {
        let waivers = paths.iter().filter_map(|path| {
            let tables: Vec<_> = self
                .tables_named(subject, path)
                .found
                .into_iter()
                .map(|(table, _)| table)
                .collect();
            (!tables.is_empty()).then(|| self.waiver(site, path.span, WaiverKind::Hides(tables)))
        });
        waivers.collect()
    }

    fn waiver(&mut self, site: Site, span: Span, kind: WaiverKind) -> WaiverId {
        let (source, text) = (
            self.crates.chunk(site.entry).source,
            self.crates.text(site.entry),
        );
        let unit = self.unit_of(site.entry);
        let typed = self.crates.sources.typed_place(source, span);
        if let Some(&known) = typed.and_then(|place| self.waivers.0.get(&place)) {
            if let (WaiverKind::Hides(tables), WaiverKind::Hides(more)) =
                (&mut self.model.waivers[known].kind, kind)
            {
                let more: Vec<_> = more
                    .into_iter()
                    .filter(|table| !tables.contains(table))
                    .collect();
                tables.extend(more);
            }
            return known;
        }
        let list = split_at_commas(&text, site.arguments).find(|argument| argument.contains(span));
        let list = list
            .filter(|_| self.crates.sources.is_file(source))
            .map(|list| self.crates.place(site.entry, list));
        let waiver = self.model.waivers.alloc(Waiver {
            kind,
            unit,
            place: self.crates.place(site.entry, span),
            list,
        });
        self.waivers.0.extend(typed.map(|place| (place, waiver)));
        waiver
    }
}
