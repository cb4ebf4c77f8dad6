//! Finds where an override or a base body keeps something of one device's in a `static`.

use overlay_model::Kept;

use super::walk::{Spot, Walk};
use crate::items::{ItemId, Items, ScopeKind};
use crate::resolve::Namespace;
use crate::syntax::{Body, EventKind};
use crate::text::Span;
use crate::text::imports::NamePath;
use crate::text::lexer::words;

/// Records a store into `target` at `span` of `body`, if that is a `static` which the body reads.
pub fn store(
    walk: &mut Walk,
    spot: &Spot,
    body: &Body,
    (target, span): (&NamePath, Span),
    can_read_back: bool,
) {
    let job = walk.job;
    let has_one_device = job.self_type.is_some() && job.outer.parameters.is_empty();
    if job.owner.dispatched().is_none() || has_one_device {
        return;
    }
    let meanings = (walk.cx.resolver()).resolve(spot.environment.at, target, Namespace::Value);
    let mut statics = Vec::from_iter(meanings.items().map(|(id, cond)| (Some(id), cond)));
    // `thread_local!` and `lazy_static!` are not expanded, which leaves only the name to go by.
    if statics.is_empty() && !target.last().contains(char::is_lowercase) {
        statics.push((None, spot.cond));
    }
    let items = &walk.cx.items;
    for (id, cond) in statics
        .into_iter()
        .filter(|it| it.0.is_none_or(|id| is_static(items, id)))
    {
        // One that is declared outside and only written here is a record for someone else.
        let is_inside =
            id.is_some_and(|id| items.scopes[items.scope_of(id)].kind == ScopeKind::Block);
        if can_read_back || is_inside || is_also_read(body, target) {
            walk.body.kept.push(Kept {
                variable: target.last().into(),
                declared: id.map(|id| items.name_place(id)),
                place: items.sources.place(spot.environment.source, span),
                cond: items.builds().and(spot.cond, cond),
            });
        }
    }
}

fn is_static(items: &Items, id: ItemId) -> bool {
    let item = items.item(id);
    let keywords = Span {
        start: item.visibility.end,
        end: item.name.start,
    };
    words(&items.text(id), keywords).any(|it| it == "static")
}

fn is_also_read(body: &Body, path: &NamePath) -> bool {
    let uses = body.events.iter().map(|event| match &event.kind {
        EventKind::Path(it) if it.path.names == *path => 1,
        EventKind::Store { target, .. } if **target == *path => -1,
        _ => 0,
    });
    uses.sum::<isize>() > 0
}
