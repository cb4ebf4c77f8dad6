//! Holds the relations between random signatures to Julia's subtyping.

use overlay_model::Relation;

use crate::{installed_julia, julia_script, load, package, support};

const TYPES: &str = "abstract type Shape{T} end; struct Box{T} <: Shape{T} end; \
    struct Nest{T} <: Shape{Vector{T}} end; struct Point <: Shape{Int} end; const Boxes{T} = Vector{Box{T}}";

const LEAVES: &[&str] = &[
    "Any",
    "Int",
    "Int64",
    "Float32",
    "Real",
    "Integer",
    "AbstractFloat",
    "Base.IEEEFloat",
    "Vector",
    "AbstractArray",
    "Shape",
    "Box",
    "Point",
    "Tuple",
    "Type",
    "Function",
    "typeof(sin)",
    "Val{1}",
    "T",
    "T",
    "S",
];

const FORMS: &[&str] = &[
    "Vector{_}",
    "Array{_, 1}",
    "Vector{<:_}",
    "AbstractVector{_}",
    "AbstractArray{<:_}",
    "Box{_}",
    "Nest{_}",
    "Shape{_}",
    "Shape{<:_}",
    "Boxes{_}",
    "Type{_}",
    "Type{<:_}",
    "Union{_, _}",
    "Tuple{_}",
    "Tuple{_, _}",
    "NTuple{2, _}",
    "Tuple{Vararg{_}}",
];

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn ty(&mut self, depth: u32) -> String {
        if depth == 0 || self.below(5) < 2 {
            return LEAVES[self.below(LEAVES.len())].to_owned();
        }
        let mut parts = FORMS[self.below(FORMS.len())].split('_');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| text + &self.ty(depth - 1) + part)
    }

    fn signature(&mut self) -> String {
        let count = 1 + self.below(5) / 3;
        let parameters: Vec<String> = (0..count)
            .map(|_| format!("::{}", self.ty(2 / count as u32)))
            .collect();
        let rest = if self.below(8) == 0 { "..." } else { "" };
        let bound = ["", "", " <: Real", " <: Float32"][self.below(4)];
        format!("f({}{rest}) where {{T{bound}, S}}", parameters.join(", "))
    }
}

#[test]
#[ignore = "needs Julia"]
fn what_is_claimed_is_true_and_no_equal_pair_is_missed() {
    let mut random = Random(std::env::var("SEED").map_or(1, |it| it.parse().unwrap()));
    let signatures: Vec<String> = (0..400).map(|_| random.signature()).collect();
    let overlays = signatures
        .iter()
        .enumerate()
        .map(|(at, it)| format!("\n@MethodTable(t{at}); @overlay t{at} {it} = 1"));
    let scratch = package(&format!("{TYPES}{}", String::from_iter(overlays)));
    let model = load(&[scratch.root.join("P")], installed_julia());
    let domains: Vec<_> = model.overrides.values().map(|it| &it.domain).collect();
    assert_eq!(domains.len(), signatures.len());

    let output =
        support::run(julia_script("relations.jl").arg(scratch.root.join("P/src/P.jl"))).expect(0);
    let (mut wrong, mut covering, mut found) = (Vec::new(), 0, 0);
    for (row, line) in output.stdout.lines().enumerate() {
        for (column, truth) in line.chars().enumerate().take(row) {
            let claim = domains[row].relation(domains[column]);
            let is_right = match claim {
                Relation::Same => truth == '=',
                Relation::Covers => truth == '>',
                Relation::Within => truth == '<',
                Relation::Disjoint => truth == '|',
                Relation::Uncertain => truth != '=',
            };
            covering += usize::from(matches!(truth, '<' | '>'));
            found += usize::from(matches!(claim, Relation::Covers | Relation::Within));
            if !is_right {
                wrong.push(format!(
                    "{} {truth} {}, not {claim:?}",
                    signatures[row], signatures[column]
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(
        covering > 1000 && found * 10 > covering * 8,
        "{found} of {covering} covering pairs"
    );
}
