//! The linter's table in `Cargo.toml` and `Project.toml`.

use crate::support::{Output, Scratch, command, run};
use crate::workspace;

const GENERATOR: &str = "
//- generator/Cargo.toml
[lib]
proc-macro = true
//- generator/src/lib.rs
#[proc_macro]
pub fn roots(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    format!(\"#[device_override(table = {input})] fn sqrt(x: f32) -> f32 {{ x }}\").parse().unwrap()
}
//- gpu/src/lib.rs
use kernels::*;
#[overlay_table(Math, Index)] pub struct Gpu;
#[overlay_stack(tables(Gpu), implements(Index))] pub struct Device;
generator::roots!(Gpu);
generator::roots!(Gpu);
";

#[test]
fn a_trusted_macro_is_taken_to_declare_nothing() {
    let findings = |trusted: &str| {
        let table =
            format!("//- Cargo.toml\n[workspace.metadata.overlay-lint]\ntrusted = {trusted}");
        workspace(&format!("{GENERATOR}{table}")).findings()
    };
    assert_eq!(
        findings("['other']"),
        ["unchecked-override gpu/src/lib.rs:4"]
    );
    for spelling in ["['roots']", "['roots!']", "['generator::roots!']"] {
        let [only] = &findings(spelling)[..] else {
            panic!("{spelling}")
        };
        assert!(only.starts_with("missing-override"), "{only}");
    }
}

/// Julia packages that each have a collision, by their folders and what follows their `uuid`.
fn julia(projects: &[(&str, &str)]) -> Output {
    let scratch = Scratch::empty();
    for (index, (folder, rest)) in projects.iter().enumerate() {
        let name = folder.rsplit('/').next().unwrap();
        let uuid = format!("00000000-0000-4000-8000-{index:012}");
        let head = format!("name = '{name}'\nuuid = '{uuid}'");
        scratch.write(&format!("{folder}/Project.toml"), format!("{head}\n{rest}"));
        let overlay = "Base.Experimental.@overlay table f(x) = x";
        let body =
            format!("Base.Experimental.@MethodTable(table); function f end; {overlay}; {overlay}");
        scratch.write(
            &format!("{folder}/src/{name}.jl"),
            format!("module {name}; {body}; end"),
        );
    }
    let folders = projects.iter().map(|it| it.0);
    run(command(&scratch.root)
        .args(folders)
        .args(["--message-format", "short"]))
}

const WARN: &str = "[overlay-lint]\noverwritten-override = 'warn'";

#[test]
fn a_julia_project_sets_levels_for_itself_and_the_projects_in_it() {
    julia(&[("A", WARN), ("A/lib/B", "")])
        .expect(0)
        .says("2 warnings");
    julia(&[("A", WARN), ("B", "")])
        .expect(1)
        .says("1 error, 1 warning");
    julia(&[("A", ""), ("A/lib/B", WARN)])
        .expect(1)
        .says("1 error, 1 warning");
}

#[test]
fn a_slip_in_project_toml_is_an_error_that_says_what_is_right() {
    for (table, advice) in [
        (
            "[overlay-lint]\noverwriten-override = 'warn'",
            "`overwritten-override`?",
        ),
        ("[overlay-lint]\ntrustet = ['CUDA']", "`trusted`?"),
        ("[overlay-lint]\ntrusted = 'CUDA'", "has to be a list"),
        ("[overlay-lint]\nall = true", "is not a level"),
        ("[overlay_lint]\nall = 'warn'", "`overlay-lint`?"),
        ("[OverlayLint]\nall = 'warn'", "`overlay-lint`?"),
        ("[overlay-lnt]\nall = 'warn'", "`overlay-lint`?"),
        ("[ovelay-lint]\nall = 'warn'", "`overlay-lint`?"),
        ("[tool.overlay-lint]\nall = 'warn'", "`overlay-lint`?"),
        ("[preferences.OverlayLint]\ntrusted = []", "`overlay-lint`?"),
    ] {
        julia(&[("A", table)])
            .expect(2)
            .says(advice)
            .says("Project.toml:");
    }
}

#[test]
fn the_table_in_a_wrong_place_of_cargo_toml_is_an_error() {
    for place in ["overlay-lint", "workspace.lints.overlay-lint"] {
        workspace(&format!("//- Cargo.toml\n[{place}]\nall = 'warn'"))
            .lint(&[])
            .expect(2)
            .says("`workspace.metadata.overlay-lint`?");
    }
}

#[test]
fn a_dependency_on_the_linter_is_not_taken_for_its_table() {
    let sources = format!("[sources]\nOverlayLint = {{path = 'lint'}}\n{WARN}");
    julia(&[("A", &sources)]).expect(0);
}
