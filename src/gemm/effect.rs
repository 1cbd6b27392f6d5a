//! What a failed call did, as its caller would describe it.

use super::named_enum;

named_enum! {
    pub enum Effect("effect") {
        /// None of the more exact descriptions below fits.
        WrongValues = "wrong-values",
        Unwritten = "unwritten",
        LastTermsDropped = "last-terms-dropped",
        NotFinite = "not-finite",
        /// Wrong only in the low bits.
        Rounding = "rounding",
        RoundedTowardZero = "rounded-toward-zero",
        Crash = "crash",
        Hang = "hang",
        Refusal = "refusal",
    }
}

impl Effect {
    /// The call returned, and only its output tells of the fault.
    pub fn is_silent(self) -> bool {
        !matches!(self, Self::Crash | Self::Hang | Self::Refusal)
    }

    /// Whether only the low bits are wrong.
    pub fn is_slight(self) -> bool {
        matches!(self, Self::Rounding | Self::RoundedTowardZero)
    }

    /// Whether a fault with this effect can show as `seen` on other data.
    pub fn covers(self, seen: Self) -> bool {
        self == seen || (self.is_silent() && seen.is_slight()) || (self == Self::WrongValues && seen.is_silent())
    }
}
