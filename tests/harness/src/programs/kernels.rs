//! Generated KIR kernels. Each seed gives a different cache key.

use spvc_client::proto::CompileRequest;

/// A hash kernel of `rounds` 64-bit rounds.
pub fn hash(seed: u32, rounds: u32) -> String {
    let round = |round| {
        let shift = 1 + round % 61;
        format!("  state = mul(xor(state, shr(state, {shift})), 0x9e37_79b9_7f4a_7c15)\n")
    };
    let rounds: String = (0..rounds).map(round).collect();
    format!(
        "kernel hash(values: buffer<u64>) workgroup(64) {{\n  \
         var state: u64 = add(values[global_id(0)], {seed})\n\
         {rounds}  values[global_id(0)] = state\n}}\n"
    )
}

/// A kernel that keeps a worker busy, since validation takes time quadratic in the number of blocks.
pub fn slow(seed: u32) -> String {
    let branch = |index| format!("  if eq(values[{index}], {seed}) {{ values[0] = {index} }}\n");
    let branches: String = (1..800).map(branch).collect();
    format!("kernel slow(values: buffer<u32>) workgroup(1) {{\n{branches}}}\n")
}

pub fn request(source: String) -> CompileRequest {
    CompileRequest {
        source: source.into(),
        file_name: "kernel.kir".into(),
        ..Default::default()
    }
}
