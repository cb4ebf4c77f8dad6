//! `overwritten-override`: one table has two overrides of the same function and instance.

use super::context::declaration;
use super::{Context, Finding, Ordered, words};
use crate::Lint;
use crate::certainty::is_certain;
use crate::overwritten_method::once_for_each_place;
use overlay_model::{Binding, Cond, Override, OverrideId, Ty, WaiverId};

/// One declaration, and the builds in which it is such an override.
type Rival<'m> = (&'m Override, Cond);

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let (mut findings, mut in_loops) = (Vec::new(), Vec::new());
    for (id, it) in cx.model.overrides.iter() {
        let alike = cx.lookup.alike(id);
        if alike.len() < 2 || alike[0] != id {
            continue;
        }
        for finding in among(cx, alike) {
            // One line that collides with itself for many functions needs one change.
            match it.binding {
                Binding::ByArguments if finding.labels.len() == 1 => in_loops.push(finding),
                _ => findings.push(finding),
            }
        }
    }
    findings.extend(once_for_each_place(cx, in_loops));
    findings.extend(with_open_instances(cx));
    findings
}

/// An instance that depends on the device takes the place of every single instance that it may be.
fn with_open_instances(cx: &Context) -> Vec<Finding> {
    let (overrides, mut findings) = (&cx.model.overrides, Vec::new());
    for (id, it) in overrides.iter().filter(|it| it.1.domain.follows_device()) {
        for (other, _) in cx.lookup.overlapping(it.table, it.function, &it.domain) {
            let (ours, theirs) = (it.domain.key(), overrides[other].domain.key());
            let agrees = |(ours, theirs): (&Ty, &Ty)| {
                ours == theirs || *ours == Ty::Open && *theirs != Ty::Any || *theirs == Ty::Open
            };
            if ours != theirs
                && (id < other || !overrides[other].domain.follows_device())
                && ours.iter().zip(theirs).all(agrees)
            {
                findings.extend(among(cx, &[id, other]));
            }
        }
    }
    findings
}

/// The collisions among overrides that are all for one place in a table.
fn among(cx: &Context, alike: &[OverrideId]) -> Vec<Finding> {
    let builds = &cx.model.builds;
    let mut declarations: Ordered<_, Rival> = Ordered::default();
    for it in alike.iter().map(|&id| &cx.model.overrides[id]) {
        let (_, cond) = declarations.entry(declaration(it)).or_insert((it, it.cond));
        *cond = builds.or(*cond, it.cond);
    }
    let mut rivals: Vec<Rival> = declarations.into_values().collect();
    rivals.sort_by_key(|(it, _)| (!cx.scope.is_ours(it.unit), cx.order(it.place)));
    let groups = apart_from_doubts(cx, rivals).into_iter();
    groups
        .flat_map(|it| with_and_without_allowed(cx, it))
        .collect()
}

/// An error names only the rivals that are certainly there. If those collide by themselves, the
/// ones under a test that was not evaluated make a second group, with one of them.
fn apart_from_doubts<'m>(cx: &Context, rivals: Vec<Rival<'m>>) -> Vec<Vec<Rival<'m>>> {
    if rivals.len() > 2 && !cx.model.unknowns.is_empty() {
        let (sure, mut doubtful): (Vec<Rival>, Vec<Rival>) =
            rivals.iter().partition(|it| is_certain(cx.model, it.1));
        if !doubtful.is_empty() && collision(cx, sure.clone()).is_some() {
            doubtful.push(sure[0]);
            return vec![sure, doubtful];
        }
    }
    vec![rivals]
}

fn with_and_without_allowed(cx: &Context, mut rivals: Vec<Rival>) -> Vec<Finding> {
    let Some(all) = collision(cx, rivals.clone()) else {
        return Vec::new();
    };
    // An `allow` speaks for its own override, and the others may collide without it.
    let allow = |waivers: &[WaiverId]| cx.any_allows(waivers, all.lint);
    let mut findings = Vec::new();
    if allow(&all.waivers) {
        rivals.retain(|(it, _)| !allow(&it.waivers));
        findings.extend(collision(cx, rivals));
    }
    findings.push(all);
    findings
}

fn collision(cx: &Context, rivals: Vec<Rival>) -> Option<Finding> {
    let builds = &cx.model.builds;
    let rivals = colliding(cx, rivals);
    let ((_, first), others) = rivals.split_first()?;
    let mut pairs = others.iter().map(|&(_, other)| builds.and(*first, other));
    let cond = pairs.find(|&pair| builds.possible(pair))?;
    Some(finding(cx, &rivals, cond))
}

/// Those that can be in one build with another.
fn colliding<'m>(cx: &Context, rivals: Vec<Rival<'m>>) -> Vec<Rival<'m>> {
    let builds = &cx.model.builds;
    if rivals.len() <= 2 || builds.possible(builds.all(rivals.iter().map(|&(_, cond)| cond))) {
        return rivals;
    }
    if !builds.possible(any_two(cx, &rivals).1) {
        return Vec::new();
    }
    let mut later = vec![Cond::NEVER; rivals.len()];
    for index in (1..rivals.len()).rev() {
        later[index - 1] = builds.or(later[index], rivals[index].1);
    }
    let mut earlier = Cond::NEVER;
    let rivals = rivals.into_iter().zip(later);
    rivals
        .filter_map(|((it, cond), later)| {
            let others = builds.or(earlier, later);
            earlier = builds.or(earlier, cond);
            builds
                .possible(builds.and(cond, others))
                .then_some((it, cond))
        })
        .collect()
}

/// The builds that have one of the rivals, and those that have two.
fn any_two(cx: &Context, rivals: &[Rival]) -> (Cond, Cond) {
    let builds = &cx.model.builds;
    if let [(_, only)] = rivals {
        return (*only, Cond::NEVER);
    }
    let (left, right) = rivals.split_at(rivals.len() / 2);
    let (left, right) = (any_two(cx, left), any_two(cx, right));
    let two = builds.any([left.1, right.1, builds.and(left.0, right.0)]);
    (builds.or(left.0, right.0), two)
}

fn finding(cx: &Context, rivals: &[Rival], cond: Cond) -> Finding {
    let first = rivals[0].0;
    let table = &cx.model.tables[first.table];
    let times = match rivals.len() {
        2 => "twice".into(),
        times => format!("{times} times"),
    };
    let name = words::overridden(cx.model, first);
    let message = format!(
        "`{name}` is overridden {times} in the table `{}`",
        table.path
    );
    let mut finding = Finding::new(Lint::OverwrittenOverride, cond, message);
    for at_place in rivals.chunk_by(|left, right| left.0.place == right.0.place) {
        let mut units: Vec<&str> = (at_place.iter().map(|(it, _)| cx.unit_name(it.unit))).collect();
        units.dedup();
        let text = match (units.len(), at_place.len()) {
            (1, 1) => format!("`{}` overrides it here", units[0]),
            (1, _) => format!("`{}` overrides it more than once here", units[0]),
            _ => format!("{} override it here", words::list(&units)),
        };
        finding = finding.label(at_place[0].0.place, text);
        for (it, _) in at_place {
            finding = finding.involving(it.unit, &it.waivers);
            finding.names.extend(it.named_at);
        }
    }
    let mut units: Vec<&str> = (rivals.iter().map(|(it, _)| cx.unit_name(it.unit))).collect();
    units.sort_unstable();
    units.dedup();
    let which = if units.len() == 2 {
        "both"
    } else {
        "two of these"
    };
    match units[..] {
        [unit] => finding
            .note(cx.say(
                "the table cannot be built or used with both",
                "the later one overwrites the earlier, which stops precompilation",
            ))
            .help("remove one, or give them conditions that exclude each other")
            .cause(format!(
                "`{unit}` repeats its overrides in `{}`",
                table.path
            )),
        _ => finding
            .note(cx.say(
                format!("a stack that loads {which} crates will not build"),
                format!(
                    "loading {which} packages overwrites the method, which stops precompilation"
                ),
            ))
            .help(format!(
                "give each back-end its own table, and stack it on `{}`",
                table.name
            ))
            .cause(format!(
                "{} write the same overrides into `{}`",
                words::list(&units),
                table.path
            )),
    }
}
