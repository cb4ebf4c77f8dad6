//! What can be told from the shape of an expression alone.

use syn::{BinOp, Expr};

use super::types::name;
use crate::text::imports::Name;

pub(super) fn unbracketed(expr: &Expr) -> &Expr {
    if let Expr::Paren(it) = expr {
        unbracketed(&it.expr)
    } else {
        expr
    }
}

pub(super) fn is_comparison(operator: BinOp) -> bool {
    matches!(
        operator,
        BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)
    )
}

/// Those of `+=` and its like that numbers and flags are gathered with.
pub(super) fn is_update(operator: BinOp) -> bool {
    matches!(
        operator,
        BinOp::AddAssign(_)
            | BinOp::SubAssign(_)
            | BinOp::MulAssign(_)
            | BinOp::DivAssign(_)
            | BinOp::BitOrAssign(_)
    )
}

/// Made of literals and of names in capitals, which by convention are constants.
pub(super) fn is_constant(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Const(_) => true,
        Expr::Path(it) => it.path.segments.last().is_some_and(|last| {
            let name = last.ident.to_string();
            name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
        }),
        Expr::Paren(it) => is_constant(&it.expr),
        Expr::Cast(it) => is_constant(&it.expr),
        Expr::Unary(it) => is_constant(&it.expr),
        Expr::Binary(it) => is_constant(&it.right) && is_constant(&it.left),
        Expr::Index(it) => is_constant(&it.index) && is_constant(&it.expr),
        Expr::Call(it) if let Expr::Path(callee) = &*it.func => {
            callee
                .path
                .segments
                .last()
                .is_some_and(|last| last.ident == "from_bits")
                && it.args.iter().all(is_constant)
        }
        _ => false,
    }
}

/// The variable that `expr` is, or refers to.
pub(super) fn variable(expr: &Expr) -> Option<Name> {
    match expr {
        Expr::Path(it) => it.path.get_ident().map(name),
        Expr::Paren(it) => variable(&it.expr),
        Expr::Unary(it) => variable(&it.expr),
        Expr::Reference(it) => variable(&it.expr),
        _ => None,
    }
}
