//! Searches the source for calls of a function that no ordinary method takes.

use std::cell::RefCell;

use memchr::memmem::Finder;
use overlay_model::Usage;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::eval::found::Found;
use crate::packages::PackageId;
use crate::sources::Sources;
use crate::syntax::Expr;

/// A shorter piece of a name says nothing about which function a macro puts together.
const MIN_FRAGMENT: usize = 3;

/// Keeps each answer, since every back-end overrides the same functions.
pub struct Usages<'a> {
    found: &'a Found,
    sources: &'a Sources<'a>,
    known: RefCell<FxHashMap<(PackageId, SmolStr, usize), Usage>>,
}

impl<'a> Usages<'a> {
    pub fn new(found: &'a Found, sources: &'a Sources<'a>) -> Self {
        Usages {
            found,
            sources,
            known: RefCell::default(),
        }
    }

    /// How the evaluated files use the function `name` of the package `home` with `arguments`
    /// arguments. Functions are told apart by name alone, which can only err towards a use.
    pub fn of(&self, home: PackageId, name: &str, arguments: usize) -> Usage {
        let mut known = self.known.borrow_mut();
        *known
            .entry((home, name.into(), arguments))
            .or_insert_with(|| self.search(home, name, arguments))
    }

    fn search(&self, home: PackageId, name: &str, arguments: usize) -> Usage {
        let (mut usage, finder) = (Usage::None, Finder::new(name));
        for (file, package) in self.found.files_once() {
            let (text, is_home) = (&self.sources.files[file].text, package == home);
            if finder.find(text.as_bytes()).is_some() || (is_home && text.contains("Symbol(")) {
                let search = UsageSearch {
                    name,
                    arguments,
                    is_home,
                };
                usage = usage.max(search.in_all(&self.sources.parsed(file).statements));
            }
            if usage == Usage::Called {
                break;
            }
        }
        usage
    }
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
                let mut positional = args
                    .iter()
                    .filter(|it| !matches!(it.parts().0, "parameters" | "kw"));
                let count = positional.clone().count();
                let is_spread = positional.any(|it| it.contains(&mut |it| it.parts().0 == "..."));
                let usage = match is_spread {
                    true => Usage::Open,
                    false if count == self.arguments => Usage::Called,
                    false => Usage::None,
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
            _ if self.is_home && self.is_named(code) => Usage::Open,
            (_, parts) => self.in_all(parts),
        }
    }

    fn has_fragment(&self, argument: &Expr) -> bool {
        let fragment: &str = match (argument, argument.parts()) {
            (Expr::Text(text), _) => text,
            (_, ("quote", [Expr::Symbol(name)])) => name,
            (_, ("string", parts)) => return parts.iter().any(|it| self.has_fragment(it)),
            _ => return false,
        };
        fragment.len() >= MIN_FRAGMENT
            && (self.name.starts_with(fragment) || self.name.ends_with(fragment))
    }
}
