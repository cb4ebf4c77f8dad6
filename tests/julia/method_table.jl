# Loads the package named on the command line, and prints its folder. Writes the package `Probe`,
# which overwrites each of its methods on a line of its own, with a comment on where the original is.
#
# Left out are the methods that no other definition could name: those of closures, those that take
# the keywords of another method, and each module's `eval` and `include`.

struct Unnameable <: Exception end

function path(home::Module, name::Symbol)::String
    startswith(String(name), '#') && throw(Unnameable())
    is_top = parentmodule(home) === home || home === Base
    is_top && push!(ROOTS, home)
    return string(is_top ? nameof(home) : path(parentmodule(home), nameof(home)), ".var\"", name, "\"")
end

list(values, variables::Vector{Any})::String = join(Any[spell(it, variables) for it in values], ", ")

function bounds(variable::TypeVar, variables::Vector{Any})::String
    return string(spell(variable.lb, variables), " <: T", length(variables) + 1, " <: ", spell(variable.ub, variables))
end

function spell(@nospecialize(value), variables::Vector{Any})::String
    value === Union{} && return "Union{}"
    value isa TypeVar && return string("T", findlast(it -> it === value, variables))
    value isa UnionAll && return "($(spell(value.body, Any[variables; value.var])) where {$(bounds(value.var, variables))})"
    value isa Union && return "Union{$(list(Base.uniontypes(value), variables))}"
    if value isa Core.TypeofVararg
        return "Vararg{$(list(Any[getfield(value, it) for it in (:T, :N) if isdefined(value, it)], variables))}"
    elseif value isa DataType
        is_function(value) && return "typeof($(spell(value.instance, variables)))"
        name = path(value.name.module, value.name.name)
        return isempty(value.parameters) && value !== Tuple{} ? name : "$name{$(list(value.parameters, variables))}"
    end
    return value isa Function && is_function(typeof(value)) ? path(typeof(value).name.module, nameof(value)) : repr(value)
end

is_function(type::DataType)::Bool = isdefined(type, :instance) && startswith(String(type.name.name), '#')

function definition(method::Method)::String
    signature, variables, clauses = method.sig, Any[], ""
    while signature isa UnionAll
        clauses = " where {$(bounds(signature.var, variables))}" * clauses
        push!(variables, signature.var)
        signature = signature.body
    end
    callee, arguments... = signature.parameters
    is_plain = callee isa DataType && is_function(callee)
    head = is_plain ? spell(callee.instance, variables) : "(::$(spell(callee, variables)))"
    return string(head, "(", join(Any["::" * spell(it, variables) for it in arguments], ", "), ")", clauses, " = 1")
end

const ROOTS = Set{Module}()
const PACKAGE = Base.require(Main, Symbol(ARGS[1]))
const METHODS = Method[]
Base.visit(Core.methodtable) do method
    Base.moduleroot(method.module) === PACKAGE && push!(METHODS, method)
end

const LINES = String[]
for method in METHODS
    callee = Base.unwrap_unionall(method.sig).parameters[1]
    (callee === typeof(Core.kwcall) || method.name in (:eval, :include)) && continue
    try
        push!(LINES, string(definition(method), " # ", basename(String(method.file)), ":", method.line))
    catch error
        error isa Unnameable || rethrow()
    end
end

const IDS = [Base.PkgId(it) for it in push!(ROOTS, PACKAGE) if it !== Base && it !== Core]
mkpath("Probe/src")
write("Probe/Project.toml", "name = 'Probe'\n[deps]\n", join("$(it.name) = '$(it.uuid)'\n" for it in IDS))
write("Probe/src/Probe.jl", "module Probe; import ", join((it.name for it in IDS), ", "), "\n", join(LINES, "\n"), "\nend\n")
print(pkgdir(PACKAGE))
