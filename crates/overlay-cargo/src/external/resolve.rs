//! Decides which package each dependency means: by a patch, by the lock file, or by asking Cargo.

use std::collections::BTreeSet;

use miette::miette;
use rustc_hash::FxHashMap;

use super::External;
use super::lock::{self, Lock, compatible};
use super::stand_in::{self, Wanted};
use crate::dependency::{Dependency, Patch, Remote, Source};
use crate::graph::{Graph, Package, PackageId, is_ours};
use crate::manifest::Enabled;
use overlay_model::store::digest;
use overlay_model::tree::Tree;

/// A local package's dependency that is not local.
struct Need {
    owner: PackageId,
    position: usize,
    remote: Remote,
    entry: Option<usize>,
}

impl External {
    /// Adds the external packages to `graph`. Returns remarks on what may be missing.
    pub(crate) fn resolve(
        &mut self,
        graph: &mut Graph,
        lock: miette::Result<Lock>,
        locked: bool,
    ) -> miette::Result<Vec<String>> {
        let mut needs = self.needs(graph);
        if needs.is_empty() {
            return Ok(Vec::new());
        }
        let mut lock = lock?;
        let mut missing = self.match_up(&mut needs, graph, &lock);
        let mut remarks = Vec::new();
        if !locked && mentions_overlay(graph, &lock) {
            let settled = needs.iter().enumerate();
            let settled = settled.filter(|(position, _)| missing.binary_search(position).is_err());
            let wanted = settled.map(|(_, need)| need.wanted(graph)).collect();
            if let Err(cause) = self.confirm(&mut lock, wanted, graph) {
                remarks.push(format!(
                    "`Cargo.lock` was taken to be up to date, because Cargo could not say: {cause}"
                ));
            }
            missing = self.match_up(&mut needs, graph, &lock);
        }
        if !missing.is_empty() {
            let mut of_members = missing
                .iter()
                .filter(|&&it| graph[needs[it].owner].is_member);
            if let (true, Some(&stale)) = (locked, of_members.next()) {
                return Err(miette!(
                    help = "run `cargo update --workspace`, or leave out `--locked`",
                    "`{}` has no entry for `{}`, which `{}` depends on, and `--locked` was given",
                    self.root.join(lock::FILE_NAME).display(),
                    needs[stale].dependency(graph).package_name(),
                    graph[needs[stale].owner].name
                ));
            }
            let wanted = missing.iter().map(|&it| needs[it].wanted(graph)).collect();
            let failure = self.extend(&mut lock, &wanted, graph);
            missing = self.match_up(&mut needs, graph, &lock);
            let names = missing
                .iter()
                .map(|&it| needs[it].dependency(graph).package_name());
            remarks.extend(unresolved(names.collect(), failure));
        }
        self.import(&needs, graph, &lock);
        Ok(remarks)
    }

    /// Applies the patches that are paths, and lists what is left.
    fn needs(&self, graph: &mut Graph) -> Vec<Need> {
        let mut needs = Vec::new();
        for owner in graph.ids() {
            for position in 0..graph[owner].dependencies().len() {
                let dependency = &graph[owner].dependencies()[position];
                let name = dependency.package_name();
                let (Source::Remote(remote), false) = (&dependency.source, is_ours(name)) else {
                    continue;
                };
                let remote = self.config.locate(remote);
                let patched = (self.patches_for(name, &remote))
                    .filter_map(|patch| patch.with.resolved)
                    .find(|&it| dependency.accepts(&graph[it].version));
                if patched.is_some() {
                    graph[owner].dependencies_mut()[position].resolved = patched;
                } else {
                    let entry = None;
                    needs.push(Need {
                        owner,
                        position,
                        remote,
                        entry,
                    });
                }
            }
        }
        needs
    }

    fn patches_for(&self, name: &str, remote: &Remote) -> impl Iterator<Item = &Patch> {
        let patches = self.config.patches.iter().chain(&self.patches);
        patches.filter(move |it| it.with.package_name() == name && self.config.applies(it, remote))
    }

    /// Gives each need its entry. Returns those that Cargo would have to resolve.
    fn match_up(&self, needs: &mut [Need], graph: &Graph, lock: &Lock) -> Vec<usize> {
        let mut missing = Vec::new();
        for (position, need) in needs.iter_mut().enumerate() {
            let (owner, dependency) = (&graph[need.owner], need.dependency(graph));
            let own = lock
                .named(&owner.name)
                .find(|&it| lock.entries[it].origin.is_none());
            let chosen = own.map_or(&[][..], |it| &lock.entries[it].dependencies);
            need.entry = self.find(dependency, &need.remote, chosen, lock);
            // Cargo locks an outsider's optional dependency only if something turns it on.
            let is_off = dependency.optional && !owner.is_member && own.is_some();
            if need.entry.is_none() && !is_off {
                missing.push(position);
            }
        }
        missing
    }

    fn find(
        &self,
        dependency: &Dependency,
        remote: &Remote,
        chosen: &[usize],
        lock: &Lock,
    ) -> Option<usize> {
        let name = dependency.package_name();
        let best_from = |remote: &Remote| {
            let fits = |&it: &usize| {
                lock.entries[it].is_from(remote) && dependency.accepts(&lock.entries[it].version)
            };
            let rank = |&it: &usize| (chosen.contains(&it), &lock.entries[it].version);
            lock.named(name).filter(fits).max_by_key(rank)
        };
        for patch in self.patches_for(name, remote) {
            if let Source::Remote(other) = &patch.with.source {
                let other = self.config.locate(other);
                let used = lock.named(name).map(|it| &lock.entries[it]);
                let mut known = used.chain(&lock.unused);
                // A patch that the lock has never heard of makes it stale.
                known.find(|it| it.name == name && it.is_from(&other))?;
                if let Some(found) = best_from(&other) {
                    return Some(found);
                }
            }
        }
        best_from(remote)
    }

    /// Lets Cargo resolve `wanted`: all at once, or else source by source, so that one which is
    /// out of reach does not hide the others. Returns the cause of a failure.
    fn extend(&self, lock: &mut Lock, wanted: &BTreeSet<Wanted>, graph: &Graph) -> Option<String> {
        let seed = lock.text.clone();
        let patched = self.patched_manifests(graph);
        let mut attempt = |manifest: String| -> Result<(), String> {
            let key = digest((&manifest, &seed, &patched));
            let text = match self.cache.get(key) {
                Some(text) => text,
                None => (self.stand_in(manifest, &seed).resolve())
                    .inspect(|text| self.cache.put(key, text))?,
            };
            let later = Lock::parse(lock::FILE_NAME.as_ref(), text.into());
            lock.merge(later.map_err(|error| error.to_string())?);
            Ok(())
        };
        let whole = stand_in::manifest(wanted, &self.patches);
        let cause = attempt(whole.clone()).err()?;
        let mut failure = None;
        for group in Vec::from_iter(wanted).chunk_by(|left, right| left.remote == right.remote) {
            let patches = self.patches.iter().filter(|patch| {
                let is_named = group
                    .iter()
                    .any(|it| it.package == patch.with.package_name());
                is_named || matches!(patch.with.source, Source::Path(_))
            });
            let part = stand_in::manifest(group.iter().copied(), patches);
            let result = if part == whole {
                Err(cause.clone())
            } else {
                attempt(part)
            };
            failure = failure.or(result.err());
        }
        failure
    }

    /// The manifests that Cargo reads for patches that are paths.
    pub(super) fn patched_manifests(&self, graph: &Graph) -> Vec<Option<String>> {
        let patches = self.config.patches.iter().chain(&self.patches);
        let mut pending: Vec<PackageId> = patches.filter_map(|it| it.with.resolved).collect();
        let mut paths = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if paths.insert(graph[id].manifest.clone()) {
                // It may inherit from any of them.
                paths.extend(
                    graph[id]
                        .dir
                        .ancestors()
                        .skip(1)
                        .map(|it| it.join("Cargo.toml")),
                );
                pending.extend(graph[id].dependencies().iter().filter_map(|it| it.resolved));
            }
        }
        paths.iter().map(|it| Tree::disk().read(it).ok()).collect()
    }

    /// Adds a package for each entry that `needs` lead to.
    fn import(&mut self, needs: &[Need], graph: &mut Graph, lock: &Lock) {
        let mut locals: FxHashMap<String, Vec<PackageId>> = FxHashMap::default();
        for id in graph.ids() {
            locals.entry(graph[id].name.clone()).or_default().push(id);
        }
        let mut packages: Vec<Option<PackageId>> = vec![None; lock.entries.len()];
        let mut added = Vec::new();
        let mut pending: Vec<usize> = needs.iter().filter_map(|it| it.entry).collect();
        while let Some(position) = pending.pop() {
            let entry = &lock.entries[position];
            if packages[position].is_some() || is_ours(&entry.name) {
                continue;
            }
            let fits = |it: &PackageId| compatible(&graph[*it].version, &entry.version);
            let local = match &entry.origin {
                None => locals
                    .get(&entry.name)
                    .and_then(|ids| ids.iter().copied().max_by_key(fits)),
                Some(origin) => (self.patches_for(&entry.name, &origin.remote))
                    .filter_map(|patch| patch.with.resolved)
                    .find(fits),
            };
            packages[position] = local.or_else(|| {
                let origin = entry.origin.clone()?;
                let id =
                    graph.add_package(Package::closed(entry.name.clone(), entry.version.clone()));
                self.origins.insert(id, origin);
                pending.extend(&entry.dependencies);
                added.push((id, entry));
                Some(id)
            });
        }
        for (id, entry) in added {
            let dependencies = entry.dependencies.iter();
            graph[id].edges = dependencies
                .clone()
                .filter_map(|&it| packages[it])
                .collect();
            graph[id].reaches_overlay =
                dependencies.map(|&it| &*lock.entries[it].name).any(is_ours);
        }
        for need in needs {
            let resolved = need.entry.and_then(|entry| packages[entry]);
            graph[need.owner].dependencies_mut()[need.position].resolved = resolved;
        }
    }
}

impl Need {
    fn dependency<'a>(&self, graph: &'a Graph) -> &'a Dependency {
        &graph[self.owner].dependencies()[self.position]
    }

    /// With every feature that its owner can turn on, as Cargo locks it.
    fn wanted(&self, graph: &Graph) -> Wanted {
        let own = self.dependency(graph);
        let features = graph[self.owner]
            .declared
            .iter()
            .flat_map(|it| &it.features);
        let entries = features
            .flat_map(|it| &it.enables)
            .filter(|it| it.starts_with(&own.name));
        let forwarded = entries.filter_map(|entry| match Enabled::parse(entry) {
            Enabled::Forwarded {
                dependency,
                feature,
                ..
            } if dependency == own.name => Some(feature.to_owned()),
            _ => None,
        });
        Wanted {
            remote: self.remote.clone(),
            package: own.package_name().to_owned(),
            requirement: own.requirement.as_ref().map(ToString::to_string),
            features: forwarded.chain(own.features.iter().cloned()).collect(),
            default_features: own.default_features.unwrap_or(true),
        }
    }
}

fn mentions_overlay(graph: &Graph, lock: &Lock) -> bool {
    let local = graph.ids().flat_map(|id| graph[id].dependencies());
    let locked = lock.entries.iter().map(|it| &*it.name);
    local
        .map(Dependency::package_name)
        .chain(locked)
        .any(is_ours)
}

fn unresolved(names: BTreeSet<&str>, cause: Option<String>) -> Option<String> {
    let subject = match Vec::from_iter(names)[..] {
        [] => return None,
        [only] => format!("the dependency `{only}` was"),
        [first, second] => format!("the dependencies `{first}` and `{second}` were"),
        [first, ref rest @ ..] => format!("`{first}` and {} other dependencies were", rest.len()),
    };
    let cause = cause.as_deref().unwrap_or("it chose no matching package");
    Some(format!(
        "{subject} not checked, because Cargo could not resolve: {cause}"
    ))
}
