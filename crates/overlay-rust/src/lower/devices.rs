//! Calls on a device: the one that runs the body, or one that the body names.

use std::sync::Arc;

use overlay_model::{Callee, Cond, InterfaceId, NamedDevice, Ty};

use super::calls::{self, CallSite};
use super::interfaces::Instance;
use super::traits::instances_in_bound;
use super::walk::{Spot, Walk};
use super::{impls, unknown_functions};
use crate::items::ItemId;
use crate::resolve::{Def, Namespace};
use crate::syntax::{Path, Type, Value};
use crate::text::imports::{Name, NamePath};
use crate::text::outline::Shape;

/// The device that a type in a body stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Device {
    /// The one that runs the body.
    Own,
    /// By its struct or enum.
    Stack(ItemId),
    /// An argument of the interface, such as the `B` of `Ops<B>`, which is often the device itself.
    Argument(InterfaceId, u32),
}

/// What the code in a body knows of a device, and so what it can call on it.
#[derive(Clone)]
pub enum View {
    /// The bounds of the type parameter of this name, which may be `Self`.
    Bounds(Name),
    /// The stack's whole type.
    Type(ItemId),
}

pub struct Receiver {
    pub device: Device,
    pub view: View,
    pub cond: Cond,
}

/// The devices that `ty` stands for. It is the path of a type, of a constant that has one, or of a
/// function that returns one.
pub fn receivers(walk: &mut Walk, spot: &Spot, ty: &NamePath) -> Vec<Receiver> {
    let (job, at) = (walk.job, spot.environment.at);
    let Some(first) = ty.segments.first() else {
        return Vec::new();
    };
    let is_name = ty.segments.len() == 1;
    let listed = job.devices.iter().find(|it| is_name && it.0 == *first);
    let listed = listed.map(|it| it.1);
    let types = match (&job.self_type, listed) {
        (Some((at, path)), _) if is_name && &**first == "Self" => {
            impls::types_named(walk.cx, *at, path)
        }
        (_, Some(Device::Argument(..))) if walk.bounds(first).instances.is_empty() => Vec::new(),
        (_, Some(device)) => {
            let (view, cond) = (View::Bounds(first.clone()), Cond::ALWAYS);
            return vec![Receiver { device, view, cond }];
        }
        _ if !walk.sees_stacks || spot.environment.get(first).is_some() => Vec::new(),
        _ => {
            let mut types = impls::types_named(walk.cx, at, ty);
            if types.is_empty() && (is_function(ty) || !ty.last().contains(char::is_lowercase)) {
                types = types_of_value(walk, at, ty);
            }
            types
        }
    };
    let stacks = types
        .into_iter()
        .filter(|it| walk.stacks.by_item.contains_key(&it.0));
    let receivers = stacks.map(|(item, cond)| Receiver {
        device: listed.unwrap_or(Device::Stack(item)),
        view: View::Type(item),
        cond,
    });
    receivers.collect()
}

/// Goes by the convention for names.
pub fn is_function(path: &NamePath) -> bool {
    path.last().starts_with(char::is_lowercase)
}

/// The type of the constant at `path`, or the result of the function. Of associated functions only
/// a stack's are read.
fn types_of_value(walk: &mut Walk, at: ItemId, path: &NamePath) -> Vec<(ItemId, Cond)> {
    let (mut values, mut types) = (Vec::new(), Vec::new());
    for (def, cond) in walk.cx.resolver().resolve(at, path, Namespace::Value).0 {
        match def {
            Def::Item(id) => values.push((id, None, cond)),
            Def::Member(owner, name) if walk.stacks.by_item.contains_key(&owner) => {
                let members = impls::associated(walk.cx, owner, &name, None).into_iter();
                values.extend(members.map(|(id, own)| (id, Some(owner), walk.cx.and(cond, own))));
            }
            _ => {}
        }
    }
    for (id, owner, cond) in values {
        let Some(ty) = declared_type(walk, id) else {
            continue;
        };
        match owner.filter(|_| ty.last() == "Self") {
            Some(owner) => types.push((owner, cond)),
            None => {
                let named = impls::types_named(walk.cx, id, &ty).into_iter();
                types.extend(named.map(|it| (it.0, walk.cx.and(cond, it.1))));
            }
        }
    }
    types
}

fn declared_type(walk: &mut Walk, id: ItemId) -> Option<Arc<NamePath>> {
    let of = |ty: &Type| Value::of_type(ty).ty;
    if walk.cx.items.item(id).shape != Shape::Function {
        return of(walk
            .cx
            .type_cache
            .definition(&walk.cx.items, id)
            .ty
            .as_ref()?);
    }
    let function = walk
        .can_name_stacks(id)
        .then(|| walk.bodies.parse(walk.cx, id))??;
    let is_parameter = |ty: &NamePath| function.generics.names().any(|it| *it == ty.segments[0]);
    of(&function.result).filter(|ty| !function.is_async && !is_parameter(ty))
}

/// Enters the call of `site` on a device. `of_trait` is the trait, if the call names it.
pub fn call(walk: &mut Walk, spot: &Spot, on: &Receiver, of_trait: Option<&Path>, site: &CallSite) {
    let (name, interfaces, mut spot) = (site.name, walk.interfaces, spot.clone());
    spot.cond = walk.cx.and(spot.cond, on.cond);
    if let (&View::Type(owner), None) = (&on.view, of_trait) {
        // A function of the type itself comes before an interface's.
        if !impls::defined(walk.cx, owner, name).is_empty() {
            for (function, cond) in impls::associated(walk.cx, owner, name, None) {
                calls::plain_item(walk, &spot, site, function, cond);
            }
            return;
        }
        spot.is_certain &= impls::for_type(walk.cx, owner).is_complete;
        // On a value, another trait's `self` method comes before the interface's `&self` one.
        let is_on_value =
            site.needs_receiver && site.operands[0].variable.as_deref() != Some("self");
        spot.is_certain &= !is_on_value || !unknown_functions::type_may_have(walk.cx, owner, name);
    }
    let has_function = |it: &Instance| interfaces[it.interface].by_name.contains_key(name);
    let mut candidates = match &on.view {
        View::Bounds(name) => walk.bounds(name).instances.clone(),
        &View::Type(owner) => implemented(walk, owner, on.device),
    };
    let named = of_trait.map(|path| instances_in_bound(walk.cx, &spot.environment, path));
    if let Some(named) = &named {
        if named.is_empty() {
            return;
        }
        candidates.retain(|it| named.iter().any(|named| named.interface == it.interface));
    }
    candidates.retain(has_function);
    if on.device == Device::Own {
        unknown_functions::check(walk, &spot, on, site, &candidates);
    }
    if let Some(named) = named {
        candidates = named.into_iter().filter(has_function).collect();
    }
    if candidates
        .iter()
        .any(|it| it.interface != candidates[0].interface)
    {
        retain_in_scope(walk, &spot, &mut candidates);
    }
    // With several instances to choose from, only type inference could tell which is called.
    let is_inferred = (candidates.iter())
        .any(|it| it.cond == candidates[0].cond && it.domain.types != candidates[0].domain.types);
    let mut entered = Vec::new();
    for it in candidates {
        let (function, mut instance) = (interfaces[it.interface].by_name[name], it.domain);
        let arity = interfaces.arity(it.interface);
        if is_inferred || instance.types.len() != arity {
            instance.types = vec![Ty::Unknown("_".into()); arity];
        }
        let is_method = (interfaces.functions[function].iter()).any(|it| it.0.has_receiver());
        let key = (function, instance.types.clone(), it.cond);
        if site.needs_receiver && !is_method || entered.last() == Some(&key) {
            continue;
        }
        entered.push(key);
        let named = |device| Callee::Named {
            device,
            function,
            instance: instance.clone(),
        };
        match on.device {
            Device::Own => walk.call(
                &spot,
                Callee::Device { function, instance },
                site.span,
                it.cond,
            ),
            Device::Argument(of, position) => {
                walk.call(
                    &spot,
                    named(NamedDevice::Argument(of, position)),
                    site.span,
                    it.cond,
                );
            }
            Device::Stack(item) => {
                for &id in &walk.stacks.by_item[&item] {
                    let cond = walk.cx.and(it.cond, walk.cx.model.stacks[id].cond);
                    walk.call(&spot, named(NamedDevice::Stack(id)), site.span, cond);
                }
            }
        }
    }
}

/// The instances of the stack `owner`. If it runs the body, it has that body's interface too.
fn implemented(walk: &Walk, owner: ItemId, device: Device) -> Vec<Instance> {
    let stacks = walk.stacks.by_item[&owner]
        .iter()
        .map(|&id| &walk.cx.model.stacks[id]);
    let listed = stacks.flat_map(|stack| {
        stack.implemented().iter().map(|it| Instance {
            interface: it.interface,
            domain: it.instance.clone(),
            cond: walk.cx.and(stack.cond, it.cond),
        })
    });
    let mut listed = Vec::from_iter(listed);
    if let Some(own) = walk
        .job
        .owner
        .dispatched()
        .filter(|_| device == Device::Own)
    {
        let is_own = |it: &Instance| it.interface == own.instance.interface;
        if listed.iter().filter(|it| is_own(it)).count() <= 1 {
            listed.retain(|it| !is_own(it));
            listed.push(own.instance.clone());
        }
    }
    listed
}

/// Several interfaces have the function, so in code that compiles only one of them is in scope.
fn retain_in_scope(walk: &mut Walk, spot: &Spot, candidates: &mut Vec<Instance>) {
    let own = walk.job.owner.dispatched().map(|it| it.instance.interface);
    candidates.retain(|it| {
        let name = NamePath::single(&walk.cx.model.interfaces[it.interface].name);
        let meanings = walk.cx.resolve_type(spot.environment.at, &name);
        let item = walk.interfaces[it.interface].item;
        own == Some(it.interface) || meanings.items().any(|it| it.0 == item)
    });
}
