//! Which methods with one signature some build loads together, and how sure that is.

use overlay_model::{Cond, Method, Switch, closure};

use crate::Context;

/// Earlier methods that one method is compared with, at most, so that time stays linear.
const MAX_RIVALS: usize = 64;

pub(super) struct Pair<'m> {
    pub later: &'m Method,
    pub earlier: &'m Method,
    /// The builds that load both.
    pub cond: Cond,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Certain,
    /// They are under different tests that could not be evaluated.
    RestsOnTests,
    /// Their types are equal only by a guess about an absent package.
    RestsOnNames,
    /// A macro that was not expanded is around them.
    RestsOnMacro,
}

/// For each method, the surest pair that it makes with an earlier one.
pub(super) fn find<'m>(cx: &Context, group: &[&'m Method]) -> Vec<Pair<'m>> {
    let builds = &cx.model.builds;
    let (mut pairs, mut any_earlier) = (Vec::new(), Cond::NEVER);
    for (at, &later) in group.iter().enumerate() {
        if builds.possible(builds.and(any_earlier, later.cond)) {
            // The original first, since that pair needs the fewest extensions to be loaded.
            let rivals = group[..1]
                .iter()
                .chain(group[1..at].iter().rev().take(MAX_RIVALS));
            let mut surest: Option<Pair> = None;
            for pair in rivals.filter_map(|earlier| pair(cx, later, earlier)) {
                surest = surest
                    .filter(|it| it.verdict <= pair.verdict)
                    .or(Some(pair));
                if surest
                    .as_ref()
                    .is_some_and(|it| it.verdict == Verdict::Certain)
                {
                    break;
                }
            }
            pairs.extend(surest);
        }
        any_earlier = builds.or(any_earlier, later.cond);
    }
    pairs
}

fn pair<'m>(cx: &Context, later: &'m Method, earlier: &'m Method) -> Option<Pair<'m>> {
    let builds = &cx.model.builds;
    let mut cond = builds.all([later.cond, earlier.cond, both_loaded(cx, later, earlier)]);
    if later.declaration == earlier.declaration || !builds.possible(cond) {
        return None;
    }
    // If both are under the same tests, whatever defines one of them defines the other.
    let (ours, theirs) = (unknowns(cx, later.cond), unknowns(cx, earlier.cond));
    let mut unshared = unknowns(cx, cond);
    unshared.retain(|it| !ours.contains(it) || !theirs.contains(it));
    // The installed Julia settles the tests of which names Base has.
    if let Some(installed) = cx.model.methods.installed
        && !unshared.is_empty()
        && !unshared.iter().any(|&it| is_open(cx, it, installed))
        && builds.possible(builds.and(cond, installed))
    {
        (cond, unshared) = (builds.and(cond, installed), Vec::new());
    }
    let is_probe = |it: &Switch| cx.model.unknowns[it].is_probe;
    let verdict = match &unshared[..] {
        [] if later.guesses == earlier.guesses => Verdict::Certain,
        [] => Verdict::RestsOnNames,
        // A test of what is defined already is there on purpose, and so is one that a package puts
        // around its copy of a dependency's method.
        _ if unshared.iter().any(is_probe) => return None,
        _ if later.unit != earlier.unit && unshared.iter().any(|it| ours.contains(it)) => {
            return None;
        }
        _ => Verdict::RestsOnTests,
    };
    Some(Pair {
        later,
        earlier,
        cond,
        verdict: verdict.max(under_macros(later, earlier)?),
    })
}

/// How sure a pair can be, given the macros around it. A macro just before only one of two methods, as
/// in `@adjoint f(x)` beside `f(x)`, is there to make something else of it.
fn under_macros(one: &Method, other: &Method) -> Option<Verdict> {
    match (&one.wrapper, &other.wrapper) {
        (None, None) => Some(Verdict::Certain),
        (Some(one), Some(other)) if one.place == other.place => {
            Some(match one.is_around_include && other.is_around_include {
                true => Verdict::Certain,
                false => Verdict::RestsOnMacro,
            })
        }
        (Some(one), Some(other)) => {
            let is_alike = one.name == other.name && one.words == other.words;
            is_alike.then_some(Verdict::RestsOnMacro)
        }
        (Some(only), None) | (None, Some(only)) => {
            (only.words.is_none()).then_some(Verdict::RestsOnMacro)
        }
    }
}

fn unknowns(cx: &Context, cond: Cond) -> Vec<Switch> {
    let mut switches = cx.model.builds.switches(cond);
    switches.retain(|it| cx.model.unknowns.contains_key(it));
    switches
}

/// Whether `cond` has a test in it whose outcome is still open in the builds of `known`.
pub(super) fn hangs_on_unknown(cx: &Context, cond: Cond, known: Cond) -> bool {
    (unknowns(cx, cond).into_iter()).any(|it| is_open(cx, it, known))
}

fn is_open(cx: &Context, test: Switch, known: Cond) -> bool {
    let builds = &cx.model.builds;
    builds.possible(builds.and(known, test.on())) && builds.possible(builds.and(known, !test.on()))
}

/// Any two packages can be loaded together, but one that is listed and not loaded is not meant to be.
fn both_loaded(cx: &Context, one: &Method, other: &Method) -> Cond {
    let mut loads = cx.model.methods.loads.iter();
    let pairs = [(one.unit, other.unit), (other.unit, one.unit)];
    let load = loads.find(|it| pairs.contains(&(it.unit, it.dependency)));
    load.map_or(Cond::ALWAYS, |it| it.cond)
}

/// Whether `earlier` is there while the module of `later` is precompiled.
pub(super) fn is_loaded_with(cx: &Context, later: &Method, earlier: &Method) -> bool {
    let units = &cx.model.units;
    let dependencies = closure([later.unit], |it| units[it].dependencies.iter().copied());
    later.home == earlier.home
        || (dependencies.contains(&earlier.unit) && earlier.home == units[earlier.unit].package)
}
