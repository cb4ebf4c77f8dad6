//! The methods by which a back-end tells the compiler its tables.

use rustc_hash::{FxHashMap, FxHashSet};

use super::definitions::Method;
use super::found::{DoubtKind, Origin, Stack};
use super::value::Value;
use super::{Evaluator, Flow, Result};
use crate::syntax::{Expr, Signature};
use crate::term::{Term, root};
use overlay_model::Cond;

const COMPILER: &str = "GPUCompiler";
/// For one kind of job, the compiler asks the first of these that the back-end defines.
const HOOKS: [&str; 3] = ["method_table_view", "method_tables", "method_table"];

impl Evaluator<'_, '_> {
    pub(super) fn find_stacks(&mut self) {
        let mut answered = FxHashMap::default();
        for hook in HOOKS {
            let mut here = Vec::new();
            for method in self.methods.get(hook).cloned().unwrap_or_default() {
                let signature = Signature::of(&method.signature);
                let [job] = signature.parameters[..] else {
                    continue;
                };
                let module = &self.modules[method.context.target].path;
                let name = job
                    .annotation
                    .map_or(module.to_string(), |it| self.print(it));
                let Origin { package, cond, .. } = method.origin;
                let earlier: Option<&Cond> = answered.get(&(package, name.clone()));
                let cond = self.and(cond, earlier.map_or(Cond::ALWAYS, |&it| !it));
                self.flow = Flow::start(package, cond, 0);
                self.flow.is_thorough = true;
                let (outcome, _) = self
                    .with_fresh_steps(None, |this| this.stack(&method, &name, signature.callee));
                if outcome.is_err() {
                    self.doubt(method.origin.place, DoubtKind::Stack);
                }
                here.push((method.origin, name));
            }
            for (origin, name) in here {
                let earlier = answered
                    .entry((origin.package, name))
                    .or_insert(Cond::NEVER);
                *earlier = self.or(*earlier, origin.cond);
            }
        }
    }

    fn stack(&mut self, method: &Method, name: &str, callee: Option<&Expr>) -> Result {
        let hook = self.eval(callee.unwrap_or(&Expr::Nothing), &method.context)?;
        let is_for_compiler = match self.term(&hook) {
            Some(Term::Function(path)) => root(&path) == COMPILER,
            Some(Term::Outside(name)) => name.paths.iter().any(|it| root(it) == COMPILER),
            _ => false,
        };
        let place = method.origin.place;
        let result = self.invoke(method, &[Value::Unknown], &[])?;
        self.split(result, &mut |this, result| {
            let layers = this.values(&result)?.unwrap_or_else(|| vec![result]);
            this.split_all(&layers, &mut |this, layers| {
                let is_named = |it: &Value| is_for_compiler || matches!(it, Value::Table(_));
                let tables = layers
                    .iter()
                    .map(|it| this.table(it, place).filter(|_| is_named(it)));
                match tables.collect::<Option<Vec<_>>>() {
                    Some(mut tables) => {
                        let mut seen = FxHashSet::default();
                        tables.retain(|&it| seen.insert(it));
                        let module = this.modules[method.context.target].path.clone();
                        this.found.stacks.push(Stack {
                            name: name.to_owned(),
                            module,
                            origin: this.origin(place),
                            tables,
                        });
                    }
                    None if matches!(layers, [Value::Nothing]) => {}
                    None if is_for_compiler
                        && this.packages[this.flow.package].name != COMPILER =>
                    {
                        this.doubt(place, DoubtKind::Stack)
                    }
                    None => {}
                }
                Ok(Value::Nothing)
            })
        })
    }

    /// A view of tables is kept as a tuple of them, highest first.
    pub(super) fn table_view(&mut self, name: &str, args: &[Value]) -> Result<Option<Value>> {
        let layers = match (name, args) {
            (
                "StackedMethodTable" | "OverlayMethodTable" | "get_method_table_view",
                [_world, layers @ ..],
            ) => layers,
            ("CachedMethodTable", layers) => layers,
            ("InternalMethodTable", _) => &[],
            _ => return Ok(None),
        };
        let mut tables = Vec::new();
        for layer in layers {
            tables.extend(self.values(layer)?.unwrap_or_else(|| vec![layer.clone()]));
        }
        Ok(Some(Value::tuple(tables)))
    }
}
