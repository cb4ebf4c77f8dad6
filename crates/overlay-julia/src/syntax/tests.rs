use std::path::PathBuf;
use std::sync::Arc;

use la_arena::RawIdx;

use super::parse::{parse, parse_lazily};
use super::{Cache, Expr, Parsed};
use overlay_model::FileId;
use overlay_model::tree::Tree;

const FILE: FileId = FileId::from_raw(RawIdx::from_u32(0));

fn lazily(text: &str) -> Parsed {
    parse_lazily(FILE, &Arc::new(text.to_owned()))
}

/// Every head, leaf and place, but for the places of blocks, which may take in spaces or not.
fn shape(parsed: &Parsed) -> Vec<String> {
    let mut parts = Vec::new();
    for statement in &parsed.statements {
        statement.walk(&mut |it| {
            parts.push(match (it.parts(), it.place()) {
                (("block", args), _) => format!("block {}", args.len()),
                ((head, args), Some(place)) => format!("{head} {} {place:?}", args.len()),
                _ => format!("{it:?}"),
            });
            true
        });
    }
    parts
}

fn deferred(parsed: &Parsed) -> Vec<&Expr> {
    let mut bodies = Vec::new();
    for statement in &parsed.statements {
        statement.walk(&mut |it| {
            bodies.extend(it.is_deferred().then_some(it));
            true
        });
    }
    bodies
}

fn printed(text: &str) -> Vec<String> {
    let parsed = parse(FILE, text);
    assert!(parsed.faults.is_empty(), "{text}");
    let print = |it: &Expr| {
        let mut text = String::new();
        it.print(&|_| unreachable!(), &mut text);
        text
    };
    parsed.statements.iter().map(print).collect()
}

/// What readers may assume of deferred bodies holds, and they parse to what the whole file does.
#[track_caller]
fn check_deferring(text: &str, name: &str) -> usize {
    let (lazy, whole) = (lazily(text), parse(FILE, text));
    assert!(shape(&lazy) == shape(&whole), "{name}");
    assert_eq!(lazy.includes, whole.includes, "{name}");
    for body in deferred(&lazy) {
        let node = body.as_node().unwrap();
        body.walk(&mut |it| {
            assert!(it.as_method().is_none(), "{name}: {:?}", it.place());
            let inner = it.as_node();
            assert!(
                inner.is_none_or(|it| !it.has_dollar && (node.has_macro || !it.has_macro)),
                "{name}: {:?}",
                it.place()
            );
            let is_name = |it: &str| it.trim_start_matches('@').starts_with(char::is_alphabetic);
            if let Some(symbol) = it.as_symbol().filter(|it| is_name(it)) {
                assert!(body.mentions(|it| it == symbol), "{name}: {symbol}");
            }
            true
        });
    }
    deferred(&lazy).len()
}

#[test]
fn plain_bodies_are_deferred() {
    for body in [
        "@ccall lib.g(x::Cint)::Cint",
        "y = a[begin:end]' * b[end]'; (p, q) == g(k=1) && h!(2y)",
        "s = \"end $(g(\"end\")) \\\" \"; c = '\"'; r = r\"$(\"; d = `echo $x \"`",
        "#= end\n#= end =#\nend =# [i for i in x if i > 0]",
        "t = \"\"\"\nend\n\"\"\"; x.end; :end; µ!=αend; @Base.m var\"a b\"",
        "g(\"$x\", !y, 2z, k!=1, r\"a\")",
        "mutable = true; if mutable; y::Int = 1; y += 1; end",
    ] {
        for text in [
            format!("function f(x)\n    {body}\nend\ng() = 1"),
            format!(
                "\u{feff}if a\r\n\t@m function f(x::$T,\r\n y) where\r\n T\r\n{body}\r\n\tend\r\nend"
            ),
        ] {
            assert_eq!(check_deferring(&text, &text), 1, "{text}");
        }
    }
}

#[test]
fn bodies_that_may_define_something_are_not_deferred() {
    for body in [
        "g(y) = 1",
        "g(y)::Int = 1",
        "g(y::T) where {T, S}=1",
        "a ⊕ b = 1",
        "x && (g(y) = 1)",
        "function g() end",
        "Core.eval(m, x)",
        "@eval x",
        "include(x)",
        ":(x + 1)",
        "quote x end",
        "@m $x",
        "x # overlay-lint: allow(all)",
    ] {
        let text = format!("function f(x)\n    {body}\nend");
        assert_eq!(check_deferring(&text, &text), 0, "{text}");
    }
    assert_eq!(check_deferring("function f() g() = 1\n    2\nend", ""), 0);
}

#[test]
fn a_broken_body_is_an_error_where_parsing_stopped() {
    let text = "function f()\n    g(1) 2\nend";
    let parsed = lazily(text);
    let [error] = deferred(&parsed)[0].parts().1 else {
        panic!("one node")
    };
    assert_eq!(error.parts().0, "error");
    assert_eq!(&text[error.place().unwrap().range()], "2");
}

#[test]
fn each_broken_statement_is_a_fault_of_its_own() {
    let text = "a = 1 2\nb = 3\nc = 4 5";
    let faults = lazily(text).faults;
    let stops: Vec<&str> = faults.iter().map(|it| &text[it.stopped.range()]).collect();
    assert_eq!(stops, ["2", "5"]);
}

#[test]
fn an_invalid_token_is_a_fault() {
    for token in ["\u{1b}", "\u{2028}", "\u{301}", "0x1.8"] {
        let text = format!("a = 1\nf(::Val{{{token}}}) = 2");
        let parsed = lazily(&text);
        let stops = parsed.faults.iter().map(|it| &text[it.stopped.range()]);
        assert_eq!(Vec::from_iter(stops), [token]);
        assert_eq!(parsed.statements[1].parts().0, "error");
    }
}

#[test]
fn spaces_are_those_of_julia() {
    let text = "mutable struct S end\nfunction f(x) # a b\n return [x x] \nend\nc = 1";
    for space in ["\u{a0}", "\u{3000}", "\u{feff}", "\u{c}", "\r"] {
        let odd = text.replace(' ', space);
        assert_eq!(printed(&odd), printed(text), "{space:?}");
        check_deferring(&odd, space);
    }
    assert_ne!(printed("\"\u{a0}\""), printed("\"  \""));
}

#[test]
fn names_are_spelt_as_julia_spells_them() {
    assert_eq!(
        printed(
            "\u{b5}(\u{25b}, e\u{301}, var\"\u{210f}\"); @\u{b5} a \u{2212} b \u{b7} c; \u{b5}\"\u{b5}\""
        ),
        printed("μ(ε, \u{e9}, ħ); @μ a - b ⋅ c; μ\"\u{b5}\"")
    );
}

#[test]
fn words_that_are_keywords_only_in_some_places_are_names_elsewhere() {
    for word in [
        "mutable",
        "abstract",
        "primitive",
        "type",
        "outer",
        "public",
        "as",
        "where",
    ] {
        let text =
            "function f(NAME; k = NAME)\n NAME || g(NAME = 1, x.NAME, :NAME)\n NAME = [NAME]\nend";
        let expected = printed(text)[0].replace("NAME", word);
        assert_eq!(printed(&text.replace("NAME", word)), [expected]);
    }
    assert!(printed("mutable  struct S end")[0].starts_with("struct(true"));
}

#[test]
fn strings_hold_what_julia_reads() {
    assert_eq!(printed("\"a\r\nb\\t\""), [r#""a\nb\t""#]);
    assert_eq!(printed(r#"raw"a\b\"c\\""#), [r#"@raw_str("a\\b\"c\\")"#]);
}

#[test]
fn a_long_row_of_numbers_is_not_deep() {
    let text = format!("x = [{}]", "1.5e-3 2.0 ".repeat(2000));
    assert!(lazily(&text).faults.is_empty());
}

#[test]
fn the_cache_gives_back_what_was_parsed() {
    let folder = tempfile::tempdir().unwrap();
    let piece =
        "@m function f(x::Int = -1, y = 2.0)\n    g(x, \"s\", true)\nend\ninclude(\"a.jl\")\n";
    let text = Arc::new(piece.repeat(1000));
    let open = || Cache::open(Some(folder.path()), &[]);
    let cache = open();
    let parsed = cache.parse(FILE, &text);
    cache.save();
    let cache = open();
    let again = cache.parse(FILE, &text);
    assert_eq!(cache.hits(), 1);
    assert_eq!(deferred(&again).len(), 1000);
    assert!(shape(&again) == shape(&parsed) && again.includes == parsed.includes);
}

/// Run it on any folder of Julia code that Julia parses, such as Julia's own `share/julia`.
#[test]
#[ignore = "needs the folders in OVERLAY_LINT_JULIA_SOURCES"]
fn real_code_parses_alike_whole_and_deferred() {
    let folders = std::env::var_os("OVERLAY_LINT_JULIA_SOURCES").expect("a list of folders");
    let files = |it: PathBuf| Tree::disk().files_under(&it, "jl", "").files;
    let files: Vec<PathBuf> = std::env::split_paths(&folders).flat_map(files).collect();
    let (mut bodies, mut faults) = (0, Vec::new());
    for file in &files {
        let text = String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned();
        match parse(FILE, &text).faults.first() {
            None => match std::panic::catch_unwind(|| check_deferring(&text, "")) {
                Ok(count) => bodies += count,
                Err(_) => faults.push(format!("{}: differs when deferred", file.display())),
            },
            Some(fault) => {
                let line = 1 + text[..fault.stopped.start as usize].matches('\n').count();
                faults.push(format!("{}:{line}: {}", file.display(), fault.why));
            }
        }
    }
    println!("{} files, {bodies} deferred bodies", files.len());
    assert!(bodies > 0 && faults.is_empty(), "{}", faults.join("\n"));
}
