//! A patch of a module, with the types, constants and decorations that its changes need.

use super::SourceOptions;
use crate::{Id, Instruction, Module, Number, NumberKind, Patch, scan_declarations};
use foldhash::{HashMap, HashSet};
use rspirv::spirv::{Capability, Decoration, Op};

pub(super) struct Mender<'m, 'a> {
    pub module: &'m Module<'a>,
    pub patch: Patch<'a>,
    pub source: Option<SourceOptions<'m>>,
    /// The types and constants, by opcode, type and operands.
    declared: HashMap<(Op, Id, Vec<u32>), Id>,
    /// The ids that lose their names and decorations.
    undecorated: HashSet<Id>,
    /// Where the variables that are in their place at the start of the current function end.
    variables_end: u32,
    capabilities: Vec<Capability>,
    strings: HashMap<&'m str, Id>,
}

impl<'m, 'a> Mender<'m, 'a> {
    pub(super) fn new(module: &'m Module<'a>, source: Option<SourceOptions<'m>>) -> Self {
        let is_shared = |it: &&Instruction| {
            matches!(
                it.op,
                Op::TypeBool
                    | Op::TypeInt
                    | Op::TypeFloat
                    | Op::TypeVector
                    | Op::TypePointer
                    | Op::TypeSampledImage
            )
        };
        let types = module.declarations.iter().filter(is_shared);
        Self {
            declared: types
                .map(|it| ((it.op, 0, it.operands.to_vec()), it.id))
                .collect(),
            patch: Patch::new(module.words),
            module,
            source,
            undecorated: HashSet::default(),
            variables_end: 0,
            strings: HashMap::default(),
            capabilities: module.capabilities.clone(),
        }
    }

    pub(super) fn finish(mut self) -> Vec<u32> {
        for it in scan_declarations(self.module.words).filter(|_| !self.undecorated.is_empty()) {
            if matches!(it.op, Op::Name | Op::Decorate)
                && it
                    .operands
                    .first()
                    .is_some_and(|it| self.undecorated.contains(it))
            {
                self.patch.remove(it.offset);
            }
        }
        self.patch.finish()
    }

    /// A type if `ty` is 0, and otherwise a constant.
    pub(super) fn declare(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        *self
            .declared
            .entry((op, ty, operands.to_vec()))
            .or_insert_with(|| {
                let id = self.patch.new_id();
                let head = if ty == 0 { &[id][..] } else { &[ty, id] };
                self.patch.insert(
                    self.module.functions_offset as u32,
                    op,
                    &[head, operands].concat(),
                );
                id
            })
    }

    pub(super) fn ty(&mut self, Number { kind, bits, lanes }: Number) -> Id {
        let scalar = match kind {
            NumberKind::Bool => self.declare(Op::TypeBool, 0, &[]),
            NumberKind::Float => self.declare(Op::TypeFloat, 0, &[bits]),
            _ => self.declare(Op::TypeInt, 0, &[bits, 0]),
        };
        if lanes == 1 {
            scalar
        } else {
            self.declare(Op::TypeVector, 0, &[scalar, lanes])
        }
    }

    pub(super) fn word(&mut self, value: u32) -> Id {
        let ty = self.declare(Op::TypeInt, 0, &[32, 0]);
        self.declare(Op::Constant, ty, &[value])
    }

    pub(super) fn zero(&mut self, ty: Id) -> Id {
        self.declare(Op::ConstantNull, ty, &[])
    }

    /// Adds an instruction before `it`, and gives its result.
    pub(super) fn before(&mut self, it: &Instruction, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.patch.insert_value(it.offset, op, ty, operands)
    }

    /// Gives `it` another opcode and other operands, and keeps its result.
    pub(super) fn replace(&mut self, it: &Instruction, op: Op, operands: &[u32]) {
        let head = if it.id == 0 { &[][..] } else { &[it.ty, it.id] };
        self.patch
            .replace(it.offset, op, &[head, operands].concat());
    }

    /// A vector of a scalar, built before `it`.
    pub(super) fn splat(&mut self, it: &Instruction, scalar: Id, lanes: u32) -> Option<Id> {
        let ty = self.ty(Number {
            lanes,
            ..self.module.number_type_of(scalar)?
        });
        Some(self.before(
            it,
            Op::CompositeConstruct,
            ty,
            &vec![scalar; lanes as usize],
        ))
    }

    pub(super) fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        let first_type = self.module.declarations.iter().find(|it| it.op.is_type());
        let end = first_type
            .into_iter()
            .chain(self.module.forward_pointers.first())
            .map(|it| it.offset)
            .min();
        self.patch.insert(
            end.unwrap_or(self.module.functions_offset as u32),
            Op::Decorate,
            &[&[id, decoration as u32], operands].concat(),
        );
    }

    pub(super) fn string(&mut self, text: &'m str) -> Id {
        use Op::{
            Capability, EntryPoint, ExecutionMode, ExecutionModeId, ExtInstImport, Extension,
            MemoryModel,
        };
        *self.strings.entry(text).or_insert_with(|| {
            let is_head = |it: &Instruction| {
                matches!(
                    it.op,
                    Capability
                        | Extension
                        | ExtInstImport
                        | MemoryModel
                        | EntryPoint
                        | ExecutionMode
                        | ExecutionModeId
                )
            };
            let after_head = scan_declarations(self.module.words).find(|it| !is_head(it));
            let id = self.patch.new_id();
            let words = [vec![id], crate::text_words(text)].concat();
            self.patch
                .insert(after_head.map_or(0, |it| it.offset), Op::String, &words);
            id
        })
    }

    pub(super) fn undecorate(&mut self, id: Id) {
        self.undecorated.insert(id);
    }

    pub(super) fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
            self.patch.insert(
                crate::HEADER_WORDS as u32,
                Op::Capability,
                &[capability as u32],
            );
        }
    }

    /// Moves a function's variable to just after its first label, unless only variables lie between.
    pub(super) fn move_to_start(&mut self, it: &Instruction, first_label: Option<u32>) {
        let Some(start) = first_label.map(|it| self.patch.end_of(it)) else {
            return;
        };
        if it.offset == start.max(self.variables_end) {
            self.variables_end = self.patch.end_of(it.offset);
        } else {
            self.patch
                .insert(start, it.op, &[&[it.ty, it.id], it.operands].concat());
            self.patch.remove(it.offset);
        }
    }
}
