//! How the fake GitHub's `main` is guarded.

use serde_json::{Value, json};

use super::{Hub, Reply};

/// The approving reviews that each kind of guard asks for; `None` if there is no such guard.
#[derive(Default)]
pub struct ReviewsNeeded {
    pub ruleset: Option<u32>,
    pub protection: Option<u32>,
}

impl Hub {
    pub(super) fn rules(&self) -> Vec<Value> {
        let rules = |count: u32| {
            let parameters = json!({"required_approving_review_count": count});
            vec![
                json!({"type": "deletion"}),
                json!({"type": "pull_request", "parameters": parameters}),
            ]
        };
        self.reviews_needed.ruleset.map(rules).unwrap_or_default()
    }

    pub(super) fn branch(&self) -> Reply {
        let ReviewsNeeded {
            ruleset,
            protection,
        } = self.reviews_needed;
        Reply::json(
            200,
            json!({"name": "main", "protected": ruleset.or(protection).is_some()}),
        )
    }

    pub(super) fn protection(&self) -> Reply {
        match self.reviews_needed.protection {
            _ if self.permissions.get(self.user["login"].as_str().unwrap()) != Some(&"admin") => {
                Reply::error(404, "Not Found")
            }
            None => Reply::error(404, "Branch not protected"),
            Some(count) => Reply::json(
                200,
                json!({"required_pull_request_reviews": {"required_approving_review_count": count}}),
            ),
        }
    }
}
