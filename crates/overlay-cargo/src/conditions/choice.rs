//! The builds that `--target` and `--features` ask for.

use miette::miette;

use super::World;
use super::facts::{Fact, Facts, linked};
use crate::PackageId;
use overlay_model::{BuildChoice, Cond, words};

pub(super) fn choose(
    world: World,
    facts: &mut Facts,
    choice: &BuildChoice,
) -> miette::Result<Cond> {
    if choice.julia.is_some() {
        return Err(miette!(
            "`--julia` is for Julia packages, and this is a Cargo workspace"
        ));
    }
    let builds = world.builds;
    let requests = match &choice.features {
        Some(features) => requests(world, choice, features)?,
        None => Vec::new(),
    };
    // This may add questions about the target, so it comes before their answers.
    requests.iter().for_each(|&fact| facts.explore(world, fact));
    let target = match &choice.target {
        Some(triple) => facts.options.targets.only(builds, triple)?,
        None => Cond::ALWAYS,
    };
    if choice.features.is_none() {
        return Ok(target);
    }

    // A feature that only some targets turn on stays open, unless the target is chosen too.
    let certain = facts.consequences(&requests, &|platform| builds.implies(target, platform));
    let possible = facts.consequences(&requests, &|platform| {
        builds.possible(builds.and(target, platform))
    });
    let states = facts
        .switched()
        .iter()
        .filter_map(|(switch, fact)| match fact {
            Fact::Feature(..) | Fact::Optional(..) if certain.contains(fact) => Some(switch.on()),
            Fact::Feature(..) | Fact::Optional(..) if !possible.contains(fact) => {
                Some(!switch.on())
            }
            _ => None,
        });
    Ok(builds.all(states.chain([target])))
}

/// What Cargo would start from: the selected members, and the features that are asked for.
fn requests(world: World, choice: &BuildChoice, features: &[String]) -> miette::Result<Vec<Fact>> {
    let graph = world.graph;
    let is_selected = |&id: &PackageId| choice.packages.contains(&graph[id].name);
    let selected = Vec::from_iter(graph.members().filter(is_selected));
    let feature = |id, name: &str| world.feature(id, name);
    let mut requests = Vec::from_iter(selected.iter().map(|&id| linked(id)));
    if choice.default_features {
        requests.extend(selected.iter().filter_map(|&id| feature(id, "default")));
    }
    for &id in selected.iter().filter(|_| choice.all_features) {
        let declared = world.declared(id).features.iter();
        requests.extend(declared.filter_map(|it| feature(id, &it.name)));
    }
    for written in features {
        let before = requests.len();
        for &member in &selected {
            let Some((owner, name)) = written.split_once('/') else {
                requests.extend(feature(member, written));
                continue;
            };
            requests.extend(feature(member, name).filter(|_| graph[member].name == owner));
            for dependency in graph[member]
                .dependencies()
                .iter()
                .filter(|it| it.name == owner)
            {
                if let Some(found) = dependency.resolved.and_then(|id| feature(id, name)) {
                    // As in a manifest, `dependency/feature` also turns an optional dependency on.
                    let optional = world.optional(member, dependency);
                    let namesake = optional.and(feature(member, owner));
                    requests.extend([Some(found), optional, namesake].into_iter().flatten());
                }
            }
        }
        if requests.len() == before {
            let known = selected.iter().flat_map(|&id| &world.declared(id).features);
            let nearest = words::nearest(written, known.map(|it| &*it.name));
            let advice = nearest.map_or(String::new(), |it| format!("; did you mean `{it}`?"));
            return Err(miette!(
                "no selected member has the feature `{written}`{advice}"
            ));
        }
    }
    Ok(requests)
}
