//! The little that stands in for type inference: the type of a value where the text says it, and
//! the `static` that an expression leads into.

use std::sync::Arc;

use syn::{BinOp, Expr, UnOp};

use super::Type;
use super::expressions::unbracketed;
use super::locals::{Locals, Value};
use super::types::{name, names};
use crate::text::imports::NamePath;

/// A method of `T` can be called on these as well.
const POINTERS: [&str; 5] = ["Box", "Rc", "Arc", "Pin", "LazyLock"];

const FLOATS: [&str; 2] = ["f32", "f64"];

/// Methods of cells, locks and collections that give access to what the receiver holds.
const ACCESSORS: [&str; 17] = [
    "as_mut",
    "as_ref",
    "borrow_mut",
    "deref",
    "deref_mut",
    "entry",
    "expect",
    "get",
    "get_mut",
    "get_or_init",
    "lock",
    "or_default",
    "or_insert_with",
    "try_lock",
    "unwrap",
    "unwrap_or_else",
    "write",
];

/// How a method of a cell, lock or collection treats its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keeping {
    /// It keeps them.
    Stores,
    /// It keeps the second under the first.
    StoresByKey,
    /// It keeps one if it has none yet, and gives what it has.
    Caches,
    /// It lends what it holds to a closure.
    Lends,
}

/// `arguments` are those after the receiver.
pub(super) fn keeping<'a>(
    method: &str,
    mut arguments: impl ExactSizeIterator<Item = &'a Expr>,
) -> Option<Keeping> {
    Some(match method {
        // Such as a lock's `write`.
        _ if arguments.len() == 0 => return None,
        "insert" | "try_insert" if arguments.len() == 2 => Keeping::StoresByKey,
        "set"
        | "store"
        | "swap"
        | "replace"
        | "write"
        | "insert"
        | "push"
        | "push_back"
        | "push_front"
        | "extend"
        | "compare_exchange"
        | "compare_exchange_weak" => Keeping::Stores,
        "get_or_init" | "get_or_try_init" | "get_or_insert" | "get_or_insert_with" | "get_or"
        | "or_insert" | "or_insert_with" | "or_insert_with_key" | "try_insert" => Keeping::Caches,
        // `spin::Once` keeps what its closure gives. The standard library's takes one that gives nothing.
        "call_once" | "try_call_once" if arguments.all(gives_a_value) => Keeping::Caches,
        "with" | "try_with" | "with_borrow_mut" => Keeping::Lends,
        _ => return None,
    })
}

/// The same for a call such as `OnceLock::get_or_init(&CELL, ..)`. Only cells count, since another
/// type's function may do anything with its first argument.
pub(super) fn keeping_by_path(callee: &syn::Path, call: &syn::ExprCall) -> Option<Keeping> {
    let mut segments = callee.segments.iter().rev();
    let (method, owner) = (&segments.next()?.ident, name(&segments.next()?.ident));
    let is_cell = owner.starts_with("Once") || owner.starts_with("Atomic");
    is_cell.then(|| keeping(&name(method), call.args.iter().skip(1)))?
}

fn gives_a_value(expr: &Expr) -> bool {
    match expr {
        Expr::Closure(it) => gives_a_value(&it.body),
        Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
            matches!(block.stmts.last(), Some(syn::Stmt::Expr(last, None)) if gives_a_value(last))
        }
        _ => !matches!(expr, Expr::Assign(_)),
    }
}

impl Value {
    /// A value that is declared with the type `ty`.
    pub fn of_type(ty: &Type) -> Value {
        let mut inner = ty.without_references();
        while let Type::Path(path) = inner
            && let [pointee] = &path.arguments[..]
            && POINTERS.contains(&path.names.last())
        {
            inner = pointee.without_references();
        }
        Value {
            ty: match inner {
                Type::Path(path) if is_capitalized(path.names.last()) => {
                    Some(Arc::new(path.names.clone()))
                }
                _ => None,
            },
            float: FLOATS.into_iter().find(|&it| ty.as_name() == Some(it)),
            is_reference: matches!(ty, Type::Built(name, _) if name.starts_with('&')),
            ..Value::default()
        }
    }
}

/// By convention, the name of a type or a constant, and not of a module or a primitive.
fn is_capitalized(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

fn local<'l>(locals: &'l Locals, expr: &syn::ExprPath) -> Option<&'l Value> {
    locals.get(&name(expr.path.get_ident()?))
}

/// The [`Value::ty`] of `expr`, and its [`Value::is_reference`].
pub(super) fn type_of(locals: &Locals, expr: &Expr) -> Option<(Arc<NamePath>, bool)> {
    let written = |path: NamePath| is_capitalized(path.last()).then(|| (Arc::new(path), false));
    match unbracketed(expr) {
        Expr::Path(it) if let Some(value) = local(locals, it) => {
            Some((value.ty.clone()?, value.is_reference))
        }
        Expr::Path(it) if it.qself.is_none() => written(names(&it.path)),
        Expr::Struct(it) if it.qself.is_none() => written(names(&it.path)),
        Expr::Call(it) if let Expr::Path(callee) = &*it.func => {
            let mut path = Some(names(&callee.path)).filter(|_| callee.qself.is_none())?;
            if path.last() == "default" && path.segments.len() > 1 {
                path.segments.pop();
            }
            Some((Arc::new(path), false))
        }
        Expr::Unsafe(it) if let [syn::Stmt::Expr(only, None)] = &it.block.stmts[..] => {
            type_of(locals, only)
        }
        Expr::Reference(it) => Some((type_of(locals, &it.expr)?.0, true)),
        Expr::Unary(it) if matches!(it.op, UnOp::Deref(_)) => {
            let (ty, is_reference) = type_of(locals, &it.expr)?;
            is_reference.then_some((ty, false))
        }
        _ => None,
    }
}

/// The [`Value::float`] of `expr`.
pub(super) fn float_of(locals: &Locals, expr: &Expr) -> Option<&'static str> {
    match unbracketed(expr) {
        Expr::Path(it) => local(locals, it)?.float,
        Expr::Unary(it) if matches!(it.op, UnOp::Neg(_)) => float_of(locals, &it.expr),
        Expr::Binary(it)
            if matches!(
                it.op,
                BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_)
            ) =>
        {
            let (left, right) = (float_of(locals, &it.left), float_of(locals, &it.right));
            match (&*it.left, &*it.right) {
                (Expr::Lit(_), _) => right,
                (_, Expr::Lit(_)) => left,
                _ => left.filter(|_| left == right),
            }
        }
        _ => None,
    }
}

/// What the place `expr` lies in: a variable, a path, or the result of a call with no arguments.
fn root(mut expr: &Expr) -> Option<&syn::ExprPath> {
    loop {
        expr = match expr {
            Expr::Path(it) if it.qself.is_none() => return Some(it),
            Expr::Call(it) if it.args.is_empty() => &it.func,
            Expr::MethodCall(it) if ACCESSORS.iter().any(|name| it.method == name) => &it.receiver,
            Expr::Unsafe(it) if let [syn::Stmt::Expr(only, None)] = &it.block.stmts[..] => only,
            Expr::Field(it) => &it.base,
            Expr::Index(it) => &it.expr,
            Expr::Paren(it) => &it.expr,
            Expr::RawAddr(it) => &it.expr,
            Expr::Reference(it) => &it.expr,
            Expr::Try(it) => &it.expr,
            Expr::Unary(it) => &it.expr,
            _ => return None,
        }
    }
}

/// The path that the place `expr` lies in, if that may be a `static` or a function that gives one.
pub(super) fn static_behind(locals: &Locals, expr: &Expr) -> Option<Arc<NamePath>> {
    let root = root(expr)?;
    match local(locals, root) {
        Some(value) => value.of_static.clone(),
        None => Some(Arc::new(names(&root.path))),
    }
}

/// The variable that the place `expr` lies in.
pub(super) fn variable_behind<'l>(locals: &'l mut Locals, expr: &Expr) -> Option<&'l mut Value> {
    locals.get_mut(&name(root(expr)?.path.get_ident()?))
}

/// The [`Value::of_static`] of `expr`. A place that is read by value gives only a copy.
pub(super) fn access_to_static(locals: &Locals, expr: &Expr) -> Option<Arc<NamePath>> {
    match unbracketed(expr) {
        Expr::Unsafe(it) if let [syn::Stmt::Expr(only, None)] = &it.block.stmts[..] => {
            access_to_static(locals, only)
        }
        Expr::Call(_)
        | Expr::MethodCall(_)
        | Expr::Reference(_)
        | Expr::RawAddr(_)
        | Expr::Try(_) => static_behind(locals, expr),
        _ => None,
    }
}
