//! Questions for Julia, as lines of tab-separated words that `ask.jl` never evaluates.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use super::answers::BUILT_IN;
use super::is_standard;
use crate::term::{Outside, Term, root};

/// Julia starts with these loaded, so trying them first often spares loading another.
const PRELOADED: [&str; 4] = ["Base", "Core", "LinearAlgebra", "Random"];

/// Each is a line that starts with its kind.
#[derive(Default)]
pub struct Questions(BTreeSet<String>);

/// The paths that a name may have in Base and the standard library. The first that will do counts:
/// Julia refuses a name that two libraries in use export with different meanings.
struct Name {
    paths: Vec<SmolStr>,
    must_be_exported: bool,
}

impl Name {
    fn of(name: &Outside) -> Option<Name> {
        let mut paths = Vec::new();
        for path in name
            .paths
            .iter()
            .filter(|it| is_standard(it) && is_word(it))
        {
            if !paths.contains(path) {
                paths.push(path.clone());
            }
        }
        paths.sort_by_key(|it| !PRELOADED.contains(&root(it)));
        (!paths.is_empty()).then_some(Name {
            paths,
            must_be_exported: name.by_using,
        })
    }

    fn tag(&self) -> &'static str {
        if self.must_be_exported {
            "exported"
        } else {
            "name"
        }
    }
}

impl Questions {
    /// What a path stands for, if anything.
    pub fn name(&mut self, path: &SmolStr) {
        self.outside(&Outside::at(path.clone()));
    }

    /// The same for a name that may have several paths.
    pub fn outside(&mut self, name: &Outside) {
        let is_built_in = |path: &SmolStr| BUILT_IN.settles(path, name.by_using);
        if !name.paths.iter().any(is_built_in)
            && let Some(name) = Name::of(name)
        {
            (self.0).insert(format!("{}\t{}", name.tag(), name.paths.join("\t")));
        }
    }

    /// Whether any method takes some of these calls.
    pub fn signature(&mut self, signature: &Term) {
        (self.0).extend(encode(signature).map(|it| format!("signature\t{it}")));
    }

    /// Which method has exactly this signature. Asks nothing if it has a package's own name in it.
    pub fn method(&mut self, signature: &Term) {
        (self.0).extend(encode(signature).map(|it| format!("method\t{it}")));
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

fn is_word(text: &str) -> bool {
    !text.contains(char::is_control)
}

/// `None` if the signature has something in it that does not come with Julia.
pub(super) fn encode(signature: &Term) -> Option<String> {
    let mut encoder = Encoder::default();
    encoder.term(signature)?;
    let words = encoder.words;
    words.iter().all(|it| is_word(it)).then(|| words.join("\t"))
}

/// Writes a term in prefix form: a tag, a number, and usually that many operands.
#[derive(Default)]
struct Encoder {
    words: Vec<String>,
    variables: Vec<u32>,
}

impl Encoder {
    fn start(&mut self, tag: &str, number: impl ToString) {
        self.words.extend([tag.to_owned(), number.to_string()]);
    }

    fn list(&mut self, tag: &str, operands: &[Term]) -> Option<()> {
        self.start(tag, operands.len());
        self.all(operands)
    }

    fn all(&mut self, terms: &[Term]) -> Option<()> {
        terms.iter().try_for_each(|it| self.term(it))
    }

    fn name(&mut self, name: &Outside) -> Option<()> {
        let name = Name::of(name)?;
        self.start(name.tag(), name.paths.len());
        self.words.extend(name.paths.iter().map(SmolStr::to_string));
        Some(())
    }

    fn term(&mut self, term: &Term) -> Option<()> {
        match term {
            Term::Any => self.list("any", &[]),
            Term::Union(members) => self.list("union", members),
            Term::Tuple(members) => self.list("tuple", members),
            Term::Vararg(parts) => self.list("vararg", parts),
            Term::TypeOf(_) => self.list("typeof", term.children()),
            Term::Outside(name) => self.name(name),
            Term::Apply(head, arguments) => {
                self.start("apply", arguments.len() + 1);
                self.term(head)?;
                self.all(arguments)
            }
            Term::Declared(path, arguments) if is_standard(path) => {
                if !arguments.is_empty() {
                    self.start("apply", arguments.len() + 1);
                }
                self.name(&Outside::at(path.clone()))?;
                self.all(arguments)
            }
            Term::Where(id, parts) => {
                self.list("where", &parts[..2])?;
                self.variables.push(*id);
                self.term(&parts[2])?;
                self.variables.pop().map(drop)
            }
            Term::Variable(id) => {
                let at = self.variables.iter().rposition(|it| it == id)?;
                self.start("variable", at + 1);
                Some(())
            }
            Term::Literal(text) => self.literal(text),
            Term::Declared(..) | Term::Unseen(..) | Term::Function(_) => None,
        }
    }

    fn literal(&mut self, text: &str) -> Option<()> {
        if let Some(name) = text.strip_prefix(':') {
            self.start("symbol", 1);
            self.words.push(name.to_owned());
        } else if let Ok(truth) = text.parse::<bool>() {
            self.start("boolean", u8::from(truth));
        } else {
            self.start("integer", text.parse::<i64>().ok()?);
        }
        Some(())
    }
}
