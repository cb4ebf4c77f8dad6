//! `overwritten-method`, and the lints on overrides that overlap or are missing.

use crate::support::{self, Scratch};
use crate::{add_package, command, findings, installed_julia, julia_script, lint, package, uuid};

/// Julia warns of an overwrite in each of these.
const OVERWRITES: &[&str] = &[
    "g(x::Int) = 1; g(y::Int64)::Int = 2",
    "g(x::T) where {T<:Real} = 1; g(x::Real) = 2",
    "g(::Val{I}) where {I} = 1; g(::Val) = 2",
    "g(x::A) where {T, A<:AbstractVector{T}} = 1; g(x::AbstractVector) = 2",
    "g(::Val{I} where I) = 1; g(::Val) = 2",
    "abstract type A end; struct S{T<:A}; x::T; end; (::Type{S})(x::A) = 1",
    "macro m(); all = Vector{Any}(undef, 2); for i in 1:2; all[i] = :(g(x) = $i); end; esc(Expr(:block, all...)); end; @m",
    "macro m(); all = Expr[:(g(x) = $i) for i in 1:2]; esc(Expr(:block, all...)); end; @m",
    "struct S end; for f in [*, /], _ in 1:2; @eval Base.$(nameof(f))(::S) = 1; end",
    "g(x; a) = 1; g(x; b) = 2",
    "g(x, y = 1, z = 2) = 1; g(x, y) = 2",
    "g(x::Vararg{Int, 2}) = 1; g(x::Int, y::Int) = 2",
    "g(::MIME\"text/plain\") = 1; g(::MIME{Symbol(\"text/plain\")}) = 2",
    "g(::typeof(big(1))) = 1; g(x::typeof(big(1))) = 2",
    "for T in (Float32, Float64); @eval g(x::Real) = $T; end",
    "for _ in 1:2; global g(x) = 1; end",
    "macro m(x) end; macro m(y) end",
    "macro m(name); :($(esc(name))(x) = 1); end; @m g; g(x) = 2",
    "struct S; x::Int; end; S(x::Int) = 1",
    "struct S; x::Int; end; S(x) = 1",
    "struct S{T<:Real}; x::T; end; S(x::Real) = 1",
    "struct S{T<:Real}; x::T; end; S{T}(x) where {T<:Real} = 1",
    "struct S; x::Int; S(x) = new(x); end; (::Type{S})(x) = 1",
    "struct S end; (::S)(x) = 1; (s::S)(y) = 2",
    "struct S end; BigFloat(::S) = 1; Base.BigFloat(::S) = 2",
    "Base.@kwdef struct S{T}; x::T = 1; end; S(; kw...) = 1",
    "g(x) = 1; @deprecate g(x) identity(x)",
    "g(x...) = 1; @deprecate g identity",
    "@enum E a b; E(x::Integer) = a",
    "@enum E a b; Base.typemax(::Type{E}) = a",
    "Base.@irrational third 0.3333333333333333 big(1) / 3; Base.Float64(::Irrational{:third}) = 1",
    "function g(c); if c; h(x) = 1; else; h(y) = 2; end; end",
    "let; h(x) = 1; h(x) = 2; end",
    "g(x) = 1; module Inner; import ..g; g(x) = 2; end",
    "function g(); h(x) = 1; for _ in 1:2; h(y) = 2; end; end",
    "g(v) = sum(map(v) do c; if c; h(x) = 1; else; h(y) = 2; end; end)",
    "function g(); try; catch; h(x) = 1; h(y) = 2; end; end",
    "struct S; x; Base.copy(::S) = new(1); end; Base.copy(::S) = 2",
    "struct S; x; @static if true; S(::Int8) = new(1); end; end; S(::Int8) = 2",
    "for c in \"ab\"; @eval g(::Val{$c}) = 1; end; g(::Val{'a'}) = 2",
    "module Inner; g(x) = 1; end; Inner.eval(:(g(x) = 2))",
    "macro m(ex); i = findfirst(a -> a isa Expr && a.head == :(::), ex.args); T = ex.args[i].args[end]; esc(:(t(::$T) = 1)); end; @m g(x::Int); t(::Int) = 2",
    "macro m(ex); insert!(ex.args[1].args, 2, :(c::Symbol)); esc(ex); end; @m g(x) = 1; g(c::Symbol, x) = 2",
    "macro m(n); :(helper(x::$(esc(n))) = 1); end; struct A end; @m A; @m A",
    "struct A; a; b; end; for f in fieldnames(A); @eval $f(x::A) = x.$f; end; b(x::A) = 2",
    "macro m(s); ex = mapreduce(f -> [:($(esc(f))() = 1)], vcat, s.args); Expr(:block, ex...); end; @m (a, b); b() = 2",
    "macro m(s); ex = foldl(s.args; init = :()) do a, f; :($a; $(esc(f))() = 1); end; ex; end; @m (a, b); b() = 2",
    "macro m(s); Expr(:block, map(s.args, 1:2) do f, i; :($(esc(f))() = $i); end...); end; @m (a, b); b() = 2",
    "macro m(s); Expr(:block, [:($(esc(f))() = 1) for f in Symbol.(:get_, s.args)]...); end; @m (a, b); get_b() = 2",
    "macro m(s); f, a... = s.args; :($(esc(f))($(map(esc, a)...)) = 1); end; @m a(x::Int, y = 1); a(::Int) = 2",
    "macro m(s); :(function $(esc(s.args[1]))($(esc.(s.args[2:end])...)); 1; end); end; @m a(x::Int; k = 1); a(::Int) = 2",
    "macro m(s); Expr(:function, esc(s), :(1)); end; @m a(x::Int); a(::Int) = 2",
    "macro m(s); Expr(:(=), esc(s), :(1)); end; @m a(x::T) where {T<:Real}; a(::Real) = 2",
    "macro m(s); typeof(s) == Symbol || error(); :($(esc(s))() = 1); end; @m a; a() = 2",
    "macro m(s); n = Symbol(rstrip(string(s), '!')); :($(esc(n))() = 1); end; @m abc!; abc() = 2",
    "gen(T; kw...) = gen2(T; kw...); gen2(T; f = :a) = :($f(::$T) = 1); eval(gen(Int; f = :b)); b(::Int) = 2",
    "def(f, T) = @eval $f(::$T) = 1; def.(:a, (Int8, Int16, Int8))",
    "for f in Iterators.flatten(((:a, :b), (:a,))); @eval $f() = 1; end",
    "for c in 'a':'c'; @eval $(Symbol(c))() = 1; end; b() = 2",
    "for n in 1:3; @eval g($(fill(:(::Int), n)...)) = 1; end; g(::Int, ::Int) = 2",
    "for n in 2 .^ (1:3); @eval g(::Val{$n}) = 1; end; g(::Val{4}) = 2",
    "for T in (Float32, Float64); @eval g(::$(complex(T))) = 1; end; g(::ComplexF32) = 2",
    "struct B end; for T in (B,); @eval $(Symbol(:is, nameof(T)))(x) = 1; end; isB(x) = 2",
    "struct B end; for op in (+, -); @eval Base.$(Symbol(op))(::B) = 1; end; Base.:-(::B) = 2",
    "let; global g; g(x) = 1; end; g(x) = 2",
    "const D = Dict(:a => 1); for k in sort(collect(keys(D))); @eval $k() = 1; end; a() = 2",
    "const D = merge(Dict(:a => 1), Dict(:b => 1)); for (k, _) in D; @eval $k() = 1; end; a() = 2",
    "struct F end; const ℝ = F(); struct M{T} end; g(::T) where {T<:M{ℝ}} = 1; g(x::T) where {T<:M{ℝ}} = 2",
    "struct F end; const ℝ = F(); struct M{T,N} end; g(::M{ℝ,<:Real}) = 1; g(x::M{F(),<:Real}) = 2",
    "g(::T) where {T<:typeof(big(1))} = 1; g(::T) where {T<:typeof(big(1))} = 2",
    "g(::@NamedTuple{a::Int}) = 1; g(::@NamedTuple{a::Int}) = 2",
    "const T = typeof(big(1)); g(::Vector{T}) = 1; g(::Vector{T}) = 2",
    "struct S end; import Base.+; +(a::S) = 1; Base.:+(a::S) = 2",
    "macro m(ex); ex.args[2].head == :block || return; esc(Expr(:function, ex.args...)); end; @m g() = 1; g() = 2",
    "macro m(ex); esc(ex.args[2].head === :... ? :(g() = 1) : nothing); end; @m h(x...); g() = 2",
    "for f in :[a, b].args; @eval $f() = 1; end; b() = 2",
    "macro m(f); esc(:($(Symbol(replace(string(f), \".\" => \"_\")))() = 1)); end; @m Base.exp; Base_exp() = 2",
    "macro m(s); s.args[2:end] .= [:(::Int8)]; :($(esc(s)) = 1); end; @m g(x); g(::Int8) = 2",
    "for n in 1:2; @eval g(::Val{$(2n)}) = 1; end; g(::Val{4}) = 2",
    "macro m(); name = Symbol(hash(1)); esc(:(g($(Symbol(:x, name))::Int8) = 1)); end; @m; g(::Int8) = 2",
    "g(::Val{1 => 2}) = 1; g(::Val{Pair(1, 2)}) = 2",
    "g(::promote_type(Int8, Int16)) = 1; g(::promote_type(Int8, Int16)) = 2",
    "g(::eltype(Vector{Int8})) = 1; g(::Int8) = 2",
    "function d(); @goto a; return; @label a; @eval g() = 1; end; d(); g() = 2",
    "function d(); for _ in 1:2; @eval g() = 1; @goto next; break; @label next; end; end; d()",
    "g(x) = 1; h(x) = 1; Base.delete_method(which(h, (Any,))); g(x) = 2",
    "Base.Cartesian.@nexprs 2 i -> (g_i(::Val{i}) = 1); g_2(::Val{2}) = 2",
    "struct S end; Base.@deprecate_binding T S; g(::S) = 1; g(::T) = 2",
];

/// And in none of these.
const DISTINCT: &[&str] = &[
    "g() = 1; g(x...) = 2",
    "g(x) = 1; @deprecate g identity",
    "struct S{T<:Real} end; g(::S) = 1; g(::S{T}) where {T} = 2",
    "g(x::VecOrMat...) = 1; g(x::VecOrMat{T}...) where {T} = 2",
    "const Twin{T} = Pair{T, T}; g(::Twin...) = 1; g(::Twin{T}...) where {T} = 2",
    "const Twin{T} = Pair{T, T}; g(::NTuple{2, Twin}) = 1; g(::NTuple{2, Twin{T}}) where {T} = 2",
    "const Twin{T} = Pair{T, T}; g(::Vector{<:Twin}) = 1; g(::Vector{<:Twin{T}}) where {T} = 2",
    "g(x::T, y::T) where {T} = 1; g(x, y) = 2",
    "T = Int8; g(::T) = 1; T = Int16; g(::T) = 2",
    "g(::Vector{T}, ::T) where {T} = 1; g(::Vector{<:T}, ::T) where {T} = 2",
    "g(::Type{Vector{T}}) where {T} = 1; g(::Type{Vector{<:T}}) where {T} = 2",
    "const V{T} = Vector{T} where {T}; g(::V{Int8}) = 1; g(::V{Int16}) = 2",
    "global Set; Set(::Nothing) = 1; Base.Set(::Nothing) = 2",
    "v = VersionNumber(rand(1:2)); if v < v\"2\"; g() = 1; end; if v >= v\"2\"; g() = 2; end",
    "let; g(x) = 1; end; let; g(x) = 2; end; g(x) = 3",
    "for _ in 1:2; g(x) = 1; end",
    "function g(); h(x) = 1; end; g(); g()",
    "function g(); @static if true; h(x) = 1; else; h(y) = 2; end; end",
    "sin(x::Float64) = 1",
    "g(x) = 1; module Inner; g(x) = 2; end",
    "module Inner; g(x) = 1; end; module Inner; g(x) = 2; end",
    "struct S; x; end; S(x::Int) = 1",
    "struct S; x::Int; S() = new(1); end; S(x::Int) = 1",
    "struct S{T}; x::Int; end; S(x::Int) = 1",
    "struct S{T<:Real}; x::T; end; S{T}(x) where {T} = 1",
    "struct S end; function BigFloat end; BigFloat(::S) = 1; Base.BigFloat(::S) = 2",
    "macro m(x) nothing end; g(x) = 1; @m g(x) = 2",
    "g(x) = 1; if !hasmethod(g, Tuple{Any}); g(x) = 2; end",
    "if !@isdefined(g); g(x) = 1; end; if !@isdefined(g); g(x) = 2; end",
    "g(x) = 1; __init__() = false && @eval g(x) = 2",
    "function g(); for _ in 1:2; h(x) = 1; end; for _ in 1:2; h(y) = 2; end; end",
    "function g(); h(x) = 1; let; local h; h(y) = 2; end; end",
    "function g(); h(x) = 1; let h(y) = 2; end; end",
    "module Inner; end; g(x) = 1; Inner.eval(:(g(x) = 2))",
    "g(::Base.OS_HANDLE) = 1; if Base.OS_HANDLE != RawFD; g(::RawFD) = 2; end",
    "if Int !== Int32; g(::Int32) = 1; end; g(::Int) = 2",
    "module API; macro m end; function m end; end; module I; import ..API: @m, m; macro m(x) end; m(a, b, c) = 1; end",
    "s = Set(); push!(s, Int8); push!(s, Int8); for T in s; @eval g(::$T) = 1; end",
    "s = Set([:a]); for f in (:a, :b); push!(s, f); end; for f in s; @eval $f() = 1; end",
    "for (k, v) in Dict(k => 1 for k in (:a, :a)); @eval $k() = $v; end",
    "l = [:a, :b]; setdiff!(l, [:b]); b() = 1; for k in l; @eval $k() = 1; end",
    "Sys.WORD_SIZE == 64 || error(\"64-bit only\"); g(::Int) = 1; g(::Int32) = 2",
    "@assert Int === Int64; g(::Int) = 1; g(::Int32) = 2",
    "for T in Base.uniontypes(Union{Int8, Int8, Int16}); @eval g(::$T) = 1; end",
    "macro m(n); :(let; $(esc(n))() = 1; end); end; @m a; @m a",
    "function ren!(e); hash(e) == 0 && return; e.args[1].args[1] = :h; end; macro m(ex); ren!(ex); esc(ex); end; @m g() = 1; g() = 2",
    "macro m(b); l = b.args[2]; esc(:($l() = 1)); end; @m begin\na\nb\nend; b() = 2",
    "struct F{T} end; g(::Val{F{1}()}) = 1; g(::Val{F{2}()}) = 2",
    "T = typeof(big(1)); g(::T) = 1; T = typeof(big(1.0)); g(::T) = 2",
    "g(::Val{rand(Int)}) = 1; g(::Val{rand(Int)}) = 2",
    "g(::Val{@__LINE__}) = 1\ng(::Val{@__LINE__}) = 2",
    "const c = Ref(0); next() = c[] += 1; g(::Val{next()}) = 1; g(::Val{next()}) = 2",
    "g(::Val{1 => 2}) = 1; g(::Val{(1, 2)}) = 2",
    "for x in (:(:(a + b)), QuoteNode(:(a + b))); @eval g(::$(typeof(x))) = 1; end",
    "let; @goto a; @eval g() = 1; @label a; end; g() = 2",
    "function d(); for f in (:a, :a); @eval $f() = 1; @goto done; end; @label done; end; d()",
    "g(x) = 1; Base.delete_method(which(g, (Any,))); g(x) = 2",
    "g(x) = 1; foreach(Base.delete_method, methods(g)); g(x) = 2",
    "l = [:a, :b]; r = Ref(l); pop!(r[]); for k in l; @eval $k() = 1; end; b() = 2",
    "if VERSION.minor < 11; g() = 1; end; if VERSION >= v\"1.11\"; g() = 2; end",
    "if Sys.isopenbsd(); g() = 1; end; if Sys.islinux(Sys.KERNEL); g() = 2; end; if Sys.isapple(); g() = 3; end",
];

/// Each of the snippets as the package `P0`, `P1` and so on.
fn snippets() -> (Scratch, Vec<String>) {
    let (scratch, mut names) = (Scratch::empty(), Vec::new());
    for (at, body) in OVERWRITES.iter().chain(DISTINCT).enumerate() {
        names.push(format!("P{at}"));
        add_package(&scratch, &names[at], &names[at], &[], body);
    }
    (scratch, names)
}

fn assert_overwrites(is_reported: impl Fn(usize) -> bool) {
    let all = OVERWRITES.iter().chain(DISTINCT).enumerate();
    let wrong = all.filter(|&(at, _)| is_reported(at) != (at < OVERWRITES.len()));
    assert_eq!(Vec::from_iter(wrong.map(|it| it.1)), Vec::<&&str>::new());
}

#[test]
fn each_way_to_overwrite_is_reported_and_no_other() {
    let (scratch, names) = snippets();
    let found = findings(&scratch, &Vec::from_iter(names.iter().map(String::as_str)));
    let names = |it: &String, at| it.contains(&format!("P{at}/"));
    // With no Julia, a method that could be Base's is unchecked.
    assert_overwrites(|at| {
        found
            .iter()
            .any(|it| it.starts_with("overwritten-method") && names(it, at))
    });
}

#[test]
#[ignore = "needs Julia"]
fn julia_agrees_on_each_way_to_overwrite() {
    let (scratch, names) = snippets();
    let julia = support::run(
        julia_script("load.jl")
            .current_dir(&scratch.root)
            .args(names),
    );
    let log = julia.expect(0).stderr;
    let warnings: Vec<&str> = log.split("loading ").skip(1).collect();
    assert_overwrites(|at| warnings[at].contains("Method definition"));
}

fn plain(body: &str) -> Scratch {
    let scratch = Scratch::empty();
    add_package(&scratch, "P", "P", &[], body);
    scratch
}

fn lints(scratch: &Scratch, arguments: &[&str]) -> Vec<String> {
    let found = findings(scratch, arguments).into_iter();
    found
        .map(|it| it.split(' ').next().unwrap().to_owned())
        .collect()
}

#[test]
fn the_build_is_named_and_branches_that_never_meet_are_fine() {
    let branches = |test| {
        plain(&format!(
            "if {test}; g(x) = 1; end\nif VERSION >= v\"1.11\"; g(x) = 2; end"
        ))
    };
    lint(&branches("VERSION < v\"1.11\""), &["P"]).expect(0);
    lint(&branches("VERSION < v\"1.12\""), &["P"])
        .expect(1)
        .says("Julia < 1.12, Julia >= 1.11");
}

#[test]
fn a_test_that_is_not_known_makes_an_error_only_if_both_are_under_it() {
    let test = "if haskey(ENV, \"A\")";
    let both = plain(&format!("{test}; g(x) = 1; g(x) = 2; end"));
    assert_eq!(lints(&both, &["P"]), ["overwritten-method"]);
    let one = plain(&format!("g(x) = 1; {test}; g(x) = 2; end"));
    assert_eq!(lints(&one, &["P"]), ["unchecked-override"]);
}

#[test]
fn tests_that_keep_methods_apart_raise_no_doubt() {
    let bodies = [
        "for n in names(Dep); T = try getfield(Dep, n) catch; nothing end; T isa DataType && @eval g(::Type{$T}) = 1; end",
        "for f in (exp, sin); f === Dep.log && @eval g(::typeof($f)) = 1; end; g(::typeof(exp)) = 2",
    ];
    for body in bodies {
        let scratch = Scratch::empty();
        add_package(&scratch, "P", "P", &["Dep"], &format!("import Dep; {body}"));
        let output = lint(&scratch, &["P"]).expect(0);
        assert!(!output.stderr.contains("defined twice"), "{body}");
    }
}

#[test]
fn c_types_collide_on_the_platforms_where_they_are_one() {
    lint(&plain("g(::Ref{Cuint}) = 1; g(::Ref{Culong}) = 2"), &["P"])
        .expect(1)
        .says("in this build: Sys.");
    let everywhere = lint(&plain("g(::Int) = 1; g(::Int) = 2"), &["P"]).expect(1);
    assert!(!everywhere.stderr.contains("in this build"));
    lint(&plain("g(::Cint) = 1; g(::Clonglong) = 2"), &["P"]).expect(0);
}

#[test]
fn methods_under_a_macro_that_is_not_at_hand_are_in_doubt_if_it_treats_them_alike() {
    let is_in_doubt = |body: &str| {
        let scratch = Scratch::empty();
        add_package(&scratch, "P", "P", &["Dep"], &format!("using Dep\n{body}"));
        let output = lint(&scratch, &["P"]).expect(0);
        output.stderr.contains("is defined twice")
    };
    assert!(is_in_doubt("@rule g(x) = 1\n@rule function g(y) end"));
    assert!(is_in_doubt("@fused begin\ng(x) = 1\ng(y) = 2\nend"));
    assert!(!is_in_doubt("g(x) = 1\n@rule g(y) = 2"));
    assert!(!is_in_doubt("@rule 1 g(x) = 1\n@rule 2 g(y) = 2"));
}

/// Each body comes with whether Julia warns of an overwrite when `package` is installed.
#[track_caller]
fn check_without(package: &str, imports: &str, bodies: &[(bool, &str)]) {
    for (overwrites, body) in bodies {
        let scratch = Scratch::empty();
        add_package(
            &scratch,
            "P",
            "P",
            &[package],
            &format!("{imports}; {body}"),
        );
        let expected = Vec::from_iter(overwrites.then_some("overwritten-method"));
        assert_eq!(lints(&scratch, &["P"]), expected, "{body}");
    }
}

#[test]
fn what_with_kw_defines_is_known_without_parameters() {
    let bodies = [
        (true, "@with_kw struct S; x::Int = 1; end; S(; y) = 1"),
        (true, "@with_kw struct S; x::Int = 1; end; S(x) = 1"),
        (false, "@with_kw struct S; x::Int = 1; end; S(x::Int) = 1"),
        (true, "@with_kw struct S; x::Int = 1; end; S(s::S) = 1"),
        (
            true,
            "@with_kw struct S; x::Int = 1; end; Base.show(io::IO, ::S) = 1",
        ),
        (
            false,
            "@with_kw_noshow struct S; x::Int = 1; end; Base.show(io::IO, ::S) = 1",
        ),
        (
            true,
            "@with_kw struct S{T<:Real}; x::T = 1; end; S{T}() where {T} = 1",
        ),
        (
            false,
            "@with_kw struct S{T<:Real}; x::T = 1; end; S{T}() where {T<:Real} = 1",
        ),
        (
            true,
            "@with_kw struct S{T<:Real}; x::T = 1; end; S{T}(x) where {T} = 1",
        ),
        (
            false,
            "@with_kw struct S{T<:Real}; x::T = 1; end; S{T}(x) where {T<:Real} = 1",
        ),
        (
            false,
            "@with_kw struct S; x = 1; S(x::Int) = new(x); end; S(x) = 1",
        ),
        (
            true,
            "@with_kw struct S; x = 1; S(x::Int) = new(x); end; S(x::Int) = 1",
        ),
    ];
    check_without("Parameters", "using Parameters", &bodies);
}

#[test]
fn only_the_forward_of_macrotools_and_lazy_is_known() {
    for (imports, is_known) in [
        ("using MacroTools: @forward", true),
        ("using Lazy", true),
        ("using MacroTools, Other", false),
        ("using Lazy; using Other: @forward", false),
    ] {
        let body = format!("{imports}; struct S; x; end; @forward S.x g; g(::S, a...) = 1");
        let scratch = Scratch::empty();
        add_package(&scratch, "P", "P", &["Lazy", "MacroTools", "Other"], &body);
        let found = lints(&scratch, &["P"]);
        assert_eq!(found == ["overwritten-method"], is_known, "{imports}");
    }
}

#[test]
fn macros_that_use_macrotools_are_expanded_without_it() {
    let bodies = [
        (
            true,
            "struct S; x; end; @forward S.x Base.length, Base.first; Base.first(::S, a...) = 1",
        ),
        (
            false,
            "struct S; x; end; @forward S.x Base.length, Base.first; Base.first(::S) = 1",
        ),
        (
            true,
            "macro m(ex); @capture(ex, f_(a_, xs__, b_)) || error(); esc(:($f($b, $(xs...)) = 1)); end; @m g(a::Int, b::Int8); g(::Int8) = 2",
        ),
        (
            true,
            "macro m(ex); @capture(ex, (f_(xs__) = b_) | (f_(xs__) where {T__} = b_)); T = something(T, []); esc(:($(Symbol(f, :!))($(xs...)) where {$(T...)} = $b)); end; @m g(a::S) where {S<:Real} = 1; g!(::Real) = 2",
        ),
        (
            true,
            "macro m(ex); @capture(ex, function f_(xs__; kw__) b__ end); esc(:($f($(xs...), z) = 1)); end; @m function g(a; k = 1); 1; 2; end; g(a, b) = 2",
        ),
        (
            true,
            "macro m(ex); @capture(ex, struct T_ fs__ end); esc(:($ex; n(::$T) = $(length(fs)))); end; @m struct A; a; b; end; n(::A) = 2",
        ),
        (
            false,
            "macro m(ex); @capture(ex, struct T_ <: P_ fs__ end) ? esc(:(n() = 1)) : nothing; end; @m struct A; a; end; n() = 2",
        ),
        (
            true,
            "macro m(ex); @capture(ex, f_Symbol) ? esc(:($f() = 1)) : nothing; end; @m a; a() = 2",
        ),
        (
            false,
            "macro m(ex); @capture(ex, f_call) ? esc(:($f = 1)) : nothing; end; @m a; a() = 2",
        ),
        (
            false,
            "macro m(ex); @capture(ex, x_ + x_) ? esc(:(a() = 1)) : nothing; end; @m 1 + 2; a() = 2",
        ),
        (
            true,
            "macro m(ex); esc(MacroTools.postwalk(x -> @capture(x, T) ? :Int8 : x, ex)); end; @m g(::T) = 1; g(::Int8) = 2",
        ),
        (
            false,
            "macro m(ex); esc(MacroTools.prewalk(x -> x == :g ? :h : x, ex)); end; @m g() = 1; g() = 2",
        ),
        (
            true,
            "macro m(ex); d = splitdef(ex); d[:args] = [combinearg(n, :Int8, s, v) for (n, t, s, v) in splitarg.(d[:args])]; esc(combinedef(d)); end; @m g(x::Int, y = 1) = 1; g(::Int8) = 2",
        ),
        (
            true,
            "macro m(ex); @capture(shortdef(ex), f_(xs__) = b_); esc(:($f($(xs...), z) = 1)); end; @m function g(a) 1 end; g(a, b) = 2",
        ),
        (
            true,
            "macro m(ex); isexpr(ex, :a, :call) ? esc(:($(namify(ex))() = 1)) : nothing; end; @m g(1); g() = 2",
        ),
        (
            true,
            "macro m(ex); isexpr(ex, Symbol) ? esc(:($ex() = 1)) : nothing; end; @m g; g() = 2",
        ),
    ];
    let imports = "using MacroTools; using MacroTools: @forward, combinedef, combinearg";
    check_without("MacroTools", imports, &bodies);
}

#[test]
fn arithmetic_for_the_bodies_of_a_loop_of_methods_reaches_no_limit() {
    let body = "weight(n) = sum(i * j for i in 1:200, j in 1:n)
    for n in 200:400; @eval g(::Val{$n}) = $(weight(n)); end";
    assert_eq!(lints(&plain(body), &["P"]), [""; 0]);
}

#[test]
#[ignore = "needs Julia"]
fn functions_that_are_one_in_the_installed_julia_may_differ_in_others() {
    let body = "if VERSION < v\"1.7\"
        g(::typeof(redirect_stdin)) = 1
        g(::typeof(redirect_stdout)) = 2
    end";
    let scratch = plain(body);
    let mut linter = command(&scratch.root);
    support::run(linter.env("OVERLAY_LINT_JULIA", installed_julia()).arg("P")).expect(0);
}

#[test]
fn a_loop_over_unknown_values_is_reported_if_a_signature_ignores_them() {
    let in_loop = |body| lints(&plain(&format!("for T in rand(3); {body}; end")), &["P"]);
    assert_eq!(in_loop("@eval g(x) = $T"), ["unchecked-override"]);
    assert_eq!(in_loop("@eval g(::Val{$T}) = 1"), [""; 0]);
}

#[test]
fn a_pirate_is_compared_with_a_package_that_only_a_dependency_loads() {
    let scratch = Scratch::empty();
    add_package(&scratch, "Far", "Far", &[], "export g; g(x::Symbol) = 1");
    add_package(&scratch, "Near", "Near", &["Far"], "using Far; export g");
    add_package(
        &scratch,
        "P",
        "P",
        &["Near"],
        "import Near: g; g(::Symbol) = 2",
    );
    scratch.append("P/Project.toml", "[sources]\nNear = { path = '../Near' }");
    scratch.append("Near/Project.toml", "[sources]\nFar = { path = '../Far' }");
    assert_eq!(lints(&scratch, &["P"]), ["overwritten-method"]);
}

#[test]
fn what_a_dependencys_helper_defines_is_shown_at_the_call() {
    let scratch = Scratch::empty();
    add_package(
        &scratch,
        "Dep",
        "Dep",
        &[],
        "enable(m) = m.eval(:(is_on() = true))",
    );
    let body = "import Dep\nis_on() = false\nDep.enable(P)";
    add_package(&scratch, "P", "P", &["Dep"], body);
    assert_eq!(
        findings(&scratch, &["P", "Dep"]),
        ["overwritten-method P/src/P.jl:3 P/src/P.jl:2"]
    );
}

#[test]
fn a_file_that_is_included_twice_is_named() {
    let scratch = plain("include(\"a.jl\"); include(\"a.jl\")");
    scratch.write("P/src/a.jl", "g(x, y = 1) = 1");
    lint(&scratch, &["P"])
        .expect(1)
        .says("`a.jl` is included more than once")
        .says("1 error");
}

#[test]
fn an_allow_speaks_for_one_method() {
    let allowed = "g(x) = 1\n# overlay-lint: allow(overwritten_method)\ng(x) = 2";
    assert_eq!(findings(&plain(allowed), &["P"]), [""; 0]);
    let third = plain(&format!("{allowed}\ng(x) = 3"));
    assert_eq!(
        findings(&third, &["P"]),
        ["overwritten-method src/P.jl:4 src/P.jl:1"]
    );
}

#[test]
fn a_dependency_counts_only_if_it_is_loaded() {
    let with = |body: &str| {
        let scratch = Scratch::empty();
        add_package(&scratch, "Core1", "Core1", &[], "function g end");
        add_package(
            &scratch,
            "Dep",
            "Dep",
            &["Core1"],
            "import Core1; Core1.g(x) = 1",
        );
        let body = format!("import Core1; {body}; Core1.g(x) = 2");
        add_package(&scratch, "P", "P", &["Core1", "Dep"], &body);
        lints(&scratch, &["P", "Dep", "Core1"])
    };
    assert_eq!(with("import Dep"), ["overwritten-method"]);
    assert_eq!(with("nothing"), [""; 0]);
}

/// `P`, and an extension for each of two triggers that are not installed.
fn with_extensions(parent: &str, one: &str, two: &str) -> Scratch {
    let scratch = plain(parent);
    let (first, second) = (uuid("One"), uuid("Two"));
    let sections = format!(
        "[weakdeps]\nOne = '{first}'\nTwo = '{second}'\n[extensions]\nOneExt = 'One'\nTwoExt = 'Two'"
    );
    scratch.append("P/Project.toml", &sections);
    for (name, body) in [("One", one), ("Two", two)] {
        scratch.write(
            &format!("P/ext/{name}Ext.jl"),
            format!("module {name}Ext; using P, {name}; {body}\nend"),
        );
    }
    scratch
}

#[test]
#[ignore = "needs Julia"]
fn extensions_are_checked_without_their_triggers_as_far_as_that_is_certain() {
    let check = |one, two| {
        let scratch = with_extensions("function g end", one, two);
        with_julia(&scratch, &["P", "--message-format", "json"]).findings()
    };
    assert_eq!(check("P.g(::Device) = 1", "P.g(::Device) = 2"), [""; 0]);
    assert_eq!(
        check("P.g(::Device) = 1; P.g(::One.Device) = 1", "").len(),
        1
    );
    assert_eq!(
        check("P.g(::Symbol) = 1", "P.g(::Symbol) = 2"),
        ["overwritten-method ext/TwoExt.jl:1 ext/OneExt.jl:1"]
    );
}

#[test]
fn a_triggers_macro_is_no_concern_where_there_is_no_table() {
    let check = |one| lints(&with_extensions("g(x) = 1", one, ""), &["P"]);
    assert_eq!(check("One.@rule P.g(x)"), [""; 0]);
    assert_eq!(
        check("One.@device_override P.g(x) = 2"),
        ["unchecked-override"]
    );
}

#[test]
fn the_methods_of_a_module_that_does_not_parse_are_not_its_parents() {
    let scratch = plain("g(x) = 1; include(\"a.jl\")");
    scratch.write("P/src/a.jl", "module Inner\nimport A.)\ng(x) = 2\nend");
    lint(&scratch, &["P"]).expect(0).says("does not parse");
}

fn with_julia(scratch: &Scratch, arguments: &[&str]) -> support::Output {
    let mut command = command(&scratch.root);
    command.env("OVERLAY_LINT_JULIA", installed_julia());
    support::run(
        command
            .env("OVERLAY_LINT_CACHE", scratch.path("cache"))
            .args(arguments),
    )
}

#[test]
#[ignore = "needs Julia"]
fn a_method_of_base_or_a_standard_library_is_overwritten() {
    let check = |body| with_julia(&plain(body), &["P"]);
    check("Base.:(<)(x) = 1")
        .expect(1)
        .says("overwrites a method of Base")
        .says("operators.jl");
    check("import Random; Random.default_rng() = 1")
        .expect(1)
        .says("a method of Random");
    check("Base.:(<)(x::Symbol) = 1; Base.:(≈)(x::Symbol) = 1").expect(0);
    check("if VERSION < v\"1.2\"; Base.:(<)(x) = 1; end")
        .expect(0)
        .says("1 method for other versions");
    check("g() = 1; if isdefined(Base, :splat); g() = 2; end").expect(1);
    check("g() = 1; if !isdefined(Base, :splat); g() = 2; end").expect(0);
    check("if !hasmethod(<, Tuple{Any}); Base.:(<)(x) = 1; end").expect(0);
}

#[test]
fn without_julia_a_method_that_may_be_bases_is_unchecked() {
    assert_eq!(
        lints(&plain("Base.:(<)(x) = 1"), &["P"]),
        ["unchecked-override"]
    );
    assert_eq!(
        lints(&plain("struct S end; Base.:(<)(::S) = 1"), &["P"]),
        [""; 0]
    );
}

#[test]
#[ignore = "needs Julia"]
fn the_cache_never_changes_a_verdict() {
    let scratch = plain("include(\"a.jl\")");
    let texts = [
        Some("g(::Base.BitInteger) = 1; Base.:(<)(x) = 1"),
        Some("using Dates; g(::Date) = 1; g(::Dates.Date) = 2"),
        Some("g(::Date) = 1; Base.sqrt(x::Symbol) = 1"),
        None,
        Some("g(::Base.BitInteger) = 1; Base.:(<)(x) = 1"),
    ];
    for text in texts {
        match text {
            Some(text) => drop(scratch.write("P/src/a.jl", text)),
            None => std::fs::remove_file(scratch.path("P/src/a.jl")).unwrap(),
        }
        let cached = with_julia(&scratch, &["P"]);
        scratch.sh("mv cache kept");
        let fresh = with_julia(&scratch, &["P"]);
        scratch.sh("rm -r cache; mv kept cache");
        assert_eq!((cached.stdout, cached.stderr), (fresh.stdout, fresh.stderr));
    }
}

#[test]
fn overrides_are_ambiguous_only_if_julia_picks_neither() {
    let count = |signatures: &[&str]| {
        let overlays = signatures
            .iter()
            .map(|it| format!("@overlay table f{it} = 1\n"));
        let found = lints(&package(&String::from_iter(overlays)), &["P"]);
        found
            .iter()
            .filter(|it| *it == "ambiguous-override")
            .count()
    };
    let crossing = ["(::Float32, ::Real)", "(::Real, ::Float32)"];
    assert_eq!(count(&crossing), 1);
    assert_eq!(
        count(&[crossing[0], crossing[1], "(::Float32, ::Float32)"]),
        0
    );
    assert_eq!(count(&[crossing[0], crossing[1], "(::Real, ::Real)"]), 1);
    assert_eq!(
        count(&[
            "(::Integer, ::Real)",
            "(::Real, ::Integer)",
            "(::Int, ::Int)"
        ]),
        1
    );
    assert_eq!(
        count(&["(::Union{Float16, Float32})", "(::Union{Float32, Float64})"]),
        1
    );
    // Neither is a subtype of the other, and Julia ranks them all the same.
    assert_eq!(count(&["(::Union{Int, String})", "(::Real)"]), 0);
    assert_eq!(count(&["(::Vector)", "(::AbstractArray{Int})"]), 0);
    assert_eq!(count(&["(::T, ::T) where {T<:Real}", "(::Int, ::Real)"]), 0);
}

#[test]
fn a_back_end_lacks_what_only_devices_supply() {
    let check = |portable: &str, second: &str| {
        let scratch = Scratch::empty();
        add_package(
            &scratch,
            "Kernels",
            "Kernels",
            &[],
            &format!("barrier() = 1; {portable}"),
        );
        let back_end = |name, more: &str| {
            let body = format!("{}; import Kernels\n{more}", crate::PRELUDE);
            add_package(&scratch, name, name, &["Kernels"], &body);
        };
        back_end("One", "@overlay table Kernels.lane(::Int) = 1");
        back_end("Two", second);
        lints(&scratch, &["Kernels", "One", "Two"])
    };
    let (declared, barrier) = ("function lane end", "@overlay table Kernels.barrier() = 2");
    assert_eq!(check(declared, barrier), ["missing-override"]);
    assert_eq!(
        check(declared, "@overlay table Kernels.lane(::Int8) = 2"),
        [""; 0]
    );
    assert_eq!(check("lane(x) = 0", barrier), [""; 0]);
    // It is no back-end of that package.
    assert_eq!(check(declared, "@overlay table f() = 2"), [""; 0]);
}
