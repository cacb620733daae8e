//! Puts what a [`Reading`] found into the module. The module is legalized by then, so its code
//! uses the global variables directly.

use foldhash::{HashMap, HashSet};
use rspirv::{
    dr::{Instruction, Operand},
    spirv::{BuiltIn, Capability, Decoration, Op, StorageClass, Word},
};
use spvc_spirv::{
    Number,
    editor::{Editor, operand, replace},
    scan_declarations, text,
};

use super::{
    Reader, Reading, Remark,
    attributes::BUILT_IN_LOCATION,
    blocks::WRAPPER,
    declarations::{Declaration, globals, unqualified},
};

impl Reader<'_> {
    pub(super) fn find_byte_buffers(&mut self) {
        let tokens = self.tokens;
        if tokens.each("GetDimensions").next().is_none() {
            return;
        }
        let mut types: HashSet<_> = ["ByteAddressBuffer", "RWByteAddressBuffer"]
            .into_iter()
            .collect();
        for at in globals(tokens) {
            let mut next = types.contains(tokens.get(at)).then_some(at + 1);
            while let Some(name) = next.filter(|&name| tokens.is_word(name)) {
                match tokens.before(at) {
                    "typedef" => types.insert(tokens.get(name)),
                    _ => self.facts.byte_buffers.insert(tokens.get(name).into()),
                };
                let end = Declaration::at(tokens, name).end;
                next = (tokens.get(end) == ",").then_some(end + 1);
            }
        }
    }
}

impl Reading {
    pub fn finish(&self, words: Vec<u32>) -> Result<Vec<u32>, Remark> {
        let facts = &self.facts;
        if let Some(name) = loose_uniforms(&words).find(|it| facts.placed.contains(it)) {
            let text = format!(
                "`{name}` is in the buffer of loose uniforms, so it cannot have a binding: \
                 declare it as a ConstantBuffer"
            );
            return Err(self.at_declarations(vec![(&name, text)]).remove(0));
        }
        let is_needed = facts.has_wrappers
            || facts.has_push_constants
            || !facts.counters.is_empty()
            || !facts.built_ins.is_empty()
            || !facts.byte_buffers.is_empty();
        // A module that cannot be read is left for the validator to refuse.
        let Some(mut editor) = is_needed.then(|| Editor::of(&words).ok()).flatten() else {
            return Ok(words);
        };
        let is_variable = |id| matches!(editor.declaration(id), Some((Op::Variable, _)));
        let variables = editor.names().filter(|(id, _)| is_variable(*id));
        let variables: HashMap<_, _> = variables.map(|(id, name)| (name.to_owned(), id)).collect();
        bind_counters(&mut editor, &facts.counters, &variables);
        unbind_push_constants(&mut editor);
        mark_built_ins(&mut editor, &facts.built_ins);
        let buffers = variables
            .iter()
            .filter(|it| facts.byte_buffers.contains(unqualified(it.0)));
        measure_in_bytes(&mut editor, buffers.map(|it| *it.1).collect());
        let wrappers = editor.names().filter_map(|(id, name)| {
            Some((id, unqualified(name).strip_prefix(WRAPPER)?.to_owned()))
        });
        for (wrapper, name) in wrappers.collect::<Vec<_>>() {
            unwrap(&mut editor, wrapper, name);
        }
        Ok(editor.finish())
    }
}

/// The names of the uniforms outside any buffer, which glslang gathers in `$Global`.
fn loose_uniforms(words: &[u32]) -> impl Iterator<Item = String> {
    let mut global = None;
    scan_declarations(words).filter_map(move |it| match (it.op, it.operands) {
        (Op::Name, [id, name @ ..]) if text(name) == "$Global" => global.replace(*id).and(None),
        (Op::MemberName, [id, _, name @ ..]) if global == Some(*id) => Some(text(name)),
        _ => None,
    })
}

/// Gives each counter its stated binding, in its buffer's set.
fn bind_counters(
    editor: &mut Editor,
    counters: &[(String, u32)],
    variables: &HashMap<String, Word>,
) {
    for (buffer, binding) in counters {
        let Some(&counter) = variables.get(&format!("{buffer}@count")) else {
            continue;
        };
        let mut sets = editor.decorated(Decoration::DescriptorSet);
        let set = sets
            .find(|it| Some(&it.0) == variables.get(buffer))
            .map(|it| it.1[0].clone());
        drop(sets);
        editor
            .module
            .annotations
            .retain(|it| operand(it, 0) != counter);
        editor.decorate(
            counter,
            Decoration::DescriptorSet,
            set.or(Some(0_u32.into())),
        );
        editor.decorate(counter, Decoration::Binding, Some((*binding).into()));
    }
}

/// Removes the binding that a register gives push constants. Only Direct3D needs it.
fn unbind_push_constants(editor: &mut Editor) {
    let class = Operand::from(StorageClass::PushConstant);
    let module = &mut editor.module;
    let variables = module
        .types_global_values
        .iter()
        .filter(|it| it.class.opcode == Op::Variable);
    let pushed: HashSet<_> = variables
        .filter(|it| it.operands[0] == class)
        .filter_map(|it| it.result_id)
        .collect();
    module
        .annotations
        .retain(|it| !pushed.contains(&operand(it, 0)));
}

fn mark_built_ins(editor: &mut Editor, built_ins: &[BuiltIn]) {
    let mut has_any = false;
    for decoration in &mut editor.module.annotations {
        if let [_, kind @ Operand::Decoration(Decoration::Location), value] =
            &mut decoration.operands[..]
            && let Some(index) = value.unwrap_literal_bit32().checked_sub(BUILT_IN_LOCATION)
            && let Some(&built_in) = built_ins.get(index as usize)
        {
            (*kind, *value, has_any) = (Decoration::BuiltIn.into(), built_in.into(), true);
        }
    }
    if has_any {
        editor.require(
            Capability::DrawParameters,
            "SPV_KHR_shader_draw_parameters",
            3,
        );
    }
}

/// glslang gives the length of a `ByteAddressBuffer` in words.
fn measure_in_bytes(editor: &mut Editor, mut buffers: HashSet<Word>) {
    editor.rewrite(|editor, instruction, code| {
        if !buffers.contains(&operand(instruction, 0)) {
            return;
        }
        match instruction.class.opcode {
            Op::AccessChain | Op::CopyObject => buffers.extend(instruction.result_id),
            Op::ArrayLength => {
                let words = editor.new_id();
                code.push(Instruction {
                    result_id: Some(words),
                    ..instruction.clone()
                });
                replace(
                    instruction,
                    Op::IMul,
                    &[words, editor.integer(Number::U32, 4)],
                );
            }
            _ => {}
        }
    });
}

/// Makes the struct inside a wrapper the block itself, as other compilers of HLSL have it. A
/// struct that is also a part of another type cannot be a block, and stays inside.
fn unwrap(editor: &mut Editor, wrapper: Word, name: String) -> Option<()> {
    let declarations = &editor.module.types_global_values;
    let (variable, pointer, class) = declarations.iter().find_map(|it| {
        let (class, pointee) = editor.pointee(it.result_type?)?;
        (pointee == wrapper).then_some((it.result_id?, it.result_type?, class))
    })?;
    let inner = editor.declaration(wrapper)?.1.first()?.id_ref_any()?;
    let holders = declarations.iter().filter(|it| {
        it.class.opcode != Op::TypePointer && it.operands.contains(&Operand::IdRef(inner))
    });
    let stays = holders.count() > 1 || editor.declaration(inner)?.0 != Op::TypeStruct;
    for named in &mut editor.module.debug_names {
        if named.class.opcode == Op::Name && [variable, wrapper].contains(&operand(named, 0)) {
            named.operands[1] = name.as_str().into();
        }
    }
    if stays {
        return None;
    }
    editor.retype(variable, class, inner);
    editor.decorate(inner, Decoration::Block, None);
    let module = &mut editor.module;
    module.annotations.retain(|it| operand(it, 0) != wrapper);
    module.debug_names.retain(|it| operand(it, 0) != wrapper);
    let is_gone = |it: &Instruction| it.result_id == Some(wrapper) || it.result_id == Some(pointer);
    module.types_global_values.retain(|it| !is_gone(it));
    editor.rewrite(|_, chain, _| {
        if chain.class.opcode == Op::AccessChain && operand(chain, 0) == variable {
            chain.operands.remove(1);
        }
    });
    Some(())
}
