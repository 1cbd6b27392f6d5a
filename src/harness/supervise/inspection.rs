//! Judges on the host the tensors of a call whose summary was wrong.
//!
//! It is done as soon as they arrive, since a faulty device could otherwise fill the host's memory with them.

use super::script::Script;
use crate::gemm::{Arithmetic, Role};
use crate::harness::protocol::{CallRequest, Readback};
use crate::oracle::{Comparison, Poison};

#[derive(Clone, Debug, Default)]
pub struct Inspection {
    pub comparison: Comparison,
    /// An input that is not as the generator makes it, and the first such element.
    pub changed_input: Option<(Role, i64)>,
}

impl Inspection {
    /// `None` if the evidence is too short to be the call's.
    pub fn of(script: &Script, call: &CallRequest, mut evidence: &[u8]) -> Option<Self> {
        let (round, mut inspection) = (&script.prepared[call.round].round, Self::default());
        // The round is exact in every allowed arithmetic.
        let arithmetic = Arithmetic::weakest(round.problem.signature, round.problem.math);
        for tensor in script.generated_tensors(call) {
            let len = tensor.layout.len();
            let found = &evidence.split_off(..Readback::Buffer(len).bytes())?[..len];
            if tensor.role == call.output.into() {
                inspection.comparison = round.judge(tensor, found, &arithmetic);
                continue;
            }
            let mut made = vec![0; len];
            round.write(tensor, Poison::FULL, &mut made);
            if made != found && inspection.changed_input.is_none() {
                let byte = made.iter().zip(found).take_while(|(made, found)| made == found).count();
                inspection.changed_input = Some((tensor.role, tensor.layout.element_at(byte)));
            }
        }
        Some(inspection)
    }
}
