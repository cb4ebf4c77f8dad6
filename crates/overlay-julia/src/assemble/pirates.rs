//! Which further dependencies have to be read, because the workspace may overwrite their methods.
//!
//! A method that names one of its package's own functions or types cannot be a dependency's. Any
//! other, which Julia calls type piracy, may be that of a package which only a dependency loads.

use std::collections::BTreeSet;

use la_arena::Arena;
use memchr::memmem;
use overlay_model::tree::Tree;
use rayon::prelude::*;

use super::methods::may_overwrite_others;
use crate::eval::found::{Found, Ordinary};
use crate::packages::{Package, PackageId};
use crate::term::{Term, last_name, root};

/// The names in a pirate's signature.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Pirate<'a> {
    names: BTreeSet<&'a str>,
    /// The packages that they may belong to.
    owners: BTreeSet<&'a str>,
}

/// The packages that were not read, and that own a name in a pirate's signature or write them all.
pub fn possible_victims(packages: &Arena<Package>, found: &Found, tree: &Tree) -> Vec<PackageId> {
    let foreign = (found.ordinary.iter()).filter(|it| may_overwrite_others(packages, it));
    let pirates = BTreeSet::from_iter(foreign.filter_map(|it| pirate(packages, it)));
    let is_unread = |it: &Package| !it.is_read && !it.name.ends_with("_jll") && !pirates.is_empty();
    let unread = Vec::from_iter(packages.iter().filter(|it| is_unread(it.1)));
    let victims = unread.into_par_iter().filter(|(_, package)| {
        let files = package.includable_files(tree).into_iter();
        let text = Vec::from_iter(files.filter_map(|it| tree.read_bytes(&it).ok())).concat();
        let has = |name: &&str| memmem::find(&text, name.as_bytes()).is_some();
        (pirates.iter()).any(|it| it.owners.contains(&*package.name) || it.names.iter().all(has))
    });
    victims.map(|it| it.0).collect()
}

/// `None` if it names something of its own package, as an extension's methods do.
fn pirate<'a>(packages: &Arena<Package>, method: &'a Ordinary) -> Option<Pirate<'a>> {
    let mut pirate = Pirate::default();
    method.definition.signature.visit(&mut |term| {
        let paths = match term {
            Term::Outside(name) => &name.paths[..],
            Term::Function(path) | Term::Declared(path, _) => std::slice::from_ref(path),
            _ => return,
        };
        pirate.names.insert(last_name(&paths[0]));
        pirate.owners.extend(paths.iter().map(|it| root(it)));
    });
    let package = &packages[method.definition.origin.package];
    (!pirate.owners.contains(&*package.name)).then_some(pirate)
}
