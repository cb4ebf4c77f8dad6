//! Resolves the paths in an attribute to interfaces, tables and stacks, and reports the rest.

use device_overlay_syntax::messages;

use super::{Lowering, Subject};
use crate::crates::{Def, Namespace, Outside};
use crate::syntax::Path;
use overlay_model::{Cause, Cond, InterfaceId, TableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Declared {
    Interface(InterfaceId),
    Table(TableId),
    Stack(usize),
    /// It has an attribute that could not be read, which has been reported.
    Broken,
}

impl Lowering<'_> {
    /// What `path` names, as far as `pick` accepts it. `refusal` words what it does not accept.
    pub(super) fn named<T>(
        &mut self,
        subject: Subject,
        path: &Path,
        pick: impl Fn(Declared) -> Option<T>,
        refusal: impl Fn(Option<Declared>, &str) -> String,
    ) -> Named<T> {
        let meanings = self
            .crates
            .resolve(subject.entry, &path.names, Namespace::Type);
        let mut named = Named {
            found: Vec::new(),
            is_complete: true,
        };
        let mut accounted = Vec::new();
        for (def, cond) in meanings.0 {
            let declared = if let Def::Item(entry) = def {
                self.declared.get(&entry).cloned()
            } else {
                None
            };
            for (declared, own) in declared.unwrap_or_default() {
                let cond = self.builds().and(cond, own);
                accounted.push(cond);
                match pick(declared) {
                    Some(picked) => named.found.push((picked, cond)),
                    None if declared == Declared::Broken => named.is_complete = false,
                    None => {
                        let message =
                            refusal(Some(declared), &self.shown(subject.entry, path.span));
                        self.invalid(subject, path.span, cond, message);
                    }
                }
            }
            let cause = match &def {
                Def::Foreign(it) if let Outside::Unavailable(name, reason) = &it.krate => {
                    crate::crates::absent(name, reason)
                }
                Def::Unknown => Cause::OtherUnread,
                _ => continue,
            };
            accounted.push(cond);
            named.is_complete &= !self
                .builds()
                .possible(self.builds().and(subject.cond, cond));
            let what = overlay_model::Subject::Path(self.shown(subject.entry, path.span));
            self.unread(subject, path.span, cond, what, cause);
        }
        let remaining = !self.builds().any(accounted);
        if remaining != Cond::NEVER {
            named.is_complete &= !named.found.is_empty();
            let message = refusal(None, &self.shown(subject.entry, path.span));
            self.invalid(subject, path.span, remaining, message);
        }
        named
    }

    pub(super) fn tables_named(&mut self, subject: Subject, path: &Path) -> Named<TableId> {
        let pick = |declared| {
            if let Declared::Table(table) = declared {
                Some(table)
            } else {
                None
            }
        };
        self.named(subject, path, pick, |declared, path| match declared {
            Some(Declared::Stack(_)) => messages::stack_is_not_a_table(path),
            _ => messages::not_a_table(path),
        })
    }

    pub(super) fn interfaces_named(&mut self, subject: Subject, path: &Path) -> Named<InterfaceId> {
        let pick = |declared| {
            if let Declared::Interface(interface) = declared {
                Some(interface)
            } else {
                None
            }
        };
        self.named(subject, path, pick, |_, path| {
            messages::not_an_interface(path)
        })
    }

    /// The interfaces that `def` is. Nothing is reported.
    pub(super) fn as_interfaces(&self, def: &Def) -> Vec<(InterfaceId, Cond)> {
        let Def::Item(entry) = def else {
            return Vec::new();
        };
        let interfaces =
            self.declared
                .get(entry)
                .into_iter()
                .flatten()
                .filter_map(|&(declared, cond)| match declared {
                    Declared::Interface(interface) => Some((interface, cond)),
                    _ => None,
                });
        interfaces.collect()
    }
}

pub(super) struct Named<T> {
    pub found: Vec<(T, Cond)>,
    /// If not, something is missing for a reason that has been reported, and nothing may be
    /// concluded from its absence.
    pub is_complete: bool,
}
