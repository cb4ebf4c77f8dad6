//! Matches a macro call against one rule.
//!
//! The rule's pattern is a flat list of [`Step`]s, which this runs like a backtracking regex engine:
//!
//! 1. Each step takes tokens from the call, and logs what it captured as an [`Event`].
//! 2. Where a repetition may go on or end, the other choice is saved. A step that fails goes back
//!    to the last saved choice, and cuts the log to its length at that time.
//! 3. When the pattern and the call end together, the log is replayed into nested [`Capture`]s.
//!
//! rustc follows all readings at once, and refuses a call that has two. So on every call that
//! compiles the two agree.

use super::rules::{Fragment, Rule, Step};
use super::{Allowance, Failure, Macro};
use crate::limits;
use crate::text::lexer::{Cursor, Kind};
use crate::text::{Span, outline, skip};

#[derive(Debug)]
pub(super) enum Capture {
    One(Span),
    /// A doc comment, which macros see as `#[doc = ".."]`: the text that stands for this part of it.
    Documentation(&'static str),
    Many(Vec<Capture>),
}

/// A static has one address, by which a cursor in it is recognised.
static DOCUMENTATION: &str = "doc = \"\"";

/// The most entries that the matcher's lists may hold, which keeps its memory near the allowance.
const MAX_ENTRIES: usize = limits::EXPANSION / 32;

#[derive(Clone, Copy)]
struct State<'a> {
    step: usize,
    cursor: Cursor<'a>,
    /// Where to go on after the group that the cursor is in.
    outer: Option<usize>,
    /// Where the latest round of a repetition began, which tells a round that took nothing.
    round: (usize, u32),
    /// The doc comments before this offset have been matched.
    documented: u32,
}

enum Event {
    Repeat(usize),
    Bind(usize, Capture),
}

struct Matcher<'a> {
    definition: &'a Macro<'a>,
    rule: &'a Rule,
    outers: Vec<State<'a>>,
    events: Vec<Event>,
    /// The readings not yet tried, each with the number of events that led to it.
    alternatives: Vec<(State<'a>, usize)>,
}

/// Gives one capture for each of the rule's variables.
pub(super) fn bind(
    definition: &Macro,
    rule: &Rule,
    cursor: Cursor,
    allowance: &mut Allowance,
) -> Result<Option<Vec<Capture>>, Failure> {
    let mut matcher = Matcher {
        definition,
        rule,
        outers: Vec::new(),
        events: Vec::new(),
        alternatives: Vec::new(),
    };
    let mut state = State {
        step: 0,
        cursor,
        outer: None,
        round: (usize::MAX, 0),
        documented: 0,
    };
    loop {
        let before = state.cursor.token.span.end;
        let is_last = state.step == rule.pattern.len();
        if is_last && state.cursor.kind() == Kind::End {
            return Ok(Some(matcher.captures()));
        }
        let advanced = !is_last && matcher.advance(&mut state).is_some();
        // Stepping over text is far cheaper than writing it out and reading it again.
        allowance.spend(1 + state.cursor.token.span.end.saturating_sub(before) as usize / 16)?;
        if matcher.alternatives.len() + matcher.events.len() + matcher.outers.len() > MAX_ENTRIES {
            return Err(Failure::TooLarge);
        }
        if !advanced {
            let Some((alternative, events)) = matcher.alternatives.pop() else {
                return Ok(None);
            };
            matcher.events.truncate(events);
            state = alternative;
        }
    }
}

impl<'a> Matcher<'a> {
    fn advance(&mut self, state: &mut State<'a>) -> Option<()> {
        let step = state.step;
        state.step += 1;
        match &self.rule.pattern[step] {
            Step::Token(token) => {
                if &**token == "#" && self.enter_documentation(state) {
                    return Some(());
                }
                eat_token(&mut state.cursor, token)?;
            }
            Step::Open(open) => {
                let group = state.cursor.eat(Kind::Group(*open))?;
                self.outers.push(*state);
                state.outer = Some(self.outers.len() - 1);
                state.cursor = state.cursor.enter(group);
            }
            Step::Close => {
                (state.cursor.kind() == Kind::End).then_some(())?;
                *state = State {
                    step: state.step,
                    ..self.outers[state.outer?]
                };
            }
            &Step::Variable(variable) => {
                let start = state.cursor.token.span.start;
                fragment(
                    &mut state.cursor,
                    self.rule.variables[variable].fragment,
                    self.definition.edition,
                )?;
                let span = state.cursor.since(start);
                let capture = match std::ptr::eq(state.cursor.text, DOCUMENTATION) {
                    true => Capture::Documentation(span.of(DOCUMENTATION)),
                    false => Capture::One(span),
                };
                self.events.push(Event::Bind(variable, capture));
            }
            &Step::Repeat {
                again,
                may_be_empty,
                ..
            } => {
                self.events.push(Event::Repeat(step));
                if may_be_empty {
                    self.alternatives.push((
                        State {
                            step: again + 1,
                            ..*state
                        },
                        self.events.len(),
                    ));
                }
                state.round = (step, state.progress());
            }
            Step::Again {
                repeat,
                separator,
                may_repeat,
            } => {
                let took_nothing =
                    separator.is_none() && state.round == (*repeat, state.progress());
                let mut next = State {
                    step: repeat + 1,
                    round: (*repeat, state.progress()),
                    ..*state
                };
                let is_separated = separator
                    .as_ref()
                    .is_none_or(|it| eat_token(&mut next.cursor, it).is_some());
                if *may_repeat && is_separated && !took_nothing && !next.cursor.is_done() {
                    self.alternatives.push((*state, self.events.len()));
                    *state = next;
                }
            }
        }
        Some(())
    }

    /// Where the pattern asks for `#[` and a doc comment is next, goes on in an attribute's text.
    fn enter_documentation(&mut self, state: &mut State<'a>) -> bool {
        let gap = Span {
            start: state.cursor.behind.max(state.documented),
            end: state.cursor.token.span.start,
        };
        if gap.is_empty() || !matches!(self.rule.pattern.get(state.step), Some(Step::Open(b'['))) {
            return false;
        }
        let comments = gap.of(state.cursor.text);
        let Some(found) = comments.find("///").or_else(|| comments.find("/**")) else {
            return false;
        };
        let end = comments[found..]
            .find('\n')
            .map_or(comments.len(), |length| found + length);
        self.outers.push(State {
            documented: gap.start + end as u32,
            ..*state
        });
        state.outer = Some(self.outers.len() - 1);
        state.cursor = Cursor::new(DOCUMENTATION, Span::whole(DOCUMENTATION));
        state.step += 1;
        true
    }

    fn captures(self) -> Vec<Capture> {
        let mut captures: Vec<Vec<Capture>> =
            self.rule.variables.iter().map(|_| Vec::new()).collect();
        let mut push = |variable: usize, depth: usize, capture: Capture| {
            let mut list = &mut captures[variable];
            for _ in 0..depth {
                let Some(Capture::Many(inner)) = list.last_mut() else {
                    return;
                };
                list = inner;
            }
            list.push(capture);
        };
        for event in self.events {
            match event {
                Event::Bind(variable, capture) => {
                    push(variable, self.rule.variables[variable].depth, capture)
                }
                Event::Repeat(step) => {
                    if let Step::Repeat {
                        depth, variables, ..
                    } = &self.rule.pattern[step]
                    {
                        variables
                            .clone()
                            .for_each(|it| push(it, *depth, Capture::Many(Vec::new())));
                    }
                }
            }
        }
        captures.into_iter().flatten().collect()
    }
}

impl State<'_> {
    fn progress(&self) -> u32 {
        self.cursor.behind.max(self.documented)
    }
}

fn eat_token(cursor: &mut Cursor, token: &str) -> Option<()> {
    let found = match cursor.kind() {
        Kind::Punct(_) => cursor.operator(),
        Kind::Word | Kind::Lifetime | Kind::Literal => cursor.token.span.of(cursor.text),
        _ => return None,
    };
    (found == token).then(|| cursor.bump_tree())
}

fn fragment(cursor: &mut Cursor, fragment: Fragment, edition: u16) -> Option<()> {
    if cursor.kind() != Kind::Fragment {
        return tokens(cursor, fragment, edition);
    }
    match fragment {
        Fragment::Identifier | Fragment::Lifetime => None,
        Fragment::Tree => whole(cursor),
        _ => {
            // A fragment passed on from another macro is taken whole, or not at all.
            let mut inside = Cursor::new(cursor.text, cursor.token.inside());
            if tokens(&mut inside, fragment, edition).is_none() || !inside.is_done() {
                return (fragment == Fragment::Visibility)
                    .then_some(())
                    .or_else(|| item_from_parts(cursor, fragment));
            }
            match fragment {
                Fragment::Expression | Fragment::Pattern | Fragment::Meta => {
                    tokens(cursor, fragment, edition)
                }
                Fragment::Item | Fragment::Statement => item_from_parts(cursor, fragment),
                _ => whole(cursor),
            }
        }
    }
}

fn whole(cursor: &mut Cursor) -> Option<()> {
    (!cursor.is_done()).then(|| cursor.bump_tree())
}

/// An item or statement may be made of fragments, so it is read without regard to their marks.
fn item_from_parts(cursor: &mut Cursor, fragment: Fragment) -> Option<()> {
    let mut plain = Cursor::new(cursor.text, cursor.rest());
    match fragment {
        Fragment::Item => _ = outline::item(&mut plain)?,
        Fragment::Statement => statement(&mut plain)?,
        _ => return None,
    }
    while !cursor.is_done() && cursor.token.span.start < plain.behind {
        cursor.bump();
    }
    Some(())
}

fn tokens(cursor: &mut Cursor, fragment: Fragment, edition: u16) -> Option<()> {
    match fragment {
        Fragment::Block => cursor.eat(Kind::Group(b'{')).map(drop),
        Fragment::Expression if cursor.word() == "let" => None,
        Fragment::Expression if edition < 2024 && matches!(cursor.word(), "_" | "const") => None,
        Fragment::Expression => skip::expression(cursor),
        Fragment::Identifier if cursor.word() == "_" => None,
        Fragment::Identifier => cursor.eat(Kind::Word).map(drop),
        Fragment::Item | Fragment::Statement => item_from_parts(cursor, fragment),
        Fragment::Lifetime => cursor.eat(Kind::Lifetime).map(drop),
        Fragment::Literal => skip::literal(cursor),
        Fragment::Meta => {
            if cursor.eat(Kind::Fragment).is_none() && !cursor.eat_word("unsafe") {
                skip::path(cursor)?;
            }
            if cursor.eat_operator("=") {
                return skip::expression(cursor);
            }
            cursor.eat_group();
            Some(())
        }
        Fragment::Path => skip::path(cursor),
        Fragment::Pattern => skip::pattern(cursor, edition >= 2021),
        Fragment::PatternParameter => skip::pattern(cursor, false),
        Fragment::Tree => whole(cursor),
        Fragment::Type => skip::ty(cursor),
        Fragment::Visibility => {
            skip::visibility(cursor);
            Some(())
        }
    }
}

/// A statement does not take its `;`, unless it is an item.
fn statement(cursor: &mut Cursor) -> Option<()> {
    let mut after = *cursor;
    if outline::item(&mut after).is_some_and(|item| item.shape != outline::Shape::MacroCall) {
        *cursor = after;
        return Some(());
    }
    if cursor.word() != "let" {
        return skip::expression(cursor);
    }
    cursor.bump();
    skip::pattern(cursor, true)?;
    if cursor.eat_operator(":") {
        skip::ty(cursor)?;
    }
    if cursor.eat_operator("=") {
        skip::expression(cursor)?;
    }
    if cursor.eat_word("else") {
        cursor.eat_group()?;
    }
    Some(())
}
