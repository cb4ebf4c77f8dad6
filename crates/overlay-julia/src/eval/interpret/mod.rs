//! Runs code in all builds at once. Each file evaluates one family of forms.

mod branches;
mod callbacks;
pub mod calls;
mod cartesian;
pub mod expansion;
mod expr;
pub mod forgetting;
pub mod loading;
mod loops;
pub mod macros;
mod platforms;
mod prelude;
pub mod quoting;
mod reflection;
pub mod types;
pub mod unfollowed;
pub mod variables;

use la_arena::Arena;
use overlay_model::{Cause, Cond, FileId, Place, Subject};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::absent::absent_cause;
use super::budget::{Budget, Result, Stop};
use super::builtins::Runtime;
use super::builtins::code::Splices;
use super::effects::reach_of_code;
use super::flow::Flow;
use super::found::{Found, Origin, Unexpanded};
use super::modules::Modules;
use super::record::layouts::Layouts;
use super::record::methods::Methods;
use super::scope::Context;
use super::value::Value;
use crate::library::Library;
use crate::packages::{Package, PackageId};
use crate::sources::Sources;
use crate::syntax::Expr;

pub struct Interpreter<'a, 'tree> {
    pub packages: &'a Arena<Package>,
    pub sources: &'a mut Sources<'tree>,
    pub library: &'a mut Library,
    pub budget: &'a Budget,
    pub flow: Flow<'a>,
    pub frame: Frame,
    pub modules: Modules,
    pub splices: Splices,
    pub methods: Methods,
    pub layouts: Layouts,
    pub found: Found,
    /// By macro, how many guesses have failed since one succeeded. By function, how many ran out of steps.
    failed_guesses: FxHashMap<SmolStr, u32>,
    prelude: prelude::Prelude,
    /// The files that are being evaluated, outermost first.
    including: Vec<FileId>,
}

/// Whose code is running, and on whose behalf.
#[derive(Clone)]
pub struct Frame {
    pub package: PackageId,
    /// Inside code that leads to overlays, helpers are followed to the end and not guessed at.
    pub is_thorough: bool,
    /// The outermost macro call that is being expanded, and the builds that reach it.
    pub site: Option<(Place, Cond)>,
    /// The outermost macro call that was not expanded, and whose arguments are being evaluated.
    pub unexpanded: Option<Unexpanded>,
    /// The functions and macros that are running. Only top-level code can define a global method.
    pub calls: u32,
    /// The kind of job whose stack is being worked out.
    pub job: Option<SmolStr>,
    /// Whether the signature of an ordinary method is being read.
    pub only_compares_types: bool,
    type_variables: Vec<(SmolStr, Value)>,
}

impl Frame {
    fn top(package: PackageId) -> Frame {
        Frame {
            package,
            is_thorough: false,
            site: None,
            unexpanded: None,
            calls: 0,
            job: None,
            only_compares_types: false,
            type_variables: Vec::new(),
        }
    }
}

impl<'a, 'tree> Interpreter<'a, 'tree> {
    pub fn new(
        packages: &'a Arena<Package>,
        sources: &'a mut Sources<'tree>,
        library: &'a mut Library,
        flow: Flow<'a>,
        first: PackageId,
    ) -> Self {
        Interpreter {
            packages,
            sources,
            library,
            budget: flow.budget,
            flow,
            frame: Frame::top(first),
            modules: Modules::default(),
            splices: Splices::default(),
            methods: Methods::default(),
            layouts: Layouts::default(),
            found: Found::default(),
            failed_guesses: FxHashMap::default(),
            prelude: prelude::Prelude::default(),
            including: Vec::new(),
        }
    }

    pub fn rt(&self) -> Runtime<'_> {
        Runtime {
            budget: self.budget,
            flow: &self.flow,
            modules: &self.modules,
            library: self.library,
            splices: &self.splices,
            tree: self.sources.tree,
        }
    }

    pub fn eval(&mut self, expr: &Expr, context: &Context) -> Result {
        let _level = self.budget.descend()?;
        expr::eval_form(self, expr, context)
    }

    pub fn eval_all(&mut self, exprs: &[Expr], context: &Context) -> Result<Vec<Value>> {
        exprs.iter().map(|it| self.eval(it, context)).collect()
    }

    /// Runs `work` as top-level code of `package`, in the builds of `live`.
    pub fn at_top_level<T>(
        &mut self,
        package: PackageId,
        live: Cond,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let _paused = self.budget.pause_guess();
        let flow = self.flow.restarted(live);
        let outer_flow = std::mem::replace(&mut self.flow, flow);
        let outer_frame = std::mem::replace(&mut self.frame, Frame::top(package));
        let outcome = work(self);
        (self.flow, self.frame) = (outer_flow, outer_frame);
        outcome
    }

    /// Runs `work`, and puts the flow and the frame back if it is given up.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = (self.flow.clone(), self.frame.clone());
        work(self).inspect_err(|_| (self.flow, self.frame) = before)
    }

    /// Gives `work` a few steps to find a value without meeting a test that it cannot decide.
    pub fn guess(
        &mut self,
        steps: u64,
        work: impl FnOnce(&mut Self) -> Result,
    ) -> Result<Option<Value>> {
        let _guess = self.budget.start_guess(steps);
        match self.attempt(work) {
            Err(Stop::Guess) => Ok(None),
            other => other.map(Some),
        }
    }

    pub fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _level = self.budget.descend()?;
        work(self)
    }

    /// Runs `arm` for each of `conds`, which divide the builds between them.
    pub fn fork(
        &mut self,
        conds: &[Cond],
        arm: &mut dyn FnMut(&mut Self, usize) -> Result,
    ) -> Result {
        if let Some(only) = conds.iter().position(|&it| it == Cond::ALWAYS) {
            return arm(self, only);
        }
        self.budget.spend(10)?;
        let before = self.flow.live;
        let (mut results, mut after, mut has_jumped) = (Vec::new(), Cond::NEVER, false);
        for (at, &cond) in conds.iter().enumerate() {
            let entered = self.flow.and(before, cond);
            if entered == Cond::NEVER {
                continue;
            }
            self.flow.live = entered;
            let value = arm(self, at)?;
            has_jumped |= self.flow.live != entered;
            if self.flow.live != Cond::NEVER {
                after = self.flow.or(after, self.flow.live);
                results.push((cond, value));
            }
        }
        self.flow.live = if has_jumped { after } else { before };
        Ok(self.flow.merge(results))
    }

    /// Runs `work` in the builds of `cond` only.
    pub fn when(&mut self, cond: Cond, work: &mut dyn FnMut(&mut Self) -> Result) -> Result {
        self.fork(&[cond, !cond], &mut |this, arm| {
            if arm == 0 {
                work(this)
            } else {
                Ok(Value::Nothing)
            }
        })
    }

    /// Runs `work` on each alternative of `value`.
    pub fn split(
        &mut self,
        value: Value,
        work: &mut dyn FnMut(&mut Self, Value) -> Result,
    ) -> Result {
        match self.flow.narrow(value) {
            Value::Choice(alternatives) => {
                let conds: Vec<Cond> = alternatives.iter().map(|(cond, _)| *cond).collect();
                self.fork(&conds, &mut |this, at| {
                    work(this, alternatives[at].1.clone())
                })
            }
            value => work(self, value),
        }
    }

    /// Runs `work` on each combination of alternatives that some build has.
    pub fn split_all(
        &mut self,
        values: &[Value],
        work: &mut dyn FnMut(&mut Self, &[Value]) -> Result,
    ) -> Result {
        let Some(at) = values.iter().position(|it| matches!(it, Value::Choice(_))) else {
            return work(self, values);
        };
        self.budget.spend(values.len())?;
        self.split(values[at].clone(), &mut |this, value| {
            let mut values = values.to_vec();
            values[at] = value;
            this.deeper(|this| this.split_all(&values, work))
        })
    }

    pub fn origin(&self, place: Place) -> Origin {
        Origin {
            package: self.frame.package,
            place,
            cond: self.flow.live,
        }
    }

    /// `place` if the user wrote it inside the macro call that is being expanded, or else that call.
    pub fn written(&self, place: Place) -> Place {
        match self.frame.site {
            Some((site, _)) if !site.contains(place) => site,
            _ => place,
        }
    }

    /// Records that `subject` could not be evaluated. In a loop over unknown values, that is why.
    pub fn unread(&mut self, place: Place, subject: Subject, cause: Cause) {
        let unread = match self.flow.unknown_loop.clone() {
            Some(range) => (
                self.origin(range.place),
                Subject::Loop,
                self.why_unknown(&range.source, &range.context),
            ),
            None => (self.origin(self.written(place)), subject, cause),
        };
        self.found.unread.push(unread);
    }

    /// Why the value of `expr` is not known.
    pub fn why_unknown(&mut self, expr: &Expr, context: &Context) -> Cause {
        let reach = reach_of_code(self, expr, context);
        absent_cause(reach.absent.iter().cloned()).unwrap_or(Cause::Computed)
    }
}
