//! Expressions as text, for types and conditions in messages.

use super::Expr;

impl Expr {
    /// Appends it to `out`. `value` words what was interpolated.
    pub fn print(&self, value: &dyn Fn(u32) -> String, out: &mut String) {
        Printer { value, out }.expr(self);
    }
}

struct Printer<'a> {
    value: &'a dyn Fn(u32) -> String,
    out: &'a mut String,
}

impl Printer<'_> {
    fn text(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    fn list(&mut self, exprs: &[Expr], between: &str) -> &mut Self {
        for (at, expr) in exprs.iter().enumerate() {
            self.text(if at == 0 { "" } else { between }).expr(expr);
        }
        self
    }

    fn enclosed(&mut self, open: &str, exprs: &[Expr], close: &str) -> &mut Self {
        self.text(open).list(exprs, ", ").text(close)
    }

    fn expr(&mut self, expr: &Expr) -> &mut Self {
        match expr {
            Expr::Nothing => self.text("nothing"),
            Expr::Bool(it) => self.text(&it.to_string()),
            Expr::Int(it) => self.text(&it.to_string()),
            Expr::Text(it) => self.text(&format!("{it:?}")),
            Expr::Literal(it) => self.text(it),
            Expr::Symbol(it) => self.text(it),
            Expr::Value(number) => self.text(&(self.value)(*number)),
            Expr::Node(node) => self.node(&node.head, &node.args),
        }
    }

    fn node(&mut self, head: &str, args: &[Expr]) -> &mut Self {
        match (head, args) {
            ("call", [operator, left, right]) if is_operator(operator) => {
                (self.expr(left).text(" ").expr(operator).text(" ")).expr(right)
            }
            ("call", [callee, args @ ..]) | ("macrocall", [callee, _, args @ ..]) => {
                self.expr(callee).enclosed("(", args, ")")
            }
            ("curly", [head, args @ ..]) => self.expr(head).enclosed("{", args, "}"),
            ("ref", [head, args @ ..]) => self.expr(head).enclosed("[", args, "]"),
            (".", [of, field]) => match field.parts() {
                ("quote", [name]) => self.expr(of).text(".").expr(name),
                _ => self.expr(of).text(".").expr(field),
            },
            ("quote", [inner]) => self.text(":").expr(inner),
            ("escape", [inner]) | ("hygienic-scope", [inner, _]) => self.expr(inner),
            ("where", [inner, variables @ ..]) => {
                self.expr(inner).enclosed(" where {", variables, "}")
            }
            ("comparison", parts) => self.list(parts, " "),
            ("tuple", parts) => self.enclosed("(", parts, ")"),
            ("...", [inner]) => self.expr(inner).text("..."),
            ("<:" | ">:" | "::", [inner]) => self.text(head).expr(inner),
            ("<:" | ">:" | "::" | "=" | "&&" | "||", [left, right]) => {
                self.expr(left).text(" ").text(head).text(" ").expr(right)
            }
            _ => self.text(head).enclosed("(", args, ")"),
        }
    }
}

fn is_operator(expr: &Expr) -> bool {
    expr.as_symbol().is_some_and(|name| {
        name == "isa"
            || name == "in"
            || name.starts_with(|c: char| c.is_ascii_punctuation() && c != '_')
    })
}
