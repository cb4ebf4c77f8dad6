//! Which findings in dependencies are the workspace's.

use crate::workspace;

const SQRT: &str =
    "use kernels::*;\n#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }";

/// The findings of the workspace whose one member, `app`, has `source`.
fn findings(dependencies: &str, source: &str) -> Vec<String> {
    let root = "[workspace]\nmembers = ['app']\nexclude = ['kernels', 'x', 'y', 'both']";
    workspace(&format!(
        "{dependencies}\n//- Cargo.toml\n{root}\n//- app/src/lib.rs\n{source}"
    ))
    .findings()
}

#[test]
fn a_collision_of_two_dependencies_belongs_to_whoever_brings_them_together() {
    let dependencies = format!(
        "//- x/src/lib.rs\n{SQRT}\n//- y/src/lib.rs\n{SQRT}\n//- both/src/lib.rs\nuse {{x::*, y::*}};"
    );
    let collision = "overwritten-override x/src/lib.rs:2 y/src/lib.rs:2";
    assert_eq!(findings(&dependencies, "use {x::*, y::*};"), [collision]);
    assert_eq!(findings(&dependencies, "use both::*;"), [""; 0]);
}

#[test]
fn the_place_in_the_workspace_comes_first_and_a_dependency_keeps_its_own_faults() {
    let dependency =
        format!("//- both/src/lib.rs\n{SQRT}\n#[device_override(table = Family)] fn gone() {{}}");
    let found = findings(&dependency, &format!("{SQRT} use both::*;"));
    assert_eq!(
        found,
        ["overwritten-override app/src/lib.rs:2 both/src/lib.rs:2"]
    );
}

#[test]
fn a_stack_of_ours_that_hides_in_dependencies_is_labelled() {
    let table = "use kernels::*; #[overlay_table(Math)] pub struct T;\n#[device_override(table = T)] fn sin(x: f32) -> f32 { x }";
    let dependencies = format!("//- x/src/lib.rs\n{table}\n//- y/src/lib.rs\n{table}");
    let stack =
        "#[kernels::overlay_stack(tables(x::T, y::T), implements(kernels::Math))] pub struct D;";
    let hidden = "hidden-override app/src/lib.rs:1 x/src/lib.rs:2 y/src/lib.rs:2";
    assert_eq!(findings(&dependencies, stack), [hidden]);
    let theirs = format!("{dependencies}\n//- both/src/lib.rs\n{stack}");
    assert_eq!(findings(&theirs, "use both::D;"), [""; 0]);
}
