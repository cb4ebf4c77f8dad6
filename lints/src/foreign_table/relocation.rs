//! Which overrides can move from a shared table to their unit's own, with every stack that sees
//! them running the same bodies afterwards.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Context, Edit, Suggestion};
use overlay_model::{Cond, FunctionId, OverrideId, Relation, StackId, TableId, UnitId, WaiverKind};

/// A unit's own table, which every stack that sees the unit's registrations has above the shared.
struct Home<'m> {
    table: TableId,
    /// Itself and the tables between the two, which a moved override would come to beat.
    passed: FxHashSet<TableId>,
    /// The functions of interfaces that only it has. Their namesakes would come to need `of`.
    other_names: FxHashSet<&'m str>,
}

struct Planner<'c, 'm> {
    cx: &'c Context<'m>,
    /// Units with code that was not understood, which may hold more overrides or stacks.
    unread: FxHashSet<UnitId>,
    /// What some `hides(..)` speaks of, and would be wrong about after a move.
    named_hidden: FxHashSet<(TableId, FunctionId)>,
    /// Whether a more specific override in the same table beats these, and would cease to.
    outranked: FxHashMap<OverrideId, bool>,
}

pub(super) fn plan(
    cx: &Context,
    leaks: &[OverrideId],
) -> FxHashMap<OverrideId, (TableId, Suggestion)> {
    let model = cx.model;
    if leaks.is_empty() {
        return FxHashMap::default();
    }
    let mut planner = Planner::new(cx);
    let mut homes = FxHashMap::default();
    let mut moves = FxHashMap::default();
    for &id in leaks {
        let it = &model.overrides[id];
        if let Some(written) = &it.written
            && cx.scope.is_ours(it.unit)
            && let Some(home) = (homes.entry((it.unit, it.table)))
                .or_insert_with(|| planner.home(it.unit, it.table))
            && let Some((_, text)) = written.spellings.iter().find(|it| it.0 == home.table)
            && planner.can_move(id, home)
        {
            let (place, text) = (written.table, text.clone());
            moves.insert(id, (home.table, Edit { place, text }));
        }
    }

    // One path can name the table for many overrides, which then move together or not at all.
    let mut agreed = FxHashMap::default();
    for (id, it) in model.overrides.iter() {
        if let Some(written) = &it.written {
            let edit = moves.get(&id).map(|(_, edit)| edit.clone());
            let so_far = agreed.entry(written.table).or_insert_with(|| edit.clone());
            so_far.take_if(|it| Some(&*it) != edit.as_ref());
        }
    }
    let moves = moves.into_iter();
    (moves.filter(|(_, (_, edit))| agreed[&edit.place].is_some()))
        .map(|(id, (table, edit))| {
            let (edits, certain) = (vec![edit], true);
            (id, (table, Suggestion { edits, certain }))
        })
        .collect()
}

impl<'c, 'm> Planner<'c, 'm> {
    fn new(cx: &'c Context<'m>) -> Self {
        let model = cx.model;
        let unread = (model.unread.iter().map(|it| it.unit))
            .chain(model.refused.iter().map(|it| it.unit))
            .collect();
        let mut named_hidden = FxHashSet::default();
        for it in model.overrides.values() {
            for &waiver in &it.waivers {
                if let WaiverKind::Hides(tables) = &model.waivers[waiver].kind {
                    named_hidden.extend(tables.iter().map(|&table| (table, it.function)));
                }
            }
        }
        Planner {
            cx,
            unread,
            named_hidden,
            outranked: FxHashMap::default(),
        }
    }

    fn home(&self, unit: UnitId, shared: TableId) -> Option<Home<'m>> {
        let (model, lookup) = (self.cx.model, &self.cx.lookup);
        if self.unread.contains(&unit) {
            return None;
        }
        let sees = |&stack: &StackId| match lookup.loaded(stack, unit) {
            Cond::NEVER => false,
            loaded => (model.builds).possible(model.builds.and(model.stacks[stack].cond, loaded)),
        };
        let seeing: Vec<StackId> = (lookup.stacks_with(shared).iter().copied())
            .filter(sees)
            .collect();
        let layers = model.stacks[*seeing.first()?].layers.iter();
        let mut homes = layers
            .filter(|layer| model.tables[layer.table].unit == unit)
            .filter(|layer| lookup.stacks_with(layer.table) == seeing)
            .filter_map(|layer| self.home_in(layer.table, shared, &seeing));
        homes.next().filter(|_| homes.next().is_none())
    }

    /// `None` unless each stack has `own` above `shared` in the very builds in which it has that.
    fn home_in(&self, own: TableId, shared: TableId, stacks: &[StackId]) -> Option<Home<'m>> {
        let (model, builds) = (self.cx.model, &self.cx.model.builds);
        let mut passed = FxHashSet::default();
        for stack in stacks.iter().map(|&id| &model.stacks[id]) {
            let only_position = |table| {
                let first = stack.layers.iter().position(|it| it.table == table);
                first.filter(|_| first == stack.layers.iter().rposition(|it| it.table == table))
            };
            let (high, low) = (only_position(own)?, only_position(shared)?);
            let (high_cond, low_cond) = (stack.layers[high].cond, stack.layers[low].cond);
            let together = builds.implies(builds.and(stack.cond, high_cond), low_cond)
                && builds.implies(builds.and(stack.cond, low_cond), high_cond);
            let between = stack.layers.get(high..low).filter(|_| together)?;
            passed.extend(between.iter().map(|layer| layer.table));
        }
        let other_names = (model.tables[own].interfaces.iter())
            .filter(|interface| !model.tables[shared].interfaces.contains(interface))
            .flat_map(|&interface| &model.interfaces[interface].functions)
            .map(|&function| model.functions[function].name.as_str())
            .collect();
        Some(Home {
            table: own,
            passed,
            other_names,
        })
    }

    fn can_move(&mut self, id: OverrideId, home: &Home) -> bool {
        let (model, lookup) = (self.cx.model, &self.cx.lookup);
        let it = &model.overrides[id];
        let (function, own) = (&model.functions[it.function], &model.tables[home.table]);
        let rivals = |table| lookup.overlapping(table, it.function, &it.domain);
        let outranked = *(self.outranked.entry(lookup.alike(id)[0])).or_insert_with(|| {
            rivals(it.table)
                .any(|(_, relation)| !matches!(relation, Relation::Same | Relation::Covers))
        });
        !outranked
            && (function.interface).is_none_or(|interface| own.interfaces.contains(&interface))
            && !home.other_names.contains(function.name.as_str())
            && !self.named_hidden.contains(&(it.table, it.function))
            && home
                .passed
                .iter()
                .all(|&table| rivals(table).next().is_none())
            && model.builds.implies(it.cond, own.cond)
    }
}
