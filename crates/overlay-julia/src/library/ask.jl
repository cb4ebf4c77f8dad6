# Answers questions about Base and the standard library. Each line of standard input is a question,
# and gets one line of JSON. A last line declares the types that the answers name. The questions are
# data: nothing in them is parsed or evaluated.
#
# It runs in Julia's interpreter, which is quick only when it calls code that Julia ships compiled.
# So it keeps to plain loops, `Vector{Any}` and `String`. `--trace-compile=stderr` lists the calls
# that had no such code, such as `split`, `in` and `*` of more than three strings.

const DECLARED = Dict{String,Any}()
# The libraries that this Julia has loaded in every session.
const PRELOADED = Dict{String,Any}()
for loaded in Base.loaded_modules_array()
    PRELOADED[String(nameof(loaded))] = loaded
end

function quoted(text::String)::String
    if occursin("\\", text) || occursin("\"", text)
        text = replace(replace(text, "\\" => "\\\\"), "\"" => "\\\"")
    end
    return "\"" * text * "\""
end

function pieces(text::String, separator::Char)::Vector{Any}
    all, start = Any[], 1
    while (stop = findnext(separator, text, start)) !== nothing
        push!(all, text[start:prevind(text, stop)])
        start = stop + 1
    end
    return push!(all, text[start:lastindex(text)])
end

const LIBRARIES = copy(PRELOADED)

function library(name::String)::Module
    haskey(LIBRARIES, name) || (LIBRARIES[name] = Base.require(Main, Symbol(name)))
    return LIBRARIES[name]
end

const EXPORT_STATEMENT = r"@deprecate.*|\bexport\b(?:(?:\s|#.*)*+[^\s,#]++[ \t]*+,)*+(?:\s|#.*)*+[^\s,#]++"

# The text of the statements that export, in a file, or in the files under a folder.
function export_statements(path::String)::String
    text = ""
    if isdir(path)
        for name in readdir(path)
            text *= export_statements(joinpath(path, name))
        end
    elseif endswith(path, ".jl")
        for statement in eachmatch(EXPORT_STATEMENT, read(path, String))
            text *= String(statement.match) * "\n"
        end
    end
    return text
end

const EXPORTS = Dict{String,Any}()

# Whether `using` a library may bring one of the names in `parts`. Its source is searched, because
# loading it can take a second, and most names that are asked about belong to other packages.
function may_export(parts::Vector{Any})::Bool
    root = parts[1]
    if !haskey(EXPORTS, root)
        source = joinpath(Sys.STDLIB, root, "src")
        EXPORTS[root] = isdir(source) ? export_statements(source) : nothing
    end
    text = EXPORTS[root]
    # Some submodules compute their exports. No library's own module does.
    (text === nothing || (length(parts) > 2 && occursin("export \$", text))) && return true
    for at in 2:length(parts)
        (parts[at] == root || occursin(parts[at], text)) && return true
    end
    return false
end

const FOUND = Dict{String,Any}()

# The value at a dotted path, whether it is exported, and its library. Empty if there is none.
function lookup(path::String)::Vector{Any}
    haskey(FOUND, path) && return FOUND[path]
    parts = pieces(path, '.')
    value = root = library(popfirst!(parts))
    exported = true
    for part in parts
        name = Symbol(part)
        value isa Module && isdefined(value, name) || return FOUND[path] = Any[]
        exported = Base.isexported(value, name) || (value === Base && Base.isexported(Core, name))
        value = getfield(value, name)
    end
    return FOUND[path] = Any[value, exported, root]
end

# The same for one of the paths that a name may have. All but the first are there by `using`.
function lookup(path::String, is_first::Bool)::Vector{Any}
    is_first && return lookup(path)
    parts = pieces(path, '.')
    return haskey(PRELOADED, parts[1]) || may_export(parts) ? lookup(path) : Any[]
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
    DECLARED[path] = string("{\"parameters\":[", numbers, "],\"is_abstract\":", kind, ",\"parent\":", term(body.super, variables), "}")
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
        return string("{\"Where\":[", string(length(inner)), ",", parts, "]}")
    elseif value isa Union
        return "{\"Union\":" * terms(Base.uniontypes(value), variables) * "}"
    elseif value isa Core.TypeofVararg
        parts = isdefined(value, :N) ? Any[value.T, value.N] : isdefined(value, :T) ? Any[value.T] : Any[]
        return "{\"Vararg\":" * terms(parts, variables) * "}"
    elseif value isa DataType
        isdefined(value, :instance) && is_named_function(value.instance) && return "{\"TypeOf\":" * term(value.instance, variables) * "}"
        parameters = terms(Any[value.parameters...], variables)
        value.name === Tuple.name && return "{\"Tuple\":" * parameters * "}"
        return string("{\"Declared\":[", quoted(declare(value.name)), ",", parameters, "]}")
    elseif is_named_function(value)
        return "{\"Function\":" * quoted(path_of(typeof(value).name.module, nameof(value))) * "}"
    end
    text = value isa Int ? string(value) : isbits(value) || value isa Symbol ? repr(value) : string(typeof(value).name.name)
    return "{\"Literal\":" * quoted(text) * "}"
end

function meaning(found::Vector{Any})::String
    isempty(found) && return "null"
    value = found[1]
    json = string("{\"exported\":", found[2] ? "true" : "false", ",\"term\":", term(value, Any[]))
    if value isa Tuple{Vararg{Type}}
        json *= ",\"members\":" * terms(Any[value...], Any[])
    elseif value isa DataType && isprimitivetype(value)
        json *= ",\"bytes\":" * string(Core.sizeof(value))
    elseif !(value isa Type || is_named_function(value))
        json *= ",\"type_of\":" * term(typeof(value), Any[])
    end
    return json * "}"
end

# A question sees only the libraries that it names, its `roots`, and not those that other questions
# have loaded. That keeps its answer the same whatever else is asked.
function is_visible(library::Module, roots::Vector{Any})::Bool
    for root in roots
        root === library && return true
    end
    return library === Base || library === Core.Compiler || haskey(PRELOADED, String(nameof(library)))
end

# Builds the type that `words` starts with, and adds the libraries that it names to `roots`.
function build(words::Vector{Any}, variables::Vector{Any}, roots::Vector{Any})::Any
    tag = popfirst!(words)
    count = parse(Int, popfirst!(words))
    tag == "any" && return Any
    tag == "variable" && return variables[count]
    tag == "integer" && return count
    tag == "boolean" && return count == 1
    tag == "symbol" && return Symbol(popfirst!(words))
    if tag == "name" || tag == "exported"
        found = Any[]
        for at in 1:count
            path = popfirst!(words)
            settles(found, tag) || (found = lookup(path, at == 1))
        end
        settles(found, tag) || error("not defined")
        is_visible(found[3], roots) || push!(roots, found[3])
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

function matching(signature::Any, roots::Vector{Any}, limit::Int=typemax(Int))::Vector{Any}
    methods = Any[]
    for match in Base._methods_by_ftype(signature, -1, Base.get_world_counter())
        method = getfield(match, :method)
        is_visible(Base.moduleroot(getfield(method, :module)), roots) && push!(methods, method)
        length(methods) == limit && break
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
    isempty(matching(signature, roots, 1)) || return "{\"any\":true,\"methods\":0,\"examples\":[]}"
    calls = Base.rewrap_unionall(Tuple{Base.unwrap_unionall(signature).parameters[1],Vararg{Any}}, signature)
    key = (calls, roots...)
    haskey(UNMATCHED, key) && return UNMATCHED[key]
    methods, examples = matching(calls, roots), ""
    count = string(length(methods))
    # Those defined first, which are the same whatever else is loaded.
    for _ in 1:min(3, length(methods))
        oldest = 1
        for at in 2:length(methods)
            getfield(methods[at], :primary_world) < getfield(methods[oldest], :primary_world) && (oldest = at)
        end
        examples = string(examples, examples == "" ? "" : ",", quoted(describe(methods[oldest])))
        deleteat!(methods, oldest)
    end
    return UNMATCHED[key] = string("{\"any\":false,\"methods\":", count, ",\"examples\":[", examples, "]}")
end

function same_method(signature::Any, roots::Vector{Any})::String
    for method in matching(signature, roots)
        method.sig == signature || continue
        name = quoted(String(nameof(Base.moduleroot(method.module))))
        return "{\"library\":" * name * ",\"file\":" * quoted(basename(String(method.file))) * ",\"line\":" * string(Int(method.line)) * "}"
    end
    return "null"
end

# The first path that will do settles a name, and spares loading the others' libraries.
function meanings(paths::Vector{Any}, kind::String)::String
    json = ""
    for at in 1:length(paths)
        # A library that this Julia lacks leaves its names unanswered.
        found = try lookup(paths[at], at == 1) catch; continue end
        json = string(json, json == "" ? "" : ",", quoted(paths[at]), ":", meaning(found))
        settles(found, kind) && break
    end
    return "{" * json * "}"
end

function answer(question::String)::String
    words = pieces(question, '\t')
    kind = popfirst!(words)
    (kind == "name" || kind == "exported") && return meanings(words, kind)
    roots = Any[]
    signature = try build(words, Any[], roots) catch; return "null" end
    return kind == "signature" ? matches(signature, roots) : same_method(signature, roots)
end

function main()::Nothing
    output = IOBuffer()
    while (question = readline(stdin)) != ""
        write(output, answer(question) * "\n")
    end
    separator = ""
    write(output, "{")
    for path in keys(DECLARED)
        write(output, string(separator, quoted(path), ":", DECLARED[path]))
        separator = ","
    end
    write(output, "}\n")
    write(stdout, take!(output))
    return nothing
end

main()
