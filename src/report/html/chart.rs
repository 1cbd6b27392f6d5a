//! Line charts, as inline SVG. Series differ in their marker as well as their colour.

use super::parts::Text;
use maud::{Markup, html};

/// Each is drawn from its centre.
const MARKERS: [&str; 8] = [
    "m-2.6 0a2.6 2.6 0 1 0 5.2 0a2.6 2.6 0 1 0-5.2 0",
    "m-2.4-2.4h4.8v4.8h-4.8z",
    "m0-3.2l3 5.4h-6z",
    "m0-3.4l3.4 3.4l-3.4 3.4l-3.4-3.4z",
    "m-3-3l6 6m0-6l-6 6",
    "m0 3.2l3-5.4h-6z",
    "m-3.5 0h7m-3.5-3.5v7",
    "m3.2 0l-5.4 3v-6z",
];

const SIZE: [f64; 2] = [280.0, 150.0];
/// The plot's left and right edges, and its bottom and top.
const PLOT: [[f64; 2]; 2] = [[48.0, 266.0], [130.0, 8.0]];

/// A linear axis. For a logarithmic one, give it logarithms.
pub struct Axis {
    pub range: [f64; 2],
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// For the base-10 logarithms of these values. It has a few whole powers of ten that span all but 0 and Inf.
    pub fn of_decades(values: impl Iterator<Item = f64>) -> Self {
        let logarithms = values.map(f64::log10).filter(|each| each.is_finite());
        let (low, high) =
            logarithms.map(|each| (each, each)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let (low, high) = (low.floor() as i32, high.floor() as i32 + 1);
        let ticks =
            (low..=high).step_by(((high - low) as usize).div_ceil(5)).map(|power| (power.into(), format!("1e{power}")));
        Self { range: [low.into(), high.into()], ticks: ticks.collect() }
    }

    /// What lies beyond the range is put at its end.
    fn place(&self, value: f64, [start, end]: [f64; 2]) -> f64 {
        let [low, high] = self.range;
        let share = if high > low { ((value - low) / (high - low)).clamp(0.0, 1.0) } else { 0.5 };
        ((start + share * (end - start)) * 10.0).round() / 10.0
    }
}

pub struct Curve {
    /// Chooses the marker and the colour.
    pub style: usize,
    pub points: Vec<[f64; 2]>,
}

pub struct Chart<'a> {
    pub x: &'a Axis,
    pub y: &'a Axis,
    pub series: Vec<Curve>,
}

impl Chart<'_> {
    pub const MAX_SERIES: usize = MARKERS.len();

    pub fn draw(&self, description: &str) -> Markup {
        let [[left, right], [bottom, top]] = PLOT;
        let (x, y) = (|value| self.x.place(value, PLOT[0]), |value| self.y.place(value, PLOT[1]));
        html! {
            svg.chart role="img" aria-label=(Text(description)) viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } {
                @for (value, label) in &self.y.ticks {
                    path.grid d={ "M" (left) " " (y(*value)) "H" (right) } {}
                    text x=(left - 6.0) y=(y(*value)) dy="3" text-anchor="end" { (Text(label)) }
                }
                @for (value, label) in &self.x.ticks {
                    path.grid d={ "M" (x(*value)) " " (top) "V" (bottom + 3.0) } {}
                    text x=(x(*value)) y=(bottom + 15.0) text-anchor="middle" { (Text(label)) }
                }
                @for Curve { style, points } in &self.series {
                    @let places: Vec<_> = points.iter().map(|at| format!("{} {}", x(at[0]), y(at[1]))).collect();
                    g class={ "series s" (style) } {
                        polyline points=(places.join(" ")) {}
                        path d={ @for place in &places { "M" (place) (MARKERS[*style]) } } {}
                    }
                }
            }
        }
    }
}

/// Names the series, in the order of their styles.
pub fn legend<'a>(names: impl Iterator<Item = &'a str>) -> Markup {
    html! {
        p.legend {
            @for (style, (name, marker)) in names.zip(MARKERS).enumerate() {
                span {
                    svg class={ "series s" (style) } width="22" height="10" aria-hidden="true" {
                        path d={ "M0 5h22M11 5" (marker) } {}
                    }
                    " " (Text(name))
                }
                " "
            }
        }
    }
}
