//! The imports that edits leave unused, of which rustc would warn.

use rustc_hash::FxHashMap;

use super::patch::Patch;
use crate::workspace::Workspace;
use overlay_lints::Edit;
use overlay_model::{ImportUse, Place, Removal};

#[derive(Default)]
pub(super) struct LeftUnused {
    /// The edits that remove an import which is certainly unused afterwards, by its statement.
    pub removals: FxHashMap<Place, Vec<Edit>>,
    /// The changed paths after which an import may be unused, or is in some builds only, with the
    /// reason to decline.
    pub doubtful: Vec<(Place, &'static str)>,
}

const UNUSED: &str = "the change may leave an import unused, which other code may still need";
const UNLOADED: &str =
    "the change would remove the last mention of a crate, which would then not be linked";

pub(super) fn left_unused(workspace: &Workspace, patch: &Patch) -> LeftUnused {
    let (model, mut found) = (&workspace.model, LeftUnused::default());
    for import in &model.imports {
        let (lost, kept): (Vec<&ImportUse>, Vec<_>) = import
            .uses
            .iter()
            .partition(|it| patch.changes(model, it.place));
        let then = model.builds.any(lost.iter().map(|it| it.cond));
        let now = (model.builds).any(kept.iter().filter(|it| it.is_certain).map(|it| it.cond));
        if model.builds.implies(then, now) {
            continue;
        }
        let removal = import.removal.filter(|it| {
            // Two removals from one statement could leave its braces empty.
            kept.is_empty()
                && workspace.may_change(it.statement.file)
                && !found.removals.contains_key(&it.statement)
        });
        let edits = removal.and_then(|Removal { statement, entry }| {
            let text = &model.files[statement.file].text;
            Some((
                statement,
                match entry {
                    Some(entry) => Edit::removing_entry(text, entry)?,
                    None => Edit::removing(text, statement),
                },
            ))
        });
        let reason = if import.is_dependency {
            UNLOADED
        } else {
            UNUSED
        };
        match edits {
            Some(edits) => found.removals.extend([edits]),
            None => found
                .doubtful
                .extend(lost.iter().map(|it| (it.place, reason))),
        }
    }
    found
}
