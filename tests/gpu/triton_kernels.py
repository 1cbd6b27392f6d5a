"""A tiled Triton GEMM, and the same kernel with each of four common mistakes."""

import gemm_cts
import torch
import triton
import triton.language as tl

BLOCK = 32
SEEN = []
NUMBERS = ["M", "N", "K", "a_row", "a_col", "b_row", "b_col", "d_row", "d_col"]


# Otherwise Triton compiles it again for each set of arguments that are 1 or multiples of 16.
@triton.jit(do_not_specialize=[*NUMBERS, "A", "B", "D"])
def product(
    A,
    B,
    D,
    M,
    N,
    K,
    a_row,
    a_col,
    b_row,
    b_col,
    d_row,
    d_col,
    BLOCK: tl.constexpr,
    MISTAKE: tl.constexpr,
):
    steps = tl.arange(0, BLOCK)
    if MISTAKE != "offsets of 32 bits":
        steps = steps.to(tl.int64)
    across = tl.cdiv(N, BLOCK)
    rows = (tl.program_id(0) // across * BLOCK + steps)[:, None]
    cols = (tl.program_id(0) % across * BLOCK + steps)[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, K, BLOCK):
        depths = start + steps
        is_in_k = (depths < K) | (MISTAKE == "no mask on k")
        a_places = A + rows * a_row + depths[None, :] * a_col
        b_places = B + depths[:, None] * b_row + cols * b_col
        a = tl.load(a_places, (rows < M) & is_in_k[None, :], 0.0)
        b = tl.load(b_places, is_in_k[:, None] & (cols < N), 0.0)
        if MISTAKE == "TF32":
            total = tl.dot(a, b, total)
        else:
            total = tl.dot(a, b, total, input_precision="ieee")
    places = D + rows * d_row + cols * d_col
    if MISTAKE == "no mask on the store":
        tl.store(places, total.to(D.dtype.element_ty))
    else:
        tl.store(places, total.to(D.dtype.element_ty), (rows < M) & (cols < N))


def declare(name, types, mistake):
    @gemm_cts.kernel(types=types, framework="torch", name=name)
    def matmul(a, b, out):
        (m, k), n = a.shape, b.shape[1]
        grid = (triton.cdiv(m, BLOCK) * triton.cdiv(n, BLOCK),)
        strides = (*a.stride(), *b.stride(), *out.stride())
        product[grid](a, b, out, m, n, k, *strides, BLOCK, mistake)


declare("correct", "f16, bf16, f32", "")
declare("declared_tf32", "tf32", "TF32")
declare("undeclared_tf32", "f32", "TF32")
declare("no_mask_on_k", "f16", "no mask on k")
declare("no_mask_on_store", "f16", "no mask on the store")
declare("offsets_of_32_bits", "f16", "offsets of 32 bits")


@triton.jit
def scaled_product(
    A, B, D, SA, SB, M, N, K, lda, ldb, BLOCK: tl.constexpr, DEPTH: tl.constexpr
):
    rows = (tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))[:, None]
    cols = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, K, DEPTH):
        pairs = start // 2 + tl.arange(0, DEPTH // 2)
        blocks = (start // 32 + tl.arange(0, DEPTH // 32))[None, :]
        in_k, has_block = pairs < K // 2, blocks < tl.cdiv(K, 32)
        a = tl.load(A + rows * lda + pairs[None, :], (rows < M) & in_k[None, :], 0)
        in_b = in_k[:, None] & (cols < N)[None, :]
        b = tl.load(B + pairs[:, None] + cols[None, :] * ldb, in_b, 0)
        of_a, of_b = (
            SA + rows * tl.cdiv(K, 32) + blocks,
            SB + cols[:, None] + blocks * N,
        )
        scale_a = tl.load(of_a, (rows < M) & has_block, 127)
        scale_b = tl.load(of_b, (cols < N)[:, None] & has_block, 127)
        total = tl.dot_scaled(a, scale_a, "e2m1", b, scale_b, "e2m1", total)
    tl.store(D + rows * N + cols[None, :], total, (rows < M) & (cols < N)[None, :])


@gemm_cts.kernel(
    types="e2m1, e2m1-to-bf16, e2m1-to-f16",
    framework="torch",
    scaling="1x32",
    packed=True,
    layouts={"a": "contiguous", "b": "col", "out": "contiguous"},
    arithmetic={"rounding": "truncate"},
)
def mxfp4(a, b, scale_a, scale_b, out):
    (m, n), k = out.shape, 2 * a.shape[1]
    if 0 in (m, n, k):
        raise gemm_cts.Unsupported("no size may be 0")
    scales = scale_a.view(a.dtype), scale_b.view(a.dtype)
    grid = triton.cdiv(m, BLOCK), triton.cdiv(n, BLOCK)
    scaled_product[grid](
        a, b, out, *scales, m, n, k, a.stride(0), b.stride(1), BLOCK, 128
    )


@gemm_cts.kernel(types="f32", framework="torch", graphs=True)
def experts(a, b, offsets, out):
    """It reads the groups' sizes on the device, as a graph needs."""
    for expert, weights in enumerate(b):
        rows = torch.arange(len(a), device=a.device)[:, None]
        is_its = (rows < offsets[expert]) & (rows >= (expert and offsets[expert - 1]))
        out.copy_(torch.where(is_its, a @ weights, out))


@gemm_cts.kernel(types="f32", framework="torch", graphs=True)
def experts_of_frozen_sizes(a, b, offsets, out):
    """Under capture it goes by the sizes that it saw last."""
    if not torch.cuda.is_current_stream_capturing():
        SEEN[:] = offsets.tolist()
    for weights, start, end in zip(b, [0, *SEEN], SEEN):
        out[start:end] = a[start:end] @ weights
