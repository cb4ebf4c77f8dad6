//! Input that is broken or hostile gets a finding, and the rest is still checked.

use crate::support::Scratch;
use crate::{findings, lint, package};

const TWICE: &str = "@overlay table f(x) = 1; @overlay table f(y) = 2";

fn including(text: impl AsRef<[u8]>) -> Scratch {
    let scratch = package(&format!("include(\"other.jl\")\n{TWICE}"));
    scratch.write("P/src/other.jl", text);
    scratch
}

#[track_caller]
fn check(text: &str, words: &str) {
    lint(&including(text), &["P", "--message-format", "short"])
        .expect(1)
        .says("overwritten-override")
        .says(words);
}

#[test]
fn a_file_as_people_save_it_gives_the_same_findings() {
    let clean = "# overlay-lint: allow(overwritten_override)\n@overlay table f() =\n    1\n@overlay table f() = 2\n\
        @overlay table f(π::Int) = 1\n@overlay table f(é::Int) = 2\n";
    let expected = findings(&including(clean), &["P"]);
    assert_eq!(expected.len(), 2);
    let latin = [clean.as_bytes(), b"# caf\xe9\n"].concat();
    for saved in [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        latin,
    ] {
        assert_eq!(findings(&including(saved), &["P"]), expected);
    }
}

#[test]
fn broken_code_is_reported_where_parsing_stopped() {
    check("@overlay table f(::Int = 1", "this file does not parse");
    check(
        "function g()\n@overlay table f(::Int) = 1",
        "this file does not parse",
    );
    check("g() = (1 +", "other.jl:1");
}

#[test]
fn every_prefix_of_a_package_is_survived() {
    let text = std::fs::read_to_string(crate::fixtures::folder(
        "wrapper-forms/Wrappers/src/Wrappers.jl",
    ))
    .unwrap();
    let scratch = package("");
    for end in (0..text.len()).step_by(7) {
        scratch.write("P/src/P.jl", &text[..end]);
        assert!(
            crate::load(&[scratch.root.join("P")], crate::NO_JULIA)
                .overrides
                .is_empty()
        );
    }
}

#[test]
fn cycles_end() {
    check("include(\"P.jl\")", "this file includes itself");
    check(
        "macro o(ex) :(@overlay table $ex; @o $ex) end; @o f() = 1",
        "the limit of",
    );
    check(
        "macro o(ex) esc(:(@o @overlay table $ex)) end; @o f() = 1",
        "the limit of",
    );
    check(
        "g() = (g(); @eval @overlay table f() = 1); g()",
        "the limit of 1,500",
    );
    check(
        "module A end; module B; import ..A: x; end; @eval A import ..B: x; @overlay table A.x() = 1",
        "could not",
    );
    check(
        "abstract type A <: A end; struct B <: Ref{B} end; @overlay table f(::A, ::B) = 1",
        "1 error",
    );
}

#[test]
fn work_that_explodes_is_cut_short() {
    let overlay = "@eval @overlay table f(::$x) = 1";
    check(
        &format!("for a in 1:9999, b in 1:9999, x in (); {overlay}; end"),
        "the limit of 2,000,000 steps",
    );
    check(
        &format!("while true; false && {overlay}; end"),
        "the limit of 2,000,000 steps",
    );
    check(
        &format!("let x = :a; for _ in 1:99; x = :(($x, $x)); end; {overlay}; end"),
        "the limit of",
    );
    check(
        &format!("let x = Int; for _ in 1:99; x = Tuple{{x, x}}; end; {overlay}; end"),
        "could not evaluate",
    );
    check(
        &format!("let x = \"a\"; for _ in 1:99; x *= x; end; {overlay}; end"),
        "could not evaluate",
    );
    check(
        &format!("let x = :(g()); push!(x.args, x); {overlay}; end"),
        "the limit of",
    );
    check(
        "const A0{T} = Tuple{T, T}; @overlay table f(::A0{A0{A0{A0{A0{A0{A0{A0{A0{A0{A0{A0{A0{A0{A0{A0{A0{A0{Int}}}}}}}}}}}}}}}}}}) = 1",
        "could not evaluate",
    );
}

#[test]
fn computing_with_unknown_values_stays_away_from_the_solver() {
    let text = "let a = false, b = true
        for n in 1:5000
            if rand(n) > 0.5; a, b = a != b, !a; end
            while a && rand(b) < n; b = !b; end
            a == b && continue
        end
    end";
    assert_eq!(findings(&including(text), &["P"]).len(), 1);
}

#[test]
fn deep_and_huge_files_are_refused() {
    let refused = "`other.jl` was not checked";
    for piece in [
        "(", "[", "!", "x -> ", "begin ", "a ? b : ", "a.", "a + \n", "\"$(", "@m ", "f()", "a = ",
        "√",
    ] {
        check(&piece.repeat(100_000), refused);
    }
    check(
        &format!("if a\n{}end", "elseif b\n".repeat(100_000)),
        refused,
    );
    check(&" ".repeat(17 << 20), refused);
    let deepest = format!("x = {}1{}", "(".repeat(900), ")".repeat(900));
    assert_eq!(findings(&including(deepest), &["P"]).len(), 1);
}
