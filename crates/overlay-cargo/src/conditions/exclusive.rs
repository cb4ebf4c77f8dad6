//! A growing set of conditions of which at most one holds.

use overlay_model::{Builds, Cond};

/// A binary tree in which each node brings its parent and excludes its sibling, so that a question
/// about one leaf touches only the nodes above it.
#[derive(Default)]
pub(super) struct Exclusive {
    /// The leaves first.
    levels: Vec<Vec<Cond>>,
}

impl Exclusive {
    pub fn add(&mut self, builds: &Builds, cond: Cond) {
        self.add_at(builds, 0, cond);
    }

    pub fn members(&self) -> &[Cond] {
        self.levels.first().map_or(&[], Vec::as_slice)
    }

    fn add_at(&mut self, builds: &Builds, level: usize, cond: Cond) {
        if level == self.levels.len() {
            return self.levels.push(vec![cond]);
        }
        let position = self.levels[level].len();
        self.levels[level].push(cond);
        if self.levels.get(level + 1).map_or(0, Vec::len) == position / 2 {
            self.add_at(builds, level + 1, builds.new_switch().on());
        }
        let parent = self.levels[level + 1][position / 2];
        builds.require_implication(cond, parent);
        if position % 2 == 1 {
            builds.require_implication(cond, !self.levels[level][position - 1]);
        }
        // Until now the first node was the top of the tree.
        if position == 1 {
            builds.require_implication(self.levels[level][0], parent);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_one_can_hold_and_no_two() {
        let (builds, mut exclusive) = (Builds::default(), Exclusive::default());
        let mut conds = Vec::new();
        for _ in 0..19 {
            let new = builds.new_switch().on();
            exclusive.add(&builds, new);
            assert!(
                conds
                    .iter()
                    .all(|&old| !builds.possible(builds.and(old, new)))
            );
            conds.push(new);
            assert!(conds.iter().all(|&it| builds.possible(it)));
        }
    }
}
