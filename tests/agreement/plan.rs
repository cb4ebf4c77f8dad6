//! What a random workspace declares. It knows how to keep a workspace valid, or to break it in one
//! way, but not what any call resolves to: that is for rustc and the analyzer to say.

mod devices;

use std::collections::BTreeSet;

use fastrand::Rng;

pub use devices::{Bound, CALLED, Call, Needs};

pub const INTERFACES: [&str; 3] = ["Math", "Index", "Pow"];
pub const POW: usize = 2;
pub const INSTANCES: [&str; 2] = ["f32", "u8"];

/// A condition on the program's features.
#[derive(Clone, Debug, PartialEq)]
pub enum When {
    Always,
    Feature(usize),
    Not(Box<When>),
    All(Vec<When>),
    Any(Vec<When>),
}

impl When {
    pub fn not(&self) -> When {
        When::Not(Box::new(self.clone()))
    }

    fn and(&self, other: &When) -> When {
        match (self, other) {
            (When::Always, it) | (it, When::Always) => it.clone(),
            _ => When::All(vec![self.clone(), other.clone()]),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It depends on the libraries before it. The first has the interfaces.
    Library,
    /// It only registers in the libraries' shared tables, and is an optional dependency of the
    /// facade. The program asks for it always, or under one of its features.
    Plugin {
        feature: Option<usize>,
    },
    Facade,
    /// It depends on the libraries and the facade.
    Program,
}

pub struct Function {
    pub name: &'static str,
    pub interface: usize,
    pub is_generic: bool,
    pub exists: When,
    /// `None` if it never has a base definition.
    pub has_base: Option<When>,
}

pub struct Table {
    pub krate: usize,
    pub interfaces: Vec<usize>,
    pub shared: bool,
    /// It has overrides that only one stack can run.
    is_tied: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Instance {
    Plain,
    One(usize),
    /// `Pow<Self>`.
    Own,
    All,
}

pub struct Override {
    pub krate: usize,
    pub table: usize,
    /// Where the condition holds, the table's name means this table instead.
    pub other_table: Option<(When, usize)>,
    pub function: usize,
    pub instance: Instance,
    pub when: When,
    pub calls_next: bool,
    pub needs: Needs,
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy)]
pub enum Entry {
    Table(usize),
    Stack(usize),
}

pub struct Stack {
    pub krate: usize,
    /// One list of tables for each of some conditions, of which exactly one holds.
    pub lists: Vec<(When, Vec<Entry>)>,
    pub implements: Vec<(usize, Instance)>,
    pub is_generic: bool,
    /// Where it implements the ordinary trait `Vote`.
    pub votes: When,
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Collision,
    NoFloor,
    Misspelt,
    /// The override exists in builds where its function does not.
    Unguarded,
    WrongParameter,
    WrongResult,
    ExtraParameter,
    SealedTable,
    StructAsTable,
    StackAsTable,
    Unsafe,
    Receiver,
    NoOf,
    OutOfScope,
    ExtraArgument,
    UnknownLint,
    TableTwice,
    TableAsInterface,
    /// A stack may take in a table whose overrides are tied to another.
    OtherDevice,
    NoVote,
    UnmetInterface,
    BlanketOverOne,
    /// An override for one type is for `Self` instead.
    OpenInstance,
    StaleCall,
    MissingWhere,
    ByHand,
    MissingItem,
}

pub struct Plan {
    pub features: usize,
    /// One for each crate, in the order of [`Role`].
    pub roles: Vec<Role>,
    /// Whether `Index` has `Math` as a supertrait.
    pub has_supertrait: bool,
    /// Whether `Index` has a type and a constant.
    pub has_items: bool,
    /// For each interface, whether its functions take `&self`.
    pub has_receiver: [bool; 3],
    pub functions: Vec<Function>,
    /// The first is the floor, which supplies every function that has no base definition.
    pub tables: Vec<Table>,
    pub overrides: Vec<Override>,
    pub stacks: Vec<Stack>,
    /// The crates whose overrides were given a fault. Two if they collide.
    pub faulty: Vec<usize>,
    /// Table, function and instance of each override.
    slots: BTreeSet<(usize, usize, Instance)>,
}

impl Plan {
    pub fn new(rng: &mut Rng) -> Plan {
        let mut plan = Plan {
            features: rng.usize(1..=2),
            roles: Vec::new(),
            has_supertrait: rng.u8(..4) == 0,
            has_items: rng.u8(..3) == 0,
            has_receiver: std::array::from_fn(|_| rng.bool()),
            functions: Vec::new(),
            tables: Vec::new(),
            overrides: Vec::new(),
            stacks: Vec::new(),
            faulty: Vec::new(),
            slots: BTreeSet::new(),
        };
        let fault = (rng.u8(..5) < 2).then(|| choose_fault(rng));
        plan.add_roles(rng);
        plan.add_functions(rng);
        plan.add_floor();
        for (krate, role) in plan.roles.clone().into_iter().enumerate() {
            if let Role::Plugin { .. } = role {
                (0..3).for_each(|_| plan.add_override(rng, krate));
            }
            if matches!(role, Role::Plugin { .. } | Role::Facade) {
                continue;
            }
            if krate > 0 && rng.u8(..5) == 0 {
                plan.add_leaking_back_end(rng, krate, fault);
                continue;
            }
            for _ in 0..rng.usize(usize::from(krate == 0)..=2) {
                let shared = rng.u8(..5) < if krate == 0 { 3 } else { 1 };
                let mut interfaces: Vec<usize> = (0..3).filter(|_| rng.u8(..4) > 0).collect();
                if interfaces.is_empty() {
                    interfaces.push(0);
                }
                plan.tables.push(Table {
                    krate,
                    interfaces,
                    shared,
                    is_tied: false,
                });
            }
            for _ in 0..rng.usize(1..=5) {
                plan.add_override(rng, krate);
            }
            if krate > 0 {
                plan.add_stack(rng, krate, fault);
                if rng.bool() {
                    plan.add_tied_table(rng);
                }
            }
        }
        if fault == Some(Fault::Collision) || rng.u8(..3) == 0 {
            plan.add_witnesses();
        }
        plan.add_blankets(rng, fault);
        plan.add_needs(rng);
        if let Some(fault) = fault {
            plan.inject(rng, fault);
        }
        plan
    }

    pub fn program(&self) -> usize {
        self.roles.len() - 1
    }

    pub fn is_plugin(&self, krate: usize) -> bool {
        matches!(self.roles[krate], Role::Plugin { .. })
    }

    /// Whether the crate is in the program when the features that are `on` are.
    pub fn is_linked(&self, krate: usize, on: &[bool]) -> bool {
        !matches!(self.roles[krate], Role::Plugin { feature: Some(it) } if !on[it])
    }

    pub fn depends(&self, krate: usize, on: usize) -> bool {
        match (self.roles[krate], self.roles[on]) {
            (Role::Facade, other) => matches!(other, Role::Plugin { .. }),
            (_, other) => on < krate && matches!(other, Role::Library | Role::Facade),
        }
    }

    fn add_roles(&mut self, rng: &mut Rng) {
        self.roles = vec![Role::Library; rng.usize(2..=3)];
        if rng.bool() {
            self.roles.truncate(2);
            for _ in 0..2 {
                let feature = rng.choice(0..self.features).filter(|_| rng.u8(..3) > 0);
                self.roles.push(Role::Plugin { feature });
            }
            self.roles.push(Role::Facade);
        }
        self.roles.push(Role::Program);
    }

    fn when(&self, rng: &mut Rng) -> When {
        let mut literal = |feature| match rng.bool() {
            true => When::Feature(feature),
            false => When::Feature(feature).not(),
        };
        let mut literals: Vec<When> = (0..self.features).map(&mut literal).collect();
        match rng.u8(..4) {
            0 => When::All(literals),
            1 => When::Any(literals),
            _ => literals.swap_remove(rng.usize(..self.features)),
        }
    }

    fn sometimes(&self, rng: &mut Rng, one_in: u8) -> When {
        if rng.u8(..one_in) == 0 {
            self.when(rng)
        } else {
            When::Always
        }
    }

    fn add_functions(&mut self, rng: &mut Rng) {
        let second = if rng.bool() { "sqrt" } else { "group" };
        let names = [
            ("sqrt", 0),
            ("r#mod", 0),
            ("lane", 1),
            (second, 1),
            ("pow", POW),
        ];
        for (name, interface) in names {
            let function = Function {
                name,
                interface,
                is_generic: interface != POW && rng.u8(..4) == 0,
                exists: self.sometimes(rng, 12),
                has_base: (rng.u8(..4) > 0).then(|| self.sometimes(rng, 12)),
            };
            self.functions.push(function);
        }
    }

    fn add_floor(&mut self) {
        self.tables.push(Table {
            krate: 0,
            interfaces: vec![0, 1, POW],
            shared: false,
            is_tied: false,
        });
        for (index, function) in self.functions.iter().enumerate() {
            let instance = if function.interface == POW {
                Instance::All
            } else {
                Instance::Plain
            };
            if function.has_base != Some(When::Always) {
                self.slots.insert((0, index, instance));
                self.overrides.push(Override {
                    krate: 0,
                    table: 0,
                    other_table: None,
                    function: index,
                    instance,
                    when: function.exists.clone(),
                    calls_next: false,
                    needs: Needs::default(),
                    fault: None,
                });
            }
        }
    }

    fn add_override(&mut self, rng: &mut Rng, krate: usize) {
        let function = rng
            .usize(..self.functions.len() + 2)
            .min(self.functions.len() - 1);
        let Function {
            interface, exists, ..
        } = &self.functions[function];
        let instance = match (*interface, rng.usize(..=INSTANCES.len())) {
            (POW, index) if index < INSTANCES.len() => Instance::One(index),
            (POW, _) => Instance::All,
            _ => Instance::Plain,
        };
        let is_open = |&index: &usize| {
            let table: &Table = &self.tables[index];
            (table.shared || table.krate == krate)
                && table.interfaces.contains(interface)
                && !self.slots.contains(&(index, function, instance))
        };
        let mut open: Vec<usize> = (1..self.tables.len()).filter(is_open).collect();
        rng.shuffle(&mut open);
        let Some(table) = open.pop() else { return };
        let other = open.pop().filter(|_| rng.u8(..5) == 0);
        let when = self.sometimes(rng, 3);
        let has_twin = when != When::Always && other.is_none() && rng.bool();
        for when in [Some(when.clone()), has_twin.then(|| when.not())]
            .into_iter()
            .flatten()
        {
            self.overrides.push(Override {
                krate,
                table,
                other_table: other.map(|other| (self.when(rng), other)),
                function,
                instance,
                when: when.and(exists),
                calls_next: rng.u8(..3) > 0,
                needs: Needs::default(),
                fault: None,
            });
        }
        let tables = [table].into_iter().chain(other);
        self.slots
            .extend(tables.map(|table| (table, function, instance)));
    }

    /// A back-end with overrides in shared tables and an empty table on top, for `--fix` to fill.
    fn add_leaking_back_end(&mut self, rng: &mut Rng, krate: usize, fault: Option<Fault>) {
        (0..3).for_each(|_| self.add_override(rng, krate));
        self.add_stack(rng, krate, fault);
        for (_, entries) in &mut self.stacks.last_mut().unwrap().lists {
            entries.insert(0, Entry::Table(self.tables.len()));
        }
        self.tables.push(Table {
            krate,
            interfaces: vec![0, 1, POW],
            shared: false,
            is_tied: false,
        });
    }

    fn add_stack(&mut self, rng: &mut Rng, krate: usize, fault: Option<Fault>) {
        let when = self.sometimes(rng, 4);
        let conditions = [
            Some(when.clone()),
            (when != When::Always).then(|| when.not()),
        ];
        let lists = conditions
            .into_iter()
            .flatten()
            .map(|when| (when, self.list(rng, krate, fault)));
        let lists = lists.collect();
        let mut implements = everything();
        implements.retain(|&(interface, _)| interface == 0 || rng.u8(..5) > 0);
        self.stacks.push(Stack {
            krate,
            lists,
            implements,
            is_generic: rng.bool(),
            votes: When::Always,
            fault: None,
        });
    }

    fn list(&self, rng: &mut Rng, krate: usize, fault: Option<Fault>) -> Vec<Entry> {
        let mut entries: Vec<Entry> = (1..self.tables.len()).map(Entry::Table).collect();
        rng.shuffle(&mut entries);
        // A back-end usually has its own tables on top, which is where `--fix` moves overrides.
        if rng.bool() {
            entries.sort_by_key(
                |it| !matches!(*it, Entry::Table(it) if self.tables[it].krate == krate),
            );
        }
        if let Some(lower) = rng.choice(0..self.stacks.len()).filter(|_| rng.bool()) {
            entries.insert(0, Entry::Stack(lower));
        }
        entries.retain(|&it| !self.is_tied(it) || fault == Some(Fault::OtherDevice));
        entries.truncate(4);
        entries.extend((fault != Some(Fault::NoFloor)).then_some(Entry::Table(0)));
        let mut used = BTreeSet::new();
        entries.retain(|&entry| {
            let tables = self.flatten(entry);
            used.is_disjoint(&tables) && {
                used.extend(tables);
                true
            }
        });
        // A lower stack has the floor, under which nothing could be seen.
        if let Some(Entry::Stack(_)) = entries.first() {
            entries.rotate_left(1);
        }
        entries
    }

    fn flatten(&self, entry: Entry) -> BTreeSet<usize> {
        match entry {
            Entry::Table(table) => BTreeSet::from([table]),
            Entry::Stack(stack) => (self.stacks[stack].lists.iter())
                .flat_map(|(_, entries)| entries)
                .flat_map(|&entry| self.flatten(entry))
                .collect(),
        }
    }

    /// rustc sees a collision in a shared table only at a stack, so the program has one with all.
    fn add_witnesses(&mut self) {
        let shared = (0..self.tables.len()).filter(|&table| self.tables[table].shared);
        self.stacks.push(Stack {
            krate: self.program(),
            lists: vec![(When::Always, shared.chain([0]).map(Entry::Table).collect())],
            implements: everything(),
            is_generic: false,
            votes: When::Always,
            fault: None,
        });
    }

    fn inject(&mut self, rng: &mut Rng, fault: Fault) {
        let stack = rng.usize(..self.stacks.len());
        match fault {
            Fault::NoFloor | Fault::OtherDevice | Fault::BlanketOverOne => {}
            Fault::NoVote
            | Fault::UnmetInterface
            | Fault::OpenInstance
            | Fault::StaleCall
            | Fault::MissingWhere => {
                if let Some(victim) = rng.choice(0..self.overrides.len()) {
                    self.inject_need(rng, fault, victim, stack);
                }
            }
            Fault::Unguarded => {
                let function = rng.usize(..self.functions.len());
                self.functions[function].exists =
                    self.when(rng).and(&self.functions[function].exists);
                let overrides = self.overrides.iter().filter(|it| it.function == function);
                self.faulty.extend(overrides.map(|it| it.krate).max());
            }
            Fault::TableAsInterface | Fault::ByHand | Fault::MissingItem => {
                self.has_items |= fault == Fault::MissingItem;
                self.stacks[stack].fault = Some(fault);
            }
            Fault::TableTwice => {
                let list = rng.usize(..self.stacks[stack].lists.len());
                self.stacks[stack].lists[list].1.push(Entry::Table(0));
            }
            _ => {
                let plugins =
                    Vec::from_iter((0..self.roles.len()).filter(|&it| self.is_plugin(it)));
                let of_plugin = self
                    .overrides
                    .iter()
                    .position(|it| plugins.contains(&it.krate));
                let of_plugin = of_plugin.filter(|_| fault == Fault::Collision && rng.bool());
                let Some(victim) = of_plugin.or(rng.choice(0..self.overrides.len())) else {
                    return;
                };
                let last = self.program();
                let victim = &mut self.overrides[victim];
                let owner = &self.tables[victim.table];
                self.faulty.push(victim.krate);
                match fault {
                    Fault::Collision => {
                        let mut rival = Override {
                            other_table: None,
                            when: When::Always,
                            needs: Needs::default(),
                            ..*victim
                        };
                        let mut crates = Vec::from_iter(owner.krate..=last);
                        crates.retain(|&it| self.roles[it] != Role::Facade);
                        if of_plugin.is_some() {
                            crates.retain(|it| plugins.contains(it) && *it != rival.krate);
                        }
                        if owner.shared {
                            rival.krate = rng.choice(crates).unwrap();
                        }
                        self.faulty.push(rival.krate);
                        rival.when = self
                            .sometimes(rng, 2)
                            .and(&self.functions[rival.function].exists);
                        self.overrides.push(rival);
                    }
                    Fault::SealedTable | Fault::StackAsTable => {
                        victim.krate = last;
                        victim.other_table = None;
                        victim.fault = Some(fault);
                    }
                    _ => victim.fault = Some(fault),
                }
            }
        }
    }
}

fn everything() -> Vec<(usize, Instance)> {
    let instances = (0..INSTANCES.len()).map(|index| (POW, Instance::One(index)));
    [(0, Instance::Plain), (1, Instance::Plain)]
        .into_iter()
        .chain(instances)
        .chain([(POW, Instance::Own)])
        .collect()
}

fn choose_fault(rng: &mut Rng) -> Fault {
    use Fault::*;
    let common = [
        Collision, Collision, Collision, NoFloor, NoFloor, Misspelt, Unguarded,
    ];
    let rare = [
        WrongParameter,
        WrongResult,
        ExtraParameter,
        SealedTable,
        StructAsTable,
        StackAsTable,
        Unsafe,
        Receiver,
        NoOf,
        OutOfScope,
        ExtraArgument,
        UnknownLint,
        TableTwice,
        TableAsInterface,
    ];
    let of_devices = [
        OtherDevice,
        OtherDevice,
        NoVote,
        UnmetInterface,
        BlanketOverOne,
        OpenInstance,
        StaleCall,
        MissingWhere,
        ByHand,
        MissingItem,
    ];
    let faults = [&common[..], &rare, &of_devices][rng.usize(..3)];
    faults[rng.usize(..faults.len())]
}
