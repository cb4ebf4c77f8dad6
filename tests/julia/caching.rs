//! A cache never changes a report, whatever happens to the sources or to the cache.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use crate::support::{self, Scratch};
use crate::{NO_JULIA, command, installed_julia, package};

const FILES: [&str; 2] = ["P/src/one.jl", "P/src/two.jl"];
/// They have one length, so that a file's size does not tell its texts apart.
const TYPES: [&str; 3] = ["Int32", "Int64", "Array"];

/// For each file, the type in its text. `None` if it is deleted.
type State = [Option<&'static str>; 2];

/// Large enough to be cached. Whether it collides depends on a body that is deferred, and whether
/// its override of Base is dead on Julia's answer.
fn text(ty: &str) -> String {
    let padding = "#".repeat(70_000);
    format!(
        "{padding}\nlet\nfunction kind()\n    return {ty}\nend
@eval @overlay table f(x::$(kind())) = 1\nend
@overlay table Base.isodd(x::{ty}) = true\n"
    )
}

fn save(scratch: &Scratch, state: State) {
    for (file, ty) in FILES.into_iter().zip(state) {
        scratch.write(file, text(ty.unwrap_or_default()));
        let saved = fs::File::options().write(true).open(scratch.path(file));
        saved.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        if ty.is_none() {
            fs::remove_file(scratch.path(file)).unwrap();
        }
    }
}

fn entries(cache: &Path) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(cache).sort_by_file_name();
    let paths = walk.into_iter().map(|it| it.unwrap().into_path());
    paths.filter(|it| it.is_file()).collect()
}

fn damage(entry: &Path, way: usize, random: &mut Rng) {
    let mut bytes = fs::read(entry).unwrap();
    match way % 3 {
        // It stays well formed, and says something else.
        0 => {
            for at in Vec::from_iter(memchr::memmem::find_iter(&bytes, "Int32")) {
                bytes[at..at + 5].copy_from_slice(b"Int64");
            }
        }
        1 => bytes.truncate(random.usize(..=bytes.len())),
        _ => bytes.fill_with(|| random.u8(..)),
    }
    fs::write(entry, bytes).unwrap();
}

/// Returns the different reports that it met.
fn edit_at_random(julia: &Path, steps: usize) -> BTreeSet<String> {
    let scratch = package("include(\"one.jl\"); include(\"two.jl\")");
    let report = |cache: &Path| {
        let mut lint = command(&scratch.root);
        lint.env("OVERLAY_LINT_JULIA", julia);
        support::run(lint.arg("P").env("OVERLAY_LINT_CACHE", cache)).stderr
    };
    let (cache, mut random) = (scratch.path("cache"), Rng::with_seed(1));
    let [small, large, array] = TYPES.map(Some);
    let mut states = vec![
        [small, small],
        [small, large],
        [None, array],
        [small, small],
    ];
    let mut any = || random.choice([None, small, large, array]).unwrap();
    states.extend((states.len()..steps).map(|_| [any(), any()]));

    let mut uncached = HashMap::new();
    for (step, state) in states.into_iter().enumerate() {
        save(&scratch, state);
        let expected = (uncached.entry(state)).or_insert_with(|| report(&Scratch::empty().root));
        assert_eq!(&report(&cache), expected, "step {step}");
        assert!(!entries(&cache).is_empty());
        if step.is_multiple_of(2) {
            (entries(&cache).iter()).for_each(|it| damage(it, step / 2, &mut random));
        }
        assert_eq!(&report(&cache), expected, "step {step}, again");
    }
    uncached.into_values().collect()
}

fn some_but_not_all_say(reports: &BTreeSet<String>, words: &str) -> bool {
    (1..reports.len()).contains(&reports.iter().filter(|it| it.contains(words)).count())
}

#[test]
fn cached_trees_change_no_report() {
    let reports = edit_at_random(NO_JULIA.as_ref(), 24);
    assert!(some_but_not_all_say(
        &reports,
        "`P.f(::Int32)` is overridden twice"
    ));
}

#[test]
#[ignore = "needs Julia"]
fn cached_answers_change_no_report() {
    let reports = edit_at_random(&installed_julia(), 5);
    assert!(some_but_not_all_say(&reports, "dead-override"));
}
