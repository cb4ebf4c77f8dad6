//! Which instances of a generic interface an override is for.

use proc_macro2::Ident;
use quote::ToTokens;
use syn::{Error, GenericArgument, GenericParam, Generics, Path, PathArguments, Result};

use crate::{find_ident, path_text};

/// What the type arguments of `of` select.
pub enum Instance {
    /// The instance that they spell. An interface that is not generic has just this one.
    One,
    /// Every instance. Holds the function's parameters that stand for the interface's, in the
    /// interface's order; the function's other parameters are its own.
    All(Vec<Ident>),
}

/// The arguments of the last segment of `path`.
pub fn type_arguments(path: &Path) -> Vec<&GenericArgument> {
    match path.segments.last().map(|segment| &segment.arguments) {
        Some(PathArguments::AngleBracketed(list)) => list.args.iter().collect(),
        _ => Vec::new(),
    }
}

/// Reads `of` on a function with `generics`.
///
/// # Errors
///
/// If it is neither one instance nor all of them.
pub fn instance(of: &Path, generics: &Generics) -> Result<Instance> {
    let is_parameter = |ident: &Ident| {
        generics.params.iter().any(|parameter| match parameter {
            GenericParam::Type(parameter) => parameter.ident == *ident,
            GenericParam::Const(parameter) => parameter.ident == *ident,
            GenericParam::Lifetime(parameter) => parameter.lifetime.ident == *ident,
        })
    };
    let arguments = type_arguments(of);
    let is_generic = |argument: &&GenericArgument| {
        find_ident(argument.to_token_stream(), is_parameter).is_some()
    };
    if !arguments.iter().any(is_generic) {
        return Ok(Instance::One);
    }
    let mut parameters = Vec::new();
    for argument in arguments {
        match syn::parse2::<Ident>(argument.to_token_stream()) {
            Ok(ident) if is_parameter(&ident) && !parameters.contains(&ident) => {
                parameters.push(ident);
            }
            _ => {
                let message = format!(
                    "`{}` is neither one instance nor all of them: make every argument a concrete \
                     type, or every argument a different parameter of the function",
                    path_text(of)
                );
                return Err(Error::new_spanned(of, message));
            }
        }
    }
    Ok(Instance::All(parameters))
}
