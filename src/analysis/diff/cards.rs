//! Tells cards apart from run to run, and says which of a merged run's were found to disagree.

use super::Class;
use crate::record::{Agreement, Card, Summary};
use std::collections::HashMap;

/// What a card is known by in any run. A merged run numbers its targets anew each time.
pub fn identity(card: &Card, is_merged: bool, target: &str) -> String {
    const UUID_DIGITS: usize = 32;
    let Card { host, ordinal, uuid } = card.stable_identity();
    let node = is_merged.then_some(host);
    match (uuid, ordinal) {
        (Some(uuid), _) if uuid.len() >= UUID_DIGITS => uuid,
        (None, None) => node.unwrap_or_else(|| target.into()),
        // Some runtimes give only a bus id, which repeats on every node, and some nothing.
        (uuid, ordinal) => format!("{:?}", (node, uuid, ordinal)),
    }
}

/// For each card's [`identity`]: the class that a point gets if the card's output differs from its peers' there.
pub type Suspects = HashMap<String, Class>;

/// The cards that `merge` singled out. It has already decided whether the card or the library is to blame.
pub fn suspects(run: &Summary, is_own: impl Fn(&str) -> bool) -> Suspects {
    let mut suspects = Suspects::new();
    for found in run.comparisons.iter().filter(|found| is_own(&found.label)) {
        let class = match found.kind {
            Agreement::OddCard => Class::OddCard,
            Agreement::NotRepeatable | Agreement::NoMajority => Class::NoLongerRepeatable,
            Agreement::Agree | Agreement::LibraryFault | Agreement::FewerPoints | Agreement::EarlierFailure => continue,
        };
        for card in &found.cards {
            let worst = suspects.entry(identity(card, true, &found.label)).or_insert(class);
            *worst = class.min(*worst);
        }
    }
    suspects
}
