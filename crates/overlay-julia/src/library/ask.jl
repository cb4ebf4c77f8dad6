# Answers questions about Base and the standard library, one a line on standard input, with one
# JSON object on standard output. The questions are data: nothing in them is parsed or evaluated.
#
# It runs in Julia's interpreter, where start-up is most of the time. Closures, comprehensions and
# broadcasts are slow to lower and to interpret, so it uses plain loops over `Vector{Any}` and
# `String`, for which Julia ships compiled code.

const DECLARED = Dict{String,String}()
# The libraries that this Julia has loaded in every session.
const PRELOADED = Any[Base.loaded_modules_array()...]

function quoted(text::String)::String
    escaped = text
    if occursin(r"[\x00-\x1f\"\\]", text)
        escaped = ""
        for c in text
            escaped *= c in "\"\\" || c < ' ' ? "\\u" * string(UInt32(c); base=16, pad=4) : string(c)
        end
    end
    return "\"" * escaped * "\""
end

function object(entries::Dict{String,String})::String
    lines = String[]
    for key in sort!(collect(keys(entries)))
        push!(lines, quoted(key) * ":" * entries[key])
    end
    return "{\n" * join(lines, ",\n") * "\n}"
end

library(name::String)::Module = name == "Base" ? Base : name == "Core" ? Core : Base.require(Main, Symbol(name))

# The value at a dotted path, whether it is exported, and its library. Empty if there is none.
function lookup(path::String)::Vector{Any}
    parts = split(path, '.')
    value = root = library(String(popfirst!(parts)))
    exported = true
    for part in parts
        name = Symbol(part)
        value isa Module && isdefined(value, name) || return Any[]
        exported = Base.isexported(value, name) || (value === Base && Base.isexported(Core, name))
        value = getfield(value, name)
    end
    return Any[value, exported, root]
end

# Whether what `lookup` found will do for a name that is written out ("name") or comes by `using`.
settles(found::Vector{Any}, kind::String)::Bool = !isempty(found) && (found[2] || kind == "name")

# `Base.Fix1(f, x)` and its like are functions too, but have no name of their own.
is_named_function(value::Any)::Bool = value isa Function && isempty(typeof(value).parameters)

function path_of(home::Module, name::Symbol)::String
    path = String(nameof(home)) * "." * String(name)
    # Since 1.12 the compiler is a top-level module, which users still reach through Core.
    home === Core.Compiler && return "Core." * path
    return parentmodule(home) === home || home === Base ? path : path_of(parentmodule(home), Symbol(path))
end

function declare(name::Core.TypeName)::String
    path = path_of(name.module, name.name)
    haskey(DECLARED, path) && return path
    DECLARED[path] = ""
    body = Base.unwrap_unionall(name.wrapper)
    variables = Any[body.parameters...]
    numbers = ""
    for number in 1:length(variables)
        numbers *= (number == 1 ? "" : ",") * string(number)
    end
    kind = isabstracttype(body) ? "true" : "false"
    DECLARED[path] = "{\"parameters\":[" * numbers * "],\"is_abstract\":" * kind * ",\"parent\":" * term(body.super, variables) * "}"
    return path
end

function terms(values::Vector{Any}, variables::Vector{Any})::String
    json = ""
    for at in 1:length(values)
        json *= (at == 1 ? "" : ",") * term(values[at], variables)
    end
    return "[" * json * "]"
end

function term(value::Any, variables::Vector{Any})::String
    value === Any && return "\"Any\""
    value === Union{} && return "{\"Union\":[]}"
    if value isa TypeVar
        number = length(variables)
        while number > 0 && variables[number] !== value
            number -= 1
        end
        return "{\"Variable\":" * string(number) * "}"
    elseif value isa UnionAll
        inner = push!(copy(variables), value.var)
        parts = terms(Any[value.var.lb, value.var.ub, value.body], inner)
        return "{\"Where\":[" * string(length(inner)) * "," * parts * "]}"
    elseif value isa Union
        return "{\"Union\":" * terms(Base.uniontypes(value), variables) * "}"
    elseif value isa Core.TypeofVararg
        parts = isdefined(value, :N) ? Any[value.T, value.N] : isdefined(value, :T) ? Any[value.T] : Any[]
        return "{\"Vararg\":" * terms(parts, variables) * "}"
    elseif value isa DataType
        isdefined(value, :instance) && is_named_function(value.instance) && return "{\"TypeOf\":" * term(value.instance, variables) * "}"
        parameters = terms(Any[value.parameters...], variables)
        value.name === Tuple.name && return "{\"Tuple\":" * parameters * "}"
        return "{\"Declared\":[" * quoted(declare(value.name)) * "," * parameters * "]}"
    elseif is_named_function(value)
        return "{\"Function\":" * quoted(path_of(typeof(value).name.module, nameof(value))) * "}"
    end
    text = value isa Int ? string(value) : isbits(value) || value isa Symbol ? repr(value) : string(typeof(value).name.name)
    return "{\"Literal\":" * quoted(text) * "}"
end

function meaning(found::Vector{Any})::String
    isempty(found) && return "null"
    value = found[1]
    json = "{\"exported\":" * (found[2] ? "true" : "false") * ",\"term\":" * term(value, Any[])
    if value isa Tuple{Vararg{Type}}
        json *= ",\"members\":" * terms(Any[value...], Any[])
    elseif value isa DataType && isprimitivetype(value)
        json *= ",\"bytes\":" * string(Core.sizeof(value))
    elseif !(value isa Type || is_named_function(value))
        json *= ",\"type_of\":" * term(typeof(value), Any[])
    end
    return json * "}"
end

# Builds the type that `words` starts with, and adds the libraries that it names to `roots`.
function build(words::Vector{SubString{String}}, variables::Vector{Any}, roots::Vector{Any})::Any
    tag = String(popfirst!(words))
    count = parse(Int, popfirst!(words))
    tag == "any" && return Any
    tag == "variable" && return variables[count]
    tag == "integer" && return count
    tag == "boolean" && return count == 1
    tag == "symbol" && return Symbol(popfirst!(words))
    if tag == "name" || tag == "exported"
        found = Any[]
        for _ in 1:count
            path = String(popfirst!(words))
            settles(found, tag) || (found = lookup(path))
        end
        settles(found, tag) || error("not defined")
        push!(roots, found[3])
        return found[1]
    elseif tag == "where"
        variable = TypeVar(:T, build(words, variables, roots), build(words, variables, roots))
        return UnionAll(variable, build(words, push!(copy(variables), variable), roots))
    end
    operands = Any[]
    while length(operands) < count
        push!(operands, build(words, variables, roots))
    end
    tag == "typeof" && return Core.Typeof(operands[1])
    tag == "apply" && return Core.apply_type(operands...)
    return Core.apply_type(tag == "union" ? Union : tag == "tuple" ? Tuple : Vararg, operands...)
end

# Leaves out the libraries that other questions have loaded, so that answers are independent.
function matching(signature::Any, roots::Vector{Any})::Vector{Any}
    methods = Any[]
    for match in Base._methods_by_ftype(signature, -1, Base.get_world_counter())
        root = Base.moduleroot(match.method.module)
        (root === Core.Compiler || root in roots) && push!(methods, match.method)
    end
    return methods
end

# Such as `sqrt(x::Float32)`.
function describe(method::Method)::String
    types, names = Base.unwrap_unionall(method.sig).parameters, Base.method_argnames(method)
    text = ""
    for at in 2:length(types)
        name = startswith(String(names[at]), '#') ? "" : String(names[at])
        text *= (at == 2 ? "" : ", ") * name * (types[at] === Any && name != "" ? "" : "::" * string(types[at]))
    end
    return String(method.name) * "(" * text * ")"
end

const UNMATCHED = IdDict{Any,Any}()

function matches(signature::Any, roots::Vector{Any})::String
    isempty(matching(signature, roots)) || return "{\"any\":true,\"methods\":0,\"examples\":[]}"
    calls = Base.rewrap_unionall(Tuple{Base.unwrap_unionall(signature).parameters[1],Vararg{Any}}, signature)
    key = (calls, setdiff(roots, PRELOADED)...)
    haskey(UNMATCHED, key) && return UNMATCHED[key]
    methods, examples = matching(calls, roots), String[]
    # Those defined first, which are the same whatever else is loaded.
    ages = UInt[]
    for method in methods
        push!(ages, method.primary_world)
    end
    for _ in 1:min(3, length(methods))
        oldest = argmin(ages)
        ages[oldest] = typemax(UInt)
        push!(examples, quoted(describe(methods[oldest])))
    end
    return UNMATCHED[key] = "{\"any\":false,\"methods\":" * string(length(methods)) * ",\"examples\":[" * join(examples, ",") * "]}"
end

function same_method(signature::Any, roots::Vector{Any})::String
    for method in matching(signature, roots)
        method.sig == signature || continue
        name = quoted(String(nameof(Base.moduleroot(method.module))))
        return "{\"library\":" * name * ",\"file\":" * quoted(basename(String(method.file))) * ",\"line\":" * string(Int(method.line)) * "}"
    end
    return "null"
end

function main()::Nothing
    names, signatures, methods = Dict{String,String}(), Dict{String,String}(), Dict{String,String}()
    for line in split(read(stdin, String), '\n'; keepempty=false)
        words = split(line, '\t')
        kind = String(popfirst!(words))
        if kind == "name" || kind == "exported"
            # The first path that will do settles a name, and spares loading the others' libraries.
            for word in words
                path = String(word)
                # A library that this Julia lacks leaves its names unanswered.
                found = try lookup(path) catch; continue end
                names[path] = meaning(found)
                settles(found, kind) && break
            end
            continue
        end
        question, roots = String(line[length(kind)+2:end]), copy(PRELOADED)
        signature = try build(words, Any[], roots) catch; nothing end
        if kind == "signature"
            signatures[question] = signature === nothing ? "null" : matches(signature, roots)
        else
            methods[question] = signature === nothing ? "null" : same_method(signature, roots)
        end
    end
    println("{\"names\":" * object(names) * ",\"types\":" * object(DECLARED) * ",\"signatures\":" * object(signatures) * ",\"methods\":" * object(methods) * "}")
end

main()
