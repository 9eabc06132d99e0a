//! How a section of `caf.yaml` is declared.

/// A struct whose keys are in camel case and may be left out. A key's default follows its `=`, or is its type's.
macro_rules! section {
    ($(#[$meta:meta])* $name:ident { $($(#[$field:meta])* $vis:vis $key:ident: $kind:ty $(= $default:expr)?,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "keys with values")]
        pub struct $name { $($(#[$field])* $vis $key: $kind),* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: section!(@default $($default)?)),* }
            }
        }
    };
    (@default) => { Default::default() };
    (@default $default:expr) => { $default };
}
