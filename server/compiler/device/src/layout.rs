//! Finds which of Vulkan's rules for the layout of blocks a module keeps to.
//!
//! The validator could tell, but would have to run once for each set of rules.

use foldhash::HashMap;
use rspirv::spirv::{Decoration, Op, StorageClass};
use spvc_codegen::Feature;
use spvc_spirv::{Id, Instruction, Module};

/// A type under one set of rules.
#[derive(Clone, Copy)]
struct Layout {
    size: u64,
    alignment: u64,
    /// Whether it and all its parts keep to the rules.
    holds: bool,
}

struct Rules<'a> {
    module: &'a Module<'a>,
    /// The least alignment of an array, a matrix or a struct: 16 in a uniform block.
    least: u64,
    /// Whether a vector may be aligned as its lanes are, which Vulkan 1.1 allows.
    is_relaxed: bool,
    structs: HashMap<Id, Layout>,
}

/// The feature without which Vulkan 1.N does not allow a module's blocks, if there is one. In doubt it
/// gives the stronger. The module need not be valid.
pub fn layout_feature(module: &Module, minor: u8) -> Option<Feature> {
    let [standard, extended] = [1, 16].map(|least| Rules::of(module, least, minor > 0));
    let mut found = None;
    for it in &module.declarations {
        let (Op::TypePointer, &[class, pointee]) = (it.op, it.operands) else {
            continue;
        };
        let (inner, _) = innermost(module, pointee);
        let is_block = || module.has(inner, Decoration::Block);
        let is_buffer_block = || module.has(inner, Decoration::BufferBlock);
        let (ty, is_uniform) = match StorageClass::from_u32(class) {
            Some(StorageClass::Uniform) if is_block() => (inner, true),
            Some(StorageClass::Uniform) if is_buffer_block() => (inner, false),
            Some(StorageClass::StorageBuffer | StorageClass::PushConstant) if is_block() => {
                (inner, false)
            }
            Some(StorageClass::PhysicalStorageBuffer) => (pointee, false),
            _ => continue,
        };
        if !standard.layout(ty, None).holds {
            return Some(Feature::ScalarBlockLayout);
        } else if is_uniform && !extended.layout(ty, None).holds {
            found = Some(Feature::UniformBufferStandardLayout);
        }
    }
    found
}

/// The element of the innermost array, and the arrays around it from the outside in.
fn innermost<'a>(module: &Module<'a>, mut ty: Id) -> (Id, Vec<Instruction<'a>>) {
    const DEEPEST: usize = 255;
    let mut arrays = Vec::new();
    while let Some(it) = module.get(ty).filter(|_| arrays.len() < DEEPEST)
        && let (Op::TypeArray | Op::TypeRuntimeArray, [element, ..]) = (it.op, it.operands)
    {
        ty = *element;
        arrays.push(it);
    }
    (ty, arrays)
}

impl<'a> Rules<'a> {
    fn of(module: &'a Module<'a>, least: u64, is_relaxed: bool) -> Self {
        let mut rules = Self {
            module,
            least,
            is_relaxed,
            structs: HashMap::default(),
        };
        // A struct's parts are declared before it.
        for it in module
            .declarations
            .iter()
            .filter(|it| it.op == Op::TypeStruct)
        {
            let layout = rules.structure(it);
            rules.structs.insert(it.id, layout);
        }
        rules
    }

    /// `member` is the struct and the position that have the decorations of a matrix.
    fn layout(&self, ty: Id, member: Option<(Id, u32)>) -> Layout {
        let module = self.module;
        let (inner, arrays) = innermost(module, ty);
        let decoration = |kind| module.decoration(member?.0, Some(member?.1), kind);
        let element = match module.get(inner).map(|it| (it.op, it.operands)) {
            Some((Op::TypeStruct, _)) if let Some(known) = self.structs.get(&inner) => *known,
            Some((Op::TypeMatrix, &[column, columns])) => {
                let (bytes, rows) = self.lanes(column).unwrap_or((4, 4));
                let (count, lanes) = match decoration(Decoration::RowMajor) {
                    Some(_) => (rows, columns.into()),
                    None => (columns.into(), rows),
                };
                self.repeated(
                    vector(bytes, lanes),
                    decoration(Decoration::MatrixStride),
                    count,
                )
            }
            // What is not a number is a pointer.
            _ => self
                .lanes(inner)
                .map_or(vector(8, 1), |it| vector(it.0, it.1)),
        };
        arrays.iter().rfold(element, |element, array| {
            // As the validator does, this gives an array of unknown length no size.
            let length = array.operands.get(1).and_then(|it| module.number(*it));
            let stride = module.decoration(array.id, None, Decoration::ArrayStride);
            self.repeated(element, stride, length.unwrap_or(0))
        })
    }

    fn repeated(&self, element: Layout, stride: Option<u32>, count: u64) -> Layout {
        let (alignment, stride) = (
            element.alignment.max(self.least),
            stride.unwrap_or(0).into(),
        );
        let before_last = count.checked_sub(1).map(|it| it.saturating_mul(stride));
        Layout {
            size: before_last
                .map_or(0, |it| it.saturating_add(element.size))
                .min(u32::MAX.into()),
            alignment,
            holds: element.holds && u64::is_multiple_of(stride, alignment),
        }
    }

    fn structure(&self, it: &Instruction) -> Layout {
        let member = |(position, &ty): (u32, &Id)| {
            let offset = self
                .module
                .decoration(it.id, Some(position), Decoration::Offset);
            let layout = self.layout(ty, Some((it.id, position)));
            (u64::from(offset.unwrap_or(0)), layout, self.lanes(ty))
        };
        let mut members: Vec<_> = (0..).zip(it.operands).map(member).collect();
        members.sort_by_key(|it| it.0);
        let alignments = members.iter().map(|it| it.1.alignment);
        let mut whole = Layout {
            size: 0,
            alignment: alignments.fold(self.least, u64::max),
            holds: true,
        };
        let is_block =
            [Decoration::Block, Decoration::BufferBlock].map(|kind| self.module.has(it.id, kind));
        // Only then is it known where in 16 bytes each member lies.
        let may_relax = self.is_relaxed && (is_block.contains(&true) || whole.alignment >= 16);
        let mut free = 0;
        for (offset, layout, lanes) in members {
            let end = offset + layout.size;
            let is_aligned = match lanes {
                Some((bytes, _)) if may_relax && layout.size <= 16 => {
                    offset.is_multiple_of(bytes) && offset / 16 == (end - 1) / 16
                }
                Some(_) if may_relax => offset.is_multiple_of(16),
                _ => offset.is_multiple_of(layout.alignment),
            };
            whole.holds &= layout.holds && is_aligned && offset >= free;
            whole.size = end;
            // Nothing may lie in the padding of an array, a matrix or a struct.
            free = lanes.map_or(end.next_multiple_of(layout.alignment), |_| end);
        }
        whole
    }

    /// The bytes of a lane and their number, for a scalar or a vector.
    fn lanes(&self, ty: Id) -> Option<(u64, u64)> {
        let it = self.module.number_type(ty)?;
        Some((
            it.bits.div_ceil(8).clamp(1, 8).into(),
            it.lanes.max(1).into(),
        ))
    }
}

fn vector(bytes: u64, lanes: u64) -> Layout {
    Layout {
        size: bytes * lanes,
        alignment: bytes * lanes.next_power_of_two().min(4),
        holds: true,
    }
}
