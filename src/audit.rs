//! The check as a call in the user's own tests.

use std::path::Path;

use crate::check::Request;
use crate::fix;
use crate::report::{self, Format, Report};
use crate::selector::Selector;
use overlay_lints::Level;

/// Checks the workspace that `path` is in, as `cargo overlay-lint -D warnings` does.
///
/// `path` is a folder or a manifest. Warnings count because a test that passes shows no output;
/// levels under `[workspace.metadata.overlay-lint]` and `allow(..)` in the source are honoured.
///
/// # Panics
///
/// If there is a finding, with all of them rendered as the command renders them, or if the
/// workspace cannot be read.
///
/// # Examples
///
/// ```
/// // The body of a `#[test]` in any member of the workspace:
/// cargo_overlay_lint::audit(env!("CARGO_MANIFEST_DIR"));
/// ```
#[track_caller]
pub fn audit(path: impl AsRef<Path>) {
    let request = Request {
        paths: vec![path.as_ref().to_owned()],
        ..Request::default()
    };
    let mut checked = match fix::check(&request, &[]) {
        Ok(checked) => checked,
        Err(error) => panic!(
            "overlay-lint could not run:\n{}",
            report::failure(&error, false)
        ),
    };
    let reports = checked.iter_mut().map(|it| {
        let (findings, it) = (std::mem::take(&mut it.findings), &it.workspace);
        let levels = it.levels(&[(Selector::Warnings, Level::Deny)], &[]);
        Report::new(it, findings, &levels, &it.root)
    });
    let reports: Vec<Report> = reports.collect();
    let text =
        report::render(&reports, Format::Human, false) + &report::summary(&reports, false, false);
    assert!(
        !reports.iter().any(Report::denies),
        "overlay-lint found problems:\n\n{text}"
    );
    eprint!("{text}");
}
