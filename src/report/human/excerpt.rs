//! The few lines that one finding shows, made fit for a terminal, as files for codespan to draw.

use std::collections::BTreeMap;
use std::ops::Range;

use codespan_reporting::files::{Error, Files};

use crate::report::{Sources, text};
use overlay_model::{FileId, Place};

/// A line of more bytes is cut down to what is around its labels.
const LONG_LINE: usize = 240;
const AROUND_LABEL: usize = 40;
const LONGEST_LABEL: usize = 120;

#[derive(Default)]
pub(super) struct Excerpts {
    files: Vec<Excerpt>,
}

#[derive(Default)]
struct Excerpt {
    name: String,
    text: String,
    /// Where each line of the file stands in `text`, by its index in the file.
    lines: BTreeMap<usize, Range<usize>>,
    /// The column in the file of each label's start.
    columns: BTreeMap<usize, usize>,
}

impl Excerpts {
    /// Also gives each place as a file and a range in the excerpts, cut off at its first line's end.
    pub fn new(sources: &Sources, places: &[Place]) -> (Self, Vec<(usize, Range<usize>)>) {
        let mut by_line: BTreeMap<FileId, BTreeMap<usize, Vec<usize>>> = BTreeMap::new();
        for (index, &place) in places.iter().enumerate() {
            let lines = by_line.entry(place.file).or_default();
            lines
                .entry(sources.start(place).line)
                .or_default()
                .push(index);
        }
        let mut excerpts = Excerpts::default();
        let mut ranges = vec![(0, 0..0); places.len()];
        for (file, mut lines) in by_line {
            // Codespan shows the line between two labelled ones.
            let between = lines.keys().filter(|&line| lines.contains_key(&(line + 2)));
            for line in Vec::from_iter(between.map(|line| line + 1)) {
                lines.entry(line).or_default();
            }
            let source = sources.get(file);
            let mut excerpt = Excerpt {
                name: text::plain(&source.name).into_owned(),
                ..Excerpt::default()
            };
            for (number, labels) in lines {
                let wanted: Vec<_> = labels.iter().map(|&it| places[it].range()).collect();
                let shown = excerpt.add_line(source.text, number, source.line(number), &wanted);
                for (label, range) in labels.into_iter().zip(shown) {
                    (excerpt.columns).insert(range.start, sources.start(places[label]).column);
                    ranges[label] = (excerpts.files.len(), range);
                }
            }
            excerpts.files.push(excerpt);
        }
        (excerpts, ranges)
    }
}

impl Excerpt {
    fn add_line(
        &mut self,
        source: &str,
        number: usize,
        line: Range<usize>,
        labels: &[Range<usize>],
    ) -> Vec<Range<usize>> {
        let inside = |offset: usize| source.floor_char_boundary(offset.clamp(line.start, line.end));
        let labels: Vec<Range<usize>> = (labels.iter())
            .map(|it| inside(it.start)..inside(it.end.min(it.start + LONGEST_LABEL)))
            .collect();
        let mut windows: Vec<Range<usize>> = (labels.iter())
            .map(|it| inside(it.start.saturating_sub(AROUND_LABEL))..inside(it.end + AROUND_LABEL))
            .collect();
        if line.len() <= LONG_LINE || windows.is_empty() {
            windows.push(line.start..inside(line.start + LONG_LINE));
        }
        windows.sort_by_key(|window| window.start);

        let start = self.text.len();
        // Each offset that is copied, and where it went.
        let mut moved = Vec::new();
        let mut copied = line.start;
        for window in windows {
            if window.start > copied {
                self.text.push('…');
            }
            let from = window.start.max(copied);
            copied = window.end.max(copied);
            for (offset, c) in source[from..copied].char_indices() {
                moved.push((from + offset, self.text.len()));
                let is_shown = c == '\t' || !text::is_active(c);
                self.text.push(if is_shown {
                    c
                } else {
                    char::REPLACEMENT_CHARACTER
                });
            }
            moved.push((copied, self.text.len()));
        }
        self.text += if copied < line.end { "…\n" } else { "\n" };
        self.lines.insert(number - 1, start..self.text.len());
        let shown = |offset| moved[moved.partition_point(|&(from, _)| from < offset)].1;
        (labels.iter().map(|it| shown(it.start)..shown(it.end))).collect()
    }
}

impl<'a> Files<'a> for Excerpts {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, file: usize) -> Result<&'a str, Error> {
        Ok(&self.files[file].name)
    }

    fn source(&'a self, file: usize) -> Result<&'a str, Error> {
        Ok(&self.files[file].text)
    }

    fn line_index(&'a self, file: usize, offset: usize) -> Result<usize, Error> {
        let mut lines = self.files[file].lines.iter();
        let line = lines.find(|(_, range)| range.contains(&offset));
        line.map(|(&index, _)| index).ok_or(Error::FileMissing)
    }

    fn column_number(&'a self, file: usize, _: usize, offset: usize) -> Result<usize, Error> {
        (self.files[file].columns.get(&offset).copied()).ok_or(Error::FileMissing)
    }

    fn line_range(&'a self, file: usize, index: usize) -> Result<Range<usize>, Error> {
        (self.files[file].lines.get(&index).cloned()).ok_or(Error::FileMissing)
    }
}
