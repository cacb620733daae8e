//! Takes offsets and strides off the types of variables that are in no buffer.
//!
//! naga has one laid-out type for all uses, and Vulkan allows those only in buffers. Each such type
//! becomes plain, and gets a laid-out twin for pointers into buffers. All values have the plain
//! type, so a load from a buffer converts from the twin, and a store to it.

use foldhash::{HashMap, HashSet};
use rspirv::{
    dr::{Instruction, Module, Operand},
    spirv::{Decoration, Op, StorageClass, Word},
};
use spvc_spirv::editor::Editor;

/// Before SPIR-V 1.4 a conversion takes a few instructions for each element.
const MAX_CONVERTED_PARTS: usize = 1 << 18;
const MAX_OPERANDS: usize = 65_000;

pub(super) fn repair(editor: &mut Editor) -> Result<(), String> {
    let minor = editor.minor_version();
    let mut module = std::mem::take(&mut editor.module);
    let mut twins = Twins {
        parts: aggregates(&module),
        twins: HashMap::default(),
        has_copy_logical: minor >= 4,
        converted_parts: 0,
        editor,
    };
    let must_be_plain = twins.must_be_plain(&module, minor);
    if !must_be_plain.is_empty() {
        let converting_pointers = twins.declare(&mut module, &must_be_plain);
        twins.move_decorations(&mut module);
        twins.convert_accesses(&mut module, &converting_pointers)?;
    }
    editor.module = module;
    Ok(())
}

struct Twins<'a> {
    parts: HashMap<Word, Parts>,
    /// The laid-out twin of each type that is now plain.
    twins: HashMap<Word, Word>,
    has_copy_logical: bool,
    converted_parts: usize,
    /// Used only for new ids, since this pass makes its look-ups out of date.
    editor: &'a mut Editor,
}

/// A struct's members once, or an array's element as often as its length says.
#[derive(Clone)]
struct Parts {
    types: Vec<Word>,
    repeats: usize,
}

impl Twins<'_> {
    fn must_be_plain(&self, module: &Module, minor: u8) -> HashSet<Word> {
        let pointers = module.types_global_values.iter().filter_map(pointer);
        let forbids_layout = |(class, _): &(StorageClass, Word)| match class {
            StorageClass::Workgroup | StorageClass::Input | StorageClass::Output => true,
            StorageClass::Function | StorageClass::Private => minor > 4,
            _ => false,
        };
        let mut pending: Vec<_> = pointers.filter(forbids_layout).map(|(_, to)| to).collect();
        let mut found = HashSet::default();
        while let Some(ty) = pending.pop() {
            if let Some(parts) = self.parts.get(&ty).filter(|_| found.insert(ty)) {
                pending.extend(&parts.types);
            }
        }
        found
    }

    /// Returns the pointer types that now point to a twin, each with the plain type.
    fn declare(
        &mut self,
        module: &mut Module,
        must_be_plain: &HashSet<Word>,
    ) -> HashMap<Word, Word> {
        let is_block = |it: &&Instruction| it.operands.get(1) == Some(&Decoration::Block.into());
        let blocks = module.annotations.iter().filter(is_block);
        let mut never_values: HashSet<_> = blocks.filter_map(target).collect();
        let mut converting_pointers = HashMap::default();
        for mut declaration in std::mem::take(&mut module.types_global_values) {
            let (id, op) = (
                declaration.result_id.unwrap_or_default(),
                declaration.class.opcode,
            );
            let mut twin = None;
            if let Some((class, plain)) = pointer(&declaration) {
                use StorageClass::*;
                if matches!(class, StorageBuffer | Uniform | PushConstant)
                    && self.use_twins(&mut declaration)
                {
                    converting_pointers.insert(id, plain);
                }
            } else if op == Op::TypeRuntimeArray || never_values.contains(&id) {
                never_values.insert(id);
                self.use_twins(&mut declaration);
            } else if self.parts.contains_key(&id) {
                let mut laid_out = declaration.clone();
                if self.use_twins(&mut laid_out) || must_be_plain.contains(&id) {
                    let twin_id = self.editor.new_id();
                    self.twins.insert(id, twin_id);
                    laid_out.result_id = Some(twin_id);
                    twin = Some(laid_out);
                }
            }
            module
                .types_global_values
                .extend([declaration].into_iter().chain(twin));
        }
        converting_pointers
    }

    /// Returns whether any operand had a twin.
    fn use_twins(&self, instruction: &mut Instruction) -> bool {
        let ids = instruction
            .operands
            .iter_mut()
            .filter_map(Operand::id_ref_any_mut);
        ids.filter_map(|id| self.twins.get(id).map(|twin| *id = *twin))
            .count()
            > 0
    }

    fn move_decorations(&self, module: &mut Module) {
        for decoration in &mut module.annotations {
            self.use_twins(decoration);
        }
        let mut names = module.debug_names.clone();
        names.retain_mut(|name| self.use_twins(name));
        module.debug_names.extend(names);
    }

    fn convert_accesses(
        &mut self,
        module: &mut Module,
        pointer_types: &HashMap<Word, Word>,
    ) -> Result<(), String> {
        let plain_pointee =
            |it: &Instruction| Some((it.result_id?, *pointer_types.get(&it.result_type?)?));
        let pointers: HashMap<_, _> = module.all_inst_iter().filter_map(plain_pointee).collect();
        for block in module.functions.iter_mut().flat_map(|it| &mut it.blocks) {
            for mut access in std::mem::take(&mut block.instructions) {
                let code = &mut block.instructions;
                let plain = target(&access).and_then(|pointer| pointers.get(&pointer));
                match (access.class.opcode, plain) {
                    (Op::Load, Some(&plain)) => {
                        let loaded = self.editor.new_id();
                        let result = access.result_id.replace(loaded);
                        access.result_type = Some(self.twins[&plain]);
                        code.push(access);
                        self.convert(loaded, plain, false, code)?;
                        code.last_mut().expect("a twin takes converting").result_id = result;
                    }
                    (Op::Store, Some(&plain)) => {
                        let value = access.operands[1].unwrap_id_ref();
                        access.operands[1] =
                            Operand::IdRef(self.convert(value, plain, true, code)?);
                        code.push(access);
                    }
                    _ => code.push(access),
                }
            }
        }
        Ok(())
    }

    fn convert(
        &mut self,
        value: Word,
        plain: Word,
        to_twin: bool,
        code: &mut Vec<Instruction>,
    ) -> Result<Word, String> {
        let Some(&twin) = self.twins.get(&plain) else {
            return Ok(value);
        };
        let result_type = if to_twin { twin } else { plain };
        if self.has_copy_logical {
            return Ok(self.push(
                code,
                Op::CopyLogical,
                result_type,
                vec![Operand::IdRef(value)],
            ));
        }
        let Parts { types, repeats } = self.parts[&plain].clone();
        let count = types.len() * repeats;
        self.converted_parts += count;
        if count > MAX_OPERANDS || self.converted_parts > MAX_CONVERTED_PARTS {
            return Err(
                "copying so large an array whole to or from a buffer needs SPIR-V 1.4".into(),
            );
        }
        let mut converted = Vec::new();
        for (index, &part) in types.iter().cycle().take(count).enumerate() {
            let from = self.twins.get(&part).filter(|_| !to_twin).unwrap_or(&part);
            let operands = vec![Operand::IdRef(value), Operand::LiteralBit32(index as u32)];
            let extracted = self.push(code, Op::CompositeExtract, *from, operands);
            converted.push(Operand::IdRef(
                self.convert(extracted, part, to_twin, code)?,
            ));
        }
        Ok(self.push(code, Op::CompositeConstruct, result_type, converted))
    }

    fn push(
        &mut self,
        code: &mut Vec<Instruction>,
        op: Op,
        ty: Word,
        operands: Vec<Operand>,
    ) -> Word {
        let id = self.editor.new_id();
        code.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }
}

/// The structs and sized arrays.
fn aggregates(module: &Module) -> HashMap<Word, Parts> {
    let (mut lengths, mut found) = (HashMap::default(), HashMap::default());
    for declaration in &module.types_global_values {
        let id = declaration.result_id.unwrap_or_default();
        let (types, repeats) = match (declaration.class.opcode, &declaration.operands[..]) {
            (Op::Constant, &[Operand::LiteralBit32(value)]) => {
                lengths.insert(id, value as usize);
                continue;
            }
            (Op::TypeArray, &[Operand::IdRef(element), Operand::IdRef(length)]) => (
                vec![element],
                lengths.get(&length).copied().unwrap_or_default(),
            ),
            (Op::TypeStruct, members) => {
                (members.iter().filter_map(Operand::id_ref_any).collect(), 1)
            }
            _ => continue,
        };
        found.insert(id, Parts { types, repeats });
    }
    found
}

fn pointer(declaration: &Instruction) -> Option<(StorageClass, Word)> {
    match (declaration.class.opcode, &declaration.operands[..]) {
        (Op::TypePointer, &[Operand::StorageClass(class), Operand::IdRef(to)]) => Some((class, to)),
        _ => None,
    }
}

fn target(instruction: &Instruction) -> Option<Word> {
    instruction.operands.first()?.id_ref_any()
}
