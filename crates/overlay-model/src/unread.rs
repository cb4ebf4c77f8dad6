//! What a front end could not read or work out. The lint `unchecked-override` words it.

use crate::{Cond, Place, UnitId, WaiverId};

/// Something that could change a verdict, and that the model therefore may be missing.
#[derive(Debug)]
pub struct Unread {
    pub subject: Subject,
    pub cause: Cause,
    pub unit: UnitId,
    pub place: Place,
    /// The builds that contain it.
    pub cond: Cond,
    pub waivers: Vec<WaiverId>,
}

/// A test that was not evaluated, so that a build may have been made up for each outcome.
#[derive(Clone, Debug)]
pub struct Unknown {
    /// What it asks about. How the tests of one quantity bear on each other is known.
    pub quantity: String,
    /// Whether users choose it, as they do an environment variable, so that each outcome is real.
    pub is_input: bool,
    /// Whether it asks what is defined or loaded so far.
    pub is_probe: bool,
}

/// What was not read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A whole file, by its name.
    File(String),
    /// Some of the file in which the place lies.
    PartOfFile,
    /// Some of what a macro expands to.
    PartOfExpansion,
    Folder(String),
    Dependency(String),
    /// The file that an `include` brings in, whose name is not known.
    Include,
    /// What a call of a macro expands to. The name is as calls write it: `table!`, `@kernel`.
    MacroCall(String),
    /// What a call of the function of this name defines.
    Call(String),
    /// Declarations under an attribute macro of this name, which may rewrite them.
    Wrapped(String),
    /// A file with overrides that the macro call at the place may make a module.
    PossibleModule(String),
    /// Code that nests or goes on past a limit.
    Remainder,
    Condition,
    /// What a path in a declaration stands for.
    Path(String),
    /// Whether a called function uses a type that the device lacks.
    Callee(String),
    /// What a loop runs over.
    Loop,
    /// Which table an expression stands for.
    Table(String),
    /// A part of an override's signature, if it has a text of its own.
    Signature(Option<String>),
    /// The tables of a stack.
    Stack,
    /// Whether the code at the place is ever run.
    Reachability,
    /// Whether the override of this name has a function to replace.
    Target(String),
    /// Whether the ordinary method of this name overwrites another.
    Method(String),
}

/// Why it was not read. Facts with one cause that one step removes make one finding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// The parser's message.
    Syntax(String),
    NoSuchFile,
    /// The system's message.
    Io(String),
    IncludeCycle,
    /// Only a build can make the file.
    Generated,
    /// Only a build can run the macro.
    ProceduralMacro,
    /// Only a build can run the macro, and the source that `package` is built from has `word`, which
    /// can lead to an override, as text in `file`.
    WritesWord {
        package: String,
        word: String,
        file: String,
    },
    MacroNotFound,
    /// Why the macro's definition could not be applied.
    MacroFailed(String),
    /// It is in one of these packages, whose sources are not at hand.
    Absent {
        packages: Vec<String>,
        /// What the package manager said, if it was asked.
        detail: Option<String>,
    },
    /// Only the installed compiler could tell, and it could not be asked, for this reason.
    Unasked(String),
    /// It depends on a value that is not known until the code runs.
    Computed,
    /// It may come from other code that was not read.
    OtherUnread,
    /// Only top-level code and what it calls is followed.
    NotFollowed,
    /// Such as "the limit of 32 MiB".
    Limit(String),
    /// The evidence is incomplete, in the way that the text says.
    Inconclusive(String),
}

impl Unread {
    /// Whether `is_trusted` accepts the macro or every package that keeps this from being read.
    /// A macro goes by its bare name.
    pub fn is_vouched_for(&self, is_trusted: impl Fn(&str) -> bool) -> bool {
        let by_name = match &self.subject {
            Subject::Dependency(name) => is_trusted(name),
            Subject::MacroCall(name) | Subject::Wrapped(name) => is_trusted(bare_name(name)),
            _ => false,
        };
        by_name
            || matches!(&self.cause, Cause::WritesWord { package, .. } if is_trusted(package))
            || matches!(&self.cause, Cause::Absent { packages, .. }
                if !packages.is_empty() && packages.iter().all(|it| is_trusted(it)))
    }
}

/// `kernel` for `kernel!`, `@kernel`, `gpu::kernel!` and `Gpu.@kernel`.
pub fn bare_name(name: &str) -> &str {
    let name = name.trim_end_matches('!');
    name.rsplit([':', '.', '@']).next().unwrap_or(name)
}
