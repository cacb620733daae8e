//! A module that is being changed, with what every change needs to look up.

mod numbers;

use foldhash::HashMap;
use rspirv::{
    binary::Assemble,
    dr::{self, Instruction, Module, Operand},
    spirv::{Capability, Decoration, Op, StorageClass, Word},
};

pub(crate) use self::numbers::{Kind, Number};
use super::BOUND;
use crate::words::{HEADER_WORDS, minor_version};

pub(crate) struct Editor {
    pub(crate) module: Module,
    /// rspirv would name itself as the generator.
    header: [u32; HEADER_WORDS],
    /// The types, constants and global variables.
    declarations: HashMap<Word, Instruction>,
    types: HashMap<Word, Word>,
    /// The types that may be used again, by their words without the id.
    shared: HashMap<Vec<u32>, Word>,
    /// Likewise for the constants that have been added.
    constants: HashMap<Vec<u32>, Word>,
}

impl Editor {
    pub(crate) fn of(words: &[u32]) -> Result<Self, String> {
        let module = dr::load_words(words).map_err(|error| error.to_string())?;
        let typed = |it: &Instruction| it.result_id.zip(it.result_type);
        let declared = || {
            let all = module.types_global_values.iter();
            all.filter_map(|it| Some((it.result_id?, it)))
        };
        // An array or a struct may have decorations that another use must not.
        let is_shared = |it: &Instruction| {
            use Op::*;
            matches!(
                it.class.opcode,
                TypeBool | TypeInt | TypeFloat | TypeVector | TypePointer
            )
        };
        let shared = declared().filter(|(_, it)| is_shared(it));
        Ok(Self {
            header: std::array::from_fn(|at| words[at]),
            declarations: declared().map(|(id, it)| (id, it.clone())).collect(),
            types: module.all_inst_iter().filter_map(typed).collect(),
            shared: shared.map(|(id, it)| (without_id(it), id)).collect(),
            constants: HashMap::default(),
            module,
        })
    }

    pub(crate) fn finish(self) -> Vec<u32> {
        let mut words = self.module.assemble();
        words[..HEADER_WORDS].copy_from_slice(&self.header);
        words
    }

    pub(crate) fn new_id(&mut self) -> Word {
        self.header[BOUND] += 1;
        self.header[BOUND] - 1
    }

    /// 0 for what is not a value.
    pub(crate) fn type_of(&self, value: Word) -> Word {
        self.types.get(&value).copied().unwrap_or_default()
    }

    pub(crate) fn declaration(&self, id: Word) -> Option<(Op, &[Operand])> {
        let found = self.declarations.get(&id)?;
        Some((found.class.opcode, &found.operands))
    }

    /// The storage class of a pointer type, and what it points to.
    pub(crate) fn pointee(&self, ty: Word) -> Option<(StorageClass, Word)> {
        match self.declaration(ty)? {
            (Op::TypePointer, &[Operand::StorageClass(class), Operand::IdRef(to)]) => {
                Some((class, to))
            }
            _ => None,
        }
    }

    /// The type itself, or what is in the innermost of its arrays.
    pub(crate) fn innermost(&self, mut ty: Word) -> Word {
        while let Some((Op::TypeArray | Op::TypeRuntimeArray, [Operand::IdRef(element), ..])) =
            self.declaration(ty)
        {
            ty = *element;
        }
        ty
    }

    /// A type or a constant, which is declared unless it has been.
    pub(crate) fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let declaration = Instruction::new(op, ty, None, operands);
        let key = without_id(&declaration);
        if let Some(&id) = self.shared.get(&key).or(self.constants.get(&key)) {
            return id;
        }
        let id = self.new_id();
        match ty {
            Some(_) => self.constants.insert(key, id),
            None => self.shared.insert(key, id),
        };
        self.declare_as(id, declaration);
        id
    }

    /// Puts a declaration after all the others.
    pub(crate) fn declare_as(&mut self, id: Word, mut declaration: Instruction) {
        declaration.result_id = Some(id);
        self.types
            .extend(declaration.result_type.map(|ty| (id, ty)));
        self.declarations.insert(id, declaration.clone());
        self.module.types_global_values.push(declaration);
    }

    pub(crate) fn pointer_type(&mut self, class: StorageClass, to: Word) -> Word {
        let operands = vec![class.into(), Operand::IdRef(to)];
        self.declare(Op::TypePointer, None, operands)
    }

    /// Gives a global variable another type, which may have been declared after it.
    pub(crate) fn retype(&mut self, variable: Word, class: StorageClass, pointee: Word) {
        let ty = Some(self.pointer_type(class, pointee));
        let declarations = &mut self.module.types_global_values;
        declarations.retain(|it| it.result_id != Some(variable));
        let declaration = Instruction::new(Op::Variable, ty, None, vec![class.into()]);
        self.declare_as(variable, declaration);
    }

    /// Adds an instruction whose operands are all ids, and gives its result.
    pub(crate) fn push(
        &mut self,
        code: &mut Vec<Instruction>,
        op: Op,
        ty: Word,
        operands: &[Word],
    ) -> Word {
        let id = self.new_id();
        self.types.insert(id, ty);
        code.push(Instruction::new(op, Some(ty), Some(id), ids(operands)));
        id
    }

    /// Lets `change` alter each instruction of the functions, and put others before it.
    pub(crate) fn rewrite(
        &mut self,
        mut change: impl FnMut(&mut Self, &mut Instruction, &mut Vec<Instruction>),
    ) {
        let mut functions = std::mem::take(&mut self.module.functions);
        for block in functions.iter_mut().flat_map(|it| &mut it.blocks) {
            for mut instruction in std::mem::take(&mut block.instructions) {
                change(self, &mut instruction, &mut block.instructions);
                block.instructions.push(instruction);
            }
        }
        self.module.functions = functions;
    }

    /// As [`Self::rewrite`], and for the operations on specialization constants too. Of those,
    /// `change` must make only such instructions as a constant can have.
    pub(crate) fn rewrite_with_constants(
        &mut self,
        mut change: impl FnMut(&mut Self, &mut Instruction, &mut Vec<Instruction>),
    ) {
        for mut declaration in std::mem::take(&mut self.module.types_global_values) {
            let Some(&Operand::LiteralSpecConstantOpInteger(op)) = declaration.operands.first()
            else {
                self.module.types_global_values.push(declaration);
                continue;
            };
            // A constant that is there already may be declared after this one.
            self.constants.clear();
            let (ty, id, mut code) = (declaration.result_type, declaration.result_id, Vec::new());
            declaration = Instruction::new(op, ty, id, declaration.operands.split_off(1));
            change(self, &mut declaration, &mut code);
            for mut step in code.into_iter().chain([declaration]) {
                step.operands
                    .insert(0, Operand::LiteralSpecConstantOpInteger(step.class.opcode));
                let step = Instruction::new(
                    Op::SpecConstantOp,
                    step.result_type,
                    step.result_id,
                    step.operands,
                );
                self.module.types_global_values.push(step);
            }
        }
        self.rewrite(change);
    }

    /// The target and the operands of each decoration of one kind.
    pub(crate) fn decorated(&self, kind: Decoration) -> impl Iterator<Item = (Word, &[Operand])> {
        let all = self.module.annotations.iter();
        all.filter_map(move |it| match &it.operands[..] {
            [Operand::IdRef(id), Operand::Decoration(found), rest @ ..] if *found == kind => {
                Some((*id, rest))
            }
            _ => None,
        })
    }

    pub(crate) fn decorate(&mut self, id: Word, kind: Decoration, operand: Option<Operand>) {
        let operands = [Operand::IdRef(id), kind.into()].into_iter().chain(operand);
        let decoration = Instruction::new(Op::Decorate, None, None, operands.collect());
        self.module.annotations.push(decoration);
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = (Word, &str)> {
        let all = self.module.debug_names.iter();
        all.filter_map(|it| match &it.operands[..] {
            [Operand::IdRef(id), Operand::LiteralString(name)] => Some((*id, name.as_str())),
            _ => None,
        })
    }

    /// The extension is declared only before SPIR-V 1.`core_since`.
    pub(crate) fn require(&mut self, capability: Capability, extension: &str, core_since: u8) {
        let add = |list: &mut Vec<Instruction>, op, operand: Operand| {
            if !list.iter().any(|it| it.operands.first() == Some(&operand)) {
                list.push(Instruction::new(op, None, None, vec![operand]));
            }
        };
        let (minor, module) = (self.minor_version(), &mut self.module);
        add(&mut module.capabilities, Op::Capability, capability.into());
        if minor < core_since {
            add(&mut module.extensions, Op::Extension, extension.into());
        }
    }

    pub(crate) fn minor_version(&self) -> u8 {
        minor_version(&self.header)
    }
}

pub(crate) fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().copied().map(Operand::IdRef).collect()
}

/// The id that is an instruction's operand at this index, or else 0.
pub(crate) fn operand(instruction: &Instruction, index: usize) -> Word {
    let found = instruction.operands.get(index);
    found.and_then(Operand::id_ref_any).unwrap_or_default()
}

/// Makes an instruction another, with the same result.
pub(crate) fn replace(instruction: &mut Instruction, op: Op, operands: &[Word]) {
    let (ty, id) = (instruction.result_type, instruction.result_id);
    *instruction = Instruction::new(op, ty, id, ids(operands));
}

fn without_id(declaration: &Instruction) -> Vec<u32> {
    let mut words = vec![declaration.class.opcode as u32];
    words.extend(declaration.result_type);
    for operand in &declaration.operands {
        operand.assemble_into(&mut words);
    }
    words
}
