//! What every lint starts from.

use std::cell::OnceCell;
use std::ffi::OsStr;

use rustc_hash::FxHashSet;

use super::doubt::Doubt;
use super::hiding::{self, Hiding};
use super::scope::Scope;
use super::{Finding, words};
use crate::Lint;
use overlay_model::{
    Cond, Language, Lookup, Model, Override, Place, StackId, TableId, Unit, UnitId, WaiverId,
    WaiverKind,
};

pub(super) struct Context<'m> {
    pub model: &'m Model,
    pub lookup: Lookup<'m>,
    pub scope: Scope,
    /// The waivers that silenced a finding of a lint that has already run.
    pub used_waivers: FxHashSet<WaiverId>,
    /// Whether the solver gave up on one of the front end's questions.
    pub front_end_gave_up: bool,
    hidings: OnceCell<Vec<Hiding>>,
    pub doubt: Doubt<'m>,
}

/// What the meanings of one declaration have in common.
pub(super) fn declaration(it: &Override) -> (UnitId, Place, u32) {
    (it.unit, it.place, it.declaration)
}

pub(super) fn allowed_lint(model: &Model, waiver: WaiverId) -> Option<Lint> {
    match &model.waivers[waiver].kind {
        WaiverKind::Allow(name) => Lint::from_name(name),
        WaiverKind::Hides(_) => None,
    }
}

impl<'m> Context<'m> {
    pub fn new(model: &'m Model, selected: impl Fn(&Unit) -> bool) -> Self {
        Context {
            model,
            lookup: Lookup::new(model),
            scope: Scope::new(model, selected),
            used_waivers: FxHashSet::default(),
            front_end_gave_up: model.builds.has_given_up(),
            hidings: OnceCell::new(),
            doubt: Doubt::new(model),
        }
    }

    pub fn hidings(&self) -> &[Hiding] {
        self.hidings.get_or_init(|| hiding::find(self))
    }

    /// Orders places by path, whatever order their files were read in.
    pub fn order(&self, place: Place) -> (&'m OsStr, u32) {
        (self.model.files[place.file].path.as_os_str(), place.start)
    }

    pub fn text(&self, place: Place) -> &'m str {
        &self.model.files[place.file].text[place.range()]
    }

    pub fn unit_name(&self, unit: UnitId) -> &'m str {
        &self.model.units[unit].name
    }

    /// Chooses words by language.
    pub fn say<T>(&self, rust: T, julia: T) -> T {
        match self.model.language {
            Language::Rust => rust,
            Language::Julia => julia,
        }
    }

    pub fn allows(&self, waiver: WaiverId, lint: Lint) -> bool {
        self.lint_allowed_by(waiver) == Some(lint)
    }

    pub fn lint_allowed_by(&self, waiver: WaiverId) -> Option<Lint> {
        allowed_lint(self.model, waiver)
    }

    fn stack_allows(&self, stack: StackId, lint: Lint) -> bool {
        self.any_allows(&self.model.stacks[stack].waivers, lint)
    }

    pub fn any_allows(&self, waivers: &[WaiverId], lint: Lint) -> bool {
        waivers.iter().any(|&waiver| self.allows(waiver, lint))
    }

    pub fn says_hides(&self, it: &Override, table: TableId) -> bool {
        it.waivers.iter().any(|&waiver| {
            matches!(&self.model.waivers[waiver].kind, WaiverKind::Hides(tables) if tables.contains(&table))
        })
    }

    /// Completes a finding that is true in each of several stacks, under each one's condition.
    /// One of them, ours if possible, stands for all in saying whose it is and in which build.
    /// A stack's `allow` speaks for that stack alone.
    pub fn in_stacks(&self, mut finding: Finding, cases: &[(StackId, Cond)]) -> Finding {
        let stacks = &self.model.stacks;
        let Some(lead) = self.lead_stack(finding.lint, cases) else {
            return finding;
        };
        let of_lead = cases.iter().filter(|&&(stack, _)| stack == lead);
        let conds: Vec<Cond> = of_lead.map(|&(_, cond)| cond).collect();
        finding.cond = self.model.builds.any(conds);
        let lead = &stacks[lead];
        let out_of_reach = !finding.units.iter().any(|&unit| self.scope.is_ours(unit));
        if out_of_reach && self.scope.is_ours(lead.unit) {
            // The stack is the only place that the user can edit.
            finding = finding.label(lead.place, "in this stack");
            finding.labels.rotate_right(1);
        }
        finding = finding.involving(lead.unit, &lead.waivers);
        let mut names = Vec::new();
        for &(stack, _) in cases {
            match self.stack_allows(stack, finding.lint) {
                true => finding.narrowed_by.extend(&stacks[stack].waivers),
                false => names.push(stacks[stack].path.as_str()),
            }
        }
        names.sort_unstable();
        names.dedup();
        let plural = if names.len() == 1 { "" } else { "s" };
        finding.note(format!("in the stack{plural} {}", words::list(&names)))
    }

    pub fn lead_stack(&self, lint: Lint, cases: &[(StackId, Cond)]) -> Option<StackId> {
        let stacks = cases.iter().map(|&(stack, _)| stack);
        stacks.min_by_key(|&id| {
            let stack = &self.model.stacks[id];
            (
                self.stack_allows(id, lint),
                !self.scope.is_ours(stack.unit),
                &stack.path,
            )
        })
    }
}
