//! The texts that items are read from, files and macro expansions, and the way back to places.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;

use la_arena::{Arena, Idx};
use rustc_hash::{FxHashMap, FxHashSet};

use super::expand::{Expansion, Side};
use super::limits;
use super::survey::Survey;
use super::text::outline::{Outline, Surroundings, outline};
use super::text::{self, Span};
use overlay_model::tree::Tree;
use overlay_model::{File, FileId, Place};

pub type SourceId = Idx<Source>;

pub struct Source {
    pub text: Arc<String>,
    pub origin: Origin,
}

pub enum Origin {
    File {
        file: FileId,
        surveyed: Option<usize>,
    },
    Expansion {
        expansion: Expansion,
        definition: SourceId,
        call: SourceId,
        outermost: Place,
    },
}

#[derive(Default)]
pub struct Sources {
    pub files: Arena<File>,
    /// Those that define a macro which was expanded, in a package that is no member.
    pub of_dependencies: FxHashSet<FileId>,
    sources: Arena<Source>,
    by_path: FxHashMap<OsString, SourceId>,
    outlines: FxHashMap<SourceId, Arc<Outline>>,
}

impl std::ops::Index<SourceId> for Sources {
    type Output = Source;

    fn index(&self, id: SourceId) -> &Source {
        &self.sources[id]
    }
}

impl Sources {
    pub fn open(&mut self, path: &Path, survey: &Survey, tree: &Tree) -> io::Result<SourceId> {
        if let Some(&source) = self.by_path.get(path.as_os_str()) {
            return Ok(source);
        }
        let surveyed = survey
            .find(path)
            .filter(|&index| survey.files[index].text.is_some());
        let text = match surveyed.and_then(|index| survey.files[index].text.clone()) {
            Some(text) => text,
            None => Arc::new(tree.read(path)?),
        };
        let file = self.files.alloc(File {
            path: path.to_owned(),
            text: text.clone(),
        });
        let source = self.sources.alloc(Source {
            text,
            origin: Origin::File { file, surveyed },
        });
        self.by_path.insert(path.into(), source);
        self.outlines.extend(
            surveyed.and_then(|index| Some((source, survey.files[index].outline.clone()?))),
        );
        Ok(source)
    }

    pub fn add_expansion(
        &mut self,
        mut expansion: Expansion,
        definition: SourceId,
        call: SourceId,
        name: Span,
    ) -> SourceId {
        let text = Arc::new(std::mem::take(&mut expansion.text));
        let outermost = self.place(call, name);
        self.sources.alloc(Source {
            text,
            origin: Origin::Expansion {
                expansion,
                definition,
                call,
                outermost,
            },
        })
    }

    /// The outline of a whole file.
    pub fn outline(&mut self, source: SourceId) -> Arc<Outline> {
        let text = &self.sources[source].text;
        let read = || Arc::new(outline(text, text::code(text), Surroundings::Module));
        self.outlines.entry(source).or_insert_with(read).clone()
    }

    /// The file that `source` is, or whose macro call it comes from.
    pub fn path(&self, source: SourceId) -> &Path {
        &self.files[self.place(source, Span::default()).file].path
    }

    pub fn is_file(&self, source: SourceId) -> bool {
        matches!(self[source].origin, Origin::File { .. })
    }

    /// Where a finding about `span` points: for generated text, at the outermost macro call.
    pub fn place(&self, source: SourceId, span: Span) -> Place {
        match self[source].origin {
            Origin::File { file, .. } => Place {
                file,
                start: span.start,
                end: span.end,
            },
            Origin::Expansion { outermost, .. } => outermost,
        }
    }

    /// Where the name at `span` was typed, if a macro has put it there. Of a name that was put
    /// together, this is the first part that the outermost call was given, or else the first part.
    pub fn naming_place(&self, source: SourceId, span: Span) -> Option<Place> {
        let (mut pending, mut first) = (vec![(source, span, true)], None);
        // Each level of macros may double the parts, and an early one is nearly always the best.
        for _ in 0..4 * limits::RECURSION {
            let Some((from, span, is_given)) = pending.pop() else {
                break;
            };
            match &self[from].origin {
                Origin::File { .. } if from == source => return None,
                Origin::File { .. } if is_given => return Some(self.place(from, span)),
                Origin::File { .. } => first = first.or(Some(self.place(from, span))),
                Origin::Expansion {
                    expansion,
                    definition,
                    call,
                    ..
                } => match expansion.origin(span) {
                    Some((Side::Call, span)) => pending.push((*call, span, is_given)),
                    Some((Side::Definition, span)) => pending.push((*definition, span, false)),
                    None => {
                        let parts = Vec::from_iter(expansion.parts(span));
                        pending.extend(parts.into_iter().rev().map(|it| (*call, it, is_given)));
                    }
                },
            }
        }
        first
    }

    /// Where `span` was typed, be it in a macro's definition or in its call.
    pub fn typed_place(&self, mut source: SourceId, mut span: Span) -> Option<Place> {
        while let Origin::Expansion {
            expansion,
            definition,
            call,
            ..
        } = &self[source].origin
        {
            let (side, origin) = expansion.origin(span)?;
            (source, span) = (
                if side == Side::Call {
                    *call
                } else {
                    *definition
                },
                origin,
            );
        }
        Some(self.place(source, span))
    }
}
