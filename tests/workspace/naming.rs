//! The words for a build.

use crate::project::{Build, ByName, cond};
use crate::support::Scratch;

fn workspace() -> Scratch {
    let scratch = Scratch::workspace(&[
        (
            "a",
            "[dependencies]
             base.path = '../base'
             far = { path = '../outside/far', optional = true }
             [features]
             default = ['std']
             std = []
             fast = ['simd']
             simd = []
             remote = ['dep:far']
             remote-x = ['remote', 'far/x']",
        ),
        ("b", "[features]\nslow = []\nwide = []\nnarrow = []"),
        (
            "c",
            "[target.'cfg(unix)'.dependencies]
             base = { path = '../base', features = ['y'] }
             [dependencies]
             b.path = '../b'
             [features]
             gpu = []
             [[example]]
             name = 'picky'
             required-features = ['gpu', 'b/slow']",
        ),
        ("base", "[features]\ndefault = ['x']\nx = []\ny = []"),
    ]);
    scratch.write("c/examples/picky.rs", "");
    scratch.package("outside/far", "0.1.0", "[features]\nx = []\ny = []");
    scratch
        .write("b/examples/demo.rs", "fn main() {}")
        .write("b/src/bin/tool.rs", "fn main() {}");
    scratch
}

fn words(scratch: &Scratch, build: Build) -> Option<String> {
    let mut project = scratch.load();
    let cond = cond(&mut project, build);
    let (builds, namer) = project.finish();
    namer.name(&builds, cond)
}

#[test]
fn names_the_smallest_build() {
    let scratch = workspace();
    let cases: &[(Build, &str)] = &[
        (&[("a", &[]), ("b", &[])], ""),
        (&[("b:tool", &[]), ("a", &[])], ""),
        (&[("a", &["feature=std", "!test"])], ""),
        (
            &[("a", &["!feature=std"])],
            "cargo check -p a --no-default-features",
        ),
        (
            &[("a", &["feature=simd", "feature=fast"])],
            "cargo check -p a --no-default-features --features fast",
        ),
        (
            &[("a", &[]), ("base", &["feature=x", "feature=y"])],
            "cargo check -p a -p base --no-default-features --features base/y",
        ),
        (
            &[("b", &["windows"])],
            "cargo check -p b --target x86_64-pc-windows-msvc",
        ),
        (
            &[("b", &["!windows"])],
            "cargo check -p b --target x86_64-unknown-linux-gnu",
        ),
        (
            &[("b", &["target_arch=spirv"])],
            "cargo check -p b # for a target with target_arch=\"spirv\"",
        ),
        (&[("b", &["test"])], "cargo check -p b --tests"),
        (
            &[("b:demo", &[]), ("base", &[])],
            "cargo check -p b -p base --no-default-features --example demo --lib",
        ),
        (
            &[("far", &[])],
            "cargo check -p a --no-default-features --features remote",
        ),
        (
            &[("far", &["feature=x"])],
            "cargo check -p a --no-default-features --features remote-x",
        ),
        (
            &[("c", &[]), ("base", &["!feature=y"])],
            "cargo check -p base -p c --no-default-features --target x86_64-pc-windows-msvc",
        ),
        (
            &[("b", &["!target_feature=sse2"])],
            "cargo check -p b --target aarch64-unknown-linux-gnu",
        ),
        (
            &[("b", &["target_feature=avx2"])],
            "RUSTFLAGS='-C target-feature=+avx2' cargo check -p b",
        ),
        (
            &[("b", &["!target_feature=sse2", "target_arch=x86"])],
            "RUSTFLAGS='-C target-feature=-sse2' cargo check -p b --target i686-unknown-linux-gnu",
        ),
    ];
    for &(build, name) in cases {
        let name = (!name.is_empty()).then(|| name.to_owned());
        assert_eq!(words(&scratch, build), name, "{build:?}");
    }
}

#[test]
fn the_build_passes_the_guards() {
    let scratch = workspace();
    let mut project = scratch.load();
    let slow = project.with("b", &["feature=slow"]);
    let forbidden = project.with("b", &["!feature=wide", "!feature=narrow"]);
    project.builds().require_any(&[!forbidden]);
    let (builds, namer) = project.finish();
    assert_eq!(
        namer.name(&builds, slow).unwrap(),
        "cargo check -p b --features narrow,slow"
    );
}

/// Each crate fails to compile exactly when it is built as asked.
#[test]
fn the_command_can_be_pasted() {
    let cases: &[Build] = &[
        &[
            ("a", &["feature=fast", "!feature=std"]),
            ("b", &["feature=slow"]),
        ],
        &[("b", &["test", "unix"])],
        &[(
            "b",
            &[
                "custom",
                "key=it's;$(x)",
                "!debug_assertions",
                "panic=abort",
            ],
        )],
        &[
            ("b:demo", &["feature=wide"]),
            ("base", &["feature=y", "!feature=x"]),
        ],
        &[("b:demo", &["test"])],
        &[("c:picky", &[])],
        &[("far", &["feature=x"])],
        &[("far", &["feature=y"])],
    ];
    for build in cases {
        let scratch = workspace();
        let mut project = scratch.load();
        for (path, options) in *build {
            let predicates = options.iter().map(|option| {
                let bare = option.trim_start_matches('!');
                let leaf = bare
                    .split_once('=')
                    .map_or(bare.to_owned(), |it| format!("{} = {:?}", it.0, it.1));
                if option.starts_with('!') {
                    format!("not({leaf})")
                } else {
                    leaf
                }
            });
            let all = Vec::from_iter(predicates).join(", ");
            let krate = project.find(path);
            let text =
                format!("#[cfg(all({all}))] compile_error!(\"met {path}\");\nfn main() {{}}");
            std::fs::write(&project.krate(krate).root, text).unwrap();
        }
        let command = words(&scratch, build).unwrap();
        let output = scratch.try_sh(&format!("{command} --keep-going --message-format short"));
        let errors = output.stderr;
        for (path, _) in *build {
            assert!(
                errors.contains(&format!("met {path}")),
                "{command}\n{errors}"
            );
        }
    }
}

#[test]
fn names_the_profile_that_makes_an_exception() {
    let scratch = Scratch::workspace(&[("a", "[dependencies]\nb.path = '../b'"), ("b", "")]);
    scratch.append("Cargo.toml", "[profile]\ndev.package.b.debug-assertions = false\nrelease.package.b.debug-assertions = true");
    for (a, b, expected) in [
        ("debug_assertions", "!debug_assertions", None),
        (
            "!debug_assertions",
            "debug_assertions",
            Some("cargo check -p a --profile release"),
        ),
        (
            "debug_assertions",
            "debug_assertions",
            Some("RUSTFLAGS='-C debug-assertions=on' cargo check -p a"),
        ),
    ] {
        let mut project = scratch.load();
        let cond = cond(&mut project, &[("a", &[a]), ("b", &[b])]);
        let (builds, namer) = project.finish();
        assert_eq!(namer.name(&builds, cond).as_deref(), expected);
    }
}
