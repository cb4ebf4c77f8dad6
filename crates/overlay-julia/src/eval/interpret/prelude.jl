# Functions of Base and MacroTools that packages use to make code. This file is never run by Julia.
# `unknown()` is defined nowhere, so a call that reaches it has no known result.
# Each paragraph is one function, and the first of its methods that takes a call is the one used.

only(xs) = length(xs) == 1 ? first(xs) : error()

something(x, rest...) = x === nothing ? something(rest...) : x

iseven(n::Int) = n % 2 == 0

isodd(n::Int) = n % 2 != 0

fill(x, n::Int) = [x for _ in 1:n]

Iterators.repeated(x, n::Int) = fill(x, n)

Iterators.flatten(lists) = [x for xs in lists for x in xs]

Iterators.drop(xs, n::Int) = collect(xs)[n+1:end]

Iterators.take(xs, n::Int) = collect(xs)[1:min(n, end)]

Iterators.peel(xs) = isempty(xs) ? nothing : (first(xs), Iterators.drop(xs, 1))

tail(xs::Tuple) = (xs[2:end]...,)

front(xs::Tuple) = (xs[1:end-1]...,)

intersect(xs, ys) = setdiff(xs, setdiff(xs, ys))

pairs(xs::Union{AbstractVector,Tuple}) = Dict([i => xs[i] for i in eachindex(xs)])

keys(xs::Union{AbstractVector,Tuple}) = eachindex(xs)

collect(T::Type, xs) = T in (Float16, Float32, Float64) ? unknown() : collect(xs)

function foldl(op, xs; init = :__none)
    is_first = init isa Symbol && init === :__none
    for x in xs
        init = is_first ? x : op(init, x)
        is_first = false
    end
    is_first ? unknown() : init
end

reduce(op, xs; init = :__none) = foldl(op, xs; init)

mapreduce(f, op, xs; init = :__none) = foldl(op, map(f, xs); init)

mapfoldl(f, op, xs; init = :__none) = foldl(op, map(f, xs); init)

sum(xs) = foldl(+, xs; init = 0)
sum(f, xs) = sum(map(f, xs))

count(f, xs) = length(filter(f, xs))

any(xs) = any(identity, xs)

all(xs) = all(identity, xs)

findall(f, xs::Union{AbstractVector,Tuple}) = [i for i in eachindex(xs) if f(xs[i])]

findfirst(f, xs::Union{AbstractVector,Tuple}) = (found = findall(f, xs); isempty(found) ? nothing : first(found))

findlast(f, xs::Union{AbstractVector,Tuple}) = (found = findall(f, xs); isempty(found) ? nothing : last(found))

insert!(xs::Vector, i::Int, x) = (all = [xs[1:i-1]..., x, xs[i:end]...]; append!(empty!(xs), all))

deleteat!(xs::Vector, i::Int) = (all = [xs[1:i-1]..., xs[i+1:end]...]; append!(empty!(xs), all))

prepend!(xs::Vector, more) = (all = [more..., xs...]; append!(empty!(xs), all))

union!(xs::Union{Vector,Set}, more) = foldl(push!, setdiff(more, xs); init = unique!(xs))

setdiff!(xs::Union{Vector,Set}, others) = filter!(x -> x ∉ others, unique!(xs))

delete!(xs::Set, other) = filter!(x -> x != other, xs)
delete!(dict::Dict, key) = filter!(entry -> entry.first != key, dict)

push!(dict::Dict, entry::Pair) = (dict[entry.first] = entry.second; dict)

get!(dict::Dict, key, default) = haskey(dict, key) ? dict[key] : (dict[key] = default)

function merge(first::Dict, rest::Dict...)
    all = copy(first)
    for more in rest, (key, value) in more
        all[key] = value
    end
    all
end
merge(first::NamedTuple, second::NamedTuple) = (; first..., second...)

isequal(y) = x -> isequal(x, y)

==(y) = x -> x == y

!=(y) = x -> x != y

in(ys) = x -> x in ys

Fix1(f, x) = y -> f(x, y)

Fix2(f, y) = x -> f(x, y)

∘(f, g) = (xs...) -> f(g(xs...))

splat(f) = xs -> f(xs...)

chop(s::String; head = 0, tail = 1) = s[1+head:end-tail]

chopprefix(s::String, prefix::String) = startswith(s, prefix) ? s[length(prefix)+1:end] : s

chopsuffix(s::String, suffix::String) = endswith(s, suffix) ? s[1:end-length(suffix)] : s

rstrip(s::String, c::Char) = endswith(s, c) ? rstrip(chop(s), c) : s

lstrip(s::String, c::Char) = startswith(s, c) ? lstrip(s[2:end], c) : s

lowercasefirst(s::String) = lowercase(s[1:1]) * s[2:end]

fieldcount(T) = length(fieldnames(T))

complex(T::Type{<:Real}) = Complex{T}
complex(T::Type{<:Complex}) = T

real(T::Type{<:Real}) = T
real(::Type{ComplexF32}) = Float32
real(::Type{ComplexF64}) = Float64

# Macros make names of it, as they do with `gensym`.
randstring(_...) = string(gensym())

isexpr(x) = x isa Expr
isexpr(x, kinds...) = any(kind -> kind isa Symbol ? Meta.isexpr(x, kind) : x isa kind, kinds)

# The evaluator's code has no line numbers.
rmlines(x) = x

striplines(x) = x

isline(x) = x isa LineNumberNode

unblock(x) = Meta.isexpr(x, :block, 1) ? unblock(x.args[1]) : x

namify(x) = x isa Expr ? namify(x.args[1]) : x

postwalk(f, x) = f(x isa Expr ? Expr(x.head, map(it -> postwalk(f, it), x.args)...) : x)

prewalk(f, x) = (y = f(x); y isa Expr ? Expr(y.head, map(it -> prewalk(f, it), y.args)...) : y)

# MacroTools also converts the definitions inside the body, which bear on no signature.
shortdef(x) = Meta.isexpr(x, :function, 2) ? Expr(:(=), x.args...) : x

longdef(x) = Meta.isexpr(x, :(=)) && Meta.isexpr(x.args[1], (:call, :where)) ? Expr(:function, x.args...) : x

function splitarg(x)
    x, default = Meta.isexpr(x, (:kw, :(=))) ? x.args : (x, nothing)
    is_rest = Meta.isexpr(x, :...)
    x = is_rest ? x.args[1] : x
    Meta.isexpr(x, :(::)) || return (x, :Any, is_rest, default)
    (length(x.args) == 2 ? x.args[1] : nothing, x.args[end], is_rest, default)
end

function combinearg(name, type, is_rest, default)
    x = name === nothing ? Expr(:(::), type) : Expr(:(::), name, type)
    x = is_rest ? Expr(:..., x) : x
    default === nothing ? x : Expr(:kw, x, default)
end
