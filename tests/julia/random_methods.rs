//! Holds `overwritten-method` to `--warn-overwrite=yes` on random packages and extensions.
//!
//! A package has several topics. Each has a tag in its names and two definitions that often collide,
//! and the tags in Julia's warnings must be those in the findings. `SEEDS=0..1000` tries more.

use std::collections::{BTreeMap, BTreeSet};

use crate::signatures::Random;
use crate::support::{self, Scratch};
use crate::{command, installed_julia, julia_minor, julia_script, uuid};

const TOPICS: usize = 8;
const SEEDS_AT_ONCE: usize = 50;

/// Spellings that are often, and not always, one type. `T` is bound by what follows the `;`.
const FAMILIES: &[&[&str]] = &[
    &["", "::Any", "::T; T", "::T; T<:Any", "::Union{Any, Int}"],
    &["::Int", "::Int64", "::T; T<:Int", "::Integer"],
    &["::Real", "::T; T<:Real", "::Union{Real, Int}", "::Number"],
    &[
        "::Val",
        "::Val{T}; T",
        "::Val{<:Any}",
        "::Val{I} where I",
        "::Val{1}",
        "::Val{0x1}",
        "::Val{0x01}",
    ],
    &[
        "::Vector",
        "::Array{T, 1}; T",
        "::Vector{Any}",
        "::Vector{<:Real}",
        "::Vector{T}; T<:Real",
    ],
    &[
        "::VecOrMat",
        "::Union{Matrix, Vector}",
        "::VecOrMat{T}; T",
        "::Array",
    ],
    &[
        "::Type",
        "::Type{T}; T",
        "::Type{<:Real}",
        "::Type{T}; T<:Real",
        "::Type{Real}",
    ],
    &[
        "::Complex",
        "::Complex{T}; T",
        "::Complex{T}; T<:Real",
        "::Complex{<:Real}",
    ],
    &[
        "::NTuple{2, Int}",
        "::Tuple{Int, Int}",
        "::Tuple{T, T}; T<:Int",
        "::Tuple{T, T}; T",
    ],
    &[
        "::Tuple{Union{Int8, Int16}}",
        "::Union{Tuple{Int16}, Tuple{Int8}}",
        "::Tuple{Signed}",
    ],
    &[
        "::Pair{T, T}; T",
        "::Pair{T, <:T}; T",
        "::Pair{<:T, T}; T",
        "::Pair",
        "::Type{Vector{T}}; T",
        "::Type{Vector{<:T}}; T",
        "::Type{<:Vector}",
    ],
    // Kept from `Int`, which they equal on platforms that Julia is not run on here.
    &["::Cint", "::Int32", "::T; T<:Int32", "::Cuint"],
    &[
        "::Base.IEEEFloat",
        "::Union{Float64, Float32, Float16}",
        "::AbstractFloat",
    ],
    &[
        "::MIME\"text/plain\"",
        "::MIME{Symbol(\"text/plain\")}",
        "::MIME\"text/html\"",
        "::MIME",
    ],
    &[
        "::Base.Checked.SignedInt",
        "::Base.BitSigned",
        "::Base.BitInteger",
    ],
];

/// Ways to write a definition of `F(A) W`. `G` is a name of the topic's own.
const FORMS: &[&str] = &[
    "F(A) W = 1",
    "F(A) W = 1",
    "function F(A) W; 1; end",
    "@inline F(A) W = 1",
    "Base.@propagate_inbounds function F(A) W; 1; end",
    "\"Text.\" F(A) W = 1",
    "F(A; keyword = 1) W = 1",
    "F(A, extra = 1) W = 1",
    "F(A, extra) W = 1",
    "F(A, rest...) W = 1",
    "for _ in 1:1; @eval F(A) W = 1; end",
    "for n in (1, 2); @eval F(A) W = $n; end",
    "for U in (Int8, :Int16); @eval F(A, ::$U) W = 1; end",
    "foreach(n -> @eval(F(A) W = $n), 1:1)",
    "@static if VERSION >= v\"1.1\"; F(A) W = 1; end",
    "if VERSION < v\"1.1\"; F(A) W = 1; end",
    "macro G(); esc(:(F(A) W = 1)); end; @G",
    "macro G(definition); esc(definition); end; @G F(A) W = 1",
    "macro G(definition); nothing; end; @G F(A) W = 1",
    "G() = @eval F(A) W = 1; G()",
    "G() = @eval F(A) W = 1",
    "@deprecate F(A) W identity(1) false",
];

/// Ways to declare the type `F` with one field of the type `Y`.
const TYPES: &[&str] = &[
    "struct F; x::Y; end",
    "mutable struct F; x::Y; end",
    "struct F; x; end",
    "struct F; x::Y; F(x::Y) = new(x); end",
    "struct F{P}; x::P; end",
    "struct F{P<:Real}; x::P; end",
    "struct F{P}; x::Y; end",
    "Base.@kwdef struct F; x::Y = 1; end",
    "Base.@kwdef struct F{P}; x::P = 1; end",
    "@enum F G",
    "abstract type F end",
];

/// Ways to write the local definitions `A` and `B`.
const SCOPES: &[&str] = &[
    "function G(c); A; B; end",
    "function G(c); if c; A; else; B; end; end",
    "function G(c); let; A; end; let; B; end; end",
    "function G(c); @static if true; A; else; B; end; end",
    "function G(c); A; while c; B; end; end",
    "function G(c); try; A; catch; B; end; end",
    "G(c) = map(c) do y; A; y && (B); end",
    "let; A; B; end",
    "let; A; end; B",
    "for _ in 1:2; A; end; B",
];

/// The modules of one seed, in the order in which they are loaded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Site {
    Dependency,
    Parent,
    Included,
    Submodule,
    First,
    Second,
}

const SITES: [Site; 8] = [
    Site::Dependency,
    Site::Parent,
    Site::Parent,
    Site::Included,
    Site::Included,
    Site::Submodule,
    Site::First,
    Site::Second,
];

struct Generator {
    random: Random,
    seed: u64,
    lines: BTreeMap<Site, String>,
}

/// Replaces the one-letter words of a template.
fn fill(template: &str, words: &[(char, &str)]) -> String {
    let is_letter = |c: Option<char>| c.is_some_and(char::is_alphanumeric);
    let mut text = String::new();
    for (at, c) in template.char_indices() {
        let is_word = !is_letter(template[..at].chars().last())
            && !is_letter(template[at + 1..].chars().next());
        match words.iter().find(|it| it.0 == c && is_word) {
            Some((_, word)) => text += word,
            None => text.push(c),
        }
    }
    text.replace("(, ", "(").replace(") W", ")")
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.below(choices.len())]
    }

    fn add(&mut self, site: Site, line: &str) {
        *self.lines.entry(site).or_default() += &format!("{line}\n");
    }

    fn definition(&mut self, form: &str, name: &str, own: &str, families: &[&[&str]]) -> String {
        let (mut arguments, mut variables) = (Vec::new(), Vec::new());
        for (at, family) in families.iter().enumerate() {
            let spelling = fill(self.pick(family), &[('T', &format!("T{at}"))]);
            let (ty, variable) = spelling.split_once("; ").unwrap_or((&spelling, ""));
            arguments.push(match self.random.below(4) {
                0 if !ty.is_empty() => ty.to_owned(),
                _ => format!("x{at}{ty}"),
            });
            variables.extend((!variable.is_empty()).then(|| variable.to_owned()));
        }
        let clause = match variables.is_empty() {
            true => String::new(),
            false => format!("where {{{}}}", variables.join(", ")),
        };
        fill(
            form,
            &[
                ('F', name),
                ('G', own),
                ('A', &arguments.join(", ")),
                ('W', &clause),
            ],
        )
    }

    fn topic(&mut self, tag: &str) {
        let count = self.pick(&[0, 1, 1, 1, 2]);
        let families: Vec<&[&str]> = (0..count).map(|_| self.pick(FAMILIES)).collect();
        let mut sites = [self.pick(&SITES), self.pick(&SITES)];
        sites.sort();
        let (home, module) = match sites[0] {
            Site::Dependency => (Site::Dependency, format!("Dep{}", self.seed)),
            _ => (Site::Parent, format!("Top{}", self.seed)),
        };
        match self.random.below(8) {
            0 => {
                let [first, second] =
                    [(); 2].map(|_| self.definition(FORMS[0], &format!("f{tag}"), "", &families));
                let line = fill(
                    self.pick(SCOPES),
                    &[('G', &format!("outer{tag}")), ('A', &first), ('B', &second)],
                );
                self.add(sites[1], &line);
            }
            1 | 2 => {
                let (name, field) = (format!("S{tag}"), self.pick(&["Int", "Real", "Any"]));
                let line = fill(
                    self.pick(TYPES),
                    &[('F', &name), ('G', &format!("member{tag}")), ('Y', field)],
                );
                self.add(home, &line);
                let family = [self.pick(&FAMILIES[..3])];
                self.extend(sites[1], home, &module, &name, &family[..count.min(1)], 0);
            }
            _ => {
                let name = format!("f{tag}");
                self.add(home, &format!("function {name} end"));
                for (at, site) in sites.into_iter().enumerate() {
                    self.extend(site, home, &module, &name, &families, at);
                }
            }
        }
    }

    /// Defines a method at `site` of what `module` declares, or of a namesake if it is not imported.
    fn extend(
        &mut self,
        site: Site,
        home: Site,
        module: &str,
        name: &str,
        families: &[&[&str]],
        at: usize,
    ) {
        let is_home = site == home || (site, home) == (Site::Included, Site::Parent);
        let path = match (site, home) {
            (Site::Submodule, Site::Parent) => format!("..{module}"),
            _ => module.to_owned(),
        };
        let callee = match self.random.below(5) {
            _ if is_home => name.to_owned(),
            0 | 1 => format!("{module}.{name}"),
            2 | 3 => {
                self.add(site, &format!("import {path}: {name} as alias{name}"));
                format!("alias{name}")
            }
            _ => name.to_owned(),
        };
        let form = self.pick(FORMS);
        let line = self.definition(form, &callee, &format!("helper{at}{name}"), families);
        self.add(site, &line);
    }

    /// Returns the packages' names, in the order in which they are to be loaded.
    fn write(mut self, scratch: &Scratch) -> Vec<String> {
        let [dep, top, one, two] =
            ["Dep", "Top", "One", "Two"].map(|it| format!("{it}{}", self.seed));
        let again = if self.random.below(10) == 0 {
            "include(\"more.jl\")"
        } else {
            ""
        };
        let mut take = |site| self.lines.remove(&site).unwrap_or_default();
        let project = |name: &str, rest: &str| {
            let text = format!(
                "name = '{name}'\nuuid = '{}'\n{rest}[compat]\njulia = '1.10'\n",
                uuid(name)
            );
            scratch.write(&format!("{name}/Project.toml"), text);
        };
        let module = |path: String, name: &str, body: String| {
            scratch.write(
                &format!("{path}/{name}.jl"),
                format!("module {name}\n{body}end\n"),
            );
        };
        for (name, body) in [
            (&dep, take(Site::Dependency)),
            (&one, String::new()),
            (&two, String::new()),
        ] {
            project(name, "");
            module(format!("{name}/src"), name, body);
        }
        let [dep_id, one_id, two_id] = [&dep, &one, &two].map(|it| uuid(it));
        project(
            &top,
            &format!(
                "[deps]\n{dep} = '{dep_id}'\n[weakdeps]\n{one} = '{one_id}'\n{two} = '{two_id}'\n\
             [extensions]\nFirstExt = '{one}'\nSecondExt = '{two}'\n"
            ),
        );
        let (parent, inner) = (take(Site::Parent), take(Site::Submodule));
        module(
            format!("{top}/src"),
            &top,
            format!(
                "import {dep}\n{parent}include(\"more.jl\")\n{again}\nmodule Inner\nimport ..{top}, {dep}\n{inner}end\n"
            ),
        );
        scratch.write(&format!("{top}/src/more.jl"), take(Site::Included));
        for (name, site) in [("FirstExt", Site::First), ("SecondExt", Site::Second)] {
            module(
                format!("{top}/ext"),
                name,
                format!("import {top}, {dep}\n{}", take(site)),
            );
        }
        vec![dep, top, one, two]
    }
}

/// The words of `text` that end in a tag, from the tag on.
fn tags(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter_map(|word| Some(word[word.find("_seed")?..].to_owned()))
}

#[test]
#[ignore = "needs Julia"]
fn findings_are_julias_warnings() {
    if julia_minor() < 12 {
        // Earlier versions do not load the extensions of a folder of packages, or `@deprecate` a path.
        return;
    }
    let seeds = std::env::var("SEEDS").unwrap_or("0..12".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).collect();
    let (mut overwritten, mut wrong) = (0, Vec::new());
    for batch in seeds.chunks(SEEDS_AT_ONCE) {
        let (scratch, mut packages) = (Scratch::empty(), Vec::new());
        for &seed in batch {
            let mut generator = Generator {
                random: Random(seed),
                seed,
                lines: BTreeMap::new(),
            };
            (0..TOPICS).for_each(|topic| generator.topic(&format!("_seed{seed}x{topic}")));
            packages.extend(generator.write(&scratch));
        }
        let julia = support::run(
            julia_script("load.jl")
                .current_dir(&scratch.root)
                .args(&packages),
        )
        .expect(0);
        assert!(!julia.stderr.contains("Error"), "{}", julia.stderr);
        let warnings = julia
            .stderr
            .lines()
            .filter(|it| it.contains("Method definition"));
        let expected: BTreeSet<String> = warnings.flat_map(tags).collect();

        let mut lint = command(&scratch.root);
        lint.env("OVERLAY_LINT_JULIA", installed_julia())
            .env("OVERLAY_LINT_CACHE", scratch.path("cache"));
        let mut found = BTreeSet::new();
        for message in
            support::run(lint.args(&packages).args(["--message-format", "json"])).messages()
        {
            assert_eq!(
                message["code"]["code"], "overwritten-method",
                "{}",
                message["rendered"]
            );
            found.extend(tags(message["message"].as_str().unwrap()));
        }
        overwritten += expected.len();
        for tag in expected.symmetric_difference(&found) {
            let fault = if found.contains(tag) {
                "false"
            } else {
                "missed"
            };
            let lines = scratch.sh(&format!("grep -rw '\\w*{tag}' --include '*.jl' ."));
            wrong.push(format!("{fault}:\n{lines}"));
        }
    }
    let topics = seeds.len() * TOPICS;
    println!("Julia overwrote methods in {overwritten} of {topics} topics");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!((topics / 10..topics * 9 / 10).contains(&overwritten));
}
