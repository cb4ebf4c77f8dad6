//! Overrides of which a higher table takes some calls and leaves others.

use super::Lookup;
use crate::{Cond, OverrideId, Relation, StackId};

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
                let is_partial = match relation {
                    Relation::Same | Relation::Covers => {
                        reached = builds.and(reached, !stops);
                        false
                    }
                    Relation::Within => true,
                    _ => it.domain.exceeds(higher) && !it.domain.shared_calls(higher).is_empty(),
                };
                if is_partial {
                    partial.push((
                        id,
                        builds.and(stops, self.serves(stack, it.function, higher)),
                    ));
                }
            }
        }
        let partial = partial.into_iter();
        partial
            .map(|(id, cond)| (id, builds.and(cond, reached)))
            .collect()
    }
}
