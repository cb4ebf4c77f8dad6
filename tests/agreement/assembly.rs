//! In a release build, a call through a stack is the same instructions as a direct call.

use std::fmt::Write;
use std::fs;

use crate::compiler::Compiler;
use crate::support::{self, Scratch};

const DEPTHS: [usize; 3] = [1, 4, 8];

/// The tables are in a crate of their own. Each wraps `wrapped`, and the lowest supplies `called`.
fn back_end(supertraits: &str) -> String {
    let mut source = format!(
        "#![no_std]
        use device_overlay::*;
        #[inline(never)]
        pub fn opaque(x: f32) -> f32 {{ core::hint::black_box(x) }}
        #[overridable]
        pub trait Math{supertraits} {{
            fn wrapped(x: f32) -> f32 {{ x * x }}
            fn called(x: f32) -> f32;
        }}
        #[device_override(table = T0)]
        fn called(x: f32) -> f32 {{ opaque(Self::wrapped(x)) }}\n"
    );
    for table in 0..DEPTHS[2] {
        let shared = if table % 2 == 1 { ", shared" } else { "" };
        _ = writeln!(
            source,
            "#[overlay_table(Math{shared})] pub struct T{table};
            #[device_override(table = T{table})]
            fn wrapped(x: f32) -> f32 {{ Next::wrapped(x) / {table}.7 }}"
        );
    }
    source
}

fn caller(depth: usize, body: &str) -> String {
    let tables = Vec::from_iter((0..depth).rev().map(|table| format!("T{table}"))).join(", ");
    format!(
        "#![no_std]
        use back_end::*;
        #[device_overlay::overlay_stack(tables({tables}), implements(Math))]
        struct Device;
        #[unsafe(no_mangle)]
        pub fn kernel(x: f32) -> f32 {{ {body} }}"
    )
}

/// A generic device with a field, whose table lies over a family's. `extra` joins the interface.
fn device_with_fields(supertraits: &str, extra: &str) -> String {
    format!(
        "#![no_std]
        use device_overlay::*;
        #[overridable]
        pub trait Counter{supertraits} {{
            type Word;
            fn scale(&self, x: u32) -> u32 {{ x * x }}
            fn add(&mut self, x: Self::Word);
            fn finish(self) -> u32 {{ self.scale(3) }}
            {extra}
        }}
        #[overlay_table(Counter, shared)] pub struct Family;
        #[overlay_table(Counter)] pub struct Own;
        #[overlay_stack(tables(Own, Family))]
        pub struct Device<const N: u32>(pub u32);
        #[device_override(table = Family)]
        fn scale(&self, x: u32) -> u32 {{ Next::scale(self, x) / 7 }}
        #[overlay_stack]
        #[device_override(table = Own)]
        impl<const N: u32> Counter for Device<N> {{
            type Word = u32;
            fn scale(&self, x: u32) -> u32 {{ Next::scale(self, x) ^ self.0 }}
            fn add(&mut self, x: u32) {{ self.0 = self.scale(x) / N }}
        }}"
    )
}

/// Two crates, compiled with optimisation.
struct Crates(Scratch);

impl Crates {
    fn new(back_end: &str) -> Self {
        let crates = Crates(Scratch::new(""));
        crates.compile("back_end", back_end, &[]);
        crates
    }

    fn compile(&self, name: &str, source: &str, arguments: &[&str]) {
        let file = format!("{name}.rs");
        self.0.write(&file, source);
        let mut rustc = Compiler::get().rustc(&self.0.root, name);
        rustc.args([&file, "--edition=2024", "--crate-type=rlib", "-O"]);
        support::run(rustc.args(arguments)).expect(0);
    }

    fn assembly(&self, caller: &str) -> Vec<String> {
        let arguments = ["--emit=asm", "--extern=back_end=libback_end.rlib"];
        self.compile("caller", caller, &arguments);
        let text = fs::read_to_string(self.0.root.join("caller.s")).unwrap();
        // The name of the object file has a hash of the source.
        let lines = text.lines().filter(|line| !line.contains(".file"));
        lines.map(String::from).collect()
    }
}

#[test]
fn a_call_through_a_stack_is_a_direct_call() {
    // With a supertrait, calls take another route.
    for supertraits in ["", ": Send"] {
        let crates = Crates::new(&back_end(supertraits));
        let mut earlier = Vec::new();
        for depth in DEPTHS {
            let divisions: String = (0..depth).map(|table| format!(" / {table}.7")).collect();
            let direct = crates.assembly(&caller(depth, &format!("opaque(x * x{divisions})")));
            let stacked = crates.assembly(&caller(depth, "Device::called(x)"));
            assert_eq!(stacked, direct, "depth {depth}");
            assert!(
                direct.len() > earlier.len(),
                "each table should add instructions"
            );
            earlier = direct;
        }
    }
}

#[test]
fn so_is_a_call_with_a_receiver() {
    for (supertraits, extra) in [("", ""), (": Send", ""), (": Send", "fn generic<T>() {}")] {
        let crates = Crates::new(&device_with_fields(supertraits, extra));
        let assembly = |body: &str| {
            crates.assembly(&format!(
                "#![no_std]
                use back_end::*;
                #[unsafe(no_mangle)]
                pub fn kernel(mut device: Device<5>, x: u32) -> u32 {{ {body} }}"
            ))
        };
        let direct = assembly("(3 * 3 / 7) ^ ((x * x / 7 ^ device.0) / 5)");
        let stacked = assembly("device.add(x); device.finish()");
        assert_eq!(stacked, direct, "with `{supertraits}` and `{extra}`");
        assert_ne!(assembly("device.0"), direct);
    }
}
