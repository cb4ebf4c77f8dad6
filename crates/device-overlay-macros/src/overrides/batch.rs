//! The one shape that both forms of override take: functions for one interface and one device.
//!
//! A function on its own is read as `impl<__Device> Interface for __Device`.

use device_overlay_syntax::{
    Instance, find_ident, generic_names, impl_instance, instance, mentions_next, open_arguments,
    type_arguments,
};
use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::{Attribute, GenericParam, Generics, ItemFn, ItemImpl, Path, Result, Signature};

use crate::description::{Fact, Function, Interface};
use crate::device::{self, Device, mentions_self};
use crate::generics::{Parameters, name_header_lifetimes};
use crate::identity;

pub struct Batch<'a> {
    pub interface: &'a Interface,
    pub device: Device<'a>,
    /// Those of the `impl`, with the bounds that the user wrote.
    pub parameters: Parameters,
    pub instance: Instance,
    /// For each argument of the interface, whether it depends on the device.
    pub open: Vec<bool>,
    /// Those of the `impl`.
    pub attrs: Vec<Attribute>,
    pub overrides: Vec<Override<'a>>,
}

pub struct Override<'a> {
    pub attrs: Vec<Attribute>,
    pub sig: Signature,
    /// With its braces.
    pub body: TokenStream,
    pub has_next: bool,
    /// What it overrides.
    pub function: Function<'a>,
}

impl<'a> Override<'a> {
    pub fn new(
        attrs: Vec<Attribute>,
        sig: Signature,
        body: impl ToTokens,
        function: Function<'a>,
    ) -> Self {
        let body = body.into_token_stream();
        Override {
            attrs,
            sig,
            has_next: mentions_next(body.clone()),
            body,
            function,
        }
    }
}

impl<'a> Batch<'a> {
    pub fn of_function(
        mut item: ItemFn,
        interface: &'a Interface,
        path: &Path,
        function: Function<'a>,
    ) -> Result<Self> {
        let instance = instance(path, &item.sig.generics)?;
        let names = match &instance {
            Instance::One => &[][..],
            Instance::All(names) => names,
        };
        let mut parameters = hoist(&mut item.sig, names, interface);
        let ty = device::parameter();
        parameters
            .declared
            .push(GenericParam::Type(ty.clone().into()));
        Ok(Batch {
            interface,
            device: Device::new(ty.into_token_stream(), true, interface, path),
            parameters,
            instance,
            open: type_arguments(path)
                .into_iter()
                .map(mentions_self)
                .collect(),
            attrs: Vec::new(),
            overrides: vec![Override::new(item.attrs, item.sig, item.block, function)],
        })
    }

    pub fn of_impl(
        item: &ItemImpl,
        interface: &'a Interface,
        path: &Path,
        overrides: Vec<Override<'a>>,
    ) -> Result<Self> {
        let (mut parameters, mut ty) = (Parameters::new(&item.generics), item.self_ty.clone());
        name_header_lifetimes(&mut ty, &mut parameters);
        let name = syn::parse2::<Ident>(ty.to_token_stream());
        let is_parameter = name.is_ok_and(|name| generic_names(&item.generics).contains(&&name));
        Ok(Batch {
            interface,
            device: Device::new(ty.into_token_stream(), is_parameter, interface, path),
            parameters,
            instance: impl_instance(item)?,
            open: open_arguments(item),
            attrs: item.attrs.clone(),
            overrides,
        })
    }

    /// The bounds of every generated `impl`, each followed by a comma.
    pub fn bounds(&self) -> TokenStream {
        let Device {
            ty,
            path,
            is_parameter,
            ..
        } = &self.device;
        let mut bounds = self.device.spell(self.parameters.predicates());
        // For a known type, a bound would hide what its associated types are.
        if *is_parameter {
            bounds.extend(quote::quote!(#ty: #path,));
        }
        bounds
    }
}

/// Takes out of `sig` what belongs to its `impl`: the parameters in `names`, and each bound that
/// needs no other parameter, unless the interface's function has that bound too.
fn hoist(sig: &mut Signature, names: &[Ident], interface: &Interface) -> Parameters {
    let mut hoisted = Parameters::default();
    let generics = std::mem::take(&mut sig.generics);
    let declared = Vec::from_iter(generic_names(&generics).into_iter().cloned());
    let Generics {
        params,
        where_clause,
        ..
    } = generics;
    let mut own = Vec::new();
    for (name, parameter) in declared.into_iter().zip(params) {
        if names.contains(&name) {
            hoisted.push(parameter);
        } else {
            own.push(name);
            sig.generics.params.push(parameter);
        }
    }
    let written = where_clause.into_iter().flat_map(|it| it.predicates);
    for bound in std::mem::take(&mut hoisted.bounds)
        .into_iter()
        .chain(written)
    {
        if find_ident(bound.to_token_stream(), |it| own.contains(it)).is_some()
            || interface.has(Fact::Bound, identity::bound(&sig.ident, &bound))
        {
            sig.generics.make_where_clause().predicates.push(bound);
        } else {
            hoisted.bounds.push(bound);
        }
    }
    hoisted
}
