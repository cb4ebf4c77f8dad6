//! Which instances of a generic interface an override is for.

use proc_macro2::Ident;
use quote::ToTokens;
use syn::{
    Error, GenericArgument, GenericParam, Generics, ItemImpl, Path, PathArguments, Result, Type,
};

use crate::{find_ident, path_text};

/// What the type arguments of `of` select.
pub enum Instance {
    /// The instance that they spell, in which an [open](open_arguments) argument matches any type.
    /// An interface that is not generic has just this one.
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
    select(of, &generic_names(generics), "function")
}

/// Reads the header of an `impl` of overrides. The parameters of its device select no instance.
///
/// # Errors
///
/// If it is neither one instance nor all of them.
pub fn impl_instance(item: &ItemImpl) -> Result<Instance> {
    let device = item.self_ty.to_token_stream();
    let mut free = generic_names(&item.generics);
    free.retain(|name| find_ident(device.clone(), |it| it == *name).is_none());
    match &item.trait_ {
        Some((interface, _)) => select(interface, &free, "`impl`"),
        None => Ok(Instance::One),
    }
}

/// For each argument of the interface in an `impl` of overrides, whether it depends on the device.
///
/// Such an argument is *open*: the override is found whatever a stack has there, so that a stack
/// which it does not fit is refused rather than left without it.
pub fn open_arguments(item: &ItemImpl) -> Vec<bool> {
    let names = generic_names(&item.generics);
    let device = item.self_ty.to_token_stream();
    let is_open = |argument: &GenericArgument| {
        let tokens = argument.to_token_stream();
        tokens.to_string() == device.to_string()
            || find_ident(tokens, |it| it == "Self" || names.contains(&it)).is_some()
    };
    let interface = item.trait_.iter();
    let arguments = interface.flat_map(|(path, _)| type_arguments(path));
    arguments.map(is_open).collect()
}

/// The path of the type that `item` is for, without its arguments.
pub fn device_path(item: &ItemImpl) -> Option<Path> {
    let mut ty = &*item.self_ty;
    while let Type::Group(group) = ty {
        ty = &group.elem;
    }
    let Type::Path(ty) = ty else { return None };
    let mut path = ty.path.clone();
    path.segments.last_mut()?.arguments = PathArguments::None;
    ty.qself.is_none().then_some(path)
}

/// The names of all the parameters, with a lifetime's apostrophe left off.
pub fn generic_names(generics: &Generics) -> Vec<&Ident> {
    let names = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Type(parameter) => &parameter.ident,
        GenericParam::Const(parameter) => &parameter.ident,
        GenericParam::Lifetime(parameter) => &parameter.lifetime.ident,
    });
    names.collect()
}

fn select(interface: &Path, free: &[&Ident], owner: &str) -> Result<Instance> {
    let arguments = type_arguments(interface);
    let is_generic = |argument: &&GenericArgument| {
        find_ident(argument.to_token_stream(), |it| free.contains(&it)).is_some()
    };
    if !arguments.iter().any(is_generic) {
        return Ok(Instance::One);
    }
    let mut parameters = Vec::new();
    for argument in arguments {
        match syn::parse2::<Ident>(argument.to_token_stream()) {
            Ok(ident) if free.contains(&&ident) && !parameters.contains(&ident) => {
                parameters.push(ident);
            }
            _ => {
                let message = format!(
                    "`{}` is neither one instance nor all of them: make every argument a concrete \
                     type, or every argument a different parameter of the {owner}",
                    path_text(interface)
                );
                return Err(Error::new_spanned(interface, message));
            }
        }
    }
    Ok(Instance::All(parameters))
}
