//! Resolves the declarations that were found, and enters them in the model.

mod bodies;
mod calls;
mod extensions;
mod gaps;
mod impls;
mod interfaces;
mod names;
mod overrides;
mod reach;
mod spelling;
mod stacks;
mod standard;
mod types;
mod unknown;
mod waivers;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::crates::{Crates, EntryId, KrateId, Site};
use super::expand::CRATE_PREFIX;
use super::syntax::{self, Arguments, Declaration};
use super::text::lexer::{Kind, flat};
use super::text::outline::{Context, Shape};
use super::text::{Span, SyntaxError};
use overlay_cargo::CrateId;
use overlay_model::{Builds, Cause, Cond, Model, Refusal, Refused, Unit, UnitId, Unread, WaiverId};

use names::Declared;

struct Lowering<'a> {
    crates: Crates<'a>,
    model: Model,
    units: FxHashMap<CrateId, UnitId>,
    /// What each item is declared to be, with conditions relative to the item.
    declared: FxHashMap<EntryId, Vec<(Declared, Cond)>>,
    interfaces: interfaces::Interfaces,
    stacks: stacks::Stacks,
    types: types::Types,
    bodies: bodies::Bodies,
    impls: impls::Impls,
    waivers: waivers::Waivers,
    /// The crates that register in each table which is not their own.
    guests: FxHashMap<overlay_model::TableId, Vec<KrateId>>,
    /// How many functions have been declared as overrides.
    overrides_declared: u32,
}

/// The declaration that problems are reported for.
#[derive(Clone, Copy)]
struct Subject<'a> {
    entry: EntryId,
    /// The builds that contain it.
    cond: Cond,
    waivers: &'a [WaiverId],
    /// It may not end up as it is written, so only what it certainly does is reported.
    is_wrapped: bool,
}

pub(super) fn lower(crates: Crates) -> miette::Result<Model> {
    let mut lowering = Lowering {
        crates,
        model: Model::default(),
        units: FxHashMap::default(),
        declared: FxHashMap::default(),
        interfaces: Default::default(),
        stacks: Default::default(),
        types: Default::default(),
        bodies: Default::default(),
        impls: Default::default(),
        waivers: Default::default(),
        guests: FxHashMap::default(),
        overrides_declared: 0,
    };
    lowering.declarations();
    lowering.finish()
}

impl Lowering<'_> {
    fn builds(&self) -> &Builds {
        self.crates.builds()
    }

    /// Each kind refers only to those before it.
    fn declarations(&mut self) {
        let (mut tables, mut overrides) = (Vec::new(), Vec::new());
        for (site, arguments) in self.parse_sites() {
            match arguments {
                Arguments::Interface(read) => self.declare_interface(site, read),
                Arguments::Table {
                    interfaces,
                    is_shared,
                } => tables.push((site, interfaces, is_shared)),
                Arguments::Stack(arguments) => self.declare_stack(site, arguments),
                Arguments::Override(arguments, functions) => {
                    overrides.push((site, arguments, functions))
                }
            }
        }
        for (site, interfaces, is_shared) in tables {
            self.declare_table(site, &interfaces, is_shared);
        }
        self.lower_stacks();
        self.lower_interfaces();
        for (site, arguments, functions) in overrides {
            self.lower_overrides(site, &arguments, functions);
        }
        self.lower_bodies();
        self.lower_reach();
    }

    fn parse_sites(&mut self) -> Vec<(Site, Arguments)> {
        let sites = std::mem::take(&mut self.crates.sites);
        let located = |entry: EntryId| (self.crates.text(entry), self.crates.item(entry).span);
        let jobs: Vec<_> = sites
            .iter()
            .map(|site| (site, located(site.entry)))
            .collect();
        let neighbours: Vec<_> = self
            .neighbours(&sites)
            .into_iter()
            .map(|entry| (entry, located(entry)))
            .collect();
        let (parsed, broken): (Vec<_>, Vec<_>) = rayon::join(
            || {
                jobs.par_iter()
                    .map(|(site, (text, span))| {
                        syntax::declaration(text, *span, site.role, site.arguments)
                    })
                    .collect()
            },
            || {
                neighbours
                    .par_iter()
                    .filter_map(|(entry, (text, span))| {
                        Some((*entry, syntax::check_item(text, *span).err()?))
                    })
                    .collect()
            },
        );
        for (entry, error) in broken {
            self.syntax_error(entry, &error);
        }
        let mut declarations = Vec::with_capacity(sites.len());
        for (site, parsed) in sites.into_iter().zip(parsed) {
            let Declaration {
                arguments,
                refusals,
            } = parsed.unwrap_or_else(|error| {
                self.syntax_error(site.entry, &error);
                Declaration {
                    arguments: None,
                    refusals: Vec::new(),
                }
            });
            if !refusals.is_empty() {
                let waivers = self.waivers_of_problems(site, arguments.as_ref());
                let subject = self.subject(site, &waivers);
                refusals
                    .into_iter()
                    .for_each(|it| self.invalid(subject, it.span, Cond::ALWAYS, it.message));
            }
            match arguments {
                Some(arguments) => declarations.push((site, arguments)),
                None => self.declare(site, Declared::Broken),
            }
        }
        declarations
    }

    /// The other items in the workspace's files that have declarations. An error in one of those
    /// could have moved or swallowed a declaration.
    fn neighbours(&self, sites: &[Site]) -> Vec<EntryId> {
        let crates = &self.crates;
        let declaring: FxHashSet<_> = sites.iter().map(|site| site.entry).collect();
        let is_checked = |&entry: &EntryId| {
            crates.krates[crates.krate_of(entry)].edition > 2015
                && crates.project.package(crates.package_of(entry)).is_member
        };
        let sources = declaring
            .iter()
            .copied()
            .filter(is_checked)
            .map(|entry| crates.chunk(entry).source);
        let sources: FxHashSet<_> = sources
            .filter(|&source| crates.sources.is_file(source))
            .collect();
        let neighbours = crates.entries.iter().filter(|(id, entry)| {
            let chunk = &crates.chunks[entry.chunk];
            sources.contains(&chunk.source)
                && chunk.context == Context::Module
                && !matches!(
                    entry.item.shape,
                    Shape::Module | Shape::Use | Shape::MacroCall | Shape::MacroRules
                )
                && !declaring.contains(id)
                && chunk
                    .parent
                    .is_none_or(|parent| !declaring.contains(&parent))
        });
        neighbours.map(|(id, _)| id).collect()
    }

    fn syntax_error(&mut self, entry: EntryId, error: &SyntaxError) {
        self.crates
            .report_syntax_error(self.crates.entries[entry].chunk, error)
            .is_suspect = true;
    }

    fn declare(&mut self, site: Site, declared: Declared) {
        self.declared
            .entry(site.entry)
            .or_default()
            .push((declared, site.cond));
    }

    fn subject<'w>(&mut self, site: Site, waivers: &'w [WaiverId]) -> Subject<'w> {
        let cond = self.crates.cond_in_build(site.entry);
        Subject {
            entry: site.entry,
            cond: self.builds().and(cond, site.cond),
            waivers,
            is_wrapped: site.is_wrapped,
        }
    }

    fn invalid(&mut self, subject: Subject, span: Span, cond: Cond, message: String) {
        let cond = self.builds().and(subject.cond, cond);
        if !subject.is_wrapped && cond != Cond::NEVER {
            let refused = Refused {
                refusal: Refusal::CompileError(without_crate_numbers(&message)),
                unit: self.unit_of(subject.entry),
                place: self.crates.place(subject.entry, span),
                cond,
                waivers: subject.waivers.to_vec(),
            };
            self.model.refused.push(refused);
        }
    }

    fn unread(
        &mut self,
        at: Subject,
        span: Span,
        cond: Cond,
        subject: overlay_model::Subject,
        cause: Cause,
    ) {
        let cond = self.builds().and(at.cond, cond);
        if cond != Cond::NEVER {
            let unread = Unread {
                subject,
                cause,
                unit: self.unit_of(at.entry),
                place: self.crates.place(at.entry, span),
                cond,
                waivers: at.waivers.to_vec(),
            };
            self.model.unread.push(unread);
        }
    }

    fn unit_of(&mut self, entry: EntryId) -> UnitId {
        self.unit(self.crates.krates[self.crates.krate_of(entry)].id)
    }

    fn unit(&mut self, id: CrateId) -> UnitId {
        if let Some(&unit) = self.units.get(&id) {
            return unit;
        }
        let present = self.crates.project.present(id);
        let krate = self.crates.project.krate(id);
        let package = self.crates.project.package(krate.package);
        let (name, in_workspace) = (krate.name.clone(), package.is_member);
        let unit = self.model.units.alloc(Unit {
            name,
            package: package.name.clone(),
            in_workspace,
            present,
            dependencies: Vec::new(),
        });
        self.units.insert(id, unit);
        unit
    }

    /// The tokens of `span` in the text of `entry`, spaced as people write paths and types.
    fn shown(&self, entry: EntryId, span: Span) -> String {
        shown(&self.crates.text(entry), span)
    }
}

fn shown(text: &str, span: Span) -> String {
    let (mut shown, mut previous) = (String::new(), Kind::End);
    for token in flat(text, span) {
        let is_wordy = |kind| matches!(kind, Kind::Word | Kind::Lifetime | Kind::Literal);
        if is_wordy(previous) && is_wordy(token.kind)
            || matches!(previous, Kind::Punct(b',' | b';'))
        {
            shown.push(' ');
        }
        shown.push_str(token.span.of(text));
        previous = token.kind;
    }
    without_crate_numbers(&shown)
}

fn without_crate_numbers(text: &str) -> String {
    let mut parts = text.split(CRATE_PREFIX);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        text + "$crate" + part.trim_start_matches(|it: char| it.is_ascii_digit())
    })
}
