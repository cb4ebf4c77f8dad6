//! The worklist of bodies: lowering one may queue the ordinary functions that it calls.

use std::rc::Rc;

use overlay_cargo::CrateId;
use overlay_model::{Body, BodyId, Callee, NamedDevice, Ty, closure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::interfaces::Interfaces;
use super::job::{Devices, Job, Owner};
use super::stacks::Stacks;
use super::types::Environment;
use super::{Context, impls, reach, walk};
use crate::items::{ItemId, ScopeId};
use crate::syntax::{self, Function, Type};
use crate::text::imports::Name;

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

impl Bodies {
    pub fn queue(&mut self, cx: &mut Context, name: String, job: Job) -> BodyId {
        let id = cx.model.bodies.alloc(Body::default());
        cx.model.bodies[id].name = name;
        self.queue.push((id, job));
        id
    }

    pub fn lower(mut self, cx: &mut Context, interfaces: &Interfaces, stacks: &Stacks) {
        let (mut shallow, mut deep_stacks) = (Vec::new(), FxHashSet::default());
        let any_lacks = cx.model.stacks.values().any(|it| !it.lacks.is_empty());
        while let Some((id, mut job)) = self.queue.pop() {
            job.is_deep |= deep_stacks.iter().any(|&it| job.owner.may_run_on(cx, it));
            let body = walk::lower(cx, interfaces, stacks, &mut self, &job);
            let name = std::mem::take(&mut cx.model.bodies[id].name);
            cx.model.bodies[id] = Body { name, ..body };
            if !job.is_deep {
                shallow.extend(any_lacks.then_some((id, job)));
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

    pub fn sees_stacks(&mut self, cx: &mut Context, stacks: &Stacks, krate: CrateId) -> bool {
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
