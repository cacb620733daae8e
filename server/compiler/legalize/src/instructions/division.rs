//! An OpenCL kernel's division of floats, which may be 2.5 ulps off unless they are doubles.

use super::expansion::{link, routine};
use super::push_checked;
use super::selection::{Call, Selector};
use crate::Builder;
use spvc_import::Result;
use spvc_ir::{Math, Op, Value};

pub(super) fn build(b: &mut Builder, selector: &Selector, call: &Call) -> Result<Value> {
    let math = match b.types.bits(call.ty) {
        _ if selector.is_same_family || call.instruction.is_fast => Math::NativeDiv,
        32 => return link(b, routine("full_range_div"), call.operands, call),
        _ => Math::Div,
    };
    push_checked(b, Op::Math(math), call.ty, call.operands)
}
