//! Which manifest a project uses, and what is loaded through it.

use crate::projects::{SLUG, TREE, USES_FAMILY, family, manifest};
use crate::support::{self, Scratch};
use crate::{PRELUDE, add_package, command, julia_minor, julia_script, lint, uuid};

/// A name, and files to put around `top/lib/App`. Of two copies of Family, Julia loads `right`.
type Layout = (&'static str, Vec<(&'static str, String)>);

fn lists(path: &str) -> String {
    manifest(&[("Family", &format!("path = '{path}'"))])
}

fn app(more: &str) -> String {
    let (own, family) = (uuid("App"), uuid("Family"));
    format!("name = 'App'\nuuid = '{own}'\ndeps.Family = '{family}'\n{more}")
}

fn workspace(member: &str) -> String {
    format!("[workspace]\nprojects = ['{member}']")
}

fn layouts() -> Vec<Layout> {
    let own = |name, copy| (name, lists(&format!("../../../{copy}")));
    let stale = || own("top/lib/App/Manifest.toml", "wrong");
    let fresh = || own("top/lib/App/Manifest.toml", "right");
    let project = |more| ("top/lib/App/Project.toml", app(more));
    let top = |copy| ("top/Manifest.toml", lists(&format!("../{copy}")));
    vec![
        (
            "JuliaManifest.toml",
            vec![stale(), own("top/lib/App/JuliaManifest.toml", "right")],
        ),
        (
            "another version's",
            vec![fresh(), own("top/lib/App/Manifest-v1.3.toml", "wrong")],
        ),
        (
            "the manifest key",
            vec![
                stale(),
                project("manifest = '../../Manifest.toml'"),
                top("right"),
            ],
        ),
        (
            "a key that names nothing",
            vec![fresh(), project("manifest = 'gone.toml'")],
        ),
        (
            "sources give way",
            vec![fresh(), project("sources.Family.path = '../../../wrong'")],
        ),
        (
            "not a member",
            vec![
                fresh(),
                ("top/Project.toml", workspace("other")),
                top("wrong"),
            ],
        ),
        (
            "a workspace",
            vec![
                stale(),
                ("top/Project.toml", workspace("lib/App")),
                top("right"),
            ],
        ),
        (
            "a workspace with no manifest",
            vec![fresh(), ("top/Project.toml", workspace("lib/App"))],
        ),
        (
            "a workspace in a workspace",
            vec![
                stale(),
                ("top/lib/Project.toml", workspace("./App/")),
                ("top/lib/Manifest.toml", lists("../../wrong")),
                ("top/Project.toml", workspace("lib")),
                top("right"),
            ],
        ),
        (
            "a file as the path",
            vec![(
                "top/lib/App/Manifest.toml",
                lists("../../../right/src/Family.jl"),
            )],
        ),
    ]
}

fn laid_out(files: &[(&str, String)]) -> Scratch {
    let scratch = Scratch::empty();
    add_package(&scratch, "top/lib/App", "App", &["Family"], USES_FAMILY);
    family(&scratch, "right");
    family(&scratch, "wrong");
    for (path, text) in files {
        scratch.write(path, text);
    }
    scratch
}

#[track_caller]
fn assert_loads(scratch: &Scratch, folders: &[&str], copy: &str) {
    lint(scratch, folders)
        .expect(1)
        .says(&format!("{copy}/src/Family.jl"));
}

#[test]
fn the_manifest_is_chosen_by_julias_rules() {
    for (name, files) in layouts() {
        let report = lint(&laid_out(&files), &["top/lib/App"]).stderr;
        assert!(report.contains("right/src/Family.jl"), "{name}: {report}");
    }
}

#[test]
#[ignore = "needs julia"]
fn julia_chooses_the_same_manifest() {
    let mut layouts = layouts();
    layouts.retain(|(name, _)| julia_minor() >= 12 || !name.contains("workspace"));
    let scratches: Vec<Scratch> = layouts.iter().map(|it| laid_out(&it.1)).collect();
    let mut julia = julia_script("locate.jl");
    julia.args(scratches.iter().map(|it| it.path("top/lib/App")));
    let found = support::run(&mut julia).expect(0).stdout;
    assert_eq!(found.lines().count(), layouts.len());
    for (path, (name, _)) in found.lines().zip(layouts) {
        assert!(path.ends_with("right/src/Family.jl"), "{name}: {path}");
    }
}

#[test]
fn with_no_other_the_newest_versioned_manifest_is_used() {
    let scratch = laid_out(&[
        ("top/lib/App/Manifest-v1.9.toml", lists("../../../wrong")),
        ("top/lib/App/Manifest-v1.11.toml", lists("../../../right")),
    ]);
    assert_loads(&scratch, &["top/lib/App"], "right");
}

#[test]
fn a_nested_packages_manifest_fills_the_gaps_of_the_outer_one() {
    let scratch = laid_out(&[("top/lib/App/Manifest.toml", lists("../../../right"))]);
    add_package(&scratch, "top", "Top", &[], "");
    assert_loads(&scratch, &["top"], "right");
    scratch.write("top/Manifest.toml", manifest(&[]));
    assert_loads(&scratch, &["top"], "right");
    scratch.write("top/Manifest.toml", lists("../wrong"));
    assert_loads(&scratch, &["top"], "wrong");
}

#[test]
fn of_two_versions_the_newer_is_read_in_either_order() {
    let version = |path: &str, version| format!("{}version = '{version}'", lists(path));
    let scratch = laid_out(&[
        (
            "top/lib/App/Manifest.toml",
            version("../../../wrong", "0.9.0"),
        ),
        ("Other/Manifest.toml", version("../right", "0.10.0")),
    ]);
    add_package(&scratch, "Other", "Other", &["Family"], "");
    assert_loads(&scratch, &["top/lib/App", "Other"], "right");
    assert_loads(&scratch, &["Other", "top/lib/App"], "right");
}

#[test]
fn the_active_project_counts_if_it_loads_the_package() {
    let both = [
        ("Family", "path = '../right'"),
        ("App", "path = '../top/lib/App'"),
    ];
    let scratch = laid_out(&[
        ("top/lib/App/Manifest.toml", lists("../../../wrong")),
        ("env/Project.toml", String::new()),
    ]);
    for (listed, copy) in [(&both[..1], "wrong"), (&both[..], "right")] {
        scratch.write("env/Manifest.toml", manifest(listed));
        let mut lint = command(&scratch.root);
        support::run(
            lint.arg("top/lib/App")
                .env("JULIA_PROJECT", "env/Project.toml"),
        )
        .says(&format!("{copy}/src/Family.jl"));
    }
}

#[test]
fn an_installed_package_needs_no_project_file_and_may_have_the_short_slug() {
    let entry = format!("git-tree-sha1 = '{TREE}'\nentryfile = 'lib/Start.jl'");
    let scratch = laid_out(&[("top/lib/App/Manifest.toml", manifest(&[("Family", &entry)]))]);
    let file = format!("depot/packages/Family/{}/lib/Start.jl", &SLUG[..4]);
    scratch.write(&file, scratch.read("right/src/Family.jl"));
    lint(&scratch, &["top/lib/App"])
        .expect(1)
        .says("lib/Start.jl");
}

#[test]
fn a_bundled_copy_does_not_stand_in_for_the_version_in_the_manifest() {
    let installed = format!("git-tree-sha1 = '{TREE}'");
    let scratch = laid_out(&[
        (
            "top/lib/App/Project.toml",
            app("sources.Family.path = '../../../wrong'"),
        ),
        (
            "top/lib/App/Manifest.toml",
            manifest(&[("Family", &installed)]),
        ),
    ]);
    assert!(
        !lint(&scratch, &["top/lib/App"])
            .expect(0)
            .stderr
            .contains("wrong/")
    );
    family(&scratch, &format!("depot/packages/Family/{SLUG}"));
    assert_loads(&scratch, &["top/lib/App"], SLUG);
}

#[test]
fn templates_are_passed_over_and_broken_packages_are_not() {
    let scratch = Scratch::empty();
    add_package(&scratch, "P", "P", &[], PRELUDE);
    scratch
        .write(
            "P/a/Project.toml",
            "name = \"{{NAME}}\"\nauthors = {{AUTHORS}}",
        )
        .write("P/a/src/{{NAME}}.jl", "module {{NAME}} end")
        .write("P/b/Project.toml", "name = \"{{NAME}}\"")
        .write("P/b/src/{{NAME}}.jl", "module {{NAME}} end")
        .write("P/c/Project.toml", b"\xff");
    add_package(&scratch, "P/lib/Q", "Q", &[], "");
    scratch.write("P/lib/Q/Manifest.toml", "<<<<<<< ours");
    lint(&scratch, &["P"]).expect(0).says("Checked 2 packages");
    scratch.append("P/lib/Q/Project.toml", "<<<<<<< ours");
    lint(&scratch, &["P"]).expect(2).says("could not read");
}

#[test]
fn a_workspaces_packages_are_checked_at_any_depth() {
    let scratch = Scratch::empty();
    scratch.write(
        "Project.toml",
        "[workspace]\nprojects = ['a/b/c/d/e', 'test/Q']",
    );
    add_package(&scratch, "a/b/c/d/e", "P", &[], "");
    add_package(&scratch, "test/Q", "Q", &[], "");
    lint(&scratch, &["-p", "P"]).expect(0);
    lint(&scratch, &["-p", "Q"]).expect(2);
}

#[test]
fn path_wins_over_entryfile() {
    let scratch = Scratch::empty();
    scratch
        .write(
            "Project.toml",
            "\u{feff}name = 'P'\r\npath = 'a.jl'\r\nentryfile = 'b.jl'\r\n",
        )
        .write(
            "a.jl",
            format!("module P; {PRELUDE}; @overlay table f() = 1; end"),
        );
    lint(&scratch, &[]).expect(0).says("1 override");
}

#[test]
fn a_distant_dependency_is_searched_outside_its_src_folder_too() {
    let scratch = Scratch::empty();
    add_package(&scratch, "App", "App", &["Near"], "import Near");
    add_package(&scratch, "Near", "Near", &["Far"], "import Far");
    add_package(&scratch, "Far", "Far", &[], "include(\"../lib/device.jl\")");
    let listed = manifest(&[("Near", "path = '../Near'"), ("Far", "path = '../Far'")]);
    scratch.write("App/Manifest.toml", listed);
    scratch.write(
        "Far/lib/device.jl",
        format!("{PRELUDE}; @overlay table f() = 1"),
    );
    assert_eq!(
        crate::load(&[scratch.path("App")], crate::NO_JULIA)
            .overrides
            .len(),
        1
    );
}
