//! Finds the macros that come from packages which could not be searched.
//!
//! An absent package matters only if one of its macros is used. So in each crate that is built on
//! one, every call, attribute and derive is resolved, as far as it leads towards absent packages:
//!
//! - A macro in an absent package is reported.
//! - So is a procedural macro that is built from one.
//! - A `macro_rules!` is reported if its body invokes a macro that is.

use std::rc::Rc;

use overlay_cargo::{CrateId, PackageId};
use overlay_model::{Cause, Cond, Subject, closure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::dependencies::Dependencies;
use crate::expand::CRATE_PREFIX;
use crate::items::{ItemId, Items, ScopeId, modules, unread};
use crate::limits;
use crate::resolve::{Def, Namespace, Outside, Resolver, search};
use crate::text::imports::NamePath;
use crate::text::invocations::{Form, Invocation, invocations, is_standard};
use crate::text::lexer::words;
use crate::text::outline::Shape;

pub(super) fn report(resolver: &mut Resolver, dependencies: &Dependencies, exposed: &[PackageId]) {
    let absent = dependencies.unsearched(resolver.items);
    if absent.is_empty() {
        return;
    }
    let mut examiner = Examiner {
        on_the_way: dependencies.built_on(resolver.items, &absent),
        resolver,
        absent,
        bodies: FxHashMap::default(),
        destinations: FxHashMap::default(),
        programs: FxHashMap::default(),
    };
    for &package in exposed {
        let items = &mut *examiner.resolver.items;
        if !(items.project.dependencies(package).iter()).any(|it| examiner.on_the_way.contains(it))
        {
            continue;
        }
        for krate in items.project.crates(package, items.tree) {
            examiner.examine_crate(krate);
        }
    }
}

/// Where an invocation may lead.
#[derive(Clone, Default)]
struct Destination {
    /// An absent package, in these builds.
    absent: Option<(PackageId, Cond)>,
    /// A macro that is given as an argument, which only expanding the call will show.
    calls_argument: bool,
}

struct Examiner<'a, 'r, 't> {
    resolver: &'a mut Resolver<'r, 't>,
    absent: FxHashSet<PackageId>,
    /// Those, and the packages that are built from them.
    on_the_way: FxHashSet<PackageId>,
    /// What the body of each `macro_rules!` invokes.
    bodies: FxHashMap<ItemId, Rc<[(Form, NamePath)]>>,
    /// By `macro_rules!` and by the scope of the call, where the names in the body are resolved.
    destinations: FxHashMap<(ItemId, ScopeId), Destination>,
    /// An absent package that each procedural one is built from.
    programs: FxHashMap<PackageId, Option<PackageId>>,
}

impl Examiner<'_, '_, '_> {
    fn examine_crate(&mut self, krate: CrateId) {
        let items = &mut *self.resolver.items;
        let externs = items.project.externs(krate);
        if !(externs.iter().flat_map(|it| &it.package)).any(|it| self.on_the_way.contains(it)) {
            return;
        }
        (items.survey).outline_package(items.project.krate(krate).package);
        modules::open_crate(items, krate);
        for next in 0.. {
            modules::open_where(self.resolver.items, krate, |_, _| true);
            match self.resolver.items.crates[&krate].items.get(next) {
                Some(&id) => self.examine_item(id),
                None => return,
            }
        }
    }

    fn examine_item(&mut self, id: ItemId) {
        let (item, text) = (self.resolver.items.item(id), self.resolver.items.text(id));
        let code = item.proper().of(&text);
        // A call that imports or defines names has to be expanded, and a block that does has to be
        // entered, before the paths in it can be resolved.
        let has_names = ["use", "mod", "macro_rules"].iter().any(|&keyword| {
            code.contains(keyword) && words(&text, item.proper()).any(|it| it == keyword)
        });
        if item.shape == Shape::MacroCall && has_names {
            self.resolver.expand(id);
        }
        let items = &mut *self.resolver.items;
        let span = match item.shape {
            _ if items.is_abandoned(id) => return,
            Shape::MacroCall if !items.is_expanded(id) => item.span,
            Shape::MacroCall
            | Shape::MacroRules
            | Shape::Module
            | Shape::ExternBlock
            | Shape::Use => item.attributes,
            _ if has_names => {
                search::enter_blocks(items, id, |_, span| !invocations(&text, span).is_empty());
                item.attributes
            }
            _ => item.span,
        };
        let mut known = FxHashMap::default();
        for Invocation {
            form, path: span, ..
        } in invocations(&text, span)
        {
            // Only on an item can an attribute be a macro.
            if item.shape == Shape::Statement && item.attributes.contains(span) {
                continue;
            }
            let path = NamePath::read(&text, span);
            let destination = known.entry((form, span.of(&text)));
            let destination =
                destination.or_insert_with(|| self.destination(id, form, &path, true));
            if let Some((package, cond)) = destination.absent {
                let items = &mut *self.resolver.items;
                let kept = items.cfg(id).keeps_token(item.span, span.start);
                let own = items.cond_in_crate(id);
                let (place, cond) = (items.place(id, span), items.builds().all([own, kept, cond]));
                let bang = if form == Form::Call { "!" } else { "" };
                let subject = Subject::MacroCall(format!("{}{bang}", path.last()));
                let package = items.project.package(package);
                let cause = Cause::Absent {
                    packages: vec![package.name.clone()],
                    detail: package.absence.clone(),
                };
                unread::at(items, id, place, (subject, cause)).cond = cond;
                self.resolver.may_define_any_name(id);
            } else if destination.calls_argument
                && item.shape == Shape::MacroCall
                && span == item.name
            {
                self.resolver.expand_fully(id);
            } else if destination.calls_argument && item.shape != Shape::MacroCall {
                search::enter_blocks(self.resolver.items, id, |_, block| block.contains(span));
            }
        }
    }

    /// `is_written` tells whether the path stands in the item `at`, or in a macro that it calls.
    fn destination(
        &mut self,
        at: ItemId,
        form: Form,
        path: &NamePath,
        is_written: bool,
    ) -> Destination {
        let mut destination = Destination {
            absent: None,
            calls_argument: form == Form::Variable,
        };
        if form == Form::Variable || is_from_prelude(self.resolver.items, at, path) {
            return destination;
        }
        let opens = |package| self.on_the_way.contains(&package) && !self.absent.contains(&package);
        let meanings = self
            .resolver
            .resolve_through(at, path, Namespace::Macro, &opens);
        let is_helper = matches!(form, Form::Attribute | Form::Helper) && path.segments.len() == 1;
        if meanings.0.is_empty() && is_written && !is_helper {
            return self.destination_of_unknown(at, form, path);
        }
        for (def, cond) in meanings.0 {
            let found = self.destination_of(at, form, &def);
            destination.calls_argument |= found.calls_argument;
            if let Some((package, own)) = found.absent {
                let builds = self.resolver.items.builds();
                let (_, all) = destination.absent.get_or_insert((package, Cond::NEVER));
                *all = builds.or(*all, builds.and(cond, own));
            }
        }
        destination
    }

    fn destination_of(&mut self, at: ItemId, form: Form, def: &Def) -> Destination {
        let absent = match def {
            &Def::Item(rules) if form == Form::Call => {
                return limits::with_stack(|| self.destination_of_rules(at, rules));
            }
            // Nothing says that this is a macro at all.
            Def::Foreign(it) if it.is_guess && form == Form::Helper => None,
            Def::Foreign(it) => match it.krate {
                Outside::Procedural(package) if self.on_the_way.contains(&package) => {
                    self.absent_below(package)
                }
                Outside::Closed(package) if self.absent.contains(&package) => Some(package),
                _ => None,
            },
            _ => None,
        };
        Destination {
            absent: absent.map(|package| (package, Cond::ALWAYS)),
            calls_argument: false,
        }
    }

    fn absent_below(&mut self, program: PackageId) -> Option<PackageId> {
        let project = &self.resolver.items.project;
        *self.programs.entry(program).or_insert_with(|| {
            let is_on_the_way = |it: &PackageId| self.on_the_way.contains(it);
            let next = |id| {
                project
                    .package(id)
                    .built_from()
                    .into_iter()
                    .filter(is_on_the_way)
            };
            closure([program], next)
                .intersection(&self.absent)
                .copied()
                .min()
        })
    }

    fn destination_of_rules(&mut self, at: ItemId, rules: ItemId) -> Destination {
        let items = &*self.resolver.items;
        let key = (rules, items.scope_of(at));
        if let Some(known) = self.destinations.get(&key) {
            return known.clone();
        }
        // A macro that comes back to itself adds nothing by that.
        self.destinations.insert(key, Destination::default());
        let body = self
            .bodies
            .entry(rules)
            .or_insert_with(|| invoked_by(items, rules))
            .clone();
        let mut destination = Destination::default();
        for (form, path) in body.iter() {
            let inner = self.destination(at, *form, path, false);
            destination.calls_argument |= inner.calls_argument;
            destination.absent = destination.absent.or(inner.absent);
        }
        self.destinations.insert(key, destination.clone());
        destination
    }

    /// A library need not be named after its package, and only its manifest tells. So a path that
    /// leads nowhere may start with the name of a dependency that is closed, or absent.
    fn destination_of_unknown(&mut self, at: ItemId, form: Form, path: &NamePath) -> Destination {
        if self.resolver.learn_library_names(at) {
            return self.destination(at, form, path, true);
        }
        let items = &mut *self.resolver.items;
        let externs = items.project.externs(items.crate_of(at));
        let mut packages = externs.iter().filter_map(|it| Some((it.package?, it.cond)));
        Destination {
            absent: packages.find(|it| self.absent.contains(&it.0)),
            calls_argument: false,
        }
    }
}

/// Whether `path` is the name of a standard macro that nothing imports or defines anew.
fn is_from_prelude(items: &Items, at: ItemId, path: &NamePath) -> bool {
    let [name] = &path.segments[..] else {
        return false;
    };
    let binds = |scope: ScopeId| items.scopes[scope].bindings.contains_key(name);
    is_standard(name)
        && !items.crates[&items.crate_of(at)].macros.contains_key(name)
        && !items.ancestors(items.scope_of(at)).any(binds)
}

/// What the body of the `macro_rules!` at `rules` invokes, each once.
fn invoked_by(items: &Items, rules: ItemId) -> Rc<[(Form, NamePath)]> {
    let (item, text) = (items.item(rules), items.text(rules));
    let number = items.crates.get_index_of(&items.crate_of(rules));
    let home = format!("{CRATE_PREFIX}{}", number.unwrap_or_default());
    let calls_own = item.attributes.of(&text).contains("local_inner_macros");
    let paths = invocations(&text, item.inside()).into_iter().map(|it| {
        let mut path = NamePath::read(&text, it.path);
        if it.is_from_macros_crate {
            path.segments[0] = (*home).into();
        } else if calls_own && it.form == Form::Call && path.segments.len() == 1 {
            path.segments.insert(0, (*home).into());
        }
        (it.form, path)
    });
    indexmap::IndexSet::<_>::from_iter(paths)
        .into_iter()
        .collect()
}
