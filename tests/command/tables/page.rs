//! `--format html` in a real browser. These need Chromium, so they run only with `--ignored`.

use super::browser::Browser;
use super::{DEVICES, large};
use crate::support::Scratch;
use crate::workspace;

const CURRENT: &str = "[aria-selected=true]";

fn open(scratch: &Scratch) -> Browser {
    let page = scratch
        .lint(&["tables", "--format", "html"])
        .expect(0)
        .stdout;
    Browser::open(&scratch.write("tables.html", page).path("tables.html"))
}

/// The rows' titles, which are drawn in several parts.
fn names(page: &mut Browser) -> Vec<String> {
    let titles = page.texts("[role=rowheader]").into_iter();
    titles.map(|it| it.replace(' ', "")).collect()
}

#[track_caller]
fn assert_asked_for_nothing_and_did_not_fail(browser: &Browser) {
    let requests = browser.said("Network.requestWillBeSent");
    let addresses = requests
        .iter()
        .map(|it| it["request"]["url"].as_str().unwrap());
    let others = addresses.filter(|it| !it.contains("/tables.html") && !it.starts_with("data:"));
    assert_eq!(Vec::from_iter(others), [""; 0]);
    for kind in ["Runtime.exceptionThrown", "Log.entryAdded"] {
        assert!(browser.said(kind).is_empty(), "{:?}", browser.said(kind));
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_draws_the_stacks_and_filters_the_matrix() {
    let scratch = workspace(DEVICES);
    let mut page = open(&scratch);
    assert_eq!(page.texts(".slab b"), ["New", "Spirv", "Old", "base"]);
    assert_eq!(
        page.texts("[role=columnheader]"),
        ["Function", "After", "Before"]
    );
    assert_eq!(names(&mut page).len(), 6);
    for (filter, expected) in [
        ("hidden", &["Math::sqrt"][..]),
        ("missing", &["Index::lane"]),
        (
            "differences",
            &["Index::lane", "Math::sqrt", "Pow::pow<f32>", "Pow::pow<u8>"],
        ),
    ] {
        page.click(&format!("[data-filter={filter}]"));
        assert_eq!(names(&mut page), expected);
    }
    page.search("POW u*");
    assert_eq!(names(&mut page), ["Pow::pow<u8>"]);
    assert_eq!(
        page.value("location.hash"),
        "#search=POW+u*&show=differences"
    );
    page.value("location.hash = ''");
    page.click("button.slab");
    assert_eq!(names(&mut page), ["Math::sqrt", "Pow::pow<u8>"]);
    page.click("#cell-0-1");
    assert_eq!(
        page.texts(".step .place"),
        ["gpu/src/lib.rs:8", "gpu/src/lib.rs:5"]
    );
    page.click("#chooser summary");
    page.click("#devices input");
    assert_eq!(page.texts("[role=columnheader]"), ["Function", "Before"]);
    assert_asked_for_nothing_and_did_not_fail(&page);
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_works_by_keyboard_and_in_both_schemes() {
    let scratch = workspace(DEVICES);
    let mut page = open(&scratch);
    page.search("math");
    for key in ["Enter", "End", "Enter"] {
        page.press(key);
    }
    assert_eq!(page.texts("#chain h3")[..2], ["If gpu/a", "If not gpu/a"]);
    page.press("ArrowRight");
    assert_eq!(page.texts(".step .verb"), ["Runs", "Hides"]);
    page.press("Escape");
    assert_eq!(page.value("document.getElementById('detail').hidden"), true);
    page.press("ArrowUp");
    assert_eq!(page.texts(CURRENT), ["Spirv → base"]);

    page.search("*");
    for key in ["Tab", "Tab", "Enter"] {
        page.press(key);
    }
    assert_eq!(
        page.texts("#filters [aria-pressed=true]"),
        ["Differences 4"]
    );

    let background = "getComputedStyle(document.body).backgroundColor";
    let [light, dark] = ["light", "dark"].map(|scheme| {
        page.prefer(scheme);
        page.value(background)
    });
    assert_ne!(light, dark);
    page.click("#theme");
    assert_eq!(page.value(background), light);
    page.resize(400, 700);
    assert_eq!(page.value("document.documentElement.scrollWidth"), 400);
    assert_asked_for_nothing_and_did_not_fail(&page);
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_draws_only_the_rows_in_view_however_many_there_are() {
    let scratch = Scratch::new(&large(3000, 4));
    let mut page = open(&scratch);
    let elements = "document.querySelectorAll('*').length";
    assert!(page.value(elements).as_u64().unwrap() < 1000);
    page.search("f");
    page.press("Enter");
    page.press("End");
    assert_eq!(names(&mut page).last().unwrap(), "Ops::f2999");
    let current = format!("document.querySelector('{CURRENT}').getBoundingClientRect().bottom");
    assert!(page.value(&current).as_f64().unwrap() < 800.0);
    assert!(page.value(elements).as_u64().unwrap() < 1000);
    page.search("f1234");
    assert_eq!(names(&mut page), ["Ops::f1234"]);
}

#[test]
#[ignore = "needs Chromium"]
fn users_text_is_shown_as_text() {
    let markup = "</script><img src=x onerror=document.title=1><!-- {{script}} &amp; \u{202e}";
    let scratch = workspace(&format!(
        "//- gpu/src/lib.rs\nuse kernels::*;\n#[path = \"<b>&.rs\"] mod odd;\n\
         #[overlay_table(Math)] pub struct Ω;\n\
         #[overlay_stack(tables(Ω), implements(Math))] pub struct Device;\n\
         //- gpu/src/<b>&.rs\nuse super::*;\n\
         #[cfg(key = \"<i>\")] #[device_override(table = Ω)] fn cos(x: f32) -> f32 {{ x }} // {markup}"
    ));
    let mut page = open(&scratch);
    page.click("#cell-0-0");
    assert_eq!(page.texts("#chain h3")[0], "If key=\"<i>\"");
    assert_eq!(page.texts(".step .place")[0], "gpu/src/<b>&.rs:2");
    let source = &page.texts(".step pre")[0];
    assert!(
        source.ends_with(&markup.replace('\u{202e}', "\\u{202e}")),
        "{source}"
    );
    assert!(page.texts("img, i").is_empty());
    assert_asked_for_nothing_and_did_not_fail(&page);
}

#[test]
#[ignore = "needs Chromium"]
fn devices_that_share_a_table_stand_together_on_one_slab() {
    let scratch = workspace(
        "//- cpu/src/lib.rs
use kernels::*;
#[overlay_table(Math)] pub struct Wide;
#[overlay_table(Math)] pub struct Arm;
#[overlay_table(Math)] pub struct Narrow;
#[cfg(unix)] #[overlay_stack(tables(Wide, Narrow), implements(Math))] pub struct Avx;
#[overlay_stack(tables(Arm), implements(Math))] pub struct Neon;
#[overlay_stack(tables(Narrow), implements(Math))] pub struct Sse;",
    );
    let mut page = open(&scratch);
    assert_eq!(page.texts(".device"), ["Neon", "Avx if unix", "Sse"]);
    assert_eq!(page.texts(".slab b"), ["Arm", "Wide", "Narrow", "base"]);
}

#[test]
#[ignore = "needs Chromium"]
fn differences_leave_out_a_lone_table_and_a_cell_shows_that_a_body_may_be_missing() {
    let scratch = workspace(
        "//- cpu/src/lib.rs
use kernels::*;
#[overlay_table(Math, Index)] pub struct Both;
#[overlay_table(Math)] pub struct Lone;
#[cfg(unix)] #[device_override(table = Both)] fn lane() -> u32 { 0 }
#[device_override(table = Lone)] fn sqrt(x: f32) -> f32 { x }
#[overlay_stack(tables(Both), implements(Math, Index))] pub struct Avx;
#[overlay_stack(tables(Both), implements(Math, Index))] pub struct Sse;",
    );
    let mut page = open(&scratch);
    assert_eq!(page.texts("#cell-0-0"), ["Both missing"]);
    assert_eq!(page.texts("[data-filter=differences]"), ["Differences 0"]);
    assert_eq!(page.value("unquoted('Base.:(==)(::T)')"), "Base.==(::T)");
    assert_eq!(page.value("unquoted('Base.:(::T)')"), "Base.:(::T)");
}
