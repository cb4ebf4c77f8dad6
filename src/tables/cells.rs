//! What one call does on one device, in each build.

use super::conditions::When;
use overlay_model::OverrideId;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Cell {
    /// One for each body that wins in some build.
    pub outcomes: Vec<Outcome>,
    /// Every build of the device has the call, so one of the outcomes always applies.
    pub is_in_every_build: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Outcome {
    pub winner: Step,
    /// What `Next` leads to, highest first.
    pub wraps: Vec<Step>,
    pub hides: Vec<Step>,
    /// Overrides in higher tables that take some of the row's calls from the winner.
    pub partly: Vec<Step>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub body: Body,
    /// For any step but the winner, this is among the builds in which the winner wins.
    pub when: When,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Body {
    Override(OverrideId),
    Base,
    Missing,
}

/// Which part of an [`Outcome`] a step is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Wins,
    Wrapped,
    Hidden,
    TakesPart,
}

impl Outcome {
    pub fn steps(&self) -> impl Iterator<Item = (Role, &Step)> {
        let parts = [
            (Role::Wins, std::slice::from_ref(&self.winner)),
            (Role::Wrapped, &self.wraps),
            (Role::Hidden, &self.hides),
            (Role::TakesPart, &self.partly),
        ];
        (parts.into_iter()).flat_map(|(role, steps)| steps.iter().map(move |it| (role, it)))
    }

    pub fn is_override(&self) -> bool {
        matches!(self.winner.body, Body::Override(_))
    }
}

impl Cell {
    pub fn steps(&self) -> impl Iterator<Item = (Role, &Step)> {
        self.outcomes.iter().flat_map(Outcome::steps)
    }

    /// All that bears on which bodies run.
    pub fn running(&self) -> impl Iterator<Item = (&Step, &[Step], &[Step])> {
        (self.outcomes.iter()).map(|it| (&it.winner, &it.wraps[..], &it.partly[..]))
    }

    pub fn is_overridden(&self) -> bool {
        self.outcomes.iter().any(Outcome::is_override)
    }

    /// Whether the base definition wins, and no override ever does.
    pub fn falls_back(&self) -> bool {
        !self.is_overridden() && self.outcomes.iter().any(|it| it.winner.body == Body::Base)
    }

    /// Whether an override is hidden, wholly or in part.
    pub fn hides(&self) -> bool {
        (self.outcomes.iter())
            .any(|it| !it.hides.is_empty() || it.is_override() && !it.partly.is_empty())
    }

    pub fn is_missing(&self) -> bool {
        self.steps().any(|(_, it)| it.body == Body::Missing)
    }
}
