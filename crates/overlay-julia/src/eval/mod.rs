//! Works out what loading the packages would define, without running them.
//!
//! This is an abstract interpreter. It follows top-level code, macros and helper functions as far
//! as constants go, and touches nothing outside itself. What it cannot know is `Value::Unknown`.
//! Both arms of a test that depends on the build are followed, each under its path condition.
//!
//! Its phases:
//! 1. Interpret each package's entry file. `using` loads a dependency first, as in Julia.
//! 2. Interpret each extension, under the condition that its triggers are loaded.
//! 3. Call the methods by which back-ends declare their stacks.
//! 4. Keep the ordinary methods that bear on an overlay or could collide.
//!
//! Its layers, each of which uses only those before it:
//! - State: `value`, `scope`, `budget`, `flow`, `modules`, `effects`, and the result, `found`.
//! - `builtins`: Base's functions on values. They cannot run code.
//! - `interpret` runs code, and hands the definitions that it meets to `record`. Its `prelude.jl` has
//!   more of Base's functions, written in Julia.

pub mod absent;
mod aliases;
mod budget;
mod builtins;
mod effects;
mod flow;
pub mod found;
mod interpret;
mod modules;
pub mod record;
mod scope;
mod value;

use la_arena::Arena;
use overlay_model::Cond;
use overlay_model::memory::discard;

use crate::conditions::Conditions;
use crate::library::{Library, is_standard};
use crate::packages::Package;
use crate::sources::Sources;
use budget::{Budget, Result, Stop};
use builtins::{Call, Runtime};
use flow::Flow;
use found::{Found, LoadedExtension, Overlay};
use interpret::Interpreter;
use interpret::loading::{load_entry, load_package};
use interpret::unfollowed::report_stored_overlays;
use record::layouts::find_fields;
use record::ordinary::keep_methods;
use record::stacks::find_stacks;
use scope::{Binding, Context};
use value::{Function, List, Method, Value, always};

/// `on_overlays` is given each package's overlays as soon as it is loaded.
pub fn evaluate(
    packages: &Arena<Package>,
    sources: &mut Sources,
    conditions: &Conditions,
    library: &mut Library,
    mut on_overlays: impl FnMut(&[Overlay]),
) -> Found {
    let read = || packages.iter().filter(|(_, package)| package.is_read);
    let Some((first, _)) = read().next() else {
        return Found::default();
    };
    let mut extensions = Vec::new();
    for (id, package) in read() {
        let is_at_hand = |name: &String| {
            is_standard(name) || package.dependencies.get(name).is_some_and(Option::is_some)
        };
        let all = package.extensions(sources.tree).into_iter();
        let loadable = all.filter(|it| package.in_workspace || it.triggers.iter().all(is_at_hand));
        extensions.extend(loadable.map(|it| (id, it)));
    }
    let entries = read().filter_map(|(_, package)| package.entry.clone());
    let entries = entries.chain(extensions.iter().map(|(_, it)| it.entry.clone()));
    sources.prefetch(entries.collect());

    let budget = Budget::new(sources.files.values().map(|file| file.text.len()).sum());
    let flow = Flow::new(conditions, &budget);
    let mut vm = Interpreter::new(packages, sources, library, flow, first);
    for (id, _) in read() {
        let earlier = vm.found.overlays.len();
        load_package(&mut vm, id);
        on_overlays(&vm.found.overlays[earlier..]);
    }
    for (id, extension) in &extensions {
        let weak = (extension.triggers.iter()).filter(|it| !packages[*id].requires(it));
        let triggers: Vec<Cond> = weak.map(|it| conditions.trigger(it)).collect();
        let live = conditions.builds.all(triggers);
        let root = vm.modules.add_root(*id, Cond::ALWAYS);
        let earlier = vm.found.files.len();
        load_entry(&mut vm, &extension.entry, root, live);
        if !packages[*id].in_workspace {
            let triggers =
                (extension.triggers.iter()).filter_map(|it| *packages[*id].dependencies.get(it)?);
            let files = vm.found.files[earlier..].iter().filter(|it| it.1 == *id);
            let loaded = LoadedExtension {
                package: *id,
                triggers: triggers.collect(),
                files: files.map(|it| it.0).collect(),
            };
            vm.found.extensions.push(loaded);
        }
    }
    report_stored_overlays(&mut vm);
    find_stacks(&mut vm);
    keep_methods(&mut vm);
    find_fields(&mut vm);
    vm.found.modules = vm.modules.coverage();
    let found = std::mem::take(&mut vm.found);
    discard(vm);
    found
}
