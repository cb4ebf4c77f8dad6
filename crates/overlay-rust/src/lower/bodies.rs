//! Turns what a body mentions into calls and uses of `f64`, expanding the macros in it.
//!
//! This is a worklist: lowering one body may queue the ordinary functions that it calls.

use std::rc::Rc;

use overlay_cargo::CrateId;
use overlay_model::{
    Body, BodyId, Call, Callee, Cond, NamedDevice, StackId, TableId, Ty, TypeUse, WaiverId, closure,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::devices::Device;
use super::interfaces::{Instance, Interfaces};
use super::stacks::Stacks;
use super::traits::{Extent, Gathering, Implied};
use super::types::{Environment, holds_double};
use super::{Context, calls, impls, reach, statics};
use crate::expand::{Allowance, Failure};
use crate::items::cfg::Cfg;
use crate::items::{ItemId, ScopeId, collect, macros};
use crate::limits;
use crate::resolve::Namespace;
use crate::sources::SourceId;
use crate::syntax::{self, EventKind, Function, Gate, Generics, Path, Type, Value};
use crate::text::imports::{Name, NamePath};
use crate::text::{Span, attributes, branches::branches};

/// The standard macros whose arguments are expressions, so that reading them as such is no guess.
const EXPRESSION_MACROS: &str = "assert assert_eq assert_ne dbg debug_assert debug_assert_eq \
    debug_assert_ne eprint eprintln format format_args panic print println vec write writeln";

/// The type parameters that stand for devices.
type Devices = Vec<(Name, Device)>;

#[derive(Default)]
pub struct Bodies {
    queue: Vec<(BodyId, Job)>,
    /// Ordinary functions, by which of their parameters are devices, and by [`Job::is_deep`].
    plain: FxHashMap<(ItemId, Devices, bool), BodyId>,
    parsed: FxHashMap<ItemId, Option<Rc<Function>>>,
    /// Whether each crate has a stack, or depends on one that does.
    sees_stacks: FxHashMap<CrateId, bool>,
    /// The functions of the ordinary traits in each scope, unless they cannot all be listed.
    pub functions_in_scope: FxHashMap<ScopeId, Option<FxHashSet<Name>>>,
}

pub struct Job {
    pub function: Rc<Function>,
    pub environment: Environment,
    pub owner: Owner,
    /// Those of the trait or the `impl` round the function.
    pub outer: Rc<Generics>,
    pub devices: Devices,
    /// If `Self` is one type: the `impl` that says so, and its path there.
    pub self_type: Option<(ItemId, NamePath)>,
    /// Every call is followed and every type resolved, and not only calls that can reach a device.
    pub is_deep: bool,
}

pub enum Owner {
    Base(Dispatched),
    Override {
        own: Dispatched,
        table: TableId,
        has_next: bool,
    },
    Plain,
}

/// A body that calls reach through a stack.
pub struct Dispatched {
    pub instance: Instance,
    /// The builds that contain it.
    pub cond: Cond,
    pub waivers: Vec<WaiverId>,
    pub is_wrapped: bool,
}

impl Owner {
    pub fn dispatched(&self) -> Option<&Dispatched> {
        match self {
            Owner::Base(own) | Owner::Override { own, .. } => Some(own),
            Owner::Plain => None,
        }
    }

    fn may_run_on(&self, cx: &Context, stack: StackId) -> bool {
        let stack = &cx.model.stacks[stack];
        match self {
            Owner::Base(own) => {
                (stack.implemented().iter()).any(|it| it.interface == own.instance.interface)
            }
            Owner::Override { table, .. } => stack.layers.iter().any(|it| it.table == *table),
            Owner::Plain => false,
        }
    }
}

impl Bodies {
    pub fn queue(&mut self, cx: &mut Context, name: String, job: Job) -> BodyId {
        let id = cx.model.bodies.alloc(Body::default());
        cx.model.bodies[id].name = name;
        self.queue.push((id, job));
        id
    }

    pub fn lower(mut self, cx: &mut Context, interfaces: &Interfaces, stacks: &Stacks) {
        let (mut shallow, mut deep_stacks) = (Vec::new(), FxHashSet::default());
        while let Some((id, mut job)) = self.queue.pop() {
            job.is_deep |= deep_stacks.iter().any(|&it| job.owner.may_run_on(cx, it));
            let krate = cx.items.crate_of(job.environment.at);
            let walk = Walk {
                body: Body {
                    name: std::mem::take(&mut cx.model.bodies[id].name),
                    ..Body::default()
                },
                allowance: macros::allowance(&cx.items),
                sees_stacks: self.sees_stacks(cx, stacks, krate),
                cx: &mut *cx,
                interfaces,
                stacks,
                bodies: &mut self,
                job: &job,
                bounds: Vec::new(),
                escaped: Cond::NEVER,
            };
            cx.model.bodies[id] = walk.run();
            if !job.is_deep {
                shallow.extend(
                    (!stacks.lacking_tables.is_empty() || !stacks.lacking_interfaces.is_empty())
                        .then_some((id, job)),
                );
                continue;
            }
            // A stack that is named here runs its bodies on this device, so they count in full too.
            for call in &cx.model.bodies[id].calls {
                if let Callee::Named {
                    device: NamedDevice::Stack(named),
                    ..
                } = call.callee
                    && deep_stacks.insert(named)
                {
                    (self.queue)
                        .extend(shallow.extract_if(.., |it| it.1.owner.may_run_on(cx, named)));
                }
            }
        }
    }

    fn sees_stacks(&mut self, cx: &mut Context, stacks: &Stacks, krate: CrateId) -> bool {
        *self.sees_stacks.entry(krate).or_insert_with(|| {
            stacks.homes.contains(&krate)
                || !stacks.homes.is_disjoint(&closure([krate], |it| {
                    let used = reach::dependencies(&mut cx.items, it)
                        .into_iter()
                        .map(|it| it.0);
                    let project = &cx.items.project;
                    Vec::from_iter(
                        used.filter(|&it| {
                            project.package(project.krate(it).package).reaches_overlay
                        }),
                    )
                }))
        })
    }

    /// The ordinary function at `id`, unless it does not parse.
    pub fn parse(&mut self, cx: &mut Context, id: ItemId) -> Option<Rc<Function>> {
        let known = self.parsed.entry(id).or_insert_with(|| {
            let parsed = syntax::function(&cx.items.text(id), cx.items.item(id).proper());
            (parsed.inspect_err(|error| cx.syntax_error(id, error)).ok()).map(Rc::new)
        });
        known.clone()
    }

    /// The body of the ordinary function at `id`, given `devices` for its type parameters.
    pub fn plain(
        &mut self,
        cx: &mut Context,
        id: ItemId,
        function: Rc<Function>,
        devices: Devices,
        is_deep: bool,
    ) -> BodyId {
        let key = (id, devices.clone(), is_deep);
        if let Some(&known) = self.plain.get(&key) {
            return known;
        }
        let mut environment = Environment::of(cx, id);
        environment.bind(
            devices.iter().map(|it| &it.0),
            std::iter::repeat(Ty::Device),
        );
        let around = impls::around(cx, id);
        let outer = around
            .as_ref()
            .map(|it| it.header.generics.clone())
            .unwrap_or_default();
        let names = || function.generics.names().chain(outer.names());
        environment.bind(names(), names().map(|it| Ty::Unknown((**it).into())));
        let self_type = around.and_then(|block| match &block.header.for_type {
            Type::Path(path) if environment.get(path.first()).is_none() => {
                Some((block.item, path.names.clone()))
            }
            _ => None,
        });
        let job = Job {
            function,
            environment,
            owner: Owner::Plain,
            outer: Rc::new(outer),
            devices,
            self_type,
            is_deep,
        };
        let body = self.queue(cx, cx.items.path_of(id), job);
        *self.plain.entry(key).or_insert(body)
    }
}

/// One body on its way into the model.
pub struct Walk<'a, 't> {
    pub cx: &'a mut Context<'t>,
    pub interfaces: &'a Interfaces,
    pub stacks: &'a Stacks,
    pub bodies: &'a mut Bodies,
    pub job: &'a Job,
    pub body: Body,
    /// Whether the body could name a stack.
    pub sees_stacks: bool,
    /// What each type parameter is known to implement, found when first needed.
    bounds: Vec<(Name, Rc<Implied>)>,
    /// The builds in which an earlier statement may have left the function.
    escaped: Cond,
    allowance: Allowance,
}

/// Where in a body something stands.
#[derive(Clone)]
pub struct Spot {
    pub environment: Environment,
    pub cond: Cond,
    /// Every run that has not left the function gets here.
    pub is_certain: bool,
    /// It is among the arguments of a macro that was not expanded, and may not be code at all.
    pub is_guessed: bool,
    /// How many macro calls it is inside.
    depth: u32,
}

impl Spot {
    pub fn certain_if(&self, is_certain: bool) -> Spot {
        Spot {
            is_certain: self.is_certain && is_certain,
            ..self.clone()
        }
    }
}

impl Walk<'_, '_> {
    fn run(mut self) -> Body {
        let function = &*self.job.function;
        let spot = Spot {
            environment: self.job.environment.clone(),
            cond: Cond::ALWAYS,
            is_certain: true,
            is_guessed: false,
            depth: 0,
        };
        for ty in (function.parameters.iter().map(|it| &it.1)).chain([&function.result]) {
            match ty {
                Type::Path(path) => self.use_type(&spot, ty, path.span),
                _ => self.use_type(&spot, ty, function.written),
            }
        }
        function.body.iter().for_each(|body| self.walk(&spot, body));
        // `Next` is among the tokens, so a macro that could not be expanded may call it.
        let calls_next = (self.body.calls.iter()).any(|it| matches!(it.callee, Callee::Next));
        if matches!(self.job.owner, Owner::Override { has_next: true, .. }) && !calls_next {
            let spot = spot.certain_if(false);
            self.call(&spot, Callee::Next, function.name_span, Cond::ALWAYS);
        }
        self.body
    }

    fn walk(&mut self, outer: &Spot, body: &syntax::Body) {
        // A path in a block that declares items is resolved as if it stood in the last of them.
        let Environment { at, source, .. } = outer.environment;
        let mut anchors: Vec<ItemId> = Vec::new();
        for &(inside, parent) in &body.blocks {
            let around = parent.map_or(at, |parent| anchors[parent]);
            let mut items = collect::block(&mut self.cx.items, around, source, inside);
            anchors.push(items.next_back().unwrap_or(around));
        }
        let (mut spot, mut events) = (outer.clone(), body.events.iter().enumerate());
        let mut guessed_until = 0;
        while let Some((index, event)) = events.next() {
            spot.is_guessed = outer.is_guessed || index < guessed_until;
            spot.environment.at = event.block.map_or(at, |block| anchors[block]);
            let gates = self.gates(&spot, &event.gates);
            spot.cond = self.cx.and(outer.cond, gates);
            spot.is_certain = outer.is_certain && event.is_certain;
            match &event.kind {
                EventKind::Path(mention) => calls::mention(self, &spot, mention),
                EventKind::Method { name, receiver } => {
                    calls::method(self, &spot, name, receiver, event.span)
                }
                EventKind::Store {
                    target,
                    can_read_back,
                } => {
                    statics::store(self, &spot, body, (target, event.span), *can_read_back);
                }
                EventKind::Type(ty) => self.use_type(&spot, ty, event.span),
                EventKind::Escape => self.escaped = self.cx.or(self.escaped, spot.cond),
                EventKind::Macro {
                    path,
                    arguments,
                    locals,
                    guessed,
                } => {
                    if limits::with_stack(|| self.walk_macro(&spot, path, *arguments, locals)) {
                        events.by_ref().take(*guessed).for_each(drop);
                    } else if !EXPRESSION_MACROS
                        .split(' ')
                        .any(|it| it == path.names.last())
                    {
                        guessed_until = guessed_until.max(index + 1 + guessed);
                    }
                }
            }
        }
    }

    fn cfg(&mut self, spot: &Spot) -> Cfg<'_> {
        let krate = self.cx.items.crate_of(spot.environment.at);
        Cfg::new(&mut self.cx.items, krate, spot.environment.source)
    }

    fn gates(&mut self, spot: &Spot, gates: &[Gate]) -> Cond {
        gates.iter().fold(Cond::ALWAYS, |cond, gate| {
            let text = self.cx.items.sources[spot.environment.source].text.clone();
            let own = match *gate {
                Gate::Predicate(span, true) => self.cfg(spot).predicate(span),
                Gate::Predicate(span, false) => !self.cfg(spot).predicate(span),
                Gate::Attribute(span) => self.cfg(spot).keeps(&attributes::read(&text, [span])),
            };
            self.cx.and(cond, own)
        })
    }

    /// Walks what a macro call expands to, and tells whether it could.
    fn walk_macro(
        &mut self,
        spot: &Spot,
        path: &Path,
        arguments: Span,
        locals: &[(Name, Value)],
    ) -> bool {
        let mut is_walked = false;
        for (source, span, cond) in self.expansions(spot, path, arguments) {
            if let Ok(body) = syntax::statements(&self.cx.items.sources[source].text, span, locals)
            {
                let mut inner = spot.clone();
                inner.environment.source = source;
                (inner.cond, inner.depth) = (self.cx.and(spot.cond, cond), spot.depth + 1);
                self.walk(&inner, &body);
                is_walked = true;
            }
        }
        let panics = ["panic", "todo", "unimplemented", "unreachable"].contains(&path.names.last());
        if panics && spot.is_certain {
            self.escaped = self.cx.or(self.escaped, spot.cond);
        }
        is_walked
    }

    /// The texts that take the place of a macro call, each with its builds.
    fn expansions(
        &mut self,
        spot: &Spot,
        path: &Path,
        arguments: Span,
    ) -> Vec<(SourceId, Span, Cond)> {
        let Environment { at, source, .. } = spot.environment;
        let text = self.cx.items.sources[source].text.clone();
        if let Some(branches) = branches(&text, path.names.last(), arguments) {
            let branches = self.cfg(spot).branches(&branches).into_iter();
            return branches.map(|(span, cond)| (source, span, cond)).collect();
        }
        let definitions = (self.cx.resolver()).resolve(at, &path.names, Namespace::Macro);
        let (items, name, mut found) = (&mut self.cx.items, path.span, Vec::new());
        let call = macros::Call {
            source,
            name,
            arguments,
        };
        for (definition, cond) in definitions.macros(items) {
            let expanded = match spot.depth > limits::RECURSION {
                true => Err(Failure::TooLarge),
                false => macros::expand(items, definition, call, &mut self.allowance),
            };
            match expanded {
                Ok(source) => found.push((source, Span::whole(&items.sources[source].text), cond)),
                Err(Failure::TooLarge) => {
                    self.allowance = Allowance(0);
                    macros::abandon_in_body(items, self.job.environment.at, call);
                }
                Err(_) => {}
            }
        }
        found
    }

    pub fn call(&mut self, spot: &Spot, callee: Callee, span: Span, cond: Cond) {
        let (builds, cond) = (self.cx.builds(), self.cx.and(spot.cond, cond));
        self.body.calls.push(Call {
            callee,
            place: self.cx.items.sources.place(spot.environment.source, span),
            cond,
            unconditional: spot.is_certain && !builds.possible(builds.and(cond, self.escaped)),
        });
    }

    pub fn use_type(&mut self, spot: &Spot, ty: &Type, span: Span) {
        if self.job.is_deep {
            let ty = self.cx.types().ty(&spot.environment, ty);
            self.use_double(spot, span, holds_double(self.cx.builds(), &ty));
        }
    }

    pub fn use_double(&mut self, spot: &Spot, span: Span, cond: Cond) {
        let cond = self.cx.and(spot.cond, cond);
        if cond != Cond::NEVER {
            self.body.type_uses.push(TypeUse {
                name: "f64",
                place: self.cx.items.sources.place(spot.environment.source, span),
                cond,
            });
        }
    }

    /// Whether code in the crate of `item` could name a stack.
    pub fn can_name_stacks(&mut self, item: ItemId) -> bool {
        let krate = self.cx.items.crate_of(item);
        self.sees_stacks && self.bodies.sees_stacks(self.cx, self.stacks, krate)
    }

    /// What the type parameter `name` is known to implement here.
    pub fn bounds(&mut self, name: &str) -> Rc<Implied> {
        if let Some((_, known)) = self.bounds.iter().find(|it| *it.0 == *name) {
            return known.clone();
        }
        let found = Rc::new(self.gather_bounds(name, Extent::OpenCrates));
        self.bounds.push_mut((name.into(), found)).1.clone()
    }

    /// The body's own instance if `name` is its device, and what the bounds round it add.
    pub fn gather_bounds(&mut self, name: &str, extent: Extent) -> Implied {
        let (job, within) = (self.job, &self.job.environment);
        let device_of = |name: &str| job.devices.iter().find(|it| *it.0 == *name).map(|it| it.1);
        let own = (job.owner.dispatched()).filter(|_| device_of(name) == Some(Device::Own));
        let subject = within.get(name).cloned().unwrap_or(Ty::Device);
        let mut gathering = Gathering::new(self.cx, self.interfaces, subject, extent);
        own.iter()
            .for_each(|it| gathering.add_instance(it.instance.clone()));
        // An interface's own bounds on `Self` are its supertraits, which its instance has brought.
        let is_base = matches!(job.owner, Owner::Base(_));
        let outer = (job.outer.bounds.iter()).filter(|it| !is_base || &*it.0 != "Self");
        for (bounded, bound) in outer.chain(&job.function.generics.bounds) {
            if **bounded == *name || own.is_some() && device_of(bounded) == Some(Device::Own) {
                gathering.add_bound(within, bound);
            }
        }
        gathering.finish()
    }
}
