//! One point of a case, with every sweep resolved: a problem, its data and how it is called.

use super::{
    Algorithms, Conditions, Fill, Group, Guard, Layout, Output, PerOperand, Problem, Scalar, Tile, named_enum,
};
use std::sync::Arc;

named_enum! {
    /// The kinds of generated data. `docs/contract.md` says what each can see.
    pub enum DataKind("kind of data") {
        Exact = "exact" | "integers",
        Mantissa = "mantissa" | "full-mantissa",
        Accumulator = "accumulator",
        Spread = "spread",
        Real = "real" | "real-valued" | "random",
        Positive = "positive",
        Specials = "specials",
        Overflow = "overflow",
        Subnormals = "subnormals" | "subnormal",
        HeavyTailed = "heavy-tailed",
    }
}

named_enum! {
    /// How many points go through an entry point that most likely runs the same kernels as another one, its twin.
    #[derive(Default)]
    pub enum Twins("choice of twins") {
        #[default]
        All = "all",
        /// `cublasSgemm_64` runs one shape in eight, and those too large for `cublasSgemm`, which runs all the others.
        Sampled = "sampled",
        /// Likewise, and `sgemm_` runs only one large shape in eight, since `cblas_sgemm` runs them all.
        Few = "few",
    }
}

impl Twins {
    /// Whether a call of this many multiply-adds takes a CPU longer than all the rest of its point.
    pub fn is_expensive(volume: f64) -> bool {
        volume > 1e6
    }
}

named_enum! {
    /// A call made just before the point's own, whose result is not judged.
    #[derive(Default)]
    pub enum Predecessor("earlier call") {
        #[default]
        None = "none",
        /// A slightly larger problem that is NaN throughout.
        Nan = "nan",
    }
}

/// The elements of an operand, as a suite gives them.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    All(Scalar),
    /// In storage order, without padding, one matrix after another.
    Each(Arc<[Scalar]>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Given {
    pub a: Values,
    pub b: Values,
    pub c: Option<Values>,
    pub bias: Option<Values>,
    pub expect: Option<Values>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Generated(DataKind),
    Given(Arc<Given>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    pub problem: Problem,
    pub data: Data,
    pub guard: Guard,
    pub conditions: Conditions,
    pub algorithms: Algorithms,
    pub twins: Twins,
    pub after: Predecessor,
    /// How often the buffers get new contents.
    pub rounds: usize,
    /// How often each call is made.
    pub repeat: usize,
    /// Threads that call at once, each with its own data.
    pub callers: usize,
}

impl Point {
    pub const MAX_CALLERS: usize = 128;
}

impl Data {
    /// `None` for values that a suite gives.
    pub fn kind(&self) -> Option<DataKind> {
        if let Self::Generated(kind) = self { Some(*kind) } else { None }
    }
}

impl Values {
    pub fn get(&self, index: usize) -> Scalar {
        match self {
            Self::All(value) => *value,
            Self::Each(values) => values[index],
        }
    }

    pub fn as_slice(&self) -> &[Scalar] {
        match self {
            Self::All(value) => std::slice::from_ref(value),
            Self::Each(values) => values,
        }
    }
}

impl Tile {
    /// A product with the same result, which the oracle can judge: diag(row) X + (column + beta).
    /// The library is shown only X, which is B, and the output.
    pub fn as_product(self, point: &Point, [m, n]: [usize; 2]) -> Point {
        let matrix = |columns: usize, value: &dyn Fn(usize, usize) -> f64| {
            Values::Each((0..m * columns).map(|index| Scalar::real(value(index / columns, index % columns))).collect())
        };
        let given = Given {
            a: matrix(m, &|row, column| if row == column { row as f64 } else { 0.0 }),
            b: matrix(n, &|row, column| match self.fill {
                Fill::Ones => 1.0,
                Fill::Positions => (2 + (5 * row + 3 * column + row * column / 7) % 13) as f64,
            }),
            c: Some(matrix(n, &|_, column| column as f64 + self.beta)),
            bias: None,
            expect: None,
        };
        let mut product = Point { data: Data::Given(Arc::new(given)), ..point.clone() };
        let problem = &mut product.problem;
        (problem.layouts, problem.output) = (PerOperand::from_fn(|_| Layout::Row), Output::Separate);
        let ld = PerOperand([m, n, n, n, n]);
        problem.groups[0] = Group { m, n, k: m, alpha: Scalar::ONE, beta: Scalar::ONE, ld, ..problem.groups[0] };
        product
    }
}
