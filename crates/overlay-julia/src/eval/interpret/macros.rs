//! Macro calls: Base's that matter here, and packages' own, whose bodies are evaluated.

use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;

use overlay_model::{Cause, Place};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::branches::{condition_of, go_to, rule_out};
use super::callbacks::eval_in;
use super::cartesian::repeat_numbered;
use super::expansion::{
    add_names_in, eval_arguments, eval_unexpanded, package_macro, suspect_macro,
};
use super::loading::{Import, eval_import};
use super::platforms::refuse_platforms;
use super::quoting::interpolate;
use super::reflection::{is_defined, note_lookup};
use super::unfollowed::preference;
use super::variables::set_variable;
use crate::eval::absent::{absent_cause, absent_homes};
use crate::eval::aliases::alias_of;
use crate::eval::builtins::code::{new_code, thaw};
use crate::eval::builtins::patterns::{Matcher, variables_in};
use crate::eval::record::base_macros::{define_enum, defining_macro};
use crate::eval::record::overlays::{declare_table, define_overlay};
use crate::eval::record::package_macros::define_by_package_macro;
use crate::eval::{Binding, Call, Context, Interpreter, Result, Value};
use crate::library::is_standard;
use crate::syntax::{Expr, Node};
use crate::term::{Outside, last_name, root};

/// The macros that Base and the standard library export.
const STANDARD: &str = "\
    @Kwargs @MIME_str @NamedTuple @__DIR__ @__FILE__ @__LINE__ @__MODULE__ @__dot__ @activate \
    @allocated @allocations @artifact_str @assert @async @atomic @atomiconce @atomicreplace \
    @atomicswap @b_str @big_str @boundscheck @ccall @cfunction @cmd @coalesce @code_llvm \
    @code_lowered @code_native @code_typed @code_warntype @dateformat_str @debug @deprecate \
    @distributed @doc @doc_str @dump @edit @elapsed @enum @error @eval @evalpoly @everywhere \
    @fastmath @fetch @fetchfrom @functionloc @generated @gensym @goto @html_str @inbounds \
    @inferred @info @inline @int128_str @invoke @invokelatest @isdefined @kwdef @label @lazy_str \
    @less @lock @lock_conflicts @logmsg @macroexpand @macroexpand1 @main @md_str @nall @nany \
    @ncall @ncallkw @nexprs @nextract @nif @nloops @noinline @nospecialize @nref @ntuple @polly \
    @printf @profile @profile_walltime @r_str @raw_str @s_str @show @showtime @simd @something \
    @spawn @spawnat @specialize @sprintf @static @styled_str @sync @task @test @test_broken \
    @test_deprecated @test_logs @test_nowarn @test_skip @test_throws @test_warn @testset \
    @text_str @threadcall @threads @time @time_imports @timed @timev @trace_compile \
    @trace_dispatch @uint128_str @v_str @var @view @views @warn @which @world";

/// Base's macros that stand for their last argument.
const TRANSPARENT: [&str; 15] = [
    "@static",
    "@inline",
    "@noinline",
    "@inbounds",
    "@doc",
    "@__doc__",
    "@time",
    "@show",
    "@assume_effects",
    "@propagate_inbounds",
    "@nospecialize",
    "@nospecializeinfer",
    "@generated",
    "@constprop",
    "@pure",
];

#[derive(Clone, Copy)]
pub struct MacroCall<'a> {
    /// The name under which the macro was defined, such as `@inline`.
    pub name: &'a SmolStr,
    pub args: &'a [Expr],
    pub place: Place,
    pub context: &'a Context,
}

pub fn macro_call(vm: &mut Interpreter, node: &Node, context: &Context) -> Result {
    let ([written, _, args @ ..], place) = (&node.args[..], node.place) else {
        return Ok(Value::Unknown);
    };
    let callee = vm.eval(written, context)?;
    vm.found.reached.insert(place);
    vm.split(callee, &mut |vm, callee| {
        let name = &match &callee {
            Value::Function(function) => SmolStr::new(last_name(&function.path)),
            Value::Outside(name) => name.name().into(),
            _ => written.last_name().cloned().unwrap_or_default(),
        };
        let call = MacroCall {
            name,
            args,
            place,
            context,
        };
        if define_by_package_macro(vm, &callee, call)? {
            return Ok(Value::Nothing);
        }
        match (well_known_macro(vm, call)?, &callee) {
            (Some(value), _) => Ok(value),
            (_, Value::Function(function)) => package_macro(vm, function, call),
            (_, Value::Outside(outside)) => outside_macro(vm, outside, call),
            _ => suspect_macro(vm, call, Cause::MacroNotFound),
        }
    })
}

/// Macros that mean the same in every package that has one of the name.
fn well_known_macro(vm: &mut Interpreter, call: MacroCall) -> Result<Option<Value>> {
    match (call.name.as_str(), call.args) {
        ("@reexport", [statement]) => reexport(vm, statement, call.context)?,
        ("@enum" | "@cenum", _) => define_enum(vm, call)?,
        ("@v_str" | "@sv_str", [Expr::Text(text)]) => {
            let version = crate::version::parse(text).map(Rc::new);
            return Ok(Some(version.map_or(Value::Unknown, Value::Version)));
        }
        ("@load_preference" | "@has_preference", [Expr::Text(name), ..]) => {
            return Ok(preference(
                vm,
                call.name,
                &[Value::Text(name.clone().into())],
            ));
        }
        ("@capture", [code, pattern]) if vm.frame.calls > 0 => {
            return capture(vm, code, pattern, call.context).map(Some);
        }
        ("@public", names) => {
            rule_out(vm, names);
            let public = &mut vm.modules[call.context.target].public;
            names.iter().for_each(|it| add_names_in(it, public));
        }
        _ => return Ok(None),
    }
    Ok(Some(Value::Nothing))
}

/// MacroTools' `@capture` sets the pattern's variables, to `nothing` unless the code matches.
fn capture(vm: &mut Interpreter, code: &Expr, pattern: &Expr, context: &Context) -> Result {
    let (code, pattern) = (vm.eval(code, context)?, interpolate(vm, pattern, context)?);
    vm.split(code, &mut |vm, code| {
        let mut matcher = Matcher {
            rt: vm.rt(),
            bound: Vec::new(),
        };
        let (matches, bound) = (matcher.matches(&pattern, &code), matcher.bound);
        for name in variables_in(&pattern) {
            let value = match (matches, bound.iter().find(|it| it.0 == name)) {
                (None, _) => Value::Unknown,
                (Some(true), Some((_, value))) => value.clone(),
                _ => Value::Nothing,
            };
            set_variable(vm, &name, value, context, Binding::Nearest);
        }
        Ok(Value::maybe(matches))
    })
}

fn reexport(vm: &mut Interpreter, statement: &Expr, context: &Context) -> Result<()> {
    match statement.parts() {
        ("block", statements) => statements
            .iter()
            .try_for_each(|it| reexport(vm, it, context))?,
        ("using" | "import", items) => {
            drop(eval_import(vm, Import::Reexport, items, context.target)?)
        }
        _ => {
            let defined = vm.eval(statement, context)?;
            let module = &mut vm.modules[context.target];
            module.usings.push(defined.clone());
            module.reexports.push(defined);
        }
    }
    Ok(())
}

fn outside_macro(vm: &mut Interpreter, outside: &Outside, call: MacroCall) -> Result {
    if let Some(value) = defining_macro(vm, call)? {
        return Ok(value);
    }
    let (place, context) = (call.place, call.context);
    let file = || &vm.sources.files[place.file].path;
    let text = |path: &Path| Value::Text(path.to_string_lossy().into());
    match (call.name.as_str(), call.args) {
        ("@overlay" | "@consistent_overlay", [table, definition]) => {
            define_overlay(vm, table, definition, place, context)
        }
        ("@MethodTable", [name]) => Ok(declare_table(vm, name, place, context)),
        ("@eval", [module @ .., code]) => {
            let module = module
                .first()
                .map_or(Ok(Value::Module(context.target)), |it| vm.eval(it, context))?;
            let source = Expr::node("block", vec![code.clone()], place);
            let code = interpolate(vm, code, context)?;
            eval_in(vm, &module, &code, (&source, context))
        }
        ("@macroexpand" | "@macroexpand1", [.., code]) => {
            rule_out(vm, [code]);
            Ok(thaw(vm.rt(), code))
        }
        ("@assert", [test, ..])
            if vm.frame.calls == 0 && test.mentions(|it| matches!(it, "Sys" | "Int")) =>
        {
            let holds = condition_of(vm, test, context)?;
            refuse_platforms(vm, !holds);
            Ok(Value::Nothing)
        }
        ("@view", [part]) if let ("ref", [whole, ..]) = part.parts() => {
            Ok(alias_of([&vm.eval(whole, context)?]))
        }
        ("@goto", [Expr::Symbol(label)]) => go_to(vm, label, place),
        ("@which", [lookup]) if let ("call", [function, ..]) = lookup.parts() => {
            let function = vm.eval(function, context)?;
            note_lookup(vm, &function, place);
            Ok(Value::Unknown)
        }
        ("@nexprs", _) => repeat_numbered(vm, call),
        ("@raw_str", [text]) => vm.eval(text, context),
        ("@__MODULE__", []) => Ok(Value::Module(context.target)),
        ("@__FILE__", []) => Ok(text(file())),
        ("@__DIR__", []) => Ok(file().parent().map_or(Value::Unknown, text)),
        ("@gensym", names) => {
            for name in names.iter().filter_map(Expr::as_symbol) {
                let symbol = vm.splices.gensym();
                set_variable(vm, name, symbol, context, Binding::Nearest);
            }
            Ok(Value::Nothing)
        }
        (known, [.., last]) if outside.in_base().is_some() && TRANSPARENT.contains(&known) => {
            vm.eval(last, context)
        }
        ("@isdefined", [Expr::Symbol(name)]) => Ok(match context.local(name) {
            Some(_) => Value::bool(true),
            None => is_defined(vm, &Value::Module(context.module), name).unwrap_or(Value::Unknown),
        }),
        _ if is_standard_macro(outside) => eval_arguments(vm, call),
        _ => absent_macro(vm, outside, call),
    }
}

pub fn is_standard_macro(name: &Outside) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| STANDARD.split(' ').collect());
    match name.by_using {
        true => NAMES.contains(name.name()),
        // In `Sys.@m` or `Threads.@m`, Base's module comes before any other of the name.
        false => is_standard(&name.paths[0]),
    }
}

/// A macro that no evaluated package defines.
fn absent_macro(vm: &mut Interpreter, outside: &Outside, call: MacroCall) -> Result {
    let user = vm.modules[call.context.module].coverage.package;
    let mut homes =
        (outside.paths.iter().filter(|it| !is_standard(it))).map(|it| SmolStr::new(root(it)));
    let Some(home) = homes.next() else {
        return suspect_macro(vm, call, Cause::MacroNotFound);
    };
    let known = &mut vm.modules[call.context.target].unexpanded;
    if call.args.is_empty() && outside.paths.len() == 1 && !known.contains(&home) {
        known.push(home);
    }
    match absent_cause(absent_homes(vm.packages, user, outside)) {
        Some(cause) => suspect_macro(vm, call, cause),
        None => eval_unexpanded(vm, call),
    }
}

/// `var"@m"(source, module, args...)` returns code, which here is the same call as a macro.
pub fn macro_as_function(vm: &mut Interpreter, name: &Outside, call: Call) -> Result {
    let ([_, _, args @ ..], Some(place)) = (call.args, call.expr.place()) else {
        return Ok(Value::Unknown);
    };
    let head = [Value::outside(name.clone()), Value::Nothing];
    let code = new_code(
        vm.rt(),
        "macrocall",
        head.into_iter().chain(args.to_vec()),
        place,
    );
    Ok(new_code(vm.rt(), "escape", [code], place))
}
