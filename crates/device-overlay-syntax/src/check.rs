//! The refusals that need no name resolution.

use std::collections::HashSet;
use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{
    Attribute, Block, Error, Fields, GenericArgument, GenericParam, ImplItem, Item, ItemFn,
    ItemImpl, ItemMod, Path, PathArguments, Result, Signature, TraitItem,
};

use crate::tokens::members_of_next;
use crate::{
    LACKABLE_TYPES, OverrideArgs, StackArgs, StackEntry, TableArgs, device_path, find_ident,
    impl_instance, instance, is_override_attribute, is_stack_attribute, messages, module_overrides,
    own_override_condition, path_text, siblings, signature, type_arguments,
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
            TraitItem::Fn(it) => signature::check(&mut refusals, &it.attrs, &it.sig),
            TraitItem::Type(_) | TraitItem::Const(_) => {}
            TraitItem::Macro(call) => refusals.add(
                &call.mac.path,
                "`#[overridable]` cannot see the functions that this macro generates: let the \
                 macro generate the whole trait",
            ),
            _ => refusals.add(
                member,
                "an interface holds only functions, types and constants",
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
    let is_unit =
        |it: &syn::ItemStruct| matches!(it.fields, Fields::Unit) && it.generics.params.is_empty();
    if !matches!(item, Item::Struct(it) if is_unit(it)) {
        let message = "`#[overlay_table]` goes on a unit struct with no parameters: `struct Name;`";
        refusals.add(head(item), message);
    }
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

/// Checks `#[device_override]` on a function, an `impl` or an inline module.
///
/// # Errors
///
/// Every refusal, combined.
pub fn check_override(args: &OverrideArgs, item: &Item) -> Result<()> {
    let mut refusals = Refusals::default();
    check_table_paths(&mut refusals, args.hides.iter().chain([&args.table]));
    check_instances(&mut refusals, &args.of);
    match item {
        Item::Fn(function) => {
            check_function(&mut refusals, args, function);
            check_single(&mut refusals, &function.attrs);
        }
        Item::Impl(item) => check_override_impl(&mut refusals, args, item),
        Item::Mod(module) if module.content.is_some() => check_module(&mut refusals, args, module),
        _ => refusals.add(
            head(item),
            "`#[device_override]` goes on a function with a body, an `impl` or an inline module",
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
    match item {
        Item::Struct(syn::ItemStruct { ident, .. }) | Item::Enum(syn::ItemEnum { ident, .. }) => {
            for path in paths(&args.tables).filter(|it| it.is_ident(ident)) {
                refusals.add(path, messages::stack_cycle(&path_text(path)));
            }
        }
        Item::Impl(item) => check_stack_impl(&mut refusals, args, item),
        _ => refusals.add(
            head(item),
            "`#[overlay_stack]` goes on a struct, an enum or an `impl`",
        ),
    }
    check_table_paths(&mut refusals, paths(&args.tables));
    check_distinct(
        &mut refusals,
        unconditional(&args.tables),
        messages::table_twice,
    );
    check_instances(&mut refusals, paths(&args.implements));
    check_distinct(
        &mut refusals,
        unconditional(&args.implements),
        messages::interface_twice,
    );
    for name in &args.lacks {
        if !LACKABLE_TYPES.iter().any(|known| name == known) {
            let known = LACKABLE_TYPES.join("`, `");
            refusals.add(name, format!("`lacks` takes `{known}`, not `{name}`"));
        }
    }
    refusals.finish()
}

fn paths(entries: &[StackEntry]) -> impl Iterator<Item = &Path> {
    entries.iter().map(|entry| &entry.path)
}

fn unconditional(entries: &[StackEntry]) -> impl Iterator<Item = &Path> {
    let entries = entries.iter().filter(|entry| entry.conditions.is_empty());
    entries.map(|entry| &entry.path)
}

fn check_stack_impl(refusals: &mut Refusals, args: &StackArgs, item: &ItemImpl) {
    let StackArgs {
        tables,
        implements,
        lacks,
        allow,
        for_tests,
    } = args;
    if *for_tests || tables.len() + implements.len() + lacks.len() + allow.len() > 0 {
        let message = "on an `impl`, `#[overlay_stack]` takes no arguments: they go on the device's \
                       struct";
        refusals.add(item.impl_token, message);
    }
    if device_path(item).is_none() {
        refusals.add(
            &item.self_ty,
            "a stack is a struct or an enum: name it by its path",
        );
    }
    // The other attribute answers for the header and the rest of the members.
    if item.attrs.iter().any(is_override_attribute) {
        return;
    }
    check_impl(refusals, item);
    for member in &item.items {
        if let ImplItem::Fn(function) = member {
            let message = "a function here would skip every table: put \
                           `#[device_override(table = ..)]` on this `impl` too";
            refusals.add(&function.sig.ident, message);
        }
    }
}

fn check_override_impl(refusals: &mut Refusals, args: &OverrideArgs, item: &ItemImpl) {
    check_impl(refusals, item);
    if let Some(of) = &args.of {
        refusals.add(of, "an `impl` names its interface itself: remove `of`");
    }
    if let Err(error) = impl_instance(item) {
        refusals.push(error);
    }
    let is_stack = item.attrs.iter().any(is_stack_attribute);
    for member in &item.items {
        match member {
            ImplItem::Fn(function) => {
                check_body(refusals, &function.attrs, &function.sig, &function.block);
                check_single(refusals, &function.attrs);
            }
            ImplItem::Type(syn::ImplItemType { ident, .. })
            | ImplItem::Const(syn::ImplItemConst { ident, .. })
                if !is_stack =>
            {
                let message = "only functions are overridden, and the stack gives types and \
                               constants: put `#[overlay_stack]` on this `impl` too";
                refusals.add(ident, message);
            }
            _ => {}
        }
    }
}

/// What either attribute asks of an `impl`.
fn check_impl(refusals: &mut Refusals, item: &ItemImpl) {
    match &item.trait_ {
        Some((interface, _)) => check_instances(refusals, [interface]),
        None => {
            let message = "this `impl` needs an interface: write `impl MyInterface for MyDevice`";
            refusals.add(item.impl_token, message);
        }
    }
    if let Some(token) = &item.unsafety {
        refusals.add(
            token,
            "an interface is not an `unsafe trait`: remove `unsafe`",
        );
    }
    for member in &item.items {
        match member {
            ImplItem::Fn(_) | ImplItem::Type(_) | ImplItem::Const(_) => {}
            ImplItem::Macro(call) => refusals.add(
                &call.mac.path,
                "the attribute cannot see the items that this macro generates: let the macro \
                 generate a whole `impl`, with its attribute",
            ),
            _ => refusals.add(
                member,
                "expected a function with a body, a type or a constant",
            ),
        }
    }
}

fn check_module(refusals: &mut Refusals, args: &OverrideArgs, module: &ItemMod) {
    for function in module_overrides(module) {
        check_function(refusals, args, function);
    }
    for item in module.content.iter().flat_map(|(_, items)| items) {
        if let Item::Macro(syn::ItemMacro {
            ident: None, mac, ..
        }) = item
        {
            let message = "`#[device_override]` cannot see the functions that this macro \
                           generates: call it outside the module, and let it write the attribute";
            refusals.add(&mac.path, message);
        }
    }
    for siblings::Use { name, is_in_helper } in siblings::uses(module) {
        let (home, advice) = match is_in_helper {
            true => (
                "its",
                "give the helper the device as a type parameter `D` and write `D",
            ),
            false => ("this", "write `Self"),
        };
        let message = format!(
            "`{name}` is an override, and so no function of {home} module: {advice}::{name}` to \
             go through the stack, or give the path of the function that is meant"
        );
        refusals.add(name, message);
    }
}

fn check_function(refusals: &mut Refusals, args: &OverrideArgs, function: &ItemFn) {
    check_body(refusals, &function.attrs, &function.sig, &function.block);
    if let Some(Err(error)) = args
        .of
        .as_ref()
        .map(|of| instance(of, &function.sig.generics))
    {
        refusals.push(error);
    }
}

fn check_body(refusals: &mut Refusals, attrs: &[Attribute], sig: &Signature, body: &Block) {
    signature::check(refusals, attrs, sig);
    let name = sig.ident.unraw();
    for member in members_of_next(body.to_token_stream()) {
        if member.unraw() != name {
            let message = format!(
                "`Next` has only the overridden function, `{name}`: call `Self::{member}` to go \
                 through the whole stack"
            );
            refusals.add(member, message);
        }
    }
}

fn check_single(refusals: &mut Refusals, attrs: &[Attribute]) {
    for attr in attrs {
        if is_override_attribute(attr)
            || own_override_condition(std::slice::from_ref(attr)).is_some()
        {
            let message = "a function can be only one override: write one for each table, and \
                           let them call a helper";
            refusals.add(attr, message);
        }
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
            ) && find_ident(argument.to_token_stream(), |it| it == "_").is_none()
        };
        if misplaced || !type_arguments(path).iter().all(is_spelled_out) {
            let message = "an interface's arguments are types and constants, written out after \
                           its name: `Pow<f32>`";
            refusals.add(path, message);
        }
    }
}

fn check_distinct<'a>(
    refusals: &mut Refusals,
    paths: impl IntoIterator<Item = &'a Path>,
    message: fn(&str) -> String,
) {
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
