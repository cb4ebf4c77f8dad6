//! Holds the linter's `unsupported-type` verdicts to the PTX, function by function.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::Value;

use crate::EXAMPLES;
use crate::ptx::{Functions, Stack};

pub fn check(directory: &Path) -> Result<()> {
    let mut disagreements = Vec::new();
    for &stack in Stack::value_variants() {
        let (module, reported) = (stack.read(directory)?, reported_functions(stack)?);
        let functions = Functions::new(&module);
        for name in kernels::NAMES {
            let (in_ptx, by_linter) = (
                functions.uses_f64(name)?,
                reported.iter().any(|it| it == name),
            );
            if in_ptx != by_linter {
                disagreements.push(format!(
                    "{stack}::{name}: f64 in the PTX: {in_ptx}, reported: {by_linter}"
                ));
            }
        }
        println!(
            "{stack}: the linter reports {} of {} functions",
            reported.len(),
            kernels::NAMES.len()
        );
    }
    ensure!(
        disagreements.is_empty(),
        "the linter and the PTX disagree:\n{}",
        disagreements.join("\n")
    );
    println!("Exactly those have an f64 instruction in their PTX.");
    Ok(())
}

/// Lints a crate that stacks on `stack` and claims `lacks(f64)`.
fn reported_functions(stack: Stack) -> Result<Vec<String>> {
    let probe = Path::new(EXAMPLES).join("target/probe");
    fs::create_dir_all(probe.join("src"))?;
    let manifest = r#"
        [workspace]
        [package]
        name = "probe"
        edition = "2024"
        [dependencies]
        backend-ptx.path = "../../backend-ptx"
        device-overlay.path = "../../../crates/device-overlay"
        device-overlay-math.path = "../../../crates/device-overlay-math"
    "#;
    let source = format!(
        r#"
        #![cfg(target_arch = "nvptx64")]
        use device_overlay_math::Math;
        #[device_overlay::overlay_stack(tables(backend_ptx::{stack}), implements(Math), lacks(f64))]
        pub struct Probe;
        "#
    );
    fs::write(probe.join("Cargo.toml"), manifest)?;
    fs::write(probe.join("src/lib.rs"), source)?;
    // The linter has to read the `libm` that the PTX was built from.
    fs::copy(
        Path::new(EXAMPLES).join("Cargo.lock"),
        probe.join("Cargo.lock"),
    )?;

    let output = Command::new(env!("CARGO"))
        .current_dir(Path::new(EXAMPLES).join(".."))
        .args([
            "run",
            "--quiet",
            "--",
            "overlay-lint",
            "--message-format=json",
        ])
        .arg(probe)
        .output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        matches!(output.status.code(), Some(0 | 1)),
        "the linter could not run:\n{errors}"
    );
    let function = |line: &str| {
        let finding = &serde_json::from_str::<Value>(line)?["message"];
        let message = finding["message"].as_str().unwrap_or_default();
        ensure!(
            finding["code"]["code"] == "unsupported-type",
            "another lint fired: {message}"
        );
        let name = message
            .split('`')
            .nth(1)
            .context("a finding names no function")?;
        Ok(name.to_owned())
    };
    String::from_utf8(output.stdout)?
        .lines()
        .map(function)
        .collect()
}
