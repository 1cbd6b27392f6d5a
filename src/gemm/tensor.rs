//! A call is a list of tensors. The worker places, guards and compares them all in the same way.

use super::{BufferLayout, ElementType, MARGIN, Operand, Problem, Role, codec};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub role: Role,
    pub element: ElementType,
    pub layout: BufferLayout,
    pub padding: Padding,
}

/// The rule for the bytes between a tensor's elements, and in its margins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Padding {
    /// The library may read them, but they must reach no result. They hold poison, or zeros to prove that they did.
    Ignored,
    /// The library must leave them as they are. They always hold poison.
    Preserved,
}

/// What one call does with a tensor. C is an input of some calls, and the output of others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Direction {
    Input,
    Output,
    /// The library may do as it likes with the contents.
    Scratch,
}

impl Tensor {
    pub fn new(problem: &Problem, role: impl Into<Role>) -> Self {
        let role = role.into();
        let padding = if matches!(role, Role::C | Role::D | Role::Aux | Role::Amax) {
            Padding::Preserved
        } else {
            Padding::Ignored
        };
        Self { role, element: problem.element(role), layout: BufferLayout::new(problem, role), padding }
    }

    /// Fills some of its buffer with poison.
    pub fn poison(&self, bytes: &mut [u8]) {
        if self.layout.is_packed() { bytes.fill(codec::PACKED_POISON) } else { codec::poison(self.element, bytes) }
    }

    /// Whether its elements fill its buffer from margin to margin.
    pub fn is_tight(&self, problem: &Problem) -> bool {
        !self.layout.is_packed() && self.element.bytes(problem.elements(self.role)) + 2 * MARGIN == self.layout.len()
    }
}

impl Direction {
    /// In a call that writes its result to `output`, which is C or D.
    pub fn of(role: Role, output: Operand) -> Self {
        match role {
            Role::Workspace | Role::EmulatedBits => Self::Scratch,
            Role::Aux | Role::Amax => Self::Output,
            _ if role == output.into() => Self::Output,
            _ => Self::Input,
        }
    }
}
