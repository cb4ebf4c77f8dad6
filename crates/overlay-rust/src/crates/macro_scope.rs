//! Finds the `macro_rules!` that a name means: by the order of the text, by export, or by prelude.

use std::rc::Rc;

use super::{Crates, Def, EntryId, Foreign, KrateId, Meanings, Namespace};
use crate::limits;
use crate::text::lexer::words;
use crate::text::{Span, attributes};
use overlay_model::Cond;

impl Crates<'_> {
    /// The items from the crate's root down to `entry`. These sort in the order of the text.
    fn position(&self, entry: EntryId) -> Vec<EntryId> {
        let mut position: Vec<_> =
            std::iter::successors(Some(entry), |&it| self.chunk(it).parent).collect();
        position.reverse();
        position
    }

    /// The `macro_rules!` called `name` that stand before `at` and are still in scope there.
    pub(super) fn in_textual_scope(&mut self, at: EntryId, name: &str) -> Meanings {
        let mut meanings = Meanings::default();
        let Some(definitions) = self.krates[self.krate_of(at)].macros.get(name) else {
            return meanings;
        };
        let here = self.position(at);
        let in_scope = definitions
            .iter()
            .map(|&definition| self.position(definition))
            .filter(|there| {
                let limit = there
                    .iter()
                    .rposition(|&entry| !self.chunk(entry).leaks_macros)
                    .unwrap_or(0);
                *there < here
                    && here.get(limit).is_some_and(|&it| {
                        self.entries[it].chunk == self.entries[there[limit]].chunk
                    })
            });
        let mut in_scope: Vec<_> = in_scope.collect();
        in_scope.sort_unstable();
        while let Some(there) = in_scope
            .pop()
            .filter(|_| meanings.remaining(self.builds()) != Cond::NEVER)
        {
            let shared = there
                .iter()
                .zip(&here)
                .take_while(|(left, right)| left == right)
                .count();
            let mut cond = Cond::ALWAYS;
            for &entry in &there[shared..] {
                let is_apart = self
                    .ancestors(self.scope_of(at))
                    .all(|it| it != self.scope_of(entry));
                let own = if is_apart {
                    self.cond_in_crate(entry)
                } else {
                    self.cond(entry)
                };
                cond = self.builds().and(cond, own);
            }
            meanings.or_else(
                self.builds(),
                Meanings(vec![(Def::Item(there[there.len() - 1]), cond)]),
            );
        }
        meanings
    }

    pub(super) fn exported_macro(&mut self, krate: KrateId, name: &str) -> Meanings {
        if !self.is_word(name, krate) {
            self.explore(krate, "macro_export");
        }
        let mut meanings = Meanings::default();
        for definition in self.krates[krate]
            .macros
            .get(name)
            .cloned()
            .unwrap_or_default()
        {
            let exported = self.has_attribute(definition, "macro_export");
            if exported != Cond::NEVER {
                let cond = self.cond_in_crate(definition);
                meanings.add(
                    self.builds(),
                    Meanings(vec![(Def::Item(definition), cond)]),
                    exported,
                );
            }
        }
        meanings
    }

    /// What `#[macro_use] extern crate` and `local_inner_macros` bring.
    pub(super) fn in_macro_prelude(&mut self, at: EntryId, name: &str) -> Meanings {
        let (krate, mut meanings) = (self.krate_of(at), Meanings::default());
        if !self.names.looking_for.insert((krate, name.into())) {
            return meanings;
        }
        for entry in self.krates[krate].extern_crates.clone() {
            let text = self.text(entry);
            let lists = |span: Span| span.is_empty() || words(&text, span).any(|word| word == name);
            let attributes = attributes::outer(&text, self.item(entry).attributes);
            if !attributes
                .iter()
                .any(|it| it.name == "macro_use" && lists(it.arguments))
            {
                continue;
            }
            let (exists, used) = (self.cond(entry), self.has_attribute(entry, "macro_use"));
            for (def, cond) in self.extern_crate(entry).0 {
                let root = match def {
                    Def::Foreign(foreign) => Def::Foreign(Rc::new(Foreign {
                        is_guess: true,
                        ..Foreign::clone(&foreign)
                    })),
                    other => other,
                };
                let found = self.member(&root, name, Namespace::Macro);
                meanings.add(
                    self.builds(),
                    found,
                    self.builds().all([exists, used, cond]),
                );
            }
        }
        if let Some(home) = self
            .home_of_expansion(at)
            .filter(|_| meanings.0.iter().all(|it| it.0.is_doubtful()))
        {
            let found = self.exported_macro(home, name);
            meanings.or_else(self.builds(), found);
        }
        self.names.looking_for.remove(&(krate, name.into()));
        meanings
    }

    /// The crate whose macro wrote `entry`, if that macro has `local_inner_macros`.
    fn home_of_expansion(&mut self, entry: EntryId) -> Option<KrateId> {
        let call = self
            .chunk(entry)
            .parent
            .filter(|it| self.expander.done.contains(it))?;
        let definitions = limits::with_stack(|| self.called(call));
        definitions.0.into_iter().find_map(|(def, _)| match def {
            Def::Item(it)
                if self
                    .item(it)
                    .attributes
                    .of(&self.text(it))
                    .contains("local_inner_macros") =>
            {
                Some(self.krate_of(it))
            }
            _ => None,
        })
    }
}
