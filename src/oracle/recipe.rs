//! How one group's data is made: a field for each operand, and what is known of their sums.

use super::facts::Facts;
use super::field::Field;
use super::quantiser::Quantiser;
use crate::gemm::{Operand, PerOperand};

#[derive(Clone, Debug)]
pub struct Recipe {
    pub fields: PerOperand<Field>,
    pub facts: Facts,
    pub quantisers: Quantisers,
}

/// The quantisers of A and of B, where the problem has a scaling.
pub type Quantisers = Option<Box<[Option<Quantiser>; 2]>>;

impl Recipe {
    pub fn new(facts: Facts) -> Self {
        Self { fields: PerOperand::default(), facts, quantisers: None }
    }

    pub fn quantiser(&self, operand: Operand) -> Option<&Quantiser> {
        self.quantisers.as_deref()?.get(operand as usize)?.as_ref()
    }

    pub fn quantiser_mut(&mut self, operand: Operand) -> Option<&mut Quantiser> {
        self.quantisers.as_deref_mut()?.get_mut(operand as usize)?.as_mut()
    }

    pub fn has_integer_fields(&self) -> bool {
        [Operand::A, Operand::B, Operand::C, Operand::Bias].iter().all(|&each| {
            self.fields[each].as_integers().is_some()
                && self.quantiser(each).is_none_or(|quantiser| quantiser.as_integers().is_some())
        })
    }
}
