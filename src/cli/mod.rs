//! The `cargo overlay-lint` command.

mod arguments;
mod console;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use miette::miette;

use crate::check::{self, Request};
use crate::report::{self, Report, pages, text};
use crate::workspace::Workspace;
use crate::{fix, hook, tables};
use arguments::{Arguments, Command};
use console::Console;
use overlay_model::{memory, words};

const DENIED: u8 = 1;
const COULD_NOT_RUN: u8 = 2;

pub fn main() -> ExitCode {
    memory::leave_to_the_system();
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
            let workspaces = check::load(&request)?;
            let [workspace] = &workspaces[..] else {
                return Err(miette!("`tables` shows one workspace at a time"));
            };
            console.out(&tables::show(workspace, options, &console.screen())?)?;
            if let Some(note) = tables::caveat(&workspace.model) {
                console.err(&format!("note: {note}\n"))?;
            }
            memory::discard(workspaces);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn lint(arguments: &Arguments, request: &Request, console: &Console) -> miette::Result<ExitCode> {
    let (checked, fixed) = match arguments.fix {
        true => fix::apply(request, &arguments.levels, arguments.tolerance)?,
        false => (fix::check(request, &arguments.levels)?, BTreeMap::new()),
    };
    let (workspaces, findings): (Vec<_>, Vec<_>) = checked
        .into_iter()
        .map(|it| (it.workspace, it.findings))
        .unzip();
    let (format, folder) = (arguments.message_format, common_folder(&workspaces));
    for (path, fixes) in fixed.iter().filter(|_| !arguments.quiet) {
        let path = text::slashed(path.strip_prefix(&folder).unwrap_or(path));
        let what = match fixes {
            0 => "an unused import".into(),
            _ => words::count(*fixes, "finding"),
        };
        console.err(&text::status(
            "Fixed",
            &format!("{path} ({what})"),
            console.colors_err(),
        ))?;
    }
    let base = format.base(folder, &request.paths[0]);
    let reports = workspaces
        .iter()
        .zip(findings)
        .map(|(workspace, findings)| {
            let levels = workspace.levels(&[], &arguments.levels);
            Report::new(workspace, findings, &levels, &base)
        });
    let reports = Vec::from_iter(reports);
    let color = console.colors_err();
    let rendered = report::render(&reports, format, color);
    match format.is_for_programs() {
        true => console.out(&rendered)?,
        false => console.err(&rendered)?,
    }
    if arguments.fix {
        console.err(&report::declined(&reports, color))?;
    }
    console.err(&report::summary(&reports, arguments.quiet, color))?;
    let is_denied = reports.iter().any(Report::denies);
    memory::discard(reports);
    memory::discard(workspaces);
    Ok(match is_denied {
        true => DENIED.into(),
        false => ExitCode::SUCCESS,
    })
}

/// The deepest folder that has all the workspaces in it: for one, its root.
fn common_folder(workspaces: &[Workspace]) -> PathBuf {
    let mut folders = workspaces.iter().take(1).flat_map(|it| it.root.ancestors());
    let common = folders.find(|folder| workspaces.iter().all(|it| it.root.starts_with(folder)));
    common.unwrap_or(Path::new("")).to_owned()
}
