//! The inputs and outputs of a graphics stage.

use super::functions::Usage;
use super::type_names::snake_case;
use super::types::Types;
use super::{Shape, Stage, Varying, decorations};
use crate::{Id, Module};
use rspirv::spirv::{BuiltIn, Decoration, Op};

/// The most members that are listed for one entry point. Nested structs could have any number, but
/// no device has a tenth as many components.
const MOST_MEMBERS: usize = 4096;
/// Members are listed to this depth. Readers of protobuf and of JSON have limits of their own.
const DEEPEST: u32 = 16;

pub(super) struct Varyings<'a> {
    module: &'a Module<'a>,
    usage: &'a Usage,
    stage: Stage,
    members_left: usize,
}

impl<'a> Varyings<'a> {
    pub(super) fn new(module: &'a Module<'a>, usage: &'a Usage, stage: Stage) -> Self {
        Self {
            module,
            usage,
            stage,
            members_left: MOST_MEMBERS,
        }
    }

    /// The variable itself, or the members of a block that have their own locations or built-ins.
    pub(super) fn of(&mut self, id: Id, ty: Id, is_input: bool, types: &Types) -> Vec<Varying> {
        let one = match (types.get(ty).op, types.get(ty).operands) {
            (Op::TypeArray, [element, ..]) if self.is_per_vertex(id, ty, is_input, types) => {
                *element
            }
            _ => ty,
        };
        let mut whole = self.describe((id, None), one, None, 0, types);
        whole.type_name.clone_from(&types.get(ty).name);
        whole.unused = !self.usage.has(id);
        for (position, member) in (0..).zip(&mut whole.members) {
            member.unused = !self.usage.has_member(id, position);
        }
        if whole.location.is_some() || whole.builtin.is_some() || whole.members.is_empty() {
            return vec![whole];
        }
        for member in &mut whole.members {
            member.decorations.extend_from_slice(&whole.decorations);
        }
        whole.members
    }

    /// Whether the variable is an array with one element for each vertex or primitive.
    fn is_per_vertex(&self, id: Id, ty: Id, is_input: bool, types: &Types) -> bool {
        let (module, block) = (self.module, types.get(ty).innermost);
        let is_patch = module.has(id, Decoration::Patch)
            || (module.decoration(block, Some(0), Decoration::Patch)).is_some();
        match (self.stage, is_input) {
            (Stage::TessellationControl, _) | (Stage::TessellationEvaluation, true) => !is_patch,
            (Stage::Geometry, true) | (Stage::Mesh, false) => true,
            (Stage::Fragment, true) => module.has(id, Decoration::PerVertexKHR),
            _ => false,
        }
    }

    /// `next` is the location of a member that states none.
    fn describe(
        &mut self,
        (id, member): (Id, Option<u32>),
        ty: Id,
        next: Option<u32>,
        depth: u32,
        types: &Types,
    ) -> Varying {
        let module = self.module;
        let decoration = |kind| module.decoration(id, member, kind);
        let (shape, location) = (shape(ty, types), decoration(Decoration::Location).or(next));
        let (block, mut next) = (types.get(ty).innermost, location);
        let mut members = Vec::new();
        if types.get(block).op == Op::TypeStruct && depth < DEEPEST {
            let count = types.get(block).operands.len().min(self.members_left);
            self.members_left -= count;
            for (position, &ty) in (0..).zip(&types.get(block).operands[..count]) {
                let member = self.describe((block, Some(position)), ty, next, depth + 1, types);
                next = member
                    .location
                    .map(|it| it.saturating_add(member.locations));
                members.push(member);
            }
        }
        Varying {
            name: module.name(id, member),
            type_name: types.get(ty).name.clone(),
            location,
            builtin: (decoration(Decoration::BuiltIn).and_then(BuiltIn::from_u32))
                .map(|builtin| snake_case(&format!("{builtin:?}"))),
            component: decoration(Decoration::Component).unwrap_or(0),
            index: decoration(Decoration::Index).unwrap_or(0),
            locations: location.map_or(0, |_| types.get(ty).locations),
            members,
            semantic: decorations::semantic(module, id, member),
            decorations: decorations::others(module, id, member),
            unused: false,
            declared: shape.clone(),
            loaded: shape,
        }
    }
}

fn shape(ty: Id, types: &Types) -> Option<Shape> {
    let (mut count, mut lanes) = (types.get(ty).count, 1);
    let mut ty = types.get(types.get(ty).innermost);
    if let (Op::TypeMatrix, &[column, columns]) = (ty.op, ty.operands) {
        (ty, count) = (types.get(column), count.saturating_mul(columns));
    }
    if let (Op::TypeVector, &[lane, length]) = (ty.op, ty.operands) {
        (ty, lanes) = (types.get(lane), length);
    }
    matches!(ty.op, Op::TypeBool | Op::TypeInt | Op::TypeFloat).then(|| Shape {
        scalar: ty.name.clone(),
        bits: ty.size.saturating_mul(8),
        lanes,
        count,
    })
}
