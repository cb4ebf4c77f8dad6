//! Holds each stack to what the overrides in its tables ask of a device.
//!
//! An override is found by its table, function and instance alone. Its device type and its bounds
//! are checked afterwards, so a stack that does not fit is a compile error and never a miss.

use overlay_model::{
    Cond, Domain, InterfaceId, Misfit, OverrideId, Place, Refusal, Relation, TableId, Ty, Unmet,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Attributed, Context};
use super::implementations::{Implementation, Implementations};
use super::implementors;
use super::impls;
use super::interfaces::Interfaces;
use super::matching::{Fit, Matcher};
use super::names::Declared;
use super::traits::{self, Extent, Named};
use super::types::Environment;
use crate::items::ItemId;
use crate::resolve::Def;
use crate::syntax::{Function, OverrideArguments, Overriding, Path, Type};
use crate::text::Span;
use crate::text::imports::Name;

/// What one declaration of an override asks of a device.
pub struct Demand {
    pub overrides: Vec<OverrideId>,
    /// Has a [`Ty::Local`] for each parameter, the device among them unless it is tied to one.
    environment: Environment,
    /// The device, and then the interface's arguments.
    patterns: Vec<Ty>,
    device: Span,
    instance: Span,
    bounds: Vec<(Name, Path)>,
}

impl Demand {
    /// `None` if the override at `item` serves every device.
    pub fn of(
        cx: &mut Context,
        item: ItemId,
        arguments: &OverrideArguments,
        (function, instance_parameters): (&Function, &[Name]),
    ) -> Option<Demand> {
        let header = arguments.header.as_deref();
        let (names, written) = match header {
            Some(it) => (Vec::from_iter(it.generics.names()), &it.generics),
            None => (Vec::from_iter(instance_parameters), &function.generics),
        };
        // A bound that needs one of the function's own parameters is left to its callers.
        let own = Vec::from_iter(written.names().filter(|it| !names.contains(it)));
        let mut bounds = written.bounds.clone();
        bounds.retain(|(subject, bound)| {
            (&**subject == "Self" || names.contains(&subject))
                && !(own.iter()).any(|own| bound.arguments.iter().any(|it| it.may_mention(own)))
        });
        if header.is_none() && bounds.is_empty() && !arguments.open.contains(&true) {
            return None;
        }
        let mut environment = Environment::of(cx, item);
        environment.bind(names.iter().copied(), (0..).map(Ty::Local));
        let device = match header {
            Some(it) => cx.types().ty(&environment, &it.for_type),
            None => Ty::Local(names.len() as u32),
        };
        environment.bind_self(device.clone());
        let of = arguments.of.as_ref();
        let mut patterns = vec![device];
        patterns.extend(
            (of.iter().flat_map(|it| &it.arguments)).map(|it| cx.types().ty(&environment, it)),
        );
        Some(Demand {
            overrides: Vec::new(),
            environment,
            patterns,
            device: header.map_or(function.name_span, |it| it.type_span),
            instance: of.map_or(function.name_span, |it| it.span),
            bounds,
        })
    }
}

pub fn lower(
    cx: &mut Context,
    interfaces: &Interfaces,
    implementations: &Implementations,
    demands: &[Demand],
) {
    let pass = MisfitPass {
        cx,
        interfaces,
        implementations,
    };
    pass.run(demands);
}

pub struct MisfitPass<'a, 't> {
    pub cx: &'a mut Context<'t>,
    pub interfaces: &'a Interfaces,
    pub implementations: &'a Implementations,
}

impl MisfitPass<'_, '_> {
    fn run(mut self, demands: &[Demand]) {
        let mut users: FxHashMap<(TableId, InterfaceId), Vec<&Implementation>> =
            FxHashMap::default();
        let is_blanket = |it: &Implementation| it.types[1..].iter().any(has_parameter);
        for it in
            (self.implementations.all.iter()).filter(|it| !demands.is_empty() || is_blanket(it))
        {
            let layers = self.cx.model.stacks[it.header.stack].layers.iter();
            for table in FxHashSet::from_iter(layers.map(|layer| layer.table)) {
                users.entry((table, it.interface)).or_default().push(it);
            }
        }
        let users_of = |cx: &Context, id: OverrideId| {
            let it = &cx.model.overrides[id];
            let interface = cx.model.functions[it.function].interface;
            let users = interface.and_then(|interface| users.get(&(it.table, interface)));
            users.into_iter().flatten().copied()
        };
        for demand in demands {
            for &id in &demand.overrides {
                users_of(self.cx, id).for_each(|user| self.check_demand(demand, id, user));
            }
        }
        if self.implementations.all.iter().any(is_blanket) {
            for id in Vec::from_iter(self.cx.model.overrides.iter().map(|it| it.0)) {
                users_of(self.cx, id).for_each(|user| self.check_generality(id, user));
            }
        }
    }

    fn check_demand(&mut self, demand: &Demand, id: OverrideId, user: &Implementation) {
        let instance = Domain {
            types: user.types[1..].to_vec(),
            text: String::new(),
        };
        let relation = self.cx.model.overrides[id].domain.relation(&instance);
        if !matches!(relation, Relation::Same | Relation::Covers) {
            return;
        }
        let (mut matcher, item) = (Matcher::default(), demand.environment.at);
        let mut unmet = Vec::new();
        if matcher.one(&demand.patterns[0], &user.types[0]) == Fit::No {
            let text = self.cx.shown(item, demand.device);
            unmet.push((Unmet::Device(text), demand.device, Cond::ALWAYS));
        } else if matcher.all(&demand.patterns[1..], &instance.types) == Fit::No {
            let text = self.cx.shown(item, demand.instance);
            unmet.push((Unmet::Instance(text), demand.instance, Cond::ALWAYS));
        } else {
            for (subject, bound) in &demand.bounds {
                if !self.is_left_to_callers(id, bound) {
                    let cond = self.lacking(demand, &matcher, user, (subject, bound));
                    let text = format!("{subject}: {}", self.cx.shown(item, bound.span));
                    unmet.push((Unmet::Bound(text), bound.span, cond));
                }
            }
        }
        for (unmet, span, cond) in unmet {
            let asked = self.cx.items.place(item, span);
            self.record(id, user, unmet, asked, cond);
        }
    }

    /// Whether the interface's own function has the bound.
    fn is_left_to_callers(&self, id: OverrideId, bound: &Path) -> bool {
        let declarations = &self.interfaces.functions[self.cx.model.overrides[id].function];
        let mut bounds = declarations.iter().flat_map(|it| &it.0.generics.bounds);
        bounds.any(|it| it.1.names.last() == bound.names.last())
    }

    /// The builds in which `user` certainly does not meet a bound.
    fn lacking(
        &mut self,
        demand: &Demand,
        matcher: &Matcher,
        user: &Implementation,
        (subject, bound): (&str, &Path),
    ) -> Cond {
        let within = &demand.environment;
        let Some(subject) = within.get(subject).map(|it| matcher.apply(it)) else {
            return Cond::NEVER;
        };
        let mut types = vec![subject];
        let arguments = bound.arguments.iter();
        types.extend(arguments.map(|it| matcher.apply(&self.cx.types().ty(within, it))));
        let mut lacking = Cond::NEVER;
        for (named, cond) in traits::named(self.cx, within.at, bound, Extent::AllDependencies) {
            let has = implementors::may_implement(self, user, &types, &named);
            lacking = self.cx.or(lacking, self.cx.and(cond, !has));
        }
        lacking
    }

    /// Generic code could not tell when to run an override for one value of its parameters.
    fn check_generality(&mut self, id: OverrideId, user: &Implementation) {
        let it = &self.cx.model.overrides[id];
        let (mut matcher, mut fit) = (Matcher::default(), Fit::Yes);
        for (blanket, ty) in user.types[1..].iter().zip(it.domain.key()) {
            if !matches!(ty, Ty::Any | Ty::Open) {
                fit = fit.min(matcher.one(blanket, ty));
            }
        }
        if fit == Fit::Yes && matcher.has_bindings() {
            self.record(id, user, Unmet::Generality, it.place, Cond::ALWAYS);
        }
    }

    fn record(
        &mut self,
        id: OverrideId,
        user: &Implementation,
        unmet: Unmet,
        asked: Place,
        cond: Cond,
    ) {
        if cond != Cond::NEVER {
            let misfit = Misfit {
                id,
                stack: user.header.stack,
                instance: user.instance.clone(),
                implemented: user.place,
                unmet,
                asked,
                cond: self.cx.and(user.cond, cond),
            };
            self.cx.model.devices.misfits.push(misfit);
        }
    }
}

fn has_parameter(ty: &Ty) -> bool {
    match ty {
        Ty::Named { arguments, .. } => arguments.iter().any(has_parameter),
        other => matches!(other, Ty::Local(_)),
    }
}

/// Refuses an `impl` of overrides for a stack that does not implement all the instances that it names.
pub fn check_tied_device(
    cx: &mut Context,
    implementations: &Implementations,
    at: Attributed,
    arguments: &OverrideArguments,
    functions: &[Overriding],
) {
    let (Some(header), Some(of)) = (&arguments.header, &arguments.of) else {
        return;
    };
    let Type::Path(device) = &header.for_type else {
        return;
    };
    // On a generic device, functions that make no use of it compile all the same.
    let is_generic = cx.shown(at.item, header.type_span).contains('<');
    if is_generic && !functions.iter().any(|it| it.function.has_receiver())
        || header.generics.names().any(|it| **it == *device.first())
    {
        return;
    }
    // A bound such as `where Self: Pow<T>` narrows the `impl` to what the stack has.
    if header.bounds_other_types && !header.generics.parameters.is_empty() {
        return;
    }
    let mut within = Environment::of(cx, at.item);
    within.bind(header.generics.names(), (0..).map(Ty::Local));
    let mut types = vec![cx.types().ty(&within, &header.for_type)];
    within.bind_self(types[0].clone());
    types.extend(of.arguments.iter().map(|it| cx.types().ty(&within, it)));
    let instance = cx.shown(at.item, of.span);
    let arguments = &instance[instance.find('<').unwrap_or(instance.len())..];
    for (owner, names_owner) in impls::types_named(cx, at.item, &device.names) {
        if cx
            .declarations
            .of(&Def::Item(owner))
            .iter()
            .any(|it| it.0 == Declared::Broken)
        {
            continue;
        }
        for (named, cond) in traits::named(cx, at.item, of, Extent::OpenCrates) {
            if let Named::Interface(interface) = named {
                let has = implementations.may_have(cx, owner, interface, &types);
                let cond = cx.builds().all([names_owner, cond, !has]);
                let (place, device) = (
                    cx.items.place(at.item, of.span),
                    cx.shown(at.item, header.type_span),
                );
                cx.reject(
                    at,
                    place,
                    cond,
                    Refusal::NotImplemented {
                        device,
                        interface,
                        arguments: arguments.into(),
                    },
                );
            }
        }
    }
}
