//! Scales for the rows or the blocks of the inputs. A case says which blocks, and a backend how their scales are stored.

use super::{ElementType, Operand, Signature};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use std::fmt;
use std::str::FromStr;

/// The elements of an input that share a scale. A side of 0 spans the whole matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Block {
    /// Rows of op(A), or columns of op(B).
    pub outer: u16,
    /// Along k.
    pub depth: u16,
}

/// The block shapes of A and of B. `None` for an input that has no scales.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Blocks(pub [Option<Block>; 2]);

/// Each value of an input is scale × (element − zero point), with the scale and the zero point of its block.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    pub blocks: Blocks,
    /// The scales' type.
    pub element: ElementType,
    /// For each integer input that has scales.
    pub zero_points: bool,
}

/// What a backend chooses about a problem's tensors. No value depends on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Storage {
    /// An element of fewer than 8 bits has a byte to itself.
    pub unpacked: bool,
    /// Of the scales and the zero points of A, and of B.
    pub scales: [ScaleLayout; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub enum ScaleLayout {
    /// The scales are contiguous along k.
    #[default]
    AlongK,
    /// The same, and each such run is padded to a multiple of 4.
    AlongKPadded,
    /// The scales are contiguous along m for A, and along n for B.
    AlongOuter,
    /// cuBLASLt's whole tiles of 128 rows by 4 blocks. Their padding must be zero.
    Tiled,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "unknown scaling `{0}`; expected none, tensor, row, a block such as 1x32 whose second number runs along k, \
     or one of those for A and one for B, as in '1x128,128x128'"
)]
pub struct UnknownScaling(String);

impl Block {
    pub const TENSOR: Self = Self { outer: 0, depth: 0 };
    pub const ROW: Self = Self { outer: 1, depth: 0 };
    /// The block of the MX formats. NVFP4's follows.
    pub const MX: Self = Self { outer: 1, depth: 32 };
    pub const NV: Self = Self { outer: 1, depth: 16 };

    /// How many blocks there are along m or n, and along k. The last of each may be partial.
    pub fn counts(self, outers: usize, k: usize) -> [usize; 2] {
        [(outers, self.outer), (k, self.depth)]
            .map(|(size, side)| if side == 0 { 1 } else { size.div_ceil(side.into()) })
    }
}

impl Blocks {
    pub const fn both(block: Block) -> Self {
        Self([Some(block); 2])
    }

    pub fn of(self, input: Operand) -> Option<Block> {
        *self.0.get(input as usize)?
    }

    /// The default type of the scales: e8m0 for MX blocks, e4m3 for NVFP4's, and otherwise f32.
    pub fn usual_element(self, signature: Signature) -> ElementType {
        let are_all = |block| self.0.iter().flatten().all(|each| *each == block);
        match () {
            () if signature.a.is_integer() || signature.b.is_integer() => ElementType::F32,
            () if are_all(Block::MX) => ElementType::E8m0,
            () if are_all(Block::NV) => ElementType::E4m3,
            () => ElementType::F32,
        }
    }
}

impl Scaling {
    pub const ELEMENTS: [ElementType; 5] =
        [ElementType::F32, ElementType::F16, ElementType::Bf16, ElementType::E8m0, ElementType::E4m3];
}

impl ScaleLayout {
    const TILE: [usize; 2] = [128, 4];

    /// The elements of one matrix's scales, padding included.
    pub fn len(self, [across, along]: [usize; 2]) -> usize {
        let [rows, run] = match self {
            Self::AlongK | Self::AlongOuter => [1, 1],
            Self::AlongKPadded => [1, 4],
            Self::Tiled => Self::TILE,
        };
        across.next_multiple_of(rows).saturating_mul(along.next_multiple_of(run))
    }

    pub fn offset(self, [across, along]: [usize; 2], [row, block]: [usize; 2]) -> usize {
        match self {
            Self::AlongK => row * along + block,
            Self::AlongKPadded => row * along.next_multiple_of(4) + block,
            Self::AlongOuter => block * across + row,
            Self::Tiled => {
                let tile = row / 128 * along.div_ceil(4) + block / 4;
                512 * tile + 16 * (row % 32) + 4 * (row % 128 / 32) + block % 4
            }
        }
    }
}

impl FromStr for Blocks {
    type Err = UnknownScaling;

    /// Also takes the form in an id, with `+` for the comma.
    fn from_str(text: &str) -> Result<Self, UnknownScaling> {
        let one = |word: &str| match word {
            "none" => Some(None),
            "tensor" => Some(Some(Block::TENSOR)),
            "row" => Some(Some(Block::ROW)),
            _ => {
                let side = |digits: &str| digits.parse().ok().filter(|side| *side > 0);
                let (outer, depth) = word.split_once(['x', '×'])?;
                Some(Some(Block { outer: side(outer)?, depth: side(depth)? }))
            }
        };
        let compact: String = text.to_lowercase().split_whitespace().collect();
        let (a, b) = compact.split_once([',', '+']).unwrap_or((&compact, &compact));
        one(a).zip(one(b)).map(|(a, b)| Self([a, b])).ok_or_else(|| UnknownScaling(text.into()))
    }
}

impl fmt::Display for Blocks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b] = self.0.map(|block| match block {
            None => "none".into(),
            Some(Block::TENSOR) => "tensor".into(),
            Some(Block::ROW) => "row".into(),
            Some(Block { outer, depth }) => format!("{outer}x{depth}"),
        });
        if a == b { f.write_str(&a) } else { write!(f, "{a},{b}") }
    }
}

impl schemars::JsonSchema for Blocks {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Scaling".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "description": "tensor, row, or blocks such as 1x32 or 1x128,128x128"})
    }
}

impl Serialize for Blocks {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() { out.collect_str(self) } else { self.0.serialize(out) }
    }
}

impl<'de> Deserialize<'de> for Blocks {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match input.is_human_readable() {
            true => String::deserialize(input)?.parse().map_err(Error::custom),
            false => Deserialize::deserialize(input).map(Self),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scaling_reads_back_as_it_is_written() {
        for text in ["none", "tensor", "row", "1x32", "1x128,128x128", "none,1x64", "row,tensor"] {
            assert_eq!(text.parse::<Blocks>().unwrap().to_string(), text);
        }
        assert_eq!("1X128, 1×128".parse::<Blocks>().unwrap().to_string(), "1x128");
        for slip in ["", "32", "0x32", "1x", "1x32,", "1x32,1x32,1x32", "rows", "1x70000"] {
            assert!(slip.parse::<Blocks>().is_err(), "{slip}");
        }
    }

    #[test]
    fn each_layout_gives_every_scale_a_place_of_its_own() {
        use ScaleLayout::*;
        for (layout, counts) in [AlongK, AlongKPadded, AlongOuter, Tiled].map(|layout| (layout, [130, 5])) {
            let places = (0..130).flat_map(|row| (0..5).map(move |block| layout.offset(counts, [row, block])));
            let places: std::collections::BTreeSet<_> = places.collect();
            assert!(places.len() == 650 && *places.last().unwrap() < layout.len(counts), "{layout:?}");
        }
    }
}
