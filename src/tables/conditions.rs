//! Puts a build condition into words, such as `x86 or aarch64`.
//!
//! 1. **Simplify** the formula under what is given. Each part is tested in its context, which is
//!    the given condition and the part's siblings, and goes if the context decides it.
//! 2. **Print** what is left with `and` and `or`, taking each atom's words from the front end.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use overlay_model::{Builds, Cond, Model};

/// In a longer list, parts are not tested against their siblings, which would be quadratic.
const SIBLINGS: usize = 16;
/// A formula shares its parts, so written out it can be exponentially long. It is cut off here.
const PARTS: usize = 4096;
const DEPTH: usize = 32;

/// When something is so, among the builds that are given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum When {
    Always,
    If(Rc<str>),
}

impl When {
    pub fn words(&self) -> Option<&str> {
        match self {
            When::Always => None,
            When::If(words) => Some(words),
        }
    }

    /// The same, where no earlier case applies.
    pub fn otherwise(self) -> When {
        When::If(match self {
            When::Always => "otherwise".into(),
            When::If(words) => format!("otherwise, if {words}").into(),
        })
    }

    pub fn provided(self, proviso: Option<&str>) -> When {
        match (self, proviso) {
            (when, None) => when,
            (When::Always, Some(proviso)) => When::If(proviso.into()),
            (When::If(words), Some(proviso)) => When::If(format!("{words}, {proviso}").into()),
        }
    }
}

pub(super) struct Wording<'m> {
    model: &'m Model,
    known: FxHashMap<(Cond, Cond), Option<When>>,
    cases: FxHashMap<(Cond, Cond), (Option<When>, Cond)>,
}

impl<'m> Wording<'m> {
    pub fn new(model: &'m Model) -> Self {
        Wording {
            model,
            known: FxHashMap::default(),
            cases: FxHashMap::default(),
        }
    }

    /// `None` if no build in `given` is in `cond`.
    pub fn when(&mut self, given: Cond, cond: Cond) -> Option<When> {
        let model = self.model;
        let find = || match Walk::new(model).simplify(given, cond, 0) {
            Cond::NEVER => None,
            Cond::ALWAYS => Some(When::Always),
            simple => Some(When::If(Walk::new(model).print(simple, 0).into())),
        };
        self.known.entry((given, cond)).or_insert_with(find).clone()
    }

    /// One case of a long "if, else if": its words among the builds that are `left` by the earlier
    /// cases, and what is left for the later ones.
    ///
    /// Written out, what is left would grow with each case, and so would each question about it. So
    /// a new switch stands for it, and implies all that is known there. It serves only as a `given`.
    pub fn case(&mut self, left: Cond, cond: Cond) -> (Option<When>, Cond) {
        if let Some(known) = self.cases.get(&(left, cond)) {
            return known.clone();
        }
        let (builds, mut facts) = (&self.model.builds, vec![left]);
        let own = builds.all(Walk::new(self.model).conjuncts(cond, |part| {
            let is_known = builds.implies(left, part);
            facts.extend(is_known.then_some(part));
            is_known
        }));
        let (when, later) = (self.when(left, own), builds.new_switch().on());
        for fact in facts.into_iter().chain([!own]) {
            builds.require_implication(later, fact);
        }
        self.cases.insert((left, cond), (when.clone(), later));
        (when, later)
    }
}

/// One pass over a formula.
struct Walk<'m> {
    model: &'m Model,
    builds: &'m Builds,
    parts_left: usize,
}

impl<'m> Walk<'m> {
    fn new(model: &'m Model) -> Self {
        Walk {
            model,
            builds: &model.builds,
            parts_left: PARTS,
        }
    }

    fn word(&self, cond: Cond) -> Option<String> {
        let named = self.model.build_namer.as_ref()?.word(self.builds, cond);
        // A unit may be known by nothing but the switch for its being there.
        named.or_else(|| {
            let (switch, is_on) = self.builds.switch(cond)?;
            let unit = self
                .model
                .units
                .values()
                .find(|it| it.present == switch.on())?;
            Some(format!(
                "{} {}loaded",
                unit.name,
                if is_on { "" } else { "not " }
            ))
        })
    }

    /// The members of a conjunction, unless the front end has words for the whole.
    fn members(&self, cond: Cond) -> Option<Vec<Cond>> {
        let members = self.builds.members(cond)?;
        self.word(cond).is_none().then_some(members)
    }

    /// The members of a conjunction and of those nested in it, without any that `is_known` accepts.
    fn conjuncts(&self, cond: Cond, mut is_known: impl FnMut(Cond) -> bool) -> Vec<Cond> {
        let mut seen = IndexSet::from([cond]);
        let (mut conjuncts, mut next) = (Vec::new(), 0);
        while let Some(&part) = seen.get_index(next) {
            next += 1;
            match self.members(part) {
                Some(members) if part == cond || !is_known(part) => seen.extend(members),
                Some(_) => {}
                None => conjuncts.push(part),
            }
        }
        conjuncts.sort_unstable();
        conjuncts
    }

    /// Counts one more part, and says whether its members may be visited.
    fn may_descend(&mut self, depth: usize) -> bool {
        self.parts_left = self.parts_left.saturating_sub(1);
        self.parts_left > 0 && depth < DEPTH
    }

    /// A formula that is equal to `cond` in the builds of `context`.
    fn simplify(&mut self, context: Cond, cond: Cond, depth: usize) -> Cond {
        let builds = self.builds;
        if !builds.possible(builds.and(context, cond)) {
            Cond::NEVER
        } else if builds.implies(context, cond) {
            Cond::ALWAYS
        } else if !self.may_descend(depth) {
            cond
        } else if self.members(cond).is_some() {
            self.simplify_conjunction(context, cond, depth)
        } else if self.members(!cond).is_some() {
            !self.simplify_conjunction(context, !cond, depth)
        } else {
            cond
        }
    }

    fn simplify_conjunction(&mut self, context: Cond, cond: Cond, depth: usize) -> Cond {
        let builds = self.builds;
        let mut parts = self.conjuncts(cond, |part| builds.implies(context, part));
        for index in 0..parts.len() {
            let part = std::mem::replace(&mut parts[index], Cond::ALWAYS);
            let siblings = match parts.len() {
                ..=SIBLINGS => builds.all(parts.iter().copied()),
                _ => Cond::ALWAYS,
            };
            parts[index] = self.simplify(builds.and(context, siblings), part, depth + 1);
        }
        builds.all(parts)
    }

    fn print(&mut self, cond: Cond, depth: usize) -> String {
        if let Some(word) = self.word(cond) {
            return word;
        }
        let (mut parts, joint) = if self.members(cond).is_some() {
            (self.conjuncts(cond, |_| false), " and ")
        } else if self.members(!cond).is_some() {
            let negated = self.conjuncts(!cond, |_| false).into_iter();
            (negated.map(|it| !it).collect(), " or ")
        } else {
            return "some builds".into();
        };
        if !self.may_descend(depth) {
            return "…".into();
        }
        // What is on reads best before what is off.
        parts.sort_by_key(|it| it.is_negated());
        // Two switches can have the same words: a flag may come from rustc or from a build script.
        let words: IndexSet<String> = parts.iter().map(|&it| self.print(it, depth + 1)).collect();
        match (words.len(), Vec::from_iter(words).join(joint)) {
            (2.., words) if depth > 0 => format!("({words})"),
            (_, words) => words,
        }
    }
}
