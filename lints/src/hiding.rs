//! Pairs of overrides of which the higher keeps the lower from ever running, and does not say so.

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::declaration;
use super::{Context, Finding, Lint, Ordered, Suggestion};
use overlay_model::{
    Cond, Layer, Override, OverrideId, Place, Relation, StackId, Table, TableId, WaiverKind,
};

pub(super) struct Hiding {
    pub higher: OverrideId,
    pub lower: OverrideId,
    /// Whether the higher is written for more than the lower; otherwise they are for the same.
    pub general: bool,
    pub stacks: Vec<(StackId, Cond)>,
}

/// Under different features one override can hide each of many. Past this many, the next shows when
/// one is dealt with, so that n tables do not give n² findings.
const REPORTED_PER_OVERRIDE: usize = 4;

type Pairs = Ordered<(OverrideId, OverrideId, bool), Vec<(StackId, Cond)>>;

pub(super) fn find(cx: &Context) -> Vec<Hiding> {
    // Most stacks end in the same tables, so each run of layers down to the bottom is searched once.
    let mut tails: FxHashMap<(TableId, usize), (usize, Vec<OverrideId>)> = FxHashMap::default();
    let mut pairs = Pairs::default();
    for (id, stack) in cx.model.stacks.iter() {
        let mut asked = FxHashSet::default();
        let mut tail = 0;
        for (index, layer) in stack.layers.iter().enumerate().rev() {
            let fresh = tails.len() + 1;
            let (number, at_risk) = tails
                .entry((layer.table, tail))
                .or_insert_with(|| (fresh, at_risk(cx, layer.table, &stack.layers[index + 1..])));
            tail = *number;
            for &lower in at_risk.iter() {
                let lower = &cx.model.overrides[lower];
                if asked.insert((lower.function, lower.domain.key())) {
                    find_in_stack(cx, id, lower, &mut pairs);
                }
            }
        }
    }
    let hidings = pairs.into_iter();
    hidings
        .map(|((higher, lower, general), stacks)| Hiding {
            higher,
            lower,
            general,
            stacks,
        })
        .collect()
}

/// An override from `below` for each instance that `table` would hide if conditions allowed.
fn at_risk(cx: &Context, table: TableId, below: &[Layer]) -> Vec<OverrideId> {
    let mut found = Vec::new();
    if below.is_empty() {
        return found;
    }
    for &id in cx.lookup.in_table(table) {
        let higher = &cx.model.overrides[id];
        if cx.lookup.of_function(higher.function).len() == 1 || cx.lookup.wraps(id) == Cond::ALWAYS
        {
            continue;
        }
        let lower = (below.iter())
            .filter(|layer| !cx.says_hides(higher, layer.table))
            .flat_map(|it| {
                cx.lookup
                    .overlapping(it.table, higher.function, &higher.domain)
            })
            .filter(|(_, relation)| matches!(relation, Relation::Same | Relation::Within))
            .map(|(lower, _)| lower);
        match cx.lookup.may_cover_others(id) {
            true => found.extend(lower),
            false => found.extend(lower.take(1)),
        }
    }
    found
}

/// Follows the calls that `sample` is written for down one stack.
fn find_in_stack(cx: &Context, stack: StackId, sample: &Override, pairs: &mut Pairs) {
    let (builds, overrides) = (&cx.model.builds, &cx.model.overrides);
    let given = cx.model.stacks[stack].cond;
    let chain = cx.lookup.chain(stack, sample.function, &sample.domain);
    let mut last_to_run = chain.links.len();
    for (index, link) in chain.links.iter().enumerate() {
        if index >= last_to_run {
            break;
        }
        if link.stops == Cond::NEVER {
            continue;
        }
        if cx.lookup.wraps(link.id) == Cond::NEVER && builds.implies(given, link.present) {
            last_to_run = link.below;
        }
        let higher = &overrides[link.id];
        // The builds in which `link` stops the call and has met no lower override yet. Only the
        // nearest is reported: those further down are hidden by that one as well.
        let mut unmet = builds.and(given, link.stops);
        let mut reported = 0;
        for tied in chain.under(link) {
            if tied[0].general || !cx.lookup.can_hide(link, &tied[0]) {
                continue;
            }
            if reported >= REPORTED_PER_OVERRIDE
                || !builds.possible(builds.and(unmet, tied[0].present_from_here))
            {
                break;
            }
            for lower_link in tied {
                let (lower, cond) = (
                    &overrides[lower_link.id],
                    builds.and(unmet, lower_link.present),
                );
                // Calls with keywords pass an override that takes none.
                let with_keywords = |id| cx.model.dispatch.with_keywords.contains(&id);
                if declaration(higher) != declaration(lower)
                    && (with_keywords(link.id) || !with_keywords(lower_link.id))
                    && !cx.says_hides(higher, lower.table)
                    && builds.possible(cond)
                {
                    let stacks = pairs
                        .entry((link.id, lower_link.id, link.general))
                        .or_default();
                    stacks.push((stack, cond));
                    reported +=
                        usize::from(will_be_shown(cx, stack, [higher, lower], link.general));
                }
            }
            unmet = builds.and(unmet, !builds.any(tied.iter().map(|lower| lower.present)));
        }
    }
}

/// Whether the finding for a pair is ours, and no `allow` on the lower override silences it alone.
fn will_be_shown(
    cx: &Context,
    stack: StackId,
    [higher, lower]: [&Override; 2],
    general: bool,
) -> bool {
    let lint = if general {
        Lint::ShadowedExtension
    } else {
        Lint::HiddenOverride
    };
    !cx.any_allows(&lower.waivers, lint)
        && cx
            .scope
            .owns(&[higher.unit, lower.unit, cx.model.stacks[stack].unit])
}

/// Adds what both lints say about a hiding: where it happens, and the ways out.
pub(super) fn complete(cx: &Context, finding: Finding, hiding: &Hiding) -> Finding {
    let higher = &cx.model.overrides[hiding.higher];
    let lower = &cx.model.tables[cx.model.overrides[hiding.lower].table];
    let name = &cx.model.functions[higher.function].name;
    let help = cx.say(
        format!(
            "call `Next::{name}` to build on it, or say `hides({})` if this is meant",
            lower.name
        ),
        format!(
            "remove one of the two, or write `# overlay-lint: hides({})` above the higher one",
            lower.name
        ),
    );
    let cause = format!(
        "`{}` overrides what `{}` already does",
        cx.model.tables[higher.table].path, lower.path
    );
    let finding = finding.help(help).cause(cause);
    cx.in_stacks(
        finding.suggest(say_hides(cx, higher, lower)),
        &hiding.stacks,
    )
}

fn say_hides(cx: &Context, higher: &Override, lower: &Table) -> Option<Suggestion> {
    let arguments = higher.written.as_ref()?.arguments;
    let path = match lower.path.split_once("::") {
        Some((_, inner)) if lower.unit == higher.unit => format!("crate::{inner}"),
        _ => lower.path.clone(),
    };
    let mut waivers = higher.waivers.iter().map(|&id| &cx.model.waivers[id]);
    let (start, text) = match waivers.find(|it| matches!(it.kind, WaiverKind::Hides(_))) {
        Some(entry) => (
            entry.list.and(Some(entry.place.start))?,
            format!("{path}, "),
        ),
        None => {
            let written = cx.text(arguments).trim_end();
            let comma = if written.ends_with(',') { "" } else { "," };
            let end = arguments.start + written.len() as u32;
            (end, format!("{comma} hides({path})"))
        }
    };
    let place = Place {
        start,
        end: start,
        ..arguments
    };
    Some(Suggestion::guess(place, text))
}
