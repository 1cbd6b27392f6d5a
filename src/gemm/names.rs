//! Enums that people write by name, in any letter case and under their usual aliases.

/// An enum with one canonical name a variant, and perhaps some aliases.
pub trait Named: Copy + 'static {
    /// What a value is called in messages.
    const WHAT: &'static str;
    const ALL: &'static [Self];

    /// The canonical name first, then the aliases.
    fn names(self) -> &'static [&'static str];

    fn name(self) -> &'static str {
        self.names()[0]
    }

    fn lookup(text: &str) -> Option<Self> {
        let wanted = normalise(text);
        let answers = |name: &&str| name.eq_ignore_ascii_case(&wanted);
        Self::ALL.iter().copied().find(|value| value.names().iter().any(answers))
    }

    fn parse(text: &str) -> Result<Self, UnknownName> {
        Self::lookup(text).ok_or_else(|| Self::unknown(text))
    }

    fn unknown(text: &str) -> UnknownName {
        UnknownName { what: Self::WHAT, text: text.into(), known: Self::ALL.iter().map(|value| value.name()).collect() }
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("unknown {what} `{text}`; expected one of {}", known.join(", "))]
pub struct UnknownName {
    what: &'static str,
    text: String,
    known: Vec<&'static str>,
}

impl UnknownName {
    /// Adds a name that the caller accepts besides those of the enum.
    pub fn or(mut self, name: &'static str) -> Self {
        self.known.push(name);
        self
    }
}

/// Folds the spellings that mean the same: letter case, and `_` or a space for `-`.
pub fn normalise(text: &str) -> String {
    text.trim().to_ascii_lowercase().replace(['_', ' '], "-")
}

/// Declares an enum with [`Named`], `Display`, a schema, and serde by name (by index in binary formats).
macro_rules! named_enum {
    ($(#[$meta:meta])* $vis:vis enum $type:ident ($what:literal) {
        $($(#[$variant_meta:meta])* $variant:ident = $($name:literal)|+,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis enum $type { $($(#[$variant_meta])* $variant,)+ }

        impl $crate::gemm::Named for $type {
            const WHAT: &'static str = $what;
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn names(self) -> &'static [&'static str] {
                match self { $(Self::$variant => &[$($name),+],)+ }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::gemm::Named::name(*self))
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "enum": [$($($name),+),+]})
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                if out.is_human_readable() {
                    out.serialize_str($crate::gemm::Named::name(*self))
                } else {
                    out.serialize_u8(*self as u8)
                }
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                use serde::de::Error;
                use $crate::gemm::Named;
                if input.is_human_readable() {
                    Self::parse(&String::deserialize(input)?).map_err(Error::custom)
                } else {
                    let found = Self::ALL.get(usize::from(u8::deserialize(input)?));
                    found.copied().ok_or_else(|| Error::custom(concat!("bad ", $what)))
                }
            }
        }
    };
}
pub(crate) use named_enum;
