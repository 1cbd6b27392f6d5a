//! A product of tensors that are given by sizes and strides, as frameworks describe them.

use super::error::RecordError;
use super::{LogFormat, ParsedCall};
use crate::gemm::{Layout, Signature, Transpose};
use crate::tools::import::call::{Batch, LoggedCall, Shape};

/// Its last two dimensions are a matrix, and any before them are the batch.
#[derive(Clone)]
pub struct StridedTensor {
    pub sizes: Vec<usize>,
    pub strides: Vec<usize>,
}

impl StridedTensor {
    /// `order` lists the dimensions from the outermost to the innermost.
    pub fn dense(sizes: Vec<usize>, order: impl DoubleEndedIterator<Item = usize>) -> Self {
        let (mut strides, mut stride) = (vec![0; sizes.len()], 1_usize);
        for dimension in order.rev() {
            strides[dimension] = stride;
            stride = stride.saturating_mul(sizes[dimension].max(1));
        }
        Self { sizes, strides }
    }

    pub fn row_major(sizes: Vec<usize>) -> Self {
        let order = 0..sizes.len();
        Self::dense(sizes, order)
    }

    /// Of a matrix.
    pub fn transposed(mut self) -> Self {
        self.sizes.reverse();
        self.strides.reverse();
        self
    }

    /// Whether its rows or its columns are contiguous, and the leading dimension.
    fn storage(&self) -> Option<(Transpose, Option<usize>)> {
        let (&[rows, columns], &[down, along]) = (self.sizes.last_chunk()?, self.strides.last_chunk()?);
        let ld = |ld, least| Some(ld).filter(|ld| *ld >= least);
        match (down, along) {
            (_, 1) if down >= columns => Some((Transpose::N, Some(down))),
            (1, _) if along >= rows || columns == 1 => Some((Transpose::T, ld(along, rows))),
            _ if (along == 1 && rows == 1) || columns == 1 => Some((Transpose::N, ld(down, columns))),
            _ => None,
        }
    }

    /// The constant stride between the matrices of a batch of these sizes, if there is one.
    fn batch_stride(&self, batch: &[usize]) -> Option<usize> {
        let stride = |at: usize| if self.sizes[at] == 1 { 0 } else { self.strides[at] };
        let used: Vec<_> = (0..batch.len()).filter(|at| batch[*at] > 1).collect();
        let is_even = used.windows(2).all(|pair| stride(pair[0]) == stride(pair[1]).saturating_mul(batch[pair[1]]));
        is_even.then(|| used.last().map_or(0, |at| stride(*at)))
    }
}

/// The sizes of the product of tensors of these sizes.
pub fn output_sizes(a: &[usize], b: &[usize]) -> Result<Vec<usize>, RecordError> {
    match (a.split_last_chunk(), b.split_last_chunk()) {
        (Some((left, &[m, k])), Some((right, &[depth, n]))) if k == depth && left.len() == right.len() => {
            Ok(left.iter().zip(right).map(|(left, right)| *left.max(right)).chain([m, n]).collect())
        }
        _ => Err(RecordError::Malformed("the shapes of the inputs do not fit together")),
    }
}

/// The row-major call that multiplies the first two tensors into the third, whose sizes are [`output_sizes`].
pub fn product(
    format: LogFormat,
    signature: Signature,
    tensors: [StridedTensor; 3],
) -> Result<ParsedCall, RecordError> {
    let (Some((batch, &[m, n])), Some(&k)) = (tensors[2].sizes.split_last_chunk(), tensors[0].sizes.last()) else {
        return Err(RecordError::Malformed("the output is not a matrix"));
    };
    if tensors.iter().any(|tensor| tensor.strides.len() != batch.len() + 2) {
        return Err(RecordError::Malformed("the strides do not fit the sizes"));
    }
    let storage = tensors.each_ref().map(StridedTensor::storage);
    let [(transa, lda), (transb, ldb), (transc, ldc)] = storage.map(Option::unwrap_or_default);
    let count = batch.iter().fold(1_usize, |count, size| count.saturating_mul(*size));
    let mut call =
        LoggedCall::new(signature, Shape { trans: [transa, transb], sizes: [m, n, k], ld: [lda, ldb, ldc], count });
    call.layouts = [Layout::Row, Layout::Row, if transc == Transpose::N { Layout::Row } else { Layout::Col }];
    let strides = tensors.each_ref().map(|tensor| tensor.batch_stride(batch));
    call.batch = Batch::Strided(strides);
    let mut found = ParsedCall::new(format, call);
    found.assume([
        (storage.contains(&None), "a matrix with neither contiguous rows nor contiguous columns is taken as tight"),
        (strides.contains(&None), "a batch whose matrices have no constant stride is taken as tight"),
    ]);
    Ok(found)
}
