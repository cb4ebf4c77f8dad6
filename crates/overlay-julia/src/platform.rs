//! Base's names for types that depend on the platform, such as in their size or sign.

use overlay_model::Cond;

use crate::conditions::Conditions;
use crate::term::{Outside, Term};

/// A set of the ways in which a platform can differ from 64-bit x86 Linux.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Platform(u8);

const NARROW: u8 = 1;
const WINDOWS: u8 = 2;
const UNSIGNED_CHAR: u8 = 4;

/// The differences that change a name, its type without any of them, and its type with one.
fn alias(name: &Outside) -> Option<(u8, &'static str, &'static str)> {
    Some(match name.in_base()? {
        "Int" | "Cssize_t" | "Cptrdiff_t" => (NARROW, "Int64", "Int32"),
        "UInt" | "Csize_t" => (NARROW, "UInt64", "UInt32"),
        "Clong" => (NARROW | WINDOWS, "Int64", "Int32"),
        "Culong" => (NARROW | WINDOWS, "UInt64", "UInt32"),
        "Cwchar_t" => (WINDOWS, "Int32", "UInt16"),
        "OS_HANDLE" => (WINDOWS, "RawFD", "Libc.WindowsRawSocket"),
        "Cchar" => (UNSIGNED_CHAR, "Int8", "UInt8"),
        _ => return None,
    })
}

impl Platform {
    /// Adds the differences that change the meaning of `term`.
    pub fn bearing_on(mut self, term: &Term) -> Platform {
        term.visit(&mut |it| {
            if let Term::Outside(name) = it {
                self = self.bearing_on_name(name);
            }
        });
        self
    }

    pub fn bearing_on_name(self, name: &Outside) -> Platform {
        Platform(self.0 | alias(name).map_or(0, |it| it.0))
    }

    /// Each combination of these differences. The first has none.
    pub fn combinations(self) -> impl Iterator<Item = Platform> {
        (0..=self.0)
            .filter(move |it| it & !self.0 == 0)
            .map(Platform)
    }

    /// The builds that have these differences, and none of the others among `all`.
    pub fn cond(self, all: Platform, conditions: &Conditions) -> Cond {
        let tests = [
            (NARROW, Conditions::is_32_bit as fn(&Conditions) -> Cond),
            (WINDOWS, Conditions::is_windows),
            (UNSIGNED_CHAR, Conditions::has_unsigned_char),
        ];
        let tests = tests.into_iter().filter(|(bit, _)| all.0 & bit != 0);
        let facts = tests.map(|(bit, test)| match self.0 & bit {
            0 => !test(conditions),
            _ => test(conditions),
        });
        conditions.builds.all(Vec::from_iter(facts))
    }

    /// The type of fixed size that `name` stands for here, if it is one of the aliases.
    pub fn meaning(self, name: &Outside) -> Option<Outside> {
        let (differences, usual, other) = alias(name)?;
        let ty = if self.0 & differences == 0 {
            usual
        } else {
            other
        };
        Some(Outside::of_base(ty))
    }

    pub fn specialize(self, term: &Term) -> Option<Term> {
        match term {
            Term::Outside(name) => Some(
                self.meaning(name)
                    .map_or_else(|| term.clone(), |it| Term::Outside(it.into())),
            ),
            _ => term.map(|it| self.specialize(it)),
        }
    }
}
