//! Builds models directly, where source would be too slow or too roundabout.

use std::sync::Arc;

use overlay_model::*;

pub struct Builder {
    pub model: Model,
    pub unit: UnitId,
    pub interface: InterfaceId,
    file: FileId,
    places: u32,
}

impl Builder {
    pub fn new() -> Self {
        let mut model = Model::default();
        let file = model.files.alloc(File {
            path: "/lib.rs".into(),
            text: Arc::default(),
        });
        let unit = model.units.alloc(Unit {
            name: "gpu".into(),
            package: "gpu".into(),
            in_workspace: true,
            present: Cond::ALWAYS,
            dependencies: Vec::new(),
        });
        let interface = model.interfaces.alloc(Interface {
            name: "Ops".into(),
            path: "gpu::Ops".into(),
            unit,
            place: Place {
                file,
                start: 0,
                end: 0,
            },
            cond: Cond::ALWAYS,
            functions: Vec::new(),
        });
        Builder {
            model,
            unit,
            interface,
            file,
            places: 0,
        }
    }

    pub fn place(&mut self) -> Place {
        self.places += 1;
        Place {
            file: self.file,
            start: self.places,
            end: self.places,
        }
    }

    pub fn body(&mut self) -> BodyId {
        self.model.bodies.alloc(Body::default())
    }

    pub fn call(&mut self, from: BodyId, callee: Callee, cond: Cond, unconditional: bool) {
        let place = self.place();
        self.model.bodies[from].calls.push(Call {
            callee,
            place,
            cond,
            unconditional,
        });
    }

    pub fn use_f64(&mut self, body: BodyId, cond: Cond) {
        let place = self.place();
        self.model.bodies[body].type_uses.push(TypeUse {
            only_on: None,
            name: "f64",
            place,
            cond,
        });
    }

    pub fn function(&mut self, body: Option<BodyId>) -> FunctionId {
        let place = self.place();
        let signature = Signature {
            generics: Vec::new(),
            parameters: Vec::new(),
            result: Ty::Any,
            is_async: false,
            device: Ty::Device,
            written: place,
        };
        let id = self.model.functions.alloc(Function {
            name: format!("f{}", self.model.functions.len()),
            interface: Some(self.interface),
            declarations: vec![Declaration {
                place,
                cond: Cond::ALWAYS,
                signature,
                body,
            }],
        });
        self.model.interfaces[self.interface].functions.push(id);
        id
    }

    pub fn table(&mut self) -> TableId {
        let (place, name) = (self.place(), format!("T{}", self.model.tables.len()));
        self.model.tables.alloc(Table {
            path: name.clone(),
            name,
            unit: self.unit,
            place,
            cond: Cond::ALWAYS,
            shared: false,
            interfaces: vec![self.interface],
        })
    }

    pub fn add(
        &mut self,
        table: TableId,
        function: FunctionId,
        domain: Domain,
        cond: Cond,
    ) -> OverrideId {
        let (place, body) = (self.place(), self.body());
        self.model.overrides.alloc(Override {
            named_at: None,
            function,
            domain,
            table,
            unit: self.unit,
            place,
            declaration: place.start,
            cond,
            binding: Binding::ByName(None),
            body,
            waivers: Vec::new(),
            written: None,
        })
    }

    /// It lacks `f64`.
    pub fn stack(&mut self, layers: Vec<Layer>, instances: Vec<Domain>) -> StackId {
        let (place, name) = (self.place(), format!("S{}", self.model.stacks.len()));
        let implemented = |instance| Implemented {
            interface: self.interface,
            instance,
            cond: Cond::ALWAYS,
        };
        self.model.stacks.alloc(Stack {
            path: name.clone(),
            name,
            unit: self.unit,
            place,
            cond: Cond::ALWAYS,
            layers,
            serves: Serves::Interfaces(instances.into_iter().map(implemented).collect()),
            lacks: vec!["f64".into()],
            reach: Vec::new(),
            waivers: Vec::new(),
            is_complete: true,
        })
    }
}

/// One instance of the interface, or all of them.
pub fn instance(number: Option<usize>) -> Domain {
    let named = |number| Ty::Named {
        name: format!("t{number}").into(),
        arguments: Vec::new(),
    };
    Domain {
        types: vec![number.map_or(Ty::Any, named)],
        text: number.map_or("<T>".into(), |number| format!("<t{number}>")),
    }
}

/// A call on the device, for the caller's own instance.
pub fn on_device(function: FunctionId) -> Callee {
    let instance = Domain {
        types: vec![Ty::Parameter(0)],
        text: String::new(),
    };
    Callee::Device { function, instance }
}
