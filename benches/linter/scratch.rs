//! Makes the workspaces that are measured.

use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::path::Path;
use std::process::Command;

use walkdir::WalkDir;

use crate::Result;

pub fn run(dir: &Path, command: &[&str]) -> Result {
    let output = Command::new(command[0])
        .args(&command[1..])
        .current_dir(dir)
        .output()?;
    if !output.status.success() {
        let cause = String::from_utf8_lossy(&output.stderr);
        return Err(format!("`{}` failed: {cause}", command.join(" ")).into());
    }
    Ok(())
}

pub fn append(path: &Path, text: &str) -> Result {
    fs::create_dir_all(path.parent().ok_or("a file needs a folder")?)?;
    let mut file = fs::File::options().create(true).append(true).open(path)?;
    Ok(writeln!(file, "\n{text}")?)
}

/// Links to files become files, so that nothing written to the copy can reach the original.
pub fn copy(from: &Path, to: &Path) -> Result {
    let is_source = |entry: &walkdir::DirEntry| {
        entry.file_name() != ".git" && !(entry.depth() == 1 && entry.file_name() == "target")
    };
    for entry in WalkDir::new(from).into_iter().filter_entry(is_source) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?;
        } else if entry.path().is_file() {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

/// Leaves `dir` as a developer would have it: locked if Cargo can manage that, and committed.
pub fn settle(dir: &Path) -> Result {
    if run(
        dir,
        &["cargo", "update", "--workspace", "--config", "net.retry=0"],
    )
    .is_err()
    {
        eprintln!(
            "Cargo could not resolve {}, so its lock file is as it was",
            dir.display()
        );
        trust_git_packages(dir)?;
    }
    run(dir, &["git", "init", "-q"])?;
    // Git compares the contents of files that are as new as its index.
    std::thread::sleep(std::time::Duration::from_secs(1));
    run(dir, &["git", "-c", "core.compression=0", "add", "-A"])?;
    let settings = [
        "user.name=bench",
        "user.email=bench@example.invalid",
        "commit.gpgSign=false",
        "gc.auto=0",
    ];
    let mut commit = vec!["git"];
    commit.extend(settings.into_iter().flat_map(|it| ["-c", it]));
    commit.extend(["commit", "--no-verify", "-qm", "Scratch copy"]);
    run(dir, &commit)
}

/// Vouches for the locked git packages, whose macros would be reported if they are out of reach.
fn trust_git_packages(dir: &Path) -> Result {
    let lock: toml::Table = fs::read_to_string(dir.join("Cargo.lock"))?.parse()?;
    let packages = lock["package"].as_array().into_iter().flatten();
    let is_git = |it: &&toml::Value| {
        (it.get("source").and_then(|it| it.as_str())).is_some_and(|it| it.starts_with("git+"))
    };
    let names = Vec::from_iter(packages.filter(is_git).filter_map(|it| it["name"].as_str()));
    let table = format!("[workspace.metadata.overlay-lint]\ntrusted = {names:?}");
    append(&dir.join("Cargo.toml"), &table)
}

/// A workspace of libraries that depend on each other as a tree, and pass their features down it.
pub fn generate(dir: &Path, crates: usize, features: usize) -> Result {
    append(
        &dir.join("Cargo.toml"),
        "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]",
    )?;
    append(&dir.join(".gitignore"), "/target")?;
    for own in 0..crates {
        let mut manifest =
            format!("[package]\nname = \"unit{own}\"\nedition = \"2024\"\n[features]\n");
        let parent = own.checked_sub(1).map(|it| format!("unit{}", it / 3));
        for feature in 0..features {
            let mut enables = Vec::from_iter(parent.iter().map(|it| format!("{it}/f{feature}")));
            enables.extend((feature % 4 > 0).then(|| format!("f{}", feature - 1)));
            writeln!(manifest, "f{feature} = {enables:?}")?;
        }
        if let Some(parent) = parent {
            writeln!(manifest, "[dependencies.{parent}]\npath = \"../{parent}\"")?;
        }
        let package = dir.join(format!("crates/unit{own}"));
        append(&package.join("Cargo.toml"), &manifest)?;
        append(&package.join("src/lib.rs"), &ordinary_code(4_000))?;
    }
    Ok(())
}

/// About this many bytes of items that have nothing to do with overrides.
pub fn ordinary_code(bytes: usize) -> String {
    let mut text = String::new();
    while text.len() < bytes {
        let n = text.len();
        text += &format!(
            "/// A running total.\n#[derive(Clone, Debug)]\npub struct Total{n}(pub Vec<u32>);\n\n\
             impl Total{n} {{\n    pub fn sum(&self) -> u32 {{\n        \
             self.0.iter().filter(|it| **it > {n}).map(|it| it % 7).sum()\n    }}\n}}\n\n"
        );
    }
    text
}
