//! The builds that contain an item.

use super::{Crates, EntryId, KrateId};
use crate::sources::SourceId;
use crate::text::Span;
use crate::text::attributes::{self, Attribute, Options, Predicate};
use overlay_cargo::{CrateId, Project};
use overlay_model::{Builds, Cause, Cond, Subject};

struct CrateOptions<'a>(&'a mut Project, CrateId);

impl Options for CrateOptions<'_> {
    fn option(&mut self, name: &str, value: Option<&str>) -> Cond {
        self.0.option(self.1, name, value)
    }

    fn builds(&self) -> &Builds {
        self.0.builds()
    }
}

impl Crates<'_> {
    /// Relative to the entry's scope.
    pub fn cond(&mut self, entry: EntryId) -> Cond {
        if let Some(cond) = self.entries[entry].cond {
            return cond;
        }
        let (text, source, krate) = (
            self.text(entry),
            self.chunk(entry).source,
            self.krate_of(entry),
        );
        let own = self.cfg(krate, source, &self.item(entry).all_attributes(&text));
        let cond = self.builds().and(self.chunk(entry).cond, own);
        self.entries[entry].cond = Some(cond);
        cond
    }

    pub fn cond_in_crate(&mut self, entry: EntryId) -> Cond {
        let cond = self.cond(entry);
        self.builds()
            .and(self.scopes[self.scope_of(entry)].cond, cond)
    }

    pub fn cond_in_build(&mut self, entry: EntryId) -> Cond {
        let (present, cond) = (
            self.present(self.krate_of(entry)),
            self.cond_in_crate(entry),
        );
        self.builds().and(present, cond)
    }

    pub fn present(&mut self, krate: KrateId) -> Cond {
        self.project.present(self.krates[krate].id)
    }

    /// The builds in which `attributes` keep their item.
    pub fn cfg(&mut self, krate: KrateId, source: SourceId, attributes: &[Attribute]) -> Cond {
        let mut cond = Cond::ALWAYS;
        for attribute in attributes {
            let keeps = match attribute.name {
                "cfg" => self.predicate(krate, source, attribute.arguments),
                "test" | "bench" => self.project.option(self.krates[krate].id, "test", None),
                _ => continue,
            };
            let applies = self.applies(krate, source, attribute);
            cond = self.builds().and(cond, self.builds().or(!applies, keeps));
        }
        cond
    }

    /// The builds in which the `cfg_attr`s round an attribute let it through.
    pub fn applies(&mut self, krate: KrateId, source: SourceId, attribute: &Attribute) -> Cond {
        let conds: Vec<Cond> = attribute
            .predicates
            .iter()
            .map(|&it| self.predicate(krate, source, it))
            .collect();
        self.builds().all(conds)
    }

    /// The builds of `entry` that keep the token at `offset` in `span`, which is part of its text.
    pub fn cond_of_token(&mut self, entry: EntryId, span: Span, offset: u32) -> Cond {
        let text = self.text(entry);
        let (source, krate) = (self.chunk(entry).source, self.krate_of(entry));
        let guards = attributes::guards(&text, span, offset);
        let around = self.cfg(krate, source, &guards.around);
        let within = guards.within.map(|it| self.applies(krate, source, &it));
        self.builds().and(around, within.unwrap_or(Cond::ALWAYS))
    }

    /// The builds in which `entry` has the attribute `name`.
    pub(super) fn has_attribute(&mut self, entry: EntryId, name: &str) -> Cond {
        let (text, source, krate) = (
            self.text(entry),
            self.chunk(entry).source,
            self.krate_of(entry),
        );
        let attributes = attributes::outer(&text, self.item(entry).attributes);
        let named = attributes.iter().filter(|attribute| attribute.name == name);
        let conds: Vec<Cond> = named
            .map(|attribute| self.applies(krate, source, attribute))
            .collect();
        self.builds().any(conds)
    }

    /// One that cannot be read is reported, and may hold or not.
    pub fn predicate(&mut self, krate: KrateId, source: SourceId, span: Span) -> Cond {
        let text = self.sources[source].text.clone();
        let mut options = CrateOptions(&mut self.project, self.krates[krate].id);
        match Predicate::read(&text, span) {
            Ok(predicate) => predicate.cond(&mut options),
            Err(error) => {
                let place = self.sources.place(source, error.span);
                self.push_gap(
                    krate,
                    place,
                    Cond::ALWAYS,
                    Subject::Condition,
                    Cause::Syntax(error.message),
                );
                self.builds().new_switch().on()
            }
        }
    }

    /// Rules out the builds that `compile_error!` forbids. A guard that would leave its crate no
    /// build at all is a note to its author, and must not make the crate's findings vanish.
    pub fn enforce_guards(&mut self) {
        let mut guards = std::mem::take(&mut self.guards);
        guards.sort_by_key(|&(krate, _)| krate);
        let mut allowed = Vec::new();
        for guards in guards.chunk_by(|left, right| left.0 == right.0) {
            let present = self.present(guards[0].0);
            let builds = self.builds();
            let kept = guards.iter().fold(Cond::ALWAYS, |kept, &(_, forbidden)| {
                let narrowed = builds.and(kept, !forbidden);
                if builds.possible(builds.and(present, narrowed)) {
                    narrowed
                } else {
                    kept
                }
            });
            allowed.push((present, kept));
        }
        for (present, kept) in allowed {
            self.builds().require_implication(present, kept);
        }
    }
}
