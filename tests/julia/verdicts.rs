//! An error is certain, and what was not read is a finding.

use crate::support::Scratch;
use crate::{PRELUDE, add_package, command, installed_julia, support};

/// A package: its name and dependencies, and its module's body. A name that starts with `?` is
/// written and not given to the linter. `TABLE` stands for a table `table` and a function `f`.
type Package<'a> = (&'a str, &'a str);

const FAMILY: Package = (
    "Family",
    "TABLE; macro gpu(ex) esc(:(@overlay $table $ex)) end",
);
const ONCE: &str = "@overlay table f(::Int8) = 1";
const COMPILER: Package = (
    "GPUCompiler",
    "struct Job{T}; target::T; end; struct StackedMethodTable; a; b; c; end
     function method_table end; function method_table_view end",
);

fn write(packages: &[Package]) -> (Scratch, Vec<String>) {
    let (scratch, mut paths) = (Scratch::empty(), Vec::new());
    for (header, body) in packages {
        let names = Vec::from_iter(header.trim_start_matches('?').split(' '));
        let body = body.replace("TABLE", PRELUDE).replace("ONCE", ONCE);
        add_package(&scratch, names[0], names[0], &names[1..], &body);
        paths.extend((!header.starts_with('?')).then(|| names[0].to_owned()));
    }
    (scratch, paths)
}

/// The first word of each finding's lint, sorted.
fn lints(scratch: &Scratch, paths: &[String], with_julia: bool) -> String {
    let mut command = command(&scratch.root);
    if with_julia {
        (command.env("OVERLAY_LINT_JULIA", installed_julia())).env_remove("JULIA_DEPOT_PATH");
    }
    let found = support::run(command.args(paths).args(["--message-format", "json"])).findings();
    let mut words = Vec::from_iter(found.iter().map(|it| it.split('-').next().unwrap()));
    words.sort_unstable();
    words.join(" ")
}

#[track_caller]
fn check(packages: &[Package], expected: &str) {
    let (scratch, paths) = write(packages);
    assert_eq!(lints(&scratch, &paths, false), expected, "{packages:#?}");
}

#[track_caller]
fn check_with_julia(packages: &[Package], expected: &str) {
    let (scratch, paths) = write(packages);
    assert_eq!(lints(&scratch, &paths, true), expected, "{packages:#?}");
}

/// Checks one package with a table, in which `ONCE` comes before `body`.
#[track_caller]
fn after_one(body: &str, expected: &str) {
    check(
        &[("P Tool", &format!("TABLE; import Tool; ONCE\n{body}"))],
        expected,
    );
}

#[test]
fn overlays_are_read_however_they_are_made() {
    for body in [
        "macro o(ex) Base.Experimental.var\"@overlay\"(__source__, __module__, :table, ex) end; @o f(::Int8) = 2",
        "function var\"@o\"(at::LineNumberNode, m::Module, ex) esc(:(@overlay table $ex)) end; @o f(::Int8) = 2",
        "macro a(ex) esc(:(@overlay table $ex)) end; macro b(ex) var\"@a\"(__source__, __module__, ex) end; @b f(::Int8) = 2",
        "macro o(ex) ex.args[1].args[1] = Expr(:overlay, :table, ex.args[1].args[1]); esc(ex) end; @o f(::Int8) = 2",
        "macro o(ex) ex.head = :function; esc(:(@overlay table $ex)) end; @o f(::Int8) = 2",
        "eval(Expr(:(=), Expr(:call, Expr(:overlay, :table, :f), :(::Int8)), 2))",
        "include_string(@__MODULE__, \"ONCE\")",
        "for T in (\"Int8\",); eval(Meta.parse(\"@overlay table f(::$T) = 2\")); end",
        "struct E; name; type::Type; end; for e in [E(:f, Int8)]; @eval @overlay table $(e.name)(::$(e.type)) = 2; end",
        "Base.@kwdef struct E; name = :f; type; end; e = E(type = Int8); @eval @overlay table $(e.name)(::$(e.type)) = 2",
        "macro same(ex) esc(ex) end; @same @overlay table @same f(::Int8) = 2",
        "ready() = 1; if @isdefined(ready); ONCE; end",
    ] {
        after_one(body, "overwritten");
    }
}

#[test]
fn a_macro_inside_an_overlay_may_change_its_signature() {
    let widen = "macro widen(ex) push!(ex.args[1].args, :extra); esc(ex) end";
    after_one(&format!("{widen}; @overlay table @widen f(::Int8) = 2"), "");
    after_one(
        "@overlay table Tool.@widen f(::Int8) = 2",
        "unchecked unchecked",
    );
}

#[test]
fn lists_are_followed_or_given_up() {
    let each = "for T in L; @eval @overlay table f(::$T) = 2; end";
    for (list, expected) in [
        ("L = [Int8, Int16]; filter!(T -> T != Int8, L)", ""),
        ("L = [Int16, Int8]; pop!(L)", ""),
        ("L = [Int16, Int16]; unique!(L)", ""),
        (
            "L = [Int16]; r = Ref(L); v = view(L, :); println(r[], v[1])",
            "",
        ),
        ("L = [Int16]; similar(L)[1] = Int8", ""),
        ("L = [Int16]; sort(L; by = T -> push!([], T))", ""),
        ("L = [Int16]; push!(sort(L; by = sizeof), Int8)", ""),
        (
            "L = []; open(\"x\") do io; push!(L, read(io)); end",
            "unchecked",
        ),
        (
            "L = []; add() = push!(L, Int8); fill() = rand(Bool) && add(); fill()",
            "unchecked",
        ),
        (
            "L = []; fill(l) = rand(Bool) && push!(l, Int8); fill(L)",
            "unchecked",
        ),
        ("L = [Int8]; Tool.prune!(L)", "unchecked unchecked"),
    ] {
        after_one(&format!("{list}\n{each}"), expected);
    }
}

#[test]
fn code_that_could_not_be_searched_is_one_finding() {
    for body in [
        "Tool.@anything",
        "Tool.@a f(::Int16) = 2; Tool.@b g() = 2; Tool.@a h() = 3",
        "Tool.setup(@__MODULE__)",
        "Tool.add(table, :f)",
        "eval(Tool.code())",
        "macro o(ex) esc(:($Tool.@override($table, $ex))) end; @o f(::Int8) = 2; @o f(::Int8) = 3",
        "macro o(ex) Tool.rewrite(ex) end; @o f(::Int8) = 2",
        "include_string(@__MODULE__, read(\"more.jl\", String))",
        "@nowhere f(::Int8) = 2",
        "Tool.@rule(g(x), @setup(y = x))",
        "macro o(ex) esc(Base.Experimental.overlay_def!(:table, ex)) end; @o f(::Int8) = 2",
    ] {
        after_one(body, "unchecked");
    }
}

#[test]
fn code_that_cannot_lead_to_an_override_is_passed_over() {
    for body in [
        "g() = Tool.@inside Tool.h(@__MODULE__); const SIZE = Tool.size(3)",
        "@assert true; Base.Threads.@threads for i in 1:2; end",
        "using Test, Base.Threads; @testset \"a\" begin @test true end; @threads for i in 1:2; end",
        "macro odd(ex) rand(Bool) ? ex : nothing end; @odd g() = 2",
    ] {
        after_one(body, "");
    }
}

#[test]
fn a_file_under_an_unknown_macro_is_read() {
    let (scratch, paths) = write(&[(
        "P Tool",
        "TABLE; import Tool; Tool.@m begin include(\"a.jl\") end",
    )]);
    scratch.write("P/src/a.jl", format!("{ONCE}\n{ONCE}"));
    assert_eq!(lints(&scratch, &paths, false), "overwritten unchecked");

    // The macros may each keep their file for another platform.
    let both = "TABLE; import Tool; Tool.@a include(\"a.jl\"); Tool.@b include(\"b.jl\")";
    let (scratch, paths) = write(&[("P Tool", both)]);
    scratch.write("P/src/a.jl", ONCE);
    scratch.write("P/src/b.jl", ONCE);
    assert_eq!(lints(&scratch, &paths, false), "unchecked unchecked");
}

#[test]
fn an_error_rests_on_no_test_that_was_not_evaluated() {
    after_one("if Tool.fast(); ONCE; end", "unchecked");
    after_one("if Tool.fast(); ONCE; end\nONCE", "overwritten unchecked");
    after_one("ONCE\nif Tool.fast(); ONCE; end", "overwritten unchecked");
    after_one("if !hasmethod(f, Tuple{Int8}); ONCE; end", "unchecked");
    after_one("if haskey(ENV, \"FAST\"); ONCE; end", "overwritten");
    after_one("if Sys.ARCH == :aarch64; ONCE; end", "overwritten");
    after_one(
        "const T = Tool.fast() ? Int8 : Int16; @overlay table f(::T) = 2",
        "unchecked",
    );
    let two_inputs = "TABLE; haskey(ENV, \"A\") && (ONCE); get(ENV, \"A\", \"\") == \"\" && (ONCE)";
    check(&[("P", two_inputs)], "unchecked");
}

#[test]
fn platforms_are_builds() {
    let each =
        |types: &str| format!("TABLE; for T in {types}; @eval @overlay table f(::$T) = 1; end");
    for (types, expected) in [
        ("(Cint, Clong)", "overwritten"),
        ("(Int32, Int)", "overwritten"),
        ("(Cchar, UInt8)", "overwritten"),
        ("unique([Int32, Int64, Int, Clong])", ""),
        ("(Int, UInt, Int16)", ""),
        ("(Int === Int64 ? (Int, Int32) : (Int, Int64))", ""),
        ("(Sys.WORD_SIZE == 32 ? (Int, Int64) : (Int, Int32))", ""),
        ("(Sys.iswindows() ? (Clong, Int64) : ())", ""),
    ] {
        check(&[("P", &each(types))], expected);
    }
}

#[test]
fn a_bound_may_differ_by_branch() {
    let half = "TABLE; const H = VERSION < v\"1.11\" ? Int8 : Int16; const U = Union{Bool, H}";
    for signature in ["f(::T) where {T <: U}", "f(::Vector{<:U})"] {
        let overlay = format!("@overlay table {signature} = 1");
        check(&[("P", &format!("{half}; {overlay}"))], "");
        check(
            &[("P", &format!("{half}; {overlay}\n{overlay}"))],
            "overwritten",
        );
    }
}

#[test]
fn an_absent_dependency_counts_where_it_could_change_a_verdict() {
    let in_family = "import Family; Family.@gpu Family.f(::Int8) = 1";
    check(&[("P Family", in_family), FAMILY], "");
    check(&[("P Family Other", in_family), FAMILY], "unchecked");
    check(&[("P Family", in_family), ("Family Below", FAMILY.1)], "");
    check(&[("P Other", "TABLE; import Other; ONCE")], "");
    // It may have a method that this skips.
    let general = "TABLE; import K; @overlay table K.g(x) = 1";
    check(&[("P K Other", general), ("K", "g(x) = 0")], "unchecked");

    let scratch = Scratch::empty();
    scratch.write(
        "env/Project.toml",
        format!("[deps]\nOne = '{}'", crate::uuid("One")),
    );
    assert_eq!(lints(&scratch, &["env".into()], false), "unchecked");
}

#[test]
fn a_triggers_macro_is_suspect_until_it_is_trusted() {
    let (scratch, paths) = write(&[("P", "TABLE; g() = 1")]);
    add_extension(&scratch, "P", &[("T", "T.@rule P.g()")]);
    assert_eq!(lints(&scratch, &paths, false), "unchecked");
    scratch.append("P/Project.toml", "[overlay-lint]\ntrusted = ['T']\n");
    assert_eq!(lints(&scratch, &paths, false), "");
}

#[test]
fn with_no_table_a_triggers_macro_counts_if_it_is_given_anothers_method() {
    for (call, expected) in [
        ("T.@gpu Base.sin(x::Float32) = x", "unchecked"),
        ("import P: g; T.@gpu @inline g() = 2", "unchecked"),
        ("T.@recipe f(x::Int8) = x; T.@recipe f(x::Int16) = x", ""),
    ] {
        let (scratch, paths) = write(&[("P", "g() = 1")]);
        add_extension(&scratch, "P", &[("T", call)]);
        assert_eq!(lints(&scratch, &paths, false), expected, "{call}");
    }
}

#[test]
fn every_use_of_a_function_that_defines_overlays_is_followed_or_reported() {
    let define = "define(T, n = 1) = @eval @overlay table f(::$T) = 2; define(Int16)";
    for (usage, expected) in [
        ("foreach(define, (Int32, UInt8))", ""),
        ("false && define(Int8)", ""),
        ("define.([Int8])", "overwritten"),
        ("__init__() = define(Int8)", "unchecked"),
        ("accumulate(define, [Int8, Int8])", "unchecked"),
        ("mapreduce(define, tuple, [Int8])", "overwritten"),
        (
            "count(T -> (T == Int8 && rand([true]) && return; define(T)), [Int32, Int8])",
            "unchecked",
        ),
        ("open(\"x\") do io; define(Int8); end", "unchecked"),
        ("try error() catch; define(Int8) end", "unchecked"),
        ("define(rand([(Int8, 1)])...)", "unchecked"),
    ] {
        // Each call defines an overlay, so one that is passed over could hide a collision.
        after_one(&format!("{define}\n{usage}"), expected);
    }
}

#[test]
fn what_code_that_is_not_followed_may_change_is_unknown() {
    let each = "for T in L; @eval @overlay table f(::$T) = 2; end";
    let boxed = "mutable struct Box; all; end; box = Box([Int16])";
    for list in [
        "L = [Int16]; set() = rand(Bool) && (global L = [Int8]); set()",
        "L = [Int16]; put(l) = rand(Bool) && (l[1] = Int8); put(L)",
        "L = [Int16]; push!.(Ref(L), (Int8,))",
        "D = Dict(:a => []); open(\"x\") do io; push!(D[:a], Int8); end; L = D[:a]",
        "L = try [Int16] catch; [Int8] end",
        "L = [Int16]; v = view(L, 1:1); v[1] = Int8",
        "L = [Int16]; v = @view L[1:1]; fill!(v, Int8)",
        "L = []; const R = Ref(L); push!(R[], Int8)",
        "L = []; s = Some((L, 1)); l, _ = s.value; push!(l, Int8)",
        "L = []; push!([L, []][rand(1:1)], Int8)",
        "L = []; for l in sort([L]; by = length); push!(l, Int8); end",
        "L = []; sum(l -> length(push!(l, Int8)), Iterators.cycle([L]))",
        "L = []; struct A; A() = (push!(L, Int8); new()); end; A()",
        "L = []; struct A; x; A(l) = new(push!(l, Int8)); end; A(L)",
        "L = []; struct A; x; A(l) = new(l); end; push!(A(L).x, Int8)",
        "L = []; struct A end; (::A)() = push!(L, Int8); A()()",
        "L = []; struct A; x; end; Base.length(::A) = push!(L, Int8); length(A(1))",
        "L = []; add(l) = push!(l, Int8); maybe(l) = rand(Bool) && add(l); maybe(L)",
        "L = []; add(t) = rand(Bool) && push!(t[1], Int8); add((L,))",
        "L = []; add() = push!(L, Int8); open(\"x\") do io; add(); end",
        "L = []; add(l) = push!(l, Int8); @sync add(L)",
        "L = []; add(xs...) = push!(L, Int8); add(rand(2)...)",
        &format!("{boxed}; setfield!(box, :all, [Int8]); L = box.all"),
        &format!("{boxed}; open(\"x\") do io; box.all = [Int8]; end; L = box.all"),
        &format!("{boxed}; set(b) = rand(Bool) && (b.all = [Int8]); set(box); L = box.all"),
    ] {
        after_one(&format!("{list}\n{each}"), "unchecked");
    }
}

#[test]
fn a_bare_table_name_in_a_local_scope_makes_no_overlay() {
    for (body, expected) in [
        ("let; ONCE; end", "unchecked"),
        ("for _ in 1:1; ONCE; end", "unchecked"),
        ("let; global table; ONCE; end", "overwritten"),
        ("let; @overlay P.table f(::Int8) = 2; end", "overwritten"),
        (
            "macro o(ex) esc(:(@overlay $table $ex)) end; let; @o f(::Int8) = 2; end",
            "overwritten",
        ),
    ] {
        after_one(body, expected);
    }
}

#[test]
fn a_loop_that_goto_makes_is_reported() {
    let again = "@label again; @eval @overlay table f(::Int16) = 2; rand(Bool) && @goto again";
    after_one(&format!("function d(); {again}; end; d()"), "unchecked");
}

#[test]
fn code_that_may_never_run_is_no_error() {
    let later = "const Q = []; macro later(ex) push!(Q, :(@overlay table $ex)); nothing end; @later f(::Int8) = 2";
    for (body, expected) in [
        ("try; @eval ONCE; catch end", "unchecked"),
        ("try; @eval ONCE; catch; rethrow() end", "overwritten"),
        ("try; 1; finally; @eval ONCE; end", "overwritten"),
        ("@macroexpand ONCE", ""),
        ("n = 0; global n += 1; n == 1 && (ONCE)", "overwritten"),
        (
            &format!("{later}; __init__() = foreach(eval, Q)"),
            "unchecked",
        ),
        (&format!("{later}; Q[1] |> eval"), "overwritten"),
    ] {
        after_one(body, expected);
    }
}

#[test]
fn a_file_is_not_called_unloaded_if_a_computed_path_may_name_it() {
    for (body, expected) in [
        ("", "unreachable"),
        ("load(path) = include(path)", "unchecked"),
    ] {
        let (scratch, paths) = write(&[("P", &format!("TABLE; {body}"))]);
        scratch.write("P/src/more.jl", ONCE);
        assert_eq!(lints(&scratch, &paths, false), expected);
    }
}

#[test]
fn a_line_that_collides_with_itself_is_one_finding() {
    after_one(
        "for n in 1:3, T in (Int16, Int16); @eval @overlay table f(::Val{$n}, ::$T) = 1; end",
        "overwritten",
    );
}

#[test]
fn what_is_not_known_makes_no_two_signatures_equal() {
    after_one(
        "for n in (rand(), rand()); @eval g(::Val{$(QuoteNode(n))}) = 1; end",
        "",
    );
    after_one(
        "struct A end; struct B end; for x in (A(), B()); x == B() && @eval @overlay table f(::Int16) = 1; end",
        "",
    );
}

#[test]
fn a_list_stays_in_doubt_however_often_it_is_forgotten() {
    let each = "for T in L; @eval @overlay table f(::$T) = 2; end";
    let forgotten =
        "L = [Int16]; Base.splice!(L, 1); push!(L, Int8); Base.splice!(L, 1); Base.splice!(L, 1)";
    after_one(&format!("{forgotten}\n{each}"), "unchecked unchecked");
}

#[test]
fn a_package_at_hand_is_not_absent_for_being_named_through_another() {
    let odd = "import Mid; macro odd(ex) Mid.Far.coin() ? esc(ex) : nothing end; @odd g() = 1";
    let (scratch, paths) = write(&[
        ("P Mid", odd),
        ("?Mid Far", "import Far"),
        ("?Far", "coin() = true"),
    ]);
    scratch.append("P/Project.toml", "[sources]\nMid.path = '../Mid'\n");
    scratch.append("Mid/Project.toml", "[sources]\nFar.path = '../Far'\n");
    assert_eq!(lints(&scratch, &paths, false), "");
}

#[test]
fn an_extensions_function_is_its_packages_own() {
    let guest =
        "TABLE; import GPUCompiler; struct Own end; GPUCompiler.method_table(::Own) = table";
    let (scratch, paths) = write(&[("P GPUCompiler", guest), FAMILY, COMPILER]);
    add_extension(&scratch, "P", &[("Family", "g() = 0; Family.@gpu g() = 1")]);
    assert_eq!(lints(&scratch, &paths, false), "");
}

#[test]
fn a_method_that_is_skipped_on_purpose_is_no_finding() {
    let kernels = (
        "K",
        "abstract type Mode end; struct Fast <: Mode end; g(x) = 0",
    );
    let own_type = "import K; struct Q end; K.g(::Q) = 1";
    for (overlay, other, expected) in [
        ("K.g(x) = 1", own_type, "shadowed"),
        ("K.g(x) = natively(K.g, x)", own_type, ""),
        ("K.g(x) = invoke(K.g, Tuple{Any}, x)", own_type, "shadowed"),
        ("K.g(x::Union{Int8, Other.Q}) = 1", own_type, ""),
        ("K.g(x::K.Mode) = 1", "import K; K.g(::K.Fast) = 1", ""),
    ] {
        let back = format!("TABLE; import K, Other; @overlay table {overlay}");
        check(
            &[("P K Other", &back), kernels, ("Other K", other)],
            expected,
        );
    }
}

#[test]
fn a_compilers_types_meet_only_the_tables_that_it_builds_on() {
    let back = ("P K", "TABLE; import K; @overlay table K.g(x) = 1");
    let compiler = "TABLE; import K; struct Q end; K.g(::Q) = 1";
    let with_overlay = &format!("{compiler}; @overlay table K.g(::Q) = 2");
    for (other, expected) in [
        (("Other K", compiler), ""),
        (("Other K P", compiler), "shadowed"),
        (("Other K P", with_overlay), ""),
    ] {
        check(&[back, ("K", "g(x) = 0"), other], expected);
    }
}

fn add_extension(scratch: &Scratch, parent: &str, bodies: &[(&str, &str)]) {
    let (mut weak, mut listed) = (String::new(), String::new());
    for (name, body) in bodies {
        weak += &format!("{name} = '{}'\n", crate::uuid(name));
        listed += &format!("{name}Ext = '{name}'\n");
        let text = format!("module {name}Ext; import {parent}, {name}; {body}\nend");
        scratch.write(&format!("{parent}/ext/{name}Ext.jl"), text);
    }
    let file = format!("{parent}/Project.toml");
    scratch.append(&file, &format!("[weakdeps]\n{weak}[extensions]\n{listed}"));
}

#[test]
fn who_loads_both_triggers_answers_for_two_extensions() {
    let overlay = "Family.@gpu Family.f() = 1";
    for (user, expected) in [("App Family A B", "overwritten"), ("App Family A", "")] {
        let imports = format!("import {}", user["App ".len()..].replace(' ', ", "));
        let (scratch, paths) = write(&[
            (user, &imports),
            ("?Family", FAMILY.1),
            ("?A", ""),
            ("?B", ""),
        ]);
        add_extension(&scratch, "Family", &[("A", overlay), ("B", overlay)]);
        let entries = ["Family", "A", "B"].map(|it| {
            format!(
                "[[deps.{it}]]\nuuid = '{}'\npath = '../{it}'\n",
                crate::uuid(it)
            )
        });
        scratch.write(
            "App/Manifest.toml",
            format!("manifest_format = '2.0'\n{}", entries.concat()),
        );
        assert_eq!(lints(&scratch, &paths, false), expected, "{user}");
    }
}

#[test]
fn an_arity_is_dead_only_if_nothing_can_call_it() {
    let back = ("P K", "TABLE; import K; @overlay table K.lane_id(ctx) = 7");
    for (portable, expected) in [
        ("", "dead"),
        ("kernel(ctx) = lane_id(ctx, 1)", "dead"),
        ("kernel(ctx) = lane_id(ctx)", ""),
        ("macro id() :($lane_id(ctx)) end", ""),
        ("macro index(kind) :($(Symbol(:lane_, kind))(ctx)) end", ""),
        ("kernel(args...) = lane_id(args...)", "unchecked"),
        ("function lane_id end", "unchecked"),
        ("eval(rand([:a]))", "unchecked"),
    ] {
        check(
            &[back, ("K", &format!("lane_id(ctx, i) = i; {portable}"))],
            expected,
        );
    }
}

#[test]
fn a_package_that_is_never_loaded_keeps_no_overlay_alive() {
    let portable = ("K", "lane_id(ctx, i) = i");
    let other = ("Other K", "import K; K.lane_id(ctx) = 1");
    let back = "TABLE; import K; @overlay table K.lane_id(ctx) = 7";
    check(&[("P K", back), portable, other], "dead");
    let back = format!("import Other; {back}");
    check(&[("P K Other", &back), portable, other], "");
}

#[test]
fn a_default_argument_or_an_absent_type_may_give_an_arity_its_use() {
    for (overlay, expected) in [
        ("@overlay table K.g(x, y = 1) = 2", ""),
        ("@overlay table K.g(x, y, z = 1) = 2", "dead dead"),
        (
            "import Gone; @overlay table K.g(x::Gone.T, y) = 2",
            "unchecked",
        ),
    ] {
        let back = format!("TABLE; import K; {overlay}");
        let header = if overlay.contains("Gone") {
            "P K Gone"
        } else {
            "P K"
        };
        check(&[(header, &back), ("K", "g(x) = 1")], expected);
    }
}

#[test]
#[ignore = "needs Julia"]
fn julia_says_what_is_dead() {
    let halves = ("K", "struct Half <: AbstractFloat end");
    for (overlay, expected) in [
        ("@overlay table Base.copysign(x::K.Half) = x", "dead"),
        ("@overlay table Base.copysign(x::K.Half, y::K.Half) = x", ""),
        (
            "struct Own end; @overlay table Base.copysign(x::Own) = x",
            "",
        ),
        ("@overlay table K.renamed() = 1", "dead"),
        (
            "if Sys.isfreebsd(); @overlay table Base.sin(a, b, c) = 1; end",
            "unchecked",
        ),
        ("global MethodError; MethodError(a, b) = 1", ""),
        (
            "if isdefined(K, :renamed); @overlay table K.renamed() = 1; end",
            "",
        ),
        (
            "if pkgversion(K) >= v\"9\"; @overlay table K.renamed() = 1; end",
            "",
        ),
        (
            "if rand(Bool); @overlay table Base.sin(a, b, c) = 1; end",
            "unchecked",
        ),
        (
            "if !@isdefined(ready); ONCE; end; ready() = 1; if @isdefined(ready); ONCE; end",
            "overwritten",
        ),
        ("ONCE; if @isdefined(later); ONCE; end; later() = 1", ""),
    ] {
        let (scratch, paths) = write(&[("P K", &format!("TABLE; import K; {overlay}")), halves]);
        let project = std::fs::read_to_string(scratch.root.join("K/Project.toml")).unwrap();
        scratch.write("K/Project.toml", format!("version = '1.0.0'\n{project}"));
        assert_eq!(lints(&scratch, &paths, true), expected, "{overlay}");
    }
}

#[test]
fn without_julia_one_finding_stands_for_all_of_base() {
    let overlays =
        "TABLE; @overlay table Base.sin(x::Int8) = 1; @overlay table Base.cos(x::Int8) = 1";
    check(&[("P", overlays)], "unchecked");
}

#[test]
#[ignore = "needs Julia"]
fn only_methods_that_a_device_could_call_are_skipped() {
    let back = (
        "P",
        "TABLE; @overlay table Base.abs(x) = x; @overlay table Base.show(io::IO, x) = 1
         @overlay table Base.string(x...) = 1",
    );
    for (other, expected) in [
        ("struct Q; bits::Int8; end; Base.abs(::Q) = 1", "shadowed"),
        ("struct Q{T}; data::T; end; Base.abs(::Q) = 1", "shadowed"),
        ("struct Q; bits::Int8; end; Base.show(::IO, ::Q) = 1", ""),
        ("struct Q; bits::Int8; end; Base.string(::Q) = 1", ""),
        ("mutable struct Q end; Base.abs(::Q) = 1", ""),
        (
            "abstract type A end; mutable struct Q <: A end; Base.abs(::A) = 1",
            "",
        ),
        (
            "struct L; all::Vector{Int8}; end; struct Q; l::L; end; Base.abs(::Q) = 1",
            "",
        ),
        ("TABLE; struct Q end; Base.abs(::Q) = 1", ""),
        (
            "struct Q end\n# overlay-lint: allow(shadowed_extension)\nBase.abs(::Q) = 1",
            "",
        ),
    ] {
        check_with_julia(&[back, ("Other", other)], expected);
    }
}

#[test]
fn stacks_and_what_they_hide() {
    let stacked = "TABLE; import GPUCompiler; @MethodTable(upper); struct T end
        GPUCompiler.method_table(::GPUCompiler.Job{T}) = upper
        GPUCompiler.method_table_view(job::GPUCompiler.Job{T}) =
            GPUCompiler.StackedMethodTable(job.world, GPUCompiler.method_table(job), table)";
    for (body, expected) in [
        (
            "@overlay upper f(x; k = 0) = 1; @overlay table f(x; k = 0) = 2",
            "hidden",
        ),
        (
            "@overlay upper f(x) = 1; @overlay table f(x; k = 0) = 2",
            "",
        ),
        (
            "GPUCompiler.method_table(job::GPUCompiler.Job{Vector}) = GPUCompiler.method_table(job.inner)",
            "",
        ),
        ("\n# overlay-lint: hides(Nope)\nONCE", "invalid"),
    ] {
        check(
            &[("P GPUCompiler", &format!("{stacked}; {body}")), COMPILER],
            expected,
        );
    }
}

#[test]
fn a_back_ends_own_function_or_type_leaks_nothing() {
    let guest = "TABLE; import Family, GPUCompiler; struct Own end; GPUCompiler.method_table(::Own) = table";
    for (signature, expected) in [
        ("Family.f(::Int8)", "foreign"),
        ("f(::Int8)", ""),
        ("Family.f(::Own)", ""),
    ] {
        let body = format!("{guest}; Family.@gpu {signature} = 1");
        check(
            &[("P Family GPUCompiler", &body), FAMILY, COMPILER],
            expected,
        );
    }
}
