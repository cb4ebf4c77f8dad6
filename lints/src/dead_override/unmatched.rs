//! Overrides whose arguments match no method.

use overlay_model::{Candidates, Lack, Unmatched, Usage, words};

use crate::{Context, Finding, Lint};

/// Only devices supply a function with no methods, or a form of one that is called and has none.
pub(crate) fn awaits_overrides(lack: &Lack) -> bool {
    matches!(lack, Lack::Arity { methods, usage, .. } if methods.count == 0 || *usage == Usage::Called)
}

pub(super) fn judge(cx: &Context, unmatched: &Unmatched) -> Option<Finding> {
    let reason = match &unmatched.lack {
        lack if awaits_overrides(lack) => return None,
        Lack::Arity {
            arguments, methods, ..
        } => {
            let arguments = words::count(*arguments, "argument");
            format!("no method takes {arguments}: {}", show(methods))
        }
        Lack::Types(methods) => format!("no method takes these arguments: {}", show(methods)),
        Lack::Name { module, name } => format!("`{module}` does not define or import `{name}`"),
        Lack::Path(path) => format!("`{path}` is not defined"),
    };
    let it = &cx.model.overrides[unmatched.id];
    let name = words::overridden(cx.model, it);
    let may_be_called = matches!(
        unmatched.lack,
        Lack::Arity {
            usage: Usage::Open,
            ..
        }
    );
    if !unmatched.is_complete || may_be_called {
        let message = format!("could not tell whether `{name}` overrides anything");
        let finding = Finding::new(Lint::UncheckedOverride, it.cond, message);
        return Some(finding.at_override(it, format!("as far as could be evaluated, {reason}")));
    }
    let table = &cx.model.tables[it.table].path;
    let message = format!("`{name}` in `{table}` overrides nothing");
    let finding = Finding::new(Lint::DeadOverride, unmatched.cond, message)
        .at_override(it, "nothing matches this")
        .note(reason)
        .help("match it to the function as it is today, or remove it");
    Some(finding)
}

fn show(methods: &Candidates) -> String {
    let examples = words::list(&Vec::from_iter(methods.examples.iter().map(String::as_str)));
    match methods.count {
        0 => "the function has none".to_owned(),
        1 => format!("the only one is {examples}"),
        2 | 3 => format!("there are {examples}"),
        count => format!("there are {count}, such as {examples}"),
    }
}
