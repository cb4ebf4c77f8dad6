//! The linter's own table in a `Cargo.toml` or a `Project.toml`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, LabeledSpan, NamedSource, miette};
use overlay_lints::Level;
use overlay_model::tree::Tree;
use overlay_model::{bare_name, words};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::selector::Selector;

const TABLE: &str = "overlay-lint";
const TRUSTED: &str = "trusted";

/// The paths of the tables in a manifest that may have the linter's table in them.
pub type Parents = &'static [&'static [&'static str]];
pub const IN_CARGO_TOML: Parents = &[&["workspace", "metadata"], &["package", "metadata"]];
pub const IN_PROJECT_TOML: Parents = &[&[]];

#[derive(Debug, Default)]
pub struct Settings {
    /// The manifest's folder. The levels hold for the files under it.
    pub folder: PathBuf,
    /// In the order in which they apply.
    pub levels: Vec<(Selector, Level)>,
    /// Packages and macros that are declared to hold no overrides.
    pub trusted: Vec<String>,
}

/// A message, and the text that it is about.
type Mistake = (String, Range<usize>);

impl Settings {
    pub fn read(manifest: &Path, parents: Parents, tree: &Tree) -> miette::Result<Settings> {
        let text = tree.read(manifest).into_diagnostic()?;
        let mut settings = Settings {
            folder: manifest.parent().unwrap_or(manifest).to_owned(),
            ..Settings::default()
        };
        // Most manifests have no such table, and some take a millisecond to parse.
        if may_have_table(&text) {
            settings.parse(&text, parents).map_err(|(message, range)| {
                let source = NamedSource::new(manifest.to_string_lossy(), text.clone());
                miette!(labels = vec![LabeledSpan::underline(range)], "{message}")
                    .with_source_code(source)
            })?;
        }
        // A table's keys have no order, so the general ones give way to the particular.
        settings.levels.sort();
        Ok(settings)
    }

    /// Cargo takes `-` and `_` in a package's name for the same.
    pub fn trusts(&self, name: &str) -> bool {
        !self.trusted.is_empty() && self.trusted.contains(&name.replace('-', "_"))
    }

    fn parse(&mut self, text: &str, parents: Parents) -> Result<(), Mistake> {
        let document = DeTable::parse(text)
            .map_err(|it| (it.message().to_owned(), it.span().unwrap_or_default()))?;
        let mut pending = vec![(Vec::new(), document.get_ref())];
        while let Some((path, table)) = pending.pop() {
            let is_parent = parents.contains(&&path[..]);
            for (key, value) in table {
                let (name, inner) = (key.get_ref().as_ref(), value.get_ref().as_table());
                let inside = [&path[..], &[name]].concat();
                if is_parent && name == TABLE {
                    let expected = || (format!("`{TABLE}` has to be a table"), value.span());
                    for (key, value) in inner.ok_or_else(expected)? {
                        self.add(key.get_ref(), value)
                            .map_err(|it| (it, key.span()))?;
                    }
                } else if is_like_table(name) && (is_parent || inner.is_some_and(has_a_setting)) {
                    let parent = if is_parent { &path[..] } else { parents[0] };
                    let (written, meant) =
                        (inside.join("."), [parent, &[TABLE]].concat().join("."));
                    let message = format!("`{written}` is not read; did you mean `{meant}`?");
                    return Err((message, key.span()));
                } else {
                    pending.extend(inner.map(|it| (inside, it)));
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, key: &str, value: &Spanned<DeValue>) -> Result<(), String> {
        if key == TRUSTED {
            let expected =
                || format!("`{TRUSTED}` has to be a list of packages' and macros' names");
            for name in value.get_ref().as_array().ok_or_else(expected)? {
                let name = name.get_ref().as_str().ok_or_else(expected)?;
                self.trusted
                    .push(bare_name(name.trim_end_matches(".jl")).replace('-', "_"));
            }
            return Ok(());
        }
        let selector = Selector::parse(key, &[TRUSTED])?;
        let advice = r#"use "allow", "warn" or "deny""#;
        let level = match value.get_ref().as_str() {
            Some("allow") => Level::Allow,
            Some("warn") => Level::Warn,
            Some("deny") => Level::Deny,
            Some(other) => return Err(format!("`{other}` is not a level; {advice}")),
            None => return Err(format!("the value of `{key}` is not a level; {advice}")),
        };
        self.levels.push((selector, level));
        Ok(())
    }
}

/// A slip in one half of the name leaves the other whole, which rules most keys out quickly.
fn is_like_table(key: &str) -> bool {
    let key = key.to_lowercase();
    TABLE.split('-').any(|half| key.contains(half)) && words::nearest(&key, [TABLE]).is_some()
}

/// Tells the table in a wrong place from a dependency on the linter, which has a like name.
fn has_a_setting(table: &DeTable) -> bool {
    let mut keys = table.keys().map(|it| it.get_ref().as_ref());
    keys.any(|key| key == TRUSTED || Selector::parse(key, &[]).is_ok())
}

/// Whether any word is like the table's name.
fn may_have_table(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let is_break = |c: char| !(c.is_ascii_alphanumeric() || "-_ ".contains(c));
    let mut halves = TABLE.split('-').flat_map(|half| text.match_indices(half));
    halves.any(|(at, _)| {
        let before = text[..at].rsplit(is_break).next().unwrap_or_default();
        let after = text[at..].split(is_break).next().unwrap_or_default();
        is_like_table(text[at - before.len()..at + after.len()].trim())
    })
}
