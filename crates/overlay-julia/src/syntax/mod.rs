//! Julia source as the expressions that Julia's own macros see.

mod comments;
mod cst;
mod expr;
mod lower;
mod outline;
mod parse;
mod print;
mod signature;

pub use comments::{Directive, Entry};
pub use expr::{Expr, Node};
pub use parse::{Parsed, parse};
pub use signature::{Parameter, Signature};
