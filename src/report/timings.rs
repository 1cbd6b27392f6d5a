//! The table that `bench` prints.

use crate::record::{Line, read_run};
use std::fmt::Write;
use std::path::Path;

/// More would scroll the verdict away. The record has them all.
const MAX_ROWS: usize = 200;

/// `None` if the run has no timings, or cannot be read back.
pub fn timing_table(run: &Path) -> Option<String> {
    let (mut text, mut rows, mut target) = (String::new(), 0, None);
    read_run(run, |line| {
        let Line::Point(point) = line else { return };
        let Some(timing) = point.timing else { return };
        rows += 1;
        if rows > MAX_ROWS {
            return;
        }
        if target.replace(point.target.clone()).as_ref() != Some(&point.target) {
            let _ = writeln!(text, "{:>12} {:>7} {:>9}  {}", "median µs", "spread", "TFLOP/s", point.target);
        }
        let spread = 100.0 * (timing.quartiles[1] - timing.quartiles[0]) / timing.median.max(f64::MIN_POSITIVE);
        let _ = writeln!(text, "{:>12.2} {spread:>6.1}% {:>9.3}  {}", timing.median, timing.tflops, point.id);
    })
    .ok()?;
    if rows > MAX_ROWS {
        let _ = writeln!(text, "and {} more in the record", rows - MAX_ROWS);
    }
    (rows > 0).then_some(text)
}
