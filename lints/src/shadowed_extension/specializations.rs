//! Ordinary methods that a more general override of their function skips.
//!
//! Every such method is skipped. It is reported unless the override's author meant that, or no code
//! that is compiled with the table could call it.

use overlay_model::{Extension, Home, Override, Place, Specialization, TableId, Ty, UnitId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Context, Finding};

/// Base's functions that make or print text, which a device's overrides only stand in for.
const PRINTING: [&str; 7] = [
    "display", "print", "println", "repr", "show", "string", "summary",
];

pub(super) fn skipped(cx: &Context) -> Vec<Finding> {
    let model = cx.model;
    let overridden: FxHashSet<Place> = model.overrides.values().map(|it| it.place).collect();
    let mut packages = Packages::new(cx);
    let mut findings = Vec::new();
    for method in &model.dispatch.specializations {
        // A wrapper may define a method for the host beside each override, and a function's own
        // package is overridden on purpose.
        let is_at_home = match model.dispatch.homes[method.function] {
            Home::Unit(home) => is_one_package(cx, home, method.unit),
            _ => false,
        };
        if overridden.contains(&method.place) || is_at_home || is_for_host(cx, method) {
            continue;
        }
        let extension = Extension {
            function: method.function,
            domain: method.domain.clone(),
            method: None,
            for_type: method.domain.text.clone(),
            unit: method.unit,
            place: method.place,
            cond: method.cond,
        };
        for &id in cx.lookup.of_function(method.function) {
            let it = &model.overrides[id];
            if it.domain.is_exact()
                || model.dispatch.handing_on.contains(&id)
                || is_one_package(cx, it.unit, method.unit)
                || lists_all(&it.domain.types, &method.domain.types)
            {
                continue;
            }
            if let Some(finding) = super::over_extension(cx, id, &extension, &mut |_| false)
                && !packages.is_implementation(method, it)
                && packages.can_meet(method, it)
            {
                findings.push(finding.involving(method.unit, &method.waivers));
            }
        }
    }
    findings
}

/// A package's extension may be a unit of its own.
fn is_one_package(cx: &Context, one: UnitId, other: UnitId) -> bool {
    cx.unit_name(one) == cx.unit_name(other)
}

/// A method of the language's own function that prints, or is for a type that no kernel can take,
/// such as a handle to a vendor's random number generator.
fn is_for_host(cx: &Context, method: &Specialization) -> bool {
    let dispatch = &cx.model.dispatch;
    let name = cx.model.functions[method.function].name.rsplit('.').next();
    let is_host_type =
        |ty: &Ty| matches!(ty, Ty::Declared(it) if dispatch.host_types.contains(&*it.name));
    dispatch.homes[method.function] == Home::Language
        && (name.is_some_and(|it| PRINTING.contains(&it))
            || method.domain.types.iter().any(is_host_type))
}

/// Whether an override's types name those of a method one by one, as the members of a union do.
fn lists_all(general: &[Ty], specific: &[Ty]) -> bool {
    general.len() == specific.len() && general.iter().zip(specific).all(|(a, b)| lists(a, b))
}

fn lists(general: &Ty, specific: &Ty) -> bool {
    match (general, specific) {
        _ if general == specific => true,
        (_, Ty::Union(members)) => members.iter().all(|it| lists(general, it)),
        (_, Ty::Exactly(inner) | Ty::Variable { upper: inner, .. }) => lists(general, inner),
        (Ty::Exactly(inner) | Ty::Variable { upper: inner, .. }, _) => lists(inner, specific),
        (Ty::Union(members), _) => members.iter().any(|it| lists(it, specific)),
        (Ty::Declared(a), Ty::Declared(b)) => {
            a.name == b.name && lists_all(&a.arguments, &b.arguments)
        }
        _ => false,
    }
}

/// How the packages of a method and of an override stand to each other.
struct Packages<'a, 'm> {
    cx: &'a Context<'m>,
    /// The packages that have a table or a stack, by name.
    compilers: FxHashSet<&'m str>,
    /// Each package, by name, with each table that it stacks or writes in.
    tables: FxHashSet<(&'m str, TableId)>,
    uses: FxHashMap<(UnitId, UnitId), bool>,
}

impl<'a, 'm> Packages<'a, 'm> {
    fn new(cx: &'a Context<'m>) -> Self {
        let model = cx.model;
        let name = |unit: UnitId| model.units[unit].name.as_str();
        let stacks = model.stacks.values();
        let owners = model
            .tables
            .values()
            .map(|it| it.unit)
            .chain(model.stacks.values().map(|it| it.unit));
        let stacked = stacks.flat_map(|it| it.layers.iter().map(|layer| (it.unit, layer.table)));
        let written = model.overrides.values().map(|it| (it.unit, it.table));
        Packages {
            cx,
            compilers: owners.map(name).collect(),
            tables: stacked
                .chain(written)
                .map(|(unit, table)| (name(unit), table))
                .collect(),
            uses: FxHashMap::default(),
        }
    }

    /// Whether `user` lists `unit`, weakly or not, or lists a package that always loads it.
    fn uses(&mut self, user: UnitId, unit: UnitId) -> bool {
        let (units, builds) = (&self.cx.model.units, &self.cx.model.builds);
        let loads = |&it: &UnitId| builds.implies(units[it].present, units[unit].present);
        *self
            .uses
            .entry((user, unit))
            .or_insert_with(|| units[user].dependencies.iter().any(loads))
    }

    /// One package may declare a function and a second implement it for the first one's types.
    /// Whoever depends on the second and overrides the function means those very methods.
    fn is_implementation(&mut self, method: &Specialization, it: &Override) -> bool {
        matches!(self.cx.model.dispatch.homes[method.function], Home::Unit(_))
            && !method.is_for_own_type
            && self.uses(it.unit, method.unit)
    }

    /// A compiler's own types get into another's code only if one of them builds on the other.
    fn can_meet(&mut self, method: &Specialization, it: &Override) -> bool {
        let (cx, model) = (self.cx, self.cx.model);
        let (author, owner) = (
            model.units[method.unit].name.as_str(),
            model.tables[it.table].unit,
        );
        // Such a method is what the author's own compiler overrides.
        let is_placeholder = || {
            let mut overrides = cx.lookup.of_function(method.function).iter();
            overrides.any(|&id| is_one_package(cx, model.overrides[id].unit, method.unit))
        };
        !self.compilers.contains(author)
            || self.tables.contains(&(author, it.table))
            || self.uses(it.unit, method.unit)
            || (self.uses(method.unit, owner) && !is_placeholder())
    }
}
