//! Finds the `impl`s of interfaces that lack an attribute, and so would skip every table.
//!
//! Most files that name an interface only use it. So a package is read closely only if a search of
//! its text finds the name where the header of an `impl` could have it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use device_overlay_syntax::messages;
use overlay_cargo::PackageId;
use overlay_model::Cond;
use rayon::prelude::*;

use super::context::{Attributed, Context};
use super::impls::{self, Block};
use super::traits::{self, Extent, Named};
use crate::discover::Site;
use crate::items::{Items, modules};
use crate::resolve::Def;
use crate::survey::SurveyedFile;
use crate::text::lexer::Cursor;
use crate::text::outline::Shape;
use crate::text::scan::{is_word_byte, skip_trivia};
use crate::text::{Span, skip};
use crate::word_finder::WordFinder;

pub fn check(cx: &mut Context, sites: &[Site]) {
    let names = BTreeSet::from_iter(cx.model.interfaces.values().map(|it| it.name.clone()));
    let names = Vec::from_iter(names);
    for (package, index) in suspects(&cx.items, &names, sites) {
        for krate in modules::open_package(&mut cx.items, package) {
            for block in &impls::naming(cx, krate, &names[index]).found {
                check_block(cx, block);
            }
        }
    }
}

/// Each package that may implement an interface by hand, with the index of its name.
fn suspects(items: &Items, names: &[String], sites: &[Site]) -> BTreeSet<(PackageId, usize)> {
    if names.is_empty() {
        return BTreeSet::new();
    }
    let finder = WordFinder::new(&Vec::from_iter(names.iter().map(String::as_str)), &[], 0);
    // By its file and start, the end of each `impl` that has one of our attributes in every build.
    let mut attributed: BTreeMap<(&Path, u32), u32> = BTreeMap::new();
    for site in sites.iter().filter(|it| it.cond == Cond::ALWAYS) {
        let item = items.item(site.item);
        if let Some(file) = items
            .surveyed(site.item)
            .filter(|_| item.shape == Shape::Impl)
        {
            attributed.insert((&file.path, item.span.start), item.inside().start);
        }
    }
    let mut packages = items.project.searched();
    packages.retain(|&it| items.project.package(it).reaches_overlay);
    let files = Vec::from_iter(packages.iter().flat_map(|&it| items.survey.files_of(it)));
    let in_file = |file: &&SurveyedFile| {
        let text = file.text.as_deref().map_or("", String::as_str);
        let mut is_generated = None;
        let hits = finder.find(text, Span::whole(text)).filter(|&(name, hit)| {
            let is_attributed = || {
                let mut before = attributed.range((&*file.path, 0)..(&*file.path, hit.at));
                before.next_back().is_some_and(|(_, &end)| hit.at < end)
            };
            let is_in_comment = || {
                let line = text[..hit.at as usize].rsplit('\n').next();
                line.is_some_and(|it| it.trim_ascii_start().starts_with("//"))
            };
            (may_be_implemented(text, hit.at as usize + name.len())
                || *is_generated.get_or_insert_with(|| takes_trait_as_argument(text)))
                && !is_attributed()
                && !is_in_comment()
        });
        let index = |name: &str| names.binary_search_by(|it| it.as_str().cmp(name)).ok();
        Vec::from_iter(hits.filter_map(|(name, _)| Some((file.package, index(name)?))))
    };
    files.par_iter().flat_map_iter(in_file).collect()
}

/// Whether what follows a trait's name at `end` is the `for` of an `impl`, or gives it a new name.
fn may_be_implemented(text: &str, end: usize) -> bool {
    let next = skip_trivia(text, end, text.len());
    if !text[next..].starts_with(['<', 'a', 'f']) {
        return false;
    }
    let mut cursor = Cursor::new(text, Span::new(next, text.len()));
    if text[next..].starts_with('<') && skip::angles(&mut cursor).is_none() {
        return false;
    }
    cursor.eat_word("for") || cursor.eat_word("as") && cursor.word() != "_"
}

/// Whether a macro has `$name for`.
fn takes_trait_as_argument(text: &str) -> bool {
    memchr::memchr_iter(b'$', text.as_bytes()).any(|at| {
        let name = text.as_bytes()[at + 1..]
            .iter()
            .take_while(|&&it| it.is_ascii() && is_word_byte(it));
        may_be_implemented(text, at + 1 + name.count())
    })
}

fn check_block(cx: &mut Context, block: &Block) {
    let item = block.item;
    let Some(path) = &block.header.of_trait else {
        return;
    };
    let ours = cx.declarations.of(&Def::Item(item));
    // Another attribute macro may add ours.
    let is_wrapped = ours.is_empty() && impls::is_rewritten(&cx.items, item);
    let at = Attributed {
        item,
        cond: cx.items.cond_in_build(item),
        waivers: &[],
        is_wrapped,
    };
    let is_plain = !cx.builds().any(ours.iter().map(|it| it.1));
    for (named, cond) in traits::named(cx, item, path, Extent::OpenCrates) {
        if let Named::Interface(id) = named {
            let message = messages::hand_written_impl(&cx.model.interfaces[id].name);
            cx.refuse(at, path.span, cx.and(cond, is_plain), message);
        }
    }
}
