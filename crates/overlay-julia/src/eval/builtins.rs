//! Base's functions on numbers, text and paths.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use smol_str::{SmolStr, format_smolstr};

use super::calls::Call;
use super::value::Value::{Int, Symbol, Text, Truth};
use super::value::{Value, always};
use super::{Evaluator, Result};
use crate::term::{Outside, Term, last_name};
use overlay_model::tree::normalize;

/// Longer text is unknown.
const MAX_TEXT_BYTES: usize = 1 << 16;

impl Evaluator<'_, '_> {
    pub(super) fn call_outside(&mut self, name: &Outside, call: Call) -> Result {
        let mut value = self.call_by_name(name.name(), call)?;
        if let Some(path) = name.in_base() {
            for family in [
                Self::comparison,
                Self::collection,
                Self::reflection,
                Self::scalar,
            ] {
                if value.is_none() {
                    value = family(self, path, call)?;
                }
            }
        }
        if let Some(value) = value {
            return Ok(value);
        }
        self.forget_contents(name.name(), call.args);
        let shown = |it: &Value| match it {
            Value::Outside(name) => Some(name.name().into()),
            other => self.show(other),
        };
        let args: Option<Vec<SmolStr>> = call.args.iter().map(shown).collect();
        let text = args.map(|it| {
            format_smolstr!(
                "{}({})",
                name.paths[0].trim_start_matches("Base."),
                it.join(", ")
            )
        });
        Ok(text
            .filter(|it| it.len() < 200 && call.keywords.is_empty())
            .map_or(Value::Unknown, Value::Symbolic))
    }

    /// What `print` writes.
    pub(super) fn show(&self, value: &Value) -> Option<SmolStr> {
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
            Value::Module(id) => Some(self.modules[*id].path.clone()),
            Value::Function(id) => Some(last_name(&self.functions[*id].path).into()),
            Value::Type(_) | Value::Outside(_) => match self.library.resolve(&self.term(value)?)? {
                Term::Declared(path, arguments) if arguments.is_empty() => {
                    Some(path.strip_prefix("Core.")?.into())
                }
                _ => None,
            },
            other => other.as_bool().map(|it| format_smolstr!("{it}")),
        }
    }

    pub(super) fn join(&mut self, parts: &[Value], between: &str) -> Result<Option<SmolStr>> {
        let Some(parts) = parts
            .iter()
            .map(|it| self.show(it))
            .collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };
        let bytes: usize = parts.iter().map(|it| it.len() + between.len()).sum();
        self.spend(bytes.min(MAX_TEXT_BYTES) / 16)?;
        Ok((bytes <= MAX_TEXT_BYTES).then(|| parts.join(between).into()))
    }

    fn scalar(&mut self, name: &str, call: Call) -> Result<Option<Value>> {
        let args = call.args;
        let text = |text: &str| Some(Text(text.into()));
        let path = |path: &Path| text(&path.to_string_lossy());
        Ok(match (name, args) {
            ("error" | "throw", _) => Some(Value::error()),
            ("identity", [value]) | ("ifelse", [Truth(overlay_model::Cond::ALWAYS), value, _]) => {
                Some(value.clone())
            }
            ("ifelse", [Truth(holds), yes, no]) => {
                Some(self.merge(vec![(*holds, yes.clone()), (!*holds, no.clone())]))
            }
            ("!", [Truth(holds)]) => Some(Truth(!*holds)),
            ("!", [function @ (Value::Function(_) | Value::Closure(_) | Value::Outside(_))]) => {
                Some(Value::Negated(Rc::new(function.clone())))
            }
            ("&", [Truth(left), Truth(right)]) => Some(Truth(self.and(*left, *right))),
            ("|", [Truth(left), Truth(right)]) => Some(Truth(self.or(*left, *right))),
            ("-", [Int(number)]) => number.checked_neg().map(Int),
            ("Int" | "Int64", [number @ Int(_)]) => Some(number.clone()),
            ("convert", [to, number @ Int(_)]) if self.show(to).is_some_and(|it| it == "Int64") => {
                Some(number.clone())
            }
            ("VersionNumber", [Text(text)]) => {
                crate::version::parse(text).map(|it| Value::Version(Rc::new(it)))
            }
            ("Symbol", _) => self.join(args, "")?.map(Symbol),
            ("string" | "String", _) | ("*", [Text(_), ..]) => self.join(args, "")?.map(Text),
            ("join", [parts, between @ ..]) if between.len() < 2 => {
                let between = between.first().map_or(Some("".into()), |it| self.show(it));
                match (self.values(parts)?, between) {
                    (Some(parts), Some(between)) => self.join(&parts, &between)?.map(Text),
                    _ => None,
                }
            }
            ("lowercase", [Text(it)]) => text(&it.to_lowercase()),
            ("uppercase", [Text(it)]) => text(&it.to_uppercase()),
            ("uppercasefirst", [Text(it)]) => {
                let (first, rest) = it.split_at(it.ceil_char_boundary(1));
                text(&(first.to_uppercase() + rest))
            }
            ("startswith", [Text(whole), part]) => self
                .show(part)
                .map(|it| Value::bool(whole.starts_with(&*it))),
            ("endswith", [Text(whole), part]) => {
                self.show(part).map(|it| Value::bool(whole.ends_with(&*it)))
            }
            ("contains", [Text(whole), part]) | ("occursin", [part, Text(whole)]) => {
                self.show(part).map(|it| Value::bool(whole.contains(&*it)))
            }
            ("replace", [Text(whole), Value::Tuple(pair)]) => match &pair
                .iter()
                .filter_map(|it| self.show(it))
                .collect::<Vec<_>>()[..]
            {
                [old, new] => self
                    .join(
                        &whole
                            .split(&**old)
                            .map(|it| Text(it.into()))
                            .collect::<Vec<_>>(),
                        new,
                    )?
                    .map(Text),
                _ => None,
            },
            ("split", [Text(whole), at]) => self
                .show(at)
                .map(|at| self.list(always(whole.split(&*at).filter_map(text)))),
            ("joinpath" | "normpath" | "abspath", _) => {
                let parts: Option<PathBuf> = args
                    .iter()
                    .map(|it| it.as_text().map(SmolStr::as_str))
                    .collect();
                parts
                    .filter(|it| it.as_os_str().len() <= MAX_TEXT_BYTES)
                    .and_then(|it| path(&normalize(&it)))
            }
            ("dirname", [Text(file)]) => Path::new(file).parent().and_then(path),
            ("isfile", [Text(file)]) if Path::new(file).is_absolute() => {
                Some(Value::bool(self.sources.tree.is_file(Path::new(file))))
            }
            ("readdir", [Text(folder)]) if Path::new(folder).is_absolute() => {
                let is_joined = call.keyword("join").and_then(Value::as_bool) == Some(true);
                let names = self.sources.tree.list(Path::new(folder)).ok();
                let entry = |(name, _): (String, _)| {
                    if is_joined {
                        path(&Path::new(folder).join(name))
                    } else {
                        text(&name)
                    }
                };
                self.spend(1000)?;
                names.map(|it| self.list(always(it.into_iter().filter_map(entry))))
            }
            (_, [Int(first), rest @ ..]) if !rest.is_empty() => {
                let step = |left, right: &Value| {
                    if let Int(right) = right {
                        arithmetic(name, left, *right)
                    } else {
                        None
                    }
                };
                rest.iter().try_fold(*first, step).map(Int)
            }
            _ => None,
        })
    }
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
