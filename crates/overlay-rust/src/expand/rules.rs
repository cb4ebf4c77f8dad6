//! Reads the rules of a `macro_rules!`.

use crate::text::Span;
use crate::text::lexer::{Cursor, Kind, unraw};

#[derive(Debug)]
pub struct Rules(pub(super) Vec<Rule>);

#[derive(Debug)]
pub(super) struct Rule {
    pub pattern: Vec<Step>,
    pub variables: Vec<Variable>,
    pub body: Vec<Part>,
}

#[derive(Debug)]
pub(super) struct Variable {
    name: Box<str>,
    pub fragment: Fragment,
    /// How many repetitions it is inside.
    pub depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fragment {
    Block,
    Expression,
    Identifier,
    Item,
    Lifetime,
    Literal,
    Meta,
    Path,
    Pattern,
    PatternParameter,
    Statement,
    Tree,
    Type,
    Visibility,
}

/// A pattern is a flat program, so that matching needs no recursion.
#[derive(Debug)]
pub(super) enum Step {
    Token(Box<str>),
    Open(u8),
    Close,
    Variable(usize),
    /// Starts a repetition that binds `variables`, and whose `Again` is the step `again`.
    Repeat {
        again: usize,
        may_be_empty: bool,
        depth: usize,
        variables: std::ops::Range<usize>,
    },
    Again {
        repeat: usize,
        separator: Option<Box<str>>,
        may_repeat: bool,
    },
}

#[derive(Debug)]
pub(super) enum Part {
    Text(Span),
    Crate,
    Variable(usize),
    Repetition {
        parts: Vec<Part>,
        separator: Option<Span>,
        variables: Vec<usize>,
    },
}

impl Rules {
    /// `None` if rustc would refuse the definition.
    pub fn read(text: &str, body: Span) -> Option<Rules> {
        let mut cursor = Cursor::new(text, body);
        let mut rules = Vec::new();
        while !cursor.is_done() {
            let mut rule = Rule {
                pattern: Vec::new(),
                variables: Vec::new(),
                body: Vec::new(),
            };
            let pattern = cursor.eat_group()?;
            rule.read_pattern(cursor.enter(pattern), 0)?;
            cursor.eat_operator("=>").then_some(())?;
            let mut body = Vec::new();
            let inside = cursor.eat_group()?.inside();
            rule.read_body(text, inside, &mut body)?;
            rules.push(Rule { body, ..rule });
            cursor.eat_operator(";");
        }
        Some(Rules(rules))
    }
}

impl Rule {
    fn read_pattern(&mut self, mut cursor: Cursor, depth: usize) -> Option<()> {
        while !cursor.is_done() {
            let start = cursor.token.span.start;
            if let Kind::Group(open) = cursor.kind() {
                let group = cursor.bump();
                self.pattern.push(Step::Open(open));
                self.read_pattern(cursor.enter(group), depth)?;
                self.pattern.push(Step::Close);
            } else if cursor.operator() != "$" || cursor.bumped().is_done() {
                cursor.bump_tree();
                self.pattern
                    .push(Step::Token(cursor.since(start).of(cursor.text).into()));
            } else {
                cursor.bump();
                match cursor.eat(Kind::Group(b'(')) {
                    Some(group) => self.read_repetition(cursor.enter(group), &mut cursor, depth)?,
                    None => self.read_variable(&mut cursor, depth)?,
                }
            }
        }
        Some(())
    }

    fn read_repetition(&mut self, inside: Cursor, after: &mut Cursor, depth: usize) -> Option<()> {
        let (separator, operator) = repetition_suffix(after)?;
        let (repeat, first_variable) = (self.pattern.len(), self.variables.len());
        self.pattern.push(Step::Close);
        self.read_pattern(inside, depth + 1)?;
        let variables = first_variable..self.variables.len();
        let again = self.pattern.len();
        self.pattern[repeat] = Step::Repeat {
            again,
            may_be_empty: operator != b'+',
            depth,
            variables,
        };
        let separator = separator.map(|span| span.of(after.text).into());
        self.pattern.push(Step::Again {
            repeat,
            separator,
            may_repeat: operator != b'?',
        });
        Some(())
    }

    fn read_variable(&mut self, cursor: &mut Cursor, depth: usize) -> Option<()> {
        let name = cursor.eat_name()?.into();
        cursor.eat(Kind::Punct(b':'))?;
        let fragment = match cursor.eat_name()? {
            "block" => Fragment::Block,
            "expr" | "expr_2021" => Fragment::Expression,
            "ident" => Fragment::Identifier,
            "item" => Fragment::Item,
            "lifetime" => Fragment::Lifetime,
            "literal" => Fragment::Literal,
            "meta" => Fragment::Meta,
            "path" => Fragment::Path,
            "pat" => Fragment::Pattern,
            "pat_param" => Fragment::PatternParameter,
            "stmt" => Fragment::Statement,
            "tt" => Fragment::Tree,
            "ty" => Fragment::Type,
            "vis" => Fragment::Visibility,
            _ => return None,
        };
        self.pattern.push(Step::Variable(self.variables.len()));
        self.variables.push(Variable {
            name,
            fragment,
            depth,
        });
        Some(())
    }

    /// Text between variables is kept whole, brackets and all.
    fn read_body(&self, text: &str, span: Span, parts: &mut Vec<Part>) -> Option<()> {
        let mut copied = span.start;
        let mut cursors = vec![Cursor::new(text, span)];
        while let Some(cursor) = cursors.last_mut() {
            let token = cursor.bump();
            let part = match token.kind {
                Kind::End | Kind::Broken(_) => cursors.pop().and(None),
                Kind::Group(_) => {
                    cursors.push(Cursor::new(text, token.inside()));
                    None
                }
                Kind::Punct(b'$') => self
                    .read_substitution(cursor)?
                    .map(|part| (part, cursor.behind)),
                _ => None,
            };
            if let Some((part, end)) = part {
                parts.extend([
                    Part::Text(Span {
                        start: copied,
                        end: token.span.start,
                    }),
                    part,
                ]);
                copied = end;
            }
        }
        parts.push(Part::Text(Span {
            start: copied,
            end: span.end,
        }));
        Some(())
    }

    /// Reads what follows a `$`. A name that the pattern does not bind stays as it is.
    fn read_substitution(&self, cursor: &mut Cursor) -> Option<Option<Part>> {
        if let Some(group) = cursor.eat(Kind::Group(b'(')) {
            let mut parts = Vec::new();
            self.read_body(cursor.text, group.inside(), &mut parts)?;
            let variables = parts.iter().flat_map(|part| match part {
                Part::Variable(variable) => std::slice::from_ref(variable),
                Part::Repetition { variables, .. } => variables,
                Part::Text(_) | Part::Crate => &[],
            });
            let variables = variables.copied().collect();
            let (separator, _) = repetition_suffix(cursor)?;
            return Some(Some(Part::Repetition {
                parts,
                separator,
                variables,
            }));
        }
        let part = match unraw(cursor.word()) {
            "crate" => Some(Part::Crate),
            name => self
                .variables
                .iter()
                .position(|it| *it.name == *name)
                .map(Part::Variable),
        };
        if part.is_some() {
            cursor.bump();
        }
        Some(part)
    }
}

/// Reads the separator and the `*`, `+` or `?` after `$(..)`.
fn repetition_suffix(cursor: &mut Cursor) -> Option<(Option<Span>, u8)> {
    let mut separator = None;
    if !matches!(cursor.operator(), "*" | "+" | "?") {
        let start = cursor.token.span.start;
        cursor.bump_tree();
        separator = Some(cursor.since(start));
    }
    match cursor.bump().kind {
        Kind::Punct(operator @ (b'*' | b'+' | b'?')) => Some((separator, operator)),
        _ => None,
    }
}
