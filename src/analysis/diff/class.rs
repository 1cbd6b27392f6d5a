//! The ways in which a point can differ between two runs.

use crate::gemm::{Named, named_enum};

named_enum! {
    /// The most severe first.
    pub enum Class("class") {
        NewlyFailing = "newly-failing",
        FailingWorse = "failing-worse",
        SupportLost = "support-lost",
        Missing = "missing",
        OddCard = "odd-card",
        NoLongerRepeatable = "no-longer-repeatable",
        NewlyWarning = "newly-warning",
        ErrorGrew = "error-grew",
        Slower = "slower",
        StillFailing = "still-failing",
        BitsChanged = "bits-changed",
        AlgorithmChanged = "algorithm-changed",
        KernelChanged = "kernel-changed",
        NotComparable = "not-comparable",
        Fixed = "fixed",
        SupportGained = "support-gained",
        Faster = "faster",
        New = "new",
        Dropped = "dropped",
    }
}

impl Class {
    /// Those that are a regression unless the user says otherwise.
    pub const REGRESSIONS: [Self; 5] =
        [Self::NewlyFailing, Self::FailingWorse, Self::SupportLost, Self::Missing, Self::OddCard];

    /// The name as words.
    pub fn title(self) -> String {
        self.name().replace('-', " ")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Classes(u32);

impl Classes {
    pub fn has(self, class: Class) -> bool {
        self.0 & 1 << class as u32 != 0
    }

    pub fn insert(&mut self, class: Class) {
        self.0 |= 1 << class as u32;
    }

    pub fn remove(&mut self, class: Class) {
        self.0 &= !(1 << class as u32);
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Class> {
        Class::ALL.iter().copied().filter(move |&class| self.has(class))
    }
}

impl FromIterator<Class> for Classes {
    fn from_iter<I: IntoIterator<Item = Class>>(classes: I) -> Self {
        Self(classes.into_iter().fold(0, |set, class| set | 1 << class as u32))
    }
}
