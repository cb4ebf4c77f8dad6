//! Finds third crates' `impl`s of the trait methods that a base body calls on a type parameter.

use rustc_hash::FxHashSet;

use super::Lowering;
use super::types::Environment;
use crate::crates::{Def, EntryId, Namespace};
use crate::syntax::{self, EventKind, Function, Path, Type};
use crate::text::imports::Name;
use crate::text::outline::Shape;
use overlay_model::{Domain, Extension, FunctionId, InterfaceId, Ty};

/// A trait's method through which a base body lets a type decide.
#[derive(PartialEq)]
struct Hook {
    of_trait: EntryId,
    method: Name,
    /// The position of the type among the interface's parameters, if it is one.
    parameter: Option<usize>,
}

impl Lowering<'_> {
    /// Enters the extensions of `function` in the model when first asked.
    pub(super) fn has_extensions(&mut self, function: FunctionId) -> bool {
        if let Some(&known) = self.impls.extended.get(&function) {
            return known;
        }
        let (before, mut hooks) = (self.model.extensions.len(), Vec::new());
        let Some(interface) = self.model.functions[function].interface else {
            return false;
        };
        for (written, _) in self.interfaces.functions[function].clone() {
            self.find_hooks(interface, &written, &mut hooks);
        }
        hooks
            .iter()
            .for_each(|hook| self.extend_through(interface, function, hook));
        *self
            .impls
            .extended
            .entry(function)
            .or_insert(self.model.extensions.len() > before)
    }

    fn find_hooks(&mut self, interface: InterfaceId, function: &Function, hooks: &mut Vec<Hook>) {
        let (at, outer) = (
            self.interfaces.known[interface].entry,
            self.interfaces.known[interface].generics.clone(),
        );
        let bounds_of = |name: &str| {
            outer
                .bounds_of(name)
                .chain(function.generics.bounds_of(name))
                .cloned()
                .collect::<Vec<Path>>()
        };
        let of_interface = outer
            .parameters
            .iter()
            .enumerate()
            .map(|(index, it)| (Some(index), &*it.name, bounds_of(&it.name)));
        let of_function = function
            .generics
            .parameters
            .iter()
            .map(|it| (None, &*it.name, bounds_of(&it.name)));
        let anonymous =
            function
                .parameters
                .iter()
                .filter_map(|(_, ty)| match ty.without_references() {
                    Type::Impl(bounds) => Some((None, "", bounds.clone())),
                    _ => None,
                });
        for (parameter, name, bounds) in of_interface.chain(of_function).chain(anonymous) {
            let methods = methods_called_on(function, name);
            if methods.is_empty() {
                continue;
            }
            for (of_trait, declared) in self.traits_behind(at, &bounds) {
                for method in declared.into_iter().filter(|it| methods.contains(&**it)) {
                    let hook = Hook {
                        of_trait,
                        method,
                        parameter,
                    };
                    if !hooks.contains(&hook) {
                        hooks.push(hook);
                    }
                }
            }
        }
    }

    /// The traits that `bounds` name and their supertraits, each with its methods. The standard
    /// library is not read, so its traits are not among them.
    fn traits_behind(&mut self, at: EntryId, bounds: &[Path]) -> Vec<(EntryId, Vec<Name>)> {
        let mut pending: Vec<_> = bounds.iter().map(|bound| (at, bound.clone())).collect();
        let (mut traits, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some((at, bound)) = pending.pop() {
            let (meanings, within) = (
                self.crates.resolve(at, &bound.names, Namespace::Type),
                self.crates.cond_in_build(at),
            );
            for (def, _) in self.crates.reveal(meanings, Namespace::Type, within).0 {
                if let Def::Item(entry) = def
                    && self.crates.item(entry).shape == Shape::Trait
                    && seen.insert(entry)
                    && let Ok(read) = syntax::plain_trait(
                        &self.crates.text(entry),
                        self.crates.item(entry).proper(),
                    )
                {
                    pending.extend(
                        read.generics
                            .bounds_of("Self")
                            .map(|bound| (entry, bound.clone())),
                    );
                    traits.push((
                        entry,
                        read.functions.into_iter().map(|it| it.name).collect(),
                    ));
                }
            }
        }
        traits
    }

    fn extend_through(&mut self, interface: InterfaceId, function: FunctionId, hook: &Hook) {
        let known = &self.interfaces.known[interface];
        let (count, homes) = (
            known.generics.parameters.len(),
            [known.entry, hook.of_trait].map(|it| self.crates.krate_of(it)),
        );
        for krate in self
            .crates
            .crates_with(&hook.method)
            .into_iter()
            .filter(|it| !homes.contains(it))
        {
            for member in self.members(krate, &hook.method).iter() {
                let (at, header) = (member.of_impl, &member.header);
                let is_blanket = header
                    .generics
                    .parameters
                    .iter()
                    .any(|it| header.for_type.as_name() == Some(&it.name));
                let Some(of_trait) = header.of_trait.as_ref().filter(|_| !is_blanket) else {
                    continue;
                };
                let meanings = self.crates.resolve(at, &of_trait.names, Namespace::Type);
                let Some(&(_, names_trait)) = meanings
                    .0
                    .iter()
                    .find(|it| it.0 == Def::Item(hook.of_trait))
                else {
                    continue;
                };
                let for_type = self.shown(at, header.type_span);
                let mut domain = Domain {
                    types: vec![Ty::Any; count],
                    text: String::new(),
                };
                if let Some(parameter) = hook.parameter {
                    let mut environment = Environment::new(at, self.crates.chunk(at).source);
                    environment.names.extend(
                        header
                            .generics
                            .parameters
                            .iter()
                            .map(|it| (it.name.clone(), Ty::Any)),
                    );
                    domain.types[parameter] = self.ty(&environment, &header.for_type);
                    domain.text = format!("<{for_type}>");
                }
                let cond = self.crates.cond_in_build(member.entry);
                let extension = Extension {
                    function,
                    domain,
                    method: Some(hook.method.to_string()),
                    for_type,
                    unit: self.unit_of(at),
                    place: self.crates.place(at, self.crates.item(member.entry).name),
                    cond: self.builds().and(cond, names_trait),
                };
                self.model.extensions.push(extension);
            }
        }
    }
}

/// The methods that the body may call on the type `parameter`. Without type inference, a receiver
/// is ruled out only if it is an argument of another type.
fn methods_called_on<'a>(function: &'a Function, parameter: &str) -> FxHashSet<&'a str> {
    let is_other = |receiver: &Name| {
        function
            .parameters
            .iter()
            .any(|(name, ty)| name.as_ref() == Some(receiver) && !ty.mentions(parameter))
    };
    let events = function.body.iter().flat_map(|body| &body.events);
    let methods = events.filter_map(|event| match &event.kind {
        EventKind::Method { name, receiver } if !receiver.as_ref().is_some_and(is_other) => {
            Some(&**name)
        }
        EventKind::Path(it) => match (&it.owner, &it.path.names.segments[..]) {
            (Some(owner), _) if !owner.mentions(parameter) => None,
            (None, [_]) => None,
            (None, [first, _]) if &**first == "Self" => None,
            _ => Some(it.path.names.last()),
        },
        _ => None,
    });
    methods.collect()
}
