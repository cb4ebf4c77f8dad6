//! Holds the evaluator's built-in functions and its prelude to Julia. `values.txt` has a paragraph of
//! definitions, and then an expression on each line.

use crate::{installed_julia, julia_script, load, package, support};

#[test]
#[ignore = "needs Julia"]
fn each_expression_has_the_value_that_julia_gives_or_is_unknown() {
    let (definitions, expressions) = include_str!("values.txt").split_once("\n\n").unwrap();
    let expressions = Vec::from_iter(expressions.lines().filter(|it| !it.is_empty()));
    let calls = expressions.iter().enumerate();
    let calls = String::from_iter(calls.map(|(at, it)| format!("report({at}, {it})\n")));
    let program = |report| format!("report(at, x) = {report}\n{definitions}\n{calls}");
    let scratch = package(&program(
        "@eval @overlay table f(::Val{$(QuoteNode(Symbol(at, '=', x)))}) = 1",
    ));
    scratch.write("print.jl", program("println(x)"));
    let script = scratch.root.join("print.jl");
    let julia = support::run(&mut julia_script(script.to_str().unwrap())).expect(0);
    let answers = Vec::from_iter(julia.stdout.lines());
    assert_eq!(answers.len(), expressions.len());

    // A value that differs by build has an override for each, and one of those has to be Julia's.
    let model = load(&[scratch.root.join("P")], installed_julia());
    let mut values = vec![Vec::new(); expressions.len()];
    for made in model.overrides.values() {
        let text = made.domain.text.trim_start_matches("(::Val{:");
        let (at, value) = text.trim_end_matches("})").split_once('=').unwrap();
        values[at.parse::<usize>().unwrap()].push(value);
    }
    let (mut wrong, mut unknown) = (String::new(), Vec::new());
    for ((expression, answer), values) in expressions.iter().zip(answers).zip(values) {
        if values.is_empty() {
            unknown.push(expression);
        } else if !values.contains(&answer) {
            wrong += &format!("{expression} is {answer}, not {values:?}\n");
        }
    }
    println!(
        "{} of {} are unknown: {unknown:?}",
        unknown.len(),
        expressions.len()
    );
    assert!(wrong.is_empty(), "{wrong}");
    assert!(3 * unknown.len() < expressions.len());
}
