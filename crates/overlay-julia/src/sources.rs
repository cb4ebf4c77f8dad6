//! Reads and parses each file once, many at a time.

use std::path::{Path, PathBuf};
use std::string::FromUtf8Error;
use std::sync::Arc;

use la_arena::{Arena, ArenaMap};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::syntax::{Cache, Parsed};
use overlay_model::memory::discard;
use overlay_model::tree::{Tree, normalize};
use overlay_model::{File, FileId, Place};

pub struct Sources<'a> {
    pub tree: &'a Tree,
    pub files: Arena<File>,
    parsed: ArenaMap<FileId, Arc<Parsed>>,
    ids: FxHashMap<PathBuf, FileId>,
    cache: Cache,
}

impl<'a> Sources<'a> {
    pub fn new(tree: &'a Tree, cache: Cache) -> Self {
        Sources {
            tree,
            files: Arena::new(),
            parsed: ArenaMap::new(),
            ids: FxHashMap::default(),
            cache,
        }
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
            let read = |(id, path): &(FileId, PathBuf)| self.read(*id, path);
            let results: Vec<_> = round.par_iter().with_max_len(1).map(read).collect();
            for ((id, path), (text, parsed)) in round.iter().zip(results) {
                let included = parsed.includes.iter().map(|it| beside(path, it));
                paths.extend(included.filter(|it| tree.is_file(it)));
                self.files[*id].text = text;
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
        self.cache.save();
        discard(self.parsed);
        self.files
    }

    fn read(&self, file: FileId, path: &Path) -> (Arc<String>, Parsed) {
        match self.tree.read_bytes(path) {
            Ok(bytes) => {
                // Julia accepts any bytes in comments and strings.
                let lossy = |it: FromUtf8Error| String::from_utf8_lossy(it.as_bytes()).into_owned();
                let text = Arc::new(String::from_utf8(bytes).unwrap_or_else(lossy));
                let parsed = self.cache.parse(file, &text);
                (text, parsed)
            }
            Err(error) => {
                let start = Place {
                    file,
                    start: 0,
                    end: 0,
                };
                (Arc::default(), Parsed::failed(start, error.to_string()))
            }
        }
    }
}

/// What `include(relative)` means in `file`.
pub fn beside(file: &Path, relative: &str) -> PathBuf {
    normalize(&file.parent().unwrap_or(file).join(relative))
}
