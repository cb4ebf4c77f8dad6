//! `invalid-declaration`: what the attributes or rustc would reject and no other lint covers, and
//! waivers that name no lint.

mod misfits;

use overlay_model::{Cond, InterfaceId, Refusal, Refused, Waiver, WaiverKind, words};

use crate::{Context, Finding, Lint};

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let unknown_lints = cx.model.waivers.values().filter_map(unknown_lint);
    let refusals = cx.model.refused.iter().map(|it| refusal(cx, it));
    refusals
        .chain(misfits::check(cx))
        .chain(unknown_lints)
        .collect()
}

fn refusal(cx: &Context, it: &Refused) -> Finding {
    const REFUSED: &str = "rustc will refuse this";
    let (model, mut help) = (cx.model, None);
    let (message, label) = match &it.refusal {
        Refusal::CompileError(message) => (message.clone(), REFUSED),
        Refusal::NoSuchFunction { name, known } => {
            help = advice(cx, name, known);
            let is_constant = name.starts_with(char::is_uppercase);
            let kind = if is_constant { "constant" } else { "function" };
            (format!("`Self` has no {kind} `{name}` here"), REFUSED)
        }
        Refusal::NotImplemented {
            device,
            interface,
            arguments,
        } => {
            let interface = model.interfaces[*interface].name.clone() + arguments;
            help = Some(format!(
                "list `{interface}` in `#[overlay_stack(implements(..))]`"
            ));
            (
                format!("this needs `{device}` to implement `{interface}`, and it does not"),
                REFUSED,
            )
        }
        Refusal::UnknownTable(name) => (
            format!("there is no table named `{name}`"),
            "expected a table's path, or the module of a `method_table`",
        ),
        Refusal::MalformedComment => (
            "could not read this comment".into(),
            "expected `allow(lint_name, ..)` or `hides(Table, ..)`",
        ),
    };
    // What is missing may be in text that was not read.
    let cond = match it.refusal {
        Refusal::NoSuchFunction { .. } | Refusal::NotImplemented { .. } => {
            model.builds.and(it.cond, !cx.doubt.within_reach(it.unit))
        }
        _ => it.cond,
    };
    let finding = Finding::new(Lint::InvalidDeclaration, cond, message)
        .label(it.place, label)
        .involving(it.unit, &it.waivers);
    Finding { help, ..finding }
}

/// What to do about a call of `name` on a device that is `known` to implement some interfaces.
fn advice(cx: &Context, name: &str, known: &[InterfaceId]) -> Option<String> {
    let model = cx.model;
    let names = |id: InterfaceId| {
        (model.interfaces[id].functions.iter()).map(|&it| &*model.functions[it].name)
    };
    let mut interfaces = known
        .iter()
        .copied()
        .chain(model.interfaces.iter().map(|it| it.0));
    Some(
        match interfaces.find(|&id| names(id).any(|it| it == name)) {
            Some(id) if known.contains(&id) => {
                format!(
                    "`{}` has it only in other builds: give the call its condition",
                    model.interfaces[id].name
                )
            }
            Some(id) => {
                let interface = &model.interfaces[id].name;
                format!("`{interface}` has it: add `where Self: {interface}`")
            }
            None => format!(
                "did you mean `{}`?",
                words::nearest(name, known.iter().flat_map(|&id| names(id)))?
            ),
        },
    )
}

fn unknown_lint(waiver: &Waiver) -> Option<Finding> {
    let name = match &waiver.kind {
        WaiverKind::Allow(name) if Lint::from_name(name).is_none() => name,
        _ => return None,
    };
    let message = format!("there is no lint named `{name}`");
    let mut finding = Finding::new(Lint::InvalidDeclaration, Cond::ALWAYS, message)
        .label(waiver.place, "unknown lint")
        .involving(waiver.unit, &[]);
    let meant = words::nearest(
        &name.replace('_', "-"),
        Lint::ALL.iter().map(|it| it.name()),
    );
    finding.help = meant.map(|it| format!("did you mean `{}`?", it.replace('-', "_")));
    Some(finding)
}
