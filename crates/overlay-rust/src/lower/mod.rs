//! Lowering: resolves the declarations that were discovered, and enters them in the model.
//!
//! It is a series of passes over one [`Context`]. Each pass gives a result that later ones read,
//! and each kind of declaration refers only to the kinds before it.

mod audience;
mod bodies;
mod calls;
mod context;
mod devices;
mod extensions;
mod finish;
mod hand_written;
mod headers;
mod implementations;
mod implementors;
mod impls;
mod imports;
mod indirect;
mod interfaces;
mod job;
mod matching;
mod members;
mod misfits;
mod names;
mod overrides;
mod parse;
mod reach;
mod setting;
mod spelling;
mod stacks;
mod standard;
mod statics;
mod tables;
mod traits;
mod types;
mod unknown;
mod unknown_functions;
mod waivers;
mod walk;

use overlay_model::Model;

use crate::discover::Discovered;
use crate::items::Items;
use crate::resolve::Resolutions;
use bodies::Bodies;
use context::Context;
use interfaces::Interfaces;
use tables::Tables;

pub fn lower(items: Items, resolutions: Resolutions, found: Discovered) -> miette::Result<Model> {
    let (mut cx, mut bodies) = (Context::new(items, resolutions), Bodies::default());
    let parsed = parse::parse(&mut cx, found.sites.clone());
    let interfaces = Interfaces::declare(&mut cx, parsed.interfaces);
    let tables = Tables::declare(&mut cx, parsed.tables);
    let stacks = stacks::lower(&mut cx, &interfaces, parsed.stacks, parsed.stack_impls);
    interfaces.define(&mut cx, &stacks.lacking_interfaces, &mut bodies);
    let pass = overrides::OverridePass::new(&mut cx, &interfaces, &tables, &stacks, &mut bodies);
    let (guests, demands) = pass.run(parsed.overrides);
    bodies.lower(&mut cx, &interfaces, &stacks);
    misfits::lower(&mut cx, &interfaces, &stacks.implementations, &demands);
    hand_written::check(&mut cx, &found.sites);
    audience::lower(&mut cx, &tables);
    reach::lower(&mut cx, &stacks.crates, &guests);
    imports::lower(&mut cx, &found.sites);
    finish::finish(cx, found)
}
