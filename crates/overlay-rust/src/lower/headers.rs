//! An index of the words in a crate's `impl` headers, and in the items that can lead to one.
//!
//! Bodies ask for the `impl`s of many types, and to search the crate's text for each would take
//! quadratic time. The index grows with the item tree, so it has only the modules that are open.

use overlay_cargo::CrateId;
use rustc_hash::FxHashMap;

use crate::items::{ItemId, Items, modules};
use crate::resolve::{Resolver, search};
use crate::text::Span;
use crate::text::imports::Name;
use crate::text::lexer::words;
use crate::text::outline::Shape;

#[derive(Default)]
pub struct Headers {
    /// How many of the crate's items it has taken in.
    indexed: usize,
    by_word: FxHashMap<Name, Vec<ItemId>>,
}

/// From `impl` to the `{` of its body. `None` for any other item.
pub fn header_span(items: &Items, id: ItemId) -> Option<Span> {
    let item = Some(items.item(id)).filter(|it| it.shape == Shape::Impl)?;
    let (start, end) = (item.proper().start, item.content?.start - 1);
    Some(Span { start, end })
}

impl Headers {
    /// The `impl`s of `krate` with `word` in their header, and the imports, aliases and unexpanded
    /// macro calls that have it. Macros that may write it are expanded first.
    pub fn items_with(
        &mut self,
        resolver: &mut Resolver,
        krate: CrateId,
        word: &str,
    ) -> Vec<ItemId> {
        // The word, and then the macros whose rules have it, each with how many of its items are done.
        let mut searches = vec![(Name::from(word), 0)];
        let (mut found, mut is_settled) = (Vec::new(), false);
        while !std::mem::replace(&mut is_settled, true) {
            for index in 0..searches.len() {
                let (word, done) = searches[index].clone();
                modules::open_mentioning(resolver.items, krate, &word);
                self.update(resolver.items, krate);
                let new = self.by_word.get(&word).map_or(&[][..], |all| &all[done..]);
                searches[index].1 += new.len();
                is_settled &= new.is_empty();
                for &id in new {
                    match resolver.items.item(id).shape {
                        Shape::MacroCall => resolver.expand(id),
                        Shape::MacroRules if index == 0 => {
                            searches.push((resolver.items.name(id).into(), 0))
                        }
                        _ => {}
                    }
                    found.extend((index == 0).then_some(id));
                }
            }
        }
        found.retain(|&id| !resolver.items.is_expanded(id));
        found
    }

    fn update(&mut self, items: &mut Items, krate: CrateId) {
        while let Some(&id) = items.crates[&krate].items.get(self.indexed) {
            self.indexed += 1;
            let (item, text) = (items.item(id), items.text(id));
            let has_impl = |span: Span| {
                span.of(&text).contains("impl") && words(&text, span).any(|it| it == "impl")
            };
            let span = match item.shape {
                Shape::Use | Shape::Alias | Shape::MacroCall | Shape::MacroRules => item.proper(),
                Shape::Module => {
                    if item.content.is_some() {
                        modules::open(items, id);
                    }
                    continue;
                }
                _ => {
                    if item.content.unwrap_or(item.span).of(&text).contains("impl") {
                        search::enter_blocks(items, id, |_, span| has_impl(span));
                    }
                    header_span(items, id).unwrap_or_default()
                }
            };
            for word in words(&text, span) {
                let known = self.by_word.entry(word.into()).or_default();
                known.extend((known.last() != Some(&id)).then_some(id));
            }
        }
    }
}
