//! The hooks, run by git.

use std::path::Path;

use crate::support::{self, Scratch};

const KERNELS: &str = "use device_overlay::*;
#[overridable]
pub trait Math { fn sqrt(x: f32) -> f32 { x } }
#[overlay_table(Math, shared)]
pub struct Family;";

const BACKEND: &str = "use kernels::*;
#[device_overlay::device_override(table = Family)]
fn sqrt(x: f32) -> f32 { x }";

/// A repository with a workspace in `dir`. Copying `one/src/lib.rs` to `two` makes a collision.
fn repository(dir: &str) -> Scratch {
    let scratch = Scratch::empty();
    let attributes = "[dependencies]\ndevice-overlay = '0.1'";
    let backend = format!("{attributes}\nkernels.path = '../kernels'");
    scratch
        .write(
            &format!("{dir}/Cargo.toml"),
            "[workspace]\nmembers = ['one', 'two']",
        )
        .package(&format!("{dir}/kernels"), "0.1.0", attributes)
        .package(&format!("{dir}/one"), "0.1.0", &backend)
        .package(&format!("{dir}/two"), "0.1.0", &backend)
        .write(&format!("{dir}/kernels/src/lib.rs"), KERNELS)
        .write(&format!("{dir}/one/src/lib.rs"), BACKEND)
        .sh("cd repo; git init -qb main; git add -A; git commit -qm start");
    scratch
}

fn assert_fails(scratch: &Scratch, script: &str, expected: &str) {
    let output = scratch.try_sh(script);
    let text = output.stdout + &output.stderr;
    assert!(
        output.status != 0 && text.contains(expected),
        "{script}\n{text}"
    );
}

fn assert_blocked(scratch: &Scratch, script: &str) {
    assert_fails(scratch, script, "error[overwritten-override]");
}

#[test]
fn judges_the_commit_and_not_the_work_tree() {
    let scratch = repository("repo/it's a $folder");
    let run = |script: &str| format!("cd repo/it*; {script}");
    scratch.sh(&run(
        "cd one/src; cargo overlay-lint install-hook; cargo overlay-lint install-hook",
    ));
    scratch.sh(&run(
        "cp one/src/lib.rs two/src; git commit -q --allow-empty -m unstaged",
    ));
    assert_blocked(&scratch, &run("git commit -am all"));
    assert_blocked(&scratch, &run("git --literal-pathspecs commit -m only two"));
    assert_blocked(
        &scratch,
        &run("git --git-dir=../.git --work-tree=.. commit -am apart"),
    );
    assert_blocked(
        &scratch,
        &run("git add -A; : > two/src/lib.rs; git commit -m staged"),
    );
    assert_eq!(scratch.sh(&run("git status -s")), "MM two/src/lib.rs\n");
    scratch.sh(&run("git add -A; git commit -q --allow-empty -m fixed"));
}

#[test]
fn serves_every_worktree() {
    let scratch = repository("repo/gpu");
    scratch
        .sh("git -C repo worktree add -q ../other; cd other/gpu; cargo overlay-lint install-hook");
    for tree in ["repo", "other"] {
        assert_blocked(
            &scratch,
            &format!("cd {tree}/gpu; cp one/src/lib.rs two/src; git commit -am x"),
        );
        assert_blocked(&scratch, &format!("cd {tree}; git add -A; git commit -m x"));
    }
    scratch.sh("cd other; git rm -rqf gpu; git commit -qm 'a branch without the workspace'");
}

#[test]
fn follows_the_hooks_path_and_checks_merges() {
    let scratch = repository("repo/gpu");
    scratch.sh(
        "cd repo/gpu; git config core.hooksPath 'our hooks'; cargo overlay-lint install-hook
        mv one/src/lib.rs ../..; touch one/src/lib.rs; git commit -qam none
        git checkout -qb side; cp ../../lib.rs two/src; git commit -qam two
        git checkout -q main; cp ../../lib.rs one/src; git commit -qam one",
    );
    assert!(scratch.path("repo/our hooks/pre-commit").is_file());
    assert_blocked(&scratch, "cd repo; git merge side");
}

#[test]
fn says_that_a_relative_hooks_path_serves_one_worktree() {
    let scratch = repository("repo");
    let install = "cd repo; git config core.hooksPath .hooks; cargo overlay-lint install-hook";
    scratch
        .try_sh(install)
        .expect(0)
        .says("`git add` the scripts");
    let script = scratch.read("repo/.hooks/pre-commit");
    assert!(!script.contains(support::COMMAND), "{script}");
}

#[test]
fn runs_with_neither_cargo_nor_the_program_on_the_path() {
    let scratch = repository("repo");
    scratch
        .sh("mkdir bin; ln -s \"$(command -v git)\" bin; cd repo; cargo overlay-lint install-hook");
    let commit = "PATH=$PWD/../bin git commit -q --allow-empty -am next";
    scratch.sh(&format!("cd repo; {commit}"));
    assert_blocked(
        &scratch,
        &format!("cd repo; cp one/src/lib.rs two/src; {commit}"),
    );
}

#[test]
fn a_submodule_or_a_sibling_is_judged_by_its_own_index() {
    for (place, path) in [
        (
            "git -c protocol.file.allow=always submodule -q add ../repo gpu",
            "gpu",
        ),
        (":", "../repo"),
    ] {
        let scratch = repository("repo");
        scratch.sh(&format!(
            "git init -q outer; cd outer; echo one >notes; {place}; git add -A; git commit -qm one
            printf '#!/bin/sh\\nexec cargo-overlay-lint --staged {path}\\n' >.git/hooks/pre-commit
            chmod +x .git/hooks/pre-commit; cp {path}/one/src/lib.rs {path}/two/src"
        ));
        let commits = [
            "git commit -am all",
            "git commit -m only notes",
            "git --git-dir=.git --work-tree=. commit -am apart",
        ];
        for commit in commits {
            scratch.sh(&format!("cd outer; echo more >>notes; {commit}"));
        }
        scratch.sh(&format!("git -C outer/{path} add -A"));
        for commit in commits {
            assert_blocked(&scratch, &format!("cd outer; echo more >>notes; {commit}"));
        }
    }
}

#[test]
fn a_repository_apart_from_its_work_tree_is_found_through_the_variables() {
    let scratch = repository("repo/gpu");
    // The repository around it is not the one that commits.
    scratch.sh(
        "cd repo/gpu; cargo overlay-lint install-hook; cd ../..; mv repo/.git store; git init -q
        git --git-dir=store config core.worktree \"$PWD/repo\"",
    );
    let commit = "git --git-dir=../store commit -q --allow-empty -am next";
    scratch.sh(&format!("cd repo; {commit}"));
    assert_blocked(
        &scratch,
        &format!("cd repo; cp gpu/one/src/lib.rs gpu/two/src; {commit}"),
    );
}

#[test]
fn an_index_that_a_tool_keeps_elsewhere_is_the_one_judged() {
    let scratch = repository("repo");
    let own_index =
        "cd repo; export GIT_INDEX_FILE=$PWD/../index; cp one/src/lib.rs two/src; git add -A";
    assert_blocked(
        &scratch,
        &format!("{own_index}; cargo-overlay-lint --staged one"),
    );
    scratch.sh("cd repo; cargo-overlay-lint --staged");
}

#[test]
fn never_overwrites_a_hook() {
    let scratch = repository("repo");
    let (hook, install) = (
        "repo/.git/hooks/pre-commit",
        "cd repo; cargo overlay-lint install-hook",
    );
    scratch.write(hook, "#!/bin/sh\nmake check\n");
    assert_fails(&scratch, install, "cargo-overlay-lint --staged ./ || exit");
    let alone = "cd repo; overlay-lint install-hook";
    assert_fails(&scratch, alone, ": overlay-lint --staged ./ || exit");
    assert_eq!(scratch.read(hook), "#!/bin/sh\nmake check\n");
    scratch.write(hook, "#!/bin/sh\ncargo overlay-lint --staged ./ || exit\n");
    assert_fails(&scratch, install, "not executable");
    scratch.sh(&format!("chmod +x {hook}; {install}"));
    scratch.write(hook, "#!/bin/sh\n# cargo overlay-lint --staged ./\n");
    assert_fails(&scratch, install, "was left as it is");
    scratch.sh(&format!("rm {hook}; ln -s ../../theirs {hook}"));
    assert_fails(&scratch, install, "was left as it is");
    assert!(!scratch.path("repo/theirs").exists());
    scratch.sh("rm -rf repo/.git");
    assert_fails(&scratch, install, "a hook needs a git repository");
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_blocks_collisions_also_when_no_source_changed() {
    let scratch = repository("repo");
    let hooks = Path::new(env!("CARGO_MANIFEST_DIR")).join(".pre-commit-hooks.yaml");
    scratch.write(
        "hooks/.pre-commit-hooks.yaml",
        std::fs::read_to_string(hooks).unwrap(),
    );
    let commit =
        scratch.sh("cd hooks; git init -q; git add -A; git commit -qm one; git rev-parse HEAD");
    let config = format!(
        "repos:\n- repo: ../hooks\n  rev: '{}'\n  hooks:\n  - id: overlay-lint-system",
        commit.trim()
    );
    scratch.write("repo/.pre-commit-config.yaml", &config);
    let run = |script: &str| format!("export PRE_COMMIT_HOME=\"$PWD/home\"; cd repo; {script}");
    scratch.sh(&run("pre-commit install; git add -A; git commit -qm hook"));
    assert_fails(
        &scratch,
        &run("cargo overlay-lint install-hook"),
        ".pre-commit-config.yaml",
    );
    assert_blocked(
        &scratch,
        &run("cp one/src/lib.rs two/src; git commit -am collide"),
    );

    scratch.write("repo/Cargo.toml", "[workspace]\nmembers = ['one']");
    scratch.sh(&run("git commit -qam 'leave two out'"));
    assert_blocked(
        &scratch,
        &run("git checkout HEAD~ Cargo.toml; git commit -m 'only a manifest'"),
    );
    let delete =
        "git reset -q --hard; git rm -q kernels/src/lib.rs; git commit -m 'only a deletion'";
    assert_fails(&scratch, &run(delete), "error[");
}
