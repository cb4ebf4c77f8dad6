//! Each format, held to the program or the schema that reads it.

use std::collections::HashSet;

use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{Message, MetadataCommand};
use rustfix::Filter;
use serde_json::{Value, json};

use crate::support::{Scratch, command, run};
use crate::{COLLISION, workspace};

const GUESSES: &str = "
//- gpu/src/lib.rs
use kernels::*;
#[overlay_table(Math)] pub struct High;
#[overlay_table(Math)] pub struct Low;
#[device_override(table = High)] fn sqrtf(x: f32) -> f32 { x }
#[device_override(table = High)] fn cos(x: f32) -> f32 { x }
#[device_override(table = Low, allow(dead_override))] fn cos(x: f32) -> f32 { x }
#[overlay_stack(tables(High, Low), implements(Math))] pub struct Device;
";

#[test]
fn short_has_one_line_for_each_finding_with_all_its_places() {
    let output = workspace(COLLISION).lint(&["--message-format", "short", "-q"]);
    assert_eq!(
        output.expect(1).stderr,
        "metal/src/lib.rs:2:41: warning[unused-allow]: `allow(hidden_override)` has no effect\n\
         oneapi/src/lib.rs:3:4: error[overwritten-override]: `sqrt` is overridden twice in the \
         table `kernels::Family` (also pocl/src/lib.rs:3:4)\n"
    );
}

#[test]
fn json_is_what_cargo_prints_for_the_same_package() {
    let scratch = workspace(COLLISION);
    let metadata = MetadataCommand::new()
        .current_dir(&scratch.root)
        .no_deps()
        .exec()
        .unwrap();
    let output = scratch.lint(&["--message-format", "json"]).expect(1);
    let messages =
        Vec::from_iter(Message::parse_stream(output.stdout.as_bytes()).map(Result::unwrap));
    let [
        Message::CompilerMessage(warning),
        Message::CompilerMessage(error),
    ] = &messages[..]
    else {
        panic!("{messages:?}");
    };
    assert_eq!(warning.message.level, DiagnosticLevel::Warning);
    assert_eq!(error.message.level, DiagnosticLevel::Error);
    let package = &metadata[&error.package_id];
    assert_eq!(package.name.as_str(), "oneapi");
    assert_eq!(error.target, package.targets[0]);

    let human = scratch.lint(&[]).stderr;
    assert!(human.contains(error.message.rendered.as_ref().unwrap()));
    // rust-analyzer drops a message with no primary span, and a secondary span with no label.
    let spans = error.message.spans.iter();
    let spans = spans.map(|it| (it.is_primary, &*it.file_name, it.label.is_some()));
    assert!(spans.eq([
        (true, "oneapi/src/lib.rs", true),
        (false, "pocl/src/lib.rs", true)
    ]));
}

#[test]
fn rustfix_applies_the_suggestions_and_tells_guesses_from_certainties() {
    let scratch = workspace(GUESSES);
    let apply = |filter| {
        let messages = scratch.lint(&["--message-format", "json"]).messages();
        let json = String::from_iter(messages.iter().map(Value::to_string));
        let suggestions =
            rustfix::get_suggestions_from_json(&json, &HashSet::new(), filter).unwrap();
        let fixed = rustfix::apply_suggestions(&scratch.read("gpu/src/lib.rs"), &suggestions);
        scratch.write("gpu/src/lib.rs", fixed.unwrap());
        suggestions.len()
    };
    assert_eq!(apply(Filter::MachineApplicableOnly), 1);
    assert_eq!(apply(Filter::Everything), 2);
    scratch.lint(&["-D", "warnings"]).expect(0);
    scratch.cargo(&["check"]).expect(0);
}

/// The schema that OASIS publishes, which the package `serde-sarif` carries.
pub fn assert_valid_sarif(log: &Value) {
    let user = Scratch::new(
        "//- a/Cargo.toml\n[package]\nname = 'a'\n[dependencies]\nserde-sarif = '=0.8.0'\n//- a/src/lib.rs",
    );
    let metadata = MetadataCommand::new()
        .current_dir(&user.root)
        .exec()
        .unwrap();
    let package = metadata
        .packages
        .iter()
        .find(|it| it.name.as_str() == "serde-sarif");
    let path = package
        .unwrap()
        .manifest_path
        .with_file_name("src/schema.json");
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.enable_format_assertions();
    let schema = compiler.compile(path.as_str(), &mut schemas).unwrap();
    schemas
        .validate(log, schema)
        .unwrap_or_else(|error| panic!("{error:#}"));
}

fn sarif(scratch: &Scratch) -> Value {
    serde_json::from_str(&scratch.lint(&["--message-format", "sarif"]).stdout).unwrap()
}

#[test]
fn sarif_is_valid_and_has_related_locations_and_fixes() {
    let log = sarif(&workspace(COLLISION));
    assert_valid_sarif(&log);
    let run = &log["runs"][0];
    let (warning, error) = (&run["results"][0], &run["results"][1]);
    let rule = &run["tool"]["driver"]["rules"][error["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!(rule["id"], "overwritten-override");
    assert_eq!(
        error["relatedLocations"][0]["physicalLocation"],
        json!({
            "artifactLocation": { "uri": "pocl/src/lib.rs", "uriBaseId": "%SRCROOT%" },
            "region": { "startLine": 3, "startColumn": 4, "endLine": 3, "endColumn": 8 },
        })
    );
    let replacement = &warning["fixes"][0]["artifactChanges"][0]["replacements"][0];
    assert_eq!(replacement["deletedRegion"]["startColumn"], 33);
}

#[test]
fn a_clean_run_gives_a_log_with_no_results() {
    let log = sarif(&workspace(""));
    assert_valid_sarif(&log);
    assert_eq!(log["runs"][0]["results"], json!([]));
}

#[test]
fn github_annotations_are_relative_to_the_checkout() {
    let scratch = workspace(COLLISION);
    let arguments = ["--message-format=github", "-A", "warnings"];
    assert_eq!(
        scratch.lint(&arguments).expect(1).stdout,
        "::error title=overwritten-override,file=oneapi/src/lib.rs,line=3,endLine=3,col=4,\
         endColumn=8::oneapi/src/lib.rs:3:4: `sqrt` is overridden twice in the table \
         `kernels::Family`%0Apocl/src/lib.rs:3:4: `pocl` overrides it here%0Anote: a stack that \
         loads both crates will not build%0Ahelp: give each back-end its own table, and stack it on \
         `Family`\n"
    );
    let mut inside = command(&scratch.root);
    inside.env("GITHUB_WORKSPACE", scratch.root.parent().unwrap());
    let folder = scratch.root.file_name().unwrap().to_str().unwrap();
    run(inside.args(arguments)).says(&format!("file={folder}/oneapi/src/lib.rs,"));
}

/// The file of the first finding's first place, in the `github` format and in SARIF.
fn first_places(scratch: &Scratch, folder: &str, job: Option<&str>) -> [String; 2] {
    let printed = |format| {
        let mut command = command(&scratch.path(folder));
        command.envs(job.map(|it| ("GITHUB_WORKSPACE", scratch.path(it))));
        run(command.args(["-Awarnings", "--message-format", format])).stdout
    };
    let log: Value = serde_json::from_str(&printed("sarif")).unwrap();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    let uri = place["artifactLocation"]["uri"].as_str().unwrap();
    let annotation = printed("github");
    let (_, file) = annotation.split_once("file=").unwrap();
    let (file, line) = file
        .split_once(",endLine")
        .unwrap()
        .0
        .split_once(",line=")
        .unwrap();
    [
        format!("{file}:{line}"),
        format!("{uri}:{}", place["region"]["startLine"]),
    ]
}

#[test]
fn code_hosts_get_paths_from_the_root_of_the_repository() {
    let scratch = workspace(COLLISION);
    scratch.sh("mkdir .new && mv * .new && mkdir -p checkout/rust && mv .new/* checkout/rust");
    let places = |job| first_places(&scratch, "checkout/rust", job);
    assert_eq!(places(Some("")), ["checkout/rust/oneapi/src/lib.rs:3"; 2]);
    scratch.git(&["init", "--quiet", "checkout"]);
    assert_eq!(places(None), ["rust/oneapi/src/lib.rs:3"; 2]);
    // As in a submodule.
    scratch.git(&["init", "--quiet", "checkout/rust"]);
    assert_eq!(places(Some("")), ["rust/oneapi/src/lib.rs:3"; 2]);
}

#[test]
fn a_sibling_checkout_does_not_change_the_paths_that_code_hosts_get() {
    let scratch = workspace(COLLISION);
    scratch.sh("mkdir .new && mv * .new && mv .new ours && cp -R ours theirs && git init -q ours");
    for job in [None, Some(&scratch.root)] {
        let mut command = command(&scratch.path("ours"));
        command.envs(job.map(|it| ("GITHUB_WORKSPACE", it)));
        run(command.args([".", "../theirs", "--message-format=github"]))
            .says("file=oneapi/src/lib.rs,");
    }
}

#[test]
fn a_finding_among_dependencies_is_marked_on_the_manifest() {
    let scratch = workspace(&format!(
        "{COLLISION}//- app/src/lib.rs\nuse {{oneapi::*, pocl::*}};\n//- Cargo.toml\n\
         [workspace]\nmembers = ['app']\nexclude = ['kernels', 'metal', 'oneapi', 'pocl']"
    ));
    let manifest = scratch.read("app/Cargo.toml");
    let line = 1 + manifest
        .lines()
        .position(|it| it.starts_with("oneapi"))
        .unwrap();
    let expected = format!("app/Cargo.toml:{line}");
    assert_eq!(first_places(&scratch, "", None), [&*expected; 2]);
    let log = sarif(&scratch);
    assert_valid_sarif(&log);
    let message = log["runs"][0]["results"][0]["message"]["text"]
        .as_str()
        .unwrap();
    for link in ["\n[oneapi/src/lib.rs:3](1): ", "\n[pocl/src/lib.rs:3](2): "] {
        assert!(message.contains(link), "{message}");
    }
}

#[test]
fn output_does_not_depend_on_the_run_or_its_threads() {
    let scratch = workspace(&format!("{COLLISION}{GUESSES}"));
    for arguments in ["human", "short", "json", "sarif", "github"]
        .map(|it| vec!["--message-format", it])
        .into_iter()
        .chain([vec!["tables"]])
    {
        let outputs = ["1", "2", "8"].map(|threads| {
            let output = run(command(&scratch.root)
                .env("RAYON_NUM_THREADS", threads)
                .args(&arguments));
            output.stdout + &output.stderr
        });
        assert!(outputs.iter().all(|it| *it == outputs[0]), "{arguments:?}");
    }
}

#[test]
fn a_misspelt_override_gets_the_nearest_name_in_the_interface_that_it_names() {
    for (of, name, nearest) in [
        ("", "sqr", Some("sqrt")),
        (", of = Math", "sqr", Some("sqrt")),
        (", of = Pow<f32>", "pov", Some("pow")),
        (", of = Pow<f32>", "sqr", None),
    ] {
        let scratch = workspace(&format!(
            "//- x/src/lib.rs\nuse kernels::*;\n\
             #[device_override(table = Family{of})] fn {name}(x: f32) -> f32 {{ x }}"
        ));
        let output = scratch.lint(&["--message-format=json"]).says("1 override");
        let replacement = nearest.map(|it| format!(r#""suggested_replacement":"{it}""#));
        match replacement {
            Some(replacement) => _ = output.says(&replacement),
            None => assert!(
                !output
                    .says("dead-override")
                    .stdout
                    .contains("MaybeIncorrect")
            ),
        }
    }
}
