//! The mistakes of a port that compile: calls that name a device, statics, and forgotten tables.

use crate::harness::{check, lint_after};

/// The lints that an override of `mean` with this body raises. `Host` has no table, and `Device`
/// has that override and one of `sum`.
fn lints(body: &str) -> Vec<&'static str> {
    let workspace = format!(
        "use kernels::*;
        #[overridable] pub trait Ops {{
            fn sum(&self) {{}} fn mean(&self) {{}} fn min(&self) {{}} fn norm(&self) {{ self.sum() }}
            fn spread(&self) {{ self.mean() }}
        }}
        #[overlay_table(Ops)] pub struct Gpu;
        #[overlay_stack(implements(Ops))] #[derive(Default)] pub struct Host;
        #[overlay_stack(tables(Gpu), implements(Ops))] pub struct Device;
        #[device_override(table = Gpu)] fn sum(&self) {{}}
        #[device_override(table = Gpu)] fn mean(&self) {{ {body} }}
        type Best = Host;
        static HOST: Host = Host;
        static OUTSIDE: Cell = Cell::new();
        impl Host {{ fn total(&self) {{ self.sum() }} unsafe fn assume() -> Self {{ Host }} fn new() -> u8 {{ 0 }} }}
        fn host() -> &'static Best {{ &HOST }}
        fn old_sum() {{ far::relay() }}
        mod far {{ use super::*; pub fn relay() {{ Host.sum() }} }}
        fn old_mean() {{ Device.mean() }}
        fn sum_on<D: Ops>(device: &D) {{ device.sum() }}
        fn mean_on(device: &impl Ops) {{ device.mean() }}
        fn portable() {{}}
        struct Pair; impl Pair {{ fn total(&self) {{ self.add() }} fn add(&self) {{ old_sum() }} }}
        fn cell() -> &'static Cell {{ &OUTSIDE }}
        fn fresh() -> Cell {{ Cell::new() }}
        fn once(key: u8, make: impl Fn()) {{ static M: Cell = Cell::new(); M.lock().entry(key).or_insert_with(make); }}
        fn once_on<D: Ops>(device: &D) {{ OUTSIDE.get_or_init(|| device.sum()); }}
        fn width<D>() {{ OUTSIDE.get_or_init(size_of::<D>); }}
        fn fill(cell: &Cell, make: impl Fn()) {{ cell.get_or_init(make); }}
        fn append(log: &Cell, value: ()) {{ log.lock().push(value) }}
        struct Kernel<T, D>(T, D); impl<D: Ops, T> Kernel<T, D> {{ fn run() {{ D::sum(todo()) }} }}
        const SUM: fn(&Host) = Host::sum;
        const PORTABLE: fn() = portable;
        const ENDLESS: fn() = ENDLESS;
        trait Real {{ fn summed(self); fn abs(self); }}
        impl Real for f32 {{ fn summed(self) {{ old_sum() }} fn abs(self) {{ old_sum() }} }}
        mod shut {{ trait Real {{ fn unseen(self); }} impl Real for f32 {{ fn unseen(self) {{ super::old_sum() }} }} }}
        fn note(value: ()) {{ OUTSIDE.lock().push(value) }}"
    );
    let found = lint_after(&workspace, |_| {}).unwrap();
    found.iter().map(|it| it.lint.name()).collect()
}

#[track_caller]
fn assert_lints(expected: &[&str], bodies: &[&str]) {
    for body in bodies {
        assert_eq!(lints(body), expected, "{body}");
    }
}

#[test]
fn ways_to_bypass_a_stack() {
    let bodies = [
        "Host::sum(&Host)",
        "<Best as Ops>::sum(&Host)",
        "Ops::sum(&Host)",
        "HOST.sum()",
        "let host = Host::default(); if rare() { host.sum() }",
        "Host.total()",
        "let pair: Pair = todo(); pair.total()",
        "host().sum()",
        "let token = unsafe { Host::assume() }; token.sum()",
        "old_sum()",
        "let _ = [Host].iter().map(Host::sum);",
        "sum_on(&Host)",
        "Kernel::<u8, Host>::run()",
        "SUM(&Host)",
        "let x: f32 = todo(); x.summed()",
        "let x: f32 = todo(); let y = 2.0 * x; (x * x + y).summed()",
        "sum_on::<Host>(todo!())",
        "#[cfg(unix)] old_sum();",
        // Both stacks run the base `norm`, which calls `sum`.
        "Host.norm()",
    ];
    assert_lints(&["bypassed-stack"], &bodies);
}

#[test]
fn the_same_overrides_in_another_order_are_other_bodies() {
    for (order, mark) in [("B, A", "//~ bypassed"), ("A, B", "")] {
        check(&format!(
            "use kernels::*;
            #[overlay_table(Math)] pub struct A;
            #[overlay_table(Math)] pub struct B;
            #[overlay_table(Math)] pub struct Top;
            #[device_override(table = A)] fn sqrt(x: f32) -> f32 {{ Next::sqrt(x) + 1.0 }}
            #[device_override(table = B)] fn sqrt(x: f32) -> f32 {{ Next::sqrt(x) * 2.0 }}
            #[device_override(table = Top)] fn sin(x: f32) -> f32 {{ Host::sqrt(x) }} {mark}
            #[overlay_stack(tables(A, B), implements(Math))] pub struct Host;
            #[overlay_stack(tables(Top, {order}), implements(Math))] pub struct Device;"
        ));
    }
}

#[test]
fn calls_that_bypass_nothing() {
    let bodies = [
        "self.sum(); sum_on(self); portable()",
        "Host.mean(); mean_on(&Host)",
        "Host.min()",
        "Kernel::<Host, Self>::run()",
        "PORTABLE(); ENDLESS()",
        "let x: f32 = todo(); x.abs(); x.unseen(); (x * other()).summed()",
        "let x: f32 = todo(); let x = x.wrapped(); x.summed()",
        "let x: f64 = todo(); x.summed()",
        "Host::new().sum()",
        "Host.spread()",
        "Device.sum()",
        "let HOST = 1; HOST.sum()",
        "#[cfg(any())] old_sum();",
    ];
    assert_lints(&[], &bodies);
}

#[test]
fn ways_to_recurse() {
    let bodies = [
        "self.mean()",
        "(*self).mean()",
        "Ops::mean(self)",
        "let this = self; this.mean()",
        "if rare() { self.mean() } else { self.mean() }",
        "self.spread()",
        "Device.mean()",
        "old_mean()",
        "mean_on(self)",
        "mean_on(&Device)",
    ];
    assert_lints(&["recursive-override"], &bodies);
    let bodies = [
        "(**self).mean()",
        "self.inner.mean()",
        "if rare() { old_mean() }",
    ];
    assert_lints(&[], &bodies);
}

#[test]
fn recursion_across_devices_and_what_only_looks_like_it() {
    check(
        "use kernels::*;
        #[overlay_table(Math)] pub struct A; #[overlay_table(Math)] pub struct B;
        #[overlay_stack(tables(A), implements(Math))] pub struct First;
        #[overlay_stack(tables(B), implements(Math))] pub struct Second;
        #[device_override(table = A)] fn sqrt(x: f32) -> f32 { Second::sqrt(x) } //~ recursive
        #[device_override(table = B)] fn sqrt(x: f32) -> f32 { First::sqrt(x) }
        impl First { fn sin(x: f32) -> f32 { x } }
        #[device_override(table = A)] impl Math for First { fn sin(x: f32) -> f32 { Self::sin(x) } }
        #[overlay_table(Math)] pub struct Log;
        #[overlay_stack(tables(Log))] pub struct Logged<D>(D);
        #[overlay_stack] #[device_override(table = Log)]
        impl<D: Math> Math for Logged<D> { fn sqrt(x: f32) -> f32 { D::sqrt(x) } }
        #[overridable] pub trait Size { fn count(&self) -> usize; }
        #[overlay_table(Size)] pub struct Walked;
        #[overlay_stack(tables(Walked), implements(Size))] #[derive(Clone, Copy)] pub struct Lanes;
        impl Iterator for Lanes { type Item = u8; fn next(&mut self) -> Option<u8> { None } }
        #[device_override(table = Walked)]
        impl Size for Lanes { fn count(&self) -> usize { let copy: Lanes = *self; copy.count() } }
        #[overridable] pub trait Timer { async fn tick() { spawn(Self::tick()) } }
        #[overlay_stack(implements(Timer))] pub struct Clock;",
    );
}

#[test]
fn a_base_body_is_allowed_its_bypass_on_the_stack() {
    let workspace = |allow: &str, mark: &str| {
        format!(
            "//- core/src/lib.rs
            use kernels::*;
            pub fn sqrt(x: f32) -> f32 {{ Host::sqrt(x) }}
            #[overridable] pub trait Norm: Math {{ fn hypot(x: f32) -> f32 {{ sqrt(x) }} }} {mark}
            #[overlay_stack(implements(Math, Norm))] pub struct Host;
            #[overlay_table(Math)] pub struct Gpu;
            #[cfg(unix)] #[device_override(table = Gpu)] fn sqrt(x: f32) -> f32 {{ Next::sqrt(x) }}
            #[overlay_stack(tables(Gpu), implements(Math, Norm), {allow})] pub struct Device;"
        )
    };
    check(&workspace("", "//~ bypassed"));
    check(&workspace("allow(bypassed_stack)", ""));
}

#[test]
fn a_named_device_computes_on_this_one() {
    check(
        "use kernels::*;
        #[overlay_table(Math)] pub struct Wide; #[overlay_table(Math)] pub struct Own;
        #[overlay_stack(tables(Wide), implements(Math))] pub struct Host;
        #[overlay_stack(tables(Own), implements(Math), lacks(f64))] pub struct Device; //~ unsupported
        #[device_override(table = Own)] fn sqrt(x: f32) -> f32 { Host::sqrt(x) }
        #[device_override(table = Wide)] fn sqrt(x: f32) -> f32 { (x as f64) as f32 }",
    );
}

#[test]
fn ways_to_share_a_static() {
    let bodies = [
        "static F: Cell = Cell::new(); F.get_or_init(|| Next::mean)(self)",
        "static F: Cell = Cell::new(); let chosen = Self::sum; F.set(chosen);",
        "static N: Cell = Cell::new(); N.store(self.sum(), Relaxed);",
        "static mut N: u8 = 0; INIT.call_once(|| unsafe { N = self.sum() });",
        "static M: Cell = Cell::new(); *M.lock().unwrap() = Some(Next::mean(self));",
        "static M: Cell = Cell::new(); let mut memo = M.lock().unwrap(); memo.insert(1, self.sum());",
        "static M: Cell = Cell::new(); M.lock().unwrap().entry(1).or_insert_with(size_of::<Self>);",
        "thread_local!(static N: Cell = Cell::new()); N.with(|it| it.set(self.sum()));",
        "static F: Once = Once::new(); *F.call_once(|| self.sum())",
        "OUTSIDE.get_or_init(|| self.sum());",
        "if OUTSIDE.get().is_none() { OUTSIDE.set(self.sum()); }",
        "let mut memo = OUTSIDE.lock(); if let Some(it) = memo.first() { return it } memo.push(self.sum());",
        "let mut list = Vec::new(); list.push(self.sum()); OUTSIDE.get_or_init(|| list);",
        "let mut list = [0]; list[0] += self.sum(); OUTSIDE.get_or_init(|| list);",
        r#"let sum = self.sum(); OUTSIDE.get_or_init(|| format!("{sum:?}"));"#,
        "if let Some(it) = OUTSIDE.read().get(1) { return it } OUTSIDE.write().insert(1, self.sum());",
        "if OUTSIDE.with(Cell::get) { OUTSIDE.set(self.sum()) }",
        "cell().get_or_init(|| self.sum());",
        "once(1, || self.sum())",
        "once_on(self)",
        "OnceLock::get_or_init(&OUTSIDE, || self.sum());",
        "fill(&OUTSIDE, || self.sum())",
        "static F: Cell = Cell::new(); append(&F, self.sum())",
        "width::<Self>()",
    ];
    assert_lints(&["shared-static"], &bodies);
}

#[test]
fn the_parameters_of_a_device_differ_as_it_does() {
    check(
        "use kernels::*;
        #[overlay_table(Math)] pub struct Own;
        #[overlay_stack(tables(Own))] pub struct Cached<B>(B);
        #[overlay_stack] #[device_override(table = Own)] impl<B: Math> Math for Cached<B> {
            fn sqrt(x: f32) -> f32 { static F: Cell = Cell::new(); F.get_or_init(|| B::sqrt)(x) } //~ shared
        }
        #[device_override(table = Family, allow(foreign_table))] impl<D> Pow<u8> for D {
            fn pow(x: u8) -> u8 { static F: Cell = Cell::new(); *F.get_or_init(size_of::<D>) } //~ shared
        }",
    );
}

#[test]
fn other_statics_are_fine() {
    let bodies = [
        "static CALLS: Cell = Cell::new(); CALLS.fetch_add(1, Relaxed); Next::mean(self)",
        "static TABLE: Cell = Cell::new(); TABLE.get_or_init(portable).get(self.sum());",
        "static TABLE: [u8; 2] = [1, 2]; let mut copy = TABLE; copy[0] = self.sum();",
        "static LIST: Cell = Cell::new(); let mut copy = LIST.clone(); copy.push(self.sum());",
        "static M: Cell = Cell::new(); M.lock().unwrap().insert(TypeId::of::<Self>(), self.sum());",
        "static M: Cell = Cell::new(); let id = TypeId::of::<Self>(); M.lock().unwrap().entry(id).or_insert(self.sum());",
        "let cell = Cell::new(); cell.get_or_init(|| self.sum());",
        "OUTSIDE.store(self.sum(), Relaxed);",
        "let mut log = OUTSIDE.lock().unwrap(); log.push(self.sum());",
        "OUTSIDE.lock().push(1); OUTSIDE.lock().push(self.sum());",
        "OUTSIDE.with(|log| log.borrow_mut().push(self.sum()));",
        "fresh().get_or_init(|| self.sum());",
        "AtomicU8::store(&OUTSIDE, self.sum(), Relaxed);",
        "let cell = Cell::new(); fill(&cell, || self.sum()); fill(&fresh(), || self.sum())",
        "fill(&OUTSIDE, portable); append(&OUTSIDE, self.sum())",
        "once(1, portable); once(self.sum(), || self.sum()); width::<u8>(); note(self.sum())",
    ];
    assert_lints(&[], &bodies);
    check(
        "use kernels::*;
        #[overlay_table(Math)] pub struct Own;
        #[overlay_stack(tables(Own), implements(Math))] pub struct Only;
        #[device_override(table = Own)] impl Math for Only {
            fn sqrt(x: f32) -> f32 { static F: Cell = Cell::new(); F.get_or_init(|| Next::sqrt)(x) }
        }",
    );
}

#[test]
fn a_table_that_no_stack_has() {
    check(
        "// with stacks
        use kernels::*;
        macro_rules! fill { ($table:path) => { #[device_override(table = $table)] fn sqrt(x: f32) -> f32 { x } } }
        #[overlay_table(Math)] pub struct Public;
        fill!(Public);
        #[overlay_table(Math)] pub(crate) struct Private;
        fill!(Private); //~ unreachable
        mod closed { #[kernels::overlay_table(kernels::Math)] pub struct Shut; #[kernels::overlay_table(kernels::Math)] pub struct Out; }
        pub use closed::Out;
        fill!(closed::Shut); //~ unreachable
        fill!(Out);
        #[overlay_table(Math)] struct Kept;
        #[device_override(table = Kept, allow(unreachable_override))] fn sin(x: f32) -> f32 { x }
        #[cfg(test)] #[overlay_stack(implements(Math))] struct Probe;
        #[overlay_stack(implements(Pow<f32>))] pub struct Unrelated;
//- gpu/src/lib.rs
        use kernels::*;
        #[overlay_table(Math)] pub struct Forgotten;
        #[device_override(table = Forgotten)] fn sqrt(x: f32) -> f32 { x } //~ unreachable
        #[device_override(table = Forgotten)] fn sin(x: f32) -> f32 { x }
        #[overlay_table(Math)] pub struct Lent;
        #[device_override(table = Lent)] fn sqrt(x: f32) -> f32 { x }
        #[overlay_stack(implements(Math))] pub struct Device;
//- user/src/main.rs
        use kernels::*;
        #[overlay_stack(tables(gpu::Lent))] struct Device;
        #[overlay_table(Pow)] pub struct InProgram;
        #[device_override(table = InProgram, of = Pow<u8>)] fn pow(x: u8) -> u8 { x } //~ unreachable",
    );
}
