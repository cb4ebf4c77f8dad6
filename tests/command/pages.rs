//! A page's first example raises its lint, and the second replaces files to put that right.

use crate::support::{Output, REPOSITORY, Scratch, command, markup, run};
use overlay_lints::{Level, Lint};

fn explain(arguments: &[&str]) -> Output {
    run(command(REPOSITORY.as_ref()).arg("explain").args(arguments))
}

/// A page with no Rust has its examples in Julia.
fn examples(page: &str) -> Vec<String> {
    let (fence, comment) = match page.contains("```rust") {
        true => ("```rust\n", "// "),
        false => ("```julia\n", "# "),
    };
    let blocks = page.split(fence).skip(1);
    let lines = |block: &str| {
        let lines = block.split_once("```").unwrap().0.lines();
        String::from_iter(lines.map(|line| match line.strip_prefix(comment) {
            Some(path) if path.contains("/src/") => format!("//- {path}\n"),
            _ => format!("{line}\n"),
        }))
    };
    blocks.map(lines).collect()
}

/// A Cargo workspace, or one Julia package.
fn project(text: &str) -> Scratch {
    let files = markup::files(text);
    let Some((path, source)) = files.iter().find(|it| it.0.ends_with(".jl")) else {
        return Scratch::new(text);
    };
    let (scratch, (name, path)) = (Scratch::empty(), path.split_once('/').unwrap());
    scratch.write("Project.toml", format!("name = '{name}'"));
    scratch.write(path, source);
    scratch
}

#[test]
fn each_example_raises_its_lint_and_each_remedy_builds() {
    for lint in Lint::ALL {
        let page = explain(&[lint.name()]).expect(0).stdout;
        let level = match lint.default_level() {
            Level::Deny => "deny",
            Level::Warn => "warn",
            Level::Allow => "allow",
        };
        assert!(page.starts_with(&format!("# {}\n", lint.name())));
        assert!(page.contains(&format!("\nDefault level: {level}\n")));
        let [example, remedy] = &examples(&page)[..] else {
            panic!("{} needs an example and a remedy", lint.name());
        };
        let arguments = ["-W", lint.name(), "--message-format", "json"];
        let findings = project(example).lint(&arguments).findings();
        assert!(
            matches!(&findings[..], [only] if only.starts_with(lint.name())),
            "{}: {findings:?}",
            lint.name()
        );
        let fixed = project(&format!("{example}{remedy}"));
        fixed.lint(&["-W", lint.name(), "-D", "warnings"]).expect(0);
        if fixed.path("Cargo.toml").exists() {
            fixed.cargo(&["check"]).expect(0);
        }
    }
}

#[test]
fn the_list_has_every_lint_within_80_columns() {
    let list = explain(&[]).expect(0).stdout;
    for lint in Lint::ALL {
        let level = format!("{:?}", lint.default_level()).to_lowercase();
        let starts_right = |line: &str| line.split_whitespace().take(2).eq([lint.name(), &level]);
        assert!(list.lines().any(starts_right), "{list}");
    }
    assert!(list.lines().all(|line| line.len() <= 80), "{list}");
}

#[test]
fn a_name_may_have_underscores_and_a_slip_gets_a_suggestion() {
    explain(&["dead_override"])
        .expect(0)
        .says("# dead-override");
    explain(&["dead-overide"])
        .expect(2)
        .says("did you mean `dead-override`?");
}

#[test]
fn the_manual_lists_every_lint_with_its_level() {
    let manual = std::fs::read_to_string(format!("{REPOSITORY}/docs/command.md")).unwrap();
    for lint in Lint::ALL {
        let level = format!("{:?}", lint.default_level()).to_lowercase();
        let row = format!("| [`{0}`](../lints/{0}.md) | {level} |", lint.name());
        assert!(manual.contains(&row), "no {row}");
    }
}
