//! Questions for Julia, as lines of tab-separated words that `ask.jl` never evaluates.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use super::answers::{Answers, BUILT_IN};
use super::is_standard;
use crate::term::{Outside, Term};

#[derive(Default)]
pub struct Questions {
    names: BTreeSet<Name>,
    signatures: BTreeSet<String>,
    methods: BTreeSet<String>,
}

/// The paths that a name may have in Base and the standard library. The first that will do counts.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Name {
    paths: Vec<SmolStr>,
    must_be_exported: bool,
}

impl Name {
    fn of(name: &Outside) -> Option<Name> {
        let paths = (name.paths.iter()).filter(|it| is_standard(it) && is_word(it));
        let paths: Vec<SmolStr> = paths.cloned().collect();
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

    /// The paths up to the one that settles the name in `answers`, or all if none does.
    fn paths_tried(&self, answers: &Answers) -> &[SmolStr] {
        let settled = (self.paths.iter()).position(|it| answers.settles(it, self.must_be_exported));
        settled.map_or(&self.paths, |at| &self.paths[..=at])
    }
}

impl Questions {
    /// What a path stands for, if anything.
    pub fn name(&mut self, path: &SmolStr) {
        self.outside(&Outside::at(path.clone()));
    }

    pub fn names_in(&mut self, term: &Term) {
        term.visit(&mut |it| {
            if let Term::Outside(name) = it {
                self.outside(name);
            }
        });
    }

    fn outside(&mut self, name: &Outside) {
        let is_built_in = |path: &SmolStr| BUILT_IN.settles(path, name.by_using);
        if !name.paths.iter().any(is_built_in) {
            self.names.extend(Name::of(name));
        }
    }

    /// Whether any method takes some of these calls.
    pub fn signature(&mut self, signature: &Term) {
        self.signatures.extend(encode(signature));
    }

    /// Which method has exactly this signature. Asks nothing if it has a package's own name in it.
    pub fn method(&mut self, signature: &Term) {
        self.methods.extend(encode(signature));
    }

    /// The lines for the questions that `answers` leaves open.
    pub(super) fn unanswered(&self, answers: &Answers) -> String {
        let is_known = |it: &SmolStr| answers.names.contains_key(it) || answers.absent.contains(it);
        let names = (self.names.iter())
            .filter(|it| !it.paths_tried(answers).iter().all(is_known))
            .map(|it| format!("{}\t{}\n", it.tag(), it.paths.join("\t")));
        let signatures = (self.signatures.iter())
            .filter(|it| !answers.signatures.contains_key(*it))
            .map(|it| format!("signature\t{it}\n"));
        let methods = (self.methods.iter())
            .filter(|it| !answers.methods.contains_key(*it))
            .map(|it| format!("method\t{it}\n"));
        names.chain(signatures).chain(methods).collect()
    }

    /// Notes the paths that Julia was asked about and passed over, so as not to ask again.
    pub(super) fn note_absent(&self, answers: &mut Answers) {
        let tried = self.names.iter().flat_map(|it| it.paths_tried(answers));
        let absent = tried.filter(|it| !answers.names.contains_key(*it));
        let absent: Vec<SmolStr> = absent.cloned().collect();
        answers.absent.extend(absent);
    }

    /// Leaves out what other runs asked, so that a result never depends on the cache.
    pub(super) fn select(&self, mut answers: Answers) -> Answers {
        let tried = self.names.iter().flat_map(|it| it.paths_tried(&answers));
        let tried: BTreeSet<&SmolStr> = tried.collect();
        answers.names.retain(|path, _| tried.contains(path));
        (answers.signatures).retain(|it, _| self.signatures.contains(it));
        answers.methods.retain(|it, _| self.methods.contains(it));
        answers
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
