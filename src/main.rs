//! The `cargo overlay-lint` command.

/// A run is mostly small allocations and fresh pages, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Each further thread costs megabytes of memory and saves next to nothing.
const THREADS: usize = 4;

fn main() -> std::process::ExitCode {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cores.min(THREADS));
    // Fails only if threads cannot be started, which their first use reports.
    _ = pool.build_global();
    cargo_overlay_lint::main()
}
