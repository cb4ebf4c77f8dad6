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

#[test]
fn a_call_through_a_stack_is_a_direct_call() {
    let (compiler, scratch) = (Compiler::get(), Scratch::new(""));
    let compile = |name: &str, source: &str, arguments: &[&str]| {
        scratch.write(&format!("{name}.rs"), source);
        let mut rustc = compiler.rustc(&scratch.root, name);
        rustc.args([
            &format!("{name}.rs"),
            "--edition=2024",
            "--crate-type=rlib",
            "-O",
        ]);
        support::run(rustc.args(arguments)).expect(0);
    };
    let assembly = |source: &str| {
        compile(
            "caller",
            source,
            &["--emit=asm", "--extern=back_end=libback_end.rlib"],
        );
        let text = fs::read_to_string(scratch.root.join("caller.s")).unwrap();
        // The name of the object file has a hash of the source.
        Vec::from_iter(
            text.lines()
                .filter(|line| !line.contains(".file"))
                .map(String::from),
        )
    };
    // With a supertrait, calls take another route.
    for supertraits in ["", ": Send"] {
        compile("back_end", &back_end(supertraits), &[]);
        let mut earlier = Vec::new();
        for depth in DEPTHS {
            let divisions: String = (0..depth).map(|table| format!(" / {table}.7")).collect();
            let direct = assembly(&caller(depth, &format!("opaque(x * x{divisions})")));
            assert_eq!(
                assembly(&caller(depth, "Device::called(x)")),
                direct,
                "depth {depth}"
            );
            assert!(
                direct.len() > earlier.len(),
                "each table should add instructions"
            );
            earlier = direct;
        }
    }
}
