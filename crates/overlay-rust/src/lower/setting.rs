//! What `Self` and the generic parameters stand for in one override's signature and body.

use overlay_model::Ty;

use super::Context;
use super::devices::Device;
use super::job::Devices;
use super::types::Environment;
use crate::items::ItemId;
use crate::syntax::{Function, ImplHeader, Type};
use crate::text::imports::{Name, NamePath};

pub struct Setting {
    pub environment: Environment,
    pub devices: Devices,
    pub self_type: Option<(ItemId, NamePath)>,
}

impl Setting {
    /// `header` is that of the `impl` round it. `parameters` are those that stand for the interface's.
    pub fn new(
        cx: &mut Context,
        header: Option<&ImplHeader>,
        item: ItemId,
        written: &Function,
        parameters: &[Name],
    ) -> Self {
        let mut environment = Environment::of(cx, item);
        let outer = || header.into_iter().flat_map(|it| it.generics.names());
        let (mut devices, mut self_type) = (vec![("Self".into(), Device::Own)], None);
        let device = header.map(|it| &it.for_type);
        // In `impl<D> Ops for D`, the device is any that meets the bounds.
        let any_device = outer().find(|&it| device.and_then(Type::as_name) == Some(it));
        devices.extend(any_device.map(|it| (it.clone(), Device::Own)));
        environment.bind(any_device, [Ty::Device]);
        environment.bind_parameters(parameters);
        environment.bind(outer(), outer().map(|it| Ty::Unknown((**it).into())));
        let own = device.map_or(Ty::Device, |it| cx.types().ty(&environment, it));
        environment.bind_self(own);
        environment.bind_locals(&written.generics);
        if let Some(device) = device.filter(|_| any_device.is_none()) {
            let path = match device {
                Type::Path(path) => path.names.clone(),
                _ => NamePath::default(),
            };
            self_type = Some((item, path));
        }
        Setting {
            environment,
            devices,
            self_type,
        }
    }
}
