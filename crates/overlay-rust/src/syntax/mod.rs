//! Parses single items with `syn`, and keeps of them only what findings depend on.
//!
//! What is kept owns its data and has no name resolved, so items are parsed in parallel.

mod body;
mod declaration;
mod depth;
mod events;
mod expressions;
mod function;
mod locals;
mod types;
mod values;

pub use declaration::{
    Arguments, ConditionalPath, Given, Listed, OverrideArguments, Overriding, Role, StackArguments,
    StackImpl, TableArguments, declaration,
};
pub use events::{Body, EventKind, Gate, Mention, Operand, Store};
pub use function::{Function, Generics, Trait};
pub use locals::{Inputs, Value};
pub use types::{Path, Type};

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::spanned::Spanned;

use super::text::imports::Name;
use super::text::{Span, SyntaxError};

/// Turns `syn`'s spans into ranges of the text that an item was cut from.
#[derive(Clone, Copy)]
struct Reader {
    whole: Span,
}

impl Reader {
    fn span(self, span: proc_macro2::Span) -> Span {
        let range = span.byte_range();
        if range.is_empty() && range.start == 0 {
            return self.whole;
        }
        let start = self.whole.start as usize;
        Span::new(start + range.start, start + range.end)
    }

    fn span_of(self, node: &impl Spanned) -> Span {
        self.span(node.span())
    }

    fn error(self, error: syn::Error) -> SyntaxError {
        SyntaxError::new(self.span(error.span()), error.to_string())
    }
}

/// Tokenizes `span` and calls `read`, on a stack that is deep enough for that text.
fn parse<T>(
    text: &str,
    span: Span,
    read: impl FnOnce(Reader, TokenStream) -> syn::Result<T>,
) -> Result<T, SyntaxError> {
    let reader = Reader { whole: span };
    let result = depth::with_stack_for(text, span, || {
        let tokens = span.of(text).parse().map_err(syn::Error::from);
        tokens
            .and_then(|tokens| read(reader, tokens))
            .map_err(|error| reader.error(error))
    });
    // `proc-macro2` keeps each text for as long as its thread lives. A caller's thread may hold spans.
    if rayon::current_thread_index().is_some() {
        proc_macro2::extra::invalidate_current_thread_spans();
    }
    result?
}

pub fn check_item(text: &str, span: Span) -> Result<(), SyntaxError> {
    parse(text, span, |_, tokens| {
        syn::parse2::<syn::Item>(tokens).map(drop)
    })
}

/// A function, wherever it stands.
pub fn function(text: &str, span: Span) -> Result<Function, SyntaxError> {
    parse(text, span, |reader, tokens| {
        if span.of(text).ends_with(';') {
            let function: syn::ForeignItemFn = syn::parse2(tokens)?;
            return Ok(reader.function(&function.attrs, &function.sig, None, &[]));
        }
        let function: syn::ItemFn = syn::parse2(tokens)?;
        Ok(reader.function(&function.attrs, &function.sig, Some(&function.block), &[]))
    })
}

/// What a macro call in a body expands to. `locals` are the variables round the call.
pub fn statements(text: &str, span: Span, locals: &[(Name, Value)]) -> Result<Body, SyntaxError> {
    parse(text, span, |reader, tokens| {
        let statements = syn::Block::parse_within.parse2(tokens)?;
        let mut around = locals::Locals::default();
        locals
            .iter()
            .cloned()
            .for_each(|(name, value)| around.add(name, value));
        Ok(reader.body(span, &statements, around, false))
    })
}

pub fn plain_trait(text: &str, span: Span) -> Result<Trait, SyntaxError> {
    parse(text, span, |reader, tokens| {
        Ok(reader.read_trait(&syn::parse2(tokens)?))
    })
}

/// The parameters of a type, alias or constant, and the type that an alias or constant has.
#[derive(Default)]
pub struct Definition {
    pub generics: Generics,
    pub ty: Option<Type>,
    pub value: Option<Type>,
}

pub fn definition(text: &str, span: Span) -> Result<Definition, SyntaxError> {
    parse(text, span, |reader, tokens| {
        let define = |generics, ty: Option<&syn::Type>, value| Definition {
            generics: reader.generics(generics),
            ty: ty.map(|ty| reader.ty(ty)),
            value,
        };
        Ok(match &syn::parse2(tokens)? {
            syn::Item::Type(it) => define(&it.generics, Some(&it.ty), None),
            syn::Item::Const(it) => {
                define(&it.generics, Some(&it.ty), Some(reader.constant(&it.expr)))
            }
            syn::Item::Static(it) => Definition {
                ty: Some(reader.ty(&it.ty)),
                ..Definition::default()
            },
            syn::Item::Struct(it) => define(&it.generics, None, None),
            syn::Item::Enum(it) => define(&it.generics, None, None),
            syn::Item::Union(it) => define(&it.generics, None, None),
            _ => Definition::default(),
        })
    })
}

pub struct ImplHeader {
    pub generics: Generics,
    pub of_trait: Option<Path>,
    pub for_type: Type,
    pub type_span: Span,
    /// Its `where` clause bounds some type that is not one of its parameters.
    pub bounds_other_types: bool,
}

/// `span` ends before the `{` of the body.
pub fn impl_header(text: &str, span: Span) -> Result<ImplHeader, SyntaxError> {
    parse(text, span, |reader, tokens| {
        Ok(reader.impl_header(&syn::parse2(quote::quote!(#tokens {}))?))
    })
}

impl Reader {
    fn impl_header(self, item: &syn::ItemImpl) -> ImplHeader {
        let is_parameter = |ty: &syn::Type| matches!(ty, syn::Type::Path(ty) if item.generics.type_params().any(|it| ty.path.is_ident(&it.ident)));
        let mut predicates = (item.generics.where_clause.iter()).flat_map(|it| &it.predicates);
        ImplHeader {
            bounds_other_types: predicates.any(
                |it| matches!(it, syn::WherePredicate::Type(it) if !is_parameter(&it.bounded_ty)),
            ),
            generics: self.generics(&item.generics),
            of_trait: item.trait_.as_ref().map(|(path, _)| self.path(path)),
            for_type: self.ty(&item.self_ty),
            type_span: self.span_of(&item.self_ty),
        }
    }
}
