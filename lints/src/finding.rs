//! What a lint reports.

use rustc_hash::FxHashSet;

use crate::Lint;
use overlay_model::{Cond, Override, Place, Stack, UnitId, WaiverId};

#[derive(Debug)]
pub struct Finding {
    pub lint: Lint,
    pub message: String,
    /// The first is the primary one. Empty for a limit of the whole run.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// What `help` says, as changes to the text.
    pub suggestion: Option<Suggestion>,
    /// Why `--fix` leaves it, if it is of a kind that `--fix` mends.
    pub declined: Option<String>,
    /// The builds in which it is true.
    pub cond: Cond,
    /// Findings with equal causes are put right by one decision.
    pub cause: Option<String>,
    /// The units that have to come together for it.
    pub units: Vec<UnitId>,
    /// Those of the overrides and stacks that it involves.
    pub(super) waivers: Vec<WaiverId>,
    /// Those of the stacks that it is true in, and leaves out because they allow it.
    pub(super) narrowed_by: Vec<WaiverId>,
    /// The tokens that named its generated overrides. They become its last labels.
    pub(super) names: Vec<Place>,
    /// A search was cut short, so it may or may not be true.
    pub(super) undecided: bool,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub place: Place,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Suggestion {
    /// They do not overlap, and make sense only together.
    pub edits: Vec<Edit>,
    /// Whether `--fix` may apply it.
    pub certain: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub place: Place,
    pub text: String,
}

impl Suggestion {
    pub(super) fn guess(place: Place, text: String) -> Self {
        Suggestion {
            edits: vec![Edit { place, text }],
            certain: false,
        }
    }
}

impl Finding {
    pub(super) fn new(lint: Lint, cond: Cond, message: String) -> Self {
        Finding {
            lint,
            message,
            labels: Vec::new(),
            notes: Vec::new(),
            help: None,
            suggestion: None,
            declined: None,
            cond,
            cause: None,
            units: Vec::new(),
            waivers: Vec::new(),
            narrowed_by: Vec::new(),
            names: Vec::new(),
            undecided: false,
        }
    }

    pub(super) fn label(mut self, place: Place, text: impl Into<String>) -> Self {
        let text = text.into();
        self.labels.push(Label { place, text });
        self
    }

    pub(super) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(super) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub(super) fn suggest(mut self, suggestion: Option<Suggestion>) -> Self {
        self.suggestion = suggestion;
        self
    }

    /// Withdraws the suggestion.
    pub fn decline(&mut self, reason: String) {
        (self.suggestion, self.declined) = (None, Some(reason));
    }

    pub(super) fn cause(mut self, cause: String) -> Self {
        self.cause = Some(cause);
        self
    }

    pub(super) fn involving(mut self, unit: UnitId, waivers: &[WaiverId]) -> Self {
        self.units.push(unit);
        self.waivers.extend(waivers);
        self
    }

    /// Labels an override, whose `allow` then counts.
    pub(super) fn at_override(mut self, it: &Override, text: impl Into<String>) -> Self {
        self.names.extend(it.named_at);
        self.label(it.place, text).involving(it.unit, &it.waivers)
    }

    /// A macro call may generate many overrides, and only the name tells which one is meant.
    pub(super) fn label_names(&mut self) {
        let mut labelled = FxHashSet::from_iter(self.labels.iter().map(|it| it.place));
        for place in std::mem::take(&mut self.names) {
            if labelled.insert(place) {
                let text = "the function is named here".into();
                self.labels.push(Label { place, text });
            }
        }
    }

    /// Labels a stack, whose `allow` then counts.
    pub(super) fn at_stack(self, it: &Stack, text: impl Into<String>) -> Self {
        self.label(it.place, text).involving(it.unit, &it.waivers)
    }
}
