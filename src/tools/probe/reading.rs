//! What a probe measures, and how that compares with what the profile declares.

use crate::gemm::{Arithmetic, Rounding, Signature, named_enum};
use serde::{Deserialize, Serialize};
use std::fmt;

named_enum! {
    pub enum Property("property") {
        BitsOfA = "bits-of-a",
        BitsOfB = "bits-of-b",
        AccumulatorBits = "accumulator-bits",
        Rounding = "rounding",
        SplitKInOutput = "split-k-in-output",
        OutputRounding = "output-rounding",
        ThreeM = "three-m",
        SubnormalInputs = "subnormal-inputs",
        SubnormalOutputs = "subnormal-outputs",
    }
}

named_enum! {
    pub enum Behaviour("word") {
        Nearest = "nearest",
        Truncate = "truncate",
        No = "no",
        Yes = "yes",
        Kept = "kept",
        Flushed = "flushed",
        /// A subnormal came back as neither itself nor zero.
        Altered = "altered",
    }
}

named_enum! {
    /// The worst first.
    pub enum Standing("standing") {
        Weaker = "weaker",
        /// Weaker, where the contract only says `should`.
        Warning = "warning",
        AsDeclared = "as-declared",
        Stronger = "stronger",
        /// Nothing that was seen contradicts the declaration.
        NotMeasurable = "not-measurable",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Bits(u32),
    Behaviour(Behaviour),
}

impl Value {
    /// Orders the values of one property, the weakest first.
    pub fn strength(self) -> u32 {
        match self {
            Self::Bits(bits) => bits,
            Self::Behaviour(Behaviour::Altered) => 0,
            Self::Behaviour(Behaviour::Truncate | Behaviour::Yes | Behaviour::Flushed) => 1,
            Self::Behaviour(Behaviour::Nearest | Behaviour::No | Behaviour::Kept) => 2,
        }
    }

    pub(super) fn yes_if(condition: bool) -> Self {
        Self::Behaviour(if condition { Behaviour::Yes } else { Behaviour::No })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bits(bits) => bits.fmt(f),
            Self::Behaviour(word) => word.fmt(f),
        }
    }
}

impl Property {
    /// Its value under an arithmetic.
    pub fn of(self, signature: Signature, arithmetic: &Arithmetic) -> Value {
        let input = |element: crate::gemm::ElementType| {
            let own = element.format().map_or(element.bits() as u32, |format| format.bits);
            Value::Bits(arithmetic.reduced_input.map_or(own, |reduced| reduced.bits.min(own)))
        };
        match self {
            Self::BitsOfA => input(signature.a),
            Self::BitsOfB => input(signature.b),
            Self::AccumulatorBits => Value::Bits(arithmetic.accumulator_bits),
            Self::Rounding if arithmetic.rounding == Rounding::Truncate => Value::Behaviour(Behaviour::Truncate),
            Self::Rounding | Self::OutputRounding => Value::Behaviour(Behaviour::Nearest),
            Self::SplitKInOutput => Value::yes_if(arithmetic.split_k_in_output),
            Self::ThreeM => Value::yes_if(arithmetic.three_m),
            Self::SubnormalInputs | Self::SubnormalOutputs => Value::Behaviour(Behaviour::Kept),
        }
    }
}

/// What one experiment shows of one property.
#[derive(Clone, Debug, PartialEq)]
pub enum Measurement {
    Exactly(Value),
    /// The types' exponent range is too narrow to show more bits.
    AtLeast(u32),
    Unknown(&'static str),
}

impl From<Behaviour> for Measurement {
    fn from(word: Behaviour) -> Self {
        Self::Exactly(Value::Behaviour(word))
    }
}

/// One property of one type: the weakest that any entry point, algorithm or shape showed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub property: Property,
    pub declared: Value,
    pub measured: Option<Value>,
    /// The measured value is only a lower limit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub at_least: bool,
    pub standing: Standing,
    /// The call that showed it, or why nothing could.
    pub note: String,
}

impl Reading {
    pub(super) fn new(property: Property, declared: Value, found: Measurement, call: &str) -> Self {
        let (measured, at_least, note) = match found {
            Measurement::Exactly(value) => (Some(value), false, call),
            Measurement::AtLeast(bits) => (Some(Value::Bits(bits)), true, call),
            Measurement::Unknown(why) => (None, false, why),
        };
        let reading =
            Self { property, declared, measured, at_least, standing: Standing::NotMeasurable, note: note.into() };
        Self { standing: reading.compared_with(declared), ..reading }
    }

    /// How the measurement compares with a promised value.
    pub fn compared_with(&self, promised: Value) -> Standing {
        use std::cmp::Ordering::{Equal, Greater, Less};
        let is_should = matches!(self.property, Property::SubnormalInputs | Property::SubnormalOutputs);
        match self.measured.map(|measured| measured.strength().cmp(&promised.strength())) {
            None => Standing::NotMeasurable,
            Some(Less) if self.at_least => Standing::NotMeasurable,
            Some(Less) if is_should => Standing::Warning,
            Some(Less) => Standing::Weaker,
            Some(Equal) => Standing::AsDeclared,
            Some(Greater) => Standing::Stronger,
        }
    }

    /// Lower for the reading that is to be shown: a shortfall before all else, then the weakest value.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        (self.standing.min(Standing::AsDeclared), self.measured.map_or(u32::MAX, Value::strength), self.standing)
    }

    pub fn measured_text(&self) -> String {
        match self.measured {
            Some(value) if self.at_least => format!("at least {value}"),
            Some(value) => value.to_string(),
            None => "not measurable".into(),
        }
    }
}
