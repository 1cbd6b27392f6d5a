//! A real or complex number as people write it: `2`, `1e-3`, `2^-20`, `1-2i`, `nan`.

use super::{ElementType, power_of_two};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Mul;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scalar {
    pub re: f64,
    pub im: f64,
}

impl Scalar {
    pub const ZERO: Self = Self::real(0.0);
    pub const ONE: Self = Self::real(1.0);

    pub const fn real(re: f64) -> Self {
        Self { re, im: 0.0 }
    }

    pub fn is_zero(self) -> bool {
        self == Self::ZERO
    }

    /// For a complex number, that of the part with the larger error. `None` unless the result is finite.
    pub fn relative_error(self, expected: Self) -> Option<f32> {
        let error = (self.re - expected.re).abs().max((self.im - expected.im).abs());
        Some((error / expected.re.abs().max(expected.im.abs())) as f32).filter(|ratio| ratio.is_finite())
    }

    pub fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    /// |re| + |im|, which bounds each part of a product as |x| does for reals.
    pub fn magnitude(self) -> f64 {
        self.re.abs() + self.im.abs()
    }

    /// The exponent of the lowest set bit in either part; `None` for zero and non-finite values.
    pub fn quantum(self) -> Option<i32> {
        let lowest = |part: f64| {
            let exponent = ((part.to_bits() >> 52) & 0x7ff) as i32;
            exponent.max(1) - 1075 + (part.to_bits() | 1 << 52).trailing_zeros() as i32
        };
        [self.re, self.im].into_iter().filter(|part| *part != 0.0 && part.is_finite()).map(lowest).min()
    }

    /// Whether multiplying by it never rounds: zero, or a power of two on one axis.
    pub fn multiplies_exactly(self) -> bool {
        self.quantum().is_none_or(|quantum| self.magnitude() == power_of_two(quantum))
    }

    /// The value as the type stores it; `None` if it has no such value, even rounded.
    pub fn represent(self, element: ElementType) -> Option<Self> {
        if self.im != 0.0 && !element.is_complex() {
            return None;
        }
        let im = if element.is_complex() { element.represent(self.im)? } else { self.im };
        Some(Self { re: element.represent(self.re)?, im })
    }
}

impl Mul for Scalar {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if self.im == 0.0 && other.im == 0.0 {
            return Self::real(self.re * other.re);
        }
        Self { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |f: &mut fmt::Formatter<'_>, value: f64| match value.abs() {
            0.0 | 1e-5..1e16 => write!(f, "{value}"),
            _ => write!(f, "{value:e}"),
        };
        part(f, self.re)?;
        if self.im != 0.0 {
            f.write_str(if self.im < 0.0 { "-" } else { "+" })?;
            part(f, self.im.abs())?;
            f.write_str("i")?;
        }
        Ok(())
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "`{0}` is not a number such as 2, -0.5, 1e-3, 2^-20 or 1-2i{hint}",
    hint = if .0.contains(',') { " (the decimal mark is a point)" } else { "" }
)]
pub struct NotANumber(String);

impl FromStr for Scalar {
    type Err = NotANumber;

    fn from_str(text: &str) -> Result<Self, NotANumber> {
        let compact: String = text.to_ascii_lowercase().split_whitespace().collect();
        parse_complex(&compact).ok_or_else(|| NotANumber(text.into()))
    }
}

fn parse_complex(text: &str) -> Option<Scalar> {
    let Some(body) = text.strip_suffix(['i', 'j']) else {
        return parse_real(text).map(Scalar::real);
    };
    let starts_a_part = |&(at, _): &(usize, &str)| at > 0 && !body[..at].ends_with(['e', '^']);
    let (re, im) = match body.rmatch_indices(['+', '-']).find(starts_a_part) {
        Some((at, _)) => (parse_real(&body[..at])?, &body[at..]),
        None => (0.0, body),
    };
    let im = match im {
        "" | "+" => 1.0,
        "-" => -1.0,
        digits => parse_real(digits)?,
    };
    Some(Scalar { re, im })
}

fn parse_real(text: &str) -> Option<f64> {
    let (sign, rest) = match text.strip_prefix('-') {
        Some(rest) => (-1.0, rest),
        None => (1.0, text.strip_prefix('+').unwrap_or(text)),
    };
    let magnitude = match (rest, rest.strip_prefix("2^")) {
        ("nan" | ".nan", _) => f64::NAN,
        ("inf" | ".inf" | "infinity", _) => f64::INFINITY,
        (_, Some(exponent)) => power_of_two(exponent.parse().ok().filter(|e| (-1074..1024).contains(e))?),
        _ if rest.starts_with(['+', '-']) => return None,
        _ => rest.parse().ok().filter(|value: &f64| value.is_finite())?,
    };
    Some(sign * magnitude)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn written_forms_parse_and_print_back() {
        for (text, re, im) in [
            ("2", 2.0, 0.0),
            ("1E-3", 1e-3, 0.0),
            ("-2^-3", -0.125, 0.0),
            ("1 - 2i", 1.0, -2.0),
            ("-i", 0.0, -1.0),
            ("1e-30+2e-30j", 1e-30, 2e-30),
            ("-inf", f64::NEG_INFINITY, 0.0),
        ] {
            let scalar = Scalar { re, im };
            assert_eq!(text.parse(), Ok(scalar));
            assert_eq!(scalar.to_string().parse(), Ok(scalar));
        }
        for text in ["", "1,5", "1e999", "--1", "1+2", "two"] {
            assert!(text.parse::<Scalar>().is_err(), "{text}");
        }
    }

    #[test]
    fn quantum_is_the_lowest_set_bit() {
        assert_eq!(Scalar::real(12.0).quantum(), Some(2));
        assert_eq!(Scalar { re: 2.0, im: -0.75 }.quantum(), Some(-2));
        assert_eq!(Scalar::real(5e-324).quantum(), Some(-1074));
        assert_eq!(Scalar::ZERO.quantum(), None);
    }
}
