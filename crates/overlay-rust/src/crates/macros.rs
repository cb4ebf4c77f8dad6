//! Puts the expansion of a macro call in the call's place, within the limits.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Chunk, Crates, Def, EntryId, Meanings, Namespace, ScopeId};
use crate::expand::{Allowance, Failure, Macro, Rules};
use crate::limits;
use crate::sources::SourceId;
use crate::text::Span;
use crate::text::imports::NamePath;
use crate::text::lexer::words;
use overlay_model::{Cause, Cond, Subject};

/// What each expansion costs beyond its text, so that many empty ones are limited too.
const OVERHEAD: usize = 256;
/// After this many runaway macros, the rest get a hundredth of the allowance.
const RUNAWAYS: usize = 4;

#[derive(Default)]
pub(super) struct Expander {
    /// The calls that have been expanded, or given up.
    pub(super) done: FxHashSet<EntryId>,
    /// Why a call whose macro is known could not be expanded.
    pub(super) failures: FxHashMap<EntryId, &'static str>,
    rules: FxHashMap<EntryId, Option<Rc<Rules>>>,
    /// By outermost call.
    allowances: FxHashMap<EntryId, Allowance>,
    abandoned: FxHashSet<EntryId>,
    /// The words in each scope's opaque calls, and how many calls that covers.
    hidden: FxHashMap<ScopeId, (FxHashSet<Box<str>>, usize)>,
}

impl Crates<'_> {
    /// Expands the calls in `scope` that can be, since any of them may define a name.
    pub fn settle(&mut self, scope: ScopeId) {
        while !self.scopes[scope].waiting.is_empty() {
            for call in std::mem::take(&mut self.scopes[scope].waiting) {
                self.expand_if_possible(call);
            }
        }
    }

    pub(super) fn expand_if_possible(&mut self, call: EntryId) {
        if self.expander.done.contains(&call) {
            return;
        }
        let definitions = limits::with_stack(|| self.called(call));
        self.expand_call(call, &definitions);
        if !self.is_expanded(call) {
            let scope = self.scope_of(call);
            self.scopes[scope].opaque.push(call);
        }
    }

    pub(super) fn called(&mut self, call: EntryId) -> Meanings {
        let path = NamePath::read(&self.text(call), self.item(call).name);
        self.resolve(call, &path, Namespace::Macro)
    }

    /// The same, reading the dependency that has the macro if need be.
    pub(super) fn called_anywhere(&mut self, call: EntryId) -> Meanings {
        let (definitions, within) = (self.called(call), self.cond_in_build(call));
        self.reveal(definitions, Namespace::Macro, within)
    }

    /// Expands `call` once for each `macro_rules!` among `definitions`.
    pub(super) fn expand_call(&mut self, call: EntryId, definitions: &Meanings) {
        let has_rules = definitions
            .0
            .iter()
            .any(|(def, _)| matches!(def, Def::Item(_)));
        if !has_rules || !self.expander.done.insert(call) {
            return;
        }
        let (item, source) = (self.item(call), self.chunk(call).source);
        let outermost = self.chunk(call).outermost.unwrap_or(call);
        for (def, cond) in &definitions.0 {
            let &Def::Item(definition) = def else {
                continue;
            };
            if self.expander.abandoned.contains(&outermost) {
                break;
            }
            let mut allowance = self
                .expander
                .allowances
                .remove(&outermost)
                .unwrap_or_else(|| self.allowance());
            let arguments = item.content.unwrap_or_default();
            let expanded = self.expand(definition, source, item.name, arguments, &mut allowance);
            self.expander.allowances.insert(outermost, allowance);
            match expanded {
                Ok(source) => {
                    let chunk = Chunk {
                        source,
                        outermost: Some(outermost),
                        ..self.chunk_within(call, *cond)
                    };
                    self.collect_span(chunk, Span::whole(&self.sources[source].text));
                }
                Err(Failure::TooLarge) => {
                    self.abandon(
                        call,
                        format!("the limit of {} MiB", limits::EXPANSION >> 20),
                    );
                }
                Err(failure) => {
                    let in_build = self.cond_in_build(call);
                    if self.builds().possible(self.builds().and(in_build, *cond)) {
                        self.expander.failures.insert(call, failure.reason());
                    }
                }
            }
        }
    }

    pub(super) fn is_expanded(&self, call: EntryId) -> bool {
        self.expander.done.contains(&call) && !self.expander.failures.contains_key(&call)
    }

    pub fn allowance(&self) -> Allowance {
        Allowance(
            limits::EXPANSION
                / if self.expander.abandoned.len() < RUNAWAYS {
                    1
                } else {
                    100
                },
        )
    }

    /// Expands a call that stands in the text `call`.
    pub fn expand(
        &mut self,
        definition: EntryId,
        call: SourceId,
        name: Span,
        arguments: Span,
        allowance: &mut Allowance,
    ) -> Result<SourceId, Failure> {
        let (text, body) = (
            self.text(definition),
            self.item(definition).content.unwrap_or_default(),
        );
        let rules = self
            .expander
            .rules
            .entry(definition)
            .or_insert_with(|| Rules::read(&text, body).map(Rc::new));
        let rules = rules.clone().ok_or(Failure::BadDefinition)?;
        let krate = self.krate_of(definition);
        let number = u32::from(krate.into_raw()) as usize;
        let expander = Macro {
            rules: &rules,
            text: &text,
            krate: number,
            edition: self.krates[krate].edition,
        };
        allowance.spend(OVERHEAD)?;
        let expansion = expander.expand(&self.sources[call].text, arguments, allowance)?;
        Ok(self
            .sources
            .add_expansion(expansion, self.chunk(definition).source, call, name))
    }

    /// Gives up on the outermost call that `entry` comes from. What it has declared does not count.
    pub(super) fn abandon(&mut self, entry: EntryId, limit: String) {
        let outermost = self.chunk(entry).outermost.unwrap_or(entry);
        if self.expander.abandoned.insert(outermost) {
            let scope = self.scope_of(outermost);
            self.scopes[scope].is_incomplete = true;
            self.report_gap(
                outermost,
                self.item(outermost).name,
                Subject::Remainder,
                Cause::Limit(limit),
            );
        }
    }

    /// Reports a macro call in the body of `function` that is past a limit.
    pub fn give_up_in_body(&mut self, function: EntryId, source: SourceId, name: Span) {
        if self.expander.abandoned.insert(function) {
            let limit = format!(
                "the limit of {} MiB or of {} levels",
                limits::EXPANSION >> 20,
                limits::RECURSION
            );
            self.report_gap_in(
                function,
                source,
                name,
                Cond::ALWAYS,
                Subject::Remainder,
                Cause::Limit(limit),
            );
        }
    }

    pub fn is_abandoned(&self, entry: EntryId) -> bool {
        self.chunk(entry)
            .outermost
            .is_some_and(|outermost| self.expander.abandoned.contains(&outermost))
    }

    /// Whether text in `scope` that could not be read may define `name`.
    pub(super) fn may_hide(&mut self, scope: ScopeId, name: &str) -> bool {
        if self.scopes[scope].is_incomplete || self.scopes[scope].opaque.is_empty() {
            return self.scopes[scope].is_incomplete;
        }
        let (mut known, covered) = self.expander.hidden.remove(&scope).unwrap_or_default();
        for &call in &self.scopes[scope].opaque[covered..] {
            known.extend(
                words(
                    &self.text(call),
                    self.item(call).content.unwrap_or_default(),
                )
                .map(Box::from),
            );
        }
        let hides = known.contains(name);
        self.expander
            .hidden
            .insert(scope, (known, self.scopes[scope].opaque.len()));
        hides
    }
}
