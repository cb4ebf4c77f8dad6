//! Finds every use of the four attributes, opening and expanding only what can lead to one.

use rustc_hash::FxHashSet;

use super::words::{WordKind, Words};
use super::{Crates, Def, EntryId, KrateId, Outside, Role};
use crate::limits;
use crate::text::imports::{NamePath, imports};
use crate::text::lexer::{Cursor, Kind, flat, unraw, words};
use crate::text::outline::Shape;
use crate::text::{Span, attributes, skip};
use overlay_cargo::{CrateKind, PackageId};
use overlay_model::{Cause, Cond, Subject};

/// These take their arguments as text.
const QUOTING: [&str; 5] = [
    "stringify",
    "quote",
    "quote_spanned",
    "parse_quote",
    "parse_quote_spanned",
];

#[derive(Default)]
struct Hunt {
    /// The items with an attribute whose name is a word.
    marked: Vec<EntryId>,
    /// Calls that mention a word, and whose macro has not been found.
    stuck: Vec<EntryId>,
}

impl Crates<'_> {
    pub fn hunt(&mut self) {
        let packages = self.project.searched();
        let dirs: Vec<_> = packages
            .iter()
            .map(|&it| (it, self.project.package(it).dir.clone()))
            .collect();
        self.survey
            .add(&dirs, self.tree, Some(&Words::first_search()));
        let mut hunt = Hunt::default();
        self.hunt_in_rounds(&packages, &mut hunt);
        while self.open_towards_unreached(&packages) {
            self.hunt_in_rounds(&packages, &mut hunt);
        }
        hunt.stuck.sort_unstable();
        hunt.stuck.dedup();
        for call in hunt.stuck {
            self.report_stuck(call);
        }
        hunt.marked.sort_unstable();
        hunt.marked.dedup();
        for entry in hunt.marked {
            if !self.is_abandoned(entry) {
                self.find_sites(entry);
            }
        }
        self.report_unreached(&packages);
    }

    /// Each round searches for the words that the one before has learnt.
    fn hunt_in_rounds(&mut self, packages: &[PackageId], hunt: &mut Hunt) {
        let searched: FxHashSet<PackageId> = packages.iter().copied().collect();
        for _ in 0..limits::RECURSION {
            self.survey.outline_wanted();
            packages
                .iter()
                .for_each(|&package| self.open_wanted_crates(package));
            let mut next = 0;
            loop {
                let krates = self
                    .krates
                    .iter()
                    .filter(|(_, krate)| searched.contains(&krate.package));
                for krate in krates.map(|(id, _)| id).collect::<Vec<KrateId>>() {
                    self.walk(krate);
                }
                for call in std::mem::take(&mut hunt.stuck) {
                    self.hunt_call(call, hunt);
                }
                if next == self.entries.len() {
                    break;
                }
                while next < self.entries.len() {
                    let entry = EntryId::from_raw((next as u32).into());
                    if searched.contains(&self.package_of(entry)) {
                        self.hunt_entry(entry, hunt);
                    }
                    next += 1;
                }
            }
            if !self.search_fresh_words() {
                return;
            }
        }
        let last = self
            .entries
            .iter()
            .rfind(|(_, entry)| entry.item.shape == Shape::MacroRules);
        if let Some((entry, _)) = last {
            let limit = format!(
                "the limit of {} macros that lead to one another",
                limits::RECURSION
            );
            self.report_gap(
                entry,
                self.item(entry).name,
                Subject::Remainder,
                Cause::Limit(limit),
            )
            .is_suspect = true;
        }
    }

    fn open_wanted_crates(&mut self, package: PackageId) {
        for id in self.project.crates(package, self.tree) {
            let root = &self.project.krate(id).root;
            let is_known = self
                .survey
                .find(root)
                .is_some_and(|it| self.survey.files[it].package == package);
            if !is_known
                || root
                    .parent()
                    .is_some_and(|folder| self.survey.wants(folder))
            {
                self.krate(id);
            }
        }
    }

    fn hunt_entry(&mut self, entry: EntryId, hunt: &mut Hunt) {
        let hunted = std::mem::replace(&mut self.entries[entry].hunted, self.words.round);
        let item = self.item(entry);
        if hunted == self.words.round || self.is_abandoned(entry) {
            return;
        }
        if item.shape == Shape::MacroCall && hunted == 0 {
            let text = self.text(entry);
            if ["mod", "macro_rules"]
                .iter()
                .any(|word| item.proper().of(&text).contains(word))
            {
                self.expand_if_possible(entry);
            }
        }
        if !self.may_mention(entry, item.span, hunted) {
            return;
        }
        if self.may_mention(entry, item.attributes, hunted) {
            hunt.marked.push(entry);
        }
        let package = self.package_of(entry);
        if self
            .project
            .krate(self.krates[self.krate_of(entry)].id)
            .kind
            == CrateKind::ProcMacro
            && self.writes_attributes(entry)
        {
            self.learn_procedural_macros(self.krate_of(entry));
        }
        match item.shape {
            Shape::Module | Shape::ExternCrate | Shape::ExternBlock => {}
            Shape::Use => {
                let is_public = item.visibility.of(&self.text(entry)) == "pub";
                for import in imports(&self.text(entry), item.content.unwrap_or_default()) {
                    if let Some(kind) = self.word_kind(import.path.last(), package)
                        && let Some(name) = import.name.filter(|name| **name != *import.path.last())
                    {
                        self.words
                            .learn(&name, (!is_public).then_some(package), kind);
                    }
                }
            }
            Shape::MacroRules => {
                let body = item.content.unwrap_or_default();
                let is_exported = self.has_attribute(entry, "macro_export") != Cond::NEVER;
                let kind = match self.mentions(entry, body)
                    || is_exported && self.calls_callers_macro(entry, body)
                {
                    true => WordKind::Macro,
                    false if self.shapes_crate(entry, body) => WordKind::Shaping,
                    false => return,
                };
                let name = self.name(entry).to_owned();
                self.words
                    .learn(&name, (!is_exported).then_some(package), kind);
            }
            Shape::MacroCall if self.mentions(entry, item.proper()) => self.hunt_call(entry, hunt),
            Shape::MacroCall => self.expand_if_possible(entry),
            _ => self.descend(entry, hunted),
        }
    }

    /// Reads the blocks and macro calls in an item that mention a word.
    pub(super) fn descend(&mut self, entry: EntryId, hunted: u16) {
        let (item, text) = (self.item(entry), self.text(entry));
        let mut cursor = Cursor::new(&text, item.proper());
        let mut path_start = None;
        while !cursor.is_done() {
            let is_path = cursor.operator() == "::"
                || !skip::is_reserved(cursor.word()) && cursor.kind() == Kind::Word;
            let is_bang = cursor.operator() == "!";
            if let Some(group) = cursor.eat_group() {
                let span = match path_start.take() {
                    Some((start, true)) => cursor.since(start),
                    _ => group.inside(),
                };
                if self.may_mention(entry, span, hunted) {
                    self.block(entry, span);
                }
                continue;
            }
            path_start = match path_start {
                Some((start, false)) if is_path || is_bang => Some((start, is_bang)),
                _ => is_path.then_some((cursor.token.span.start, false)),
            };
            cursor.bump_tree();
        }
    }

    fn hunt_call(&mut self, call: EntryId, hunt: &mut Hunt) {
        let (item, text) = (self.item(call), self.text(call));
        let path = NamePath::read(&text, item.name);
        let is_quoting =
            QUOTING.contains(&path.last()) && !self.is_word(path.last(), self.krate_of(call));
        if is_quoting || self.is_abandoned(call) || self.is_expanded(call) {
            return;
        }
        let definitions = self.called_anywhere(call);
        self.expand_call(call, &definitions);
        if !self.is_expanded(call) {
            hunt.stuck.push(call);
        }
    }

    fn report_stuck(&mut self, call: EntryId) {
        let (item, text, package) = (self.item(call), self.text(call), self.package_of(call));
        let path = NamePath::read(&text, item.name);
        let definitions = self.called_anywhere(call);
        let outside = definitions.0.iter().find_map(|(def, _)| match def {
            Def::Foreign(foreign) if !foreign.is_guess => Some(&foreign.krate),
            _ => None,
        });
        let failure = self.expander.failures.get(&call).copied();
        let is_suspect = match (self.word_kind(path.last(), package), outside) {
            (Some(WordKind::Procedural), _) | (Some(_), None) => true,
            _ => {
                failure.is_some()
                    || self.holds_declarations(package, &text, item.content.unwrap_or_default())
            }
        };
        let cause = match (failure, outside) {
            _ if !is_suspect => return,
            (Some(reason), _) => Cause::MacroFailed(reason.into()),
            (_, Some(Outside::Procedural(_) | Outside::Standard)) => Cause::ProceduralMacro,
            (_, Some(Outside::Unavailable(name, reason))) => super::absent(name, reason),
            _ => Cause::MacroNotFound,
        };
        let subject = Subject::MacroCall(format!("{}!", path.last()));
        self.report_gap(call, item.name, subject, cause).is_suspect = true;
    }

    /// Whether `span` has one of the attributes, or a call of a macro that leads to one.
    pub(super) fn holds_declarations(&self, package: PackageId, text: &str, span: Span) -> bool {
        let (mut in_attribute, mut is_after_macro, mut previous) = (0, false, Kind::End);
        flat(text, span).any(|token| {
            let kind = (token.kind == Kind::Word)
                .then(|| self.word_kind(unraw(token.span.of(text)), package))
                .flatten();
            let is_call = is_after_macro
                && token.kind == Kind::Punct(b'!')
                && !text[token.span.end as usize..].starts_with('=');
            match token.kind {
                Kind::Punct(b'[') if in_attribute > 0 || previous == Kind::Punct(b'#') => {
                    in_attribute += 1
                }
                Kind::Punct(b']') if in_attribute > 0 => in_attribute -= 1,
                _ => {}
            }
            (is_after_macro, previous) = (kind.is_some(), token.kind);
            is_call || in_attribute > 0 && kind.is_some_and(|kind| kind != WordKind::Macro)
        })
    }

    /// Whether an item has a word as text to be written out: in a `quote!` or in a string.
    fn writes_attributes(&self, entry: EntryId) -> bool {
        let (item, text) = (self.item(entry), self.text(entry));
        let is_quoting = item.shape == Shape::MacroCall
            && QUOTING.contains(&NamePath::read(&text, item.name).last());
        let mut literals = flat(&text, item.proper()).filter(|token| token.kind == Kind::Literal);
        is_quoting && self.mentions(entry, item.span)
            || literals.any(|token| {
                Role::NAMES
                    .iter()
                    .any(|(name, _)| token.span.of(&text).contains(name))
            })
    }

    /// Any macro of a procedural crate that writes an attribute may be the one that does.
    fn learn_procedural_macros(&mut self, krate: KrateId) {
        if !self.explored.insert((krate, "proc_macro".into())) {
            return;
        }
        for entry in self.krates[krate].entries.clone() {
            let text = self.text(entry);
            for attribute in attributes::outer(&text, self.item(entry).attributes) {
                let name = match attribute.name {
                    "proc_macro" | "proc_macro_attribute" => Some(self.item(entry).name.of(&text)),
                    "proc_macro_derive" => words(&text, attribute.arguments).next(),
                    _ => None,
                };
                name.into_iter()
                    .for_each(|name| self.words.learn(name, None, WordKind::Procedural));
            }
        }
    }
}
