//! An OpenCL kernel's quotients and roots, which need not be correctly rounded unless they are doubles.

use super::expansion::{link, routine};
use super::push_checked;
use super::selection::{Call, Selector};
use crate::Builder;
use spvc_import::Result;
use spvc_ir::{Math, Op, Value};

pub(super) fn build(b: &mut Builder, selector: &Selector, call: &Call) -> Result<Value> {
    let math = match b.types.bits(call.ty) {
        _ if selector.is_same_family || call.instruction.is_fast => Math::NativeDiv,
        32 if !call.instruction.is_exact => {
            return link(b, routine("full_range_div"), call.operands, call);
        }
        _ => Math::Div,
    };
    push_checked(b, Op::Math(math), call.ty, call.operands)
}

pub(super) fn root(b: &mut Builder, name: &str, call: &Call) -> Result<Value> {
    let (math, of_singles) = match name {
        "sqrt" => (Math::Sqrt, "full_range_sqrt"),
        _ => (Math::Rsqrt, "full_range_rsqrt"),
    };
    match b.types.bits(call.ty) {
        32 if !call.instruction.is_exact => link(b, routine(of_singles), call.operands, call),
        _ => push_checked(b, Op::Math(math), call.ty, call.operands),
    }
}
