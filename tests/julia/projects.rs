//! Where packages are found, and which state of them is judged.

use crate::support::{self, Scratch};
use crate::{PRELUDE, add_package, command, findings, lint, package, uuid};

pub const TREE: &str = "0123456789abcdef0123456789abcdef01234567";
pub const SLUG: &str = "LvmnW";

const TWICE: &str = "@overlay table f() = 1\n@overlay table f() = 2";
pub const USES_FAMILY: &str =
    "import Family\nBase.Experimental.@overlay Family.table Family.f() = 2";

pub fn family(scratch: &Scratch, folder: &str) {
    add_package(
        scratch,
        folder,
        "Family",
        &[],
        &format!("{PRELUDE}; @overlay table f() = 1"),
    );
}

pub fn manifest(entries: &[(&str, &str)]) -> String {
    let entries = entries
        .iter()
        .map(|(name, source)| format!("[[deps.{name}]]\nuuid = '{}'\n{source}\n", uuid(name)));
    format!("manifest_format = '2.0'\n{}", String::from_iter(entries))
}

#[test]
fn a_dependency_comes_from_the_paths_before_the_manifest_and_the_depot() {
    let scratch = Scratch::new("");
    add_package(&scratch, "App", "App", &["Family"], USES_FAMILY);
    lint(&scratch, &["App"])
        .expect(0)
        .says("the source of `Family` is not at hand");

    family(&scratch, &format!("depot/packages/Family/{SLUG}"));
    scratch.write(
        "App/Manifest.toml",
        manifest(&[("Family", &format!("git-tree-sha1 = '{TREE}'"))]),
    );
    lint(&scratch, &["App"])
        .expect(1)
        .says(&format!("{SLUG}/src/Family.jl"));

    family(&scratch, "given");
    let output = lint(&scratch, &["App", "given"])
        .expect(1)
        .says("given/src/Family.jl");
    assert!(!output.stderr.contains(SLUG));
}

#[test]
fn sources_and_the_first_manifest_format_give_paths() {
    let uuid = uuid("Family");
    for (file, text) in [
        (
            "Manifest.toml",
            format!("[[Family]]\nuuid = '{uuid}'\npath = '../dev'"),
        ),
        (
            "JuliaProject.toml",
            format!("name = 'App'\ndeps.Family = '{uuid}'\nsources.Family.path = '../dev'"),
        ),
    ] {
        let scratch = Scratch::new("");
        add_package(&scratch, "App", "App", &["Family"], USES_FAMILY);
        family(&scratch, "dev");
        scratch.write(&format!("App/{file}"), text);
        lint(&scratch, &["App"]).expect(1).says("dev/src/Family.jl");
    }
}

#[test]
fn an_environment_brings_its_packages_together() {
    let scratch = Scratch::new("");
    add_package(&scratch, "Family", "Family", &[], PRELUDE);
    add_package(&scratch, "A", "A", &["Family"], USES_FAMILY);
    add_package(&scratch, "B", "B", &["Family"], USES_FAMILY);
    scratch.write(
        "env/Project.toml",
        format!("[deps]\nA = '{}'\nB = '{}'", uuid("A"), uuid("B")),
    );
    let entries = [
        ("A", "path = '../A'"),
        ("B", "path = '../B'"),
        ("Family", "path = '../Family'"),
    ];
    scratch.write("env/Manifest.toml", manifest(&entries));
    lint(&scratch, &["env"])
        .expect(1)
        .says("`Family.f()` is overridden twice");
}

#[test]
fn an_environment_in_a_package_does_not_hide_the_package() {
    let scratch = Scratch::new("");
    add_package(&scratch, "A", "A", &[], &format!("{PRELUDE}\n{TWICE}"));
    scratch.write("A/test/Project.toml", "[deps]");
    lint(&scratch, &["A/test"])
        .expect(1)
        .says("src/A.jl:")
        .says("is overridden twice");
    scratch.sh("git init -q; cd A/test; overlay-lint install-hook");
    let hook = scratch.read(".git/hooks/pre-commit");
    assert!(hook.contains("--staged ./A/\n"), "{hook}");
}

#[test]
fn one_packages_bounds_on_julia_leave_the_others_alone() {
    let scratch = package(&format!("if VERSION < v\"1.11\"\n{TWICE}\nend"));
    add_package(&scratch, "New", "New", &[], "");
    scratch.write(
        "New/Project.toml",
        scratch.read("New/Project.toml") + "[compat]\njulia = '1.12'",
    );
    lint(&scratch, &["P", "New"]).expect(1).says("Julia < 1.11");
}

#[test]
fn the_package_around_the_current_folder_is_checked() {
    let scratch = package(TWICE);
    support::run(&mut command(&scratch.root.join("P/src")))
        .expect(1)
        .says("Checked 1 package, 1 table");
}

#[test]
fn staged_judges_the_index() {
    let scratch = package(TWICE);
    scratch.commit();
    add_package(&scratch, "P", "P", &[], PRELUDE);
    assert_eq!(findings(&scratch, &["P"]), [""; 0]);
    assert_eq!(
        findings(&scratch, &["P", "--staged"]),
        ["overwritten-override src/P.jl:1 src/P.jl:2"]
    );
}

#[test]
fn a_broken_project_file_and_a_package_given_twice_are_errors() {
    let scratch = package("");
    add_package(&scratch, "copy", "P", &[], "");
    lint(&scratch, &["P", "P/src", "./P"]).expect(0);
    lint(&scratch, &["P", "copy"]).expect(2).says("same");
    scratch.write("P/Project.toml", "name = ");
    lint(&scratch, &["P"]).expect(2).says("could not read");
}

#[test]
fn a_hook_installs_from_a_subfolder_and_judges_each_repository_by_its_own_index() {
    let scratch = Scratch::empty();
    family(&scratch, "Family");
    add_package(
        &scratch,
        "App",
        "App",
        &["Family"],
        &USES_FAMILY.replace("f()", "f(x)"),
    );
    scratch.sh(
        "for name in Family App; do git init -q $name; git -C $name add -A; git -C $name commit -qm one; done
        cd App/src; cargo-overlay-lint install-hook
        sed -i.old 's|--staged ./|--staged ../Family ./|' ../.git/hooks/pre-commit
        echo 'module Family end' >../../Family/src/Family.jl",
    );
    let commit = |edit: &str| {
        let script = format!(
            "cd App; {edit}; OVERLAY_LINT_JULIA={} git commit -qam next",
            crate::NO_JULIA
        );
        scratch.try_sh(&script)
    };
    commit("echo >>src/App.jl").expect(0);
    commit("sed -i.old 's/f(x)/f()/' src/App.jl")
        .expect(1)
        .says("overwritten-override");
}

#[test]
fn a_folder_with_no_project_is_told_of_both_kinds() {
    lint(&Scratch::empty(), &[])
        .expect(2)
        .says("no `Project.toml` or `Cargo.toml`");
}
