//! A page's first example raises its lint, and the second replaces files to put that right.

use crate::support::{Output, REPOSITORY, Scratch, command, run};
use overlay_lints::{Level, Lint};

fn explain(arguments: &[&str]) -> Output {
    run(command(REPOSITORY.as_ref()).arg("explain").args(arguments))
}

fn examples(page: &str) -> Vec<String> {
    let blocks = page.split("```rust\n").skip(1);
    let lines = |block: &str| {
        let lines = block.split_once("```").unwrap().0.lines();
        String::from_iter(lines.map(|line| match line.strip_prefix("// ") {
            Some(path) if path.contains("/src/") => format!("//- {path}\n"),
            _ => format!("{line}\n"),
        }))
    };
    blocks.map(lines).collect()
}

#[test]
fn each_example_raises_its_lint_and_each_remedy_builds() {
    for lint in Lint::ALL {
        let page = explain(&[lint.name()]).expect(0).stdout;
        let level = if lint.default_level() == Level::Deny {
            "deny"
        } else {
            "warn"
        };
        assert!(page.starts_with(&format!("# {}\n", lint.name())));
        assert!(page.contains(&format!("\nDefault level: {level}\n")));
        let [example, remedy] = &examples(&page)[..] else {
            panic!("{} needs an example and a remedy", lint.name());
        };
        let findings = Scratch::new(example).findings();
        assert!(
            matches!(&findings[..], [only] if only.starts_with(lint.name())),
            "{}: {findings:?}",
            lint.name()
        );
        let fixed = Scratch::new(&format!("{example}{remedy}"));
        fixed.lint(&["-D", "warnings"]).expect(0);
        fixed.cargo(&["check"]).expect(0);
    }
}

#[test]
fn the_list_has_every_lint_within_80_columns() {
    let list = explain(&[]).expect(0).stdout;
    for lint in Lint::ALL {
        assert!(list.lines().any(|line| line.starts_with(lint.name())));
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
