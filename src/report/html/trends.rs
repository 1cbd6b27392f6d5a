//! How the time and the error of a history's cases moved, as charts.

use super::chart::{Axis, Chart, Curve};
use super::page::Section;
use super::parts::{Text, bounded, figure};
use crate::analysis::history::{Series, Step};
use maud::{Markup, html};

const MAX_CHARTS: usize = 24;

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Time,
    Error,
}

/// A quantity at some of a series' steps.
struct Trend<'a> {
    series: &'a Series,
    what: Quantity,
    values: Vec<(usize, f64)>,
}

impl Trend<'_> {
    fn range(&self) -> [f64; 2] {
        self.values.iter().fold([f64::MAX, 0.0], |[low, high], &(_, value)| [low.min(value), high.max(value)])
    }

    fn movement(&self) -> f64 {
        self.range()[1] / self.range()[0]
    }

    fn chart(&self) -> Markup {
        let steps = &self.series.steps;
        let tick = |place: usize| (place as f64, short_name(steps, place));
        let last = steps.len() - 1;
        let ticks = (0..=last).rev().step_by(last.div_ceil(3).max(1)).map(tick).collect();
        let x = Axis { range: [0.0, last as f64], ticks };
        // From zero, so that noise looks like noise.
        let top = self.range()[1];
        let y = Axis { range: [0.0, top], ticks: [0.0, top / 2.0, top].map(|value| (value, figure(value))).into() };
        let points = self.values.iter().map(|&(place, value)| [place as f64, value]).collect();
        let (first, latest) = (self.values[0].1, self.values[self.values.len() - 1].1);
        let name = match self.what {
            Quantity::Time => "relative time",
            Quantity::Error => "largest error",
        };
        let mut words = format!("{name}: {} → {}", figure(first), figure(latest));
        // The line has no point for such a stack, and must not look as if it ended well.
        if let Some(place) = steps.iter().rposition(|step| step.unbounded > 0).filter(|_| self.what == Quantity::Error)
        {
            words += &format!(", but unbounded in {}", short_name(steps, place));
        }
        html! {
            figure.row {
                figcaption { b { (Text(&self.series.case)) } br; (Text(&self.series.target)) ", " (words) }
                (Chart { x: &x, y: &y, series: vec![Curve { style: 0, points }] }.draw(&words))
            }
        }
    }
}

/// The first part of a stack's label that not all the others have, such as its driver's version.
fn short_name(steps: &[Step], place: usize) -> String {
    let Step { label_parts, driver, .. } = &steps[place];
    let is_own = |part: &String| !steps.iter().all(|step| step.label_parts.contains(part));
    let index = label_parts.iter().position(is_own).unwrap_or(0);
    driver.as_ref().filter(|_| index == 1).unwrap_or(&label_parts[index]).chars().take(14).collect()
}

/// Ratios chain over the points that two stacks share; sums would not compare if a case grew.
/// The chain begins anew at a stack that shares no timed point with an earlier one.
fn relative_times(steps: &[Step]) -> Vec<Option<f64>> {
    let start = steps.iter().rposition(|step| step.micros.is_some() && step.time_ratio.is_none()).unwrap_or(0);
    let mut relative = 1.0;
    let chained = steps[start..].iter().map(|step| {
        relative *= step.time_ratio.unwrap_or(1.0);
        step.micros.map(|_| relative)
    });
    std::iter::repeat_n(None, start).chain(chained).collect()
}

pub fn trends(series: &[Series]) -> Option<Section> {
    let mut lists = [Vec::new(), Vec::new()];
    for series in series {
        let both = [relative_times(&series.steps), series.steps.iter().map(|step| step.error).collect()];
        for ((list, what), values) in lists.iter_mut().zip([Quantity::Time, Quantity::Error]).zip(both) {
            let values = values.into_iter().enumerate().filter_map(|(place, value)| Some((place, value?)));
            let values: Vec<_> = values.filter(|(_, value)| value.is_finite() && *value >= 0.0).collect();
            if values.len() > 1 && values.iter().any(|(_, value)| *value > 0.0) {
                list.push(Trend { series, what, values });
            }
        }
    }
    lists.iter_mut().for_each(|list| list.sort_by(|left, right| right.movement().total_cmp(&left.movement())));
    let draw = |trends: &[Trend]| html! { div.charts { @for trend in trends { (trend.chart()) } } };
    lists.iter().any(|list| !list.is_empty()).then(|| Section {
        id: "trends",
        title: "Trends",
        note: "Time, as a multiple of the first comparable stack's, and error, over the sum of the terms' magnitudes. \
               What moved most comes first.",
        body: html! { @for list in &lists { (bounded(list, MAX_CHARTS, "chart", draw)) } },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stacks_are_named_by_what_tells_them_apart() {
        let steps = ["575.57", "580.178.04"].map(|driver| Step {
            label_parts: vec!["13.1.0".into(), format!("driver {driver}")],
            driver: Some(driver.into()),
            ..Step::default()
        });
        assert_eq!([0, 1].map(|place| short_name(&steps, place)), ["575.57", "580.178.04"]);
    }

    #[test]
    fn times_are_not_related_across_stacks_that_share_no_point() {
        let steps =
            [(Some(9.0), None), (Some(1.0), None), (None, None), (Some(2.0), Some(2.0)), (Some(7.0), Some(1.5))];
        let steps = steps.map(|(micros, time_ratio)| Step { micros, time_ratio, ..Step::default() });
        assert_eq!(relative_times(&steps), [None, Some(1.0), None, Some(2.0), Some(3.0)]);
    }
}
