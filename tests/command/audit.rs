use crate::{COLLISION, workspace};

fn failure(path: &std::path::Path) -> String {
    let panic = std::panic::catch_unwind(|| cargo_overlay_lint::audit(path)).unwrap_err();
    *panic.downcast().unwrap()
}

#[test]
fn it_fails_with_the_rendered_findings_of_the_whole_workspace() {
    let scratch = workspace(COLLISION);
    let report = scratch.lint(&["-D", "warnings"]).expect(1).stderr;
    assert!(failure(&scratch.root.join("kernels")).ends_with(&report));
}

#[test]
fn a_warning_fails_it_unless_the_manifest_allows_that() {
    let levels =
        "//- Cargo.toml\n[workspace.metadata.overlay-lint]\noverwritten-override = 'allow'\n";
    let warned = workspace(&format!("{COLLISION}{levels}"));
    assert!(failure(&warned.root).contains("error[unused-allow]"));
    let allowed = workspace(&format!("{COLLISION}{levels}unused-allow = 'allow'"));
    cargo_overlay_lint::audit(&allowed.root);
}

#[test]
fn it_fails_if_it_cannot_run() {
    let scratch = workspace("");
    assert!(failure(&scratch.root.join("nowhere")).contains("does not exist"));
}
