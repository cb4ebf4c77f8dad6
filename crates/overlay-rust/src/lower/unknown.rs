//! Spells a type that cannot be resolved, so that it reads the same wherever it means the same.

use indexmap::IndexSet;
use overlay_model::{Cond, Ty};

use super::context::{Context, shown};
use super::types::Environment;
use crate::resolve::{Def, Namespace, Outside};
use crate::text::imports::{NamePath, to_name};
use crate::text::lexer::{Kind, flat, unraw};
use crate::text::{Span, skip};

/// Numbers for the parts of a type that have no text of their own.
#[derive(Default)]
pub struct Numbering {
    conds: IndexSet<Cond>,
    crates: IndexSet<Outside>,
}

impl Numbering {
    /// A text that two of this front end's types share exactly when they are equal.
    pub fn spell(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Named { name, arguments } => {
                let arguments = Vec::from_iter(arguments.iter().map(|it| self.spell(it)));
                format!("{name}<{}>", arguments.join(", "))
            }
            Ty::Choice(choices) => {
                let choices = Vec::from_iter(choices.iter().map(|(cond, ty)| {
                    format!("{} if #{}", self.spell(ty), self.conds.insert_full(*cond).0)
                }));
                format!("{{{}}}", choices.join(" | "))
            }
            Ty::Parameter(index) => format!("$parameter{index}"),
            Ty::Local(index) => format!("$local{index}"),
            Ty::Device => "$device".into(),
            Ty::Unknown(text) => format!("({text})"),
            _ => "_".into(),
        }
    }
}

/// The text of `span`, with each path replaced by what it leads to.
pub fn ty(cx: &mut Context, within: &Environment, span: Span) -> Ty {
    let text = cx.items.sources[within.source].text.clone();
    let tokens: Vec<_> = flat(&text, span).collect();
    let is_colon = |at: usize| {
        tokens
            .get(at)
            .is_some_and(|it| it.kind == Kind::Punct(b':'))
    };
    let name = |at: usize| {
        let word = tokens
            .get(at)
            .filter(|it| it.kind == Kind::Word)?
            .span
            .of(&text);
        (!skip::is_reserved(word) && word != "dyn").then(|| to_name(unraw(word)))
    };
    let (mut spelled, mut at) = (String::new(), 0);
    while let Some(token) = tokens.get(at) {
        let mut path = NamePath::default();
        let is_member = at > 0 && is_colon(at - 1);
        path.segments.extend(name(at).filter(|_| !is_member));
        while !path.segments.is_empty() && is_colon(at + 1) && is_colon(at + 2) {
            let Some(next) = name(at + 3) else { break };
            path.segments.push(next);
            at += 3;
        }
        let written = || shown(&text, token.span.to(tokens[at].span));
        spelled = spelled + &destination(cx, within, &path).unwrap_or_else(written) + " ";
        at += 1;
    }
    Ty::Unknown(spelled.into())
}

/// What [`ty`] gives for `Self::name` in an interface.
pub fn of_device(name: &str) -> Ty {
    Ty::Unknown(format!("$device::{name} ").into())
}

fn destination(cx: &mut Context, within: &Environment, path: &NamePath) -> Option<String> {
    if let Some(bound) = within.get(path.segments.first()?) {
        let bound = cx.type_cache.numbering.spell(bound);
        return Some(format!("{bound}::{}", path.segments[1..].join("::")));
    }
    let namespaces = [Namespace::Type, Namespace::Value, Namespace::Macro].into_iter();
    let (def, _) =
        (namespaces.flat_map(|it| cx.resolver().resolve(within.at, path, it).0)).next()?;
    let cache = &mut cx.type_cache;
    Some(match def {
        Def::Item(id) => cache.unique_name(&cx.items, id).to_string(),
        Def::Member(id, name) => format!("{}::{name}", cache.unique_name(&cx.items, id)),
        // The vector types are mostly brought in by a glob, which leaves only their name.
        Def::Foreign(it) if it.krate == Outside::Standard && &**it.path.first()? == "arch" => {
            path.last().into()
        }
        Def::Foreign(it) if !it.is_guess => {
            let (krate, _) = cache.numbering.crates.insert_full(it.krate.clone());
            format!("#{krate}::{}", it.path.join("::"))
        }
        _ => return None,
    })
}
