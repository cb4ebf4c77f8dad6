//! Turns signatures into functions and argument types.
//!
//! `Int`, `Clong` and their like are other types on other platforms. Giving each signature with one
//! of them several meanings would double most tables, so that is done only where it changes which
//! signatures are equal. Elsewhere the names mean what they do on 64-bit Linux.

use overlay_model::{Cond, Domain, Ty};
use rustc_hash::FxHashMap;

use super::Program;
use crate::eval::found::Definition;
use crate::eval::record::methods::filed_under;
use crate::library::{Calls, Converter, in_batches};
use crate::platform::Platform;

/// A definition with its names resolved.
pub struct Resolved<'a> {
    pub definition: &'a Definition,
    pub calls: Calls,
    /// The platforms on which it has this meaning.
    pub platforms: Cond,
}

impl Resolved<'_> {
    pub fn domain(&self) -> Domain {
        Domain {
            types: self.calls.types.clone(),
            text: self.definition.text.clone(),
        }
    }
}

/// For each definition, its meanings. It has none if it could not be resolved.
pub fn meanings<'a>(program: &Program, definitions: &[&'a Definition]) -> Vec<Vec<Resolved<'a>>> {
    let mut by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (at, definition) in definitions.iter().enumerate() {
        by_name
            .entry(filed_under(&definition.callee))
            .or_default()
            .push(at);
    }
    let mut meanings = Vec::from_iter(definitions.iter().map(|_| Vec::new()));
    // In the definitions' order, so that switches are numbered alike in every run.
    let mut groups = Vec::from_iter(by_name.into_values());
    groups.sort_unstable();
    let library = program.library;
    let in_groups = Vec::from_iter(groups.iter().flatten().map(|&at| definitions[at]));
    let mut usual = in_batches(
        &in_groups,
        || Converter::new(library),
        |converter, it| calls_on(converter, Platform::default(), it),
    )
    .into_iter();
    let mut converter = Converter::new(library);
    for group in groups {
        let namesakes = Vec::from_iter(group.iter().map(|&at| definitions[at]));
        let usual = Vec::from_iter(usual.by_ref().take(group.len()));
        let resolved = of_namesakes(program, &namesakes, usual, &mut converter);
        for (at, resolved) in group.into_iter().zip(resolved) {
            meanings[at] = resolved;
        }
    }
    meanings
}

fn differences(definition: &Definition) -> Platform {
    Platform::default().bearing_on(&definition.signature)
}

fn calls_on(converter: &mut Converter, platform: Platform, it: &Definition) -> Option<Calls> {
    match differences(it) == Platform::default() {
        true => converter.calls(&it.signature),
        false => converter.calls(&platform.specialize(&it.signature)?),
    }
}

/// `usual` has the meaning of each on 64-bit Linux.
fn of_namesakes<'a>(
    program: &Program,
    definitions: &[&'a Definition],
    usual: Vec<Option<Calls>>,
    converter: &mut Converter,
) -> Vec<Vec<Resolved<'a>>> {
    let all =
        (definitions.iter()).fold(Platform::default(), |all, it| all.bearing_on(&it.signature));
    let mut calls_on = |platform, it| calls_on(converter, platform, it);
    // A definition is sensitive if the others that it equals are not the same on every platform.
    let mut is_sensitive = vec![false; definitions.len()];
    for platform in all.combinations().skip(1).filter(|_| definitions.len() > 1) {
        let changed = definitions
            .iter()
            .map(|it| (differences(it) != Platform::default()).then(|| calls_on(platform, it))?);
        let changed: Vec<Option<Calls>> = changed.collect();
        let there = changed
            .iter()
            .zip(&usual)
            .map(|(changed, usual)| changed.as_ref().or(usual.as_ref()));
        let (here, there) = (classes(usual.iter().map(Option::as_ref)), classes(there));
        let mut sizes: FxHashMap<_, usize> = FxHashMap::default();
        let keys = |at: usize| {
            [
                (Some(here[at]), None),
                (None, Some(there[at])),
                (Some(here[at]), Some(there[at])),
            ]
        };
        for key in (0..definitions.len()).flat_map(keys) {
            *sizes.entry(key).or_default() += 1;
        }
        for (at, is_sensitive) in is_sensitive.iter_mut().enumerate() {
            let [here, there, both] = keys(at).map(|key| sizes[&key]);
            *is_sensitive |= here != both || there != both;
        }
    }
    let each = definitions.iter().zip(usual).zip(is_sensitive);
    let meanings = each.map(|((&definition, usual), is_sensitive)| {
        let resolved = |calls, platforms| Resolved {
            definition,
            calls,
            platforms,
        };
        if !is_sensitive {
            return Vec::from_iter(usual.map(|it| resolved(it, Cond::ALWAYS)));
        }
        let (own, mut meanings) = (differences(definition), Vec::<Resolved>::new());
        for platform in own.combinations() {
            let (Some(calls), cond) = (
                calls_on(platform, definition),
                platform.cond(own, program.conditions),
            ) else {
                continue;
            };
            match meanings.iter_mut().find(|it| key(&it.calls) == key(&calls)) {
                Some(same) => same.platforms = program.conditions.builds.or(same.platforms, cond),
                None => meanings.push(resolved(calls, cond)),
            }
        }
        meanings
    });
    meanings.collect()
}

fn key(calls: &Calls) -> (&str, &[Ty]) {
    (&calls.function, &calls.types)
}

/// For each signature, the position of the first that equals it.
fn classes<'c>(all: impl Iterator<Item = Option<&'c Calls>>) -> Vec<usize> {
    let mut first = FxHashMap::default();
    let classes = all
        .enumerate()
        .map(|(at, calls)| calls.map_or(at, |it| *first.entry(key(it)).or_insert(at)));
    classes.collect()
}

/// With the meaning that they have on 64-bit Linux.
pub(super) fn all<'a>(program: &Program, definitions: &'a [Definition]) -> Vec<Resolved<'a>> {
    let library = program.library;
    let calls = in_batches(
        definitions,
        || Converter::new(library),
        |converter, it| converter.calls(&it.signature),
    );
    let resolved = definitions
        .iter()
        .zip(calls)
        .filter_map(|(definition, calls)| {
            Some(Resolved {
                definition,
                calls: calls?,
                platforms: Cond::ALWAYS,
            })
        });
    resolved.collect()
}
