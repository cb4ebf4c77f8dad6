//! Overrides of which a higher table takes some calls and leaves others.

use super::Lookup;
use crate::{Cond, Domain, FunctionId, OverrideId, Relation, StackId, TableId};

impl Lookup<'_> {
    /// The overrides in a stack's higher tables that certainly keep some calls from `lower` and
    /// certainly leave it others, each with the builds in which it does. Those builds leave out the
    /// ones in which `lower` is hidden as a whole. Join them with the stack's own condition.
    pub fn partly_hiding(&self, stack: StackId, lower: OverrideId) -> Vec<(OverrideId, Cond)> {
        let (model, it) = (self.model, &self.model.overrides[lower]);
        let (builds, layers) = (&model.builds, &model.stacks[stack].layers);
        let Some(depth) = layers.iter().position(|layer| layer.table == it.table) else {
            return Vec::new();
        };
        let mut reached = builds.and(layers[depth].cond, self.seen(stack, lower));
        let mut partial = Vec::new();
        for layer in &layers[..depth] {
            for (id, relation) in self.overlapping(layer.table, it.function, &it.domain) {
                let higher = &model.overrides[id].domain;
                let stops = builds.all([layer.cond, self.seen(stack, id), !self.wraps(id)]);
                if matches!(relation, Relation::Same | Relation::Covers) {
                    reached = builds.and(reached, !stops);
                } else if takes_part(higher, relation, &it.domain) {
                    let is_called = self.serves(stack, it.function, higher);
                    partial.push((id, builds.and(stops, is_called)));
                }
            }
        }
        let partial = partial.into_iter();
        partial
            .map(|(id, cond)| (id, builds.and(cond, reached)))
            .collect()
    }

    /// A table's overrides that certainly take some of the calls in `domain`, and leave others.
    pub fn taking_part<'a>(
        &'a self,
        table: TableId,
        function: FunctionId,
        domain: &'a Domain,
    ) -> impl Iterator<Item = OverrideId> {
        let overlapping = self.overlapping(table, function, domain);
        overlapping.filter_map(|(id, relation)| {
            takes_part(&self.model.overrides[id].domain, relation, domain).then_some(id)
        })
    }
}

/// `relation` is how `taker` stands to `calls`.
fn takes_part(taker: &Domain, relation: Relation, calls: &Domain) -> bool {
    match relation {
        Relation::Same | Relation::Covers | Relation::Disjoint => false,
        Relation::Within => true,
        Relation::Uncertain => calls.exceeds(taker) && !calls.shared_calls(taker).is_empty(),
    }
}
