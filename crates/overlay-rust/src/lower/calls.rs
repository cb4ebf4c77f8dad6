//! Decides what a path in a body refers to: `Next`, the device, or an ordinary function.

use std::rc::Rc;

use super::Lowering;
use super::bodies::{Job, Owner, Spot, Walk};
use super::interfaces::Instance;
use super::types::Environment;
use crate::crates::{Def, EntryId, Namespace, Outside};
use crate::syntax::{self, Function, Mention, Path, Type};
use crate::text::imports::{Name, NamePath};
use crate::text::outline::Shape;
use overlay_model::{BodyId, Callee, Cond, Ty};

/// Constants of `f64` that are integers.
const INTEGER_CONSTANTS: [&str; 7] = [
    "RADIX",
    "MANTISSA_DIGITS",
    "DIGITS",
    "MIN_EXP",
    "MAX_EXP",
    "MIN_10_EXP",
    "MAX_10_EXP",
];

impl Lowering<'_> {
    pub(super) fn mention(&mut self, walk: &mut Walk, spot: &Spot, mention: &Mention) {
        let (owner, path) = (&mention.owner, &mention.path);
        let segments = &path.names.segments;
        let spot = &Spot::clone(spot).certain_if(mention.arguments.is_some());
        let first = match owner {
            Some(owner) => owner.as_name(),
            None => segments
                .first()
                .filter(|_| segments.len() == 2)
                .map(|name| &**name),
        };
        if owner.is_some() || segments.len() > 1 {
            walk.body.methods.push(path.names.last().to_owned());
        }
        if !matches!(path.names.last(), "size_of" | "align_of") {
            path.arguments
                .iter()
                .for_each(|ty| self.use_type(walk, spot, ty, path.span));
        }
        let is_override = matches!(walk.job.owner, Owner::Override { .. });
        if is_override
            && (first == Some("Next")
                || path.arguments.iter().any(|it| it.as_name() == Some("Next")))
        {
            self.call(
                walk,
                &spot.clone().certain_if(first == Some("Next")),
                Callee::Next,
                path.span,
                Cond::ALWAYS,
            );
        } else if first.is_some_and(|name| walk.is_device(name)) {
            self.device_call(walk, spot, mention);
        } else if let Some(owner) = owner {
            self.use_type(walk, spot, owner, path.span);
            if walk.job.is_deep && segments.len() > 1 {
                let owner = self.ty(&spot.environment, owner);
                for function in self.implementing(
                    spot.environment.at,
                    &prefix(path),
                    &owner,
                    path.names.last(),
                ) {
                    self.plain_item(walk, spot, mention, function, Cond::ALWAYS);
                }
            }
        } else if walk.job.is_deep
            || path
                .arguments
                .iter()
                .any(|it| it.as_name().is_some_and(|name| walk.is_device(name)))
        {
            self.plain_mention(walk, spot, mention);
        }
    }

    fn device_call(&mut self, walk: &mut Walk, spot: &Spot, mention: &Mention) {
        let (path, name) = (&mention.path, mention.path.names.last());
        let mut candidates = if mention.owner.is_some() && path.names.segments.len() > 1 {
            let mut found = self.instances_in_bound(&spot.environment, &prefix(path));
            for instance in &mut found {
                instance.domain.types.truncate(
                    self.interfaces.known[instance.interface]
                        .generics
                        .parameters
                        .len(),
                );
            }
            found
        } else {
            if walk.instances.is_none() {
                walk.instances = Some(self.device_instances(walk.job));
            }
            walk.instances.clone().unwrap_or_default()
        };
        candidates.retain(|it| {
            self.interfaces.known[it.interface]
                .by_name
                .contains_key(name)
        });
        let is_inferred = candidates.iter().any(|it| {
            it.cond == candidates[0].cond && it.domain.types != candidates[0].domain.types
        });
        for Instance {
            interface,
            domain,
            cond,
        } in candidates
        {
            let function = self.interfaces.known[interface].by_name[name];
            let mut instance = domain;
            if is_inferred {
                instance.types.fill(Ty::Unknown("_".into()));
            }
            self.call(
                walk,
                spot,
                Callee::Device { function, instance },
                path.span,
                cond,
            );
        }
    }

    fn plain_mention(&mut self, walk: &mut Walk, spot: &Spot, mention: &Mention) {
        let path = &mention.path;
        let (at, name, segments) = (spot.environment.at, path.names.last(), &path.names.segments);
        if segments
            .first()
            .is_some_and(|first| spot.environment.get(first).is_some())
        {
            return;
        }
        let is_double = |names: &[Name]| {
            names.iter().any(|it| &**it == "f64") && !INTEGER_CONSTANTS.contains(&name)
        };
        if segments.len() == 2 && &*segments[0] == "Self" {
            for function in self.siblings(at, name) {
                self.plain_item(walk, spot, mention, function, Cond::ALWAYS);
            }
            return;
        }
        let mut meanings = self.crates.resolve(at, &path.names, Namespace::Value);
        if walk.job.is_deep {
            let within = self.crates.cond_in_build(at);
            meanings = self.crates.reveal(
                meanings,
                Namespace::Value,
                self.builds().and(within, spot.cond),
            );
        }
        if meanings.0.iter().all(|(def, _)| def.is_doubtful())
            && segments.len() == 2
            && is_double(&segments[..1])
        {
            self.use_double(walk, spot, path.span, Cond::ALWAYS);
        }
        for (def, cond) in meanings.0 {
            match def {
                Def::Item(entry) => self.plain_item(walk, spot, mention, entry, cond),
                Def::Member(owner, _) => {
                    if self.crates.item(owner).shape == Shape::Alias
                        && !INTEGER_CONSTANTS.contains(&name)
                    {
                        self.use_type(walk, spot, &Type::Path(prefix(path)), path.span);
                    }
                    let instance = (!path.arguments.is_empty())
                        .then(|| self.ty(&spot.environment, &Type::Path(prefix(path))));
                    for function in self.associated(owner, name, instance.as_ref()) {
                        self.plain_item(walk, spot, mention, function, cond);
                    }
                }
                Def::Foreign(it)
                    if it.krate == Outside::Standard && !it.is_guess && is_double(&it.path) =>
                {
                    self.use_double(walk, spot, path.span, cond);
                }
                Def::Foreign(ref it)
                    if let Outside::Unavailable(krate, reason) = &it.krate
                        && !it.is_guess
                        && walk.job.is_deep =>
                {
                    let subject = overlay_model::Subject::Callee(segments.join("::"));
                    let cause = crate::crates::absent(krate, reason);
                    let cond = self.builds().and(spot.cond, cond);
                    self.crates.report_gap_in(
                        at,
                        spot.environment.source,
                        path.span,
                        cond,
                        subject,
                        cause,
                    );
                }
                _ => {}
            }
        }
    }

    fn plain_item(
        &mut self,
        walk: &mut Walk,
        spot: &Spot,
        mention: &Mention,
        entry: EntryId,
        cond: Cond,
    ) {
        let path = &mention.path;
        let own = self.crates.cond(entry);
        let cond = self.builds().and(cond, own);
        if self.crates.item(entry).shape == Shape::Constant {
            if let Some(ty) = &self.definition(entry).ty {
                let ty = self.ty(
                    &Environment::new(entry, self.crates.chunk(entry).source),
                    ty,
                );
                self.use_double(
                    walk,
                    spot,
                    path.span,
                    self.builds().and(cond, self.holds_double(&ty)),
                );
            }
        } else if self.crates.item(entry).shape == Shape::Function
            && let Some(function) = self.plain_function(entry)
        {
            if walk.job.is_deep {
                let widens = self.widens(walk, spot, mention, entry, &function);
                self.use_double(walk, spot, path.span, self.builds().and(cond, widens));
            }
            let given = function.generics.parameters.iter().zip(&path.arguments);
            let devices =
                given.filter(|(_, ty)| ty.as_name().is_some_and(|name| walk.is_device(name)));
            let devices = devices
                .map(|(parameter, _)| parameter.name.clone())
                .collect();
            let body = self.plain_body(entry, function, devices, walk.job.is_deep);
            self.call(walk, spot, Callee::Plain(body), path.span, cond);
        }
    }

    /// The builds in which a bound such as `F: Widen<Wide = W>` gives a generic `callee` an `f64`.
    /// `F` is known from a type argument, or from a parameter of the caller that is passed on.
    fn widens(
        &mut self,
        walk: &Walk,
        spot: &Spot,
        mention: &Mention,
        at: EntryId,
        callee: &Function,
    ) -> Cond {
        let mut cond = Cond::NEVER;
        for (bounded, bound) in callee
            .generics
            .bounds
            .iter()
            .filter(|(_, bound)| !bound.fixed.is_empty())
        {
            let mut explicit = callee
                .generics
                .parameters
                .iter()
                .zip(&mention.path.arguments);
            let mut passed = callee
                .parameters
                .iter()
                .zip(mention.arguments.iter().flatten());
            let given = explicit
                .find(|(it, _)| it.name == *bounded)
                .map(|(_, ty)| ty)
                .or_else(|| {
                    let (_, variable) = passed
                        .find(|((_, ty), it)| ty.as_name() == Some(bounded) && it.is_some())?;
                    walk.job
                        .function
                        .parameters
                        .iter()
                        .find(|(name, _)| name == variable)
                        .map(|(_, ty)| ty)
                });
            let Some(given) = given.map(|ty| self.ty(&spot.environment, ty)) else {
                continue;
            };
            for (ty, own) in self.associated_types(at, bound, &given) {
                cond = self
                    .builds()
                    .or(cond, self.builds().and(own, self.holds_double(&ty)));
            }
        }
        cond
    }

    fn plain_function(&mut self, entry: EntryId) -> Option<Rc<Function>> {
        if let Some(known) = self.bodies.functions.get(&entry) {
            return known.clone();
        }
        let item = self.crates.item(entry);
        let parsed = syntax::function(&self.crates.text(entry), item.proper());
        let function = parsed
            .inspect_err(|error| self.syntax_error(entry, error))
            .ok()
            .map(Rc::new);
        self.bodies.functions.insert(entry, function.clone());
        function
    }

    fn plain_body(
        &mut self,
        entry: EntryId,
        function: Rc<Function>,
        devices: Vec<Name>,
        is_deep: bool,
    ) -> BodyId {
        let key = (entry, devices.clone(), is_deep);
        if let Some(&known) = self.bodies.plain.get(&key) {
            return known;
        }
        let mut environment = Environment::new(entry, self.crates.chunk(entry).source);
        environment.names.extend(
            function
                .generics
                .parameters
                .iter()
                .map(|it| (it.name.clone(), Ty::Unknown((*it.name).into()))),
        );
        let name = self.crates.path_of(entry);
        let body = self.queue_body(
            name,
            Job {
                function,
                environment,
                owner: Owner::Plain { devices },
                is_deep,
            },
        );
        self.bodies.plain.insert(key, body);
        body
    }
}

/// The path without its last segment.
pub(super) fn prefix(path: &Path) -> Path {
    let segments = path.names.segments[..path.names.segments.len().saturating_sub(1)].to_vec();
    Path {
        names: NamePath {
            segments,
            is_global: false,
        },
        ..path.clone()
    }
}
