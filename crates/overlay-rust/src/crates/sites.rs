//! Decides which attributes on an item are ours, and whether another macro sees the item first.

use super::words::WordKind;
use super::{Crates, Def, EntryId, Meanings, Namespace, Outside};
use crate::text::imports::NamePath;
use crate::text::lexer::words;
use crate::text::outline::Shape;
use crate::text::{Span, attributes};
use overlay_model::{Cause, Cond, Subject};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Interface,
    Table,
    Override,
    Stack,
}

impl Role {
    pub const NAMES: [(&str, Role); 4] = [
        ("overridable", Role::Interface),
        ("overlay_table", Role::Table),
        ("device_override", Role::Override),
        ("overlay_stack", Role::Stack),
    ];

    pub fn from_name(name: &str) -> Option<Role> {
        Role::NAMES
            .iter()
            .find(|known| known.0 == name)
            .map(|known| known.1)
    }
}

/// One of the four attributes on an item.
#[derive(Clone, Copy)]
pub struct Site {
    pub entry: EntryId,
    pub role: Role,
    pub arguments: Span,
    /// The builds in which the item has the attribute, relative to the item.
    pub cond: Cond,
    /// Another attribute macro runs first, so the item may not end up as it is written.
    pub is_wrapped: bool,
}

impl Crates<'_> {
    pub(super) fn find_sites(&mut self, entry: EntryId) {
        let (text, source, krate) = (
            self.text(entry),
            self.chunk(entry).source,
            self.krate_of(entry),
        );
        let package = self.krates[krate].package;
        for attribute in attributes::outer(&text, self.item(entry).attributes) {
            let derived = words(
                &text,
                if attribute.name == "derive" {
                    attribute.arguments
                } else {
                    attribute.path
                },
            );
            if let Some(name) = derived
                .into_iter()
                .find(|name| self.word_kind(name, package) == Some(WordKind::Procedural))
            {
                self.report_gap(
                    entry,
                    attribute.path,
                    Subject::MacroCall(name.to_string()),
                    Cause::ProceduralMacro,
                )
                .is_suspect = true;
            }
            if self.word_kind(attribute.name, package) != Some(WordKind::Attribute) {
                continue;
            }
            let path = NamePath::read(&text, attribute.path);
            let meanings = self.resolve(entry, &path, Namespace::Macro);
            for (role, cond) in self.roles(meanings, attribute.name) {
                let applies = self.applies(krate, source, &attribute);
                let cond = self.builds().and(cond, applies);
                let is_wrapped = self.report_wrappers(entry, attribute.path);
                self.sites.push(Site {
                    entry,
                    role,
                    arguments: attribute.arguments,
                    cond,
                    is_wrapped,
                });
            }
        }
    }

    /// An attribute that is not known to be someone else's is taken by its name.
    fn roles(&self, meanings: Meanings, name: &str) -> Vec<(Role, Cond)> {
        let mut roles = Meanings::default();
        for (def, cond) in meanings.0 {
            let def = match def {
                Def::Foreign(foreign) if matches!(foreign.krate, Outside::Unavailable(..)) => {
                    continue;
                }
                other => other,
            };
            roles.add(self.builds(), Meanings::always(def), cond);
        }
        if let Some(role) = Role::from_name(name) {
            roles.or_else(self.builds(), Meanings::always(Def::Attribute(role)));
        }
        let only_one = roles.0.len() == 1;
        let ours = roles.0.into_iter().filter_map(|(def, cond)| match def {
            Def::Attribute(role) => Some((role, if only_one { Cond::ALWAYS } else { cond })),
            _ => None,
        });
        ours.collect()
    }

    /// Reports the attribute macros that see the item before the attribute at `ours` does.
    fn report_wrappers(&mut self, entry: EntryId, ours: Span) -> bool {
        let mut is_wrapped = false;
        for outer in
            std::iter::successors(Some(entry), |&it| self.chunk(it).parent).collect::<Vec<_>>()
        {
            let (item, text) = (self.item(outer), self.text(outer));
            if item.shape == Shape::Module && item.content.is_none() {
                break;
            }
            let attributes = attributes::outer(&text, item.attributes);
            let earlier = attributes
                .iter()
                .take_while(|it| it.name != "derive" && (outer != entry || it.path != ours));
            for attribute in earlier.filter(|it| !attributes::is_inert(&text, it)) {
                let applies =
                    self.applies(self.krate_of(outer), self.chunk(outer).source, attribute);
                if applies != Cond::NEVER
                    && self
                        .word_kind(attribute.name, self.package_of(outer))
                        .is_none()
                {
                    let subject = Subject::Wrapped(attribute.name.to_string());
                    let own = self.cond_in_crate(outer);
                    let cond = self.builds().and(own, applies);
                    let gap =
                        self.report_gap(outer, attribute.path, subject, Cause::ProceduralMacro);
                    gap.cond = cond;

                    is_wrapped = true;
                }
            }
        }
        is_wrapped
    }
}
