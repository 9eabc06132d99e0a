//! Readers for the values that have rules of their own.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use anyhow::{Context, ensure};
use jiff::SignedDuration;
use schemars::{Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

use super::names::is_key;

/// Far beyond any use, and small enough to add to a clock.
const LONGEST: Duration = Duration::from_hours(24 * 365);

/// Reads a scalar as it was written. An error raised inside the visitor gets the scalar's key and line.
pub fn checked<'de, D: Deserializer<'de>, T>(
    input: D,
    check: fn(&str) -> anyhow::Result<T>,
) -> Result<T, D::Error> {
    struct Scalar<T>(fn(&str) -> anyhow::Result<T>);

    impl<T> de::Visitor<'_> for Scalar<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a single value")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
            (self.0)(text).map_err(E::custom)
        }
    }

    input.deserialize_str(Scalar(check))
}

/// Reads null as the default.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

pub fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    checked(input, time_limit)
}

pub fn time_limit(text: &str) -> anyhow::Result<Duration> {
    let parsed = text
        .parse::<SignedDuration>()
        .ok()
        .and_then(|signed| Duration::try_from(signed).ok());
    parsed.filter(|length| !length.is_zero() && *length <= LONGEST).with_context(|| {
        format!("`{text}` is not a time limit; write a number above 0 and a unit, such as 90s, 30m or 1h30m")
    })
}

pub fn optional_duration<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<Duration>, D::Error> {
    #[derive(Deserialize)]
    #[serde(transparent)]
    struct Limit(#[serde(deserialize_with = "duration")] Duration);

    Ok(Option::<Limit>::deserialize(input)?.map(|limit| limit.0))
}

pub fn attempts<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    checked(input, |text| {
        let count = text.parse().ok().filter(|count| *count > 0);
        count.with_context(|| {
            format!(
                "`{text}` is not a number of attempts; the first one counts, so write 1 or more"
            )
        })
    })
}

pub fn dollars<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    #[derive(Deserialize)]
    #[serde(transparent)]
    struct Amount(#[serde(deserialize_with = "amount")] f64);

    Ok(Option::<Amount>::deserialize(input)?.map(|amount| amount.0))
}

fn amount<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    checked(input, |text| {
        let amount = text
            .parse::<f64>()
            .ok()
            .filter(|amount| amount.is_finite() && *amount > 0.0);
        amount.with_context(|| {
            format!("`{text}` is not an amount; write a number above 0, or null for no limit")
        })
    })
}

pub fn ticket_prefix<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    checked(input, |text| {
        ensure!(
            is_key(&format!("{text}-{}", u32::MAX)),
            "`{text}` cannot start a ticket key; use a short word of letters, digits, `-` and `_`, such as SHOP"
        );
        Ok(text.to_owned())
    })
}

pub fn command_line<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    checked(input, |text| {
        let words = shlex::split(text)
            .with_context(|| format!("`{text}` has a quote that is not closed"))?;
        ensure!(!words.is_empty(), "the command is empty");
        Ok(text.to_owned())
    })
}

pub fn arguments<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<String>>, D::Error> {
    match Option::<Vec<String>>::deserialize(input)? {
        Some(list) if list.first().is_none_or(String::is_empty) => {
            Err(de::Error::custom("`command` names no program"))
        }
        list => Ok(list),
    }
}

pub fn variables<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<BTreeMap<String, String>, D::Error> {
    let variables: BTreeMap<String, String> = or_default(input)?;
    match variables
        .iter()
        .find(|(name, value)| name.is_empty() || name.contains(['=', '\0']) || value.contains('\0'))
    {
        Some((name, _)) => Err(de::Error::custom(format!(
            "`env` cannot set {name:?}; write `NAME: value`"
        ))),
        None => Ok(variables),
    }
}

pub fn variables_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "additionalProperties": {"type": ["string", "number", "boolean"]}})
}
