//! The part of a plan that treats devices as types: overrides that are tied to one, bounds, blanket
//! instances, and calls of one function from another.

use fastrand::Rng;

use super::{Entry, Fault, Instance, Override, POW, Plan, Table, When};

/// The function that other overrides call. Its own overrides call no other.
pub const CALLED: usize = 1;

/// What an override asks of a device, and what it calls on one.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// The stack whose `impl` it is written in.
    pub tied_to: Option<usize>,
    pub bound: Option<Bound>,
    pub call: Option<Call>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    /// An ordinary trait.
    Vote,
    Interface(usize),
}

/// A call of [`CALLED`] that is compiled and never made, so that it changes no result.
#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    OnSelf,
    OnStack(usize),
}

impl Plan {
    /// Whether only the stack that it was made for should have this entry.
    pub(super) fn is_tied(&self, entry: Entry) -> bool {
        self.flatten(entry)
            .iter()
            .any(|&it| self.tables[it].is_tied)
    }

    /// Puts a table on top of the last stack, with overrides for that device alone.
    pub(super) fn add_tied_table(&mut self, rng: &mut Rng) {
        let (index, table) = (self.stacks.len() - 1, self.tables.len());
        let stack = &mut self.stacks[index];
        self.tables.push(Table {
            krate: stack.krate,
            interfaces: vec![0, 1, POW],
            shared: false,
            is_tied: true,
        });
        (stack.lists.iter_mut()).for_each(|it| it.1.insert(0, Entry::Table(table)));
        // An override for the device's own instance is found for every other one too.
        if rng.u8(..3) == 0 {
            stack.implements.retain(|it| it.0 != POW);
            stack.implements.push((POW, Instance::Own));
        }
        let is_alone = stack.implements.iter().filter(|it| it.0 == POW).count() == 1;
        for &(interface, instance) in stack
            .implements
            .iter()
            .filter(|it| is_alone || it.1 != Instance::Own)
        {
            for (function, it) in self.functions.iter().enumerate() {
                if it.interface != interface || rng.bool() {
                    continue;
                }
                self.slots.insert((table, function, instance));
                self.overrides.push(Override {
                    krate: stack.krate,
                    table,
                    other_table: None,
                    function,
                    instance,
                    when: it.exists.clone(),
                    calls_next: rng.bool(),
                    needs: Needs {
                        tied_to: (rng.u8(..4) > 0).then_some(index),
                        ..Needs::default()
                    },
                    fault: None,
                });
            }
        }
    }

    /// Gives some overrides bounds that every stack meets, and calls.
    pub(super) fn add_needs(&mut self, rng: &mut Rng) {
        let can_call = self.functions[CALLED].exists == When::Always;
        for index in 0..self.overrides.len() {
            let it = &self.overrides[index];
            let visible = (0..self.stacks.len()).filter(|&stack| {
                self.stacks[stack].krate == it.krate
                    || self.depends(it.krate, self.stacks[stack].krate)
            });
            let named = rng.choice(Vec::from_iter(visible)).map(Call::OnStack);
            let is_math = self.functions[it.function].interface == 0;
            let needs = &mut self.overrides[index].needs;
            match rng.u8(..8) {
                0 => needs.bound = Some(Bound::Vote),
                1 if can_call => {
                    needs.call = Some(Call::OnSelf);
                    needs.bound = (!is_math).then_some(Bound::Interface(0));
                }
                2 | 3 if can_call => needs.call = named,
                _ => {}
            }
        }
    }

    /// Lets some stacks implement `Pow` for every type, where no override stands in the way.
    pub(super) fn add_blankets(&mut self, rng: &mut Rng, fault: Option<Fault>) {
        for index in 0..self.stacks.len() {
            let tables = self.flatten(Entry::Stack(index));
            let is_free = !self.overrides.iter().any(|it| {
                let mut homes = it.other_table.iter().map(|it| it.1).chain([it.table]);
                matches!(it.instance, Instance::One(_) | Instance::Own)
                    && homes.any(|it| tables.contains(&it))
            });
            if rng.bool() && (is_free || fault == Some(Fault::BlanketOverOne)) {
                let implements = &mut self.stacks[index].implements;
                implements.retain(|it| it.0 != POW);
                implements.push((POW, Instance::All));
            }
        }
    }

    /// Makes `victim`, or the stack at `stack`, ask for what may not be there.
    pub(super) fn inject_need(&mut self, rng: &mut Rng, fault: Fault, victim: usize, stack: usize) {
        let (when, it) = (self.when(rng), &mut self.overrides[victim]);
        self.faulty.push(it.krate);
        match fault {
            Fault::NoVote => {
                it.needs.bound = Some(Bound::Vote);
                self.stacks[stack].votes = when;
            }
            Fault::UnmetInterface => {
                it.needs = Needs {
                    bound: Some(Bound::Interface(1)),
                    ..Needs::default()
                };
                let tied = self
                    .overrides
                    .iter()
                    .any(|it| it.needs.tied_to == Some(stack));
                self.stacks[stack].implements.retain(|it| tied || it.0 != 1);
            }
            Fault::MissingWhere => {
                it.needs = Needs {
                    call: Some(Call::OnSelf),
                    ..Needs::default()
                };
            }
            Fault::OpenInstance => {
                let mut of_one = self
                    .overrides
                    .iter_mut()
                    .filter(|it| matches!(it.instance, Instance::One(_)));
                if let Some(it) = of_one.find(|it| it.needs.tied_to.is_none()) {
                    it.instance = Instance::Own;
                    self.faulty = vec![it.krate];
                }
            }
            _ => it.fault = Some(fault),
        }
    }
}
