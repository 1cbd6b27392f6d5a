//! Examines one library: what was loaded, what it lacks, and whether its profile fits it. The text is for bug reports.

mod headers;
mod names;

use crate::harness::contact::{self, Contact, Fact, TrialOutcome, Tried};
use crate::harness::{Stop, Target};
use crate::vendor::{CallStyle, Profile};
use headers::{Agreement, Comparison};
use std::path::Path;

#[derive(Default)]
pub struct Examination {
    pub lines: Vec<String>,
    /// Something in the profile must be fixed before a run can be trusted.
    pub has_mistakes: bool,
}

impl Examination {
    pub fn of_target(target: &Target, stop: &Stop) -> Self {
        let (mut this, Target { record, identity, capabilities, .. }) = (Self::default(), target);
        let profile = &capabilities.profile;
        this.section("loaded", record.files.iter().map(|file| file.path.display().to_string()));
        this.section("variables", record.variables.iter().map(|(name, value)| format!("{name}={value}")));
        let checking = match (&identity.failed_self_test, identity.checks_on_device) {
            (Some(why), _) => format!("large points are checked on the host: {why}"),
            (None, true) => "large points are checked on the device".into(),
            (None, false) => "large points are checked on the host".into(),
        };
        this.section(
            "runtime",
            identity.shortcomings.iter().cloned().chain(profile.is_on_device().then_some(checking)),
        );
        let entries = contact::missing_entries(profile, identity).map(|entry| entry.candidates().join(" or "));
        this.section("not exported", entries.chain(identity.missing.iter().map(ToString::to_string)));
        if let Err(mistake) = contact::check_symbols(&record.profile, profile, identity) {
            this.lines.push(format!("  WRONG: {mistake}"));
            this.has_mistakes = true;
        }
        this.add_contact(&target.contact(stop));
        if let Some(library) = &record.library {
            this.add_headers(profile, library, &identity.symbols, record.int_bits);
        }
        this
    }

    /// A library that does not open cannot say which of the profile's variants it is.
    pub fn of_unopened(profile: &Profile, library: &Path) -> Self {
        let mut this = Self::default();
        if profile.variants.is_empty() {
            let symbols: Vec<_> = profile.entries.iter().map(|entry| entry.candidates().first().cloned()).collect();
            this.add_headers(profile, library, &symbols, profile.int_bits.unwrap_or(32));
        }
        this
    }

    fn section(&mut self, title: &str, items: impl IntoIterator<Item = String>) {
        let items: Vec<_> = items.into_iter().map(|item| format!("    {}", item.replace('\n', "\n      "))).collect();
        if !items.is_empty() {
            self.lines.push(format!("  {title}:"));
            self.lines.extend(items);
        }
    }

    fn add_contact(&mut self, Contact { tried, unproved }: &Contact) {
        let line = |Tried { call, facts, outcome, .. }: &Tried| {
            let facts = Fact::list(facts);
            match outcome {
                TrialOutcome::Passed => format!("ok        {call}: {facts}"),
                TrialOutcome::Declined(why) => format!("declined  {call}: {why}"),
                TrialOutcome::Failed(why) => format!("FAILED    {call}: {why}"),
                TrialOutcome::Doubted(why) => format!("WRONG?    {call}: {why}\ncheck {facts}"),
            }
        };
        self.has_mistakes |= tried.iter().any(|tried| matches!(tried.outcome, TrialOutcome::Doubted(_)));
        self.section("tried", tried.iter().map(line));
        self.section("proved by no call", unproved.iter().map(ToString::to_string));
    }

    fn add_headers(&mut self, profile: &Profile, library: &Path, symbols: &[Option<String>], int_bits: u32) {
        let has_handles =
            profile.is_on_device() && matches!(profile.call_style(), CallStyle::ArgumentList | CallStyle::Descriptors);
        if !has_handles {
            return;
        }
        match headers::compare(profile, library, symbols, int_bits) {
            Ok((header, comparisons)) => {
                let line = |Comparison { subject, agreement }: &Comparison| match agreement {
                    Agreement::Same(name) => format!("ok        {subject} is {name}"),
                    Agreement::Differs(header) => format!("WRONG     {subject}, but {header}"),
                    Agreement::NotFound => format!("not found {subject}"),
                };
                self.has_mistakes |= comparisons.iter().any(|each| matches!(each.agreement, Agreement::Differs(_)));
                self.section(&format!("against {}", header.display()), comparisons.iter().map(line));
            }
            Err(why) => self.section("not compared with a header", [why.to_string()]),
        }
    }
}
