//! Fills the model from what evaluation found.

mod dead;
mod doubts;
mod unreached;
mod waivers;

use std::io;

use la_arena::{Arena, ArenaMap};
use rustc_hash::{FxHashMap, FxHashSet};
use semver::Version;
use smol_str::SmolStr;

use super::Installation;
use super::conditions::Conditions;
use super::eval::found::{self, Definition, DoubtKind, Found, Origin, Overlay, TableSource};
use super::library::{Calls, Julia, Library, Questions, is_standard};
use super::packages::{Package, PackageId};
use super::sources::Sources;
use super::term::{Term, last_name, root};
use overlay_model::{
    Binding, Body, Call, Callee, Cond, Domain, Extension, Function, FunctionId, Language, Layer,
    Model, Override, OverrideId, Place, Serves, Stack, Table, TableId, Ty, Unit, UnitId,
};

/// The Julia that answered, and the builds that run on it.
pub struct Installed {
    version: Version,
    cond: Cond,
}

/// Asks Julia, all at once, about what the overlays take from Base and the standard library.
pub fn consult(
    found: &Found,
    julia: io::Result<Julia>,
    installation: &Installation,
    conditions: &mut Conditions,
    library: &mut Library,
) -> io::Result<Installed> {
    let mut questions = Questions::default();
    conditions
        .names_tested()
        .iter()
        .for_each(|path| questions.name(path));
    for overlay in &found.overlays {
        questions.signature(&overlay.definition.signature);
    }
    let mut terms: Vec<Term> = (found
        .overlays
        .iter()
        .map(|it| &it.definition)
        .chain(&found.methods))
    .map(|it| it.signature.clone())
    .collect();
    library.add_parents(&mut terms);
    for term in &terms {
        questions.names_in(term);
        library.vote(term);
    }
    let julia = julia?;
    if !found.overlays.is_empty() {
        library.learn(julia.answer(&questions, installation.cache.as_deref())?);
    }
    let cond = conditions.installed(&julia.version, |path| library.has(path));
    Ok(Installed {
        version: julia.version,
        cond,
    })
}

struct Assembler<'a, 'tree> {
    packages: &'a Arena<Package>,
    sources: Sources<'tree>,
    found: &'a Found,
    conditions: Conditions,
    library: &'a Library,
    model: Model,
    units: ArenaMap<PackageId, UnitId>,
    tables: ArenaMap<found::TableId, TableId>,
    functions: FxHashMap<SmolStr, FunctionId>,
}

/// A definition with its names resolved.
struct Resolved<'a> {
    definition: &'a Definition,
    calls: Calls,
}

impl Resolved<'_> {
    fn domain(&self) -> Domain {
        Domain {
            types: self.calls.types.clone(),
            text: self.definition.text.clone(),
        }
    }
}

pub fn model(
    packages: &Arena<Package>,
    sources: Sources,
    found: &Found,
    conditions: Conditions,
    library: &Library,
    installed: io::Result<Installed>,
) -> Model {
    let mut assembler = Assembler {
        packages,
        sources,
        found,
        conditions,
        library,
        model: Model {
            language: Language::Julia,
            ..Model::default()
        },
        units: ArenaMap::new(),
        tables: ArenaMap::new(),
        functions: FxHashMap::default(),
    };
    assembler.add_units();
    assembler.add_tables();
    assembler.add_stacks();
    let overlays = assembler.add_overrides();
    let methods: Vec<Resolved> = found
        .methods
        .iter()
        .filter_map(|it| assembler.resolve(it))
        .collect();
    assembler.add_extensions(&methods);
    assembler.add_strays(&overlays, &methods, installed);
    assembler.add_doubts();
    assembler.add_unreached();
    assembler.add_waivers();
    let Assembler {
        mut model,
        conditions,
        sources,
        ..
    } = assembler;
    let (builds, namer) = conditions.finish();
    (model.builds, model.build_namer, model.files) = (builds, Some(namer), sources.into_files());
    model
}

impl<'a> Assembler<'a, '_> {
    fn add_unit(&mut self, name: &str, in_workspace: bool, julia_compat: Option<&str>) -> UnitId {
        self.model.units.alloc(Unit {
            name: name.to_owned(),
            package: name.to_owned(),
            in_workspace,
            present: self.conditions.package(julia_compat),
            dependencies: Vec::new(),
        })
    }

    fn add_units(&mut self) {
        for (id, package) in self.packages.iter() {
            let compat = package.julia_compat().filter(|_| package.is_read);
            let unit = self.add_unit(&package.name, package.in_workspace, compat);
            self.units.insert(id, unit);
        }
        for (id, package) in self.packages.iter() {
            let dependencies = package
                .dependencies
                .values()
                .flatten()
                .map(|&it| self.units[it]);
            self.model.units[self.units[id]].dependencies = dependencies.collect();
            let present = |id| self.model.units[self.units[id]].present;
            let required = package
                .dependencies
                .iter()
                .filter(|(name, _)| package.requires(name));
            for dependency in required.filter_map(|(_, it)| *it) {
                self.conditions
                    .builds
                    .require_implication(present(id), present(dependency));
            }
        }
    }

    /// The builds that have what was found at `origin`.
    fn cond(&self, origin: Origin) -> Cond {
        self.conditions.builds.and(
            self.model.units[self.units[origin.package]].present,
            origin.cond,
        )
    }

    fn add_tables(&mut self) {
        for (id, table) in self.found.tables.iter() {
            let (unit, cond) = match table.source != TableSource::Missing {
                true => (self.units[table.origin.package], self.cond(table.origin)),
                false => {
                    let unit = self.add_unit(root(&table.path), false, None);
                    (unit, self.model.units[unit].present)
                }
            };
            // Nearly every table is called `method_table`, and known by its module.
            let name = table
                .path
                .strip_suffix(".method_table")
                .unwrap_or(&table.path);
            let table = self.model.tables.alloc(Table {
                name: last_name(name).to_owned(),
                path: table.path.to_string(),
                unit,
                place: table.origin.place,
                cond,
                shared: true,
                interfaces: Vec::new(),
            });
            self.tables.insert(id, table);
        }
    }

    fn add_stacks(&mut self) {
        for stack in &self.found.stacks {
            let layers = stack.tables.iter().map(|&it| Layer {
                table: self.tables[it],
                cond: Cond::ALWAYS,
            });
            let stack = Stack {
                name: stack.name.clone(),
                path: format!("{}.{}", stack.module, stack.name),
                unit: self.units[stack.origin.package],
                place: stack.origin.place,
                cond: self.cond(stack.origin),
                layers: layers.collect(),
                serves: Serves::EveryFunction,
                lacks: Vec::new(),
                reach: Vec::new(),
                waivers: Vec::new(),
                is_complete: stack
                    .tables
                    .iter()
                    .all(|&it| self.found.tables[it].source == TableSource::Declared),
            };
            if self.conditions.builds.possible(stack.cond) {
                self.model.stacks.alloc(stack);
            }
        }
    }

    fn resolve(&self, definition: &'a Definition) -> Option<Resolved<'a>> {
        Some(Resolved {
            definition,
            calls: self.library.calls(&definition.signature)?,
        })
    }

    fn add_overrides(&mut self) -> Vec<(OverrideId, Resolved<'a>)> {
        let mut added = Vec::new();
        let mut latest: FxHashMap<(Place, found::TableId, SmolStr, Vec<Ty>), OverrideId> =
            FxHashMap::default();
        let mut excluded: Vec<Origin> = Vec::new();
        for overlay in &self.found.overlays {
            let Overlay {
                definition,
                table,
                reached,
                ..
            } = overlay;
            let (origin, cond) = (definition.origin, self.cond(definition.origin));
            if !self.conditions.builds.possible(cond) {
                excluded.push(origin);
                continue;
            }
            let Some(resolved) = self.resolve(definition) else {
                self.add_doubt(origin, &DoubtKind::Signature(definition.text.clone()));
                continue;
            };
            let key = (
                origin.place,
                *table,
                resolved.calls.function.clone(),
                resolved.calls.types.clone(),
            );
            // A wrapper that expands in different ways on different versions makes one override.
            let builds = &self.conditions.builds;
            let is_alternative = |id: &&OverrideId| {
                !builds.possible(builds.and(self.model.overrides[**id].cond, cond))
            };
            if let Some(&id) = latest.get(&key).filter(is_alternative) {
                let (either, whole) = (
                    builds.or(self.model.overrides[id].cond, cond),
                    self.cond(Origin {
                        cond: *reached,
                        ..origin
                    }),
                );
                self.model.overrides[id].cond = if builds.implies(whole, either) {
                    whole
                } else {
                    either
                };
                continue;
            }
            let id = self.add_override(overlay, &resolved, cond);
            latest.insert(key, id);
            added.push((id, resolved));
        }
        self.add_excluded(&excluded);
        added
    }

    fn add_override(&mut self, overlay: &Overlay, resolved: &Resolved, cond: Cond) -> OverrideId {
        let (origin, name) = (overlay.definition.origin, &resolved.calls.function);
        // Users know `Base.sin`, not the submodule that it happens to be defined in.
        let shown = match &overlay.definition.callee {
            Term::Outside(written) if written.paths.len() == 1 && is_standard(name) => {
                &written.paths[0]
            }
            _ => name,
        };
        let function = *self.functions.entry(name.clone()).or_insert_with(|| {
            self.model.functions.alloc(Function {
                name: shown.to_string(),
                interface: None,
                declarations: Vec::new(),
            })
        });
        let calls = overlay.recursion.map(|place| Call {
            callee: Callee::Device {
                function,
                instance: resolved.domain(),
            },
            place,
            cond: Cond::ALWAYS,
            unconditional: true,
        });
        let body = Body {
            name: name.to_string(),
            calls: Vec::from_iter(calls),
            ..Body::default()
        };
        let declaration = self.model.overrides.len() as u32;
        self.model.overrides.alloc(Override {
            function,
            domain: resolved.domain(),
            table: self.tables[overlay.table],
            unit: self.units[origin.package],
            place: origin.place,
            declaration,
            cond,
            binding: Binding::ByArguments,
            body: self.model.bodies.alloc(body),
            waivers: Vec::new(),
            written: None,
        })
    }

    /// A function's own package hides its methods on purpose, and so does a wrapper that defines
    /// a method for the host beside each overlay. A method of Base for a mutable type, such as a
    /// handle to a vendor's generator, is for the host: a kernel's arguments cannot be mutable.
    fn add_extensions(&mut self, methods: &[Resolved]) {
        let overridden: FxHashSet<Place> =
            self.model.overrides.values().map(|it| it.place).collect();
        // An overlay in an unknown table may be the one that honours a method.
        let stand_ins = self
            .found
            .tables
            .iter()
            .filter(|(_, it)| it.source == TableSource::StandIn);
        let stand_ins: FxHashSet<TableId> = stand_ins.map(|(id, _)| self.tables[id]).collect();
        let overrides = self
            .model
            .overrides
            .values()
            .filter(|it| stand_ins.contains(&it.table));
        let honoured: FxHashSet<_> = overrides.map(|it| (it.function, it.domain.key())).collect();
        for method in methods {
            let origin = method.definition.origin;
            let is_own = root(&method.calls.function) == self.packages[origin.package].name;
            let Some(&function) = self.functions.get(&method.calls.function) else {
                continue;
            };
            let is_mutable = |ty: &Ty| matches!(ty, Ty::Declared(it) if self.found.mutable_types.contains(&*it.name));
            let is_for_host =
                is_standard(&method.calls.function) && method.calls.types.iter().any(is_mutable);
            let has_overlay = overridden.contains(&origin.place)
                || honoured.contains(&(function, &method.calls.types[..]));
            if !is_own && !is_for_host && !has_overlay {
                self.model.extensions.push(Extension {
                    function,
                    domain: method.domain(),
                    method: None,
                    for_type: method.definition.text.clone(),
                    unit: self.units[origin.package],
                    place: origin.place,
                    cond: self.cond(origin),
                });
            }
        }
    }
}
