//! Words a type that cannot be resolved, so that it reads the same wherever it means the same.

use std::fmt::Write;

use super::types::Environment;
use super::{Lowering, shown};
use crate::crates::{Def, Namespace, Outside};
use crate::text::imports::{NamePath, to_name};
use crate::text::lexer::{Kind, flat, unraw};
use crate::text::{Span, skip};
use overlay_model::Ty;

impl Lowering<'_> {
    /// The text of `span`, with each path replaced by what it leads to.
    pub(super) fn unknown(&mut self, environment: &Environment, span: Span) -> Ty {
        let text = self.crates.sources[environment.source].text.clone();
        let tokens: Vec<_> = flat(&text, span).collect();
        let is_colon = |index: usize| {
            tokens
                .get(index)
                .is_some_and(|it| it.kind == Kind::Punct(b':'))
        };
        let name = |index: usize| {
            let word = tokens
                .get(index)
                .filter(|it| it.kind == Kind::Word)?
                .span
                .of(&text);
            (!skip::is_reserved(word) && word != "dyn").then(|| to_name(unraw(word)))
        };
        let (mut worded, mut index) = (String::new(), 0);
        while let Some(token) = tokens.get(index) {
            let mut path = NamePath::default();
            let is_member = index > 0 && is_colon(index - 1);
            path.segments.extend(name(index).filter(|_| !is_member));
            while !path.segments.is_empty() && is_colon(index + 1) && is_colon(index + 2) {
                let Some(next) = name(index + 3) else { break };
                path.segments.push(next);
                index += 3;
            }
            let written = || shown(&text, token.span.to(tokens[index].span));
            _ = write!(
                worded,
                "{} ",
                self.destination(environment, &path).unwrap_or_else(written)
            );
            index += 1;
        }
        Ty::Unknown(worded.into())
    }

    fn destination(&mut self, environment: &Environment, path: &NamePath) -> Option<String> {
        if let Some(bound) = environment.get(path.segments.first()?) {
            return Some(format!("{bound:?}{:?}", &path.segments[1..]));
        }
        let namespaces = [Namespace::Type, Namespace::Value, Namespace::Macro].into_iter();
        let mut meanings =
            namespaces.flat_map(|it| self.crates.resolve(environment.at, path, it).0);
        match meanings.next()?.0 {
            Def::Item(entry) => Some(self.type_name(entry).to_string()),
            Def::Member(entry, name) => Some(format!("{}::{name}", self.type_name(entry))),
            // The vector types are mostly brought in by a glob, which leaves only their name.
            Def::Foreign(it)
                if it.krate == Outside::Standard
                    && it.path.first().is_some_and(|it| &**it == "arch") =>
            {
                Some(path.last().into())
            }
            Def::Foreign(it) if !it.is_guess => Some(format!("{:?}{:?}", it.krate, it.path)),
            _ => None,
        }
    }
}
