//! Chooses rows by name, by signature or by pattern.

use std::borrow::Cow;

use indexmap::IndexSet;
use miette::miette;
use rustc_hash::FxHashMap;

use super::names::unknown;
use super::rows::Row;
use overlay_model::{Domain, Language, Model, Ty, words};

/// The rows that have each word of `pattern`, in which `*` stands for any text. A signature is one
/// word. The page's search follows the same rules.
pub(super) fn search<'m>(model: &Model, mut rows: Vec<Row<'m>>, pattern: &str) -> Vec<Row<'m>> {
    let pattern = unquoted(pattern);
    let words: Vec<String> = match pattern.contains('(') {
        true => vec![pattern],
        false => pattern.split_whitespace().map(String::from).collect(),
    };
    let words = Vec::from_iter(words.iter().map(|it| bare(it).to_lowercase()));
    rows.retain(|row| {
        let text = bare(&row.path(model)).to_lowercase();
        words.iter().all(|word| {
            let mut parts = word.split('*');
            let rest = parts.try_fold(&*text, |rest, part| Some(rest.split_once(part)?.1));
            rest.is_some()
        })
    });
    rows
}

/// The rows of the function that `query` names, such as `sqrt`, `Pow::pow<f32>` or
/// `Base.hypot(::Float32, ::Float32)`. A signature that has no row of its own gets one.
pub(super) fn function<'m>(
    model: &Model,
    rows: Vec<Row<'m>>,
    query: &str,
) -> miette::Result<Vec<Row<'m>>> {
    let query = &*unquoted(query.trim());
    let find = |after: for<'q> fn(&Model, &Row, &'q str) -> Option<&'q str>| {
        let found = rows
            .iter()
            .map(|row| Some((row, after(model, row, query)?)));
        Vec::from_iter(found.flatten())
    };
    let mut named = find(signature_after_name);
    if named.is_empty() {
        named = find(signature_after_alias);
    }
    let exact = named.iter().filter(|(row, signature)| {
        signature.is_empty() || bare(signature) == bare(&row.instance.text)
    });
    let exact = Vec::from_iter(exact.map(|it| it.0.clone()));
    if !exact.is_empty() {
        return Ok(exact);
    }
    let Some(&(_, signature)) = named.first() else {
        let error = no_function(model, &rows, query.split('(').next().unwrap_or(query));
        let matching = Some(rows).filter(|_| query.contains('*'));
        let matching = matching.map(|rows| search(model, rows, query));
        return matching.filter(|it| !it.is_empty()).ok_or(error);
    };
    let instance = domain(model, signature).map_err(|why| {
        let known = Vec::from_iter(named.iter().map(|it| it.0.instance.text.as_str()));
        miette!(
            help = format!("the function has rows for {}", words::list(&known)),
            "{why}, so it cannot be compared with the overrides"
        )
    })?;
    let mut functions = IndexSet::new();
    let one_each = named.iter().filter(|it| functions.insert(it.0.function));
    let asked = one_each.map(|&(row, _)| Row {
        instance: Cow::Owned(instance.clone()),
        ..row.clone()
    });
    Ok(asked.collect())
}

fn no_function(model: &Model, rows: &[Row], name: &str) -> miette::Report {
    let known = rows.iter().map(|it| &*model.functions[it.function].name);
    if model.language == Language::Rust {
        return unknown("function of these stacks", name, known);
    }
    // Only overridden functions have rows, so this one may well exist.
    let known = known.flat_map(|it| [it, it.rsplit('.').next().unwrap_or(it)]);
    let advice = words::nearest(name, known).map(|it| format!("; did you mean `{it}`?"));
    miette!(
        help = "if there is such a function, each of them runs its ordinary methods",
        "none of these devices overrides `{name}`{}",
        advice.unwrap_or_default()
    )
}

/// What follows in `query`, if it starts with the row's function, by its path or the end of that.
fn signature_after_name<'q>(model: &Model, row: &Row, query: &'q str) -> Option<&'q str> {
    let interface = row.interface(model).map(|it| format!("{it}::"));
    let path = interface.unwrap_or_default() + &model.functions[row.function].name;
    let starts = path.match_indices(['.', ':']).map(|(at, _)| at + 1);
    let names = [0].into_iter().chain(starts).map(|start| &path[start..]);
    let mut rests = names
        .filter(|name| !name.is_empty())
        .filter_map(|name| query.strip_prefix(name));
    rests.find(|rest| {
        rest.is_empty() || rest.starts_with('(') || rest.starts_with('<') && rest.ends_with('>')
    })
}

/// The same for another module of the function's package. A row has the module that defines it,
/// which few people know: `Base.exponent` is `Base.Math.exponent`, and `Base.Int` is `Core.Int`.
fn signature_after_alias<'q>(model: &Model, row: &Row, query: &'q str) -> Option<&'q str> {
    let (path, signature) = query.split_at(query.find('(').unwrap_or(query.len()));
    let ends = |path: &str| {
        let (package, name) = (path.split_once('.')?.0, path.rsplit_once('.')?.1);
        let package = if package == "Core" { "Base" } else { package };
        Some(format!("{package}.{name}"))
    };
    (ends(path)? == ends(&model.functions[row.function].name)?).then_some(signature)
}

/// Without the quotation that Julia needs for an operator: `Base.==` for `Base.:(==)`.
fn unquoted(query: &str) -> String {
    let Some((module, name)) = query.split_once(".:") else {
        return query.into();
    };
    match name.strip_prefix('(').and_then(|it| it.split_once(')')) {
        // The function is `:` itself, and these are its arguments.
        Some((inside, _)) if inside.contains("::") => query.into(),
        Some((operator, rest)) => format!("{module}.{operator}{rest}"),
        None => format!("{module}.{name}"),
    }
}

/// A signature without its spaces and its arguments' names: `(T,T)` for `(x::T, ::T)`.
fn bare(text: &str) -> String {
    let pieces = text.split_inclusive(['(', ',']).enumerate();
    let types = pieces.map(|(index, piece)| {
        let after_name = piece
            .trim_start()
            .trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        after_name
            .strip_prefix("::")
            .filter(|_| index > 0)
            .unwrap_or(piece)
    });
    types.flat_map(str::split_whitespace).collect()
}

/// The arguments between the brackets of a signature. `None` if anything follows them.
fn arguments(signature: &str) -> Option<Vec<String>> {
    let signature = bare(signature);
    let inside = (signature
        .strip_prefix('(')
        .and_then(|it| it.strip_suffix(')')))
    .or_else(|| signature.strip_prefix('<')?.strip_suffix('>'))?;
    // In Julia's signatures `<` is part of `<:`, and no bracket.
    let has_angles = signature.starts_with('<');
    let mut depth = 0;
    let pieces = inside.split_terminator(|c| {
        match c {
            '(' | '{' | '[' => depth += 1,
            ')' | '}' | ']' => depth -= 1,
            '<' if has_angles => depth += 1,
            '>' if has_angles => depth -= 1,
            _ => {}
        }
        c == ',' && depth == 0
    });
    Some(pieces.map(String::from).collect())
}

/// Reads a signature with the types that the model's own signatures spell. Fails with what
/// is wrong.
fn domain(model: &Model, signature: &str) -> Result<Domain, String> {
    let overridden = model.overrides.values().map(|it| &it.domain);
    let implemented = model.stacks.values().flat_map(|it| it.implemented());
    let mut types: FxHashMap<String, &Ty> = FxHashMap::default();
    let mut pending = Vec::new();
    for domain in overridden.chain(implemented.map(|it| &it.instance)) {
        let spellings = arguments(&domain.text).filter(|it| it.len() == domain.types.len());
        types.extend(spellings.into_iter().flatten().zip(&domain.types));
        pending.extend(&domain.types);
    }
    // A type that stands only in a union, a bound or another's ancestry goes by its own name.
    while let Some(ty) = pending.pop() {
        match ty {
            Ty::Declared(it) if it.arguments.is_empty() => {
                let name = it.name.rsplit('.').next().unwrap_or(&it.name);
                types.entry(name.into()).or_insert(ty);
                pending.push(&it.parent);
            }
            Ty::Union(members) => pending.extend(members),
            Ty::Variable { upper, .. } => pending.push(upper),
            _ => {}
        }
    }
    let arguments = arguments(signature)
        .ok_or_else(|| format!("`{signature}` is not a plain list of types"))?;
    let types = arguments.iter().map(|it| match types.get(it) {
        Some(&ty) => Ok(ty.clone()),
        None => Err(format!("no override names the type `{it}`")),
    });
    Ok(Domain {
        types: types.collect::<Result<_, _>>()?,
        text: signature.into(),
    })
}
