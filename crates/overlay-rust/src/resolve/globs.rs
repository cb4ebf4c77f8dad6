//! Looks a name up through glob imports, which pass on only what their module may see.
//!
//! This is a breadth-first search over modules. It goes on through a module only for the builds in
//! which that module does not have the name itself, and comes back to one only with new builds.

use std::collections::VecDeque;

use overlay_model::Cond;
use rustc_hash::FxHashMap;

use super::{Def, Meanings, Namespace, Resolver};
use crate::items::{ItemId, Items, ScopeId};
use crate::limits;
use crate::text::imports::{Name, NamePath};
use crate::text::lexer::Cursor;

/// The innermost scope round all the modules that a name passes through; `None` across crates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Viewer(Option<ScopeId>);

impl Viewer {
    fn through(self, items: &Items, scope: ScopeId) -> Viewer {
        let common = |seen| items.ancestors(seen).find(|&it| items.is_within(scope, it));
        Viewer(self.0.and_then(common))
    }
}

#[derive(Default)]
pub(super) struct Globs {
    of_scope: FxHashMap<ScopeId, ScopeGlobs>,
    /// Each answer holds for one revision.
    answers: FxHashMap<(ScopeId, Name, Namespace), (Meanings, u32)>,
}

#[derive(Default)]
struct ScopeGlobs {
    resolved: Vec<(ItemId, Def, Cond)>,
    unresolved: Vec<(ItemId, NamePath)>,
    /// The revision in which the unresolved ones were last tried.
    tried: Option<u32>,
    /// One of those may lead into text that could not be read.
    is_doubtful: bool,
}

/// `None` if `scope` has no globs.
pub(super) fn look_up(
    resolver: &mut Resolver,
    scope: ScopeId,
    name: &str,
    namespace: Namespace,
) -> Option<Meanings> {
    let globs = globs_of(resolver, scope);
    if globs.resolved.is_empty() && globs.unresolved.is_empty() {
        return None;
    }
    let (key, revision) = ((scope, name.into(), namespace), resolver.items.revision);
    if let Some((known, _)) = (resolver.known.globs.answers.get(&key)).filter(|it| it.1 == revision)
    {
        return Some(known.clone());
    }
    let found = limits::with_stack(|| search(resolver, scope, name, namespace));
    let answers = &mut resolver.known.globs.answers;
    answers.insert(key, (found.clone(), revision));
    Some(found)
}

fn globs_of<'a>(resolver: &'a mut Resolver, scope: ScopeId) -> &'a mut ScopeGlobs {
    let globs = resolver.known.globs.of_scope.entry(scope).or_default();
    let new = &mut resolver.items.scopes[scope].new_globs;
    if !new.is_empty() {
        globs.unresolved.append(new);
        globs.tried = None;
    }
    globs
}

fn search(resolver: &mut Resolver, start: ScopeId, name: &str, namespace: Namespace) -> Meanings {
    let mut meanings = Meanings::default();
    let mut reached: FxHashMap<(ScopeId, Viewer), Cond> = FxHashMap::default();
    let mut pending = VecDeque::from([(start, Viewer(Some(start)), Cond::ALWAYS)]);
    while let Some((scope, outer, cond)) = pending.pop_front() {
        resolve_paths(resolver, scope);
        if globs_of(resolver, scope).is_doubtful {
            meanings.add(resolver.builds(), Meanings::always(Def::Unknown), cond);
        }
        let viewer = outer.through(resolver.items, scope);
        for (import, target, own) in globs_of(resolver, scope).resolved.clone() {
            if !is_visible(resolver, import, outer) {
                continue;
            }
            let cond = resolver.builds().and(cond, own);
            let found = match target {
                Def::Module(target) if target == start => continue,
                // A module sees all that those round it do, so their answers serve it too.
                Def::Module(target)
                    if scope == start && resolver.items.is_within(start, target) =>
                {
                    resolver.in_module(target, name, namespace)
                }
                Def::Module(target) => {
                    let known = reached.entry((target, viewer)).or_insert(Cond::NEVER);
                    if *known != Cond::NEVER && resolver.builds().implies(cond, *known) {
                        continue;
                    }
                    *known = resolver.builds().or(*known, cond);
                    let (found, remaining) =
                        resolver.by_name(target, name, namespace, Some(viewer));
                    if remaining != Cond::NEVER {
                        pending.push_back((target, viewer, resolver.builds().and(cond, remaining)));
                    }
                    found
                }
                Def::Foreign(_) | Def::Overlay => {
                    resolver.member(&target.globbed(), name, namespace)
                }
                _ => continue,
            };
            meanings.add(resolver.builds(), found, cond);
        }
    }
    meanings
}

/// One glob's path may start with a name that another brings, so this repeats while any succeeds.
fn resolve_paths(resolver: &mut Resolver, scope: ScopeId) {
    loop {
        let revision = Some(resolver.items.revision);
        let globs = globs_of(resolver, scope);
        if std::mem::replace(&mut globs.tried, revision) == revision || globs.unresolved.is_empty()
        {
            return;
        }
        let (mut failed, mut is_doubtful) = (Vec::new(), false);
        for (import, path) in std::mem::take(&mut globs.unresolved) {
            let targets = resolver.resolve_as(import, &path, Namespace::Type, true);
            if targets.is_doubtful() {
                is_doubtful |= !targets.0.is_empty();
                failed.push((import, path));
                continue;
            }
            let own = resolver.items.cond(import);
            for (def, cond) in targets.0 {
                let cond = resolver.builds().and(own, cond);
                globs_of(resolver, scope).resolved.push((import, def, cond));
            }
            resolver.items.revision += 1;
        }
        let globs = globs_of(resolver, scope);
        globs.unresolved.extend(failed);
        globs.is_doubtful = is_doubtful;
    }
}

pub fn is_visible_from(resolver: &mut Resolver, item: ItemId, scope: ScopeId) -> bool {
    is_visible(resolver, item, Viewer(Some(scope)))
}

pub(super) fn is_visible(resolver: &mut Resolver, item: ItemId, viewer: Viewer) -> bool {
    let text = resolver.items.text(item);
    let mut cursor = Cursor::new(&text, resolver.items.item(item).visibility);
    let limit = match (cursor.eat_word("pub"), cursor.eat_group()) {
        (true, None) => return true,
        (false, _) => resolver.items.module_around(resolver.items.scope_of(item)),
        (true, Some(group)) => {
            let mut inside = cursor.enter(group);
            inside.eat_word("in");
            let path = NamePath::read(&text, inside.rest());
            match resolver.resolve_as(item, &path, Namespace::Type, true).0[..] {
                [(Def::Module(limit), _), ..] => limit,
                _ => return true,
            }
        }
    };
    (viewer.0).is_some_and(|viewer| resolver.items.is_within(viewer, limit))
}
