//! Makes a specialization constant of each size that OpenCL's host gives when it launches a kernel:
//! the workgroup's, and that of each `local` argument.

use spvc_codegen::{Api, Target};
use spvc_import::kernel::{AllocationKind, Argument, ArgumentKind};
use spvc_import::{ImportedModule, Refusal, Result, Size};

/// The least workgroup memory that any device has. By default a kernel's `local` arguments share it.
const WORKGROUP_BYTES: u32 = 16 << 10;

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
        let name = match &module.entry_points[..] {
            [_] => format!("{argument}_bytes"),
            several => format!("{}_{argument}_bytes", several[entry].name),
        };
        if module.kernel.allocations[*allocation].size.is_none() {
            let default = WORKGROUP_BYTES / locals.len() as u32;
            let size = add_size(module, name.trim_start_matches('_'), default);
            module.kernel.allocations[*allocation].size = Some(size);
        }
    }
    Ok(())
}

fn add_size(module: &mut ImportedModule, name: &str, default: u32) -> Size {
    let id = module.kernel.next_specialization_id;
    module.kernel.next_specialization_id = id.saturating_add(1);
    let from = Some(module.add_host_constant(id, name, default));
    Size { default, from }
}
