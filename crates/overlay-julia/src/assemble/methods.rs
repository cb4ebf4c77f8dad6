//! The ordinary methods that share their signature with another, or with one of Julia's own.

use std::io;

use overlay_model::{BuiltInMethod, Cause, Cond, Load, Method, Model, Place, Subject, closure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Program;
use super::consult::Installed;
use super::resolve::Resolved;
use crate::eval::found::{Definition, Ordinary};
use crate::library::{Converter, is_standard};
use crate::packages::PackageId;
use crate::sources::Sources;
use crate::term::{Term, last_name, root};

pub(super) fn lower(
    program: &Program,
    sources: &Sources,
    installed: &io::Result<Installed>,
    model: &mut Model,
) {
    let loaded = loaded_packages(program);
    let candidates = program.found.ordinary.iter();
    let candidates = candidates.filter(|it| loaded.contains(&it.definition.origin.package));
    let mut converter = Converter::new(program.library);
    let resolved: Vec<(&Ordinary, Resolved)> = candidates
        .filter_map(|it| {
            Some((
                it,
                Resolved {
                    definition: &it.definition,
                    calls: converter.calls(&it.definition.signature)?,
                    platforms: Cond::ALWAYS,
                },
            ))
        })
        .collect();
    let mut declarations: FxHashMap<_, (u32, u32)> = FxHashMap::default();
    for (method, Resolved { calls, .. }) in &resolved {
        let range = declarations.entry((&calls.function, &calls.types));
        range.or_insert((method.declaration, 0)).1 = method.declaration;
    }
    for (method, resolved) in &resolved {
        let (calls, origin) = (&resolved.calls, method.definition.origin);
        let is_ours = program.packages[origin.package].in_workspace;
        let mut built_in = None;
        if is_ours && method.is_foreign {
            built_in = built_in_method(program, &method.definition, installed);
            add_unread(program, resolved, installed, model);
        }
        let (first, last) = declarations[&(&calls.function, &calls.types)];
        if first != last || built_in.is_some() {
            model.methods.all.push(Method {
                function: calls.function.to_string(),
                name: shown_name(resolved),
                domain: resolved.domain(),
                guesses: calls.guesses.iter().map(ToString::to_string).collect(),
                declaration: method.declaration,
                maker: method.maker,
                unit: program.units.of(origin),
                home: method.home.to_string(),
                place: first_line(origin.place, sources),
                cond: program.cond(origin),
                waivers: Vec::new(),
                built_in,
            });
        }
    }
    add_loads(program, model);
    let mut seen = FxHashSet::default();
    let repeated = program.found.files.iter().filter(|it| !seen.insert(**it));
    model.methods.repeated_files = repeated.map(|it| it.0).collect();
}

/// The workspace and what it loads. An environment is there to load all that it lists, and a
/// package's extensions wait for someone else to load their triggers.
fn loaded_packages(program: &Program) -> FxHashSet<PackageId> {
    let ours = program.packages.iter().filter(|(_, it)| it.in_workspace);
    closure(ours.map(|(id, _)| id), |id| {
        let package = &program.packages[id];
        let dependencies = package.dependencies.iter().filter_map(|(name, &it)| {
            let is_idle = package.is_read && package.entry.is_some() && package.requires(name);
            it.filter(|&it| !is_idle || program.found.loads.contains_key(&(id, it)))
        });
        dependencies.collect::<Vec<_>>()
    })
}

fn add_loads(program: &Program, model: &mut Model) {
    let units: FxHashSet<_> = model.methods.all.iter().map(|it| it.unit).collect();
    let has_methods = |id| units.contains(&program.units.of_package(id));
    let (packages, loads) = (program.packages, &program.found.loads);
    let loaded_by = |id: PackageId| {
        let listed = packages[id].dependencies.values().flatten().copied();
        listed.filter(move |&it| !packages[id].is_read || loads.contains_key(&(id, it)))
    };
    for (id, package) in packages.iter().filter(|(id, _)| has_methods(*id)) {
        let required = (package.dependencies.iter()).filter(|(name, _)| package.requires(name));
        for dependency in required.filter_map(|(_, it)| it.filter(|&it| has_methods(it))) {
            let others = loaded_by(id).filter(|&it| it != dependency);
            if !closure(others, loaded_by).contains(&dependency) {
                model.methods.loads.push(Load {
                    unit: program.units.of_package(id),
                    dependency: program.units.of_package(dependency),
                    cond: loads.get(&(id, dependency)).map_or(Cond::NEVER, |it| *it),
                });
            }
        }
    }
}

fn built_in_method(
    program: &Program,
    definition: &Definition,
    installed: &io::Result<Installed>,
) -> Option<BuiltInMethod> {
    let method = program.library.standard_method(&definition.signature)?;
    // A checkout of a standard library replaces the installed one.
    let is_replaced =
        |name: &str| (program.packages.values()).any(|it| it.is_read && it.name == name);
    let julia = installed
        .as_ref()
        .ok()
        .filter(|_| !is_replaced(&method.library))?;
    Some(BuiltInMethod {
        library: method.library.clone(),
        location: format!("{}:{}", method.file, method.line),
        cond: julia.cond,
    })
}

/// Says so if the methods that a foreign one could overwrite are not known. An extension's trigger
/// is never installed with the package, so there is nothing to ask for in its case.
fn add_unread(
    program: &Program,
    method: &Resolved,
    installed: &io::Result<Installed>,
    model: &mut Model,
) {
    let (library, origin) = (program.library, method.definition.origin);
    let package = &program.packages[origin.package];
    let (mut absent, mut is_standard_only) = (Vec::new(), true);
    let mut may_be_ours = false;
    method.definition.signature.visit(&mut |term| match term {
        Term::Outside(name) if library.meaning(name).is_none() => {
            let homes: Vec<&str> = library.open_paths(name).map(|it| root(it)).collect();
            let is_absent = |it: &&str| {
                package.requires(it)
                    && package.dependencies[*it].is_none()
                    && !is_standard(it)
                    && !it.ends_with("_jll")
            };
            absent.extend(homes.iter().copied().filter(is_absent));
            let is_optional =
                |it: &&str| package.dependencies.contains_key(*it) && !package.requires(it);
            may_be_ours |= homes.is_empty() || homes.iter().any(is_optional);
            is_standard_only &= homes.iter().all(|it| is_standard(it));
        }
        Term::Function(path) | Term::Declared(path, _) | Term::Unseen(path, _) => {
            is_standard_only &= is_standard(path);
            may_be_ours |= root(path) == package.name;
        }
        _ => {}
    });
    absent.sort_unstable();
    absent.dedup();
    let cause = match installed {
        _ if may_be_ours => return,
        _ if !absent.is_empty() => Cause::Absent {
            packages: absent.into_iter().map(String::from).collect(),
            detail: None,
        },
        Err(error) if is_standard_only => super::consult::unasked(error),
        _ => return,
    };
    let name = format!("{}{}", shown_name(method), method.definition.text);
    model
        .unread
        .push(program.unread(origin, Subject::Method(name), cause));
}

fn shown_name(method: &Resolved) -> String {
    let function = &method.calls.function;
    match &method.definition.callee {
        // Users know `Base.sin`, not the submodule that it happens to be defined in.
        Term::Outside(written) if written.paths.len() == 1 => written.paths[0].to_string(),
        Term::Outside(written) if method.calls.is_unseen => written.name().to_owned(),
        _ if function.contains(".#") => last_name(function).to_owned(),
        _ => function.to_string(),
    }
}

/// A `struct` or a macro's call is labelled where it starts.
fn first_line(place: Place, sources: &Sources) -> Place {
    let line = sources.text(place).lines().next().unwrap_or_default();
    Place {
        end: place.start + line.len() as u32,
        ..place
    }
}
