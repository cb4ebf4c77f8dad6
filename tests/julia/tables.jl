# Loads the packages under the folder given, and prints the place and table of each overlay.

import TOML

function environment(fixture::String)::Vector{String}
    entries = Dict{String,Any}()
    for (folder, _, files) in walkdir(fixture)
        "Project.toml" in files || continue
        project = TOML.parsefile(joinpath(folder, "Project.toml"))
        entry = filter(it -> it.first in ("uuid", "deps", "weakdeps", "extensions"), project)
        entries[project["name"]] = [merge(entry, Dict("path" => folder))]
    end
    names = sort!(collect(keys(entries)))
    uuids = Dict(name => entries[name][1]["uuid"] for name in names)
    entries["LinearAlgebra"] = [Dict("uuid" => string(Base.identify_package("LinearAlgebra").uuid))]
    folder = mktempdir()
    open(io -> TOML.print(io, Dict("deps" => uuids)), joinpath(folder, "Project.toml"), "w")
    open(io -> TOML.print(io, Dict("manifest_format" => "2.0", "deps" => entries)), joinpath(folder, "Manifest.toml"), "w")
    pushfirst!(LOAD_PATH, folder)
    return names
end

function print_overlays(home::Module)::Nothing
    for name in names(home; all=true)
        value = isdefined(home, name) ? getfield(home, name) : nothing
        value isa Core.MethodTable || continue
        Base.visit(value) do method
            println(basename(string(method.file)), ":", method.line, " ", join(fullname(home), "."), ".", name)
        end
    end
end

const PACKAGES = Module[Base.require(Main, Symbol(name)) for name in environment(ARGS[1])]
foreach(print_overlays, PACKAGES)
