//! The words that the mutators try.

use fastrand::Rng;

/// A word can mostly stand for another of its row.
const KINDS_OF_WORD: [&str; 15] = [
    "u1 i7 u8 i8 u16 i16 u24 u32 i32 i33 u64 i64 u65 i128 u200 bool f16 f32 f64 vec<2,u8> vec<3,i64> \
     vec<4,f16> vec<16,u32> vec<19,i33> vec<5,f32> vec<3,bool> array<0,u8> array<3,u16> mat<2,3,f32>",
    "add sub mul add_sat sub_sat mul_sat mul_hi div rem div_floor mod div_unchecked rem_unchecked \
     and or xor min max pow atan2 dot cross matmul",
    "add_overflow sub_overflow mul_overflow",
    "shl shr shl_sat shl_unchecked shr_unchecked rotl rotr",
    "neg abs not bit_reverse byte_swap floor ceil trunc round sqrt rsqrt sin exp log10 tanh transpose",
    "clz ctz popcount",
    "eq ne lt le gt ge",
    "cast cast_unchecked bitcast splat make",
    "fma mad clamp select",
    "reduce_add reduce_mul reduce_min reduce_max reduce_and reduce_or reduce_xor",
    "atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor atomic_exchange",
    "global_id local_id group_id group_size group_count",
    "local shared global constant generic physical",
    "1d 2d 3d cube",
    "0 1 2 3 4 5 7 8 16 31 32 33 64 255 256 65536 -1 0xffffffff 0x8000000000000000 0.5 1e39",
];

pub(crate) fn word_like(word: &str, random: &mut Rng) -> Option<String> {
    let word = if word.parse::<f64>().is_ok() || word.starts_with("0x") {
        "0"
    } else {
        word
    };
    let row = KINDS_OF_WORD
        .iter()
        .find(|row| row.split(' ').any(|each| each == word))?;
    random
        .choice(row.split(' ').collect::<Vec<_>>())
        .map(String::from)
}
