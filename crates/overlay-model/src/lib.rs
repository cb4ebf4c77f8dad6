//! What a front end learns about a program, in no language's terms.
//!
//! Everything has a [`Cond`]: the builds that contain it. A declaration that means different
//! things in different builds appears once for each meaning, at the same [`Place`].

mod body;
mod builds;
mod devices;
mod dispatch;
mod graph;
mod import;
mod lookup;
mod methods;
mod place;
mod rejected;
mod types;
mod unread;
mod waiting;

pub mod memory;
pub mod shell;
pub mod store;
pub mod tree;
pub mod words;
pub mod work;

pub use body::{Body, BodyId, Call, Callee, Kept, NamedDevice, TypeUse};
pub use builds::{Builds, Cond, Example, Switch};
pub use devices::{Associated, Audience, DeviceType, Devices, Misfit, Unmet};
pub use dispatch::{Candidates, Dispatch, Home, Lack, Specialization, Unmatched, Usage};
pub use graph::closure;
pub use import::{Import, ImportUse, Removal};
pub use lookup::{Below, Chain, Instances, Link, Lookup};
pub use methods::{BuiltInMethod, Load, Maker, Method, Methods, Wrapper};
pub use place::{File, FileId, Place};
pub use rejected::{Orphan, Orphaned, Refusal, Refused};
pub use types::{Declared, DeclaredKind, Domain, Generic, Relation, Signature, Ty};
pub use unread::{Cause, Subject, Unknown, Unread, bare_name};
pub use waiting::waiting;

use la_arena::{Arena, Idx};

pub type UnitId = Idx<Unit>;
pub type InterfaceId = Idx<Interface>;
pub type FunctionId = Idx<Function>;
pub type TableId = Idx<Table>;
pub type OverrideId = Idx<Override>;
pub type StackId = Idx<Stack>;
pub type WaiverId = Idx<Waiver>;

#[derive(Default)]
pub struct Model {
    pub language: Language,
    pub builds: Builds,
    /// Words a build for users; without it, findings name no build.
    pub build_namer: Option<Box<dyn BuildNamer>>,
    pub files: Arena<File>,
    pub units: Arena<Unit>,
    pub interfaces: Arena<Interface>,
    pub functions: Arena<Function>,
    pub tables: Arena<Table>,
    pub overrides: Arena<Override>,
    pub stacks: Arena<Stack>,
    pub bodies: Arena<Body>,
    pub waivers: Arena<Waiver>,
    /// Those that are typed in a dependency's macro, where its callers cannot change them.
    pub borrowed_waivers: Vec<WaiverId>,
    pub strays: Vec<Stray>,
    pub extensions: Vec<Extension>,
    pub devices: Devices,
    pub dispatch: Dispatch,
    pub methods: Methods,
    /// Of the units in which a fix could change a path.
    pub imports: Vec<Import>,
    pub refused: Vec<Refused>,
    pub orphans: Vec<Orphan>,
    pub unread: Vec<Unread>,
    /// The switches that stand for tests which were not evaluated.
    pub unknowns: rustc_hash::FxHashMap<Switch, Unknown>,
    /// Said once beside the summary. Nothing that could change a verdict belongs here.
    pub remarks: Vec<String>,
}

/// Chooses the words of a finding, never whether there is one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    Rust,
    Julia,
}

pub trait BuildNamer {
    /// The smallest build in which `cond` holds, such as a command to paste. `None` when it
    /// holds in every build of the units that it involves.
    fn name(&self, builds: &Builds, cond: Cond) -> Option<String>;

    /// A word or two for a condition that users know as one thing, or for its negation, such as
    /// `oneapi/fast` or `not unix`. `None` for a formula that is only made of such things.
    fn word(&self, builds: &Builds, cond: Cond) -> Option<String>;

    /// The builds that a user asks about.
    fn choose(&self, builds: &Builds, choice: &BuildChoice) -> miette::Result<Cond>;

    /// Who asks for which builds, if the workspace is these `members`. A language without
    /// features needs no answer.
    fn requested(&self, _builds: &Builds, _members: &[&str]) -> Requested {
        Requested {
            by_workspace: Cond::NEVER,
            by_dependency: Cond::NEVER,
        }
    }
}

/// Builds in which no package or feature is there without being asked for.
#[derive(Clone, Copy, Debug)]
pub struct Requested {
    /// The members, with any of their features.
    pub by_workspace: Cond,
    /// Any one other package, with its default features.
    pub by_dependency: Cond,
}

/// Narrows the builds. What it does not mention stays open.
#[derive(Debug, Default)]
pub struct BuildChoice {
    /// The packages to which `features` apply.
    pub packages: Vec<String>,
    pub target: Option<String>,
    /// With what they lead to, these are on and all others are off.
    pub features: Option<Vec<String>>,
    pub default_features: bool,
    /// Adds every feature of the `packages` to `features`.
    pub all_features: bool,
    /// A version, or the start of one, such as `1.11`.
    pub julia: Option<String>,
}

/// What is linked or loaded as a whole: a crate, or a Julia package.
#[derive(Debug)]
pub struct Unit {
    pub name: String,
    /// The package that `-p` selects it by.
    pub package: String,
    pub in_workspace: bool,
    /// Holds in the builds that contain the unit. Each of its declarations' conditions implies it.
    pub present: Cond,
    /// Direct dependencies, in any build.
    pub dependencies: Vec<UnitId>,
}

#[derive(Debug)]
pub struct Interface {
    pub name: String,
    pub path: String,
    pub unit: UnitId,
    pub place: Place,
    pub cond: Cond,
    pub functions: Vec<FunctionId>,
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    /// `None` in a language where any function can be overridden.
    pub interface: Option<InterfaceId>,
    /// One for each way in which builds declare it. Empty when the declaration is not at hand,
    /// in which case a base definition is taken to exist.
    pub declarations: Vec<Declaration>,
}

#[derive(Debug)]
pub struct Declaration {
    pub place: Place,
    pub cond: Cond,
    pub signature: Signature,
    /// The base definition.
    pub body: Option<BodyId>,
}

#[derive(Debug)]
pub struct Table {
    pub name: String,
    /// Such as `spirv::Spirv`.
    pub path: String,
    pub unit: UnitId,
    pub place: Place,
    pub cond: Cond,
    pub shared: bool,
    pub interfaces: Vec<InterfaceId>,
}

#[derive(Debug)]
pub struct Override {
    pub function: FunctionId,
    pub domain: Domain,
    pub table: TableId,
    pub unit: UnitId,
    pub place: Place,
    /// For a generated override, the token that gave it its function's name.
    pub named_at: Option<Place>,
    /// Tells apart overrides that share a place because one macro call or loop generates them.
    /// Overrides with the same number are meanings of one declaration.
    pub declaration: u32,
    /// The builds in which it is registered: it, its table and its function all exist.
    pub cond: Cond,
    pub binding: Binding,
    pub body: BodyId,
    pub waivers: Vec<WaiverId>,
    /// `None` when it is generated, or cannot be edited for another reason.
    pub written: Option<Written>,
}

/// How an override is tied to the calls that it takes.
#[derive(Debug)]
pub enum Binding {
    /// By its function's name. Its signature has to be the function's, and is `None` if a macro or
    /// a condition may make it differ from the text.
    ByName(Option<Signature>),
    /// By the types of its arguments, which are its domain. Domains may overlap in part.
    ByArguments,
}

/// Where an override's arguments stand in a file, for fixes and suggestions.
#[derive(Clone, Debug)]
pub struct Written {
    /// The path of the table.
    pub table: Place,
    /// All the arguments, without the brackets.
    pub arguments: Place,
    /// How to name a table here. Has the unit's own tables for an override in another unit's table.
    pub spellings: Vec<(TableId, String)>,
}

/// An override that, in the builds of `cond`, has no function to override.
#[derive(Debug)]
pub struct Stray {
    pub name: String,
    pub table: TableId,
    pub unit: UnitId,
    pub place: Place,
    pub cond: Cond,
    pub waivers: Vec<WaiverId>,
    /// Whether `place` is the name itself, so that a suggestion can replace it.
    pub name_is_written: bool,
    /// Where its function was looked for: the interface that it names, or else its table's.
    pub interfaces: Vec<InterfaceId>,
}

#[derive(Debug)]
pub struct Stack {
    pub name: String,
    pub path: String,
    pub unit: UnitId,
    pub place: Place,
    pub cond: Cond,
    /// Highest first, with stacks in the list replaced by their tables.
    pub layers: Vec<Layer>,
    pub serves: Serves,
    /// Types that the device lacks, such as `f64`.
    pub lacks: Vec<String>,
    /// For units that register in a table of this stack which is not their own. The registrations
    /// of a unit that is not listed always reach the stack.
    pub reach: Vec<Reach>,
    pub waivers: Vec<WaiverId>,
    /// All its tables are known. If not, the reason has been reported.
    pub is_complete: bool,
}

/// The calls that go through a stack.
#[derive(Debug)]
pub enum Serves {
    Interfaces(Vec<Implemented>),
    EveryFunction,
}

impl Stack {
    /// The interfaces that it lists.
    pub fn implemented(&self) -> &[Implemented] {
        match &self.serves {
            Serves::Interfaces(implemented) => implemented,
            Serves::EveryFunction => &[],
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Layer {
    pub table: TableId,
    pub cond: Cond,
}

#[derive(Clone, Debug)]
pub struct Implemented {
    pub interface: InterfaceId,
    /// The interface's type arguments. The device itself is [`Ty::Device`] among them, and a
    /// parameter that makes it a blanket instance is [`Ty::Local`].
    pub instance: Domain,
    pub cond: Cond,
}

#[derive(Clone, Copy, Debug)]
pub struct Reach {
    pub unit: UnitId,
    /// The builds in which the stack sees the unit's registrations.
    pub loaded: Cond,
    /// The builds in which the unit depends on the stack's unit, or the other way round.
    pub related: Cond,
}

/// One entry of an `allow(..)` or a `hides(..)`. Overrides that come from one text share it.
#[derive(Debug)]
pub struct Waiver {
    pub kind: WaiverKind,
    pub unit: UnitId,
    /// The entry.
    pub place: Place,
    /// The whole argument, from `allow` to its `)`, if removing the entry from it is safe.
    pub list: Option<Place>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum WaiverKind {
    /// The name of a lint, as it is written.
    Allow(String),
    /// The tables that the entry names in some build.
    Hides(Vec<TableId>),
}

/// Code that a third unit wrote for one type, and that the function's base definition reaches.
#[derive(Debug)]
pub struct Extension {
    pub function: FunctionId,
    /// The instances or arguments of the function that reach it.
    pub domain: Domain,
    /// The method through which the base definition reaches it; `None` if it extends the
    /// function itself.
    pub method: Option<String>,
    /// The type that it is written for, as the user spelled it.
    pub for_type: String,
    pub unit: UnitId,
    pub place: Place,
    pub cond: Cond,
}
