//! The outline, held to `syn` on this repository's own source.

use crate::text::outline::{Surroundings, outline};
use crate::text::{self, Span};
use syn::spanned::Spanned;
use walkdir::WalkDir;

/// Set `OVERLAY_CORPUS` to a folder to compare on other code.
#[test]
fn items_end_where_syn_says() {
    let corpus = std::env::var("OVERLAY_CORPUS")
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/src").into());
    let (mut files, mut different) = (0, Vec::new());
    for entry in WalkDir::new(corpus).into_iter().flatten() {
        let is_rust = entry.path().extension().is_some_and(|it| it == "rs");
        let Some(text) = is_rust
            .then(|| std::fs::read_to_string(entry.path()).ok())
            .flatten()
        else {
            continue;
        };
        let text = text::code(&text).of(&text);
        let Ok(file) = syn::parse_str::<syn::File>(text) else {
            continue;
        };
        let expected: Vec<_> = file
            .items
            .iter()
            .map(|item| item.span().byte_range().end)
            .collect();
        let found = outline(text, Span::whole(text), Surroundings::Module);
        if !found.errors.is_empty()
            || !found
                .items
                .iter()
                .map(|item| item.span.end as usize)
                .eq(expected)
        {
            different.push((entry.into_path(), found.errors));
        }
        files += 1;
        proc_macro2::extra::invalidate_current_thread_spans();
    }
    println!("{files} files");
    assert!(files > 0 && different.is_empty(), "{different:#?}");
}

#[test]
fn braces_in_a_header_are_not_the_body() {
    let items = [
        "impl A for ! {}",
        "fn f() -> m! { u8 } {}",
        "fn f() -> ! {}",
        "struct S<const N: bool = { 1 > 2 }>;",
    ];
    let text = items.join("\n");
    let found = outline(&text, Span::whole(&text), Surroundings::Module).items;
    assert_eq!(
        Vec::from_iter(found.iter().map(|item| item.span.of(&text))),
        items
    );
}
