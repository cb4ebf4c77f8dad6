# Loads a package whose nth overlay is on line n + 1, and prints how each signature stands to each.
# Where they overlap in part, `+` says that the row's is the more specific.

const PACKAGE = include(ARGS[1])
const SIGNATURES = Dict{Int,Any}()

for name in names(PACKAGE; all=true)
    table = getfield(PACKAGE, name)
    table isa Core.MethodTable && Base.visit(method -> SIGNATURES[method.line - 1] = method.sig, table)
end

function relation(@nospecialize(a), @nospecialize(b))::Char
    a <: b && return b <: a ? '=' : '<'
    b <: a && return '>'
    typeintersect(a, b) === Union{} && return '|'
    return ccall(:jl_type_morespecific, Cint, (Any, Any), a, b) != 0 ? '+' : '?'
end

for row in 1:length(SIGNATURES)
    println(join(relation(SIGNATURES[row], SIGNATURES[column]) for column in 1:length(SIGNATURES)))
end
