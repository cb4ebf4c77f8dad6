//! The refusals that need no name resolution.

use std::collections::HashSet;
use std::fmt::Display;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{
    Attribute, Error, Fields, GenericArgument, GenericParam, Item, ItemFn, ItemMod, Path,
    PathArguments, Result, TraitItem,
};

use crate::signature::{self, Role};
use crate::tokens::members_of_next;
use crate::{
    LACKABLE_TYPES, OverrideArgs, StackArgs, TableArgs, find_ident, instance, messages, path_text,
    type_arguments,
};

const CONSTANT_TYPES: &str = "bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize";

#[derive(Default)]
pub(crate) struct Refusals(Option<Error>);

impl Refusals {
    pub(crate) fn add(&mut self, place: impl ToTokens, message: impl Display) {
        self.push(Error::new_spanned(place, message));
    }

    fn push(&mut self, error: Error) {
        match &mut self.0 {
            Some(earlier) => earlier.combine(error),
            None => self.0 = Some(error),
        }
    }

    fn finish(self) -> Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}

/// Checks `#[overridable]`.
///
/// # Errors
///
/// Every refusal, combined.
pub fn check_interface(args: TokenStream, item: &Item) -> Result<()> {
    let mut refusals = Refusals::default();
    if !args.is_empty() {
        refusals.add(args, "`#[overridable]` takes no arguments");
    }
    let Item::Trait(interface) = item else {
        refusals.add(head(item), "`#[overridable]` goes on a trait");
        return refusals.finish();
    };
    if let Some(token) = &interface.unsafety {
        let message = "an interface cannot be an `unsafe trait`: mark its functions `unsafe`, or \
                       give it an unsafe supertrait";
        refusals.add(token, message);
    }
    for parameter in &interface.generics.params {
        let has_default = match parameter {
            GenericParam::Type(parameter) => parameter.default.is_some(),
            GenericParam::Const(parameter) => {
                let ty = parameter.ty.to_token_stream().to_string();
                if !CONSTANT_TYPES.split(' ').any(|known| known == ty) {
                    let message = "an interface's constant parameter needs its primitive type \
                                   written out, such as `usize`";
                    refusals.add(&parameter.ty, message);
                }
                parameter.default.is_some()
            }
            GenericParam::Lifetime(_) => {
                let message = "an interface cannot have a lifetime parameter: put it on the \
                               functions that use it";
                refusals.add(parameter, message);
                continue;
            }
        };
        if has_default {
            let message = "an interface's parameter cannot have a default: name the instance in \
                           `of` and `implements`";
            refusals.add(parameter, message);
        }
    }
    for member in &interface.items {
        match member {
            TraitItem::Fn(it) => {
                signature::check(&mut refusals, Role::Interface, &it.attrs, &it.sig);
            }
            TraitItem::Macro(call) => refusals.add(
                &call.mac.path,
                "`#[overridable]` cannot see the functions that this macro generates: let the \
                 macro generate the whole trait",
            ),
            _ => refusals.add(
                member,
                "an interface holds only functions: move constants and types to a plain supertrait",
            ),
        }
    }
    refusals.finish()
}

/// Checks `#[overlay_table]`.
///
/// # Errors
///
/// Every refusal, combined.
pub fn check_table(args: &TableArgs, item: &Item) -> Result<()> {
    let mut refusals = Refusals::default();
    check_unit_struct(&mut refusals, "overlay_table", item);
    if args.interfaces.is_empty() {
        let message = "a table needs an interface: write `#[overlay_table(MyInterface)]`";
        refusals.add(head(item), message);
    }
    for path in args.interfaces.iter().filter(|path| has_arguments(path)) {
        let message = "a table lists an interface without type arguments: each override picks an \
                       instance with `of`";
        refusals.add(path, message);
    }
    check_distinct(&mut refusals, &args.interfaces, messages::interface_twice);
    refusals.finish()
}

/// Checks `#[device_override]` on a function or an inline module.
///
/// # Errors
///
/// Every refusal, combined.
pub fn check_override(args: &OverrideArgs, item: &Item) -> Result<()> {
    let mut refusals = Refusals::default();
    check_table_paths(&mut refusals, args.hides.iter().chain([&args.table]));
    check_instances(&mut refusals, &args.of);
    match item {
        Item::Fn(function) => check_function(&mut refusals, args, function),
        Item::Mod(module) if module.content.is_some() => check_module(&mut refusals, args, module),
        _ => refusals.add(
            head(item),
            "`#[device_override]` goes on a function with a body, or on an inline module",
        ),
    }
    refusals.finish()
}

/// Checks `#[overlay_stack]`.
///
/// # Errors
///
/// Every refusal, combined.
pub fn check_stack(args: &StackArgs, item: &Item) -> Result<()> {
    let mut refusals = Refusals::default();
    check_unit_struct(&mut refusals, "overlay_stack", item);
    if args.tables.is_empty() && args.implements.is_empty() {
        let message = "a stack needs `tables(..)` or `implements(..)`";
        refusals.add(head(item), message);
    }
    if let Item::Struct(stack) = item {
        for path in args.tables.iter().filter(|it| it.is_ident(&stack.ident)) {
            refusals.add(path, messages::stack_cycle(&path_text(path)));
        }
    }
    check_table_paths(&mut refusals, &args.tables);
    check_distinct(&mut refusals, &args.tables, messages::table_twice);
    check_instances(&mut refusals, &args.implements);
    check_distinct(&mut refusals, &args.implements, messages::interface_twice);
    for name in &args.lacks {
        if !LACKABLE_TYPES.iter().any(|known| name == known) {
            let known = LACKABLE_TYPES.join("`, `");
            refusals.add(name, format!("`lacks` takes `{known}`, not `{name}`"));
        }
    }
    refusals.finish()
}

/// The functions that a `#[device_override]` on `module` applies to.
pub fn module_overrides(module: &ItemMod) -> impl Iterator<Item = &ItemFn> {
    let items = module.content.iter().flat_map(|(_, items)| items);
    items.filter_map(|item| match item {
        Item::Fn(function) if is_module_override(function) => Some(function),
        _ => None,
    })
}

/// Whether a `#[device_override]` on the module around `function` applies to it.
pub fn is_module_override(function: &ItemFn) -> bool {
    !function.attrs.iter().any(is_override_attribute)
}

fn is_override_attribute(attr: &Attribute) -> bool {
    let name = attr.path().segments.last();
    name.is_some_and(|name| name.ident == "device_override")
}

fn check_module(refusals: &mut Refusals, args: &OverrideArgs, module: &ItemMod) {
    for function in module_overrides(module) {
        check_function(refusals, args, function);
    }
    for item in module.content.iter().flat_map(|(_, items)| items) {
        if let Item::Macro(call) = item
            && call.ident.is_none()
        {
            let message = "`#[device_override]` cannot see the functions that this macro \
                           generates: call it outside the module, and let it write the attribute";
            refusals.add(&call.mac.path, message);
        }
    }
}

fn check_function(refusals: &mut Refusals, args: &OverrideArgs, function: &ItemFn) {
    signature::check(refusals, Role::Override, &function.attrs, &function.sig);
    if let Some(Err(error)) = args
        .of
        .as_ref()
        .map(|of| instance(of, &function.sig.generics))
    {
        refusals.push(error);
    }
    let name = function.sig.ident.unraw();
    for member in members_of_next(function.block.to_token_stream()) {
        if member.unraw() != name {
            let message = format!(
                "`Next` has only the overridden function, `{name}`: call `Self::{member}` to go \
                 through the whole stack"
            );
            refusals.add(member, message);
        }
    }
    for attr in &function.attrs {
        let is_conditional = attr.path().is_ident("cfg_attr")
            && attr.meta.require_list().is_ok_and(|list| {
                let mut tokens = list.tokens.clone().into_iter();
                tokens.any(|it| matches!(it, TokenTree::Ident(name) if name == "device_override"))
            });
        if is_conditional || is_override_attribute(attr) {
            let message = "a function can be only one override: write one for each table, and \
                           let them call a helper";
            refusals.add(attr, message);
        }
    }
}

fn check_unit_struct(refusals: &mut Refusals, attribute: &str, item: &Item) {
    match item {
        Item::Struct(it) if matches!(it.fields, Fields::Unit) && it.generics.params.is_empty() => {}
        _ => refusals.add(
            head(item),
            format!("`#[{attribute}]` goes on a unit struct with no parameters: `struct Name;`"),
        ),
    }
}

fn check_table_paths<'a>(refusals: &mut Refusals, paths: impl IntoIterator<Item = &'a Path>) {
    for path in paths.into_iter().filter(|path| has_arguments(path)) {
        refusals.add(path, "a table has no type arguments");
    }
}

fn check_instances<'a>(refusals: &mut Refusals, paths: impl IntoIterator<Item = &'a Path>) {
    for path in paths {
        let misplaced = path
            .segments
            .iter()
            .rev()
            .enumerate()
            .any(|(from_end, it)| match it.arguments {
                PathArguments::None => false,
                PathArguments::AngleBracketed(_) => from_end > 0,
                PathArguments::Parenthesized(_) => true,
            });
        let is_spelled_out = |argument: &&GenericArgument| {
            matches!(
                argument,
                GenericArgument::Type(_) | GenericArgument::Const(_)
            ) && find_ident(argument.to_token_stream(), |it| it == "_" || it == "Self").is_none()
        };
        if misplaced || !type_arguments(path).iter().all(is_spelled_out) {
            let message = "an interface's arguments are types and constants, written out after \
                           its name: `Pow<f32>`";
            refusals.add(path, message);
        }
    }
}

fn check_distinct(refusals: &mut Refusals, paths: &[Path], message: fn(&str) -> String) {
    let mut seen = HashSet::new();
    for path in paths {
        let text = path_text(path);
        // Two `$crate`s may be two crates.
        if !text.contains('$') && !seen.insert(text.clone()) {
            refusals.add(path, message(&text));
        }
    }
}

fn has_arguments(path: &Path) -> bool {
    path.segments.iter().any(|it| !it.arguments.is_none())
}

/// The part of an item to point at: its name, if it has one.
fn head(item: &Item) -> TokenStream {
    let name = match item {
        Item::Const(it) => &it.ident,
        Item::Enum(it) => &it.ident,
        Item::Fn(it) => &it.sig.ident,
        Item::Mod(it) => &it.ident,
        Item::Static(it) => &it.ident,
        Item::Struct(it) => &it.ident,
        Item::Trait(it) => &it.ident,
        Item::Type(it) => &it.ident,
        Item::Union(it) => &it.ident,
        Item::Impl(it) => return it.impl_token.to_token_stream(),
        _ => return item.to_token_stream(),
    };
    name.to_token_stream()
}
