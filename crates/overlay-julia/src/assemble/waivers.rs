//! Gives each comment's `allow` and `hides` to what its statement defines.

use overlay_model::{Model, Place, Refusal, Refused, Subject, Table, Waiver, WaiverId, WaiverKind};

use super::Program;
use crate::eval::absent::absent_dependencies;
use crate::sources::Sources;
use crate::syntax::WaivedName;

/// The statements that have a comment, in order of their starts.
struct Covered(Vec<Statement>);

struct Statement {
    place: Place,
    waivers: Vec<WaiverId>,
    /// The nearest of the others that it is inside.
    outer: Option<usize>,
}

impl Covered {
    fn new(mut statements: Vec<(Place, Vec<WaiverId>)>) -> Covered {
        statements.sort_by_key(|it| it.0);
        let mut covered = Covered(Vec::new());
        for (place, waivers) in statements {
            let outer = covered.around(place).next();
            covered.0.push(Statement {
                place,
                waivers,
                outer,
            });
        }
        covered
    }

    fn around(&self, place: Place) -> impl Iterator<Item = usize> {
        let earlier = self
            .0
            .partition_point(|it| (it.place.file, it.place.start) <= (place.file, place.start));
        let outward = std::iter::successors(earlier.checked_sub(1), |&at| self.0[at].outer);
        outward.filter(move |&at| self.0[at].place.contains(place))
    }

    fn waivers(&self, place: Place) -> Vec<WaiverId> {
        self.around(place)
            .flat_map(|at| self.0[at].waivers.iter().copied())
            .collect()
    }
}

pub(super) fn lower(program: &Program, sources: &Sources, model: &mut Model) {
    let is_all_read = (model.unread.iter()).all(|it| matches!(it.subject, Subject::Target(_)))
        && (program.packages.values()).all(|it| absent_dependencies(it).next().is_none());
    let mut statements = Vec::new();
    for (file, package) in program.found.files_once() {
        let unit = program.units.of_package(package);
        for directive in &sources.parsed(file).directives {
            let Some(entries) = &directive.entries else {
                model.refused.push(Refused {
                    refusal: Refusal::MalformedComment,
                    unit,
                    place: directive.comment,
                    cond: model.units[unit].present,
                    waivers: Vec::new(),
                });
                continue;
            };
            let waivers = entries.iter().map(|entry| {
                let kind = waiver_kind(entry, model);
                // The table may be in code that was not read.
                if kind == WaiverKind::Hides(Vec::new()) && is_all_read {
                    let refusal = Refusal::UnknownTable(entry.name.to_string());
                    model.refused.push(Refused {
                        refusal,
                        unit,
                        place: entry.place,
                        cond: model.units[unit].present,
                        waivers: Vec::new(),
                    });
                }
                let waiver = Waiver {
                    kind,
                    unit,
                    place: entry.place,
                    list: None,
                };
                model.waivers.alloc(waiver)
            });
            statements.push((directive.covers, waivers.collect()));
        }
    }
    let covered = Covered::new(statements);
    macro_rules! cover {
        ($($facts:expr),*) => { $($facts.for_each(|it| it.waivers = covered.waivers(it.place));)* };
    }
    cover!(model.overrides.values_mut(), model.stacks.values_mut());
    cover!(model.unread.iter_mut(), model.orphans.iter_mut());
    cover!(model.refused.iter_mut(), model.methods.all.iter_mut());
    cover!(model.dispatch.specializations.iter_mut());
}

/// A table goes by its path, by the end of it, or by its module's name.
fn waiver_kind(entry: &WaivedName, model: &Model) -> WaiverKind {
    let name = entry.name.as_str();
    if !entry.hides {
        return WaiverKind::Allow(name.replace('-', "_"));
    }
    let ending = format!(".{name}");
    let is_named = |it: &Table| it.name == name || it.path == name || it.path.ends_with(&ending);
    let tables = model.tables.iter().filter(|(_, it)| is_named(it));
    WaiverKind::Hides(tables.map(|(id, _)| id).collect())
}
