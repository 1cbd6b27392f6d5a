//! A round as plain numbers from which a device makes its data, and what the device must then say of the output.

use super::comparison::Comparison;
use super::constraints::INPUTS;
use super::field::{Along, IntegerField, along, derive};
use super::quantiser::{IntegerQuantiser, Quantiser};
use super::round::{BatchMember, Round};
use crate::gemm::{Group, Operand, PerOperand, Problem, Role, codec, power_of_two};
use serde::{Deserialize, Serialize};

/// Elements of the output that the host works out for itself.
pub const SAMPLES: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Generator {
    pub groups: Vec<GroupGenerator>,
    /// The seed of the checksum's weights.
    pub key: u32,
    pub samples: [SampledElement; SAMPLES],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SampledElement {
    /// The product's place in the call, the stored line, and the place in that.
    pub matrix: usize,
    pub line: usize,
    pub at: usize,
    pub value: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GroupGenerator {
    /// `None` for an operand that holds poison, or that the call lacks.
    pub fields: PerOperand<Option<IntegerField>>,
    /// Of A and of B.
    pub quantisers: [IntegerQuantiser; 2],
    /// The operands whose field's outer index runs along their stored lines.
    pub along_outer: PerOperand<bool>,
    /// The input whose outer index runs along the output's stored lines, and then the other.
    pub factors: [Operand; 2],
    /// A right output is a multiple of 2^`unit`, and at most 2^`sum_bits` times that.
    pub unit: i32,
    pub sum_bits: u32,
    /// How many of those units a product of two integers is worth, and an integer of C, and one of the bias.
    pub alpha: i64,
    pub beta: i64,
    pub bias: i64,
}

/// What a device has measured of an output. It is all that crosses the bus for a right one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OutputSummary {
    /// This and `elements` prove that the summary is of this call. Otherwise a kernel that never ran would compare 0 with 0.
    pub nonce: u64,
    pub elements: u64,
    /// Elements that are no whole number of units in range, such as poison.
    pub not_whole: u64,
    /// Values outside the output that no longer hold poison.
    pub changed_padding: u64,
    pub checksum: u64,
    /// The same sum from the generator, which reads nothing that the library can reach.
    pub expected: u64,
    /// The bits of the sampled elements.
    pub samples: [u64; SAMPLES],
}

impl Generator {
    /// Whether a device makes this tensor. The others are single numbers.
    pub fn makes(problem: &Problem, role: Role) -> bool {
        role.operand().or(problem.quantised_input(role)).is_some()
    }
}

impl GroupGenerator {
    pub fn quantiser(&self, operand: Operand) -> IntegerQuantiser {
        self.quantisers.get(operand as usize).copied().unwrap_or_default()
    }
}

impl OutputSummary {
    pub fn was_made(&self, problem: &Problem, nonce: u64) -> bool {
        (self.nonce, self.elements) == (nonce, problem.elements(Operand::C) as u64)
    }

    /// Whether it shows an output with this checksum, in untouched padding.
    pub fn shows(&self, checksum: u64) -> bool {
        (self.not_whole, self.changed_padding, self.checksum) == (0, 0, checksum)
    }

    pub fn is_right(&self, problem: &Problem, generator: &Generator, nonce: u64) -> bool {
        let value = |bits: &u64| codec::decode_scalar(problem.signature.c, &bits.to_le_bytes()).re;
        self.was_made(problem, nonce)
            && self.shows(self.expected)
            && self.samples.iter().map(value).eq(generator.samples.map(|sample| sample.value))
    }

    /// The comparison that the host would have made, for a summary that passed [`Self::is_right`].
    pub fn comparison(&self) -> Comparison {
        Comparison {
            checked: self.elements as usize,
            digest: self.checksum,
            is_checksum: true,
            ..Comparison::default()
        }
    }
}

impl Round {
    /// `None` unless a device can make and check the round. Only one with a checksum is worth that.
    pub fn generator(&self) -> Option<Generator> {
        let problem = &self.problem;
        // Two threads must not share a byte.
        let has_whole_bytes = problem.storage.unpacked || INPUTS.iter().all(|&input| problem.packs_whole_bytes(input));
        if !self.suits_a_device() || !has_whole_bytes {
            return None;
        }
        let of_group = |(index, group): (usize, &Group)| {
            let (recipe, (alpha, beta)) = (&self.recipes[index], problem.scaled(group));
            let grid = recipe.facts.grid?;
            let is_used = |operand| match operand {
                Operand::A | Operand::B => !group.has_no_product(),
                Operand::C => !group.beta.is_zero(),
                Operand::D => false,
                Operand::Bias => problem.epilogue.has_bias(),
            };
            let units = |value: f64| (value * power_of_two(-grid.quantum)) as i64;
            Some(GroupGenerator {
                fields: PerOperand::from_fn(|operand| {
                    recipe.fields[operand].as_integers().filter(|_| is_used(operand))
                }),
                quantisers: INPUTS
                    .map(|input| recipe.quantiser(input).and_then(Quantiser::as_integers).unwrap_or_default()),
                along_outer: PerOperand::from_fn(|operand| along(problem, group, operand) == Along::Outer),
                factors: self.factors(),
                unit: grid.unit(),
                sum_bits: recipe.facts.sum_bits,
                alpha: units(alpha.re),
                beta: units(beta.re),
                bias: units(1.0),
            })
        };
        let groups = problem.groups.iter().enumerate().map(of_group).collect::<Option<_>>()?;
        Some(Generator { groups, key: self.key, samples: std::array::from_fn(|number| self.sample(number as u32)) })
    }

    /// One element at random, worked out from the fields as the host makes them.
    fn sample(&self, number: u32) -> SampledElement {
        let (problem, key) = (&self.problem, derive(self.key, number));
        let pick = |choice, count: usize| derive(key, choice) as usize % count;
        let stored = |member: &BatchMember| problem.stored(&problem.groups[member.group], Operand::C);
        let members = || self.members(Operand::C).filter(|member| stored(member).elements() > 0);
        let member = members().nth(pick(0, members().count())).expect("the output has elements");
        let (group, stored) = (&problem.groups[member.group], stored(&member));
        let (line, at, (alpha, beta)) = (pick(1, stored.lines), pick(2, stored.length), problem.scaled(group));
        let values = |operand, along, line: usize, length| {
            let [re, _] = self.dense(member, operand, along, line..line + 1, length).parts;
            re
        };
        let mut value = 0.0;
        if !group.has_no_product() {
            let [x, y] = self.factors();
            let (x, y) = (values(x, Along::Inner, at, group.k), values(y, Along::Inner, line, group.k));
            value += alpha.re * x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>();
        }
        if !group.beta.is_zero() {
            value += beta.re * values(Operand::C, along(problem, group, Operand::C), line, at + 1)[at];
        }
        if problem.epilogue.has_bias() {
            value += values(Operand::Bias, Along::Inner, at, 1)[0];
        }
        SampledElement { matrix: member.index, line, at, value }
    }
}
