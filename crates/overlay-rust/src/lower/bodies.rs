//! Turns what a body mentions into calls and uses of `f64`, expanding the macros in it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Lowering;
use super::interfaces::Instance;
use super::types::Environment;
use crate::crates::{Def, EntryId, Namespace};
use crate::expand::{Allowance, Failure};
use crate::limits;
use crate::sources::SourceId;
use crate::syntax::{self, Event, EventKind, Function, Gate, Path, Type};
use crate::text::imports::Name;
use crate::text::{Span, attributes, branches::branches};
use overlay_model::{Body, BodyId, Call, Callee, Cond, Domain, InterfaceId, Place, Ty, TypeUse};

#[derive(Default)]
pub(super) struct Bodies {
    queue: Vec<(BodyId, Job)>,
    /// Ordinary functions, by which of their parameters are the device, and by depth.
    pub plain: FxHashMap<(EntryId, Vec<Name>, bool), BodyId>,
    pub functions: FxHashMap<EntryId, Option<Rc<Function>>>,
}

pub(super) struct Job {
    pub function: Rc<Function>,
    pub environment: Environment,
    pub owner: Owner,
    /// Every call is followed and every type resolved, and not only calls through the device.
    pub is_deep: bool,
}

pub(super) enum Owner {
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

/// One body on its way into the model.
pub(super) struct Walk<'a> {
    pub job: &'a Job,
    pub body: Body,
    /// What the device is known to implement, found when first needed.
    pub instances: Option<Vec<Instance>>,
    /// The builds in which an earlier statement may have left the function.
    escaped: Cond,
    allowance: Allowance,
}

/// Where in a body something stands.
#[derive(Clone)]
pub(super) struct Spot {
    pub environment: Environment,
    pub cond: Cond,
    pub is_certain: bool,
    depth: u32,
}

impl Spot {
    pub fn certain_if(self, is_certain: bool) -> Spot {
        Spot {
            is_certain: self.is_certain && is_certain,
            ..self
        }
    }
}

impl Walk<'_> {
    pub fn is_device(&self, name: &str) -> bool {
        match &self.job.owner {
            Owner::Plain { devices } => devices.iter().any(|it| **it == *name),
            _ => name == "Self",
        }
    }
}

impl Lowering<'_> {
    pub(super) fn queue_body(&mut self, name: String, job: Job) -> BodyId {
        let id = self.model.bodies.alloc(Body {
            name,
            ..Body::default()
        });
        self.bodies.queue.push((id, job));
        id
    }

    pub(super) fn lower_bodies(&mut self) {
        while let Some((id, job)) = self.bodies.queue.pop() {
            let body = std::mem::take(&mut self.model.bodies[id]);
            let mut walk = Walk {
                job: &job,
                body,
                instances: None,
                escaped: Cond::NEVER,
                allowance: self.crates.allowance(),
            };
            let spot = Spot {
                environment: job.environment.clone(),
                cond: Cond::ALWAYS,
                is_certain: true,
                depth: 0,
            };
            let function = &job.function;
            for ty in function
                .parameters
                .iter()
                .map(|(_, ty)| ty)
                .chain([&function.result])
            {
                self.use_type(
                    &mut walk,
                    &spot,
                    ty,
                    if let Type::Path(path) = ty {
                        path.span
                    } else {
                        function.written
                    },
                );
            }
            function
                .body
                .iter()
                .for_each(|body| self.walk(&mut walk, &spot, body));
            if matches!(job.owner, Owner::Override { has_next: true, .. })
                && !walk
                    .body
                    .calls
                    .iter()
                    .any(|it| matches!(it.callee, Callee::Next))
            {
                self.call(
                    &mut walk,
                    &Spot {
                        is_certain: false,
                        ..spot
                    },
                    Callee::Next,
                    function.name_span,
                    Cond::ALWAYS,
                );
            }
            self.model.bodies[id] = walk.body;
        }
    }

    fn walk(&mut self, walk: &mut Walk, outer: &Spot, body: &syntax::Body) {
        let mut anchors: Vec<EntryId> = Vec::new();
        for &(inside, parent) in &body.blocks {
            let around = parent.map_or(outer.environment.at, |parent| anchors[parent]);
            anchors.push(
                self.crates
                    .block_in(around, outer.environment.source, inside)
                    .next_back()
                    .unwrap_or(around),
            );
        }
        let mut spot = outer.clone();
        let mut events = body.events.iter();
        while let Some(event) = events.next() {
            spot.environment.at = event
                .block
                .map_or(outer.environment.at, |block| anchors[block]);
            let gates = self.gates(&spot, event);
            (spot.cond, spot.is_certain) = (
                self.builds().and(outer.cond, gates),
                outer.is_certain && event.is_certain,
            );
            match &event.kind {
                EventKind::Path(mention) => self.mention(walk, &spot, mention),
                EventKind::Method { name, .. } => walk.body.methods.push(name.to_string()),
                EventKind::Type(ty) => self.use_type(walk, &spot, ty, event.span),
                EventKind::Escape => walk.escaped = self.builds().or(walk.escaped, spot.cond),
                EventKind::Macro {
                    path,
                    arguments,
                    locals,
                    guessed,
                } => {
                    if limits::with_stack(|| self.walk_macro(walk, &spot, path, *arguments, locals))
                    {
                        events.by_ref().take(*guessed).for_each(drop);
                    }
                }
            }
        }
    }

    fn gates(&mut self, spot: &Spot, event: &Event) -> Cond {
        let (krate, source) = (
            self.crates.krate_of(spot.environment.at),
            spot.environment.source,
        );
        event.gates.iter().fold(Cond::ALWAYS, |cond, gate| {
            let own = match *gate {
                Gate::Predicate(span, true) => self.crates.predicate(krate, source, span),
                Gate::Predicate(span, false) => !self.crates.predicate(krate, source, span),
                Gate::Attribute(span) => {
                    let text = self.crates.sources[source].text.clone();
                    self.crates
                        .cfg(krate, source, &attributes::read(&text, [span]))
                }
            };
            self.builds().and(cond, own)
        })
    }

    /// Walks what a macro call expands to, and tells whether it could.
    fn walk_macro(
        &mut self,
        walk: &mut Walk,
        spot: &Spot,
        path: &Path,
        arguments: Span,
        locals: &[Name],
    ) -> bool {
        let Environment { at, source, .. } = spot.environment;
        let text = self.crates.sources[source].text.clone();
        let mut expansions: Vec<(SourceId, Span, Cond)> = Vec::new();
        if let Some(branches) = branches(&text, path.names.last(), arguments) {
            let branches = self
                .crates
                .branch_conds(self.crates.krate_of(at), source, &branches);
            expansions.extend(
                branches
                    .into_iter()
                    .map(|(span, cond)| (source, span, cond)),
            );
        } else {
            for (def, cond) in self.crates.resolve(at, &path.names, Namespace::Macro).0 {
                let Def::Item(definition) = def else { continue };
                let expanded = match spot.depth > limits::RECURSION {
                    true => Err(Failure::TooLarge),
                    false => self.crates.expand(
                        definition,
                        source,
                        path.span,
                        arguments,
                        &mut walk.allowance,
                    ),
                };
                match expanded {
                    Ok(source) => expansions.push((
                        source,
                        Span::whole(&self.crates.sources[source].text),
                        cond,
                    )),
                    Err(Failure::TooLarge) => {
                        walk.allowance = Allowance(0);
                        self.crates
                            .give_up_in_body(walk.job.environment.at, source, path.span);
                    }
                    Err(_) => {}
                }
            }
        }
        let mut is_walked = false;
        for (source, span, cond) in expansions {
            if let Ok(body) = syntax::statements(&self.crates.sources[source].text, span, locals) {
                let environment = Environment {
                    source,
                    ..spot.environment.clone()
                };
                let inner = Spot {
                    environment,
                    cond: self.builds().and(spot.cond, cond),
                    is_certain: spot.is_certain,
                    depth: spot.depth + 1,
                };
                self.walk(walk, &inner, &body);
                is_walked = true;
            }
        }
        if matches!(
            path.names.last(),
            "panic" | "todo" | "unimplemented" | "unreachable"
        ) && spot.is_certain
        {
            walk.escaped = self.builds().or(walk.escaped, spot.cond);
        }
        is_walked
    }

    pub(super) fn call(
        &mut self,
        walk: &mut Walk,
        spot: &Spot,
        callee: Callee,
        span: Span,
        cond: Cond,
    ) {
        let (place, cond) = (
            self.spot_place(spot, span),
            self.builds().and(spot.cond, cond),
        );
        let unconditional = spot.is_certain
            && !self
                .builds()
                .possible(self.builds().and(cond, walk.escaped));
        walk.body.calls.push(Call {
            callee,
            place,
            cond,
            unconditional,
        });
    }

    pub(super) fn use_type(&mut self, walk: &mut Walk, spot: &Spot, ty: &Type, span: Span) {
        if walk.job.is_deep {
            let ty = self.ty(&spot.environment, ty);
            self.use_double(walk, spot, span, self.holds_double(&ty));
        }
    }

    pub(super) fn use_double(&mut self, walk: &mut Walk, spot: &Spot, span: Span, cond: Cond) {
        let cond = self.builds().and(spot.cond, cond);
        if cond != Cond::NEVER {
            walk.body.type_uses.push(TypeUse {
                name: "f64",
                place: self.spot_place(spot, span),
                cond,
            });
        }
    }

    fn spot_place(&self, spot: &Spot, span: Span) -> Place {
        self.crates.sources.place(spot.environment.source, span)
    }

    pub(super) fn device_instances(&mut self, job: &Job) -> Vec<Instance> {
        let this = [Name::from("Self")];
        let (mut instances, names) = match &job.owner {
            &Owner::Base(interface) => {
                let count = self.interfaces.known[interface].generics.parameters.len() as u32;
                let domain = Domain {
                    types: (0..count).map(Ty::Parameter).collect(),
                    text: String::new(),
                };
                (
                    vec![Instance {
                        interface,
                        domain,
                        cond: Cond::ALWAYS,
                    }],
                    &this[..],
                )
            }
            Owner::Override { instance, .. } => (vec![instance.clone()], &this[..]),
            Owner::Plain { devices } => (Vec::new(), &devices[..]),
        };
        for bound in names
            .iter()
            .flat_map(|name| job.function.generics.bounds_of(name))
        {
            instances.extend(self.instances_in_bound(&job.environment, bound));
        }
        self.add_supertraits(&mut instances);
        instances
    }
}
