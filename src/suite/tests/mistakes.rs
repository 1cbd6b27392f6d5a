//! Each mistake is refused with its cause, at the text that is at fault.

use super::{one_case, read};

/// A `§` marks where the error must point.
#[track_caller]
fn assert_refused(marked: &str, cause: &str) {
    let before = &marked[..marked.find('§').unwrap()];
    let (line, column) = (before.split('\n').count(), before.rsplit('\n').next().unwrap().len() + 1);
    let Err(error) = read(&marked.replace('§', "")) else { panic!("accepted: {marked}") };
    let message = error.to_string();
    assert!(message.contains(cause) && message.contains(&format!("s.yaml:{line}:{column}\n")), "{marked}\n{message}");
}

#[test]
fn in_the_structure() {
    for (text, cause) in [
        ("cases: §[]", "at least one case"),
        ("cases: §{name: a}", "a list"),
        ("§case: []", "did you mean `cases`?"),
        ("version: §2\ncases: []", "version 1"),
        ("suite: §a/b\ncases: []", "cannot hold `/`"),
        ("cases:\n- §f32", "expected keys with values"),
        ("cases:\n- §{type: f32, size: 1}", "needs a `name`"),
        ("cases:\n- {name: §\"a\\nb\"}", "one line"),
        ("cases:\n- §{name: a, size: 1}", "needs a `type`"),
        ("cases:\n- §{name: a, type: f32, m: 1}", "lacks `n` and `k`"),
        ("defaults: {type: f32, size: 1}\ncases:\n- name: a\n- name: §a", "an earlier case has this name"),
        ("defaults:\n  lda: §2\ncases:\n- {name: a, type: f32, size: 3}", "lda = 2 is too short"),
    ] {
        assert_refused(text, cause);
    }
}

#[test]
fn in_a_calling_condition() {
    for (keys, cause) in [
        ("type: f32, math: §emulated", "only f64 and cf64"),
        ("type: f64, half_offset: §true", "only a complex element"),
        ("type: f32, sub_batch: §4", "less than n"),
        ("type: f32, batch: 2, sub_batch: §1", "needs a single product"),
        ("type: f32, context: graph, callers: §2", "need one caller"),
        ("type: f32, context: late-inputs, sms: §8", "a kernel of its own"),
        ("type: f32, lda: 2^30, context: §late-inputs", "mostly padding"),
        ("type: f32, data: real, context: §after-fork", "needs exact data"),
        // Its first rounds are exact, but its last is not.
        ("type: bf16, m: 1, n: 1, k: 100000, float_state: §round-up", "needs exact data"),
    ] {
        assert_refused(&one_case(&format!("size: 4, {keys}")), cause);
    }
}

#[test]
fn in_a_type_or_a_shape() {
    for (keys, cause) in [
        ("size: 1, type: [f32, §c64]", "ambiguous"),
        ("size: 1, type: §f33", "unknown type `f33`"),
        ("size: 1, type: f32, type_c: §f64", "cannot have f64 output"),
        ("size: 1, type: f64, compute: §tf32", "cannot use tf32"),
        ("size: 1, type: f32, compute: f32, §math: tf32", "keep one"),
        ("size: 1, type: f32, compute: 3m, §math: pedantic", "keep one"),
        ("type: f32, size: §-1", "not a whole number"),
        ("type: f32, size: §4.096", "not a whole number"),
        ("type: f32, size: §1.000", "ambiguous"),
        ("type: f32, size: [1,§024]", "ambiguous"),
        ("type: f32, size: §9..1", "is empty"),
        ("type: f32, size: §1..9 by 0", "step of 0"),
        ("type: f32, size: §[]", "sweeps over nothing"),
        ("type: f32, size: §null", "missing"),
        ("type: f32, shape: [§2, 3, 4]", "not a shape"),
        ("type: f32, shape: 2x3x4, §size: 8", "keep one"),
        ("type: f32, §m: 1, groups: [2x3x4]", "takes its shapes from them"),
        ("type: f32, groups: [§[2, 3]]", "each group is"),
        ("type: f32, groups: [{size: §[1, 2]}]", "do not sweep"),
        ("type: f32, groups: [{size: 1, §layout: row}]", "unknown key"),
        ("type: i8, size: 2, alpha: §0.5", "does not fit i32"),
        ("type: i8, size: 2, data: §specials", "floating-point type"),
        ("type: cf32, shape: 1x1x1, data: {a: [§[1, 2i]], b: 1}", "must be real"),
    ] {
        assert_refused(&one_case(keys), cause);
    }
}

#[test]
fn in_the_other_keys() {
    for (keys, cause) in [
        ("§alhpa: 2", "did you mean `alpha`?"),
        ("beta: 1, §BETA: 2", "duplicate key"),
        ("type_c: f32, §type-c: f32", "given twice"),
        ("alpha: §'0,5'", "decimal mark"),
        ("alpha: §.inf", "finite"),
        ("alpha: §1e-50", "does not fit f32"),
        ("alpha: §1+2i", "does not fit f32"),
        ("scale_a: §1e-60", "that f32 holds"),
        ("trans: §NX", "two of N, T and C"),
        ("m: [2, 9], ldc: §8", "need 9 (in s/c at m=9)"),
        ("ld: §tight-1", "`tight+N`"),
        ("ld: §aligned-0.0", "`aligned-N`"),
        ("ldd: §4, output: in-place", "in place"),
        ("stride: §4", "needs a `batch`"),
        ("batch: 2, stride_c: §3", "overlap"),
        ("batch: 2, stride_c: §0", "overlap"),
        ("batch: 2, batching: pointers, stride: §4", "no strides"),
        ("batching: §pointers", "needs a `batch`"),
        ("entry: §[]", "no entry point"),
        ("sample: §0", "at least 1"),
        ("cover: §5", "from 1 to 4"),
        ("sample: 3, §cover: 2", "keep one"),
        ("callers: §129", "from 1 to 128"),
        ("data: §[exact, real]", "does not sweep"),
        ("data: §{a: 1}", "both `a` and `b`"),
        ("data: §{a: [1, 2, 3], b: 1}", "has 3 values, but A has 4"),
        ("data: §{a: 1e39, b: 1}", "which f32 cannot"),
        ("beta: 1, data: §{a: 1, b: 1, expect: 2}", "depends on `c`"),
        ("data: {a: 1, b: 1, expect: [2, 2, §3, 2]}", "no correct library could pass"),
        ("data: §overflow, alpha: 2", "alpha = 1 or -1"),
        ("data: real, float_state: §round-up", "needs exact data"),
        ("alias: §true, lda: 3", "one buffer"),
        ("batch: 2, invalid: §lda", "a single product"),
    ] {
        assert_refused(&one_case(&format!("type: f32, size: 2, {keys}")), cause);
    }
}

#[test]
fn past_a_limit() {
    for (case, cause) in [
        ("{name: c, type: f32, size: §2^32}", "from 0 to 4294967295"),
        ("{name: c, type: f32, size: §2^20}", "1 TiB"),
        ("{name: c, type: f32, size: 2, ldc: §2^63}", "16 TiB"),
        ("{name: c, type: f32, size: §1..2^31}", "more than 10000000 values"),
        ("§{name: c, type: f32, m: 1..999, n: 1..999, k: 1..999}", "more than 20000000 points"),
        ("§{name: c, type: f32, m: &many 1..99999, n: *many, k: *many, batch: *many, sample: 1}", "2^64"),
    ] {
        assert_refused(&format!("cases:\n- {case}"), cause);
    }
}
