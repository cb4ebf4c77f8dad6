//! Numbers, text and paths.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use overlay_model::Cond;
use overlay_model::tree::normalize;
use smol_str::{SmolStr, format_smolstr};

use super::code::freeze;
use super::lists::values_of;
use crate::eval::value::Value::{Int, Symbol, Text, Truth};
use crate::eval::{Call, Result, Runtime, Value, always};
use crate::term::{Term, last_name};

/// Longer text is unknown.
const MAX_TEXT_BYTES: usize = 1 << 16;

/// What `print` writes.
pub fn show(rt: Runtime, value: &Value) -> Option<SmolStr> {
    match value {
        Text(text) | Symbol(text) => Some(text.clone()),
        Int(number) => Some(format_smolstr!("{number}")),
        Value::Nothing => Some("nothing".into()),
        Value::Literal(text) => Some(
            text.strip_prefix('\'')?
                .strip_suffix('\'')
                .filter(|it| !it.starts_with('\\'))?
                .into(),
        ),
        // Of all code, only a path such as `Base.exp` is sure to be printed as Julia prints it.
        Value::Code(code) if *code.head.borrow() == "." => {
            let text = rt.splices.print(&freeze(rt, value).ok()?);
            let is_plain = |it: char| it.is_alphanumeric() || matches!(it, '.' | '_' | '!');
            (text.chars().all(is_plain) && !text.contains(".!")).then(|| text.into())
        }
        Value::Module(id) => Some(rt.modules[*id].path.clone()),
        Value::Function(function) => Some(last_name(&function.path).into()),
        Value::Type(_) | Value::Outside(_) => match rt.library.resolve(&value.term()?)? {
            Term::Declared(path, arguments) if arguments.is_empty() => {
                Some(path.strip_prefix("Core.")?.into())
            }
            _ => None,
        },
        other => other.as_bool().map(|it| format_smolstr!("{it}")),
    }
}

pub fn join_shown(rt: Runtime, parts: &[Value], between: &str) -> Result<Option<SmolStr>> {
    let Some(parts) = parts
        .iter()
        .map(|it| show(rt, it))
        .collect::<Option<Vec<_>>>()
    else {
        return Ok(None);
    };
    let bytes: usize = parts.iter().map(|it| it.len() + between.len()).sum();
    rt.budget.spend(bytes.min(MAX_TEXT_BYTES) / 16)?;
    Ok((bytes <= MAX_TEXT_BYTES).then(|| parts.join(between).into()))
}

pub fn scalar_function(rt: Runtime, name: &str, call: Call) -> Result<Option<Value>> {
    let args = call.args;

    Ok(match (name, args) {
        ("error" | "throw", _) => Some(Value::error()),
        ("identity", [value]) | ("ifelse", [Truth(Cond::ALWAYS), value, _]) => Some(value.clone()),
        ("ifelse", [Truth(holds), yes, no]) => Some(
            rt.flow
                .merge(vec![(*holds, yes.clone()), (!*holds, no.clone())]),
        ),
        ("!", [Truth(holds)]) => Some(Truth(!*holds)),
        ("!", [function @ (Value::Function(_) | Value::Closure(_) | Value::Outside(_))]) => {
            Some(Value::Negated(Rc::new(function.clone())))
        }
        ("&", [Truth(left), Truth(right)]) => Some(Truth(rt.flow.and(*left, *right))),
        ("|", [Truth(left), Truth(right)]) => Some(Truth(rt.flow.or(*left, *right))),
        ("-", [Int(number)]) => number.checked_neg().map(Int),
        ("Int" | "Int64", [number @ Int(_)]) => Some(number.clone()),
        ("convert", [to, number @ Int(_)]) if show(rt, to).is_some_and(|it| it == "Int64") => {
            Some(number.clone())
        }
        ("VersionNumber", [Text(text)]) => {
            crate::version::parse(text).map(|it| Value::Version(Rc::new(it)))
        }
        (_, [Int(first), rest @ ..]) if !rest.is_empty() => {
            let step = |left, right: &Value| match right {
                Int(right) => arithmetic(name, left, *right),
                _ => None,
            };
            rest.iter().try_fold(*first, step).map(Int)
        }
        _ => None,
    })
}

fn arithmetic(operator: &str, left: i64, right: i64) -> Option<i64> {
    match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "÷" | "div" => left.checked_div(right),
        "%" | "rem" => left.checked_rem(right),
        "^" => left.checked_pow(right.try_into().ok()?),
        "<<" => left.checked_shl(right.try_into().ok()?),
        ">>" => left.checked_shr(right.try_into().ok()?),
        "&" => Some(left & right),
        "|" => Some(left | right),
        "min" => Some(left.min(right)),
        "max" => Some(left.max(right)),
        _ => None,
    }
}

fn text(text: &str) -> Option<Value> {
    Some(Text(text.into()))
}

/// Julia changes each letter by itself, and never into several as Rust does with `ß`.
fn recased<L: ExactSizeIterator<Item = char>>(text: &str, change: fn(char) -> L) -> Option<String> {
    let letters = text.chars().map(change);
    letters
        .map(|it| Some(it).filter(|it| it.len() == 1)?.next())
        .collect()
}

pub fn text_function(rt: Runtime, name: &str, call: Call) -> Result<Option<Value>> {
    let args = call.args;
    Ok(match (name, args) {
        // Only a function has a name that is an operator.
        ("Symbol", [Value::Outside(name)])
            if name.name().bytes().all(|it| it.is_ascii_punctuation()) =>
        {
            Some(Symbol(name.name().into()))
        }
        ("Symbol", _) => join_shown(rt, args, "")?.map(Symbol),
        ("string" | "String", _) | ("*", [Text(_), ..]) => join_shown(rt, args, "")?.map(Text),
        ("join", [parts, between @ ..]) if between.len() < 2 && !parts.is_unordered() => {
            let between = between.first().map_or(Some("".into()), |it| show(rt, it));
            match (values_of(rt, parts)?, between) {
                (Some(parts), Some(between)) => join_shown(rt, &parts, &between)?.map(Text),
                _ => None,
            }
        }
        ("lowercase", [Text(it)]) => recased(it, char::to_lowercase).and_then(|it| text(&it)),
        ("uppercase", [Text(it)]) => recased(it, char::to_uppercase).and_then(|it| text(&it)),
        ("uppercasefirst", [Text(it)]) => {
            let (first, rest) = it.split_at(it.ceil_char_boundary(1));
            recased(first, char::to_uppercase).and_then(|first| text(&(first + rest)))
        }
        ("split", [Text(whole)]) => Some(
            rt.flow
                .list(always(whole.split_whitespace().filter_map(text))),
        ),
        ("strip", [Text(it)]) => text(it.trim()),
        ("startswith", [Text(whole), part]) => {
            show(rt, part).map(|it| Value::bool(whole.starts_with(&*it)))
        }
        ("endswith", [Text(whole), part]) => {
            show(rt, part).map(|it| Value::bool(whole.ends_with(&*it)))
        }
        ("contains", [Text(whole), part]) | ("occursin", [part, Text(whole)]) => {
            show(rt, part).map(|it| Value::bool(whole.contains(&*it)))
        }
        ("replace", [Text(whole), Value::Pair(pair)]) if !matches!(pair[1], Value::Function(_)) => {
            let Some((old, new)) = show(rt, &pair[0]).zip(show(rt, &pair[1])) else {
                return Ok(None);
            };
            let kept: Vec<Value> = whole.split(&*old).filter_map(text).collect();
            join_shown(rt, &kept, &new)?.map(Text)
        }
        ("split", [Text(whole), at]) => show(rt, at)
            .filter(|it| !it.is_empty())
            .map(|at| rt.flow.list(always(whole.split(&*at).filter_map(text)))),
        _ => None,
    })
}

pub fn path_function(rt: Runtime, name: &str, call: Call) -> Result<Option<Value>> {
    let path = |path: &Path| text(&path.to_string_lossy());
    Ok(match (name, call.args) {
        ("joinpath" | "normpath" | "abspath", _) => {
            let parts: Option<PathBuf> = call
                .args
                .iter()
                .map(|it| it.as_text().map(SmolStr::as_str))
                .collect();
            parts
                .filter(|it| it.as_os_str().len() <= MAX_TEXT_BYTES)
                .and_then(|it| path(&normalize(&it)))
        }
        ("dirname", [Text(file)]) => Path::new(file).parent().and_then(path),
        ("isfile", [Text(file)]) if Path::new(file).is_absolute() => {
            Some(Value::bool(rt.tree.is_file(Path::new(file))))
        }
        ("readdir", [Text(folder)]) if Path::new(folder).is_absolute() => {
            let is_joined = call.keyword("join").and_then(Value::as_bool) == Some(true);
            let names = rt.tree.list(Path::new(folder)).ok();
            let entry = |(name, _): (String, _)| {
                if is_joined {
                    path(&Path::new(folder).join(name))
                } else {
                    text(&name)
                }
            };
            rt.budget.spend(1000)?;
            names.map(|it| rt.flow.list(always(it.into_iter().filter_map(entry))))
        }
        _ => None,
    })
}
