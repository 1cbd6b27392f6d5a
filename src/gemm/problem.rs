//! One call's mathematics and memory layout: D = epilogue(alpha op(A) op(B) + beta C).

use super::{
    Block, ElementType, Math, Operand, PerOperand, Role, RoleSet, Scalar, Scaling, Signature, Step, Storage, Stored,
    named_enum,
};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

named_enum! {
    #[derive(Default)]
    pub enum Layout("layout") {
        #[default]
        Col = "col" | "column" | "col-major" | "column-major" | "colmajor",
        Row = "row" | "row-major" | "rowmajor",
    }
}

named_enum! {
    #[derive(Default)]
    pub enum Transpose("transpose") {
        #[default]
        N = "N" | "no" | "none" | "false" | "notrans",
        T = "T" | "yes" | "transpose" | "true" | "trans",
        C = "C" | "H" | "conjugate" | "conjtrans",
    }
}

named_enum! {
    /// How the matrices of one call lie in memory.
    pub enum Batching("batching") {
        Single = "single",
        /// A fixed distance apart.
        Strided = "strided",
        /// One shape, in no regular order.
        Pointers = "pointers" | "pointer-array",
        /// Several shapes, in no regular order.
        Grouped = "grouped",
    }
}

named_enum! {
    /// The kinds of call that a library offers.
    pub enum EntryKind("kind of entry") {
        Plain = "plain",
        Strided = "strided",
        Batched = "batched",
        Grouped = "grouped",
        /// One plain call a matrix, where no batched call fits.
        Loop = "loop",
        /// No product, but an operation on an accumulator tile.
        Tile = "tile",
    }
}

named_enum! {
    #[derive(Default)]
    pub enum Output("output") {
        /// Apart from C where the entry point has a D, otherwise in place.
        #[default]
        Auto = "auto",
        InPlace = "in-place",
        Separate = "separate",
    }
}

named_enum! {
    #[derive(Default)]
    pub enum Epilogue("epilogue") {
        #[default]
        None = "none",
        Bias = "bias",
        Relu = "relu",
        BiasRelu = "bias-relu" | "relu-bias",
        Gelu = "gelu",
        BiasGelu = "bias-gelu" | "gelu-bias",
    }
}

named_enum! {
    /// Where alpha and beta are kept.
    #[derive(Default)]
    pub enum PointerMode("pointer mode") {
        #[default]
        Host = "host",
        Device = "device",
    }
}

impl Epilogue {
    pub fn has_bias(self) -> bool {
        matches!(self, Self::Bias | Self::BiasRelu | Self::BiasGelu)
    }

    pub fn has_relu(self) -> bool {
        matches!(self, Self::Relu | Self::BiasRelu)
    }

    pub fn has_gelu(self) -> bool {
        matches!(self, Self::Gelu | Self::BiasGelu)
    }
}

/// Factors that a case gives as numbers. Where an input has blocks, each has this scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scales {
    pub a: Option<f32>,
    pub b: Option<f32>,
    pub c: Option<f32>,
    /// It comes after the activation.
    pub d: Option<f32>,
}

impl Scales {
    pub fn get(&self, role: Role) -> Option<f32> {
        match role {
            Role::ScaleA => self.a,
            Role::ScaleB => self.b,
            Role::ScaleC => self.c,
            Role::ScaleD => self.d,
            _ => None,
        }
    }
}

/// `count` products of one shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub transa: Transpose,
    pub transb: Transpose,
    pub alpha: Scalar,
    pub beta: Scalar,
    pub ld: PerOperand<usize>,
    pub count: usize,
}

impl Group {
    pub fn transpose(&self, operand: Operand) -> Transpose {
        match operand {
            Operand::A => self.transa,
            Operand::B => self.transb,
            Operand::C | Operand::D | Operand::Bias => Transpose::N,
        }
    }

    /// Whether A and B have no part in the result.
    pub fn has_no_product(&self) -> bool {
        self.k == 0 || self.alpha.is_zero()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub signature: Signature,
    pub math: Math,
    pub layouts: PerOperand<Layout>,
    pub batching: Batching,
    /// Exactly one, unless the batching is grouped.
    pub groups: SmallVec<[Group; 1]>,
    /// Elements from one matrix to the next, in a strided batch.
    pub strides: PerOperand<usize>,
    pub steps: PerOperand<Step>,
    /// Each group's matrices follow those of the group before, with no gap.
    pub stacked: bool,
    /// B is the same buffer as A.
    pub aliased: bool,
    pub output: Output,
    pub epilogue: Epilogue,
    pub scales: Scales,
    pub scaling: Option<Scaling>,
    /// Whether the call also outputs the values before the activation (`aux`), and their largest magnitude after it (`amax`).
    pub aux: bool,
    pub amax: bool,
    pub storage: Storage,
    pub pointer_mode: PointerMode,
    /// Bytes, for an API that takes one. A heuristic offers no algorithm that needs more.
    pub workspace: usize,
    /// How many of the device's SMs are free. The library is told, if its API allows that.
    pub sms: Option<u16>,
    /// Whether the library is allowed atomics, if it is told.
    pub atomics: Option<bool>,
}

impl Problem {
    /// Scattered matrices begin a multiple of this many elements apart, with at least as many between.
    pub const SCATTER: usize = 16;
    /// What NVIDIA advises for Hopper.
    pub const USUAL_WORKSPACE: usize = 32 << 20;

    #[inline]
    pub fn element(&self, role: impl Into<Role>) -> ElementType {
        match role.into() {
            Role::A => self.signature.a,
            Role::B => self.signature.b,
            Role::D => self.signature.c,
            Role::C | Role::Aux => self.signature.addend(),
            Role::Bias => self.signature.bias(),
            Role::ScaleA | Role::ScaleB => self.scaling.map_or(ElementType::F32, |scaling| scaling.element),
            Role::ScaleC | Role::ScaleD | Role::Amax => ElementType::F32,
            Role::ZeroA => self.signature.a.zero_point(),
            Role::ZeroB => self.signature.b.zero_point(),
            Role::Workspace => ElementType::U8,
            Role::EmulatedBits => ElementType::I32,
        }
    }

    /// The bits that one element of the tensor takes in memory.
    #[inline]
    pub fn bits(&self, role: impl Into<Role>) -> usize {
        self.element(role).bits().max(if self.storage.unpacked { 8 } else { 0 })
    }

    /// The bytes that hold this many of the tensor's elements.
    #[inline]
    pub fn bytes(&self, role: impl Into<Role>, count: usize) -> usize {
        count.saturating_mul(self.bits(role)).div_ceil(8)
    }

    pub fn block(&self, input: Operand) -> Option<Block> {
        self.scaling?.blocks.of(input)
    }

    /// The input for whose blocks this tensor has the scales or the zero points.
    pub fn quantised_input(&self, role: Role) -> Option<Operand> {
        role.quantised_input().filter(|input| self.block(*input).is_some())
    }

    /// How many blocks one matrix of an input has: along m or n, and along k.
    pub fn block_counts(&self, group: &Group, input: Operand) -> [usize; 2] {
        let outers = if input == Operand::A { group.m } else { group.n };
        self.block(input).unwrap_or(Block::TENSOR).counts(outers, group.k)
    }

    pub fn has_zero_points(&self, input: Operand) -> bool {
        self.scaling.is_some_and(|scaling| scaling.zero_points)
            && self.block(input).is_some()
            && self.element(input).is_integer()
    }

    /// Whether its inputs have blocks, or types that only quantised models use.
    pub fn is_quantised(&self) -> bool {
        self.scaling.is_some() || self.signature.is_quantised()
    }

    /// Whether it has an auxiliary output or amax, or an FP8 output, whose type differs from C's.
    pub fn has_aux_amax_or_fp8_output(&self) -> bool {
        self.aux || self.amax || self.signature.c.is_fp8()
    }

    /// Whether the case sets the workspace's size. If not, a library that can allocate its own is left to do so.
    pub fn has_explicit_workspace(&self) -> bool {
        self.workspace != Self::USUAL_WORKSPACE
    }

    /// The scratch memory that the case asks for. It is poisoned before each call.
    pub fn poisoned_scratch(&self) -> RoleSet {
        RoleSet::default()
            .with(Role::Workspace, self.has_explicit_workspace())
            .with(Role::EmulatedBits, self.math == Math::Emulated)
    }

    /// Those that it has of the scales, the zero points, the auxiliary output and amax.
    pub fn optional_tensors(&self) -> RoleSet {
        let has_scale = |input, scale: Option<f32>| scale.is_some() || self.block(input).is_some();
        RoleSet::default()
            .with(Role::ScaleA, has_scale(Operand::A, self.scales.a))
            .with(Role::ScaleB, has_scale(Operand::B, self.scales.b))
            .with(Role::ScaleC, self.scales.c.is_some())
            .with(Role::ScaleD, self.scales.d.is_some())
            .with(Role::ZeroA, self.has_zero_points(Operand::A))
            .with(Role::ZeroB, self.has_zero_points(Operand::B))
            .with(Role::Aux, self.aux)
            .with(Role::Amax, self.amax)
    }

    /// Whether each stored line and each matrix of an input begins and ends at a whole byte, were it packed.
    pub fn packs_whole_bytes(&self, input: Operand) -> bool {
        let is_whole = |elements: usize| (elements % 8 * self.element(input).bits()).is_multiple_of(8);
        let of_group = |group| [self.stored(group, input).length, group.ld[input], self.pitch(group, input.into())];
        !self.element(input).is_sub_byte()
            || (self.steps[input].is_plain() && self.groups.iter().flat_map(of_group).all(is_whole))
    }

    /// Whether no operand has a `step` or a `flip`.
    pub fn has_plain_steps(&self) -> bool {
        self.steps.0.iter().all(|step| step.is_plain())
    }

    /// Whether a stored line runs down a column of op(A), op(B) or C.
    pub fn lines_are_columns(&self, group: &Group, operand: Operand) -> bool {
        (self.layouts[operand] == Layout::Col) == (group.transpose(operand) == Transpose::N)
    }

    pub fn is_conjugated(&self, group: &Group, operand: Operand) -> bool {
        self.signature.is_complex() && group.transpose(operand) == Transpose::C
    }

    #[inline]
    pub fn stored(&self, group: &Group, role: impl Into<Role>) -> Stored {
        let role = role.into();
        let Some(operand) = role.laid_out_as() else {
            let of_blocks = |input: Operand| self.storage.scales[input as usize].len(self.block_counts(group, input));
            let length =
                if role == Role::Workspace { self.workspace } else { role.quantised_input().map_or(1, of_blocks) };
            return Stored::tight(length, 1);
        };
        let (rows, columns) = match operand {
            Operand::A => (group.m, group.k),
            Operand::B => (group.k, group.n),
            Operand::C | Operand::D | Operand::Bias => (group.m, group.n),
        };
        let (length, lines) = match self.lines_are_columns(group, operand) {
            true => (rows, columns),
            false => (columns, rows),
        };
        // The bias has a value for each position in a stored line of the output.
        let lines = if operand == Operand::Bias { 1 } else { lines };
        Stored { length, lines, ld: group.ld[operand], step: self.steps[operand] }
    }

    /// Elements from one matrix of a strided batch to the next; `None` if all the products share one matrix.
    fn stride(&self, role: Role) -> Option<usize> {
        let of_blocks = || self.quantised_input(role);
        let stride = self.strides[role.laid_out_as().filter(|operand| *operand != Operand::Bias).or_else(of_blocks)?];
        (stride > 0 || self.batching != Batching::Strided).then_some(stride)
    }

    /// Whether every product of a batch has the same matrix for this tensor.
    pub fn is_shared(&self, role: impl Into<Role>) -> bool {
        self.stride(role.into()).is_none()
    }

    /// Each product in call order: its group's index, and where its matrix begins, in elements.
    pub fn matrices(&self, role: impl Into<Role>) -> impl Iterator<Item = (usize, usize)> {
        let (role, mut next) = (role.into(), 0);
        self.groups.iter().enumerate().flat_map(move |(index, group)| {
            let (start, pitch, count) = (next, self.pitch(group, role), group.count);
            next += pitch * count;
            (0..count).map(move |member| {
                let place = match self.batching {
                    Batching::Single | Batching::Strided => member,
                    _ if role.quantised_input().is_some() => member,
                    // From both ends inwards, so that no stride describes the order.
                    _ if member % 2 == 0 => count - 1 - member / 2,
                    _ => member / 2,
                };
                (index, start + place * pitch)
            })
        })
    }

    /// Elements from the tensor's base address to the end of its last matrix.
    #[inline]
    pub fn extent(&self, role: impl Into<Role>) -> usize {
        match &self.groups[..] {
            [only @ Group { count: 1, .. }] => self.stored(only, role).extent(),
            _ => self.extent_of_many(role.into()),
        }
    }

    fn extent_of_many(&self, role: Role) -> usize {
        let (mut next, mut end) = (0_usize, 0);
        for group in self.groups.iter().filter(|group| group.count > 0) {
            let (pitch, extent) = (self.pitch(group, role), self.stored(group, role).extent());
            let last = next.saturating_add(pitch.saturating_mul(group.count - 1));
            if extent > 0 {
                end = last.saturating_add(extent);
            }
            next = last.saturating_add(pitch);
        }
        // A library may turn to its scratch memory before it finds that the batch is empty.
        match role {
            Role::Workspace => self.workspace,
            Role::EmulatedBits => 1,
            _ => end,
        }
    }

    /// The distance, in elements, between matrices of the group that are neighbours in memory.
    pub fn pitch(&self, group: &Group, role: Role) -> usize {
        self.stride(role).map_or(0, |stride| match self.batching {
            // Each matrix's scales follow those of the one before.
            _ if role.quantised_input().is_some() => self.stored(group, role).length,
            Batching::Single | Batching::Strided => stride,
            _ if self.stacked => self.stored(group, role).ld.saturating_mul(self.stored(group, role).lines),
            Batching::Pointers | Batching::Grouped => {
                (self.stored(group, role).extent().div_ceil(Self::SCATTER) + 1).saturating_mul(Self::SCATTER)
            }
        })
    }

    /// The elements of a tensor over the whole call, without padding.
    pub fn elements(&self, role: impl Into<Role>) -> usize {
        let role = role.into();
        let copies = |group: &Group| if self.is_shared(role) { group.count.min(1) } else { group.count };
        let each = |group: &Group| self.stored(group, role).elements().saturating_mul(copies(group));
        self.groups.iter().map(each).fold(0, usize::saturating_add)
    }

    pub fn products(&self) -> usize {
        self.groups.iter().map(|group| group.count).fold(0, usize::saturating_add)
    }

    /// m + n + k, summed over the groups.
    pub fn sum_of_sides(&self) -> f64 {
        self.groups.iter().map(|group| group.m as f64 + group.n as f64 + group.k as f64).sum()
    }

    /// Real multiply-adds in the whole call.
    pub fn volume(&self) -> f64 {
        let each = |g: &Group| g.m as f64 * g.n as f64 * g.k as f64 * g.count as f64;
        self.groups.iter().map(each).sum::<f64>() * self.signature.multiply_adds()
    }

    /// Alpha and beta with the per-tensor scales folded in.
    pub fn scaled(&self, group: &Group) -> (Scalar, Scalar) {
        let factor = |scale: Option<f32>| Scalar::real(scale.unwrap_or(1.0).into());
        (group.alpha * factor(self.scales.a) * factor(self.scales.b), group.beta * factor(self.scales.c))
    }

    /// The operands that have a buffer of their own, in a call that writes its result to `output`.
    pub fn operands(&self, output: Operand) -> RoleSet {
        let always = RoleSet::default().with(Role::A, true).with(Role::C, true).with(output, true);
        always.with(Role::B, !self.aliased).with(Role::Bias, self.epilogue.has_bias())
    }

    /// The product that gives only the first stored lines of this one's output, from the same memory.
    pub fn first_lines(&self, lines: u32) -> Self {
        let mut part = self.clone();
        let Group { m, n, .. } = &mut part.groups[0];
        *(if self.layouts[Operand::C] == Layout::Row { m } else { n }) = lines as usize;
        part
    }

    /// One product of a group, as the plain call of a loop sees it.
    pub fn single(&self, group: &Group) -> Self {
        let groups = smallvec::smallvec![Group { count: 1, ..*group }];
        Self { batching: Batching::Single, strides: PerOperand::default(), stacked: false, groups, ..*self }
    }
}
