//! Files are read alike however they are saved.

use crate::{findings, lint, package};

const TWICE: &str = "@overlay table f(x) = 1\n@overlay table f(y) = 2\n";

#[test]
fn names_that_julia_reads_as_one_collide() {
    let scratch =
        package("\u{3bc}(x) = x\n@overlay table \u{b5}(x) = 1\n@overlay table \u{3bc}(x) = 2");
    assert_eq!(
        findings(&scratch, &["P"]),
        ["overwritten-override src/P.jl:2 src/P.jl:3"]
    );
}

#[test]
fn a_file_in_utf_16_is_not_passed_over() {
    for (mark, bytes) in [
        ("\u{feff}", u16::to_le_bytes as fn(u16) -> [u8; 2]),
        ("", u16::to_be_bytes),
    ] {
        let scratch = package("include(\"more.jl\")");
        let text: Vec<u8> = format!("{mark}{TWICE}")
            .encode_utf16()
            .flat_map(bytes)
            .collect();
        scratch.write("P/src/more.jl", text);
        lint(&scratch, &["P"])
            .says("unchecked-override")
            .says("UTF-16");
    }
}

#[test]
fn a_helper_is_followed_through_a_body_with_a_foreign_call() {
    let scratch = package(
        "define() = @eval @overlay table f(x) = 1
function start()
    ccall(:getpid, Cint, ())
    define()
end
start()
@overlay table f(y) = 2",
    );
    lint(&scratch, &["P"])
        .expect(1)
        .says("overwritten-override");
}

#[test]
fn compat_bounds_leave_out_the_next_versions_prereleases() {
    let scratch = package(&format!("if VERSION >= v\"1.13-\"\n{TWICE}end"));
    let project = scratch.read("P/Project.toml");
    for (bounds, collides) in [
        ("v1.10 - v1.12", false),
        ("~1.12", false),
        ("1.10 - 1.13", true),
    ] {
        scratch.write(
            "P/Project.toml",
            format!("{project}[compat]\njulia = '{bounds}'"),
        );
        let report = lint(&scratch, &["P"]).stderr;
        assert_eq!(
            report.contains("overwritten-override"),
            collides,
            "{bounds}"
        );
    }
}

#[test]
fn a_body_with_no_break_spaces_is_evaluated() {
    let scratch = package(
        "function kind()\n    return\u{a0}Int32\u{a0}# a\u{a0}comment\nend
@overlay table f(x::kind()) = 1\n@overlay table f(x::Int32) = 2",
    );
    assert_eq!(
        findings(&scratch, &["P"]),
        ["overwritten-override src/P.jl:4 src/P.jl:5"]
    );
}

#[test]
fn valid_forms_that_trip_the_parser_are_read() {
    for form in [
        "sum = (a =\n 1 # one\n + 2)",
        "function g(x; dims=:\n)\nend",
        "h(dims=:\r\n, x=1) = x",
        "export f, @.,\n table",
        "import Base.(+), Base.(==)",
        "mutable struct S\n\"A field.\"\nconst x::Int\nend",
    ] {
        let scratch = package(&format!("{TWICE}{form}"));
        assert_eq!(
            findings(&scratch, &["P"]),
            ["overwritten-override src/P.jl:1 src/P.jl:2"],
            "{form}"
        );
    }
}

#[test]
fn an_operator_in_parentheses_is_imported() {
    let scratch = package("import Base.(+); struct S end\n+(::S) = 1\nBase.:+(::S) = 2");
    assert_eq!(
        findings(&scratch, &["P"]),
        ["overwritten-method src/P.jl:3 src/P.jl:2"]
    );
}
