"""
Runs `overlay-lint` from a package's tests: `OverlayLint.test(MyPackage)`.
"""
module OverlayLint

using Test: Test, @test, @testset

const Package = Union{Module,AbstractString}

const HOW_TO_GET_IT = """
    OverlayLint needs the program `overlay-lint`, which is not on PATH.
    Install it as docs/install.md says, in the repository that this package came from. With Rust,
    that is `cargo install --locked --path .` in a clone. If you have it already, set the variable
    OVERLAY_LINT to its path."""

"""
    OverlayLint.test(package, others...; allow = [], deny_warnings = true, broken = false)

Checks `package` for overwritten methods and for faults in its overlay tables, in a test set that
fails with the findings. The check uses the running Julia, and the active project's manifest.

A package is a module or a folder. The `others` are checked together with the first, as if one
program loaded them all.

- `allow`: the names of lints to leave out, such as `"shadowed-extension"`.
- `deny_warnings`: whether a warning fails the test. If not, it is only printed.
- `broken`: expect findings, as `@test` does with that keyword.
"""
function test(
    package::Package,
    others::Package...;
    allow::AbstractVector = String[],
    deny_warnings::Bool = true,
    broken::Bool = false,
)::Test.AbstractTestSet
    return @testset "overlay-lint" begin
        levels = deny_warnings ? ["--deny=warnings"] : String[]
        append!(levels, "--allow=$lint" for lint in allow)
        findings = denied(levels, [folder(it) for it in (package, others...)])
        @test isempty(findings) broken = broken
    end
end

"Prints the report, and returns the first line of each finding that is an error."
function denied(levels::Vector{String}, folders::Vector{String})::Vector{String}
    output = IOBuffer()
    command = `$(program()) --quiet --color=never $levels -- $folders`
    process = run(pipeline(ignorestatus(in_this_julia(command)); stdout = output, stderr = output))
    report = String(take!(output))
    findings = [String(line) for line in split(report, '\n') if startswith(line, "error[")]
    if !success(process) && (process.exitcode != 1 || isempty(findings))
        error("overlay-lint could not run:\n", report)
    end
    print(report)
    return findings
end

function in_this_julia(command::Cmd)::Cmd
    return addenv(
        command,
        "OVERLAY_LINT_JULIA" => joinpath(Sys.BINDIR, Base.julia_exename()),
        "JULIA_PROJECT" => Base.active_project(),
        "JULIA_DEPOT_PATH" => join(DEPOT_PATH, Sys.iswindows() ? ';' : ':'),
        # `Pkg.test` sets one without the standard library, about which the program asks Julia.
        "JULIA_LOAD_PATH" => nothing,
    )
end

function program()::String
    named = get(ENV, "OVERLAY_LINT", "")
    if !isempty(named)
        found = Sys.which(named)
        return found === nothing ? error("OVERLAY_LINT is `$named`, which is not a program") : found
    end
    return @something Sys.which("overlay-lint") Sys.which("cargo-overlay-lint") error(HOW_TO_GET_IT)
end

folder(path::AbstractString)::String = abspath(path)

function folder(package::Module)::String
    return @something pkgdir(package) throw(ArgumentError("`$package` is not in a package"))
end

end
