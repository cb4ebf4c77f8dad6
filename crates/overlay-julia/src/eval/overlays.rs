//! `@MethodTable` and `@overlay`.

use super::found::{DoubtKind, Origin, Overlay, Table, TableId, TableSource};
use super::scope::{Binding, Context};
use super::value::Value;
use super::{Evaluator, Result};
use crate::library::is_standard;
use crate::syntax::{Expr, Signature};
use overlay_model::{Cond, Place};

impl Evaluator<'_, '_> {
    pub(super) fn method_table(&mut self, name: &Expr, place: Place, context: &Context) -> Value {
        let Some(name) = context.unescape(name).0.as_symbol() else {
            self.doubt(place, DoubtKind::Table(self.print(name)));
            return Value::Unknown;
        };
        let path = self.path_in(context.target, name);
        let origin = self.origin(self.written(place));
        // Declared once in each arm of a test, it is still one table.
        let id = match self.tables_by_path.get(&path) {
            Some(&id) => {
                self.found.tables[id].origin.cond =
                    self.or(self.found.tables[id].origin.cond, origin.cond);
                id
            }
            None => self.add_table(Table {
                path,
                origin,
                source: TableSource::Declared,
            }),
        };
        self.set_variable(name, Value::Table(id), context, Binding::Constant);
        Value::Table(id)
    }

    fn add_table(&mut self, table: Table) -> TableId {
        let path = table.path.clone();
        let id = self.found.tables.alloc(table);
        self.tables_by_path.insert(path, id);
        id
    }

    /// A table of a package that is not at hand is known by its path.
    pub(super) fn table(&mut self, value: &Value, place: Place) -> Option<TableId> {
        match value {
            Value::Table(id) => Some(*id),
            Value::Outside(name) => match &name.paths[..] {
                [path] if !is_standard(path) && path.contains('.') => {
                    let known = self.tables_by_path.get(path).copied();
                    let origin = self.origin(place);
                    Some(known.unwrap_or_else(|| {
                        self.add_table(Table {
                            path: path.clone(),
                            origin,
                            source: TableSource::Missing,
                        })
                    }))
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn overlay(
        &mut self,
        table: &Expr,
        definition: &Expr,
        place: Place,
        context: &Context,
    ) -> Result {
        self.statement.matters = true;
        if self.flow.blind_loop.is_some() {
            self.doubt(place, DoubtKind::Loop);
            return Ok(Value::Nothing);
        }
        let value = self.eval(table, context)?;
        self.split(
            value,
            &mut |this, value| match (this.table(&value, this.written(place)), value) {
                (Some(id), _) => this.overlay_method(id, definition, place, context),
                // Julia adds the method to the global table.
                (None, Value::Nothing) => this.eval(definition, context),
                (None, _) => {
                    this.doubt(place, DoubtKind::Table(this.print(table)));
                    Ok(Value::Nothing)
                }
            },
        )
    }

    /// Whether an override is dead, or skips an extension, does not depend on its table. So the
    /// calls of a missing wrapper in one module go into a table of their own.
    pub(super) fn overlay_in_unknown_table(
        &mut self,
        wrapper: &str,
        method: &Expr,
        place: Place,
        context: &Context,
    ) -> Result {
        if self.flow.blind_loop.is_some() {
            return Ok(Value::Nothing);
        }
        let path = self.path_in(context.target, wrapper);
        let origin = Origin {
            cond: Cond::ALWAYS,
            ..self.origin(place)
        };
        let known = self.tables_by_path.get(&path).copied();
        let table = known.unwrap_or_else(|| {
            self.add_table(Table {
                path,
                origin,
                source: TableSource::StandIn,
            })
        });
        self.overlay_method(table, method, place, context)
    }

    fn overlay_method(
        &mut self,
        table: TableId,
        definition: &Expr,
        call: Place,
        context: &Context,
    ) -> Result {
        self.each_meaning(definition, &mut |this, definition| {
            let (definition, context) = context.unescape(definition);
            let inner = match definition.parts() {
                ("macrocall", [_, _, .., inner]) => std::slice::from_ref(inner),
                ("block", statements) => statements,
                _ => &[],
            };
            for inner in inner {
                this.deeper(|this| this.overlay_method(table, inner, call, context))?;
            }
            if !inner.is_empty() {
                return Ok(Value::Nothing);
            }
            let Some((signature, body)) = definition.as_method() else {
                this.doubt(call, DoubtKind::Signature(this.print(definition)));
                return Ok(Value::Nothing);
            };
            let signature = Signature::of(signature);
            let place = this.written(signature.place.unwrap_or(call));
            let recursion = this.recursion(&signature, body).map(|it| this.written(it));
            let reached = this
                .flow
                .site
                .map_or(this.flow.live, |(_, reached)| reached);
            this.read_signature(
                &signature,
                place,
                context,
                &mut |this, reading| match reading {
                    Ok(definitions) => {
                        let full = definitions.len() - 1;
                        for (at, definition) in definitions.into_iter().enumerate() {
                            let recursion = recursion.filter(|_| at == full);
                            this.found.overlays.push(Overlay {
                                definition,
                                table,
                                reached,
                                recursion,
                            });
                        }
                    }
                    Err(part) => this.doubt(place, DoubtKind::Signature(part)),
                },
            )
        })
    }

    /// On the device, a call to the overridden function finds the overlay again.
    fn recursion(&self, signature: &Signature, body: &Expr) -> Option<Place> {
        let (callee, args) = match body.parts() {
            ("block" | "return", [first, ..]) => return self.recursion(signature, first),
            ("call", [callee, args @ ..]) => (callee, args),
            _ => return None,
        };
        let is_passed_on = args.len() == signature.parameters.len()
            && (args.iter().zip(&signature.parameters)).all(|(arg, parameter)| {
                !parameter.is_rest
                    && parameter
                        .name()
                        .is_some_and(|it| Some(it) == arg.as_symbol())
            });
        let is_same =
            callee.last_name().is_some() && self.print(callee) == self.print(signature.callee?);
        body.place().filter(|_| is_passed_on && is_same)
    }
}
