//! The ordinary methods that share their signature with another, or with one of Julia's own.

use std::io;

use la_arena::Arena;
use overlay_model::words::count;
use overlay_model::{
    BuiltInMethod, Cause, Cond, Load, Method, Model, Place, Subject, Wrapper, closure,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Program;
use super::consult::Installed;
use super::resolve::{Resolved, meanings};
use crate::eval::found::{Definition, Ordinary, Unexpanded};
use crate::library::{Fingerprinter, in_batches, is_standard};
use crate::packages::{Package, PackageId};
use crate::sources::Sources;
use crate::term::{Term, last_name, root};

pub(super) fn lower(
    program: &Program,
    sources: &Sources,
    installed: &io::Result<Installed>,
    model: &mut Model,
) {
    let mut candidates = candidates(program);
    if let Ok(julia) = installed {
        candidates.retain(|it| !may_mean_something_else(program, &it.definition, julia));
    }
    let definitions = Vec::from_iter(candidates.iter().map(|it| &it.definition));
    let meanings = meanings(program, &definitions);
    // For each signature, the first and the last definition that has it.
    let mut declarations: FxHashMap<_, (u32, u32)> = FxHashMap::default();
    for (method, meanings) in candidates.iter().zip(&meanings) {
        for Resolved { calls, .. } in meanings {
            let range = declarations.entry((&calls.function, &calls.types));
            range.or_insert((method.declaration, 0)).1 = method.declaration;
        }
    }
    for (method, meanings) in candidates.iter().zip(&meanings) {
        let origin = method.definition.origin;
        let mut built_in = None;
        if let Some(usual) = meanings
            .first()
            .filter(|_| may_overwrite_others(program.packages, method))
        {
            built_in = built_in_method(program, &method.definition, installed);
            add_unread(program, usual, installed, model);
        }
        for resolved in meanings {
            let (calls, built_in) = (&resolved.calls, built_in.take());
            let (first, last) = declarations[&(&calls.function, &calls.types)];
            if first == last && built_in.is_none() {
                continue;
            }
            model.methods.all.push(Method {
                function: calls.function.to_string(),
                name: shown_name(resolved),
                domain: resolved.domain(),
                guesses: calls.guesses.iter().map(ToString::to_string).collect(),
                declaration: method.declaration,
                maker: method.maker,
                wrapper: wrapper(method, sources),
                unit: program.units.of(origin),
                home: method.home.to_string(),
                place: first_line(origin.place, sources),
                cond: (program.conditions.builds).and(program.cond(origin), resolved.platforms),
                waivers: Vec::new(),
                built_in,
            });
        }
    }
    if let Ok(julia) = installed {
        model.methods.installed = Some(julia.cond);
        count_other_versions(program, &candidates, julia, model);
    }
    add_loads(program, model);
    let mut seen = FxHashSet::default();
    let repeated = program.found.files.iter().filter(|it| !seen.insert(**it));
    model.methods.repeated_files = repeated.map(|it| it.0).collect();
}

/// The methods of the packages that are loaded, less those that certainly have no rival.
fn candidates<'a>(program: &Program<'a>) -> Vec<&'a Ordinary> {
    let (loaded, library) = (loaded_packages(program), program.library);
    // Where there are tables, a macro call that may make overlays has a finding of its own.
    let unread = (program.found.unread.iter()).filter(|_| !program.found.tables.is_empty());
    let suspects = FxHashSet::from_iter(unread.map(|it| it.0.place));
    let may_be_overlay = |method: &Ordinary| {
        let is_suspect = |it: &Unexpanded| {
            !it.is_in_file
                && (suspects.contains(&it.place)
                    || !it.place.contains(method.definition.origin.place))
        };
        !suspects.is_empty() && method.under.as_ref().is_some_and(is_suspect)
    };
    let all = (program.found.ordinary.iter())
        .filter(|it| !may_be_overlay(it))
        .filter(|it| loaded.contains(&it.definition.origin.package));
    let all = in_batches(
        &Vec::from_iter(all),
        || Fingerprinter::new(library),
        |fingerprinter, &it| Some((it, fingerprinter.of(&it.definition.signature)?)),
    );
    let mut counts: FxHashMap<u64, u32> = FxHashMap::default();
    for (_, fingerprint) in all.iter().flatten() {
        *counts.entry(*fingerprint).or_default() += 1;
    }
    let kept = all.into_iter().flatten().filter(|(method, fingerprint)| {
        counts[fingerprint] > 1 || may_overwrite_others(program.packages, method)
    });
    kept.map(|it| it.0).collect()
}

/// Whether it is only for other versions of Julia, and names a function that the installed one
/// knows by another name. `redirect_stdin` and `redirect_stdout` have had one type only since 1.7.
fn may_mean_something_else(program: &Program, method: &Definition, julia: &Installed) -> bool {
    let is_of_alias = |term: &Term| {
        if let Term::TypeOf(value) = term
            && let Term::Outside(name) = &**value
            && let Some(Term::Function(path)) = program.library.resolve(value)
        {
            return last_name(&path) != name.name();
        }
        false
    };
    let builds = &program.conditions.builds;
    method.origin.cond != Cond::ALWAYS
        && method.signature.contains(&is_of_alias)
        && !builds.possible(builds.and(method.origin.cond, julia.cond))
}

/// Whether it is for the workspace to answer for an overwrite of a method that is not at hand.
pub(super) fn may_overwrite_others(packages: &Arena<Package>, method: &Ordinary) -> bool {
    method.is_foreign
        && method.under.is_none()
        && packages[method.definition.origin.package].in_workspace
}

/// Only the installed Julia's methods are known.
fn count_other_versions(
    program: &Program,
    methods: &[&Ordinary],
    julia: &Installed,
    model: &mut Model,
) {
    let builds = &program.conditions.builds;
    let is_for_others = |it: &&&Ordinary| {
        let cond = program.cond(it.definition.origin);
        may_overwrite_others(program.packages, it)
            && program.library.was_asked_about(&it.definition.signature)
            && builds.possible(cond)
            && !builds.possible(builds.and(cond, julia.cond))
    };
    if let others @ 1.. = methods.iter().filter(is_for_others).count() {
        let methods = count(others, "method");
        let remark = format!("not compared with Base's own: {methods} for other versions of Julia");
        model.remarks.push(remark);
    }
}

/// Two calls are alike if the same text stands before the method, as in `@kernel function`.
fn wrapper(method: &Ordinary, sources: &Sources) -> Option<Wrapper> {
    let (call, place) = (method.under.as_ref()?, method.definition.origin.place);
    // Another macro may have put the method into this one's call.
    let before = match call.place.contains(place) {
        true => sources.text(Place {
            end: place.start,
            ..call.place
        }),
        false => "",
    };
    let words = before.split_whitespace().filter(|it| *it != "function");
    let is_in_block = call.is_in_file || before.contains('\n');
    Some(Wrapper {
        name: call.name.to_string(),
        place: call.place,
        words: (!is_in_block).then(|| Vec::from_iter(words).join(" ")),
        is_around_include: call.is_in_file,
    })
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
        let listed = packages[id].dependencies_at_hand();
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
