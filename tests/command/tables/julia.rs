//! Julia's stacks: their heads, signatures that overlap, private functions and versions.

use snapbox::{IntoData, assert_data_eq, str};

use crate::support::Scratch;

/// Two back-ends with stacks, and a package with a table of its own and no stack.
fn back_ends(more_for_red: &str) -> Scratch {
    let scratch = Scratch::empty();
    let uuid = |number: usize| format!("00000000-0000-4000-8000-{number:012}");
    let packages = [
        (
            "GPUCompiler",
            "struct Job{T}; world::UInt; end\nfunction method_tables end".to_owned(),
        ),
        (
            "Red",
            format!(
                "const RedJob = GPUCompiler.Job{{:red}}
                 @MethodTable(family)
                 GPUCompiler.method_tables(::RedJob) = (method_table, family)
                 @overlay family Base.sin(x::AbstractFloat) = x
                 @overlay method_table Base.sin(x::Float32) = x
                 @overlay method_table Base.hypot(x::T, y::T) where {{T <: Union{{Float16, Float32}}}} = x
                 {more_for_red}"
            ),
        ),
        (
            "Blue",
            "const AnyBlueJob = GPUCompiler.Job{:blue}
             GPUCompiler.method_tables(::AnyBlueJob) = (method_table,)
             @static if VERSION >= v\"1.11\"
                 @overlay method_table Base.sin(x::Float32) = x
             end"
            .to_owned(),
        ),
        ("Tracer", "@overlay method_table Base.cos(x::Float64) = x".to_owned()),
    ];
    for (number, (name, body)) in packages.into_iter().enumerate() {
        let mut project = format!(
            "name = '{name}'\nuuid = '{}'\nversion = '0.1.0'\n",
            uuid(number)
        );
        let mut head = "";
        if number > 0 {
            project += &format!("[deps]\nGPUCompiler = '{}'\n", uuid(0));
            head = "import GPUCompiler\nusing Base.Experimental: @MethodTable, @overlay\n@MethodTable(method_table)";
        }
        scratch.write(&format!("{name}/Project.toml"), project);
        scratch.write(
            &format!("{name}/src/{name}.jl"),
            format!("module {name}\n{head}\n{body}\nend\n"),
        );
    }
    scratch
}

fn tables(scratch: &Scratch, flags: &[&str]) -> String {
    let arguments = [&["tables", "GPUCompiler", "Red", "Blue", "Tracer"], flags].concat();
    scratch.lint(&arguments).expect(0).stdout
}

#[test]
#[ignore = "needs Julia"]
fn columns_are_named_after_packages_and_show_what_is_partly_hidden() {
    let scratch = back_ends("");
    assert_data_eq!(
        tables(&scratch, &["--format=markdown"]),
        str![[r#"
| function | Blue | Red | Tracer |
| --- | --- | --- | --- |
| Base.cos(::Float64) | Base | Base | Tracer |
| Base.hypot(::T, ::T) where T \<: Union{Float16, Float32} | Base | Red | Base |
| Base.sin(::AbstractFloat) | Base, in part Blue (Julia \>= 1.11) | family, in part Red | Base |
| Base.sin(::Float32) | Blue (Julia \>= 1.11)<br>Base (Julia \< 1.11) | Red, hides family | Base |

"#]]
        .raw()
    );
    assert!(tables(&scratch, &["--format=mermaid"]).contains(r#"(["Blue"])"#));
    assert_data_eq!(
        tables(&scratch, &["--hidden", "--stack=Red"]),
        str![[r#"
Red: Red, family, Base

Base                       Red
Base.sin(::AbstractFloat)  family + Red
Base.sin(::Float32)        Red (family)

A(B) A hides B
A+B  B takes some of these calls from A

"#]]
        .raw()
    );
}

#[test]
#[ignore = "needs Julia"]
fn one_command_says_who_overrides_a_signature_that_none_spells() {
    let scratch = back_ends("");
    let shown = tables(
        &scratch,
        &["--function", "Base.hypot(::Float32, ::Float32)"],
    );
    assert_data_eq!(
        shown,
        str![[r#"
Base.hypot(::Float32, ::Float32) on Blue, Tracer
  runs   the base definition

Base.hypot(::Float32, ::Float32) on Red
  runs   Red.method_table  Red/src/Red.jl:10:40  for (::T, ::T) where T <: Union{Float16, Float32}

"#]]
        .raw()
    );
    let other = tables(&scratch, &["--function", "hypot(x::Float64, y::Float64)"]);
    assert!(
        other.contains("on Blue, Red, Tracer\n  runs   the base"),
        "{other}"
    );
    let unknown = scratch.lint(&["tables", "Red", "--function", "hypot(::Rat, ::Rat)"]);
    unknown.expect(2).says("no override names the type `Rat`");
    let generic = scratch.lint(&["tables", "Red", "--function", "sin(::T) where T"]);
    generic.expect(2).says("is not a plain list of types");
    let untouched = scratch.lint(&["tables", "Red", "--function", "Base.log1p(::Float32)"]);
    untouched.says("none of these devices overrides `Base.log1p`");
}

#[test]
#[ignore = "needs Julia"]
fn a_function_is_found_by_the_names_that_julia_takes() {
    let scratch = back_ends(
        "@overlay method_table Base.:(==)(x::Float32, y::Float32) = true
         @overlay method_table Base.:(:)(x::Int8, y::Int8) = x
         @overlay method_table Base.Math.exponent(x::Float32) = 0
         @overlay method_table Core.Float16(x::Float32) = x",
    );
    for name in [
        "Base.:(==)",
        "Base.:(==)(::Float32, ::Float32)",
        "Base.:(:)",
        "Base.:(::Int8, ::Int8)",
        "Base.exponent(::Float32)",
        "Base.Math.hypot",
        "Base.Float16",
    ] {
        let shown = tables(&scratch, &["--function", name]);
        assert!(shown.contains("runs   Red.method_table"), "{name}: {shown}");
    }
    assert!(tables(&scratch, &["--search", "Base.:(==)"]).contains("Base.==("));
    let other = scratch.lint(&["tables", "Red", "--function", "NaNMath.sin"]);
    other.expect(2);
}

#[test]
#[ignore = "needs Julia"]
fn a_version_of_julia_settles_its_conditions() {
    let scratch = back_ends("");
    let on = |version| {
        tables(
            &scratch,
            &["--stack=Blue", "--function=sin", "--julia", version],
        )
    };
    assert!(on("1.10").ends_with("runs   the base definition\n"));
    assert!(on("1.11").contains("runs   Blue.method_table") && !on("1.11").contains('['));
    assert!(on("1").contains("[Julia >= 1.11]"));
}

#[test]
#[ignore = "needs Julia"]
fn private_functions_do_not_drown_the_shared_ones() {
    let own = (0..60).map(|it| format!("own{it}() = 0\n@overlay method_table own{it}() = 1\n"));
    let scratch = back_ends(&String::from_iter(own));
    assert_data_eq!(
        tables(&scratch, &[]),
        str![[r#"
3 devices, 4 tables, 4 shared functions and 60 private

device  tables                supplies  wraps  hides  in part  private
Blue    Blue                         1      ·      ·        ·        ·
Red     Red                          2      ·      1        ·       60
        family                       1      ·      ·        1        ·
Tracer  Tracer (in no stack)         1      ·      ·        ·        ·

For detail, add:
  --function NAME               its chain on each device, with files and lines
  --search PATTERN              the functions that match
  --stack NAME, --table NAME    what one device runs, or one table supplies
  --diff, --fallback, --hidden, --missing, --full
  --format html > tables.html   all of it, as a page to search

"#]]
        .raw()
    );
    let red = tables(&scratch, &["--stack=Red"]);
    assert!(
        !red.contains("own7") && red.contains("Left out: 60 private functions"),
        "{red}"
    );
    for flag in ["--full", "--search=own7", "--format=json"] {
        assert!(tables(&scratch, &["--stack=Red", flag]).contains("Red.own7"));
    }
}
