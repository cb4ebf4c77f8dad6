//! Odd and hostile input: each is refused or read, and never hides the collision beside it.

use std::fs;

use crate::harness::{check, check_after, lint_after};

const COLLISION: &str = "
mod odd;
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
//- app/src/odd.rs
use kernels::*;
";

/// `text` is one line, and gets a finding that has `reason`.
#[track_caller]
fn refused(text: &str, reason: &str) {
    let found = check(&format!("{COLLISION}{text} //~ unchecked\n"));
    assert!(
        found.iter().any(|it| it.text.contains(reason)),
        "{:?}",
        Vec::from_iter(found.iter().map(|it| &it.text))
    );
}

fn with_body(body: &str) -> String {
    format!("#[device_override(table = Family)] fn sin(x: f32) -> f32 {{ {body} }}")
}

/// Each way to make a syntax tree `depth` deep without brackets.
fn chains(depth: usize) -> Vec<String> {
    let chain = |start: &str, link: &str, end: &str| format!("{start}{}{end}", link.repeat(depth));
    vec![
        chain("x", " + x", ""),
        chain("", "-", "x"),
        chain("x", ".a", ""),
        chain("x", "()", ""),
        chain("x", " as u8", ""),
        chain("", "x = ", "x"),
        chain("", "return ", "x"),
        chain("", "|a, b| ", "x"),
        chain("", "if x {} else ", "{}"),
        chain("let _: ", "&", "u8;"),
        chain("let _: ", "fn() -> ", "u8;"),
        chain("let ", "a @ ", "_;"),
        chain("let _: ", "A<u8, ", &format!("u8{};", ">".repeat(depth))),
    ]
}

#[test]
fn long_expressions_below_the_limit_are_read() {
    for body in chains(3000) {
        check(&format!("{COLLISION}{}", with_body(&body)));
    }
    let nested = format!("{}x{}", "({".repeat(125), "})".repeat(125));
    check(&format!("{COLLISION}{}", with_body(&nested)));
    check(&format!(
        "{COLLISION}{}",
        with_body(&format!("[{}]", "-1, ".repeat(30_000)))
    ));
}

#[test]
fn longer_ones_are_refused() {
    for body in chains(20_000) {
        refused(&with_body(&body), "limit of 16384");
    }
}

#[test]
fn deep_brackets_are_refused() {
    refused(
        &with_body(&format!("{}x{}", "(".repeat(100_000), ")".repeat(100_000))),
        "limit of 256",
    );
    refused(
        &format!(
            "{}{}{}",
            "mod a {".repeat(1000),
            with_body("x"),
            "}".repeat(1000)
        ),
        "limit of 256",
    );
}

#[test]
fn runaway_macros_are_refused() {
    let item = with_body("x");
    refused(
        &format!("macro_rules! m {{ () => {{ {item} m!(); }} }} m!();"),
        "limit of 1024",
    );
    refused(
        &format!("macro_rules! m {{ ($($t:tt)*) => {{ m!($($t)* $($t)*); }} }} m!({item});"),
        "limit of 32 MiB",
    );
    refused(
        &format!("macro_rules! m {{ () => {{ {item} m!(); m!(); }} }} m!();"),
        "limit of",
    );
    let ambiguous = "$($($a:tt)*)* $($($b:tt)*)* end";
    refused(
        &format!(
            "macro_rules! m {{ ({ambiguous}) => {{ {item} }} }} m!({});",
            "x ".repeat(200)
        ),
        "limit of",
    );
    refused(
        &format!(
            "macro_rules! m {{ () => {{ m!() + m!() }} }} {}",
            with_body("m!()")
        ),
        "limit of",
    );
}

#[test]
fn cycles_of_files_are_refused() {
    refused("#[path = \"odd.rs\"] mod again;", "leads back to itself");
    refused("include!(\"odd.rs\");", "leads back to itself");
}

#[test]
fn files_that_double_at_each_level_are_refused() {
    let mut workspace = format!("{COLLISION}include!(\"f0.rs\");\n");
    for level in 0..40 {
        let next = level + 1;
        workspace += &format!(
            "//- app/src/f{level}.rs\ninclude!(\"f{next}.rs\"); include!(\"f{next}.rs\");\n"
        );
    }
    let found = lint_after(&(workspace + "//- app/src/f40.rs\n// empty\n"), |_| {}).unwrap();
    assert!(
        found
            .iter()
            .any(|it| it.text.contains("times that a crate reads one file"))
    );
    assert!(
        found
            .iter()
            .any(|it| it.lint.name() == "overwritten-override")
    );
}

#[test]
fn aliases_that_double_or_loop_are_cut_short() {
    let aliases: String = (0..60)
        .map(|level| format!("type T{} = (T{level}, T{level});", level + 1))
        .collect();
    let uses = "#[device_override(table = Family, of = Pow<T60>)] fn pow(x: T60) -> Loop { x }";
    check(&format!(
        "{COLLISION}type T0 = u8; type Loop = Loop; {aliases} {uses}"
    ));
}

#[test]
fn long_import_chains_and_dense_globs_are_resolved() {
    let chain: String = (0..5000)
        .map(|link| format!("use T{link} as T{};", link + 1))
        .collect();
    let globs: String = (0..40)
        .map(|module| format!("pub use crate::odd::m{module}::*;"))
        .collect();
    let modules: String = (0..40)
        .map(|module| format!("pub mod m{module} {{ {globs} }}"))
        .collect();
    let uses = "#[device_override(table = T5000)] fn sqrt(x: f32) -> f32 { x } //~ overwritten";
    check(&format!(
        "{COLLISION}use Family as T0; {chain} {modules} use m0::*; {uses}"
    ));
}

#[test]
fn text_that_is_not_utf8_is_reported() {
    let workspace = COLLISION.replacen("mod odd;", "mod odd; //~ unchecked", 1);
    let found = check_after(&workspace, |root| {
        fs::write(root.join("app/src/odd.rs"), b"// caf\xe9\n").unwrap()
    });
    assert!(found.iter().any(|it| it.text.contains("not UTF-8")));
}

#[test]
fn a_file_that_cannot_be_read_is_an_error() {
    let result = lint_after(COLLISION, |root| {
        fs::remove_file(root.join("app/src/odd.rs")).unwrap();
        fs::create_dir(root.join("app/src/odd.rs")).unwrap();
    });
    assert!(result.err().unwrap().to_string().contains("odd.rs"));
}

#[test]
fn files_as_people_save_them() {
    let spaced = "#\t[\u{200e}device_override /* ü */ (\r\n table=Family , ) ]\r\nfn\u{85}sqrt(é: f32) -> f32 { é }";
    for start in [
        "\u{feff}",
        "#!/usr/bin/env run\r\n",
        "\u{feff}#![allow(unused)]",
    ] {
        let workspace = format!("{COLLISION}{spaced} //~ overwritten\r\n");
        check(&workspace.replace("odd.rs\n", &format!("odd.rs\n{start}")));
    }
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_their_loops_end() {
    let workspace = format!(
        "{COLLISION}mod linked;\n//- app/src/real/mod.rs\n{}\n",
        with_body("x").replace("#[", "use kernels::*; #[")
    );
    check_after(&workspace, |root| {
        fs::create_dir(root.join("app/src/odd")).unwrap();
        std::os::unix::fs::symlink("../real", root.join("app/src/odd/linked")).unwrap();
        std::os::unix::fs::symlink("..", root.join("app/src/odd/loop")).unwrap();
    });
}

#[test]
fn stacks_that_double_at_each_level_stay_small() {
    let stack = |level: usize, cfg: &str| {
        let below = level - 1;
        format!(
            "#[cfg({cfg})] #[overlay_stack(tables(T{level}, S{below}), implements(Math))] struct S{level};"
        )
    };
    let level = |level| {
        format!(
            "#[overlay_table(Math)] struct T{level}; {} {}",
            stack(level, &format!("f{level}")),
            stack(level, &format!("not(f{level})"))
        )
    };
    let levels: String = (1..30).map(level).collect();
    check(&format!(
        "{COLLISION}//- other/src/lib.rs\nuse kernels::{{*, Family as S0}}; {levels}"
    ));
}

#[test]
fn a_pattern_that_matches_nothing_for_ever_is_refused() {
    let call = format!(
        "macro_rules! m {{ ($($($($a:ident)*)*)* ;) => {{ {} }} }} m!({});",
        with_body("x"),
        "x ".repeat(60)
    );
    refused(&call, "limit of");
}
