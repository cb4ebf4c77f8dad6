//! The `cargo overlay-lint` command.

fn main() -> std::process::ExitCode {
    cargo_overlay_lint::internal::cli::main()
}
