# The faults of docs/findings.md, as `regressions` meets them.
version: 2
expectations:
  # The Haswell kernels. BLIS picks them on every Zen, and on a Skylake in which it does not find two FMA units.
  - &reads
    reason: The small sgemm kernels read past their operands.
    link: https://github.com/flame/blis/issues/635
    vendor: blis
    version: "0.9.0"
    kernel: zen
    clause: reads
    when: type = f32
    ids: [regressions-blis/reads-past-c/*, regressions-blis/reads-past-input/*]
  - {<<: *reads, kernel: haswell}
  - &transposes
    reason: A grouped call fails on groups whose transposes differ.
    link: docs/findings.md#cpu-libraries
    vendor: blis
    version: 0.9..2.0
    clause: exact
    ids: regressions-blis/groups-with-other-transposes/*
  # It rejects a valid leading dimension and returns, so the output keeps what it held, which is NaN if beta is 0.
  - {<<: *transposes, effect: [unwritten, not-finite], when: [kind = grouped, mixed_transposes = true], ids: []}
