//! The JSON Schema of `gates.toml`, generated from the types and held to the committed copy.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings};

use crate::toml::{Date, Duration, Located, Pattern};
use crate::{Config, Globs};

/// Gives a type the schema of the plain type that it is written as.
macro_rules! written_as {
    ($type:ty $(where $parameter:ident)? => $plain:ty) => {
        impl$(<$parameter: JsonSchema>)? JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                <$plain>::schema_name()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                generator.subschema_for::<$plain>()
            }
        }
    };
}

written_as!(Located<T> where T => T);
written_as!(Date => String);
written_as!(Duration => String);
written_as!(Pattern => String);
written_as!(Globs => Vec<String>);
written_as!(super::process::Folder => String);

#[test]
fn the_committed_schema_is_current() {
    let schema = SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<Config>();
    let generated = serde_json::to_string_pretty(&schema).unwrap() + "\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/gates.schema.json");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(path, &generated).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap();
    assert!(
        committed == generated,
        "docs/gates.schema.json has drifted: run `make generated`"
    );
}
