//! Finds where one override of a module names another as if it were still a function there.
//!
//! Such a name would silently bind to whatever a glob import brings in.

use std::collections::HashSet;

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Item, ItemMod, Stmt};

/// Each use of a sibling's name that no local variable, import or other item explains.
pub(crate) fn uses(module: &ItemMod) -> Vec<Ident> {
    let items = || module.content.iter().flat_map(|(_, items)| items);
    let functions = || {
        items().filter_map(|item| match item {
            Item::Fn(function) => Some(function),
            _ => None,
        })
    };
    let mut finder = Finder {
        siblings: functions().map(|it| it.sig.ident.unraw()).collect(),
        bound: Vec::new(),
        uses: Vec::new(),
    };
    for item in items().filter(|item| !matches!(item, Item::Fn(_))) {
        finder.bind_item(item);
    }
    for function in functions() {
        finder.scoped(|finder| {
            // Without the attribute its own name would recurse, so it can only mean an import.
            finder.bind(&function.sig.ident);
            finder.visit_item_fn(function);
        });
    }
    finder.uses
}

struct Finder {
    siblings: HashSet<Ident>,
    /// The siblings' names that mean something else at the place being visited.
    bound: Vec<Ident>,
    uses: Vec<Ident>,
}

impl Finder {
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        visit(self);
        self.bound.truncate(outer);
    }

    fn bind(&mut self, name: &Ident) {
        self.bound.extend(self.siblings.get(&name.unraw()).cloned());
    }

    fn bind_item(&mut self, item: &Item) {
        match item {
            Item::Fn(it) => self.bind(&it.sig.ident),
            Item::Const(it) => self.bind(&it.ident),
            Item::Static(it) => self.bind(&it.ident),
            Item::Use(it) => self.visit_item_use(it),
            Item::ForeignMod(it) => self.visit_item_foreign_mod(it),
            _ => {}
        }
    }

    fn note_use(&mut self, name: &Ident) {
        let plain = name.unraw();
        if self.siblings.contains(&plain) && !self.bound.contains(&plain) {
            self.uses.push(name.clone());
        }
    }

    /// In a macro's arguments, only `name(..)` is known to be a use.
    fn note_calls(&mut self, tokens: TokenStream) {
        let mut pending = vec![tokens];
        while let Some(tokens) = pending.pop() {
            let tokens = Vec::from_iter(tokens);
            for (index, token) in tokens.iter().enumerate() {
                let TokenTree::Group(group) = token else {
                    continue;
                };
                pending.push(group.stream());
                match &tokens[..index] {
                    [.., TokenTree::Punct(it), _] if ".:$".contains(it.as_char()) => {}
                    [.., TokenTree::Ident(it), _] if it == "fn" => {}
                    [.., TokenTree::Ident(name)] if group.delimiter() == Delimiter::Parenthesis => {
                        self.note_use(name);
                    }
                    _ => {}
                }
            }
        }
    }
}

impl Visit<'_> for Finder {
    fn visit_expr_path(&mut self, expr: &syn::ExprPath) {
        let names = Vec::from_iter(expr.path.segments.iter().map(|it| &it.ident));
        match names[..] {
            _ if expr.qself.is_some() || expr.path.leading_colon.is_some() => {}
            [name] => self.note_use(name),
            [module, name] if module == "self" => self.note_use(name),
            _ => {}
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.note_calls(call.tokens.clone());
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.bind(&pattern.ident);
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_use_name(&mut self, import: &syn::UseName) {
        self.bind(&import.ident);
    }

    fn visit_use_rename(&mut self, import: &syn::UseRename) {
        self.bind(&import.rename);
    }

    fn visit_foreign_item_fn(&mut self, function: &syn::ForeignItemFn) {
        self.bind(&function.sig.ident);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.scoped(|finder| {
            for statement in &block.stmts {
                if let Stmt::Item(item) = statement {
                    finder.bind_item(item);
                }
            }
            visit::visit_block(finder, block);
        });
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.scoped(|finder| visit::visit_arm(finder, arm));
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        self.scoped(|finder| visit::visit_expr_closure(finder, closure));
    }

    // In `let sqrt = sqrt(x)`, the pattern binds only after the value.
    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(init) = &local.init {
            self.visit_local_init(init);
        }
        self.visit_pat(&local.pat);
    }

    fn visit_expr_let(&mut self, binding: &syn::ExprLet) {
        self.visit_expr(&binding.expr);
        self.visit_pat(&binding.pat);
    }
}
