//! Finds items that no path leads to, such as an `impl` or an item in a body.

use overlay_cargo::CrateId;

use super::Resolver;
use crate::items::{ItemId, Items, collect, modules};
use crate::text::imports::Name;
use crate::text::lexer::{Cursor, Kind, words};
use crate::text::outline::Shape;
use crate::text::{Span, skip};

/// The items of `krate` whose code has `word`. A macro call is replaced by what it expands to.
pub fn items_with(resolver: &mut Resolver, krate: CrateId, word: &str) -> Vec<ItemId> {
    modules::open_mentioning(resolver.items, krate, word);
    let (mut found, mut next, mut macros) = (Vec::new(), 0, Vec::<Name>::new());
    while let Some(&id) = resolver.items.crates[&krate].items.get(next) {
        next += 1;
        let (item, text) = (resolver.items.item(id), resolver.items.text(id));
        let has = |word: &str| {
            item.span.of(&text).contains(word) && words(&text, item.span).any(|it| it == word)
        };
        let has_word = has(word);
        match item.shape {
            Shape::MacroCall if has_word || macros.iter().any(|it| has(it)) => resolver.expand(id),
            Shape::MacroRules if has_word => {
                macros.push(resolver.items.name(id).into());
                modules::open_mentioning(resolver.items, krate, &macros[macros.len() - 1]);
            }
            Shape::Module if has_word => _ = modules::open(resolver.items, id),
            _ => {}
        }
        if has_word && !resolver.items.is_expanded(id) {
            found.push(id);
        }
    }
    found
}

/// The crates of the surveyed packages that may have `word`.
pub fn crates_with(items: &mut Items, word: &str) -> Vec<CrateId> {
    let packages = items.survey.packages_with(word).into_iter();
    (packages.flat_map(|package| modules::open_package(items, package))).collect()
}

/// Opens every module of `krate`, expands every macro call among their items, and collects the
/// blocks that `enters` picks.
pub fn open_everything(
    resolver: &mut Resolver,
    krate: CrateId,
    enters: impl Fn(&Items, ItemId, Span) -> bool,
) {
    use Shape::{Constant, Function, Impl, Statement, Trait};
    for next in 0.. {
        modules::open_where(resolver.items, krate, |_, _| true);
        let Some(&id) = resolver.items.crates[&krate].items.get(next) else {
            return;
        };
        resolver.expand_calls_in(resolver.items.scope_of(id));
        if let Function | Constant | Impl | Trait | Statement = resolver.items.item(id).shape {
            enter_blocks(resolver.items, id, |items, span| enters(items, id, span));
        }
    }
}

/// Collects the outermost blocks and macro calls in the item `id` that `enters` picks.
pub fn enter_blocks(items: &mut Items, id: ItemId, enters: impl Fn(&Items, Span) -> bool) {
    let text = items.text(id);
    let mut cursor = Cursor::new(&text, items.item(id).proper());
    // Where the path before the cursor starts, and whether a `!` has followed it.
    let mut path = None;
    while !cursor.is_done() {
        if let Some(group) = cursor.eat_group() {
            let span = match path.take() {
                Some((start, true)) => cursor.since(start),
                _ => group.inside(),
            };
            if enters(items, span) {
                collect::block(items, id, items.source_of(id), span);
            }
            continue;
        }
        let is_bang = cursor.operator() == "!";
        let is_path = cursor.operator() == "::"
            || cursor.kind() == Kind::Word && !skip::is_reserved(cursor.word());
        path = match path {
            Some((start, false)) if is_path || is_bang => Some((start, is_bang)),
            _ => is_path.then_some((cursor.token.span.start, false)),
        };
        cursor.bump_tree();
    }
}
