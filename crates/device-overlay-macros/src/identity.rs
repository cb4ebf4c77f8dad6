//! The numbers that stand for crates, declarations and functions in generated types.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use device_overlay_syntax::code_text;
use proc_macro2::Ident;
use syn::WherePredicate;
use syn::ext::IdentExt;

/// The crate being compiled. Different numbers are different crates; equal ones need not be the
/// same crate, since a build may run without Cargo.
pub fn current_crate() -> u64 {
    let variables = [
        "CARGO_PKG_NAME",
        "CARGO_PKG_VERSION",
        "CARGO_CRATE_NAME",
        "CARGO_BIN_NAME",
    ];
    hash(variables.map(std::env::var_os))
}

/// A new number for the declaration called `name`. It does not depend on line numbers, so that an
/// edit leaves incremental builds their cache.
pub fn declaration(name: &Ident) -> u64 {
    // One macro call can declare a name twice with nothing to tell the two apart but their order.
    static COUNTS: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());
    let place = hash((current_crate(), compiler_inputs(), name.to_string()));
    let mut counts = COUNTS.lock().unwrap_or_else(PoisonError::into_inner);
    let count = counts.entry(place).or_default();
    *count += 1;
    hash((place, *count))
}

/// What tells apart the crates that Cargo's variables do not: a library and a test of its name, one
/// version of a package from two sources, and crates that another tool builds.
fn compiler_inputs() -> u64 {
    static INPUTS: LazyLock<u64> = LazyLock::new(|| {
        // The packages that Cargo was asked to build have one source each, so their numbers can
        // stay the same wherever they are checked out.
        let is_primary = std::env::var_os("CARGO_PRIMARY_PACKAGE").is_some();
        let (mut inputs, mut is_name) = (Vec::new(), false);
        for argument in std::env::args_os() {
            let (path, text) = (Path::new(&argument), argument.to_string_lossy());
            if path.extension().is_some_and(|it| it == "rs") && is_primary {
                inputs.extend(path.file_name().map(ToOwned::to_owned));
            } else if is_name
                || text.ends_with(".rs")
                || text.starts_with('@')
                || text.starts_with("--crate-name=")
            {
                inputs.push(argument.clone());
            }
            is_name = text == "--crate-name";
        }
        hash(inputs)
    });
    *INPUTS
}

/// The number for a bound that an interface puts on one of its functions.
pub fn bound(function: &Ident, predicate: &WherePredicate) -> u64 {
    hash((function.unraw().to_string(), code_text(predicate)))
}

pub fn function(interface: u64, name: &str) -> u64 {
    hash((interface, name))
}

/// The number for the place of a [`function`] in a table.
pub fn slot(table: u64, function: u64) -> u64 {
    hash((table, function))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
