//! A Cargo home and a registry that belong to one test.

use std::process::Command;

use crate::support::Scratch;

/// Runs the current test again in a process with an empty Cargo home and a Cargo that counts its runs.
/// Returns true in that process.
pub fn is_isolated() -> bool {
    if std::env::var_os("CARGO_RUNS").is_some() {
        return true;
    }
    let home = Scratch::empty();
    let counter = format!(
        "#!/bin/sh\necho >> \"$CARGO_RUNS\"\nexec '{}' \"$@\"\n",
        env!("CARGO")
    );
    home.write("text", &counter)
        .write("runs", "")
        .sh("cp text counter; chmod +x counter");
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env("CARGO_RUNS", home.path("runs"))
        .env("CARGO", home.path("counter"))
        .env("CARGO_HOME", home.path("home"))
        .env("OVERLAY_LINT_CACHE", home.path("cache"))
        .env_remove("CARGO_NET_OFFLINE")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
    false
}

pub fn cargo_runs() -> u64 {
    std::fs::metadata(std::env::var_os("CARGO_RUNS").unwrap())
        .unwrap()
        .len()
}

/// A workspace whose default registry is the folder `vendor`.
pub fn vendored(dependencies: &str) -> Scratch {
    let scratch = Scratch::workspace(&[("app", &format!("[dependencies]\n{dependencies}"))]);
    scratch.write(
        ".cargo/config.toml",
        "source.crates-io.replace-with = 'vendored'\nsource.vendored.directory = 'vendor'",
    );
    vendor(&scratch, "device-overlay", "0.1.0", "");
    vendor(
        &scratch,
        "kernels",
        "1.0.0",
        "[dependencies]\ndevice-overlay = '0.1'\nmaths = '1'",
    );
    vendor(
        &scratch,
        "kernels",
        "2.0.0",
        "[dependencies]\ndevice-overlay = '0.1'",
    );
    vendor(
        &scratch,
        "backend",
        "1.0.0",
        "[dependencies]\nkernels = '1'",
    );
    vendor(
        &scratch,
        "facade",
        "1.0.0",
        "[dependencies]\nbackend = { version = '1', optional = true }",
    );
    vendor(
        &scratch,
        "maths",
        "1.0.0",
        "[lib]\nname = 'm'\n[features]\ndefault = ['arch']\narch = []",
    );
    scratch
}

pub fn vendor(scratch: &Scratch, name: &str, version: &str, rest: &str) {
    let dir = format!("vendor/{name}");
    scratch.package(&dir, version, rest);
    scratch.write(
        &format!("{dir}/.cargo-checksum.json"),
        r#"{"files":{},"package":"00"}"#,
    );
    scratch.sh(&format!("rm -rf {dir}-{version}; mv {dir} {dir}-{version}"));
}
