//! The named values of one record, and the spellings that vendors share.

use super::error::RecordError;
use crate::gemm::{Compute, ElementType, Epilogue, Named, Scalar, Transpose};
use crate::tools::import::call::FiniteScalar;
use smallvec::SmallVec;

#[derive(Default)]
pub struct Fields<'a>(SmallVec<[(&'a str, &'a str); 32]>);

impl<'a> FromIterator<(&'a str, &'a str)> for Fields<'a> {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}

impl<'a> Fields<'a> {
    pub fn pairs(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().copied()
    }

    /// Every value that goes by one of these names, in any letter case.
    pub fn all(&self, names: &[&str]) -> impl Iterator<Item = &'a str> {
        let named = |key: &str| names.iter().any(|name| name.eq_ignore_ascii_case(key));
        self.pairs().filter(move |(key, _)| named(key)).map(|(_, value)| value)
    }

    pub fn get(&self, names: &[&str]) -> Option<&'a str> {
        self.all(names).next()
    }

    /// Whether a switch is there, and is not off. A null pointer is off.
    pub fn is_on(&self, names: &[&str]) -> bool {
        let off = ["0", "0x0", "false", "none", "(nil)"];
        self.get(names).is_some_and(|value| !off.iter().any(|word| word.eq_ignore_ascii_case(value)))
    }

    pub fn optional<T>(&self, names: &[&str], read: fn(&str) -> Option<T>) -> Result<Option<T>, RecordError> {
        self.get(names).map(|text| value(names[0], text, read)).transpose()
    }

    pub fn required<T>(&self, names: &[&str], read: fn(&str) -> Option<T>) -> Result<T, RecordError> {
        self.optional(names, read)?.ok_or_else(|| RecordError::Missing(names[0].into()))
    }

    /// Whether a name comes twice, as when two records have run together.
    pub fn has_repeats(&self) -> bool {
        self.0.iter().enumerate().any(|(at, (key, _))| self.0[..at].iter().any(|(earlier, _)| earlier == key))
    }

    /// m, n and k, if all three can be read.
    pub fn sizes(&self) -> Option<[usize; 3]> {
        let [m, n, k] = self.counts([&["m", "sizem"], &["n", "sizen"], &["k", "sizek"]]).ok()?;
        Some([m?, n?, k?])
    }

    /// Three counts, each of which may be left out.
    pub fn counts(&self, names: [&[&str]; 3]) -> Result<[Option<usize>; 3], RecordError> {
        let [a, b, c] = names.map(|names| self.optional(names, count));
        Ok([a?, b?, c?])
    }
}

pub fn value<T>(name: &str, text: &str, read: fn(&str) -> Option<T>) -> Result<T, RecordError> {
    read(text).ok_or_else(|| RecordError::Value { name: name.into(), text: text.into() })
}

pub fn count(text: &str) -> Option<usize> {
    text.parse().ok()
}

/// Sizes written as `2x3x4`.
pub fn dimensions(text: &str) -> Option<Vec<usize>> {
    text.trim().split('x').map(count).collect()
}

/// As PyTorch and people name a type: `torch.bfloat16`, `float8_e4m3fn`, `fp16`.
pub fn torch_type(text: &str) -> Option<ElementType> {
    let name = text.trim().to_ascii_lowercase();
    Some(match name.trim_start_matches("torch.").trim_start_matches("float8_") {
        "e4m3fn" => ElementType::E4m3,
        "complex64" => ElementType::Cf32,
        "complex128" => ElementType::Cf64,
        other => ElementType::lookup(other)?,
    })
}

/// `N`, `t`, `OP_T` or `CUBLAS_OP_T(1)`.
pub fn transpose(text: &str) -> Option<Transpose> {
    match constant(text, &["CUBLAS_", "OP_"]) {
        "N" | "n" => Some(Transpose::N),
        "T" | "t" => Some(Transpose::T),
        "C" | "c" => Some(Transpose::C),
        _ => None,
    }
}

/// `None` for what is no number, as when the scalar was on the device.
pub fn factor(re: &str, im: Option<&str>) -> Option<FiniteScalar> {
    let pair = re.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')?.split_once(','));
    let (re, im) = pair.unwrap_or((re, im.unwrap_or("0")));
    FiniteScalar::new(Scalar { re: re.parse().ok()?, im: im.parse().ok()? })
}

/// An enum's name without its prefixes, and without the number that may follow it in brackets.
fn constant<'a>(text: &'a str, prefixes: &[&str]) -> &'a str {
    let name = text.split_once('(').map_or(text, |(name, _)| name);
    prefixes.iter().fold(name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name))
}

/// CUDA's names, which HIP's trace uses too.
pub fn cuda_type(text: &str) -> Option<ElementType> {
    use ElementType::*;
    Some(match constant(text, &["CUDA_", "HIP_"]) {
        "R_64F" => F64,
        "R_32F" => F32,
        "R_16F" => F16,
        "R_16BF" => Bf16,
        "C_32F" => Cf32,
        "C_64F" => Cf64,
        "R_8I" => I8,
        "R_8U" => U8,
        "R_32I" => I32,
        "R_8F_E4M3" => E4m3,
        "R_8F_E5M2" => E5m2,
        "R_6F_E2M3" => E2m3,
        "R_6F_E3M2" => E3m2,
        "R_4F_E2M1" => E2m1,
        "R_8F_E4M3_FNUZ" => E4m3Fnuz,
        "R_8F_E5M2_FNUZ" => E5m2Fnuz,
        _ => return None,
    })
}

/// Before CUDA 11 a compute type was an element type. Emulation promises the precision that it emulates.
pub fn cuda_compute(text: &str) -> Option<Compute> {
    let name = constant(text, &["CUBLAS_", "COMPUTE_", "CUDA_", "R_", "C_"]).trim_end_matches("_PEDANTIC");
    Some(match name.split_once("_EMULATED").map_or(name, |(emulated, _)| emulated) {
        "64F" => Compute::F64,
        "32F" => Compute::F32,
        "16F" => Compute::F16,
        "32I" => Compute::I32,
        "32F_FAST_TF32" | "32XF" => Compute::Tf32,
        "32F_FAST_16F" | "32F_16F" => Compute::FastF16,
        "32F_FAST_16BF" | "32F_16BF" => Compute::FastBf16,
        _ => return None,
    })
}

/// The letter that begins a BLAS routine's name.
pub fn blas_type(letter: &str) -> Option<(ElementType, Compute)> {
    Some(match letter {
        "S" | "s" => (ElementType::F32, Compute::F32),
        "D" | "d" => (ElementType::F64, Compute::F64),
        "C" | "c" => (ElementType::Cf32, Compute::F32),
        "Z" | "z" => (ElementType::Cf64, Compute::F64),
        "H" | "h" => (ElementType::F16, Compute::F16),
        _ => return None,
    })
}

/// A mode that narrows f32 inputs means plain f32 compute for any others.
pub fn compute_for(input: ElementType, compute: Compute) -> Compute {
    match compute {
        Compute::Tf32 | Compute::FastF16 | Compute::FastBf16 if input.real() != ElementType::F32 => Compute::F32,
        _ => compute,
    }
}

pub fn epilogue(bias: bool, relu: bool, gelu: bool) -> Epilogue {
    match (bias, relu, gelu) {
        (false, true, _) => Epilogue::Relu,
        (true, true, _) => Epilogue::BiasRelu,
        (false, _, true) => Epilogue::Gelu,
        (true, _, true) => Epilogue::BiasGelu,
        (true, ..) => Epilogue::Bias,
        (false, ..) => Epilogue::None,
    }
}
