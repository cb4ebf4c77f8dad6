//! The whole analysis of a crate whose `lib.rs` is the input. Every label must be in its file.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use overlay_cargo::{Project, Request};
use overlay_model::tree::Tree;
use tempfile::TempDir;

const MANIFEST: &str = "[package]\nname = 'app'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n\
    [features]\na = []\nb = []\n[dependencies]\ndevice-overlay = '0.1'\n[workspace]\n";

static ROOT: LazyLock<TempDir> = LazyLock::new(|| {
    let root = TempDir::new().unwrap();
    fs::write(root.path().join("Cargo.toml"), MANIFEST).unwrap();
    root
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    // These would read files outside the scratch folder.
    if text.contains("path") || text.contains("include") {
        return;
    }
    fs::write(ROOT.path().join("lib.rs"), text).unwrap();
    let (tree, start) = (Tree::disk(), ROOT.path().to_owned());
    let project = Project::load(
        &Request {
            start,
            offline: true,
            locked: false,
        },
        &tree,
    )
    .unwrap();
    let Ok(model) = overlay_rust::load(project, &tree) else {
        return;
    };
    for label in overlay_lints::run(&model, |_| true)
        .iter()
        .flat_map(|finding| &finding.labels)
    {
        std::hint::black_box(&model.files[label.place.file].text[label.place.range()]);
    }
});
