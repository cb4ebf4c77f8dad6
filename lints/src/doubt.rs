//! Which tables may have overrides that the model lacks, because something was not read.
//!
//! A claim that a call finds no override, or that it runs a certain one, is false if unread text
//! overrides the function higher up. So errors leave out the builds that are in doubt, and the unread
//! text is reported in their place, even where it lies in a dependency.

use std::cell::RefCell;

use overlay_model::{Cond, Model, StackId, Subject, TableId, UnitId, Unread, closure};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::allowed_lint;
use crate::scope::Scope;
use crate::{Lint, Ordered};

pub(crate) struct Doubt<'m> {
    model: &'m Model,
    /// The units with unread text that may hold overrides.
    writers: Vec<UnreadWriter>,
    by_table: RefCell<FxHashMap<(UnitId, TableId), Cond>>,
    linked: RefCell<FxHashMap<UnitId, FxHashSet<UnitId>>>,
}

struct UnreadWriter {
    unit: UnitId,
    cond: Cond,
    /// The text is a whole dependency of the unit, whose own dependencies are not known.
    is_dependency: bool,
}

fn is_dependency(it: &Unread) -> bool {
    matches!(it.subject, Subject::Dependency(_))
}

/// The others are open questions about overrides that are in the model.
fn may_hold_overrides(it: &Unread) -> bool {
    !matches!(it.subject, Subject::Callee(_) | Subject::Target(_))
}

impl<'m> Doubt<'m> {
    pub fn new(model: &'m Model) -> Self {
        // An `allow` is the author's word that the text holds no overrides.
        let is_allowed = |it: &Unread| {
            (it.waivers.iter()).any(|&id| allowed_lint(model, id) == Some(Lint::UncheckedOverride))
        };
        let mut conds: Ordered<(UnitId, bool), Vec<Cond>> = Default::default();
        for it in model
            .unread
            .iter()
            .filter(|it| may_hold_overrides(it) && !is_allowed(it))
        {
            let key = (it.unit, is_dependency(it));
            conds.entry(key).or_default().push(it.cond);
        }
        let writers = conds
            .into_iter()
            .map(|((unit, is_dependency), conds)| UnreadWriter {
                unit,
                cond: model.builds.any(conds),
                is_dependency,
            });
        Doubt {
            model,
            writers: writers.collect(),
            by_table: RefCell::default(),
            linked: RefCell::default(),
        }
    }

    /// The builds in which a stack may have an override that the model lacks.
    pub fn in_stack(&self, stack: StackId) -> Cond {
        self.in_top_layers(stack, |_| true)
    }

    /// The same for the tables above `table`.
    pub fn above(&self, stack: StackId, table: TableId) -> Cond {
        self.in_top_layers(stack, |it| it != table)
    }

    fn in_top_layers(&self, id: StackId, goes_on: impl Fn(TableId) -> bool) -> Cond {
        let (builds, stack) = (&self.model.builds, &self.model.stacks[id]);
        if !stack.is_complete {
            return Cond::ALWAYS;
        }
        if self.writers.is_empty() {
            return Cond::NEVER;
        }
        let layers = stack.layers.iter().take_while(|it| goes_on(it.table));
        builds.any(layers.map(|it| builds.and(it.cond, self.in_table(id, it.table))))
    }

    /// The builds in which a stack may see an override in `table` that the model lacks.
    pub fn in_table(&self, stack: StackId, table: TableId) -> Cond {
        let (model, viewer) = (self.model, self.model.stacks[stack].unit);
        let mut by_table = self.by_table.borrow_mut();
        *by_table.entry((viewer, table)).or_insert_with(|| {
            let seen = self.writers.iter().filter(|it| {
                self.can_write(it.unit, it.is_dependency, table) && self.links(viewer, it.unit)
            });
            model.builds.any(seen.map(|it| it.cond))
        })
    }

    /// The builds in which something was not read in `unit`, or in what it depends on.
    pub fn within_reach(&self, unit: UnitId) -> Cond {
        let seen = self.writers.iter().filter(|it| self.links(unit, it.unit));
        self.model.builds.any(seen.map(|it| it.cond))
    }

    /// Whether a stack that was not read or not understood may list `table`.
    pub fn may_be_stacked(&self, table: TableId) -> bool {
        let model = self.model;
        let unread = self.writers.iter().map(|it| it.unit);
        let refused = (model.refused.iter()).filter(|it| model.builds.possible(it.cond));
        (unread.chain(refused.map(|it| it.unit))).any(|it| self.links(it, model.tables[table].unit))
    }

    fn can_write(&self, unit: UnitId, is_dependency: bool, table: TableId) -> bool {
        let table = &self.model.tables[table];
        match table.shared {
            true => is_dependency || self.links(unit, table.unit),
            false => !is_dependency && unit == table.unit,
        }
    }

    /// Whether `unit` is `other` or depends on it, directly or not.
    fn links(&self, unit: UnitId, other: UnitId) -> bool {
        let dependencies = |id: UnitId| self.model.units[id].dependencies.iter().copied();
        let mut linked = self.linked.borrow_mut();
        (linked
            .entry(unit)
            .or_insert_with(|| closure([unit], dependencies)))
        .contains(&other)
    }

    /// Whether reading it could give a finding that is the workspace's business: it is the
    /// workspace's own, or it can write in a table where it meets something on the workspace's account.
    pub fn concerns(&self, scope: &Scope, users: &TableUsers, it: &Unread) -> bool {
        if scope.is_ours(it.unit) {
            return true;
        }
        scope.is_used(it.unit)
            && (is_dependency(it)
                || may_hold_overrides(it)
                    && users.0.iter().any(|(&table, users)| {
                        let writers = self.writers.iter().map(|it| it.unit);
                        let writers = writers.filter(|&unit| self.can_write(unit, false, table));
                        self.can_write(it.unit, false, table)
                            && (users.iter().copied().chain(writers))
                                .any(|other| scope.owns(&[it.unit, other]))
                    }))
    }
}

/// For each table, the units that stack it or have an override in it.
pub(crate) struct TableUsers(FxHashMap<TableId, FxHashSet<UnitId>>);

impl TableUsers {
    pub fn new(model: &Model) -> Self {
        let mut users: FxHashMap<_, FxHashSet<_>> = (model
            .tables
            .iter()
            .map(|(id, _)| (id, FxHashSet::default())))
        .collect();
        let stacked = (model.stacks.values())
            .flat_map(|it| it.layers.iter().map(|layer| (layer.table, it.unit)));
        for (table, unit) in stacked.chain(model.overrides.values().map(|it| (it.table, it.unit))) {
            users.entry(table).or_default().insert(unit);
        }
        TableUsers(users)
    }
}
