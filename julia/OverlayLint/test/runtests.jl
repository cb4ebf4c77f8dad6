# These need the program: on PATH, or named by the variable OVERLAY_LINT.
using OverlayLint, Test

# Keeps its results to itself, so that a test can expect a failure.
struct Recorder <: Test.AbstractTestSet
    results::Vector{Any}
end
Recorder(::AbstractString; options...) = Recorder([])
Test.record(set::Recorder, result) = (push!(set.results, result); result)
Test.finish(set::Recorder) = set

# The one result of the check, and what it printed.
function outcome(packages...; options...)
    mktemp() do path, io
        inner = Ref{Recorder}()
        redirect_stdout(io) do
            @testset Recorder "outer" begin
                inner[] = OverlayLint.test(packages...; options...)
            end
        end
        close(io)
        (only(inner[].results), read(path, String))
    end
end

uuid(name) = string(Base.UUID(UInt128(hash(name))))

function package(parent, name, body; deps = [])
    dir = joinpath(parent, name)
    mkpath(joinpath(dir, "src"))
    listed = join("$dep = \"$(uuid(dep))\"\n" for dep in deps)
    write(joinpath(dir, "Project.toml"), "name = \"$name\"\nuuid = \"$(uuid(name))\"\n[deps]\n$listed")
    write(joinpath(dir, "src", "$name.jl"), "module $name\nusing Base.Experimental: @MethodTable, @overlay\n$body\nend\n")
    return dir
end

const TABLE = "@MethodTable(table)\nf(x) = x\n@overlay table f(x::Int) = 1\n"
const INTO_FAMILY = "import Family\n@overlay Family.table Family.f(x::Int) = 2"

@testset "OverlayLint" begin
    parent = mkpath(joinpath(mktempdir(), "it's a \$folder"))
    family = package(parent, "Family", TABLE)
    twice = package(parent, "Twice", TABLE * "@overlay table f(y::Int) = 2")

    @testset "a sound package passes" begin
        @test outcome(family)[1] isa Test.Pass
        @test outcome(OverlayLint)[1] isa Test.Pass
    end

    @testset "findings fail the test set" begin
        result, printed = outcome(twice)
        @test result isa Test.Fail
        @test occursin("overwritten-override", sprint(show, result))
        @test occursin("@overlay table f(y::Int) = 2", printed)
        @test outcome(twice; allow = ["overwritten-override"])[1] isa Test.Pass
        @test outcome(twice; broken = true)[1] isa Test.Broken
    end

    @testset "warnings fail it unless told" begin
        gap = package(parent, "Gap", "include(\"missing.jl\")")
        @test outcome(gap)[1] isa Test.Fail
        result, printed = outcome(gap; deny_warnings = false)
        @test result isa Test.Pass
        @test occursin("warning[unchecked-override]", printed)
    end

    @testset "the running Julia is asked" begin
        dead = package(parent, "Dead", "@MethodTable(table)\n@overlay table Base.sin(a, b, c) = 1")
        _, printed = withenv(() -> outcome(dead), "OVERLAY_LINT_JULIA" => "no-such-julia")
        @test occursin("dead-override", printed) && occursin("Julia $VERSION", printed)
    end

    @testset "the active manifest is used" begin
        back = package(parent, "Back", INTO_FAMILY; deps = ["Family"])
        @test !occursin("overwritten-override", outcome(back)[2])
        environment = mkpath(joinpath(parent, "environment"))
        touch(joinpath(environment, "Project.toml"))
        stanzas = ("[[deps.$it]]\nuuid = \"$(uuid(it))\"\npath = \"../$it\"\n" for it in ["Back", "Family"])
        write(joinpath(environment, "Manifest.toml"), "manifest_format = \"2.0\"\n" * join(stanzas))
        before = Base.active_project()
        Base.set_active_project(environment)
        try
            @test occursin("overwritten-override", outcome(back)[2])
        finally
            Base.set_active_project(before)
        end
    end

    @testset "a check that cannot run is an error" begin
        says(result, words) = result isa Test.Error && occursin(words, sprint(show, result))
        @test says(outcome(family; allow = ["no-such-lint"])[1], "could not run")
        @test says(outcome(Main)[1], "is not in a package")
        withenv("PATH" => parent, "OVERLAY_LINT" => nothing) do
            @test says(outcome(family)[1], "docs/install.md")
        end
    end
end
