//! The second pass: `serde_yaml` parses the text, in step with the prescan's marks, into a tree of nodes.
//!
//! Aliases are resolved here, since `serde_yaml` parses each one anew and confuses redefined anchors.

use std::collections::HashMap;
use std::fmt;
use std::iter::Peekable;
use std::sync::Arc;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_yaml::Value;

use super::diagnostic::{Position, RawError};
use super::node::{self, Content, Entry, Node};
use super::prescan::{self, Mark, Shape};

const AMBIGUOUS: &str = "YAML parsers read this in different ways; add quotes, or a space after `:`";

pub fn parse(text: &str, marks: Vec<Mark>) -> Result<Arc<Node>, RawError> {
    let mut builder = Builder {
        marks: marks.into_iter().peekable(),
        anchored: HashMap::new(),
        at: Position::after(""),
        mistake: None,
    };
    let root = builder.deserialize(serde_yaml::Deserializer::from_str(text));
    root.map_err(|error| {
        builder.mistake.unwrap_or_else(|| {
            let at = error.location().map_or(builder.at, |at| Position { line: at.line(), column: at.column() });
            prescan::syntax_error(text, at, &error.to_string())
        })
    })
}

struct Builder {
    marks: Peekable<std::vec::IntoIter<Mark>>,
    anchored: HashMap<usize, Arc<Node>>,
    /// Where the latest node or key stands.
    at: Position,
    /// Kept aside, because `serde_yaml` would carry only its text.
    mistake: Option<RawError>,
}

impl Builder {
    fn fail<E: de::Error>(&mut self, mistake: RawError) -> E {
        E::custom(self.mistake.insert(mistake.or_at(self.at)))
    }

    fn next_mark<E: de::Error>(&mut self) -> Result<Mark, E> {
        let mark = self.marks.next().ok_or_else(|| E::custom(AMBIGUOUS))?;
        self.at = mark.at;
        Ok(mark)
    }

    fn expect_end<E: de::Error>(&mut self) -> Result<(), E> {
        let end = self.marks.next_if(|mark| matches!(mark.shape, Shape::End));
        end.map(drop).ok_or_else(|| E::custom(AMBIGUOUS))
    }

    fn add(&mut self, at: Position, anchor: Option<usize>, content: Content) -> Arc<Node> {
        let node = Arc::new(Node { at, content });
        if let Some(anchor) = anchor {
            self.anchored.insert(anchor, node.clone());
        }
        node
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder {
    type Value = Arc<Node>;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Arc<Node>, D::Error> {
        let Mark { at, anchor, shape } = self.next_mark()?;
        let content = match shape {
            Shape::Scalar(text) => {
                let value = parser.deserialize_any(ScalarVisitor(&text))?;
                Content::Scalar { text, value }
            }
            Shape::Sequence => parser.deserialize_seq(&mut *self)?,
            Shape::Mapping => parser.deserialize_map(&mut *self)?,
            Shape::Alias(target) => {
                IgnoredAny::deserialize(parser)?;
                let node = self.anchored.get(&target).cloned();
                return node.ok_or_else(|| de::Error::custom(AMBIGUOUS));
            }
            Shape::End => return Err(de::Error::custom(AMBIGUOUS)),
        };
        Ok(self.add(at, anchor, content))
    }
}

impl<'de> Visitor<'de> for &mut Builder {
    type Value = Content;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "a list or a mapping ({AMBIGUOUS})")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Content, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(&mut *self)? {
            items.push(item);
        }
        self.expect_end()?;
        Ok(Content::Sequence(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Content, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = access.next_key_seed(KeySeed(self))? {
            let key_at = self.at;
            let value = access.next_value_seed(&mut *self)?;
            entries.push(Entry { key, key_at, value });
        }
        self.expect_end()?;
        let entries = node::resolve(entries).map_err(|mistake| self.fail(mistake))?;
        Ok(Content::Mapping(entries))
    }
}

/// Reads a key as the text that was written, whatever it looks like.
struct KeySeed<'a>(&'a mut Builder);

impl<'de> DeserializeSeed<'de> for KeySeed<'_> {
    type Value = Arc<str>;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Arc<str>, D::Error> {
        let Mark { at, anchor, shape } = self.0.next_mark()?;
        let Shape::Scalar(text) = shape else {
            return Err(self.0.fail(RawError::new("a key must be text, not a list, a mapping or an alias")));
        };
        let key = String::deserialize(parser)?;
        if key != *text {
            return Err(de::Error::custom(AMBIGUOUS));
        }
        if anchor.is_some() {
            let value = Value::from(key.as_str());
            self.0.add(at, anchor, Content::Scalar { text, value });
        }
        Ok(key.into())
    }
}

/// `Value`'s own visitor would follow the parser into a collection, and refuses wide integers.
struct ScalarVisitor<'a>(&'a str);

impl Visitor<'_> for ScalarVisitor<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "a single value ({AMBIGUOUS})")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i128<E>(self, _: i128) -> Result<Value, E> {
        Ok(self.0.into())
    }

    fn visit_u128<E>(self, _: u128) -> Result<Value, E> {
        Ok(self.0.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }
}
