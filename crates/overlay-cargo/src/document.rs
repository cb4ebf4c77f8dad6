//! Reads typed fields from TOML, with errors that say where.

use std::ops::Range;
use std::path::Path;

use miette::miette;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(super) type Value<'a> = Spanned<DeValue<'a>>;
pub(super) type Parsed<T> = Result<T, Invalid>;

pub(super) struct Invalid {
    range: Range<usize>,
    cause: String,
}

pub(super) fn invalid(range: Range<usize>, cause: impl Into<String>) -> Invalid {
    Invalid {
        range,
        cause: cause.into(),
    }
}

impl From<toml::de::Error> for Invalid {
    fn from(error: toml::de::Error) -> Invalid {
        invalid(error.span().unwrap_or_default(), error.message())
    }
}

impl Invalid {
    pub fn report(self, path: &Path, text: &str) -> miette::Report {
        let before = &text[..text.floor_char_boundary(self.range.start)];
        let line = before.split('\n').count();
        let start = before.rsplit('\n').next().unwrap_or_default();
        let column = start.trim_start_matches('\u{feff}').chars().count() + 1;
        miette!(
            "`{}:{line}:{column}` is invalid: {}",
            path.display(),
            self.cause
        )
    }
}

pub(super) fn parse<T>(
    path: &Path,
    text: &str,
    read: impl FnOnce(&DeTable) -> Parsed<T>,
) -> miette::Result<T> {
    let document = DeTable::parse(text).map_err(Invalid::from);
    (document.and_then(|it| read(it.get_ref()))).map_err(|error| error.report(path, text))
}

pub(super) fn unreadable(path: &Path, error: &std::io::Error) -> miette::Report {
    miette!("could not read `{}`: {error}", path.display())
}

pub(super) fn expect<'v, 'a, T>(
    value: &'v Value<'a>,
    wanted: &str,
    view: impl FnOnce(&'v DeValue<'a>) -> Option<T>,
) -> Parsed<T> {
    view(value.get_ref()).ok_or_else(|| {
        let found = value.get_ref().type_str();
        invalid(value.span(), format!("expected {wanted}, found {found}"))
    })
}

pub(super) fn as_table<'v, 'a>(value: &'v Value<'a>) -> Parsed<&'v DeTable<'a>> {
    expect(value, "a table", DeValue::as_table)
}

pub(super) fn as_str<'v>(value: &'v Value) -> Parsed<&'v str> {
    expect(value, "a string", DeValue::as_str)
}

pub(super) fn as_strings(value: &Value) -> Parsed<Vec<String>> {
    let items = expect(value, "an array", DeValue::as_array)?.iter();
    items.map(|item| as_str(item).map(str::to_owned)).collect()
}

/// A field that is absent is no error; one of the wrong type is.
pub(super) trait Fields<'a> {
    fn field(&self, key: &str) -> Option<&Value<'a>>;

    fn string<'v>(&'v self, key: &str) -> Parsed<Option<&'v str>>
    where
        'a: 'v,
    {
        self.field(key).map(as_str).transpose()
    }

    fn flag(&self, key: &str) -> Parsed<Option<bool>> {
        let as_flag = |value| expect(value, "`true` or `false`", DeValue::as_bool);
        self.field(key).map(as_flag).transpose()
    }

    fn strings(&self, key: &str) -> Parsed<Vec<String>> {
        self.field(key).map_or(Ok(Vec::new()), as_strings)
    }

    fn table(&self, key: &str) -> Parsed<Option<&DeTable<'a>>> {
        self.field(key).map(as_table).transpose()
    }

    fn tables(&self, key: &str) -> Parsed<Vec<(&DeTable<'a>, Range<usize>)>> {
        let Some(value) = self.field(key) else {
            return Ok(Vec::new());
        };
        let items = expect(value, "an array of tables", DeValue::as_array)?.iter();
        items.map(|it| Ok((as_table(it)?, it.span()))).collect()
    }
}

impl<'a> Fields<'a> for DeTable<'a> {
    fn field(&self, key: &str) -> Option<&Value<'a>> {
        // Before the 2024 edition, Cargo takes these spellings too.
        self.get(key).or_else(|| match key {
            "build-dependencies" => self.get("build_dependencies"),
            "crate-type" => self.get("crate_type"),
            "default-features" => self.get("default_features"),
            "dev-dependencies" => self.get("dev_dependencies"),
            "proc-macro" => self.get("proc_macro"),
            _ => None,
        })
    }
}
