//! Resolves types, so that two spellings of one type compare equal.

use std::rc::Rc;
use std::sync::Arc;

use overlay_model::{Builds, Cond, Domain, Generic, Signature, Ty};
use rustc_hash::FxHashMap;

use super::context::{Context, shown};
use super::standard::{is_primitive, standard};
use super::unknown::{self, Numbering};
use crate::items::{ItemId, Items};
use crate::limits;
use crate::resolve::{Def, Meanings, Namespace, Outside};
use crate::sources::SourceId;
use crate::syntax::{self, Definition, Function, Generics, Path, Type};
use crate::text::imports::Name;
use crate::text::outline::Shape;

/// The ways in which builds may differ about one list of type arguments.
const CHOICES: usize = 64;

/// Where a type is written, and what the generic parameters there stand for.
#[derive(Clone)]
pub struct Environment {
    pub at: ItemId,
    /// The text of `at`, or the expansion of a macro in it.
    pub source: SourceId,
    names: Vec<(Name, Ty)>,
    /// Apart from the other names, so that most environments are cloned without allocating.
    self_type: Option<Ty>,
}

impl Environment {
    pub fn of(cx: &Context, at: ItemId) -> Self {
        Environment {
            at,
            source: cx.items.source_of(at),
            names: Vec::new(),
            self_type: None,
        }
    }

    pub fn bind<'a>(
        &mut self,
        names: impl IntoIterator<Item = &'a Name>,
        types: impl IntoIterator<Item = Ty>,
    ) {
        self.names.extend(names.into_iter().cloned().zip(types));
    }

    pub fn bind_self(&mut self, ty: Ty) {
        self.self_type = Some(ty);
    }

    /// Binds the names that stand for the interface's parameters.
    pub fn bind_parameters<'a>(&mut self, names: impl IntoIterator<Item = &'a Name>) {
        self.bind(names, (0..).map(Ty::Parameter));
    }

    /// Binds the parameters that do not stand for the interface's.
    pub fn bind_locals(&mut self, generics: &Generics) {
        let own = Vec::from_iter(generics.names().filter(|it| self.get(it).is_none()));
        self.bind(own, (0..).map(Ty::Local));
    }

    pub fn get(&self, name: &str) -> Option<&Ty> {
        let own = self.self_type.as_ref().filter(|_| name == "Self");
        own.or_else(|| Some(&self.names.iter().find(|it| *it.0 == *name)?.1))
    }
}

#[derive(Default)]
pub struct TypeCache {
    definitions: FxHashMap<ItemId, Rc<Definition>>,
    names: FxHashMap<ItemId, Arc<str>>,
    /// How many items have each path.
    taken: FxHashMap<String, u32>,
    pub numbering: Numbering,
}

impl TypeCache {
    pub fn definition(&mut self, items: &Items, id: ItemId) -> Rc<Definition> {
        let read = || syntax::definition(&items.text(id), items.item(id).proper());
        let known = self.definitions.entry(id);
        (known.or_insert_with(|| Rc::new(read().unwrap_or_default()))).clone()
    }

    /// The item's path, numbered if another item has it too.
    pub fn unique_name(&mut self, items: &Items, id: ItemId) -> Arc<str> {
        let name = self.names.entry(id).or_insert_with(|| {
            let path = items.path_of(id);
            match *self
                .taken
                .entry(path.clone())
                .and_modify(|it| *it += 1)
                .or_insert(1)
            {
                1 => path.into(),
                count => format!("{path}#{count}").into(),
            }
        });
        name.clone()
    }
}

pub struct Types<'a, 't> {
    cx: &'a mut Context<'t>,
    /// Parts that the type being resolved may still have.
    allowance: usize,
}

impl<'a, 't> Types<'a, 't> {
    pub fn new(cx: &'a mut Context<'t>) -> Self {
        Types { cx, allowance: 0 }
    }

    pub fn ty(&mut self, within: &Environment, ty: &Type) -> Ty {
        self.allowance = limits::TYPE_SIZE;
        self.type_at(within, ty, 0)
    }

    /// The type of a constant, or the one that an alias stands for.
    pub fn of_item(&mut self, id: ItemId) -> Option<Ty> {
        let definition = self.cx.type_cache.definition(&self.cx.items, id);
        Some(self.ty(&Environment::of(self.cx, id), definition.ty.as_ref()?))
    }

    pub fn signature(&mut self, within: &Environment, function: &Function) -> Signature {
        let generics = function.generics.parameters.iter();
        let own = generics.filter(|it| matches!(within.get(&it.name), Some(Ty::Local(_))));
        let generics = Vec::from_iter(own.map(|it| match &it.constant {
            Some(ty) => Generic::Constant(self.ty(within, ty)),
            None => Generic::Type,
        }));
        let parameters = function.parameters.iter().map(|(_, ty)| match ty {
            Type::Impl(_) => named("impl ..", Vec::new()),
            _ => self.ty(within, ty),
        });
        Signature {
            generics,
            parameters: parameters.collect(),
            result: self.ty(within, &function.result),
            is_async: function.is_async,
            device: within.get("Self").cloned().unwrap_or(Ty::Device),
            written: self.cx.items.sources.place(within.source, function.written),
        }
    }

    /// The type arguments of `path`, once for each way in which builds read them.
    pub fn domains(&mut self, within: &Environment, path: &Path) -> Vec<(Domain, Cond)> {
        let types = Vec::from_iter(path.arguments.iter().map(|ty| self.ty(within, ty)));
        let text = shown(&self.cx.items.sources[within.source].text, path.span);
        let start = text.find('<').filter(|_| !types.is_empty());
        let domain = |types| Domain {
            types,
            text: text[start.unwrap_or(text.len())..].into(),
        };
        let lists = self.list_variants(&types).into_iter();
        lists.map(|(types, cond)| (domain(types), cond)).collect()
    }

    /// The cross product of the variants of `types`.
    fn list_variants(&mut self, types: &[Ty]) -> Vec<(Vec<Ty>, Cond)> {
        let mut lists = vec![(Vec::new(), Cond::ALWAYS)];
        for ty in types {
            let mut variants = self.variants(ty);
            if lists.len() * variants.len() > CHOICES {
                let spelled = self.cx.type_cache.numbering.spell(ty);
                variants = vec![(Ty::Unknown(spelled.into()), Cond::ALWAYS)];
            }
            for (list, cond) in std::mem::take(&mut lists) {
                for (ty, own) in &variants {
                    let longer = [&list[..], std::slice::from_ref(ty)].concat();
                    lists.push((longer, self.cx.and(cond, *own)));
                }
            }
            lists.retain(|it| it.1 != Cond::NEVER);
        }
        lists
    }

    /// The types without a [`Ty::Choice`] that `ty` is in some builds.
    fn variants(&mut self, ty: &Ty) -> Vec<(Ty, Cond)> {
        let mut found = Vec::new();
        match ty {
            Ty::Choice(choices) => {
                for (cond, ty) in choices {
                    let variants = self.variants(ty).into_iter();
                    found.extend(variants.map(|(ty, own)| (ty, self.cx.and(*cond, own))));
                }
            }
            Ty::Named { name, arguments } => {
                let lists = self.list_variants(arguments).into_iter();
                found.extend(lists.map(|(arguments, cond)| (named(name, arguments), cond)));
            }
            other => found.push((other.clone(), Cond::ALWAYS)),
        }
        found
    }

    fn type_at(&mut self, within: &Environment, ty: &Type, depth: usize) -> Ty {
        self.allowance = self.allowance.saturating_sub(1);
        if self.allowance == 0 || depth > limits::TYPE_NESTING {
            return Ty::Unknown("..".into());
        }
        let mut inner = |ty| self.type_at(within, ty, depth + 1);
        match ty {
            Type::Built(name, parts) => named(name, parts.iter().map(inner).collect()),
            Type::Path(path) => self.path_type(within, path, depth),
            Type::Operation(operator, operands, span) => {
                let [left, right] = operands.each_ref().map(|it| match inner(it) {
                    Ty::Named { name, .. } => name.parse().ok(),
                    _ => None,
                });
                match left.zip(right).and_then(|it| operator(it.0, it.1)) {
                    Some(value) => named(&value.to_string(), Vec::new()),
                    None => unknown::ty(self.cx, within, *span),
                }
            }
            Type::Impl(_) => Ty::Unknown("impl ..".into()),
            Type::Other(span) => unknown::ty(self.cx, within, *span),
        }
    }

    fn path_type(&mut self, within: &Environment, path: &Path, depth: usize) -> Ty {
        match (within.get(path.first()), path.as_name()) {
            (Some(bound), Some(_)) => {
                self.allowance = self.allowance.saturating_sub(size(bound));
                return bound.clone();
            }
            (Some(_), None) => return unknown::ty(self.cx, within, path.span),
            (None, Some(name)) if is_primitive(name) => return named(name, Vec::new()),
            _ => {}
        }
        let arguments = path.arguments.iter();
        let arguments = Vec::from_iter(arguments.map(|it| self.type_at(within, it, depth + 1)));
        let prelude = (path.as_name()).and_then(|name| standard(&[name.into()], arguments.clone()));
        let Meanings(meanings) = self.meanings(within.at, path, prelude.is_some());
        let remaining = !self.cx.builds().any(meanings.iter().map(|it| it.1));
        // In code that compiles, the only glob that could bring a name does.
        let is_only = meanings.len() == 1;
        let mut choices = Vec::from_iter(meanings.into_iter().map(|(def, cond)| match def {
            Def::Item(id) => (cond, self.item_type(id, arguments.clone(), depth)),
            Def::Foreign(it) if it.krate == Outside::Standard && (is_only || !it.is_guess) => {
                (cond, standard(&it.path, arguments.clone()))
            }
            _ => (cond, None),
        }));
        if choices.is_empty() || prelude.is_some() && remaining != Cond::NEVER {
            choices.push((remaining, prelude));
        }
        let mut known =
            |ty: Option<Ty>| ty.unwrap_or_else(|| unknown::ty(self.cx, within, path.span));
        let mut choices = Vec::from_iter(choices.into_iter().map(|it| (it.0, known(it.1))));
        match choices.iter().all(|(_, ty)| *ty == choices[0].1) {
            true => choices.swap_remove(0).1,
            false => Ty::Choice(choices),
        }
    }

    /// What `path` means in the place of a type, which a constant may take too. A name that the
    /// standard prelude has is not taken from a glob that only might bring it.
    fn meanings(&mut self, at: ItemId, path: &Path, is_in_prelude: bool) -> Meanings {
        let (within, mut resolver) = (self.cx.items.cond_in_build(at), self.cx.resolver());
        let mut meanings = resolver.resolve(at, &path.names, Namespace::Type);
        if is_in_prelude {
            meanings.0.retain(|(def, _)| !def.is_doubtful());
        } else if meanings.is_doubtful()
            && let constants = resolver.resolve(at, &path.names, Namespace::Value)
            && !constants.is_doubtful()
        {
            meanings = constants;
        }
        resolver.reveal(meanings, Namespace::Type, within)
    }

    fn item_type(&mut self, id: ItemId, mut arguments: Vec<Ty>, depth: usize) -> Option<Ty> {
        let definition = self.cx.type_cache.definition(&self.cx.items, id);
        let mut within = Environment::of(self.cx, id);
        for (index, parameter) in definition.generics.parameters.iter().enumerate() {
            if index == arguments.len() {
                arguments.push(self.type_at(&within, parameter.default.as_ref()?, depth + 1));
            }
            within.bind([&parameter.name], [arguments[index].clone()]);
        }
        let name = |cx: &mut Context| cx.type_cache.unique_name(&cx.items, id);
        Some(match self.cx.items.item(id).shape {
            Shape::Type => named(&name(self.cx), arguments),
            Shape::Alias => self.type_at(&within, definition.ty.as_ref()?, depth + 1),
            Shape::Constant => match self.type_at(&within, definition.value.as_ref()?, depth + 1) {
                Ty::Unknown(_) => Ty::Unknown(name(self.cx)),
                value => value,
            },
            _ => return None,
        })
    }
}

pub fn named(name: &str, arguments: Vec<Ty>) -> Ty {
    let name = name.into();
    Ty::Named { name, arguments }
}

/// The builds in which `ty` is or holds `f64`.
pub fn holds_double(builds: &Builds, ty: &Ty) -> Cond {
    let inner = |ty| holds_double(builds, ty);
    match ty {
        Ty::Named { name, .. } if &**name == "f64" => Cond::ALWAYS,
        Ty::Named { arguments, .. } => builds.any(arguments.iter().map(inner)),
        Ty::Choice(choices) => builds.any(choices.iter().map(|it| builds.and(it.0, inner(&it.1)))),
        _ => Cond::NEVER,
    }
}

fn size(ty: &Ty) -> usize {
    match ty {
        Ty::Named { arguments, .. } => 1 + arguments.iter().map(size).sum::<usize>(),
        Ty::Choice(choices) => 1 + choices.iter().map(|(_, ty)| size(ty)).sum::<usize>(),
        _ => 1,
    }
}
