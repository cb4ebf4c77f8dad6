//! The macro expander: rules, a line `---`, and a call. Its output is fed back to it.
#![no_main]

use overlay_rust::expand::{Allowance, Macro, Rules};
use overlay_rust::text::Span;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((text, call)) = input.split_once("\n---\n") else {
        return;
    };
    let Some(rules) = Rules::read(text, Span::whole(text)) else {
        return;
    };
    let definition = Macro {
        rules: &rules,
        text,
        krate: 0,
        edition: 2024,
    };
    if let Ok(expansion) = definition.expand(call, Span::whole(call), &mut Allowance(1 << 14)) {
        _ = definition.expand(
            &expansion.text,
            Span::whole(&expansion.text),
            &mut Allowance(1 << 14),
        );
    }
});
