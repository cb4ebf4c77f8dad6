//! Functions against stacks: what runs, what that wraps and what it hides.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use overlay_model::words;
use overlay_model::{
    Chain, Cond, Domain, FunctionId, InterfaceId, Link, Lookup, Model, OverrideId, Place, Serves,
    StackId, TableId, Ty,
};

pub(super) struct Grid<'m> {
    pub model: &'m Model,
    pub stacks: Vec<StackId>,
    pub rows: Vec<Row<'m>>,
    /// Each distinct cell, once.
    pub cells: IndexSet<Cell, FxBuildHasher>,
}

pub(super) struct Row<'m> {
    pub function: FunctionId,
    pub instance: &'m Domain,
    /// For each stack, an index into the grid's cells.
    pub cells: Vec<usize>,
}

/// One outcome for each body that wins in some build; none if the stack lacks the interface.
pub(super) type Cell = Vec<Outcome>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Outcome {
    pub winner: Step,
    /// What `Next` leads to, highest first.
    pub wraps: Vec<Step>,
    pub hides: Vec<Step>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub body: Body,
    /// A build in which it is so, unless it always is.
    pub build: Option<Rc<str>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Body {
    Override(OverrideId),
    Base,
    Missing,
}

/// Every function and instance that one of `stacks` serves, interface by interface.
pub(super) fn rows<'m>(model: &'m Model, stacks: &[StackId]) -> Vec<Row<'m>> {
    let stacks = || stacks.iter().map(|&id| &model.stacks[id]);
    let mut seen = FxHashSet::default();
    let implemented = (stacks().flat_map(|it| it.implemented()))
        .filter(|it| seen.insert((it.interface, it.instance.key())))
        .flat_map(|it| {
            let functions = model.interfaces[it.interface].functions.iter();
            functions.map(|&function| (function, &it.instance))
        });
    let tables_for_all: FxHashSet<TableId> = (stacks()
        .filter(|it| matches!(it.serves, Serves::EveryFunction)))
    .flat_map(|it| it.layers.iter().map(|layer| layer.table))
    .collect();
    let mut seen = FxHashSet::default();
    let overridden = (model.overrides.values())
        .filter(|it| {
            tables_for_all.contains(&it.table) && seen.insert((it.function, it.domain.key()))
        })
        .map(|it| (it.function, &it.domain));
    let mut rows: Vec<Row> = (implemented.chain(overridden))
        .map(|(function, instance)| Row {
            function,
            instance,
            cells: Vec::new(),
        })
        .collect();
    rows.sort_by_key(|row| {
        let function = &model.functions[row.function];
        let interface = (function.interface).map(|id| (&model.interfaces[id].path, id));
        (interface, &function.name, &row.instance.text)
    });
    rows
}

impl<'m> Row<'m> {
    pub fn name(&self, model: &Model) -> String {
        words::call(model, self.function, self.instance)
    }

    pub fn interface(&self, model: &'m Model) -> Option<&'m str> {
        Some(&model.interfaces[model.functions[self.function].interface?].path)
    }

    pub fn place(&self, model: &Model, body: Body) -> Option<Place> {
        let mut declarations = model.functions[self.function].declarations.iter();
        match body {
            Body::Override(id) => Some(model.overrides[id].place),
            Body::Base => Some(declarations.find(|it| it.body.is_some())?.place),
            Body::Missing => None,
        }
    }
}

impl<'m> Grid<'m> {
    pub fn new(model: &'m Model, stacks: Vec<StackId>, mut rows: Vec<Row<'m>>) -> Self {
        let lookup = Lookup::new(model);
        let mut cells = IndexSet::default();
        let mut namer = Namer {
            model,
            known: FxHashMap::default(),
        };
        for &id in &stacks {
            let stack = &model.stacks[id];
            let mut served: FxHashMap<(InterfaceId, &[Ty]), Cond> = FxHashMap::default();
            for it in stack.implemented() {
                let cond = served
                    .entry((it.interface, it.instance.key()))
                    .or_insert(it.cond);
                *cond = model.builds.or(*cond, it.cond);
            }
            let mut simplified = FxHashMap::default();
            // Most of a column is functions that none of the stack's tables has.
            let mut untouched = FxHashMap::default();
            for row in &mut rows {
                let function = &model.functions[row.function];
                let served = match function
                    .interface
                    .filter(|_| !matches!(stack.serves, Serves::EveryFunction))
                {
                    Some(id) => *served
                        .get(&(id, row.instance.key()))
                        .unwrap_or(&Cond::NEVER),
                    None => Cond::ALWAYS,
                };
                let chain = lookup.simplified_chain(id, row.function, row.instance);
                let (declared, base) = declared(model, row.function);
                let [served, declared, base] = [served, declared, base].map(|cond| {
                    *simplified
                        .entry(cond)
                        .or_insert_with(|| lookup.simplify(id, cond))
                });
                let declared = (declared, base);
                let mut add = || {
                    cells
                        .insert_full(namer.cell(stack.cond, served, declared, &chain))
                        .0
                };
                row.cells.push(match chain.links[..] {
                    [] => *untouched.entry((served, declared)).or_insert_with(add),
                    _ => add(),
                });
            }
        }
        Grid {
            model,
            stacks,
            rows,
            cells,
        }
    }

    /// Leaves the rows in which not all stacks run the same bodies in the same builds.
    pub fn keep_differences(&mut self) {
        let running = |cell: usize| self.cells[cell].iter().map(|it| (&it.winner, &it.wraps));
        let differs = |row: &Row| {
            row.cells
                .iter()
                .any(|&it| running(it).ne(running(row.cells[0])))
        };
        self.rows.retain(differs);
    }
}

/// The builds in which a function is declared, and those in which it has a base definition.
fn declared(model: &Model, function: FunctionId) -> (Cond, Cond) {
    let builds = &model.builds;
    match &model.functions[function].declarations[..] {
        [] => (Cond::ALWAYS, Cond::ALWAYS),
        all => all
            .iter()
            .fold((Cond::NEVER, Cond::NEVER), |(any, with_base), it| {
                let this = if it.body.is_some() {
                    it.cond
                } else {
                    Cond::NEVER
                };
                (builds.or(any, it.cond), builds.or(with_base, this))
            }),
    }
}

/// Turns conditions into cells, asking once about each.
struct Namer<'m> {
    model: &'m Model,
    /// By what is given and what is asked: `None` if that never holds, and else [`Step::build`].
    known: FxHashMap<(Cond, Cond), Option<Option<Rc<str>>>>,
}

impl Namer<'_> {
    fn cell(
        &mut self,
        stack: Cond,
        served: Cond,
        (declared, base): (Cond, Cond),
        chain: &Chain,
    ) -> Cell {
        let (model, builds) = (self.model, &self.model.builds);
        let served = builds.and(served, declared);
        let bottom = |cond| {
            [(Body::Base, base), (Body::Missing, !base)]
                .map(|(body, it)| (body, builds.and(cond, it)))
        };
        let mut outcomes = Vec::new();
        let mut unanswered = served;
        for link in &chain.links {
            let wins = builds.and(served, link.wins);
            if let Some(winner) = self.step(stack, (Body::Override(link.id), wins)) {
                let given = builds.and(stack, wins);
                let mut step = |(body, cond)| match cond {
                    _ if cond == wins => Some(Step { body, build: None }),
                    _ if cond == !wins => None,
                    _ => self.step(given, (body, cond)),
                };
                let below = chain.links[link.below..].iter();
                let wraps = (below.clone().map(|it| (Body::Override(it.id), it.runs)))
                    .chain(bottom(chain.base_runs));
                // That a table's specific override beats its general one is no news.
                let table = |it: &Link| model.overrides[it.id].table;
                let below = below.filter(|it| !it.general || table(it) != table(link));
                let hides =
                    below.map(|it| (Body::Override(it.id), builds.and(it.present, !it.runs)));
                outcomes.push(Outcome {
                    winner,
                    wraps: wraps.filter_map(&mut step).collect(),
                    hides: hides.filter_map(step).collect(),
                });
            }
            unanswered = builds.and(unanswered, !link.present);
        }
        let winners = bottom(unanswered)
            .into_iter()
            .filter_map(|it| self.step(stack, it));
        outcomes.extend(winners.map(|winner| Outcome {
            winner,
            wraps: Vec::new(),
            hides: Vec::new(),
        }));
        outcomes
    }

    fn step(&mut self, given: Cond, (body, cond): (Body, Cond)) -> Option<Step> {
        let (builds, namer) = (&self.model.builds, &self.model.build_namer);
        let build = self.known.entry((given, cond)).or_insert_with(|| {
            if cond == Cond::NEVER {
                return None;
            }
            if builds.implies(given, cond) {
                return Some(None);
            }
            let both = Some(builds.and(given, cond)).filter(|&it| builds.possible(it))?;
            let brief = namer.as_ref().and_then(|namer| namer.brief(builds, both));
            Some(Some(brief.as_deref().unwrap_or("some builds").into()))
        });
        build.clone().map(|build| Step { body, build })
    }
}
