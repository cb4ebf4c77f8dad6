//! Decides what a path in a body refers to: `Next`, the device, or an ordinary function.

use overlay_model::{Callee, Cond, Subject, Ty};

use super::bodies::{Owner, Spot, Walk};
use super::impls;
use super::interfaces::instances_in_bound;
use super::types::holds_double;
use crate::items::{ItemId, unread};
use crate::resolve::{Def, Namespace, Outside};
use crate::syntax::{Function, Mention, Type};
use crate::text::imports::Name;
use crate::text::outline::Shape;

/// Constants of `f64` that are integers.
const INTEGER_CONSTANTS: [&str; 7] = [
    "RADIX",
    "MANTISSA_DIGITS",
    "DIGITS",
    "MIN_EXP",
    "MAX_EXP",
    "MIN_10_EXP",
    "MAX_10_EXP",
];

pub fn mention(walk: &mut Walk, spot: &Spot, mention: &Mention) {
    let (owner, path) = (&mention.owner, &mention.path);
    let (name, segments) = (path.names.last(), &path.names.segments);
    let spot = &spot.certain_if(mention.arguments.is_some());
    // The `T` of `T::f`, `<T>::f` or `<T as Trait>::f`.
    let on_type = match (owner, &segments[..]) {
        (Some(owner), _) => owner.as_name(),
        (None, [first, _]) => Some(&**first),
        (None, _) => None,
    };
    if owner.is_some() || segments.len() > 1 {
        walk.body.methods.push(name.to_owned());
    }
    if !matches!(name, "size_of" | "align_of") {
        (path.arguments.iter()).for_each(|ty| walk.use_type(spot, ty, path.span));
    }
    let mut arguments = path.arguments.iter().map(Type::as_name);
    let is_next = on_type == Some("Next");
    if matches!(walk.job.owner, Owner::Override { .. })
        && (is_next || arguments.clone().any(|it| it == Some("Next")))
    {
        walk.call(
            &spot.certain_if(is_next),
            Callee::Next,
            path.span,
            Cond::ALWAYS,
        );
    } else if walk.is_device(on_type) {
        device_call(walk, spot, mention);
    } else if let Some(owner) = owner {
        walk.use_type(spot, owner, path.span);
        if walk.job.is_deep && segments.len() > 1 {
            let (at, owner) = (
                spot.environment.at,
                walk.cx.types().ty(&spot.environment, owner),
            );
            for function in impls::implementing(walk.cx, at, &path.prefix(), &owner, name) {
                plain_item(walk, spot, mention, function, Cond::ALWAYS);
            }
        }
    } else if walk.job.is_deep || arguments.any(|it| walk.is_device(it)) {
        plain_path(walk, spot, mention);
    }
}

fn device_call(walk: &mut Walk, spot: &Spot, mention: &Mention) {
    let (path, name, interfaces) = (&mention.path, mention.path.names.last(), walk.interfaces);
    let mut candidates = match mention.owner.is_some() && path.names.segments.len() > 1 {
        true => instances_in_bound(walk.cx, &spot.environment, &path.prefix()),
        false => walk.device_instances(),
    };
    candidates.retain(|it| interfaces[it.interface].by_name.contains_key(name));
    // In `<Self as Pow<T>>::f::<U>`, the arguments after the interface's are the function's own.
    for it in &mut candidates {
        it.domain.types.truncate(interfaces.arity(it.interface));
    }
    // With several instances to choose from, only type inference could tell which is called.
    let is_inferred = (candidates.iter())
        .any(|it| it.cond == candidates[0].cond && it.domain.types != candidates[0].domain.types);
    for it in candidates {
        let (function, mut instance) = (interfaces[it.interface].by_name[name], it.domain);
        if is_inferred {
            instance.types.fill(Ty::Unknown("_".into()));
        }
        walk.call(
            spot,
            Callee::Device { function, instance },
            path.span,
            it.cond,
        );
    }
}

fn plain_path(walk: &mut Walk, spot: &Spot, mention: &Mention) {
    let (path, at) = (&mention.path, spot.environment.at);
    let (name, segments) = (path.names.last(), &path.names.segments[..]);
    match segments {
        [first, ..] if spot.environment.get(first).is_some() => return,
        [first, _] if &**first == "Self" => {
            for function in impls::siblings(walk.cx, at, name) {
                plain_item(walk, spot, mention, function, Cond::ALWAYS);
            }
            return;
        }
        _ => {}
    }
    let mut meanings = (walk.cx.resolver()).resolve(at, &path.names, Namespace::Value);
    if walk.job.is_deep {
        let in_build = walk.cx.items.cond_in_build(at);
        let within = walk.cx.and(in_build, spot.cond);
        meanings = (walk.cx.resolver()).reveal(meanings, Namespace::Value, within);
    }
    let is_integer = INTEGER_CONSTANTS.contains(&name);
    let is_double = |names: &[Name]| !is_integer && names.iter().any(|it| &**it == "f64");
    if meanings.is_doubtful() && segments.len() == 2 && is_double(&segments[..1]) {
        walk.use_double(spot, path.span, Cond::ALWAYS);
    }
    for (def, cond) in meanings.0.into_iter().filter(|it| !it.0.is_doubtful()) {
        match def {
            Def::Item(id) => plain_item(walk, spot, mention, id, cond),
            Def::Member(owner, _) => {
                let ty = Type::Path(path.prefix());
                if walk.cx.items.item(owner).shape == Shape::Alias && !is_integer {
                    walk.use_type(spot, &ty, path.span);
                }
                let ty =
                    (path.arguments.first()).map(|_| walk.cx.types().ty(&spot.environment, &ty));
                for function in impls::associated(walk.cx, owner, name, ty.as_ref()) {
                    plain_item(walk, spot, mention, function, cond);
                }
            }
            Def::Foreign(it) if it.krate == Outside::Standard && is_double(&it.path) => {
                walk.use_double(spot, path.span, cond);
            }
            _ if let Some(cause) = def.absence().filter(|_| walk.job.is_deep) => {
                let items = &mut walk.cx.items;
                let place = items.sources.place(spot.environment.source, path.span);
                let own = items.cond_in_crate(at);
                let cond = items.builds().all([own, spot.cond, cond]);
                let what = (Subject::Callee(segments.join("::")), cause);
                unread::at(items, at, place, what).always_matters().cond = cond;
            }
            _ => {}
        }
    }
}

fn plain_item(walk: &mut Walk, spot: &Spot, mention: &Mention, id: ItemId, cond: Cond) {
    let (path, own) = (&mention.path, walk.cx.items.cond(id));
    let cond = walk.cx.and(cond, own);
    match walk.cx.items.item(id).shape {
        Shape::Constant if let Some(ty) = walk.cx.types().of_item(id) => {
            let holds = holds_double(walk.cx.builds(), &ty);
            walk.use_double(spot, path.span, walk.cx.and(cond, holds));
        }
        Shape::Function if let Some(function) = walk.bodies.parse(walk.cx, id) => {
            if walk.job.is_deep {
                let widens = widens(walk, spot, mention, id, &function);
                walk.use_double(spot, path.span, walk.cx.and(cond, widens));
            }
            let given = function.generics.names().zip(&path.arguments);
            let devices = given.filter(|(_, ty)| walk.is_device(ty.as_name()));
            let devices = devices.map(|(name, _)| name.clone()).collect();
            let body = (walk.bodies).plain(walk.cx, id, function, devices, walk.job.is_deep);
            walk.call(spot, Callee::Plain(body), path.span, cond);
        }
        _ => {}
    }
}

/// The builds in which a bound such as `F: Widen<Wide = W>` gives a generic `callee` an `f64`.
/// `F` is known from a type argument, or from a parameter of the caller that is passed on.
fn widens(walk: &mut Walk, spot: &Spot, mention: &Mention, at: ItemId, callee: &Function) -> Cond {
    let (cx, caller, mut cond) = (&mut *walk.cx, &walk.job.function, Cond::NEVER);
    for (bounded, bound) in (callee.generics.bounds.iter()).filter(|it| !it.1.fixed.is_empty()) {
        let mut explicit = callee.generics.names().zip(&mention.path.arguments);
        let mut passed = (callee.parameters.iter()).zip(mention.arguments.iter().flatten());
        let given = explicit
            .find(|it| it.0 == bounded)
            .map(|it| it.1)
            .or_else(|| {
                let (_, variable) =
                    passed.find(|(to, it)| to.1.as_name() == Some(bounded) && it.is_some())?;
                Some(&caller.parameters.iter().find(|it| it.0 == *variable)?.1)
            });
        let Some(given) = given.map(|ty| cx.types().ty(&spot.environment, ty)) else {
            continue;
        };
        for name in &bound.fixed {
            for alias in impls::implementing(cx, at, bound, &given, name) {
                if let Some(ty) = cx.types().of_item(alias) {
                    let own = cx.items.cond_in_crate(alias);
                    cond = cx.or(cond, cx.and(own, holds_double(cx.builds(), &ty)));
                }
            }
        }
    }
    cond
}
