//! `#[overridable]`.
//!
//! Each function of the trait becomes a forwarder to the top layer, which a hidden lookup gives.
//! Base bodies move to a private trait, where `Self` is still the device.

mod configured;
mod pointers;
mod twins;

use device_overlay_syntax::{Route, check_interface, messages, route, supertraits};
use proc_macro2::{Delimiter, Group, Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Attribute, GenericParam, Item, ItemTrait, Path, Result, Safety, TraitItem, TraitItemFn,
    TypeParamBound, parse_quote,
};

pub use configured::export_configured;

use crate::description::{self, Fact, Interface, Parameter};
use crate::device::mentions_self;
use crate::forward::{self, Forwarder};
use crate::generics::Parameters;
use crate::{attrs, identity, runtime};

struct Expansion<'a> {
    runtime: TokenStream,
    item: &'a ItemTrait,
    /// With its associated types as its only members.
    description: Interface,
    /// The trait with its own parameters as arguments.
    path: Path,
    /// Without the bounds on `Self`, which are among the supertraits.
    parameters: Parameters,
    supertraits: Vec<TypeParamBound>,
    functions: Vec<Function<'a>>,
    /// The supertraits' types that layers have to be lent.
    borrowed: Vec<Ident>,
}

struct Function<'a> {
    item: &'a TraitItemFn,
    forwarder: Forwarder<'a>,
    /// Its `#[cfg]`s and lint levels.
    shared: TokenStream,
}

pub fn expand(args: TokenStream, item: &Item) -> Result<TokenStream> {
    check_interface(args, item)?;
    let Item::Trait(item) = item else {
        unreachable!("only a trait passes the check")
    };
    let it = Expansion::new(item);
    let dispatch = match it.description.route {
        Route::Trait => twins::expand(&it),
        Route::Pointer => pointers::expand(&it),
    };
    let documented = documented(item, &it.runtime);
    let (guard, export) = (it.guard(), it.export());
    // rustdoc reads no bodies. A compiler that was told `--cfg doc` would build the trait without
    // dispatch, so it has to be stopped.
    Ok(quote! {
        #[cfg(doc)]
        #documented
        #[cfg(doc)]
        const _: () = { fn stop() { let () = "only rustdoc can build an interface with `cfg(doc)`"; } };
        #dispatch
        #guard
        #export
    })
}

/// The trait that rustdoc sees: as it was written, but with every function provided, since a
/// stack's `impl` has none of them. Signatures may rely on a device being `Sized`.
fn documented(item: &ItemTrait, runtime: &TokenStream) -> ItemTrait {
    let mut item = item.clone();
    let is_sized =
        |it: &TypeParamBound| matches!(it, TypeParamBound::Trait(it) if it.path.is_ident("Sized"));
    if !item.supertraits.iter().any(is_sized) {
        item.supertraits.push(parse_quote!(#runtime::Sized));
    }
    for member in &mut item.items {
        if let TraitItem::Fn(function) = member {
            function.attrs.extend(required_note(function));
            function
                .default
                .get_or_insert_with(|| parse_quote!({ loop {} }));
        }
    }
    item
}

/// An undocumented function gets none, so that `missing_docs` still reports it.
fn required_note(function: &TraitItemFn) -> Option<Attribute> {
    (function.default.is_none() && !attrs::docs(&function.attrs).is_empty())
        .then(|| parse_quote!(#[doc = "\n\n*No base definition: every stack has to supply one.*"]))
}

impl<'a> Expansion<'a> {
    fn new(item: &'a ItemTrait) -> Self {
        let (supertraits, generics) = supertraits(item);
        let kinds = generics.params.iter().map(|parameter| match parameter {
            GenericParam::Const(it) => Parameter::Constant(it.ty.to_token_stream().to_string()),
            _ => Parameter::Type,
        });
        let (mut functions, mut types) = (Vec::new(), Vec::new());
        for member in &item.items {
            match member {
                TraitItem::Fn(function) => functions.push(Function::new(function)),
                TraitItem::Type(ty) => types.push(Fact::Type.word(ty.ident.unraw())),
                _ => {}
            }
        }
        let (name, parameters) = (&item.ident, Parameters::new(&generics));
        let (id, arguments) = (identity::declaration(name), parameters.arguments());
        let description = Interface::new(
            id,
            name.unraw().to_string(),
            route(item),
            !types.is_empty(),
            kinds.collect(),
        );
        let description = description.with_members(types.iter().map(String::as_str));
        Expansion {
            runtime: runtime::locate(),
            item,
            borrowed: twins::borrowed_types(&description, &functions),
            description,
            path: parse_quote!(#name<#arguments>),
            parameters,
            supertraits,
            functions,
        }
    }

    /// The word that describes each member, and the conditions under which it is there.
    fn members(&self) -> Vec<(Vec<Attribute>, String)> {
        let mut members = Vec::new();
        for Function {
            item, forwarder, ..
        } in &self.functions
        {
            let function = description::Function {
                name: &forwarder.name,
                has_base: item.default.is_some(),
                arity: forward::arity(&item.sig),
                is_unsafe: forwarder.is_unsafe,
                tracks_caller: item
                    .attrs
                    .iter()
                    .any(|it| it.path().is_ident("track_caller")),
            };
            members.push((attrs::conditions(&item.attrs), function.word()));
            let bounds = item
                .sig
                .generics
                .where_clause
                .iter()
                .flat_map(|it| &it.predicates);
            for bound in bounds.filter(|it| mentions_self(it)) {
                members.push((
                    Vec::new(),
                    Fact::Bound.word(identity::bound(&item.sig.ident, bound)),
                ));
            }
        }
        for member in &self.item.items {
            let (attrs, name) = match member {
                TraitItem::Type(it) if it.default.is_none() => (&it.attrs, &it.ident),
                TraitItem::Const(it) if it.default.is_none() => (&it.attrs, &it.ident),
                _ => continue,
            };
            members.push((attrs::conditions(attrs), Fact::Required.word(name.unraw())));
        }
        let borrowed = self.borrowed.iter();
        members.extend(borrowed.map(|name| (Vec::new(), Fact::BorrowedType.word(name.unraw()))));
        members
    }

    /// The trait that the compiler sees, from its parameters on.
    fn declare(&self, header: TokenStream, members: TokenStream) -> TokenStream {
        let ItemTrait {
            vis,
            trait_token,
            ident,
            ..
        } = self.item;
        let attrs = attrs::relaxed(&self.item.attrs);
        let mut body = Group::new(Delimiter::Brace, members);
        body.set_span(self.item.brace_token.span.join());
        quote!(#[cfg(not(doc))] #(#attrs)* #vis #trait_token #ident #header #body)
    }

    /// A supertrait that holds only if the device is a stack.
    fn guard(&self) -> TokenStream {
        let Expansion {
            runtime,
            description,
            ..
        } = self;
        let (vis, id, guard) = (&self.item.vis, description.id, self.guard_name());
        let bases = (description.route == Route::Pointer).then(|| runtime::bases_name(description));
        let bases = Vec::from_iter(bases);
        let message = messages::hand_written_impl(&description.name);
        quote! {
            #[doc(hidden)]
            #[diagnostic::on_unimplemented(message = #message, label = "implemented by hand here")]
            #vis trait #guard<Instance, D> { #(type #bases;)* }
            #[doc(hidden)]
            #[diagnostic::do_not_recommend]
            impl<T: ?#runtime::Sized, Instance, D: #runtime::Stack<#id, Instance>> #guard<Instance, D> for T {
                #(type #bases = #bases;)*
            }
            #(#[doc(hidden)] #vis enum #bases {})*
        }
    }

    fn guard_name(&self) -> Ident {
        format_ident!("__Stack{:x}", self.description.id)
    }

    fn instance(&self) -> TokenStream {
        runtime::instance(&self.runtime, &self.description, &self.path)
    }

    /// The private trait that holds the base bodies of `functions`, and its `impl` for every device
    /// that meets `device_bounds`.
    fn bodies(&self, functions: &[&Function], device_bounds: &TokenStream) -> Option<TokenStream> {
        functions.first()?;
        let Expansion {
            path,
            supertraits,
            parameters,
            runtime,
            ..
        } = self;
        let bodies = functions.iter().map(|function| {
            let attrs = attrs::for_body(&function.item.attrs);
            let block = &function.item.default;
            let mut sig = function.item.sig.clone();
            sig.ident = function.body_name();
            quote!(#(#attrs)* #sig #block)
        });
        let (name, device) = (self.bodies_name(), crate::device::parameter());
        let (declared, arguments) = (parameters.declaration(), parameters.arguments());
        let bounds = parameters.predicates();
        let lint_levels = attrs::for_generated(&self.item.attrs);
        Some(quote! {
            #[cfg(not(doc))]
            #(#lint_levels)*
            trait #name<#declared>: #path #(+ #supertraits)* + #runtime::Sized where #bounds { #(#bodies)* }
            #[cfg(not(doc))]
            #(#lint_levels)*
            impl<#declared #device> #name<#arguments> for #device where #device_bounds {}
        })
    }

    fn bodies_name(&self) -> Ident {
        format_ident!("__Bodies{:x}", self.description.id)
    }

    /// The path of a base body in [`Self::bodies`].
    fn body_path(&self, function: &Function) -> TokenStream {
        let (bodies, arguments) = (self.bodies_name(), self.parameters.arguments());
        let (device, name) = (crate::device::parameter(), function.body_name());
        quote!(<#device as #bodies<#arguments>>::#name)
    }
}

impl<'a> Function<'a> {
    fn new(item: &'a TraitItemFn) -> Self {
        let conditions = attrs::conditions(&item.attrs);
        let lint_levels = attrs::for_generated(&item.attrs);
        Function {
            item,
            forwarder: Forwarder::new(&item.sig, matches!(item.sig.safety, Safety::Unsafe(_))),
            shared: quote!(#(#conditions)* #(#lint_levels)*),
        }
    }

    fn body_name(&self) -> Ident {
        format_ident!("__base_{}", self.forwarder.name, span = self.forwarder.span)
    }

    /// The function that users call. `#[track_caller]` is on it, so that it works on any body.
    fn public(&self, signature: TokenStream, body: TokenStream) -> TokenStream {
        let attrs = attrs::for_callers(&self.item.attrs);
        let lint_levels = attrs::for_generated(&self.item.attrs);
        let (unsafety, name) = (self.forwarder.unsafety(), &self.item.sig.ident);
        let note = required_note(self.item);
        quote::quote_spanned! {self.forwarder.span=>
            #(#attrs)*
            #note
            #(#lint_levels)*
            #[inline(always)]
            #[track_caller]
            #unsafety fn #name #signature #body
        }
    }

    /// The argument for the receiver and a comma, if there is one.
    fn self_argument(&self) -> Option<TokenStream> {
        let keyword = self.item.sig.receiver()?.self_token;
        Some(quote!(#keyword,))
    }
}
