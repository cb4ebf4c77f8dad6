//! `signature-mismatch`: an override's signature certainly differs from its function's.

use super::{Context, Finding, words};
use crate::Lint;
use overlay_model::{
    Associated, Binding, Builds, Cond, Declaration, Generic, Override, Signature, Ty,
};

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let builds = &cx.model.builds;
    let mut findings = Vec::new();
    for it in cx.model.overrides.values() {
        let Binding::ByName(Some(found)) = &it.binding else {
            continue;
        };
        let comparison = Comparison {
            builds,
            instance: it.domain.key(),
            device: &found.device,
            associated: associated(cx, it, &found.device),
        };
        for declaration in &cx.model.functions[it.function].declarations {
            let differences = comparison.signatures(found, &declaration.signature);
            let together = |cond| builds.all([it.cond, declaration.cond, cond]);
            let mut possible = (differences.into_iter())
                .filter(|&(cond, _)| builds.possible(together(cond)))
                .peekable();
            if let Some((_, difference)) = possible.peek().cloned() {
                let cond = together(builds.any(Vec::from_iter(possible.map(|(cond, _)| cond))));
                findings.push(finding(cx, it, found, declaration, cond, difference));
            }
        }
    }
    findings
}

/// The types that `device`, if it is one stack, gives the override's interface.
fn associated<'m>(cx: &Context<'m>, it: &Override, device: &Ty) -> Vec<&'m Associated> {
    let (devices, interface) = (&cx.model.devices, cx.model.functions[it.function].interface);
    let Ty::Named { name: wanted, .. } = device else {
        return Vec::new();
    };
    Vec::from_iter(devices.associated.iter().filter(|it| {
        Some(it.interface) == interface
            && matches!(&devices.types[it.stack].ty, Ty::Named { name, .. } if name == wanted)
    }))
}

fn finding(
    cx: &Context,
    it: &Override,
    found: &Signature,
    declaration: &Declaration,
    cond: Cond,
    difference: String,
) -> Finding {
    let model = cx.model;
    let function = &model.functions[it.function];
    let name = words::overridden(model, it);
    let owner = (function.interface).map_or("its declaration".into(), |id| {
        format!("`{}`", model.interfaces[id].path)
    });
    let table = &model.tables[it.table].path;
    let message = format!("`{name}` in `{table}` does not have the signature in {owner}");
    let mut finding = Finding::new(Lint::SignatureMismatch, cond, message)
        .at_override(it, difference)
        .label(declaration.place, "the function is declared here");
    let signatures = [
        ("expected", &declaration.signature, declaration.place),
        ("found", found, it.place),
    ];
    for (title, signature, name) in signatures {
        // A generated signature has no text of its own.
        if signature.written != name {
            let words: Vec<&str> = cx.text(signature.written).split_whitespace().collect();
            let text = words.join(" ").replace("( ", "(").replace(", )", ")");
            finding = finding.note(format!("{title} `fn {text}`"));
        }
    }
    finding
        .help("give the override the function's signature")
        .cause(format!("the signature of `{}` in {owner}", function.name))
}

struct Comparison<'a> {
    builds: &'a Builds,
    /// What the interface's type parameters stand for in the override.
    instance: &'a [Ty],
    /// What `Self` stands for in it.
    device: &'a Ty,
    associated: Vec<&'a Associated>,
}

impl<'a> Comparison<'a> {
    /// Each difference, with the builds in which it is one.
    fn signatures(&self, found: &'a Signature, expected: &'a Signature) -> Vec<(Cond, String)> {
        let counts = [
            (
                "parameter",
                found.parameters.len(),
                expected.parameters.len(),
            ),
            (
                "generic parameter",
                found.generics.len(),
                expected.generics.len(),
            ),
        ];
        for (noun, found, expected) in counts {
            if found != expected {
                let text = format!("this has {}, not {expected}", words::count(found, noun));
                return vec![(Cond::ALWAYS, text)];
            }
        }
        let generics = found.generics.iter().zip(&expected.generics);
        let generics = generics.map(|pair| match pair {
            (Generic::Type, Generic::Type) => Cond::NEVER,
            (Generic::Constant(found), Generic::Constant(expected)) => self.differ(found, expected),
            _ => Cond::ALWAYS,
        });
        let parameters = found.parameters.iter().zip(&expected.parameters);
        let parameters = parameters.map(|(found, expected)| self.differ(found, expected));

        let mut differences = Vec::new();
        let mut add = |noun: &str, conds: &mut dyn Iterator<Item = Cond>| {
            for (index, cond) in conds.enumerate().filter(|&(_, cond)| cond != Cond::NEVER) {
                differences.push((cond, format!("{noun} {} differs", index + 1)));
            }
        };
        add("generic parameter", &mut { generics });
        add("the type of parameter", &mut { parameters });
        // An `async fn` and a function that returns a future may stand for each other.
        let (cond, text) = match (found.is_async, expected.is_async, &expected.result) {
            (true, false, Ty::Named { .. }) => {
                (Cond::ALWAYS, "this is `async`, and the function is not")
            }
            (false, true, result @ Ty::Named { .. }) if *result == found.result => {
                (Cond::ALWAYS, "the function is `async`, and this is not")
            }
            (true, false, _) | (false, true, _) => (Cond::NEVER, ""),
            _ => (
                self.differ(&found.result, &expected.result),
                "the result type differs",
            ),
        };
        differences.extend((cond != Cond::NEVER).then(|| (cond, text.into())));
        differences
    }

    /// The builds in which two types are certainly not one.
    fn differ(&self, left: &'a Ty, right: &'a Ty) -> Cond {
        let builds = self.builds;
        match (self.instantiate(left), self.instantiate(right)) {
            (left, right) if left == right => Cond::NEVER,
            (found, expected @ Ty::Unknown(_)) => {
                let meanings = self.associated.iter().filter(|it| it.declared == *expected);
                let differ =
                    |it: &&'a Associated| builds.and(it.cond, self.differ(found, &it.given));
                builds.any(meanings.map(differ))
            }
            (Ty::Unknown(_) | Ty::Any | Ty::Open, _) | (_, Ty::Any | Ty::Open) => Cond::NEVER,
            (Ty::Choice(choices), other) | (other, Ty::Choice(choices)) => {
                let choices = choices.iter();
                let differ = |(cond, ty): &'a _| self.builds.and(*cond, self.differ(ty, other));
                self.builds.any(choices.map(differ))
            }
            (
                Ty::Named { name, arguments },
                Ty::Named {
                    name: other_name,
                    arguments: others,
                },
            ) if name == other_name && arguments.len() == others.len() => {
                let pairs = arguments.iter().zip(others);
                (self.builds).any(pairs.map(|(left, right)| self.differ(left, right)))
            }
            _ => Cond::ALWAYS,
        }
    }

    fn instantiate(&self, ty: &'a Ty) -> &'a Ty {
        match *ty {
            Ty::Parameter(index) => match self.instance.get(index as usize) {
                None | Some(Ty::Any) => ty,
                Some(argument) => argument,
            },
            Ty::Device => self.device,
            _ => ty,
        }
    }
}
