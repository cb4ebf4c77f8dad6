//! `using`, `import`, `export` and `include`.

use smol_str::SmolStr;

use super::found::DoubtKind;
use super::modules::{Global, ModuleId};
use super::value::Value;
use super::{Evaluator, Result};
use crate::sources::beside;
use crate::syntax::Expr;
use crate::term::Outside;
use overlay_model::Place;

#[derive(Clone, Copy, PartialEq)]
pub enum Import {
    /// `import`
    Names,
    Using,
    /// `@reexport using`
    Reexport,
}

impl Evaluator<'_, '_> {
    pub(super) fn import(&mut self, kind: Import, items: &[Expr], into: ModuleId) -> Result {
        self.spend(items.len())?;
        for item in items {
            let imported = match item.parts() {
                (":", [from, names @ ..]) => {
                    let from = self
                        .import_path(from, None, into)
                        .map(|(_, it)| self.imported(&it));
                    names
                        .iter()
                        .map(|name| self.import_path(name, Some(from.clone()?), into))
                        .collect()
                }
                _ => vec![self.import_path(item, None, into)],
            };
            for import in imported {
                let Some((name, global)) = import else {
                    self.modules[into].coverage.has_gaps = true;
                    continue;
                };
                let is_whole_module = kind != Import::Names && item.parts().0 != ":";
                let used = is_whole_module.then(|| self.imported(&global));
                let module = &mut self.modules[into];
                if kind == Import::Reexport {
                    module.exported.insert(name.clone());
                    module.reexports.extend(used.clone());
                }
                module.usings.extend(used);
                self.bind_import(into, name, global);
            }
        }
        Ok(Value::Nothing)
    }

    /// Each arm of a test may import the name from another place.
    fn bind_import(&mut self, into: ModuleId, name: SmolStr, global: Global) {
        let module = &self.modules[into];
        let global = match module.globals.get(&name) {
            None => global,
            Some(earlier) if self.flow.live != module.born => {
                let (old, new) = (self.imported(earlier), self.imported(&global));
                if old.is_identical(&new) {
                    return;
                }
                Global::Imported(self.updated(Some(old), new, module.born))
            }
            Some(_) => return,
        };
        self.modules[into].globals.insert(name, global);
    }

    fn imported(&self, global: &Global) -> Value {
        match global {
            Global::Own(value, _) | Global::Imported(value) => value.clone(),
            Global::Forwarded(module, name) => self.global(*module, name),
        }
    }

    /// The name that a path binds, and to what. `from` is the module before the colon.
    fn import_path(
        &mut self,
        path: &Expr,
        from: Option<Value>,
        into: ModuleId,
    ) -> Option<(SmolStr, Global)> {
        if let ("as", [path, alias]) = path.parts() {
            return Some((
                alias.as_symbol()?.clone(),
                self.import_path(path, from, into)?.1,
            ));
        }
        let parts: Vec<&SmolStr> = path
            .parts()
            .1
            .iter()
            .map(Expr::as_symbol)
            .collect::<Option<_>>()?;
        let dots = parts.iter().take_while(|it| **it == ".").count();
        let mut names = parts[dots..].iter();
        let start = match from {
            Some(from) => from,
            None if dots == 0 => self.package_named(names.next()?),
            None => {
                let mut outward = std::iter::successors(Some(into), |&it| self.modules[it].parent);
                Value::Module(outward.nth(dots - 1)?)
            }
        };
        let mut global = Global::Imported(start);
        for &name in names {
            global = match self.imported(&global) {
                // A module cannot forward a name to itself.
                Value::Module(id) if id == into => Global::Imported(self.global(id, name)),
                Value::Module(id) => Global::Forwarded(id, name.clone()),
                Value::Outside(module) => Global::Imported(Value::outside(module.member(name))),
                _ => Global::Imported(Value::Unknown),
            };
        }
        Some(((*parts.last()?).clone(), global))
    }

    fn package_named(&mut self, name: &SmolStr) -> Value {
        let package = &self.packages[self.flow.package];
        let id = match package.dependencies.get(name.as_str()) {
            Some(&dependency) => dependency,
            None => (package.name == name.as_str()).then_some(self.flow.package),
        };
        id.and_then(|id| self.load(id))
            .unwrap_or_else(|| Value::outside(Outside::at(name.clone())))
    }

    pub(super) fn include(&mut self, path: &Value, module: ModuleId, place: Place) -> Result {
        self.found.reached.insert(place);
        let path = match (path, self.including.last()) {
            (Value::Text(path), Some(&from)) => beside(&self.sources.files[from].path, path),
            _ => return Ok(self.skip_file(module, place, DoubtKind::Include)),
        };
        if !self.sources.tree.is_file(&path) {
            let name = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            return Ok(self.skip_file(module, place, DoubtKind::MissingFile(name)));
        }
        let file = self.sources.open(&path);
        if self.including.contains(&file) {
            return Ok(self.skip_file(module, place, DoubtKind::IncludeCycle));
        }
        self.spend(self.sources.parsed(file).statements.len())?;
        let guess = self.flow.guess_until.take();
        self.file(file, module);
        self.flow.guess_until = guess;
        Ok(Value::Unknown)
    }

    fn skip_file(&mut self, module: ModuleId, place: Place, why: DoubtKind) -> Value {
        self.modules[module].coverage.has_gaps = true;
        self.doubt(place, why);
        Value::Unknown
    }
}
