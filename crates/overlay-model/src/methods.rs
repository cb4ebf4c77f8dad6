//! Ordinary methods, which all go into one table that every package shares.

use crate::{Cond, Domain, FileId, Place, UnitId, WaiverId};

#[derive(Debug, Default)]
pub struct Methods {
    /// In the order in which they are defined. Those whose function and domain no other method
    /// has may be left out.
    pub all: Vec<Method>,
    /// For each dependency that a unit lists and does not load in every build.
    pub loads: Vec<Load>,
    /// The files that one package evaluates more than once.
    pub repeated_files: Vec<FileId>,
    /// The builds on the installed compiler, in which it is known what names the language has.
    pub installed: Option<Cond>,
}

#[derive(Debug)]
pub struct Method {
    /// Equal for the methods of one function, and for no others.
    pub function: String,
    /// The function as users know it.
    pub name: String,
    pub domain: Domain,
    /// What was taken on trust about absent packages to get the function and the domain. Methods
    /// with different guesses are not certainly the same, even if all else is.
    pub guesses: Vec<String>,
    /// Methods with the same number come from one evaluation of one definition.
    pub declaration: u32,
    pub maker: Maker,
    pub wrapper: Option<Wrapper>,
    pub unit: UnitId,
    /// The module that is precompiled with it: its package's, or its extension's.
    pub home: String,
    pub place: Place,
    pub cond: Cond,
    pub waivers: Vec<WaiverId>,
    /// The method with its function and domain that comes with the language.
    pub built_in: Option<BuiltInMethod>,
}

/// A macro call around a method that was not expanded, and so may drop or change it.
#[derive(Debug)]
pub struct Wrapper {
    pub name: String,
    pub place: Place,
    /// What stands before the method. `None` if the macro is around a whole block or file.
    pub words: Option<String>,
    /// Whether the macro is given the `include` of the method's file, and so not the method itself.
    pub is_around_include: bool,
}

/// What makes a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    Definition,
    /// A definition inside another method's body.
    LocalDefinition,
    /// A definition with more arguments, some of which have defaults.
    DefaultArgument,
    /// A `struct` with no constructor of its own.
    DefaultConstructor,
    /// One of the language's macros, such as `@kwdef`.
    Macro(&'static str),
}

#[derive(Debug)]
pub struct BuiltInMethod {
    /// Such as `Base` or `LinearAlgebra`.
    pub library: String,
    /// Such as `operators.jl:1292`.
    pub location: String,
    /// The builds that are known to have it.
    pub cond: Cond,
}

#[derive(Debug)]
pub struct Load {
    pub unit: UnitId,
    pub dependency: UnitId,
    /// The builds in which loading the unit loads the dependency.
    pub cond: Cond,
}
