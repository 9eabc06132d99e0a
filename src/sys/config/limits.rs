//! Keeps a small YAML text from becoming a huge value.

use std::cell::Cell;
use std::fmt;

use anyhow::Result;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use crate::sys::error::hinted;

const MAX_BYTES: usize = 64 << 10;
const MAX_EXPANDED_BYTES: usize = 1 << 20;
const DEEPEST: usize = 32;
/// The reader takes quadratic time in their depth, before that can be measured.
const MOST_BRACKETS: usize = 2000;

/// Other faults are left to the reader, which words them better.
pub fn check(name: &str, text: &str) -> Result<()> {
    let refuse = |fault: &str| {
        Err(hinted(
            format!("{name} {fault}"),
            "make it simpler; move long commands into scripts",
        ))
    };
    if text.len() > MAX_BYTES {
        return refuse("is larger than the limit of 64 KiB");
    }
    if text.matches(['[', '{']).count() > MOST_BRACKETS {
        return refuse("has more brackets than the limit of 2,000");
    }
    let (bytes, deepest) = (Cell::new(0), Cell::new(0));
    let measured = Measure {
        bytes: &bytes,
        deepest: &deepest,
        depth: 0,
    }
    .deserialize(serde_yaml::Deserializer::from_str(text));
    if deepest.get() > DEEPEST {
        refuse(&format!("nests deeper than the limit of {DEEPEST}"))
    } else if bytes.get() > MAX_EXPANDED_BYTES
        || measured.is_err_and(|error| error.to_string().contains("repetition limit"))
    {
        refuse("has aliases that expand past the limit of 1 MiB, or of 100 uses for each value")
    } else {
        Ok(())
    }
}

/// Walks a value without building it, and stops at a limit.
#[derive(Clone, Copy)]
struct Measure<'a> {
    bytes: &'a Cell<usize>,
    deepest: &'a Cell<usize>,
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for Measure<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        self.bytes.set(self.bytes.get() + 1);
        self.deepest.set(self.deepest.get().max(self.depth));
        if self.bytes.get() > MAX_EXPANDED_BYTES || self.depth > DEEPEST {
            return Err(D::Error::custom("past a limit"));
        }
        value.deserialize_any(Self {
            depth: self.depth + 1,
            ..self
        })
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),+) => {
        $(fn $method<E>(self $(, _: $kind)?) -> Result<(), E> { Ok(()) })+
    };
}

impl<'de> Visitor<'de> for Measure<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_i128(i128),
        visit_u128(u128),
        visit_f64(f64)
    );

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.bytes.set(self.bytes.get() + text.len());
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while fields.next_entry_seed(self, self)?.is_some() {}
        Ok(())
    }

    /// A value with a `!tag`.
    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant_seed(self)?.1.newtype_variant_seed(self)
    }
}
