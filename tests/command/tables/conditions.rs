//! The conditions in cells, and the flags that ask about one build.

use serde_json::Value;

use crate::support::Scratch;
use crate::workspace;

/// One device, with an override of `sqrt` under `cfg`.
fn under(cfg: &str) -> Scratch {
    workspace(&format!(
        "//- gpu/Cargo.toml
[package]
name = 'gpu'
edition = '2024'
[dependencies]
kernels.path = '../kernels'
[features]
default = ['std']
std = []
fast = ['simd', 'kernels/b']
simd = []
//- gpu/src/lib.rs
use kernels::*;
#[overlay_table(Math)] pub struct Gpu;
#[overlay_stack(tables(Gpu), implements(Math))] pub struct Device;
#[cfg({cfg})] #[device_override(table = Gpu)] fn sqrt(x: f32) -> f32 {{ x }}"
    ))
}

/// Each winner of `sqrt`, such as `override if gpu/fast`.
fn winners(scratch: &Scratch, flags: &[&str]) -> Vec<String> {
    let arguments = [&["tables", "--format=json", "--function=sqrt"], flags].concat();
    let document: Value = serde_json::from_str(&scratch.lint(&arguments).expect(0).stdout).unwrap();
    let outcomes = document["functions"][0]["outcomes"]
        .as_array()
        .unwrap()
        .iter();
    let winners = outcomes.map(|it| {
        let build = it["winner"]["build"].as_str().map(|it| format!(" if {it}"));
        it["winner"]["kind"].as_str().unwrap().to_owned() + &build.unwrap_or_default()
    });
    winners.collect()
}

#[test]
fn a_cell_has_the_whole_condition_and_no_more() {
    for (cfg, wins, loses) in [
        (
            r#"any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")"#,
            "x86 or x86_64 or aarch64",
            "not x86 and not x86_64 and not aarch64",
        ),
        (
            r#"all(feature = "std", any(unix, not(test)))"#,
            "gpu/std and (unix or not test)",
            "(test and not unix) or not gpu/std",
        ),
        (
            r#"all(feature = "simd", feature = "fast")"#,
            "gpu/fast",
            "not gpu/fast",
        ),
        (
            r#"any(feature = "simd", feature = "fast")"#,
            "gpu/simd",
            "not gpu/simd",
        ),
        (
            r#"all(target_os = "linux", not(windows))"#,
            "linux",
            "not linux",
        ),
        (r#"target_arch = "spirv""#, "spirv", "not spirv"),
    ] {
        let expected = [format!("override if {wins}"), format!("base if {loses}")];
        assert_eq!(winners(&under(cfg), &[]), expected);
    }
}

#[test]
fn a_chosen_build_settles_what_it_mentions() {
    let scratch = under(r#"all(feature = "simd", feature = "std", not(windows))"#);
    let (linux, windows) = (
        "--target=x86_64-unknown-linux-gnu",
        "--target=x86_64-pc-windows-msvc",
    );
    let cases: &[(&[&str], &str)] = &[
        (&[windows], "base"),
        (&[linux], "override if gpu/simd and gpu/std"),
        (&["--features=fast"], "override if not windows"),
        (&["--features=gpu/fast", linux], "override"),
        (&["--features=fast", "--no-default-features"], "base"),
        (
            &["-F", "std simd", "--no-default-features", linux],
            "override",
        ),
        (&["--features="], "base"),
        (&["--all-features", linux], "override"),
    ];
    for (flags, first) in cases {
        assert_eq!(winners(&scratch, flags)[0], *first, "{flags:?}");
    }
    let spirv = under(r#"target_arch = "spirv""#);
    assert_eq!(
        winners(&spirv, &["--target=spirv-unknown-vulkan1.2"]),
        ["override"]
    );
    assert_eq!(winners(&spirv, &[linux]), ["base"]);
}

#[test]
fn a_build_that_does_not_exist_is_an_error() {
    let scratch = under("unix");
    for (flag, words) in [
        ("--features=fats", "did you mean `fast`?"),
        (
            "--target=aarch64-aple-darwin",
            "did you mean `aarch64-apple-darwin`?",
        ),
        ("--julia=1.11", "is for Julia packages"),
    ] {
        scratch.lint(&["tables", flag]).expect(2).says(words);
    }
}

#[test]
fn a_long_chain_does_not_repeat_the_conditions_above() {
    let bytes = |arms: usize| {
        let arm = |it| {
            format!(
                "x{it} => {{ #[device_override(table = Gpu)] fn sqrt(x: f32) -> f32 {{ x }} }}\n"
            )
        };
        let scratch = under("any()");
        let arms = String::from_iter((0..arms).map(arm));
        scratch.append(
            "gpu/src/lib.rs",
            &format!("cfg_select! {{ {arms} _ => {{}} }}"),
        );
        let all = winners(&scratch, &[]);
        assert_eq!(all[..2], ["override if x0", "override if otherwise, if x1"]);
        assert_eq!(all.last().unwrap(), "base if otherwise");
        all.concat().len()
    };
    assert!(bytes(100) < bytes(50) * 21 / 10);
}

#[test]
fn a_long_chain_leaves_out_the_cases_that_earlier_ones_cover() {
    let conditions = [
        "a",
        "b",
        "any(a, b)",
        "all(c, not(a))",
        "c",
        "d",
        "any(d, e)",
        "not(e)",
        "f",
    ];
    let arms = conditions.map(|it| {
        format!("{it} => {{ #[device_override(table = Gpu)] fn sqrt(x: f32) -> f32 {{ x }} }}\n")
    });
    let scratch = under("any()");
    scratch.append(
        "gpu/src/lib.rs",
        &format!("cfg_select! {{ {} }}", arms.concat()),
    );
    let later = ["b", "c", "d", "e"].map(|it| format!("override if otherwise, if {it}"));
    let all = winners(&scratch, &[]);
    assert_eq!(all[0], "override if a");
    assert_eq!(all[1..5], later);
    assert_eq!(all[5..], ["override if otherwise"]);
}

#[test]
fn far_down_a_chain_that_may_end_anywhere_a_step_says_if_reached() {
    let mut source = String::from("//- gpu/src/lib.rs\nuse kernels::*;\n");
    for n in 0..10 {
        let (cfg, body) = match n {
            0 => (String::new(), "Next::sqrt(x)"),
            _ => (format!("#[cfg(x{n})]"), "x"),
        };
        source += &format!(
            "#[overlay_table(Math)] pub struct T{n};
             {cfg} #[device_override(table = T{n})] fn sqrt(x: f32) -> f32 {{ {body} }}\n"
        );
    }
    let tables = String::from_iter((0..10).map(|n| format!("T{n},")));
    source += &format!("#[overlay_stack(tables({tables}), implements(Math))] pub struct Device;");
    (workspace(&source).lint(&["tables", "--function=sqrt"]))
        .says("[x2 and not x1]")
        .says("[x9, if reached]")
        .says("[x9, if not reached]");
}

#[test]
fn a_stack_that_some_builds_lack_says_which_have_it() {
    let scratch = under(r#"target_arch = "aarch64""#);
    let neon = r#"#[cfg(target_arch = "aarch64")]
        #[overlay_stack(tables(Gpu), implements(Math))] pub struct Neon;"#;
    scratch.append("gpu/src/lib.rs", neon);
    let on = |flag| scratch.lint(&["tables", flag]).expect(0);
    on("--full").says("Device: Gpu, base\nNeon [aarch64]: Gpu, base\n");
    on("--format=json").says(r#""kind":"stack","build":"aarch64""#);
    on("--format=markdown").says(r"| Device | Neon \[aarch64\] |");
    on("--function=sqrt").says("sqrt on gpu::Neon [aarch64]\n");
    (scratch.lint(&["tables", "--stack=Neon", "--target=x86_64-apple-darwin"]))
        .says("none of these stacks");
    on("--target=aarch64-apple-darwin").says("Neon: Gpu, base");
    assert!(!on("--target=x86_64-apple-darwin").stdout.contains("Neon"));
}
