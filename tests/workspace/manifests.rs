//! Members, crates and extern names, held to `cargo metadata`.

use std::collections::BTreeSet;
use std::path::Path;

use cargo_metadata::{DependencyKind, MetadataCommand, TargetKind};
use overlay_cargo::{CrateKind, Project, Request};
use overlay_model::Cond;
use overlay_model::tree::{Tree, normalize};

use crate::project::ByName;
use crate::support::Scratch;

/// With `resolved`, also compares what each library's extern names lead to.
pub fn assert_agrees_with_cargo(start: &Path, resolved: bool) {
    let tree = Tree::disk();
    let request = Request {
        start: start.to_owned(),
        offline: false,
        locked: false,
    };
    let mut project = Project::load(&request, &tree).unwrap();
    let mut command = MetadataCommand::new();
    command
        .current_dir(start)
        .features(cargo_metadata::CargoOpt::AllFeatures);
    if !resolved {
        command.no_deps();
    }
    let metadata = command.exec().unwrap();
    assert_eq!(project.root, metadata.workspace_root);
    let (mut ours, mut theirs) = (BTreeSet::new(), BTreeSet::new());

    for package in metadata.workspace_packages() {
        theirs.insert(format!(
            "{} {} {}",
            package.name, package.version, package.manifest_path
        ));
        for target in &package.targets {
            let kind = match target.kind[0] {
                TargetKind::Bin => CrateKind::Bin,
                TargetKind::Test => CrateKind::Test,
                TargetKind::Example => CrateKind::Example,
                TargetKind::Bench => CrateKind::Bench,
                TargetKind::CustomBuild => CrateKind::BuildScript,
                TargetKind::ProcMacro => CrateKind::ProcMacro,
                _ => CrateKind::Lib,
            };
            let (name, root) = (
                target.name.replace('-', "_"),
                normalize(target.src_path.as_ref()),
            );
            let (edition, required) = (target.edition.as_str(), &target.required_features);
            theirs.insert(format!(
                "{} {kind:?} {name} {root:?} {edition} {required:?}",
                package.name
            ));
        }
        let krate = project.crates(project.id(&package.name), &tree)[0];
        let dependencies = package
            .dependencies
            .iter()
            .map(|it| it.rename.as_ref().unwrap_or(&it.name));
        // A build script may set a feature that the manifest lacks.
        let has_script = package.targets.iter().any(|it| it.is_custom_build());
        for name in package
            .features
            .keys()
            .chain(dependencies.filter(|_| !has_script))
        {
            let exists = project.option(krate, "feature", Some(name)) != Cond::NEVER;
            assert_eq!(
                exists,
                package.features.contains_key(name),
                "{}/{name}",
                package.name
            );
        }
        let nodes = metadata.resolve.iter().flat_map(|it| &it.nodes);
        for dependency in nodes
            .filter(|it| it.id == package.id)
            .flat_map(|it| &it.deps)
        {
            let other = &metadata[&dependency.pkg];
            if dependency
                .dep_kinds
                .iter()
                .any(|it| it.kind != DependencyKind::Build)
            {
                theirs.insert(format!(
                    "{} uses {} = {}",
                    package.name, dependency.name, other.manifest_path
                ));
            }
        }
    }

    for id in project.members() {
        let package = project.package(id);
        let name = package.name.clone();
        ours.insert(format!(
            "{name} {} {}",
            package.version,
            package.manifest.display()
        ));
        let crates = project.crates(id, &tree);
        for krate in crates.iter().map(|&it| project.krate(it)) {
            let (kind, root, required) = (krate.kind, &krate.root, &krate.required_features);
            ours.insert(format!(
                "{name} {kind:?} {} {root:?} {} {required:?}",
                krate.name, krate.edition
            ));
        }
        if resolved {
            for other in project.dependencies(id).to_vec() {
                project.open(other, &tree).unwrap();
            }
            for it in project
                .externs(crates[0])
                .iter()
                .filter(|it| it.package != Some(id))
            {
                let other = it.package.unwrap_or_else(|| project.id(&it.package_name));
                ours.insert(format!(
                    "{name} uses {} = {}",
                    it.name,
                    project.package(other).manifest.display()
                ));
            }
        }
    }
    let differences = (
        Vec::from_iter(ours.difference(&theirs)),
        Vec::from_iter(theirs.difference(&ours)),
    );
    assert_eq!(differences, (vec![], vec![]), "only ours, only Cargo's");
}

fn varied() -> Scratch {
    let scratch = Scratch::empty();
    scratch.write(
        "ws/Cargo.toml",
        r#"
        [package]
        name = "top-level"
        version.workspace = true
        edition.workspace = true
        [dependencies]
        renamed.workspace = true
        implicit = { path = "libs/../libs/implicit", optional = true }
        far = { path = "../far/member" }
        pointing = { path = "../pointing" }
        [dev-dependencies]
        left-out = { path = "crates/left-out" }
        [target.'cfg(unix)']
        features = ["a key that Cargo ignores"]
        [target.'cfg(any(windows, target_os = "none"))'.dependencies]
        macros = { path = "crates/macros", optional = true }
        [features]
        derive = ["dep:macros"]
        [workspace]
        members = ["crates/*", "deep/**/l?af", "./crates/left-out/kept/"]
        exclude = ["crates/left-out"]
        package = { version = "1.2.3-pre.1", edition = "2024" }
        dependencies.renamed = { path = "crates/layout", package = "layout" }
        "#,
    );
    scratch
        .write("ws/src/main.rs", "")
        .write("ws/crates/README.md", "")
        .package(
            "ws/libs/implicit",
            "0.1.0",
            "[lib]\nname = 'other_name'\npath = 'code/it.rs'",
        )
        .package(
            "ws/crates/left-out",
            "0.1.0",
            "[dev-dependencies]\nx = { path = 'missing' }",
        )
        .package(
            "ws/crates/left-out/kept",
            "0.1.0",
            "autolib = false\nbuild = 'tools/make-it.rs'",
        )
        .write("ws/crates/left-out/kept/src/main.rs", "")
        .package(
            "ws/crates/macros",
            "0.1.0",
            "build = false\n[lib]\nproc-macro = true",
        )
        .write("ws/crates/macros/build.rs", "")
        .package("ws/deep/leaf", "0.1.0", "autotests = false")
        .write("ws/deep/leaf/tests/skipped.rs", "")
        .package("ws/deep/a/b/loaf", "0.1.0", "")
        .package("pointing", "0.1.0", "workspace = '../ws'")
        .write(
            "far/Cargo.toml",
            "[workspace]\nmembers = ['member']\npackage.version = '7.0.0'",
        )
        .write(
            "far/member/Cargo.toml",
            "[package]\nname = 'far'\nversion.workspace = true",
        )
        .write("far/member/src/lib.rs", "")
        .write(
            "ws/crates/old/Cargo.toml",
            "\u{feff}[package]\r\nname = 'old'\r\n[lib]\r\n[[bin]]\r\nname = 'tool'\r\n\
             [dev_dependencies]\r\nlayout = { path = '../layout' }\r\n",
        )
        .package(
            "ws/crates/layout",
            "0.1.0",
            "[features]\nfast = []\n\
             [[bin]]\nname = 'moved'\npath = 'src/bin/one.rs'\nrequired-features = ['fast']\n\
             [[example]]\nname = 'folder'\nedition = '2018'",
        );
    for path in ["src/old.rs", "src/main.rs", "src/bin/not-found.rs"] {
        scratch.write(&format!("ws/crates/old/{path}"), "");
    }
    for path in [
        "build.rs",
        "src/main.rs",
        "src/bin/one.rs",
        "src/bin/two-words.rs",
        "src/bin/.hidden.rs",
        "examples/folder/main.rs",
        "examples/common/mod.rs",
        "tests/t.rs",
        "benches/b/main.rs",
    ] {
        scratch.write(&format!("ws/crates/layout/{path}"), "");
    }
    scratch
}

#[test]
fn a_varied_workspace_reads_as_cargo_reads_it() {
    let scratch = varied();
    for start in ["ws", "ws/crates/layout", "pointing", "far/member"] {
        assert_agrees_with_cargo(&scratch.path(start), true);
    }
}

#[test]
fn this_workspace_reads_as_cargo_reads_it() {
    assert_agrees_with_cargo(Path::new(env!("CARGO_MANIFEST_DIR")), false);
}

#[test]
#[ignore = "needs WORKSPACES, a list of folders like PATH"]
fn other_workspaces_read_as_cargo_reads_them() {
    for dir in std::env::split_paths(&std::env::var_os("WORKSPACES").unwrap()) {
        assert_agrees_with_cargo(&dir, false);
    }
}

#[test]
fn default_features_are_as_cargo_has_them_in_every_spelling() {
    for (shared, own) in [
        ("", "{ path = '../b', default_features = false }"),
        (
            "",
            "{ path = '../b', default_features = false, default-features = true }",
        ),
        ("", "{ workspace = true, default-features = false }"),
        (", default-features = false", "{ workspace = true }"),
        (
            ", default_features = false",
            "{ workspace = true, default-features = true }",
        ),
    ] {
        let scratch = Scratch::workspace(&[
            ("a", &format!("[dependencies]\nb = {own}")),
            ("b", "[features]\ndefault = []"),
        ]);
        scratch.append(
            "Cargo.toml",
            &format!("dependencies.b = {{ path = 'b'{shared} }}"),
        );
        let mut command = MetadataCommand::new();
        let metadata = command.current_dir(&scratch.root).no_deps().exec().unwrap();
        let mut project = scratch.load();
        let (a, default) = (
            project.with("a", &[]),
            project.with("b", &["feature=default"]),
        );
        assert_eq!(
            project.builds().implies(a, default),
            metadata.packages[0].dependencies[0].uses_default_features,
            "{own}"
        );
    }
}

#[test]
fn paths_and_device_overlay_need_no_cargo() {
    let scratch = Scratch::workspace(&[("a", "[dependencies]\nb.path = '../b'"), ("b", "")]);
    assert!(!scratch.load().may_use_overlays());
    scratch.append(
        "b/Cargo.toml",
        "[dependencies]\nattrs = { package = 'device-overlay', version = '9' }",
    );
    let mut project = scratch.load();
    assert!(project.may_use_overlays() && project.package(project.id("a")).reaches_overlay);
    let b = project.find("b");
    let attributes = &project.externs(b)[0];
    assert_eq!(
        (&*attributes.name, &*attributes.package_name),
        ("attrs", "device-overlay")
    );
    assert_eq!(scratch.sh("ls"), "Cargo.toml\na\nb\n");
}

#[test]
fn a_missing_path_dependency_is_never_passed_over() {
    let scratch = Scratch::workspace(&[("a", "[dependencies]\ngone.path = '../gone'")]);
    assert!(scratch.load().may_use_overlays());
    assert_eq!(
        scratch.load().unavailable()[0].reason,
        "there is no `gone/Cargo.toml`"
    );
    let manifest = format!(
        "\u{feff}{}",
        scratch.read("a/Cargo.toml").replace('\n', "\r\n")
    );
    let project = scratch.write("a/Cargo.toml", &manifest).load();
    let [missing] = &project.unavailable()[..] else {
        panic!()
    };
    assert_eq!(
        (&manifest[missing.range.clone()], missing.dependent),
        ("gone", project.id("a"))
    );
}

#[test]
fn a_members_settings_get_a_remark() {
    let scratch = Scratch::workspace(&[("a", "")]);
    scratch.append("a/Cargo.toml", "[package.metadata.overlay-lint]");
    assert!(scratch.load().remarks[0].contains("of `a` has no effect"));
}

#[test]
fn bad_manifests_name_the_file_and_the_cause() {
    let deep = format!("x = {}", "[".repeat(100_000));
    let nested = format!(
        "[target.'cfg({}unix{})'.dependencies]",
        "not(".repeat(9999),
        ")".repeat(9999)
    );
    for (rest, expected) in [
        (
            "[dependencies",
            "`ROOT/a/Cargo.toml:5:14` is invalid: unclosed table",
        ),
        (
            "[dependencies]\nx = 1",
            "a/Cargo.toml:6:5` is invalid: invalid type: integer `1`, expected a string or a table",
        ),
        (
            "[dependencies]\nx = 'one'",
            "a/Cargo.toml:6:5` is invalid: unexpected character",
        ),
        (
            "[dependencies]\nx.workspace = true",
            "a/Cargo.toml` inherits `x`, but its workspace does not define it",
        ),
        (
            "[dependencies]\nx.path = '..'",
            "`ROOT/Cargo.toml` is used as a package, but has no `[package]`",
        ),
        (
            "[features]\nx = 'y'",
            "a/Cargo.toml:6:5` is invalid: invalid type: string",
        ),
        (
            "[[bin]]\npath = 'x.rs'",
            "lists a target that has no `name`",
        ),
        (
            "[target.'cfg(all('.dependencies]",
            "a/Cargo.toml:5:9` is invalid: failed to parse",
        ),
        (&deep, "a/Cargo.toml:5:"),
        (&nested, "more than the limit of 256 parentheses"),
    ] {
        let error = Scratch::workspace(&[("a", rest)]).error("");
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn bad_workspaces_name_the_file_and_the_cause() {
    let scratch = Scratch::empty();
    scratch.write("Cargo.toml", "");
    assert!(
        scratch
            .error("")
            .ends_with("has neither `[package]` nor `[workspace]`")
    );
    scratch
        .write("Cargo.toml", "[workspace]\nmembers = ['a', 'b/a']")
        .package("a", "0.1.0", "");
    assert!(
        scratch
            .error("")
            .starts_with("could not read `ROOT/b/a/Cargo.toml`: No such file")
    );
    scratch
        .package("b/a", "0.1.0", "")
        .package("stray", "0.1.0", "");
    assert!(
        scratch
            .error("")
            .starts_with("two members of the workspace are named `a`")
    );
    assert!(
        scratch
            .error("stray")
            .starts_with("`ROOT/stray/Cargo.toml` is not a member")
    );
}

#[test]
fn dependency_cycles_end() {
    let scratch = Scratch::workspace(&[
        (
            "a",
            "[dependencies]\nb.path = '../b'\n[features]\nx = ['y']\ny = ['x']",
        ),
        ("b", "[dependencies]\na.path = '../a'"),
    ]);
    let mut project = scratch.load();
    let (x, y) = (
        project.with("a", &["feature=x", "!test"]),
        project.with("a", &["feature=y"]),
    );
    assert!(project.builds().implies(x, y));
}

#[test]
fn a_package_has_the_id_that_cargo_gives_it() {
    let scratch = Scratch::empty();
    let punctuation = (' '..='~').filter(|it| !it.is_alphanumeric() && *it != '/');
    let odd = format!("{}é", String::from_iter(punctuation));
    scratch.package(&format!("{odd}/a"), "0.1.0+x", "[workspace]");
    for name in ["a", "b"] {
        let dir = format!("{odd}/{name}");
        std::fs::rename(scratch.path(&format!("{odd}/a")), scratch.path(&dir)).unwrap();
        let project = Project::load(&scratch.request(&dir), &Tree::disk()).unwrap();
        let metadata = MetadataCommand::new()
            .current_dir(scratch.path(&dir))
            .no_deps()
            .exec();
        assert_eq!(
            project.package(project.id("a")).cargo_id(),
            metadata.unwrap().packages[0].id.repr
        );
    }
}
