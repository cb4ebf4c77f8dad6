//! Files, and ranges in them.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use la_arena::Idx;

pub type FileId = Idx<File>;

#[derive(Debug)]
pub struct File {
    /// Absolute, with no `.` or `..`.
    pub path: PathBuf,
    /// As saved, with any BOM and CRLF, so that offsets are the file's own.
    pub text: Arc<String>,
}

/// A range of bytes in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Place {
    pub fn contains(self, inner: Place) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}
