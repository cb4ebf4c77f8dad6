//! The lints' names and default levels.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Allow,
    Warn,
    Deny,
}

macro_rules! lints {
    ($($lint:ident $name:literal $level:ident,)*) => {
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
        }
    };
}

lints! {
    OverwrittenOverride "overwritten-override" Deny,
    HiddenOverride "hidden-override" Warn,
    ShadowedExtension "shadowed-extension" Warn,
    DeadOverride "dead-override" Deny,
    SignatureMismatch "signature-mismatch" Deny,
    MissingOverride "missing-override" Deny,
    RecursiveOverride "recursive-override" Deny,
    ForeignTable "foreign-table" Warn,
    UnreachableOverride "unreachable-override" Warn,
    UnsupportedType "unsupported-type" Deny,
    InvalidDeclaration "invalid-declaration" Deny,
    UncheckedOverride "unchecked-override" Warn,
    UnusedAllow "unused-allow" Warn,
}

impl Lint {
    /// Takes a name with `-` or with `_`.
    pub fn from_name(name: &str) -> Option<Lint> {
        let name = name.replace('_', "-");
        Lint::ALL.iter().copied().find(|lint| lint.name() == name)
    }
}
