//! Types as values.

use std::rc::Rc;

use overlay_model::Ty;
use smol_str::format_smolstr;

use super::lists::distinct;
use super::scalars::show;
use crate::eval::value::Kind;
use crate::eval::{Result, Runtime, Value};
use crate::term::{Outside, Term};

/// A type with more parts than this is unknown.
const MAX_PARTS: usize = 1000;

pub fn type_value(rt: Runtime, term: Option<Term>) -> Result {
    let parts = term.as_ref().map_or(0, |it| it.count(|_| true));
    rt.budget.spend(parts)?;
    Ok(term
        .filter(|_| parts <= MAX_PARTS)
        .map_or(Value::Unknown, |it| Value::Type(Rc::new(it))))
}

pub fn is_known_type(rt: Runtime, value: &Value) -> bool {
    let Value::Outside(_) = value else {
        return false;
    };
    let resolved = value.term().and_then(|it| rt.library.resolve(&it));
    !matches!(resolved, None | Some(Term::Unseen(..) | Term::Literal(_)))
}

/// The type that `value` is.
pub fn model_type(rt: Runtime, value: &Value) -> Option<Ty> {
    rt.budget.charge(20);
    rt.library.ty(&value.term()?)
}

/// The type of `value`, or for a container one that its type is within.
fn type_of(value: &Value) -> Option<Term> {
    Some(match value {
        Value::Literal(text) if text.starts_with('\'') => Term::base("Char"),
        Value::Literal(text) if text.contains('.') && text.parse::<f64>().is_ok() => {
            Term::base("Float64")
        }
        Value::Nothing => Term::base("Nothing"),
        Value::Truth(_) => Term::base("Bool"),
        Value::Int(_) => Term::base("Int"),
        Value::Text(_) => Term::base("String"),
        Value::Symbol(_) => Term::base("Symbol"),
        Value::Tuple(_) => Term::base("Tuple"),
        Value::Record(_) => Term::base("NamedTuple"),
        Value::Pair(_) => Term::base("Pair"),
        Value::List(list) => Term::base(match list.kind {
            Kind::Vector => "Vector",
            Kind::Range => "AbstractRange",
            Kind::Set => "Set",
            Kind::Unordered | Kind::Other => return None,
        }),
        Value::Dict(_) => Term::base("Dict"),
        Value::Module(_) => Term::base("Module"),
        Value::Code(code) if code.is_quote_node => Term::base("QuoteNode"),
        Value::Code(_) => Term::base("Expr"),
        Value::Singleton(term) => (**term).clone(),
        Value::Object(object) => (*object.ty).clone(),
        Value::Type(_) | Value::Outside(_) | Value::Function(_) => {
            Term::TypeOf(Box::new(value.term()?))
        }
        _ => return None,
    })
}

/// Whether `value isa of`, if that is certain.
pub fn isa(rt: Runtime, value: &Value, of: &Value) -> Option<bool> {
    // The model does not relate the types of types to others.
    if let Value::Outside(kind) = of
        && matches!(kind.in_base(), Some("DataType" | "UnionAll" | "Union"))
        && !matches!(type_of(value)?, Term::TypeOf(_))
    {
        return Some(false);
    }
    let (of, actual) = (model_type(rt, of)?, rt.library.ty(&type_of(value)?)?);
    let is_within = actual.is_within(&of);
    (is_within || actual.is_disjoint(&of)).then_some(is_within)
}

pub fn type_function(rt: Runtime, name: &str, of: &Value) -> Result<Option<Value>> {
    let bytes = |name: &str| rt.library.bytes(name);
    Ok(match (name, of.term()) {
        ("Val", Some(term)) => {
            let ty = Term::Apply(Box::new(Term::base("Val")), vec![term]);
            Some(Value::Singleton(Rc::new(ty)))
        }
        ("sizeof", Some(_)) => show(rt, of).and_then(|it| bytes(&it)).map(Value::Int),
        ("signed" | "unsigned", Some(_)) => show(rt, of).and_then(|it| {
            let (sign, integer) = (
                if name == "signed" { "" } else { "U" },
                it.trim_start_matches('U'),
            );
            let path = format_smolstr!("Base.{sign}{integer}");
            (integer.starts_with("Int") && bytes(integer).is_some())
                .then(|| Value::outside(Outside::at(path)))
        }),
        ("eltype", Some(term)) => match rt.library.resolve(&term) {
            Some(Term::Declared(path, parameters)) if path == "Core.Array" => {
                Some(type_value(rt, parameters.into_iter().next())?)
            }
            _ => None,
        },
        ("uniontypes", Some(term)) => {
            let Some(union @ Term::Union(_)) = rt.library.resolve(&term) else {
                return Ok(None);
            };
            let (mut pending, mut members) = (vec![union], Vec::new());
            while let Some(term) = pending.pop() {
                match term {
                    Term::Union(inner) => pending.extend(inner.into_iter().rev()),
                    member => members.push(type_value(rt, Some(member))?),
                }
            }
            distinct(rt, Kind::Vector, &[Value::tuple(members)], &[])?
        }
        ("typeof", _)
            if matches!(
                of,
                Value::Nothing
                    | Value::Text(_)
                    | Value::Symbol(_)
                    | Value::Code(_)
                    | Value::Singleton(_)
                    | Value::Literal(_)
            ) =>
        {
            type_of(of).map(|it| Value::Type(Rc::new(it)))
        }
        // That of a type is `DataType` or `UnionAll`, and which one is not tracked.
        ("typeof", _) if is_known_type(rt, of) || matches!(of, Value::Type(_)) => None,
        ("typeof" | "Typeof", Some(term)) => {
            Some(type_value(rt, Some(Term::TypeOf(Box::new(term))))?)
        }
        _ => None,
    })
}
