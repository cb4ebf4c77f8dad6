//! `invalid-declaration`: what the macros would reject, in their words.

use super::{Context, Finding};
use overlay_model::Lint;

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    cx.problems(Lint::InvalidDeclaration)
}
