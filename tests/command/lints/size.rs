//! Shapes on which work could grow faster than the input, or recursion overflow the stack.

use overlay_lints::Lint;
use overlay_model::{Callee, Cond, Layer, TableId, work};

use super::builder::{Builder, instance, on_device};

const MANY: usize = 16_000;

/// Exponents of growth, with room for a logarithm.
const LINEAR: f64 = 1.15;
const QUADRATIC: f64 = 2.15;

fn layers(tables: impl IntoIterator<Item = TableId>) -> Vec<Layer> {
    let cond = Cond::ALWAYS;
    tables
        .into_iter()
        .map(|table| Layer { table, cond })
        .collect()
}

/// Lints the model that `build` makes at `size` and at an eighth of it, and compares the steps that
/// each took. `build` returns the number of findings to expect.
#[track_caller]
fn assert_grows(
    lint: Lint,
    exponent: f64,
    size: usize,
    build: impl Fn(&mut Builder, usize) -> usize,
) {
    let [small, large] = [size / 8, size].map(|size| {
        let mut built = Builder::new();
        let expected = build(&mut built, size);
        let before = work::done();
        let findings = overlay_lints::run(&built.model, |_| true);
        assert_eq!(findings.len(), expected);
        assert!(findings.iter().all(|it| it.lint == lint));
        (work::done() - before) as f64
    });
    assert!(small >= (size / 8) as f64, "the work is not counted");
    let measured = (large / small).log(8.0);
    assert!(
        measured <= exponent,
        "{small} and {large} steps: n^{measured:.2}"
    );
}

#[test]
fn many_stacks_on_two_large_tables() {
    assert_grows(Lint::HiddenOverride, LINEAR, MANY, |it, size| {
        let shared = [it.table(), it.table()];
        for index in 0..size {
            let function = it.function(None);
            it.add(shared[index % 2], function, instance(None), Cond::ALWAYS);
            let own = it.table();
            it.add(own, function, instance(None), Cond::ALWAYS);
            it.stack(layers([own, shared[0], shared[1]]), vec![instance(Some(0))]);
        }
        size
    });
}

#[test]
fn one_function_in_many_tables() {
    assert_grows(Lint::HiddenOverride, LINEAR, MANY, |it, size| {
        let function = it.function(None);
        let tables = Vec::from_iter((0..size).map(|_| it.table()));
        for &table in &tables {
            it.add(table, function, instance(None), Cond::ALWAYS);
            it.stack(layers([table]), vec![instance(Some(0))]);
        }
        it.stack(layers(tables), vec![instance(Some(0))]);
        1
    });
}

#[test]
fn many_instances_of_one_function() {
    assert_grows(Lint::ShadowedExtension, LINEAR, MANY, |it, size| {
        let (function, high, low) = (it.function(None), it.table(), it.table());
        it.add(high, function, instance(None), Cond::ALWAYS);
        let instances = Vec::from_iter((0..size).map(|number| instance(Some(number))));
        for instance in &instances {
            it.add(low, function, instance.clone(), Cond::ALWAYS);
        }
        it.stack(layers([high, low]), instances);
        size
    });
}

#[test]
fn many_overrides_in_one_slot() {
    assert_grows(Lint::OverwrittenOverride, LINEAR, MANY, |it, size| {
        let (function, table) = (it.function(None), it.table());
        for _ in 0..size {
            let cond = it.model.builds.new_switch().on();
            it.add(table, function, instance(None), cond);
        }
        1
    });
}

#[test]
fn a_long_chain_of_calls_that_ends_in_the_type() {
    assert_grows(Lint::UnsupportedType, LINEAR, MANY, |it, size| {
        let mut body = it.body();
        it.use_f64(body, Cond::ALWAYS);
        for _ in 0..size {
            let helper = it.body();
            it.function(Some(helper));
            it.call(helper, Callee::Plain(body), Cond::ALWAYS, true);
            body = helper;
        }
        it.stack(Vec::new(), vec![instance(Some(0))]);
        size
    });
}

#[test]
fn one_long_cycle() {
    assert_grows(Lint::RecursiveOverride, LINEAR, MANY, |it, size| {
        let bodies = Vec::from_iter((0..size).map(|_| it.body()));
        for (index, &body) in bodies.iter().enumerate() {
            let function = it.function(Some(body));
            it.call(
                bodies[(index + 1) % size],
                on_device(function),
                Cond::ALWAYS,
                true,
            );
        }
        it.stack(Vec::new(), vec![instance(Some(0))]);
        1
    });
}

#[test]
fn many_stacks_that_each_have_a_fault_of_their_own() {
    assert_grows(Lint::UnsupportedType, LINEAR, MANY, |it, size| {
        for _ in 0..size {
            let (base, table) = (it.body(), it.table());
            let function = it.function(Some(base));
            let id = it.add(table, function, instance(None), Cond::ALWAYS);
            it.use_f64(it.model.overrides[id].body, Cond::ALWAYS);
            it.stack(layers([table]), vec![instance(Some(0))]);
        }
        size
    });
}

/// Each finding's condition names every table above it, so the output itself is quadratic.
#[test]
fn tables_that_each_override_one_function_under_a_feature() {
    assert_grows(Lint::HiddenOverride, QUADRATIC, 400, |it, size| {
        let function = it.function(None);
        let tables = Vec::from_iter((0..size).map(|_| it.table()));
        for &table in &tables {
            let feature = it.model.builds.new_switch().on();
            it.add(table, function, instance(None), feature);
        }
        let base = it.table();
        it.add(base, function, instance(None), Cond::ALWAYS);
        it.stack(
            layers(tables.into_iter().chain([base])),
            vec![instance(Some(0))],
        );
        4 * size - 6
    });
}

/// Each override is under a feature of its own and calls the next two. With `is_broken`, those that
/// close the ring are in no build that has those at its start.
fn ring(it: &mut Builder, size: usize, is_broken: bool) {
    let table = it.table();
    let functions = Vec::from_iter((0..size).map(|_| {
        let base = it.body();
        it.function(Some(base))
    }));
    let side = it.model.builds.new_switch().on();
    for (index, &function) in functions.iter().enumerate() {
        let builds = &it.model.builds;
        let cond = match builds.new_switch().on() {
            feature if is_broken && index < 2 => builds.and(feature, side),
            feature if is_broken && index >= size - 2 => builds.and(feature, !side),
            feature => feature,
        };
        let id = it.add(table, function, instance(None), cond);
        for callee in [1, 2].map(|step| functions[(index + step) % size]) {
            it.call(it.model.overrides[id].body, on_device(callee), cond, true);
        }
    }
    it.stack(layers([table]), vec![instance(Some(0))]);
}

#[test]
fn a_ring_of_overrides_under_features() {
    assert_grows(Lint::RecursiveOverride, QUADRATIC, 480, |it, size| {
        ring(it, size, false);
        2
    });
}

#[test]
fn a_ring_that_no_build_closes() {
    assert_grows(Lint::RecursiveOverride, QUADRATIC, 480, |it, size| {
        ring(it, size, true);
        0
    });
}
