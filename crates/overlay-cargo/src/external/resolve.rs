//! Decides which packages a build would use, though the lock file may be stale or missing.
//!
//! A lock file does not record features, so reading it cannot show that it is up to date. Turning
//! a feature on can give a locked package a dependency, and the commit that does so is the one
//! that a hook has to judge. So Cargo is always asked, and its answer is cached. The phases:
//!
//! 1. Set aside the git sources that cannot be cloned, or whose clone could not change a verdict.
//! 2. Have Cargo update the lock file for a [`StandIn`] with the other dependencies.
//! 3. If that fails, try each source alone, set aside those that fail, and ask once more.
//! 4. Look each dependency up in Cargo's answer, or in the user's lock file if Cargo gave none.
//!    A dependency that the lock file cannot settle is marked absent, which becomes a finding.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use miette::miette;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::link::{Linker, LockedAs, Need};
use super::lock::{Lock, LockFile};
use super::stand_in::{Sketch, StandIn};
use super::{CargoSetup, Lifetime};
use crate::config::Supplier;
use crate::declared::Enabled;
use crate::dependency::{Dependency, Patch, Remote, Source};
use crate::graph::{Graph, PackageId, is_ours};
use crate::manifest;
use overlay_model::closure;
use overlay_model::store::digest;
use overlay_model::tree::Tree;

/// A source file with none of these words uses no attribute directly.
const ATTRIBUTES: [&str; 4] = [
    "device_override",
    "overlay_stack",
    "overlay_table",
    "overridable",
];

/// With `locked`, the path of a lock file that must not need changes.
pub(crate) fn add_external_packages(
    cx: &CargoSetup,
    graph: &mut Graph,
    lock: miette::Result<Lock>,
    locked: Option<&Path>,
    tree: &Tree,
) -> miette::Result<()> {
    let needs = Need::all(cx, graph);
    if needs.is_empty() {
        return Ok(());
    }
    let lock = Rc::new(lock?);
    let mut updater = LockUpdater::new(cx, graph, &needs, &lock, tree);
    if let Some(path) = locked {
        updater.refuse_missing_entry(path)?;
    }
    updater.set_aside_clones();
    let answer = updater.ask_until_answered();
    if let (Some(path), Ok(Some(updated))) = (locked, &answer) {
        refuse_new_entry(&lock, updated, path)?;
    }

    let decisions = updater.decisions(&answer);

    let mut linker = Linker::new(cx, graph);
    if let Ok(Some(updated)) = &answer {
        linker.link(updated, &needs, &decisions.by_answer);
    }
    linker.link(&lock, &needs, &decisions.by_lock);
    for (position, cause) in decisions.absences {
        let need = &needs[position];
        graph[need.owner].dependencies_mut()[need.position].absence = Some(cause);
    }
    Ok(())
}

/// Cargo's lock file, `None` if there was nothing to ask, or the cause of a failure.
type Answer = Result<Option<Rc<Lock>>, String>;

/// What becomes of each need, which goes by its position.
#[derive(Default)]
struct Decisions {
    by_answer: Vec<(usize, LockedAs)>,
    by_lock: Vec<(usize, LockedAs)>,
    absences: Vec<(usize, String)>,
}

struct LockUpdater<'a> {
    cx: &'a CargoSetup,
    graph: &'a Graph,
    needs: &'a [Need],
    lock: &'a Rc<Lock>,
    /// What the user's lock file says about each need.
    locked_as: Vec<LockedAs>,
    tree: &'a Tree,
    uses_overlays: OnceCell<bool>,
    set_aside: Vec<SetAside>,
}

/// A source that Cargo is not asked about.
struct SetAside {
    remote: Remote,
    /// The positions of the needs that lead to it.
    needs: FxHashSet<usize>,
    cause: String,
}

impl<'a> LockUpdater<'a> {
    fn new(
        cx: &'a CargoSetup,
        graph: &'a Graph,
        needs: &'a [Need],
        lock: &'a Rc<Lock>,
        tree: &'a Tree,
    ) -> Self {
        LockUpdater {
            cx,
            graph,
            needs,
            lock,
            locked_as: needs.iter().map(|it| it.look_up(cx, graph, lock)).collect(),
            tree,
            uses_overlays: OnceCell::new(),
            set_aside: Vec::new(),
        }
    }

    /// Whether a manifest or the lock file names `device-overlay`, or local code an attribute.
    /// Searching the code takes longer than all else here, so this is asked last.
    fn uses_overlays(&self) -> bool {
        *self.uses_overlays.get_or_init(|| {
            let local = self
                .graph
                .ids()
                .flat_map(|id| self.graph[id].dependencies());
            let locked = self.lock.entries().iter().map(|it| &*it.name);
            local
                .map(Dependency::package_name)
                .chain(locked)
                .any(is_ours)
                || mentions_attributes(self.graph, self.tree)
        })
    }

    /// Whether the features asked of a locked package may bring in a back-end that is not locked.
    fn may_outgrow_lock(&self, need: usize) -> bool {
        asks_for_features(&self.needs[need], self.graph) && self.uses_overlays()
    }

    fn refuse_missing_entry(&self, path: &Path) -> miette::Result<()> {
        let mut needs = self.needs.iter().zip(&self.locked_as);
        match needs.find(|it| *it.1 == LockedAs::Missing && self.graph[it.0.owner].is_member) {
            Some((need, _)) => Err(stale(path, need.dependency(self.graph).package_name())),
            None => Ok(()),
        }
    }

    fn set_aside_clones(&mut self) {
        for remote in self.sources() {
            let Some(url) = self.cx.clone_needed(&remote) else {
                continue;
            };
            let needs = self.needs_leading_to(&remote);
            let is_worth_a_clone = needs
                .iter()
                .any(|&it| self.locked_as[it] == LockedAs::Missing || self.may_outgrow_lock(it))
                || self.is_new_patch(&remote);
            let cause = match is_worth_a_clone {
                true => self.cx.clone_obstacle(&url),
                false => Some("it has not been fetched".to_owned()),
            };
            self.set_aside.extend(cause.map(|cause| SetAside {
                remote,
                needs,
                cause,
            }));
        }
    }

    fn ask_until_answered(&mut self) -> Answer {
        let cause = match self.ask_about_the_rest() {
            Ok(answer) => return Ok(answer),
            Err(cause) => cause,
        };
        // If the default registry fails there is little left to save.
        let known = self.set_aside.len();
        for remote in self
            .sources()
            .into_iter()
            .filter(|it| *it != Remote::CratesIo)
        {
            let is_it = |it: &Remote| it.is(&remote);
            if self.set_aside.iter().any(|it| is_it(&it.remote)) {
                continue;
            }
            if let Err(cause) = self.ask(|it| is_it(&self.needs[it].remote), is_it) {
                self.cx.note_failure(&remote, &cause);
                let needs = self.needs_leading_to(&remote);
                self.set_aside.push(SetAside {
                    remote,
                    needs,
                    cause,
                });
            }
        }
        match self.set_aside.len() > known {
            true => self.ask_about_the_rest(),
            false => Err(cause),
        }
    }

    fn ask_about_the_rest(&self) -> Answer {
        let is_asked = |need: usize| !self.set_aside.iter().any(|it| it.needs.contains(&need));
        let is_settled = |need: usize| match self.locked_as[need] {
            LockedAs::Entry(entry) => self.lock.entries()[entry].source.is_none(),
            LockedAs::Patched(_) => self.lock.file.is_empty(),
            LockedAs::TurnedOff | LockedAs::Missing => false,
        };
        if (0..self.needs.len()).all(|it| !is_asked(it) || is_settled(it)) {
            return Ok(None);
        }
        let source_set_aside =
            |remote: &Remote| self.set_aside.iter().find(|it| it.remote.is(remote));
        let updated = self.ask(is_asked, |it| source_set_aside(it).is_none())?;
        // Without one of its patches, Cargo may have chosen a package that it never would.
        for (patch, remote) in self.remote_patches() {
            if let (Some(source), Some(_)) = (
                source_set_aside(&remote),
                updated.named(patch.with.package_name()).next(),
            ) {
                return Err(source.cause.clone());
            }
        }
        Ok(Some(updated))
    }

    fn decisions(&self, answer: &Answer) -> Decisions {
        let mut decisions = Decisions::default();
        for (position, need) in self.needs.iter().enumerate() {
            let set_aside = self
                .set_aside
                .iter()
                .find(|it| it.needs.contains(&position));
            let mut locked_as = self.locked_as[position];
            let absence = match (set_aside, answer) {
                (Some(source), _) => self.doubt(position, &source.cause),
                (None, Err(cause)) => {
                    let how = if self.cx.offline { " offline" } else { "" };
                    self.doubt(
                        position,
                        &format!("Cargo could not resolve the workspace{how}: {cause}"),
                    )
                }
                (None, Ok(None)) => None,
                (None, Ok(Some(updated))) => {
                    if !Rc::ptr_eq(updated, self.lock) {
                        locked_as = need.look_up(self.cx, self.graph, updated);
                    }
                    // Cargo is not shown the packages of `paths`, so it may have left theirs out.
                    (locked_as == LockedAs::Missing && self.graph[need.owner].overrides_namesakes)
                        .then(|| "the lock file has no entry for it".to_owned())
                }
            };
            match (set_aside, answer) {
                (None, Ok(Some(_))) => decisions.by_answer.push((position, locked_as)),
                _ => decisions.by_lock.push((position, locked_as)),
            }
            decisions.absences.extend(absence.map(|it| (position, it)));
        }
        decisions
    }

    /// What is not known about a need for which Cargo, because of `cause`, gave no answer.
    fn doubt(&self, need: usize, cause: &str) -> Option<String> {
        match self.locked_as[need] {
            LockedAs::Missing => Some(cause.to_owned()),
            LockedAs::Entry(entry) if self.lock.entries()[entry].source.is_some() => self
                .may_outgrow_lock(need)
                .then(|| format!("its features may need more than the lock file has: {cause}")),
            _ => None,
        }
    }

    /// The lock file that Cargo makes with some of the needs, and with the patches that are
    /// paths or come from some sources.
    fn ask(
        &self,
        has_need: impl Fn(usize) -> bool,
        has_source: impl Fn(&Remote) -> bool,
    ) -> Result<Rc<Lock>, String> {
        let cx = self.cx;
        let patches = cx.patches.iter().filter(|it| match &it.with.source {
            Source::Remote(remote) => has_source(&cx.config.locate(remote)),
            _ => true,
        });
        let stand_in = StandIn {
            packages: self.sketches(has_need),
            patches: patches.collect(),
            configured_patches: &cx.config.patches,
            heeds_rust_version: cx.heeds_rust_version,
        };
        let question = digest((&stand_in, self.lock.digest, cx.offline));
        // `None` stands for the user's lock file, which saves reading it twice in nearly every run.
        let answer_from = |file: Option<LockFile>| {
            file.map_or_else(|| self.lock.clone(), |it| Rc::new(Lock::new(it)))
        };
        if let Some(answer) = cx.recall::<Result<_, String>>(question) {
            return answer.map(answer_from);
        }
        let answer = cx.cargo().resolve(&stand_in, &self.lock.file);
        let answer = answer.map(|it| answer_from(Some(it).filter(|it| *it != *self.lock.file)));
        let changed = answer
            .as_ref()
            .map(|it| (!Rc::ptr_eq(it, self.lock)).then_some(&*it.file));
        cx.keep(question, changed, self.lifetime(&answer));
        answer
    }

    fn sketches(&self, has_need: impl Fn(usize) -> bool) -> Vec<Sketch<'a>> {
        let graph = self.graph;
        let asked = self.needs.iter().enumerate().filter(|it| has_need(it.0));
        let asked = FxHashSet::from_iter(asked.map(|(_, it)| (it.owner, it.position)));
        let sketch = |id: PackageId| {
            let package = &graph[id];
            let declared = package.declared.as_ref()?;
            let dependencies = declared.dependencies.iter().enumerate();
            // This leaves out `device-overlay`, which need not be resolved, and missing folders.
            let kept = dependencies
                .filter(|(position, it)| it.resolved.is_some() || asked.contains(&(id, *position)));
            Some(Sketch {
                id: Some(id),
                name: &package.name,
                version: &package.version,
                rust_version: declared.rust_version.as_deref(),
                is_member: package.is_member,
                dependencies: kept.map(|it| it.1).collect(),
                features: &declared.features,
            })
        };
        graph.ids().filter_map(sketch).collect()
    }

    /// An answer is kept for as long as Cargo would give it again. What the lock file pins does
    /// not change, nor does a vendored folder without changing the key. A registry on the network
    /// is slow to ask, so what it offers is kept for a short time, unless that may hold overrides.
    fn lifetime(&self, answer: &Result<Rc<Lock>, String>) -> Lifetime {
        let lifetime_of = |remote: &Remote| match self.cx.config.supplier(remote) {
            Supplier::Vendored(_) => Lifetime::Unlimited,
            _ if self.cx.is_remote_registry(remote) => Lifetime::Short,
            _ => Lifetime::None,
        };
        let Ok(updated) = answer else {
            // Failing to confirm a lock file that has no overlays must not slow every run.
            let is_slow = |it: &Need| self.cx.is_remote_registry(&it.remote);
            let is_harmless = !self.locked_as.contains(&LockedAs::Missing) && !self.uses_overlays();
            return match is_harmless && self.needs.iter().any(is_slow) {
                true => Lifetime::Short,
                false => Lifetime::None,
            };
        };
        let entries = updated.entries();
        let ours = (0..entries.len()).filter(|&it| is_ours(&entries[it].name));
        let reaches_overlay = dependents(updated, ours);
        let new = entries.iter().enumerate().filter(|it| !self.lock.has(it.1));
        let lifetimes =
            new.filter_map(
                |(position, entry)| match lifetime_of(updated.remote(entry)?) {
                    Lifetime::Short if reaches_overlay.contains(&position) => Some(Lifetime::None),
                    lifetime => Some(lifetime),
                },
            );
        // A patch from git that is unused now may come to be used when its branch moves.
        let unpinned = self.remote_patches().filter(|it| self.is_new_patch(&it.1));
        let lifetimes = lifetimes.chain(unpinned.map(|it| lifetime_of(&it.1)));
        lifetimes.min().unwrap_or(Lifetime::Unlimited)
    }

    /// Every source that a manifest, a patch or the lock file names.
    fn sources(&self) -> Vec<Remote> {
        let locked = self.lock.remotes();
        let named = BTreeSet::from_iter(self.needs.iter().map(|it| &it.remote).chain(locked));
        let patched = self.remote_patches().map(|it| it.1);
        let mut sources: Vec<Remote> = Vec::new();
        for remote in named.into_iter().cloned().chain(patched) {
            if !sources.iter().any(|it| it.is(&remote)) {
                sources.push(remote);
            }
        }
        sources
    }

    fn remote_patches(&self) -> impl Iterator<Item = (&'a Patch, Remote)> {
        let cx = self.cx;
        cx.all_patches()
            .filter_map(move |patch| match &patch.with.source {
                Source::Remote(remote) => Some((patch, cx.config.locate(remote))),
                _ => None,
            })
    }

    /// Whether a patch comes from `remote`, of which the lock file knows nothing.
    fn is_new_patch(&self, remote: &Remote) -> bool {
        self.remote_patches().any(|it| it.1.is(remote))
            && !self.lock.remotes().any(|it| it.is(remote))
    }

    /// The needs that are from `remote`, or are locked to a package that depends on one from there.
    fn needs_leading_to(&self, remote: &Remote) -> FxHashSet<usize> {
        let entries = self.lock.entries();
        let is_from = |&it: &usize| {
            self.lock
                .remote(&entries[it])
                .is_some_and(|it| it.is(remote))
        };
        let leading = dependents(self.lock, (0..entries.len()).filter(is_from));
        let leads = |&it: &usize| match self.locked_as[it] {
            LockedAs::Entry(entry) => leading.contains(&entry),
            LockedAs::Patched(_) => false,
            LockedAs::TurnedOff | LockedAs::Missing => self.needs[it].remote.is(remote),
        };
        (0..self.needs.len()).filter(leads).collect()
    }
}

/// The entries of `start`, and the external ones that depend on them, directly or not.
fn dependents(lock: &Lock, start: impl Iterator<Item = usize>) -> FxHashSet<usize> {
    let mut direct = vec![Vec::new(); lock.entries().len()];
    for position in (0..direct.len()).filter(|&it| lock.entries()[it].source.is_some()) {
        for &dependency in lock.dependencies(position) {
            direct[dependency].push(position);
        }
    }
    closure(start, |it| direct[it].iter().copied())
}

/// Whether the owner names a feature of the dependency, at the dependency or in its own features.
fn asks_for_features(need: &Need, graph: &Graph) -> bool {
    let own = need.dependency(graph);
    let features = graph[need.owner]
        .declared
        .iter()
        .flat_map(|it| &it.features);
    let mut entries = features
        .flat_map(|it| &it.enables)
        .map(|it| Enabled::parse(it));
    !own.features.is_empty()
        || entries
            .any(|it| matches!(it, Enabled::Forwarded { dependency, .. } if dependency == own.name))
}

/// Whether an attribute's name is a word of some local source file, on a line that is no comment.
fn mentions_attributes(graph: &Graph, tree: &Tree) -> bool {
    let has_name = |text: String| {
        let code = text.lines().filter(|it| !it.trim_start().starts_with("//"));
        let mut words = code.flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_'));
        ATTRIBUTES.iter().any(|it| text.contains(it)) && words.any(|it| ATTRIBUTES.contains(&it))
    };
    let dirs = Vec::from_iter(graph.ids().map(|id| &graph[id].dir));
    let files = dirs
        .par_iter()
        .flat_map(|dir| tree.files_under(dir, "rs", manifest::FILE_NAME).files);
    files.any(|path| tree.read(&path).is_ok_and(has_name))
}

fn refuse_new_entry(lock: &Lock, updated: &Lock, path: &Path) -> miette::Result<()> {
    let mut entries = updated.entries().iter();
    match entries.find(|it| it.source.is_some() && !lock.has(it)) {
        Some(entry) => Err(stale(path, &entry.name)),
        None => Ok(()),
    }
}

fn stale(path: &Path, package: &str) -> miette::Report {
    miette!(
        help = "run `cargo update --workspace`, or leave out `--locked`",
        "`{}` has no entry for `{package}` as the manifests ask for it, and `--locked` was given",
        path.display(),
    )
}
