//! What people and other programs read: records and findings as text, JUnit, Markdown, JSON and HTML.

mod causes;
pub mod diff;
mod distance;
mod exposure;
mod history;
pub mod html;
mod junit;
mod metrics;
mod summary;
mod terminal;
mod text;
mod timings;

pub use causes::{causes_of, explain_causes};
pub use history::{describe_entries, describe_removed, describe_series};
pub use junit::junit_xml;
pub use metrics::metrics_text;
pub use summary::{summary_json, summary_schema};
pub use terminal::{closing, describe_target, describe_verification, next_step, verdict_line, where_failed};
pub use text::{counts_and_points, findings, why_skipped};
pub use timings::timing_table;
