//! Asks Julia, all at once, about what the definitions take from Base and the standard library.

use std::io;

use overlay_model::{Cause, Cond};

use super::targets::widened;
use crate::Installation;
use crate::conditions::Conditions;
use crate::eval::found::Found;
use crate::library::{Julia, Library, Questions};
use crate::term::Term;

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

pub fn consult(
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
    let overlays = found.overlays.iter().map(|it| &it.definition);
    for overlay in overlays.clone() {
        questions.signature(&overlay.signature);
        if let Some(widened) = widened(&overlay.signature) {
            questions.signature(&widened);
        }
    }
    for method in found.ordinary.iter().filter(|it| it.is_foreign) {
        questions.method(&method.definition.signature);
    }
    let ordinary = found.ordinary.iter().map(|it| &it.definition);
    let definitions = overlays.chain(&found.methods).chain(ordinary);
    let mut terms: Vec<Term> = definitions.map(|it| it.signature.clone()).collect();
    library.add_parents(&mut terms);
    for term in &terms {
        questions.names_in(term);
        library.vote(term);
    }
    let mut julia = julia?;
    library.learn(julia.answer(&questions, installation.cache.as_deref())?);
    let cond = conditions.installed(&julia.version, |path| library.has(path));
    Ok(Installed { cond })
}
