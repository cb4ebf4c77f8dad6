//! What is kept of a function's body: the things that it mentions, in the order in which it runs.

use std::sync::Arc;

use super::locals::{Inputs, Value};
use super::{Path, Type};
use crate::text::Span;
use crate::text::imports::{Name, NamePath};

#[derive(Debug, Default)]
pub struct Body {
    pub events: Vec<Event>,
    /// The blocks that declare items: the inside of each, and the one round it.
    pub blocks: Vec<(Span, Option<usize>)>,
    /// Corrects the count of a `static`'s mentions to that of its reads: up for each use of a guard,
    /// and down for each mention or use that only makes a guard or writes.
    pub reads: Vec<(Arc<NamePath>, isize)>,
}

#[derive(Debug)]
pub struct Event {
    pub kind: EventKind,
    pub span: Span,
    /// It is in no branch, loop or closure, or else in every branch.
    pub is_certain: bool,
    pub gates: Vec<Gate>,
    pub block: Option<usize>,
}

/// A build condition on part of a body.
#[derive(Clone, Copy, Debug)]
pub enum Gate {
    /// The inside of an attribute.
    Attribute(Span),
    /// The predicate of an `if cfg!(..)`, and whether this is the branch where it holds.
    Predicate(Span, bool),
}

#[derive(Debug)]
pub enum EventKind {
    Path(Mention),
    Method {
        name: Name,
        receiver: Operand,
    },
    Store(Store),
    /// A value of this type exists at run time.
    Type(Type),
    /// What follows may be skipped.
    Escape,
    /// The next `guessed` events are its arguments, read as expressions in case it cannot be expanded.
    Macro {
        path: Path,
        arguments: Span,
        locals: Vec<(Name, Value)>,
        guessed: usize,
    },
}

#[derive(Debug)]
pub struct Mention {
    /// The `T` of `<T>::f` or `<T as Trait>::f`.
    pub owner: Option<Type>,
    pub path: Path,
    /// `None` unless it is called.
    pub arguments: Option<Vec<Operand>>,
    /// What went into the types that it names.
    pub inputs: Inputs,
}

/// Something is put in `target`, which may be a `static`, a function that gives one, or a
/// [parameter](super::Function::lent) that refers to one.
#[derive(Debug)]
pub struct Store {
    pub target: Arc<NamePath>,
    pub value: Inputs,
    /// What went into the choice of a place within `target`.
    pub key: Inputs,
}

/// A receiver or an argument.
#[derive(Debug)]
pub struct Operand {
    /// The variable that it is, or refers to.
    pub variable: Option<Name>,
    /// See [`Value::ty`].
    pub ty: Option<Arc<NamePath>>,
    /// See [`Value::float`].
    pub float: Option<&'static str>,
    /// See [`Value::of_static`].
    pub of_static: Option<Arc<NamePath>>,
    pub inputs: Inputs,
}

impl Body {
    /// Whether it does more with the `static` at `path` than write to it.
    pub fn reads(&self, path: &NamePath) -> bool {
        let is_mention =
            |it: &&Event| matches!(&it.kind, EventKind::Path(it) if it.path.names == *path);
        let corrections = self.reads.iter().filter(|it| *it.0 == *path).map(|it| it.1);
        self.events.iter().filter(is_mention).count() as isize + corrections.sum::<isize>() > 0
    }

    pub fn has_macros(&self) -> bool {
        self.events
            .iter()
            .any(|event| matches!(event.kind, EventKind::Macro { .. }))
    }
}
