//! Finds calls such as `Self::f`, and constants such as `Self::N`, that rustc would not find.
//!
//! Nearly every such call is of an interface that the device is known to implement. Any other is
//! refused only after all else that could supply the name has been read and lacks it:
//!
//! 1. the standard library's common traits;
//! 2. the device's other bounds, with their supertraits;
//! 3. for an override that is tied to a device, that type's own `impl`s;
//! 4. every trait in scope, since one may be implemented for all types.

use overlay_model::{Cond, Refusal, closure};
use rustc_hash::FxHashSet;

use super::Context;
use super::calls::CallSite;
use super::context::Attributed;
use super::devices::{Receiver, View};
use super::impls;
use super::interfaces::Instance;
use super::standard::{is_common_function, is_common_trait};
use super::traits::{self, Extent, Named};
use super::walk::{Spot, Walk};
use crate::items::{ItemId, ScopeId, ScopeKind, collect};
use crate::resolve::{Def, Namespace, Outside};
use crate::text::attributes;
use crate::text::imports::{Name, imports};
use crate::text::lexer::words;
use crate::text::outline::Shape;

/// `candidates` are the device's instances whose interface has a function of this name.
pub fn check(
    walk: &mut Walk,
    spot: &Spot,
    on: &Receiver,
    site: &CallSite,
    candidates: &[Instance],
) {
    let (job, interfaces, builds) = (walk.job, walk.interfaces, walk.cx.builds());
    let Some(own) = job.owner.dispatched().filter(|it| !it.is_wrapped) else {
        return;
    };
    let found = builds.any(candidates.iter().map(|it| {
        let declarations = &interfaces.functions[interfaces[it.interface].by_name[site.name]];
        builds.and(it.cond, builds.any(declarations.iter().map(|it| it.1)))
    }));
    let missing = builds.and(spot.cond, !found);
    if missing == Cond::NEVER
        || interfaces.has_member(site.name)
        || spot.is_guessed
        || !builds.possible(builds.and(own.cond, missing))
        || !is_as_written(walk, site)
        || may_be_supplied(walk, spot, on, site.name)
    {
        return;
    }
    let known = match on.view {
        View::Bounds(ref name) => {
            Vec::from_iter(walk.bounds(name).instances.iter().map(|it| it.interface))
        }
        View::Type(_) => vec![own.instance.interface],
    };
    let at = Attributed {
        item: job.environment.at,
        cond: own.cond,
        waivers: &own.waivers,
        is_wrapped: false,
    };
    let (name, place) = (
        site.name.into(),
        walk.cx
            .items
            .sources
            .place(spot.environment.source, site.span),
    );
    (walk.cx).reject(at, place, missing, Refusal::NoSuchFunction { name, known });
}

/// Whether no attribute macro may rewrite the call, and its receiver is no smart pointer, which
/// has methods of its own.
fn is_as_written(walk: &Walk, site: &CallSite) -> bool {
    let (function, text) = (
        &walk.job.function,
        walk.cx.items.text(walk.job.environment.at),
    );
    let is_on_self = || {
        site.operands
            .first()
            .is_some_and(|it| it.variable.as_deref() == Some("self"))
            && (function.parameters.first())
                .is_some_and(|it| it.1.without_references().as_name() == Some("Self"))
    };
    let attributes = attributes::read(&text, function.attributes.iter().copied());
    (!site.needs_receiver || is_on_self())
        && attributes
            .iter()
            .all(|it| attributes::is_inert(&text, it.path))
}

fn may_be_supplied(walk: &mut Walk, spot: &Spot, on: &Receiver, name: &str) -> bool {
    let subject = match &on.view {
        View::Bounds(subject) => subject,
        View::Type(_) => "Self",
    };
    // Reading dependencies is put off, since the name is mostly a supertrait's that is at hand.
    let at_hand = walk.bounds(subject);
    if is_common_function(name)
        || (at_hand.traits.iter()).any(|it| *it != Named::Unread && may_have(walk.cx, it, name))
    {
        return true;
    }
    let bounds = walk.gather_bounds(subject, Extent::AllDependencies);
    let cx = &mut *walk.cx;
    bounds.traits.iter().any(|it| may_have(cx, it, name))
        || matches!(on.view, View::Type(owner) if type_may_have(cx, owner, name))
        || {
            let items = &cx.items;
            let scopes = Vec::from_iter(items.ancestors(items.scope_of(spot.environment.at)));
            let module = scopes
                .iter()
                .position(|&it| items.scopes[it].kind == ScopeKind::Module);
            scopes[..module.map_or(0, |it| it + 1)]
                .iter()
                .any(|&scope| {
                    let known = walk.bodies.functions_in_scope.entry(scope);
                    let known = known.or_insert_with(|| functions_in_scope(cx, scope));
                    known.as_ref().is_none_or(|it| it.contains(name))
                })
        }
}

fn may_have(cx: &mut Context, of: &Named, name: &str) -> bool {
    match of {
        Named::Interface(_) => false,
        &Named::Ordinary(id) => {
            names_in_trait(cx, id).is_none_or(|it| it.iter().any(|it| **it == *name))
        }
        Named::Standard(of) => !is_common_trait(of),
        Named::Unread => true,
    }
}

/// `None` if they cannot all be listed.
fn names_in_trait(cx: &mut Context, id: ItemId) -> Option<Vec<Name>> {
    let read = traits::definition(cx, id)?;
    let functions = read.functions.iter().map(|it| it.name.clone());
    (!impls::is_rewritten(&cx.items, id) && !read.has_macro_calls).then(|| {
        functions
            .chain(read.members.iter().map(|it| it.name.clone()))
            .collect()
    })
}

/// Whether the type has a variant of this name, or may get the function from a macro or from a
/// trait that it implements.
pub fn type_may_have(cx: &mut Context, owner: ItemId, name: &str) -> bool {
    let blocks = impls::for_type(cx, owner);
    !blocks.is_complete
        || words(&cx.items.text(owner), cx.items.item(owner).proper()).any(|it| it == name)
        || blocks
            .found
            .iter()
            .any(|block| match &block.header.of_trait {
                Some(path) => (traits::named(cx, block.item, path, Extent::AllDependencies).iter())
                    .any(|it| may_have(cx, &it.0, name)),
                None => is_generated_in_part(cx, block.item),
            })
}

/// Whether a macro may add members to the `impl` at `id`.
fn is_generated_in_part(cx: &mut Context, id: ItemId) -> bool {
    let (item, source) = (cx.items.item(id), cx.items.source_of(id));
    let mut members = collect::block(&mut cx.items, id, source, item.inside());
    let is_rewritten = |id| impls::is_rewritten(&cx.items, id);
    is_rewritten(id)
        || members.any(|it| {
            cx.items.item(it).shape == Shape::MacroCall && !cx.items.is_expanded(it)
                || is_rewritten(it)
        })
}

/// The functions of the ordinary traits that `start` declares or imports. `None` if something that
/// may be such a trait cannot be read.
fn functions_in_scope(cx: &mut Context, start: ScopeId) -> Option<FxHashSet<Name>> {
    let (mut names, mut is_complete) = (FxHashSet::default(), true);
    let home = cx.items.scopes[start].krate;
    closure([start], |scope| {
        let mut globbed = Vec::new();
        let is_foreign = cx.items.scopes[scope].krate != home;
        is_complete =
            is_complete && read_scope(cx, scope, is_foreign, &mut names, &mut globbed).is_some();
        globbed
    });
    is_complete.then_some(names)
}

fn read_scope(
    cx: &mut Context,
    scope: ScopeId,
    is_foreign: bool,
    names: &mut FxHashSet<Name>,
    globbed: &mut Vec<ScopeId>,
) -> Option<()> {
    cx.resolver().expand_calls_in(scope);
    let (krate, kind) = (cx.items.scopes[scope].krate, cx.items.scopes[scope].kind);
    (!cx.items.scopes[scope].is_incomplete).then_some(())?;
    for next in 0.. {
        let Some(&id) = cx.items.crates[&krate].items.get(next) else {
            break;
        };
        if cx.items.scope_of(id) != scope {
            continue;
        }
        let (item, text) = (cx.items.item(id), cx.items.text(id));
        let mut meanings = Vec::new();
        match item.shape {
            Shape::MacroCall if kind == ScopeKind::Module && !cx.items.is_expanded(id) => {
                let callee = cx.resolver().expand_fully(id);
                let is_standard = callee
                    .0
                    .iter()
                    .all(|it| matches!(&it.0, Def::Foreign(it) if it.krate == Outside::Standard));
                (is_standard || cx.items.is_expanded(id)).then_some(())?;
            }
            _ if is_foreign && item.visibility.of(&text) != "pub" => {}
            Shape::Trait => meanings.push((Def::Item(id), false)),
            Shape::Use => {
                for import in imports(&text, item.inside()) {
                    let (within, mut resolver) = (cx.items.cond_in_build(id), cx.resolver());
                    let found = resolver.resolve_import(id, &import.path, Namespace::Type);
                    let found = resolver.reveal(found, Namespace::Type, within);
                    meanings.extend(found.0.into_iter().map(|it| (it.0, import.name.is_none())));
                }
            }
            _ => {}
        }
        for (def, is_glob) in meanings {
            match def {
                Def::Module(inner) if is_glob => globbed.push(inner),
                Def::Item(id)
                    if cx.items.item(id).shape == Shape::Trait
                        && cx.declarations.of(&def).is_empty() =>
                {
                    names.extend(names_in_trait(cx, id)?);
                }
                _ if def == Def::Unknown || def.absence().is_some() => return None,
                _ => {}
            }
        }
    }
    Some(())
}
