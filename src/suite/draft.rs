//! A point under construction. Each key of a case sets a field of the draft, and `resolve` fills in defaults and validates it.

use super::error::{ValidationError, invalid};
use super::limits::{LARGEST_SIZE, SIZE_KEYS, check_size, ld_keys};
use super::scales::{self, ScaleKeys, round_scalar};
use super::words::Pitch;
use super::{combinations, conditions};
use crate::gemm::Operand::{A, B, Bias, C, D};
use crate::gemm::{
    Algorithms, Batching, CaseKind, Compute, Conditions, Data, ElementType, Epilogue, Fill, Group, Guard, Layout, Math,
    Operand, Output, PerOperand, Point, PointerMode, Predecessor, Problem, Scalar, Signature, Step, Storage, Tile,
    Transpose, Twins,
};

#[derive(Clone, Default)]
pub struct Draft {
    pub signature: Option<Signature>,
    pub elements: PerOperand<Option<ElementType>>,
    pub compute: Option<Compute>,
    pub math: Math,
    pub layouts: PerOperand<Layout>,
    pub transa: Transpose,
    pub transb: Transpose,
    pub sizes: [Option<usize>; 3],
    pub batch: Option<usize>,
    pub batching: Option<Batching>,
    pub alpha: Scalar,
    pub beta: Scalar,
    pub ld: PerOperand<Option<Pitch>>,
    pub strides: PerOperand<Option<Pitch>>,
    pub steps: PerOperand<Step>,
    pub stacked: bool,
    pub aliased: bool,
    pub output: Output,
    pub epilogue: Epilogue,
    pub scale_keys: ScaleKeys,
    pub aux: bool,
    pub amax: bool,
    pub pointer_mode: PointerMode,
    pub workspace: Option<usize>,
    pub sms: Option<u16>,
    pub atomics: Option<bool>,
    pub guard: Guard,
    pub conditions: Conditions,
    pub algorithms: Algorithms,
    pub twins: Twins,
    pub after: Predecessor,
    pub rounds: usize,
    pub repeat: usize,
    pub callers: usize,
    pub kind: CaseKind,
    pub units: Option<u32>,
    pub fill: Option<Fill>,
    /// Its point was checked when its suite was loaded.
    pub is_known_valid: bool,
}

const TYPE_KEYS: &[&str] = &["compute", "type_c", "type_b", "type_a", "type"];

fn stride_keys(operand: Operand) -> &'static [&'static str] {
    match operand {
        A => &["stride_a", "stride"],
        B => &["stride_b", "stride"],
        C | D | Bias => &["stride_c", "stride"],
    }
}

impl Draft {
    pub fn new() -> Self {
        Self { alpha: Scalar::ONE, rounds: 1, repeat: 1, callers: 1, ..Self::default() }
    }

    /// `groups` are this draft with each group's own keys applied; `None` if the case has none.
    pub fn resolve(&self, groups: Option<&[Self]>, data: &Data) -> Result<Point, ValidationError> {
        match self.kind {
            CaseKind::Tile => self.tile(data),
            CaseKind::Product if self.units.is_some() || self.fill.is_some() => {
                invalid(&["units", "fill"], "only a case with `kind: tile` has `units` and `fill`")
            }
            CaseKind::Product => self.product(groups, data),
        }
    }

    /// The problem is 1x1x1 until a library has said how large its tiles are.
    fn tile(&self, data: &Data) -> Result<Point, ValidationError> {
        let Some(units) = self.units else {
            return invalid(&["kind"], "a tile needs `units`, the number of threads that share it");
        };
        let mut point = Self { sizes: [Some(1); 3], ..self.clone() }.product(None, data)?;
        let (signature, beta) = (point.problem.signature, point.problem.groups[0].beta.re);
        if ![ElementType::F32, ElementType::F64].map(|each| Signature::new(each, None, None, None)).contains(&signature)
        {
            return invalid(&["type"], "a tile is f32 or f64, in which its results are exact");
        }
        if (beta * 16.0).fract() != 0.0 || beta.abs() > 1024.0 {
            return invalid(
                &["beta"],
                "a tile's beta is a multiple of 1/16 from -1024 to 1024, so that its results are exact",
            );
        }
        point.conditions.tile = Some(Tile { units, beta, fill: self.fill.unwrap_or_default() });
        Ok(point)
    }

    fn product(&self, groups: Option<&[Self]>, data: &Data) -> Result<Point, ValidationError> {
        let signature = self.signature()?;
        let scaling = self.scale_keys.scaling(signature)?;
        let mut problem = Problem {
            signature,
            math: self.math,
            layouts: self.layouts,
            batching: self.batching(groups.is_some())?,
            groups: Default::default(),
            strides: PerOperand::default(),
            steps: self.steps,
            stacked: self.stacked,
            aliased: self.aliased,
            output: self.output,
            epilogue: self.epilogue,
            scales: self.scale_keys.given(signature, scaling)?,
            scaling,
            aux: self.aux,
            amax: self.amax,
            storage: Storage::default(),
            pointer_mode: self.pointer_mode,
            workspace: self.workspace.unwrap_or(Problem::USUAL_WORKSPACE),
            sms: self.sms,
            atomics: self.atomics,
        };
        for draft in groups.unwrap_or(std::slice::from_ref(self)) {
            if draft.ld[D].is_some() {
                if self.output == Output::InPlace {
                    return invalid(&["ldd"], "an output in place has C's leading dimension, so it takes no `ldd`");
                }
                problem.output = Output::Separate;
            }
            let group = draft.group(&problem)?;
            problem.groups.push(group);
        }
        if problem.batching == Batching::Strided {
            self.set_strides(&mut problem)?;
        }
        if !self.is_known_valid {
            check_size(&problem)?;
        }
        let point = Point {
            data: super::data::fit(data, &problem)?,
            problem,
            guard: self.guard,
            conditions: self.conditions,
            algorithms: self.algorithms,
            twins: self.twins,
            after: self.after,
            rounds: self.rounds,
            repeat: self.repeat,
            callers: self.callers,
        };
        if !self.is_known_valid {
            scales::check(&point)?;
            combinations::check(&point)?;
            conditions::check(&point)?;
        }
        Ok(point)
    }

    fn signature(&self) -> Result<Signature, ValidationError> {
        let [a, b, c, ..] = self.elements.0;
        let signature = match (self.signature, a) {
            (None, None) => return invalid(&[], "the case needs a `type`, such as f32"),
            (None, Some(a)) => Signature::new(a, b, c, self.compute),
            (Some(base), _) => Signature::new(
                a.unwrap_or(base.a),
                b.or(Some(base.b)),
                c.or(Some(base.c)),
                self.compute.or(base.unusual_compute()),
            ),
        };
        signature.validate().or_else(|error| invalid(TYPE_KEYS, error.to_string())).map(|()| signature)
    }

    fn batching(&self, has_groups: bool) -> Result<Batching, ValidationError> {
        let batching = match (self.batching, has_groups, self.batch) {
            (None | Some(Batching::Grouped), true, _) => Batching::Grouped,
            (Some(_), true, _) => {
                return invalid(
                    &["batching"],
                    "`groups` are always passed as arrays of pointers; leave `batching` out",
                );
            }
            (None | Some(Batching::Single), false, None) => Batching::Single,
            (None, false, Some(_)) => Batching::Strided,
            (Some(batching @ (Batching::Strided | Batching::Pointers)), false, Some(_)) => batching,
            _ => return invalid(&["batching"], "`batching` is `strided` or `pointers`, and needs a `batch`"),
        };
        if matches!(batching, Batching::Single | Batching::Grouped) && self.strides.0.iter().any(Option::is_some) {
            return invalid(
                &["stride", "stride_a", "stride_b", "stride_c"],
                "a stride needs a `batch`, and no `groups`",
            );
        }
        if batching == Batching::Pointers && self.strides.0.iter().any(Option::is_some) {
            return invalid(&["stride", "stride_a", "stride_b", "stride_c"], "a batch of pointers has no strides");
        }
        Ok(batching)
    }

    fn group(&self, problem: &Problem) -> Result<Group, ValidationError> {
        let [Some(m), Some(n), Some(k)] = self.sizes else {
            let missing: Vec<_> = ["`m`", "`n`", "`k`"]
                .into_iter()
                .zip(self.sizes)
                .filter(|(_, size)| size.is_none())
                .map(|(name, _)| name)
                .collect();
            return invalid(
                &["groups"],
                format!("the shape lacks {}; give m, n and k, or `shape`, `size` or `groups`", missing.join(" and ")),
            );
        };
        if m.max(n).max(k) > LARGEST_SIZE {
            return invalid(SIZE_KEYS, format!("m, n and k may be at most {LARGEST_SIZE}"));
        }
        let element = problem.signature.scalar();
        let scalar = |value: Scalar, keys: &'static [&'static str]| match round_scalar(value, element) {
            Some(held) => Ok(held),
            None => invalid(
                keys,
                format!(
                    "{} = {value} does not fit {element}, the scalar type of {} products",
                    keys[0], problem.signature
                ),
            ),
        };
        let mut group = Group {
            m,
            n,
            k,
            transa: self.transa,
            transb: self.transb,
            alpha: scalar(self.alpha, &["alpha", "groups"])?,
            beta: scalar(self.beta, &["beta", "groups"])?,
            ld: PerOperand::default(),
            count: self.batch.unwrap_or(1),
        };
        let lengths = PerOperand::from_fn(|operand| problem.stored(&group, operand).tight_ld());
        for operand in [A, B, C, D] {
            let like = if operand == D { C } else { operand };
            let mut tight = if self.aliased && operand <= B { lengths[A].max(lengths[B]) } else { lengths[operand] };
            if self.strides[like] == Some(Pitch::Interleaved) {
                tight = tight.saturating_mul(group.count.max(1));
            }
            let tight = tight.max(1);
            let ld = self.ld[operand].or(self.ld[like]).map_or(tight, |pitch| pitch.resolve(tight));
            if ld < tight {
                let name = ld_keys(operand)[0];
                return invalid(
                    ld_keys(operand),
                    format!("{name} = {ld} is too short: at {m}x{n}x{k} the lines of {operand} need {tight}"),
                );
            }
            group.ld[operand] = ld;
        }
        group.ld[Bias] = lengths[Bias].max(1);
        Ok(group)
    }

    fn set_strides(&self, problem: &mut Problem) -> Result<(), ValidationError> {
        let group = problem.groups[0];
        let stored = PerOperand::from_fn(|operand| problem.stored(&group, operand));
        for operand in [A, B, C, D] {
            let own = stored[operand];
            let lines = if self.aliased && operand <= B { stored[A].lines.max(stored[B].lines) } else { own.lines };
            let tight = own.ld.saturating_mul(lines);
            let stride = match self.strides[operand] {
                // D has no key of its own, so that C's stride as a number says all there is to say.
                _ if operand == D && own == stored[C] => problem.strides[C],
                _ if operand == D => problem.strides[C].max(tight),
                None => tight,
                Some(Pitch::Interleaved) if self.aliased => {
                    return invalid(&["alias"], "aliased inputs cannot be interleaved");
                }
                Some(Pitch::Interleaved) => own.tight_ld(),
                Some(pitch) => pitch.resolve(tight),
            };
            let apart = stride >= if self.aliased { tight } else { own.extent() };
            let interleaved = !self.aliased
                && stride >= own.tight_ld()
                && stride.saturating_mul(group.count.max(1) - 1).saturating_add(own.tight_ld()) <= own.ld;
            let shared = stride == 0 && operand <= B;
            if group.count > 1 && !(apart || interleaved || shared) {
                return invalid(
                    stride_keys(operand),
                    format!("with a stride of {stride} the matrices of {operand} overlap; each spans {}", own.extent()),
                );
            }
            problem.strides[operand] = stride;
        }
        Ok(())
    }
}
