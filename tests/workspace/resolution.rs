//! Which package each dependency means, held to Cargo whatever the state of the lock file.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cargo_metadata::{CargoOpt, MetadataCommand};
use overlay_cargo::{Project, Request};
use overlay_model::closure;
use overlay_model::tree::{Tree, normalize};

use crate::project::ByName;
use crate::registry::{cargo_runs, is_isolated, vendor, vendored};
use crate::support::Scratch;

const USES_OVERLAY: &str = "[dependencies]\ndevice-overlay = '0.1'";

/// Holds the folder of every package to Cargo's, as run in `dir`. Cargo updates the lock file.
#[track_caller]
fn assert_same_packages(scratch: &Scratch, dir: &str) {
    let tree = Tree::disk();
    let mut project = Project::load(&scratch.request(dir), &tree).unwrap();
    assert!(
        project.unavailable().is_empty(),
        "{:?}",
        project.unavailable()
    );
    let used = Vec::from_iter(closure(project.members(), |id| {
        project.dependencies(id).to_vec()
    }));
    project.open_all(&used, &tree);
    let ours = BTreeSet::from_iter(
        used.iter()
            .map(|&id| project.source_dir(id, &tree).unwrap()),
    );

    let mut command = MetadataCommand::new();
    command
        .current_dir(scratch.path(dir))
        .features(CargoOpt::AllFeatures);
    let metadata = command.exec().unwrap();
    let packages = metadata
        .packages
        .iter()
        .filter(|it| it.name != "device-overlay");
    let theirs: BTreeSet<PathBuf> =
        (packages.map(|it| normalize(it.manifest_path.parent().unwrap().as_ref()))).collect();
    assert_eq!(ours, theirs);
}

/// After a change to the manifests: with the stale lock file, with the new one, and with none.
#[track_caller]
fn assert_same_packages_with_any_lock(scratch: &Scratch, dir: &str) {
    assert_same_packages(scratch, dir);
    assert_same_packages(scratch, dir);
    scratch.sh("rm Cargo.lock");
    assert_same_packages(scratch, dir);
}

fn locked(dependencies: &str) -> Scratch {
    let scratch = vendored(dependencies);
    scratch.sh("cargo generate-lockfile -q");
    scratch
}

/// A repository with one package, and its address.
fn repository(name: &str, version: &str, rest: &str) -> (Scratch, String) {
    let remote = Scratch::empty();
    remote.package(name, version, rest).commit();
    let url = format!("file://{}", remote.root.display());
    (remote, url)
}

#[test]
fn patches_apply_when_cargo_applies_them() {
    if !is_isolated() {
        return;
    }
    let (_remote, url) = repository("kernels", "1.2.0", USES_OVERLAY);
    for (version, patch) in [
        (
            "1.0.0",
            "[patch.crates-io]\nkernels.path = 'outside/kernels'",
        ),
        (
            "1.0.1",
            "[patch.crates-io]\nkernels.path = 'outside/kernels'",
        ),
        (
            "3.0.0",
            "[patch.crates-io]\nkernels.path = 'outside/kernels'",
        ),
        (
            "1.0.0",
            "[patch.crates-io]\nk = { package = 'kernels', path = 'outside/kernels' }",
        ),
        (
            "1.0.0",
            &format!("[patch.crates-io]\nkernels.git = '{url}'"),
        ),
    ] {
        for dependencies in ["backend = '1'", "backend = '1'\nkernels = '1'"] {
            let scratch = locked(dependencies);
            scratch.package("outside/kernels", version, USES_OVERLAY);
            assert_same_packages_with_any_lock(scratch.append("Cargo.toml", patch), "");
        }
    }
}

#[test]
fn replacements_lead_to_and_from_git() {
    if !is_isolated() {
        return;
    }
    let (_fork, url) = repository("maths", "1.0.0", USES_OVERLAY);
    let scratch = locked("kernels = '1'");
    scratch.append(
        "Cargo.toml",
        &format!("[replace]\n'maths@1.0.0'.git = '{url}'"),
    );
    assert!(
        scratch
            .load()
            .searched_names()
            .contains(&"maths 1.0.0".into())
    );
    // Cargo lists what is replaced as well, so it is no oracle here.
    scratch.sh("cargo generate-lockfile -q");
    assert!(
        scratch
            .load()
            .searched_names()
            .contains(&"maths 1.0.0".into())
    );

    let (_original, url) = repository("plugin", "1.0.0", "");
    let scratch = locked(&format!("plugin.git = '{url}'"));
    scratch
        .package("outside/plugin", "1.0.0", USES_OVERLAY)
        .append(
            "Cargo.toml",
            &format!("[replace]\n'{url}#plugin:1.0.0'.path = 'outside/plugin'"),
        );
    for change in ["true", "cargo generate-lockfile -q", "rm Cargo.lock"] {
        scratch.sh(change);
        let project = scratch.load();
        assert_eq!(
            project.package(project.id("plugin")).dir,
            scratch.path("outside/plugin")
        );
    }
}

#[test]
fn configuration_is_found_as_cargo_finds_it() {
    if !is_isolated() {
        return;
    }
    let patch = |dir: &str| format!("patch.crates-io.kernels.path = '{dir}/kernels'");
    let workspace = || {
        let scratch = locked("backend = '1'");
        for dir in ["outside/first/kernels", "outside/second/kernels"] {
            scratch.package(dir, "1.0.0", USES_OVERLAY);
        }
        scratch
    };

    let scratch = workspace();
    scratch
        .append(
            ".cargo/config.toml",
            "include = ['one.toml', { path = 'absent.toml', optional = true }, 'more/two.toml']",
        )
        .write(".cargo/one.toml", patch("outside/first"))
        .write(".cargo/more/two.toml", "include = ['three.toml']")
        .write(".cargo/more/three.toml", patch("../outside/second"));
    assert_same_packages_with_any_lock(&scratch, "");
    scratch.write(".cargo/more/three.toml", "include = ['../config.toml']");
    assert!(
        scratch
            .error("")
            .ends_with("includes `ROOT/.cargo/config.toml` twice")
    );

    let scratch = workspace();
    scratch
        .append(
            "Cargo.toml",
            "[patch.crates-io]\nkernels.path = 'outside/first/kernels'",
        )
        .write("app/.cargo/config.toml", patch("../outside/second"));
    assert_same_packages_with_any_lock(&scratch, "app");
    assert_same_packages_with_any_lock(&scratch, "");

    let scratch = workspace();
    scratch.append(".cargo/config.toml", "paths = ['outside/second']");
    assert_same_packages_with_any_lock(&scratch, "");

    // A member that the configuration also patches in is still one package.
    let scratch = Scratch::workspace(&[("app", "[dependencies]\nbackend = '1'"), ("kernels", "")]);
    vendor(
        &scratch,
        "backend",
        "1.0.0",
        "[dependencies]\nkernels = '0.1'",
    );
    scratch.write(
        ".cargo/config.toml",
        vendored("").read(".cargo/config.toml"),
    );
    scratch.append(".cargo/config.toml", &patch("."));
    assert_same_packages_with_any_lock(&scratch, "");
}

#[test]
fn configuration_starts_in_the_current_folder_if_that_is_in_the_workspace() {
    let scratch = Scratch::workspace(&[("a", "")]);
    scratch.write("a/.cargo/config.toml", "paths = 1");
    let is_read = |script: &str| scratch.try_sh(script).stderr.contains("config.toml");
    for (folder, manifest) in [("a", "../Cargo.toml"), (".", "a/Cargo.toml")] {
        assert_eq!(
            is_read(&format!(
                "cd {folder}; cargo-overlay-lint --manifest-path {manifest}"
            )),
            is_read(&format!(
                "cd {folder}; cargo metadata --manifest-path {manifest}"
            )),
        );
    }
}

#[test]
fn the_lock_file_is_where_this_cargo_looks_for_it() {
    if !is_isolated() {
        return;
    }
    let scratch = locked("kernels = '1'");
    vendor(&scratch, "kernels", "1.5.0", USES_OVERLAY);
    scratch.sh("mkdir locks; mv Cargo.lock locks; cargo generate-lockfile -q");
    scratch.append(
        ".cargo/config.toml",
        "resolver.lockfile-path = 'locks/Cargo.lock'",
    );
    assert_same_packages(&scratch, "");
}

#[test]
fn the_resolver_heeds_rust_version_when_cargo_does() {
    if !is_isolated() {
        return;
    }
    let member = "[workspace]\nmembers = ['app']\npackage.rust-version = '1.70'";
    for (root, rust_version, expected) in [
        (format!("{member}\nresolver = '2'"), "", "kernels 1.2.0"),
        (format!("{member}\nresolver = '3'"), "", "kernels 1.1.0"),
        (
            format!("{member}\nresolver = '3'"),
            "rust-version.workspace = true",
            "kernels 1.0.0",
        ),
        (
            format!("{member}\n[package]\nname = 'top'\nedition = '2024'\n[lib]\npath = 'top.rs'"),
            "",
            "kernels 1.1.0",
        ),
    ] {
        let scratch = vendored("");
        scratch.package(
            "app",
            "0.1.0",
            &format!("{rust_version}\n[dependencies]\nkernels = '1'"),
        );
        vendor(
            &scratch,
            "kernels",
            "1.0.0",
            &format!("rust-version = '1.60'\n{USES_OVERLAY}"),
        );
        vendor(
            &scratch,
            "kernels",
            "1.1.0",
            &format!("rust-version = '1.80'\n{USES_OVERLAY}"),
        );
        vendor(
            &scratch,
            "kernels",
            "1.2.0",
            &format!("rust-version = '1.999'\n{USES_OVERLAY}"),
        );
        scratch.write("Cargo.toml", &root);
        assert!(
            scratch.load().searched_names().contains(&expected.into()),
            "{root}"
        );
        assert_same_packages(&scratch, "");
    }
}

#[test]
fn a_new_feature_is_seen_though_the_lock_has_no_overlays() {
    if !is_isolated() {
        return;
    }
    let (remote, url) = repository(
        "kit",
        "1.0.0",
        "[dependencies]\nbackend = { version = '1', optional = true }",
    );
    for (name, source) in [
        ("facade", "version = '1'"),
        ("kit", &format!("git = '{url}'")),
    ] {
        let scratch = locked(&format!("{name}.{source}"));
        assert!(!scratch.load().may_use_overlays());
        scratch.append("app/Cargo.toml", &format!("{name}.features = ['backend']"));
        let locked = Request {
            locked: true,
            ..scratch.request("")
        };
        let error = Project::load(&locked, &Tree::disk())
            .err()
            .unwrap()
            .to_string();
        assert!(error.contains("has no entry for `backend`"), "{error}");
        assert_same_packages(&scratch, "");
    }

    // With overlays in use, a git dependency is cloned to find out, or else it is reported.
    let scratch = locked(&format!("device-overlay = '0.1'\nkit.git = '{url}'"));
    scratch.append("app/Cargo.toml", "kit.features = ['backend']");
    scratch.sh("rm -r \"$CARGO_HOME/git\"");
    assert!(
        scratch
            .load()
            .searched_names()
            .contains(&"backend 1.0.0".into())
    );
    scratch.sh("rm -r \"$CARGO_HOME/git\"");
    drop(remote);
    assert_eq!(scratch.load().unavailable()[0].name, "kit");
}

#[test]
fn code_that_uses_an_attribute_makes_new_features_matter() {
    if !is_isolated() {
        return;
    }
    let optional = "[dependencies]\ndevice-overlay = { version = '0.1', optional = true }";
    let (remote, url) = repository("kit", "1.0.0", optional);
    let scratch = locked(&format!("kit.git = '{url}'"));
    scratch.append("app/Cargo.toml", "kit.features = ['device-overlay']");
    let load = |code: &str| {
        scratch
            .write("app/src/lib.rs", code)
            .sh("rm -rf \"$CARGO_HOME/git\"");
        scratch.load()
    };
    let (used, unused) = (
        "#[kit::overridable] trait A {}",
        "/// It is overridable.\nfn get_device_override() {}",
    );
    assert_eq!(load(used).searched_names(), ["app 0.1.0", "kit 1.0.0"]);
    drop(remote);
    assert!(load(unused).unavailable().is_empty());
    assert_eq!(load(used).unavailable()[0].name, "kit");
}

#[test]
fn what_one_fetch_would_bring_is_one_finding_in_a_member() {
    if !is_isolated() {
        return;
    }
    let (far, far_url) = repository("far", "1.0.0", USES_OVERLAY);
    let (near, near_url) = repository("near", "1.0.0", USES_OVERLAY);
    let (plain, plain_url) = repository("plain", "1.0.0", "");
    let scratch = vendored(&format!(
        "middle.path = '../outside/middle'\nplain.git = '{plain_url}'"
    ));
    scratch.package(
        "outside/middle",
        "1.0.0",
        &format!("[dependencies]\nfar.git = '{far_url}'\nnear.git = '{near_url}'"),
    );
    scratch.sh("cargo generate-lockfile -q; rm -r \"$CARGO_HOME/git\"");
    drop((far, near, plain));
    for flags in [&["--offline"][..], &[]] {
        let output = scratch.lint(&[flags, &["--message-format", "json"]].concat());
        assert_eq!(output.findings(), ["unchecked-override app/Cargo.toml:6"]);
        assert!(!output.says("`far` and `near`").stdout.contains("`plain`"));
    }
}

#[test]
fn a_library_with_a_name_of_its_own_is_found() {
    if !is_isolated() {
        return;
    }
    let scratch = vendored("maths = '1'");
    let mut project = scratch.load();
    let app = project.find("app");
    assert!(project.open_dependencies(app, &Tree::disk()));
    assert_eq!(project.externs(app)[0].name, "m");
    assert!(!project.open_dependencies(app, &Tree::disk()));
}

#[test]
fn the_cache_never_changes_a_verdict() {
    if !is_isolated() {
        return;
    }
    let guest = "#[device_overlay::device_override(table = kernels::Shared, of = kernels::Math)] fn sqrt(x: f32) -> f32 { x }";
    let kernels = "use device_overlay::*; #[overridable] pub trait Math { fn sqrt(x: f32) -> f32 { x } } \
                   #[overlay_table(Math, shared)] pub struct Shared;";
    let uses_kernels = format!("{USES_OVERLAY}\nkernels = '1'");
    let (remote, url) = repository("plugin", "1.0.0", &uses_kernels);
    let scratch = vendored(&format!(
        "device-overlay = '0.1'\nkernels = '1'\nplugin.git = '{url}'\nmaths = '1'"
    ));
    vendor(&scratch, "kernels", "1.0.0", USES_OVERLAY);
    scratch
        .write("vendor/kernels-1.0.0/src/lib.rs", kernels)
        .write("app/src/lib.rs", guest)
        .write("guest.rs", guest);
    vendor(&scratch, "rival", "1.0.0", &uses_kernels);
    scratch.write("vendor/rival-1.0.0/src/lib.rs", guest);

    let plugin = remote.path("plugin");
    let push = |edit: &str| {
        format!(
            "{edit} {}/src/lib.rs; git -C {0} commit -qam edit",
            plugin.display()
        )
    };
    let maths = "vendor/maths-1.0.0/Cargo.toml";
    let (collides, clean, unchecked) =
        ("overwritten-override", "no findings", "unchecked-override");
    for (change, expected) in [
        ("true", clean),
        (&push("cp guest.rs"), collides),
        (&push("echo >"), clean),
        ("cargo generate-lockfile -q", clean),
        (&push("cp guest.rs"), clean),
        ("mv Cargo.lock kept.lock", collides),
        ("cp kept.lock Cargo.lock", clean),
        // An edit that keeps the time of the file and of its folder.
        (
            &format!(
                "cp -p {maths} kept; echo \"[dependencies.rival]\nversion = '1'\" >> {maths}; touch -r kept {maths}"
            ),
            collides,
        ),
        (&format!("cp -p kept {maths}"), clean),
        (
            "cp app/Cargo.toml kept; echo \"rival = '1'\" >> app/Cargo.toml",
            collides,
        ),
        ("mv vendor/rival-1.0.0 away", unchecked),
        ("mv away vendor/rival-1.0.0", collides),
        (
            "for f in $OVERLAY_LINT_CACHE/cargo/*; do sed s/rival/maths/ $f > cut; mv cut $f; done",
            collides,
        ),
        ("cp kept app/Cargo.toml", clean),
        ("rm -r $CARGO_HOME/git/checkouts", clean),
    ] {
        scratch.sh(change);
        let lint = |variables: &str| {
            let output = scratch.try_sh(&format!(
                "{variables} cargo-overlay-lint --message-format short"
            ));
            output.stdout + &output.stderr
        };
        let cached = lint("");
        assert!(cached.contains(expected), "{change}: {cached}");
        assert_eq!(
            cached,
            lint("OVERLAY_LINT_CACHE=/dev/null/none"),
            "{change}"
        );
    }
    let runs = cargo_runs();
    scratch.lint(&[]).says("no findings");
    assert_eq!(
        cargo_runs(),
        runs,
        "with a lock file, a second run asks Cargo nothing"
    );
}
