//! Macros from packages that do not depend on `device-overlay`.

use std::fs;
use std::path::Path;

use crate::harness::{Found, check_after};
use crate::support::{Scratch, command, markup, run};

const PROCEDURAL: &str = "[lib]\nproc-macro = true";

/// Like `check`, with a registry. Each of its packages has a name, the end of its manifest, and its
/// `src/lib.rs`, which may be followed by other files in markup.
#[track_caller]
fn check_with(registry: &[(&str, &str, &str)], workspace: &str) -> Vec<Found> {
    check_after(workspace, |root| {
        let config = "source.crates-io.replace-with = 'own'\nsource.own.directory = '.registry'";
        write(&root.join(".cargo/config.toml"), config);
        for (name, manifest, code) in registry {
            let dir = root.join(".registry").join(name);
            write(&dir.join(".cargo-checksum.json"), r#"{"files":{}}"#);
            write_package(&dir, name, manifest, code);
        }
    })
}

fn write_package(dir: &Path, name: &str, manifest: &str, code: &str) {
    let head = format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2024'");
    write(
        &dir.join("Cargo.toml"),
        &format!("{head}\n[dependencies]\n{manifest}"),
    );
    for (path, text) in markup::files(&format!("//- src/lib.rs\n{code}")) {
        write(&dir.join(path), &text);
    }
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

const NEGATED: &str = "#[macro_export] macro_rules! negated { ($name:ident) => {
    #[device_overlay::device_override(table = kernels::Family, of = kernels::Math)]
    fn $name(x: f32) -> f32 { -x }
} }";

#[test]
fn a_macro_that_writes_an_override_is_expanded_by_any_route() {
    let facade = "pub use shorthand::negated as flipped;
        #[doc(hidden)] pub use shorthand as inner;
        #[macro_export] macro_rules! call { ($m:path, $name:ident) => { $m!($name); } }
        #[macro_export] macro_rules! cosine { () => { $crate::call!($crate::inner::negated, cos); } }
        macro_rules! define { ($name:ident) => { #[macro_export] macro_rules! $name { () => { $crate::flipped!(tan); } } } }
        define!(tangent);";
    check_with(
        &[
            ("shorthand", "[lib]\nname = 'short'", NEGATED),
            (
                "facade",
                "shorthand = { package = 'shorthand', version = '1' }",
                facade,
            ),
        ],
        "mod direct; mod renamed; mod handed; mod made;
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Family)] fn sin(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Family)] fn cos(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Family)] fn tan(x: f32) -> f32 { x } //~ overwritten
//- app/src/direct.rs
short::negated!(sqrt); //~ overwritten
//- app/src/renamed.rs
facade::flipped!(sin); //~ overwritten
//- app/src/handed.rs
facade::cosine!(); //~ overwritten
//- app/src/made.rs
facade::tangent!(); //~ overwritten
//- app/Cargo.toml
shorthand = '1'
facade = '1'",
    );
}

#[test]
fn a_macro_may_include_a_file_or_call_its_callers_macro() {
    let helpers = r#"#[macro_export] macro_rules! bring { ($file:literal) => { include!($file); } }
        #[macro_export] macro_rules! built { () => { include!(concat!(env!("OUT_DIR"), "/a.rs")); } }
        #[macro_export] macro_rules! roots { () => { one!(sqrt); } }"#;
    check_with(
        &[("helpers", "", helpers)],
        r#"
macro_rules! one { ($name:ident) => { #[device_override(table = Family)] fn $name(x: f32) -> f32 { x } } }
mod first; mod second; mod third;
//- app/src/first.rs
helpers::bring!("part.in");
//- app/src/part.in
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
//- app/src/second.rs
use kernels::*;
helpers::roots!(); //~ overwritten
//- app/src/third.rs
helpers::built!(); //~ unchecked
//- app/Cargo.toml
helpers = '1'"#,
    );
}

#[test]
fn a_procedural_macro_is_judged_by_all_that_it_is_built_from() {
    let with_text = r#"#[proc_macro] pub fn roots(_: TokenStream) -> TokenStream { include_str!("a.txt").parse().unwrap() }
//- src/a.txt
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }"#;
    let by_library = "#[proc_macro_derive(Kernel)] pub fn derive(_: TokenStream) -> TokenStream { templates::code() }
        #[proc_macro_attribute] pub fn kernel(_: TokenStream, it: TokenStream) -> TokenStream { it }";
    let harmless = r#"//! Goes well with `#[device_override]`.
        #![doc = include_str!("../README.md")]
        #[proc_macro] pub fn roots(it: TokenStream) -> TokenStream { quote!(#[inline] #it) }
        #[proc_macro_derive(Plain, attributes(plain))] pub fn plain(it: TokenStream) -> TokenStream { it }
//- README.md
#[device_override(table = Family)]
//- tests/with_overrides.rs
const CASE: &str = "device_override";"#;
    let found = check_with(
        &[
            ("text", PROCEDURAL, with_text),
            (
                "templates",
                "",
                "pub fn code() -> TokenStream { quote!(#[overlay_table(Math)] struct T;) }",
            ),
            (
                "library",
                &format!("templates = '1'\n{PROCEDURAL}"),
                by_library,
            ),
            (
                "facade",
                "library = '1'",
                "pub use library::{Kernel as Device, kernel};",
            ),
            ("harmless", PROCEDURAL, harmless),
        ],
        "mod quiet;
text::roots!(); //~ unchecked
text::roots!();
#[derive(Clone, facade::Device)] struct Derived; //~ unchecked
#[cfg_attr(feature = \"a\", facade::kernel)] fn attributed() {} //~ unchecked
//- app/src/quiet.rs
harmless::roots!();
#[derive(harmless::Plain)] #[plain] struct Plain;
//- app/Cargo.toml
text = '1'
facade = '1'
harmless = '1'",
    );
    assert_eq!(found.len(), 3);
    assert!(
        found[0]
            .text
            .contains("`text/src/a.txt` has `device_override`"),
        "{}",
        found[0].text
    );
}

#[test]
fn a_procedural_macro_may_call_the_macro_that_it_is_given() {
    let apply = "#[proc_macro_attribute] pub fn apply(name: TokenStream, it: TokenStream) -> TokenStream { quote!(#name!(#it)) }
        #[proc_macro] pub fn call(name: TokenStream) -> TokenStream { quote!(#name!()) }";
    check_with(
        &[("apply", PROCEDURAL, apply)],
        "use kernels::*;
#[overridable] trait Index { fn lane() -> u32; }
#[overlay_table(Index)] struct Gpu;
#[overlay_stack(tables(Gpu), implements(Index))] struct Device;
macro_rules! on_gpu { ($($item:item)*) => { $(#[device_override(table = Gpu)] $item)* } }
#[apply::apply(on_gpu)] fn lane() -> u32 { 3 } //~ unchecked
apply::call!(on_gpu); //~ unchecked
//- app/Cargo.toml
apply = '1'",
    );
}

#[test]
fn a_name_that_a_macro_may_define_is_not_denied() {
    let aliases =
        "#[macro_export] macro_rules! imports { () => { use kernels::Family as Imported; } }";
    let opaque = "#[proc_macro] pub fn names(it: TokenStream) -> TokenStream { it }";
    check_with(
        &[("aliases", "", aliases), ("opaque", PROCEDURAL, opaque)],
        "use kernels::*;
aliases::imports!();
#[device_override(table = Imported)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Misspelt)] fn sin(x: f32) -> f32 { x } //~ invalid
mod unsure {
    use kernels::*;
    opaque::names!();
    #[device_override(table = Unseen)] fn sin(x: f32) -> f32 { x } //~ unchecked
    #[device_override(table = Unseen)] fn cos(x: f32) -> f32 { x }
}
//- app/Cargo.toml
aliases = '1'
opaque = '1'",
    );
}

#[test]
fn a_procedural_macro_may_read_the_file_that_it_is_given() {
    let loader = "#[proc_macro] pub fn load(name: TokenStream) -> TokenStream { read(name) }";
    let found = check_with(
        &[("loader", PROCEDURAL, loader)],
        r#"
loader::load!(Family, "templates/roots.in"); //~ unchecked
loader::load!("templates/plain.in");
const SHOWN: &str = include_str!("../templates/roots.in");
//- app/templates/roots.in
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
//- app/templates/plain.in
fn plain() {}
//- app/Cargo.toml
loader = '1'"#,
    );
    assert_eq!(found.len(), 1);
}

#[test]
fn only_an_allow_that_the_workspace_wrote_can_be_unused() {
    let allowing = NEGATED
        .replace("($name:ident)", "($name:ident $($lint:ident)?)")
        .replace(
            "kernels::Math",
            "kernels::Math, allow(hidden_override, $($lint)?)",
        );
    check_with(
        &[("shorthand", "", &allowing)],
        "shorthand::negated!(sqrt);
shorthand::negated!(sin shared_static); //~ unused
//- app/Cargo.toml
shorthand = '1'",
    );
}

#[test]
fn a_dependencys_guard_rules_builds_out() {
    let guarded = r#"#[cfg(all(feature = "x", feature = "y"))] compile_error!("choose one");"#;
    let features = "[features]\nx = []\ny = []\nz = []";
    check_guard(&[("driver", features, guarded)]);
    let forwarding = "sys = '1'\n[features]\nx = ['w']\nw = ['sys/x']\ny = ['sys/y']\nz = []";
    check_guard(&[("sys", features, guarded), ("driver", forwarding, "")]);
}

#[test]
fn a_guard_may_take_its_features_from_the_modules_round_it() {
    let (x, y) = (r#"#[cfg(feature = "x")]"#, r#"#[cfg(feature = "y")]"#);
    for guarded in [
        format!("{x} mod m {{ {y} compile_error!(\"\"); }}"),
        format!("{x} mod m {{ fn f() {{}} {y} compile_error!(\"\"); }}"),
        format!("{x} mod m;\n//- src/m.rs\n{y} compile_error!(\"\");"),
        format!("{x} {y} mod m;\n//- src/m.rs\ncompile_error!(\"\");"),
    ] {
        check_guard(&[("driver", "[features]\nx = []\ny = []\nz = []", &guarded)]);
    }
}

#[test]
fn a_guard_may_get_its_features_from_optional_dependencies() {
    let guarded = r#"#[cfg(all(feature = "x", feature = "y"))] compile_error!("choose one");"#;
    let driver = "left = { version = '1', optional = true }
        right = { version = '1', optional = true }
        [features]\nx = ['dep:left']\ny = ['dep:right']\nz = []";
    check_guard(&[
        ("sys", "[features]\nx = []\ny = []", guarded),
        ("left", "sys = { version = '1', features = ['x'] }", ""),
        ("right", "sys = { version = '1', features = ['y'] }", ""),
        ("driver", driver, ""),
    ]);
}

/// Among `packages`, a guard keeps the features `x` and `y` of `driver` apart.
fn check_guard(packages: &[(&str, &str, &str)]) {
    check_with(
        packages,
        r#"
use kernels::*;
#[cfg(feature = "x")] #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
#[cfg(feature = "y")] #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
#[cfg(feature = "x")] #[device_override(table = Family)] fn sin(x: f32) -> f32 { x } //~ overwritten
#[cfg(feature = "z")] #[device_override(table = Family)] fn sin(x: f32) -> f32 { x } //~ overwritten
//- app/Cargo.toml
[package]
name = 'app'
edition = '2024'
[dependencies]
kernels.path = '../kernels'
driver = '1'
[features]
x = ['driver/x']
y = ['driver/y']
z = ['driver/z']"#,
    );
}

#[test]
fn an_exported_macro_may_share_its_name_with_an_imported_module() {
    let logging = format!("pub use base::negated; {NEGATED}");
    check_with(
        &[
            ("base", "", "pub mod negated {}"),
            ("logging", "base = '1'", &logging),
        ],
        "logging::negated!(sqrt); //~ overwritten
logging::negated!(sqrt); //~ overwritten
//- app/Cargo.toml
logging = '1'",
    );
}

#[test]
fn pasted_and_numbered_names() {
    let found = check_with(
        &[("paste", PROCEDURAL, ""), ("pastey", PROCEDURAL, ""), ("seq-macro", PROCEDURAL, "")],
        "use kernels::*;
#[overridable] pub trait Lanes { fn sin_f32(); fn cos_f32(); fn id0(); fn id1(); fn last(); }
#[overlay_table(Lanes)] pub struct Gpu;
macro_rules! native { ($($name:ident)*) => { paste::paste! { $(
    #[device_override(table = Gpu)] fn [<$name:lower _f32>]() {}
)* } } }
native!( //~ overwritten
    COS
    SIN);
#[device_override(table = Gpu)] fn sin_f32() {} //~ overwritten
seq_macro::seq!(N in 0..2 { #[device_override(table = Gpu)] fn id~N() {} }); //~ overwritten
#[device_override(table = Gpu)] fn id1() {} //~ overwritten
macro_rules! make_last { () => { #[kernels::device_override(table = crate::Gpu, of = crate::Lanes)] fn last() {} } }
make_last!(); //~ overwritten
mod called;
//- app/src/called.rs
macro_rules! make { ($name:ident) => { pastey::paste!([<make_ $name>]!();); } }
make!(last); //~ overwritten
//- app/Cargo.toml
paste = '1'
pastey = '1'
seq-macro = '1'",
    );
    let sine = found.iter().find(|it| it.text.contains("sin_f32")).unwrap();
    assert_eq!(sine.names, ["SIN"]);
}

/// A workspace with one override, and a git dependency with this source.
struct WithGit {
    scratch: Scratch,
}

impl WithGit {
    fn new(dependency: &str, app: &str) -> WithGit {
        let scratch = Scratch::new(&format!(
            "//- kernels/src/lib.rs
#[device_overlay::overridable] pub trait Math {{ fn sqrt(x: f32) -> f32 {{ x }} }}
#[device_overlay::overlay_table(Math, shared)] pub struct Family;
#[device_overlay::device_override(table = Family)] fn sqrt(x: f32) -> f32 {{ x }}
//- app/src/lib.rs\nuse kernels::Math;\n{app}"
        ));
        let url = scratch.path(".remote");
        scratch.append(
            "app/Cargo.toml",
            &format!("remote.git = 'file://{}'", url.display()),
        );
        let it = WithGit { scratch };
        it.publish(dependency);
        it
    }

    fn publish(&self, code: &str) {
        write_package(&self.scratch.path(".remote"), "remote", "", code);
        (self.scratch).sh("cd .remote; git init -q; git add -A; git commit -qm state");
    }

    /// The lints that are reported.
    fn lint(&self, arguments: &[&str]) -> Vec<String> {
        let mut command = command(&self.scratch.root);
        command
            .env("CARGO_HOME", self.scratch.path(".home"))
            .env("OVERLAY_LINT_CACHE", self.scratch.path(".cache"))
            .env_remove("CARGO_NET_OFFLINE")
            .args(["--message-format", "json"]);
        let findings = run(command.args(arguments)).findings();
        (findings
            .iter()
            .map(|it| it.split(' ').next().unwrap().to_owned()))
        .collect()
    }

    /// Leaves the lock file as all that is known of the dependency.
    fn lose_dependency(&self) {
        let commit = self.scratch.sh("git -C .remote rev-parse HEAD");
        let url = self.scratch.path(".remote");
        let lock = format!(
            "version = 4
[[package]]\nname = 'app'\nversion = '0.1.0'\ndependencies = ['device-overlay', 'kernels', 'remote']
[[package]]\nname = 'kernels'\nversion = '0.1.0'\ndependencies = ['device-overlay']
[[package]]\nname = 'device-overlay'\nversion = '0.1.0'
[[package]]\nname = 'remote'\nversion = '1.0.0'\nsource = 'git+file://{}#{}'",
            url.display(),
            commit.trim()
        );
        self.scratch
            .write("Cargo.lock", lock)
            .sh("rm -rf .home .cache");
    }
}

#[test]
fn an_absent_package_matters_only_through_its_macros() {
    let it = WithGit::new(NEGATED, "#[derive(Clone)] pub struct Plain(remote::Type);");
    it.lose_dependency();
    assert_eq!(it.lint(&["--offline"]), [""; 0]);
    for uses in [
        "remote::negated!(sqrt);",
        "use remote::*; #[derive(Anything)] struct Derived;",
        "fn body() { use remote::attribute as renamed; #[renamed] fn inner() {} }",
        "macro_rules! wrapper { () => { remote::negated!(sqrt); } } wrapper!();",
        "macro_rules! call { ($m:path) => { $m!(sqrt); } } call!(remote::negated);",
    ] {
        it.scratch.write("app/src/lib.rs", uses);
        assert_eq!(it.lint(&["--offline"]), ["unchecked-override"], "{uses}");
    }
    let manifest = it.scratch.read("Cargo.toml");
    (it.scratch).append(
        "Cargo.toml",
        "[workspace.metadata.overlay-lint]\ntrusted = ['remote']",
    );
    assert_eq!(it.lint(&["--offline"]), [""; 0]);
    it.scratch.write("Cargo.toml", manifest);
    assert_eq!(it.lint(&[]), ["overwritten-override"]);
}

#[test]
fn the_cache_changes_no_verdict() {
    let it = WithGit::new(
        "#[macro_export] macro_rules! negated { ($name:ident) => {} }",
        "remote::negated!(sqrt);",
    );
    it.lose_dependency();
    assert_eq!(it.lint(&[]), [""; 0]);
    it.publish(NEGATED);
    it.scratch.sh("mv .cache .kept");
    it.lose_dependency();
    it.scratch.sh("mv .kept .cache");
    for damage in [
        "true",
        "true",
        "for f in .cache/macros/*; do sed 's/negated/negates/g' $f > edited; mv edited $f; done",
    ] {
        it.scratch.sh(damage);
        assert_eq!(it.lint(&[]), ["overwritten-override"], "{damage}");
    }
}
