//! The types of one product: its operands', and the arithmetic that it asks for.

use super::{ElementType, Format, Named, UnknownName, named_enum, normalise};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use std::fmt;
use std::str::FromStr;

named_enum! {
    /// The least precision that products and sums may have.
    pub enum Compute("compute mode") {
        F64 = "f64" | "fp64" | "double" | "float64",
        F32 = "f32" | "fp32" | "float" | "single" | "float32",
        F16 = "f16" | "fp16" | "half" | "float16",
        I32 = "i32" | "int32",
        Tf32 = "tf32" | "fast-tf32",
        FastF16 = "fast-f16",
        FastBf16 = "fast-bf16",
    }
}

named_enum! {
    /// What a case permits or forbids beyond its compute mode.
    #[derive(Default)]
    pub enum Math("math mode") {
        #[default]
        Default = "default",
        /// Permits matrix units, and with them f16 inputs in place of f32.
        TensorOp = "tensor-op" | "tensorop",
        /// Prefers the entry points that use three real products for a complex one.
        ThreeM = "3m",
        /// Forbids 3M and every emulation.
        Pedantic = "pedantic",
        /// Forbids keeping partial sums in the output type.
        FullReduction = "full-reduction",
        /// Permits FP8 sums to stay in the matrix unit's short accumulator.
        FastAccumulation = "fast-accumulation" | "fast-accum",
        /// Asks for f64 to be emulated on integer matrix units, with no loss of accuracy.
        Emulated = "emulated",
    }
}

/// Why some text, or some combination of types, is no signature.
#[derive(Debug, thiserror::Error)]
pub enum TypeError {
    #[error(transparent)]
    Unknown(#[from] UnknownName),
    #[error("`{0}` is ambiguous: write {1}")]
    Ambiguous(String, &'static str),
    #[error("{} and {} cannot be the inputs of one product", .0.a, .0.b)]
    Inputs(Signature),
    #[error("a product of {} inputs cannot have {} output", .0.wider_input(), .0.c)]
    Output(Signature),
    #[error("{} inputs with {} output cannot use {} compute", .0.wider_input(), .0.c, .0.compute)]
    Compute(Signature),
}

/// Written `A[xB][-to-C][@COMPUTE]`, leaving out what is usual: `f32`, `f16-to-f32`, `f32@tf32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signature {
    pub a: ElementType,
    pub b: ElementType,
    /// The type of the output, and of C unless it is FP8.
    pub c: ElementType,
    pub compute: Compute,
}

impl Signature {
    /// Fills in what is usual for the inputs.
    pub fn new(a: ElementType, b: Option<ElementType>, c: Option<ElementType>, compute: Option<Compute>) -> Self {
        let b = b.unwrap_or(a);
        let c = c.unwrap_or(usual_output(a, b));
        Self { a, b, c, compute: compute.unwrap_or(usual_compute(c)) }
    }

    /// The real multiply-adds in each term of a dot product.
    pub fn multiply_adds(self) -> f64 {
        if self.is_complex() { 4.0 } else { 1.0 }
    }

    /// The compute mode, if it is not the usual one for the output.
    pub fn unusual_compute(self) -> Option<Compute> {
        Some(self.compute).filter(|compute| *compute != usual_compute(self.c))
    }

    /// Says why no product can have these types.
    pub fn validate(self) -> Result<(), TypeError> {
        use ElementType::{Bf16, E8m0, F16, F32, F64, I32};
        let (Self { a, b, c, compute }, wide) = (self, self.wider_input());
        let is_real_float = |element| matches!(element, F32 | F16 | Bf16);
        let pairs = match (wide.bits(), a.bits().min(b.bits())) {
            _ if [a, b].iter().any(|input| matches!(input, I32 | E8m0)) => false,
            (8, 8) => a.is_integer() == b.is_integer(),
            (..=8, _) => true,
            (_, ..=8) => is_real_float(wide),
            _ => a == b,
        };
        let gives = match wide.bits() {
            _ if a.is_integer() && b.is_integer() => c == I32 || is_real_float(c),
            ..=8 => is_real_float(c) || c.is_fp8(),
            bits => c == wide || (bits, c) == (16, F32),
        };
        let computes = match compute {
            Compute::F64 => a.real() == F64,
            Compute::F32 => a.real() != F64 && c != I32,
            Compute::F16 => (a, b) == (F16, F16),
            Compute::I32 => c == I32,
            Compute::Tf32 | Compute::FastF16 | Compute::FastBf16 => wide.real() == F32,
        };
        if !pairs {
            Err(TypeError::Inputs(self))
        } else if !gives {
            Err(TypeError::Output(self))
        } else if !computes {
            Err(TypeError::Compute(self))
        } else {
            Ok(())
        }
    }

    pub fn is_complex(self) -> bool {
        self.c.is_complex()
    }

    pub fn wider_input(self) -> ElementType {
        if self.b.bits() > self.a.bits() { self.b } else { self.a }
    }

    /// Whether only quantised models use these types.
    pub fn is_quantised(self) -> bool {
        let Self { a, b, c, .. } = self;
        a.bits() != b.bits() || a.is_sub_byte() || (a.is_integer() && c.bits() == 16)
    }

    /// Whether it suits the matrix units for FP8 and narrower floats.
    pub fn has_narrow_floats(self) -> bool {
        self.wider_input().bits() <= 8 && !(self.a.is_integer() && self.b.is_integer())
    }

    /// The type of C, and of any partial sums that are kept beside the output.
    pub fn addend(self) -> ElementType {
        if self.c.is_fp8() { ElementType::Bf16 } else { self.c }
    }

    /// The format into which a narrow input may be dequantised, scale and all, to meet a 16-bit one.
    pub fn dequantised_input(self) -> Option<Format> {
        self.wider_input().format().filter(|_| self.wider_input().bits() == 16 && self.a != self.b)
    }

    /// The format of sums; `None` for integer sums.
    pub fn accumulator(self) -> Option<Format> {
        self.scalar().format()
    }

    /// The type of alpha and beta.
    pub fn scalar(self) -> ElementType {
        match (self.compute, self.is_complex()) {
            (Compute::F64, false) => ElementType::F64,
            (Compute::F64, true) => ElementType::Cf64,
            (Compute::F16, _) => ElementType::F16,
            (Compute::I32, _) => ElementType::I32,
            (_, false) => ElementType::F32,
            (_, true) => ElementType::Cf32,
        }
    }

    /// The type of an epilogue's bias.
    pub fn bias(self) -> ElementType {
        if self.has_narrow_floats() && self.c == ElementType::F32 { ElementType::Bf16 } else { self.addend() }
    }

    /// The narrower format into which the library may round f32 inputs, if it may.
    pub fn reduced_input(self, math: Math) -> Option<Format> {
        match self.compute {
            Compute::FastBf16 => Some(Format::BF16),
            Compute::FastF16 => Some(Format::F16),
            _ if math == Math::TensorOp && self.wider_input().real() == ElementType::F32 => Some(Format::F16),
            Compute::Tf32 => Some(Format::TF32),
            Compute::F64 | Compute::F32 | Compute::F16 | Compute::I32 => None,
        }
    }

    /// The signature of the same product with A and B exchanged.
    pub fn swapped(self) -> Self {
        Self { a: self.b, b: self.a, ..self }
    }
}

fn usual_output(a: ElementType, b: ElementType) -> ElementType {
    match if b.bits() > a.bits() { b } else { a } {
        _ if a.is_integer() && b.is_integer() => ElementType::I32,
        wide if wide.bits() <= 8 => ElementType::F32,
        wide => wide,
    }
}

fn usual_compute(output: ElementType) -> Compute {
    match output.real() {
        ElementType::F64 => Compute::F64,
        integer if integer.is_integer() => Compute::I32,
        _ => Compute::F32,
    }
}

impl ElementType {
    /// Like [`Named::parse`], but explains the names that mean different things to different people.
    pub fn from_name(text: &str) -> Result<Self, TypeError> {
        match normalise(text).as_str() {
            "c32" | "c64" | "complex64" | "complex32" => {
                Err(TypeError::Ambiguous(text.into(), "cf32 for two f32, or cf64 for two f64"))
            }
            "fp6" | "f6" | "float6" => Err(TypeError::Ambiguous(text.into(), "e2m3 or e3m2")),
            "mxfp4" => Err(TypeError::Ambiguous(text.into(), "the type e2m1, and `scaling: 1x32`")),
            "nvfp4" => Err(TypeError::Ambiguous(text.into(), "the type e2m1, and `scaling: 1x16`")),
            "mxfp8" => Err(TypeError::Ambiguous(text.into(), "the type e4m3 or e5m2, and `scaling: 1x32`")),
            "fp8" | "f8" | "float8" => Err(TypeError::Ambiguous(text.into(), "e4m3 or e5m2")),
            _ => Ok(Self::parse(text)?),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.a.name())?;
        if self.b != self.a {
            write!(f, "x{}", self.b)?;
        }
        if self.c != usual_output(self.a, self.b) {
            write!(f, "-to-{}", self.c)?;
        }
        self.unusual_compute().map_or(Ok(()), |compute| write!(f, "@{compute}"))
    }
}

impl FromStr for Signature {
    type Err = TypeError;

    fn from_str(text: &str) -> Result<Self, TypeError> {
        fn split<'a>(text: &'a str, mark: &str) -> (&'a str, Option<&'a str>) {
            text.split_once(mark).map_or((text, None), |(head, tail)| (head, Some(tail)))
        }
        let text = normalise(text);
        if text == "tf32" {
            return "f32@tf32".parse();
        }
        let (types, compute) = split(&text, "@");
        let (inputs, c) = split(types, "-to-");
        let (a, b) =
            if inputs.contains("complex") || inputs.starts_with("mx") { (inputs, None) } else { split(inputs, "x") };
        let signature = Self::new(
            ElementType::from_name(a)?,
            b.map(ElementType::from_name).transpose()?,
            c.map(ElementType::from_name).transpose()?,
            compute.map(Compute::parse).transpose()?,
        );
        signature.validate().map(|()| signature)
    }
}

impl schemars::JsonSchema for Signature {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Signature".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "description": "A[xB][-to-C][@COMPUTE], such as f16-to-f32"})
    }
}

impl Serialize for Signature {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() {
            out.collect_str(self)
        } else {
            (self.a, self.b, self.c, self.compute).serialize(out)
        }
    }
}

impl<'de> Deserialize<'de> for Signature {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        if input.is_human_readable() {
            return String::deserialize(input)?.parse().map_err(Error::custom);
        }
        let (a, b, c, compute) = Deserialize::deserialize(input)?;
        Ok(Self { a, b, c, compute })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_canonical() {
        for (written, label) in [
            ("FP16", "f16"),
            ("half-to-float", "f16-to-f32"),
            ("f32-to-f32@f32", "f32"),
            ("tf32", "f32@tf32"),
            ("int8xuint8", "i8xu8"),
            ("complex128", "cf64"),
            ("e4m3xe5m2-to-bf16", "e4m3xe5m2-to-bf16"),
            ("fp4-to-f32", "e2m1"),
            ("int4xbf16-to-bf16", "i4xbf16"),
            ("i8xu4-to-i32", "i8xu4"),
            ("e4m3-to-e5m2", "e4m3-to-e5m2"),
        ] {
            assert_eq!(written.parse::<Signature>().unwrap().to_string(), label);
        }
    }

    #[test]
    fn senseless_and_ambiguous_types_are_refused() {
        for (written, cause) in [
            ("c64", "ambiguous"),
            ("f32xf64", "inputs of one product"),
            ("mxfp4", "scaling: 1x32"),
            ("e8m0", "inputs of one product"),
            ("f64xi4", "inputs of one product"),
            ("f16xbf16", "inputs of one product"),
            ("e2m1-to-e2m1", "cannot have e2m1 output"),
            ("i4xbf16-to-f16", "of bf16 inputs cannot have f16 output"),
            ("f32-to-cf32", "cannot have cf32 output"),
            ("f64@tf32", "cannot use tf32 compute"),
        ] {
            assert!(written.parse::<Signature>().unwrap_err().to_string().contains(cause), "{written}");
        }
    }
}
