//! What the targets in `fuzz/` run on the parts that are not public.

use crate::expand::{Allowance, Macro, Rules, paste, seq};
use crate::syntax::{Role, declaration};
use crate::text::outline::{Surroundings, outline};
use crate::text::{Span, attributes, code};

/// The macro expander: rules, a line `---`, and a call. Its output is fed back to it.
/// The whole input also serves as the arguments of `paste!` and `seq!`.
pub fn expander(input: &str) {
    for expand in [paste, seq] {
        _ = expand(input, Span::whole(input), &mut Allowance(1 << 14));
    }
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
}

/// The outline and the attributes' grammar: every range that they give must be one of the text.
pub fn grammar(text: &str) {
    let outline = outline(text, code(text), Surroundings::Module);
    let mut errors = outline.errors;
    for item in outline.items {
        for attribute in attributes::outer(text, item.attributes) {
            errors.extend(attributes::Predicate::read(text, attribute.arguments).err());
            for (_, role) in Role::NAMES {
                match declaration(text, item.span, role, attribute.arguments) {
                    Ok(read) => errors.extend(read.refusals),
                    Err(error) => errors.push(error),
                }
            }
        }
    }
    for error in errors {
        std::hint::black_box(error.span.of(text));
    }
}
