//! Keeps what could not be read, until lowering enters it in the model as [`Unread`] facts.
//!
//! [`Unread`]: overlay_model::Unread

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use miette::Diagnostic;
use overlay_cargo::{CrateId, PackageId};
use overlay_model::{Cause, Cond, Place, Subject};
use thiserror::Error;

use super::{Chunk, ChunkId, ItemId, Items};
use crate::text::{Span, SyntaxError};

/// A file of the workspace that the system refused to read. It ends the run.
#[derive(Debug, Diagnostic, Error)]
#[error("could not read `{}`", path.display())]
pub struct Unreadable {
    path: PathBuf,
    #[source]
    cause: io::Error,
}

pub struct Fact {
    pub subject: Subject,
    pub cause: Cause,
    pub krate: CrateId,
    pub place: Place,
    /// Relative to the crate.
    pub cond: Cond,
    /// Whether it could change a verdict even if its crate turns out not to use the attributes.
    pub matters_anywhere: bool,
}

impl Fact {
    pub fn always_matters(&mut self) -> &mut Fact {
        self.matters_anywhere = true;
        self
    }

    /// Whether text that is there to be read is at fault, so that an edit can mend it.
    pub fn is_broken_text(&self) -> bool {
        matches!(self.subject, Subject::PartOfFile | Subject::PartOfExpansion)
            || matches!(self.cause, Cause::Io(_))
    }
}

#[derive(Default)]
pub struct Log {
    pub facts: Vec<Fact>,
    pub failure: Option<Unreadable>,
}

/// What was not read, and why.
pub type What = (Subject, Cause);

impl Log {
    pub fn add(&mut self, krate: CrateId, place: Place, cond: Cond, what: What) -> &mut Fact {
        self.facts.push_mut(Fact {
            subject: what.0,
            cause: what.1,
            krate,
            place,
            cond,
            matters_anywhere: false,
        })
    }
}

pub fn limit(amount: String) -> Cause {
    Cause::Limit(format!("the limit of {amount}"))
}

pub fn absent(package: &str, detail: &str) -> Cause {
    Cause::Absent {
        packages: vec![package.into()],
        detail: Some(detail.into()),
    }
}

/// Records `place` as unread in the builds that have the item `id`.
pub fn at<'a>(items: &'a mut Items, id: ItemId, place: Place, what: What) -> &'a mut Fact {
    let (krate, cond) = (items.crate_of(id), items.cond_in_crate(id));
    items.unread.add(krate, place, cond, what)
}

pub fn at_name<'a>(items: &'a mut Items, id: ItemId, what: What) -> &'a mut Fact {
    at(items, id, items.name_place(id), what)
}

pub fn syntax_error<'a>(items: &'a mut Items, id: ChunkId, error: &SyntaxError) -> &'a mut Fact {
    let Chunk { source, cond, .. } = items.chunks[id];
    let scope = &items.scopes[items.chunks[id].scope];
    let subject = match items.sources.is_file(source) {
        true => Subject::PartOfFile,
        false => Subject::PartOfExpansion,
    };
    let what = (subject, Cause::Syntax(error.message.clone()));
    let place = items.sources.place(source, error.span);
    let cond = items.builds().and(scope.cond, cond);
    items.unread.add(scope.krate, place, cond, what)
}

/// Records that the file at `path`, which `place` names, could not be opened.
pub(super) fn file_error(
    items: &mut Items,
    krate: CrateId,
    place: Place,
    cond: Cond,
    path: &Path,
    error: io::Error,
) {
    let package = items.project.package(items.project.krate(krate).package);
    let cause = match error.kind() {
        ErrorKind::NotFound => Cause::NoSuchFile,
        ErrorKind::InvalidData | ErrorKind::FileTooLarge => Cause::Io(error.to_string()),
        _ if !package.is_member => Cause::Io(error.to_string()),
        _ => {
            let (path, cause) = (path.to_owned(), error);
            items
                .unread
                .failure
                .get_or_insert(Unreadable { path, cause });
            return;
        }
    };
    let what = (Subject::File(items.shown(path)), cause);
    let fact = items.unread.add(krate, place, cond, what);
    fact.matters_anywhere = fact.is_broken_text();
}

pub fn manifest_place(items: &mut Items, package: PackageId, span: Span) -> Option<Place> {
    let manifest = &items.project.package(package).manifest;
    let source = items.sources.open(manifest, &items.survey, items.tree);
    Some(items.sources.place(source.ok()?, span))
}
