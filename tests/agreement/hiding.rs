//! With any one file, macro or dependency hidden, each error stays or gives way to
//! `unchecked-override`, and no new error appears.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use overlay_lints::{Finding, Level, Lint};
use overlay_model::Model;
use walkdir::WalkDir;

use crate::analyzer::Analysis;
use crate::packaging::{Home, Workspace};
use crate::random::Tally;
use crate::support::Scratch;

/// How many files and how many macros of each workspace are hidden, one at a time.
const FILES: usize = 3;
const MACROS: usize = 1;

/// An error, with the file and the offset of each of its labels.
#[derive(Debug)]
struct Error {
    lint: Lint,
    #[expect(dead_code, reason = "it is shown when the test fails")]
    message: String,
    places: BTreeSet<(PathBuf, usize)>,
}

pub fn check(
    workspace: &Workspace,
    whole: &Analysis,
    folders: &[PathBuf],
    rng: &mut Rng,
    tally: &mut Tally,
) -> Result<(), String> {
    let mut files = Vec::from_iter(folders.iter().flat_map(|it| files_under(&it.join("src"))));
    rng.shuffle(&mut files);
    // Without its root, a package has no such crate.
    let modules = files
        .iter()
        .filter(|it| !it.ends_with("src/lib.rs") && !it.ends_with("src/main.rs"));
    for file in modules.take(FILES) {
        tally.add("hidden files", 1);
        without(std::slice::from_ref(file), || {
            compare(workspace, whole, tally)
        })
        .map_err(|it| format!("without {}, {it}", file.display()))?;
    }

    let texts = files.iter().map(|it| (it, fs::read_to_string(it).unwrap()));
    for (file, text) in texts
        .filter(|it| !module_macros(&it.1).is_empty())
        .take(MACROS)
    {
        tally.add("hidden macros", 1);
        let start = rng.choice(module_macros(&text)).unwrap();
        fs::write(file, without_macro(&text, start, rng)).unwrap();
        let result = compare(workspace, whole, tally);
        fs::write(file, text).unwrap();
        result.map_err(|it| {
            format!(
                "without the macro at byte {start} of {}, {it}",
                file.display()
            )
        })?;
    }

    let dependencies = (0..folders.len()).filter(|&it| workspace.homes[it] != Home::Member);
    if let Some(index) = rng.choice(Vec::from_iter(dependencies)) {
        tally.add("hidden dependencies", 1);
        let mut origins = workspace.origins(index);
        let clones = ["db", "checkouts"]
            .into_iter()
            .flat_map(|it| fs::read_dir(clones().join(it)))
            .flatten();
        let prefix = format!("{}-", workspace.crates[index].name);
        let is_its = |it: &fs::DirEntry| it.file_name().to_str().unwrap().starts_with(&prefix);
        origins.extend(
            clones
                .map(Result::unwrap)
                .filter(is_its)
                .map(|it| it.path()),
        );
        without(&origins, || compare(workspace, whole, tally))
            .map_err(|it| format!("without c{index}, {it}"))?;
    }
    Ok(())
}

/// Where the definitions of macros start, but for those in blocks, which no `include!` could make.
fn module_macros(text: &str) -> Vec<usize> {
    let is_in_module = |&start: &usize| {
        let mut depth = 0;
        let opens = |it: char| {
            depth += i32::from(it == '}') - i32::from(it == '{');
            depth < 0
        };
        let header = text[..start]
            .rfind(opens)
            .and_then(|brace| text[..brace].lines().last());
        header.is_none_or(|it| it.contains("mod "))
    };
    text.match_indices("macro_rules! ")
        .map(|it| it.0)
        .filter(is_in_module)
        .collect()
}

/// Has the definition at `start` come from a file that is missing, or that only a build can make.
/// Every other place in the text stays where it is.
fn without_macro(text: &str, start: usize, rng: &mut Rng) -> String {
    let mut depth = 0;
    let closes = |it: char| {
        depth += i32::from(it == '{') - i32::from(it == '}');
        it == '}' && depth == 0
    };
    let length = text[start..].find(closes).unwrap() + 1;
    let include = match rng.bool() {
        true => r#"include!("gone.rs");"#,
        false => r#"include!(concat!(env!("OUT_DIR"), "/macro.rs"));"#,
    };
    format!(
        "{}{include:length$}{}",
        &text[..start],
        &text[start + length..]
    )
}

/// Where Cargo keeps what it has from git.
pub fn clones() -> PathBuf {
    Path::new(&std::env::var_os("CARGO_HOME").unwrap()).join("git")
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap);
    entries
        .filter(|it| it.file_type().is_file())
        .map(|it| it.into_path())
        .collect()
}

fn without<T>(paths: &[PathBuf], run: impl FnOnce() -> T) -> T {
    let aside = Scratch::empty();
    let moves = Vec::from_iter(
        paths
            .iter()
            .enumerate()
            .map(|(index, it)| (it, aside.path(&index.to_string()))),
    );
    for (path, aside) in &moves {
        fs::rename(path, aside).unwrap();
    }
    let result = run();
    for (path, aside) in &moves {
        // A clone that failed leaves a folder.
        _ = fs::remove_dir_all(path);
        fs::rename(aside, path).unwrap();
    }
    result
}

fn compare(workspace: &Workspace, whole: &Analysis, tally: &mut Tally) -> Result<(), String> {
    let part = Analysis::new(workspace);
    let after = errors(&part.model, &part.reported);
    let is_among = |error: &Error, others: &[Error]| {
        others
            .iter()
            .any(|it| it.lint == error.lint && !it.places.is_disjoint(&error.places))
    };
    let known = errors(&whole.model, &whole.all);
    if let Some(new) = after.iter().find(|it| !is_among(it, &known)) {
        return Err(format!("there is a new error: {new:#?}"));
    }
    let is_unchecked = part
        .reported
        .iter()
        .any(|it| it.lint == Lint::UncheckedOverride);
    for error in errors(&whole.model, &whole.reported) {
        match (is_among(&error, &after), is_unchecked) {
            (true, _) => tally.add("errors that stayed", 1),
            (false, true) => tally.add("errors that gave way", 1),
            (false, false) => return Err(format!("an error is gone in silence: {error:#?}")),
        }
    }
    Ok(())
}

fn errors(model: &Model, findings: &[Finding]) -> Vec<Error> {
    let errors = findings
        .iter()
        .filter(|it| it.lint.default_level() == Level::Deny);
    let error = |it: &Finding| Error {
        lint: it.lint,
        message: it.message.clone(),
        places: (it.labels.iter())
            .map(|it| {
                (
                    model.files[it.place.file].path.clone(),
                    it.place.range().start,
                )
            })
            .collect(),
    };
    errors.map(error).collect()
}
