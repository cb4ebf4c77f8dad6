//! Code that makes overrides, and what it makes.

use overlay_model::Subject;

use crate::{NO_JULIA, add_package, findings, load, package};

#[track_caller]
fn check(body: &str, expected: &[&str]) {
    let scratch = package(body);
    let model = load(&[scratch.root.join("P")], NO_JULIA);
    // Without Julia, overlays of Base are not compared with its methods.
    let mut unread = model.unread.iter();
    let unread = unread.find(|it| !matches!(it.subject, Subject::Target(_)));
    assert!(unread.is_none(), "{body}: {unread:?}");
    assert!(
        model.refused.is_empty() && model.orphans.is_empty(),
        "{body}"
    );
    let made = model.overrides.values().map(|it| {
        let build = crate::fixtures::build(&model, it.cond)
            .map_or(String::new(), |it| format!(" with {it}"));
        format!(
            "{}{}{build}",
            model.functions[it.function].name, it.domain.text
        )
    });
    assert_eq!(made.collect::<Vec<_>>(), expected, "{body}");
}

/// Checks the values that a loop over `values` takes.
#[track_caller]
fn check_values(values: &str, expected: &[&str]) {
    let expected: Vec<String> = expected.iter().map(|it| format!("P.f(::{it})")).collect();
    let body = format!("for x in {values}; @eval @overlay table f(::$x) = 1; end");
    check(
        &body,
        &expected.iter().map(String::as_str).collect::<Vec<_>>(),
    );
}

#[test]
fn lists_are_built_in_many_ways() {
    check_values("[Int8; [Int16, Int32]]", &["Int8", "Int16", "Int32"]);
    check_values("((Int8, Int16)..., Bool)[2:end]", &["Int16", "Bool"]);
    check_values("map(unsigned, (Int8, Cint))", &["UInt8", "UInt32"]);
    check_values("signed.([UInt8])", &["Int8"]);
    check_values(
        "filter(T -> sizeof(T) < 2, Base.BitInteger_types)",
        &["Int8", "UInt8"],
    );
    check_values(
        "Base.uniontypes(Base.IEEEFloat)",
        &["Float16", "Float32", "Float64"],
    );
    check_values("setdiff([Int8, Cint, Bool], [Int32])", &["Int8", "Bool"]);
    check_values("keys(Dict(Int8 => 1))", &["Int8"]);
    check_values("values((a = Int8, b = Bool))", &["Int8", "Bool"]);
    check_values(
        "(Symbol(:Int, 8 * 2^n) for n in 2:-2:0)",
        &["Int32", "Int8"],
    );
    check_values(
        "[b for (a, b) in zip(1:2, (Int8, Bool)) if a > 1]",
        &["Bool"],
    );
    check_values(
        "[Val{a + b} for (a, b) in Iterators.product(1:2, (10,))]",
        &["Val{11}", "Val{12}"],
    );
    check_values(
        "Symbol.(uppercasefirst.(split(replace(\"int8 real\", \"8\" => \"16\"), ' ')))",
        &["Int16", "Real"],
    );
}

#[test]
fn a_global_can_be_declared_before_it_is_assigned() {
    let values = "(global L = []; let; global L; L = [Int8]; end; L)";
    check_values(values, &["Int8"]);
}

#[test]
fn a_file_can_be_found_from_the_folder_of_its_package() {
    let scratch = package("include(joinpath(pkgdir(P), \"lib\", \"a.jl\"))");
    scratch.write("P/lib/a.jl", "@overlay table f() = 1");
    assert_eq!(load(&[scratch.root.join("P")], NO_JULIA).overrides.len(), 1);
}

#[test]
fn loops_end_where_julia_ends_them() {
    let body = "for n in 1:9; n == 3 && break; @eval @overlay table f(::Val{$n}) = 1; end";
    check(body, &["P.f(::Val{1})", "P.f(::Val{2})"]);
    let body = "let n = 0; while n < 2; n += 1; @eval @overlay table f(::Val{$n}) = 1; end; end";
    check(body, &["P.f(::Val{1})", "P.f(::Val{2})"]);
    check(
        "for T in (); @eval @overlay table f(::$T) = 1; end; if false; @overlay table f() = 1; end",
        &[],
    );
}

#[test]
fn a_jump_in_some_builds_leaves_the_others() {
    let body = "for T in (Int8, Int16)
        T == Int8 && VERSION < v\"1.11\" && continue
        @eval @overlay table f(::$T) = 1
    end";
    check(body, &["P.f(::Int8) with Julia >= 1.11", "P.f(::Int16)"]);
}

#[test]
fn a_name_can_mean_one_thing_in_each_build() {
    let body = "const T = VERSION > v\"1.11\" ? Int8 : Int16; @overlay table f(::Vector{T}) = 1";
    check(
        body,
        &[
            "P.f(::Vector{T}) with Julia > 1.11",
            "P.f(::Vector{T}) with Julia <= 1.11",
        ],
    );
}

#[test]
fn a_wrapper_that_differs_between_versions_makes_one_override() {
    let body = "macro o(ex)
        if VERSION >= v\"1.12\" || v\"1.11-rc1\" <= VERSION < v\"1.12-\"
            return esc(:(Base.Experimental.@consistent_overlay table $ex))
        end
        esc(:(@overlay table $ex))
    end
    @o f() = 1";
    check(body, &["P.f()"]);
}

#[test]
fn a_wrapper_may_be_written_before_what_it_uses() {
    let body = "macro outer(ex) :(@inner $ex) end
    macro inner(ex) build(ex) end
    build(ex) = :(@overlay table $ex)
    @outer f() = 1";
    check(body, &["P.f()"]);
}

#[test]
fn a_whole_signature_can_be_interpolated() {
    check(
        "let call = :(f(x::Int)); @eval @overlay table $call = 1; end",
        &["P.f(::Int)"],
    );
}

#[test]
fn each_arm_of_a_test_may_import_a_name_from_another_place() {
    let body =
        "if VERSION < v\"1.11\"; using Compat: g; else; using Base: g; end; @overlay table g() = 1";
    check(
        body,
        &[
            "Base.g() with Julia >= 1.11",
            "Compat.g() with Julia < 1.11",
        ],
    );
}

#[test]
fn a_foreign_call_hides_no_override() {
    let body = "\nfunction define(T)\n    ccall(:init, Cvoid, ())\n    @eval @overlay table f(::$T) = 1\nend
@overlay table function f(x,\n        y)\n    ccall(:é, Cint, ())\nend\ndefine(Int)";
    check(body, &["P.f(::Any, ::Any)", "P.f(::Int)"]);
}

#[test]
fn a_view_of_tables_comes_before_a_single_table() {
    let scratch = package(
        "import GPUCompiler; @MethodTable(own); GPUCompiler.method_table(::Job) = table
        GPUCompiler.method_table_view(job::Job) = GPUCompiler.StackedMethodTable(job.world, own, table)",
    );
    let model = load(&[scratch.root.join("P")], NO_JULIA);
    assert_eq!(
        Vec::from_iter(model.stacks.values().map(|it| it.layers.len())),
        [2]
    );
}

#[test]
fn helpers_are_chosen_by_their_arguments_types() {
    let body = "wide(::Type{Int8}) = Int16; wide(::Type{T}) where {T} = T; wide(name::Symbol; T = Bool) = T
    for T in (wide(Int8), wide(Real), wide(:x), wide(:x; T = Char)); @eval @overlay table f(::$T) = 1; end";
    check(
        body,
        &["P.f(::Int16)", "P.f(::Real)", "P.f(::Bool)", "P.f(::Char)"],
    );
}

#[test]
fn definitions_are_taken_apart_and_put_together() {
    let body = "import ExprTools
    macro both(ex)
        parts = ExprTools.splitdef(ex)
        parts[:name] = Symbol(parts[:name], :_fast)
        esc(quote function $(parts[:name]) end; @overlay table $(ExprTools.combinedef(parts)) end)
    end
    @both g(x::T) where {T <: Real} = 1";
    check(body, &["P.g_fast(::T) where T <: Real"]);
}

#[test]
fn reexported_names_and_enums_are_followed() {
    let body = "using Reexport
    module A; export g; function g end; @enum Mode Fast Exact; end
    module B; using Reexport; @reexport using ..A; end
    using .B
    @overlay table g(::Val{A.Fast}, ::A.Mode) = 1";
    check(body, &["P.A.g(::Val{A.Fast}, ::A.Mode)"]);
}

#[test]
fn tests_that_cannot_be_evaluated_still_exclude_their_opposites() {
    for (one, other, collide) in [
        ("Tool.fast()", "!Tool.fast()", false),
        (
            "Tool.version() >= v\"17\"",
            "Tool.version() < v\"16\"",
            false,
        ),
        ("Sys.ARCH == :x86_64", "Sys.ARCH === :aarch64", false),
        ("Sys.WORD_SIZE == 32", "Sys.WORD_SIZE > 32", false),
        (
            "Tool.version() >= v\"16\"",
            "Tool.version() < v\"17\"",
            true,
        ),
        ("Tool.fast()", "Tool.small()", true),
    ] {
        let body = format!(
            "import Tool\nif {one}; @overlay table f() = 1; end\nif {other}; @overlay table f() = 2; end"
        );
        assert_eq!(
            findings(&package(&body), &["P"]).len(),
            usize::from(collide),
            "{body}"
        );
    }
}

#[test]
fn what_cannot_be_followed_is_reported() {
    for body in [
        "types = Any[Int8]; Tool.add!(types)\nfor T in types; @eval @overlay table f(::$T) = 1; end",
        "types = []; for T in Tool.types(); push!(types, Int8); end\nfor T in types; @eval @overlay table f(::$T) = 1; end",
        "types = []; add() = Tool.has() && push!(types, Int8); add()\nfor T in types; @eval @overlay table f(::$T) = 1; end",
        "types = []; @assert push!(types, Int8)\nfor T in types; @eval @overlay table f(::$T) = 1; end",
        "args = Tool.args()\n@eval @overlay table f($(args...)) = 1",
        "Tool.each() do T\n@eval @overlay table f(::$T) = 1 end",
        "\nTool.@later begin\n@overlay table f() = 1 end",
        "macro o(ex) Tool.rewrite(:(@overlay table $ex)) end\n@o f() = 1",
        "macro o(ex) esc(:(@overlay method_table $ex)) end\n@o f() = 1",
        "\ninclude(Tool.file())",
        "\ninclude(\"absent.jl\")",
        "import GPUCompiler\nGPUCompiler.method_table(job) = Tool.pick(job)",
    ] {
        let found = findings(&package(&format!("import Tool; {body}")), &["P"]);
        assert_eq!(found, ["unchecked-override src/P.jl:2"], "{body}");
    }
}

#[test]
fn a_method_of_base_for_a_mutable_type_is_for_the_host() {
    let scratch = package("@overlay table Base.rand(x) = 1");
    let types = "struct Plain end; mutable struct Handle end\nBase.rand(::Plain) = 2\nBase.rand(::Handle) = 3";
    add_package(&scratch, "Q", "Q", &[], types);
    assert_eq!(
        findings(&scratch, &["P", "Q"]),
        [
            "shadowed-extension P/src/P.jl:1 Q/src/Q.jl:2",
            "unchecked-override P/src/P.jl:1"
        ]
    );
}
