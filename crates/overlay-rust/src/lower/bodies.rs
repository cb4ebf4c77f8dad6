//! Turns what a body mentions into calls and uses of `f64`, expanding the macros in it.
//!
//! This is a worklist: lowering one body may queue the ordinary functions that it calls.

use std::rc::Rc;

use overlay_model::{Body, BodyId, Call, Callee, Cond, Domain, InterfaceId, Ty, TypeUse};
use rustc_hash::FxHashMap;

use super::interfaces::{Instance, Interfaces, instances_in_bound};
use super::types::{Environment, holds_double};
use super::{Context, calls};
use crate::expand::{Allowance, Failure};
use crate::items::cfg::Cfg;
use crate::items::{ItemId, collect, macros};
use crate::limits;
use crate::resolve::Namespace;
use crate::sources::SourceId;
use crate::syntax::{self, EventKind, Function, Gate, Path, Type};
use crate::text::imports::Name;
use crate::text::{Span, attributes, branches::branches};

#[derive(Default)]
pub struct Bodies {
    queue: Vec<(BodyId, Job)>,
    /// Ordinary functions, by which of their parameters are the device, and by [`Job::is_deep`].
    plain: FxHashMap<(ItemId, Vec<Name>, bool), BodyId>,
    parsed: FxHashMap<ItemId, Option<Rc<Function>>>,
}

pub struct Job {
    pub function: Rc<Function>,
    pub environment: Environment,
    pub owner: Owner,
    /// Every call is followed and every type resolved, and not only calls through the device.
    pub is_deep: bool,
}

pub enum Owner {
    Base(InterfaceId),
    Override {
        instance: Instance,
        has_next: bool,
    },
    /// With the type parameters that its caller gives the device for.
    Plain {
        devices: Vec<Name>,
    },
}

impl Bodies {
    pub fn queue(&mut self, cx: &mut Context, name: String, job: Job) -> BodyId {
        let id = cx.model.bodies.alloc(Body::default());
        cx.model.bodies[id].name = name;
        self.queue.push((id, job));
        id
    }

    pub fn lower(mut self, cx: &mut Context, interfaces: &Interfaces) {
        while let Some((id, job)) = self.queue.pop() {
            let walk = Walk {
                body: std::mem::take(&mut cx.model.bodies[id]),
                allowance: macros::allowance(&cx.items),
                cx: &mut *cx,
                interfaces,
                bodies: &mut self,
                job: &job,
                instances: None,
                escaped: Cond::NEVER,
            };
            cx.model.bodies[id] = walk.run();
        }
    }

    /// The ordinary function at `id`, unless it does not parse.
    pub fn parse(&mut self, cx: &mut Context, id: ItemId) -> Option<Rc<Function>> {
        let known = self.parsed.entry(id).or_insert_with(|| {
            let parsed = syntax::function(&cx.items.text(id), cx.items.item(id).proper());
            (parsed.inspect_err(|error| cx.syntax_error(id, error)).ok()).map(Rc::new)
        });
        known.clone()
    }

    /// The body of the ordinary function at `id`, whose type parameters `devices` are the device.
    pub fn plain(
        &mut self,
        cx: &mut Context,
        id: ItemId,
        function: Rc<Function>,
        devices: Vec<Name>,
        is_deep: bool,
    ) -> BodyId {
        let key = (id, devices.clone(), is_deep);
        if let Some(&known) = self.plain.get(&key) {
            return known;
        }
        let mut environment = Environment::of(cx, id);
        let unknown = function
            .generics
            .names()
            .map(|it| Ty::Unknown((**it).into()));
        environment.bind(function.generics.names(), unknown);
        let job = Job {
            function,
            environment,
            owner: Owner::Plain { devices },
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
    pub bodies: &'a mut Bodies,
    pub job: &'a Job,
    pub body: Body,
    /// What the device is known to implement, found when first needed.
    instances: Option<Vec<Instance>>,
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
        let (mut spot, mut events) = (outer.clone(), body.events.iter());
        while let Some(event) = events.next() {
            spot.environment.at = event.block.map_or(at, |block| anchors[block]);
            let gates = self.gates(&spot, &event.gates);
            spot.cond = self.cx.and(outer.cond, gates);
            spot.is_certain = outer.is_certain && event.is_certain;
            match &event.kind {
                EventKind::Path(mention) => calls::mention(self, &spot, mention),
                EventKind::Method { name, .. } => self.body.methods.push(name.to_string()),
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
    fn walk_macro(&mut self, spot: &Spot, path: &Path, arguments: Span, locals: &[Name]) -> bool {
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

    /// Whether `name` is the type of the device here.
    pub fn is_device(&self, name: Option<&str>) -> bool {
        match &self.job.owner {
            Owner::Plain { devices } => devices.iter().any(|it| Some(&**it) == name),
            _ => name == Some("Self"),
        }
    }

    /// What the device is known to implement: the body's own instance, and what its bounds add.
    pub fn device_instances(&mut self) -> Vec<Instance> {
        if let Some(known) = &self.instances {
            return known.clone();
        }
        let mut instances = match &self.job.owner {
            &Owner::Base(interface) => {
                let types = (0..self.interfaces.arity(interface) as u32).map(Ty::Parameter);
                let (types, text, cond) = (types.collect(), String::new(), Cond::ALWAYS);
                let domain = Domain { types, text };
                vec![Instance {
                    interface,
                    domain,
                    cond,
                }]
            }
            Owner::Override { instance, .. } => vec![instance.clone()],
            Owner::Plain { .. } => Vec::new(),
        };
        for (name, bound) in &self.job.function.generics.bounds {
            if self.is_device(Some(name)) {
                instances.extend(instances_in_bound(self.cx, &self.job.environment, bound));
            }
        }
        self.interfaces.add_supertraits(self.cx, &mut instances);
        self.instances.insert(instances).clone()
    }
}
