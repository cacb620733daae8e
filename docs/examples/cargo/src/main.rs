const DOUBLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/double.spv"));

fn main() {
    println!("{} bytes of SPIR-V {}.{}", DOUBLE.len(), DOUBLE[6], DOUBLE[5]);
}
