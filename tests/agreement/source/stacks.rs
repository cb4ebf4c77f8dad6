//! The ways to write a stack.

use super::Writer;
use crate::plan::{Entry, Fault, Instance, When};

impl Writer<'_> {
    /// The stack's type, with `argument` for its parameter if it has one.
    pub(super) fn device(&self, stack: usize, argument: &str) -> String {
        match self.plan.stacks[stack].is_generic {
            true => format!("{}::<{argument}>", self.stack_path(stack)),
            false => self.stack_path(stack),
        }
    }

    pub(super) fn stack(&mut self, index: usize) {
        let stack = &self.plan.stacks[index];
        self.krate = stack.krate;
        let mut content = String::new();
        let attribute = self.attribute("overlay_stack", &mut content);
        let mut implements = Vec::new();
        for (position, &(interface, instance)) in stack.implements.iter().enumerate() {
            let needs_impl = instance == Instance::All || interface == 1 && self.plan.has_items;
            if needs_impl || self.rng.u8(..4) == 0 {
                self.long_form(index, position);
                continue;
            }
            let path = self.spell(&self.interface_path(interface), &mut content);
            implements.push(path + &self.arguments(instance));
        }
        if stack.fault == Some(Fault::TableAsInterface) {
            implements.push(self.table_path(0));
        }
        let call = |tables: &str| {
            format!(
                "{attribute}(tables({tables}), implements({}))",
                implements.join(", ")
            )
        };
        let (mut attributes, mut entries) = (String::new(), String::new());
        let has_one_attribute = stack.lists.len() == 1 || self.rng.bool();
        for (when, list) in &stack.lists {
            for &entry in list {
                let path = match entry {
                    Entry::Table(table) => self.table_path(table),
                    Entry::Stack(stack) => self.stack_path(stack),
                };
                let cfg = self.cfg(if has_one_attribute {
                    when
                } else {
                    &When::Always
                });
                entries += &format!("{cfg}{}, ", self.spell(&path, &mut content));
            }
            if !has_one_attribute {
                let call = call(&std::mem::take(&mut entries));
                attributes += &format!("#[cfg_attr({}, {call})]\n", self.predicate(when));
            }
        }
        if has_one_attribute {
            attributes = format!("#[{}]\n", call(&entries));
        }
        let (generics, fields) = if stack.is_generic {
            ("<R>", "(pub R)")
        } else {
            ("", "")
        };
        content += &format!(
            "{attributes}#[derive(Default)]\npub struct Device{index}{generics}{fields};\n"
        );
        self.module(&format!("stack{index}"), &When::Always, &content);

        let (vote, device) = (
            format!("{}::Vote", self.crate_path(0)),
            self.device(index, "R"),
        );
        let mut content = String::new();
        let vote = self.spell(&vote, &mut content);
        content += &format!("impl{generics} {vote} for {device} {{}}\n");
        self.module(&format!("votes{index}"), &stack.votes, &content);
        if stack.fault == Some(Fault::ByHand) {
            let mut content = String::new();
            let math = self.spell(&self.interface_path(0), &mut content);
            content += &format!("pub struct Mock;\nimpl {math} for Mock {{}}\n");
            self.module("by_hand", &When::Feature(0), &content);
        }
    }

    /// One entry of a stack's `implements`, as an `impl` in a module of its own.
    fn long_form(&mut self, index: usize, position: usize) {
        let (stack, mut content) = (&self.plan.stacks[index], String::new());
        let (interface, instance) = stack.implements[position];
        let attribute = self.attribute("overlay_stack", &mut content);
        let path =
            self.spell(&self.interface_path(interface), &mut content) + &self.arguments(instance);
        let generics = [(instance == Instance::All, "T,"), (stack.is_generic, "U")];
        let generics = String::from_iter(generics.iter().filter(|it| it.0).map(|it| it.1));
        let items = match stack.fault {
            _ if interface != 1 || !self.plan.has_items => "",
            Some(Fault::MissingItem) => "type Word = u8;",
            _ => "type Word = u8; const LANES: usize = 4;",
        };
        let device = self.device(index, "U");
        content += &format!("#[{attribute}]\nimpl<{generics}> {path} for {device} {{ {items} }}\n");
        self.module(&format!("long{index}_{position}"), &When::Always, &content);
    }
}
