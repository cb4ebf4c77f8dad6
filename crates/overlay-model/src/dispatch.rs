//! Facts about functions whose calls go by the types of their arguments.

use la_arena::ArenaMap;
use rustc_hash::FxHashSet;

use crate::{Cond, Domain, FunctionId, OverrideId, Place, UnitId, WaiverId};

#[derive(Debug, Default)]
pub struct Dispatch {
    /// Who declares each overridden function.
    pub homes: ArenaMap<FunctionId, Home>,
    pub specializations: Vec<Specialization>,
    pub unmatched: Vec<Unmatched>,
    /// The declared types whose values are not plain bits, and so cannot be passed to a kernel.
    pub host_types: FxHashSet<String>,
    /// The overrides that also take calls with keywords.
    pub with_keywords: FxHashSet<OverrideId>,
    /// The overrides that pass their function to code which may run its ordinary methods.
    pub handing_on: FxHashSet<OverrideId>,
    /// The overrides of a function of their own unit, or for one of its types.
    pub self_contained: FxHashSet<OverrideId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// The language's own libraries.
    Language,
    Unit(UnitId),
    /// A package whose source is not at hand.
    Absent,
}

/// An ordinary method of an overridden function.
#[derive(Debug)]
pub struct Specialization {
    pub function: FunctionId,
    pub domain: Domain,
    /// Whether its arguments always involve a type that its own package declares.
    pub is_for_own_type: bool,
    pub unit: UnitId,
    pub place: Place,
    pub cond: Cond,
    pub waivers: Vec<WaiverId>,
}

/// An override for which a search found no method that it would replace.
#[derive(Debug)]
pub struct Unmatched {
    pub id: OverrideId,
    /// The builds that have the override and that were searched.
    pub cond: Cond,
    pub lack: Lack,
    /// Whether everything that bears on the search was evaluated.
    pub is_complete: bool,
}

#[derive(Debug)]
pub enum Lack {
    /// Nothing has this path.
    Path(String),
    /// The module has no such name, of its own or imported.
    Name { module: String, name: String },
    /// No method takes this many arguments.
    Arity {
        arguments: usize,
        methods: Candidates,
        usage: Usage,
    },
    /// No method takes arguments of these types.
    Types(Candidates),
}

/// The methods that a function does have.
#[derive(Debug)]
pub struct Candidates {
    pub count: usize,
    /// The signatures of the first few.
    pub examples: Vec<String>,
}

/// What the function's packages do with it, apart from defining its methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// They call it only with other numbers of arguments, if at all.
    None,
    /// They pass it on as a value, or declare it apart from its methods.
    Open,
    /// They call it with this number of arguments, or put its name together in a macro.
    Called,
}
