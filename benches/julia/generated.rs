//! A back-end that is made like CUDA.jl: mostly wrappers of C functions, then types with their
//! methods, loops that generate methods, and overrides through a macro of its own.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use crate::Result;
use crate::scratch::append;

pub const NAME: &str = "Backend";

/// With these, size 1 has 4.7 MB of source and 1,000 overrides.
const FILES: usize = 200;
const WRAPPERS_IN_FILE: usize = 74;
const TYPES_IN_FILE: usize = 8;
/// One file in so many has an overwritten override and an overwritten method.
const FILES_FOR_FAULT: usize = 100;

const HEAD: &str = "using Base.Experimental: @MethodTable, @overlay
@MethodTable(method_table)
macro device_override(ex)
    esc(:(Base.Experimental.@overlay($method_table, $ex)))
end
const library = \"libbackend\"
check(status) = status == 0 || error(status)
";

/// Writes the package at `size` times CUDA.jl's size, and returns how often each lint should fire.
pub fn write(dir: &Path, size: usize) -> Result<BTreeMap<&'static str, usize>> {
    let project = format!("name = \"{NAME}\"\nuuid = \"00000000-0000-4000-8000-000000000001\"");
    append(&dir.join("Project.toml"), &project)?;
    let mut entry = format!("module {NAME}\n{HEAD}");
    for file in 0..size * FILES {
        writeln!(entry, "include(\"part{file}.jl\")")?;
        append(&dir.join(format!("src/part{file}.jl")), &part(file))?;
    }
    append(&dir.join(format!("src/{NAME}.jl")), &(entry + "end"))?;
    let faults = size * FILES / FILES_FOR_FAULT;
    Ok(BTreeMap::from([
        ("overwritten-method", faults),
        ("overwritten-override", faults),
    ]))
}

fn part(file: usize) -> String {
    let wrappers = (0..WRAPPERS_IN_FILE).map(|n| wrapper(&format!("call{file}_{n}")));
    let types = (0..TYPES_IN_FILE).map(|n| handle(&format!("Handle{file}_{n}")));
    let mut text: String = wrappers.chain(types).collect();
    text += &format!(
        "scale{file}(x) = 2x
for T in (Float32, Float64, Int32, Int64)
    @eval scale{file}(x::$T, by::$T) = x * by
    @eval @device_override scale{file}(x::$T) = ccall(\"extern scale\", llvmcall, $T, ($T,), x)
end
@device_override Base.sum(::NTuple{{{}, Float32}}) = 0f0
",
        file + 1
    );
    if file.is_multiple_of(FILES_FOR_FAULT) {
        text += &format!("scale{file}(y) = 3y\n@device_override scale{file}(y::Int32) = y\n");
    }
    text
}

fn wrapper(name: &str) -> String {
    format!(
        "function {name}(handle, count, input, output)
    initialize_context()
    status = @ccall library.{name}(handle::Ptr{{Cvoid}}, count::Csize_t, input::Ptr{{Cfloat}},
                                   output::Ptr{{Cfloat}})::Cint
    check(status)
end

"
    )
}

fn handle(name: &str) -> String {
    format!(
        "\"\"\"
    {name}{{T}}(count)

A buffer of `count` elements, which the library owns until it is destroyed.
\"\"\"
struct {name}{{T<:Number}} <: AbstractVector{{T}}
    pointer::Ptr{{T}}
    count::Int
end
{name}{{T}}(count::Integer = 0) where {{T}} = {name}{{T}}(allocate(T, count), count)
Base.size(handle::{name}) = (handle.count,)
Base.unsafe_convert(::Type{{Ptr{{T}}}}, handle::{name}{{T}}) where {{T}} = handle.pointer
function destroy!(handle::{name}{{T}}; wait::Bool = true) where {{T<:Real}}
    wait && synchronize(handle)
    check(release(handle.pointer))
end

"
    )
}
