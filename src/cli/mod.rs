//! The `cargo overlay-lint` command.

mod arguments;
mod console;

use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use miette::miette;

use crate::check::{self, Request};
use crate::report::{self, Report, pages, text};
use crate::workspace::Workspace;
use crate::{fix, hook, tables};
use arguments::{Arguments, Command};
use console::Console;
use overlay_lints::Finding;
use overlay_model::words;

const DENIED: u8 = 1;
const COULD_NOT_RUN: u8 = 2;
/// One fix can make way for another. No list that is fixed an entry at a time is this long.
const FIX_PASSES: usize = 32;

pub fn main() -> ExitCode {
    let arguments = Arguments::read();
    let console = Console {
        color: arguments.color(),
    };
    run(&arguments, &console).unwrap_or_else(|error| {
        // There is nowhere left to say that this failed.
        let _ = console.err(&report::failure(&error, console.colors_err()));
        COULD_NOT_RUN.into()
    })
}

fn run(arguments: &Arguments, console: &Console) -> miette::Result<ExitCode> {
    let request = arguments.request();
    match &arguments.command {
        None => return lint(arguments, &request, console),
        Some(Command::Explain { lint }) => console.out(&pages::explain(lint.as_deref())?)?,
        Some(Command::InstallHook { .. }) => {
            for path in &request.paths {
                let done = hook::install(path)?;
                if !arguments.quiet {
                    console.err(&format!("{}\n", text::plain(&done)))?;
                }
            }
        }
        Some(Command::Tables { options, .. }) => {
            let workspaces = ManuallyDrop::new(check::load(&request)?);
            let [workspace] = &workspaces[..] else {
                return Err(miette!("`tables` shows one workspace at a time"));
            };
            console.out(&tables::show(workspace, options, &console.screen())?)?;
            for note in tables::caveats(&workspace.model) {
                console.err(&format!("note: {note}\n"))?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn lint(arguments: &Arguments, request: &Request, console: &Console) -> miette::Result<ExitCode> {
    let (workspaces, findings) = match arguments.fix {
        true => fix_all(arguments, request, console)?,
        false => load_and_lint(request)?,
    };
    // The system frees a large model much faster than its destructors do.
    let workspaces = ManuallyDrop::new(workspaces);
    let format = arguments.message_format;
    let base = format.base(common_folder(&workspaces));
    let reports = workspaces
        .iter()
        .zip(findings)
        .map(|(workspace, findings)| {
            Report::new(
                workspace,
                findings,
                &workspace.levels(&[], &arguments.levels),
                &base,
            )
        });
    let reports = ManuallyDrop::new(Vec::from_iter(reports));
    let color = console.colors_err();
    let rendered = report::render(&reports, format, color);
    match format.is_for_programs() {
        true => console.out(&rendered)?,
        false => console.err(&rendered)?,
    }
    console.err(&report::summary(&reports, arguments.quiet, color))?;
    Ok(match reports.iter().any(Report::denies) {
        true => DENIED.into(),
        false => ExitCode::SUCCESS,
    })
}

/// The workspaces, and the findings of each.
type Linted = (Vec<Workspace>, Vec<Vec<Finding>>);

fn load_and_lint(request: &Request) -> miette::Result<Linted> {
    let workspaces = check::load(request)?;
    let findings = workspaces.iter().map(Workspace::findings).collect();
    Ok((workspaces, findings))
}

/// Fixes and checks in turn until nothing is left to fix, so that a second run changes nothing.
fn fix_all(arguments: &Arguments, request: &Request, console: &Console) -> miette::Result<Linted> {
    let mut fixed: BTreeMap<PathBuf, usize> = BTreeMap::new();
    let (mut workspaces, mut findings) = load_and_lint(request)?;
    for pass in 0..FIX_PASSES {
        let plans = workspaces
            .iter()
            .zip(&findings)
            .map(|(workspace, findings)| {
                fix::Plan::new(
                    workspace,
                    findings,
                    &workspace.levels(&[], &arguments.levels),
                )
            });
        let plans: Vec<fix::Plan> = plans.collect();
        for (workspace, plan) in workspaces.iter().zip(&plans) {
            if pass == 0 && !plan.is_empty() {
                fix::require_committed(&workspace.root, plan, arguments.tolerance)?;
            }
        }
        for ((workspace, findings), plan) in workspaces.iter_mut().zip(&mut findings).zip(&plans) {
            plan.apply(workspace, findings)?;
            for (path, fixes) in plan.files() {
                *fixed.entry(path.to_owned()).or_default() += fixes;
            }
        }
        if plans.iter().all(|plan| plan.is_empty() || plan.is_last()) {
            break;
        }
        (workspaces, findings) = load_and_lint(request)?;
    }
    let base = common_folder(&workspaces);
    for (path, fixes) in fixed.iter().filter(|_| !arguments.quiet) {
        let path = text::slashed(path.strip_prefix(&base).unwrap_or(path));
        let line = format!("{path} ({})", words::count(*fixes, "finding"));
        console.err(&text::status("Fixed", &line, console.colors_err()))?;
    }
    Ok((workspaces, findings))
}

/// The deepest folder that has all the workspaces in it: for one, its root.
fn common_folder(workspaces: &[Workspace]) -> PathBuf {
    let mut folders = workspaces.iter().take(1).flat_map(|it| it.root.ancestors());
    let common = folders.find(|folder| workspaces.iter().all(|it| it.root.starts_with(folder)));
    common.unwrap_or(Path::new("")).to_owned()
}
