//! Functions that a package declares and leaves to the back-ends, where nothing lists them.
//!
//! Such a function has no ordinary method for some number of arguments, and some back-end overrides
//! it for that number. Another back-end lacks it if it overrides other functions of the same package
//! and not this one.

use overlay_model::{
    Cond, FunctionId, Home, Lack, Override, Relation, StackId, TableId, Ty, UnitId, closure,
};
use rustc_hash::FxHashSet;

use crate::{Context, Finding, Lint, Ordered, words};

/// A stack, or the tables of a package that declares none.
struct BackEnd<'m> {
    stack: Option<StackId>,
    path: &'m str,
    unit: UnitId,
    tables: Vec<TableId>,
    /// The builds that have it, and in which nothing unread may add to its tables.
    cond: Cond,
}

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let needs = device_only(cx);
    if needs.is_empty() {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for back_end in back_ends(cx) {
        let overrides = back_end
            .tables
            .iter()
            .flat_map(|&it| cx.lookup.in_table(it));
        let overrides: Vec<&Override> = overrides.map(|&id| &cx.model.overrides[id]).collect();
        for (&(function, _), examples) in &needs {
            findings.extend(lack(cx, &back_end, &overrides, function, examples));
        }
    }
    findings
}

/// The overrides that have no method to replace and are not dead, by function and arity.
fn device_only<'m>(cx: &Context<'m>) -> Ordered<(FunctionId, usize), Vec<&'m Override>> {
    let mut needs: Ordered<_, Vec<_>> = Ordered::default();
    for unmatched in &cx.model.dispatch.unmatched {
        let it = &cx.model.overrides[unmatched.id];
        if let Lack::Arity { arguments, .. } = unmatched.lack
            && unmatched.is_complete
            && crate::dead_override::awaits_overrides(&unmatched.lack)
        {
            needs.entry((it.function, arguments)).or_default().push(it);
        }
    }
    needs
}

fn back_ends<'m>(cx: &Context<'m>) -> Vec<BackEnd<'m>> {
    let model = cx.model;
    let stacks = model.stacks.iter().map(|(id, it)| BackEnd {
        stack: Some(id),
        path: &it.path,
        unit: it.unit,
        tables: it.layers.iter().map(|it| it.table).collect(),
        cond: model.builds.and(it.cond, !cx.doubt.in_stack(id)),
    });
    let mut back_ends: Vec<BackEnd> = stacks.collect();
    let used_by = |unit: UnitId| closure([unit], |it| model.units[it].dependencies.iter().copied());
    let owners: FxHashSet<UnitId> = model.tables.values().map(|it| it.unit).collect();
    // One that has a stack, or that another builds on, may leave functions to the tables above it.
    let mut settled: FxHashSet<UnitId> = model.stacks.values().map(|it| it.unit).collect();
    for &unit in owners.iter().chain(&settled.clone()) {
        settled.extend(used_by(unit).into_iter().filter(|&it| it != unit));
    }
    for table in model.tables.values().filter(|it| settled.insert(it.unit)) {
        // Without a stack, any table within its reach may lie under its own.
        let used = used_by(table.unit);
        let tables = model
            .tables
            .iter()
            .filter(|(_, it)| used.contains(&it.unit));
        let unread = model.unread.iter().filter(|it| used.contains(&it.unit));
        let unread = model.builds.any(unread.map(|it| it.cond));
        back_ends.push(BackEnd {
            stack: None,
            path: &table.path,
            unit: table.unit,
            tables: tables.map(|(id, _)| id).collect(),
            cond: model.builds.and(table.cond, !unread),
        });
    }
    back_ends
}

/// `examples` are other back-ends' overrides of the function, for one number of arguments.
fn lack(
    cx: &Context,
    back_end: &BackEnd,
    overrides: &[&Override],
    function: FunctionId,
    examples: &[&Override],
) -> Option<Finding> {
    let (model, builds) = (cx.model, &cx.model.builds);
    let home = |it: FunctionId| model.dispatch.homes[it];
    let Home::Unit(package) = home(function) else {
        return None;
    };
    let example = examples.iter().find(|it| it.unit != back_end.unit)?;
    let serving = overrides
        .iter()
        .filter(|it| it.unit != package && home(it.function) == home(function));
    let served = serving.clone().next()?;
    let shape = untyped(example);
    let supplying = overrides
        .iter()
        .filter(|it| it.function == function && untyped(it).relation(&shape) != Relation::Disjoint);
    let cond = builds.all([
        back_end.cond,
        example.cond,
        builds.any(serving.map(|it| it.cond)),
        !builds.any(supplying.map(|it| it.cond)),
    ]);
    let name = &model.functions[function].name;
    let arguments = words::count(example.domain.types.len(), "argument");
    let kind = if back_end.stack.is_some() {
        "stack"
    } else {
        "table"
    };
    let message = format!(
        "the {kind} `{}` has no override of `{name}` for {arguments}",
        back_end.path
    );
    let finding = Finding::new(Lint::MissingOverride, cond, message);
    let finding = match back_end.stack {
        Some(id) => finding.at_stack(
            &model.stacks[id],
            format!("none of its tables supplies `{name}`"),
        ),
        None => finding.at_override(served, format!("it supplies this, and not `{name}`")),
    };
    let finding = finding
        .label(
            example.place,
            format!("`{}` overrides it", cx.unit_name(example.unit)),
        )
        .note(format!(
            "`{}` has no such method for the host, so a kernel that calls it does not compile",
            cx.unit_name(package)
        ))
        .help("override it, or allow this lint if the device cannot do it")
        .cause(format!("the tables of `{}` are incomplete", back_end.path));
    Some(finding)
}

/// Back-ends take types of their own, so only the number of arguments is compared.
fn untyped(it: &Override) -> overlay_model::Domain {
    let any = || Box::new(Ty::Any);
    let types = it.domain.types.iter().map(|ty| match ty {
        Ty::Rest { .. } => Ty::Rest {
            each: any(),
            count: any(),
        },
        _ => Ty::Any,
    });
    overlay_model::Domain {
        types: types.collect(),
        text: String::new(),
    }
}
