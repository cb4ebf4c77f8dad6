//! Paths and types as they are written.

use syn::{BinOp, Expr, GenericArgument, Lit, PathArguments, TypeParamBound};

use super::Reader;
use crate::limits;
use crate::text::Span;
use crate::text::imports::{Name, NamePath, to_name};
use crate::text::lexer::unraw;

#[derive(Clone, Debug)]
pub struct Path {
    pub names: NamePath,
    /// The types and constants in all its segments.
    pub arguments: Vec<Type>,
    /// How many of those stand before its last segment.
    pub outer_arguments: usize,
    /// The associated types that it fixes, as `Item` in `Iterator<Item = T>`.
    pub fixed: Vec<Name>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Type {
    Path(Path),
    /// A reference, tuple, array or the like, or a constant's value.
    Built(Name, Vec<Type>),
    /// Arithmetic on constants.
    Operation(Operator, Box<[Type; 2]>, Span),
    Impl(Vec<Path>),
    Other(Span),
}

pub type Operator = fn(i128, i128) -> Option<i128>;

impl Path {
    /// The path without its last segment.
    pub fn prefix(&self) -> Path {
        let mut prefix = self.clone();
        prefix.names.segments.pop();
        prefix.arguments.truncate(self.outer_arguments);
        prefix
    }

    pub fn first(&self) -> &str {
        self.names.segments.first().map_or("", |name| name)
    }

    /// The name, if the path is nothing more.
    pub fn as_name(&self) -> Option<&str> {
        (self.names.segments.len() == 1 && !self.names.is_global).then(|| self.names.last())
    }
}

impl Type {
    pub fn unit() -> Type {
        Type::Built("(..)".into(), Vec::new())
    }

    pub fn as_name(&self) -> Option<&str> {
        if let Type::Path(path) = self {
            path.as_name()
        } else {
            None
        }
    }

    pub fn without_references(&self) -> &Type {
        match self {
            Type::Built(name, inner) if name.starts_with('&') => inner[0].without_references(),
            other => other,
        }
    }

    /// Whether a path in it may start with `name`.
    pub fn may_mention(&self, name: &str) -> bool {
        self.search(name, true)
    }

    /// Whether one certainly does.
    pub fn mentions(&self, name: &str) -> bool {
        self.search(name, false)
    }

    fn search(&self, name: &str, if_unread: bool) -> bool {
        let among = |types: &[Type]| types.iter().any(|it| it.search(name, if_unread));
        match self {
            Type::Path(path) => path.first() == name || among(&path.arguments),
            Type::Built(_, parts) => among(parts),
            Type::Operation(..) | Type::Impl(_) | Type::Other(_) => if_unread,
        }
    }
}

pub(super) fn name(ident: &syn::Ident) -> Name {
    to_name(unraw(&ident.to_string()))
}

pub(super) fn names(path: &syn::Path) -> NamePath {
    NamePath {
        is_global: path.leading_colon.is_some(),
        segments: path.segments.iter().map(|it| name(&it.ident)).collect(),
    }
}

impl Reader {
    pub(super) fn path(self, path: &syn::Path) -> Path {
        self.path_at(path, 0)
    }

    pub(super) fn ty(self, ty: &syn::Type) -> Type {
        self.type_at(ty, 0)
    }

    pub(super) fn bounds<'a>(
        self,
        bounds: impl IntoIterator<Item = &'a TypeParamBound>,
    ) -> Vec<Path> {
        self.bounds_at(bounds, 0)
    }

    fn bounds_at<'a>(
        self,
        bounds: impl IntoIterator<Item = &'a TypeParamBound>,
        depth: usize,
    ) -> Vec<Path> {
        let traits = bounds.into_iter().filter_map(|bound| match bound {
            TypeParamBound::Trait(bound) if bound.maybe.is_none() => {
                Some(self.path_at(&bound.path, depth))
            }
            _ => None,
        });
        traits.collect()
    }

    fn path_at(self, path: &syn::Path, depth: usize) -> Path {
        let (mut arguments, mut fixed) = (Vec::new(), Vec::new());
        let mut outer_arguments = 0;
        let mut span = path.leading_colon.map(|colons| self.span(colons.spans[0]));
        for segment in &path.segments {
            outer_arguments = arguments.len();
            let mut last = self.span(segment.ident.span());
            let first = *span.get_or_insert(last);
            if let PathArguments::AngleBracketed(list) = &segment.arguments {
                last = self.span(list.gt_token.spans[0]);
                arguments.extend(list.args.iter().filter_map(|argument| match argument {
                    GenericArgument::Type(ty) => Some(self.type_at(ty, depth + 1)),
                    GenericArgument::Const(value) => Some(self.constant(value)),
                    GenericArgument::AssocType(it) => {
                        fixed.push(name(&it.ident));
                        None
                    }
                    _ => None,
                }));
            }
            span = Some(first.to(last));
        }
        Path {
            names: names(path),
            arguments,
            outer_arguments,
            fixed,
            span: span.unwrap_or_default(),
        }
    }

    /// Parts past the limit of nesting are left unknown, so that what is kept is shallow.
    fn type_at(self, ty: &syn::Type, depth: usize) -> Type {
        let inner = |ty| self.type_at(ty, depth + 1);
        let built = |name: &str, parts| Type::Built(name.into(), parts);
        match ty {
            _ if depth > limits::TYPE_NESTING => Type::Other(self.span_of(ty)),
            syn::Type::Path(it) if it.qself.is_none() => Type::Path(self.path_at(&it.path, depth)),
            syn::Type::Paren(it) => self.type_at(&it.elem, depth),
            syn::Type::Never(_) => built("!", Vec::new()),
            syn::Type::Tuple(it) => built("(..)", it.elems.iter().map(inner).collect()),
            syn::Type::Slice(it) => built("[_]", vec![inner(&it.elem)]),
            syn::Type::Array(it) => built("[_; _]", vec![inner(&it.elem), self.constant(&it.len)]),
            syn::Type::Reference(it) => built(
                if it.mutability.is_some() { "&mut" } else { "&" },
                vec![inner(&it.elem)],
            ),
            syn::Type::Ptr(it) => {
                let is_mutable = matches!(it.mutability, syn::PointerMutability::Mut(_));
                built(
                    if is_mutable { "*mut" } else { "*const" },
                    vec![inner(&it.elem)],
                )
            }
            syn::Type::FnPtr(it) if it.variadic.is_none() => {
                let abi = it.abi.as_ref().map_or("Rust".into(), |abi| {
                    abi.name.as_ref().map_or("C".into(), syn::LitStr::value)
                });
                let name = format!(
                    "{}extern \"{abi}\" fn",
                    if it.unsafety.is_some() { "unsafe " } else { "" }
                );
                let result = if let syn::ReturnType::Type(_, ty) = &it.output {
                    inner(ty)
                } else {
                    Type::unit()
                };
                built(
                    &name,
                    it.inputs
                        .iter()
                        .map(|input| inner(&input.ty))
                        .chain([result])
                        .collect(),
                )
            }
            syn::Type::ImplTrait(it) => Type::Impl(self.bounds_at(&it.bounds, depth + 1)),
            _ => Type::Other(self.span_of(ty)),
        }
    }

    pub(super) fn constant(self, value: &Expr) -> Type {
        self.constant_at(value, 0)
    }

    fn constant_at(self, value: &Expr, depth: usize) -> Type {
        let inner = |value| self.constant_at(value, depth + 1);
        let known = |text: String| Type::Built(text.into(), Vec::new());
        match value {
            _ if depth > limits::TYPE_NESTING => Type::Other(self.span_of(value)),
            Expr::Lit(it) => match &it.lit {
                Lit::Int(number) => known(number.base10_digits().into()),
                Lit::Bool(truth) => known(truth.value.to_string()),
                Lit::Char(letter) => known(format!("'{}'", letter.value())),
                _ => Type::Other(self.span_of(value)),
            },
            Expr::Path(it) if it.qself.is_none() => {
                Type::Path(self.path_at(&it.path, limits::TYPE_NESTING))
            }
            Expr::Binary(it) if let Some(operator) = operator(it.op) => Type::Operation(
                operator,
                Box::new([inner(&it.left), inner(&it.right)]),
                self.span_of(value),
            ),
            Expr::Paren(it) => inner(&it.expr),
            Expr::Block(it) if let [syn::Stmt::Expr(only, None)] = &it.block.stmts[..] => {
                inner(only)
            }
            _ => Type::Other(self.span_of(value)),
        }
    }
}

fn operator(written: BinOp) -> Option<Operator> {
    Some(match written {
        BinOp::Add(_) => i128::checked_add,
        BinOp::Sub(_) => i128::checked_sub,
        BinOp::Mul(_) => i128::checked_mul,
        BinOp::Div(_) => i128::checked_div,
        BinOp::Shl(_) => |value, bits| value.checked_shl(bits.try_into().ok()?),
        _ => return None,
    })
}
