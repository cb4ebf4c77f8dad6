//! The variables in scope, whose names are no paths to anything else.

use rustc_hash::FxHashMap;
use syn::visit::{self, Visit};

use super::types::name;
use crate::text::imports::Name;

#[derive(Default)]
pub(super) struct Locals {
    in_order: Vec<Name>,
    counts: FxHashMap<Name, u32>,
}

impl Locals {
    pub fn add(&mut self, name: Name) {
        *self.counts.entry(name.clone()).or_default() += 1;
        self.in_order.push(name);
    }

    pub fn has(&self, name: &str) -> bool {
        self.counts.get(name).is_some_and(|&count| count > 0)
    }

    pub fn mark(&self) -> usize {
        self.in_order.len()
    }

    /// Ends the scope of those added since `mark`.
    pub fn leave(&mut self, mark: usize) {
        for name in self.in_order.drain(mark..) {
            self.counts.entry(name).and_modify(|count| *count -= 1);
        }
    }

    /// Those that `tokens` mention. By hygiene, a macro can reach no others.
    pub fn among(&self, tokens: proc_macro2::TokenStream) -> Vec<Name> {
        let (mut found, mut pending) = (Vec::new(), vec![tokens]);
        while let Some(tokens) = pending.pop() {
            for token in tokens {
                match token {
                    proc_macro2::TokenTree::Group(group) => pending.push(group.stream()),
                    proc_macro2::TokenTree::Ident(it) => {
                        found.extend(Some(name(&it)).filter(|it| self.has(it)))
                    }
                    _ => {}
                }
            }
        }
        found
    }
}

/// Visiting a pattern adds the names that it binds.
impl Visit<'_> for Locals {
    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.add(name(&pattern.ident));
        visit::visit_pat_ident(self, pattern);
    }
}
