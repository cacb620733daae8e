//! Makes a specialization constant of each thing that OpenCL's host gives when it launches a kernel: the
//! workgroup's size, that of each `local` argument, and whatever else the kernel turns out to ask.

use crate::Builder;
use spvc_codegen::{Api, Target};
use spvc_import::kernel::{AllocationKind, Argument, ArgumentKind};
use spvc_import::{ImportedModule, Refusal, Result, Size};
use spvc_ir::{Math, Op, Origin, Specialization, TypeId, Value};

pub(super) fn run(module: &mut ImportedModule, target: &Target) -> Result<()> {
    for entry in 0..module.entry_points.len() {
        if (module.entry_points[entry]
            .workgroup
            .or(module.kernel.launch_workgroup))
        .is_none()
        {
            let size = |axis| add_size(module, &format!("workgroup_size_{axis}"), 1);
            module.kernel.launch_workgroup = Some(["x", "y", "z"].map(size));
        }
        size_local_arguments(module, target, entry)?;
    }
    Ok(())
}

fn size_local_arguments(module: &mut ImportedModule, target: &Target, entry: usize) -> Result<()> {
    let local = |argument: &Argument| match argument.kind {
        ArgumentKind::Pointer(index) => {
            let kind = &module.kernel.allocations[index as usize].kind;
            matches!(kind, AllocationKind::Workgroup)
                .then(|| (index as usize, argument.name.clone()))
        }
        _ => None,
    };
    let locals: Vec<_> = module.kernel.arguments[entry]
        .iter()
        .filter_map(local)
        .collect();
    if !locals.is_empty() && target.api() == Api::OpenCl {
        let message = "a `local` pointer as an argument cannot be retargeted to OpenCL";
        return Err(Refusal::at(module.entry_points[entry].site, message));
    }
    for (allocation, argument) in &locals {
        let name = name_for(module, entry, argument, "bytes");
        if module.kernel.allocations[*allocation].size.is_none() {
            let default = target.room.local_argument_bytes / locals.len() as u32;
            let size = add_size(module, &name, default);
            module.kernel.allocations[*allocation].size = Some(size);
        }
    }
    Ok(())
}

/// The value of a constant that the host may set. It is about an argument, if an allocation is given.
pub(super) fn host_constant(
    b: &mut Builder,
    allocation: Option<u32>,
    name: &'static str,
    default: u32,
) -> Value {
    let known = b.kernel.host_constants.get(&(allocation, name)).copied();
    let index = known.unwrap_or_else(|| {
        let is_it = |it: &&Argument| matches!(it.kind, ArgumentKind::Pointer(own) if Some(own) == allocation);
        let mut entries = b.kernel.arguments.iter().enumerate();
        let argument = entries.find_map(|(entry, all)| Some((entry, all.iter().find(is_it)?)));
        let full = argument.map_or(name.to_owned(), |(entry, it)| name_for(b, entry, &it.name, name));
        let index = add_size(b, &full, default).from.expect("the host may set it");
        b.kernel.host_constants.insert((allocation, name), index);
        index
    });
    b.push_exactly(Op::Specialization(index), TypeId::U32, &[])
}

pub(super) fn fixed(default: u32) -> Size {
    Size {
        default,
        from: None,
    }
}

/// The sum, product or quotient of two sizes.
pub(super) fn derive(module: &mut ImportedModule, math: Math, a: Size, b: Size) -> Size {
    let default = match math {
        Math::Add => a.default.saturating_add(b.default),
        Math::Mul => a.default.saturating_mul(b.default),
        _ => a.default / b.default,
    };
    let from = a.from.or(b.from).map(|_| {
        let mut constant = |it: u32| module.constants.scalar(TypeId::U32, it.into());
        let operands = [a, b].map(|it| {
            it.from.map_or_else(
                || constant(it.default).into(),
                |it| Value::of_instruction(it as usize),
            )
        });
        let specialization = Specialization {
            origin: Origin::Derived(math, operands.into()),
            default: constant(default),
        };
        module.specializations.push(specialization);
        module.specializations.len() as u32 - 1
    });
    Size { default, from }
}

fn name_for(module: &ImportedModule, entry: usize, argument: &str, what: &str) -> String {
    let name = match &module.entry_points[..] {
        [_] => format!("{argument}_{what}"),
        several => format!("{}_{argument}_{what}", several[entry].name),
    };
    name.trim_start_matches('_').to_owned()
}

fn add_size(module: &mut ImportedModule, name: &str, default: u32) -> Size {
    let id = module.kernel.next_specialization_id;
    module.kernel.next_specialization_id = id.saturating_add(1);
    let from = Some(module.add_host_constant(id, name, default));
    Size { default, from }
}
