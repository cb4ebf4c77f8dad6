//! Asks Julia about what the definitions take from Base and the standard library.

use std::io;

use la_arena::Arena;
use overlay_model::{Cause, Cond};
use rustc_hash::FxHashMap;

use super::methods::may_overwrite_others;
use super::targets::widened;
use crate::Installation;
use crate::conditions::Conditions;
use crate::eval::found::{Found, Overlay};
use crate::library::{Julia, Library, Questions};
use crate::packages::Package;
use crate::term::{Outside, Term};

/// The builds that run on the Julia that answered.
pub struct Installed {
    pub cond: Cond,
}

/// Why a question for Julia stayed open.
pub(super) fn unasked(error: &io::Error) -> Cause {
    Cause::Unasked(match error.kind() {
        io::ErrorKind::NotFound => "`julia` is not installed".to_owned(),
        _ => format!("`julia` failed ({error})"),
    })
}

pub fn ask_about_overlays(overlays: &[Overlay], questions: &mut Questions) {
    for signature in overlays.iter().map(|it| &it.definition.signature) {
        questions.signature(signature);
        if let Some(widened) = widened(signature) {
            questions.signature(&widened);
        }
    }
}

pub fn consult(
    packages: &Arena<Package>,
    found: &Found,
    julia: io::Result<Julia>,
    installation: &Installation,
    conditions: &Conditions,
    library: &mut Library,
) -> io::Result<Installed> {
    let mut questions = Questions::default();
    for path in conditions.names_tested() {
        questions.name(&path);
    }
    ask_about_overlays(&found.overlays, &mut questions);
    for method in (found.ordinary.iter()).filter(|it| may_overwrite_others(packages, it)) {
        questions.method(&method.definition.signature);
    }
    let overlays = found.overlays.iter().map(|it| &it.definition);
    let ordinary = found.ordinary.iter().map(|it| &it.definition);
    let definitions = overlays.chain(&found.methods).chain(ordinary);
    let signatures = definitions.map(|it| &it.signature);
    let ancestors = library.ancestors(signatures.clone());
    let mut uses: FxHashMap<&Outside, u64> = FxHashMap::default();
    for term in signatures.chain(&ancestors) {
        term.visit(&mut |it| {
            if let Term::Outside(name) = it {
                *uses.entry(name).or_default() += 1;
            }
        });
    }
    let mut uses = Vec::from_iter(uses);
    uses.sort_unstable();
    for (name, count) in uses {
        questions.outside(name);
        library.vote(name, count);
    }
    let mut julia = julia?;
    library.learn(julia.answer(&questions, installation.cache.as_deref())?);
    let cond = conditions.installed(&julia.version, |path| library.has(path));
    Ok(Installed { cond })
}
