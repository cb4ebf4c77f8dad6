//! Dependencies from git and registries, all of them on this machine.

use std::net::TcpListener;

use overlay_cargo::{Project, Request};
use overlay_model::tree::Tree;

use crate::manifests::assert_agrees_with_cargo;
use crate::project::ByName;
use crate::registry::{cargo_runs, is_isolated, vendor, vendored};
use crate::support::Scratch;

#[test]
fn finds_what_reaches_device_overlay_with_or_without_a_lock() {
    if !is_isolated() {
        return;
    }
    let scratch = vendored("facade = '1'\nmaths = '1'");
    assert!(!scratch.load().may_use_overlays());
    scratch.append(
        "app/Cargo.toml",
        "newer = { package = 'kernels', version = '2' }",
    );
    scratch.append("app/Cargo.toml", "[features]\ngpu = ['facade/backend']");
    let expected = [
        "app 0.1.0",
        "backend 1.0.0",
        "facade 1.0.0",
        "kernels 1.0.0",
        "kernels 2.0.0",
    ];
    assert_eq!(scratch.load().searched_names(), expected);
    assert!(!scratch.path("Cargo.lock").exists());

    let runs = cargo_runs();
    assert_eq!(scratch.load().searched_names(), expected);
    assert_eq!(cargo_runs(), runs, "the second run asks Cargo nothing");

    scratch.sh("for f in $OVERLAY_LINT_CACHE/cargo/*; do head -c 30 $f > cut; mv cut $f; done");
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_eq!(scratch.load().searched_names(), expected));
        }
    });
    scratch.sh("rm -r vendor/kernels-2.0.0");
    vendor(
        &scratch,
        "kernels",
        "2.1.0",
        "[dependencies]\ndevice-overlay = '0.1'",
    );
    let expected = [&expected[..4], &["kernels 2.1.0"]].concat();
    assert_eq!(scratch.load().searched_names(), expected);
    scratch.sh("cargo generate-lockfile -q; rm -r $OVERLAY_LINT_CACHE; touch $OVERLAY_LINT_CACHE");
    assert_eq!(
        scratch.load().searched_names(),
        expected,
        "with nowhere to keep a cache"
    );
    scratch.sh("rm $OVERLAY_LINT_CACHE");
    assert_agrees_with_cargo(&scratch.root, true);
}

#[test]
fn a_package_that_is_opened_late_gets_its_features() {
    if !is_isolated() {
        return;
    }
    let scratch = vendored("maths = '1'\ndevice-overlay = '7'");
    let mut project = scratch.load();
    let (app, maths) = (project.with("app", &[]), project.id("maths"));
    assert!(!project.is_open(maths));
    project.open(maths, &Tree::disk()).unwrap();
    let arch = project.with("maths", &["feature=arch"]);
    assert!(project.builds().implies(app, arch) && !project.builds().implies(arch, app));
}

#[test]
fn a_stale_lock_keeps_its_versions_unless_they_must_rise() {
    if !is_isolated() {
        return;
    }
    let scratch = vendored("kernels = '1'");
    scratch.sh("cargo generate-lockfile -q");
    let lock = scratch.read("Cargo.lock");
    let locked = Request {
        locked: true,
        ..scratch.request("")
    };
    assert!(Project::load(&locked, &Tree::disk()).is_ok());
    vendor(
        &scratch,
        "kernels",
        "1.5.0",
        "[dependencies]\ndevice-overlay = '0.1'",
    );
    vendor(
        &scratch,
        "modern",
        "1.0.0",
        "[dependencies]\nkernels = '1.5'",
    );

    scratch.append("app/Cargo.toml", "backend = '1'");
    assert_eq!(
        scratch.load().searched_names(),
        ["app 0.1.0", "backend 1.0.0", "kernels 1.0.0"]
    );
    let error = Project::load(&locked, &Tree::disk())
        .err()
        .unwrap()
        .to_string();
    assert!(
        error.contains("Cargo.lock` has no entry for `backend`"),
        "{error}"
    );

    scratch.append("app/Cargo.toml", "modern = '1'");
    assert_eq!(
        scratch.load().searched_names(),
        [
            "app 0.1.0",
            "backend 1.0.0",
            "kernels 1.5.0",
            "modern 1.0.0"
        ]
    );
    assert_eq!(scratch.read("Cargo.lock"), lock);

    scratch.write("Cargo.lock", format!("<<<<<<< HEAD\n{lock}"));
    assert!(scratch.error("").starts_with("`ROOT/Cargo.lock:1:"));
}

#[test]
fn a_feature_that_is_newer_than_the_lock_brings_its_dependencies() {
    if !is_isolated() {
        return;
    }
    let scratch = vendored("facade = '1'\ndevice-overlay = '0.1'");
    scratch.sh("cargo generate-lockfile -q");
    let assert_twice = |expected: &[&str]| {
        assert_eq!(scratch.load().searched_names(), expected);
        let runs = cargo_runs();
        assert_eq!(scratch.load().searched_names(), expected);
        assert_eq!(cargo_runs(), runs);
    };
    assert_twice(&["app 0.1.0"]);
    scratch.append("app/Cargo.toml", "[features]\ngpu = ['facade/backend']");
    assert_twice(&[
        "app 0.1.0",
        "backend 1.0.0",
        "facade 1.0.0",
        "kernels 1.0.0",
    ]);
    scratch.append("app/Cargo.toml", "typo = ['facade/backnd']");
    let [facade] = &scratch.load().unavailable()[..] else {
        panic!()
    };
    assert!(facade.name == "facade" && facade.reason.contains("more than the lock file has"));
}

#[test]
fn patches_replace_packages_for_everyone() {
    if !is_isolated() {
        return;
    }
    let scratch = vendored("backend = '1'\nkernels = '1'");
    scratch.sh("cargo generate-lockfile -q");
    scratch.package(
        "outside/kernels",
        "1.0.1",
        "[dependencies]\ndevice-overlay = '0.1'",
    );
    scratch.package(
        "outside/unused",
        "1.0.0",
        "[dependencies]\ndevice-overlay = '0.1'",
    );
    scratch.append(
        "Cargo.toml",
        "[patch.crates-io]\nkernels.path = 'outside/kernels'",
    );
    scratch.append(
        ".cargo/config.toml",
        "patch.crates-io.unused.path = 'outside/unused'",
    );
    for change in ["rm Cargo.lock", "cargo generate-lockfile -q"] {
        scratch.sh(change);
        let mut project = scratch.load();
        assert_eq!(
            project.searched_names(),
            ["app 0.1.0", "backend 1.0.0", "kernels 1.0.1"],
            "{change}"
        );
        let backend = project.find("backend");
        assert_eq!(
            project.externs(backend)[0].package,
            Some(project.id("kernels"))
        );
    }
    assert_agrees_with_cargo(&scratch.root, true);
}

#[test]
fn git_dependencies_stay_at_their_locked_commit() {
    if !is_isolated() {
        return;
    }
    let remote = Scratch::empty();
    remote
        .write(
            "Cargo.toml",
            "[workspace]\nmembers = ['family', 'base']\ndependencies.base.path = 'base'",
        )
        .package("family", "0.1.0", "[dependencies]\nbase.workspace = true")
        .package("base", "0.1.0", "[dependencies]\ndevice-overlay = '0.1'")
        .sh("git init -qb gpu/next; git add -A; git commit -qm one");
    let url = format!("file://{}", remote.root.display());
    let scratch = vendored(&format!(
        "family = {{ git = '{url}', branch = 'gpu/next' }}"
    ));
    scratch.sh("cargo generate-lockfile -q; rm -r \"$CARGO_HOME/git\"");
    remote
        .write("base/src/lib.rs", "later")
        .sh("git commit -qam two");

    let offline = Request {
        offline: true,
        ..scratch.request("")
    };
    let unavailable = Project::load(&offline, &Tree::disk())
        .unwrap()
        .unavailable();
    let [family, _base] = &unavailable[..] else {
        panic!("{unavailable:?}")
    };
    assert_eq!(
        &scratch.read("app/Cargo.toml")[family.range.clone()],
        "family"
    );
    assert!(family.reason.contains("offline"), "{}", family.reason);

    let base_text = || {
        let mut project = scratch.load();
        assert!(
            project.unavailable().is_empty(),
            "{:?}",
            project.unavailable()
        );
        assert_eq!(
            project.searched_names(),
            ["app 0.1.0", "base 0.1.0", "family 0.1.0"]
        );
        let base = project.find("base");
        std::fs::read_to_string(&project.krate(base).root).unwrap()
    };
    assert_eq!(base_text(), "");
    scratch.sh("rm -r \"$CARGO_HOME/git/checkouts\"");
    assert_eq!(base_text(), "");
    scratch.sh("cargo update -q");
    assert_eq!(base_text(), "later");
    assert_agrees_with_cargo(&scratch.root, true);
}

#[test]
fn a_source_that_is_out_of_reach_hides_nothing_else() {
    if !is_isolated() {
        return;
    }
    let remote = Scratch::empty();
    remote
        .package("lost", "0.1.0", "")
        .sh("git init -q; git add -A; git commit -qm one");
    let scratch = vendored(&format!(
        "kernels = '1'\nlost.git = 'file://{}'",
        remote.root.display()
    ));
    scratch.sh("cargo generate-lockfile -q; rm -r \"$CARGO_HOME/git\"");
    drop(remote);
    assert!(scratch.try_sh("cargo fetch --config net.retry=0").status != 0);
    // The lock file shows that it has no overrides, until it is asked for a feature or is not locked.
    for (change, absent) in [
        ("true", &[][..]),
        (
            "echo \"lost.features = ['gpu']\" >> app/Cargo.toml",
            &["lost"],
        ),
        ("rm Cargo.lock", &["lost"]),
    ] {
        scratch.sh(change);
        let mut project = scratch.load();
        assert_eq!(project.searched_names(), ["app 0.1.0", "kernels 1.0.0"]);
        assert_eq!(project.open(project.id("maths"), &Tree::disk()), Ok(()));
        let names = Vec::from_iter(project.unavailable().into_iter().map(|it| it.name));
        assert_eq!(names, absent, "{change}");
    }
}

#[test]
fn a_failed_download_is_tried_again_only_if_it_may_hold_overrides() {
    if !is_isolated() {
        return;
    }
    let scratch = vendored("maths = '1'");
    scratch.sh("cargo generate-lockfile -q");
    let registry = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = registry.local_addr().unwrap();
    std::thread::spawn(move || registry.incoming().for_each(drop));
    scratch.write(
        ".cargo/config.toml",
        format!("http.proxy = ''\nsource.crates-io.replace-with = 'down'\nsource.down.registry = 'sparse+http://{address}/'"),
    );
    let runs_to_open = |name: &str| {
        let before = cargo_runs();
        let mut project = scratch.load();
        project.open(project.id(name), &Tree::disk()).unwrap_err();
        cargo_runs() - before
    };
    assert!(runs_to_open("maths") > 0);
    assert_eq!(runs_to_open("maths"), 0);

    let with_overrides = vendored("kernels = '2'");
    with_overrides.sh("cargo generate-lockfile -q");
    for file in ["Cargo.lock", "app/Cargo.toml"] {
        scratch.write(file, with_overrides.read(file));
    }
    assert!(runs_to_open("kernels") > 0 && runs_to_open("kernels") > 0);
}

#[test]
fn downloads_from_another_registry() {
    if !is_isolated() {
        return;
    }
    let registry = Scratch::empty();
    registry.package("tables", "1.0.0", "").sh(r#"
        mv tables tables-1.0.0; tar czf tables.crate tables-1.0.0
        sum=$( (sha256sum tables.crate || shasum -a 256 tables.crate) | cut -c -64)
        mkdir -p index/ta/bl; echo '{"dl":"file://'$PWD'/{crate}.crate"}' > index/config.json
        echo '{"name":"tables","vers":"1.0.0","deps":[],"features":{},"cksum":"'$sum'"}' > index/ta/bl/tables
        cd index; git init -q; git add -A; git commit -qm one"#);
    let scratch = vendored("tables = { version = '1', registry = 'own' }");
    let index = registry.path("index");
    scratch.append(
        ".cargo/config.toml",
        &format!("registries.own.index = 'file://{}'", index.display()),
    );
    let mut project = scratch.load();
    assert_eq!(
        scratch.sh("find \"$CARGO_HOME\" -name '*.crate'"),
        "",
        "resolving downloads nothing"
    );
    project.open(project.id("tables"), &Tree::disk()).unwrap();
    scratch.sh("cargo generate-lockfile -q");
    assert_agrees_with_cargo(&scratch.root, true);
}

#[test]
fn a_staged_check_sees_ignored_sources_and_leaves_no_trace() {
    if !is_isolated() {
        return;
    }
    let scratch = vendored("backend = '1'");
    scratch
        .write(".gitignore", "vendor")
        .sh("git init -q; git add -A; git commit -qm one");
    let tree = Tree::staged(&scratch.root).unwrap();
    let mut project = Project::load(&scratch.request(""), &tree).unwrap();
    assert_eq!(
        project.searched_names(),
        ["app 0.1.0", "backend 1.0.0", "kernels 1.0.0"]
    );
    assert!(project.library(project.id("kernels"), &tree).is_some());
    assert_eq!(scratch.sh("git status --porcelain"), "");
}

#[test]
fn no_setting_makes_cargo_write_to_the_workspace() {
    if !is_isolated() {
        return;
    }
    let scratch = vendored("backend = '1'");
    scratch
        .write("locks/Cargo.lock", "version = 4\n")
        .write("wrapper", "#!/bin/sh\ntouch wrapped\nexec \"$@\"\n")
        .append(
            ".cargo/config.toml",
            "resolver.lockfile-path = 'locks/Cargo.lock'\n\
             build = { target-dir = 'made', build-dir = 'built', rustc-wrapper = './wrapper' }",
        )
        .sh("chmod +x wrapper; mkdir made built; git init -q; git add -A; git commit -qm one");
    // A Cargo older than 1.97 has `lockfile-path` only as an unstable feature.
    let unstable = "RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_LOCKFILE_PATH=true";
    for variables in [
        "",
        "CARGO_RESOLVER_LOCKFILE_PATH=other/Cargo.lock CARGO_LOG_PROFILE=true",
        "CARGO_TARGET_DIR=elsewhere CARGO_BUILD_BUILD_DIR=built RUSTFLAGS=-Zself-profile",
    ] {
        let runs = cargo_runs();
        scratch.sh(&format!(
            "rm -rf $OVERLAY_LINT_CACHE; {unstable} {variables} cargo-overlay-lint -D warnings"
        ));
        assert!(cargo_runs() > runs);
        assert_eq!(scratch.sh("git status --porcelain --ignored"), "");
    }
}
