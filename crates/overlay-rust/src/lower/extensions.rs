//! Finds third crates' `impl`s of the trait methods that a base body calls on a type parameter.

use indexmap::IndexSet;
use overlay_model::{Domain, Extension, FunctionId, Ty};
use rustc_hash::{FxHashMap, FxHashSet};

use super::interfaces::{InterfaceTrait, Interfaces};
use super::types::Environment;
use super::{Context, impls, traits};
use crate::items::ItemId;
use crate::resolve::{Namespace, search};
use crate::syntax::{EventKind, Function, Path, Type};
use crate::text::imports::Name;
use crate::text::outline::Shape;

/// Whether third crates extend a function, for those that have been asked about.
#[derive(Default)]
pub struct Extensions(FxHashMap<FunctionId, bool>);

/// A trait's method through which a base body lets a type decide.
#[derive(PartialEq, Eq, Hash)]
struct Hook {
    of_trait: ItemId,
    method: Name,
    /// The position of the type among the interface's parameters, if it is one.
    parameter: Option<usize>,
}

impl Extensions {
    /// Enters the extensions of `function` in the model when first asked.
    pub fn exist(&mut self, cx: &mut Context, known: &Interfaces, function: FunctionId) -> bool {
        let Some(interface) = cx.model.functions[function].interface else {
            return false;
        };
        *self.0.entry(function).or_insert_with(|| {
            let (before, interface) = (cx.model.extensions.len(), &known[interface]);
            let declarations = known.functions[function].iter();
            let found = declarations.flat_map(|(written, _)| hooks(cx, interface, written));
            for hook in found.collect::<IndexSet<Hook>>() {
                extend_through(cx, interface, function, &hook);
            }
            cx.model.extensions.len() > before
        })
    }
}

fn hooks(cx: &mut Context, interface: &InterfaceTrait, function: &Function) -> Vec<Hook> {
    let (outer, own) = (&interface.generics, &function.generics);
    let bounds = |name| Vec::from_iter(outer.bounds_of(name).chain(own.bounds_of(name)).cloned());
    let of_interface = (outer.names().enumerate()).map(|(at, it)| (Some(at), &**it, bounds(it)));
    let of_function = own.names().map(|it| (None, &**it, bounds(it)));
    let anonymous = (function.parameters.iter()).filter_map(|it| match it.1.without_references() {
        Type::Impl(bounds) => Some((None, "", bounds.clone())),
        _ => None,
    });
    let mut hooks = Vec::new();
    for (parameter, name, bounds) in of_interface.chain(of_function).chain(anonymous) {
        let called = methods_called_on(function, name);
        if called.is_empty() {
            continue;
        }
        for (of_trait, method) in methods_behind(cx, interface.item, bounds) {
            if called.contains(&*method) {
                hooks.push(Hook {
                    of_trait,
                    method,
                    parameter,
                });
            }
        }
    }
    hooks
}

/// The methods of the traits that `bounds` name and of their supertraits, each with its trait. The
/// standard library is not read, so its traits are not among them.
fn methods_behind(cx: &mut Context, at: ItemId, bounds: Vec<Path>) -> Vec<(ItemId, Name)> {
    let mut pending = Vec::from_iter(bounds.into_iter().map(|bound| (at, bound)));
    let (mut methods, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some((at, bound)) = pending.pop() {
        let meanings = (cx.resolver()).resolve_fully(at, &bound.names, Namespace::Type);
        for (id, _) in meanings.items() {
            if cx.items.item(id).shape == Shape::Trait
                && seen.insert(id)
                && let Some(read) = traits::definition(cx, id)
            {
                pending.extend(read.generics.bounds_of("Self").map(|it| (id, it.clone())));
                methods.extend(read.functions.iter().map(|it| (id, it.name.clone())));
            }
        }
    }
    methods
}

fn extend_through(cx: &mut Context, interface: &InterfaceTrait, function: FunctionId, hook: &Hook) {
    let homes = [interface.item, hook.of_trait].map(|it| cx.items.crate_of(it));
    let crates = search::crates_with(&mut cx.items, &hook.method);
    for krate in crates.into_iter().filter(|it| !homes.contains(it)) {
        for member in impls::members(cx, krate, &hook.method).iter() {
            let (at, header) = (member.block.item, &member.block.header);
            let is_blanket =
                (header.generics.names()).any(|it| header.for_type.as_name() == Some(it));
            let Some(of_trait) = header.of_trait.as_ref().filter(|_| !is_blanket) else {
                continue;
            };
            let meanings = cx.resolve_type(at, &of_trait.names);
            let Some((_, names_trait)) = meanings.items().find(|it| it.0 == hook.of_trait) else {
                continue;
            };
            let for_type = cx.shown(at, header.type_span);
            let mut domain = Domain {
                types: vec![Ty::Any; interface.generics.parameters.len()],
                text: String::new(),
            };
            if let Some(parameter) = hook.parameter {
                let mut within = Environment::of(cx, at);
                within.bind(header.generics.names(), std::iter::repeat(Ty::Any));
                domain.types[parameter] = cx.types().ty(&within, &header.for_type);
                domain.text = format!("<{for_type}>");
            }
            let cond = cx.items.cond_in_build(member.item);
            let extension = Extension {
                function,
                domain,
                method: Some(hook.method.to_string()),
                for_type,
                unit: cx.unit_of(at),
                place: cx.items.name_place(member.item),
                cond: cx.and(cond, names_trait),
            };
            cx.model.extensions.push(extension);
        }
    }
}

/// The methods that the body may call on the type `parameter`. Without type inference, a receiver
/// is ruled out only if it is an argument of another type.
fn methods_called_on<'a>(function: &'a Function, parameter: &str) -> FxHashSet<&'a str> {
    let is_other = |receiver: &Name| {
        let mut parameters = function.parameters.iter();
        parameters.any(|(name, ty)| name.as_ref() == Some(receiver) && !ty.may_mention(parameter))
    };
    let events = function.body.iter().flat_map(|body| &body.events);
    let methods = events.filter_map(|event| match &event.kind {
        EventKind::Method { name, receiver }
            if !receiver.variable.as_ref().is_some_and(is_other) =>
        {
            Some(&**name)
        }
        EventKind::Path(it) => match (&it.owner, &it.path.names.segments[..]) {
            (Some(owner), _) if !owner.may_mention(parameter) => None,
            (None, [_]) => None,
            (None, [first, _]) if &**first == "Self" => None,
            _ => Some(it.path.names.last()),
        },
        _ => None,
    });
    methods.collect()
}
