//! The attributes in workspaces of several crates, built by Cargo.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{self, Scratch};

fn overlay() -> String {
    format!(
        "{:?}",
        Path::new(support::REPOSITORY).join("crates/device-overlay")
    )
}

fn package(name: &str, edition: u16, dependencies: &str) -> String {
    format!("[package]\nname = '{name}'\nedition = '{edition}'\n[dependencies]\n{dependencies}")
}

#[test]
fn renamed_and_re_exported_attributes() {
    let renamed = format!(
        "overlay = {{ package = 'device-overlay', path = {} }}",
        overlay()
    );
    let facade = package("facade", 2024, &renamed);
    let user = package("user", 2021, "facade.path = '../facade'");
    let workspace = Scratch::new(&format!(
        "//- facade/Cargo.toml\n{facade}
//- facade/src/lib.rs
pub use overlay::{{device_override, overlay_stack, overlay_table, overridable}};
#[overlay::overridable]
pub trait Math {{ fn f() -> u32 {{ 1 }} }}
#[macro_export]
macro_rules! add {{
    ($table:path, $n:literal) => {{
        #[$crate::device_override(table = $table, of = $crate::Math)]
        fn f() -> u32 {{ Next::f() + $n }}
    }};
}}
//- user/Cargo.toml\n{user}
//- user/src/main.rs
use facade::{{Math, overridable as interface}};
#[interface]
trait Index {{ fn g() -> u32; }}
#[facade::overridable]
trait Group {{ fn h() -> u32 {{ 3 }} }}
#[facade::overlay_table(Math, Index)]
struct Table;
facade::add!(Table, 10);
#[facade::device_override(table = Table)]
fn g() -> u32 {{ 2 }}
#[facade::overlay_stack(tables(Table), implements(Math, Index, Group))]
struct Device;
fn main() {{ print!(\"{{:?}}\", [Device::f(), Device::g(), Device::h()]); }}"
    ));
    assert_eq!(
        workspace.cargo(&["run", "--quiet"]).expect(0).stdout,
        "[11, 2, 3]"
    );
}

#[test]
fn two_versions_of_a_crate_have_different_tables() {
    let kernels = |folder: &str, version: &str| {
        format!(
            "//- {folder}/Cargo.toml
[package]\nname = 'kernels'\nversion = '{version}'\nedition = '2024'
[dependencies]\ndevice-overlay.path = {}
//- {folder}/src/lib.rs
#[device_overlay::overridable]
pub trait Math {{ fn f() -> u32 {{ 0 }} }}
#[device_overlay::overlay_table(Math, shared)]
pub struct Family;\n",
            overlay()
        )
    };
    let workspace = Scratch::new(&format!(
        "//- Cargo.toml
[workspace]\nresolver = '3'\nmembers = ['versions']\nexclude = ['one', 'two']
{}{}//- versions/Cargo.toml
old = {{ package = 'kernels', path = '../one' }}
new = {{ package = 'kernels', path = '../two' }}
//- versions/src/main.rs
use device_overlay::*;
#[device_override(table = old::Family, of = old::Math)]
fn f() -> u32 {{ 1 }}
#[device_override(table = new::Family, of = new::Math)]
fn f() -> u32 {{ 2 }}
#[overlay_stack(tables(old::Family, new::Family), implements(old::Math, new::Math))]
struct Device;
fn main() {{ print!(\"{{:?}}\", [<Device as old::Math>::f(), <Device as new::Math>::f()]); }}",
        kernels("one", "1.0.0"),
        kernels("two", "2.0.0"),
    ));
    assert_eq!(
        workspace.cargo(&["run", "--quiet"]).expect(0).stdout,
        "[1, 2]"
    );
}

#[test]
fn a_private_table_serves_a_stack_in_another_crate() {
    let workspace = Scratch::new(
        "//- vendor/src/lib.rs
use device_overlay::*;
#[overridable]
pub trait Math {
    fn f() -> u32;
    #[cfg(feature = \"a\")]
    fn only_with_a() -> u32;
}
#[overlay_table(Math)]
struct Private;
#[device_override(table = Private)]
fn f() -> u32 { helper() }
fn helper() -> u32 { 1 }
#[overlay_stack(tables(Private), implements(Math))]
pub struct Device;
//- extension/src/main.rs
use device_overlay::*;
use vendor::Math;
#[overlay_table(Math)]
struct Mine;
#[device_override(table = Mine)]
fn f() -> u32 { Next::f() + 10 }
#[overlay_stack(tables(Mine, vendor::Device), implements(Math))]
struct Extended;
fn main() { print!(\"{:?}\", [vendor::Device::f(), Extended::f()]); }",
    );
    // The feature is this crate's, so the interface still lacks `only_with_a`.
    let ran = workspace.cargo(&["run", "--quiet", "--features", "extension/a"]);
    assert_eq!(ran.expect(0).stdout, "[1, 11]");
}

#[test]
fn a_sealed_table_refuses_other_crates_in_the_words_of_the_linter() {
    let workspace = Scratch::new(
        "//- family/src/lib.rs
#[device_overlay::overridable]
pub trait Math { fn f() {} }
#[device_overlay::overlay_table(Math)]
pub struct Family;
//- intruder/src/lib.rs
#[device_overlay::device_override(table = family::Family, of = family::Math)]
fn f() {}",
    );
    let message = device_overlay_syntax::messages::sealed_table("Family");
    workspace
        .cargo(&["check"])
        .expect(101)
        .says(&message)
        .says("due to 1 previous error");
    workspace.lint(&[]).expect(1).says(&message);
}

const STRICT: &str = include_str!("strict/lib.rs");

#[test]
fn generated_code_raises_no_warning_and_stays_out_of_the_docs() {
    let dependency = format!("device-overlay.path = {}", overlay());
    let crates = [2021, 2024].map(|edition| {
        let name = format!("strict{edition}");
        let manifest = package(&name, edition, &dependency);
        format!("//- {name}/Cargo.toml\n{manifest}\n//- {name}/src/lib.rs\n{STRICT}")
    });
    let workspace = Scratch::new(&crates.concat());
    workspace.cargo(&["clippy", "--all-targets"]).expect(0);

    let pages = "all.html index.html struct.Device.html struct.Table.html trait.Config.html \
                 trait.Index.html trait.Math.html trait.Pow.html";
    workspace.cargo(&["doc", "--no-deps"]).expect(0);
    assert_eq!(clean_pages("strict2024"), pages);
    for (page, sentence) in [
        ("struct.Table.html", "One more than the root."),
        ("struct.Table.html", "For every type."),
        ("struct.Table.html", "For one type."),
        ("values/struct.Own.html", "Keeps only the last."),
        ("values/struct.Own.html", "Skips the first."),
    ] {
        let text = fs::read_to_string(docs("strict2024").join(page)).unwrap();
        assert!(text.contains(sentence), "{page} lacks: {sentence}");
        assert!(!text.contains("OverriddenOnce"), "in {page}");
    }
    workspace
        .cargo(&["doc", "--no-deps", "--document-private-items"])
        .expect(0);
    assert_eq!(clean_pages("strict2021"), pages);
}

fn docs(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("target/doc")
        .join(name)
}

/// The names of the pages for the root of a crate, none of which may show generated code.
fn clean_pages(name: &str) -> String {
    let mut pages = Vec::new();
    for entry in fs::read_dir(docs(name)).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.ends_with(".html") {
            let text = fs::read_to_string(entry.path()).unwrap();
            let hidden = ["__", "Project", "Implies"]
                .iter()
                .find_map(|word| text.find(word));
            assert_eq!(
                hidden.map(|at| &text[at.saturating_sub(200)..at + 50]),
                None,
                "in {name}"
            );
            pages.push(name);
        }
    }
    pages.sort();
    pages.join(" ")
}

#[test]
fn a_test_named_like_its_library_has_its_own_tables() {
    let workspace = Scratch::new(
        "//- twin/src/lib.rs
#[device_overlay::overridable]
pub trait Math { fn f() -> u32 { 0 } }
#[device_overlay::overlay_table(Math)]
pub struct Table;
#[device_overlay::device_override(table = Table)]
fn f() -> u32 { 1 }
//- twin/tests/twin.rs
use twin::Math;
#[device_overlay::overlay_table(Math)]
struct Table;
#[device_overlay::overlay_stack(tables(Table), implements(Math))]
struct Device;
#[test]
fn runs_the_base_body() { assert_eq!(Device::f(), 0); }",
    );
    workspace
        .cargo(&["test", "--test", "twin"])
        .expect(0)
        .says("1 passed");
}

#[test]
fn a_back_end_builds_and_is_documented_before_and_after_its_interfaces_grow() {
    let workspace = Scratch::new(
        "//- grown/src/lib.rs
pub trait Config { type Word; }
#[device_overlay::overridable]
pub trait Ops: Config {
    type Item<'a> where Self: 'a;
    fn first(&self, word: Self::Word) -> u32;
    fn second(&self) -> u32;
    #[cfg(feature = \"a\")]
    fn simple(&self) -> u32 { 0 }
    #[cfg(feature = \"a\")]
    const PROVIDED: u32 = 0;
}
#[device_overlay::overridable]
pub trait Queue {
    type Item<'a> where Self: 'a;
    fn third(&self) -> u32;
    #[cfg(feature = \"a\")]
    async fn generic<T>(&self) {}
}
//- unchanged/src/lib.rs
use device_overlay::*;
pub use grown::{Config, Ops, Queue};
#[overlay_table(Ops, Queue)]
pub struct Table;
#[overlay_stack(tables(Table))]
pub struct Device(u32);
impl Config for Device { type Word = u32; }
#[overlay_stack]
#[device_override(table = Table)]
impl Ops for Device {
    type Item<'a> = &'a u32;
    /// Adds the field.
    fn first(&self, word: Self::Word) -> u32 { word + self.0 }
}
#[device_override(table = Table)]
fn second(&self) -> u32 { 2 }
#[overlay_stack]
impl Queue for Device { type Item<'a> = &'a u32; }
#[device_override(table = Table)]
fn third(&self) -> u32 { 3 }",
    );
    workspace.cargo(&["check"]).expect(0);
    workspace
        .cargo(&["doc", "--no-deps", "--features", "grown/a"])
        .expect(0);
    workspace
        .cargo(&["check", "--features", "grown/a"])
        .expect(0);
    let page = fs::read_to_string(docs("unchanged").join("struct.Table.html")).unwrap();
    assert!(page.contains("Adds the field."));
}
