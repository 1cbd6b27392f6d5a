//! The part that each tensor of a call plays.

use super::{Named, Operand, named_enum};
use std::ops::{BitOr, Index, IndexMut};

named_enum! {
    pub enum Role("tensor") {
        A = "A",
        B = "B",
        C = "C",
        D = "D",
        Bias = "bias",
        ScaleA = "scale_a",
        ScaleB = "scale_b",
        ScaleC = "scale_c",
        Workspace = "workspace",
        ScaleD = "scale_d",
        ZeroA = "zero_a",
        ZeroB = "zero_b",
        /// The argument of the activation.
        Aux = "aux",
        /// The largest magnitude in the output, before its scale.
        Amax = "amax",
        /// Where a library says how many bits it kept while it emulated f64.
        EmulatedBits = "emulated_bits",
    }
}

impl Role {
    /// The factor that multiplies an operand, for those that can have one.
    pub const SCALES: [(Operand, Self); 3] =
        [(Operand::A, Self::ScaleA), (Operand::B, Self::ScaleB), (Operand::C, Self::ScaleC)];

    /// Each input, with its scales and its zero points.
    pub const OF_BLOCKS: [(Operand, Self, Self); 2] =
        [(Operand::A, Self::ScaleA, Self::ZeroA), (Operand::B, Self::ScaleB, Self::ZeroB)];

    /// The input whose blocks it has a value for, if it is such a tensor.
    pub fn quantised_input(self) -> Option<Operand> {
        match self {
            Self::ScaleA | Self::ZeroA => Some(Operand::A),
            Self::ScaleB | Self::ZeroB => Some(Operand::B),
            _ => None,
        }
    }

    /// The operand whose layout it has.
    pub fn laid_out_as(self) -> Option<Operand> {
        if self == Self::Aux { Some(Operand::D) } else { self.operand() }
    }

    /// `None` for a tensor whose layout no case states.
    pub fn operand(self) -> Option<Operand> {
        Operand::ALL.get(self as usize).copied()
    }
}

/// The operands come first among the roles, and in the same order.
impl From<Operand> for Role {
    fn from(operand: Operand) -> Self {
        Self::ALL[operand as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RoleSet(u32);

impl RoleSet {
    pub fn with(self, role: impl Into<Role>, is_present: bool) -> Self {
        Self(self.0 | u32::from(is_present) << role.into() as u32)
    }

    pub fn contains(self, role: Role) -> bool {
        self.0 >> role as u32 & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = Role> {
        let up_to_the_last = &Role::ALL[..(u32::BITS - self.0.leading_zeros()) as usize];
        up_to_the_last.iter().copied().filter(move |role| self.contains(*role))
    }
}

impl BitOr for RoleSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PerRole<T>([T; Role::ALL.len()]);

impl<T, R: Into<Role>> Index<R> for PerRole<T> {
    type Output = T;

    fn index(&self, role: R) -> &T {
        &self.0[role.into() as usize]
    }
}

impl<T, R: Into<Role>> IndexMut<R> for PerRole<T> {
    fn index_mut(&mut self, role: R) -> &mut T {
        &mut self.0[role.into() as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operand_is_the_role_of_its_name() {
        for &role in Role::ALL {
            assert_eq!(role.operand(), Operand::lookup(role.name()));
            assert!(role.operand().is_none_or(|operand| Role::from(operand) == role));
        }
    }
}
