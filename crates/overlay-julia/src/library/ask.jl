# Answers questions about Base and the standard library, one a line on standard input, with one
# JSON object on standard output. The questions are data: nothing in them is parsed or evaluated.

Base.Experimental.@compiler_options optimize=0 compile=min infer=no

const DECLARED = Dict{String,String}()

function quoted(text::AbstractString)::String
    escape(c::Char)::String = c in "\"\\" || c < ' ' ? "\\u" * string(UInt32(c); base=16, pad=4) : string(c)
    return "\"" * join(String[escape(c) for c in text]) * "\""
end

list(items::Vector{String})::String = "[" * join(items, ",") * "]"
tagged(tag::String, json::String)::String = "{\"$tag\":$json}"

function object(entries::Dict{String,String})::String
    lines = String[quoted(key) * ":" * entries[key] for key in sort!(collect(keys(entries)))]
    return "{\n" * join(lines, ",\n") * "\n}"
end

function library(name::AbstractString)::Module
    name == "Base" && return Base
    name == "Core" && return Core
    return Base.require(Main, Symbol(name))
end

"The value at a dotted path and whether it is exported, or `nothing`."
function lookup(path::AbstractString)::Union{Nothing,Tuple{Any,Bool}}
    parts = split(path, '.')
    value, exported = library(parts[1]), true
    for name in Symbol.(parts[2:end])
        value isa Module && isdefined(value, name) || return nothing
        exported = Base.isexported(value, name) || (value === Base && Base.isexported(Core, name))
        value = getfield(value, name)
    end
    return (value, exported)
end

path_of(home::Module, name::Symbol)::String = join((fullname(home)..., name), ".")

function declare(name::Core.TypeName)::String
    path = path_of(name.module, name.name)
    haskey(DECLARED, path) && return path
    DECLARED[path] = ""
    body = Base.unwrap_unionall(name.wrapper)
    variables = Any[body.parameters...]
    numbers = list(String[string(i) for i in eachindex(variables)])
    parent = term(supertype(body), variables)
    DECLARED[path] = "{\"parameters\":$numbers,\"is_abstract\":$(isabstracttype(body)),\"parent\":$parent}"
    return path
end

terms(@nospecialize(values), variables::Vector{Any})::String = list(String[term(it, variables) for it in values])

function term(@nospecialize(value), variables::Vector{Any})::String
    value === Any && return "\"Any\""
    if value isa TypeVar
        return tagged("Variable", string(something(findlast(it -> it === value, variables), 0)))
    elseif value isa UnionAll
        inner = Any[variables..., value.var]
        parts = terms(Any[value.var.lb, value.var.ub, value.body], inner)
        return tagged("Where", "[$(length(inner)),$parts]")
    elseif value === Union{}
        return tagged("Union", "[]")
    elseif value isa Union
        return tagged("Union", terms(Base.uniontypes(value), variables))
    elseif value isa Core.TypeofVararg
        parts = Any[getfield(value, field) for field in (:T, :N) if isdefined(value, field)]
        return tagged("Vararg", terms(parts, variables))
    elseif value isa DataType && value.name === Tuple.name
        return tagged("Tuple", terms(value.parameters, variables))
    elseif value isa DataType && value <: Function && isdefined(value, :instance)
        return tagged("TypeOf", term(value.instance, variables))
    elseif value isa DataType
        return tagged("Declared", "[$(quoted(declare(value.name))),$(terms(value.parameters, variables))]")
    elseif value isa Function
        return tagged("Function", quoted(path_of(parentmodule(value), nameof(value))))
    end
    return tagged("Literal", quoted(isbits(value) || value isa Symbol ? repr(value) : summary(value)))
end

function meaning(path::AbstractString)::String
    found = lookup(path)
    found === nothing && return "null"
    value, exported = found
    json = "{\"exported\":$exported,\"term\":$(term(value, Any[]))"
    if value isa Tuple && all(it -> it isa Type, value)
        json *= ",\"members\":$(terms(value, Any[]))"
    elseif value isa DataType && isprimitivetype(value)
        json *= ",\"bytes\":$(sizeof(value))"
    elseif !(value isa Type || value isa Function)
        json *= ",\"type_of\":$(term(typeof(value), Any[]))"
    end
    return json * "}"
end

function literal(text::AbstractString)::Any
    startswith(text, ':') && return Symbol(text[2:end])
    return text in ("true", "false") ? text == "true" : parse(Int, text)
end

"Builds the type that `words` starts with, and adds the libraries that it names to `roots`."
function build(words::Vector{String}, variables::Vector{TypeVar}, roots::Set{Module})::Any
    tag, count = popfirst!(words), parse(Int, popfirst!(words))
    next()::Any = build(words, variables, roots)
    tag == "any" && return Any
    tag == "variable" && return variables[count]
    tag == "literal" && return literal(popfirst!(words))
    if tag == "name" || tag == "exported"
        for path in String[popfirst!(words) for _ in 1:count]
            found = lookup(path)
            if found !== nothing && (found[2] || tag == "name")
                push!(roots, library(split(path, '.')[1]))
                return found[1]
            end
        end
        error("not defined")
    elseif tag == "where"
        variable = TypeVar(:T, next(), next())
        return UnionAll(variable, build(words, TypeVar[variables..., variable], roots))
    end
    operands = Any[next() for _ in 1:count]
    tag == "typeof" && return Core.Typeof(operands[1])
    tag == "apply" && return Core.apply_type(operands...)
    return Core.apply_type(tag == "union" ? Union : tag == "tuple" ? Tuple : Vararg, operands...)
end

"Counts only methods from `roots`, so that an answer does not depend on the other questions."
function matching(@nospecialize(signature), roots::Set{Module})::Vector{Method}
    matches = Base._methods_by_ftype(signature, -1, Base.get_world_counter())
    return Method[it.method for it in matches if Base.moduleroot(it.method.module) in roots]
end

function matches(question::AbstractString)::String
    roots = Set{Module}(library.(["Core", "Base", "LinearAlgebra", "Random"]))
    signature = build(String.(split(question, '\t')), TypeVar[], roots)
    isempty(matching(signature, roots)) || return "{\"any\":true,\"methods\":0,\"examples\":[]}"
    callee = Base.unwrap_unionall(signature).parameters[1]
    methods = matching(Base.rewrap_unionall(Tuple{callee,Vararg{Any}}, signature), roots)
    shown = sort!(String[first(split(string(it), r"\s+@ ")) for it in methods])
    examples = list(String[quoted(it) for it in first(shown, 3)])
    return "{\"any\":false,\"methods\":$(length(methods)),\"examples\":$examples}"
end

function main()::Nothing
    names, signatures = Dict{String,String}(), Dict{String,String}()
    for line in eachline(stdin)
        kind, question = split(line, '\t'; limit=2)
        if kind == "name"
            # A library that this Julia lacks leaves its names unanswered.
            try names[question] = meaning(question) catch end
        else
            signatures[question] = try matches(question) catch; "null" end
        end
    end
    println("{\"names\":", object(names), ",\"types\":", object(DECLARED), ",\"signatures\":", object(signatures), "}")
end

main()
