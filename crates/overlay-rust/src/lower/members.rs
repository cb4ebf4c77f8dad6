//! The associated types and constants that a stack gives an interface.

use device_overlay_syntax::messages;
use overlay_model::{Associated, Cond, InterfaceId, Ty};
use rustc_hash::FxHashSet;

use super::context::{Attributed, Context};
use super::implementations::Header;
use super::interfaces::Interfaces;
use super::types::Environment;
use super::unknown;
use crate::syntax::Path;
use crate::text::attributes;

/// Refuses those that are missing or unknown, and enters the types in the model.
pub fn lower(
    cx: &mut Context,
    interfaces: &Interfaces,
    header: &Header,
    at: Attributed,
    path: &Path,
    (interface, cond): (InterfaceId, Cond),
) {
    let (known, title) = (
        &interfaces[interface],
        cx.model.interfaces[interface].name.clone(),
    );
    let given = FxHashSet::from_iter(header.given.iter().map(|it| &it.name));
    for it in (known.members.iter()).filter(|it| !it.has_default && !given.contains(&it.name)) {
        let message = messages::missing_item(&it.name, &title);
        cx.refuse(at, path.span, cx.and(cond, it.cond), message);
    }
    if known.is_wrapped || at.is_wrapped {
        return;
    }
    // Otherwise a stack may give one name several types, each for other arguments.
    let is_only = interfaces.arity(interface) == 0
        && header.environment.get("Self") == Some(&cx.model.devices.types[header.stack].ty);
    for it in header.given.iter() {
        let text = cx.items.text(at.item);
        let attributes = attributes::read(&text, it.attributes.iter().copied());
        let own = cx.items.cfg(at.item).keeps(&attributes);
        let cond = cx.and(cond, own);
        let namesakes = known.members.iter().filter(|known| known.name == it.name);
        let declared = cx.builds().any(namesakes.map(|it| it.cond));
        let message = format!(
            "the interface `{title}` has no type or constant `{}`",
            it.name
        );
        cx.refuse(at, it.span, cx.and(cond, !declared), message);
        if let Some(ty) = it.ty.as_ref().filter(|_| is_only) {
            // The stack's parameters mean nothing in a function's signature.
            let mut within = Environment::of(cx, at.item);
            let names = || header.generics.names();
            within.bind(names(), names().map(|it| Ty::Unknown((**it).into())));
            within.bind_self(Ty::Unknown("Self".into()));
            let associated = Associated {
                stack: header.stack,
                interface,
                declared: unknown::of_device(&it.name),
                given: cx.types().ty(&within, ty),
                cond: cx.builds().all([at.cond, cond, declared]),
            };
            cx.model.devices.associated.push(associated);
        }
    }
}
