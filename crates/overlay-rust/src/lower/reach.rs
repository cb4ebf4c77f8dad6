//! Whether rustc loads a registering crate where a stack is compiled. It loads only the
//! dependencies that a crate's source names, and those that they name.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowering;
use crate::crates::{Def, EntryId, KrateId, Namespace};
use crate::limits;
use crate::text::imports::{Name, NamePath};
use crate::text::lexer::{Kind, flat, unraw};
use crate::text::outline::Shape;
use overlay_cargo::CrateId;
use overlay_model::{Cond, Reach};

#[derive(Default)]
struct Routes {
    /// The builds in which one crate depends on another, and those in which it loads it.
    known: FxHashMap<(CrateId, CrateId), (Cond, Cond)>,
    named: FxHashMap<(CrateId, Name), Cond>,
}

impl Lowering<'_> {
    pub(super) fn lower_reach(&mut self) {
        let mut routes = Routes::default();
        for guests in self.guests.values_mut() {
            guests.sort_unstable();
            guests.dedup();
        }
        for (stack, krate) in std::mem::take(&mut self.stacks.krates) {
            let guests = self.model.stacks[stack]
                .layers
                .iter()
                .filter_map(|layer| self.guests.get(&layer.table));
            let mut guests: Vec<KrateId> = guests
                .flatten()
                .copied()
                .filter(|&guest| guest != krate)
                .collect();
            guests.sort_unstable();
            guests.dedup();
            for guest in guests {
                let (from, to) = (self.crates.krates[krate].id, self.crates.krates[guest].id);
                let (depends, loaded) = self.route(&mut routes, from, to);
                let (is_depended_on, _) = self.route(&mut routes, to, from);
                let reach = Reach {
                    unit: self.unit(to),
                    loaded,
                    related: self.builds().or(depends, is_depended_on),
                };
                self.model.stacks[stack].reach.push(reach);
            }
        }
    }

    fn route(&mut self, routes: &mut Routes, from: CrateId, to: CrateId) -> (Cond, Cond) {
        if from == to {
            return (Cond::ALWAYS, Cond::ALWAYS);
        }
        if let Some(&known) = routes.known.get(&(from, to)) {
            return known;
        }
        // A cycle of dev-dependencies that comes back here adds nothing.
        let (mut depends, mut loads) = *routes
            .known
            .entry((from, to))
            .or_insert((Cond::NEVER, Cond::NEVER));
        for (dependency, name, cond) in self.dependencies(from) {
            let (further, loaded) = limits::with_stack(|| self.route(routes, dependency, to));
            depends = self.builds().or(depends, self.builds().and(cond, further));
            if loaded != Cond::NEVER {
                let named = *routes
                    .named
                    .entry((from, name.clone()))
                    .or_insert_with(|| self.names_crate(from, &name, dependency));
                loads = self
                    .builds()
                    .or(loads, self.builds().all([cond, named, loaded]));
            }
        }
        routes.known.insert((from, to), (depends, loads));
        (depends, loads)
    }

    /// The libraries that `krate` depends on and that have been read.
    pub(super) fn dependencies(&mut self, krate: CrateId) -> Vec<(CrateId, Name, Cond)> {
        let (project, tree) = (&mut self.crates.project, self.crates.tree);
        let externs = project.externs(krate);
        let read = externs.iter().filter_map(|it| {
            let package = it.package.filter(|&package| project.is_open(package))?;
            Some((
                project.library(package, tree)?,
                it.name.as_str().into(),
                it.cond,
            ))
        });
        read.collect()
    }

    /// The builds in which the source of `krate` names its `dependency`, which it knows as `name`.
    fn names_crate(&mut self, krate: CrateId, name: &str, dependency: CrateId) -> Cond {
        let (krate, dependency) = (self.crates.krate(krate), self.crates.krate(dependency));
        let root = Def::Module(self.crates.krates[dependency].root);
        let (mut named, mut words, mut seen) =
            (Cond::NEVER, vec![Name::from(name)], FxHashSet::default());
        while let Some(word) = words.pop() {
            for entry in self.crates.entries_with(krate, &word) {
                let shape = self.crates.item(entry).shape;
                let written = match *word == *name {
                    true => self.starts_path(entry, name),
                    false => Cond::ALWAYS,
                };
                if written == Cond::NEVER {
                    continue;
                }
                // A macro names the crate wherever it is called.
                if shape == Shape::MacroRules {
                    words.extend(seen.insert(entry).then(|| self.crates.name(entry).into()));
                    continue;
                }
                let meanings = self
                    .crates
                    .resolve(entry, &NamePath::single(name), Namespace::Type)
                    .0;
                if shape == Shape::ExternCrate || meanings.iter().any(|(def, _)| *def == root) {
                    let cond = self.crates.cond_in_crate(entry);
                    named = self.builds().or(named, self.builds().and(cond, written));
                }
                if named == Cond::ALWAYS {
                    return named;
                }
            }
        }
        named
    }

    /// The builds of `entry` in which one of its paths starts with `name`.
    fn starts_path(&mut self, entry: EntryId, name: &str) -> Cond {
        let (item, text) = (self.crates.item(entry), self.crates.text(entry));
        let shape = item.shape;
        let span = if shape == Shape::Module {
            item.attributes
        } else {
            item.span
        };
        let tokens: Vec<_> = flat(&text, span).collect();
        let is_colon = |index: usize| {
            tokens
                .get(index)
                .is_some_and(|it| it.kind == Kind::Punct(b':'))
        };
        let word = |index: usize| {
            tokens
                .get(index)
                .filter(|it| it.kind == Kind::Word)
                .map(|it| unraw(it.span.of(&text)))
        };
        let starts = (0..tokens.len())
            .filter(|&index| word(index) == Some(name))
            .filter(|&index| {
                let before = |steps: usize| index.wrapping_sub(steps);
                let is_member = is_colon(before(1))
                    && is_colon(before(2))
                    && word(before(3)).is_some_and(|it| !crate::text::skip::is_reserved(it));
                let is_imported =
                    shape == Shape::Use || matches!(word(before(1)), Some("use" | "crate"));
                !is_member
                    && word(before(1)) != Some("as")
                    && (is_imported || is_colon(index + 1) && is_colon(index + 2))
            });
        let mut written = Cond::NEVER;
        for index in starts {
            let kept = self
                .crates
                .cond_of_token(entry, span, tokens[index].span.start);
            written = self.builds().or(written, kept);
            if written == Cond::ALWAYS {
                break;
            }
        }
        written
    }
}
