//! Expressions as text, for types and conditions in messages.

use super::Expr;

impl Expr {
    /// `value` words what was interpolated.
    pub fn print(&self, value: &impl Fn(u32) -> String) -> String {
        let one = |expr: &Expr| expr.print(value);
        let list =
            |exprs: &[Expr], between| exprs.iter().map(one).collect::<Vec<_>>().join(between);
        let is_operator = |it: &Expr| {
            it.as_symbol().is_some_and(|name| {
                name == "isa"
                    || name == "in"
                    || name.starts_with(|c: char| c.is_ascii_punctuation() && c != '_')
            })
        };
        match self {
            Expr::Nothing => return "nothing".to_owned(),
            Expr::Bool(it) => return it.to_string(),
            Expr::Int(it) => return it.to_string(),
            Expr::Text(it) => return format!("{it:?}"),
            Expr::Literal(it) | Expr::Symbol(it) => return it.to_string(),
            Expr::Value(number) => return value(*number),
            Expr::Node(_) => {}
        }
        match self.parts() {
            ("call", [operator, left, right]) if is_operator(operator) => {
                format!("{} {} {}", one(left), one(operator), one(right))
            }
            ("call", [callee, args @ ..]) => format!("{}({})", one(callee), list(args, ", ")),
            ("curly", [head, args @ ..]) => format!("{}{{{}}}", one(head), list(args, ", ")),
            ("ref", [head, args @ ..]) => format!("{}[{}]", one(head), list(args, ", ")),
            ("macrocall", [name, _, args @ ..]) => format!("{}({})", one(name), list(args, ", ")),
            (".", [of, field]) => format!("{}.{}", one(of), one(field).trim_start_matches(':')),
            ("quote", [inner]) => format!(":{}", one(inner)),
            ("escape", [inner]) | ("hygienic-scope", [inner, _]) => one(inner),
            ("where", [inner, variables @ ..]) => {
                format!("{} where {{{}}}", one(inner), list(variables, ", "))
            }
            ("comparison", parts) => list(parts, " "),
            ("tuple", parts) => format!("({})", list(parts, ", ")),
            ("...", [inner]) => format!("{}...", one(inner)),
            (head @ ("<:" | ">:" | "::"), [inner]) => format!("{head}{}", one(inner)),
            (head @ ("<:" | ">:" | "::" | "=" | "&&" | "||"), [left, right]) => {
                format!("{} {head} {}", one(left), one(right))
            }
            (head, parts) => format!("{head}({})", list(parts, ", ")),
        }
    }
}
