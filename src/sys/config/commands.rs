//! The lists of shell commands: `install`, `setup` and `checks`.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, de};

use super::globs::Globs;

/// It derefs to the lines that are to run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Commands {
    lines: Vec<String>,
    /// For each line. With none, it runs for every change.
    paths: Vec<Option<Globs>>,
    left_out: Vec<String>,
    /// What the base gets in their place.
    of_base: Option<Box<Self>>,
}

impl Commands {
    /// Unlike an empty list, it stays true when a change needs none of them.
    pub fn are_given(&self) -> bool {
        !self.lines.is_empty() || !self.left_out.is_empty()
    }

    /// For lists that caf has worked out from each side's own files.
    pub fn use_for_change(&mut self, of_change: Self) {
        if *self != of_change {
            let of_base = std::mem::replace(self, of_change);
            self.of_base = Some(of_base.into());
        }
    }

    pub fn on_base(&self) -> &Self {
        self.of_base.as_deref().unwrap_or(self)
    }

    /// Leaves out those that are not wanted, and says whether there were any.
    pub fn keep(&mut self, is_wanted: &dyn Fn(&str, Option<&Globs>) -> bool) -> bool {
        let earlier = self.left_out.len();
        if let Some(of_base) = &mut self.of_base {
            of_base.keep(is_wanted);
        }
        let all = std::mem::take(&mut self.lines).into_iter();
        for (line, paths) in all.zip(std::mem::take(&mut self.paths)) {
            if is_wanted(&line, paths.as_ref()) {
                self.lines.push(line);
                self.paths.push(paths);
            } else {
                self.left_out.push(line);
            }
        }
        self.left_out.len() > earlier
    }

    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }
}

impl Deref for Commands {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.lines
    }
}

impl<'de> Deserialize<'de> for Commands {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let entries = Vec::<Entry>::deserialize(input)?.into_iter();
        let (lines, paths) = entries.map(|Entry(line, paths)| (line, paths)).unzip();
        Ok(Self {
            lines,
            paths,
            ..Self::default()
        })
    }
}

impl JsonSchema for Commands {
    fn schema_name() -> Cow<'static, str> {
        "Commands".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "array", "items": {
            "type": ["string", "object"],
            "additionalProperties": false,
            "required": ["run"],
            "properties": {
                "run": {"type": "string", "description": "The shell command."},
                "paths": {
                    "type": "array",
                    "items": {"type": "string"},
                    "minItems": 1,
                    "description": "`caf check` runs it only if the change touches one of these."
                }
            }
        }})
    }
}

struct Entry(String, Option<Globs>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WithPaths {
    run: String,
    paths: Option<Globs>,
}

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(EntryVisitor)
    }
}

struct EntryVisitor;

impl<'de> de::Visitor<'de> for EntryVisitor {
    type Value = Entry;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a command, or `run` and `paths`")
    }

    fn visit_str<E: de::Error>(self, line: &str) -> Result<Entry, E> {
        Ok(Entry(line.into(), None))
    }

    /// `true` and `false` are commands too.
    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Entry, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Entry, A::Error> {
        let WithPaths { run, paths } = WithPaths::deserialize(MapAccessDeserializer::new(map))?;
        if paths
            .as_ref()
            .is_some_and(|paths| paths.patterns().is_empty())
        {
            return Err(de::Error::custom(
                "`paths` is empty, so the command would never run",
            ));
        }
        Ok(Entry(run, paths))
    }
}
