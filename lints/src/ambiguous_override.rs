//! `ambiguous-override`: two overrides in one table take a call, and neither is more specific.

use overlay_model::{Binding, Cond, Domain, FunctionId, Override, Relation, TableId};

use super::{Context, Finding, Ordered, words};
use crate::Lint;

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let model = cx.model;
    let mut groups: Ordered<(TableId, FunctionId), Vec<&Override>> = Ordered::default();
    for it in model.overrides.values() {
        if matches!(it.binding, Binding::ByArguments) && !it.domain.is_narrowest() {
            groups.entry((it.table, it.function)).or_default().push(it);
        }
    }
    let mut findings = Vec::new();
    for group in groups.values() {
        for (at, later) in group.iter().enumerate() {
            // One finding for each override keeps the report as short as the table.
            let mut ties = group[..at]
                .iter()
                .filter_map(|earlier| tie(cx, later, earlier));
            findings.extend(ties.next());
        }
    }
    findings
}

fn tie(cx: &Context, later: &Override, earlier: &Override) -> Option<Finding> {
    let (builds, ours, theirs) = (&cx.model.builds, &later.domain, &earlier.domain);
    if ours.relation(theirs) != Relation::Uncertain
        || !ours.cannot_beat(theirs)
        || !theirs.cannot_beat(ours)
    {
        return None;
    }
    let both = builds.and(later.cond, earlier.cond);
    let (call, cond) = ours.shared_calls(theirs).into_iter().find_map(|call| {
        let cond = builds.and(both, !settled(cx, [later, earlier], &call));
        builds.possible(cond).then_some((call, cond))
    })?;
    let model = cx.model;
    let message = format!(
        "`{}` and `{}` are ambiguous in the table `{}`",
        words::overridden(model, later),
        words::overridden(model, earlier),
        model.tables[later.table].path,
    );
    let name = &model.functions[later.function].name;
    let finding = Finding::new(Lint::AmbiguousOverride, cond, message)
        .at_override(later, "neither is more specific")
        .at_override(earlier, "this takes some of the same calls")
        .note(format!("a call such as `{name}{}` runs neither", call.text))
        .help("add an override for the calls that both take, or narrow one of the two");
    Some(finding)
}

/// The builds in which a third override of the table may win `call` from both.
fn settled(cx: &Context, pair: [&Override; 2], call: &Domain) -> Cond {
    let others = cx.lookup.overlapping(pair[0].table, pair[0].function, call);
    let others = others.map(|(id, _)| &cx.model.overrides[id]);
    let may_win = |it: &&Override| {
        let may_beat = |rival: &&Override| {
            let is_wider = matches!(
                it.domain.relation(&rival.domain),
                Relation::Same | Relation::Covers
            );
            !is_wider && !it.domain.cannot_beat(&rival.domain)
        };
        !it.domain.excludes(call) && pair.iter().all(may_beat)
    };
    cx.model
        .builds
        .any(others.filter(may_win).map(|it| it.cond))
}
