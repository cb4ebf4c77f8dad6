//! The names that macros which were not expanded may define.
//!
//! Ordinarily such a call is taken to define only the names among its arguments. That is a rule of
//! thumb, so before a missing name becomes an error it is looked up again, *warily*: the calls on
//! the way are expanded from the dependencies' sources, and one that cannot be may define anything.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Resolver;
use crate::items::{ItemId, Items, ScopeId};
use crate::text::Span;
use crate::text::imports::Name;
use crate::text::invocations::is_standard;
use crate::text::lexer::words;

#[derive(Default)]
pub(super) struct OpaqueMacros {
    of_scope: FxHashMap<ScopeId, InScope>,
    is_wary: bool,
}

#[derive(Default)]
struct InScope {
    words: FxHashSet<Name>,
    /// The calls that no wary look-up has tried to expand.
    untried: Vec<ItemId>,
    may_define_any_name: bool,
}

impl OpaqueMacros {
    pub fn is_wary(&self) -> bool {
        self.is_wary
    }

    pub fn add_call(&mut self, items: &Items, call: ItemId) {
        self.add_words(items, call, items.item(call).inside());
        self.of_scope
            .entry(items.scope_of(call))
            .or_default()
            .untried
            .push(call);
    }

    pub fn add_words(&mut self, items: &Items, item: ItemId, span: Span) {
        let known = self.of_scope.entry(items.scope_of(item)).or_default();
        for word in words(&items.text(item), span) {
            if !known.words.contains(word) {
                known.words.insert(word.into());
            }
        }
    }

    pub fn may_define_any_name(&mut self, scope: ScopeId) {
        self.of_scope.entry(scope).or_default().may_define_any_name = true;
    }

    pub fn may_define(&self, scope: ScopeId, name: &str) -> bool {
        let known = self.of_scope.get(&scope);
        known.is_some_and(|it| it.words.contains(name) || self.is_wary && it.may_define_any_name)
    }
}

pub(super) fn warily<T>(resolver: &mut Resolver, work: impl FnOnce(&mut Resolver) -> T) -> T {
    set_wary(resolver, true);
    let result = work(resolver);
    set_wary(resolver, false);
    result
}

/// The failures that are remembered from one mode do not hold in the other.
fn set_wary(resolver: &mut Resolver, is_wary: bool) {
    resolver.known.opaque.is_wary = is_wary;
    resolver.items.revision += 1;
}

pub(super) fn expand_if_wary(resolver: &mut Resolver, scope: ScopeId) {
    while resolver.known.opaque.is_wary
        && let Some(call) =
            (resolver.known.opaque.of_scope.get_mut(&scope)).and_then(|it| it.untried.pop())
    {
        set_wary(resolver, false);
        resolver.expand_fully(call);
        resolver.expand_calls_in(scope);
        set_wary(resolver, true);
        if !resolver.items.is_expanded(call) && !is_standard(resolver.items.callee(call).last()) {
            resolver.known.opaque.may_define_any_name(scope);
        }
    }
}
