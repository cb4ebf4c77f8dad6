//! Reads the PTX that `build-ptx.sh` wrote.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result};
use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Stack {
    /// The back-end's own table over the base bodies
    Native,
    /// The back-end's own table over Float64Free
    #[value(name = "float64-free")]
    Float64Free,
}

impl Stack {
    pub fn read(self, directory: &Path) -> Result<String> {
        let path = directory.join(match self {
            Self::Native => "native.ptx",
            Self::Float64Free => "float64-free.ptx",
        });
        let advice = || {
            format!(
                "cannot read {}; examples/build-ptx.sh writes it",
                path.display()
            )
        };
        fs::read_to_string(&path).with_context(advice)
    }
}

/// The name of the stack's struct in backend-ptx.
impl fmt::Display for Stack {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Native => "NativeDevice",
            Self::Float64Free => "Float64FreeDevice",
        })
    }
}

pub fn entry(kernel: &str) -> String {
    format!("kernel_{kernel}")
}

pub fn count_f64_instructions(text: &str) -> usize {
    text.lines().filter(|line| line.contains(".f64")).count()
}

/// The text of each function of a module, by name.
pub struct Functions<'a>(HashMap<&'a str, &'a str>);

impl<'a> Functions<'a> {
    pub fn new(module: &'a str) -> Self {
        // A definition runs from its `.func` or `.entry` to a `}` at the margin.
        let definition = |text: &'a str| {
            let start = text.rfind(".func ").max(text.rfind(".entry "))?;
            let head = text[start..].lines().next()?;
            let name = head.trim_end_matches(['(', ')']).rsplit(' ').next()?;
            Some((name, &text[start..]))
        };
        Self(module.split("\n}").filter_map(definition).collect())
    }

    /// Whether the kernel, or anything that it calls, has an f64 instruction.
    pub fn uses_f64(&self, kernel: &str) -> Result<bool> {
        let entry = entry(kernel);
        let mut pending = vec![
            *self
                .0
                .get(&*entry)
                .with_context(|| format!("no {entry} in the PTX"))?,
        ];
        let mut seen = HashSet::new();
        while let Some(text) = pending.pop() {
            if count_f64_instructions(text) > 0 {
                return Ok(true);
            }
            let names = text.split(|c: char| !(c.is_alphanumeric() || c == '_' || c == '$'));
            pending.extend(
                names
                    .filter(|name| seen.insert(*name))
                    .filter_map(|name| self.0.get(name)),
            );
        }
        Ok(false)
    }
}

#[test]
fn f64_is_found_through_calls() {
    let module = "\
.func (.param .b32 result) widen
(
);
.visible .entry kernel_calls(
)
{
    {
    call.uni (result), widen, (x);
    }
}
.visible .entry kernel_single(
)
{
    add.rn.f32 %r1, %r2, %r3;
}
.func (.param .b32 result) widen(
)
{
    cvt.f64.f32 %rd1, %r1;
}
";
    let functions = Functions::new(module);
    assert!(functions.uses_f64("calls").unwrap());
    assert!(!functions.uses_f64("single").unwrap());
    assert!(functions.uses_f64("absent").is_err());
}
