//! Julia source as the expressions that Julia's own macros see.

mod cache;
mod comments;
mod cst;
mod deferred;
mod escapes;
mod expr;
mod lower;
mod names;
mod outline;
mod parse;
mod print;
mod signature;
#[cfg(test)]
mod tests;

pub use cache::Cache;
pub use comments::{Directive, WaivedName};
pub use escapes::with_escapes_inside;
pub use expr::{Expr, Node};
pub use parse::{Parsed, parse};
pub use signature::{Parameter, Signature};
