//! `dead-override`: there is no such function to override.

mod unmatched;

pub(crate) use unmatched::awaits_overrides;

use rustc_hash::FxHashMap;

use super::{Context, Finding, Suggestion, words};
use crate::Lint;
use overlay_model::{Function, InterfaceId, Stray};

/// Names compared in one run, after which no more are suggested, so that time stays linear.
const COMPARISONS: usize = 200_000;

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let unmatched = cx.model.dispatch.unmatched.iter();
    let findings = unmatched.filter_map(|it| unmatched::judge(cx, it));
    findings.chain(strays(cx)).collect()
}

/// Overrides that name no function of their table's interfaces.
fn strays(cx: &Context) -> Vec<Finding> {
    let model = cx.model;
    if model.strays.is_empty() {
        return Vec::new();
    }
    let declared: FxHashMap<(InterfaceId, &str), &Function> = (model.functions.values())
        .filter_map(|it| Some(((it.interface?, it.name.as_str()), it)))
        .collect();
    let mut comparisons_left = COMPARISONS;
    let findings = model.strays.iter().map(|stray| {
        let mut interfaces = stray.interfaces.iter();
        let namesake = interfaces.find_map(|&id| declared.get(&(id, stray.name.as_str())));
        let finding = finding(cx, stray);
        match namesake.and_then(|it| it.declarations.first()) {
            Some(declaration) => finding
                .label(declaration.place, "this exists only in other builds")
                .help("give the override the function's condition"),
            None => suggest_name(cx, finding, stray, &mut comparisons_left),
        }
    });
    findings.collect()
}

fn finding(cx: &Context, stray: &Stray) -> Finding {
    let table = &cx.model.tables[stray.table];
    let message = format!("`{}` in `{}` overrides nothing", stray.name, table.path);
    let interfaces: Vec<&str> = (stray.interfaces.iter())
        .map(|&id| cx.model.interfaces[id].path.as_str())
        .collect();
    let label = match interfaces[..] {
        [] => "nothing matches this".into(),
        [only] => format!("`{only}` has no such function"),
        _ => format!("{} have no such function", words::list(&interfaces)),
    };
    Finding::new(Lint::DeadOverride, stray.cond, message)
        .label(stray.place, label)
        .involving(stray.unit, &stray.waivers)
}

fn suggest_name(cx: &Context, finding: Finding, stray: &Stray, left: &mut usize) -> Finding {
    let model = cx.model;
    let table = &model.tables[stray.table];
    let functions = (stray.interfaces.iter()).flat_map(|&id| &model.interfaces[id].functions);
    let names = functions.map_while(|&id| {
        *left = left.checked_sub(1)?;
        Some(model.functions[id].name.as_str())
    });
    match words::nearest(&stray.name, names) {
        Some(name) => finding
            .help(format!("did you mean `{name}`?"))
            .suggest((stray.name_is_written).then(|| Suggestion::guess(stray.place, name.into()))),
        None if stray.interfaces != table.interfaces => {
            finding.help("remove it, or name the interface that has it")
        }
        None => finding
            .help(format!(
                "remove it, or add its interface to `{}`",
                table.name
            ))
            .cause(format!("`{}` may lack an interface", table.path)),
    }
}
