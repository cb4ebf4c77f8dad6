//! The words for what was not read: the subject gives the message, and the cause the label and help.

use overlay_model::{Cause, Subject, Unread, words};

use crate::Context;

pub(super) fn message(it: &Unread) -> String {
    match &it.subject {
        Subject::File(name) if it.cause == Cause::IncludeCycle => {
            format!("`{name}` was not read again")
        }
        Subject::File(name) => format!("`{name}` was not checked"),
        Subject::PartOfFile => "this file does not parse, so it was not checked in full".into(),
        Subject::PartOfExpansion => {
            "what this macro expands to does not parse, so it was not checked in full".into()
        }
        Subject::Folder(name) => format!("the folder `{name}` was not searched"),
        Subject::Dependency(name) => format!("`{name}` may hold overrides, and could not be read"),
        Subject::Include if it.cause == Cause::Generated => {
            "a file that only a build can name was not checked".into()
        }
        Subject::Include => "could not tell which file this includes".into(),
        Subject::MacroCall(name) => {
            format!("`{name}` may declare overrides, and could not be expanded")
        }
        Subject::Call(name) => {
            format!("this call of `{name}` may define overrides, and could not be followed")
        }
        Subject::Wrapped(name) => format!("`#[{name}]` may rewrite the declarations under it"),
        Subject::PossibleModule(name) => format!("`{name}` has overrides, and was not checked"),
        Subject::Remainder => match &it.cause {
            Cause::Limit(limit) => format!("reading stopped at {limit}"),
            Cause::IncludeCycle => "this file includes itself".into(),
            _ => "this was not followed to its end".into(),
        },
        Subject::Condition => "a build condition could not be read".into(),
        Subject::Path(path) => format!("`{path}` could not be resolved"),
        Subject::Callee(path) => format!("`{path}` was not checked for `f64`"),
        Subject::Loop => "could not tell what this loop runs over".into(),
        Subject::Table(name) => format!("could not tell which table `{name}` is here"),
        Subject::Signature(Some(part)) => {
            format!("could not evaluate `{part}` in this override's signature")
        }
        Subject::Signature(None) => {
            "could not evaluate what is interpolated into this override".into()
        }
        Subject::Stack => "could not tell which tables this stack has".into(),
        Subject::Reachability => "could not tell whether loading the package gets here".into(),
        Subject::Method(name) => format!("could not tell whether `{name}` overwrites a method"),
        Subject::Target(name) => format!("could not tell whether `{name}` overrides anything"),
    }
}

pub(super) fn label(it: &Unread) -> String {
    match (&it.cause, &it.subject) {
        (_, Subject::PossibleModule(_)) => {
            "this macro may make it a module, and could not be expanded".into()
        }
        (Cause::Syntax(text) | Cause::Io(text) | Cause::Unasked(text), _) => text.clone(),
        (Cause::MacroFailed(text) | Cause::Inconclusive(text), _) => text.clone(),
        (Cause::NoSuchFile, _) => "there is no such file".into(),
        (Cause::IncludeCycle, _) => "the file leads back to itself".into(),
        (Cause::Generated, _) | (Cause::Computed, Subject::Include) => {
            "it may hold overrides".into()
        }
        (Cause::ProceduralMacro, _) => "only a build can expand this macro".into(),
        (Cause::WritesWord { word, file, .. }, _) => {
            format!("only a build can expand this macro, and `{file}` has `{word}` as text")
        }
        (Cause::MacroNotFound, _) => "the macro's definition was not found".into(),
        (Cause::Absent { packages, detail }, _) => {
            let which = if packages.len() > 1 { "one of " } else { "" };
            let packages = words::list(&Vec::from_iter(packages.iter().map(String::as_str)));
            match detail {
                Some(detail) => format!("{which}{packages} could not be read: {detail}"),
                None => format!("the source of {which}{packages} is not at hand"),
            }
        }
        (Cause::Computed, Subject::Loop) => "the overrides and files in it are not checked".into(),
        (Cause::Computed, _) => "this is not checked".into(),
        (Cause::OtherUnread, _) => "it may be declared in text that could not be read".into(),
        (Cause::NotFollowed, _) => "this may define overrides".into(),
        (Cause::Limit(_), Subject::Remainder) => "the rest of this is not checked".into(),
        (Cause::Limit(limit), _) => format!("it is past {limit}"),
    }
}

pub(super) fn help(cx: &Context, it: &Unread) -> Option<&'static str> {
    Some(match (&it.cause, &it.subject) {
        (Cause::Absent { .. }, _) => cx.say(
            "run `cargo fetch`; or, for a package with no overrides, list it under `trusted` in \
             `[workspace.metadata.overlay-lint]`",
            "run `Pkg.instantiate()`, or add the package's folder to the paths, as an extension's \
             trigger needs; or list it under `trusted` in `[overlay-lint]` of Project.toml",
        ),
        (Cause::Unasked(_), _) => "put `julia` on the PATH, or name it in `OVERLAY_LINT_JULIA`",
        (Cause::Generated, _) => {
            "keep overrides out of generated files, or write them with `macro_rules!`; if it has \
             none, add `allow(unchecked_override)` to a stack of this crate"
        }
        (_, Subject::Wrapped(_)) => "put it after the attribute of device-overlay",
        (
            Cause::ProceduralMacro | Cause::WritesWord { .. } | Cause::MacroFailed(_),
            Subject::MacroCall(_),
        ) => cx.say(
            "if it declares none, list it under `trusted` in `[workspace.metadata.overlay-lint]`",
            "if it declares none, list it under `trusted` in `[overlay-lint]` of Project.toml",
        ),
        (Cause::Computed, Subject::Table(_)) => {
            "if a wrapper macro uses its caller's table, define or import that table in this module"
        }
        (Cause::Computed, _) => "build it from constants, or allow this lint here",
        (Cause::NotFollowed, _) => {
            "only top-level code, and the functions and macros that it calls, are followed"
        }
        _ => return None,
    })
}
