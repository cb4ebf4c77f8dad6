//! The outline and the attributes' grammar: every range that they give must be one of the text.
#![no_main]

use overlay_rust::crates::Role;
use overlay_rust::syntax::declaration;
use overlay_rust::text::outline::{Context, outline};
use overlay_rust::text::{attributes, code};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let outline = outline(text, code(text), Context::Module);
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
});
