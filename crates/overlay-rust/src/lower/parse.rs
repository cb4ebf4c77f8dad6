//! The first pass: parses the items that have an attribute, in parallel, and sorts them by kind.

use overlay_model::Cond;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::names::Declared;
use super::{Context, waivers};
use crate::discover::Site;
use crate::items::{ItemId, Items};
use crate::syntax::{
    self, Arguments, OverrideArguments, Overriding, StackArguments, StackImpl, TableArguments,
    Trait,
};
use crate::text::outline::{self, Shape};

#[derive(Default)]
pub struct Parsed {
    pub interfaces: Vec<(Site, Trait)>,
    pub tables: Vec<(Site, TableArguments)>,
    pub stacks: Vec<(Site, StackArguments)>,
    pub stack_impls: Vec<(Site, StackImpl)>,
    pub overrides: Vec<(Site, OverrideArguments, Vec<Overriding>)>,
}

pub fn parse(cx: &mut Context, sites: Vec<Site>) -> Parsed {
    let located = |id: ItemId| (id, cx.items.text(id), cx.items.item(id).span);
    let declaring: Vec<_> = sites.iter().map(|it| (it, located(it.item))).collect();
    let others: Vec<_> = neighbours(&cx.items, &sites).map(located).collect();
    let declarations = (declaring.par_iter())
        .map(|(site, (_, text, span))| syntax::declaration(text, *span, site.role, site.arguments));
    let errors = (others.par_iter())
        .filter_map(|(id, text, span)| Some((*id, syntax::check_item(text, *span).err()?)));
    let (declarations, errors): (Vec<_>, Vec<_>) =
        rayon::join(|| declarations.collect(), || errors.collect());
    for (id, error) in errors {
        cx.syntax_error(id, &error);
    }
    let mut parsed = Parsed::default();
    for (site, declaration) in sites.into_iter().zip(declarations) {
        let declaration = declaration.inspect_err(|error| cx.syntax_error(site.item, error));
        let declaration = declaration.unwrap_or_default();
        for refusal in declaration.refusals {
            let allow = declaration
                .arguments
                .as_ref()
                .map_or(&[][..], Arguments::allow);
            let waivers = waivers::allows(cx, site, allow);
            let at = cx.attributed(site, &waivers);
            cx.refuse(at, refusal.span, Cond::ALWAYS, refusal.message);
        }
        match declaration.arguments {
            Some(Arguments::Interface(it)) => parsed.interfaces.push((site, it)),
            Some(Arguments::Table(it)) => parsed.tables.push((site, it)),
            Some(Arguments::Stack(it)) => {
                cx.declarations
                    .add(site, Declared::Stack(parsed.stacks.len()));
                parsed.stacks.push((site, it));
            }
            Some(Arguments::StackImpl(it)) => {
                cx.declarations.add(site, Declared::Unnamed);
                parsed.stack_impls.push((site, it));
            }
            Some(Arguments::Override(it, functions)) => {
                cx.declarations.add(site, Declared::Unnamed);
                parsed.overrides.push((site, it, functions))
            }
            None => cx.declarations.add(site, Declared::Broken),
        }
    }
    parsed
}

/// The other items in the workspace's files that have declarations. An error in one of those
/// could have moved or swallowed a declaration.
fn neighbours(items: &Items, sites: &[Site]) -> impl Iterator<Item = ItemId> {
    let declaring: FxHashSet<ItemId> = sites.iter().map(|site| site.item).collect();
    // `syn` does not parse all of the 2015 edition.
    let checked = declaring.iter().filter(|&&id| {
        items.is_written(id)
            && items.project.krate(items.crate_of(id)).edition > 2015
            && items.project.package(items.package_of(id)).is_member
    });
    let sources: FxHashSet<_> = checked.map(|&id| items.source_of(id)).collect();
    items.nodes.iter().map(|(id, _)| id).filter(move |&id| {
        use Shape::{MacroCall, MacroRules, Module, Use};
        let chunk = items.chunk(id);
        sources.contains(&chunk.source)
            && chunk.surroundings == outline::Surroundings::Module
            && !matches!(items.item(id).shape, Module | Use | MacroCall | MacroRules)
            && !declaring.contains(&id)
            && chunk.parent.is_none_or(|it| !declaring.contains(&it))
    })
}
