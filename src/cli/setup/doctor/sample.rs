//! A made-up ticket's task folder. Its Markdown is as untidy as an agent's, so that a formatter objects to it.

use anyhow::Result;

use crate::judge::Validation;
use crate::sys::config::STATE_FILE;
use crate::sys::git::Oid;
use crate::tickets::pipeline::{Base, Key, Observed, State, Ticket};
use crate::tickets::report;
use crate::tickets::spec::{REQUIREMENTS, REVIEW_NOTES, TASKS, VALIDATE_REPORT, VERIFY_REPORT};
use crate::tickets::store::state_file;

const SPEC: &str = r#"# Requirements: greet by name
Status: DRAFT
## Acceptance Criteria
* AC-1: WHEN a name is given THE SYSTEM SHALL greet that person by it, and SHALL otherwise greet the whole world as before. Verify: manual: read it

| Name | Greeting |
|---|---|
| Ada | hello, Ada |

```python
greet( 'Ada' )
```
"#;

pub fn key() -> Key {
    Key::parse("DOCTOR-1").expect("a valid key")
}

/// Each path, with its text.
pub fn task_files(base: &str, tip: Oid) -> Result<Vec<(String, String)>> {
    let (key, commit) = (key(), tip.to_string());
    let (title, labels) = ("Greet by name".to_owned(), vec!["ready-for-ai".to_owned()]);
    let ticket = Ticket {
        key: key.clone(),
        title,
        body: String::new(),
        labels,
        issue: None,
        url: None,
    };
    let state = State::new(
        ticket,
        Base {
            branch: base.into(),
            commit: commit.clone(),
        },
        Observed::default(),
    );
    let files = [
        (REQUIREMENTS, SPEC.to_owned()),
        (
            TASKS,
            "## Backend Tasks\n- [ ] Greet by name (AC-1)\n".to_owned(),
        ),
        (
            VERIFY_REPORT,
            "Status: SUCCESS\n## Acceptance Criteria\n- AC-1: manual\n".to_owned(),
        ),
        (
            VALIDATE_REPORT,
            report::validate_report(&key, Some(&commit), &Validation::default()),
        ),
        (REVIEW_NOTES, "## Review\nVerdict: APPROVE\n".to_owned()),
        (STATE_FILE, state_file::render(&state)?),
    ];
    Ok(files.map(|(name, text)| (key.file(name), text)).into())
}
