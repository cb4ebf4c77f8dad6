//! The ways to write an override.

use super::{IDENTITY, MARK, Writer};
use crate::plan::{Bound, CALLED, Call, Fault, INSTANCES, Instance, Needs, Override, When};

/// Macros of the first crate, which other crates call.
pub const EXPORTED_MACROS: &str = r"
#[macro_export]
macro_rules! register {
    ($arguments:tt) => {};
    ($arguments:tt $first:item $($rest:item)*) => {
        #[$crate::device_override $arguments] $first
        $crate::register! { $arguments $($rest)* }
    };
}
#[macro_export]
macro_rules! register_in {
    ($table:path, $of:path => $($function:tt)+) => {
        #[$crate::device_override(table = $table, of = $of)] $($function)+
    };
}
";

impl Writer<'_> {
    pub(super) fn add_override(&mut self, index: usize) {
        let it = &self.plan.overrides[index];
        self.krate = it.krate;
        let mut imports = String::new();
        let table = self.table_of(it, &mut imports);
        let mut of = self.interface_of(it, &mut imports);
        let is_impl = it.needs.tied_to.is_some() || self.rng.u8(..4) == 0;
        let header = (of.take_if(|_| is_impl)).map(|of| self.header(it, &of, &mut imports));
        let mut arguments = format!("table = {table}");
        arguments.extend(of.iter().map(|of| format!(", of = {of}")));
        if it.fault == Some(Fault::UnknownLint) {
            arguments += ", allow(hiden_override)";
        } else {
            arguments += &self.waivers(it, &mut imports);
        }

        let identity = format!("{IDENTITY}{}{IDENTITY}", index + 1);
        let mark = format!("{MARK}{identity}");
        let function = self.function(it, &identity, header.is_some(), &mut imports);
        let (of_item, of_module) = match self.rng.bool() {
            true => (self.cfg(&it.when), &When::Always),
            false => (String::new(), &it.when),
        };
        let attribute = self.attribute("device_override", &mut imports);
        let first = self.crate_path(0);
        let forms = match it.needs {
            // A call that a macro writes may be placed on another line than the mark.
            Needs { call: Some(_), .. } => 5..8,
            // A module of overrides does not see the imports beside it.
            Needs { bound: Some(_), .. } => 2..8,
            _ => 0..8,
        };
        let (form, nesting) = (self.rng.u8(forms), self.rng.u8(..6));
        let item = match (form, of) {
            (0..4, _) if let Some(header) = &header => {
                format!(
                    "#[{attribute}({arguments})]\n{header} {{\n{of_item}{function} {mark}\n}}\n"
                )
            }
            _ if let Some(header) = &header => {
                format!(
                    "{of_item}#[{attribute}({arguments})]\n{header} {{\n{function} {mark}\n}}\n"
                )
            }
            (0, _) => format!(
                "#[{attribute}({arguments})] mod quirks {{\n{of_item}{function} {mark}\n}}\n"
            ),
            (1, _) => format!(
                "{of_item}#[{attribute}({arguments})] mod quirks {{\n{function} {mark}\n}}\n"
            ),
            (2, _) => {
                let name = self.plan.functions[it.function].name;
                let function = function.replace(&format!("{name}("), "$name(");
                format!(
                    "macro_rules! generate {{ ($($name:ident),*) => {{ $(\
                     const _: &str = stringify!($name); #[{attribute}({arguments})] {function})* }} }}\n\
                     {of_item}generate!({name}); {mark}\n"
                )
            }
            (3, _) => {
                format!("{of_item}{first}::register! {{ ({arguments}) {function} }} {mark}\n")
            }
            (4, Some(of)) if it.fault.is_none() => {
                format!("{of_item}{first}::register_in! {{ {table}, {of} => {function} }} {mark}\n")
            }
            (5, _) => format!("#[{attribute}({arguments})]\n{of_item}{function} {mark}\n"),
            _ => format!("{of_item}#[{attribute}({arguments})]\n{function} {mark}\n"),
        };
        let content = match nesting {
            0 if form > 1 => format!("fn holder() {{\n{imports}{item}}}\n"),
            1 => format!("{imports}const _: () = {{\n{item}}};\n"),
            _ => imports + &item,
        };
        self.module(&format!("override{index}"), of_module, &content);
    }

    /// A `hides` or an `allow` that may or may not be needed, for `--fix` to judge.
    fn waivers(&mut self, it: &Override, imports: &mut String) -> String {
        let mut waivers = String::new();
        let tables = 0..self
            .plan
            .tables
            .partition_point(|table| table.krate <= it.krate);
        if let Some(table) = self
            .rng
            .choice(tables)
            .filter(|&table| table != it.table && self.rng.u8(..4) == 0)
        {
            waivers += &format!(", hides({})", self.spell(&self.table_path(table), imports));
        }
        let lints = ["hidden_override", "foreign_table", "unreachable_override"];
        if let Some(lint) = lints.get(self.rng.usize(..16)) {
            waivers += &format!(", allow({lint})");
        }
        waivers
    }

    fn table_of(&mut self, it: &Override, imports: &mut String) -> String {
        let path = match it.fault {
            Some(Fault::StructAsTable) => format!("{}::NoTable", self.crate_path(0)),
            Some(Fault::StackAsTable) => self.stack_path(0),
            _ => self.table_path(it.table),
        };
        let Some((when, other)) = &it.other_table else {
            return self.spell(&path, imports);
        };
        *imports += &format!(
            "{}use {} as Chosen;\n",
            self.cfg(when),
            self.table_path(*other)
        );
        *imports += &format!("{}use {path} as Chosen;\n", self.cfg(&when.not()));
        "Chosen".to_owned()
    }

    /// The value of `of`, unless the interface is imported instead.
    fn interface_of(&mut self, it: &Override, imports: &mut String) -> Option<String> {
        let functions = &self.plan.functions;
        let function = &functions[it.function];
        let path = self.interface_path(function.interface);
        let is_ambiguous = functions
            .iter()
            .filter(|it| it.name == function.name)
            .count()
            > 1;
        let needs_of = is_ambiguous || it.instance != Instance::Plain || it.needs.tied_to.is_some();
        match it.fault {
            Some(Fault::OutOfScope) => None,
            Some(Fault::ExtraArgument) => Some(format!("{path}<u8, u8>")),
            fault if fault == Some(Fault::NoOf) || !needs_of && self.rng.bool() => {
                let glob = format!("{}::interfaces::*", self.crate_path(0));
                *imports += &format!("use {};\n", if self.rng.bool() { path } else { glob });
                None
            }
            _ => Some(self.spell(&path, imports) + &self.arguments(it.instance)),
        }
    }

    /// Such as ` where Self: Vote`.
    fn bounds(&mut self, it: &Override, subject: &str, imports: &mut String) -> String {
        let path = match it.needs.bound {
            Some(Bound::Vote) => format!("{}::Vote", self.crate_path(0)),
            Some(Bound::Interface(interface)) => self.interface_path(interface),
            None => return String::new(),
        };
        format!(" where {subject}: {}", self.spell(&path, imports))
    }

    /// The header of an `impl` of the interface `of`, for the override's device or for any.
    fn header(&mut self, it: &Override, of: &str, imports: &mut String) -> String {
        let instance = if it.instance == Instance::All {
            "T"
        } else {
            ""
        };
        match it.needs.tied_to {
            Some(stack) => {
                let own = if self.plan.stacks[stack].is_generic {
                    "R"
                } else {
                    ""
                };
                format!("impl<{own}> {of} for {}", self.device(stack, "R"))
            }
            None => format!(
                "impl<D, {instance}> {of} for D{}",
                self.bounds(it, "D", imports)
            ),
        }
    }

    /// A statement with the override's call, if it has one.
    fn call(&mut self, it: &Override, imports: &mut String) -> String {
        let (name, math) = (self.plan.functions[CALLED].name, self.interface_path(0));
        let has_self = self.plan.has_receiver[self.plan.functions[it.function].interface];
        let (is_method, receiver) = match self.plan.has_receiver[0] {
            true => (has_self && self.rng.bool(), "todo!(), "),
            false => (false, ""),
        };
        let call = match it.needs.call {
            _ if it.fault == Some(Fault::StaleCall) && has_self => "self.removed()".into(),
            _ if it.fault == Some(Fault::StaleCall) => "Self::removed()".into(),
            None => return String::new(),
            Some(Call::OnSelf) if is_method => format!("self.{name}(0u32)"),
            Some(Call::OnSelf) => format!("Self::{name}({receiver}0u32)"),
            Some(Call::OnStack(stack)) => {
                let device = self.device(stack, "u8");
                let call = format!("<{device} as {math}>::{name}({receiver}0u32)");
                let (helper, direct) = (
                    self.fresh("helper"),
                    format!("{device}::{name}({receiver}0u32)"),
                );
                match self.rng.u8(..4) {
                    0 => call,
                    1 => format!("use {math} as _; {direct}"),
                    2 => {
                        *imports += &format!("fn {helper}() -> u128 {{ {call} }}\n");
                        format!("{helper}()")
                    }
                    _ => {
                        *imports += &format!(
                            "fn {helper}<D: {math}>() -> u128 {{ D::{name}({receiver}0u32) }}\n"
                        );
                        format!("{helper}::<{device}>()")
                    }
                }
            }
        };
        let import = match it.needs.tied_to {
            Some(_) if it.needs.call == Some(Call::OnSelf) => format!("use {math} as _; "),
            _ => String::new(),
        };
        format!("if false {{ {import}{call}; }} ")
    }

    fn function(
        &mut self,
        it: &Override,
        identity: &str,
        is_in_impl: bool,
        imports: &mut String,
    ) -> String {
        let (generics, ty) = match it.instance {
            Instance::Plain if self.plan.functions[it.function].is_generic => ("<V>", "V"),
            Instance::Plain => ("", "u32"),
            Instance::One(index) => ("", INSTANCES[index]),
            Instance::Own => ("", "Self"),
            Instance::All if is_in_impl => ("", "T"),
            Instance::All => ("<T>", "T"),
        };
        let has_receiver = self.plan.has_receiver[self.plan.functions[it.function].interface];
        let (receiver, passed) = match has_receiver != (it.fault == Some(Fault::Receiver)) {
            true => ("&self, ", "self, "),
            false => ("", ""),
        };
        let bounds = if is_in_impl {
            String::new()
        } else {
            self.bounds(it, "Self", imports)
        };
        let call = self.call(it, imports);
        let mut name = self.plan.functions[it.function].name.to_owned();
        let (mut unsafety, mut parameters, mut result) = ("", format!("x: {ty}"), "u128");
        match it.fault {
            Some(Fault::Misspelt) => name += "f",
            Some(Fault::WrongParameter) => parameters = "x: char".to_owned(),
            Some(Fault::ExtraParameter) => parameters += ", y: u8",
            Some(Fault::WrongResult) => result = "u64",
            Some(Fault::Unsafe) => unsafety = "unsafe ",
            _ => {}
        }
        let next = if it.calls_next {
            format!("Next::{name}({passed}x) * 100 + ")
        } else {
            String::new()
        };
        format!(
            "{unsafety}fn {name}{generics}({receiver}{parameters}) -> {result}{bounds} {{ {call}{next}{identity} }}"
        )
    }
}
