//! How much input is read. Past a limit the place is reported as unchecked.

/// Brackets inside one another.
pub const NESTING: usize = 256;
/// Operators and keywords in one expression or type, which bound the depth of its syntax tree.
pub const EXPRESSION: usize = 16384;
/// Macro calls, modules and included files inside one another.
pub const RECURSION: u32 = 1024;
/// Bytes that one macro call in a file may expand to, with all the calls that it leads to.
pub const EXPANSION: usize = 32 << 20;
/// Tables in one stack.
pub const LAYERS: usize = 4096;
/// Times that one file may be read into one crate.
pub const INCLUSIONS: u32 = 256;
/// Levels of a type that are compared; deeper ones may be any type.
pub const TYPE_NESTING: usize = 64;
/// Parts of one type, once its aliases are replaced.
pub const TYPE_SIZE: usize = 4096;
/// Syntax errors after which the rest of a file is given up.
pub const SYNTAX_ERRORS: usize = 8;

/// Runs `work` with room on the stack for a few more frames, for recursion that follows the input.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, work)
}
