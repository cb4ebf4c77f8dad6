//! Who asks for a build: the workspace, or a dependency by itself.
//!
//! Elsewhere any feature may be on, since a crate downstream can ask for it. Here nothing is on
//! without a cause, which tells a fault that the workspace chose from one that a dependency has.

use super::World;
use super::facts::{Fact, Facts, linked};
use crate::PackageId;
use crate::dependency::DependencyKind;
use overlay_model::{Cond, Requested};

pub(super) fn requested(world: World, facts: &mut Facts, members: &[&str]) -> Requested {
    let (graph, builds) = (world.graph, world.builds);
    let is_selected = |id: PackageId| graph[id].is_member && members.contains(&&*graph[id].name);
    let mut of_members = Vec::new();
    for id in graph.ids().filter(|&id| is_selected(id)) {
        of_members.extend(DependencyKind::ALL.map(|kind| Fact::Uses(id, kind)));
        of_members.extend((0..world.declared(id).features.len()).map(|it| Fact::Feature(id, it)));
    }
    let dependencies = graph.ids().filter(|&id| {
        graph[id].declared.is_some() && graph[id].reaches_overlay && !is_selected(id)
    });
    let by_default =
        |id| Vec::from_iter(world.feature(id, "default").into_iter().chain([linked(id)]));
    let defaults = Vec::from_iter(dependencies.map(by_default));

    // All switches have to exist before any formula says that the others are off.
    of_members
        .iter()
        .for_each(|&fact| facts.explore(world, fact));
    let asked = defaults
        .iter()
        .map(|requests| builds.all(requests.iter().map(|&it| facts.ask(world, it))));
    let asked = Vec::from_iter(asked);

    let is_free = |fact: Fact| is_selected(world.package_of(fact));
    let caused = facts.switched().iter().filter(|it| !is_free(it.1));
    let caused = builds
        .all(caused.map(|&(switch, fact)| builds.or(!switch.on(), facts.cause(builds, fact))));
    let alone = defaults.iter().zip(asked);
    Requested {
        // `caused` alone is not enough: features in a cycle would count as each other's cause.
        by_workspace: builds.and(caused, nothing_beyond(world, facts, &of_members, is_free)),
        by_dependency: builds.any(alone.map(|(requests, asked)| {
            builds.and(asked, nothing_beyond(world, facts, requests, |_| false))
        })),
    }
}

/// The builds in which each fact is free, or is off unless `requests` lead to it on some target.
fn nothing_beyond(
    world: World,
    facts: &Facts,
    requests: &[Fact],
    is_free: impl Fn(Fact) -> bool,
) -> Cond {
    let reached = facts.consequences(requests, &|_| true);
    let beyond = facts
        .switched()
        .iter()
        .filter(|it| !reached.contains(&it.1) && !is_free(it.1));
    world.builds.all(beyond.map(|it| !it.0.on()))
}
