#[cfg(unix)]
mod browser;
mod conditions;
mod julia;
#[cfg(unix)]
mod page;

use std::path::Path;

use serde_json::{Value, json};
use snapbox::{IntoData, assert_data_eq, str};

use crate::support::{REPOSITORY, Scratch, assert_snapshot, cargo, command, run};
use crate::workspace;

const DEVICES: &str = "
//- gpu/src/lib.rs
use kernels::*;
#[overlay_table(Math, Pow, Index)] pub struct Old;
#[overlay_table(Math, Pow, Index)] pub struct New;
#[overlay_table(Math, Pow, Index)] pub struct Spirv;
#[device_override(table = Spirv)] fn sqrt(x: f32) -> f32 { x }
#[device_override(table = Spirv)] fn sin(x: f32) -> f32 { Next::sin(x) }
#[device_override(table = Spirv, of = Pow<T>)] fn pow<T>(x: T) -> T { x }
#[device_override(table = Old, hides(Spirv))] fn sqrt(x: f32) -> f32 { x }
#[device_override(table = Old)] fn lane() -> u32 { 0 }
#[device_override(table = New, of = Pow<u8>)] fn pow(x: u8) -> u8 { Next::pow(x) }
#[cfg(feature = \"a\")]
#[device_override(table = New)] fn sqrt(x: f32) -> f32 { Next::sqrt(x) }
#[overlay_stack(tables(Old, Spirv), implements(Math, Index, Pow<u8>))] pub struct Before;
#[overlay_stack(tables(New, Spirv), implements(Math, Index, Pow<u8>, Pow<f32>))] pub struct After;
";

/// Each of the `stacks` overrides its share of the functions, above a table that has every tenth.
fn large(functions: usize, stacks: usize) -> String {
    let signature = |number| format!("fn f{number:04}() -> u32 {{ 0 }}\n");
    let mut source = format!(
        "//- gpu/src/lib.rs\nuse device_overlay::*;\n#[overlay_table(Ops)] pub struct Family;\n\
         #[overridable] pub trait Ops {{ {} }}\n",
        String::from_iter((0..functions).map(signature))
    );
    let mut add = |table: &str, first: usize, step: usize| {
        let overrides = String::from_iter((first..functions).step_by(step).map(signature));
        source +=
            &format!("#[device_override(table = {table})] mod m{first}_{step} {{ {overrides} }}\n");
    };
    add("Family", 0, 10);
    (0..stacks).for_each(|it| add(&format!("Own{it}"), it, stacks));
    source.extend((0..stacks).map(|it| {
        format!(
            "#[overlay_table(Ops)] pub struct Own{it};\n\
             #[overlay_stack(tables(Own{it}, Family), implements(Ops))] pub struct Gpu{it};\n"
        )
    }));
    source
}

fn tables(arguments: &str) -> String {
    let arguments = Vec::from_iter(["tables"].into_iter().chain(arguments.split_whitespace()));
    workspace(DEVICES).lint(&arguments).expect(0).stdout
}

#[test]
fn the_table_shows_what_wins_wraps_and_hides_and_in_which_build() {
    assert_data_eq!(
        tables(""),
        str![[r#"
After: New, Spirv, base
Before: Old, Spirv, base

Index     After                Before
lane      MISSING              Old

Math      After                Before
cos       base                 base
sin       Spirv > base         Spirv > base
sqrt      New [gpu/a] > Spirv  Old (Spirv)
          Spirv [not gpu/a]

Pow       After                Before
pow<f32>  Spirv                -
pow<u8>   New > Spirv          Spirv

A>B  A calls B through `Next`
A(B) A hides B
-    the stack does not implement it

"#]]
        .raw()
    );
}

#[test]
fn differences_leave_out_what_runs_the_same() {
    assert_data_eq!(
        tables("--stack Before --stack gpu::After --diff"),
        str![[r#"
Before: Old, Spirv, base
After: New, Spirv, base

Index     Before       After
lane      Old          MISSING

Math      Before       After
sqrt      Old (Spirv)  New [gpu/a] > Spirv
                       Spirv [not gpu/a]

Pow       Before       After
pow<f32>  -            Spirv
pow<u8>   Spirv        New > Spirv

A>B  A calls B through `Next`
A(B) A hides B
-    the stack does not implement it

The stacks differ on 4 of 6 functions.

"#]]
        .raw()
    );
}

#[test]
fn one_function_has_its_whole_chain_with_files_and_lines() {
    assert_data_eq!(
        tables("--function sqrt"),
        str![[r#"
kernels::Math::sqrt on gpu::After
  runs   gpu::New    gpu/src/lib.rs:12:36  [gpu/a]
  then   gpu::Spirv  gpu/src/lib.rs:5:38
  runs   gpu::Spirv  gpu/src/lib.rs:5:38  [not gpu/a]

kernels::Math::sqrt on gpu::Before
  runs   gpu::Old    gpu/src/lib.rs:8:50
  hides  gpu::Spirv  gpu/src/lib.rs:5:38

"#]]
        .raw()
    );
    assert_eq!(tables("--function Math::sqrt"), tables("--function sqrt"));
    assert!(!tables("--function pow<u8>").contains("f32"));
}

#[test]
fn markdown_escapes_what_would_be_markup() {
    assert_data_eq!(
        tables("--format markdown"),
        str![[r#"
| function | After | Before |
| --- | --- | --- |
| Index::lane | **missing** | Old |
| Math::cos | base | base |
| Math::sin | Spirv, then base | Spirv, then base |
| Math::sqrt | New (gpu/a), then Spirv<br>Spirv (not gpu/a) | Old, hides Spirv |
| Pow::pow\<f32\> | Spirv | - |
| Pow::pow\<u8\> | New, then Spirv | Spirv |

"#]]
        .raw()
    );
}

#[test]
fn the_diagram_has_each_shared_table_once() {
    assert_data_eq!(
        tables("--format mermaid"),
        str![[r#"
flowchart LR
    s0(["gpu::After"])
    s1(["gpu::Before"])
    t0["gpu::New"]
    t1["gpu::Spirv"]
    t2["gpu::Old"]
    s0 -->|1| t0
    s0 -->|2| t1
    s1 -->|1| t2
    s1 -->|2| t1

"#]]
        .raw()
    );
}

#[test]
fn json_has_every_step() {
    let document: Value =
        serde_json::from_str(&tables("--format json --stack Before --function sin")).unwrap();
    assert_eq!(
        document["stacks"][0]["tables"],
        json!(["gpu::Old", "gpu::Spirv"])
    );
    assert_eq!(
        document["functions"],
        json!([{
            "interface": "kernels::Math", "name": "sin", "instance": "",
            "outcomes": [{
                "stack": "gpu::Before",
                "winner": { "kind": "override", "table": "gpu::Spirv", "build": null, "file": "gpu/src/lib.rs", "line": 6 },
                "wraps": [{ "kind": "base", "table": null, "build": null, "file": "kernels/src/lib.rs", "line": 5 }],
                "hides": [],
            }],
        }])
    );
}

#[test]
fn a_wrong_name_gets_the_nearest_and_unread_code_is_mentioned() {
    let scratch = workspace(DEVICES);
    scratch
        .lint(&["tables", "--stack", "Aftr"])
        .expect(2)
        .says("did you mean `After`?");
    for (name, advice) in [
        ("BEFORE", "did you mean `Before`?"),
        ("Cuda", "choose among `After` and `Before`"),
    ] {
        scratch.lint(&["tables", "--stack", name]).says(advice);
    }
    scratch
        .lint(&["tables", "--function", "sqtr"])
        .expect(2)
        .says("did you mean `sqrt`?");
    scratch
        .lint(&["tables", "--stack", "After", "--diff"])
        .expect(2)
        .says("needs two stacks");
    workspace("")
        .lint(&["tables"])
        .expect(0)
        .says("There are no stacks.");
    let broken = workspace(&format!(
        "{DEVICES}#[device_override(tabel = Old)] fn cos() {{}}"
    ));
    broken.lint(&["tables"]).expect(0).says("left out");
}

#[test]
fn two_hundred_functions_on_eight_stacks_fit_the_terminal() {
    let signature = |number| format!("fn subgroup_function_{number:03}() -> u32");
    let mut source = String::from(
        "//- gpu/src/lib.rs\nuse device_overlay::*;\n#[overridable] pub trait Ops {\n",
    );
    source.extend((0..200).map(|number| signature(number) + " { 0 }\n"));
    source += "}\n";
    let vendors = [
        "OneApi", "OpenCl", "Pocl", "Vulkan", "Metal", "Cuda", "Amd", "Portable",
    ];
    for (index, table) in ["Spirv", "Float64Free"].iter().chain(&vendors).enumerate() {
        source += &format!("#[overlay_table(Ops)] pub struct {table};\n");
        for number in (index..200).step_by(index + 3) {
            let cfg = if number % 50 == 0 {
                "#[cfg(feature = \"a\")]"
            } else {
                ""
            };
            let body = if index % 2 == 0 {
                "1".into()
            } else {
                format!("Next::subgroup_function_{number:03}()")
            };
            source += &format!(
                "{cfg} #[device_override(table = {table})] {} {{ {body} }}\n",
                signature(number)
            );
        }
    }
    for vendor in vendors {
        source += &format!(
            "#[overlay_stack(tables({vendor}, Spirv, Float64Free), implements(Ops))] pub struct {vendor}Device;\n"
        );
    }
    let scratch = Scratch::new(&source);
    for width in [60, 80, 300] {
        let shown = run(command(&scratch.root)
            .env("COLUMNS", width.to_string())
            .args(["tables", "--full"]))
        .expect(0)
        .stdout;
        assert!(
            shown.lines().all(|line| line.chars().count() <= width),
            "{shown}"
        );
        let rows = shown
            .lines()
            .filter(|line| line.starts_with("subgroup_function_199"));
        assert_eq!(rows.count() == 1, width >= 80, "{shown}");
    }
}

#[test]
fn a_workspace_with_no_stack_shows_those_of_its_dependencies() {
    let root = "[workspace]\nmembers = ['app']\nexclude = ['kernels', 'gpu']";
    let user = workspace(&format!(
        "{DEVICES}//- Cargo.toml\n{root}\n//- app/src/lib.rs\nuse gpu::*;"
    ));
    assert_eq!(user.lint(&["tables"]).expect(0).stdout, tables(""));
}

#[test]
fn a_large_input_opens_with_an_overview() {
    let scratch = Scratch::new(&large(120, 3));
    let shown = |flags: &[&str]| {
        scratch
            .lint(&[&["tables"], flags].concat())
            .expect(0)
            .stdout
    };
    assert_data_eq!(
        shown(&[]),
        str![[r#"
3 devices, 4 tables, 120 functions

device  tables  supplies  wraps  hides  hidden
Gpu0    Own0          40      ·      4       ·
        Family         8      ·      ·       4
Gpu1    Own1          40      ·      4       ·
        Family         8      ·      ·       4
Gpu2    Own2          40      ·      4       ·
        Family         8      ·      ·       4

For detail, add:
  --function NAME               its chain on each device, with files and lines
  --search PATTERN              the functions that match
  --stack NAME, --table NAME    what one device runs, or one table supplies
  --diff, --fallback, --hidden, --missing, --full
  --format html > tables.html   all of it, as a page to search

"#]]
        .raw()
    );
    assert_data_eq!(
        shown(&["--diff"]),
        str![[r#"
Of 120 shared functions, each two stacks differ on this many:

      Gpu0  Gpu1  Gpu2
Gpu0     ·    80    80
Gpu1    80     ·    80
Gpu2    80    80     ·

To list them, add `--stack A --stack B`, `--search PATTERN` or `--full`.

"#]]
        .raw()
    );
    let rows = |flags: &[&str]| {
        shown(flags)
            .lines()
            .filter(|it| it.starts_with("f0"))
            .count()
    };
    assert_eq!(rows(&["--full"]), 120);
    assert_eq!(rows(&["--stack", "Gpu1"]), 120);
    assert_eq!(rows(&["--table", "Own1"]), 40);
    assert_eq!(
        rows(&["--table", "Family", "--stack", "Gpu1", "--hidden"]),
        4
    );
    assert_eq!(rows(&["--fallback"]), 108);
    assert_eq!(rows(&["--search", "F*11"]), 11);
}

#[test]
fn few_functions_on_many_stacks_open_with_an_overview_too() {
    let shown = Scratch::new(&large(30, 20)).lint(&["tables"]).expect(0);
    let lines = Vec::from_iter(shown.stdout.lines());
    assert_eq!(lines[0], "20 devices, 21 tables, 30 functions");
    assert_eq!(lines.iter().filter(|it| it.starts_with("Gpu")).count(), 20);
    assert!(lines.len() < 32, "{}", shown.stdout);
}

#[test]
fn filters_keep_their_rows_in_every_format() {
    for format in ["terminal", "markdown", "json", "html"] {
        let shown = tables(&format!("--missing --format {format}"));
        assert!(shown.contains("lane") && !shown.contains("sqrt"), "{shown}");
    }
    assert_eq!(tables("--search nothing"), "No function matches.\n");
    assert_eq!(tables("--function sq*"), tables("--function sqrt"));
}

#[test]
fn a_table_that_no_stack_has_gets_a_column() {
    let scratch = workspace(
        "//- gpu/src/lib.rs
use kernels::*;
#[overlay_table(Math, Index)] pub struct Spirv;
#[device_override(table = Spirv)] fn sin(x: f32) -> f32 { Next::sin(x) }
#[device_override(table = Spirv)] fn lane() -> u32 { Next::lane() }",
    );
    assert_data_eq!(
        scratch.lint(&["tables"]).expect(0).stdout,
        str![[r#"
Spirv, a table in no stack: Spirv, base

Index  Spirv
lane   Spirv

Math   Spirv
sin    Spirv > base

A>B  A calls B through `Next`

"#]]
        .raw()
    );
}

#[test]
fn the_pictured_back_ends_are_clean_and_shown_as_expected() {
    let folder = Path::new(REPOSITORY).join("fixtures/gpu-backends");
    run(command(&folder).arg("-Dwarnings")).expect(0);
    assert_snapshot(
        &folder,
        run(command(&folder).arg("tables")).expect(0).stdout,
    );
    cargo(&folder, &["check", "--all-features"]).expect(0);
}

#[test]
fn generic_devices_show_blanket_instances_and_overrides_tied_to_them() {
    let scratch = workspace(
        "//- gpu/src/lib.rs
use kernels::*;
#[overridable] pub trait Ops<B> { fn sum(&self) -> u32 { 0 } }
#[overlay_table(Ops, Pow)] pub struct Gpu;
#[overlay_table(Ops, Pow)] pub struct Low;
#[overlay_stack(tables(Gpu, Low))] pub struct Cube<R>(pub R);
#[overlay_stack] impl<R> Ops<Self> for Cube<R> {}
#[overlay_stack] impl<R, T> Pow<T> for Cube<R> {}
#[overlay_stack(tables(Low), implements(Ops<Self>, Pow<u8>))] pub struct Plain;
#[device_override(table = Gpu, hides(Low))] impl<R> Ops<Self> for Cube<R> { fn sum(&self) -> u32 { 1 } }
#[device_override(table = Low, of = Ops<B>)] fn sum<B>(&self) -> u32 { 2 }
#[device_override(table = Gpu, of = Pow<T>)] fn pow<T>(x: T) -> T { Next::pow(x) }",
    );
    scratch.cargo(&["check"]).expect(0);
    assert_data_eq!(
        scratch
            .lint(&["tables", "--format=markdown"])
            .expect(0)
            .stdout,
        str![[r#"
| function | Cube | Plain |
| --- | --- | --- |
| Ops::sum\<Self\> | Gpu, hides Low | Low |
| Pow::pow\<T\> | Gpu, then base | - |
| Pow::pow\<u8\> | Gpu, then base | base |

"#]]
        .raw()
    );
}
