//! Holds the warnings about porting mistakes to the bodies that rustc's programs ran.

use std::collections::BTreeSet;

use overlay_lints::{Finding, Lint};

use crate::analyzer::Analysis;
use crate::builds::{Outcome, Results};
use crate::fixing::bodies;
use crate::plan::{CALLED, Call, Plan};
use crate::random::Tally;
use crate::source::BASE;

pub fn check(
    plan: &Plan,
    analysis: &Analysis,
    outcomes: &[(Vec<bool>, Outcome)],
    tally: &mut Tally,
) -> Result<(), String> {
    let is_bypass = |it: &&Finding| it.lint == Lint::BypassedStack;
    let identity = |it: &Finding| analysis.identity_at(it.labels[0].place);
    let anywhere = BTreeSet::from_iter(analysis.all.iter().filter(is_bypass).map(identity));
    for (on, outcome) in outcomes {
        let Ok(ran) = outcome else { continue };
        let findings = analysis.true_of(analysis.build(on), &analysis.all);
        let said = BTreeSet::from_iter(findings.iter().copied().filter(is_bypass).map(identity));
        let seen = bypasses(plan, &ran.results);
        // A finding names the builds of only one of the stacks that it is true in.
        if !said.is_subset(&seen) || !seen.is_subset(&anywhere) {
            return Err(format!(
                "with {on:?}, the overrides {seen:?} bypass a stack, not {said:?}"
            ));
        }
        tally.add("bypasses", seen.len());
        let unstacked = findings
            .iter()
            .filter(|it| it.message.starts_with("no stack has the table"));
        for identity in unstacked.map(|it| identity(it)) {
            if ran
                .results
                .values()
                .any(|&it| bodies(it).contains(&identity))
            {
                return Err(format!(
                    "with {on:?}, the unreachable override {identity} ran"
                ));
            }
            tally.add("tables in no stack", 1);
        }
    }
    Ok(())
}

/// The overrides that ran on a stack which answers [`CALLED`] otherwise than the one that they name.
fn bypasses(plan: &Plan, results: &Results) -> BTreeSet<u128> {
    let called = plan.functions[CALLED].name.trim_start_matches("r#");
    let answer = |stack: &str| results.get(&format!("{stack} Math::{called}"));
    let mut found = BTreeSet::new();
    for (call, &result) in results {
        let stack = call.split(' ').next().unwrap();
        found.extend(bodies(result).into_iter().filter(|&identity| {
            // A twin's overrides count down from the base body's number.
            let number = identity.min(BASE - identity) as usize;
            let it = (number.checked_sub(1).map(|index| &plan.overrides[index]))
                .filter(|it| it.function != CALLED);
            matches!(it.and_then(|it| it.needs.call), Some(Call::OnStack(named))
                if answer(stack) != answer(&format!("Device{named}")))
        }));
    }
    found
}
