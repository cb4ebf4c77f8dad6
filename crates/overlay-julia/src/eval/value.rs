//! What an expression is known to evaluate to.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use overlay_model::{Cond, Place};
use semver::Version;
use smol_str::{SmolStr, format_smolstr};

use super::effects::Effect;
use super::found::{Origin, TableId};
use super::modules::ModuleId;
use super::scope::Context;
use crate::syntax::Expr;
use crate::term::{Outside, Term};

#[derive(Clone)]
pub enum Value {
    Unknown,
    /// Not known, but the same wherever this text is met.
    Symbolic(SmolStr),
    /// Not known, and perhaps a way to change these collections and objects, as a `view` or a `Ref` is.
    Alias(Rc<[Value]>),
    Nothing,
    /// True in these builds and false in the rest.
    Truth(Cond),
    Int(i64),
    Text(SmolStr),
    Symbol(SmolStr),
    /// Any other constant, by its spelling.
    Literal(SmolStr),
    Version(Rc<Version>),
    Tuple(Rc<[Value]>),
    Pair(Rc<[Value; 2]>),
    Record(Rc<[(SmolStr, Value)]>),
    /// An instance of a package's struct.
    Object(Rc<Object>),
    List(Rc<List>),
    /// A list of pairs.
    Dict(Rc<List>),
    Code(Rc<Code>),
    Module(ModuleId),
    Function(Rc<Function>),
    Closure(Rc<Method>),
    /// `!f`
    Negated(Rc<Value>),
    Table(TableId),
    Type(Rc<Term>),
    /// What a type such as `Val{2}` makes of no arguments.
    Singleton(Rc<Term>),
    Outside(Arc<Outside>),
    /// Different in different builds. With no alternatives, evaluation ends in an error.
    Choice(Rc<[(Cond, Value)]>),
}

/// Each element comes with the builds that have it.
pub type Elements = Vec<(Cond, Value)>;

pub struct List {
    pub elements: RefCell<Elements>,
    /// The builds that create the list.
    pub born: Cond,
    /// How many leading elements are already marked as perhaps removed by code that was not followed.
    pub doubted: Cell<usize>,
    pub kind: Kind,
}

/// What a list is in Julia.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Vector,
    Range,
    /// Its elements are kept in the order of their arrival, which is not Julia's.
    Set,
    /// The keys or the values of a dictionary, in the same wrong order.
    Unordered,
    /// A generator, the result of `zip`, a tuple whose length differs by build, and their like.
    Other,
}

impl Kind {
    pub fn is_array(self) -> bool {
        matches!(self, Kind::Vector | Kind::Range)
    }

    pub fn is_hashed(self) -> bool {
        matches!(self, Kind::Set | Kind::Unordered)
    }
}

/// An `Expr` that a macro can take apart and change.
pub struct Code {
    pub head: RefCell<SmolStr>,
    /// Made from `source` when they are first asked for. Most code is passed on without a look inside.
    pub args: OnceCell<Rc<List>>,
    pub source: Expr,
    /// Whether it is a `QuoteNode`, which is kept as an `Expr` with the head `quote`.
    pub is_quote_node: bool,
    pub place: Place,
    pub born: Cond,
}

pub struct Object {
    pub ty: Rc<Term>,
    pub fields: RefCell<Vec<(SmolStr, Value)>>,
    pub born: Cond,
}

pub struct Function {
    pub path: SmolStr,
    pub methods: RefCell<Vec<Rc<Method>>>,
    /// Worked out when it is first called.
    pub effect: Cell<Option<Effect>>,
}

pub struct Method {
    pub signature: Expr,
    pub body: Expr,
    pub context: Context,
    pub origin: Origin,
}

impl Method {
    pub fn new(signature: &Expr, body: &Expr, context: &Context, origin: Origin) -> Method {
        Method {
            signature: signature.clone(),
            body: body.clone(),
            context: context.clone(),
            origin,
        }
    }
}

impl Value {
    /// A value as a type or as a type's parameter.
    pub fn term(&self) -> Option<Term> {
        let literal = |value: &Value| match value {
            Value::Int(number) => Some(format_smolstr!("{number}")),
            Value::Symbol(name) => Some(format_smolstr!(":{name}")),
            Value::Literal(text) => Some(text.clone()),
            Value::Nothing => Some("nothing".into()),
            other => other.as_bool().map(|it| format_smolstr!("{it}")),
        };
        Some(match self {
            Value::Type(term) => (**term).clone(),
            Value::Outside(name) if name.in_base() == Some("Vararg") => Term::Vararg(Vec::new()),
            Value::Outside(name) if name.in_base() == Some("Any") => Term::Any,
            Value::Outside(name) => Term::Outside(name.clone()),
            Value::Function(function) => Term::Function(function.path.clone()),
            Value::Tuple(values) => {
                let values: Vec<SmolStr> = values.iter().map(literal).collect::<Option<_>>()?;
                Term::Literal(format_smolstr!("({},)", values.join(", ")))
            }
            Value::Pair(pair) => {
                let [first, second] = [literal(&pair[0])?, literal(&pair[1])?];
                Term::Literal(format_smolstr!("{first} => {second}"))
            }
            other => Term::Literal(literal(other)?),
        })
    }

    pub fn bool(value: bool) -> Value {
        Value::Truth(if value { Cond::ALWAYS } else { Cond::NEVER })
    }

    pub fn maybe(value: Option<bool>) -> Value {
        value.map_or(Value::Unknown, Value::bool)
    }

    pub fn tuple(values: impl IntoIterator<Item = Value>) -> Value {
        Value::Tuple(values.into_iter().collect())
    }

    pub fn pair(first: Value, second: Value) -> Value {
        Value::Pair(Rc::new([first, second]))
    }

    /// The parts of a pair or of a tuple of two, either of which makes an entry of a dictionary.
    pub fn as_entry(&self) -> Option<&[Value; 2]> {
        match self {
            Value::Pair(pair) => Some(pair),
            Value::Tuple(pair) => pair[..].try_into().ok(),
            _ => None,
        }
    }

    /// Whether Julia goes through its elements in the order of their hashes.
    pub fn is_unordered(&self) -> bool {
        match self {
            Value::List(list) if !list.kind.is_hashed() => false,
            Value::List(list) | Value::Dict(list) => list.elements.borrow().len() > 1,
            _ => false,
        }
    }

    pub fn outside(name: Outside) -> Value {
        Value::Outside(Arc::new(name))
    }

    /// The `__source__` of a macro. Which line it names never matters.
    pub fn line_number() -> Value {
        Value::Singleton(Rc::new(Term::base("LineNumberNode")))
    }

    pub fn error() -> Value {
        Value::Choice(Rc::new([]))
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Value::Truth(Cond::ALWAYS) => Some(true),
            Value::Truth(Cond::NEVER) => Some(false),
            _ => None,
        }
    }

    /// The characters of a string or a symbol.
    pub fn as_text(&self) -> Option<&SmolStr> {
        match self {
            Value::Text(text) | Value::Symbol(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Value::Unknown | Value::Symbolic(_) | Value::Alias(_))
    }

    /// Whether it is an instance of a package's struct.
    pub fn is_instance(&self) -> bool {
        match self {
            Value::Singleton(ty) => ty.contains(&|it| matches!(it, Term::Declared(..))),
            other => matches!(other, Value::Object(_)),
        }
    }

    /// Whether both are certainly one value, without looking inside containers.
    pub fn is_identical(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Nothing, Value::Nothing) => true,
            (Value::Truth(a), Value::Truth(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Symbolic(a), Value::Symbolic(b))
            | (Value::Text(a), Value::Text(b))
            | (Value::Symbol(a), Value::Symbol(b))
            | (Value::Literal(a), Value::Literal(b)) => a == b,
            (Value::Version(a), Value::Version(b)) => a == b,
            (Value::Tuple(a), Value::Tuple(b)) | (Value::Alias(a), Value::Alias(b)) => {
                Rc::ptr_eq(a, b)
            }
            (Value::Pair(a), Value::Pair(b)) => Rc::ptr_eq(a, b),
            (Value::List(a), Value::List(b)) | (Value::Dict(a), Value::Dict(b)) => Rc::ptr_eq(a, b),
            (Value::Code(a), Value::Code(b)) => Rc::ptr_eq(a, b),
            (Value::Object(a), Value::Object(b)) => Rc::ptr_eq(a, b),
            (Value::Module(a), Value::Module(b)) => a == b,
            (Value::Function(a), Value::Function(b)) => Rc::ptr_eq(a, b),
            (Value::Table(a), Value::Table(b)) => a == b,
            (Value::Type(a), Value::Type(b)) | (Value::Singleton(a), Value::Singleton(b)) => a == b,
            (Value::Outside(a), Value::Outside(b)) => a.paths == b.paths,
            _ => false,
        }
    }
}

impl List {
    pub fn of(elements: Elements, born: Cond) -> Rc<List> {
        List::of_kind(Kind::Vector, elements, born)
    }

    pub fn of_kind(kind: Kind, elements: Elements, born: Cond) -> Rc<List> {
        Rc::new(List {
            elements: RefCell::new(elements),
            born,
            doubted: Cell::new(0),
            kind,
        })
    }

    /// The condition of an element that is added in the builds of `live`.
    pub fn guard(&self, live: Cond) -> Cond {
        if live == self.born {
            Cond::ALWAYS
        } else {
            live
        }
    }
}

pub fn always(values: impl IntoIterator<Item = Value>) -> Elements {
    values
        .into_iter()
        .map(|value| (Cond::ALWAYS, value))
        .collect()
}
