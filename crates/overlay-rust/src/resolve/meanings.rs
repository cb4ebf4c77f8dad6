//! What a path can mean.

use std::rc::Rc;

use overlay_cargo::PackageId;
use overlay_model::{Builds, Cause, Cond};

use crate::items::macros::Expandable;
use crate::items::{ItemId, Items, ScopeId, unread};
use crate::syntax::Role;
use crate::text::imports::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Type,
    Value,
    Macro,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Def {
    Module(ScopeId),
    Item(ItemId),
    /// Something that belongs to a type or trait.
    Member(ItemId, Name),
    /// The crate `device-overlay`, which is never read.
    Overlay,
    Attribute(Role),
    Foreign(Rc<Foreign>),
    /// Text that could not be read may define it.
    Unknown,
}

/// A path into a crate that has not been read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Foreign {
    pub krate: Outside,
    pub path: Vec<Name>,
    /// It comes through a glob, so it may not exist.
    pub is_guess: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Outside {
    Standard,
    Procedural(PackageId),
    /// [`Resolver::reveal`](super::Resolver::reveal) reads it.
    Closed(PackageId),
    Unavailable {
        package: Name,
        reason: Rc<str>,
    },
}

/// What a path means, and in which builds.
#[derive(Clone, Debug, Default)]
pub struct Meanings(pub Vec<(Def, Cond)>);

impl Meanings {
    pub fn always(def: Def) -> Meanings {
        Meanings(vec![(def, Cond::ALWAYS)])
    }

    /// Those that are items.
    pub fn items(&self) -> impl Iterator<Item = (ItemId, Cond)> {
        self.0.iter().filter_map(|(def, cond)| match def {
            Def::Item(item) => Some((*item, *cond)),
            _ => None,
        })
    }

    /// Those that are macros which can be expanded.
    pub fn macros(&self, items: &Items) -> Vec<(Expandable, Cond)> {
        let expandable = |(def, cond): &(Def, Cond)| Some((def.as_macro(items)?, *cond));
        self.0.iter().filter_map(expandable).collect()
    }

    /// Whether it has no certain meaning in any build.
    pub fn is_doubtful(&self) -> bool {
        self.0.iter().all(|(def, _)| def.is_doubtful())
    }

    /// Adds what `other` has in the builds of `within`.
    pub fn add(&mut self, builds: &Builds, other: Meanings, within: Cond) {
        for (def, cond) in other.0 {
            let cond = builds.and(within, cond);
            match self.0.iter_mut().find(|known| known.0 == def) {
                _ if cond == Cond::NEVER => {}
                Some(known) => known.1 = builds.or(known.1, cond),
                None => self.0.push((def, cond)),
            }
        }
    }

    /// The builds in which it has no certain meaning.
    pub fn remaining(&self, builds: &Builds) -> Cond {
        let certain = self.0.iter().filter(|(def, _)| !def.is_doubtful());
        !builds.any(certain.map(|&(_, cond)| cond))
    }

    /// Adds `other` for the builds that have no certain meaning yet, where it displaces doubts.
    pub fn or_else(&mut self, builds: &Builds, other: Meanings) {
        self.add(builds, other, self.remaining(builds));
        let remaining = self.remaining(builds);
        self.0.retain_mut(|(def, cond)| {
            if def.is_doubtful() {
                *cond = builds.and(*cond, remaining);
            }
            *cond != Cond::NEVER
        });
    }
}

impl Def {
    pub fn is_doubtful(&self) -> bool {
        matches!(self, Def::Unknown) || matches!(self, Def::Foreign(foreign) if foreign.is_guess)
    }

    /// How to expand it, given that it is in the macro namespace.
    pub fn as_macro(&self, items: &Items) -> Option<Expandable> {
        let foreign = match self {
            Def::Item(rules) => return Some(Expandable::Rules(*rules)),
            Def::Foreign(foreign) => foreign,
            _ => return None,
        };
        let package = match &foreign.krate {
            Outside::Procedural(id) | Outside::Closed(id) => {
                let package = items.project.package(*id);
                (!package.is_local).then_some(package.name.as_str())?
            }
            Outside::Unavailable { package, .. } => package,
            Outside::Standard => return None,
        };
        match (package, &**foreign.path.last()?) {
            ("paste" | "pastey", "paste") => Some(Expandable::Paste),
            ("paste" | "pastey", "item" | "expr") if !foreign.is_guess => Some(Expandable::Paste),
            ("seq-macro", "seq") => Some(Expandable::Seq),
            _ => None,
        }
    }

    /// Why it could not be followed, if it leads into a package whose source cannot be had.
    pub fn absence(&self) -> Option<Cause> {
        match self {
            Def::Foreign(it) if let Outside::Unavailable { package, reason } = &it.krate => {
                Some(unread::absent(package, reason))
            }
            _ => None,
        }
    }

    /// The root of a crate that has not been read.
    pub(super) fn outside(krate: Outside) -> Def {
        Def::Foreign(Rc::new(Foreign {
            krate,
            path: Vec::new(),
            is_guess: false,
        }))
    }

    /// The same, as the target of a glob: what an unread crate has is then only a guess.
    pub(super) fn globbed(mut self) -> Def {
        if let Def::Foreign(foreign) = &mut self {
            Rc::make_mut(foreign).is_guess = true;
        }
        self
    }
}
