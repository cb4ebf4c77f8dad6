//! Which collisions among dependencies are the workspace's to mend.

use crate::support::Scratch;

const GUEST: &str = "#[device_overlay::device_override(table = kernels::Shared, of = kernels::Math)] \
                     fn sqrt(x: f32) -> f32 { x }";

/// Only `app` and `tool` are members. `red`, `blue` and, under some features, `vendor` all collide.
fn workspace(dependencies: &str) -> Scratch {
    let scratch = Scratch::workspace(&[("app", dependencies), ("tool", "")]);
    let package = |name: &str, manifest: &str, source: &str| {
        let head = "[dependencies]\ndevice-overlay = '0.1'";
        scratch
            .package(
                &format!("outside/{name}"),
                "1.0.0",
                &format!("{head}\n{manifest}"),
            )
            .write(&format!("outside/{name}/src/lib.rs"), source);
    };
    package(
        "kernels",
        "",
        "#[device_overlay::overridable] pub trait Math { fn sqrt(x: f32) -> f32 { x } }
         #[device_overlay::overlay_table(Math, shared)] pub struct Shared;",
    );
    for name in ["red", "blue"] {
        package(name, "kernels.path = '../kernels'", GUEST);
    }
    package(
        "facade",
        "red = { path = '../red', optional = true }\nblue = { path = '../blue', optional = true }
         [features]\none = ['other']\nother = ['one', 'red', 'blue']",
        "",
    );
    package(
        "careless",
        "facade = { path = '../facade', features = ['red', 'blue'] }",
        "",
    );
    package(
        "relay",
        "facade.path = '../facade'\n[features]\nboth = ['facade/one']",
        "",
    );
    package(
        "vendor",
        "kernels.path = '../kernels'\n[features]\ndefault = ['std']\nstd = []\nfast = []",
        &format!("{GUEST} #[cfg(any(feature = \"fast\", not(feature = \"std\")))] {GUEST}"),
    );
    scratch
}

#[test]
fn a_collision_is_reported_if_the_workspace_chose_the_features() {
    let on = |name: &str, rest: &str| {
        format!("[dependencies.{name}]\npath = '../outside/{name}'\n{rest}\n")
    };
    for (dependencies, is_reported) in [
        (on("facade", ""), false),
        (on("facade", "features = ['red']"), false),
        (on("facade", "features = ['red', 'blue']"), true),
        (
            on(
                "facade",
                "[features]\na = ['facade/red']\nb = ['facade/blue']",
            ),
            true,
        ),
        (on("facade", "features = ['red']") + &on("blue", ""), true),
        (on("relay", ""), false),
        (on("relay", "features = ['both']"), true),
        (on("careless", ""), false),
        (on("vendor", ""), false),
        (on("vendor", "features = ['fast']"), true),
        (on("vendor", "default-features = false"), true),
        (
            on("vendor", "features = ['fast']").replace("[dep", "[dev-dep"),
            true,
        ),
        (
            on("facade", "features = ['red']").replace("[dep", "[target.'cfg(unix)'.dep")
                + &on("facade", "features = ['blue']")
                    .replace("[dep", "[target.'cfg(windows)'.dep"),
            false,
        ),
    ] {
        let scratch = workspace(&dependencies);
        let output = scratch.lint(&["--message-format", "short"]);
        assert_eq!(output.status == 1, is_reported, "{dependencies}{output:?}");
        output.says(if is_reported {
            "overwritten-override"
        } else {
            "no findings"
        });
        scratch.lint(&["-p", "tool"]).says("no findings");
    }
}
