//! What a run says of a fleet: the cards on which its points ran, and how they compare.

use super::{Host, Shard};
use crate::gemm::named_enum;
use crate::vendor::DeviceIdentity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Says where a target's following points ran, where that is not all in one place.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    pub target: String,
    pub host: Host,
    pub device: Option<DeviceIdentity>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub shard: Option<Shard>,
}

impl Part {
    pub fn card(&self) -> Card {
        Card::new(&self.host, self.device.as_ref())
    }
}

/// One piece of hardware: a device of a host, or the host's own processors.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Card {
    pub host: String,
    pub ordinal: Option<usize>,
    pub uuid: Option<String>,
}

impl Card {
    pub fn new(host: &Host, device: Option<&DeviceIdentity>) -> Self {
        Self {
            host: host.name.clone(),
            ordinal: device.map(|device| device.ordinal),
            uuid: device.map(|device| device.uuid.clone()).filter(|uuid| !uuid.is_empty()),
        }
    }

    /// What stays the same from job to job. The ordinal depends on which devices a job may see.
    pub fn stable_identity(&self) -> Self {
        Self { ordinal: self.ordinal.filter(|_| self.uuid.is_none()), ..self.clone() }
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.host)?;
        self.ordinal.iter().try_for_each(|ordinal| write!(f, " device {ordinal}"))?;
        self.uuid.iter().try_for_each(|uuid| write!(f, " (UUID {uuid})"))
    }
}

named_enum! {
    pub enum Agreement("kind of comparison") {
        Agree = "agree",
        OddCard = "odd-card",
        NoMajority = "no-majority",
        NotRepeatable = "not-repeatable",
        LibraryFault = "library-fault",
        FewerPoints = "fewer-points",
        EarlierFailure = "earlier-failure",
    }
}

/// One thing that `merge` found among devices with the same stack, or in a device's earlier run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CardComparison {
    pub kind: Agreement,
    /// That of the targets.
    pub label: String,
    /// It is a finding in itself, whatever the verdicts of the points.
    pub fails: bool,
    pub message: String,
    /// Those that it singles out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cards: Vec<Card>,
}
