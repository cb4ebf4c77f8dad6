//! What all the passes share: the source to read from, and the model to write to.

use overlay_cargo::CrateId;
use overlay_model::{Builds, Cond, Model, Place, Refusal, Refused, Unit, UnitId, Unread, WaiverId};
use rustc_hash::FxHashMap;

use super::impls::ImplIndex;
use super::names::Declarations;
use super::traits::TraitCache;
use super::types::{TypeCache, Types};
use super::waivers::WaiverIndex;
use crate::discover::Site;
use crate::expand::CRATE_PREFIX;
use crate::items::{ItemId, Items, unread};
use crate::resolve::{Meanings, Namespace, Resolutions, Resolver};
use crate::text::imports::NamePath;
use crate::text::lexer::{Kind, flat};
use crate::text::{Span, SyntaxError};

pub struct Context<'t> {
    pub items: Items<'t>,
    pub model: Model,
    pub declarations: Declarations,
    pub waivers: WaiverIndex,
    pub impls: ImplIndex,
    pub traits: TraitCache,
    pub type_cache: TypeCache,
    pub units: FxHashMap<CrateId, UnitId>,
    resolutions: Resolutions,
}

/// An item with one of the attributes, as the place for what is refused or unread in it.
#[derive(Clone, Copy)]
pub struct Attributed<'w> {
    pub item: ItemId,
    /// The builds that contain it.
    pub cond: Cond,
    pub waivers: &'w [WaiverId],
    /// It may not end up as it is written, so nothing in it is certain to be refused.
    pub is_wrapped: bool,
}

impl<'t> Context<'t> {
    pub fn new(items: Items<'t>, resolutions: Resolutions) -> Self {
        Context {
            items,
            model: Model::default(),
            declarations: Declarations::default(),
            waivers: WaiverIndex::default(),
            impls: ImplIndex::default(),
            traits: TraitCache::default(),
            type_cache: TypeCache::default(),
            units: FxHashMap::default(),
            resolutions,
        }
    }

    pub fn builds(&self) -> &Builds {
        self.items.builds()
    }

    pub fn and(&self, left: Cond, right: Cond) -> Cond {
        self.builds().and(left, right)
    }

    pub fn or(&self, left: Cond, right: Cond) -> Cond {
        self.builds().or(left, right)
    }

    pub fn resolver(&mut self) -> Resolver<'_, 't> {
        Resolver::new(&mut self.items, &mut self.resolutions)
    }

    /// What `path`, as written in the item `at`, means as a type, trait or module.
    pub fn resolve_type(&mut self, at: ItemId, path: &NamePath) -> Meanings {
        self.resolver().resolve(at, path, Namespace::Type)
    }

    pub fn types(&mut self) -> Types<'_, 't> {
        Types::new(self)
    }

    pub fn attributed<'w>(&mut self, site: Site, waivers: &'w [WaiverId]) -> Attributed<'w> {
        let cond = self.items.cond_in_build(site.item);
        Attributed {
            item: site.item,
            cond: self.and(cond, site.cond),
            waivers,
            is_wrapped: site.is_wrapped,
        }
    }

    /// Records that in the builds of `cond` the attributes give the compile error `message`.
    pub fn refuse(&mut self, at: Attributed, span: Span, cond: Cond, message: String) {
        if cond != Cond::NEVER {
            let refusal = Refusal::CompileError(without_crate_numbers(&message));
            self.reject(at, self.items.place(at.item, span), cond, refusal);
        }
    }

    /// The same for any reason.
    pub fn reject(&mut self, at: Attributed, place: Place, cond: Cond, refusal: Refusal) {
        let cond = self.and(at.cond, cond);
        if !at.is_wrapped && cond != Cond::NEVER {
            let refused = Refused {
                refusal,
                unit: self.unit_of(at.item),
                place,
                cond,
                waivers: at.waivers.to_vec(),
            };
            self.model.refused.push(refused);
        }
    }

    pub fn unread(&mut self, at: Attributed, span: Span, cond: Cond, what: unread::What) {
        let cond = self.and(at.cond, cond);
        if cond != Cond::NEVER {
            let unread = Unread {
                subject: what.0,
                cause: what.1,
                unit: self.unit_of(at.item),
                place: self.items.place(at.item, span),
                cond,
                waivers: at.waivers.to_vec(),
            };
            self.model.unread.push(unread);
        }
    }

    pub fn syntax_error(&mut self, item: ItemId, error: &SyntaxError) {
        let chunk = self.items.nodes[item].chunk;
        unread::syntax_error(&mut self.items, chunk, error).always_matters();
    }

    pub fn unit_of(&mut self, item: ItemId) -> UnitId {
        self.unit(self.items.crate_of(item))
    }

    pub fn unit(&mut self, id: CrateId) -> UnitId {
        let project = &mut self.items.project;
        *self.units.entry(id).or_insert_with(|| {
            let (present, krate) = (project.present(id), project.krate(id));
            let package = project.package(krate.package);
            self.model.units.alloc(Unit {
                name: krate.name.clone(),
                package: package.name.clone(),
                in_workspace: package.is_member,
                present,
                dependencies: Vec::new(),
            })
        })
    }

    /// [`shown`], for the text of an item.
    pub fn shown(&self, item: ItemId, span: Span) -> String {
        shown(&self.items.text(item), span)
    }
}

/// The tokens of `span`, spaced as people write paths and types.
pub fn shown(text: &str, span: Span) -> String {
    let (mut shown, mut previous) = (String::new(), Kind::End);
    let is_wordy = |kind| matches!(kind, Kind::Word | Kind::Lifetime | Kind::Literal);
    for token in flat(text, span) {
        let follows_separator = matches!(previous, Kind::Punct(b',' | b';'));
        if follows_separator || is_wordy(previous) && is_wordy(token.kind) {
            shown.push(' ');
        }
        shown.push_str(token.span.of(text));
        previous = token.kind;
    }
    without_crate_numbers(&shown)
}

fn without_crate_numbers(text: &str) -> String {
    let mut parts = text.split(CRATE_PREFIX);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        text + "$crate" + part.trim_start_matches(|it: char| it.is_ascii_digit())
    })
}
