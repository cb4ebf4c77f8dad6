//! What a function's body does, as far as the lints care.

use la_arena::Idx;

use super::{Cond, Domain, FunctionId, InterfaceId, Place, StackId};

pub type BodyId = Idx<Body>;

#[derive(Debug, Default)]
pub struct Body {
    /// How a call chain names it, such as `libm::sinf`.
    pub name: String,
    pub calls: Vec<Call>,
    /// The methods that it calls, by name.
    pub methods: Vec<String>,
    /// Where it computes in a type that some stack lacks. Constant expressions are left out.
    pub type_uses: Vec<TypeUse>,
    pub kept: Vec<Kept>,
}

#[derive(Debug)]
pub struct Call {
    pub callee: Callee,
    pub place: Place,
    pub cond: Cond,
    /// Every run of the body makes this call.
    pub unconditional: bool,
}

#[derive(Debug)]
pub enum Callee {
    /// Whatever would have run without this override.
    Next,
    /// A function looked up through the device's whole stack. The instance may hold
    /// [`Ty::Parameter`](super::Ty::Parameter) for the caller's own type arguments, and
    /// [`Ty::Unknown`](super::Ty::Unknown) where only type inference could tell.
    Device {
        function: FunctionId,
        instance: Domain,
    },
    /// The same on a device that the body names, which may or may not be the one that runs it.
    Named {
        device: NamedDevice,
        function: FunctionId,
        instance: Domain,
    },
    /// An ordinary function. These can form cycles.
    Plain(BodyId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NamedDevice {
    Stack(StackId),
    /// The type argument at this position of the running device's instance of an interface.
    Argument(InterfaceId, u32),
}

/// Where a body puts something that came from the device in a variable that all devices share.
#[derive(Debug)]
pub struct Kept {
    pub variable: String,
    /// `None` if a macro that was not expanded declares it.
    pub declared: Option<Place>,
    pub place: Place,
    pub cond: Cond,
}

#[derive(Debug)]
pub struct TypeUse {
    pub name: &'static str,
    /// If it is by way of an associated type, the stack for which that is this type.
    pub only_on: Option<StackId>,
    pub place: Place,
    pub cond: Cond,
}
