//! A body that waits to be lowered, with what the names round it stand for.

use std::rc::Rc;

use overlay_model::{Cond, StackId, TableId, WaiverId};

use super::Context;
use super::devices::Device;
use super::interfaces::Instance;
use super::types::Environment;
use crate::items::ItemId;
use crate::syntax::{Function, Generics};
use crate::text::imports::{Name, NamePath};

/// The type parameters that stand for devices.
pub type Devices = Vec<(Name, Device)>;

pub struct Job {
    pub function: Rc<Function>,
    pub environment: Environment,
    pub owner: Owner,
    /// Those of the trait or the `impl` round the function.
    pub outer: Rc<Generics>,
    pub devices: Devices,
    /// If `Self` is one type: the `impl` that says so, and its path there.
    pub self_type: Option<(ItemId, NamePath)>,
    /// Every call is followed and every type resolved, and not only calls that can reach a device.
    pub is_deep: bool,
}

pub enum Owner {
    Base(Dispatched),
    Override {
        own: Dispatched,
        table: TableId,
        has_next: bool,
    },
    Plain,
}

/// A body that calls reach through a stack.
pub struct Dispatched {
    pub instance: Instance,
    /// The builds that contain it.
    pub cond: Cond,
    pub waivers: Vec<WaiverId>,
    pub is_wrapped: bool,
}

impl Owner {
    pub fn dispatched(&self) -> Option<&Dispatched> {
        match self {
            Owner::Base(own) | Owner::Override { own, .. } => Some(own),
            Owner::Plain => None,
        }
    }

    pub fn may_run_on(&self, cx: &Context, stack: StackId) -> bool {
        let stack = &cx.model.stacks[stack];
        match self {
            Owner::Base(own) => {
                (stack.implemented().iter()).any(|it| it.interface == own.instance.interface)
            }
            Owner::Override { table, .. } => stack.layers.iter().any(|it| it.table == *table),
            Owner::Plain => false,
        }
    }
}
