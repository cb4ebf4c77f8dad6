//! Macro calls: Base's that matter here, and packages' own, whose bodies are evaluated.

use std::rc::Rc;

use smol_str::SmolStr;

use super::definitions::{FunctionId, Method};
use super::effects::Effect;
use super::found::DoubtKind;
use super::imports::Import;
use super::scope::{Binding, Context};
use super::types::Form;
use super::value::Value;
use super::{Evaluator, Result};
use crate::library::is_standard;
use crate::syntax::{Expr, Node};
use crate::term::{Outside, last_name, root};
use crate::version;
use overlay_model::Place;

/// The steps that a macro which leads to no overlay gets to expand.
const STEPS_PER_GUESS: u64 = 250_000;

/// Base's macros that stand for their last argument.
const TRANSPARENT: &[&str] = &[
    "@static",
    "@inline",
    "@noinline",
    "@inbounds",
    "@doc",
    "@__doc__",
    "@kwdef",
    "@time",
    "@show",
    "@assume_effects",
    "@propagate_inbounds",
    "@nospecialize",
    "@generated",
    "@constprop",
    "@pure",
];

impl Evaluator<'_, '_> {
    pub(super) fn macro_call(
        &mut self,
        call: &Node,
        name: &Expr,
        args: &[Expr],
        context: &Context,
    ) -> Result {
        let callee = self.eval(name, context)?;
        self.split(callee, &mut |this, callee| {
            let name = match &callee {
                Value::Function(id) => SmolStr::new(last_name(&this.functions[*id].path)),
                Value::Outside(name) => name.name().into(),
                _ => name.last_name().cloned().unwrap_or_default(),
            };
            this.found.reached.insert(call.place);
            if let Some(value) = this.well_known_macro(&name, args, call.place, context)? {
                return Ok(value);
            }
            match &callee {
                Value::Function(id) => this.package_macro(*id, &name, call.place, args, context),
                Value::Outside(outside) => this.outside_macro(outside, call.place, args, context),
                _ if this.found.wrappers.contains(&name) => {
                    this.doubt(call.place, DoubtKind::Macro(name));
                    Ok(Value::Unknown)
                }
                _ => this.unexpanded(args, context),
            }
        })
    }

    /// Macros that mean the same in every package that has one of the name.
    fn well_known_macro(
        &mut self,
        name: &str,
        args: &[Expr],
        place: Place,
        context: &Context,
    ) -> Result<Option<Value>> {
        let module = context.target;
        match (name, args) {
            ("@reexport", [statement]) => self.reexport(statement, context)?,
            ("@enum" | "@cenum", [header, members @ ..]) => {
                self.enumeration(header, members, place, context)?
            }
            ("@v_str" | "@sv_str", [Expr::Text(text)]) => {
                return Ok(Some(
                    version::parse(text).map_or(Value::Unknown, |it| Value::Version(Rc::new(it))),
                ));
            }
            ("@public", names) => {
                self.rule_out(names);
                for name in names {
                    name.walk(&mut |it| {
                        self.modules[module].public.extend(it.as_symbol().cloned());
                        true
                    });
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(Value::Nothing))
    }

    fn reexport(&mut self, statement: &Expr, context: &Context) -> Result<()> {
        match statement.parts() {
            ("block", statements) => statements
                .iter()
                .try_for_each(|it| self.reexport(it, context))?,
            ("using" | "import", items) => {
                drop(self.import(Import::Reexport, items, context.target)?)
            }
            _ => {
                let defined = self.eval(statement, context)?;
                let module = &mut self.modules[context.target];
                module.usings.push(defined.clone());
                module.reexports.push(defined);
            }
        }
        Ok(())
    }

    fn enumeration(
        &mut self,
        header: &Expr,
        members: &[Expr],
        place: Place,
        context: &Context,
    ) -> Result<()> {
        let first = |expr: &Expr| {
            context
                .unescape(expr)
                .0
                .parts()
                .1
                .first()
                .unwrap_or(expr)
                .clone()
        };
        let unknown_parent = self.embed(Value::Unknown);
        self.declare_type(
            &Expr::node("<:", vec![first(header), unknown_parent], place),
            Form::Plain,
            context,
        )?;
        let members = match members {
            [block] if block.parts().0 == "block" => block.parts().1,
            _ => members,
        };
        self.spend(members.len())?;
        for member in members.iter().map(first) {
            if let Some(name) = member.as_symbol() {
                let value = Value::Literal(self.path_in(context.target, name));
                self.set_variable(name, value, context, Binding::Constant);
            }
        }
        Ok(())
    }

    fn outside_macro(
        &mut self,
        name: &Outside,
        place: Place,
        args: &[Expr],
        context: &Context,
    ) -> Result {
        let file = || &self.sources.files[place.file].path;
        let text = |path: &std::path::Path| Value::Text(path.to_string_lossy().into());
        match (name.name(), args) {
            ("@overlay" | "@consistent_overlay", [table, definition]) => {
                self.overlay(table, definition, place, context)
            }
            ("@MethodTable", [name]) => Ok(self.method_table(name, place, context)),
            ("@eval", [module @ .., code]) => {
                let module = module
                    .first()
                    .map_or(Ok(Value::Module(context.target)), |it| {
                        self.eval(it, context)
                    })?;
                let code = self.interpolate(code, context)?;
                self.eval_in(&module, &code, context)
            }
            ("@raw_str", [text]) => self.eval(text, context),
            ("@__MODULE__", []) => Ok(Value::Module(context.target)),
            ("@__FILE__", []) => Ok(text(file())),
            ("@__DIR__", []) => Ok(file().parent().map_or(Value::Unknown, text)),
            ("@gensym", names) => {
                for name in names.iter().filter_map(Expr::as_symbol) {
                    let symbol = self.gensym();
                    self.set_variable(name, symbol, context, Binding::Nearest);
                }
                Ok(Value::Nothing)
            }
            (known, [.., last]) if TRANSPARENT.contains(&known) => self.eval(last, context),
            (unknown, _) => {
                let packages = name
                    .paths
                    .iter()
                    .filter(|it| !is_standard(it))
                    .map(|it| SmolStr::new(root(it)));
                let packages: Vec<SmolStr> = packages.collect();
                if self.found.wrappers.contains(unknown) {
                    self.rule_out(args);
                    self.doubt(
                        place,
                        DoubtKind::MissingMacro {
                            name: unknown.into(),
                            packages,
                        },
                    );
                    return match args {
                        [method]
                            if unknown == "@device_override"
                                && self.annotated(method).is_some() =>
                        {
                            self.overlay_in_unknown_table(unknown, method, place, context)
                        }
                        // This kind defines an ordinary method too.
                        _ if unknown.contains("device_function") => self.unexpanded(args, context),
                        _ => Ok(Value::Unknown),
                    };
                } else if args.is_empty() && name.paths.len() == 1 {
                    let known = &mut self.modules[context.target].unexpanded;
                    known.extend(packages.into_iter().find(|it| !known.contains(it)));
                }
                self.unexpanded(args, context)
            }
        }
    }

    fn package_macro(
        &mut self,
        id: FunctionId,
        name: &SmolStr,
        place: Place,
        args: &[Expr],
        context: &Context,
    ) -> Result {
        let methods = self.applicable(id, args.len())?;
        let is_wrapper = self.effect(id) == Effect::Overlays;
        if !is_wrapper && args.last().is_some_and(|it| self.annotated(it).is_some()) {
            return self.unexpanded(args, context);
        }
        let values: Vec<Value> = args.iter().map(|it| self.thaw(it)).collect::<Result<_>>()?;
        let given = [
            ("__module__".into(), Value::Module(context.target)),
            ("__source__".into(), Value::Nothing),
        ];
        let outer = (self.flow.site, self.flow.is_thorough);
        self.flow.site = outer.0.or(Some((place, self.flow.live)));
        let found = |this: &Self| {
            (
                this.found.overlays.len(),
                this.found.tables.len(),
                this.found.doubts.len(),
            )
        };
        let (before, mut is_expanded, mut has_holes) = (found(self), false, false);
        let value = self.dispatch(&methods, &values, &mut |this, method: &Method| {
            let expand = |this: &mut Self| this.invoke(method, &values, &given);
            this.flow.is_thorough = is_wrapper;
            let code = if is_wrapper { Some(expand(this)?) } else { this.guess(STEPS_PER_GUESS, expand)? };
            this.flow.is_thorough = outer.1;
            this.each_code(code.unwrap_or(Value::Unknown), &mut |this, code| {
                let is_hole = |it: &Expr| matches!(it, Expr::Value(at) if this.embedded[*at as usize].is_unknown());
                is_expanded |= !is_hole(code);
                has_holes |= code.contains(&mut |it| is_hole(it));
                this.eval(code, &context.expansion(method.context.module, this.flow.live))
            })
        })?;
        if is_wrapper && (has_holes || !is_expanded) && found(self) == before {
            self.doubt(place, DoubtKind::Macro(name.clone()));
        }
        self.flow.site = outer.0;
        if is_expanded {
            Ok(value)
        } else {
            self.unexpanded(args, context)
        }
    }

    /// The method under macros such as `@inline`, which are taken to leave its signature alone.
    pub(super) fn annotated<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        match expr.parts() {
            ("macrocall", [name, _, .., inner]) => {
                let name = name.last_name()?;
                self.annotated(inner)
                    .filter(|_| name != "@eval" && !self.found.wrappers.contains(name))
            }
            _ => expr.as_method().map(|_| expr),
        }
    }

    /// Makes what it can of the arguments of a macro that is not expanded.
    fn unexpanded(&mut self, args: &[Expr], context: &Context) -> Result {
        for arg in args {
            match (self.annotated(arg), arg.parts()) {
                (Some(method), _) => drop(self.eval(method, context)?),
                (
                    _,
                    ("struct" | "abstract" | "using" | "import" | "export" | "public" | "const", _),
                ) => drop(self.eval(arg, context)?),
                _ if context.is_global() => {
                    self.forget_changes(arg, context);
                    self.spend(arg.as_node().map_or(0, |it| it.size as usize / 16))?;
                    let mentioned = &mut self.modules[context.target].coverage.mentioned;
                    arg.walk(&mut |it| {
                        mentioned.extend(it.as_symbol().cloned());
                        true
                    });
                }
                _ => {}
            }
        }
        Ok(Value::Unknown)
    }

    /// As much of `macroexpand` as a wrapper needs to find the definitions in its argument.
    pub(super) fn expand(&mut self, expr: &Expr, context: &Context) -> Result {
        if let Some(method) = self.annotated(expr) {
            return self.thaw(method);
        }
        self.deeper(|this| match (expr.parts(), expr.place()) {
            (("block", statements), Some(place)) => {
                let statements: Vec<Value> = statements
                    .iter()
                    .map(|it| this.expand(it, context))
                    .collect::<Result<_>>()?;
                Ok(this.code("block", statements, place))
            }
            (("macrocall", [name, _, inner]), _)
                if name.last_name().is_some_and(|it| it == "@static") =>
            {
                this.choose(inner, context)
            }
            _ => this.thaw(expr),
        })
    }

    fn choose(&mut self, conditional: &Expr, context: &Context) -> Result {
        let ("if" | "elseif", [test, arms @ ..]) = conditional.parts() else {
            return self.expand(conditional, context);
        };
        let holds = self.test(test, context)?;
        self.fork(&[holds, !holds], &mut |this, at| {
            arms.get(at).map_or(Ok(Value::Nothing), |arm| {
                this.deeper(|this| this.choose(arm, context))
            })
        })
    }
}
