//! A stack's `impl` of one interface: a lookup for each function.

use std::collections::BTreeSet;

use device_overlay_syntax::{Route, find_ident, generic_names, messages, type_arguments};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Error, ImplItem, ItemImpl, Path, Result};

use crate::chain::generated_at;
use crate::description::{Fact, Function, Interface, Stack, Table};
use crate::device::Device;
use crate::generics::{Parameters, name_header_lifetimes};
use crate::{attrs, identity, runtime};

struct Lookups<'a> {
    runtime: &'a TokenStream,
    interface: &'a Interface,
    /// Those that list the interface, lowest first.
    tables: Vec<&'a Table>,
    for_tests: bool,
    instance: TokenStream,
    /// Whether the instance has generic parameters.
    is_blanket: bool,
    base: TokenStream,
    /// On [`Route::Trait`], the result of every lookup.
    layer: TokenStream,
    span: Span,
}

/// `item`, which implements `path`, with the lookups added. Their errors are shown at `place`.
pub fn expand(
    runtime: &TokenStream,
    stack: &Stack,
    interface: &Interface,
    path: &Path,
    item: &ItemImpl,
    place: Span,
) -> Result<TokenStream> {
    interface.check_arguments(path)?;
    check_members(interface, path, item)?;
    let layer_trait = runtime::layer_trait(path, &quote!(Self));
    let maybe_sized = runtime::maybe_sized(runtime, interface);
    let span = generated_at(place);
    let lookups = Lookups {
        runtime,
        interface,
        tables: stack
            .tables
            .iter()
            .rev()
            .filter(|it| it.lists(interface))
            .collect(),
        for_tests: stack.for_tests,
        instance: runtime::instance(runtime, interface, path),
        is_blanket: is_blanket(path, item),
        base: runtime::base(runtime, interface),
        layer: quote_spanned!(span=> #runtime::Type<impl #layer_trait #maybe_sized>),
        span,
    };
    let functions = interface
        .functions()
        .map(|function| lookups.lookup(function));
    let names = lookups.names();
    let blanket = lookups.is_blanket.then(|| lookups.blanket(path, item));

    let ItemImpl {
        generics,
        self_ty,
        items,
        ..
    } = item;
    let (id, instance, where_clause) = (interface.id, &lookups.instance, &generics.where_clause);
    let attrs = attrs::relaxed(&item.attrs);
    let lint_levels = attrs::for_generated(&item.attrs);
    Ok(quote_spanned! {span=>
        #[cfg(doc)]
        #item
        #[doc(hidden)]
        #(#lint_levels)*
        impl #generics #runtime::Stack<#id, #instance> for #self_ty #where_clause {}
        #[cfg(not(doc))]
        #[allow(unreachable_code)]
        #(#lint_levels)*
        const _: () = {
            use #runtime::{ClaimedOnce as _, FitsAll as _, Registers as _};
            #names
            #blanket
            #(#attrs)*
            impl #generics #path for #self_ty #where_clause { #(#items)* #(#functions)* }
        };
    })
}

/// A constant has a default for the layers' sake, so rustc would not miss it.
fn check_members(interface: &Interface, path: &Path, item: &ItemImpl) -> Result<()> {
    let is_given = |name: &str| {
        item.items.iter().any(|member| match member {
            ImplItem::Type(it) => it.ident.unraw() == name,
            ImplItem::Const(it) => it.ident.unraw() == name,
            _ => false,
        })
    };
    let missing = interface
        .subjects(Fact::Required)
        .filter(|name| !is_given(name));
    let errors =
        missing.map(|name| Error::new_spanned(path, messages::missing_item(name, &interface.name)));
    let combined = errors.reduce(|mut all, error| {
        all.combine(error);
        all
    });
    combined.map_or(Ok(()), Err)
}

fn is_blanket(path: &Path, item: &ItemImpl) -> bool {
    let names = generic_names(&item.generics);
    let is_generic = |ident: &Ident| names.contains(&ident) || ident == "Self";
    let mut arguments = type_arguments(path).into_iter();
    !names.is_empty() && arguments.any(|it| find_ident(it.to_token_stream(), is_generic).is_some())
}

impl Lookups<'_> {
    /// Whether an error may have to name `function`.
    fn is_named(&self, function: &Function) -> bool {
        !function.has_base || self.is_blanket || self.tables.iter().any(|it| it.is_shared)
    }

    /// Types of the right names, for rustc to put in its errors.
    fn names(&self) -> TokenStream {
        let functions = self.interface.functions().filter(|it| self.is_named(it));
        let functions = functions.map(|it| Ident::new_raw(it.name, self.span));
        let tables = BTreeSet::from_iter(
            self.tables
                .iter()
                .map(|it| Ident::new_raw(&it.name, self.span)),
        );
        quote_spanned! {self.span=>
            mod __function { #(pub enum #functions {})* }
            mod __table { #(pub enum #tables {})* }
        }
    }

    /// A function with the generics of `item`, each call of which has new inference variables.
    fn blanket(&self, path: &Path, item: &ItemImpl) -> TokenStream {
        let runtime = self.runtime;
        let mut parameters = Parameters::new(&item.generics);
        let mut ty = item.self_ty.clone();
        name_header_lifetimes(&mut ty, &mut parameters);
        let device = Device::new(ty.to_token_stream(), false, self.interface, path);
        let declared = parameters.declaration();
        let bounds = device.spell(parameters.predicates());
        let instance = runtime::instance(runtime, self.interface, &device.path);
        quote_spanned! {self.span=>
            fn __blanket<#declared const __KEY: u64>(
                _: #runtime::Slot<__KEY, ()>,
            ) -> #runtime::Blanket<__KEY, #ty, #instance> where #bounds {
                #runtime::blanket
            }
        }
    }

    fn lookup(&self, function: Function) -> TokenStream {
        let Lookups {
            runtime,
            interface,
            instance,
            base,
            span,
            ..
        } = self;
        let (span, id) = (*span, identity::function(interface.id, function.name));
        let name = self
            .is_named(&function)
            .then(|| Ident::new_raw(function.name, span));
        let name = name.map_or_else(|| quote!(()), |name| quote!(__function::#name));
        let start = if function.has_base || self.for_tests {
            quote!(Complete)
        } else {
            quote!(Incomplete)
        };

        let mut found = quote_spanned!(span=> #runtime::found::<#base, #runtime::#start>);
        let mut guards = TokenStream::new();
        // Within a table, the override for this instance lies over the one for all.
        let all = (!interface.parameters.is_empty()).then(|| quote!(#runtime::AllInstances));
        for table in &self.tables {
            let key = identity::slot(table.id, id);
            let table_name = || Ident::new_raw(&table.name, span);
            for instance in all.iter().chain([instance]) {
                let slot = quote_spanned!(span=> #runtime::slot::<#key, #instance>);
                if table.is_shared {
                    let table = table_name();
                    guards.extend(quote_spanned! {span=>
                        #slot.claimed_once(
                            #runtime::Type::<(#name, __table::#table)>,
                            if false { #runtime::Some(loop {}) } else { #runtime::None },
                        );
                    });
                }
                found = quote_spanned!(span=> #slot.over(#found));
            }
            if self.is_blanket {
                let table = table_name();
                guards.extend(quote_spanned! {span=>
                    __blanket(#runtime::slot::<#key, ()>)
                        .fits_all(#runtime::Type::<(#name, __table::#table, Self, #runtime::Type<(Self, #instance)>)>);
                });
            }
        }

        let (result, value) = if interface.route == Route::Pointer {
            let bases = runtime::bases_name(interface);
            (
                quote!(<Self::#bases as #runtime::Declares<#id, #instance, Self>>::Pointer),
                quote_spanned!(span=> #runtime::pointer::<#id, #instance, Self, _, _>(__top)),
            )
        } else {
            (self.layer.clone(), quote_spanned!(span=> __top))
        };
        let lookup = runtime::lookup_name(function.name);
        quote_spanned! {span=>
            #[inline(always)]
            fn #lookup() -> #result {
                let __top = #runtime::Type;
                return #value;
                #guards
                #found.is::<#name, Self, #instance>(__top);
            }
        }
    }
}
