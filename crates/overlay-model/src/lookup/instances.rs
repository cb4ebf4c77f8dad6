//! A stack's instances of one interface, and which of them a call means.

use rustc_hash::FxHashMap;

use crate::{Builds, Cond, Domain, Implemented, Ty, work};

/// Each instance once, with the builds in which the stack implements it.
pub struct Instances<'m> {
    /// The type that [`Ty::Device`] stands for.
    device: Option<&'m Ty>,
    list: Vec<(&'m Domain, Cond)>,
    by_key: FxHashMap<&'m [Ty], usize>,
    /// Those that other keys than their own may spell, such as blanket instances.
    inexact: Vec<usize>,
}

impl<'m> Instances<'m> {
    pub(super) fn of_device(device: Option<&'m Ty>) -> Self {
        Instances {
            device,
            list: Vec::new(),
            by_key: FxHashMap::default(),
            inexact: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, builds: &Builds, it: &'m Implemented) {
        let index = *self.by_key.entry(it.instance.key()).or_insert_with(|| {
            (self.inexact).extend((!it.instance.is_exact()).then_some(self.list.len()));
            self.list.push((&it.instance, Cond::NEVER));
            self.list.len() - 1
        });
        self.list[index].1 = builds.or(self.list[index].1, it.cond);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'m Domain, Cond)> {
        self.list.iter().copied()
    }

    /// Those that `key` is, or is one case of.
    pub fn covering(&self, key: &[Ty]) -> impl Iterator<Item = (&'m Domain, Cond)> {
        let same = self.by_key.get(key).copied();
        let wider = (self.inexact.iter().copied()).filter(move |&index| {
            work::count(1);
            Some(index) != same && self.all_fit(self.list[index].0.key(), key)
        });
        same.into_iter().chain(wider).map(|index| self.list[index])
    }

    /// The one that a call means, if that can be told without type inference. `written` may hold
    /// [`Ty::Parameter`] for the `arguments` of the caller's own instance.
    pub fn meant(&self, written: &[Ty], arguments: &[Ty]) -> Option<(&'m Domain, Cond)> {
        let mut argument = |ty: &Ty| match *ty {
            Ty::Parameter(index) => arguments.get(index as usize).cloned(),
            _ => None,
        };
        let key = Vec::from_iter(written.iter().map(|ty| ty.replace(&mut argument)));
        let only = self.list.first().filter(|_| self.list.len() == 1);
        self.covering(&key).next().or(only.copied())
    }

    /// Whether each has the device itself as its argument at `position`.
    pub fn have_device_at(&self, position: u32) -> bool {
        (self.list.iter()).all(|it| it.0.key().get(position as usize) == Some(&Ty::Device))
    }

    fn all_fit(&self, listed: &[Ty], called: &[Ty]) -> bool {
        listed.len() == called.len() && listed.iter().zip(called).all(|it| self.fits(it.0, it.1))
    }

    fn fits(&self, listed: &Ty, called: &Ty) -> bool {
        match (listed, called) {
            (Ty::Local(_), _) => true,
            (Ty::Device, Ty::Named { .. }) => self.device.is_some_and(|it| self.fits(it, called)),
            (
                Ty::Named { name, arguments },
                Ty::Named {
                    name: other,
                    arguments: called,
                },
            ) => name == other && self.all_fit(arguments, called),
            _ => listed == called,
        }
    }
}
