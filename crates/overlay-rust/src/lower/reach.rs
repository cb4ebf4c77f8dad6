//! Whether rustc loads a registering crate where a stack is compiled. It loads only the
//! dependencies that a crate's source names, and those that they name.

use std::collections::BTreeSet;

use overlay_cargo::CrateId;
use overlay_model::{Cond, Place, Reach, StackId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::overrides::Guests;
use crate::items::{ItemId, Items, modules};
use crate::limits;
use crate::resolve::{Def, search};
use crate::text::imports::{Name, NamePath};
use crate::text::lexer::{Kind, flat, unraw};
use crate::text::outline::Shape;
use crate::text::skip;

pub fn lower(cx: &mut Context, stacks: &[(StackId, CrateId)], guests: &Guests) {
    let mut routes = Routes::default();
    for &(stack, home) in stacks {
        let layers = cx.model.stacks[stack].layers.iter();
        let guests = layers.filter_map(|it| guests.get(&it.table)).flatten();
        for &guest in BTreeSet::from_iter(guests.filter(|&&it| it != home)) {
            let (there, back) = (routes.get(cx, home, guest), routes.get(cx, guest, home));
            let reach = Reach {
                unit: cx.unit(guest),
                loaded: there.loads,
                related: cx.or(there.depends, back.depends),
            };
            cx.model.stacks[stack].reach.push(reach);
        }
    }
}

/// The builds in which one crate depends on another, directly or not, and those in which it loads it.
#[derive(Clone, Copy)]
pub struct Route {
    depends: Cond,
    pub loads: Cond,
}

/// A depth-first search of the dependency graph that remembers its results.
#[derive(Default)]
pub struct Routes {
    known: FxHashMap<(CrateId, CrateId), Route>,
    named: FxHashMap<(CrateId, Name), Cond>,
    /// Text that does not count as naming a crate, in order.
    left_out: Vec<Place>,
}

impl Routes {
    /// The routes that there would be without the text at `left_out`.
    pub fn without(mut left_out: Vec<Place>) -> Self {
        left_out.sort_unstable();
        Routes {
            left_out,
            ..Routes::default()
        }
    }

    pub fn get(&mut self, cx: &mut Context, from: CrateId, to: CrateId) -> Route {
        if let Some(&known) = self.known.get(&(from, to)) {
            return known;
        }
        if from == to {
            let (depends, loads) = (Cond::ALWAYS, Cond::ALWAYS);
            return Route { depends, loads };
        }
        let (mut depends, mut loads) = (Cond::NEVER, Cond::NEVER);
        // A cycle of dev-dependencies that comes back here adds nothing.
        self.known.insert((from, to), Route { depends, loads });
        for (dependency, name, cond) in dependencies(&mut cx.items, from) {
            let further = limits::with_stack(|| self.get(cx, dependency, to));
            depends = cx.or(depends, cx.and(cond, further.depends));
            if further.loads != Cond::NEVER {
                let named = self.named.entry((from, name.clone()));
                let named = *named
                    .or_insert_with(|| names_crate(cx, from, (&name, dependency), &self.left_out));
                loads = cx.or(loads, cx.builds().all([cond, named, further.loads]));
            }
        }
        self.known.insert((from, to), Route { depends, loads });
        Route { depends, loads }
    }
}

/// The libraries that `krate` depends on and that have been read, with its names for them.
pub fn dependencies(items: &mut Items, krate: CrateId) -> Vec<(CrateId, Name, Cond)> {
    let externs = items.project.externs(krate);
    let read = externs.iter().filter_map(|it| {
        let package = it.package.filter(|&it| items.project.is_open(it))?;
        let library = items.project.library(package, items.tree)?;
        Some((library, it.name.as_str().into(), it.cond))
    });
    read.collect()
}

/// The builds in which the source of `krate` names its `dependency`, which it knows as `name`.
fn names_crate(
    cx: &mut Context,
    krate: CrateId,
    (name, dependency): (&str, CrateId),
    left_out: &[Place],
) -> Cond {
    modules::open_crate(&mut cx.items, krate);
    let root = Def::Module(modules::open_crate(&mut cx.items, dependency));
    let (mut named, mut words, mut seen) =
        (Cond::NEVER, vec![Name::from(name)], FxHashSet::default());
    while let Some(word) = words.pop() {
        for id in search::items_with(&mut cx.resolver(), krate, &word) {
            let shape = cx.items.item(id).shape;
            let written = match *word == *name {
                true => starts_path(&mut cx.items, id, name, left_out),
                false => Cond::ALWAYS,
            };
            if written == Cond::NEVER {
                continue;
            }
            // A macro names the crate wherever it is called.
            if shape == Shape::MacroRules {
                words.extend(seen.insert(id).then(|| cx.items.name(id).into()));
                continue;
            }
            let meanings = cx.resolve_type(id, &NamePath::single(name)).0;
            if shape == Shape::ExternCrate || meanings.iter().any(|(def, _)| *def == root) {
                let cond = cx.items.cond_in_crate(id);
                named = cx.or(named, cx.and(cond, written));
            }
            if named == Cond::ALWAYS {
                return named;
            }
        }
    }
    named
}

/// The builds of the item `id` in which one of its paths starts with `name`.
fn starts_path(items: &mut Items, id: ItemId, name: &str, left_out: &[Place]) -> Cond {
    let (item, text) = (items.item(id), items.text(id));
    let span = match item.shape {
        Shape::Module => item.attributes,
        _ => item.span,
    };
    let tokens: Vec<_> = flat(&text, span).collect();
    let is_colon = |at: usize| {
        tokens
            .get(at)
            .is_some_and(|it| it.kind == Kind::Punct(b':'))
    };
    let word = |at: usize| {
        let word = tokens.get(at).filter(|it| it.kind == Kind::Word)?;
        Some(unraw(word.span.of(&text)))
    };
    let mut written = Cond::NEVER;
    for at in (0..tokens.len()).filter(|&at| word(at) == Some(name)) {
        let place = items.place(id, tokens[at].span);
        let earlier = &left_out
            [..left_out.partition_point(|it| (it.file, it.start) <= (place.file, place.start))];
        if earlier.last().is_some_and(|it| it.contains(place)) {
            continue;
        }
        let before = |steps: usize| at.wrapping_sub(steps);
        let is_member = is_colon(before(1))
            && is_colon(before(2))
            && word(before(3)).is_some_and(|it| !skip::is_reserved(it));
        let is_imported =
            item.shape == Shape::Use || matches!(word(before(1)), Some("use" | "crate"));
        let is_path = is_imported || is_colon(at + 1) && is_colon(at + 2);
        if is_path && !is_member && word(before(1)) != Some("as") && written != Cond::ALWAYS {
            let kept = items.cfg(id).keeps_token(span, tokens[at].span.start);
            written = items.builds().or(written, kept);
        }
    }
    written
}
