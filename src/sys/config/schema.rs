//! The JSON Schema of `caf.yaml`.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::top_level::Config;

/// Draft 7, which every editor reads.
pub fn schema() -> Value {
    let generator = SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator();
    let mut schema = generator.into_root_schema_for::<Config>().to_value();
    schema["title"] = "caf.yaml".into();
    allow_empty_sections(&mut schema);
    schema
}

pub fn json_schema() -> String {
    format!("{:#}\n", schema())
}

/// A key whose entries are all commented out is null in YAML, and caf takes that for empty.
fn allow_empty_sections(schema: &mut Value) {
    if let Some(kind @ ("object" | "array")) = schema["type"].as_str() {
        schema["type"] = json!([kind, "null"]);
    }
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    properties
        .into_iter()
        .flat_map(|properties| properties.values_mut())
        .for_each(allow_empty_sections);
}
