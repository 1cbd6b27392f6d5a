//! The assumptions that several formats make. Each has one wording, so that the user is told of it once.

pub const NO_ALPHA: &str = "alpha is not logged: taken as 1";
pub const NO_BETA: &str = "beta is not logged, as when it is on the device: taken as 0";
pub const NO_LD: &str = "a leading dimension is not logged: taken as tight";
pub const TILED_ORDER: &str = "a tiled order is taken as column-major";
pub const SCALES: &str = "the values of scales are not logged: taken as 2 for A and 0.25 for B";
pub const WIDE_SCALES: &str = "scales of a kind that no case can have are taken as one for the whole matrix";
pub const OTHER_EPILOGUE: &str =
    "gradients, activations other than ReLU and GELU, and any auxiliary output but GELU's are left out";
pub const C_LIKE_D: &str = "C is given the type of D";
pub const C_STRIDED_LIKE_D: &str = "C is given the order and stride of D";
pub const BIAS_TYPE: &str = "the bias is given the type that is usual for the product, which is not the logged one";
pub const SCALE_C: &str = "the scale of C is not logged: taken as 0.5";
pub const SCALE_D: &str = "the output's scale is not logged: taken as 0.125";
pub const WIDE_SCALE_D: &str = "the scale of an output that is wider than 8 bits (dScalePointer, scaleD) is left out";
pub const ALPHA_VECTOR: &str = "an alpha or a beta for each row is taken as one for the whole matrix";
pub const EMULATED_F64: &str = "emulated f64 is taken as plain f64";
