//! Whether an agent is sent back. Pure.
//!
//! A person's turn ends when their agent is let go, so the blocks in a row are those of one turn.

use serde::{Deserialize, Serialize};

use crate::cli::report::Point;

/// The last is kept for a failure.
const MOST_IN_A_TURN: usize = 3;
const POINTS_KEPT: usize = 2000;
const BLOCKS_KEPT: usize = 200;

#[derive(Default, Serialize, Deserialize)]
pub struct Blocks {
    /// What an agent has been told, in any conversation. The latest first.
    given: Vec<Point>,
    /// A conversation for each time that it was sent back in its present turn. The latest first.
    in_turns: Vec<String>,
}

impl Blocks {
    /// `points` are all that is wrong now. Returns whether to block, and counts that.
    pub fn decide(&mut self, conversation: &str, points: &[Point]) -> bool {
        // A failure that was mended and comes back is a new one.
        self.given
            .retain(|point| !point.is_failure || points.contains(point));
        let new = Vec::from_iter(
            points
                .iter()
                .filter(|point| !self.given.contains(point))
                .cloned(),
        );
        let most = MOST_IN_A_TURN - usize::from(!new.iter().any(|point| point.is_failure));
        let so_far = self
            .in_turns
            .iter()
            .filter(|one| *one == conversation)
            .count();
        if new.is_empty() || so_far >= most {
            self.in_turns.retain(|one| one != conversation);
            return false;
        }
        self.given.splice(..0, new);
        self.given.truncate(POINTS_KEPT.max(points.len()));
        self.in_turns.insert(0, conversation.into());
        self.in_turns.truncate(BLOCKS_KEPT);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_finding_blocks_once_and_a_turn_keeps_a_block_for_a_failure() {
        // A stop is its conversation and its findings, of which a capital is a failure.
        for (stops, expected) in [
            ("1:a 1:a 1:a", "x.."),
            ("1:a 2:a 2:ab", "x.x"),
            ("1:a 1:b 1:c 1:c", "xx.x"),
            ("1:a 1:b 1:cF 1:G 1:G", "xxx.x"),
            ("1:F 1:F 2:F 2: 2:F", "x...x"),
            ("1:a 1: 1:a", "x.."),
            ("1:a 2:b 1:c 2:d 1:e", "xxxx."),
        ] {
            let mut blocks = Blocks::default();
            let mut answers = String::new();
            for (conversation, letters) in stops.split(' ').filter_map(|stop| stop.split_once(':'))
            {
                let points = letters.chars().map(|letter| Point {
                    id: letter.into(),
                    is_failure: letter.is_uppercase(),
                });
                answers.push(if blocks.decide(conversation, &Vec::from_iter(points)) {
                    'x'
                } else {
                    '.'
                });
            }
            assert_eq!(answers, expected, "{stops}");
        }
    }
}
