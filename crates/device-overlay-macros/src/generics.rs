//! Takes generic parameters apart, so that several generated items can repeat them.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{GenericParam, Generics, Lifetime, Type, WherePredicate, parse_quote};

/// Parameters without their bounds, which may mention `Self` and so have to be rewritten.
#[derive(Clone, Default)]
pub struct Parameters {
    pub declared: Vec<GenericParam>,
    pub bounds: Vec<WherePredicate>,
}

impl Parameters {
    pub fn new(generics: &Generics) -> Self {
        let mut parameters = Parameters::default();
        for parameter in &generics.params {
            parameters.push(parameter.clone());
        }
        let predicates = generics.where_clause.iter().flat_map(|it| &it.predicates);
        parameters.bounds.extend(predicates.cloned());
        parameters
    }

    pub fn push(&mut self, mut parameter: GenericParam) {
        if let GenericParam::Type(syn::TypeParam { ident, bounds, .. }) = &mut parameter {
            let bounds = std::mem::take(bounds).into_iter();
            self.bounds
                .extend(bounds.map(|bound| parse_quote!(#ident: #bound)));
        }
        self.declared.push(parameter);
    }

    /// The parameters as they are declared, each followed by a comma.
    pub fn declaration(&self) -> TokenStream {
        let declared = &self.declared;
        quote!(#(#declared,)*)
    }

    /// The parameters as arguments, each followed by a comma.
    pub fn arguments(&self) -> TokenStream {
        let names = self.declared.iter().map(|parameter| match parameter {
            GenericParam::Lifetime(it) => it.lifetime.to_token_stream(),
            GenericParam::Type(it) => it.ident.to_token_stream(),
            GenericParam::Const(it) => it.ident.to_token_stream(),
        });
        quote!(#(#names,)*)
    }

    /// The bounds, each followed by a comma.
    pub fn predicates(&self) -> TokenStream {
        let bounds = &self.bounds;
        quote!(#(#bounds,)*)
    }
}

/// The names of the type and constant parameters.
pub fn parameter_names(generics: &Generics) -> Vec<&Ident> {
    let names = generics
        .params
        .iter()
        .filter_map(|parameter| match parameter {
            GenericParam::Type(parameter) => Some(&parameter.ident),
            GenericParam::Const(parameter) => Some(&parameter.ident),
            GenericParam::Lifetime(_) => None,
        });
    names.collect()
}

/// Whether `predicate` is `Self: ..`.
pub fn bounds_self(predicate: &WherePredicate) -> bool {
    let WherePredicate::Type(predicate) = predicate else {
        return false;
    };
    matches!(&predicate.bounded_ty, Type::Path(it) if it.qself.is_none() && it.path.is_ident("Self"))
}

/// Gives each elided lifetime in `ty` the name that `name` returns.
pub fn name_elided(ty: &mut Type, name: impl FnMut() -> Lifetime) {
    Elided(name).visit_type_mut(ty);
}

struct Elided<F>(F);

impl<F: FnMut() -> Lifetime> VisitMut for Elided<F> {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(&mut self.0);
        visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = self.0();
        }
    }

    // `fn(&T)` and `Fn(&T)` bind their own.
    fn visit_type_fn_ptr_mut(&mut self, _: &mut syn::TypeFnPtr) {}

    fn visit_parenthesized_generic_arguments_mut(
        &mut self,
        _: &mut syn::ParenthesizedGenericArguments,
    ) {
    }
}

/// Makes each elided lifetime in the type of an `impl` one of its `parameters`.
pub fn name_header_lifetimes(ty: &mut Type, parameters: &mut Parameters) {
    name_elided(ty, || {
        let name = format!("'__header{}", parameters.declared.len());
        let lifetime = Lifetime::new(&name, proc_macro2::Span::call_site());
        parameters.declared.insert(0, parse_quote!(#lifetime));
        lifetime
    });
}
