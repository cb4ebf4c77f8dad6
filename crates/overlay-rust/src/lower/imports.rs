//! Which `use` items the paths in attributes go through, so that a fix leaves none unused.
//!
//! 1. Find the paths that a fix could change. Only their crates are looked at.
//! 2. Follow each path in those crates' attributes through the imports that it needs.
//! 3. Ordinary code is not resolved, so an import may be removed only if its name has no
//!    [`mentions`] elsewhere in the package.
//! 4. A dependency that only those paths name is entered too, since rustc would cease to load it.

mod mentions;

use std::ops::Range;

use indexmap::IndexMap;
use overlay_cargo::{CrateId, CrateKind};
use overlay_model::{
    Cond, Import, ImportUse, Place, Removal, UnitId, WaiverId, WaiverKind, closure,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::reach::{self, Routes};
use crate::discover::Site;
use crate::items::{ItemId, ScopeId, ScopeKind};
use crate::resolve::{Def, Namespace};
use crate::text::Span;
use crate::text::attributes::{self, split_at_commas};
use crate::text::imports::{self, NamePath};
use crate::text::lexer::{Cursor, Kind};
use crate::text::outline::Shape;

/// A `use` item, and a position among its imports.
type ImportKey = (ItemId, usize);

/// An import by which a segment of a path may be in scope.
#[derive(Clone)]
struct PossibleImport {
    import: ImportKey,
    /// What the import names, where the search goes on.
    path: NamePath,
    namespace: Namespace,
    /// If not, another import brings the same name.
    is_certain: bool,
}

pub fn lower(cx: &mut Context, sites: &[Site]) {
    let changeable = changeable_paths(cx);
    let units = FxHashSet::from_iter(changeable.iter().map(|it| it.0));
    let crates = cx.units.iter().filter(|it| units.contains(it.1));
    let crates = FxHashSet::from_iter(crates.map(|it| *it.0));
    let mut tracer = Tracer::default();
    let mut uses: IndexMap<ImportKey, Vec<ImportUse>> = IndexMap::new();
    let mut starts: IndexMap<(CrateId, imports::Name), Vec<ImportUse>> = IndexMap::new();
    let mut understood = Vec::new();
    let implied = implied_interfaces(cx, &crates);
    for &site in sites.iter().filter(|_| !crates.is_empty()) {
        let krate = cx.items.crate_of(site.item);
        if !crates.contains(&krate) {
            continue;
        }
        let within = cx.attributed(site, &[]).cond;
        for (span, path, namespace) in paths(cx, site, &implied) {
            let place = cx.items.place(site.item, span);
            understood.extend(cx.items.is_written(site.item).then_some(place));
            let used = |cond, is_certain| ImportUse {
                place,
                cond,
                is_certain,
            };
            let start = (krate, path.segments[0].clone());
            starts.entry(start).or_default().push(used(within, true));
            for (key, first, is_certain) in tracer.route(cx, site.item, &path, namespace) {
                let import = cx.items.cond_in_crate(key.0);
                let used = used(cx.and(within, import), is_certain);
                uses.entry(key).or_default().push(used);
                starts.entry((krate, first)).or_default().push(used);
            }
        }
    }
    uses.retain(|&(item, _), _| !is_exported(cx, item));
    let entries = Vec::from_iter(uses.keys().map(|&key| entry(cx, key)));
    understood.extend(
        entries
            .iter()
            .flatten()
            .map(|it| it.1.entry.unwrap_or(it.1.statement)),
    );
    let mut may_go = Vec::from_iter(changeable.iter().map(|it| it.1));
    let changeable = FxHashSet::from_iter(changeable.iter().map(|it| (it.1.file, it.1.start)));
    let may_change = |it: &ImportUse| changeable.contains(&(it.place.file, it.place.start));
    let mut traced = Vec::from_iter(uses.into_iter().zip(entries));
    traced.retain(|((_, uses), _)| uses.iter().any(may_change));
    starts.retain(|_, uses| uses.iter().any(may_change));
    let removals = traced.iter().filter_map(|it| Some(it.1.as_ref()?.1));
    may_go.extend(removals.map(|it| it.entry.unwrap_or(it.statement)));

    let package = |(item, _): ImportKey| cx.items.package_of(item);
    let names = (traced.iter())
        .filter_map(|((key, _), entry)| Some((package(*key), entry.as_ref()?.0.clone())));
    let mentioned = mentions::find(&cx.items, names, understood);
    let imports = traced.into_iter().map(|((key, uses), entry)| {
        let alone = entry.filter(|(name, _)| !mentioned[&package(key)].contains(name));
        let removal = alone.map(|it| it.1);
        Import {
            uses,
            removal,
            is_dependency: false,
        }
    });
    cx.model.imports = imports.collect();

    let mut routes = Routes::without(may_go);
    for ((krate, name), uses) in starts {
        enter_dependency(cx, &mut routes, (krate, &name), uses);
    }
}

/// Enters the `uses` of `name`, if that is a dependency, for the builds in which no route loads it.
fn enter_dependency(
    cx: &mut Context,
    routes: &mut Routes,
    (krate, name): (CrateId, &str),
    mut uses: Vec<ImportUse>,
) {
    let dependencies = reach::dependencies(&mut cx.items, krate).into_iter();
    let named = Vec::from_iter(dependencies.filter(|it| *it.1 == *name));
    let loads = Vec::from_iter(named.iter().map(|it| routes.get(cx, krate, it.0).loads));
    let loaded = cx.builds().any(loads);
    if !named.is_empty() && loaded != Cond::ALWAYS {
        uses.iter_mut()
            .for_each(|it| it.cond = cx.and(it.cond, !loaded));
        cx.model.imports.push(Import {
            uses,
            removal: None,
            is_dependency: true,
        });
    }
}

/// In the members: each entry of a `hides`, and the table of each override that is in another's
/// table and does not say that it is meant to be there.
fn changeable_paths(cx: &Context) -> Vec<(UnitId, Place)> {
    let model = &cx.model;
    let is_meant = |&id: &WaiverId| matches!(&model.waivers[id].kind, WaiverKind::Allow(name) if name == "foreign_table");
    let tables = (model.overrides.values())
        .filter(|it| model.tables[it.table].unit != it.unit && !it.waivers.iter().any(is_meant))
        .filter_map(|it| Some((it.unit, it.written.as_ref()?.table)));
    let hidden = (model.waivers.values())
        .filter(|it| matches!(it.kind, WaiverKind::Hides(_)))
        .map(|it| (it.unit, it.place));
    let all = tables.chain(hidden);
    all.filter(|it| model.units[it.0].in_workspace).collect()
}

/// The interface's name for each attribute whose override is in all of the attribute's builds.
fn implied_interfaces(cx: &Context, crates: &FxHashSet<CrateId>) -> FxHashMap<Place, NamePath> {
    let model = &cx.model;
    let overrides = model.overrides.values().filter(|_| !crates.is_empty());
    let named = overrides.filter_map(|it| {
        let interface = &model.interfaces[model.functions[it.function].interface?];
        Some((
            it.written.as_ref()?.arguments,
            NamePath::single(&interface.name),
        ))
    });
    named.collect()
}

/// The paths that the compiler resolves for an attribute in all its builds: its own, those in its
/// arguments, and for a function without `of` the interface's name.
fn paths(
    cx: &Context,
    site: Site,
    implied: &FxHashMap<Place, NamePath>,
) -> Vec<(Span, NamePath, Namespace)> {
    let (text, item) = (cx.items.text(site.item), cx.items.item(site.item));
    let (mut spans, mut has_of) = (Vec::new(), false);
    for argument in split_at_commas(&text, site.arguments) {
        let mut cursor = Cursor::new(&text, argument);
        let key = cursor.bump().span.of(&text);
        has_of |= key == "of";
        if cursor.eat_operator("=") {
            spans.push(cursor.rest());
        } else if let Some(list) = cursor.eat(Kind::Group(b'(')) {
            let has_paths = matches!(key, "hides" | "tables" | "implements");
            spans.extend(split_at_commas(&text, list.inside()).filter(|_| has_paths));
        } else {
            spans.push(argument);
        }
    }
    let read = |span, namespace| (span, NamePath::read(&text, span), namespace);
    let mut paths = Vec::from_iter(spans.into_iter().map(|it| read(it, Namespace::Type)));
    // An entry under a `#[cfg]` reads as no path, and so counts as a mention by unknown code.
    paths.retain(|it| !it.1.segments.is_empty());
    let attributes = attributes::outer(&text, item.attributes);
    let own = attributes
        .iter()
        .filter(|it| it.arguments == site.arguments);
    paths.extend(own.map(|it| read(it.path, Namespace::Macro)));
    if item.shape == Shape::Function && !has_of {
        let interface = implied.get(&cx.items.place(site.item, site.arguments));
        paths.extend(interface.map(|it| (item.name, it.clone(), Namespace::Type)));
    }
    paths
}

/// Follows paths through the imports of their own crate.
#[derive(Default)]
struct Tracer {
    /// Every step so far. The other fields hold positions in it.
    steps: Vec<PossibleImport>,
    first_steps: FxHashMap<(ScopeId, NamePath, Namespace), Range<usize>>,
    /// By crate: the imports of each scope.
    imports: FxHashMap<CrateId, FxHashMap<ScopeId, ScopeImports>>,
}

#[derive(Default)]
struct ScopeImports {
    named: FxHashMap<imports::Name, Vec<(ImportKey, NamePath)>>,
    globs: Vec<(ImportKey, NamePath)>,
}

impl Tracer {
    /// The imports that a path goes through, each with its own first segment and whether that is
    /// certain.
    fn route(
        &mut self,
        cx: &mut Context,
        at: ItemId,
        path: &NamePath,
        namespace: Namespace,
    ) -> Vec<(ImportKey, imports::Name, bool)> {
        let first = self.first_steps(cx, at, path, namespace);
        let first = Vec::from_iter(first.map(|it| (it, self.steps[it].is_certain)));
        let reached = closure(first, |(position, is_certain)| {
            let step = self.steps[position].clone();
            let onward = self.first_steps(cx, step.import.0, &step.path, step.namespace);
            Vec::from_iter(onward.map(|it| (it, is_certain && self.steps[it].is_certain)))
        });
        let route = reached.into_iter().map(|(position, is_certain)| {
            let PossibleImport { import, path, .. } = &self.steps[position];
            (
                *import,
                path.segments.first().cloned().unwrap_or_default(),
                is_certain,
            )
        });
        let mut route = Vec::from_iter(route);
        route.sort_unstable();
        route.dedup();
        route
    }

    /// The imports that bring the segments of a path, without those that they go through in turn.
    fn first_steps(
        &mut self,
        cx: &mut Context,
        at: ItemId,
        path: &NamePath,
        namespace: Namespace,
    ) -> Range<usize> {
        let key = (cx.items.scope_of(at), path.clone(), namespace);
        if let Some(known) = self.first_steps.get(&key) {
            return known.clone();
        }
        let start = self.steps.len();
        for (index, name) in path.segments.iter().enumerate() {
            let is_last = index + 1 == path.segments.len();
            let namespace = if is_last { namespace } else { Namespace::Type };
            for scope in scopes_for_segment(cx, at, path, index) {
                // An inner scope's name shadows those of the scopes around it.
                if self.add_steps(cx, scope, name, namespace) && index == 0 {
                    break;
                }
            }
        }
        self.first_steps.insert(key, start..self.steps.len());
        start..self.steps.len()
    }

    /// Adds the imports by which `scope` has `name`, and tells whether it has it at all.
    fn add_steps(
        &mut self,
        cx: &mut Context,
        scope: ScopeId,
        name: &str,
        namespace: Namespace,
    ) -> bool {
        let krate = cx.items.scopes[scope].krate;
        let of_crate = self
            .imports
            .entry(krate)
            .or_insert_with(|| imports_by_scope(cx, krate));
        let ScopeImports { named, globs } = of_crate.entry(scope).or_default();
        let mut resolves = |((item, _), path): &(ImportKey, NamePath)| {
            !cx.resolver().resolve(*item, path, namespace).is_doubtful()
        };
        let mut providers = named.get(name).cloned().unwrap_or_default();
        providers.retain(&mut resolves);
        let mut is_certain = true;
        if providers.is_empty() {
            providers = globs.clone();
            providers
                .iter_mut()
                .for_each(|it| it.1.segments.push(name.into()));
            providers.retain(&mut resolves);
            is_certain = providers.len() == 1;
            let mut declared = cx.items.scopes[scope]
                .bindings
                .get(name)
                .into_iter()
                .flatten();
            if namespace == Namespace::Type && declared.any(|it| it.import.is_none()) {
                return true;
            }
        }
        let has_it = !providers.is_empty();
        self.steps
            .extend(providers.into_iter().map(|(import, path)| PossibleImport {
                import,
                path,
                namespace,
                is_certain,
            }));
        has_it
    }
}

/// Where a segment is looked up, within the crate: the scopes round `at` from the inside out, or
/// the modules that the segments before it name.
fn scopes_for_segment(cx: &mut Context, at: ItemId, path: &NamePath, index: usize) -> Vec<ScopeId> {
    if index == 0 {
        let scope = cx.items.scope_of(at);
        let blocks = (cx.items.ancestors(scope))
            .take_while(|&it| cx.items.scopes[it].kind != ScopeKind::Module);
        let scopes = blocks.chain([cx.items.module_around(scope)]);
        return scopes.filter(|_| !path.is_global).collect();
    }
    let mut before = path.clone();
    before.segments.truncate(index);
    let modules = cx
        .resolve_type(at, &before)
        .0
        .into_iter()
        .filter_map(|it| match it.0 {
            Def::Module(scope) if cx.items.scopes[scope].krate == cx.items.crate_of(at) => {
                Some(scope)
            }
            _ => None,
        });
    modules.collect()
}

fn imports_by_scope(cx: &Context, krate: CrateId) -> FxHashMap<ScopeId, ScopeImports> {
    let mut by_scope: FxHashMap<ScopeId, ScopeImports> = FxHashMap::default();
    let items = cx.items.crates[&krate].items.iter();
    for &item in items.filter(|&&it| cx.items.item(it).shape == Shape::Use) {
        let scope = by_scope.entry(cx.items.scope_of(item)).or_default();
        let imports = imports::imports(&cx.items.text(item), cx.items.item(item).inside());
        for (position, import) in imports.into_iter().enumerate() {
            let list = match import.name {
                Some(name) => scope.named.entry(name).or_default(),
                None => &mut scope.globs,
            };
            list.push(((item, position), import.path));
        }
    }
    by_scope
}

fn is_public(cx: &Context, item: ItemId) -> bool {
    cx.items
        .item(item)
        .visibility
        .of(&cx.items.text(item))
        .trim()
        == "pub"
}

/// What a library exports is never unused.
fn is_exported(cx: &Context, item: ItemId) -> bool {
    cx.items.project.krate(cx.items.crate_of(item)).kind == CrateKind::Lib
        && cx
            .items
            .path_items(item)
            .iter()
            .all(|&it| is_public(cx, it))
}

/// Whether a doc comment may belong to the item at `span`. The span leaves out those before it.
fn may_have_docs(text: &str, span: Span) -> bool {
    let is_plain = |it: &&str| it.is_empty() || it.starts_with("//") && !it.starts_with("///");
    let mut before = text[..span.start as usize].lines().rev().map(str::trim);
    let nearest = before.find(|it| !is_plain(it)).unwrap_or_default();
    [nearest, span.of(text)]
        .iter()
        .any(|it| it.contains("///") || it.contains("*/"))
}

/// The name that an import binds, and its text. `None` for a glob, for what a macro wrote, for a
/// `pub use`, which a glob may export, and where a doc comment would pass to the next item.
fn entry(cx: &Context, (item, mut position): ImportKey) -> Option<(imports::Name, Removal)> {
    if !cx.items.is_written(item) || is_public(cx, item) {
        return None;
    }
    let (text, whole) = (cx.items.text(item), cx.items.item(item));
    let count = |tree| imports::imports(&text, tree).len();
    let name = imports::imports(&text, whole.inside())
        .into_iter()
        .nth(position)?
        .name?;
    // Goes down to the largest part of the tree that has no other import.
    let mut tree = whole.inside();
    while count(tree) > 1 {
        let mut cursor = Cursor::new(&text, tree);
        while !cursor.is_done() && cursor.kind() != Kind::Group(b'{') {
            cursor.bump();
        }
        tree = split_at_commas(&text, cursor.eat_group()?.inside()).find(|&part| {
            let has_it = position < count(part);
            position -= if has_it { 0 } else { count(part) };
            has_it
        })?;
    }
    let removal = Removal {
        statement: cx.items.place(item, whole.span),
        entry: (tree != whole.inside()).then(|| cx.items.place(item, tree)),
    };
    (removal.entry.is_some() || !may_have_docs(&text, whole.span)).then_some((name, removal))
}
