//! Builds each entry point: a function with a parameter for each argument that the host binds, which
//! calls the kernel's own function.

use super::{indices, storage};
use crate::Builder;
use crate::parameters::{UsedResources, pass_resources};
use crate::requirements::requirements;
use foldhash::HashMap;
use rspirv::spirv::{ExecutionMode, MemorySemantics};
use spvc_codegen::{Api, Target};
use spvc_import::kernel::{Allocation, AllocationKind, Argument, ArgumentKind};
use spvc_import::{EntryPoint, ImportedModule, Refusal, Result};
use spvc_ir::{Function, Op, Passing, Spelling, TypeId, Uses, Value};

/// The name of the buffer that holds a program's variables. It follows the arguments of each kernel that
/// uses one.
pub const PROGRAM_VARIABLES: &str = "_variables";

pub(super) fn run(module: &mut ImportedModule, target: &Target) -> Result<()> {
    let (used, capabilities) = (pass_resources(module, &[])?, requirements(module, target));
    let all_arguments = module.kernel.arguments.clone();
    for (entry, mut arguments) in module.entry_points.clone().into_iter().zip(all_arguments) {
        check_modes(&entry, target)?;
        let is_used = |it: &u32| used.of(entry.function).iter().any(|used| used.0 == *it);
        arguments.extend(
            module
                .kernel
                .program_variables
                .filter(is_used)
                .map(|it| Argument {
                    name: PROGRAM_VARIABLES.to_owned(),
                    kind: ArgumentKind::Pointer(it),
                }),
        );
        let mut interface = Interface {
            keeps_decorations: target.api() != Api::OpenCl,
            orders_buffers: (module.functions[entry.functions.clone()].iter())
                .any(|it| orders_buffers(module, it)),
            has_aliases: has_aliases(module, &arguments),
            passing: Vec::new(),
            decorations: Vec::new(),
        };
        let site = module.declare(entry.site, &entry.name, Spelling::NONE);
        let mut b = Builder::new(module, TypeId::VOID, site);
        interface.call_kernel(&mut b, &entry, &arguments, &used);
        let sizes = entry.workgroup.or(b.kernel.launch_workgroup);
        let sizes = sizes.expect("each kernel has been given a size");
        let built = spvc_ir::EntryPoint {
            name: entry.name,
            stage: entry.stage,
            function: b.finish(),
            workgroup: sizes.map(|it| it.default),
            workgroup_from: sizes.map(|it| it.from),
            passing: interface.passing,
            decorations: interface.decorations,
            modes: Vec::new(),
            capabilities: capabilities.clone(),
            relaxed: false,
        };
        module.editor.module.entry_points.push(built);
    }
    Ok(())
}

/// The parameters of the entry point that is being built.
struct Interface {
    /// OpenCL has no decorations for a buffer, and needs none.
    keeps_decorations: bool,
    /// Whether a barrier orders accesses to buffers, so that those which are written must be coherent.
    orders_buffers: bool,
    /// Whether it matters that the host may pass one buffer for two arguments.
    has_aliases: bool,
    passing: Vec<Passing>,
    decorations: Vec<Vec<String>>,
}

impl Interface {
    fn call_kernel(
        &mut self,
        b: &mut Builder,
        entry: &EntryPoint,
        arguments: &[Argument],
        used: &UsedResources,
    ) {
        let own = b.functions[entry.function.index()].parameters().to_vec();
        let own_type = |index: usize| own.get(index).map_or(TypeId::VOID, |it| it.ty);
        let parameters: Vec<_> = (arguments.iter().enumerate())
            .map(|(index, argument)| self.parameter(b, entry, argument, own_type(index)))
            .collect();
        b.site = entry.site;
        let (mut passed, mut buffers) = (Vec::new(), HashMap::default());
        for (argument, parameter) in arguments.iter().zip(parameters) {
            let allocation = match argument.kind {
                ArgumentKind::Value => {
                    passed.extend(parameter);
                    continue;
                }
                ArgumentKind::Pointer(allocation) => {
                    buffers.extend(parameter.map(|it| (allocation, it)));
                    allocation
                }
                ArgumentKind::Struct { allocation, ty, .. } => {
                    let is_read = b.kernel.allocations[allocation as usize]
                        .storage
                        .is_accessed;
                    if let Some(value) = parameter.filter(|_| is_read) {
                        let pointer = storage::view(b, allocation, ty);
                        b.store(pointer, value);
                    }
                    allocation
                }
            };
            if Some(allocation) != b.kernel.program_variables {
                passed.push(indices::start_of(b, allocation));
            }
        }
        let resources = used.of(entry.function).iter();
        passed.extend(resources.filter_map(|it| buffers.get(&it.0)));
        let result = b.functions[entry.function.index()].result;
        b.push_exactly(Op::Call(entry.function), result, &passed);
        b.effect(Op::Return, &[]);
    }

    /// `None` for a `local` argument, for which the host gives only a size.
    fn parameter(
        &mut self,
        b: &mut Builder,
        entry: &EntryPoint,
        argument: &Argument,
        own_type: TypeId,
    ) -> Option<Value> {
        let (ty, spelling, decorations) = match argument.kind {
            ArgumentKind::Value => (own_type, Spelling::NONE, Vec::new()),
            ArgumentKind::Struct { ty, spelling, .. } => (ty, spelling, Vec::new()),
            ArgumentKind::Pointer(index) => match b.kernel.allocations[index as usize].kind {
                AllocationKind::Workgroup => return None,
                _ => {
                    let decorations =
                        self.buffer_decorations(&b.kernel.allocations[index as usize]);
                    (
                        storage::resource_type(b, index),
                        Spelling::NONE,
                        decorations,
                    )
                }
            },
        };
        self.decorations.push(decorations);
        self.passing.push(match b.types.is_reference(ty) {
            true => Passing::Descriptor {
                set: 0,
                binding: None,
            },
            false => Passing::Value,
        });
        b.site = b.declare(entry.site, &argument.name, spelling);
        Some(b.push_exactly(Op::Parameter, ty, &[]))
    }

    fn buffer_decorations(&self, allocation: &Allocation) -> Vec<String> {
        let (usage, is_aliased) = (
            allocation.storage,
            self.has_aliases && may_alias(allocation),
        );
        let may_change = usage.is_written || is_aliased;
        let all = [
            ("Aliased", is_aliased),
            (
                "Coherent",
                usage.has_volatile_access || (may_change && self.orders_buffers),
            ),
            ("Volatile", usage.has_volatile_access),
        ];
        let kept = all.into_iter().filter(|it| it.1 && self.keeps_decorations);
        kept.map(|it| it.0.to_owned()).collect()
    }
}

fn may_alias(allocation: &Allocation) -> bool {
    allocation.storage.is_accessed
        && matches!(
            allocation.kind,
            AllocationKind::Buffer {
                may_alias: true,
                ..
            }
        )
}

fn has_aliases(module: &ImportedModule, arguments: &[Argument]) -> bool {
    let buffers = arguments.iter().filter_map(|it| match it.kind {
        ArgumentKind::Pointer(index) => {
            Some(&module.kernel.allocations[index as usize]).filter(|it| may_alias(it))
        }
        _ => None,
    });
    buffers.clone().count() > 1 && buffers.clone().any(|it| it.storage.is_written)
}

fn check_modes(entry: &EntryPoint, target: &Target) -> Result<()> {
    use ExecutionMode::*;
    for it in &entry.modes {
        match it.mode {
            // Hints, and what KIR does in any case.
            LocalSizeHint | LocalSizeHintId | VecTypeHint | ContractionOff | RoundingModeRTE => {}
            SubgroupSize if target.api() != Api::OpenCl => {}
            DenormPreserve | SignedZeroInfNanPreserve if target.api() == Api::OpenCl => {}
            mode => {
                let message = format!("the execution mode {mode:?} cannot be retargeted");
                return Err(Refusal::at(entry.site, message));
            }
        }
    }
    Ok(())
}

/// Whether a function has a barrier whose semantics, its last operand, include buffers.
fn orders_buffers(module: &ImportedModule, function: &Function) -> bool {
    let buffers = MemorySemantics::UNIFORM_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
    let orders = |it: &spvc_ir::Instruction| {
        let Op::Raw(name) = it.op else { return false };
        let name = &module.raw_instructions[name as usize][..];
        let semantics = function.operands(it).last().and_then(|it| it.as_constant());
        matches!(name, "OpControlBarrier" | "OpMemoryBarrier")
            && (semantics.and_then(|it| module.constants.bits(it)))
                .is_some_and(|it| it & u64::from(buffers.bits()) != 0)
    };
    function.uses().contains(Uses::RAW) && function.instructions().iter().any(orders)
}
