//! Holds a REST call to an OpenAPI description.
//!
//! Stricter than OpenAPI in one way: a field that is not described is wrong. Laxer in another: a reply may lack
//! required fields, because the fake gives little more than caf reads.

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;
use serde_json::Value;

use super::description;
use crate::support::http::{Reply, Request};

const JSON: &str = "application/json";

/// The description, and what stands before its paths.
pub struct Rest(Value, &'static str);

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Request,
    Reply,
}

impl Rest {
    pub fn load(file: &str, root: &'static str) -> Self {
        Self(serde_json::from_str(&description(file)).unwrap(), root)
    }

    /// Gives the operation's id.
    pub fn check(&self, request: &Request, reply: &Reply) -> Result<String> {
        let operation = self
            .operation(&request.method, request.path())
            .context("no such operation")?;
        for (name, text) in Url::parse(&format!("http://host{}", request.url))?.query_pairs() {
            let mut parameters =
                list(&operation["parameters"]).map(|parameter| self.resolved(parameter));
            let parameter = parameters
                .find(|parameter| parameter["name"] == *name && parameter["in"] == "query");
            let schema = &parameter.with_context(|| format!("no parameter {name}"))?["schema"];
            let one = || text.parse().unwrap_or(Value::from(&*text));
            let value = if schema["type"] == "array" {
                text.split(',').collect()
            } else {
                one()
            };
            self.fits(&value, schema, Side::Request)
                .context(name.into_owned())?;
        }
        match operation.get("requestBody") {
            Some(body) => self.fits(
                &request.fields(),
                &body["content"][JSON]["schema"],
                Side::Request,
            )?,
            None => ensure!(request.body.is_empty(), "the operation takes no body"),
        }
        let status = reply.status;
        let response = operation["responses"]
            .get(status.to_string())
            .with_context(|| format!("no status {status}"))?;
        self.fits(
            &reply.fields(),
            &self.resolved(response)["content"][JSON]["schema"],
            Side::Reply,
        )?;
        Ok(operation["operationId"].as_str().unwrap().to_owned())
    }

    /// The service's own example of a successful reply.
    pub fn example(&self, method: &str, path: &str) -> Value {
        let responses = self.operation(method, path).unwrap()["responses"]
            .as_object()
            .unwrap();
        let (_, success) = responses
            .iter()
            .find(|(status, _)| status.starts_with('2'))
            .unwrap();
        let examples = success["content"][JSON]["examples"].as_object().unwrap();
        let example = &self.resolved(examples.values().next().unwrap())["value"];
        // Some values are themselves a reference to an example.
        self.resolved(example)
            .get("value")
            .unwrap_or(example)
            .clone()
    }

    fn operation(&self, method: &str, path: &str) -> Option<&Value> {
        let parts: Vec<_> = path.strip_prefix(self.1)?.split('/').collect();
        let matches = |template: &str| {
            template.split('/').count() == parts.len()
                && template
                    .split('/')
                    .zip(&parts)
                    .all(|(expected, part)| expected == *part || expected.starts_with('{'))
        };
        let found = self.0["paths"]
            .as_object()?
            .iter()
            .filter(|(template, _)| matches(template));
        found
            .min_by_key(|(template, _)| template.matches('{').count())?
            .1
            .get(method.to_lowercase())
    }

    fn resolved<'a>(&'a self, node: &'a Value) -> &'a Value {
        node["$ref"].as_str().map_or(node, |target| {
            self.resolved(self.0.pointer(&target[1..]).unwrap())
        })
    }

    fn fits(&self, value: &Value, schema: &Value, side: Side) -> Result<()> {
        let schema = self.resolved(schema);
        if value.is_null() && schema["nullable"] == true {
            return Ok(());
        }
        if let Some(choices) = schema.get("oneOf").or(schema.get("anyOf")) {
            ensure!(
                list(choices).any(|choice| self.fits(value, choice, side).is_ok()),
                "{value} fits no choice"
            );
            return Ok(());
        }
        if let Some(parts) = schema.get("allOf") {
            let fields = list(parts)
                .filter_map(|part| self.resolved(part)["properties"].as_object())
                .flatten();
            let fields: Value = fields
                .map(|(name, field)| (name.clone(), field.clone()))
                .collect();
            return self.fits(
                value,
                &serde_json::json!({"type": "object", "properties": fields}),
                side,
            );
        }
        ensure!(
            schema
                .get("enum")
                .is_none_or(|all| list(all).any(|one| one == value)),
            "{value} is not in the enum"
        );
        match (schema["type"].as_str(), value) {
            (Some("string"), Value::String(text)) if schema["format"] == "date-time" => {
                text.parse::<jiff::Timestamp>()?;
            }
            (Some("string"), Value::String(_)) | (Some("boolean"), Value::Bool(_)) => {}
            (Some("integer"), Value::Number(number)) if !number.is_f64() => {}
            (Some("array"), Value::Array(items)) => {
                items
                    .iter()
                    .try_for_each(|item| self.fits(item, &schema["items"], side))?;
            }
            (Some("object"), Value::Object(fields)) => {
                for name in list(&schema["required"]).filter_map(Value::as_str) {
                    ensure!(
                        side == Side::Reply || fields.contains_key(name),
                        "{name} is missing"
                    );
                }
                for (name, field) in fields {
                    let any = schema
                        .get("additionalProperties")
                        .filter(|_| schema.get("properties").is_none());
                    let described = schema["properties"]
                        .get(name)
                        .or(any)
                        .with_context(|| format!("no field {name}"))?;
                    self.fits(field, described, side).context(name.clone())?;
                }
            }
            // Jira's documents and custom fields.
            (None, _) if schema.get("properties").is_none() => {}
            (kind, _) => bail!("{value} is no {}", kind.unwrap_or("known type")),
        }
        Ok(())
    }
}

fn list(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}
