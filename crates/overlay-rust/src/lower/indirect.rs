//! Follows the calls whose path does not lead to their function: those of a constant that points to
//! one, and those of an extension trait's method.

use super::calls::{self, CallSite};
use super::impls;
use super::standard::{is_common_function, is_float_method};
use super::types::Environment;
use super::walk::{Spot, Walk};
use crate::resolve::Namespace;
use crate::syntax::{Inputs, Mention, Type};
use crate::text::imports::NamePath;
use crate::text::outline::Shape;

/// Enters a call of `const SQRT: fn(f32) -> f32 = Host::sqrt` as a mention of its value, and tells
/// whether it is one.
pub fn through_constant(walk: &mut Walk, spot: &Spot, call: &Mention) -> bool {
    let names = &call.path.names;
    if !walk.sees_stacks || call.arguments.is_none() || names.last().contains(char::is_lowercase) {
        return false;
    }
    let meanings = (walk.cx.resolver()).resolve(spot.environment.at, names, Namespace::Value);
    let mut is_followed = false;
    for (id, cond) in meanings.items() {
        if walk.cx.items.item(id).shape == Shape::Constant
            && let Some(Type::Path(path)) = &walk.cx.type_cache.definition(&walk.cx.items, id).value
            // The body's own parameters would be taken for what the constant names.
            && !walk.job.devices.iter().any(|it| *it.0 == *path.first())
        {
            let (mut inner, own) = (spot.clone(), walk.cx.items.cond(id));
            inner.environment = Environment::of(walk.cx, id);
            inner.cond = walk.cx.builds().all([spot.cond, cond, own]);
            let value = Mention {
                owner: None,
                path: path.clone(),
                arguments: None,
                inputs: Inputs::default(),
            };
            calls::mention(walk, &inner, &value);
            is_followed = true;
        }
    }
    is_followed
}

/// Follows a method that the body's crate gives to `f32` or `f64` by a trait that is in scope.
pub fn extension_method(walk: &mut Walk, spot: &Spot, float: &str, site: &CallSite) {
    // The type's own methods come first.
    if is_float_method(site.name) || is_common_function(site.name) {
        return;
    }
    let (at, krate) = (
        spot.environment.at,
        walk.cx.items.crate_of(spot.environment.at),
    );
    for member in impls::members(walk.cx, krate, site.name).iter() {
        let header = &member.block.header;
        let Some(path) = header
            .of_trait
            .as_ref()
            .filter(|it| it.arguments.is_empty())
        else {
            continue;
        };
        if header.for_type.as_name() != Some(float) {
            continue;
        }
        let traits = impls::types_named(walk.cx, member.block.item, &path.names);
        let in_scope = impls::types_named(walk.cx, at, &NamePath::single(path.names.last()));
        for (id, cond) in in_scope {
            if traits.iter().any(|it| it.0 == id) {
                let own = walk.cx.items.cond_in_crate(member.item);
                calls::plain_item(walk, spot, site, member.item, walk.cx.and(cond, own));
            }
        }
    }
}
