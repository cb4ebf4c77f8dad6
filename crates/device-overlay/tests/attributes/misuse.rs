//! The programs in `tests/ui`, none of which may compile.

/// The snapshots have the words of one rustc, which is the one that CI pins.
#[rustversion::stable(1.95)]
#[test]
fn each_is_refused_in_the_words_of_its_snapshot() {
    trybuild::TestCases::new().compile_fail("tests/ui/**/*.rs");
}

/// Another rustc lays its errors out in other ways, but has to find them on the same lines.
#[rustversion::not(stable(1.95))]
#[test]
fn each_is_refused_on_the_lines_of_its_snapshot() {
    use std::fs;
    use std::path::Path;
    use std::process::Command;

    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("misuse");
    fs::create_dir_all(root.join("src")).unwrap();
    let manifest = format!(
        "[workspace]\n[package]\nname = 'misuse'\nedition = '2024'\n\
         [dependencies]\ndevice-overlay.path = {package:?}\n"
    );
    fs::write(root.join("Cargo.toml"), manifest).unwrap();
    // With the workspace's versions and build folder, the dependencies are already built.
    fs::copy(package.join("../../Cargo.lock"), root.join("Cargo.lock")).unwrap();

    let mut checked = 0;
    for entry in walkdir::WalkDir::new(package.join("tests/ui")) {
        let source = entry.unwrap().into_path();
        if source.extension().is_none_or(|it| it != "rs") {
            continue;
        }
        fs::write(root.join("src/main.rs"), fs::read(&source).unwrap()).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["check", "--quiet", "--color=never", "--target-dir=../.."]);
        let output = cargo.current_dir(&root).output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success(), "{source:?} compiles");

        // An error that is shown at an item on one version may be at its attribute on another.
        let found = error_lines(&errors);
        for line in error_lines(&fs::read_to_string(source.with_extension("stderr")).unwrap()) {
            let is_found = found.iter().any(|it| it.abs_diff(line) <= 1);
            assert!(is_found, "no error on line {line} of {source:?}:\n{errors}");
        }
        checked += 1;
    }
    assert!(checked > 10, "only {checked} programs were found");

    fn error_lines(text: &str) -> Vec<usize> {
        let pairs = text.lines().zip(text.lines().skip(1));
        let places = pairs.filter(|(first, _)| first.starts_with("error"));
        places
            .filter_map(|(_, place)| place.rsplit(':').nth(1)?.parse().ok())
            .collect()
    }
}
