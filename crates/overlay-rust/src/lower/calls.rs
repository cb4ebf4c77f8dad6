//! Decides what a path or a method in a body refers to: `Next`, a device, or an ordinary function.

use overlay_model::{Callee, Cond, Subject};

use super::devices::{self, Device};
use super::job::Owner;
use super::standard::is_common_function;
use super::traits::instances_in_bound;
use super::types::holds_double;
use super::walk::{Spot, Walk};
use super::{impls, indirect, statics};
use crate::items::{ItemId, unread};
use crate::resolve::{Def, Namespace, Outside};
use crate::syntax::{Function, Inputs, Mention, Operand, Path, Type};
use crate::text::Span;
use crate::text::imports::{Name, NamePath};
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

/// The ways in which builds may differ about the devices that one call gives a function.
const CHOICES: usize = 16;

/// A call, or a function that is used as a value.
pub struct CallSite<'a> {
    pub name: &'a str,
    pub span: Span,
    /// The function's own.
    pub type_arguments: &'a [Type],
    /// Those of the type whose function it is, as in `Kernel::<Host>::run`.
    pub owner_arguments: &'a [Type],
    /// What went into the types that its path names.
    pub inputs: Inputs,
    /// For a method call, only its receiver.
    pub operands: &'a [Operand],
    /// The first operand says whose function it is.
    pub needs_receiver: bool,
}

pub fn method(walk: &mut Walk, spot: &Spot, name: &str, receiver: &Operand, span: Span) {
    walk.body.methods.push(name.to_owned());
    let site = CallSite {
        name,
        span,
        type_arguments: &[],
        owner_arguments: &[],
        inputs: Inputs::default(),
        operands: std::slice::from_ref(receiver),
        needs_receiver: true,
    };
    // Most receivers that a function returned are not worth the reading of that function.
    let is_wanted = |ty: &NamePath| !devices::is_function(ty) || walk.interfaces.has_function(name);
    if let Some(ty) = receiver.ty.as_deref().filter(|it| is_wanted(it))
        && !call_on_device(walk, spot, ty, None, &site)
        && walk.sees_stacks
    {
        inherent_method(walk, &spot.certain_if(false), ty, &site);
    }
    if let Some(float) = receiver.float.filter(|_| walk.sees_stacks) {
        indirect::extension_method(walk, &spot.certain_if(false), float, &site);
    }
}

/// Follows a call to a method of the ordinary type `ty` itself, which may name a stack.
fn inherent_method(walk: &mut Walk, spot: &Spot, ty: &NamePath, site: &CallSite) {
    let (at, ty) = match (&walk.job.self_type, &ty.segments[..]) {
        (Some((at, own)), [only]) if &**only == "Self" => (*at, own),
        (_, [first, ..]) if spot.environment.get(first).is_none() => (spot.environment.at, ty),
        _ => return,
    };
    for (owner, cond) in impls::types_named(walk.cx, at, ty) {
        // A common trait's method may be that of a pointer round the value.
        if walk.can_name_stacks(owner) && !is_common_function(site.name) {
            for (function, own) in impls::associated(walk.cx, owner, site.name, None) {
                if impls::around(walk.cx, function).is_some_and(|it| it.header.of_trait.is_none()) {
                    plain_item(walk, spot, site, function, walk.cx.and(cond, own));
                }
            }
        }
    }
}

/// Tells whether `ty` is a device.
fn call_on_device(
    walk: &mut Walk,
    spot: &Spot,
    ty: &NamePath,
    of_trait: Option<&Path>,
    site: &CallSite,
) -> bool {
    let receivers = devices::receivers(walk, spot, ty);
    (receivers.iter()).for_each(|on| devices::call(walk, spot, on, of_trait, site));
    !receivers.is_empty()
}

pub fn mention(walk: &mut Walk, spot: &Spot, mention: &Mention) {
    let (owner, path) = (&mention.owner, &mention.path);
    let spot = &spot.certain_if(mention.arguments.is_some());
    let site = &CallSite {
        name: path.names.last(),
        span: path.span,
        type_arguments: &path.arguments[path.outer_arguments..],
        owner_arguments: &[],
        inputs: mention.inputs,
        operands: mention.arguments.as_deref().unwrap_or_default(),
        needs_receiver: false,
    };
    let prefix = (path.names.segments.len() > 1).then(|| path.prefix());
    // The `T` and the `Trait` of `T::f`, `<T>::f` or `<T as Trait>::f`.
    let (on_type, of_trait) = match owner {
        Some(Type::Path(owner)) => (Some(owner), prefix.as_ref()),
        Some(_) => (None, prefix.as_ref()),
        None => (prefix.as_ref(), None),
    };
    if owner.is_some() || prefix.is_some() {
        walk.body.methods.push(site.name.to_owned());
    }
    if !matches!(site.name, "size_of" | "align_of") {
        (path.arguments.iter()).for_each(|ty| walk.use_type(spot, ty, path.span));
    }
    if let Some(prefix) = prefix.as_ref().filter(|it| it.first() == "Self")
        && prefix.names.segments.len() == 2
        && mention.arguments.is_some()
    {
        walk.use_type(spot, &Type::Path(prefix.clone()), path.span);
    }
    let is_next = on_type.and_then(Path::as_name) == Some("Next");
    if matches!(walk.job.owner, Owner::Override { .. })
        && (is_next || path.arguments.iter().any(|it| it.as_name() == Some("Next")))
    {
        let spot = spot.certain_if(is_next);
        return walk.call(&spot, Callee::Next, path.span, Cond::ALWAYS);
    }
    let is_on_device =
        on_type.is_some_and(|it| call_on_device(walk, spot, &it.names, of_trait, site));
    if let Some(owner) = owner {
        walk.use_type(spot, owner, path.span);
        if let Some(of_trait) = of_trait.filter(|_| walk.job.is_deep) {
            let owner = walk.cx.types().ty(&spot.environment, owner);
            for function in
                impls::implementing(walk.cx, spot.environment.at, of_trait, &owner, site.name)
            {
                plain_item(walk, spot, site, function, Cond::ALWAYS);
            }
        }
    } else if !is_on_device
        && !indirect::through_constant(walk, spot, mention)
        && !through_interface(walk, spot, prefix.as_ref(), site)
        && may_matter(walk, site)
    {
        plain_path(walk, spot, path, site);
    }
}

/// Enters a call such as `Ops::sum(self, ..)`, and tells whether it is one.
fn through_interface(walk: &mut Walk, spot: &Spot, prefix: Option<&Path>, site: &CallSite) -> bool {
    let site = CallSite {
        needs_receiver: true,
        ..*site
    };
    match (prefix, site.operands.first().and_then(|it| it.ty.as_ref())) {
        (Some(of_trait), Some(ty)) if walk.interfaces.has_function(site.name) => {
            !instances_in_bound(walk.cx, &spot.environment, of_trait).is_empty()
                && call_on_device(walk, spot, ty, Some(of_trait), &site)
        }
        _ => false,
    }
}

/// Unless types are followed, an ordinary function matters only if it can get at a device: because
/// it is given one or something of one's, or because it can name a stack.
fn may_matter(walk: &Walk, site: &CallSite) -> bool {
    let named = site.type_arguments.iter().filter_map(Type::as_name);
    let passed = site
        .operands
        .iter()
        .filter_map(|it| Some(it.ty.as_ref()?.last()));
    let is_device = |name: &str| walk.job.devices.iter().any(|it| *it.0 == *name);
    walk.job.is_deep
        || !site.name.starts_with(char::is_uppercase)
            && (walk.sees_stacks
                || named.chain(passed).any(is_device)
                || statics::is_given_value(walk, site))
}

fn plain_path(walk: &mut Walk, spot: &Spot, path: &Path, site: &CallSite) {
    let (at, name, segments) = (spot.environment.at, site.name, &path.names.segments[..]);
    match (segments, &walk.job.self_type) {
        ([first, _], Some((at, own))) if &**first == "Self" => {
            for (owner, cond) in impls::types_named(walk.cx, *at, own) {
                member(walk, spot, site, (owner, None), cond);
            }
            return;
        }
        ([first, ..], _) if spot.environment.get(first).is_some() => return,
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
    if walk.job.is_deep
        && meanings.is_doubtful()
        && segments.len() == 2
        && is_double(&segments[..1])
    {
        walk.use_double(spot, path.span, Cond::ALWAYS);
    }
    for (def, cond) in meanings.0.into_iter().filter(|it| !it.0.is_doubtful()) {
        match def {
            Def::Item(id) => plain_item(walk, spot, site, id, cond),
            Def::Member(owner, _) => {
                let prefix = Type::Path(path.prefix());
                if walk.cx.items.item(owner).shape == Shape::Alias && !is_integer {
                    walk.use_type(spot, &prefix, path.span);
                }
                let site = CallSite {
                    owner_arguments: &path.arguments[..path.outer_arguments],
                    ..*site
                };
                member(
                    walk,
                    spot,
                    &site,
                    (owner, (path.outer_arguments > 0).then_some(&prefix)),
                    cond,
                );
            }
            _ if !walk.job.is_deep => {}
            Def::Foreign(it) if it.krate == Outside::Standard && is_double(&it.path) => {
                walk.use_double(spot, path.span, cond);
            }
            _ if let Some(cause) = def.absence() => {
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

/// Follows `Owner::f`. `written` is the type, if it has arguments that may choose an `impl`.
fn member(
    walk: &mut Walk,
    spot: &Spot,
    site: &CallSite,
    (owner, written): (ItemId, Option<&Type>),
    cond: Cond,
) {
    if walk.job.is_deep || walk.can_name_stacks(owner) || is_given_device(walk, spot, site) {
        let ty = written.map(|it| walk.cx.types().ty(&spot.environment, it));
        for (function, own) in impls::associated(walk.cx, owner, site.name, ty.as_ref()) {
            plain_item(walk, spot, site, function, walk.cx.and(cond, own));
        }
    }
}

pub fn plain_item(walk: &mut Walk, spot: &Spot, site: &CallSite, id: ItemId, cond: Cond) {
    let own = walk.cx.items.cond(id);
    let (cond, is_deep) = (walk.cx.and(cond, own), walk.job.is_deep);
    let shape = walk.cx.items.item(id).shape;
    if shape == Shape::Function {
        statics::in_callee(walk, spot, site, id, cond);
    }
    match shape {
        Shape::Constant if is_deep && let Some(ty) = walk.cx.types().of_item(id) => {
            let holds = holds_double(walk.cx.builds(), &ty);
            walk.use_double(spot, site.span, walk.cx.and(cond, holds));
        }
        Shape::Function
            if (is_deep || walk.can_name_stacks(id) || is_given_device(walk, spot, site))
                && let Some(function) = walk.bodies.parse(walk.cx, id)
                && (function.has_receiver() || !site.needs_receiver) =>
        {
            if is_deep {
                let widens = widens(walk, spot, site, id, &function);
                walk.use_double(spot, site.span, walk.cx.and(cond, widens));
            }
            for (devices, choice) in given_devices(walk, spot, site, id, &function) {
                let body = (walk.bodies).plain(walk.cx, id, function.clone(), devices, is_deep);
                walk.call(
                    spot,
                    Callee::Plain(body),
                    site.span,
                    walk.cx.and(cond, choice),
                );
            }
        }
        _ => {}
    }
}

fn path_of(ty: &Type) -> Option<&NamePath> {
    match ty {
        Type::Path(path) => Some(&path.names),
        _ => None,
    }
}

fn is_given_device(walk: &mut Walk, spot: &Spot, site: &CallSite) -> bool {
    let named = (site.type_arguments.iter().chain(site.owner_arguments)).filter_map(path_of);
    let mut types = named.chain(site.operands.iter().filter_map(|it| it.ty.as_deref()));
    types.any(|ty| !devices::receivers(walk, spot, ty).is_empty())
}

/// The type parameters of `callee` that the call makes devices, for each way in which builds do.
fn given_devices(
    walk: &mut Walk,
    spot: &Spot,
    site: &CallSite,
    id: ItemId,
    callee: &Function,
) -> Vec<(Vec<(Name, Device)>, Cond)> {
    let around = (!site.owner_arguments.is_empty()).then(|| impls::around(walk.cx, id));
    let header = around.iter().flatten().next().map(|it| &it.header);
    let of_owner = header.into_iter().flat_map(|header| {
        let patterns = match &header.for_type {
            Type::Path(path) => &path.arguments[..],
            _ => &[],
        };
        (patterns.iter().zip(site.owner_arguments)).filter_map(|(pattern, ty)| {
            let name = (header.generics.names()).find(|&it| pattern.as_name() == Some(it))?;
            Some((name, ty))
        })
    });
    let is_bounded = |name: &str| {
        let mut generics = header
            .map(|it| &it.generics)
            .into_iter()
            .chain([&callee.generics]);
        generics.any(|it| it.bounds_of(name).next().is_some())
    };
    let named = (callee
        .generics
        .names()
        .zip(site.type_arguments)
        .chain(of_owner))
    .filter_map(|(name, ty)| Some((name.clone(), path_of(ty)?)));
    let passed = (site.operands.iter().enumerate())
        .filter_map(|(index, it)| Some((it.ty.as_deref()?, callee.type_parameter(index)?)))
        .map(|(ty, name)| (name, ty));
    let mut choices: Vec<(Vec<(Name, Device)>, Cond)> = vec![(Vec::new(), Cond::ALWAYS)];
    for (name, ty) in named.chain(passed) {
        let is_given = choices[0].0.iter().any(|it| it.0 == name);
        if is_given || &*name == "Self" || !is_bounded(&name) {
            continue;
        }
        let receivers = devices::receivers(walk, spot, ty);
        if (1..=CHOICES).contains(&(receivers.len() * choices.len())) {
            let extended = choices.iter().flat_map(|(devices, cond)| {
                receivers.iter().map(|it| {
                    let devices = [&devices[..], &[(name.clone(), it.device)]].concat();
                    (devices, walk.cx.and(*cond, it.cond))
                })
            });
            choices = extended.collect();
        }
    }
    choices
}

/// The builds in which a bound such as `F: Widen<Wide = W>` gives a generic `callee` an `f64`.
/// `F` is known from a type argument, or from a parameter of the caller that is passed on.
fn widens(walk: &mut Walk, spot: &Spot, site: &CallSite, at: ItemId, callee: &Function) -> Cond {
    let (cx, caller, mut cond) = (&mut *walk.cx, &walk.job.function, Cond::NEVER);
    for (bounded, bound) in (callee.generics.bounds.iter()).filter(|it| !it.1.fixed.is_empty()) {
        let mut explicit = callee.generics.names().zip(site.type_arguments);
        let mut passed = (callee.parameters.iter()).zip(site.operands);
        // A parameter's type stands in the caller's own text, even if a macro wrote the call.
        let given = match explicit.find(|it| it.0 == bounded) {
            Some((_, ty)) => Some((&spot.environment, ty)),
            None => passed
                .find(|(to, it)| to.1.as_name() == Some(bounded) && it.variable.is_some())
                .and_then(|(_, it)| caller.parameters.iter().find(|own| own.0 == it.variable))
                .map(|own| (&walk.job.environment, &own.1)),
        };
        let Some(given) = given.map(|(within, ty)| cx.types().ty(within, ty)) else {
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
