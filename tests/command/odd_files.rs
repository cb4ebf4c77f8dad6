//! Files and names as people, and their editors, really save them.

use cargo_metadata::Message;
use serde_json::Value;

use crate::formats::assert_valid_sarif;
use crate::support::Scratch;
use crate::workspace;

const DEAD: &str = "#[kernels::device_override(table = kernels::Family)] fn größe() {}";

fn with_source(text: &str) -> Scratch {
    let scratch = workspace("//- gpu/src/lib.rs\nuse kernels::Math;");
    scratch.write("gpu/src/lib.rs", text);
    scratch
}

#[test]
fn spans_are_those_that_rustc_gives_for_the_same_name() {
    for before in [
        "\u{feff}",
        "\u{feff}//\r\n\t/* 漢字 🦀 e\u{301} */ ",
        "#!/bin/sh\r\n\r\n\t\t",
    ] {
        let scratch = with_source(&format!(
            "{before}{DEAD} // é\r\n#[allow(unused)] use kernels::Math;\r\n"
        ));
        let span = |json: &str| {
            let mut messages = Message::parse_stream(json.as_bytes());
            let span = messages.find_map(|it| match it.unwrap() {
                Message::CompilerMessage(it) => {
                    it.message.spans.into_iter().find(|it| it.is_primary)
                }
                _ => None,
            });
            let it = span.unwrap();
            (
                it.byte_start..it.byte_end,
                it.line_start,
                it.column_start..it.column_end,
                it.text,
            )
        };
        let ours = span(&scratch.lint(&["--message-format=json"]).stdout);
        assert_eq!(
            ours,
            span(&scratch.cargo(&["check", "--message-format=json"]).stdout)
        );
        scratch
            .lint(&[])
            .says(&format!("gpu/src/lib.rs:{}:{}\n", ours.1, ours.2.start));
    }
}

#[test]
fn carets_stand_under_the_name_after_tabs_and_wide_characters() {
    let text =
        "use kernels::*;\r\n#[device_override(table = Family)]\r\n\t/* 漢字 */ fn nope() {}\r\n";
    with_source(text)
        .lint(&[])
        .says("3 │     /* 漢字 */ fn nope() {}\n  │                   ^^^^ ");
}

#[cfg(unix)]
#[test]
fn odd_names_and_sources_stay_text_in_every_format() {
    let name = "a b,c:d%0A#?\"\n::error::\x1b[2J\u{9b}\u{202e}é.rs";
    let scratch = with_source(&format!("#[path = {name:?}] mod m;"));
    scratch.write(
        &format!("gpu/src/{name}"),
        format!("use kernels::Math; {DEAD} /* \x1b]0;x\x07 \r \u{202e} */"),
    );
    let output = |format| {
        let output = scratch.lint(&["--message-format", format]).expect(1);
        let all = format!("{}{}", output.stdout, output.stderr);
        let is_active = |c: char| c != '\n' && (c.is_control() || c == '\u{202e}');
        assert!(
            !all.contains(is_active) && !all.contains("\n::error::"),
            "{all:?}"
        );
        output
    };
    output("human").says("\\n::error::\\u{1b}[2J");
    assert_eq!(output("short").stderr.lines().count(), 2);
    assert_eq!(
        output("json").messages()[0]["spans"][0]["file_name"],
        format!("gpu/src/{name}")
    );
    let github = output("github").says("file=gpu/src/a b%2Cc%3Ad%250A#?\"%0A%3A%3Aerror");
    assert_eq!(github.stdout.lines().count(), 1);

    let log: Value = serde_json::from_str(&output("sarif").stdout).unwrap();
    assert_valid_sarif(&log);
    let location = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    let uri = location["artifactLocation"]["uri"].as_str().unwrap();
    let decoded = percent_encoding::percent_decode_str(uri)
        .decode_utf8()
        .unwrap();
    assert_eq!(decoded, format!("gpu/src/{name}"));
}

#[test]
fn findings_on_one_long_line_show_only_their_surroundings() {
    let padding = format!("/* {} */", "é".repeat(5000));
    let one =
        format!("{padding} #[device_override(table = Family)] fn sqrt(x: f32) -> f32 {{ x }}");
    let scratch = with_source(&format!("use kernels::*; {one} {one} {padding}"));
    let report = scratch.lint(&[]).expect(1).says("lib.rs:1:5062\n").stderr;
    assert!(report.len() < 2000, "{report}");
    let lines = Vec::from_iter(report.lines().map(|it| Vec::from_iter(it.chars())));
    let under = |mark| {
        (0..lines[3].len())
            .filter(|&it| lines[4].get(it) == Some(&mark))
            .map(|it| lines[3][it])
            .collect::<String>()
    };
    assert_eq!([under('^'), under('-')], ["sqrt", "sqrt"]);
    let json = scratch.lint(&["--message-format=json"]);
    assert!(json.stdout.len() < 4000);
    assert_eq!(json.messages()[0]["spans"][1]["column_start"], 10_133);
}

#[test]
fn a_finding_with_many_places_has_them_all_in_json() {
    let one = "#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }\n";
    let scratch = with_source(&format!("use kernels::*;\n{}", one.repeat(25)));
    scratch
        .lint(&[])
        .says("overridden 25 times")
        .says("5 more in `--message-format json`");
    let json = scratch.lint(&["--message-format=json"]);
    assert_eq!(json.messages()[0]["spans"].as_array().unwrap().len(), 25);
}
