//! Which `use` items the paths in attributes go through, so that a fix leaves none unused.
//!
//! Only crates in which a fix could change a path are traced. Ordinary code is not resolved, so an
//! import may be removed only if its name occurs nowhere else in the package.

use std::path::Path;

use indexmap::IndexMap;
use overlay_cargo::{CrateId, CrateKind, PackageId};
use overlay_model::{Import, ImportUse, Place, Removal, WaiverId, WaiverKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use crate::discover::Site;
use crate::items::{ItemId, ScopeId, ScopeKind};
use crate::limits;
use crate::resolve::{Def, Namespace};
use crate::text::Span;
use crate::text::attributes::{self, split_at_commas};
use crate::text::imports::{self, NamePath, to_name};
use crate::text::lexer::{Cursor, Kind, Token, flat, unraw};
use crate::text::outline::Shape;

/// A `use` item, and a position among its imports.
type ImportKey = (ItemId, usize);
/// The imports that one path goes through, each with whether that is certain.
type Route = Vec<(ImportKey, bool)>;

pub fn lower(cx: &mut Context, sites: &[Site]) {
    let crates = fixable_crates(cx);
    let mut tracer = Tracer::default();
    let mut uses: IndexMap<ImportKey, Vec<ImportUse>> = IndexMap::new();
    let mut understood = Vec::new();
    let implied = implied_interfaces(cx, &crates);
    for &site in sites.iter().filter(|_| !crates.is_empty()) {
        if !crates.contains(&cx.items.crate_of(site.item)) {
            continue;
        }
        let within = cx.attributed(site, &[]).cond;
        for (span, path, namespace) in paths(cx, site, &implied) {
            let place = cx.items.place(site.item, span);
            understood.extend(cx.items.is_written(site.item).then_some(place));
            for (key, is_certain) in tracer.route(cx, site.item, &path, namespace) {
                let import = cx.items.cond_in_crate(key.0);
                let cond = cx.and(within, import);
                (uses.entry(key).or_default()).push(ImportUse {
                    place,
                    cond,
                    is_certain,
                });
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
    let mut mentions = Mentions::new(cx, understood);
    let imports = uses
        .into_iter()
        .zip(entries)
        .map(|(((item, _), uses), entry)| {
            let is_alone = |it: &(_, _)| !mentions.has_other(cx.items.package_of(item), &it.0);
            let removal = entry.filter(is_alone).map(|it| it.1);
            Import { uses, removal }
        });
    cx.model.imports = imports.collect();
}

/// The members' crates with a `hides`, or with an override in another's table that does not say
/// that it is meant to be there.
fn fixable_crates(cx: &Context) -> FxHashSet<CrateId> {
    let model = &cx.model;
    let is_meant = |&id: &WaiverId| matches!(&model.waivers[id].kind, WaiverKind::Allow(name) if name == "foreign_table");
    let guests = (model.overrides.values())
        .filter(|it| model.tables[it.table].unit != it.unit && !it.waivers.iter().any(is_meant));
    let hiding = model
        .waivers
        .values()
        .filter(|it| matches!(it.kind, WaiverKind::Hides(_)));
    let units = FxHashSet::from_iter(guests.map(|it| it.unit).chain(hiding.map(|it| it.unit)));
    let crates = cx
        .units
        .iter()
        .filter(|it| units.contains(it.1) && model.units[*it.1].in_workspace);
    crates.map(|it| *it.0).collect()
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
    /// Empty while it is being worked out, which ends cycles.
    routes: FxHashMap<(ScopeId, NamePath, Namespace), Route>,
    /// By crate: the imports of each scope.
    imports: FxHashMap<CrateId, FxHashMap<ScopeId, ScopeImports>>,
}

#[derive(Default)]
struct ScopeImports {
    named: FxHashMap<imports::Name, Vec<(ImportKey, NamePath)>>,
    globs: Vec<(ImportKey, NamePath)>,
}

impl Tracer {
    fn route(
        &mut self,
        cx: &mut Context,
        at: ItemId,
        path: &NamePath,
        namespace: Namespace,
    ) -> Route {
        let key = (cx.items.scope_of(at), path.clone(), namespace);
        if let Some(known) = self.routes.get(&key) {
            return known.clone();
        }
        self.routes.insert(key.clone(), Route::new());
        let mut route = Route::new();
        for (index, name) in path.segments.iter().enumerate() {
            let namespace = path
                .segments
                .get(index + 1)
                .map_or(namespace, |_| Namespace::Type);
            for scope in scopes_for_segment(cx, at, path, index) {
                let (found, has_it) =
                    limits::with_stack(|| self.in_scope(cx, scope, name, namespace));
                route.extend(found);
                if has_it && index == 0 {
                    break;
                }
            }
        }
        route.sort_unstable();
        route.dedup();
        self.routes.insert(key, route.clone());
        route
    }

    /// The imports by which `scope` has `name`, and whether it has it at all.
    fn in_scope(
        &mut self,
        cx: &mut Context,
        scope: ScopeId,
        name: &str,
        namespace: Namespace,
    ) -> (Route, bool) {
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
                return (Route::new(), true);
            }
        }
        let mut route = Route::new();
        for (key, path) in &providers {
            let onward = self.route(cx, key.0, path, namespace).into_iter();
            route.extend(
                onward
                    .chain([(*key, true)])
                    .map(|it| (it.0, it.1 && is_certain)),
            );
        }
        (route, !providers.is_empty())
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

/// The name that an import binds, and its text. `None` for a glob, for what a macro wrote, and for
/// a `pub use`, which a glob may export.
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
    Some((name, removal))
}

/// Searches packages for a name outside the text that has been resolved.
struct Mentions<'c, 't> {
    cx: &'c Context<'t>,
    /// By file, in order.
    understood: FxHashMap<&'c Path, Vec<Place>>,
    known: FxHashMap<(PackageId, imports::Name), bool>,
}

impl<'c, 't> Mentions<'c, 't> {
    fn new(cx: &'c Context<'t>, mut places: Vec<Place>) -> Self {
        places.sort_unstable();
        let by_file = places.chunk_by(|left, right| left.file == right.file);
        let files = &cx.items.sources.files;
        Mentions {
            cx,
            understood: by_file
                .map(|it| (&*files[it[0].file].path, it.to_vec()))
                .collect(),
            known: FxHashMap::default(),
        }
    }

    fn has_other(&mut self, package: PackageId, name: &imports::Name) -> bool {
        let items = &self.cx.items;
        let understood = &self.understood;
        let mentions = |(path, text): (&Path, &str)| {
            let places = understood.get(path).map_or(&[][..], Vec::as_slice);
            let is_mention = |token: Token| {
                let before = &places[..places.partition_point(|it| it.start <= token.span.start)];
                let has_it = match token.kind {
                    Kind::Word => to_name(unraw(token.span.of(text))) == *name,
                    Kind::Literal => is_path_in_string(token.span.of(text), name),
                    _ => false,
                };
                has_it && before.last().is_none_or(|it| it.end < token.span.end)
            };
            (text.contains(&**name) || !name.is_ascii())
                && (is_linked(text, name) || flat(text, Span::whole(text)).any(is_mention))
        };
        *self
            .known
            .entry((package, name.clone()))
            .or_insert_with(|| {
                let mut files = items.survey.files_of(package).iter();
                // A file that could not be read may have it.
                files.any(|it| {
                    it.text
                        .as_ref()
                        .is_none_or(|text| mentions((&it.path, text)))
                })
            })
    }
}

/// Whether a macro could take `name` in a string for a path, as in `"{Name:?}"` or `"name::f"`.
fn is_path_in_string(string: &str, name: &str) -> bool {
    is_word_after(string, name, &["\"", "{", "::"])
}

/// Whether documentation links to `name`, which rustdoc looks up among the imports.
fn is_linked(text: &str, name: &str) -> bool {
    let mut comments = text
        .lines()
        .filter(|it| it.contains("//") || it.contains("`]"));
    comments.any(|line| is_word_after(line, name, &["[", "[`", "](", "]: "]))
}

fn is_word_after(text: &str, word: &str, openings: &[&str]) -> bool {
    text.match_indices(word).any(|(at, _)| {
        openings.iter().any(|it| text[..at].ends_with(it))
            && !text[at + word.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '_')
    })
}
