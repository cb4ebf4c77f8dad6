//! Discovery: finds every use of the four attributes, opening and expanding only what can lead to one.
//!
//! This is a fixed-point iteration over a growing [`Vocabulary`], which starts as the attributes'
//! names. Each round has three phases:
//!
//! 1. The survey searches the packages' files, as plain text, for the round's new words.
//! 2. The modules on the way to the files with hits are opened.
//! 3. Each item with a hit is visited. A renaming import or a `macro_rules!` that mentions a word
//!    teaches a new one. A call that mentions one is expanded, and a block that does is entered.
//!    Both add items, so phases 2 and 3 repeat until there are no more.
//!
//! It ends with the round that learns nothing. If a file with declarations has not been reached by
//! then, its package is read in full and the rounds go on; what is still left are [`orphans`].
//! Last, the attributes that were met are resolved into [`sites`].

mod orphans;
mod sites;
mod vocabulary;

use std::collections::BTreeSet;

use la_arena::ArenaMap;
use overlay_cargo::{CrateId, CrateKind, PackageId};
use overlay_model::{Cause, Cond, Subject};
use rustc_hash::FxHashSet;

pub use orphans::Orphan;
pub use sites::Site;

use crate::items::{ItemId, modules, unread};
use crate::limits;
use crate::resolve::search::{enter_blocks, open_everything};
use crate::resolve::{Def, Namespace, Outside, Resolver};
use crate::syntax::Role;
use crate::text::attributes;
use crate::text::imports::imports;
use crate::text::lexer::{Kind, flat, words};
use crate::text::outline::Shape;
use vocabulary::{Vocabulary, WordKind};

/// These take their arguments as text.
const QUOTING: [&str; 5] = [
    "stringify",
    "quote",
    "quote_spanned",
    "parse_quote",
    "parse_quote_spanned",
];

#[derive(Default)]
pub struct Discovered {
    pub sites: Vec<Site>,
    pub orphans: Vec<Orphan>,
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
    packages: Vec<PackageId>,
    words: Vocabulary,
    /// The last round in which each item was visited.
    visited: ArenaMap<ItemId, u16>,
    /// The items with a word among their attributes.
    marked: BTreeSet<ItemId>,
    /// The calls that mention a word and have not been expanded.
    stuck: BTreeSet<ItemId>,
    /// The procedural crates whose macros are words.
    procedural: FxHashSet<CrateId>,
}

impl<'r, 't> Discovery<'r, 't> {
    fn new(resolver: Resolver<'r, 't>) -> Self {
        let (items, (words, finder)) = (&mut *resolver.items, Vocabulary::new());
        let packages = items.project.searched();
        let dir = |&id| (id, items.project.package(id).dir.clone());
        let dirs: Vec<_> = packages.iter().map(dir).collect();
        items.survey.add(&dirs, items.tree, Some(&finder));
        Discovery {
            resolver,
            packages,
            words,
            visited: ArenaMap::default(),
            marked: BTreeSet::new(),
            stuck: BTreeSet::new(),
            procedural: FxHashSet::default(),
        }
    }

    fn run_rounds(&mut self) {
        for _ in 0..limits::RECURSION {
            self.run_round();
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

    /// Opens each crate whose folder has a wanted file, or whose root the survey has not seen.
    fn open_wanted_crates(&mut self) {
        let items = &mut *self.resolver.items;
        items.survey.outline_wanted();
        for &package in &self.packages {
            for krate in items.project.crates(package, items.tree) {
                let root = &items.project.krate(krate).root;
                let is_wanted = root.parent().is_some_and(|it| items.survey.wants(it));
                if is_wanted || !items.survey.has_file(package, root) {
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
        if item.shape == Shape::MacroCall && last_round == 0 {
            let text = self.resolver.items.text(id);
            let code = item.proper().of(&text);
            if code.contains("mod") || code.contains("macro_rules") {
                self.resolver.expand(id);
            }
        }
        let items = &*self.resolver.items;
        if !self.words.may_mention(items, id, item.span, last_round) {
            return;
        }
        if (self.words).may_mention(items, id, item.attributes, last_round) {
            self.marked.insert(id);
        }
        let krate = items.crate_of(id);
        if items.project.krate(krate).kind == CrateKind::ProcMacro && self.writes_attributes(id) {
            self.learn_procedural_macros(krate);
        }
        match item.shape {
            Shape::Module | Shape::ExternCrate | Shape::ExternBlock => {}
            Shape::Use => self.learn_aliases(id),
            Shape::MacroRules => self.learn_macro(id),
            Shape::MacroCall if self.words.mentions(self.resolver.items, id, item.proper()) => {
                self.visit_call(id)
            }
            Shape::MacroCall => self.resolver.expand(id),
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
            if let Some(kind) = self.words.kind(import.path.last(), package)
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
        let items = &*self.resolver.items;
        let path = items.callee(call);
        let is_quoting = QUOTING.contains(&path.last())
            && (self.words.kind(path.last(), items.package_of(call))).is_none();
        if !is_quoting && !items.is_abandoned(call) && !items.is_expanded(call) {
            self.resolver.expand_fully(call);
            if !self.resolver.items.is_expanded(call) {
                self.stuck.insert(call);
            }
        }
    }

    /// Whether an item has a word as text to be written out: in a `quote!` or in a string.
    fn writes_attributes(&self, id: ItemId) -> bool {
        let items = &*self.resolver.items;
        let (item, text) = (items.item(id), items.text(id));
        let is_quoting =
            item.shape == Shape::MacroCall && QUOTING.contains(&items.callee(id).last());
        let mut literals = flat(&text, item.proper()).filter(|it| it.kind == Kind::Literal);
        is_quoting && self.words.mentions(items, id, item.span)
            || literals.any(|it| {
                Role::NAMES
                    .iter()
                    .any(|role| it.span.of(&text).contains(role.0))
            })
    }

    /// Any macro of a procedural crate that writes an attribute may be the one that does.
    fn learn_procedural_macros(&mut self, krate: CrateId) {
        if !self.procedural.insert(krate) {
            return;
        }
        let items = &*self.resolver.items;
        for &id in &items.crates[&krate].items {
            let text = items.text(id);
            for attribute in attributes::outer(&text, items.item(id).attributes) {
                let name = match attribute.name {
                    "proc_macro" | "proc_macro_attribute" => items.name(id),
                    "proc_macro_derive" => words(&text, attribute.arguments).next().unwrap_or("_"),
                    _ => continue,
                };
                self.words.learn(name, None, WordKind::Procedural);
            }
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
        for call in std::mem::take(&mut self.stuck) {
            self.report_stuck(call);
        }
        let mut sites = Vec::new();
        for id in self.marked {
            if !self.resolver.items.is_abandoned(id) {
                sites.extend(sites::on_item(&mut self.resolver, &self.words, id));
            }
        }
        let orphans = orphans::find(self.resolver.items, &self.words, &self.packages);
        Discovered { sites, orphans }
    }

    fn report_stuck(&mut self, call: ItemId) {
        let path = self.resolver.items.callee(call);
        let meanings = self.resolver.resolve_fully(call, &path, Namespace::Macro);
        let outside = meanings.0.iter().find_map(|(def, _)| match def {
            Def::Foreign(it) if !it.is_guess => Some((def, &it.krate)),
            _ => None,
        });
        let items = &mut *self.resolver.items;
        let (package, arguments) = (items.package_of(call), items.item(call).inside());
        let failure = items.nodes[call].expansion.and_then(Result::err);
        // Another crate's macro that only shares its name with a word is harmless.
        let may_be_word = match self.words.kind(path.last(), package) {
            Some(kind) => kind == WordKind::Procedural || outside.is_none(),
            None => false,
        };
        let is_given_word = (self.words).holds_declarations(package, &items.text(call), arguments);
        let cause = match (failure, outside) {
            (Some(failure), _) => Cause::MacroFailed(failure.reason().into()),
            _ if !may_be_word && !is_given_word => return,
            (_, Some((_, Outside::Procedural(_) | Outside::Standard))) => Cause::ProceduralMacro,
            (_, Some((def, _))) if let Some(absence) = def.absence() => absence,
            _ => Cause::MacroNotFound,
        };
        let subject = Subject::MacroCall(format!("{}!", path.last()));
        unread::at_name(items, call, (subject, cause)).always_matters();
    }
}
