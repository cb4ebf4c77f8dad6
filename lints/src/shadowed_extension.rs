//! `shadowed-extension`: an override for all types wins over something written for one.

mod specializations;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Finding, Ordered, hiding, words};
use crate::Lint;
use overlay_model::{
    BodyId, Callee, Chain, Cond, Domain, Extension, FunctionId, Model, Override, OverrideId,
    Relation, Ty,
};

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let mut findings = over_lower_tables(cx);
    findings.extend(specializations::skipped(cx));
    let mut groups: Ordered<(FunctionId, Option<&str>), Vec<&Extension>> = Ordered::default();
    for it in &cx.model.extensions {
        let key = (it.function, it.method.as_deref());
        groups.entry(key).or_default().push(it);
    }
    let mut callers = Callers::new(cx.model);
    for ((function, method), extensions) in groups {
        let mut honours = |id: OverrideId| {
            method.is_some_and(|method| callers.calls(cx.model.overrides[id].body, method))
        };
        let through_own_parameter: Vec<&Extension> = (extensions.iter().copied())
            .filter(|it| is_for_every_instance(it))
            .collect();
        for &id in cx.lookup.of_function(function) {
            if cx.lookup.wraps(id) == Cond::ALWAYS || honours(id) {
                continue;
            }
            let exact = cx.model.overrides[id].domain.is_exact();
            let candidates = if exact {
                &through_own_parameter
            } else {
                &extensions
            };
            for extension in candidates {
                findings.extend(over_extension(cx, id, extension, &mut honours));
            }
        }
    }
    findings
}

fn over_lower_tables(cx: &Context) -> Vec<Finding> {
    let model = cx.model;
    let hidings = cx.hidings().iter().filter(|hiding| hiding.general);
    hidings
        .map(|hiding| {
            let higher = &model.overrides[hiding.higher];
            let lower = &model.overrides[hiding.lower];
            let message = format!(
                "`{}` in `{}` shadows the more specific `{}` in `{}`",
                words::overridden(model, higher),
                model.tables[higher.table].path,
                words::overridden(model, lower),
                model.tables[lower.table].path,
            );
            let finding = Finding::new(Lint::ShadowedExtension, Cond::ALWAYS, message)
                .at_override(higher, "this general override wins")
                .at_override(lower, "this specific one never runs");
            hiding::complete(cx, finding, hiding)
        })
        .collect()
}

/// The function reaches it through a type parameter of its own, not one of the interface's.
fn is_for_every_instance(extension: &Extension) -> bool {
    extension.method.is_some() && extension.domain.key().iter().all(|ty| *ty == Ty::Any)
}

/// The calls on which `it`, being written for more types, takes the extension's place.
fn shadowed<'m>(it: &'m Override, extension: &'m Extension) -> Option<&'m Domain> {
    match it.domain.relation(&extension.domain) {
        _ if it.unit == extension.unit => None,
        Relation::Covers => Some(&extension.domain),
        Relation::Same | Relation::Within if is_for_every_instance(extension) => Some(&it.domain),
        _ => None,
    }
}

fn over_extension(
    cx: &Context,
    id: OverrideId,
    extension: &Extension,
    honours: &mut impl FnMut(OverrideId) -> bool,
) -> Option<Finding> {
    let (model, builds) = (cx.model, &cx.model.builds);
    let it = &model.overrides[id];
    let instance = shadowed(it, extension)?;
    let mut skipped_in = |chain: Chain| {
        let position = chain.links.iter().position(|link| link.id == id);
        let Some(position) = position else {
            return Cond::NEVER;
        };
        let above = chain.links[..position].iter();
        let honoured = builds.any(above.filter(|it| honours(it.id)).map(|it| it.runs));
        builds.all([extension.cond, chain.links[position].stops, !honoured])
    };
    let stacks = cx.lookup.stacks_with(it.table);
    let cases: Vec<_> = (stacks.iter())
        .map(|&stack| {
            let skipped = skipped_in(cx.lookup.chain(stack, it.function, instance));
            (stack, builds.and(model.stacks[stack].cond, skipped))
        })
        .filter(|&(_, cond)| builds.possible(cond))
        .collect();
    let cond = match (stacks, &cases[..]) {
        ([], _) => skipped_in(cx.lookup.chain_of_table(it.table, it.function, instance)),
        (_, []) => return None,
        _ => Cond::ALWAYS,
    };
    Some(cx.in_stacks(finding(cx, it, extension, cond), &cases))
}

fn finding(cx: &Context, it: &Override, extension: &Extension, cond: Cond) -> Finding {
    let name = &cx.model.functions[it.function].name;
    let (table, for_type) = (&cx.model.tables[it.table].path, &extension.for_type);
    let overridden = words::overridden(cx.model, it);
    let message = format!(
        "`{overridden}` in `{table}` skips the `{}` that `{}` wrote for `{for_type}`",
        extension.method.as_ref().unwrap_or(name),
        cx.unit_name(extension.unit),
    );
    let help = match &extension.method {
        Some(method) => format!("call `{method}` or `Next::{name}` from the override"),
        None => format!("narrow the override's types, or override `{name}` for `{for_type}` too"),
    };
    Finding::new(Lint::ShadowedExtension, cond, message)
        .at_override(it, "this general override wins")
        .label(extension.place, "so this is never called on the device")
        .involving(extension.unit, &[])
        .help(help)
        .cause(format!("`{overridden}` in `{table}` is too general"))
}

/// Which bodies call a method, themselves or through what they call.
struct Callers<'m> {
    model: &'m Model,
    /// By method, the bodies that are known to lead to it or not to.
    known: FxHashMap<(&'m str, BodyId), bool>,
}

impl<'m> Callers<'m> {
    fn new(model: &'m Model) -> Self {
        let known = FxHashMap::default();
        Callers { model, known }
    }

    fn calls(&mut self, start: BodyId, method: &'m str) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = vec![start];
        while let Some(id) = pending.pop() {
            let known = self.known.get(&(method, id)).copied();
            if known == Some(false) || !seen.insert(id) {
                continue;
            }
            let body = &self.model.bodies[id];
            if known == Some(true) || body.methods.iter().any(|it| it == method) {
                self.known.insert((method, start), true);
                return true;
            }
            for call in &body.calls {
                match call.callee {
                    Callee::Plain(body) => pending.push(body),
                    Callee::Device { function, .. } | Callee::Named { function, .. } => {
                        let declarations = &self.model.functions[function].declarations;
                        pending.extend(declarations.iter().filter_map(|it| it.body));
                    }
                    Callee::Next => {}
                }
            }
        }
        (self.known).extend(seen.into_iter().map(|id| ((method, id), false)));
        false
    }
}
