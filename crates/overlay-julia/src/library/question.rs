//! Questions for Julia, as lines of tab-separated words that `ask.jl` never evaluates.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use super::{Answers, is_standard};
use crate::term::Term;

#[derive(Default)]
pub struct Questions {
    names: BTreeSet<SmolStr>,
    signatures: BTreeSet<String>,
}

impl Questions {
    pub fn name(&mut self, path: &SmolStr) {
        if is_standard(path) && is_word(path) {
            self.names.insert(path.clone());
        }
    }

    pub fn names_in(&mut self, term: &Term) {
        term.visit(&mut |it| {
            if let Term::Outside(name) = it {
                name.paths.iter().for_each(|path| self.name(path));
            }
        });
    }

    pub fn signature(&mut self, signature: &Term) {
        self.signatures.extend(encode(signature));
    }

    /// The lines for the questions that `answers` leaves open.
    pub(super) fn unanswered(&self, answers: &Answers) -> String {
        let names = self
            .names
            .iter()
            .filter(|it| !answers.names.contains_key(*it));
        let signatures = self
            .signatures
            .iter()
            .filter(|it| !answers.signatures.contains_key(*it));
        let names = names.map(|it| format!("name\t{it}\n"));
        names
            .chain(signatures.map(|it| format!("signature\t{it}\n")))
            .collect()
    }

    /// Leaves out what other runs asked, so that a result never depends on the cache.
    pub(super) fn select(&self, mut answers: Answers) -> Answers {
        answers.names.retain(|path, _| self.names.contains(path));
        answers
    }
}

fn is_word(text: &str) -> bool {
    !text.contains(char::is_control)
}

/// `None` if the signature has something in it that does not come with Julia.
pub(super) fn encode(signature: &Term) -> Option<String> {
    let mut words = Vec::new();
    write(signature, &mut Vec::new(), &mut words)?;
    words.iter().all(|it| is_word(it)).then(|| words.join("\t"))
}

/// Writes a tag, a count, and that many operands.
fn write(term: &Term, variables: &mut Vec<u32>, words: &mut Vec<String>) -> Option<()> {
    let mut start = |tag: &str, count: usize| words.extend([tag.to_owned(), count.to_string()]);
    match term {
        Term::Any => start("any", 0),
        Term::Union(members) => start("union", members.len()),
        Term::Tuple(members) => start("tuple", members.len()),
        Term::Vararg(parts) => start("vararg", parts.len()),
        Term::TypeOf(_) => start("typeof", 1),
        Term::Variable(id) => start("variable", variables.iter().rposition(|it| it == id)? + 1),
        Term::Apply(head, arguments) => {
            start("apply", arguments.len() + 1);
            write(head, variables, words)?;
        }
        Term::Where(id, parts) => {
            start("where", 3);
            write(&parts[0], variables, words)?;
            write(&parts[1], variables, words)?;
            variables.push(*id);
            write(&parts[2], variables, words)?;
            variables.pop();
            return Some(());
        }
        Term::Outside(name) => {
            let paths: Vec<_> = name.paths.iter().filter(|it| is_standard(it)).collect();
            start(if name.by_using { "exported" } else { "name" }, paths.len());
            words.extend(
                paths
                    .first()
                    .map(|_| paths.iter().map(|it| it.to_string()))?,
            );
        }
        Term::Literal(text) => {
            start("literal", 1);
            words.push(text.to_string());
        }
        Term::Declared(..) | Term::Unseen(..) | Term::Function(_) => return None,
    }
    term.children()
        .iter()
        .try_for_each(|child| write(child, variables, words))
}
