//! Resolves the paths in an attribute to interfaces, tables and stacks, and reports the rest.

use device_overlay_syntax::messages;
use overlay_model::{Cause, Cond, InterfaceId, Subject, TableId};
use rustc_hash::FxHashMap;

use super::context::{Attributed, Context};
use crate::discover::Site;
use crate::items::ItemId;
use crate::resolve::{Def, Namespace};
use crate::syntax::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    Interface(InterfaceId),
    Table(TableId),
    /// By its position among the parsed stacks.
    Stack(usize),
    /// A function or an `impl`, which no path in an attribute can name.
    Unnamed,
    /// It has an attribute that could not be read, which has been reported.
    Broken,
}

/// What each item is declared to be, with conditions relative to the item.
#[derive(Default)]
pub struct Declarations(FxHashMap<ItemId, Vec<(Declared, Cond)>>);

impl Declarations {
    pub fn add(&mut self, site: Site, declared: Declared) {
        let known = self.0.entry(site.item).or_default();
        known.push((declared, site.cond));
    }

    pub fn of(&self, def: &Def) -> Vec<(Declared, Cond)> {
        match def {
            Def::Item(item) => self.0.get(item).cloned().unwrap_or_default(),
            _ => Vec::new(),
        }
    }
}

pub struct Named<T> {
    pub found: Vec<(T, Cond)>,
    /// If not, something is missing for a reason that has been reported, and nothing may be
    /// concluded from its absence.
    pub is_complete: bool,
}

/// What `path` names, as far as `pick` accepts it. `refusal` words what it does not accept.
pub fn named<T>(
    cx: &mut Context,
    at: Attributed,
    path: &Path,
    pick: impl Fn(Declared) -> Option<T>,
    refusal: impl Fn(Option<Declared>, &str) -> String,
) -> Named<T> {
    let shown = |cx: &Context| cx.shown(at.item, path.span);
    let (mut found, mut is_complete, mut accounted) = (Vec::new(), true, Vec::new());
    for (def, cond) in cx
        .resolver()
        .resolve_required(at.item, &path.names, Namespace::Type)
        .0
    {
        for (declared, own) in cx.declarations.of(&def) {
            let cond = cx.and(cond, own);
            accounted.push(cond);
            match pick(declared) {
                Some(picked) => found.push((picked, cond)),
                None if declared == Declared::Broken => is_complete = false,
                None => cx.refuse(at, path.span, cond, refusal(Some(declared), &shown(cx))),
            }
        }
        let is_unknown = match def {
            Def::Item(item) => {
                cx.declarations.of(&def).is_empty() && cx.resolver().has_unknown_attribute(item)
            }
            _ => def == Def::Unknown,
        };
        let unknown = is_unknown.then_some(Cause::OtherUnread);
        if let Some(cause) = def.absence().or(unknown) {
            accounted.push(cond);
            is_complete &= !cx.builds().possible(cx.and(at.cond, cond));
            cx.unread(at, path.span, cond, (Subject::Path(shown(cx)), cause));
        }
    }
    let remaining = !cx.builds().any(accounted);
    if remaining != Cond::NEVER {
        is_complete &= !found.is_empty();
        cx.refuse(at, path.span, remaining, refusal(None, &shown(cx)));
    }
    Named { found, is_complete }
}

pub fn tables(cx: &mut Context, at: Attributed, path: &Path) -> Named<TableId> {
    let pick = |declared| match declared {
        Declared::Table(table) => Some(table),
        _ => None,
    };
    named(cx, at, path, pick, |declared, path| match declared {
        Some(Declared::Stack(_)) => messages::stack_is_not_a_table(path),
        _ => messages::not_a_table(path),
    })
}

pub fn interfaces(cx: &mut Context, at: Attributed, path: &Path) -> Named<InterfaceId> {
    let pick = |declared| match declared {
        Declared::Interface(interface) => Some(interface),
        _ => None,
    };
    named(cx, at, path, pick, |_, it| messages::not_an_interface(it))
}
