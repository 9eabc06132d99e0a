//! Comments, which a tracker has on its issues and a code host on its pull requests.

use anyhow::Result;

use crate::tickets::pipeline::{Id, Position};

pub struct Comment {
    pub id: Id,
    /// Across all issues and pull requests.
    pub position: Position,
    pub at: jiff::Timestamp,
    /// `None` for a deleted account.
    pub author: Option<String>,
    pub by_bot: bool,
    pub body: String,
    pub edited: bool,
    /// Fewer people may read it than may read the repository. Its body is cut down to its command's name.
    pub confidential: bool,
    /// The id in caf's marker, if caf can have written the comment: as a bot, as the token's user or as a writer.
    pub mark: Option<String>,
}

pub trait Discussion {
    /// Fails, with a hint, if there is no token to write with. Makes no request.
    fn require_token(&self) -> Result<()>;
    /// Whether `user` may direct caf. If that cannot be read, no. Asks once for each user.
    fn can_write(&self, user: &str) -> bool;
    /// Oldest first.
    fn comments(&self, on: &Id) -> Result<Vec<Comment>>;
    /// Posts `body` with caf's marker for `mark`. After a lost reply, it looks before it posts again.
    fn comment(&self, on: &Id, mark: &str, body: &str) -> Result<()>;

    /// The same, unless a comment of caf's with that marker is there.
    fn comment_once(&self, on: &Id, mark: &str, body: &str) -> Result<()> {
        if self.has_comment(on, mark)? {
            Ok(())
        } else {
            self.comment(on, mark, body)
        }
    }

    fn has_comment(&self, on: &Id, mark: &str) -> Result<bool> {
        let mark = Some(spelled_mark(mark));
        Ok(self
            .comments(on)?
            .iter()
            .any(|comment| comment.mark == mark))
    }
}

/// The id as a marker holds it.
pub fn spelled_mark(id: &str) -> String {
    id.replace(|c: char| c == '>' || c.is_whitespace(), "_")
}
