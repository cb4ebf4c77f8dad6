//! The numbers that stand for crates, declarations and functions in generated types.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use proc_macro2::Ident;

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
    // A dependency can come from two sources in one version. The packages that Cargo was asked to
    // build cannot, so their numbers stay the same wherever they are checked out. The file's name
    // still tells a library from a test of the same name.
    let path = PathBuf::from(name.span().unwrap().file());
    let file = match std::env::var_os("CARGO_PRIMARY_PACKAGE") {
        Some(_) => path.file_name(),
        None => Some(path.as_os_str()),
    };
    let place = hash((current_crate(), file, name.to_string()));
    let mut counts = COUNTS.lock().unwrap_or_else(PoisonError::into_inner);
    let count = counts.entry(place).or_default();
    *count += 1;
    hash((place, *count))
}

pub fn function(interface: u64, name: &str) -> u64 {
    hash((interface, name))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
