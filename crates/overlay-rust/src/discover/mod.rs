//! Discovery: finds every use of the four attributes, opening and expanding only what can lead to one.
//!
//! This is a fixed-point iteration over a growing [`Vocabulary`], which starts as the attributes'
//! names. Each round has four phases:
//!
//! 1. The survey searches the packages' files, as plain text, for the round's new words.
//! 2. The modules on the way to the files with hits are opened.
//! 3. Each item with a hit is visited. A renaming import or a `macro_rules!` that mentions a word
//!    teaches a new one. A call that mentions one is expanded, and a block that does is entered.
//!    Both add items, so phases 2 and 3 repeat until there are no more.
//! 4. The [`dependencies`] that the survey leaves out teach the macros that lead to a word.
//!
//! It ends with the round that learns nothing. If a file with declarations has not been reached by
//! then, its package is read in full and the rounds go on; what is still left are [`orphans`].
//!
//! Last, the attributes that were met are resolved into [`sites`], and the macros that may declare
//! more are reported: those that are [`unexpanded`], those from [`absent`] packages, and those that
//! may read [`templates`]. The dependencies' [`guards`] are read too.

mod absent;
mod dependencies;
mod exposure;
pub mod guards;
mod orphans;
mod sites;
mod templates;
mod unexpanded;
mod vocabulary;

use std::collections::BTreeSet;

use la_arena::ArenaMap;
use overlay_cargo::PackageId;
use overlay_model::{Cause, Cond, Subject};
use rustc_hash::{FxHashMap, FxHashSet};

pub use dependencies::Dependencies;
pub use exposure::Exposure;
pub use orphans::Orphan;
pub use sites::Site;

use crate::items::{ItemId, Items, macros, modules, unread};
use crate::limits;
use crate::resolve::Resolver;
use crate::resolve::search::{enter_blocks, open_everything};
use crate::survey::SurveyedFile;
use crate::text::attributes;
use crate::text::imports::imports;
use crate::text::invocations::defines_macro_or_module;
use crate::text::lexer::words;
use crate::text::outline::{Shape, Surroundings};
use unexpanded::Reporter;
use vocabulary::Vocabulary;

#[derive(Default)]
pub struct Discovered {
    pub sites: Vec<Site>,
    pub orphans: Vec<Orphan>,
    /// Kept for [`guards::behind`].
    pub dependencies: Option<Dependencies>,
}

pub fn discover(resolver: Resolver) -> Discovered {
    let mut discovery = Discovery::new(resolver);
    discovery.run_rounds();
    while discovery.open_packages_with_orphans() {
        discovery.run_rounds();
    }
    discovery.finish()
}

struct Discovery<'r, 't> {
    resolver: Resolver<'r, 't>,
    /// The packages that the survey searches.
    packages: Vec<PackageId>,
    /// Those of them that can name the attributes.
    exposed: Vec<PackageId>,
    dependencies: Dependencies,
    words: Vocabulary,
    /// The last round in which each item was visited.
    visited: ArenaMap<ItemId, u16>,
    /// The items with a word among their attributes.
    marked: BTreeSet<ItemId>,
    /// The calls that are or mention a word.
    calls: BTreeSet<ItemId>,
    /// Those of them whose macros have not been found yet.
    stuck: BTreeSet<ItemId>,
}

impl<'r, 't> Discovery<'r, 't> {
    fn new(mut resolver: Resolver<'r, 't>) -> Self {
        let (items, words) = (&mut *resolver.items, Vocabulary::new());
        let packages = items.project.searched();
        let dir = |&id| (id, items.project.package(id).dir.clone());
        let dirs: Vec<_> = packages.iter().map(dir).collect();
        items.survey.add(&dirs, items.tree, Some(words.finder()));
        items.survey.outline_wanted();
        let (mut exposed, mut exposure) = (packages.clone(), Exposure::default());
        exposed.retain(|&it| {
            resolver.items.project.package(it).reaches_overlay && exposure.has(&mut resolver, it)
        });
        Discovery {
            dependencies: Dependencies::new(resolver.items, &exposed),
            resolver,
            packages,
            exposed,
            words,
            visited: ArenaMap::default(),
            marked: BTreeSet::new(),
            stuck: BTreeSet::new(),
            calls: BTreeSet::new(),
        }
    }

    fn run_rounds(&mut self) {
        for _ in 0..limits::RECURSION {
            self.run_round();
            self.dependencies
                .teach(self.resolver.items, &mut self.words);
            if !self.words.next_round(&mut self.resolver.items.survey) {
                return;
            }
        }
        let items = &mut *self.resolver.items;
        let last = (items.nodes.iter()).rfind(|(_, it)| it.item.shape == Shape::MacroRules);
        if let Some((id, _)) = last {
            let limit = format!("{} macros that lead to one another", limits::RECURSION);
            unread::at_name(items, id, (Subject::Remainder, unread::limit(limit))).always_matters();
        }
    }

    fn run_round(&mut self) {
        self.open_wanted_crates();
        let searched = FxHashSet::from_iter(self.packages.iter().copied());
        let mut next = 0;
        loop {
            let items = &mut *self.resolver.items;
            for krate in Vec::from_iter(items.crates.keys().copied()) {
                if searched.contains(&items.project.krate(krate).package) {
                    modules::open_wanted(items, krate);
                }
            }
            for call in std::mem::take(&mut self.stuck) {
                self.visit_call(call);
            }
            if next == self.resolver.items.nodes.len() {
                return;
            }
            while next < self.resolver.items.nodes.len() {
                let id = ItemId::from_raw((next as u32).into());
                if searched.contains(&self.resolver.items.package_of(id)) {
                    self.visit(id);
                }
                next += 1;
            }
        }
    }

    /// Opens each crate that may lead to a wanted file, or whose root the survey has not seen.
    fn open_wanted_crates(&mut self) {
        let items = &mut *self.resolver.items;
        items.survey.outline_wanted();
        for &package in &self.packages {
            for krate in items.project.crates(package, items.tree) {
                let (root, survey) = (&items.project.krate(krate).root, &items.survey);
                let is_wanted = |file: &SurveyedFile| {
                    root.parent().is_some_and(|it| survey.wants(it)) && file.may_lead_to_word()
                };
                let file = || {
                    survey
                        .find(root)
                        .map(|it| &survey.files[it])
                        .filter(|it| it.package == package)
                };
                if !items.crates.contains_key(&krate) && file().is_none_or(is_wanted) {
                    modules::open_crate(items, krate);
                }
            }
        }
    }

    fn visit(&mut self, id: ItemId) {
        let last_round = self.visited.insert(id, self.words.round()).unwrap_or(0);
        let item = self.resolver.items.item(id);
        if last_round == self.words.round() || self.resolver.items.is_abandoned(id) {
            return;
        }
        // A module or a macro that the call defines may be on the way to a word.
        if item.shape == Shape::MacroCall
            && last_round == 0
            && defines_macro_or_module(&self.resolver.items.text(id), item.inside())
        {
            self.resolver.expand(id);
        }
        let items = &*self.resolver.items;
        if !self.words.may_mention(items, id, item.span, last_round) {
            return;
        }
        if (self.words).may_mention(items, id, item.attributes, last_round) {
            self.marked.insert(id);
        }
        match item.shape {
            Shape::Module | Shape::ExternCrate | Shape::ExternBlock => {}
            Shape::Use => self.learn_aliases(id),
            Shape::MacroRules => self.learn_macro(id),
            Shape::MacroCall => {
                let is_word = self
                    .words
                    .any_kind(items.callee(id).last(), items.package_of(id))
                    .is_some();
                match is_word || self.words.mentions(items, id, item.proper()) {
                    true => self.visit_call(id),
                    false if self.words.may_shape(items, id, item.inside()) => {
                        self.resolver.expand(id)
                    }
                    false => {}
                }
            }
            _ => enter_blocks(self.resolver.items, id, |items, span| {
                self.words.may_mention(items, id, span, last_round)
            }),
        }
    }

    fn learn_aliases(&mut self, id: ItemId) {
        let items = &*self.resolver.items;
        let (item, text, package) = (items.item(id), items.text(id), items.package_of(id));
        let only_in = (item.visibility.of(&text) != "pub").then_some(package);
        for import in imports(&text, item.inside()) {
            if let Some(kind) = self.words.any_kind(import.path.last(), package)
                && let Some(name) = import.name.filter(|name| **name != *import.path.last())
            {
                self.words.learn(&name, only_in, kind);
            }
        }
    }

    fn learn_macro(&mut self, id: ItemId) {
        let items = &mut *self.resolver.items;
        let is_exported = items.has_attribute(id, "macro_export") != Cond::NEVER;
        if let Some(kind) = self.words.kind_of_macro(items, id, is_exported) {
            let only_in = (!is_exported).then(|| items.package_of(id));
            self.words.learn(items.name(id), only_in, kind);
        }
    }

    fn visit_call(&mut self, call: ItemId) {
        if self.resolver.items.is_abandoned(call)
            || unexpanded::is_quoting(&mut self.resolver, call)
        {
            return;
        }
        if !macros::is_expanded_for_all_builds(self.resolver.items, call) {
            self.resolver.expand_fully(call);
        }
        self.calls.insert(call);
        if self.resolver.items.nodes[call].expansion.is_none() {
            self.stuck.insert(call);
        }
    }

    /// Reads in full each package with an unreached file, since any macro may declare its module.
    /// Tells whether that found more items.
    fn open_packages_with_orphans(&mut self) -> bool {
        let items = &*self.resolver.items;
        let before = items.nodes.len();
        for (package, _) in orphans::unreached_files(items, &self.words, &self.packages) {
            for krate in modules::open_package(self.resolver.items, package) {
                open_everything(&mut self.resolver, krate, |items, id, span| {
                    self.words.may_mention(items, id, span, 0)
                });
                for call in orphans::opaque_calls(self.resolver.items, krate) {
                    let items = &*self.resolver.items;
                    if words(&items.text(call), items.item(call).proper()).any(|it| it == "mod") {
                        self.resolver.expand_fully(call);
                    }
                }
            }
        }
        self.resolver.items.nodes.len() > before
    }

    fn finish(mut self) -> Discovered {
        let mut reporter = Reporter {
            resolver: &mut self.resolver,
            words: &self.words,
            dependencies: &self.dependencies,
        };
        for &call in &self.calls {
            if !reporter.resolver.items.is_abandoned(call) {
                reporter.report_call(call);
            }
        }
        for call in calls_beside_declarations(reporter.resolver.items, &self.exposed) {
            if !self.calls.contains(&call) {
                reporter.report_if_undefined(call);
            }
        }
        let mut sites = Vec::new();
        for &id in &self.marked {
            if reporter.resolver.items.is_abandoned(id) {
                continue;
            }
            let text = reporter.resolver.items.text(id);
            let attributes = attributes::outer(&text, reporter.resolver.items.item(id).attributes);
            let is_rewritten = reporter.report_attributes(id, &attributes);
            let own = sites::on_item(reporter.resolver, &self.words, id, &attributes);
            // It may become a table or an interface without our seeing it.
            let is_named = matches!(
                reporter.resolver.items.item(id).shape,
                Shape::Type | Shape::Trait
            );
            if is_rewritten && is_named && own.is_empty() {
                reporter.resolver.may_be_anything(id);
            }
            sites.extend(own);
        }
        self.report_generated_expressions();
        absent::report(&mut self.resolver, &self.dependencies, &self.exposed);
        templates::report(self.resolver.items, &self.words, &self.exposed);
        guards::likely(self.resolver.items, &self.dependencies, &self.packages);
        let orphans = orphans::find(self.resolver.items, &self.words, &self.packages);
        Discovered {
            sites,
            orphans,
            dependencies: Some(self.dependencies),
        }
    }

    /// A generated expression is nearly always data, so it is reported only on evidence.
    fn report_generated_expressions(&mut self) {
        let items = &mut *self.resolver.items;
        let mut known = FxHashMap::default();
        for call in std::mem::take(&mut items.generated_expressions) {
            let package = items.package_of(call);
            let may_write = || {
                self.exposed.contains(&package)
                    && self.dependencies.script_may_write(items, package)
            };
            if *known.entry(package).or_insert_with(may_write) {
                unread::at_name(items, call, (Subject::Include, Cause::Generated));
            }
        }
    }
}

/// The unexpanded calls among the items of modules, in the files that have a word.
fn calls_beside_declarations(items: &Items, packages: &[PackageId]) -> Vec<ItemId> {
    let packages = FxHashSet::from_iter(packages.iter().copied());
    let calls = items.nodes.iter().filter(|&(id, node)| {
        node.item.shape == Shape::MacroCall
            && node.expansion.is_none()
            && items.chunk(id).surroundings == Surroundings::Module
            && (items.surveyed(id))
                .is_some_and(|it| it.may_declare() && packages.contains(&it.package))
    });
    calls.map(|it| it.0).collect()
}
