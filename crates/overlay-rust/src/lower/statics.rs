//! Finds where an override or a base body keeps something of one device's in a `static`, itself or
//! by a function that it calls.

use overlay_model::{Cond, Kept, Place};

use super::calls::CallSite;
use super::types::Environment;
use super::walk::{Spot, Walk};
use crate::items::{ItemId, Items, ScopeKind};
use crate::resolve::Namespace;
use crate::syntax::{Body, EventKind, Function, Inputs, Store, Type};
use crate::text::Span;
use crate::text::imports::NamePath;
use crate::text::lexer::words;
use crate::text::outline::Shape;

/// Records a store at `span` of `body`.
pub fn store(walk: &mut Walk, spot: &Spot, body: &Body, store: &Store, span: Span) {
    if serves_many(walk) && keeps(store, Inputs::DEVICE) && Function::lent(&store.target).is_none()
    {
        let place = walk.cx.items.sources.place(spot.environment.source, span);
        record_own(walk, spot, body, &store.target, place);
    }
}

/// Whether the call hands on something that differs from device to device.
pub fn is_given_value(walk: &Walk, site: &CallSite) -> bool {
    let mut given = site
        .operands
        .iter()
        .map(|it| it.inputs)
        .chain([site.inputs]);
    serves_many(walk) && given.any(|it| it.meets(Inputs::DEVICE))
}

/// Records the stores that the function at `id` makes of what the call gives it.
pub fn in_callee(walk: &mut Walk, spot: &Spot, site: &CallSite, id: ItemId, cond: Cond) {
    if !is_given_value(walk, site) {
        return;
    }
    let Some(callee) = walk.bodies.parse(walk.cx, id) else {
        return;
    };
    let Some(body) = &callee.body else { return };
    let mut given = Inputs::default();
    if site.inputs.meets(Inputs::DEVICE) {
        given |= Inputs::DEVICE;
        given |= Inputs::TYPES;
    }
    for (index, _) in
        (site.operands.iter().enumerate()).filter(|it| it.1.inputs.meets(Inputs::DEVICE))
    {
        given |= match index == 0 && callee.has_receiver() {
            true => Inputs::DEVICE,
            false => Inputs::parameter(index),
        };
        if (callee.type_parameter(index))
            .is_some_and(|name| callee.generics.names().any(|it| *it == name))
        {
            given |= Inputs::TYPES;
        }
    }
    let place = walk
        .cx
        .items
        .sources
        .place(spot.environment.source, site.span);
    for event in &body.events {
        if let EventKind::Store(store) = &event.kind
            && keeps(store, given)
        {
            let mut inner = spot.clone();
            inner.environment = Environment::of(walk.cx, id);
            if let Some(block) = event.block {
                inner.environment.at = walk.anchors(&inner.environment, body)[block];
            }
            let gates = walk.gates(&inner, &event.gates);
            inner.cond = walk.cx.builds().all([spot.cond, cond, gates]);
            let Some(index) = Function::lent(&store.target) else {
                record_own(walk, &inner, body, &store.target, place);
                continue;
            };
            if let Some(target) = site
                .operands
                .get(index)
                .and_then(|it| it.of_static.as_ref())
            {
                inner.environment = spot.environment.clone();
                let is_read = body.reads(&store.target);
                record(walk, &inner, target, (is_read, false), place);
            }
        }
    }
}

fn serves_many(walk: &Walk) -> bool {
    let job = walk.job;
    let has_one_device = job.self_type.is_some() && job.outer.parameters.is_empty();
    job.owner.dispatched().is_some() && !has_one_device
}

/// Whether it stores one of the `given` inputs, and not under a key that is made from them.
fn keeps(store: &Store, given: Inputs) -> bool {
    store.value.meets(given) && !store.key.meets(given)
}

/// Records a store in a `target` that `body` itself names.
fn record_own(walk: &mut Walk, spot: &Spot, body: &Body, target: &NamePath, place: Place) {
    let text = &walk.cx.items.sources[spot.environment.source].text;
    let is_in_macro = macro_declares(text, body, target.last());
    record(walk, spot, target, (body.reads(target), is_in_macro), place);
}

/// Records a store, if `target` is a `static` that is read back or is declared in a body.
fn record(
    walk: &mut Walk,
    spot: &Spot,
    target: &NamePath,
    (is_read, is_in_macro): (bool, bool),
    place: Place,
) {
    let meanings = (walk.cx.resolver()).resolve(spot.environment.at, target, Namespace::Value);
    let mut statics = Vec::from_iter(meanings.items().map(|(id, cond)| (Some(id), cond)));
    // `thread_local!` and `lazy_static!` are not expanded, which leaves only the name to go by.
    if statics.is_empty() && !target.last().contains(char::is_lowercase) {
        statics.push((None, spot.cond));
    }
    statics.retain(|it| {
        it.0.is_none_or(|id| is_static(&walk.cx.items, id) || gives_static(walk, id))
    });
    let items = &walk.cx.items;
    for (id, cond) in statics {
        // One that is declared outside and only written here is a record for someone else.
        let is_inside = match id {
            Some(id) => items.scopes[items.scope_of(id)].kind == ScopeKind::Block,
            None => is_in_macro,
        };
        if is_inside || is_read {
            walk.body.kept.push(Kept {
                variable: target.last().into(),
                declared: id.map(|id| items.name_place(id)),
                place,
                cond: items.builds().and(spot.cond, cond),
            });
        }
    }
}

/// A function with no parameters has nothing else to give a reference to.
fn gives_static(walk: &mut Walk, id: ItemId) -> bool {
    walk.cx.items.item(id).shape == Shape::Function
        && (walk.bodies.parse(walk.cx, id))
            .is_some_and(|it| matches!(&it.result, Type::Built(name, _) if &**name == "&"))
}

fn macro_declares(text: &str, body: &Body, name: &str) -> bool {
    let has = |span, word| words(text, span).any(|it| it == word);
    (body.events.iter()).any(|it| matches!(it.kind, EventKind::Macro { arguments, .. } if has(arguments, "static") && has(arguments, name)))
}

fn is_static(items: &Items, id: ItemId) -> bool {
    let item = items.item(id);
    let keywords = Span {
        start: item.visibility.end,
        end: item.name.start,
    };
    words(&items.text(id), keywords).any(|it| it == "static")
}
