//! Puts the expansion of a macro call in the call's place, within the limits.

use std::rc::Rc;

use overlay_model::{Cond, Subject};
use rustc_hash::FxHashMap;

use super::unread;
use super::{ItemId, Items, collect};
use crate::expand::{self, Allowance, Failure, Macro, Rules};
use crate::limits;
use crate::sources::SourceId;
use crate::text::Span;

/// What each expansion costs beyond its text, so that many empty ones are limited too.
const OVERHEAD: usize = 256;
/// After this many calls have gone past a limit, the rest get a hundredth of the allowance. That
/// bounds the time that a file full of endless macros can take.
const RUNAWAYS: usize = 4;

#[derive(Default)]
pub(super) struct Expander {
    rules: FxHashMap<ItemId, Option<Rc<Rules>>>,
    /// What is left for each outermost call.
    allowances: FxHashMap<ItemId, Allowance>,
    /// The builds for which each call has been expanded.
    covered: FxHashMap<ItemId, Cond>,
}

/// A macro that can be expanded.
#[derive(Clone, Copy)]
pub enum Expandable {
    Rules(ItemId),
    Paste,
    Seq,
}

/// A macro call, which need not be an item.
#[derive(Clone, Copy)]
pub struct Call {
    pub source: SourceId,
    pub name: Span,
    pub arguments: Span,
}

/// Expands the item `id` once for each macro that it means in some builds. Builds for which it has
/// been expanded before are left as they are.
pub fn expand_item(items: &mut Items, id: ItemId, definitions: &[(Expandable, Cond)]) {
    if definitions.is_empty() || is_expanded_for_all_builds(items, id) {
        return;
    }
    let covered = (items.expander.covered.get(&id).copied()).unwrap_or(Cond::NEVER);
    let all = items
        .builds()
        .any(definitions.iter().map(|it| it.1).chain([covered]));
    if covered != Cond::NEVER && items.builds().implies(all, covered) {
        return;
    }
    items.expander.covered.insert(id, all);
    items.nodes[id].expansion.get_or_insert(Ok(()));
    let outermost = items.chunk(id).outermost.unwrap_or(id);
    let call = Call {
        source: items.source_of(id),
        name: items.item(id).name,
        arguments: items.item(id).inside(),
    };
    for &(definition, cond) in definitions {
        if items.abandoned.contains(&outermost) {
            break;
        }
        let cond = items.builds().and(cond, !covered);
        if cond == Cond::NEVER {
            continue;
        }
        let left = items.expander.allowances.remove(&outermost);
        let mut left = left.unwrap_or_else(|| allowance(items));
        let expanded = expand(items, definition, call, &mut left);
        items.expander.allowances.insert(outermost, left);
        match expanded {
            Ok(source) => {
                let mut chunk = collect::in_place_of(items, id, cond);
                (chunk.source, chunk.outermost) = (source, Some(outermost));
                collect::add_span(items, chunk, Span::whole(&items.sources[source].text));
            }
            Err(Failure::TooLarge) => {
                abandon(items, id, format!("{} MiB", limits::EXPANSION >> 20))
            }
            Err(failure) => {
                let in_build = items.cond_in_build(id);
                if items.builds().possible(items.builds().and(in_build, cond)) {
                    items.nodes[id].expansion = Some(Err(failure));
                }
            }
        }
    }
}

/// Whether the macro of `call` has been found for every build, so that it can have no other.
pub fn is_expanded_for_all_builds(items: &Items, call: ItemId) -> bool {
    let covered = items.expander.covered.get(&call);
    items.nodes[call].expansion.is_some() && covered.is_none_or(|&it| it == Cond::ALWAYS)
}

/// For one call in a file, with all the calls that it leads to.
pub fn allowance(items: &Items) -> Allowance {
    let is_rationed = items.abandoned.len() >= RUNAWAYS;
    Allowance(limits::EXPANSION / if is_rationed { 100 } else { 1 })
}

/// The text that `definition` makes of `call`.
pub fn expand(
    items: &mut Items,
    definition: Expandable,
    call: Call,
    allowance: &mut Allowance,
) -> Result<SourceId, Failure> {
    allowance.spend(OVERHEAD)?;
    let text = &items.sources[call.source].text;
    let expansion = match definition {
        Expandable::Rules(rules) => return expand_rules(items, rules, call, allowance),
        Expandable::Paste => expand::paste(text, call.arguments, allowance)?,
        Expandable::Seq => expand::seq(text, call.arguments, allowance)?,
    };
    Ok((items.sources).add_expansion(expansion, call.source, call.source, call.name))
}

fn expand_rules(
    items: &mut Items,
    definition: ItemId,
    call: Call,
    allowance: &mut Allowance,
) -> Result<SourceId, Failure> {
    let (text, body) = (items.text(definition), items.item(definition).inside());
    let rules = items.expander.rules.entry(definition);
    let rules = rules.or_insert_with(|| Rules::read(&text, body).map(Rc::new));
    let rules = rules.clone().ok_or(Failure::BadDefinition)?;
    let (krate, written) = (items.crate_of(definition), items.source_of(definition));
    let definition = Macro {
        rules: &rules,
        text: &text,
        krate: items.crates.get_index_of(&krate).unwrap_or_default(),
        edition: items.project.krate(krate).edition,
    };
    let sources = &mut items.sources;
    if !items
        .project
        .package(items.project.krate(krate).package)
        .is_member
    {
        let file = sources.place(written, body).file;
        sources.of_dependencies.insert(file);
    }
    let expansion = definition.expand(&sources[call.source].text, call.arguments, allowance)?;
    Ok(sources.add_expansion(expansion, written, call.source, call.name))
}

/// Gives up on the outermost call that `id` comes from. What that has declared does not count.
pub(super) fn abandon(items: &mut Items, id: ItemId, limit: String) {
    let outermost = items.chunk(id).outermost.unwrap_or(id);
    if items.abandoned.insert(outermost) {
        let scope = items.scope_of(outermost);
        items.scopes[scope].is_incomplete = true;
        unread::at_name(items, outermost, (Subject::Remainder, unread::limit(limit)));
    }
}

/// Reports a call in the body of `function` that is past a limit.
pub fn abandon_in_body(items: &mut Items, function: ItemId, call: Call) {
    if items.abandoned.insert(function) {
        let place = items.sources.place(call.source, call.name);
        let (size, depth) = (limits::EXPANSION >> 20, limits::RECURSION);
        let cause = unread::limit(format!("{size} MiB or of {depth} levels"));
        unread::at(items, function, place, (Subject::Remainder, cause)).always_matters();
    }
}
