//! What users of Cargo's own commands expect.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{Scratch, command, run};
use crate::{COLLISION, workspace};

fn severities(scratch: &Scratch, flags: &str) -> (String, i32) {
    let flags = flags.split_whitespace().chain(["--message-format=json"]);
    let output = scratch.lint(&Vec::from_iter(flags));
    let describe = |it: &serde_json::Value| format!("{} {}", it["level"], it["code"]["code"]);
    let found = Vec::from_iter(output.messages().iter().map(describe));
    (found.join(", ").replace('"', ""), output.status)
}

#[test]
fn levels_decide_the_exit_status_and_the_last_flag_wins() {
    let scratch = workspace(COLLISION);
    for (flags, expected, status) in [
        ("", "warning unused-allow, error overwritten-override", 1),
        ("-A overwritten-override", "warning unused-allow", 0),
        ("-Aoverwritten_override -Dwarnings", "error unused-allow", 1),
        ("--all-targets --all-features --keep-going -- -A all", "", 0),
        ("-A warnings", "error overwritten-override", 1),
        (
            "-A all -W overwritten-override",
            "warning overwritten-override",
            0,
        ),
        ("-W overwritten-override -A all", "", 0),
        ("-D all -A all --deny unused-allow", "error unused-allow", 1),
    ] {
        assert_eq!(
            severities(&scratch, flags),
            (expected.into(), status),
            "{flags}"
        );
    }
}

fn with_levels(levels: &str) -> Scratch {
    workspace(&format!(
        "{COLLISION}//- Cargo.toml\n[workspace.metadata.overlay-lint]\n{levels}"
    ))
}

#[test]
fn the_manifest_sets_levels_and_flags_win_over_it() {
    let scratch = with_levels("unused_allow = 'deny'\nall = 'allow'");
    assert_eq!(severities(&scratch, ""), ("error unused-allow".into(), 1));
    assert_eq!(
        severities(&scratch, "-W unused-allow"),
        ("warning unused-allow".into(), 0)
    );
}

#[test]
fn a_wrong_lint_or_level_is_an_error_that_says_what_is_right() {
    let misspelt = with_levels("hiden-override = 'deny'").lint(&[]).expect(2);
    misspelt
        .says("did you mean `hidden-override`?")
        .says("Cargo.toml:5:1");
    with_levels("all = 'forbid'")
        .lint(&[])
        .expect(2)
        .says("`forbid` is not a level");
    let flag = workspace("").lint(&["-D", "warning"]).expect(2);
    flag.says("did you mean `warnings`?");
}

#[test]
fn an_allow_is_in_use_even_when_its_lint_is_allowed_anyway() {
    let scratch =
        workspace(&COLLISION.replacen("Family)", "Family, allow(overwritten_override))", 1));
    let found = scratch.lint(&["-A", "overwritten-override", "--message-format=json"]);
    assert_eq!(found.findings(), ["unused-allow metal/src/lib.rs:2"]);
}

#[test]
fn selecting_members_keeps_what_involves_them() {
    let scratch = workspace(COLLISION);
    for (flags, expected) in [
        ("-p pocl", "error overwritten-override"),
        ("-p metal -p kernels", "warning unused-allow"),
        ("-p met*", "warning unused-allow"),
        ("-p metal@0.1", "warning unused-allow"),
        (
            "--workspace --exclude metal --exclude pocl",
            "error overwritten-override",
        ),
        ("--exclude oneapi --exclude pocl", "warning unused-allow"),
    ] {
        assert_eq!(severities(&scratch, flags).0, expected, "{flags}");
    }
    scratch
        .lint(&["-p", "metl"])
        .expect(2)
        .says("did you mean `metal`?");
}

#[test]
fn every_way_of_naming_the_workspace_gives_the_same_report() {
    let scratch = workspace(COLLISION);
    let expected = scratch.lint(&[]).expect(1).stderr;
    let manifest = scratch.root.join("pocl/Cargo.toml");
    for (folder, arguments) in [
        ("kernels/src", vec![]),
        ("metal", vec![".."]),
        ("", vec!["oneapi", "pocl", "--offline", "--locked"]),
        ("..", vec!["--manifest-path", manifest.to_str().unwrap()]),
        ("", vec!["overlay-lint"]),
    ] {
        let output = run(command(&scratch.root.join(folder)).args(&arguments));
        assert_eq!(output.stderr, expected, "{arguments:?}");
    }
}

#[test]
fn cargo_finds_it_as_a_subcommand() {
    let scratch = workspace(COLLISION);
    let own = Path::new(env!("CARGO_BIN_EXE_cargo-overlay-lint"))
        .parent()
        .unwrap();
    let inherited = std::env::var_os("PATH").unwrap();
    let folders = [own.to_owned()]
        .into_iter()
        .chain(std::env::split_paths(&inherited));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.env("PATH", std::env::join_paths(folders).unwrap());
    // An installed copy in the usual home would be found first.
    cargo
        .env("CARGO_HOME", scratch.root.join("home"))
        .current_dir(&scratch.root);
    run(cargo.arg("overlay-lint"))
        .expect(1)
        .says("overwritten-override");
}

#[test]
fn several_workspaces_make_one_report_with_paths_that_tell_them_apart() {
    let (first, second) = (workspace(COLLISION), workspace(COLLISION));
    let output = first.lint(&[".", second.root.to_str().unwrap()]).expect(1);
    let folder = second.root.file_name().unwrap().to_str().unwrap();
    (output.says(&format!("┌─ {folder}/pocl/src/lib.rs:3:4")))
        .says("8 crates")
        .says("2 errors");
}

#[test]
fn the_summary_says_what_was_checked_unless_quiet() {
    let scratch = workspace(COLLISION);
    let summary = "Checked 4 crates, 1 table, 3 overrides, 0 stacks: 1 error, 1 warning\n";
    assert!(scratch.lint(&[]).stderr.ends_with(summary));
    assert_eq!(workspace("").lint(&["-q"]).expect(0).stderr, "");
    let nothing = Scratch::new("//- a/Cargo.toml\n[package]\nname = 'a'\n//- a/src/lib.rs");
    nothing
        .lint(&[])
        .expect(0)
        .says("1 crate, 0 tables, 0 overrides, 0 stacks: no findings");
}

#[test]
fn a_common_cause_is_said_once() {
    let three = ["sqrt", "sin", "cos"].map(|name| format!("fn {name}(x: f32) -> f32 {{ x }}\n"));
    let module = format!(
        "use kernels::*;\n#[device_override(table = Family)]\nmod m {{\n{}}}",
        three.concat()
    );
    let scratch = workspace(&format!(
        "//- x/src/lib.rs\n{module}\n//- y/src/lib.rs\n{module}"
    ));
    let cause = "note: 3 `overwritten-override` findings have one cause: `x` and `y` write";
    assert_eq!(scratch.lint(&[]).stderr.matches(cause).count(), 1);
}

#[test]
fn colour_follows_the_flag_and_then_the_environment() {
    let scratch = workspace(COLLISION);
    for (variables, flag, expected) in [
        (vec![], None, false),
        (vec![("CLICOLOR_FORCE", "1")], None, true),
        (
            vec![("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")],
            None,
            false,
        ),
        (vec![("CARGO_TERM_COLOR", "always")], None, true),
        (vec![("CARGO_TERM_COLOR", "")], None, false),
        (
            vec![("CARGO_TERM_COLOR", "always")],
            Some("--color=never"),
            false,
        ),
        (vec![("NO_COLOR", "1")], Some("--color=always"), true),
    ] {
        let output = run(command(&scratch.root).envs(variables.clone()).args(flag)).expect(1);
        assert_eq!(
            output.stderr.contains('\x1b'),
            expected,
            "{variables:?} {flag:?}"
        );
    }
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let scratch = workspace(COLLISION);
    for (arguments, status) in [
        ("--message-format=json", 1),
        ("-q", 1),
        ("tables", 0),
        ("explain", 0),
        ("--help", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = command(&scratch.root);
        command
            .arg(arguments)
            .stdout(writer.try_clone().unwrap())
            .stderr(writer);
        assert_eq!(
            command.status().unwrap().code(),
            Some(status),
            "{arguments}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_failure_to_run() {
    let scratch = workspace("");
    let full = std::fs::File::options()
        .write(true)
        .open("/dev/full")
        .unwrap();
    let mut command = command(&scratch.root);
    command
        .arg("--message-format=sarif")
        .stdout(full)
        .stderr(Stdio::piped());
    run(&mut command)
        .expect(2)
        .says("could not write the output");
}

#[test]
fn what_cannot_run_exits_with_2_and_names_the_cause() {
    let scratch = workspace("//- broken/Cargo.toml\n[package\n//- broken/src/lib.rs");
    scratch.lint(&[]).expect(2).says("broken/Cargo.toml");
    scratch
        .lint(&["no\x1b[2Jwhere"])
        .expect(2)
        .says("no\\u{1b}[2Jwhere` does not exist");
    scratch
        .lint(&["--fix", "--staged"])
        .expect(2)
        .says("cannot be used with");
    scratch
        .lint(&["--fix", "tables"])
        .expect(2)
        .says("`--fix` does not go with `tables`");
    let version = format!("cargo-overlay-lint {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(scratch.lint(&["--version"]).expect(0).stdout, version);
}

#[test]
fn staged_judges_the_index_and_install_hook_runs_it() {
    let scratch = workspace(COLLISION);
    scratch.commit();
    scratch.write("pocl/src/lib.rs", "");
    scratch.lint(&[]).expect(0);
    scratch.lint(&["--staged"]).expect(1);
    scratch
        .lint(&["--staged", "--manifest-path", "Cargo.toml"])
        .expect(1);
    scratch.lint(&["install-hook"]).expect(0);
    assert!(scratch.read(".git/hooks/pre-commit").contains("--staged"));
}

#[test]
fn many_leaks_from_one_crate_are_drawn_once_and_listed_in_full_elsewhere() {
    let leak = |n| {
        format!(
            "#[device_override(table = Family, of = Pow<[u8; {n}]>)] fn pow(x: [u8; {n}]) -> [u8; {n}] {{ x }}\n"
        )
    };
    let stack = "#[overlay_stack(tables(Family), implements(Math))] pub struct Device;";
    let leaks = String::from_iter((0..12).map(leak));
    let scratch = workspace(&format!(
        "//- gpu/src/lib.rs\nuse kernels::*;\n{leaks}{stack}"
    ));
    let drawn = scratch
        .lint(&[])
        .says("the same goes for 11 more")
        .says("12 warnings");
    assert_eq!(drawn.stderr.matches("warning[foreign-table]").count(), 1);
    assert_eq!(scratch.findings().len(), 12);
}

#[test]
fn help_and_advice_name_the_program_as_it_was_run() {
    let scratch = workspace(COLLISION);
    for arguments in [&["--help"][..], &["explain"], &["explain", "nothing"]] {
        let alone = scratch.lint(arguments).says("cargo-overlay-lint");
        assert!(!(alone.stdout + &alone.stderr).contains("cargo overlay-lint"));
        scratch
            .lint(&[&["overlay-lint"], arguments].concat())
            .says("cargo overlay-lint");
    }
}
