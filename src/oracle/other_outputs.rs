//! The auxiliary output and amax. Each is the output of a simpler problem, and is judged as that.

use super::comparison::Comparison;
use super::expect::Expected;
use super::round::Round;
use crate::gemm::{
    Arithmetic, Clause, ElementType, Epilogue, MARGIN, Operand, Role, Scalar, Scales, Signature, Tensor, codec,
};

/// An amax that no valid output has.
pub struct WrongAmax {
    pub got: f64,
    /// The least and the greatest that are allowed.
    pub expected: [f64; 2],
    pub clause: Clause,
}

impl Round {
    /// The same data, with its output in C's type and before its scale.
    fn unscaled(&self) -> Self {
        let mut round = Self { has_checksum: false, ..self.clone() };
        round.problem.signature = Signature { c: self.problem.signature.addend(), ..self.problem.signature };
        round.problem.scales = Scales { d: None, ..self.problem.scales };
        round
    }

    /// The same again, with its auxiliary output as its D.
    pub fn of_aux(&self) -> Self {
        let mut round = self.unscaled();
        round.problem.epilogue = if self.problem.epilogue.has_bias() { Epilogue::Bias } else { Epilogue::None };
        round
    }

    pub fn judge_aux(&self, bytes: &[u8], arithmetic: &Arithmetic) -> Comparison {
        let round = self.of_aux();
        round.judge(&Tensor::new(&round.problem, Operand::D), bytes, arithmetic)
    }

    /// The least and the greatest valid amax. It may be taken before the output is rounded to C's type, or after.
    fn expected_amax(&self, arithmetic: &Arithmetic) -> [f64; 2] {
        let [mut least, mut greatest] = [0.0_f64; 2];
        self.unscaled().for_each_element(Operand::D, arithmetic, |checker, reference, index, _, _| {
            let (rounded, tolerance) = checker.expected(reference, index);
            let [rounded, exact] = [rounded, reference.value(index)].map(|value| value.re.abs());
            least = least.max(rounded.min(exact) - tolerance);
            greatest = greatest.max(rounded.max(exact) + tolerance);
        });
        [least, greatest]
    }

    /// For a reproducer: the auxiliary output and amax, if the round has them, with their elements in storage order.
    pub fn expected_aux_and_amax(&self, arithmetic: &Arithmetic) -> Vec<(Role, Vec<Expected>)> {
        let aux = self.problem.aux.then(|| (Role::Aux, self.of_aux().expected(Operand::D, arithmetic)));
        let amax = self.problem.amax.then(|| {
            let [least, greatest] = self.expected_amax(arithmetic);
            let (value, tolerance) = (Scalar::real(least.midpoint(greatest)), (greatest - least) / 2.0);
            (Role::Amax, vec![Expected { offset: 0, value, tolerance, unrounded: value, bound: tolerance }])
        });
        aux.into_iter().chain(amax).collect()
    }

    /// `bytes` are its whole buffer.
    pub fn judge_amax(&self, bytes: &[u8], arithmetic: &Arithmetic) -> Result<(), WrongAmax> {
        let got = codec::decode_scalar(ElementType::F32, &bytes[MARGIN..]).re;
        let expected @ [least, greatest] = self.expected_amax(arithmetic);
        let clause = if least == greatest { Clause::Exact } else { Clause::Bound };
        if (least..=greatest).contains(&got) { Ok(()) } else { Err(WrongAmax { got, expected, clause }) }
    }
}
