//! Who may push. Gitea answers that question only to a repository's administrator, so others have to work it out.

use std::collections::BTreeMap;

use anyhow::Result;
use reqwest::StatusCode;
use serde::Deserialize;

use super::Gitea;
use crate::tickets::remote::forge::accounts::{Access, User, allows_pushing};
use crate::tickets::remote::http::Failure;

#[derive(Deserialize)]
struct Team {
    id: u64,
    units_map: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Membership {
    is_owner: bool,
}

impl Team {
    fn pushes(&self) -> bool {
        self.units_map
            .get("repo.code")
            .is_some_and(|permission| allows_pushing(permission))
    }
}

impl Gitea {
    pub(super) fn may_push(&self, user: &str) -> Result<bool> {
        // Even an administrator is told "read" about the member of a team that may push.
        let access = self
            .http
            .get::<Access>(&self.url(&format!("collaborators/{user}/permission")));
        if access.is_ok_and(|access| access.allows_pushing()) {
            return Ok(true);
        }
        // Those who can be assigned are the writers, and the members of teams that may only read.
        let assignees: Vec<User> = self.http.list(&self.url("assignees"))?;
        if !assignees.iter().any(|assignee| assignee.login == user) {
            return Ok(false);
        }
        let teams = self.teams()?;
        Ok(teams.iter().all(Team::pushes)
            || self.owns_organisation(user)
            || teams
                .iter()
                .any(|team| team.pushes() && self.is_seen_in(team, user)))
    }

    /// Empty if the repository is a person's.
    fn teams(&self) -> Result<Vec<Team>> {
        match self.http.list(&self.url("teams")) {
            Err(error) if Failure::is_refusal(&error, StatusCode::METHOD_NOT_ALLOWED, "") => {
                Ok(Vec::new())
            }
            teams => teams,
        }
    }

    fn owns_organisation(&self, user: &str) -> bool {
        let organisation = self.repository.split('/').next().unwrap_or_default();
        let url = self
            .http
            .url(&format!("users/{user}/orgs/{organisation}/permissions"));
        self.http
            .get::<Membership>(&url)
            .is_ok_and(|membership| membership.is_owner)
    }

    /// A team shows its members only to each other, and to the organisation's owners.
    fn is_seen_in(&self, team: &Team, user: &str) -> bool {
        self.http
            .get::<User>(&self.http.url(&format!("teams/{}/members/{user}", team.id)))
            .is_ok()
    }
}
