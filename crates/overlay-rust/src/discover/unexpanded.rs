//! Reports the macros that mention a word, or are one, and that could not be expanded.

use overlay_model::{Cause, Cond, Subject};

use super::dependencies::Dependencies;
use super::vocabulary::{Vocabulary, WordKind};
use crate::items::{ItemId, Items, macros, unread};
use crate::resolve::{Def, Meanings, Namespace, Outside, Resolver};
use crate::text::Span;
use crate::text::attributes::{self, Attribute, split_at_commas};
use crate::text::imports::NamePath;
use crate::text::invocations::{self, QUOTING, paths};
use crate::text::lexer::words;

pub(super) struct Reporter<'a, 'r, 't> {
    pub resolver: &'a mut Resolver<'r, 't>,
    pub words: &'a Vocabulary,
    pub dependencies: &'a Dependencies,
}

impl Reporter<'_, '_, '_> {
    pub fn report_call(&mut self, call: ItemId) {
        let (path, arguments) = (
            self.resolver.items.callee(call),
            self.resolver.items.item(call).inside(),
        );
        let subject = Subject::MacroCall(format!("{}!", path.last()));
        let items = &mut *self.resolver.items;
        if let Some(Err(failure)) = items.nodes[call].expansion {
            let declares = self.words.mentions(items, call, items.item(call).proper());
            let what = (subject, Cause::MacroFailed(failure.reason().into()));
            unread::at_name(items, call, what).matters_anywhere = declares;
            return;
        }
        if macros::is_expanded_for_all_builds(items, call) {
            return;
        }
        let mut meanings = self.resolver.resolve_fully(call, &path, Namespace::Macro);
        let items = &mut *self.resolver.items;
        meanings.0.retain(|it| it.0.as_macro(items).is_none());
        if items.is_expanded(call) && meanings.is_doubtful() {
            return;
        }
        let is_standard =
            |def: &Def| matches!(def, Def::Foreign(it) if it.krate == Outside::Standard);
        let may_call = !invocations::is_standard(path.last())
            && !meanings.0.iter().any(|it| is_standard(&it.0));
        let is_given_word =
            self.words
                .holds_declarations(items.package_of(call), &items.text(call), arguments)
                || may_call && self.names_word(call, arguments);
        if let Some((cause, cond)) = self.doubt(call, &path, meanings, is_given_word) {
            self.report(
                call,
                self.resolver.items.item(call).name,
                (subject, cause),
                cond,
            );
        }
    }

    /// Reports a call among a module's items if its macro is nowhere: its source was not searched.
    pub fn report_if_undefined(&mut self, call: ItemId) {
        let path = self.resolver.items.callee(call);
        let is_undefined =
            |resolver: &mut Resolver| resolver.resolve(call, &path, Namespace::Macro).0.is_empty();
        if invocations::is_standard(path.last()) || !is_undefined(self.resolver) {
            return;
        }
        // Another macro's call in a module round it may define this one.
        let items = &*self.resolver.items;
        for scope in Vec::from_iter(items.ancestors(items.scope_of(call))) {
            self.resolver.expand_calls_in(scope);
        }
        if !self.resolver.expand_fully(call).0.is_empty() {
            return;
        }
        // Or the call of a dependency's macro may.
        if (self
            .resolver
            .resolve_required(call, &path, Namespace::Macro))
        .is_doubtful()
        {
            let subject = Subject::MacroCall(format!("{}!", path.last()));
            self.report(
                call,
                self.resolver.items.item(call).name,
                (subject, Cause::MacroNotFound),
                Cond::ALWAYS,
            );
        }
    }

    /// Tells whether an attribute macro among them may turn the item into anything.
    pub fn report_attributes(&mut self, item: ItemId, attributes: &[Attribute]) -> bool {
        let (text, mut is_rewritten) = (self.resolver.items.text(item), false);
        let package = self.resolver.items.package_of(item);
        for attribute in attributes {
            if attribute.name == "derive" {
                for entry in split_at_commas(&text, attribute.arguments) {
                    // `macro_rules_attribute` lets a `macro_rules!` be derived, as `name!`.
                    let is_call = entry.of(&text).ends_with('!') && self.names_word(item, entry);
                    self.report_attribute(item, attribute, entry, is_call);
                }
            } else if self.words.kind(attribute.name, package) != Some(WordKind::Attribute)
                && !attributes::is_inert(&text, attribute.path)
            {
                let is_given_word = self.names_word(item, attribute.arguments);
                is_rewritten |=
                    self.report_attribute(item, attribute, attribute.path, is_given_word);
            }
        }
        is_rewritten
    }

    fn report_attribute(
        &mut self,
        item: ItemId,
        attribute: &Attribute,
        span: Span,
        is_given_word: bool,
    ) -> bool {
        let items = &*self.resolver.items;
        let path = NamePath::read(&items.text(item), span);
        if !is_given_word
            && self
                .words
                .kind(path.last(), items.package_of(item))
                .is_none()
        {
            return false;
        }
        let meanings = self.resolver.resolve_fully(item, &path, Namespace::Macro);
        let Some((mut cause, cond)) = self.doubt(item, &path, meanings, is_given_word) else {
            return false;
        };
        if cause == Cause::MacroNotFound {
            // Only a procedural macro has helper attributes and takes macros by name.
            let package = self.resolver.items.package_of(item);
            if !is_given_word && self.words.kind(path.last(), package) != Some(WordKind::Procedural)
            {
                return false;
            }
            cause = Cause::ProceduralMacro;
        }
        let applies = self.resolver.items.cfg(item).applies(attribute);
        let cond = self.resolver.items.builds().and(cond, applies);
        self.report(
            item,
            span,
            (Subject::MacroCall(path.last().into()), cause),
            cond,
        );
        true
    }

    /// Why the macro that `path` means may declare something, and in which builds.
    fn doubt(
        &self,
        at: ItemId,
        path: &NamePath,
        meanings: Meanings,
        is_given_word: bool,
    ) -> Option<(Cause, Cond)> {
        let items = &*self.resolver.items;
        let is_word = self.words.kind(path.last(), items.package_of(at)).is_some();
        let mut doubts = meanings.0.iter().filter_map(|(def, cond)| {
            let Def::Foreign(foreign) = def else {
                return None;
            };
            let is_given_word = is_given_word && !foreign.is_guess;
            let cause = match foreign.krate {
                // Another package's macro that only shares its name with a word is harmless.
                Outside::Procedural(package)
                    if is_word && let Some(cause) = self.dependencies.writing(items, package) =>
                {
                    cause
                }
                Outside::Procedural(_) | Outside::Standard if is_given_word => {
                    Cause::ProceduralMacro
                }
                _ => def.absence().filter(|_| is_given_word)?,
            };
            Some((cause, *cond))
        });
        match doubts.next() {
            Some((cause, cond)) => Some((
                cause,
                items.builds().any(doubts.map(|it| it.1).chain([cond])),
            )),
            None if meanings.is_doubtful() && (is_word || is_given_word) => {
                let absence = meanings.0.iter().find_map(|it| it.0.absence());
                Some((absence.unwrap_or(Cause::MacroNotFound), Cond::ALWAYS))
            }
            None => None,
        }
    }

    /// Whether a path in `span` means a macro that is a word. The macro that gets it may call it.
    fn names_word(&mut self, at: ItemId, span: Span) -> bool {
        let (text, package) = (
            self.resolver.items.text(at),
            self.resolver.items.package_of(at),
        );
        let is_word = |name: &str| self.words.kind(name, package).is_some();
        words(&text, span).any(is_word)
            && paths(&text, span).any(|span| {
                let path = NamePath::read(&text, span);
                is_word(path.last())
                    && !self
                        .resolver
                        .resolve_fully(at, &path, Namespace::Macro)
                        .is_doubtful()
            })
    }

    fn report(&mut self, item: ItemId, span: Span, what: unread::What, cond: Cond) {
        let items = &mut *self.resolver.items;
        let (place, own) = (items.place(item, span), items.cond_in_crate(item));
        let cond = items.builds().and(own, cond);
        unread::at(items, item, place, what).always_matters().cond = cond;
        self.resolver.may_define_any_name(item);
    }
}

/// Whether the call is of `stringify!`, `quote!` or the like, which take their arguments as text.
pub(super) fn is_quoting(resolver: &mut Resolver, call: ItemId) -> bool {
    let path = resolver.items.callee(call);
    let is_theirs =
        |items: &Items, package| matches!(&*items.project.package(package).name, "quote" | "syn");
    QUOTING.contains(&path.last())
        && (resolver
            .resolve_fully(call, &path, Namespace::Macro)
            .items())
        .all(|(definition, _)| is_theirs(resolver.items, resolver.items.package_of(definition)))
}
