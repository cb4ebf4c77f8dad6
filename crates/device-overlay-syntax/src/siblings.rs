//! Finds where code in a module of overrides names one as if it were still a function there.
//!
//! Such a name would silently bind to whatever a glob import brings in.

use std::collections::HashSet;

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Item, ItemMod, Stmt, UseTree};

use crate::{find_ident, is_punct};

/// A use of a sibling's name that no local variable, import or other item explains.
pub(crate) struct Use {
    pub name: Ident,
    /// It is in a nested module, which has no `Self`.
    pub is_in_helper: bool,
}

pub(crate) fn uses(module: &ItemMod) -> Vec<Use> {
    let functions = || {
        items(module).filter_map(|item| match item {
            Item::Fn(function) => Some(function),
            _ => None,
        })
    };
    let mut finder = Finder {
        siblings: functions().map(|it| it.sig.ident.unraw()).collect(),
        ..Finder::default()
    };
    for item in items(module).filter(|item| !matches!(item, Item::Fn(_))) {
        finder.bind_item(item);
    }
    for name in finder.bound.drain(..) {
        finder.siblings.remove(&name);
    }
    let helpers = Vec::from_iter(items(module).filter_map(|item| match item {
        Item::Mod(helper) => Some(helper),
        _ => None,
    }));
    finder.modules = helpers.iter().map(|it| it.ident.unraw()).collect();
    for function in functions() {
        finder.serving = Some(function.sig.ident.unraw());
        finder.scoped(|finder| finder.visit_item_fn(function));
    }
    for helper in helpers {
        finder.serving = None;
        let found = finder.uses.len();
        finder.visit_item_mod(helper);
        // This reads every body again, so it is asked only when there is something to refuse.
        if finder.uses.len() > found {
            let names_it = |it: &Ident| *it == helper.ident;
            let mut callers =
                functions().filter(|it| find_ident(it.block.to_token_stream(), names_it).is_some());
            if let (Some(only), None) = (callers.next(), callers.next()) {
                finder.serving = Some(only.sig.ident.unraw());
                finder.uses.truncate(found);
                finder.visit_item_mod(helper);
            }
        }
    }
    finder.uses
}

fn items(module: &ItemMod) -> impl Iterator<Item = &Item> {
    module.content.iter().flat_map(|(_, items)| items)
}

/// Each path that `tree` imports, with `None` for the last segment of a glob.
fn imports<'a>(
    tree: &'a UseTree,
    prefix: &[&'a Ident],
) -> Vec<(Vec<&'a Ident>, Option<&'a Ident>)> {
    match tree {
        UseTree::Path(it) => imports(&it.tree, &[prefix, &[&it.ident]].concat()),
        UseTree::Group(it) => Vec::from_iter(it.items.iter().flat_map(|it| imports(it, prefix))),
        UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => {
            vec![(prefix.to_vec(), Some(ident))]
        }
        UseTree::Glob(_) => vec![(prefix.to_vec(), None)],
    }
}

#[derive(Default)]
struct Finder {
    siblings: HashSet<Ident>,
    /// The nested modules, since an import of such a name may be meant for the module.
    modules: HashSet<Ident>,
    /// The only override that runs the code being visited. Without the attribute its own name
    /// would recurse, so it can only mean an import.
    serving: Option<Ident>,
    /// How many nested modules the place being visited is inside.
    depth: usize,
    /// The siblings' names that mean something else there.
    bound: Vec<Ident>,
    uses: Vec<Use>,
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

    fn note_use(&mut self, prefix: &[&Ident], name: &Ident) {
        let plain = name.unraw();
        let is_reached = match prefix {
            [] => !self.bound.contains(&plain),
            [module] if *module == "self" => self.depth == 0 || !self.bound.contains(&plain),
            _ => prefix.len() == self.depth && prefix.iter().all(|it| *it == "super"),
        };
        if is_reached && self.siblings.contains(&plain) && self.serving != Some(plain) {
            self.uses.push(Use {
                name: name.clone(),
                is_in_helper: self.depth > 0,
            });
        }
    }

    /// In a macro's arguments, only `name(..)` is known to be a use. The macro may make a variable
    /// of a name that stands in any other way.
    fn read_macro(&mut self, tokens: TokenStream) {
        let (mut pending, mut calls) = (vec![tokens], Vec::new());
        while let Some(tokens) = pending.pop() {
            let tokens = Vec::from_iter(tokens);
            for (index, token) in tokens.iter().enumerate() {
                let name = match token {
                    TokenTree::Ident(it) if self.siblings.contains(&it.unraw()) => it,
                    TokenTree::Group(group) => {
                        pending.push(group.stream());
                        continue;
                    }
                    _ => continue,
                };
                let (mut before, mut prefix) = (&tokens[..index], Vec::new());
                while let [rest @ .., TokenTree::Ident(it), a, b] = before {
                    if !is_punct(a, ':') || !is_punct(b, ':') {
                        break;
                    }
                    prefix.insert(0, it.clone());
                    before = rest;
                }
                match (before, tokens.get(index + 1)) {
                    ([.., mark], _) if is_punct(mark, '.') || is_punct(mark, '$') => {}
                    ([.., a, b], _) if is_punct(a, ':') && is_punct(b, ':') => {}
                    ([.., TokenTree::Ident(it)], _) if it == "fn" => self.bind(name),
                    (_, Some(TokenTree::Group(it))) if it.delimiter() == Delimiter::Parenthesis => {
                        calls.push((prefix, name.clone()));
                    }
                    _ if prefix.is_empty() => self.bind(name),
                    _ => {}
                }
            }
        }
        for (prefix, name) in calls {
            self.note_use(&Vec::from_iter(&prefix), &name);
        }
    }
}

impl Visit<'_> for Finder {
    fn visit_expr_path(&mut self, expr: &syn::ExprPath) {
        let names = Vec::from_iter(expr.path.segments.iter().map(|it| &it.ident));
        if let ([prefix @ .., name], None, None) =
            (&names[..], &expr.qself, expr.path.leading_colon)
        {
            self.note_use(prefix, name);
        }
    }

    fn visit_item_mod(&mut self, module: &ItemMod) {
        let imported = Vec::from_iter(items(module).flat_map(|item| match item {
            Item::Use(it) => imports(&it.tree, &[]),
            _ => Vec::new(),
        }));
        self.depth += 1;
        self.scoped(|finder| {
            // A bare name is the parent's only if no other glob and no macro could supply it.
            let globs = Vec::from_iter(imported.iter().filter(|it| it.1.is_none()));
            if !matches!(globs[..], [(path, _)] if path[..] == ["super"])
                || items(module).any(|it| matches!(it, Item::Macro(it) if it.ident.is_none()))
            {
                finder.bound.extend(finder.siblings.iter().cloned());
            }
            items(module).for_each(|item| finder.bind_item(item));
            visit::visit_item_mod(finder, module);
        });
        self.depth -= 1;
    }

    fn visit_item(&mut self, item: &Item) {
        if let Item::Use(it) = item {
            for (prefix, name) in imports(&it.tree, &[]) {
                let name = name.filter(|it| !prefix.is_empty() && !self.modules.contains(it));
                name.iter().for_each(|name| self.note_use(&prefix, name));
            }
        }
        match item {
            // Its parameters do not bind in the next function.
            Item::Fn(_) => self.scoped(|finder| visit::visit_item(finder, item)),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.scoped(|finder| visit::visit_impl_item_fn(finder, function));
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.read_macro(call.tokens.clone());
    }

    // Unlike a statement or a pattern, an expression binds nothing for what follows it.
    fn visit_expr(&mut self, expr: &syn::Expr) {
        match expr {
            syn::Expr::Macro(it) => self.scoped(|finder| finder.visit_macro(&it.mac)),
            _ => visit::visit_expr(self, expr),
        }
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
