//! Decides which attributes on an item are ours, and whether another macro sees the item first.

use overlay_model::{Builds, Cause, Cond, Subject};

use super::vocabulary::{Vocabulary, WordKind};
use crate::items::{ItemId, Items, unread};
use crate::resolve::{Def, Meanings, Namespace, Resolver};
use crate::syntax::Role;
use crate::text::imports::NamePath;
use crate::text::outline::Shape;
use crate::text::{Span, attributes};

/// One of the four attributes on an item.
#[derive(Clone, Copy)]
pub struct Site {
    pub item: ItemId,
    pub role: Role,
    pub arguments: Span,
    /// The builds in which the item has the attribute, relative to the item.
    pub cond: Cond,
    /// Another attribute macro runs first, so the item may not end up as it is written.
    pub is_wrapped: bool,
}

pub(super) fn on_item(resolver: &mut Resolver, known: &Vocabulary, item: ItemId) -> Vec<Site> {
    let (text, package) = (resolver.items.text(item), resolver.items.package_of(item));
    let mut sites = Vec::new();
    for attribute in attributes::outer(&text, resolver.items.item(item).attributes) {
        if known.kind(attribute.name, package) != Some(WordKind::Attribute) {
            continue;
        }
        let path = NamePath::read(&text, attribute.path);
        let meanings = resolver.resolve(item, &path, Namespace::Macro);
        let items = &mut *resolver.items;
        for (role, cond) in roles(items.builds(), meanings, attribute.name) {
            let applies = items.cfg(item).applies(&attribute);
            sites.push(Site {
                item,
                role,
                arguments: attribute.arguments,
                cond: items.builds().and(cond, applies),
                is_wrapped: report_wrappers(items, known, item, attribute.path),
            });
        }
    }
    sites
}

/// An attribute that is not known to be someone else's is taken by its name.
fn roles(builds: &Builds, mut meanings: Meanings, name: &str) -> Vec<(Role, Cond)> {
    meanings.0.retain(|(def, _)| def.absence().is_none());
    if let Some(role) = Role::from_name(name) {
        meanings.or_else(builds, Meanings::always(Def::Attribute(role)));
    }
    let is_only = meanings.0.len() == 1;
    let ours = meanings.0.into_iter().filter_map(|(def, cond)| match def {
        Def::Attribute(role) => Some((role, if is_only { Cond::ALWAYS } else { cond })),
        _ => None,
    });
    ours.collect()
}

/// Reports the attribute macros that see `item` before the attribute at `ours` does: those before
/// it, and those on the items round it in the same file. Tells whether there are any.
fn report_wrappers(items: &mut Items, known: &Vocabulary, item: ItemId, ours: Span) -> bool {
    let (mut is_wrapped, package) = (false, items.package_of(item));
    for outer in Vec::from_iter(items.enclosing(item)) {
        let (around, text) = (items.item(outer), items.text(outer));
        if around.shape == Shape::Module && around.content.is_none() {
            break;
        }
        let attributes = attributes::outer(&text, around.attributes);
        let earlier = (attributes.iter())
            .take_while(|it| it.name != "derive" && (outer != item || it.path != ours));
        for attribute in earlier.filter(|it| !attributes::is_inert(&text, it.path)) {
            let applies = items.cfg(outer).applies(attribute);
            if applies != Cond::NEVER && known.kind(attribute.name, package).is_none() {
                let subject = Subject::Wrapped(attribute.name.into());
                let (own, place) = (
                    items.cond_in_crate(outer),
                    items.place(outer, attribute.path),
                );
                let cond = items.builds().and(own, applies);
                unread::at(items, outer, place, (subject, Cause::ProceduralMacro)).cond = cond;
                is_wrapped = true;
            }
        }
    }
    is_wrapped
}
