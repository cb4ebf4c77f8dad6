//! The list of lints. A row gives a lint its name, default level, code and page.

use crate::{Context, Finding};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Allow,
    Warn,
    Deny,
}

macro_rules! registry {
    ($($lint:ident $name:literal $level:ident $module:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Lint {
            $($lint,)*
        }

        impl Lint {
            pub const ALL: &[Lint] = &[$(Lint::$lint,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Lint::$lint => $name,)*
                }
            }

            pub fn default_level(self) -> Level {
                match self {
                    $(Lint::$lint => Level::$level,)*
                }
            }

            /// Its documentation, in Markdown.
            pub fn page(self) -> &'static str {
                match self {
                    $(Lint::$lint => include_str!(concat!("../", $name, ".md")),)*
                }
            }

            pub(crate) fn check(self, cx: &Context) -> Vec<Finding> {
                match self {
                    $(Lint::$lint => crate::$module::check(cx),)*
                }
            }
        }
    };
}

// Lints run in this order. `unused-allow` stays last, since it asks what the others silenced.
registry! {
    OverwrittenOverride "overwritten-override" Deny overwritten_override,
    OverwrittenMethod "overwritten-method" Deny overwritten_method,
    AmbiguousOverride "ambiguous-override" Warn ambiguous_override,
    HiddenOverride "hidden-override" Warn hidden_override,
    PartlyHiddenOverride "partly-hidden-override" Allow partly_hidden_override,
    ShadowedExtension "shadowed-extension" Warn shadowed_extension,
    DeadOverride "dead-override" Deny dead_override,
    SignatureMismatch "signature-mismatch" Deny signature_mismatch,
    MissingOverride "missing-override" Deny missing_override,
    RecursiveOverride "recursive-override" Deny recursive_override,
    BypassedStack "bypassed-stack" Warn bypassed_stack,
    SharedStatic "shared-static" Warn shared_static,
    ForeignTable "foreign-table" Warn foreign_table,
    UnreachableOverride "unreachable-override" Warn unreachable_override,
    UnsupportedType "unsupported-type" Deny unsupported_type,
    InvalidDeclaration "invalid-declaration" Deny invalid_declaration,
    UncheckedOverride "unchecked-override" Warn unchecked_override,
    UnusedAllow "unused-allow" Warn unused_allow,
}

impl Lint {
    /// Takes a name with `-` or with `_`.
    pub fn from_name(name: &str) -> Option<Lint> {
        let name = name.replace('_', "-");
        Lint::ALL.iter().copied().find(|lint| lint.name() == name)
    }
}
