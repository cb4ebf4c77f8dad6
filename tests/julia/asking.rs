//! What is asked of the installed Julia, and the cache of its answers.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::fixtures::folder;
use crate::support::{self, Output, Scratch};
use crate::{command, installed_julia, lint, package};

fn with_julia(scratch: &Scratch, julia: &Path, arguments: &[&str]) -> Output {
    let mut command = command(&scratch.root);
    command
        .env("OVERLAY_LINT_JULIA", julia)
        .env("OVERLAY_LINT_CACHE", scratch.root.join("cache"));
    support::run(command.env_remove("JULIA_DEPOT_PATH").args(arguments))
}

#[test]
fn without_julia_it_says_once_what_was_not_checked() {
    let scratch =
        package("@overlay table Base.sin(a, b, c) = 1; @overlay table Base.cos(a, b, c) = 1");
    let output = lint(&scratch, &["P"])
        .expect(0)
        .says("keeps 1 other place from being checked");
    assert_eq!(output.stderr.matches("`julia` is not installed").count(), 1);
}

#[cfg(unix)]
mod with_a_stand_in {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    /// A script that has the version in the file `version`, and defines no name that it is asked for.
    fn stand_in(answer: &str) -> Scratch {
        let scratch = package("@overlay table Base.gone() = 1");
        scratch.write("version", "julia version 1.12.0");
        let script = r#"#!/bin/sh
            cd "$(dirname "$0")"
            [ "$1" = --version ] && exec cat version
            echo >> starts
        "#;
        scratch.write("julia", format!("{script}{answer}\n"));
        fs::set_permissions(
            scratch.root.join("julia"),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
        scratch
    }

    const ANSWER: &str =
        r#"sed -e 's/^name.*/{"Base.gone":null}/' -e 's/^signature.*/null/'; echo '{}'"#;

    #[test]
    fn julia_starts_once_for_each_version_and_after_damage_to_the_cache() {
        let scratch = stand_in(ANSWER);
        let starts = || {
            with_julia(&scratch, &scratch.root.join("julia"), &["P"])
                .expect(1)
                .says("`Base.gone` is not defined");
            scratch.read("starts").len()
        };
        assert_eq!([starts(), starts()], [1, 1]);

        let cache = fs::read_dir(scratch.root.join("cache"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path();
        fs::write(&cache, &fs::read(&cache).unwrap()[..20]).unwrap();
        assert_eq!([starts(), starts()], [2, 2]);

        scratch.write("version", "julia version 1.12.1");
        assert_eq!([starts(), starts()], [3, 3]);
    }

    #[test]
    fn a_julia_that_fails_is_named_and_the_rest_is_checked() {
        let scratch = stand_in("echo 'out of memory' >&2; exit 1");
        with_julia(&scratch, &scratch.root.join("julia"), &["P"])
            .expect(0)
            .says("`julia` failed (out of memory)");
    }
}

#[test]
#[ignore = "needs Julia"]
fn overrides_that_match_no_method_are_dead() {
    let (scratch, fixture) = (Scratch::new(""), folder("dead"));
    let [dead, kernels] = ["Dead", "Kernels"].map(|it| fixture.join(it).display().to_string());
    let run = |format| {
        with_julia(
            &scratch,
            &installed_julia(),
            &[&dead, &kernels, "--message-format", format],
        )
    };
    let lines = [15, 16, 17].map(|line| format!("dead-override Dead/src/Dead.jl:{line}"));
    assert_eq!(run("json").findings(), lines);
    run("human")
        .expect(1)
        .says("the only one is `throw_overflowerr_negation(x)`");
}

#[test]
#[ignore = "needs Julia"]
fn julia_tells_which_names_are_one_function_or_type() {
    let scratch = package(
        "using LinearAlgebra; import Random
        @overlay table Random.rand(::AbstractVecOrMat{Cwchar_t}) = 1
        @overlay table rand(::Union{AbstractMatrix{Int32}, AbstractVector{Int32}}) = 2
        @overlay table det(::Diagonal) = 1
        @overlay table LinearAlgebra.det(::LinearAlgebra.Diagonal{T}) where {T} = 2",
    );
    let output = with_julia(
        &scratch,
        &installed_julia(),
        &["P", "--message-format", "json"],
    );
    let pairs =
        [(2, 3), (4, 5)].map(|(a, b)| format!("overwritten-override src/P.jl:{a} src/P.jl:{b}"));
    assert_eq!(output.findings(), pairs);
}

#[test]
#[ignore = "needs Julia"]
fn names_reach_julia_as_data() {
    let scratch = package(
        r#"@overlay table Base.var"x; touch(:proof |> string); $(touch(string(:proof)))"() = 1"#,
    );
    with_julia(&scratch, &installed_julia(), &["P"])
        .expect(1)
        .says("is not defined");
    assert!(!scratch.root.join("proof").exists());
}

/// To add a name, run `ask.jl` on these questions and one for it, and add what it prints.
#[test]
#[ignore = "needs Julia"]
fn the_built_in_answers_are_julias() {
    let library = Path::new(support::REPOSITORY).join("crates/overlay-julia/src/library");
    let known: Value =
        serde_json::from_slice(&fs::read(library.join("known.json")).unwrap()).unwrap();
    let scratch = Scratch::new("");
    let names = known["names"].as_object().unwrap().keys();
    scratch.write(
        "questions",
        String::from_iter(names.map(|it| format!("name\t{it}\n"))),
    );
    let mut julia = std::process::Command::new(installed_julia());
    julia.arg("--startup-file=no").arg(library.join("ask.jl"));
    let output = support::run(julia.stdin(fs::File::open(scratch.root.join("questions")).unwrap()))
        .expect(0);
    let mut lines = (output.stdout.lines()).map(|it| serde_json::from_str::<Value>(it).unwrap());
    assert_eq!(lines.next_back().unwrap(), known["types"]);
    let names = lines.flat_map(|it| it.as_object().unwrap().clone());
    assert_eq!(Value::Object(names.collect()), known["names"]);
}

/// `ask.jl` searches a library's source for a name before it goes to the trouble of loading it.
#[test]
#[ignore = "needs Julia"]
fn no_name_that_a_standard_library_exports_is_passed_over() {
    let script = Path::new(support::REPOSITORY).join("crates/overlay-julia/src/library/ask.jl");
    let code = r#"
        include(ARGS[1])
        for root in filter(!endswith("_jll"), readdir(Sys.STDLIB)), name in names(library(root))
            is_missed = Base.isexported(library(root), name) && !may_export(Any[root, String(name)])
            is_missed && println(root, ".", name)
        end"#;
    let mut julia = std::process::Command::new(installed_julia());
    julia.args(["--startup-file=no", "--compile=min", "-e", code]);
    let output = support::run(julia.arg(script).stdin(std::process::Stdio::null()));
    assert_eq!(output.expect(0).stdout, "{}\n");
}

#[test]
#[ignore = "needs Julia"]
fn the_depots_folder_names_are_julias() {
    let code = "print(Base.version_slug(Base.UUID(ARGS[1]), Base.SHA1(ARGS[2])))";
    let mut julia = std::process::Command::new(installed_julia());
    julia.args([
        "--startup-file=no",
        "-e",
        code,
        &crate::uuid("Family"),
        crate::projects::TREE,
    ]);
    assert_eq!(support::run(&mut julia).stdout, crate::projects::SLUG);
}
