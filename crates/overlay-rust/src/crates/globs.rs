//! Looks a name up through glob imports, which pass on only what their module may see.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Crates, Def, EntryId, Foreign, Meanings, Namespace, ScopeId};
use crate::limits;
use crate::text::imports::NamePath;
use crate::text::lexer::Cursor;
use overlay_model::Cond;

/// The innermost scope round all the modules that a name passes through; `None` across crates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Viewer(pub Option<ScopeId>);

#[derive(Default)]
pub(super) struct Globs {
    resolved: Vec<(EntryId, Def, Cond)>,
    unresolved: Vec<(EntryId, NamePath)>,
    /// The generation in which the unresolved ones were last tried.
    tried: Option<u32>,
    /// One of those may lead into text that could not be read.
    is_doubtful: bool,
}

impl Globs {
    pub(super) fn add(&mut self, entry: EntryId, path: NamePath) {
        self.unresolved.push((entry, path));
        self.tried = None;
    }
}

impl Crates<'_> {
    pub(super) fn in_module(
        &mut self,
        scope: ScopeId,
        name: &str,
        namespace: Namespace,
    ) -> Meanings {
        let (mut meanings, remaining) = self.by_name(scope, name, namespace, None);
        let globs = &self.scopes[scope].globs;
        if remaining == Cond::NEVER || globs.resolved.is_empty() && globs.unresolved.is_empty() {
            return meanings;
        }
        let key = (scope, name.into(), namespace);
        let globbed = match self.names.globbed.get(&key) {
            Some((known, generation)) if *generation == self.names.generation => known.clone(),
            _ => {
                let generation = self.names.generation;
                let found = limits::with_stack(|| self.through_globs(scope, name, namespace));
                self.names.globbed.insert(key, (found.clone(), generation));
                found
            }
        };
        meanings.or_else(self.builds(), globbed);
        meanings
    }

    fn through_globs(&mut self, start: ScopeId, name: &str, namespace: Namespace) -> Meanings {
        let mut meanings = Meanings::default();
        let mut reached: FxHashMap<(ScopeId, Viewer), Cond> = FxHashMap::default();
        let mut pending = VecDeque::from([(start, Viewer(Some(start)), Cond::ALWAYS)]);
        while let Some((scope, outer, cond)) = pending.pop_front() {
            self.resolve_globs(scope);
            if self.scopes[scope].globs.is_doubtful {
                meanings.add(self.builds(), Meanings::always(Def::Unknown), cond);
            }
            let viewer = self.widened(outer, scope);
            for (entry, target, own) in self.scopes[scope].globs.resolved.clone() {
                if !self.is_visible(entry, outer) {
                    continue;
                }
                let cond = self.builds().and(cond, own);
                let found = match target {
                    Def::Module(target) if target == start => continue,
                    // A module sees all that those round it do, so their answers serve it too.
                    Def::Module(target)
                        if scope == start && self.ancestors(start).any(|it| it == target) =>
                    {
                        self.in_module(target, name, namespace)
                    }
                    Def::Module(target) => {
                        let known = reached.entry((target, viewer)).or_insert(Cond::NEVER);
                        if *known != Cond::NEVER && self.builds().implies(cond, *known) {
                            continue;
                        }
                        *known = self.builds().or(*known, cond);
                        let (found, remaining) =
                            self.by_name(target, name, namespace, Some(viewer));
                        if remaining != Cond::NEVER {
                            pending.push_back((target, viewer, self.builds().and(cond, remaining)));
                        }
                        found
                    }
                    Def::Foreign(foreign) => {
                        let guess = Def::Foreign(Rc::new(Foreign {
                            is_guess: true,
                            ..Foreign::clone(&foreign)
                        }));
                        self.member(&guess, name, namespace)
                    }
                    Def::Overlay => self.member(&target, name, namespace),
                    _ => continue,
                };
                meanings.add(self.builds(), found, cond);
            }
        }
        meanings
    }

    /// One glob's path may start with a name that another brings, so this repeats while any succeeds.
    fn resolve_globs(&mut self, scope: ScopeId) {
        while self.scopes[scope].globs.tried != Some(self.names.generation) {
            self.scopes[scope].globs.tried = Some(self.names.generation);
            let (mut failed, mut is_doubtful) = (Vec::new(), false);
            let unresolved = std::mem::take(&mut self.scopes[scope].globs.unresolved);
            if unresolved.is_empty() {
                return;
            }
            for (entry, path) in unresolved {
                let targets = self.resolve_as(entry, &path, Namespace::Type, true);
                if targets.0.iter().all(|(def, _)| def.is_doubtful()) {
                    is_doubtful |= !targets.0.is_empty();
                    failed.push((entry, path));
                    continue;
                }
                let own = self.cond(entry);
                for (def, cond) in targets.0 {
                    let cond = self.builds().and(own, cond);
                    self.scopes[scope].globs.resolved.push((entry, def, cond));
                }
                self.names.forget_failures();
            }
            self.scopes[scope].globs.unresolved.extend(failed);
            self.scopes[scope].globs.is_doubtful = is_doubtful;
        }
    }

    fn widened(&self, viewer: Viewer, scope: ScopeId) -> Viewer {
        let common = |seen: ScopeId| {
            self.ancestors(seen)
                .find(|&outer| self.ancestors(scope).any(|it| it == outer))
        };
        Viewer(viewer.0.and_then(common))
    }

    pub fn is_visible_from(&mut self, entry: EntryId, scope: ScopeId) -> bool {
        self.is_visible(entry, Viewer(Some(scope)))
    }

    pub(super) fn is_visible(&mut self, entry: EntryId, viewer: Viewer) -> bool {
        let (text, scope) = (self.text(entry), self.scope_of(entry));
        let mut cursor = Cursor::new(&text, self.item(entry).visibility);
        let limit = match (cursor.eat_word("pub"), cursor.eat_group()) {
            (true, None) => return true,
            (false, _) => self.module_around(scope),
            (true, Some(group)) => {
                let mut inside = cursor.enter(group);
                inside.eat_word("in");
                match self
                    .resolve_as(
                        entry,
                        &NamePath::read(&text, inside.rest()),
                        Namespace::Type,
                        true,
                    )
                    .0[..]
                {
                    [(Def::Module(limit), _), ..] => limit,
                    _ => return true,
                }
            }
        };
        viewer
            .0
            .is_some_and(|viewer| self.ancestors(viewer).any(|it| it == limit))
    }
}
