//! One logged call, in no vendor's terms, and the keys of the case that makes it again.

use crate::gemm::{
    Block, Blocks, Compute, Configuration, ElementType, Epilogue, Layout, Math, Named, Scalar, Signature, Transpose,
};
use crate::suite::Description;
use serde_json::Value;
use smallvec::{SmallVec, smallvec};

/// Kernels are chosen by whether an operand is aligned to this many bytes, and if not then to how many.
const FULL_ALIGNMENT: u64 = 16;

/// A finite scalar, held as bits so that it can be hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FiniteScalar([u64; 2]);

impl FiniteScalar {
    pub const ZERO: Self = Self([0; 2]);
    pub const ONE: Self = Self([1_f64.to_bits(), 0]);

    pub fn new(value: Scalar) -> Option<Self> {
        // Adding zero drops a zero's sign.
        value.is_finite().then(|| Self([value.re + 0.0, value.im + 0.0].map(f64::to_bits)))
    }

    pub fn value(self) -> Scalar {
        Scalar { re: f64::from_bits(self.0[0]), im: f64::from_bits(self.0[1]) }
    }
}

/// How much a log says about alpha or beta, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ScalarDetail {
    Value,
    /// Only that it is not 0, 1 or -1.
    Class,
    Nothing,
}

/// What steers a library's choice of kernel, and leaves the product as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tuning {
    pub workspace: Option<usize>,
    pub sms: Option<usize>,
    pub algorithm: Option<Configuration>,
}

impl Tuning {
    /// A case can have at most 4 GiB, which is more than any algorithm asks for.
    pub fn set_workspace(&mut self, bytes: Option<usize>) {
        self.workspace = bytes.map(|bytes| bytes.min(1 << 32));
    }

    /// 0 stands for all of them, as does a number beyond any device's.
    pub fn set_sms(&mut self, sms: Option<usize>) {
        self.sms = sms.filter(|sms| (1..=1024).contains(sms));
    }
}

/// `count` products of one shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub trans: [Transpose; 2],
    /// m, n and k.
    pub sizes: [usize; 3],
    /// Of A, B and C; tight where unknown.
    pub ld: [Option<usize>; 3],
    pub count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Batch {
    /// The strides of A, B and C; tight where unknown.
    Strided([Option<usize>; 3]),
    Pointers,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LoggedCall {
    pub signature: Signature,
    pub math: Math,
    pub layouts: [Layout; 3],
    /// More than one make a grouped call.
    pub shapes: SmallVec<[Shape; 1]>,
    /// It means nothing for a single product, or for groups.
    pub batch: Batch,
    pub alpha: FiniteScalar,
    pub beta: FiniteScalar,
    /// Of alpha and of beta.
    pub known: [ScalarDetail; 2],
    pub epilogue: Epilogue,
    /// Of A and of B. One scale for a whole input is [`Block::TENSOR`].
    pub blocks: Blocks,
    pub has_scale_c: bool,
    pub has_scale_d: bool,
    pub amax: bool,
    pub aux: bool,
    pub out_of_place: bool,
    pub ldd: Option<usize>,
    /// The least offset, in elements, that leaves A, B and C aligned as badly as they were.
    pub offsets: [u8; 3],
    pub tuning: Tuning,
}

impl LoggedCall {
    pub fn new(signature: Signature, shape: Shape) -> Self {
        Self {
            signature,
            math: Math::Default,
            layouts: [Layout::Col; 3],
            shapes: smallvec![shape],
            batch: Batch::Strided([None; 3]),
            alpha: FiniteScalar::ONE,
            beta: FiniteScalar::ZERO,
            known: [ScalarDetail::Nothing; 2],
            epilogue: Epilogue::None,
            blocks: Blocks::default(),
            has_scale_c: false,
            has_scale_d: false,
            amax: false,
            aux: false,
            out_of_place: false,
            ldd: None,
            offsets: [0; 3],
            tuning: Tuning::default(),
        }
    }

    /// A scalar that is not logged stays at 1 for alpha and 0 for beta.
    pub fn set_scalars(&mut self, alpha: Option<FiniteScalar>, beta: Option<FiniteScalar>) {
        (self.alpha, self.beta) = (alpha.unwrap_or(FiniteScalar::ONE), beta.unwrap_or(FiniteScalar::ZERO));
        self.known =
            [alpha, beta].map(|factor| if factor.is_some() { ScalarDetail::Value } else { ScalarDetail::Nothing });
    }

    /// Takes the addresses of A, B and C, as logged.
    pub fn align_like(&mut self, pointers: [Option<&str>; 3]) {
        let Signature { a, b, c, .. } = self.signature;
        for ((offset, pointer), element) in self.offsets.iter_mut().zip(pointers).zip([a, b, c]) {
            let last_digit = pointer.and_then(|text| text.trim_end_matches(')').chars().last()?.to_digit(16));
            let alignment = 1 << (u64::from(last_digit.unwrap_or(0)) | FULL_ALIGNMENT).trailing_zeros();
            *offset = (alignment % FULL_ALIGNMENT * 8 / element.bits() as u64) as u8;
        }
    }

    /// A math mode belongs to a handle, and so is logged with products that it has no bearing on.
    pub fn allow_tf32(&mut self) {
        if self.signature.a.real() == ElementType::F32 && self.signature.compute == Compute::F32 {
            self.signature.compute = Compute::Tf32;
        }
    }

    fn has_blocks(&self) -> bool {
        self.blocks.0.iter().flatten().any(|block| *block != Block::TENSOR)
    }

    /// Whether it has only per-tensor scales, for which its case must make up values.
    pub fn has_only_tensor_scales(&self) -> bool {
        self.blocks != Blocks::default() && !self.has_blocks()
    }

    pub fn keys(&self) -> Description {
        let mut keys = Description::new();
        let Signature { a, b, c, compute } = self.signature;
        let [layout_a, layout_b, layout_c] = self.layouts.map(Named::name);
        let words = [
            ("type_a", a.name()),
            ("type_b", b.name()),
            ("type_c", c.name()),
            ("compute", compute.name()),
            ("math", self.math.name()),
            ("layout_a", layout_a),
            ("layout_b", layout_b),
            ("layout_c", layout_c),
            ("epilogue", self.epilogue.name()),
            ("output", if self.out_of_place || c.is_fp8() { "auto" } else { "in-place" }),
        ];
        keys.extend(words.map(|(key, word)| (key.into(), word.into())));
        add(&mut keys, ["alpha", "beta"], [self.alpha, self.beta].map(|factor| Some(factor.value().to_string())));
        add(&mut keys, ["offset_a", "offset_b", "offset_c"], self.offsets.map(|each| (each > 0).then_some(each)));
        // Powers of two keep exact data exact, and unequal ones show a scale that is dropped or used twice.
        let [a, b] = self.blocks.0.map(|block| block.is_some() && !self.has_blocks());
        let d = self.has_scale_d && c.is_fp8();
        add(&mut keys, ["scale_a", "scale_b", "scale_d"], [a.then_some(2.0), b.then_some(0.25), d.then_some(0.125)]);
        add(&mut keys, ["scale_c"], [self.has_scale_c.then_some(0.5)]);
        add(&mut keys, ["scaling"], [self.has_blocks().then(|| self.blocks.to_string())]);
        add(&mut keys, ["amax", "aux"], [self.amax, self.aux].map(|is_on| is_on.then_some(true)));
        add(&mut keys, ["ldd"], [self.ldd]);
        match (&self.shapes[..], self.batch) {
            ([shape], batch) => {
                keys.extend(shape.keys());
                match batch {
                    _ if shape.count == 1 => {}
                    Batch::Strided(strides) => add(&mut keys, ["stride_a", "stride_b", "stride_c"], strides),
                    Batch::Pointers => add(&mut keys, ["batching"], [Some("pointers")]),
                }
            }
            (shapes, _) => add(&mut keys, ["groups"], [Some(shapes.iter().map(Shape::keys).collect::<Vec<_>>())]),
        }
        keys
    }
}

impl Shape {
    fn keys(&self) -> Description {
        let mut keys = Description::new();
        add(&mut keys, ["transa", "transb"], self.trans.map(|each| Some(each.name())));
        add(&mut keys, ["m", "n", "k"], self.sizes.map(Some));
        // An empty matrix is logged with a leading dimension of 0.
        add(&mut keys, ["lda", "ldb", "ldc"], self.ld.map(|ld| ld.filter(|ld| *ld > 0)));
        add(&mut keys, ["batch"], [(self.count != 1).then_some(self.count)]);
        keys
    }
}

fn add<const N: usize>(keys: &mut Description, names: [&str; N], values: [Option<impl Into<Value>>; N]) {
    keys.extend(names.into_iter().zip(values).filter_map(|(name, value)| Some((name.into(), value?.into()))));
}
