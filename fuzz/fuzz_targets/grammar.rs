#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| overlay_rust::fuzzing::grammar(text));
