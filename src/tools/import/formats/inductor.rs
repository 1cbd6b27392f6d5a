//! What `torch.compile` prints when it autotunes: `AUTOTUNE mm(72x40, 40x160)`, then the strides and the types.

use super::error::RecordError;
use super::fields::{count, dimensions, torch_type, value};
use super::strided::{StridedTensor, output_sizes, product};
use super::{LogFormat, ParsedCall, assumed};
use crate::gemm::{Block, Blocks, ElementType, Epilogue, Signature};
use crate::tools::import::call::{FiniteScalar, ScalarDetail};

pub struct Autotune {
    pub began: u64,
    operator: String,
    sizes: String,
    strides: Option<String>,
    types: Option<String>,
    /// Whether another's first line came just before its own, so that the lines to follow may be that one's.
    pub is_mixed: bool,
}

impl Autotune {
    /// `None` unless the operator is a matrix product.
    pub fn begin(record: &str, number: u64) -> Option<Self> {
        let (operator, rest) = record.strip_prefix("AUTOTUNE")?.trim_start().split_once('(')?;
        let sizes = rest.split_once(')').map_or("", |(sizes, _)| sizes).into();
        let is_product = (operator.contains("mm") || operator.contains("linear")) && !operator.contains(' ');
        is_product.then(|| Self {
            began: number,
            operator: operator.into(),
            sizes,
            strides: None,
            types: None,
            is_mixed: false,
        })
    }

    /// Whether the line belongs to it.
    pub fn add(&mut self, line: &str) -> bool {
        for (label, field) in [("strides:", &mut self.strides), ("dtypes:", &mut self.types)] {
            if let (Some((_, text)), None) = (line.split_once(label), &field) {
                *field = Some(text.into());
                return true;
            }
        }
        line.trim().is_empty()
    }

    pub fn is_whole(&self) -> bool {
        self.types.is_some()
    }

    pub fn read(self) -> Result<ParsedCall, RecordError> {
        let first = match &*self.operator {
            "mm" | "bmm" | "int_mm" | "scaled_mm" => 0,
            "addmm" | "baddbmm" => 1,
            _ => return Err(RecordError::Function(self.operator)),
        };
        let Some((strides, types)) = self.strides.zip(self.types).filter(|_| !self.is_mixed) else {
            return Err(RecordError::Malformed(
                "the AUTOTUNE line is not followed by its own `strides` and `dtypes`, which older PyTorch does not print",
            ));
        };
        let sizes: Vec<_> = self.sizes.split(',').map(str::trim).collect();
        let (strides, types): (Vec<_>, Vec<_>) = (strides.split('[').skip(1).collect(), types.split(',').collect());
        if sizes.len() < first + 2 || strides.len() != sizes.len() || types.len() != sizes.len() {
            return Err(RecordError::Malformed("the sizes, strides and types are not of the same tensors"));
        }
        let list = |text: &str| text.split(']').next()?.split(',').map(|each| count(each.trim())).collect();
        let tensor = |at: usize| -> Result<_, RecordError> {
            Ok(StridedTensor {
                sizes: value("sizes", sizes[at], dimensions)?,
                strides: value("strides", strides[at], list)?,
            })
        };
        let element = |at: usize| value("dtype", types[at].trim(), torch_type);
        let (a, b, is_scaled) = (tensor(first)?, tensor(first + 1)?, self.operator == "scaled_mm");
        let output = StridedTensor::row_major(output_sizes(&a.sizes, &b.sizes)?);
        let signature =
            Signature::new(element(first)?, Some(element(first + 1)?), is_scaled.then_some(ElementType::Bf16), None);
        let scale = |at: usize, row: &[usize]| match sizes.get(at).and_then(|sizes| dimensions(sizes)) {
            Some(sizes) if sizes.iter().any(|size| *size != 1) => (sizes == row).then_some(Block::ROW),
            _ => Some(Block::TENSOR),
        };
        let scales = [scale(2, &[output.sizes[0], 1]), scale(3, &[1, output.sizes[1]])];
        let mut found = product(LogFormat::Inductor, signature, [a, b, output])?;
        let call = &mut found.call;
        call.set_scalars(Some(FiniteScalar::ONE), Some(FiniteScalar::ZERO));
        if first == 1 {
            let added = tensor(0)?;
            let mut outer = added.sizes.iter().zip(&added.strides).rev().skip(1);
            call.set_scalars(None, None);
            match outer.all(|(size, stride)| *size == 1 || *stride == 0) && self.operator == "addmm" {
                true => (call.epilogue, call.known[1]) = (Epilogue::Bias, ScalarDetail::Value),
                false => call.beta = FiniteScalar::ONE,
            }
        }
        if is_scaled {
            call.blocks = Blocks(scales.map(|scale| scale.or(Some(Block::TENSOR))));
            call.epilogue = if sizes.len() > 4 { Epilogue::Bias } else { Epilogue::None };
        }
        let has_only_tensor_scales = call.has_only_tensor_scales();
        found.count = None;
        found.assume([
            (first == 1, "Inductor does not print the scalars of addmm and baddbmm: taken as 1"),
            (signature.a == ElementType::F32, "Inductor does not print whether TF32 is allowed: taken as not"),
            (is_scaled, "Inductor does not print the output type of scaled_mm: taken as bf16"),
            (has_only_tensor_scales, assumed::SCALES),
            (is_scaled && scales.contains(&None), assumed::WIDE_SCALES),
        ]);
        Ok(found)
    }
}
