//! Which findings are the workspace's business.

use std::cell::{OnceCell, RefCell};

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};

use overlay_model::{Model, Requested, Unit, UnitId, closure};

use crate::{Finding, Level};

pub(super) struct Scope {
    ours: FxHashSet<UnitId>,
    /// Our units and all that they depend on.
    used: FxHashSet<UnitId>,
    dependents: ArenaMap<UnitId, Vec<UnitId>>,
    brought_together: RefCell<FxHashMap<Vec<UnitId>, bool>>,
    requested: OnceCell<Requested>,
}

impl Scope {
    pub(super) fn new(model: &Model, selected: impl Fn(&Unit) -> bool) -> Self {
        let ours: FxHashSet<UnitId> = (model.units.iter())
            .filter(|(_, unit)| unit.in_workspace && selected(unit))
            .map(|(id, _)| id)
            .collect();
        let used = closure(ours.iter().copied(), |id| {
            model.units[id].dependencies.iter().copied()
        });
        let mut dependents: ArenaMap<UnitId, Vec<UnitId>> = ArenaMap::default();
        for &id in &used {
            for &dependency in &model.units[id].dependencies {
                dependents.entry(dependency).or_default().push(id);
            }
        }
        Scope {
            ours,
            used,
            dependents,
            brought_together: RefCell::default(),
            requested: OnceCell::new(),
        }
    }

    pub(super) fn is_ours(&self, unit: UnitId) -> bool {
        self.ours.contains(&unit)
    }

    pub(super) fn is_used(&self, unit: UnitId) -> bool {
        self.used.contains(&unit)
    }

    pub(super) fn owns_finding(&self, model: &Model, finding: &Finding) -> bool {
        self.owns(&finding.units) || self.chose_features_of(model, finding)
    }

    /// Whether one of `units` is ours, or we use them all and no dependency does.
    pub(super) fn owns(&self, units: &[UnitId]) -> bool {
        if units.is_empty() || units.iter().any(|&unit| self.is_ours(unit)) {
            return true;
        }
        let mut units: Vec<UnitId> = (units.iter().copied())
            .filter(|unit| self.used.contains(unit))
            .collect();
        units.sort_unstable();
        units.dedup();
        units.len() > 1
            && *(self.brought_together.borrow_mut().entry(units))
                .or_insert_with_key(|units| !self.one_dependency_has(units))
    }

    /// Whether our choice of features causes a finding that no dependency has by itself.
    fn chose_features_of(&self, model: &Model, finding: &Finding) -> bool {
        let (builds, units) = (&model.builds, &finding.units);
        let has_the_others = |&unit: &UnitId| {
            let below = closure([unit], |id| model.units[id].dependencies.iter().copied());
            units.iter().all(|it| below.contains(it))
        };
        // We cannot act on a warning about how a dependency treats its own dependencies.
        let is_actionable =
            finding.lint.default_level() == Level::Deny || !units.iter().any(has_the_others);
        let (true, Some(namer)) = (is_actionable, &model.build_namer) else {
            return false;
        };
        let requested = self.requested.get_or_init(|| {
            let members = self.ours.iter().map(|&id| &*model.units[id].package);
            namer.requested(builds, &Vec::from_iter(members))
        });
        builds.possible(builds.and(finding.cond, requested.by_workspace))
            && !builds.possible(builds.and(finding.cond, requested.by_dependency))
    }

    fn one_dependency_has(&self, units: &[UnitId]) -> bool {
        let dependents = |id| self.dependents.get(id).into_iter().flatten().copied();
        let mut holders = closure([units[0]], dependents);
        holders.retain(|&holder| !self.is_ours(holder));
        units[1..].iter().all(|&unit| {
            let above = closure([unit], dependents);
            holders.retain(|holder| above.contains(holder));
            !holders.is_empty()
        })
    }
}
