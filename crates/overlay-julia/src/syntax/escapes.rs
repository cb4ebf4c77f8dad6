//! Moves a macro's `esc` from around a signature, or a part of one, to its names and types.
//!
//! `$(esc(signature)) = body` means the same either way, and then has the shape of any other method.

use super::Expr;

/// The forms that give a signature its shape. Anything else in it is a name, a type or a default.
const SHAPES: [&str; 7] = ["call", "where", "::", "parameters", "kw", "...", "curly"];

/// `signature` as it is, unless it is a method's signature with an `esc` around one of its shapes.
pub fn with_escapes_inside(signature: &Expr) -> Option<Expr> {
    (has_escaped_shape(signature).then(|| push(signature, 0))).filter(Expr::is_signature)
}

/// How many of a shape's leading arguments may be shapes in turn.
fn inner_shapes(head: &str, args: &[Expr]) -> usize {
    match (head, args) {
        ("call" | "parameters", _) => args.len(),
        ("where" | "kw" | "...", _) | ("::", [_, _]) => 1,
        _ => 0,
    }
}

fn has_escaped_shape(expr: &Expr) -> bool {
    match expr.parts() {
        ("escape", [inner]) => SHAPES.contains(&inner.parts().0) || has_escaped_shape(inner),
        (head, args) => (args.iter().take(inner_shapes(head, args))).any(has_escaped_shape),
    }
}

fn push(expr: &Expr, escapes: usize) -> Expr {
    match (expr.parts(), expr.place()) {
        (("escape", [inner]), _) if has_escaped_shape(expr) => push(inner, escapes + 1),
        ((head, args), Some(place)) if SHAPES.contains(&head) => {
            let shapes = inner_shapes(head, args);
            let args = args.iter().enumerate().map(|(at, arg)| {
                match at < shapes && (SHAPES.contains(&arg.parts().0) || has_escaped_shape(arg)) {
                    true => push(arg, escapes),
                    false => (0..escapes).fold(arg.clone(), |inner, _| {
                        Expr::node("escape", vec![inner], place)
                    }),
                }
            });
            Expr::node(head, args.collect(), place)
        }
        _ => expr.clone(),
    }
}
