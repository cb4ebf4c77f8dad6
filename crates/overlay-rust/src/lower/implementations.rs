//! The instances that each stack implements: the entries of `implements(..)`, and their long form.

use std::rc::Rc;

use device_overlay_syntax::messages;
use indexmap::IndexSet;
use overlay_model::{Cond, Domain, Implemented, InterfaceId, Place, Refusal, Serves, StackId, Ty};
use rustc_hash::FxHashMap;

use super::context::{Attributed, Context};
use super::interfaces::Interfaces;
use super::matching::{Fit, Matcher};
use super::members;
use super::traits::instances_in_bound;
use super::types::Environment;
use crate::items::ItemId;
use crate::syntax::{Generics, Given, Path};
use crate::text::imports::Name;

/// The `impl` that a stack's attribute writes for one instance.
pub struct Implementation {
    pub header: Rc<Header>,
    pub interface: InterfaceId,
    /// The device, and then the interface's arguments.
    pub types: Vec<Ty>,
    /// As the model has it.
    pub instance: Domain,
    pub place: Place,
    pub cond: Cond,
}

/// What the entries of one list, or one long form, have in common.
pub struct Header {
    pub stack: StackId,
    /// The stack's struct or enum.
    pub owner: ItemId,
    /// Has `Self`, and a [`Ty::Local`] for each of the generics.
    pub environment: Environment,
    pub generics: Generics,
    /// The types and constants that it gives.
    pub given: Rc<[Given]>,
}

#[derive(Default)]
pub struct Implementations {
    pub all: Vec<Implementation>,
    by_owner: FxHashMap<(ItemId, InterfaceId), Vec<usize>>,
    /// The builds in which each has been listed so far.
    listed: FxHashMap<(StackId, InterfaceId, Vec<Ty>), Cond>,
}

impl Implementations {
    /// Enters what `path` names in the builds of `within`, which are relative to the stack.
    pub fn add(
        &mut self,
        cx: &mut Context,
        interfaces: &Interfaces,
        header: &Rc<Header>,
        at: Attributed,
        (path, within): (&Path, Cond),
    ) {
        let device = header
            .environment
            .get("Self")
            .cloned()
            .unwrap_or(Ty::Device);
        for (interface, named) in interfaces.named(cx, at, path) {
            members::lower(cx, interfaces, header, at, path, (interface, named));
            for (written, choice) in cx.types().domains(&header.environment, path) {
                let types = [std::slice::from_ref(&device), &written.types].concat();
                let cond = cx.builds().all([within, named, choice]);
                let key = (header.stack, interface, types.clone());
                let known = self.listed.entry(key).or_insert(Cond::NEVER);
                let earlier = std::mem::replace(known, cx.or(*known, cond));
                if earlier != Cond::NEVER {
                    let message = messages::interface_twice(&cx.shown(at.item, path.span));
                    cx.refuse(at, path.span, cx.and(earlier, cond), message);
                }
                let cond = cx.and(cond, !earlier);
                if cond == Cond::NEVER {
                    continue;
                }
                let instance = in_common_terms(written, &cx.model.devices.types[header.stack].ty);
                if let Serves::Interfaces(list) = &mut cx.model.stacks[header.stack].serves {
                    list.push(Implemented {
                        interface,
                        instance: instance.clone(),
                        cond,
                    });
                }
                let of_owner = self.by_owner.entry((header.owner, interface));
                of_owner.or_default().push(self.all.len());
                self.all.push(Implementation {
                    header: header.clone(),
                    interface,
                    types,
                    instance,
                    place: cx.items.place(at.item, path.span),
                    cond: cx.and(cx.model.stacks[header.stack].cond, cond),
                });
            }
        }
    }

    /// The builds in which the stack `owner` may implement an interface for `types`, which are the
    /// device and then the arguments. Any that are left off may be anything.
    pub fn may_have(&self, cx: &Context, owner: ItemId, of: InterfaceId, types: &[Ty]) -> Cond {
        let all = self.by_owner.get(&(owner, of)).into_iter().flatten();
        let fitting = (all.map(|&index| &self.all[index]))
            .filter(|it| Matcher::default().all(&it.types, types) != Fit::No);
        cx.builds().any(fitting.map(|it| it.cond))
    }

    /// Refuses each instance whose stack lacks an interface that is among its supertraits.
    pub fn check_supertraits(&self, cx: &mut Context, interfaces: &Interfaces) {
        for it in &self.all {
            let (known, header) = (&interfaces[it.interface], &it.header);
            let (mut within, own) = (Environment::of(cx, known.item), Name::from("Self"));
            within.bind(
                [&own].into_iter().chain(known.generics.names()),
                it.types.clone(),
            );
            for bound in known.generics.bounds_of("Self") {
                for needed in instances_in_bound(cx, &within, bound) {
                    let types = [&it.types[..1], &needed.domain.types].concat();
                    let has = self.may_have(cx, header.owner, needed.interface, &types);
                    let stack = &cx.model.stacks[header.stack];
                    let (waivers, device) = (stack.waivers.clone(), stack.name.clone());
                    let at = Attributed {
                        item: header.environment.at,
                        cond: cx.and(it.cond, needed.cond),
                        waivers: &waivers,
                        is_wrapped: false,
                    };
                    let interface = needed.interface;
                    cx.reject(
                        at,
                        it.place,
                        !has,
                        Refusal::NotImplemented {
                            device,
                            interface,
                            arguments: String::new(),
                        },
                    );
                }
            }
        }
    }
}

/// Spells the stack's `own` type as [`Ty::Device`], and numbers the parameters as they appear, so
/// that `Ops<Self>` and `Pow<T>` are each one instance on all stacks.
fn in_common_terms(mut instance: Domain, own: &Ty) -> Domain {
    let mut parameters = IndexSet::new();
    for ty in &mut instance.types {
        *ty = ty.replace(&mut |it| match *it {
            Ty::Local(index) => Some(Ty::Local(parameters.insert_full(index).0 as u32)),
            _ => (it == own).then_some(Ty::Device),
        });
    }
    if instance.types == [Ty::Device] {
        instance.text = "<Self>".into();
    }
    instance
}
