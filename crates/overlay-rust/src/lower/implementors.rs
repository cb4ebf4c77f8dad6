//! Whether a stack's type, or one of its parameters, implements a trait.
//!
//! Only a "no" is certain. The bounds of an `impl` that is found are not looked into.

use overlay_model::{Cond, Ty};

use super::Context;
use super::implementations::Implementation;
use super::impls::{self, Block, Blocks};
use super::matching::{Fit, Matcher};
use super::misfits::MisfitPass;
use super::standard::is_derivable;
use super::traits::{self, Extent, Gathering, Named};
use super::types::Environment;
use crate::items::ItemId;
use crate::text::attributes;
use crate::text::imports::Name;
use crate::text::lexer::words;

/// The builds in which, inside the `impl` of `user`, the first of `types` may implement the trait
/// with the others as its arguments.
pub fn may_implement(
    pass: &mut MisfitPass,
    user: &Implementation,
    types: &[Ty],
    of: &Named,
) -> Cond {
    let (owner, is_device) = (user.header.owner, types[0] == user.types[0]);
    let can_be_told = match of {
        Named::Interface(_) | Named::Ordinary(_) => true,
        Named::Standard(name) => is_derivable(name),
        Named::Unread => false,
    };
    let is_ours = is_device || matches!(types[0], Ty::Local(_));
    if !can_be_told || !is_ours || may_be_assumed(pass, user, &types[0], of) {
        return Cond::ALWAYS;
    }
    let cx = &mut *pass.cx;
    let mut conds = Vec::new();
    match *of {
        Named::Interface(id) if is_device => {
            return pass.implementations.may_have(cx, owner, id, types);
        }
        // Its attribute macro may write `impl`s too.
        Named::Ordinary(item) if impls::is_rewritten(&cx.items, item) => return Cond::ALWAYS,
        Named::Ordinary(item) => {
            let name = Name::from(cx.items.name(item));
            let beside_trait = impls::naming(cx, cx.items.crate_of(item), &name);
            // In the stack's own crate, those for its type are found below.
            let is_elsewhere = cx.items.crate_of(item) != cx.items.crate_of(owner);
            let is_wanted = |block: &Block| is_elsewhere || is_for_any_type(block);
            conds.push(among(cx, &beside_trait, is_wanted, &types[0], of));
        }
        Named::Standard(ref name) if is_device => conds.push(derived(cx, owner, name)),
        Named::Interface(_) | Named::Standard(_) | Named::Unread => {}
    }
    if is_device && !conds.contains(&Cond::ALWAYS) {
        let beside_type = impls::for_type(cx, owner);
        conds.push(among(cx, &beside_type, |_| true, &types[0], of));
    }
    cx.builds().any(conds)
}

/// Whether the bounds of the stack's own `impl` may give `subject` the trait.
fn may_be_assumed(pass: &mut MisfitPass, user: &Implementation, subject: &Ty, of: &Named) -> bool {
    let within = &user.header.environment;
    let extent = Extent::AllDependencies;
    let mut gathering = Gathering::new(pass.cx, pass.interfaces, subject.clone(), extent);
    for (name, bound) in &user.header.generics.bounds {
        // A name that is no parameter's is the start of a type, as in `where Cube<R>: Vote`.
        if within.get(name).unwrap_or(&user.types[0]) == subject {
            gathering.add_bound(within, bound);
        }
    }
    let assumed = gathering.finish();
    // The standard library's supertraits are not read.
    let may_imply = |it: &Named| {
        it == of
            || matches!(
                (it, of),
                (Named::Unread, _) | (Named::Standard(_), Named::Standard(_))
            )
    };
    assumed.traits.iter().any(may_imply)
        || (assumed.instances.iter()).any(|it| *of == Named::Interface(it.interface))
}

fn is_for_any_type(block: &Block) -> bool {
    let name = block.header.for_type.as_name();
    block.header.generics.names().any(|it| name == Some(it))
}

fn among(
    cx: &mut Context,
    blocks: &Blocks,
    is_wanted: impl Fn(&Block) -> bool,
    subject: &Ty,
    of: &Named,
) -> Cond {
    if !blocks.is_complete {
        return Cond::ALWAYS;
    }
    let mut conds = Vec::new();
    for block in blocks.found.iter().filter(|it| is_wanted(it)) {
        let Some(path) = &block.header.of_trait else {
            continue;
        };
        let named = traits::named(cx, block.item, path, Extent::AllDependencies);
        if named.iter().any(|it| it.0 == *of || it.0 == Named::Unread) {
            let mut within = Environment::of(cx, block.item);
            within.bind(block.header.generics.names(), (0..).map(Ty::Local));
            let pattern = cx.types().ty(&within, &block.header.for_type);
            if Matcher::default().one(&pattern, subject) != Fit::No {
                conds.push(cx.items.cond_in_crate(block.item));
            }
        }
    }
    cx.builds().any(conds)
}

fn derived(cx: &mut Context, owner: ItemId, name: &str) -> Cond {
    let text = cx.items.text(owner);
    let attributes = attributes::outer(&text, cx.items.item(owner).attributes);
    let derives = (attributes.iter())
        .filter(|it| it.name == "derive" && words(&text, it.arguments).any(|it| it == name));
    let conds = Vec::from_iter(derives.map(|it| cx.items.cfg(owner).applies(it)));
    cx.builds().any(conds)
}
