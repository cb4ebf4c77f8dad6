//! Searches packages for names outside the text that has been resolved.

use std::path::Path;

use overlay_cargo::PackageId;
use overlay_model::Place;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::items::Items;
use crate::text::Span;
use crate::text::imports::{Name, to_name};
use crate::text::lexer::{Kind, flat, unraw};

/// With more names than this, reading a file is quicker than first searching it for each.
const NAMES_SEARCHED: usize = 16;
/// What comes before a path that a macro may take from a string, as in `"{Name:?}"` or `"name::f"`.
const IN_STRING: &[&str] = &["\"", "{", "::"];
/// What comes before the target of a link, which rustdoc looks up among the imports.
const IN_LINK: &[&str] = &["[", "[`", "](", "]: "];

type Names = FxHashMap<PackageId, FxHashSet<Name>>;

/// For each package of `wanted`, those of its names that it may use outside the `understood` text.
pub(super) fn find(
    items: &Items,
    wanted: impl Iterator<Item = (PackageId, Name)>,
    mut understood: Vec<Place>,
) -> Names {
    understood.sort_unstable();
    let by_file = understood.chunk_by(|left, right| left.file == right.file);
    let by_file: FxHashMap<&Path, &[Place]> = by_file
        .map(|places| (&*items.sources.files[places[0].file].path, places))
        .collect();
    let mut names = Names::default();
    for (package, name) in wanted {
        names.entry(package).or_default().insert(name);
    }
    for (&package, names) in &mut names {
        let mut unseen = names.clone();
        for file in items.survey.files_of(package).iter() {
            let understood = by_file.get(&*file.path).copied().unwrap_or_default();
            match &file.text {
                Some(text) => remove_mentioned(&mut unseen, text, understood),
                // A file that could not be read may have any.
                None => unseen.clear(),
            }
        }
        names.retain(|it| !unseen.contains(it));
    }
    names
}

fn remove_mentioned(unseen: &mut FxHashSet<Name>, text: &str, understood: &[Place]) {
    // Other names than ASCII ones have several spellings.
    let may_occur = |name: &Name| !name.is_ascii() || text.contains(&**name);
    if unseen.len() <= NAMES_SEARCHED && !unseen.iter().any(may_occur) {
        return;
    }
    let mut see = |word: &str| _ = unseen.remove(&to_name(word));
    let comments = text
        .lines()
        .filter_map(|line| Some(line.split_once("//")?.1));
    comments.for_each(|it| words_after(IN_LINK, it).for_each(&mut see));
    for token in flat(text, Span::whole(text)) {
        let before = &understood[..understood.partition_point(|it| it.start <= token.span.start)];
        match token.kind {
            _ if before.last().is_some_and(|it| token.span.end <= it.end) => {}
            Kind::Word => see(unraw(token.span.of(text))),
            Kind::Literal => words_after(IN_STRING, token.span.of(text)).for_each(&mut see),
            _ => {}
        }
    }
}

fn words_after<'t>(openings: &'t [&str], text: &'t str) -> impl Iterator<Item = &'t str> {
    let found = openings.iter().flat_map(|it| text.match_indices(it));
    found.filter_map(|(at, opening)| {
        let rest = &text[at + opening.len()..];
        rest.split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
    })
}
