//! Decides which attributes on an item are ours, and whether another macro sees the item first.

use overlay_model::{Builds, Cause, Cond, Subject};

use super::vocabulary::{Vocabulary, WordKind};
use crate::items::{ItemId, Items, unread};
use crate::resolve::{Def, Meanings, Namespace, Resolver};
use crate::syntax::Role;
use crate::text::Span;
use crate::text::attributes::{self, Attribute};
use crate::text::imports::NamePath;
use crate::text::outline::Shape;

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

pub(super) fn on_item(
    resolver: &mut Resolver,
    known: &Vocabulary,
    item: ItemId,
    attributes: &[Attribute],
) -> Vec<Site> {
    let (text, package) = (resolver.items.text(item), resolver.items.package_of(item));
    let mut sites = Vec::new();
    for (position, attribute) in attributes.iter().enumerate() {
        if known.kind(attribute.name, package) != Some(WordKind::Attribute) {
            continue;
        }
        let path = NamePath::read(&text, attribute.path);
        let meanings = resolver.resolve(item, &path, Namespace::Macro);
        let items = &mut *resolver.items;
        for (role, cond) in roles(items.builds(), meanings, attribute.name) {
            let applies = items.cfg(item).applies(attribute);
            sites.push(Site {
                item,
                role,
                arguments: attribute.arguments,
                cond: items.builds().and(cond, applies),
                is_wrapped: report_wrappers(items, known, item, &attributes[..position]),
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

/// Reports the attribute macros that see `item` before one of ours does: the `earlier` ones on it,
/// and those on the items round it in the same file. Tells whether there are any.
fn report_wrappers(
    items: &mut Items,
    known: &Vocabulary,
    item: ItemId,
    earlier: &[Attribute],
) -> bool {
    let mut is_wrapped = report_among(items, known, item, earlier);
    let mut next = items.chunk(item).parent;
    while let Some(outer) = next {
        let (around, text) = (items.item(outer), items.text(outer));
        if around.shape == Shape::Module && around.content.is_none() {
            break;
        }
        is_wrapped |= report_among(
            items,
            known,
            outer,
            &attributes::outer(&text, around.attributes),
        );
        next = items.chunk(outer).parent;
    }
    is_wrapped
}

fn report_among(
    items: &mut Items,
    known: &Vocabulary,
    item: ItemId,
    attributes: &[Attribute],
) -> bool {
    let (mut is_wrapped, text) = (false, items.text(item));
    // What follows a derive may be only a note to it.
    let before_derive = attributes.iter().take_while(|it| it.name != "derive");
    for attribute in before_derive.filter(|it| !attributes::is_inert(&text, it.path)) {
        let applies = items.cfg(item).applies(attribute);
        if applies != Cond::NEVER && known.kind(attribute.name, items.package_of(item)).is_none() {
            let subject = Subject::Wrapped(attribute.name.into());
            let (own, place) = (items.cond_in_crate(item), items.place(item, attribute.path));
            let cond = items.builds().and(own, applies);
            unread::at(items, item, place, (subject, Cause::ProceduralMacro)).cond = cond;
            is_wrapped = true;
        }
    }
    is_wrapped
}
