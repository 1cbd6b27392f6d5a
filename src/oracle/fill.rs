//! Writes a round's tensors into their buffers, with poison wherever the library must not look.

use super::PARALLEL_ELEMENTS;
use super::field::along;
use super::field::{Along, Distribution, Field, Lines};
use super::quantiser::Quantiser;
use super::round::{BatchMember, Round};
use crate::gemm::{ElementType, MARGIN, Operand, Padding, Role, Scalar, ScaleLayout, Tensor, Values, codec};
use rayon::prelude::*;
use std::borrow::Cow;
use std::cell::Cell;

/// Which of the places that must be ignored hold poison. Leaving it out of some tells which one
/// a NaN came from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Poison {
    /// Around the inputs.
    pub padding: bool,
    /// C, when beta is 0.
    pub unread_c: bool,
    /// A and B, when alpha is 0.
    pub unread_inputs: bool,
    /// Every element too. Nothing can be judged then.
    pub everything: bool,
}

impl Poison {
    pub const FULL: Self = Self { padding: true, unread_c: true, unread_inputs: true, everything: false };
    pub const NONE: Self = Self { padding: false, unread_c: false, unread_inputs: false, everything: false };
    pub const EVERYTHING: Self = Self { everything: true, ..Self::FULL };
}

/// Elements made at a time: few enough to stay in the first-level cache.
const STRIP: usize = 2048;

#[derive(Default)]
struct Staging {
    parts: [Vec<f64>; 2],
    interleaved: Vec<f64>,
}

thread_local! {
    /// Kept from one operand to the next, since allocating it costs as much as filling a small one.
    static STAGING: Cell<Staging> = Cell::default();
}

impl Round {
    /// Sets every byte of the tensor's buffer.
    pub fn write(&self, tensor: &Tensor, poison: Poison, bytes: &mut [u8]) {
        let background = |bytes: &mut [u8]| match tensor.padding {
            Padding::Ignored if !poison.padding => bytes.fill(0),
            Padding::Ignored | Padding::Preserved => spread_poison(tensor, bytes),
        };
        if matches!(tensor.role, Role::D | Role::Aux) || (poison.everything && tensor.role.operand().is_some()) {
            return background(bytes);
        }
        if tensor.is_tight(&self.problem) {
            let end = bytes.len() - MARGIN;
            background(&mut bytes[..MARGIN]);
            background(&mut bytes[end..]);
        } else {
            background(bytes);
        }
        let mut staging = STAGING.take();
        let alias = (self.problem.aliased && tensor.role == Role::A).then_some(Role::B);
        for role in std::iter::once(tensor.role).chain(alias) {
            let shared = self.problem.is_shared(role);
            for member in self.members(role).take(if shared { 1 } else { usize::MAX }) {
                match self.problem.quantised_input(role) {
                    Some(input) => self.write_blocks(input, member, tensor, poison, bytes),
                    None => self.write_matrix(role, member, tensor, poison, &mut staging, bytes),
                }
            }
        }
        STAGING.set(staging);
    }

    /// The scales or the zero points of one matrix of an input.
    fn write_blocks(&self, input: Operand, member: BatchMember, tensor: &Tensor, poison: Poison, bytes: &mut [u8]) {
        let (problem, index_in_group) = (&self.problem, self.source(member, input).1);
        let quantiser = self.recipes[member.group].quantiser(input).expect("the input has blocks");
        let (layout, counts) =
            (problem.storage.scales[input as usize], problem.block_counts(&problem.groups[member.group], input));
        let (element, bytes) = (tensor.element, &mut bytes[tensor.layout.bytes_of(member.start, layout.len(counts))]);
        match layout {
            ScaleLayout::AlongKPadded if poison.padding => codec::poison(element, bytes),
            ScaleLayout::AlongKPadded | ScaleLayout::Tiled => bytes.fill(0),
            ScaleLayout::AlongK | ScaleLayout::AlongOuter => {}
        }
        let value = if element.is_integer() { Quantiser::zero_point } else { Quantiser::scale };
        for place in (0..counts[0] * counts[1]).map(|index| [index / counts[1], index % counts[1]]) {
            let at = element.bytes(layout.offset(counts, place));
            codec::encode(element, &[value(quantiser, index_in_group, place)], &mut bytes[at..][..element.bytes(1)]);
        }
    }

    /// What a matrix holds, or `None` for poison.
    fn contents(&self, role: Role, member: BatchMember, poison: Poison) -> Option<Cow<'_, Field>> {
        let Some(operand) = role.operand() else {
            // Amax starts at 0, since a kernel may raise it with atomics.
            let values = Values::All(Scalar::real(self.problem.scales.get(role).unwrap_or(0.0).into()));
            let distribution = Distribution::Given { values, first: 0, size: 1, length: 1, along: Along::Outer };
            return Some(Cow::Owned(Field { distribution, ..Field::default() }));
        };
        let (group, (field, _)) = (&self.problem.groups[member.group], self.source(member, operand));
        match operand {
            Operand::C if group.beta.is_zero() => (!poison.unread_c).then(Cow::default),
            // Without poison, unread inputs hold no other NaN either: none that a suite gives, and none of `specials`.
            Operand::A | Operand::B if group.alpha.is_zero() => {
                (!poison.unread_inputs).then(|| match field.distribution {
                    Distribution::Given { .. } => Cow::default(),
                    _ => Cow::Owned(Field { non_finite: None, ..field.clone() }),
                })
            }
            _ => Some(Cow::Borrowed(field)),
        }
    }

    /// `role` is the tensor's own, or that of another which shares its buffer.
    fn write_matrix(
        &self,
        role: Role,
        member: BatchMember,
        &Tensor { element, ref layout, .. }: &Tensor,
        poison: Poison,
        staging: &mut Staging,
        bytes: &mut [u8],
    ) {
        let (problem, group) = (&self.problem, &self.problem.groups[member.group]);
        let stored = problem.stored(group, role);
        if stored.elements() == 0 {
            return;
        }
        let field = self.contents(role, member, poison);
        let index_in_group = if problem.is_shared(role) { 0 } else { member.index_in_group };
        let quantiser = role.operand().and_then(|operand| self.recipes[member.group].quantiser(operand));
        let line_bytes = element.bytes(stored.length);
        let strip = (STRIP / stored.length).max(1);
        let along = role.operand().map_or(Along::Outer, |operand| along(problem, group, operand));
        // `place` gives a line's offset in `bytes`.
        let write_strip = |first: usize, staging: &mut Staging, bytes: &mut [u8], place: &dyn Fn(usize) -> usize| {
            let lines = first..stored.lines.min(first + strip);
            let block = Lines { member: index_in_group, along, lines: lines.clone(), length: stored.length };
            let values = field.as_ref().map(|field| staging.generate(field, quantiser, &block, element));
            let together = if stored.ld == stored.length { lines.len() } else { 1 };
            for line in lines.step_by(together) {
                let target = &mut bytes[place(line)..][..together * line_bytes];
                match values {
                    Some(values) => {
                        codec::encode(element, &values[(line - first) * stored.length * element.parts()..], target)
                    }
                    None => codec::poison(element, target),
                }
            }
        };
        if !stored.step.is_plain() || layout.is_packed() {
            let mut encoded = vec![0; strip * line_bytes];
            for first in (0..stored.lines).step_by(strip) {
                write_strip(first, staging, &mut encoded, &|line| (line - first) * line_bytes);
                let lines = first..stored.lines.min(first + strip);
                let offsets =
                    lines.flat_map(|line| (0..stored.length).map(move |at| member.start + stored.offset(line, at)));
                for (offset, value) in offsets.zip(encoded.chunks(element.bytes(1))) {
                    match layout.is_packed() {
                        true => codec::pack(value[0], element.bits(), bytes, layout.bit_offset(offset)),
                        false => bytes[layout.bytes_of(offset, 1)].copy_from_slice(value),
                    }
                }
            }
        } else if stored.elements() >= PARALLEL_ELEMENTS && layout.segments.len() == 1 {
            let pitch = element.bytes(stored.ld);
            let matrix = &mut bytes[layout.bytes_of(member.start, stored.extent())];
            matrix.par_chunks_mut(strip * pitch).enumerate().for_each_init(
                Staging::default,
                |staging, (index, bytes)| {
                    write_strip(index * strip, staging, bytes, &|line| (line - index * strip) * pitch);
                },
            );
        } else {
            for first in (0..stored.lines).step_by(strip) {
                write_strip(first, staging, bytes, &|line| layout.bit_offset(member.start + line * stored.ld) / 8);
            }
        }
    }
}

impl Staging {
    /// The block's values, with the parts of complex ones side by side.
    fn generate(
        &mut self,
        field: &Field,
        quantiser: Option<&Quantiser>,
        block: &Lines,
        element: ElementType,
    ) -> &[f64] {
        let [re, im] = &mut self.parts;
        field.generate(block, 0, re);
        quantiser.into_iter().for_each(|quantiser| quantiser.quantise(block, re));
        if !element.is_complex() {
            return re;
        }
        field.generate(block, 1, im);
        self.interleaved.clear();
        self.interleaved.extend(re.iter().zip(im.iter()).flat_map(|(re, im)| [*re, *im]));
        &self.interleaved
    }
}

fn spread_poison(tensor: &Tensor, bytes: &mut [u8]) {
    const CHUNK: usize = 4 << 20;
    if bytes.len() > CHUNK {
        bytes.par_chunks_mut(CHUNK).for_each(|chunk| tensor.poison(chunk));
    } else {
        tensor.poison(bytes);
    }
}
