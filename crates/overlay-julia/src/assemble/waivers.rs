//! Gives each comment's `allow` and `hides` to what its statement defines.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::Assembler;
use crate::syntax::Entry;
use overlay_model::{Place, Refusal, Refused, Waiver, WaiverId, WaiverKind};

/// The statements that have a comment, in order of their starts.
struct Covered(Vec<Statement>);

struct Statement {
    place: Place,
    waivers: Vec<WaiverId>,
    /// The nearest of the others that it is inside.
    outer: Option<usize>,
}

impl Covered {
    fn around(&self, place: Place) -> impl Iterator<Item = usize> {
        let earlier = self
            .0
            .partition_point(|it| (it.place.file, it.place.start) <= (place.file, place.start));
        let outward = std::iter::successors(earlier.checked_sub(1), |&at| self.0[at].outer);
        outward.filter(move |&at| self.0[at].place.contains(place))
    }

    fn waivers(&self, place: Place) -> Vec<WaiverId> {
        self.around(place)
            .flat_map(|at| self.0[at].waivers.iter().copied())
            .collect()
    }
}

impl Assembler<'_, '_> {
    pub(super) fn add_waivers(&mut self) {
        let strays: BTreeSet<Place> = self.model.strays.iter().map(|it| it.place).collect();
        let mut statements = Vec::new();
        let mut seen = FxHashSet::default();
        for &(file, package) in self.found.files.iter().filter(|it| seen.insert(it.0)) {
            for directive in &self.sources.parsed(file).directives {
                let Some(entries) = &directive.entries else {
                    self.model.refused.push(Refused {
                        refusal: Refusal::MalformedComment,
                        unit: self.units[package],
                        place: directive.comment,
                        cond: self.model.units[self.units[package]].present,
                        waivers: Vec::new(),
                    });
                    continue;
                };
                let covers = directive.covers;
                let has_stray = strays
                    .range(Place { end: 0, ..covers }..)
                    .next()
                    .is_some_and(|&it| covers.contains(it));
                let mut waivers = Vec::new();
                for entry in entries {
                    let kind = Some(self.waiver_kind(entry));
                    // It may be dead on another Julia than this one, so the `allow` is never unused.
                    let kind = kind
                        .filter(|it| has_stray || *it != WaiverKind::Allow("dead_override".into()));
                    let waiver = kind.map(|kind| Waiver {
                        kind,
                        unit: self.units[package],
                        place: entry.place,
                        list: None,
                    });
                    waivers.extend(waiver.map(|it| self.model.waivers.alloc(it)));
                }
                statements.push((covers, waivers));
            }
        }
        statements.sort_by_key(|it| it.0);
        let mut covered = Covered(Vec::new());
        for (place, waivers) in statements {
            let outer = covered.around(place).next();
            covered.0.push(Statement {
                place,
                waivers,
                outer,
            });
        }
        let model = &mut self.model;
        let overrides = model
            .overrides
            .values_mut()
            .map(|it| (it.place, &mut it.waivers));
        let stacks = model
            .stacks
            .values_mut()
            .map(|it| (it.place, &mut it.waivers));
        let strays = model
            .strays
            .iter_mut()
            .map(|it| (it.place, &mut it.waivers));
        let unread = model
            .unread
            .iter_mut()
            .map(|it| (it.place, &mut it.waivers));
        let orphans = model
            .orphans
            .iter_mut()
            .map(|it| (it.place, &mut it.waivers));
        let refused = model
            .refused
            .iter_mut()
            .map(|it| (it.place, &mut it.waivers));
        for (place, waivers) in overrides
            .chain(stacks)
            .chain(strays)
            .chain(unread)
            .chain(orphans)
            .chain(refused)
        {
            *waivers = covered.waivers(place);
        }
    }

    /// A table goes by its path, by the end of it, or by its module's name.
    fn waiver_kind(&self, entry: &Entry) -> WaiverKind {
        let name = entry.name.as_str();
        if entry.hides {
            let ending = format!(".{name}");
            let tables =
                self.model.tables.iter().filter(|(_, it)| {
                    it.name == name || it.path == name || it.path.ends_with(&ending)
                });
            return WaiverKind::Hides(tables.map(|(id, _)| id).collect());
        }
        WaiverKind::Allow(name.replace('-', "_"))
    }
}
