//! Prints a unit between two passes.

use crate::unit::{Role, Unit};
use rspirv::spirv::{GlslStd450Op, OpenclStd100Op};
use spvc_ir::{FunctionId, Listing, Lowered, LoweredGlobal, Op, SourceMap, Varying};

/// `marked` is an instruction to point out.
pub(crate) fn print(
    unit: &Unit<'_>,
    source_map: &SourceMap,
    marked: Option<(FunctionId, usize)>,
) -> String {
    let source = Listing::new(unit.source, source_map).marking(marked);
    // The unit has no functions of its own until `specialize` has made them.
    if unit.functions.is_empty() {
        return source.to_string();
    }
    let globals = unit.globals.iter().map(|it| LoweredGlobal {
        ty: it.ty,
        site: it.site,
        attributes: attributes(it.role),
    });
    let globals: Vec<_> = globals.collect();
    let op_name = |op| match op {
        Op::Lowered(Lowered::Extended(number)) if unit.is_kernel() => {
            OpenclStd100Op::from_u32(number.into()).map(|it| format!("OpenCL.{it:?}"))
        }
        Op::Lowered(Lowered::Extended(number)) => {
            GlslStd450Op::from_u32(number.into()).map(|it| format!("GLSL.{it:?}"))
        }
        _ => None,
    };
    source.lowered(unit, &globals).naming(&op_name).to_string()
}

fn attributes(role: Role) -> String {
    match role {
        Role::Descriptor {
            set,
            binding,
            coherent,
        } => {
            let coherent = if coherent { "@coherent " } else { "" };
            format!("@set({set}) @binding({binding}) {coherent}")
        }
        Role::Argument(position) => format!("@argument({position}) "),
        Role::Query { builtin, .. } => format!("@builtin({builtin:?}) "),
        Role::Input(varying) | Role::Output(varying) => match varying {
            Varying::Location(location, _) => format!("@location({location}) "),
            Varying::Builtin(builtin) => format!("@builtin({builtin}) "),
        },
        // The type says all there is to say of these.
        Role::PushConstants | Role::Shared | Role::Private | Role::Decorated => String::new(),
    }
}
