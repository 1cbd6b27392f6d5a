//! `gemm-cts schema`

use super::{Exit, Failure, say};
use crate::record::{Expectation, Line};
use crate::{report, suite, vendor};
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{Schema, json_schema, schema_for};
use serde_json::{Value, json};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Suite,
    Profile,
    Expectations,
    /// One line of run.jsonl
    Record,
    /// summary.json
    Summary,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The kind of file
    kind: Kind,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let (title, body) = match self.kind {
            Kind::Suite => ("suite", suite::schema()),
            Kind::Profile => ("profile", as_people_write(schema_for!(vendor::Profile))),
            Kind::Expectations => ("expectations", as_people_write(Expectation::schema())),
            Kind::Record => ("record line", schema_for!(Line).into()),
            Kind::Summary => ("summary", report::summary_schema().into()),
        };
        let mut schema = json_schema!({"$schema": schemars::consts::meta_schemas::DRAFT2020_12, "title": ""});
        schema.ensure_object().extend(body.as_object().cloned().unwrap_or_default());
        schema.insert("title".into(), format!("gemm-cts {title}").into());
        say(format!("{:#}", schema.as_value()));
        Ok(Exit::Success)
    }
}

/// The loader takes a lone value for a list of one, and a number for its text.
fn as_people_write(mut schema: Schema) -> Value {
    RecursiveTransform(|part: &mut Schema| match part.get_mut("type") {
        Some(kind) if kind == "string" => *kind = json!(["string", "number"]),
        Some(kind) if *kind == json!(["string", "null"]) => *kind = json!(["string", "number", "null"]),
        _ => {}
    })
    .transform(&mut schema);
    allow_lone_items(&mut schema);
    schema.into()
}

fn allow_lone_items(schema: &mut Schema) {
    schemars::transform::transform_subschemas(&mut allow_lone_items, schema);
    if let Some(item) = schema.get("items").cloned() {
        let list = json!({"type": schema.remove("type"), "items": schema.remove("items")});
        schema.insert("anyOf".into(), json!([list, item]));
    }
}
