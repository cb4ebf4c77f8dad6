//! Shapes on which a quadratic loop would not finish and recursion would overflow the stack.

use overlay_lints::Lint;
use overlay_model::{Callee, Cond, Layer, TableId};

use super::builder::{Builder, instance, on_device};

const MANY: usize = 20_000;

fn layers(tables: impl IntoIterator<Item = TableId>) -> Vec<Layer> {
    let cond = Cond::ALWAYS;
    tables
        .into_iter()
        .map(|table| Layer { table, cond })
        .collect()
}

#[track_caller]
fn assert_findings(built: &Builder, lint: Lint, number: usize) {
    let findings = overlay_lints::run(&built.model, |_| true);
    assert_eq!(findings.len(), number);
    assert!(findings.iter().all(|it| it.lint == lint));
}

#[test]
fn many_stacks_on_two_large_tables() {
    let mut it = Builder::new();
    let shared = [it.table(), it.table()];
    for index in 0..MANY {
        let function = it.function(None);
        it.add(shared[index % 2], function, instance(None), Cond::ALWAYS);
        let own = it.table();
        it.add(own, function, instance(None), Cond::ALWAYS);
        it.stack(layers([own, shared[0], shared[1]]), vec![instance(Some(0))]);
    }
    assert_findings(&it, Lint::HiddenOverride, MANY);
}

#[test]
fn one_function_in_many_tables() {
    let mut it = Builder::new();
    let function = it.function(None);
    let tables = Vec::from_iter((0..MANY).map(|_| it.table()));
    for &table in &tables {
        it.add(table, function, instance(None), Cond::ALWAYS);
        it.stack(layers([table]), vec![instance(Some(0))]);
    }
    it.stack(layers(tables), vec![instance(Some(0))]);
    assert_findings(&it, Lint::HiddenOverride, 1);
}

#[test]
fn many_instances_of_one_function() {
    let mut it = Builder::new();
    let (function, high, low) = (it.function(None), it.table(), it.table());
    it.add(high, function, instance(None), Cond::ALWAYS);
    let instances = Vec::from_iter((0..MANY).map(|number| instance(Some(number))));
    for instance in &instances {
        it.add(low, function, instance.clone(), Cond::ALWAYS);
    }
    it.stack(layers([high, low]), instances);
    assert_findings(&it, Lint::ShadowedExtension, MANY);
}

#[test]
fn many_overrides_in_one_slot() {
    let mut it = Builder::new();
    let (function, table) = (it.function(None), it.table());
    for _ in 0..MANY {
        let cond = it.model.builds.new_switch().on();
        it.add(table, function, instance(None), cond);
    }
    assert_findings(&it, Lint::OverwrittenOverride, 1);
}

#[test]
fn a_long_chain_of_calls_that_ends_in_the_type() {
    let mut it = Builder::new();
    let mut body = it.body();
    it.use_f64(body, Cond::ALWAYS);
    for _ in 0..MANY {
        let helper = it.body();
        it.function(Some(helper));
        it.call(helper, Callee::Plain(body), Cond::ALWAYS, true);
        body = helper;
    }
    it.stack(Vec::new(), vec![instance(Some(0))]);
    assert_findings(&it, Lint::UnsupportedType, MANY);
}

#[test]
fn one_long_cycle() {
    let mut it = Builder::new();
    let bodies = Vec::from_iter((0..MANY).map(|_| it.body()));
    for (index, &body) in bodies.iter().enumerate() {
        let function = it.function(Some(body));
        it.call(
            bodies[(index + 1) % MANY],
            on_device(function),
            Cond::ALWAYS,
            true,
        );
    }
    it.stack(Vec::new(), vec![instance(Some(0))]);
    assert_findings(&it, Lint::RecursiveOverride, 1);
}

#[test]
fn many_stacks_that_each_have_a_fault_of_their_own() {
    let mut it = Builder::new();
    for _ in 0..MANY {
        let (base, table) = (it.body(), it.table());
        let function = it.function(Some(base));
        let id = it.add(table, function, instance(None), Cond::ALWAYS);
        it.use_f64(it.model.overrides[id].body, Cond::ALWAYS);
        it.stack(layers([table]), vec![instance(Some(0))]);
    }
    assert_findings(&it, Lint::UnsupportedType, MANY);
}
