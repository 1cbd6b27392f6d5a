//! Tests our own fill and checksum kernels against the host's oracle, before any library is judged with them.

use super::evidence;
use crate::gemm::{Arithmetic, Direction, Operand, Role, Scalar, ScaleLayout, Tensor, codec};
use crate::oracle::{Generator, Poison, Round};
use crate::suite;
use crate::vendor::{CallError, Contents, Memory, Position};
use serde_json::json;

#[derive(Debug, thiserror::Error)]
pub enum SelfTestError {
    #[error(transparent)]
    Device(#[from] CallError),
    #[error("the device made other data for {0} than the host")]
    Data(Role),
    #[error("the device's summary of a right output is not the host's")]
    Right,
    #[error("the device's summary of a wrong output is that of the right one")]
    Wrong,
    #[error("the device's digest of a buffer does not follow its bytes")]
    Digest,
}

/// Between them the points have each width of element, and reach every branch of the kernels.
pub fn run(memory: &mut Memory) -> Result<(), SelfTestError> {
    let points = [
        json!({"type": "bf16", "shape": "33x19x300", "trans": "TN", "beta": 2, "epilogue": "bias", "ld": "tight+3"}),
        json!({"type": "e4m3", "shape": "18x5x16", "batch": 3, "batching": "pointers", "scale_a": 0.5}),
        json!({"type": "f64", "shape": "7x20x9", "layout": "row", "batch": 2, "stride_b": 0, "alpha": -0.25, "beta": 1}),
        json!({"type": "i8", "shape": "12x12x12", "alpha": 2}),
        json!({"type": "e2m1xe3m2", "shape": "4x8x72", "scaling": "1x32"}),
        json!({"type": "i4xf16", "shape": "6x5x40", "trans": "TN", "scaling": "2x16", "zero_points": true}),
    ];
    let layouts = [[ScaleLayout::AlongOuter, ScaleLayout::AlongK], [ScaleLayout::Tiled, ScaleLayout::AlongKPadded]];
    points.iter().zip(layouts.iter().cycle().skip(1)).try_for_each(|(keys, layouts)| {
        let mut point =
            suite::from_description(keys.as_object().expect("they are maps")).expect("the points are valid");
        point.problem.storage.scales = *layouts;
        agrees(memory, Round::new(&point, 1, 0))
    })
}

fn agrees(memory: &mut Memory, mut round: Round) -> Result<(), SelfTestError> {
    round.has_checksum = true;
    let (problem, generator) = (&round.problem, &round.generator().expect("the round suits a device"));
    let on_the_host = |tensor: &Tensor| {
        let mut bytes = vec![0; tensor.layout.len()];
        round.write(tensor, Poison::FULL, &mut bytes);
        bytes
    };
    let roles = problem.operands(Operand::D) | problem.optional_tensors();
    for role in roles.iter().filter(|&role| Generator::makes(problem, role)) {
        let tensor = Tensor::new(problem, role);
        let (mut made, position) =
            (vec![0; tensor.layout.len()], Position::flush(Direction::of(tensor.role, Operand::D)));
        memory.with_queue(|queue| {
            queue.place(&tensor, Contents::Generated(problem, generator), position)?;
            evidence::fetch(&tensor, &mut made, queue)
        })?;
        if made != on_the_host(&tensor) {
            return Err(SelfTestError::Data(tensor.role));
        }
    }

    let (output, arithmetic) = (Tensor::new(problem, Operand::D), Arithmetic::weakest(problem.signature, problem.math));
    let write = |bytes: &mut [u8], offset, value| {
        let element = codec::encode_scalar(output.element, value);
        bytes[output.layout.bytes_of(offset, 1)].copy_from_slice(&element[..output.element.bytes(1)]);
    };
    let (mut right, expected) = (on_the_host(&output), round.expected(Operand::D, &arithmetic));
    expected.iter().for_each(|each| write(&mut right, each.offset, each.value));
    let mut summarise = |bytes: &[u8], nonce| {
        memory.with_queue(|queue| {
            queue.place(&output, Contents::Buffer(bytes), Position::flush(Direction::Output))?;
            queue.flush()?;
            queue.summarise((problem, generator), Operand::D, nonce, None)
        })
    };
    let summary = summarise(&right, 1)?;
    if !summary.is_right(problem, generator, 1) || summary.comparison() != round.judge(&output, &right, &arithmetic) {
        return Err(SelfTestError::Right);
    }

    let (mut wrong, last) = ([(); 3].map(|()| right.clone()), expected[expected.len() - 1]);
    write(&mut wrong[0], last.offset, Scalar::real(if last.value.is_zero() { 1.0 } else { 0.0 }));
    wrong[1][output.layout.bytes_of(last.offset, 1).start] ^= 1;
    wrong[2][output.layout.bytes_of(0, 1).start - 1] ^= 1;
    for (bytes, nonce) in wrong.iter().zip(2..) {
        if summarise(bytes, nonce)?.shows(summary.checksum) {
            return Err(SelfTestError::Wrong);
        }
    }

    let mut digest = |bytes: &[u8]| {
        memory.with_queue(|queue| {
            queue.place(&output, Contents::Buffer(bytes), Position::flush(Direction::Output))?;
            queue.digest(&output)
        })
    };
    if digest(&right)? == digest(&wrong[1])? || digest(&right)? != digest(&right)? {
        return Err(SelfTestError::Digest);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vendor::Host;
    use proptest::prelude::*;
    use proptest::sample::select;
    use serde_json::Value;

    fn shape() -> impl Strategy<Value = String> {
        (1..70, 1..40, prop_oneof![0..20, 200..700]).prop_map(|(m, n, k)| format!("{m}x{n}x{k}"))
    }

    fn batching() -> impl Strategy<Value = Value> {
        let group = (shape(), 0..3, select(vec![0, 1]), select(vec![0, 2]));
        let group = group.prop_map(
            |(shape, batch, alpha, beta)| json!({"shape": shape, "batch": batch, "alpha": alpha, "beta": beta}),
        );
        prop_oneof![
            (shape(), select(vec!["none", "bias"])).prop_map(|(shape, bias)| json!({"shape": shape, "epilogue": bias})),
            (shape(), 1..5).prop_map(|(shape, batch)| json!({"shape": shape, "batch": batch, "batching": "pointers"})),
            (shape(), 1..5, select(vec!["stride_a", "stride_b"]), select(vec!["0", "tight+5", "interleaved"]))
                .prop_map(|(shape, batch, key, stride)| json!({"shape": shape, "batch": batch, key: stride})),
            prop::collection::vec(group, 1..4).prop_map(|groups| json!({"groups": groups})),
        ]
    }

    fn round() -> impl Strategy<Value = Round> {
        let types = suite::type_set("all").unwrap().into_iter().map(|signature| signature.to_string());
        let types = select(types.chain(["e4m3fnuz".into(), "e5m2fnuz".into()]).collect::<Vec<_>>());
        let scalars = || select(vec![0.0, 1.0, -2.0, 0.5, 3.0, 1.0 / 1024.0]);
        let layout =
            (select(vec!["col", "row"]), select(vec!["NN", "NT", "TN", "TT"]), select(vec!["tight", "tight+3"]));
        let all =
            (types, batching(), (scalars(), scalars()), layout, select(vec!["exact", "accumulator"]), any::<u64>());
        all.prop_filter_map("no device can check it", |(types, mut keys, (alpha, beta), (layout, trans, ld), data, seed)| {
            let more = json!({"type": types, "alpha": alpha, "beta": beta, "layout": layout, "trans": trans, "ld": ld, "data": data});
            keys.as_object_mut()?.extend(more.as_object()?.clone());
            let point = suite::from_description(keys.as_object()?).ok()?;
            Some(Round::new(&point, seed, seed as usize % Round::count(&point))).filter(|round| round.generator().is_some())
        })
    }

    fn quantised_round() -> impl Strategy<Value = Round> {
        use ScaleLayout::*;
        let types =
            "e4m3 e4m3-to-bf16 e5m2-to-f16 e2m1 e2m1-to-f16 e2m3xe3m2 e4m3xe2m1 bf16xi4 u4xf16 f32xi8 i4 u8xi8-to-f32";
        let scalings = "none tensor row 1x32 1x16 1x128,128x128 3x5,2x7 none,1x32 row,none";
        let words = |text: &'static str| select(text.split(' ').collect::<Vec<_>>());
        let more = select(vec![
            json!({}),
            json!({"zero_points": true}),
            json!({"scale_type": "bf16", "beta": 2}),
            json!({"scale_type": "f16", "alpha": 0}),
            json!({"scale_a": 0.5}),
            json!({"data": "accumulator"}),
            json!({"ld": "tight+4"}),
        ]);
        let storage = (any::<bool>(), [(); 2].map(|()| select(vec![AlongK, AlongKPadded, AlongOuter, Tiled])));
        let whole =
            (1..40, 1..12, 1..80).prop_map(|(m, n, k)| json!({"shape": format!("{}x{}x{}", 4 * m, 4 * n, 4 * k)}));
        let keys = (prop_oneof![batching(), whole], more, words(types), words(scalings), words("NN NT TN TT"));
        (keys, storage, any::<u64>()).prop_filter_map("no device can check it", |(keys, (unpacked, scales), seed)| {
            let (mut keys, more, types, scaling, trans) = keys;
            for more in [more, json!({"type": types, "scaling": scaling, "trans": trans})] {
                keys.as_object_mut()?.extend(more.as_object()?.clone());
            }
            let mut point = suite::from_description(keys.as_object()?).ok()?;
            point.problem.storage = crate::gemm::Storage { unpacked, scales };
            Some(Round::new(&point, seed, seed as usize % Round::count(&point)))
                .filter(|round| round.generator().is_some())
        })
    }

    #[test]
    fn a_sound_device_passes() {
        run(&mut Memory::new(&Host).unwrap()).unwrap();
    }

    proptest! {
        #![proptest_config(crate::seeded(1500))]
        #[test]
        fn the_kernels_and_the_oracle_agree_on_data_verdicts_and_digests(round in round()) {
            agrees(&mut Memory::new(&Host).unwrap(), round).unwrap();
        }

        #[test]
        fn they_agree_on_scales_zero_points_and_packed_elements(round in quantised_round()) {
            agrees(&mut Memory::new(&Host).unwrap(), round).unwrap();
        }
    }
}
