//! Reads and parses each file once, many at a time.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use la_arena::{Arena, ArenaMap};
use miette::IntoDiagnostic;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::syntax::{self, Parsed};
use overlay_model::tree::{Tree, normalize};
use overlay_model::{File, FileId, Place};

const PARSER_STACK_BYTES: usize = 128 << 20;

pub struct Sources<'a> {
    pub tree: &'a Tree,
    pub files: Arena<File>,
    parsed: ArenaMap<FileId, Arc<Parsed>>,
    ids: FxHashMap<PathBuf, FileId>,
    pool: rayon::ThreadPool,
}

impl<'a> Sources<'a> {
    pub fn new(tree: &'a Tree) -> miette::Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(rayon::current_num_threads())
            .stack_size(PARSER_STACK_BYTES)
            .build();
        Ok(Sources {
            tree,
            files: Arena::new(),
            parsed: ArenaMap::new(),
            ids: FxHashMap::default(),
            pool: pool.into_diagnostic()?,
        })
    }

    /// Parses `paths` and the files that they plainly include. Going round by round gives files
    /// the same numbers in every run.
    pub fn prefetch(&mut self, mut paths: Vec<PathBuf>) {
        while !paths.is_empty() {
            let mut round = Vec::new();
            for path in paths.drain(..) {
                if !self.ids.contains_key(&path) {
                    let id = self.files.alloc(File {
                        path: path.clone(),
                        text: Arc::default(),
                    });
                    self.ids.insert(path.clone(), id);
                    round.push((id, path));
                }
            }
            let tree = self.tree;
            let read = |(id, path): &(FileId, PathBuf)| read(tree, *id, path);
            let results: Vec<_> = self
                .pool
                .install(|| round.par_iter().with_max_len(1).map(read).collect());
            for ((id, path), (text, parsed)) in round.iter().zip(results) {
                let included = parsed.includes.iter().map(|it| beside(path, it));
                paths.extend(included.filter(|it| tree.is_file(it)));
                self.files[*id].text = Arc::new(text);
                self.parsed.insert(*id, Arc::new(parsed));
            }
        }
    }

    /// A file that cannot be read is one that fails to parse at its start.
    pub fn open(&mut self, path: &Path) -> FileId {
        self.prefetch(vec![path.to_owned()]);
        self.ids[path]
    }

    pub fn parsed(&self, file: FileId) -> Arc<Parsed> {
        self.parsed[file].clone()
    }

    pub fn text(&self, place: Place) -> &str {
        &self.files[place.file].text[place.range()]
    }

    pub fn into_files(self) -> Arena<File> {
        // Freeing the trees takes a tenth of a run, and nothing has to wait for it.
        self.pool.spawn(move || drop(self.parsed));
        self.files
    }
}

/// What `include(relative)` means in `file`.
pub fn beside(file: &Path, relative: &str) -> PathBuf {
    normalize(&file.parent().unwrap_or(file).join(relative))
}

fn read(tree: &Tree, file: FileId, path: &Path) -> (String, Parsed) {
    match tree.read_bytes(path) {
        Ok(bytes) => {
            // Julia accepts any bytes in comments and strings.
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let parsed = syntax::parse(file, &text);
            (text, parsed)
        }
        Err(error) => (
            String::new(),
            Parsed::failed(
                Place {
                    file,
                    start: 0,
                    end: 0,
                },
                error.to_string(),
            ),
        ),
    }
}
