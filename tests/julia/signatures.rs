//! Holds the relations between random signatures to Julia's subtyping.

use overlay_model::Relation;

use crate::{installed_julia, julia_script, load, package, support};

const TYPES: &str = "abstract type Shape{T} end; struct Box{T} <: Shape{T} end; \
    struct Nest{T} <: Shape{Vector{T}} end; struct Point <: Shape{Int} end; const Boxes{T} = Vector{Box{T}}; \
    const Twin{T} = Pair{T, T}";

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
    "VecOrMat",
    "Union{Matrix, Vector}",
    "Twin",
    "Union{Float32, Int}",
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
    "VecOrMat{_}",
    "Twin{_}",
    "(U where U <: _)",
    "Type{_}",
    "Type{<:_}",
    "Union{_, _}",
    "Tuple{_}",
    "Tuple{_, _}",
    "NTuple{2, _}",
    "Tuple{Vararg{_}}",
];

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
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
    // A signature with `Int` may have a second meaning, for 32 bits.
    let mut overrides = Vec::from_iter(model.overrides.values());
    overrides.dedup_by_key(|it| it.table);
    let domains: Vec<_> = overrides.iter().map(|it| &it.domain).collect();
    assert_eq!(domains.len(), signatures.len());

    let output =
        support::run(julia_script("relations.jl").arg(scratch.root.join("P/src/P.jl"))).expect(0);
    let truths: Vec<&[u8]> = output.stdout.lines().map(str::as_bytes).collect();
    let mut wrong = Vec::new();
    let [mut covering, mut overlapping, mut ambiguous] = [Recall::default(); 3];
    for (row, column) in (0..domains.len()).flat_map(|row| (0..row).map(move |it| (row, it))) {
        let (ours, theirs) = (domains[row], domains[column]);
        let (truth, reverse) = (truths[row][column] as char, truths[column][row] as char);
        let relation = ours.relation(theirs);
        let overlaps = !ours.shared_calls(theirs).is_empty();
        let is_tied = overlaps && ours.cannot_beat(theirs) && theirs.cannot_beat(ours);
        let is_right = match relation {
            Relation::Same => truth == '=',
            Relation::Covers => truth == '>',
            Relation::Within => truth == '<',
            Relation::Disjoint => truth == '|',
            Relation::Uncertain => truth != '=',
        };
        let faults = [
            (!is_right, format!("{relation:?}")),
            (overlaps && truth == '|', "overlapping".into()),
            (ours.exceeds(theirs) && "<=".contains(truth), "wider".into()),
            (
                overlaps && ours.cannot_beat(theirs) && "<+".contains(truth),
                "beaten".into(),
            ),
            (
                overlaps && theirs.cannot_beat(ours) && "<+".contains(reverse),
                "unbeaten".into(),
            ),
        ];
        for (_, claim) in faults.iter().filter(|it| it.0) {
            let (ours, theirs) = (&signatures[row], &signatures[column]);
            wrong.push(format!("{ours} {truth} {theirs}, not {claim}"));
        }
        let is_nested = matches!(relation, Relation::Covers | Relation::Within);
        covering.count("<>".contains(truth), is_nested);
        overlapping.count(truth != '|', overlaps);
        // Two lists of varargs tie in the call with no arguments, which nobody means.
        let is_fixed = !signatures[row].contains("...") && !signatures[column].contains("...");
        ambiguous.count(is_fixed && truth == '?' && reverse == '?', is_tied);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    covering.is_at_least(80, "covering");
    overlapping.is_at_least(70, "overlapping");
    ambiguous.is_at_least(30, "ambiguous");
}

/// How many of the pairs of some kind were recognised.
#[derive(Clone, Copy, Default)]
struct Recall {
    all: usize,
    found: usize,
}

impl Recall {
    fn count(&mut self, is_one: bool, is_found: bool) {
        self.all += usize::from(is_one);
        self.found += usize::from(is_one && is_found);
    }

    fn is_at_least(self, percent: usize, kind: &str) {
        let Recall { all, found } = self;
        println!("{found} of {all} {kind} pairs");
        assert!(all > 100 && found * 100 >= all * percent);
    }
}
