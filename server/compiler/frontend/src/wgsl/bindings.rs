//! Arrays of bindings, and the storage buffers of SPIR-V 1.0.

use foldhash::{HashMap, HashSet};
use rspirv::{
    dr::Operand,
    spirv::{Capability, Decoration, Op, StorageClass, Word},
};
use spvc_spirv::editor::{Editor, operand};

pub(super) fn mend(editor: &mut Editor) {
    let arrays = binding_arrays(editor);
    if arrays.is_empty() {
        return;
    }
    let mut blocks: HashSet<_> = editor.decorated(Decoration::Block).map(|it| it.0).collect();
    for &(_, class, array) in &arrays {
        let element = editor.innermost(array);
        if class == StorageClass::Uniform && blocks.insert(element) {
            editor.decorate(element, Decoration::Block, None);
        }
        if let Some((Op::TypeRuntimeArray, _)) = editor.declaration(array) {
            require(editor, Capability::RuntimeDescriptorArray);
        }
    }
    pass_elements_by_pointer(editor);
    spread_non_uniform(editor, &arrays);
}

/// Declares the storage buffers as SPIR-V 1.0 does with no extension.
pub(super) fn use_buffer_blocks(editor: &mut Editor) {
    let (old, new) = (StorageClass::StorageBuffer, StorageClass::Uniform);
    let buffers = variables(editor).filter(|(_, class, _)| *class == old);
    let blocks: HashSet<_> = buffers.map(|(_, _, ty)| editor.innermost(ty)).collect();
    let module = &mut editor.module;
    let extension = Operand::from("SPV_KHR_storage_buffer_storage_class");
    module.extensions.retain(|it| it.operands[0] != extension);
    for declaration in &mut module.types_global_values {
        if declaration.operands.first() == Some(&old.into()) {
            declaration.operands[0] = new.into();
        }
    }
    for decoration in &mut module.annotations {
        if decoration.operands[1] == Decoration::Block.into()
            && blocks.contains(&operand(decoration, 0))
        {
            decoration.operands[1] = Decoration::BufferBlock.into();
        }
    }
}

/// Each global variable, with its storage class and the type that it holds.
fn variables(editor: &Editor) -> impl Iterator<Item = (Word, StorageClass, Word)> {
    let declarations = editor.module.types_global_values.iter();
    let variables = declarations.filter(|it| it.class.opcode == Op::Variable);
    variables.filter_map(|it| {
        let (class, ty) = editor.pointee(it.result_type?)?;
        Some((it.result_id?, class, ty))
    })
}

fn binding_arrays(editor: &Editor) -> Vec<(Word, StorageClass, Word)> {
    use StorageClass::*;
    let bound =
        variables(editor).filter(|it| matches!(it.1, UniformConstant | Uniform | StorageBuffer));
    bound.filter(|it| editor.innermost(it.2) != it.2).collect()
}

/// naga's functions take a pointer to a texture or a sampler, but it passes them the loaded element of an array.
fn pass_elements_by_pointer(editor: &mut Editor) {
    let mut sources = HashMap::default();
    editor.rewrite(|editor, instruction, _| match instruction.class.opcode {
        Op::Load => {
            let pointer = operand(instruction, 0);
            if let Some((StorageClass::UniformConstant, _)) =
                editor.pointee(editor.type_of(pointer))
            {
                sources.extend(instruction.result_id.map(|id| (id, pointer)));
            }
        }
        Op::FunctionCall => {
            for id in instruction
                .operands
                .iter_mut()
                .filter_map(Operand::id_ref_any_mut)
            {
                *id = sources.get(id).copied().unwrap_or(*id);
            }
        }
        _ => {}
    });
}

/// Vulkan wants `NonUniform` on the very operand that is sampled, and a capability for each kind of
/// array. naga marks only the element where it is chosen.
fn spread_non_uniform(editor: &mut Editor, arrays: &[(Word, StorageClass, Word)]) {
    let marked = editor.decorated(Decoration::NonUniform).map(|it| it.0);
    let mut marked: HashSet<_> = marked.collect();
    let mut parameters = HashMap::default();
    for function in &editor.module.functions {
        let own: Vec<_> = function
            .parameters
            .iter()
            .filter_map(|it| it.result_id)
            .collect();
        parameters.extend(function.def_id().map(|id| (id, own)));
    }
    let (mut added, mut indexed, mut passed) = (Vec::new(), HashSet::default(), HashSet::default());
    // In reverse order, each function is visited after those that call it.
    let functions = editor.module.functions.iter().rev();
    for instruction in functions.flat_map(|it| it.all_inst_iter()) {
        let result = instruction.result_id.unwrap_or_default();
        let varies = |index| {
            let id = operand(instruction, index);
            marked.contains(&id) || passed.contains(&id)
        };
        match instruction.class.opcode {
            Op::AccessChain if marked.contains(&result) => {
                _ = indexed.insert(operand(instruction, 0))
            }
            Op::Load | Op::SampledImage if varies(0) || varies(1) => {
                let is_data = editor.number(editor.type_of(result)).is_some();
                added.extend((!is_data && marked.insert(result)).then_some(result));
            }
            Op::FunctionCall => {
                let callee = parameters.get(&operand(instruction, 0));
                let given = (1..).zip(callee.into_iter().flatten());
                let varying: Vec<_> = given.filter(|it| varies(it.0)).map(|it| *it.1).collect();
                passed.extend(varying);
            }
            _ => {}
        }
    }
    for id in added {
        editor.decorate(id, Decoration::NonUniform, None);
    }
    for &(_, class, array) in arrays.iter().filter(|it| indexed.contains(&it.0)) {
        let capability = match (class, editor.declaration(editor.innermost(array))) {
            (StorageClass::Uniform, _) => Capability::UniformBufferArrayNonUniformIndexing,
            (StorageClass::StorageBuffer, _) => Capability::StorageBufferArrayNonUniformIndexing,
            (_, Some((Op::TypeImage, [_, _, _, _, _, Operand::LiteralBit32(2), ..]))) => {
                Capability::StorageImageArrayNonUniformIndexing
            }
            (_, Some((Op::TypeImage | Op::TypeSampler, _))) => {
                Capability::SampledImageArrayNonUniformIndexing
            }
            _ => continue,
        };
        require(editor, capability);
    }
}

fn require(editor: &mut Editor, capability: Capability) {
    editor.require(capability, "SPV_EXT_descriptor_indexing", 5);
}
