//! The Rust front end: from a Cargo project to the model.
//!
//! Each layer uses only those before it:
//!
//! | module | job |
//! | --- | --- |
//! | `text`, `expand`, `syntax` | Pure functions of text: outline items, expand a macro, parse one item. |
//! | `word_finder`, `survey`, `sources` | The packages' files, searched for words; every text, and its way back to a place. |
//! | `items` | The tree of crates, modules and items, which grows on demand. |
//! | `resolve` | What a path means, in every build at once. |
//! | `discover` | Where the four attributes are used. |
//! | `lower` | The passes that turn those items into the model. |

mod discover;
mod expand;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod items;
mod limits;
mod lower;
#[cfg(test)]
mod real_code;
mod resolve;
mod sources;
mod survey;
mod syntax;
mod text;
mod word_finder;

use overlay_cargo::Project;
use overlay_model::Model;
use overlay_model::tree::Tree;

use items::Items;
use resolve::{Resolutions, Resolver};

pub fn load(project: Project, tree: &Tree) -> miette::Result<Model> {
    let (mut items, mut resolutions) = (Items::new(project, tree), Resolutions::default());
    let found = match items.project.may_use_overlays() {
        true => discover::discover(Resolver::new(&mut items, &mut resolutions)),
        false => discover::Discovered::default(),
    };
    lower::lower(items, resolutions, found)
}
