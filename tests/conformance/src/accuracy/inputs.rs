//! The operands that a function is tried on.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, SQRT_2};

use fastrand::Rng;

use super::{Function, Row, format::Format};

/// Every pair of these is tried, with either sign.
const SPECIAL: [f64; 8] = [0.0, 0.5, 1.0, 2.0, 3.0, 10.0, f64::INFINITY, f64::NAN];

/// Where the methods change, results overflow, or the most digits cancel.
#[rustfmt::skip]
const HARD: [f64; 26] = [
    0.25, 1.5, 2.5, 8.0, 10.5, 22.0, 27.5, 44.0, 50.0, 120.0, 190.0, 760.0, 6000.0, 1e8, SQRT_2, FRAC_1_SQRT_2, LN_2 / 2.0,
    88.722_839, 103.972_08, 709.782_712_893_384, 745.133_219_101_941_1, 35.040_1, 171.624_376_956_302_7,
    // The `f32`s and the `f64` that are nearest to a multiple of a quarter turn.
    252.898_208_618_164_06, 7.729_178_919_452_904e28, 5.319_372_648_326_541e255,
];

pub(super) fn sample(function: &Function, format: Format, count: usize, seed: u64) -> Vec<Row> {
    let random = &mut Rng::with_seed(seed);
    let least_normal = 1 << format.places;
    let extremes = [
        1,
        least_normal - 1,
        least_normal,
        format.near(f64::INFINITY) - 1,
    ];
    let special = SPECIAL
        .map(|it| format.near(it))
        .into_iter()
        .chain(extremes);
    let special: Vec<_> = special.flat_map(|it| [it, it ^ format.sign()]).collect();
    let mut rows = Vec::new();
    for &x in &special {
        let others = if function.operands == 1 {
            &[0]
        } else {
            &special[..]
        };
        for &y in others {
            let thirds = if function.operands == 3 {
                &special[..]
            } else {
                &[0]
            };
            rows.extend(thirds.iter().map(|&z| [x, y, z]));
        }
    }
    for value in HARD.into_iter().flat_map(|it| [it, -it]) {
        let around =
            (-2..=2).map(|step| format.near(value).wrapping_add_signed(step) & format.mask());
        rows.extend(around.map(|x| [x, any(format, random), any(format, random)]));
    }
    rows.extend((0..count).map(|_| related(function, format, random)));
    if function.takes_integer() {
        for row in &mut rows {
            let size = 1 << random.choice([2, 2, 4, 8, 11, 30]).unwrap_or(0);
            row[1] = u64::from(random.i32(-size..=size) as u32);
        }
    }
    rows
}

/// Half of the time the later operands are chosen so that the result cancels, or is of moderate size.
fn related(function: &Function, format: Format, random: &mut Rng) -> Row {
    let mut row = [(); 3].map(|()| any(format, random));
    let [x, y, _] = row.map(|it| format.value(it));
    let range = f64::from(format.bias + format.places);
    match function.name {
        _ if random.bool() => {}
        "pow" | "powr" => row[1] = format.near((random.f64() * 2.0 - 1.0) * range / x.abs().log2()),
        "fma" if random.bool() => row[2] = nearby(format, -x * y, random),
        // The product lands near a tie of the sum.
        "fma" => {
            row[2] = nearby(
                format,
                x * y * 2_f64.powi(format.places + random.i32(-1..3)),
                random,
            )
        }
        _ => {
            row[1] = nearby(
                format,
                x * 2_f64.powi(random.i32(-3..3) * random.i32(0..20)),
                random,
            ) ^ (row[1] & format.sign())
        }
    }
    row
}

fn any(format: Format, random: &mut Rng) -> u64 {
    let size = match random.u8(..10) {
        0 | 1 => random.u64(..) & format.mask(),
        2 => format.near(random.f64()),
        3 => format.near(random.f64() * 4.0),
        4 => format.near(random.f64() * random.choice([12.0, 40.0, 200.0, 800.0]).unwrap_or(0.0)),
        5 => format.near((random.f64() * 80.0 - 40.0).exp2()),
        6 => nearby(format, f64::from(random.u8(..24)) / 2.0, random),
        7 => nearby(
            format,
            (random.f64() * 30.0).exp2().round() * FRAC_PI_2,
            random,
        ),
        8 => nearby(format, 1.0, random),
        _ => random.u64(..4 << format.places) >> random.i32(0..format.places),
    };
    size ^ (u64::from(random.bool()) * format.sign())
}

fn nearby(format: Format, value: f64, random: &mut Rng) -> u64 {
    let reach = 1 << (random.i32(0..format.places) * i32::from(random.bool()));
    format
        .near(value)
        .wrapping_add_signed(random.i64(-reach..=reach))
        & format.mask()
}
