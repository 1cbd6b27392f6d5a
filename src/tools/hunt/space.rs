//! Draws points from the whole case space, as the keys of a case. Many draws are not valid or not
//! for this library; the suite's rules and the library's routes throw those out.

use super::rng::Rng;
use crate::gemm::{
    Blocks, BufferLayout, CallContext, DataKind, ElementType, Epilogue, FloatState, Invalid, Layout, Math, Named,
    Operand, Output, Signature, Transpose,
};
use crate::harness::Job;
use crate::oracle::Round;
use crate::suite::{self, Description};
use crate::tools::repro;
use crate::vendor::Capabilities;
use serde_json::{Value, json};

/// The most shared memory that one point may take.
const MAX_BYTES: f64 = (96 << 20) as f64;
/// The most multiply-adds in a point: on the host or for the oracle's reference, and on a device.
const MAX_VOLUME: f64 = (1_u64 << 27) as f64;
const MAX_DEVICE_VOLUME: f64 = (1_u64 << 33) as f64;
/// Each segment of an operand with wide gaps needs a mapping of its own, which takes 2 MiB on a device.
const MAX_SEGMENTS: usize = 64;
const MAX_SPAN: usize = 1 << 38;

/// The process-wide state that a wave's points set. Points that differ in it cannot share a worker.
#[derive(Clone, Copy, PartialEq)]
pub enum WaveKind {
    Plain,
    Threads,
    FloatState,
}

pub struct Space<'a> {
    capabilities: &'a Capabilities,
    signatures: Vec<Signature>,
    on_device: bool,
    strict: bool,
}

/// A case being drawn.
struct Draw<'a> {
    rng: &'a mut Rng,
    signature: Signature,
    /// The sizes are multiples of this, as matrix units like them.
    multiple: u64,
}

fn set(keys: &mut Description, key: &str, value: impl Into<Value>) {
    keys.insert(key.into(), value.into());
}

impl<'a> Space<'a> {
    pub fn new(capabilities: &'a Capabilities, strict: bool) -> Self {
        let on_device = capabilities.profile.is_on_device();
        Self { capabilities, signatures: capabilities.signatures().collect(), on_device, strict }
    }

    pub fn draw(&self, rng: &mut Rng, state: WaveKind) -> Description {
        let signature = rng.pick(&self.signatures);
        let bits = signature.a.bits().min(signature.b.bits()).next_power_of_two() as u64;
        let aligned = match () {
            () if self.on_device || bits < 8 => rng.below(4) < 1 + 2 * u64::from(bits <= 8),
            () => rng.one_in(16),
        };
        let multiple = if aligned { (128 / bits).max(4) } else { 1 };
        let (mut draw, mut keys) = (Draw { rng, signature, multiple }, Description::new());
        draw.layouts(&mut keys);
        match draw.rng.below(10) {
            0..6 => keys.extend(draw.product(self.on_device)),
            6..9 => draw.batch(&mut keys),
            _ => draw.groups(&mut keys),
        }
        draw.options(&mut keys, self.strict);
        draw.quantisation(&mut keys, &self.capabilities.likely_scalings(signature));
        match state {
            WaveKind::Plain if self.strict && rng.one_in(200) => set(&mut keys, "invalid", rng.name::<Invalid>()),
            WaveKind::Plain => {}
            WaveKind::Threads => set(&mut keys, "threads", rng.pick(&[1, 2, 3, 4, 7])),
            WaveKind::FloatState => set(&mut keys, "float_state", rng.pick(&FloatState::ALL[1..]).name()),
        }
        keys
    }

    /// The job for these keys, if they are valid, the library can take them, and they cost little.
    pub fn job(&self, keys: &Description) -> Option<Job> {
        let point = suite::from_description(keys).ok()?;
        let (problem, routes) = (&point.problem, self.capabilities.routes(&point, &[]).ok()?);
        // Failures of one type are diagnosed as those of one case are.
        let case = self.signatures.binary_search(&problem.signature).unwrap_or(self.signatures.len());
        let job = Job { point, routes, case };
        let (point, problem) = (&job.point, &job.point.problem);
        if job.bytes() > MAX_BYTES {
            return None;
        }
        // Exact data is judged by projections, which cost no product.
        let is_cheap = self.on_device && !keys.contains_key("data") && Round::new(point, 0, 0).is_always_exact();
        let is_small = |role| {
            let layout = BufferLayout::new(problem, role);
            layout.extent <= MAX_SPAN && layout.segments.len() <= MAX_SEGMENTS
        };
        let fits = repro::volume(point) <= if is_cheap { MAX_DEVICE_VOLUME } else { MAX_VOLUME };
        (fits && problem.operands(Operand::D).iter().all(is_small)).then_some(job)
    }
}

impl Draw<'_> {
    fn layouts(&mut self, keys: &mut Description) {
        if self.rng.one_in(12) {
            ["layout_a", "layout_b", "layout_c"].iter().for_each(|key| set(keys, key, self.rng.name::<Layout>()));
        } else if self.rng.one_in(3) {
            set(keys, "layout", "row");
        }
        // A row-major call exchanges the inputs, and with them their types.
        let by_rows = ["layout", "layout_c"].iter().any(|key| keys.get(*key).is_some_and(|layout| layout == "row"));
        set(keys, "type", if by_rows { self.signature.swapped() } else { self.signature }.to_string());
    }

    fn sizes(&mut self, least: u64, most: u64) -> [u64; 3] {
        [(); 3].map(|()| self.rng.size(least, most))
    }

    /// Small shapes are the most frequent, since each large one costs thousands of them.
    fn product(&mut self, on_device: bool) -> Description {
        let mut sizes = self.sizes(1, 40);
        let long = self.rng.below(3) as usize;
        match self.rng.below(if on_device { 400 } else { 1000 }) {
            0..2 => {
                sizes = self.sizes(1, 3);
                let power = 1 << self.rng.pick(&[16, 16, 16, 19, 21]);
                sizes[long] = power + self.rng.size(1, 64) - 2;
            }
            2..6 => sizes = self.sizes(128, if on_device { 2200 } else { 520 }),
            6..16 => sizes = [self.rng.size(8, 130), self.rng.size(8, 130), self.rng.size(512, 20_000)],
            16..56 => sizes = [self.rng.size(1, 16), self.rng.size(1, 16), self.rng.size(256, 40_000)],
            56..86 => sizes[long] = self.rng.size(128, 9000),
            86..146 => sizes = self.sizes(48, 200),
            146..260 => sizes = self.sizes(1, 300),
            260..280 => sizes = [sizes[0]; 3],
            280..310 => {
                let mut keys = self.group(sizes);
                set(&mut keys, ["lda", "ldb", "ldc"][long], self.huge_pitch());
                return keys;
            }
            _ => {}
        }
        self.group(sizes)
    }

    /// A leading dimension or a stride so large that a few columns reach past 2^31 bytes or elements.
    fn huge_pitch(&mut self) -> u64 {
        let power = 1_u64 << self.rng.between(24, 31);
        (power - 8 * self.rng.below(2)).min(i32::MAX as u64 - 15)
            + if self.multiple > 1 { 0 } else { self.rng.below(2) }
    }

    /// The keys that a group may have of its own.
    fn group(&mut self, mut sizes: [u64; 3]) -> Description {
        let mut keys = Description::new();
        if self.rng.one_in(25) {
            sizes[self.rng.below(3) as usize] = 0;
        }
        for (key, size) in ["m", "n", "k"].into_iter().zip(sizes) {
            // k is sometimes left unaligned, since with some transposes no leading dimension depends on it.
            let multiple = if key == "k" && self.rng.one_in(3) { 1 } else { self.multiple };
            set(&mut keys, key, size.next_multiple_of(multiple));
        }
        let operations = [Transpose::N, Transpose::N, Transpose::T, Transpose::T, Transpose::C];
        let operations = &operations[..if self.signature.is_complex() || self.rng.one_in(4) { 5 } else { 4 }];
        let [a, b] = match self.signature.wider_input().bits() <= 8 && self.multiple > 1 {
            true => [Transpose::T, Transpose::N],
            false => [(); 2].map(|()| self.rng.pick(operations)),
        };
        set(&mut keys, "trans", format!("{a}{b}"));
        for key in ["alpha", "beta"] {
            if self.rng.one_in(2) {
                set(&mut keys, key, self.scalar());
            }
        }
        for key in ["lda", "ldb", "ldc"] {
            if self.rng.one_in(3) {
                set(&mut keys, key, self.padded());
            }
        }
        keys
    }

    fn scalar(&mut self) -> &'static str {
        match self.rng.below(8) {
            0..3 if self.signature.is_complex() => self.rng.pick(&["i", "-2i", "1+i", "1-2i", "2+3i", "0.3-0.7i"]),
            3 if !self.signature.c.is_integer() => self.rng.pick(&["0.5", "-0.25", "0.7", "-1.3333333333333333"]),
            _ => self.rng.pick(&["0", "1", "1", "-1", "2", "-3"]),
        }
    }

    fn padded(&mut self) -> String {
        match self.rng.one_in(4) {
            true => format!("aligned-{}", self.rng.pick(&[16, 16, 64, 256, 1024])),
            false => format!("tight+{}", self.rng.size(1, 20) * self.multiple),
        }
    }

    fn batch(&mut self, keys: &mut Description) {
        let (most, count) = match self.rng.below(600) {
            0 => (2, self.rng.near(65_536) + self.rng.below(3)),
            1..20 => (8, self.rng.size(16, 1100)),
            20..35 => (40, 0),
            35..70 => (200, self.rng.size(1, 4)),
            _ => (40, self.rng.size(1, 9)),
        };
        let sizes = self.sizes(1, most);
        keys.extend(self.group(sizes));
        set(keys, "batch", count);
        if self.rng.one_in(4) {
            return set(keys, "batching", "pointers");
        }
        for key in ["stride_a", "stride_b", "stride_c"] {
            match self.rng.below(40) {
                0..4 if key != "stride_c" => set(keys, key, 0),
                4..7 => set(keys, key, "interleaved"),
                7..15 => set(keys, key, self.padded()),
                15 => set(keys, key, self.huge_pitch()),
                _ => {}
            }
        }
    }

    fn groups(&mut self, keys: &mut Description) {
        let (most, count) = if self.rng.one_in(12) { (12, self.rng.size(8, 70)) } else { (70, self.rng.size(1, 5)) };
        let one = |_| {
            let sizes = self.sizes(1, most);
            let mut group = self.group(sizes);
            set(&mut group, "batch", self.rng.pick(&[0, 1, 1, 1, 1, 1, 2, 2, 3, 5]));
            Value::from(group)
        };
        set(keys, "groups", (0..count).map(one).collect::<Vec<_>>());
    }

    fn quantisation(&mut self, keys: &mut Description, scalings: &[(Blocks, Option<ElementType>)]) {
        let Self { rng, signature, .. } = self;
        if !scalings.is_empty() && rng.below(3) < 1 + u64::from(signature.is_quantised()) {
            let (mut blocks, element) = rng.pick(scalings);
            if keys["type"] != signature.to_string() {
                blocks.0.reverse();
            }
            keys.retain(|key, _| key != "scale_a" && key != "scale_b");
            set(keys, "scaling", blocks.to_string());
            element.into_iter().for_each(|element| set(keys, "scale_type", element.name()));
            if (signature.a.is_integer() || signature.b.is_integer()) && rng.one_in(3) {
                set(keys, "zero_points", true);
            }
        }
        if signature.c.is_fp8() {
            set(keys, "scale_d", rng.pick(&[1.0, 0.25, 3.0]));
            set(keys, "amax", rng.one_in(2));
        }
        if keys.contains_key("epilogue") && rng.one_in(4) {
            set(keys, "aux", true);
        }
    }

    fn options(&mut self, keys: &mut Description, strict: bool) {
        let (rng, multiple) = (&mut *self.rng, self.multiple);
        // A scale of 0 for C hangs some GPUs.
        let scales = [json!(0.5), json!(2), json!(-4), json!(0.3)];
        let scaled = if self.signature.a.is_fp8() { 3 } else { 200 };
        type Value<'a> = &'a dyn Fn(&mut Rng) -> serde_json::Value;
        let offset: Value = &|rng| (rng.pick(&[0, 1, 1, 2, 3, 4, 8]) * multiple).into();
        let options: [(&str, u64, Value); 25] = [
            ("data", 3, &|rng| rng.pick(&DataKind::ALL[1..=DataKind::Subnormals as usize]).name().into()),
            ("data", 40, &|_| "ones".into()),
            ("math", 10, &|rng| rng.name::<Math>().into()),
            ("offset_a", 8, offset),
            ("offset_b", 8, offset),
            ("offset_c", 8, offset),
            ("alias", 12, &|_| true.into()),
            ("output", 12, &|rng| rng.name::<Output>().into()),
            ("ldd", 25, &|rng| format!("tight+{}", rng.size(1, 9) * multiple).into()),
            ("epilogue", 10, &|rng| rng.name::<Epilogue>().into()),
            ("scale_a", scaled, &|rng| rng.pick(&scales)),
            ("scale_b", scaled, &|rng| rng.pick(&scales)),
            ("scale_c", scaled * 3, &|rng| rng.pick(&scales)),
            ("pointer_mode", 12, &|_| "device".into()),
            ("guard", 4, &|rng| rng.pick(&["start", "start", "both"]).into()),
            ("after", 40, &|_| "nan".into()),
            ("rounds", 30, &|rng| rng.between(2, 3).into()),
            ("repeat", 25, &|rng| rng.size(2, 6).into()),
            ("half_offset", if self.signature.is_complex() { 20 } else { u64::MAX }, &|_| true.into()),
            ("workspace", 30, &|rng| rng.pick(&[0, 1 << 10, 1 << 16, 1 << 20, 1 << 24]).into()),
            ("sms", 100, &|rng| rng.between(8, 120).into()),
            ("atomics", 40, &|rng| rng.one_in(2).into()),
            // Few libraries promise it, so it would only crowd out the failures.
            ("sub_batch", if strict { 100 } else { u64::MAX }, &|rng| rng.size(1, 16).into()),
            ("context", 25, &|rng| rng.name::<CallContext>().into()),
            ("callers", 60, &|rng| rng.between(2, 4).into()),
        ];
        for (key, rarity, value) in options {
            if rng.one_in(rarity) {
                set(keys, key, value(rng));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn draws_reach_every_entry_and_keep_to_what_is_allowed() {
        for vendor in ["mkl", "cublas", "cublaslt"] {
            let profile = crate::vendor::load(vendor).unwrap();
            let exported = vec![true; profile.entries.len()];
            let capabilities = Capabilities::new(profile, &exported, 32, true);
            let (space, mut rng) = (Space::new(&capabilities, true), Rng(0));
            let mut entries = BTreeSet::new();
            for job in (0..3000).filter_map(|_| space.job(&space.draw(&mut rng, WaveKind::Plain))) {
                assert_ne!(job.point.problem.scales.c, Some(0.0));
                assert!(job.point.problem.math != Math::FastAccumulation || job.point.problem.signature.a.is_fp8());
                entries.extend(job.routes.iter().map(|route| route.entry));
            }
            assert_eq!(entries.len(), exported.len(), "{vendor}");
        }
    }

    #[test]
    fn draws_reach_each_scaling_and_further_output_that_a_library_has() {
        let capabilities = Capabilities::declared(crate::vendor::load("cublaslt").unwrap(), 64);
        let (space, mut rng) = (Space::new(&capabilities, true), Rng(0));
        let jobs = (0..30_000).filter_map(|_| space.job(&space.draw(&mut rng, WaveKind::Plain)));
        let problems: Vec<_> = jobs.map(|job| job.point.problem).collect();
        let scalings: BTreeSet<_> = problems.iter().filter_map(|each| Some(each.scaling?.blocks.to_string())).collect();
        assert_eq!(
            Vec::from_iter(scalings),
            ["128x128,1x128", "1x128", "1x128,128x128", "1x16", "1x32", "row", "tensor"]
        );
        assert!(problems.iter().any(|each| each.amax) && problems.iter().any(|each| each.aux));
    }
}
