#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use spvc_fuzz::{module, mutate_in_place};

fuzz_target!(|bytes: &[u8]| {
    module::check(bytes);
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate_in_place(module::mutate, data, size, most, seed)
        .unwrap_or_else(|| fuzzer_mutate(data, size, most))
});
