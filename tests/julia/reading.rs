//! Files are read alike however they are saved, and whether or not they were cached.

use std::fmt::Write;
use std::fs;

use crate::support::{self, Scratch};
use crate::{command, findings, lint, package};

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

/// Large enough to be cached. Whether it collides depends on a body that is deferred.
fn large_file(ty: &str) -> String {
    let mut text = format!("function kind()\n    return {ty}\nend\n");
    for number in 0..2000 {
        writeln!(text, "function wrapper{number}(x)\n    x + {number}\nend").unwrap();
    }
    text + "@overlay table f(x::kind()) = 1\n"
}

#[test]
fn the_cache_never_changes_a_report() {
    let scratch = package("include(\"large.jl\")\n@overlay table f(x::Int32) = 2");
    let report = |cache: &std::path::Path| {
        let mut lint = command(&scratch.root);
        support::run(lint.arg("P").env("OVERLAY_LINT_CACHE", cache)).stderr
    };
    let cache = scratch.path("cache");
    let check = |collides: bool| {
        let fresh = report(&Scratch::empty().root);
        assert_eq!(fresh.contains("overwritten-override"), collides, "{fresh}");
        assert_eq!(report(&cache), fresh);
        assert_eq!(report(&cache), fresh);
    };
    let file = scratch.path("P/src/large.jl");
    // Neither the size nor the time tells these apart.
    for (ty, collides) in [("Int32", true), ("Int64", false), ("Int32", true)] {
        fs::write(&file, large_file(ty)).unwrap();
        let saved = fs::File::options().write(true).open(&file).unwrap();
        saved.set_modified(std::time::UNIX_EPOCH).unwrap();
        check(collides);
    }
    fs::remove_file(&file).unwrap();
    check(false);
    fs::write(&file, large_file("Int32")).unwrap();
    check(true);

    let files = walkdir::WalkDir::new(&cache)
        .into_iter()
        .map(Result::unwrap);
    let entry = files
        .max_by_key(|it| it.metadata().unwrap().len())
        .unwrap()
        .into_path();
    let bytes = fs::read(&entry).unwrap();
    let name = bytes
        .windows(5)
        .rposition(|it| it == b"Int32")
        .expect("it holds the trees");
    let mut altered = bytes.clone();
    altered[name..name + 5].copy_from_slice(b"Int64");
    for damaged in [&altered[..], &bytes[..bytes.len() / 2], b""] {
        fs::write(&entry, damaged).unwrap();
        check(true);
    }
}
