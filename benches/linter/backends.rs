//! Turns every member of a workspace into a back-end, with a known number of faults.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use cargo_metadata::{MetadataCommand, Package, Target};

use crate::Result;
use crate::scratch::{append, ordinary_code};

/// Functions that two back-ends each override in one shared table.
const COLLISIONS: usize = 10;
/// Functions whose base bodies compute in `f64`, and that the family's table overrides.
const WIDE_FUNCTIONS: usize = 8;
/// Nothing is fetched from it: a folder stands in for it.
const REGISTRY: &str = "sparse+https://registry.invalid/";

#[derive(Clone, Copy)]
pub struct Load {
    pub overrides: usize,
    pub stacks_per_crate: usize,
    /// Ordinary code to put in the file of the first back-end's overrides.
    pub padding_bytes: usize,
    pub kernels_in_registry: bool,
}

/// How many findings each lint has.
pub type Findings = BTreeMap<String, usize>;

pub const USUAL: Load = Load {
    overrides: 1000,
    stacks_per_crate: 1,
    padding_bytes: 0,
    kernels_in_registry: false,
};

/// Returns the findings that the linter has to report.
pub fn add(dir: &Path, load: Load) -> Result<Findings> {
    let metadata = MetadataCommand::new().current_dir(dir).no_deps().exec()?;
    let mut members: Vec<(&Package, &Target)> = (metadata.packages.iter())
        .filter(|it| !it.name.starts_with("device-overlay"))
        .filter_map(|package| {
            // A procedural macro's crate can export no table.
            let mut targets = package.targets.iter().filter(|it| !it.is_proc_macro());
            let is_main = |it: &&Target| {
                !(it.is_example() || it.is_test() || it.is_bench() || it.is_custom_build())
            };
            Some((package, targets.find(is_main)?))
        })
        .collect();
    // Only libraries can be linked together, so the collisions go into those.
    let is_library = |target: &Target| target.is_lib() || target.is_rlib();
    members.sort_by_key(|(package, target)| (!is_library(target), &package.name));
    let libraries = members.iter().filter(|it| is_library(it.1)).count();
    let collisions = if libraries < 2 { 0 } else { COLLISIONS };
    let own = load.overrides - WIDE_FUNCTIONS - 2 * collisions;
    if members.is_empty() {
        return Err("the workspace has no library or binary".into());
    }

    let dependencies = add_kernels(dir, load, own.div_ceil(members.len()))?;
    for (position, (package, target)) in members.iter().enumerate() {
        let count = own / members.len() + usize::from(position < own % members.len());
        let mut text = backend(package, position, count, load.stacks_per_crate)?;
        for twin in (0..2 * collisions).filter(|twin| twin % libraries == position) {
            // A finding under a feature has to name its build.
            if let (0, Some(feature)) = (twin % 4, package.features.keys().next_back()) {
                writeln!(text, "#[cfg(feature = {feature:?})]")?;
            }
            // The second entry has no effect, which gives `--fix` something to do.
            let allowed = ["foreign_table", "foreign_table, hidden_override"][twin % 2];
            writeln!(text, "#[device_override(table = Common, allow({allowed}))]")?;
            writeln!(
                text,
                "fn contested{}(x: f32) -> f32 {{\n    x\n}}\n",
                twin / 2
            )?;
        }
        if position == 0 {
            text += &ordinary_code(load.padding_bytes);
        }
        let root = target.src_path.as_std_path();
        append(&root.with_file_name("bench_backend.rs"), &text)?;
        append(root, "pub mod bench_backend;")?;
        append(package.manifest_path.as_std_path(), &dependencies)?;
    }
    let expected = ["overwritten-override", "unused-allow"].map(|it| (it.to_owned(), collisions));
    Ok(expected.into_iter().filter(|it| it.1 > 0).collect())
}

/// A table, stacks, and `count` overrides: a quarter from macros, and a quarter under a `cfg`.
fn backend(package: &Package, position: usize, count: usize, stacks: usize) -> Result<String> {
    let mut text = String::from(
        "#![allow(unused_imports)]
use bench_kernels::{Common, Family, Math};
use device_overlay::{device_override, overlay_stack, overlay_table};

#[overlay_table(Math)]
pub struct Own;

",
    );
    for stack in 0..stacks {
        let lacks = if (position + stack).is_multiple_of(4) {
            ", lacks(f64)"
        } else {
            ""
        };
        writeln!(
            text,
            "#[overlay_stack(tables(Own, Family), implements(Math){lacks})]"
        )?;
        writeln!(text, "pub struct Device{stack};\n")?;
    }
    let mut features = package.features.keys().cycle();
    let mut generated = String::new();
    for function in 0..count {
        let body = match function % 8 {
            0 | 4 => {
                write!(generated, " op{function}")?;
                continue;
            }
            1 => format!("if x == 0.0 {{ x }} else {{ Next::op{function}(x) }}"),
            2 => format!("Self::wide{}(x) * 0.5", function % WIDE_FUNCTIONS),
            _ => format!("x * x + {function}.0"),
        };
        match (function % 8, features.next()) {
            (3, Some(feature)) => writeln!(text, "#[cfg(feature = {feature:?})]")?,
            (3 | 7, _) => writeln!(text, "#[cfg(not(target_arch = \"wasm32\"))]")?,
            _ => {}
        }
        writeln!(text, "#[device_override(table = Own)]")?;
        writeln!(text, "fn op{function}(x: f32) -> f32 {{\n    {body}\n}}\n")?;
    }
    writeln!(text, "bench_kernels::negate!(Own:{generated});\n")?;
    Ok(text)
}

fn kernels(functions: usize) -> Result<String> {
    let mut text = String::from(
        "#![no_std]
use device_overlay::{device_override, overlay_table, overridable};

#[macro_export]
macro_rules! negate {
    ($table:ident: $($name:ident)*) => {$(
        #[device_override(table = $table)]
        fn $name(x: f32) -> f32 {
            -x
        }
    )*};
}

#[overlay_table(Math)]
pub struct Family;

#[overlay_table(Math, shared)]
pub struct Common;

",
    );
    let mut interface = String::new();
    let mut declare = |name: String, body: &str| {
        writeln!(
            interface,
            "    fn {name}(x: f32) -> f32 {{\n        {body}\n    }}"
        )
    };
    for function in 0..WIDE_FUNCTIONS {
        declare(format!("wide{function}"), "(x as f64 * 0.1) as f32")?;
        writeln!(text, "#[device_override(table = Family)]")?;
        writeln!(
            text,
            "fn wide{function}(x: f32) -> f32 {{\n    x * 0.1\n}}\n"
        )?;
    }
    for function in 0..COLLISIONS {
        declare(format!("contested{function}"), "x + 1.0")?;
    }
    declare("op0".to_owned(), "Self::wide0(x)")?;
    for function in 1..functions {
        declare(
            format!("op{function}"),
            &format!("Self::op{}(x) + 1.0", function / 2),
        )?;
    }
    Ok(format!(
        "{text}#[overridable]\npub trait Math {{\n{interface}}}"
    ))
}

/// Returns what a back-end adds to its manifest.
fn add_kernels(dir: &Path, load: Load, functions: usize) -> Result<String> {
    let attributes = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/device-overlay");
    let attributes = format!("[dependencies.device-overlay]\npath = {attributes:?}\n");
    let package = |dir: PathBuf, name: &str, rest: &str, code: &str| -> Result {
        let head = format!("[package]\nname = {name:?}\nversion = \"1.0.0\"\nedition = \"2024\"");
        append(&dir.join("Cargo.toml"), &format!("{head}\n{rest}"))?;
        append(
            &dir.join(".cargo-checksum.json"),
            r#"{"files":{},"package":"00"}"#,
        )?;
        append(&dir.join("src/lib.rs"), code)
    };
    let source = if load.kernels_in_registry {
        let folder = dir.with_added_extension("sources");
        let source = "version = \"1\"\nregistry = \"bench\"";
        let rest = format!("[dependencies.device-overlay]\n{source}");
        package(
            folder.join("kernels"),
            "bench-kernels",
            &rest,
            &kernels(functions)?,
        )?;
        package(folder.join("attributes"), "device-overlay", "", "")?;
        let config = format!(
            "[registries.bench]\nindex = {REGISTRY:?}\n\
             [source.bench]\nregistry = {REGISTRY:?}\nreplace-with = \"bench-folder\"\n\
             [source.bench-folder]\ndirectory = {folder:?}"
        );
        append(&dir.join(".cargo/config.toml"), &config)?;
        source.to_owned()
    } else {
        let folder = dir.join("bench-kernels");
        package(
            folder.clone(),
            "bench-kernels",
            &attributes,
            &kernels(functions)?,
        )?;
        format!("path = {folder:?}")
    };
    Ok(format!(
        "{attributes}[dependencies.bench-kernels]\n{source}"
    ))
}
