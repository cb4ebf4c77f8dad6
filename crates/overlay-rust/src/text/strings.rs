//! Evaluates the strings that name files.

use std::path::Path;

use super::imports::NamePath;
use super::lexer::{Cursor, Kind, string_value};
use super::outline::{Shape, item};
use super::{Span, attributes};

/// The value of a literal, or of `concat!` and `env!` where no build is needed for them. `package`
/// is the folder of the manifest.
pub fn evaluate(text: &str, span: Span, package: &Path) -> Option<String> {
    let mut cursor = Cursor::new(text, span);
    match cursor.kind() {
        Kind::Literal => return string_value(cursor.token.span.of(text)),
        Kind::Group(b'(') => return evaluate(text, cursor.token.inside(), package),
        _ => {}
    }
    let call = item(&mut cursor).filter(|it| it.shape == Shape::MacroCall)?;
    let parts = attributes::split_at_commas(text, call.inside());
    let mut parts = parts.map(|part| evaluate(text, part, package));
    match NamePath::read(text, call.name).last() {
        "concat" => parts.collect(),
        "stringify" => Some(Cursor::new(text, call.inside()).eat_name()?.into()),
        "env" if parts.next()?? == "CARGO_MANIFEST_DIR" => package.to_str().map(String::from),
        _ => None,
    }
}
