//! Turns what one body mentions into calls and uses of `f64`, expanding the macros in it.

use std::rc::Rc;

use overlay_model::{Body, Call, Callee, Cond, Ty, TypeUse};

use super::bodies::Bodies;
use super::devices::Device;
use super::interfaces::Interfaces;
use super::job::{Job, Owner};
use super::stacks::Stacks;
use super::traits::{Extent, Gathering, Implied};
use super::types::{Environment, holds_double};
use super::{Context, calls, statics, unknown};
use crate::expand::{Allowance, Failure};
use crate::items::cfg::Cfg;
use crate::items::{ItemId, collect, macros};
use crate::limits;
use crate::resolve::Namespace;
use crate::sources::SourceId;
use crate::syntax::{self, EventKind, Gate, Path, Type, Value};
use crate::text::imports::Name;
use crate::text::{Span, attributes, branches::branches};

/// The standard macros whose arguments are expressions, so that reading them as such is no guess.
const EXPRESSION_MACROS: &str = "assert assert_eq assert_ne dbg debug_assert debug_assert_eq \
    debug_assert_ne eprint eprintln format format_args panic print println vec write writeln";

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

pub fn lower(
    cx: &mut Context,
    interfaces: &Interfaces,
    stacks: &Stacks,
    bodies: &mut Bodies,
    job: &Job,
) -> Body {
    let krate = cx.items.crate_of(job.environment.at);
    let walk = Walk {
        body: Body::default(),
        allowance: macros::allowance(&cx.items),
        sees_stacks: bodies.sees_stacks(cx, stacks, krate),
        cx,
        interfaces,
        stacks,
        bodies,
        job,
        bounds: Vec::new(),
        escaped: Cond::NEVER,
    };
    walk.run()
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

    /// A path in a block that declares items is resolved as if it stood in the last of them.
    pub fn anchors(&mut self, within: &Environment, body: &syntax::Body) -> Vec<ItemId> {
        let mut anchors: Vec<ItemId> = Vec::new();
        for &(inside, parent) in &body.blocks {
            let around = parent.map_or(within.at, |parent| anchors[parent]);
            let mut items = collect::block(&mut self.cx.items, around, within.source, inside);
            anchors.push(items.next_back().unwrap_or(around));
        }
        anchors
    }

    fn walk(&mut self, outer: &Spot, body: &syntax::Body) {
        let at = outer.environment.at;
        let anchors = self.anchors(&outer.environment, body);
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
                EventKind::Store(it) => statics::store(self, &spot, body, it, event.span),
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

    pub fn gates(&mut self, spot: &Spot, gates: &[Gate]) -> Cond {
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
            self.use_associated(spot, ty, span);
            let ty = self.cx.types().ty(&spot.environment, ty);
            self.use_double(spot, span, holds_double(self.cx.builds(), &ty));
        }
    }

    /// A type such as `Self::Sum` is a use of `f64` on the stacks that make it one.
    fn use_associated(&mut self, spot: &Spot, ty: &Type, span: Span) {
        let (Some(own), Type::Path(path)) = (self.job.owner.dispatched(), ty) else {
            return;
        };
        if path.first() != "Self" || path.names.segments.len() != 2 {
            return;
        }
        let (builds, declared) = (self.cx.builds(), unknown::of_device(path.names.last()));
        for it in &self.cx.model.devices.associated {
            if it.interface == own.instance.interface && it.declared == declared {
                let cond = builds.all([spot.cond, it.cond, holds_double(builds, &it.given)]);
                self.body
                    .type_uses
                    .extend((cond != Cond::NEVER).then(|| TypeUse {
                        name: "f64",
                        only_on: Some(it.stack),
                        place: self.cx.items.sources.place(spot.environment.source, span),
                        cond,
                    }));
            }
        }
    }

    pub fn use_double(&mut self, spot: &Spot, span: Span, cond: Cond) {
        let cond = self.cx.and(spot.cond, cond);
        if cond != Cond::NEVER {
            self.body.type_uses.push(TypeUse {
                only_on: None,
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
