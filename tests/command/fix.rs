use std::fs;

use crate::support::{Scratch, command};
use crate::{COLLISION, workspace};

const FIX: &[&str] = &["--fix", "--allow-no-vcs"];

/// A back-end in the crate `name` whose `sqrt`, in the family's table, returns `value`.
fn back_end(name: &str, value: u32) -> String {
    format!(
        "
//- {name}/src/lib.rs
use kernels::*;
#[overlay_table(Math, Pow)] pub struct Own;
#[overlay_stack(tables(Own, Family), implements(Math))] pub struct Device;
#[device_override(table = Family)] fn sqrt(_: f32) -> f32 {{ {value}.0 }}
"
    )
}

#[test]
fn colliding_back_ends_build_and_each_runs_its_own_afterwards() {
    let app = "//- app/src/main.rs
        use kernels::Math;
        fn main() { println!(\"{:?}\", [x::Device::sqrt(0.0), y::Device::sqrt(0.0), y::Device::sin(0.0)]); }";
    let nested = "mod inner {
        use kernels::{Math, device_override};
        #[device_override(table = kernels::Family)]
        mod all { fn sin(_: f32) -> f32 { 3.0 } }
    }\n";
    let scratch = workspace(&format!(
        "{}{}{nested}{app}",
        back_end("x", 1),
        back_end("y", 2)
    ));
    scratch.lint(&[]).expect(1);
    scratch
        .lint(FIX)
        .expect(0)
        .says("Fixed y/src/lib.rs (2 findings)")
        .says("no findings");
    assert_eq!(
        scratch.cargo(&["run", "--quiet"]).expect(0).stdout,
        "[1.0, 2.0, 3.0]\n"
    );
}

#[track_caller]
fn assert_stays(source: &str) {
    let scratch = workspace(source);
    let before = scratch.read("x/src/lib.rs");
    let output = scratch.lint(FIX).says("[foreign-table]");
    assert_eq!(scratch.read("x/src/lib.rs"), before, "{}", output.stderr);
}

#[test]
fn a_move_that_could_change_what_runs_is_not_made() {
    let plain = back_end("x", 1);
    let stack = |tables| {
        format!("#[overlay_stack(tables({tables}), implements(Math))] pub struct Other;\n")
    };
    let other_table = "#[overlay_table(Math)] pub struct Second;\n";
    let sqrt = |table| {
        format!("#[device_override(table = {table})] fn sqrt(x: f32) -> f32 {{ Next::sqrt(x) }}\n")
    };
    for source in [
        plain.replace("Own, Family", "Family, Own"),
        plain.replace("Own, Family", "Family"),
        plain.replace("(Math, Pow)", "(Pow)"),
        plain.clone() + &stack("Family"),
        plain.clone() + &stack("Own"),
        plain.clone() + &sqrt("Own"),
        plain.replace("Own, Family", "Own, Second, Family") + other_table,
        plain.replace("Own, Family", "Own, low::Low, Family")
            + "//- low/src/lib.rs\nuse kernels::*;\n#[overlay_table(Math)] pub struct Low;\n"
            + &sqrt("Low"),
        plain.clone() + "//- app/src/lib.rs\nuse {kernels::*, x::Own};\n" + &stack("Family"),
        plain
            .replace("#[overlay_table", "#[cfg(unix)] #[overlay_table")
            .replace("#[overlay_stack", "#[cfg(unix)] #[overlay_stack"),
        plain.replace("(Math, Pow)", "(Math, Root)")
            + "#[overridable] pub trait Root { fn sqrt(); }",
        plain.clone() + "include!(concat!(env!(\"OUT_DIR\"), \"/more.rs\"));",
        plain.replace(
            "#[device_override",
            "macro_rules! m { () => { #[device_override",
        ) + "} } m!();",
    ] {
        assert_stays(&source);
    }
}

#[test]
fn a_stack_in_a_doctest_keeps_the_overrides_that_it_may_see_in_place() {
    let stack =
        "#[kernels::overlay_stack(tables(kernels::Family), implements(kernels::Math))] struct D;";
    for doctest in [
        format!("/// ```\n/// {stack}\n/// ```\npub struct A;"),
        format!("/** ```\n{stack}\n``` */\npub struct A;"),
        format!("/// Like this:\n///\n///     {stack}\npub struct A;"),
        format!("#[doc = include_str!(\"../a.md\")] pub struct A;\n//- x/a.md\n```\n{stack}\n```"),
    ] {
        assert_stays(&(back_end("x", 1) + &doctest));
    }
    // Neither prose nor a dependency's doctest can load the back-end.
    let prose = "/// See `overlay_stack`.\npub use low::A;\n";
    let below = format!("//- low/src/lib.rs\n/// ```\n/// {stack}\n/// ```\npub struct A;");
    let scratch = workspace(&(back_end("x", 1) + prose + &below));
    scratch.lint(FIX).expect(0).says("Fixed x/src/lib.rs");
}

/// A back-end that denies warnings, with `module` as its module `roots`.
fn strict(module: &str) -> Scratch {
    workspace(&format!(
        "//- x/src/lib.rs
#![deny(warnings)]
#[kernels::overlay_table(kernels::Math)] pub struct Own;
#[kernels::overlay_stack(tables(Own, kernels::Family), implements(kernels::Math))] pub struct Device;
mod roots;
//- x/src/roots.rs
{module}"
    ))
}

fn sqrt_in(table: &str) -> String {
    format!(
        "#[kernels::device_override(table = {table}, of = kernels::Math)] fn sqrt(x: f32) -> f32 {{ x }}\n"
    )
}

#[test]
fn an_import_that_a_fix_leaves_unused_goes_with_it() {
    let (before, after) = (sqrt_in("Family"), sqrt_in("crate::Own"));
    let implied = |text: &str| text.replace(", of = kernels::Math", "");
    let hiding = "use kernels::Family as Low;\n".to_owned() + &sqrt_in("crate::Own, hides(Low)");
    for (before, after) in [
        (format!("use kernels::Family;\n{before}"), after.clone()),
        (
            implied(&format!("use kernels::{{Family, Math}}; // why\n{before}")),
            implied(&format!("use kernels::{{Math}}; // why\n{after}")),
        ),
        (
            format!("mod a {{ pub(super) use kernels::Family; }}\nuse a::Family;\n{before}"),
            format!("mod a {{  }}\n{after}"),
        ),
        (
            implied(&format!("use kernels::*;\n{before}")),
            implied(&format!("use kernels::*;\n{after}")),
        ),
        (hiding, after.clone()),
    ] {
        let scratch = strict(&before);
        scratch.lint(FIX).expect(0).says("no findings");
        assert_eq!(scratch.read("x/src/roots.rs"), after);
        scratch.cargo(&["check"]).expect(0);
    }
}

#[test]
fn an_impl_moves_as_a_function_does() {
    let source = |import: &str, table: &str| {
        format!(
            "{import}#[kernels::device_override(table = {table})]
             impl kernels::Math for crate::Device {{ fn sqrt(x: f32) -> f32 {{ -x }} }}\n"
        )
    };
    let scratch = strict(&source("use kernels::Family;\n", "Family"));
    scratch.lint(FIX).expect(0).says("no findings");
    assert_eq!(scratch.read("x/src/roots.rs"), source("", "crate::Own"));
    scratch.cargo(&["check"]).expect(0);
}

/// The fix is not made, the reason is given, and neither that run nor the next offers it.
#[track_caller]
fn assert_declined(scratch: &Scratch, reason: &str) {
    scratch.commit();
    for output in [
        scratch.lint(&["--fix"]).says("did not fix").says(reason),
        scratch.lint(&[]),
    ] {
        assert!(!output.stderr.contains("can fix"), "{}", output.stderr);
    }
    assert!(
        !scratch
            .lint(&["--message-format=json"])
            .stdout
            .contains("MachineApplicable")
    );
    assert_eq!(scratch.sh("git diff"), "");
}

#[test]
fn a_fix_after_which_an_import_may_be_unused_is_declined() {
    let sqrt = sqrt_in("Family");
    for module in [
        format!("use kernels::*;\n{sqrt}"),
        // Each comment would be left with no item to document.
        format!("{sqrt}/// Ours.\n// More.\n\nuse kernels::Family;"),
        format!("{sqrt}#[cfg(all())] /** Ours. */ use kernels::Family;"),
        format!("use kernels::Family;\n/// Unlike [`Family`].\npub fn f() {{}}\n{sqrt}"),
        format!("use kernels::Family;\n#[cfg(test)] pub type Alias = Family;\n{sqrt}"),
        format!(
            "use kernels::Family;\n{sqrt}#[cfg(unix)]\n\
             #[kernels::overlay_stack(tables(crate::Own, Family), implements(kernels::Math))] struct Other;"
        ),
    ] {
        assert_declined(&strict(&module), "import unused");
    }
}

#[test]
fn the_new_table_is_named_so_that_it_can_mean_nothing_else() {
    let other = "#[overlay_table(Math)] pub struct Own;";
    let scratch = workspace(&back_end("x", 1).replace(
        "#[device_override(table = Family)] fn sqrt(_: f32) -> f32 { 1.0 }",
        &format!(
            "pub mod other {{ use kernels::*; {other} pub fn f() {{}} }}
             mod globs {{ use {{super::*, crate::other::*}};
                 #[device_override(table = kernels::Family)] fn sqrt(x: f32) -> f32 {{ f(); x }} }}
             #[device_override(table = Family)]
             mod inside {{ pub struct Own; fn sin(x: f32) -> f32 {{ x }} }}"
        ),
    ));
    scratch.lint(FIX).expect(0);
    assert_eq!(
        scratch
            .read("x/src/lib.rs")
            .matches("table = crate::Own")
            .count(),
        2
    );
    scratch.cargo(&["check"]).expect(0);
}

#[test]
fn a_fix_that_fails_its_trial_does_not_hold_back_the_others() {
    let renamed = back_end("x", 1)
        .replace("use kernels::*;", "use kernels::{Math as Ops, *};")
        .replace("(Math, Pow)", "(Ops)")
        + "mod roots { use kernels::{Math, device_override};
           #[device_override(table = kernels::Family)] fn sin(x: f32) -> f32 { x } }";
    let scratch = workspace(&renamed);
    scratch
        .lint(FIX)
        .expect(0)
        .says("Fixed x/src/lib.rs (1 finding)");
    assert_declined(&scratch, "would not be valid");
    scratch.cargo(&["check"]).expect(0);
}

#[test]
fn nothing_is_fixed_that_unread_code_anywhere_could_depend_on() {
    let app = "//- app/src/lib.rs\nuse x::*;\ninclude!(concat!(env!(\"OUT_DIR\"), \"/stack.rs\"));";
    let hiding = back_end("x", 1).replace("= Family", "= Own, hides(Family)");
    for source in [back_end("x", 1), hiding] {
        assert_declined(
            &workspace(&(source + app)),
            "`app` has code that was not read",
        );
    }
}

#[test]
fn a_hides_that_alone_loads_a_crate_stays() {
    // Its symbols, or its overrides, would be lost.
    let plugin = "//- plugin/src/lib.rs\nuse kernels::*;\n#[overlay_table(Math)] pub struct Extra;";
    let hiding = |table: &str, more: &str| {
        let source = back_end("x", 1).replace("= Family", &format!("= Own, hides({table})"));
        workspace(&format!("{source}{more}\n{plugin}"))
    };
    for scratch in [
        hiding("plugin::Extra", ""),
        hiding("Extra", "use plugin::Extra;"),
    ] {
        assert_declined(&scratch, "the last mention of a crate");
    }
    for more in [
        "use plugin as _;",
        "#[overlay_stack(tables(Own, plugin::Extra))] pub struct Other;",
    ] {
        hiding("plugin::Extra", more)
            .lint(FIX)
            .says("Fixed x/src/lib.rs");
    }
}

#[cfg(unix)]
#[test]
fn a_file_with_two_names_stays_one_file_and_is_judged_under_both() {
    let scratch = workspace(&back_end("x", 1));
    scratch.sh("ln x/src/lib.rs copy.txt");
    scratch.lint(FIX).expect(0).says("Fixed");
    scratch.sh("test x/src/lib.rs -ef copy.txt && grep -q '= Own' copy.txt && test $(ls -A x/src) = lib.rs");

    // `y` shares the file, and has no table to move it to.
    let scratch = strict(&sqrt_in("kernels::Family"));
    scratch.sh(
        "mkdir -p y/src && sed \"s/'x'/'y'/\" x/Cargo.toml > y/Cargo.toml && echo 'mod roots;' > y/src/lib.rs
         ln x/src/roots.rs y/src/roots.rs && sed -i.old 's/\"x\"/\"x\", \"y\"/' Cargo.toml",
    );
    assert_declined(&scratch, "a new `invalid-declaration` finding");
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_workspace_is_not_offered() {
    let outside = Scratch::empty();
    outside.write("roots.rs", sqrt_in("kernels::Family"));
    let scratch = strict("");
    scratch.sh(&format!(
        "ln -sf {:?} x/src/roots.rs",
        outside.path("roots.rs")
    ));
    assert_declined(&scratch, "outside the selected members");
    assert_eq!(outside.read("roots.rs"), sqrt_in("kernels::Family"));
}

#[test]
fn a_general_override_is_not_lifted_over_a_specific_one() {
    let general = "#[device_override(table = Family, of = Pow<T>)] fn pow<T>(x: T) -> T { x }";
    let specific = "#[device_override(table = Family, of = Pow<u8>)] fn pow(x: u8) -> u8 { x }";
    let source = back_end("x", 1).replace(
        "#[device_override(table = Family)] fn sqrt(_: f32) -> f32 { 1.0 }",
        general,
    );
    assert_stays(&format!(
        "{source}//- quirks/src/lib.rs\nuse kernels::*;\n{specific}"
    ));
}

#[test]
fn overrides_under_one_attribute_move_together_or_not_at_all() {
    let source =
        back_end("x", 1).replace("] fn sqrt", "] mod m { fn sin(x: f32) -> f32 { x } fn sqrt");
    assert_stays(
        &(source + "} #[device_override(table = Own)] fn sin(x: f32) -> f32 { Next::sin(x) }"),
    );
}

#[test]
fn only_the_unused_entries_go_and_a_second_run_changes_nothing() {
    let source = |high: &str, stack: &str| {
        format!(
            "\u{feff}use kernels::*;\r\n#[overlay_table(Math)] pub struct A;\r\n#[overlay_table(Math)] pub struct B;\r\n\
             #[device_override({high})]\r\nfn sin(x:f32)->f32{{x}} // é\r\n\
             #[device_override(table = B)] fn sin(x: f32) -> f32 {{ x }}\r\n\
             #[overlay_stack(tables(A, B), implements(Math){stack})] pub struct D;"
        )
    };
    let scratch = workspace("//- x/src/lib.rs\nuse kernels::*;");
    let cases = [
        (
            "allow(dead_override), hides(B, Family), table = A",
            "hides(B), table = A",
        ),
        (
            "table = A, allow(hidden_override, dead_override, foreign_table), hides(Family)",
            "table = A, allow(hidden_override)",
        ),
        (
            "\r\n\ttable = A, // why\r\n\thides(Family, /* keep */ B),\r\n\tallow(\r\n\t\tdead_override,\r\n\t),\r\n",
            "\r\n\ttable = A, // why\r\n\thides(/* keep */ B),\r\n",
        ),
    ];
    for (before, after) in cases {
        scratch.write(
            "x/src/lib.rs",
            source(before, ", allow(missing_override, unsupported_type)"),
        );
        scratch.lint(FIX).expect(0).says("no findings");
        assert_eq!(scratch.read("x/src/lib.rs"), source(after, ""));
        assert!(!scratch.lint(FIX).stderr.contains("Fixed"));
        scratch.cargo(&["check"]).expect(0);
    }
}

#[test]
fn an_allow_that_a_move_makes_useless_goes_in_the_same_run() {
    let allowed = back_end("x", 1).replace("= Family", "= Family, allow(overwritten_override)");
    let scratch = workspace(&(allowed + &back_end("y", 2)));
    scratch.lint(FIX).expect(0).says("no findings");
    assert!(scratch.read("x/src/lib.rs").contains("(table = Own)]"));
}

#[test]
fn guesses_allowed_lints_and_other_members_are_left_alone() {
    let guess = "#[device_override(table = Own)] fn sinf(x: f32) -> f32 { x }\n";
    let scratch = workspace(&(back_end("x", 1) + guess + &back_end("y", 2)));
    let before = [scratch.read("x/src/lib.rs"), scratch.read("y/src/lib.rs")];
    scratch.lint(&[FIX, &["-A", "foreign-table"]].concat());
    assert_eq!(scratch.read("x/src/lib.rs"), before[0]);
    scratch.lint(&[FIX, &["-p", "x"]].concat()).expect(1);
    assert_eq!(
        scratch.read("x/src/lib.rs"),
        before[0].replace("= Family", "= Own")
    );
    assert_eq!(scratch.read("y/src/lib.rs"), before[1]);
}

#[test]
fn a_file_outside_the_workspace_is_never_changed() {
    let source = "use kernels::*;\n#[device_override(table = Family, allow(dead_override))] fn sin(x: f32) -> f32 { x }\n";
    let outside = Scratch::new(&format!("//- far.rs\n{source}"));
    let path = outside.root.join("far.rs");
    let scratch = workspace(&format!(
        "//- x/src/lib.rs\nuse kernels::*;\n#[path = {path:?}] mod far;"
    ));
    let output = scratch.lint(FIX).says("[unused-allow]");
    assert_eq!(outside.read("far.rs"), source);
    assert!(!output.stderr.contains("can fix"), "{}", output.stderr);
}

#[test]
fn uncommitted_work_is_refused_as_cargo_fix_refuses_it() {
    let scratch = workspace(COLLISION);
    let before = scratch.read("metal/src/lib.rs");
    scratch.lint(&["--fix"]).expect(2).says("--allow-no-vcs");
    scratch.commit();
    scratch.write("pocl/src/lib.rs", "");
    scratch
        .lint(&["--fix"])
        .expect(2)
        .says("pocl/src/lib.rs (dirty)")
        .says("--allow-dirty");
    scratch.lint(&["--fix", "--allow-staged"]).expect(2);
    scratch.git(&["add", "--all"]);
    scratch
        .lint(&["--fix"])
        .expect(2)
        .says("pocl/src/lib.rs (staged)");
    assert_eq!(scratch.read("metal/src/lib.rs"), before);
    for flag in ["--allow-staged", "--allow-dirty"] {
        scratch.write("metal/src/lib.rs", &before);
        scratch
            .lint(&["--fix", flag])
            .expect(0)
            .says("Fixed metal/src/lib.rs");
    }
    // With nothing left to change there is nothing to refuse.
    scratch.lint(&["--fix"]).expect(0);
    scratch.write("metal/src/lib.rs", &before);
    scratch.commit();
    scratch.lint(&["--fix"]).expect(0).says("Fixed");
}

#[test]
fn a_workspace_that_git_ignores_is_not_under_version_control() {
    let scratch = workspace(&format!("{COLLISION}//- .gitignore\nmetal/src/"));
    scratch.commit();
    scratch
        .lint(&["--fix"])
        .expect(2)
        .says("git ignores `metal/src/lib.rs`");
}

#[cfg(unix)]
#[test]
fn links_and_permissions_stay_and_a_read_only_file_stops_every_change() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = workspace(&(back_end("x", 1) + &back_end("y", 2)));
    let (link, real) = (
        scratch.root.join("y/src/lib.rs"),
        scratch.root.join("y/real.txt"),
    );
    fs::rename(&link, &real).unwrap();
    symlink(&real, &link).unwrap();
    fs::set_permissions(&real, PermissionsExt::from_mode(0o440)).unwrap();
    scratch.lint(FIX).expect(2).says("read-only");
    assert!(scratch.read("x/src/lib.rs").contains("= Family"));
    assert_eq!(fs::read_dir(scratch.root.join("x/src")).unwrap().count(), 1);

    fs::set_permissions(&real, PermissionsExt::from_mode(0o750)).unwrap();
    scratch.lint(FIX).expect(0);
    assert!(link.is_symlink() && scratch.read("y/real.txt").contains("= Own"));
    assert_eq!(
        fs::metadata(real).unwrap().permissions().mode() & 0o777,
        0o750
    );
}

#[test]
fn a_run_that_is_killed_half_way_leaves_whole_files_and_can_be_finished() {
    let names = Vec::from_iter((0..40).map(|number| format!("gpu{number:02}")));
    let scratch = workspace(&String::from_iter(
        names.iter().map(|name| back_end(name, 1)),
    ));
    let before = scratch.read("gpu00/src/lib.rs");
    let after = before.replace("= Family", "= Own");
    let mut fixing = command(&scratch.root).args(FIX).arg("-q").spawn().unwrap();
    let has_begun = || {
        fs::read_dir(scratch.root.join("gpu05/src"))
            .unwrap()
            .count()
            > 1
    };
    while !has_begun() && fixing.try_wait().unwrap().is_none() {}
    fixing.kill().unwrap();
    fixing.wait().unwrap();
    let sources = || {
        names
            .iter()
            .map(|name| scratch.read(&format!("{name}/src/lib.rs")))
    };
    assert!(sources().all(|text| text == before || text == after));
    scratch.lint(FIX).expect(0).says("no findings");
    assert!(sources().all(|text| text == after));
}

#[test]
fn what_remains_is_reported_as_a_fresh_check_would_report_it() {
    let unused = |name| {
        format!(
            "#[device_override(\n table = Family,\n allow(dead_override),\n)] fn {name}(x: f32) -> f32 {{ x }}"
        )
    };
    let source = ["sin", "cos", "sin"].map(unused).concat();
    let scratch = workspace(&format!("//- x/src/lib.rs\nuse kernels::*;\n{source}"));
    let fixed = scratch.lint(&[FIX, &["--message-format=json"]].concat());
    assert_eq!(
        fixed.findings(),
        ["overwritten-override x/src/lib.rs:4 x/src/lib.rs:8"]
    );
    assert_eq!(
        fixed.stdout,
        scratch.lint(&["--message-format=json"]).stdout
    );
}
