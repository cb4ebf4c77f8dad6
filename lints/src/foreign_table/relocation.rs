//! Which overrides can move from a shared table to their unit's own, with every stack that sees
//! them running the same bodies afterwards.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Context, Edit};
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
    /// What some `hides(..)` speaks of, and would be wrong about after a move.
    named_hidden: FxHashSet<(TableId, FunctionId)>,
    /// Whether a more specific override in the same table beats these, and would cease to.
    outranked: FxHashMap<OverrideId, bool>,
}

/// Where an override can go and the edit that takes it there, or why there is none.
type Move = Result<(TableId, Edit), &'static str>;

const NO_HOME: &str =
    "no one table of the crate is above the shared one in every stack that has either";
const GENERATED: &str = "its table is not written where it can be changed";

pub(super) fn plan(cx: &Context, leaks: &[OverrideId]) -> FxHashMap<OverrideId, Move> {
    let model = cx.model;
    if leaks.is_empty() {
        return FxHashMap::default();
    }
    let mut planner = Planner::new(cx);
    let mut homes = FxHashMap::default();
    let mut plan_one = |id: OverrideId| {
        let it = &model.overrides[id];
        let written = (it.written.as_ref())
            .filter(|_| cx.scope.is_ours(it.unit))
            .ok_or(GENERATED)?;
        let home =
            (homes.entry((it.unit, it.table))).or_insert_with(|| planner.home(it.unit, it.table));
        let home = home.as_ref().ok_or(NO_HOME)?;
        let spelling = written.spellings.iter().find(|it| it.0 == home.table);
        let (_, text) = spelling.ok_or("the crate's own table cannot be named there")?;
        planner.check_move(id, home)?;
        let (place, text) = (written.table, text.clone());
        Ok((home.table, Edit { place, text }))
    };
    let mut moves: FxHashMap<OverrideId, Move> =
        leaks.iter().map(|&id| (id, plan_one(id))).collect();

    // One path can name the table for many overrides, which then move together or not at all.
    let mut agreed = FxHashMap::default();
    for (id, it) in model.overrides.iter() {
        if let Some(written) = &it.written {
            let edit = moves
                .get(&id)
                .and_then(|it| Some(it.as_ref().ok()?.1.clone()));
            let so_far = agreed.entry(written.table).or_insert_with(|| edit.clone());
            so_far.take_if(|it| Some(&*it) != edit.as_ref());
        }
    }
    for it in moves.values_mut() {
        if it
            .as_ref()
            .is_ok_and(|(_, edit)| agreed[&edit.place].is_none())
        {
            *it = Err("another override under the same attribute cannot move");
        }
    }
    moves
}

impl<'c, 'm> Planner<'c, 'm> {
    fn new(cx: &'c Context<'m>) -> Self {
        let model = cx.model;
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
            named_hidden,
            outranked: FxHashMap::default(),
        }
    }

    fn home(&self, unit: UnitId, shared: TableId) -> Option<Home<'m>> {
        let (model, lookup) = (self.cx.model, &self.cx.lookup);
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

    fn check_move(&mut self, id: OverrideId, home: &Home) -> Result<(), &'static str> {
        let (model, lookup) = (self.cx.model, &self.cx.lookup);
        let it = &model.overrides[id];
        let (function, own) = (&model.functions[it.function], &model.tables[home.table]);
        let rivals = |table| lookup.overlapping(table, it.function, &it.domain);
        let outranked = *(self.outranked.entry(lookup.alike(id)[0])).or_insert_with(|| {
            rivals(it.table)
                .any(|(_, relation)| !matches!(relation, Relation::Same | Relation::Covers))
        });
        let is_listed = (function.interface).is_none_or(|it| own.interfaces.contains(&it));
        if outranked
            || home
                .passed
                .iter()
                .any(|&table| rivals(table).next().is_some())
        {
            Err("it would come to beat another override")
        } else if !is_listed || home.other_names.contains(function.name.as_str()) {
            Err("the crate's own table has other interfaces")
        } else if self.named_hidden.contains(&(it.table, it.function)) {
            Err("a `hides` names the table that it is in")
        } else if !model.builds.implies(it.cond, own.cond) {
            Err("the crate's own table is not in all of its builds")
        } else {
            Ok(())
        }
    }
}
