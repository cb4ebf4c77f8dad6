//! Reading from disk and from git's index.

use std::io::ErrorKind;
use std::path::Path;

use overlay_cargo::Project;
use overlay_model::tree::{MAX_FILE_BYTES, Tree, normalize};

use crate::project::ByName;
use crate::support::Scratch;

fn sources(scratch: &Scratch, tree: &Tree, dir: &str) -> Vec<String> {
    let dir = scratch.path(dir);
    let overlay_model::tree::Found { files, errors, .. } =
        tree.files_under(&dir, "rs", "Cargo.toml");
    assert!(errors.is_empty(), "{errors:?}");
    files
        .iter()
        .map(|it| it.strip_prefix(&dir).unwrap().display().to_string())
        .collect()
}

#[test]
fn normalizes_without_the_disk() {
    for (path, normal) in [
        ("/a/./b/../c", "/a/c"),
        ("/../a", "/a"),
        ("../a/../../b", "../../b"),
    ] {
        assert_eq!(normalize(Path::new(path)), Path::new(normal));
    }
}

#[test]
fn disk_and_index_find_the_same_files() {
    let scratch = Scratch::empty();
    for path in [
        "p/Cargo.toml",
        "p/build.rs",
        "p/src/a.rs",
        "p/src/a/b.rs",
        "p/src/a-b.rs",
        "p/src/target/x86.rs",
        "p/src/größe \"1\".rs",
        "p/src/colours",
        "p/.hidden/a.rs",
        "p/target/a.rs",
        "p/out/CACHEDIR.TAG",
        "p/out/a.rs",
        "p/nested/A/early.rs",
        "p/nested/Cargo.toml",
        "p/nested/src/lib.rs",
        "shared/c.rs",
    ] {
        scratch.write(path, "");
    }
    scratch.sh(
        "cd p/src; ln -s .. up; ln -s self self; ln -s a again; ln -s gone dangling.rs
        ln -s ../../shared linked; ln -s ../../shared/c.rs d.rs; ln -s ../p ../../shared/back
        cd ../..; git init -q; git add -A",
    );
    let expected = [
        "build.rs",
        "src/a-b.rs",
        "src/a.rs",
        "src/a/b.rs",
        "src/d.rs",
        "src/größe \"1\".rs",
        "src/linked/c.rs",
        "src/target/x86.rs",
    ];
    for tree in [Tree::disk(), Tree::staged(&scratch.path("p")).unwrap()] {
        assert_eq!(sources(&scratch, &tree, "p"), expected);
        assert!(tree.is_file(&scratch.path("p/src/again/b.rs")));
        assert!(tree.is_dir(&scratch.path("p/src/linked")));
        assert!(!tree.is_file(&scratch.path("p/src/self")));
    }
}

#[test]
fn refuses_what_it_cannot_read() {
    let scratch = Scratch::empty();
    scratch.sh(r"mkfifo fifo.rs; printf 'a\377' > latin.rs");
    let huge = std::fs::File::create(scratch.path("huge.rs")).unwrap();
    huge.set_len(MAX_FILE_BYTES + 1).unwrap();
    let error = |name| Tree::disk().read(&scratch.path(name)).unwrap_err();
    assert_eq!(error("fifo.rs").to_string(), "it is not a regular file");
    assert_eq!(
        error("latin.rs").to_string(),
        "the text is not UTF-8 at byte 1"
    );
    assert_eq!(error("huge.rs").kind(), ErrorKind::FileTooLarge);
}

#[test]
fn the_index_hides_the_work_tree_and_disturbs_nothing() {
    let (scratch, elsewhere) = (Scratch::empty(), Scratch::empty());
    scratch.sh("git init -q; git init -q module; echo inner > module/m.rs
        git -C module add -A; git -C module commit -qm one
        for f in same edited deleted removed assumed skipped; do echo staged > $f.rs; done
        git add -A; git rm -q --cached removed.rs; rm deleted.rs
        git update-index --assume-unchanged assumed.rs; git update-index --skip-worktree skipped.rs
        for f in edited assumed skipped untracked intended; do echo later text > $f.rs; done
        git add -N intended.rs; touch same.rs");
    elsewhere
        .write("far.rs", "far")
        .sh(&format!("ln -s {} link", scratch.root.display()));
    let before = scratch.sh("cksum .git/index *.rs");
    let tree = Tree::staged(&scratch.root).unwrap();
    let staged = [
        "assumed.rs",
        "deleted.rs",
        "edited.rs",
        "same.rs",
        "skipped.rs",
    ];
    for name in staged {
        assert_eq!(
            tree.read(&scratch.path(name)).unwrap(),
            "staged\n",
            "{name}"
        );
    }
    for name in ["removed.rs", "untracked.rs", "intended.rs"] {
        assert_eq!(
            tree.read(&scratch.path(name)).unwrap_err().kind(),
            ErrorKind::NotFound
        );
    }
    assert_eq!(sources(&scratch, &tree, "").len(), staged.len() + 1);
    assert_eq!(tree.read(&scratch.path("module/m.rs")).unwrap(), "inner\n");
    assert_eq!(tree.read(&elsewhere.path("far.rs")).unwrap(), "far");
    assert_eq!(
        tree.read(&elsewhere.path("link/edited.rs")).unwrap(),
        "staged\n"
    );
    assert_eq!(scratch.sh("cksum .git/index *.rs"), before);
}

#[test]
fn a_staged_file_is_read_as_a_checkout_would_write_it() {
    let scratch = Scratch::empty();
    scratch.sh(
        r#"git init -q; git config filter.wrap.clean 'sed s/^/stored:/'
        git config filter.wrap.smudge 'sed s/^stored://'
        printf 'a?b.rs filter=wrap\nlatin.rs working-tree-encoding=ISO-8859-1\n' >.gitattributes
        for name in 'a b.rs' latin.rs plain.rs; do printf '\351\n' >"$name"; done
        git add -A; for name in *.rs; do echo later >>"$name"; done"#,
    );
    let tree = Tree::staged(&scratch.root).unwrap();
    for name in ["a b.rs", "latin.rs", "plain.rs"] {
        assert_eq!(
            tree.read_bytes(&scratch.path(name)).unwrap(),
            b"\xe9\n",
            "{name}"
        );
    }
}

#[test]
fn manifests_come_from_the_index() {
    let scratch = Scratch::workspace(&[("a", "")]);
    scratch
        .write("Cargo.toml", "[workspace]\nmembers = ['*']")
        .sh("git init -q; git add -A");
    scratch
        .package("untracked", "0.1.0", "")
        .write("a/Cargo.toml", "half-typed [");
    let tree = Tree::staged(&scratch.root).unwrap();
    let project = Project::load(&scratch.request("a"), &tree).unwrap();
    assert_eq!(project.searched_names(), ["a 0.1.0"]);
}

#[test]
fn says_why_there_is_no_index_to_judge() {
    let scratch = Scratch::empty();
    let error = || Tree::staged(&scratch.root).err().unwrap().to_string();
    assert_eq!(error(), "`--staged` needs a git repository");
    scratch.sh(
        "git init -qb main; echo 0 > a.rs; git add -A; git commit -qm zero
        git checkout -qb other; echo 1 > a.rs; git commit -qam one
        git checkout -q main; echo 2 > a.rs; git commit -qam two; git merge other || true",
    );
    assert_eq!(error(), "`a.rs` has a merge conflict");
}
