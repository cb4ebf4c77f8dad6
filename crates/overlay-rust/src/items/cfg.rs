//! Turns `cfg` predicates into build conditions.

use overlay_cargo::{CrateId, Project};
use overlay_model::{Cause, Cond, Subject};

use super::Items;
use super::unread::Log;
use crate::sources::{SourceId, Sources};
use crate::text::Span;
use crate::text::attributes::{self, Attribute, Predicate};
use crate::text::branches::Branch;

/// Reads the predicates in one text, as one crate means them.
pub struct Cfg<'a> {
    project: &'a mut Project,
    unread: &'a mut Log,
    sources: &'a Sources,
    krate: CrateId,
    source: SourceId,
}

impl<'a> Cfg<'a> {
    pub fn new(items: &'a mut Items, krate: CrateId, source: SourceId) -> Self {
        Cfg {
            project: &mut items.project,
            unread: &mut items.unread,
            sources: &items.sources,
            krate,
            source,
        }
    }

    /// The builds in which `attributes` keep their item.
    pub fn keeps(&mut self, attributes: &[Attribute]) -> Cond {
        let mut cond = Cond::ALWAYS;
        for attribute in attributes {
            let keeps = match attribute.name {
                "cfg" => self.predicate(attribute.arguments),
                "test" | "bench" => self.project.option(self.krate, "test", None),
                _ => continue,
            };
            let applies = self.applies(attribute);
            let builds = self.project.builds();
            cond = builds.and(cond, builds.or(!applies, keeps));
        }
        cond
    }

    /// The builds in which the `cfg_attr`s round an attribute let it through.
    pub fn applies(&mut self, attribute: &Attribute) -> Cond {
        let predicates = attribute.predicates.iter();
        let conds: Vec<Cond> = predicates.map(|&it| self.predicate(it)).collect();
        self.project.builds().all(conds)
    }

    /// The builds in which the attributes inside `span` keep its token at `offset`.
    pub fn keeps_token(&mut self, span: Span, offset: u32) -> Cond {
        let guards = attributes::guards(&self.sources[self.source].text, span, offset);
        let around = self.keeps(&guards.around);
        let within = guards.within.map_or(Cond::ALWAYS, |it| self.applies(&it));
        self.project.builds().and(around, within)
    }

    /// Each branch's content, with the builds that take it.
    pub fn branches(&mut self, branches: &[Branch]) -> Vec<(Span, Cond)> {
        let mut remaining = Cond::ALWAYS;
        let conds = branches.iter().map(|branch| {
            let holds = branch.predicate.map(|it| self.predicate(it));
            let (holds, builds) = (holds.unwrap_or(Cond::ALWAYS), self.project.builds());
            let taken = builds.and(remaining, holds);
            remaining = builds.and(remaining, !holds);
            (branch.content, taken)
        });
        conds.collect()
    }

    /// One that cannot be read is reported, and may hold or not.
    pub fn predicate(&mut self, span: Span) -> Cond {
        match Predicate::read(&self.sources[self.source].text, span) {
            Ok(predicate) => self.lower(&predicate),
            Err(error) => {
                let place = self.sources.place(self.source, error.span);
                let what = (Subject::Condition, Cause::Syntax(error.message));
                self.unread.add(self.krate, place, Cond::ALWAYS, what);
                self.project.builds().new_switch().on()
            }
        }
    }

    fn lower(&mut self, predicate: &Predicate) -> Cond {
        match predicate {
            Predicate::Option { name, value } => {
                self.project.option(self.krate, name, value.as_deref())
            }
            Predicate::Not(inner) => !self.lower(inner),
            Predicate::All(parts) | Predicate::Any(parts) => {
                let parts: Vec<Cond> = parts.iter().map(|part| self.lower(part)).collect();
                match predicate {
                    Predicate::All(_) => self.project.builds().all(parts),
                    _ => self.project.builds().any(parts),
                }
            }
        }
    }
}

/// Rules out the builds that `compile_error!` forbids. A guard that would leave its crate no build
/// at all only marks unfinished code, and is ignored so that the crate's findings do not vanish.
pub fn enforce_guards(items: &mut Items) {
    let mut clauses = Vec::new();
    for (&id, krate) in items.crates.iter().filter(|it| !it.1.guards.is_empty()) {
        let present = items.project.present(id);
        let (builds, mut guards) = (items.project.builds(), krate.guards.clone());
        if !builds.possible(builds.and(present, !builds.any(guards.iter().copied()))) {
            let mut left = present;
            guards.retain(|&forbidden| {
                let narrowed = builds.and(left, !forbidden);
                let leaves_a_build = builds.possible(narrowed);
                left = if leaves_a_build { narrowed } else { left };
                leaves_a_build
            });
        }
        // With a clause for each, a question about one guard's features touches no other guard.
        clauses.extend(guards.into_iter().map(|forbidden| [!present, !forbidden]));
    }
    clauses.iter().for_each(|it| items.builds().require_any(it));
}
