//! Writes the source of a plan's crates, choosing at random among the ways to say each thing.
//!
//! Override `n` returns `n + 1`, after a hundred times what `Next` returns if it calls that, and a
//! base body returns [`BASE`]. So a call's result spells the bodies that ran.

mod overrides;
mod stacks;

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::plan::{INSTANCES, INTERFACES, Instance, POW, Plan, Role, When};

pub const BASE: u128 = 99;
/// Ends the line at which the analyzer should place an override, before its identity.
pub const MARK: &str = "// identity ";
/// Stands on both sides of an override's identity, until [`Crate::sources`] settles that.
const IDENTITY: char = '§';

pub struct Crate {
    pub name: String,
    /// Its name for each of the program's features.
    pub features: Vec<&'static str>,
    /// Its name for each crate that it depends on.
    pub dependencies: BTreeMap<usize, String>,
    pub edition: &'static str,
    /// The program's features that its source tests.
    pub tested: Vec<bool>,
    pub root_file: &'static str,
    files: BTreeMap<String, String>,
}

impl Crate {
    /// Its files. Those of its twin differ only in what the overrides return, so that taking one
    /// package for the other shows in the results.
    pub fn sources(&self, is_twin: bool) -> impl Iterator<Item = (&str, String)> {
        let settle = move |(index, part): (usize, &str)| match is_twin && index % 2 == 1 {
            true => (BASE - part.parse::<u128>().unwrap()).to_string(),
            false => part.to_owned(),
        };
        (self.files.iter()).map(move |(path, text)| {
            (
                &**path,
                text.split(IDENTITY).enumerate().map(settle).collect(),
            )
        })
    }
}

struct Writer<'a> {
    plan: &'a Plan,
    rng: &'a mut Rng,
    crates: Vec<Crate>,
    /// The crate being written.
    krate: usize,
    /// Makes generated names distinct.
    names: usize,
}

pub fn write(plan: &Plan, rng: &mut Rng) -> Vec<Crate> {
    let crates = (0..plan.roles.len())
        .map(|index| new_crate(plan, rng, index))
        .collect();
    let mut writer = Writer {
        plan,
        rng,
        crates,
        krate: 0,
        names: 0,
    };
    writer.interfaces();
    (0..plan.tables.len()).for_each(|index| writer.table(index));
    (0..plan.overrides.len()).for_each(|index| writer.add_override(index));
    (0..plan.stacks.len()).for_each(|index| writer.stack(index));
    writer.facade();
    writer.main();
    writer.crates
}

fn new_crate(plan: &Plan, rng: &mut Rng, index: usize) -> Crate {
    let mut features = vec!["fast", "wide"];
    rng.shuffle(&mut features);
    features.truncate(plan.features);
    let edition = if rng.bool() { "2021" } else { "2024" };
    let others = (0..plan.roles.len()).filter(|&it| plan.depends(index, it));
    let name_of = |other| {
        (
            other,
            format!("{}{other}", if rng.u8(..4) == 0 { "renamed" } else { "c" }),
        )
    };
    Crate {
        name: format!("c{index}"),
        features,
        dependencies: others.map(name_of).collect(),
        edition,
        tested: vec![false; plan.features],
        root_file: if index == plan.program() {
            "src/main.rs"
        } else {
            "src/lib.rs"
        },
        files: BTreeMap::new(),
    }
}

impl Writer<'_> {
    fn add(&mut self, text: &str) {
        let krate = &mut self.crates[self.krate];
        let root = krate.files.entry(krate.root_file.into()).or_default();
        // Order must not matter, so a declaration may come after its uses.
        root.insert_str(if self.rng.bool() { 0 } else { root.len() }, text);
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn predicate(&mut self, when: &When) -> String {
        let (operator, operands) = match when {
            When::Always => ("all", &[][..]),
            &When::Feature(feature) => {
                let krate = &mut self.crates[self.krate];
                krate.tested[feature] = true;
                return format!("feature = {:?}", krate.features[feature]);
            }
            When::Not(when) => ("not", std::slice::from_ref(&**when)),
            When::All(operands) => ("all", &operands[..]),
            When::Any(operands) => ("any", &operands[..]),
        };
        let operands: Vec<String> = operands.iter().map(|it| self.predicate(it)).collect();
        format!("{operator}({})", operands.join(", "))
    }

    fn cfg(&mut self, when: &When) -> String {
        match when {
            When::Always => String::new(),
            _ => format!("#[cfg({})] ", self.predicate(when)),
        }
    }

    fn crate_path(&self, krate: usize) -> String {
        let dependency = self.crates[self.krate].dependencies.get(&krate);
        dependency.map_or("crate".to_owned(), String::clone)
    }

    /// Tables share a few names, so that only resolution tells them apart.
    fn table_path(&self, table: usize) -> String {
        let root = self.crate_path(self.plan.tables[table].krate);
        format!("{root}::table{table}::Table{}", table % 2)
    }

    fn stack_path(&self, stack: usize) -> String {
        format!(
            "{}::stack{stack}::Device{stack}",
            self.crate_path(self.plan.stacks[stack].krate)
        )
    }

    fn interface_path(&self, interface: usize) -> String {
        format!("{}::{}", self.crate_path(0), INTERFACES[interface])
    }

    /// Some way to name the item at `path`, with the `imports` that it needs.
    fn spell(&mut self, path: &str, imports: &mut String) -> String {
        let (parent, name) = path.rsplit_once("::").unwrap();
        let alias = self.fresh("Alias");
        let module = alias.to_lowercase();
        let (import, spelling) = match self.rng.u8(..7) {
            0 => (format!("use {path} as {alias};"), alias),
            1 if parent != "crate" => (
                format!("use {parent} as {module};"),
                format!("{module}::{name}"),
            ),
            2 => (
                format!("mod {module} {{ pub use {parent}::*; }}"),
                format!("{module}::{name}"),
            ),
            3 => {
                self.add(&format!(
                    "pub mod {module} {{ pub use {path} as {alias}; }}\n"
                ));
                (format!("use crate::{module}::*;"), alias)
            }
            _ => return path.to_owned(),
        };
        *imports += &format!("{import}\n");
        spelling
    }

    fn attribute(&mut self, name: &str, imports: &mut String) -> String {
        let source = if self.rng.u8(..4) == 0 {
            self.crate_path(0)
        } else {
            "device_overlay".into()
        };
        if self.rng.bool() {
            return format!("{source}::{name}");
        }
        let alias = if self.rng.u8(..4) == 0 {
            self.fresh("attribute")
        } else {
            name.to_owned()
        };
        *imports += &format!("use {source}::{name} as {alias};\n");
        alias
    }

    /// Adds a module with `content` to the crate's root.
    fn module(&mut self, name: &str, when: &When, content: &str) {
        let (mut cfg, mut content) = (self.cfg(when), content.to_owned());
        let style = self.rng.u8(..6);
        if style < 4 && self.rng.bool() {
            content.insert_str(0, &std::mem::take(&mut cfg).replace("#[", "#!["));
        }
        let (file, declaration) = match style {
            0 => (format!("{name}.rs"), format!("pub mod {name};")),
            1 => (format!("{name}/mod.rs"), format!("pub mod {name};")),
            2 => (
                format!("other/{name}.rs"),
                format!("#[path = \"other/{name}.rs\"] pub mod {name};"),
            ),
            4 => (
                format!("{name}.in"),
                format!("pub mod {name} {{ include!(\"{name}.in\"); }}"),
            ),
            _ => return self.add(&format!("{cfg}pub mod {name} {{\n{content}}}\n")),
        };
        self.crates[self.krate]
            .files
            .insert(format!("src/{file}"), content);
        self.add(&format!("{cfg}{declaration}\n"));
    }

    fn interfaces(&mut self) {
        let plan = self.plan;
        let mut content = String::new();
        let attribute = self.attribute("overridable", &mut content);
        for (interface, name) in INTERFACES.iter().enumerate() {
            let (header, parameter) = match interface {
                POW => ("<T>", "T"),
                1 if plan.has_supertrait => (": Math", "u32"),
                _ => ("", "u32"),
            };
            content += &format!("#[{attribute}]\npub trait {name}{header} {{\n");
            if interface == 1 && plan.has_items {
                content += "type Word;\nconst LANES: usize;\n";
            }
            let receiver = if plan.has_receiver[interface] {
                "&self, "
            } else {
                ""
            };
            for function in plan.functions.iter().filter(|it| it.interface == interface) {
                let exists = self.cfg(&function.exists);
                let (generics, parameter) = if function.is_generic {
                    ("<U>", "U")
                } else {
                    ("", parameter)
                };
                let signature = format!(
                    "fn {}{generics}({receiver}x: {parameter}) -> u128",
                    function.name
                );
                if let Some(when) = &function.has_base {
                    content += &format!("{exists}{}{signature} {{ {BASE} }}\n", self.cfg(when));
                }
                if function.has_base != Some(When::Always) {
                    let cfg = function.has_base.as_ref().map(|when| self.cfg(&when.not()));
                    content += &format!("{exists}{}{signature};\n", cfg.unwrap_or_default());
                }
            }
            content += "}\n";
        }
        self.module("interfaces", &When::Always, &content);
        let exports = if self.rng.bool() {
            "*"
        } else {
            "{Index, Math, Pow}"
        };
        self.add(&format!("pub use interfaces::{exports};\n"));
        self.add("pub use device_overlay::{device_override, overlay_stack, overlay_table, overridable};\n");
        self.add("pub struct NoTable;\npub trait Vote {}\npub type Real = f32;\n");
        self.add(overrides::EXPORTED_MACROS);
    }

    fn table(&mut self, index: usize) {
        let table = &self.plan.tables[index];
        self.krate = table.krate;
        let mut content = String::new();
        let attribute = self.attribute("overlay_table", &mut content);
        let mut arguments = Vec::new();
        for &interface in &table.interfaces {
            let path = self.interface_path(interface);
            if self.rng.bool() {
                content += &format!("use {path};\n");
                arguments.push(INTERFACES[interface].to_owned());
            } else {
                arguments.push(path);
            }
        }
        arguments.extend(table.shared.then(|| "shared".to_owned()));
        let arguments = arguments.join(", ");
        content += &format!(
            "#[{attribute}({arguments})]\npub struct Table{};\n",
            index % 2
        );
        self.module(&format!("table{index}"), &When::Always, &content);
    }

    fn arguments(&mut self, instance: Instance) -> String {
        match instance {
            Instance::Plain => String::new(),
            Instance::One(0) if self.rng.u8(..3) == 0 => format!("<{}::Real>", self.crate_path(0)),
            Instance::One(index) => format!("<{}>", INSTANCES[index]),
            Instance::Own => "<Self>".to_owned(),
            Instance::All => "<T>".to_owned(),
        }
    }

    /// The facade has a feature for each plugin, named after that dependency.
    fn facade(&mut self) {
        for (index, &role) in self.plan.roles.iter().enumerate() {
            self.krate = index;
            self.add("");
            if role != Role::Facade {
                continue;
            }
            for (plugin, name) in self.crates[index].dependencies.clone() {
                self.add(&format!("#[cfg(feature = {name:?})] pub use {name};\n"));
                if let Role::Plugin {
                    feature: Some(feature),
                } = self.plan.roles[plugin]
                {
                    self.crates[index].tested[feature] = true;
                }
            }
        }
    }

    /// Prints `stack interface function instance result` for every call there is.
    fn main(&mut self) {
        let plan = self.plan;
        self.krate = plan.program();
        let mut main = String::new();
        for name in self.crates[self.krate].dependencies.values() {
            main += &format!("use {name} as _;\n");
        }
        main +=
            "fn show(call: &str, result: u128) { println!(\"{call} {result}\"); }\nfn main() {\n";
        for (index, stack) in plan.stacks.iter().enumerate() {
            let device = self.device(index, "u16");
            let value = format!("{device}::default()");
            // A blanket instance is called for some types.
            let instances =
                stack
                    .implements
                    .iter()
                    .flat_map(|&(interface, instance)| match instance {
                        Instance::All => Vec::from_iter(
                            (0..INSTANCES.len()).map(|it| (interface, Instance::One(it))),
                        ),
                        _ => vec![(interface, instance)],
                    });
            for (interface, instance) in instances {
                let (shown, arguments, mut values) = match instance {
                    Instance::One(index) => {
                        let arguments = format!("<{}>", INSTANCES[index]);
                        (
                            arguments.clone(),
                            arguments,
                            format!("0{}", INSTANCES[index]),
                        )
                    }
                    Instance::Own => ("<Self>".into(), format!("<{device}>"), value.clone()),
                    _ => (String::new(), String::new(), "0u32".into()),
                };
                if plan.has_receiver[interface] {
                    values = format!("&{value}, {values}");
                }
                let path = self.interface_path(interface);
                for function in plan.functions.iter().filter(|it| it.interface == interface) {
                    let (cfg, name) = (self.cfg(&function.exists), function.name);
                    let bare = name.trim_start_matches("r#");
                    let label = format!("Device{index} {}{shown}::{bare}", INTERFACES[interface]);
                    main += &format!(
                        "{cfg}show({label:?}, <{device} as {path}{arguments}>::{name}({values}));\n"
                    );
                }
            }
        }
        self.add(&(main + "}\n"));
    }
}
