# Loads the package named on the command line, and prints its folder. Writes the package `Probe`,
# which overwrites each of its methods on a line of its own, with a comment on where the original is.
#
# Left out are the methods that a function definition elsewhere cannot name: those of closures and
# macros, those that take the keywords of another method, and each module's `eval` and `include`.

const PACKAGE = Base.require(Main, Symbol(ARGS[1]))

function is_nameable(method::Method)::Bool
    callee = Base.unwrap_unionall(method.sig).parameters[1]
    (callee === typeof(Core.kwcall) || method.name in (:eval, :include)) && return false
    startswith(String(method.name), ('#', '@')) && return false
    type = Base.unwrap_unionall(callee)
    (type isa DataType && startswith(String(type.name.name), '#')) || return true
    return isdefined(type.name.module, method.name) && typeof(getfield(type.name.module, method.name)) === callee
end

function definition(method::Method)::String
    signature, variables = method.sig, TypeVar[]
    while signature isa UnionAll
        # A name of its own keeps it apart from the variables inside the arguments' types.
        push!(variables, TypeVar(Symbol(:Outer, length(variables)), signature.var.lb, signature.var.ub))
        signature = signature{variables[end]}
    end
    inside = IOContext(devnull, :module => Main, (:unionall_env => it for it in variables)...)
    spell(value) = sprint(show, value; context=inside)
    callee, arguments... = signature.parameters
    bounds = ("$(spell(it.lb)) <: $(it.name) <: $(spell(it.ub))" for it in variables)
    clause = isempty(variables) ? "" : " where {$(join(bounds, ", "))}"
    return "(::$(spell(callee)))($(join(("::" * spell(it) for it in arguments), ", ")))$clause = 1"
end

const LINES = String[]
Base.visit(Core.methodtable) do method
    if Base.moduleroot(method.module) === PACKAGE && is_nameable(method)
        push!(LINES, "$(definition(method)) # $(basename(String(method.file))):$(method.line)")
    end
end

const IDS = filter(it -> it.uuid !== nothing, Base.PkgId.(Base.loaded_modules_array()))
mkpath("Probe/src")
write("Probe/Project.toml", "name = 'Probe'\n[deps]\n", join("$(it.name) = '$(it.uuid)'\n" for it in IDS))
write("Probe/src/Probe.jl", "module Probe; import ", join((it.name for it in IDS), ", "), "\n", join(LINES, "\n"), "\nend\n")
print(pkgdir(PACKAGE))
