//! Reads TOML files, with errors that say where.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;

use miette::miette;
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, MapAccess, Visitor};

pub(super) fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> miette::Result<T> {
    toml::from_str(text).map_err(|error| {
        let start = error.span().unwrap_or_default().start;
        let before = text[..text.floor_char_boundary(start)].trim_start_matches('\u{feff}');
        let line = before.split('\n').count();
        let column = before.chars().rev().take_while(|&it| it != '\n').count() + 1;
        let (path, cause) = (path.display(), error.message());
        miette!("`{path}:{line}:{column}` is invalid: {cause}")
    })
}

pub(super) fn unreadable(path: &Path, error: &std::io::Error) -> miette::Report {
    miette!("could not read `{}`: {error}", path.display())
}

/// A value with a short and a long form. `#[serde(untagged)]` would not say what is wrong with it.
pub(super) enum TextOr<Text, Table> {
    Text(Text),
    Table(Table),
}

impl<'de, A: Deserialize<'de>, B: Deserialize<'de>> Deserialize<'de> for TextOr<A, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrVisitor(PhantomData))
    }
}

struct TextOrVisitor<A, B>(PhantomData<(A, B)>);

impl<'de, A: Deserialize<'de>, B: Deserialize<'de>> Visitor<'de> for TextOrVisitor<A, B> {
    type Value = TextOr<A, B>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string or a table")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        A::deserialize(StrDeserializer::new(text)).map(TextOr::Text)
    }

    fn visit_map<M: MapAccess<'de>>(self, table: M) -> Result<Self::Value, M::Error> {
        B::deserialize(MapAccessDeserializer::new(table)).map(TextOr::Table)
    }
}
