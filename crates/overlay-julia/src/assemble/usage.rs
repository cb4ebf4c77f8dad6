//! Searches the source for calls of a function that no ordinary method takes.

use overlay_model::Usage;

use crate::eval::found::Found;
use crate::packages::PackageId;
use crate::sources::Sources;
use crate::syntax::Expr;

/// A shorter piece of a name says nothing about which function a macro puts together.
const MIN_FRAGMENT: usize = 3;

/// How the evaluated files use the function `name` of the package `home` with `arguments` arguments.
/// Functions are told apart by name alone, which can only err towards a use.
pub fn usage(
    found: &Found,
    sources: &Sources,
    home: PackageId,
    name: &str,
    arguments: usize,
) -> Usage {
    let mut usage = Usage::None;
    for (file, package) in found.files_once() {
        let (text, is_home) = (&sources.files[file].text, package == home);
        if text.contains(name) || (is_home && text.contains("Symbol(")) {
            let search = UsageSearch {
                name,
                arguments,
                is_home,
            };
            usage = usage.max(search.in_all(&sources.parsed(file).statements));
        }
    }
    usage
}

struct UsageSearch<'a> {
    name: &'a str,
    arguments: usize,
    is_home: bool,
}

impl UsageSearch<'_> {
    fn in_all(&self, code: &[Expr]) -> Usage {
        code.iter()
            .map(|it| self.in_code(it))
            .max()
            .unwrap_or(Usage::None)
    }

    fn is_named(&self, expr: &Expr) -> bool {
        match expr.parts() {
            ("$" | "escape", [inner]) => self.is_named(inner),
            _ => expr.last_name().is_some_and(|it| it == self.name),
        }
    }

    fn in_code(&self, code: &Expr) -> Usage {
        if let Some((_, body)) = code.as_method() {
            return self.in_code(body);
        }
        match code.parts() {
            _ if code.is_deferred() && !code.mentions(|it| it == self.name || it == "Symbol") => {
                Usage::None
            }
            ("export" | "public" | "import" | "using", _) => Usage::None,
            ("call", [callee, args @ ..]) if self.is_named(callee) => {
                let positional = args
                    .iter()
                    .filter(|it| !matches!(it.parts().0, "parameters" | "kw"));
                let usage = match positional.clone().count() {
                    _ if positional
                        .clone()
                        .any(|it| it.contains(&mut |it| it.parts().0 == "...")) =>
                    {
                        Usage::Open
                    }
                    count if count == self.arguments => Usage::Called,
                    _ => Usage::None,
                };
                usage.max(self.in_all(args))
            }
            ("call", [Expr::Symbol(callee), args @ ..])
                if callee == "Symbol"
                    && self.is_home
                    && args.iter().any(|it| self.has_fragment(it)) =>
            {
                Usage::Called
            }
            _ if self.is_named(code) => {
                if self.is_home {
                    Usage::Open
                } else {
                    Usage::None
                }
            }
            (_, parts) => self.in_all(parts),
        }
    }

    fn has_fragment(&self, argument: &Expr) -> bool {
        let fragment = match (argument, argument.parts()) {
            (Expr::Text(text), _) | (_, ("quote", [Expr::Symbol(text)])) => text,
            (_, ("string", parts)) => return parts.iter().any(|it| self.has_fragment(it)),
            _ => return false,
        };
        fragment.len() >= MIN_FRAGMENT
            && (self.name.starts_with(&**fragment) || self.name.ends_with(&**fragment))
    }
}
