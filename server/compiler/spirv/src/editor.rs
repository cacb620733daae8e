//! Rewrites a front end's output, in rspirv's owned form of a module.
//!
//! Loading that form costs far more than a [`crate::scan`], so scan first if most modules need no change.

mod numbers;
mod shifts;

use foldhash::HashMap;
use rspirv::{
    binary::Assemble,
    dr::{self, Instruction, Module, Operand},
    spirv::{Capability, Decoration, Op, StorageClass, Word},
};

pub use self::shifts::{is_shift, wrap_shift_counts};
use crate::words::{BOUND, HEADER_WORDS, minor_version};
use crate::{Error, Result};

pub struct Editor {
    pub module: Module,
    /// Kept apart, since rspirv would name itself as the generator.
    header: [u32; HEADER_WORDS],
    /// The types, constants and global variables.
    declarations: HashMap<Word, Instruction>,
    types: HashMap<Word, Word>,
    /// The types that can be reused, keyed by their words without the id.
    shared: HashMap<Vec<u32>, Word>,
    /// The same for the constants that have been added.
    constants: HashMap<Vec<u32>, Word>,
}

impl Editor {
    pub fn of(words: &[u32]) -> Result<Self> {
        let module = dr::load_words(words).map_err(Error::malformed)?;
        let typed = |it: &Instruction| it.result_id.zip(it.result_type);
        let declared = || {
            let all = module.types_global_values.iter();
            all.filter_map(|it| Some((it.result_id?, it)))
        };
        // An array or a struct is not reused, since it may have decorations that a new use must not have.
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

    pub fn finish(self) -> Vec<u32> {
        let mut words = self.module.assemble();
        words[..HEADER_WORDS].copy_from_slice(&self.header);
        words
    }

    pub fn new_id(&mut self) -> Word {
        self.header[BOUND] += 1;
        self.header[BOUND] - 1
    }

    /// The type of a value, or 0 if the id is not a value.
    pub fn type_of(&self, value: Word) -> Word {
        self.types.get(&value).copied().unwrap_or_default()
    }

    pub fn declaration(&self, id: Word) -> Option<(Op, &[Operand])> {
        let found = self.declarations.get(&id)?;
        Some((found.class.opcode, &found.operands))
    }

    /// The storage class of a pointer type, and what it points to.
    pub fn pointee(&self, ty: Word) -> Option<(StorageClass, Word)> {
        match self.declaration(ty)? {
            (Op::TypePointer, &[Operand::StorageClass(class), Operand::IdRef(to)]) => {
                Some((class, to))
            }
            _ => None,
        }
    }

    /// The type itself, or the element of its innermost array.
    pub fn innermost(&self, mut ty: Word) -> Word {
        while let Some((Op::TypeArray | Op::TypeRuntimeArray, [Operand::IdRef(element), ..])) =
            self.declaration(ty)
        {
            ty = *element;
        }
        ty
    }

    /// The id of a type or a constant, which is declared if it is new.
    pub fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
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
    pub fn declare_as(&mut self, id: Word, mut declaration: Instruction) {
        declaration.result_id = Some(id);
        self.types
            .extend(declaration.result_type.map(|ty| (id, ty)));
        self.declarations.insert(id, declaration.clone());
        self.module.types_global_values.push(declaration);
    }

    pub fn pointer_type(&mut self, class: StorageClass, to: Word) -> Word {
        let operands = vec![class.into(), Operand::IdRef(to)];
        self.declare(Op::TypePointer, None, operands)
    }

    /// Gives a global variable another type, which may have been declared after it.
    pub fn retype(&mut self, variable: Word, class: StorageClass, pointee: Word) {
        let ty = Some(self.pointer_type(class, pointee));
        let declarations = &mut self.module.types_global_values;
        declarations.retain(|it| it.result_id != Some(variable));
        let declaration = Instruction::new(Op::Variable, ty, None, vec![class.into()]);
        self.declare_as(variable, declaration);
    }

    /// Adds an instruction whose operands are all ids, and returns its result.
    pub fn push(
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
    pub fn rewrite(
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

    /// Like [`Self::rewrite`], but also visits the operation in each `OpSpecConstantOp`. For those,
    /// `change` must use only opcodes that `OpSpecConstantOp` allows.
    pub fn rewrite_with_constants(
        &mut self,
        mut change: impl FnMut(&mut Self, &mut Instruction, &mut Vec<Instruction>),
    ) {
        for mut declaration in std::mem::take(&mut self.module.types_global_values) {
            let Some(&Operand::LiteralSpecConstantOpInteger(op)) = declaration.operands.first()
            else {
                self.module.types_global_values.push(declaration);
                continue;
            };
            // Constants that were added before may be declared after this one, so none is reused.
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
    pub fn decorated(&self, kind: Decoration) -> impl Iterator<Item = (Word, &[Operand])> {
        let all = self.module.annotations.iter();
        all.filter_map(move |it| match &it.operands[..] {
            [Operand::IdRef(id), Operand::Decoration(found), rest @ ..] if *found == kind => {
                Some((*id, rest))
            }
            _ => None,
        })
    }

    pub fn decorate(&mut self, id: Word, kind: Decoration, operand: Option<Operand>) {
        let operands = [Operand::IdRef(id), kind.into()].into_iter().chain(operand);
        let decoration = Instruction::new(Op::Decorate, None, None, operands.collect());
        self.module.annotations.push(decoration);
    }

    pub fn names(&self) -> impl Iterator<Item = (Word, &str)> {
        let all = self.module.debug_names.iter();
        all.filter_map(|it| match &it.operands[..] {
            [Operand::IdRef(id), Operand::LiteralString(name)] => Some((*id, name.as_str())),
            _ => None,
        })
    }

    /// Declares a capability, and also its extension if the module is older than SPIR-V 1.`core_since`.
    pub fn require(&mut self, capability: Capability, extension: &str, core_since: u8) {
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

    pub fn minor_version(&self) -> u8 {
        minor_version(&self.header)
    }
}

pub fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().copied().map(Operand::IdRef).collect()
}

/// The id that is an instruction's operand at this index, or else 0.
pub fn operand(instruction: &Instruction, index: usize) -> Word {
    let found = instruction.operands.get(index);
    found.and_then(Operand::id_ref_any).unwrap_or_default()
}

/// Changes the opcode and the operands of an instruction, and keeps its result.
pub fn replace(instruction: &mut Instruction, op: Op, operands: &[Word]) {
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
