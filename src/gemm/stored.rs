//! One matrix as it lies in memory.
//!
//! Throughout the crate, a *line* is a column of a column-major matrix, or a row of a row-major one.

use serde::{Deserialize, Serialize};

/// How a matrix's strides differ from those that BLAS can express.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Elements from one to the next in a stored line. If it is negative, the line begins at its highest address.
    pub elements: i16,
    /// The first line has the highest address, as if ld were negative.
    pub flipped: bool,
}

impl Default for Step {
    fn default() -> Self {
        Self { elements: 1, flipped: false }
    }
}

impl Step {
    pub fn is_plain(self) -> bool {
        self == Self::default()
    }

    /// Whether either stride is negative.
    pub fn is_reversed(self) -> bool {
        self.elements < 0 || self.flipped
    }

    fn distance(self) -> usize {
        self.elements.unsigned_abs().into()
    }
}

/// `lines` runs of `length` elements, `ld` apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stored {
    pub length: usize,
    pub lines: usize,
    pub ld: usize,
    pub step: Step,
}

impl Stored {
    pub fn tight(length: usize, lines: usize) -> Self {
        Self { length, lines, ld: length, step: Step::default() }
    }

    pub fn elements(self) -> usize {
        self.length.saturating_mul(self.lines)
    }

    /// The smallest ld that holds a line. For an empty line it is 0, where BLAS demands 1.
    pub fn tight_ld(self) -> usize {
        self.length.saturating_mul(self.step.distance())
    }

    /// Elements from the lowest address of a line to its highest.
    pub fn span(self) -> usize {
        self.tight_ld().saturating_sub(self.step.distance() - 1)
    }

    /// Elements from the lowest address to the highest, padding included.
    pub fn extent(self) -> usize {
        match self.elements() {
            0 => 0,
            _ => self.ld.saturating_mul(self.lines - 1).saturating_add(self.span()),
        }
    }

    /// Elements from the lowest address to this one.
    #[inline]
    pub fn offset(self, line: usize, at: usize) -> usize {
        let line = if self.step.flipped { self.lines - 1 - line } else { line };
        let at = if self.step.elements < 0 { self.length - 1 - at } else { at };
        line * self.ld + at * self.step.distance()
    }

    /// The line of the element at an offset, and its place in that line. `None` in the padding.
    pub fn place(self, offset: usize) -> Option<(usize, usize)> {
        let (line, within) = (offset / self.ld, offset % self.ld);
        let at = within / self.step.distance();
        (line < self.lines && at < self.length && within.is_multiple_of(self.step.distance())).then(|| {
            let mirrored =
                |index: usize, count: usize, is_mirrored| if is_mirrored { count - 1 - index } else { index };
            (mirrored(line, self.lines, self.step.flipped), mirrored(at, self.length, self.step.elements < 0))
        })
    }

    /// The signed strides in elements: between lines, and within a line.
    pub fn strides(self) -> [i64; 2] {
        [if self.step.flipped { -(self.ld as i64) } else { self.ld as i64 }, self.step.elements.into()]
    }
}
