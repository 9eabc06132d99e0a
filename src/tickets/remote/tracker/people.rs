//! The accounts that a tracker has named so far, and which of them may direct caf.

use std::cell::RefCell;

use anyhow::Result;

struct Person {
    account: String,
    name: String,
    trusted: bool,
}

#[derive(Default)]
pub struct People(RefCell<Vec<Person>>);

impl People {
    /// A name that only this account has: anyone can take another's display name. Asks `is_trusted` once.
    pub fn name(
        &self,
        account: &str,
        shown: &str,
        is_trusted: impl FnOnce() -> Result<bool>,
    ) -> Result<String> {
        if let Some(known) = self
            .0
            .borrow()
            .iter()
            .find(|known| known.account == account)
        {
            return Ok(known.name.clone());
        }
        let mut name = shown.to_owned();
        while name.is_empty() || self.0.borrow().iter().any(|known| known.name == name) {
            name += &format!(" ({account})");
        }
        let trusted = is_trusted()?;
        self.0.borrow_mut().push(Person {
            account: account.to_owned(),
            name: name.clone(),
            trusted,
        });
        Ok(name)
    }

    pub fn trusts(&self, name: &str) -> bool {
        self.0
            .borrow()
            .iter()
            .any(|known| known.name == name && known.trusted)
    }
}
