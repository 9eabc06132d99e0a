//! A list in GraphQL, which GitHub and Linear page alike.

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::Value;

use super::MAX_PAGES;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    nodes: Vec<T>,
    page_info: PageInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

/// Every node of the list that messages call `name`. `ask` gets the variables, with `after` from the second page on.
pub fn all_nodes<T>(
    name: &str,
    mut variables: Value,
    ask: impl Fn(&Value) -> Result<Page<T>>,
) -> Result<Vec<T>> {
    let mut nodes = Vec::new();
    for _ in 0..MAX_PAGES {
        let page = ask(&variables)?;
        nodes.extend(page.nodes);
        if !page.page_info.has_next_page {
            return Ok(nodes);
        }
        variables["after"] = page.page_info.end_cursor.into();
    }
    bail!("{name} has more than {MAX_PAGES} pages")
}
