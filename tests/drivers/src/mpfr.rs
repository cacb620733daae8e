//! The MPFR library, as the oracle for functions of floats. It is loaded when first used.
#![allow(unsafe_code)]

use std::{
    ffi::{c_int, c_long, c_void},
    ptr,
    sync::LazyLock,
};

use libloading::Library;

/// This holds the exact product of two doubles, and leaves an error far below what is measured.
const PRECISION: c_long = 128;
const TO_NEAREST: c_int = 0;

static MPFR: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: loading MPFR runs no code that has conditions.
    unsafe { Library::new("libmpfr.so.6") }
        .expect("MPFR 4.2 is installed, as tests/setup/drivers.sh does")
});

/// MPFR's `mpfr_t`.
#[repr(C)]
pub struct Exact {
    precision: c_long,
    sign: c_int,
    exponent: c_long,
    limbs: *mut c_void,
}

/// Calls one of MPFR's functions, whose parameters must have the types that are stated.
macro_rules! call {
    ($name:expr, ($($argument:expr => $ty:ty),*) -> $result:ty) => {{
        let function = MPFR.get::<unsafe extern "C" fn($($ty),*) -> $result>($name.as_bytes());
        function.unwrap_or_else(|error| panic!("{error}"))($($argument),*)
    }};
}

impl Exact {
    pub fn of(value: f64) -> Self {
        let mut new = Self {
            precision: 0,
            sign: 0,
            exponent: 0,
            limbs: ptr::null_mut(),
        };
        // SAFETY: these are the functions' signatures, and the first initializes the number.
        unsafe {
            call!("mpfr_init2\0", (&mut new => &mut Self, PRECISION => c_long) -> ());
            call!("mpfr_set_d\0", (&mut new => &mut Self, value => f64, TO_NEAREST => c_int) -> c_int);
        }
        new
    }

    /// A function by the name that MPFR has for it. One that ends in `_si` or `2si` takes an integer last.
    pub fn apply(function: &str, operands: &[f64]) -> Self {
        let (name, mut result) = (format!("mpfr_{function}\0"), Self::of(0.0));
        let (out, numbers) = (
            &mut result,
            Vec::from_iter(operands.iter().map(|it| Self::of(*it))),
        );
        // SAFETY: MPFR's functions of numbers have these signatures, given that the count of operands is theirs.
        unsafe {
            match &numbers[..] {
                [x] if function == "lgamma" => {
                    call!(name, (out => &mut Self, &mut 0 => &mut c_int, x => &Self, TO_NEAREST => c_int) -> c_int)
                }
                [x] => call!(name, (out => &mut Self, x => &Self, TO_NEAREST => c_int) -> c_int),
                [x, _] if function.ends_with("si") => {
                    let n = operands[1] as c_long;
                    call!(name, (out => &mut Self, x => &Self, n => c_long, TO_NEAREST => c_int) -> c_int)
                }
                [x, y] => {
                    call!(name, (out => &mut Self, x => &Self, y => &Self, TO_NEAREST => c_int) -> c_int)
                }
                [x, y, z] => {
                    call!(name, (out => &mut Self, x => &Self, y => &Self, z => &Self, TO_NEAREST => c_int) -> c_int)
                }
                _ => panic!("MPFR has no {function} of {} operands", operands.len()),
            }
        };
        result
    }

    /// Rounded toward zero, except that an infinity or a NaN stays as it is.
    pub fn truncated(&self) -> f64 {
        // SAFETY: this is the function's signature.
        unsafe { call!("mpfr_get_d\0", (self => &Self, 1 => c_int) -> f64) }
    }

    /// `(self - other) / 2^exponent`.
    pub fn distance(&self, other: f64, exponent: i32) -> f64 {
        let [mut difference, mut scaled] = [0.0; 2].map(Self::of);
        // SAFETY: these are the functions' signatures.
        unsafe {
            call!("mpfr_sub_d\0", (&mut difference => &mut Self, self => &Self, other => f64, TO_NEAREST => c_int) -> c_int);
            call!("mpfr_div_2si\0", (&mut scaled => &mut Self, &difference => &Self, exponent.into() => c_long, TO_NEAREST => c_int) -> c_int);
        }
        scaled.truncated()
    }
}

impl Drop for Exact {
    fn drop(&mut self) {
        // SAFETY: this is the function's signature, and the number is initialized.
        unsafe { call!("mpfr_clear\0", (self => &mut Self) -> ()) }
    }
}
