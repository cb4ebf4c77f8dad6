//! Which crates, features and targets can be in one build.

use std::collections::BTreeSet;

use crate::project::{Build, ByName, cond};
use crate::support::Scratch;

/// Asks in both orders, and with and without the other questions, because rules are found lazily.
fn check(scratch: &Scratch, cases: &[(bool, Build)]) {
    let mut shared = scratch.load();
    let conds: Vec<_> = cases.iter().map(|it| cond(&mut shared, it.1)).collect();
    let (builds, _) = shared.finish();
    for (&(expected, build), together) in cases.iter().zip(conds) {
        assert_eq!(builds.possible(together), expected, "{build:?}");
        for order in [build.to_vec(), build.iter().rev().copied().collect()] {
            let mut project = scratch.load();
            let alone = cond(&mut project, &order);
            assert_eq!(project.finish().0.possible(alone), expected, "{order:?}");
        }
    }
}

#[test]
fn features_follow_the_manifests_and_are_otherwise_free() {
    let scratch = Scratch::workspace(&[
        (
            "app",
            "[dependencies]
             middle = { path = '../middle', optional = true }
             [target.'cfg(windows)'.dependencies]
             base = { path = '../base', default-features = false, features = ['win'] }
             [dev-dependencies]
             base = { path = '../base', default-features = false, features = ['dev'] }
             [build-dependencies]
             base = { path = '../base', default-features = false, features = ['host'] }
             [features]
             on = ['dep:middle']
             weak = ['middle?/pass']
             strong = ['middle/pass']
             [[bin]]
             name = 'tool'
             required-features = ['on']",
        ),
        (
            "middle",
            "[dependencies]\nbase.path = '../base'\n[features]\npass = ['base/x']",
        ),
        (
            "base",
            "[features]\ndefault = ['std']\nstd = []\nx = []\nwin = []\ndev = []\nhost = []",
        ),
    ]);
    scratch
        .write("app/src/bin/tool.rs", "")
        .write("app/build.rs", "");
    check(
        &scratch,
        &[
            (
                true,
                &[("app", &[]), ("base", &["!feature=std", "feature=x"])],
            ),
            (
                false,
                &[("app", &["feature=on"]), ("base", &["!feature=std"])],
            ),
            (false, &[("app:tool", &[]), ("base", &["!feature=std"])]),
            (
                true,
                &[("app", &["feature=weak"]), ("base", &["!feature=x"])],
            ),
            (
                false,
                &[
                    ("app", &["feature=weak", "feature=on"]),
                    ("base", &["!feature=x"]),
                ],
            ),
            (
                false,
                &[("app", &["feature=strong"]), ("base", &["!feature=x"])],
            ),
            (true, &[("app", &["unix"]), ("base", &["!feature=win"])]),
            (
                false,
                &[("app", &["target_os=windows"]), ("base", &["!feature=win"])],
            ),
            (
                true,
                &[
                    ("app", &["!test"]),
                    ("base", &["!feature=dev", "!feature=host"]),
                ],
            ),
            (false, &[("app", &["test"]), ("base", &["!feature=dev"])]),
            (
                false,
                &[
                    ("app:build-script-build", &[]),
                    ("base", &["!feature=host"]),
                ],
            ),
            (false, &[("app", &["feature=middle"])]),
            (false, &[("app", &["feature=typo"])]),
        ],
    );
    let mut project = scratch.load();
    let app = project.find("app");
    let externs = project.externs(app);
    assert_eq!(
        Vec::from_iter(externs.iter().map(|it| &*it.name)),
        ["base", "middle"]
    );
    let neither = project.with(
        "app",
        &["!test", "!windows", "!feature=on", "!feature=strong"],
    );
    let both = project.with("app", &["test", "feature=strong"]);
    for it in externs.iter() {
        assert!(
            project.builds().implies(neither, !it.cond) && project.builds().implies(both, it.cond)
        );
    }
}

#[test]
fn a_build_is_one_program() {
    let scratch = Scratch::workspace(&[
        ("core", "[dev-dependencies]\nhelper.path = '../helper'"),
        ("helper", "[dependencies]\ncore.path = '../core'"),
        (
            "user",
            "[dependencies]\ncore.path = '../core'\nmacros.path = '../macros'",
        ),
        ("above", "[dependencies]\nhelper.path = '../helper'"),
        (
            "maybe",
            "[dependencies]\ncore = { path = '../core', optional = true }",
        ),
        ("stranger", ""),
        ("macros", "[lib]\nproc-macro = true"),
        ("plugin", "[lib]\ncrate-type = ['cdylib']"),
    ]);
    scratch
        .write("user/src/bin/one.rs", "")
        .write("user/src/bin/two.rs", "");
    scratch
        .write("user/tests/t.rs", "")
        .write("stranger/examples/e.rs", "");
    scratch
        .write("core/build.rs", "")
        .write("core/src/bin/tool.rs", "");
    check(
        &scratch,
        &[
            (true, &[("user", &[]), ("stranger", &[])]),
            (
                true,
                &[("user:one", &["test"]), ("user", &[]), ("stranger", &[])],
            ),
            (false, &[("user:one", &[]), ("user:two", &[])]),
            (false, &[("user:t", &[]), ("stranger:e", &[])]),
            (false, &[("user:t", &["!test"])]),
            (false, &[("user:t", &[]), ("user", &["test"])]),
            (false, &[("user", &["test"]), ("stranger", &["test"])]),
            (true, &[("core", &["test"]), ("stranger", &[])]),
            (false, &[("core", &["test"]), ("user", &[])]),
            (true, &[("core", &["test"]), ("helper", &[])]),
            (false, &[("core", &["test"]), ("above", &[])]),
            (true, &[("core", &["test"]), ("maybe", &[])]),
            (false, &[("core", &["test"]), ("maybe", &["feature=core"])]),
            (false, &[("macros", &[]), ("plugin", &[])]),
            (false, &[("core:build-script-build", &[]), ("core", &[])]),
            (false, &[("core:build-script-build", &[]), ("user", &[])]),
            (true, &[("core:build-script-build", &[]), ("stranger", &[])]),
            (true, &[("core:tool", &[]), ("core", &[])]),
            (false, &[("core:tool", &[]), ("user", &[])]),
            (true, &[("plugin", &[]), ("user", &[])]),
        ],
    );
}

#[test]
fn targets_and_flags() {
    let scratch = Scratch::workspace(&[("a", ""), ("b", ""), ("scripted", "")]);
    scratch.write("scripted/build.rs", "");
    check(
        &scratch,
        &[
            (false, &[("a", &["unix"]), ("b", &["windows"])]),
            (
                false,
                &[(
                    "a",
                    &[
                        "target_os=linux",
                        "!unix",
                        "target_arch=x86_64",
                        "target_env=gnu",
                    ],
                )],
            ),
            (
                false,
                &[("a", &["!target_endian=big", "!target_endian=little"])],
            ),
            (
                false,
                &[("a", &["target_arch=nvptx64", "target_pointer_width=32"])],
            ),
            (true, &[("a", &["target_family=wasm", "unix"])]),
            (
                true,
                &[("a", &["target_arch=spirv", "target_os=vulkan", "!unix"])],
            ),
            (
                false,
                &[
                    ("a", &["target_arch=spirv"]),
                    ("b", &["target_arch=x86_64"]),
                ],
            ),
            (
                false,
                &[("a", &["target_arch=spirv"]), ("b", &["target_arch=metal"])],
            ),
            (false, &[("a", &["target_arch=spirv", "unix", "windows"])]),
            (
                false,
                &[
                    ("a", &["target_feature=avx2"]),
                    ("b", &["target_feature=neon"]),
                ],
            ),
            (
                false,
                &[
                    ("a", &["target_feature=avx2"]),
                    ("b", &["!target_feature=sse2"]),
                ],
            ),
            (
                true,
                &[("a", &["target_feature=avx2", "!target_feature=avx512f"])],
            ),
            (false, &[("a", &["panic=abort"]), ("b", &["panic=unwind"])]),
            (
                true,
                &[("a", &["custom", "key=1", "key=2", "!debug_assertions"])],
            ),
            (false, &[("a", &["custom"]), ("b", &["!custom"])]),
            (true, &[("scripted", &["custom"]), ("b", &["!custom"])]),
            (false, &[("scripted", &["!custom"]), ("b", &["custom"])]),
        ],
    );
}

#[test]
fn what_rustc_prints_for_a_target_is_possible() {
    let scratch = Scratch::workspace(&[("a", "")]);
    let printed: Vec<BTreeSet<String>> = [
        "x86_64-unknown-linux-gnu",
        "x86_64-pc-windows-msvc",
        "aarch64-apple-darwin",
        "nvptx64-nvidia-cuda",
        "thumbv7em-none-eabihf",
        "wasm32-unknown-unknown",
        "s390x-unknown-linux-gnu",
    ]
    .map(|target| {
        scratch
            .sh(&format!("rustc --print cfg --target {target}"))
            .replace('"', "")
    })
    .map(|text| text.lines().map(str::to_owned).collect())
    .into();
    let all: BTreeSet<&String> = printed.iter().flatten().collect();
    for own in &printed {
        let signed = |it: &&String| format!("{}{it}", if own.contains(*it) { "" } else { "!" });
        let options: Vec<String> = all.iter().map(signed).collect();
        check(
            &scratch,
            &[(
                true,
                &[("a", &Vec::from_iter(options.iter().map(|it| &**it)))],
            )],
        );
    }
}

#[test]
fn a_build_script_sets_the_features_that_its_text_allows() {
    let features = "[features]\nhigh = ['low']\nlow = []";
    let names = ["silent", "literal", "computed", "modular"];
    let scratch = Scratch::workspace(&names.map(|it| (it, features)));
    scratch
        .write("silent/build.rs", r#"#[cfg(feature = "found")] println!("cargo:rustc-cfg=other");"#)
        .write("literal/build.rs", r##"println!(r#"cargo::rustc-cfg=feature="found""#); print!("cargo:rustc-cfg=docsrs");"##)
        .write("computed/build.rs", r#"println!("cargo:rustc-cfg=feature=\"{name}\"");"#)
        .write("modular/build.rs", "mod probe;");
    check(
        &scratch,
        &[
            (false, &[("silent", &["feature=found"])]),
            (true, &[("literal", &["feature=found"])]),
            (false, &[("literal", &["feature=typo"])]),
            (true, &[("computed", &["feature=found"])]),
            (true, &[("modular", &["feature=found"])]),
            // Cargo does not follow a feature that a script sets.
            (true, &[("computed", &["feature=high", "!feature=low"])]),
            (false, &[("literal", &["feature=high", "!feature=low"])]),
            (true, &[("literal", &["docsrs"]), ("silent", &["!docsrs"])]),
            (false, &[("literal", &["!docsrs"]), ("silent", &["docsrs"])]),
            (false, &[("computed", &["unix", "windows"])]),
        ],
    );
}

#[test]
fn profiles_make_exceptions_as_in_cargo() {
    let uses = "[dependencies]\nb.path = '../b'\nfar.path = '../outside/far'";
    let scratch = Scratch::workspace(&[("a", uses), ("b", "")]);
    scratch.package("outside/far", "0.1.0", "");
    let names = ["a", "b", "far"];
    for (manifest, config) in [
        ("", ""),
        ("[profile.dev.package.b]\ndebug-assertions = false", ""),
        ("[profile.dev.package.b]\ndebug-assertions = true", ""),
        (
            "[profile.release.package]\n'*'.debug-assertions = true\n'b@0.1'.debug-assertions = true",
            "",
        ),
        (
            "[profile.dev.package]\n'*'.debug-assertions = false\nb.debug-assertions = false",
            "profile.dev.package.b.debug-assertions = true\n\
             profile.own = { inherits = 'test', package.a.debug-assertions = false }",
        ),
    ] {
        scratch.write(
            "Cargo.toml",
            format!("[workspace]\nmembers = ['a', 'b']\nexclude = ['outside']\n{manifest}"),
        );
        scratch.write(".cargo/config.toml", config);
        // `RUSTFLAGS` can make the flag the same everywhere.
        let mut by_cargo = BTreeSet::from([[true; 3], [false; 3]]);
        for profile in ["dev", "release", "own"]
            .into_iter()
            .filter(|it| *it != "own" || config.contains(it))
        {
            let graph = scratch.sh(&format!("RUSTC_BOOTSTRAP=1 cargo build -p a --profile {profile} -Zunstable-options --unit-graph"));
            let graph: serde_json::Value = serde_json::from_str(&graph).unwrap();
            by_cargo.insert(names.map(|name| {
                let mut units = graph["units"].as_array().unwrap().iter();
                units.find(|it| it["target"]["name"] == name).unwrap()["profile"]["debug_assertions"] == true
            }));
        }
        for bits in 0..8 {
            let states = [0, 1, 2].map(|it| bits >> it & 1 == 1);
            let options = states.map(|is_on| {
                [if is_on {
                    "debug_assertions"
                } else {
                    "!debug_assertions"
                }]
            });
            let build = [0, 1, 2].map(|it| (names[it], &options[it][..]));
            check(&scratch, &[(by_cargo.contains(&states), &build)]);
        }
    }
}
