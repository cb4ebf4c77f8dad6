//! After `--fix`, whatever built still builds, without new warnings or findings, and every call
//! runs the same bodies, except that a moved override stops leaking into other back-ends' stacks.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use overlay_lints::Lint;

use crate::analyzer::Analysis;
use crate::builds::{Builds, Outcome, Ran};
use crate::hiding::files_under;
use crate::packaging::{Home, Workspace};
use crate::random::Tally;

pub fn check(
    workspace: &Workspace,
    before: &Analysis,
    folders: &[PathBuf],
    builds: &mut Builds,
    outcomes: &[(Vec<bool>, Outcome)],
    tally: &mut Tally,
) -> Result<(), String> {
    let texts = || {
        let read = |folder: &PathBuf| {
            Vec::from_iter(
                files_under(&folder.join("src"))
                    .iter()
                    .map(|it| fs::read(it).unwrap()),
            )
        };
        Vec::from_iter(folders.iter().map(read))
    };
    let earlier = texts();
    let output = workspace
        .scratch
        .lint(&["--fix", "--allow-no-vcs", "--allow-dirty"]);
    assert!(output.status < 2, "{}", output.stderr);
    let later = texts();
    let changed = Vec::from_iter((0..folders.len()).filter(|&it| earlier[it] != later[it]));
    if let Some(index) = changed
        .iter()
        .find(|&&it| workspace.homes[it] != Home::Member)
    {
        return Err(format!("--fix changed c{index}, which is no member"));
    }
    if changed.is_empty() {
        return Ok(());
    }
    tally.add("workspaces fixed", 1);

    let after = Analysis::new(workspace);
    let counts = [before, &after].map(count_findings);
    if let Some((lint, _)) = counts[1]
        .iter()
        .find(|(lint, count)| counts[0].get(lint) < Some(count))
    {
        return Err(format!("--fix causes `{}`", lint.name()));
    }
    builds.forget_from(changed[0]);
    for (on, old) in outcomes {
        let Ok(old) = old else { continue };
        let result = match builds.run(on) {
            Err(errors) => Err(format!("it does not build: {errors:#?}")),
            Ok(new) => compare(on, (before, old), (&after, &new), tally),
        };
        result.map_err(|it| format!("after --fix, with {on:?}, {it}"))?;
    }
    Ok(())
}

fn count_findings(analysis: &Analysis) -> BTreeMap<Lint, usize> {
    let mut counts = BTreeMap::new();
    for finding in &analysis.reported {
        *counts.entry(finding.lint).or_default() += 1;
    }
    counts
}

fn compare(
    on: &[bool],
    (before, old): (&Analysis, &Ran),
    (after, new): (&Analysis, &Ran),
    tally: &mut Tally,
) -> Result<(), String> {
    if let Some(warning) = new.warnings.difference(&old.warnings).next() {
        return Err(format!("there is a new warning: {warning:#?}"));
    }
    let (build, earlier_tables) = (after.build(on), before.tables(before.build(on)));
    let mut moved = after.tables(build);
    moved.retain(|it| !earlier_tables.contains(it));
    tally.add("moved overrides, in each build", moved.len());
    for (call, &result) in &old.results {
        let (old, new) = (bodies(result), bodies(new.results[call]));
        tally.add("calls after --fix", 1);
        if old == new {
            continue;
        }
        // The chains may part only at an override that moved to a table which the stack lacks.
        let stack = call.split(' ').next().unwrap();
        let parting = old
            .iter()
            .zip(&new)
            .find(|(old, new)| old != new)
            .map(|it| *it.0);
        let leaked = |&(identity, table): &(u128, &str)| {
            Some(identity) == parting && !after.stack_has(build, stack, table)
        };
        if !moved.iter().any(leaked) {
            return Err(format!("{call} runs {new:?} in place of {old:?}"));
        }
        tally.add("leaks that --fix stopped", 1);
    }
    Ok(())
}

/// The bodies that ran, the highest first.
pub fn bodies(result: u128) -> Vec<u128> {
    let rests = std::iter::successors(Some(result), |it| Some(it / 100).filter(|&it| it > 0));
    rests.map(|it| it % 100).collect()
}
