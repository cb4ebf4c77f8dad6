//! `overwritten-method`: two ordinary definitions have one function and one signature.
//!
//! 1. Group the methods by function and domain, as `overwritten-override` groups overrides.
//! 2. In each group, pair each method with an earlier one that some build loads with it.
//! 3. Report the methods of a group together, and groups that lie at the same places once.

mod pairs;

use overlay_model::{BuiltInMethod, Maker, Method, Place, Ty, Wrapper};

use super::{Context, Finding, Ordered, words};
use crate::Lint;
use pairs::{Pair, Verdict};

/// Places that one finding labels, at most.
const MAX_LABELS: usize = 8;

const CONSEQUENCE: &str = "Julia stops caching the package and those that depend on it: \"Method overwriting is not permitted during Module precompilation\"";

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let mut groups: Ordered<(&str, &[Ty]), Vec<&Method>> = Ordered::default();
    for method in &cx.model.methods.all {
        let key = (method.function.as_str(), method.domain.key());
        groups.entry(key).or_default().push(method);
    }
    let mut findings = Vec::new();
    for mut group in groups.into_values() {
        findings.extend(group.iter().filter_map(|it| against_built_in(cx, it)));
        findings.extend(among(cx, &group));
        // An `allow` speaks for its own method, and the others may collide without it.
        let size = group.len();
        group.retain(|it| !(it.waivers.iter()).any(|&id| cx.allows(id, Lint::OverwrittenMethod)));
        if group.len() < size {
            findings.extend(among(cx, &group));
        }
    }
    once_for_each_place(cx, findings)
}

/// Default arguments and loops make many methods of one definition. The last stands for them all.
pub(crate) fn once_for_each_place(cx: &Context, findings: Vec<Finding>) -> Vec<Finding> {
    let mut at_places: Ordered<(Lint, Vec<Place>), Vec<Finding>> = Ordered::default();
    for finding in findings {
        let places = finding.labels.iter().map(|it| it.place).collect();
        let alike = at_places.entry((finding.lint, places)).or_default();
        alike.push(finding);
    }
    let merge = |mut alike: Vec<Finding>| {
        let cond = cx.model.builds.any(alike.iter().map(|it| it.cond));
        // One that holds in all of those builds, if there is one, so that the build named is right.
        let widest = alike
            .iter()
            .rposition(|it| cx.model.builds.implies(cond, it.cond));
        let finding = alike.swap_remove(widest.unwrap_or(0));
        match alike.len() {
            0 => finding,
            more => {
                let methods = words::count(more, "more method");
                finding.note(format!("the same goes for {methods} from these lines"))
            }
        }
    };
    at_places.into_values().map(merge).collect()
}

fn against_built_in(cx: &Context, method: &Method) -> Option<Finding> {
    let BuiltInMethod {
        library,
        location,
        cond,
    } = method.built_in.as_ref()?;
    let (builds, name) = (&cx.model.builds, call(method));
    let (known, cond) = (*cond, builds.and(method.cond, *cond));
    // A test that was not evaluated is most likely there to keep it from this Julia.
    if !builds.possible(cond) || pairs::hangs_on_unknown(cx, method.cond, known) {
        return None;
    }
    let has_table = cx.model.overrides.values().any(|it| it.unit == method.unit);
    let help = match has_table {
        true => "if it is meant for the device, put the back-end's override macro before it",
        false => "remove it, or define it only on the versions of Julia that lack it",
    };
    let message = format!("`{name}` overwrites a method of {library}");
    let finding = Finding::new(Lint::OverwrittenMethod, cond, message)
        .label(method.place, label(cx, method, "defines it", false))
        .involving(method.unit, &method.waivers)
        .note(format!("{library} has it at {location}"))
        .note(CONSEQUENCE)
        .help(help);
    Some(finding)
}

fn among(cx: &Context, group: &[&Method]) -> Vec<Finding> {
    let pairs = pairs::find(cx, group);
    let (certain, doubtful): (Vec<Pair>, Vec<Pair>) =
        (pairs.into_iter()).partition(|it| it.verdict == Verdict::Certain);
    let doubts = doubtful.iter().map(|it| doubt(cx, it));
    overwrite(cx, &certain).into_iter().chain(doubts).collect()
}

fn overwrite(cx: &Context, pairs: &[Pair]) -> Option<Finding> {
    let mut methods: Vec<&Method> = pairs.iter().flat_map(|it| [it.later, it.earlier]).collect();
    methods.sort_by_key(|it| it.declaration);
    methods.dedup_by_key(|it| it.declaration);
    let first = *methods.first()?;
    let mut at_places: Ordered<Place, Vec<&Method>> = Ordered::default();
    for &method in &methods {
        at_places.entry(method.place).or_default().push(method);
    }
    // The one to change comes first: ours, and not the original.
    at_places.sort_by_key(|place, it| (!cx.scope.is_ours(it[0].unit), *place == first.place));

    let times = match methods.len() {
        2 => "twice".into(),
        times => format!("{times} times"),
    };
    let message = format!("`{}` is defined {times}", call(at_places[0][0]));
    let cond = cx.model.builds.any(pairs.iter().map(|it| it.cond));
    let mut finding = Finding::new(Lint::OverwrittenMethod, cond, message);
    let is_shared = methods.iter().any(|it| it.unit != first.unit);
    for (at, (&place, here)) in at_places.iter().enumerate() {
        let what = match here.len() {
            1 if place == first.place => "defines it",
            1 => "defines it again",
            _ => "defines it more than once",
        };
        if at < MAX_LABELS {
            finding = finding.label(place, label(cx, here[0], what, is_shared));
        }
        for method in here {
            finding = finding.involving(method.unit, &method.waivers);
        }
    }
    Some(explain(cx, finding, &methods))
}

/// Adds what happens, and the way out that fits how it came about.
fn explain(cx: &Context, finding: Finding, methods: &[&Method]) -> Finding {
    let (model, first) = (cx.model, methods[0]);
    let is_at_one_place = methods.iter().all(|it| it.place == first.place);
    let finding = match pairs::is_loaded_with(cx, methods[1], first) {
        true => finding.note(CONSEQUENCE),
        false => finding.note("Julia says nothing, and the one that is loaded last wins"),
    };
    let file = model.files[first.place.file].path.file_name();
    let file = file.unwrap_or_default().to_string_lossy();
    let has = |maker| methods.iter().any(|it| it.maker == maker);
    if is_at_one_place && model.methods.repeated_files.contains(&first.place.file) {
        let cause = format!("`{file}` is included more than once");
        return finding
            .note(cause.clone())
            .cause(cause)
            .help("include it once");
    }
    finding.help(if is_at_one_place {
        "move the definition out of the loop, or put the loop's variable in its signature"
    } else if has(Maker::LocalDefinition) {
        "both arms of an `if` count for a local function: assign an anonymous one, as in `f = x -> ..`"
    } else if has(Maker::DefaultConstructor) {
        "make it an inner constructor, or give it other argument types"
    } else if methods.iter().any(|it| it.home != first.home) {
        "declare the function with `function f end`, or give each method an argument type of its own"
    } else {
        "remove one of them, or give them different argument types"
    })
}

fn doubt(cx: &Context, pair: &Pair) -> Finding {
    let message = format!(
        "could not tell whether `{}` is defined twice",
        call(pair.later)
    );
    let wrapper = pair
        .later
        .wrapper
        .as_ref()
        .or(pair.earlier.wrapper.as_ref());
    let why = match (pair.verdict, wrapper) {
        (Verdict::RestsOnMacro, Some(Wrapper { name, .. })) => {
            format!("they collide unless `{name}`, which could not be expanded, changes them")
        }
        (Verdict::RestsOnNames, _) => {
            "they are the same unless an absent package tells their types apart".into()
        }
        _ => "they collide unless a test that could not be evaluated keeps them apart".into(),
    };
    let mut finding = Finding::new(Lint::UncheckedOverride, pair.cond, message).note(why);
    for method in [pair.later, pair.earlier] {
        if finding.labels.iter().all(|it| it.place != method.place) {
            finding = finding.label(method.place, label(cx, method, "defines it", false));
        }
        finding = finding.involving(method.unit, &method.waivers);
    }
    finding
}

fn label(cx: &Context, method: &Method, what: &str, names_unit: bool) -> String {
    let maker = match method.maker {
        Maker::Definition | Maker::LocalDefinition => "this".to_owned(),
        Maker::DefaultArgument => "a default argument".to_owned(),
        Maker::DefaultConstructor => "the default constructor".to_owned(),
        Maker::Macro(name) => format!("`{name}`"),
    };
    match names_unit {
        true => format!("{maker} {what}, in `{}`", cx.unit_name(method.unit)),
        false => format!("{maker} {what}"),
    }
}

fn call(method: &Method) -> String {
    format!("{}{}", method.name, method.domain.text)
}
