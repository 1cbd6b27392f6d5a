//! Reads nodes into serde's types, taking whatever form is unambiguous, and placing every error.

use std::fmt::Display;

use serde::de::value::StrDeserializer;
use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, Error as _, Expected, MapAccess, SeqAccess, Unexpected,
    VariantAccess, Visitor,
};
use serde_yaml::Value;

use super::diagnostic::{Position, RawError, suggest};
use super::node::{Content, Entry, Node};

type Names = &'static [&'static str];

impl de::Error for RawError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message.to_string())
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Unit => "nothing".to_owned(),
            Unexpected::Seq => "a list".to_owned(),
            Unexpected::Map => "a mapping".to_owned(),
            other => other.to_string(),
        };
        Self::new(format!("expected {}, found {found}", in_plain_words(expected)))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_field(key: &str, known: Names) -> Self {
        unknown("key", key, known)
    }

    fn unknown_variant(name: &str, known: Names) -> Self {
        unknown("value", name, known)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::new(format!("missing key `{key}`"))
    }
}

/// serde's own visitors describe themselves by their Rust types.
fn in_plain_words(expected: &dyn Expected) -> String {
    match expected.to_string().as_str() {
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" => "a whole number from 0 to 4294967295",
        "i32" => "a whole number that fits 32 bits",
        "u64" | "usize" => "a whole number, 0 or more",
        "i64" | "isize" => "a whole number",
        "f32" | "f64" => "a number",
        "a boolean" => "true or false",
        text if text == "a map" || text.starts_with("struct ") => "a mapping",
        text => text,
    }
    .to_owned()
}

fn unknown(kind: &str, word: &str, known: Names) -> RawError {
    let hint = match suggest(word, known.iter().copied()) {
        Some(close) => format!("; did you mean `{close}`?"),
        None if known.is_empty() => String::new(),
        None => format!("; expected one of: {}", known.join(", ")),
    };
    RawError::new(format!("unknown {kind} `{word}`{hint}"))
}

/// Gives `seed` a field's or variant's name in its declared spelling, if it has one.
fn read_name<'de, S: DeserializeSeed<'de>>(seed: S, written: &str, known: Names) -> Result<S::Value, RawError> {
    let exact = known.iter().find(|name| **name == written);
    let declared = exact.or_else(|| known.iter().find(|name| name.eq_ignore_ascii_case(written)));
    seed.deserialize(StrDeserializer::new(declared.unwrap_or(&written)))
}

fn read<'de, S: DeserializeSeed<'de>>(seed: S, node: &Node) -> Result<S::Value, RawError> {
    seed.deserialize(node).map_err(|mistake| mistake.or_at(node.at))
}

fn visit_scalar<'de, V: Visitor<'de>>(value: &Value, visitor: V) -> Result<V::Value, RawError> {
    match value {
        Value::Bool(flag) => visitor.visit_bool(*flag),
        Value::String(text) => visitor.visit_str(text),
        Value::Number(number) => match (number.as_u64(), number.as_i64()) {
            (Some(whole), _) => visitor.visit_u64(whole),
            (_, Some(whole)) => visitor.visit_i64(whole),
            _ => visitor.visit_f64(number.as_f64().unwrap_or(f64::NAN)),
        },
        _ => visitor.visit_unit(),
    }
}

/// The number or boolean that a string would be without its quotes.
fn unquote(text: &str) -> Result<Option<Value>, RawError> {
    let text = text.trim().to_ascii_lowercase();
    let digits = text.trim_start_matches(['+', '-']);
    if digits.len() > 1 && digits.starts_with('0') && digits.bytes().all(|b| b.is_ascii_digit()) {
        return Err(RawError::new(format!("`{text}` could be octal or decimal; drop the leading zero")));
    }
    Ok(match digits {
        "true" | "false" => text.parse().ok().map(Value::Bool),
        "nan" | "inf" => text.parse::<f64>().ok().map(Value::from),
        _ => text.parse().ok().map(Value::Number),
    })
}

impl Node {
    fn visit_unquoted<'de, V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value, RawError> {
        if let Content::Scalar { value: Value::String(text), .. } = &self.content
            && let Some(value) = unquote(text)?
        {
            return visit_scalar(&value, visitor);
        }
        self.deserialize_any(visitor)
    }

    fn visit_text<'de, V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value, RawError> {
        match self.text() {
            Some(text) => visitor.visit_str(text),
            None => Err(self.mismatch(&visitor)),
        }
    }

    fn visit_items<'de, V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value, RawError> {
        visitor.visit_seq(Items(self.items().into_iter()))
    }

    fn visit_entries<'de, V: Visitor<'de>>(&self, fields: Option<Names>, visitor: V) -> Result<V::Value, RawError> {
        let entries = match &self.content {
            Content::Mapping(entries) => entries.as_slice(),
            _ if self.is_blank() => &[],
            _ => return Err(self.mismatch(&visitor)),
        };
        visitor.visit_map(Entries { entries, fields })
    }

    fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar { value: Value::String(text), .. } => Some(text),
            Content::Scalar { text, .. } if !self.is_blank() => Some(text),
            _ => None,
        }
    }

    fn mismatch(&self, expected: &dyn Expected) -> RawError {
        let text = self.text().map(|text| format!("`{text}`"));
        let found = match &self.content {
            Content::Scalar { .. } => text.as_deref().map_or(Unexpected::Unit, Unexpected::Other),
            Content::Sequence(_) => Unexpected::Seq,
            Content::Mapping(_) => Unexpected::Map,
        };
        RawError::invalid_type(found, expected).or_at(self.at)
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RawError> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &Node {
    type Error = RawError;

    forward!(visit_unquoted: deserialize_bool deserialize_f32 deserialize_f64);
    forward!(visit_unquoted: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    forward!(visit_unquoted: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(visit_text: deserialize_char deserialize_str deserialize_string deserialize_identifier);
    forward!(visit_items: deserialize_seq);
    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RawError> {
        match &self.content {
            Content::Scalar { value, .. } => visit_scalar(value, visitor),
            Content::Sequence(_) => self.visit_items(visitor),
            Content::Mapping(_) => self.visit_entries(None, visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RawError> {
        match self.content {
            Content::Scalar { value: Value::Null, .. } => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, RawError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, RawError> {
        match self.items().len() {
            found if found == length => self.visit_items(visitor),
            found => Err(RawError::new(format!("expected a list of {length} values, found {found}"))),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, RawError> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RawError> {
        self.visit_entries(None, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, fields: Names, visitor: V) -> Result<V::Value, RawError> {
        self.visit_entries(Some(fields), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, variants: Names, visitor: V) -> Result<V::Value, RawError> {
        let (name, at, data) = match (&self.content, self.text()) {
            (_, Some(name)) => (name, self.at, None),
            (Content::Mapping(entries), _) if entries.len() == 1 => {
                let Entry { key, key_at, value } = &entries[0];
                (&**key, *key_at, Some(&**value))
            }
            _ => return Err(self.mismatch(&format!("one of {}", variants.join(", ")).as_str())),
        };
        visitor.visit_enum(Variant { name, at, data, variants })
    }
}

struct Items<'a>(std::vec::IntoIter<&'a Node>);

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = RawError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, RawError> {
        self.0.next().map(|item| read(seed, item)).transpose()
    }
}

struct Entries<'a> {
    /// Those whose value is still to be read.
    entries: &'a [Entry],
    /// A struct's fields. A free mapping has none.
    fields: Option<Names>,
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = RawError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, RawError> {
        let Some(Entry { key, key_at, .. }) = self.entries.first() else {
            return Ok(None);
        };
        let key = match self.fields {
            Some(fields) => read_name(seed, key, fields),
            // As a node, so that a key may be a number or a variant too.
            None => {
                let content = Content::Scalar { text: (**key).into(), value: Value::from(&**key) };
                seed.deserialize(&Node { at: *key_at, content })
            }
        };
        key.map(Some).map_err(|mistake| mistake.or_at(*key_at))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, RawError> {
        let entry = self.entries.split_off_first().expect("a value is read after its key");
        read(seed, &entry.value)
    }
}

/// A variant is written as its name, or as a mapping from its name to its data.
struct Variant<'a> {
    name: &'a str,
    at: Position,
    data: Option<&'a Node>,
    variants: Names,
}

impl Variant<'_> {
    fn with_data<T>(self, read: impl FnOnce(&Node) -> Result<T, RawError>) -> Result<T, RawError> {
        let name = self.name;
        let data = self.data.ok_or_else(|| RawError::new(format!("`{name}` needs a value: `{{{name}: ...}}`")))?;
        read(data).map_err(|mistake| mistake.or_at(data.at))
    }
}

impl<'de> EnumAccess<'de> for Variant<'_> {
    type Error = RawError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), RawError> {
        let variant = read_name(seed, self.name, self.variants).map_err(|mistake| mistake.or_at(self.at))?;
        Ok((variant, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_> {
    type Error = RawError;

    fn unit_variant(self) -> Result<(), RawError> {
        match self.data {
            Some(data) if !data.is_blank() => {
                Err(RawError::new(format!("`{}` takes no value", self.name)).or_at(data.at))
            }
            _ => Ok(()),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, RawError> {
        self.with_data(|data| seed.deserialize(data))
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, RawError> {
        self.with_data(|data| data.deserialize_tuple(length, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, RawError> {
        self.with_data(|data| data.visit_entries(Some(fields), visitor))
    }
}
