//! The bodies that calls reach through a stack, and where each of them runs.

use overlay_model::{
    BodyId, Cond, Declaration, Domain, FunctionId, Model, OverrideId, StackId, words,
};

use crate::{Context, Finding};

/// An override or a base definition.
#[derive(Clone, Copy)]
pub(super) struct Supplier<'m> {
    pub function: FunctionId,
    pub body: BodyId,
    /// The builds that contain it.
    pub cond: Cond,
    kind: Kind<'m>,
}

#[derive(Clone, Copy)]
enum Kind<'m> {
    Override(OverrideId),
    Base(&'m Declaration),
}

/// A stack's instance, and the builds in which a call of it runs a given body.
pub(super) type Run<'m> = (StackId, &'m Domain, Cond);

pub(super) fn all(model: &Model) -> impl Iterator<Item = Supplier<'_>> {
    let overrides = model.overrides.iter().map(|(id, it)| Supplier {
        function: it.function,
        body: it.body,
        cond: it.cond,
        kind: Kind::Override(id),
    });
    let bases = model.functions.iter().flat_map(|(function, it)| {
        it.declarations.iter().filter_map(move |it| {
            Some(Supplier {
                function,
                body: it.body?,
                cond: it.cond,
                kind: Kind::Base(it),
            })
        })
    });
    overrides.chain(bases)
}

impl Supplier<'_> {
    /// Such as "`sqrt` in `gpu::Gpu`" or "the base `sqrt`".
    pub fn name(self, model: &Model) -> String {
        match self.kind {
            Kind::Override(id) => {
                let it = &model.overrides[id];
                let table = &model.tables[it.table].path;
                format!("`{}` in `{table}`", words::overridden(model, it))
            }
            Kind::Base(_) => format!("the base `{}`", model.functions[self.function].name),
        }
    }

    /// Where an `allow` for it can stand.
    pub fn place_to_allow(self) -> &'static str {
        match self.kind {
            Kind::Override(_) => "the override",
            Kind::Base(_) => "the stack",
        }
    }

    /// Makes `finding` its unit's business, and lets its `allow` count.
    pub fn involve(self, model: &Model, mut finding: Finding) -> Finding {
        if let Kind::Override(id) = self.kind {
            return finding.involving(model.overrides[id].unit, &model.overrides[id].waivers);
        }
        let interface = model.functions[self.function].interface;
        (finding.units).extend(interface.map(|id| model.interfaces[id].unit));
        finding
    }

    /// Only those that some build has.
    pub fn runs<'m>(self, cx: &Context<'m>) -> Vec<Run<'m>> {
        let (model, builds) = (cx.model, &cx.model.builds);
        let stacks = match self.kind {
            Kind::Override(id) => cx.lookup.stacks_with(model.overrides[id].table).to_vec(),
            Kind::Base(_) => model.stacks.iter().map(|it| it.0).collect(),
        };
        let (interface, mut runs) = (model.functions[self.function].interface, Vec::new());
        for stack in stacks {
            let instances = interface.and_then(|it| cx.lookup.instances(stack, it));
            for (instance, implemented) in instances.into_iter().flat_map(|it| it.iter()) {
                let chain = cx.lookup.chain(stack, self.function, instance);
                let reached = match self.kind {
                    Kind::Override(id) => chain.runs(builds, id),
                    Kind::Base(it) => builds.and(chain.base_runs, it.cond),
                };
                let cond = builds.all([model.stacks[stack].cond, implemented, reached]);
                runs.extend(builds.possible(cond).then_some((stack, instance, cond)));
            }
        }
        runs
    }
}
