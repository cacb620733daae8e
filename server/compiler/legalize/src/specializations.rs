//! Leaves only the specialization constants that the target can have.
//!
//! OpenCL cannot specialize a size, so there the constants behind one keep their defaults for good.
//! A host's constant of a type that the target lacks is refused if it is used, and otherwise dropped.

#[cfg(test)]
mod tests;

use crate::Builder;
use foldhash::{HashMap, HashSet};
use spvc_codegen::{Api, Capability, Target};
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{
    ConstantId, Field, Function, Op, Origin, Site, Specialization, Spelling, Traits, Type, TypeId,
    Types, Value,
};

pub(crate) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    if imported.specializations.is_empty() {
        return Ok(());
    }
    let usage = Usage::of(imported);
    let is_frozen = match target.api() {
        Api::OpenCl => usage.behind_sizes(imported),
        _ => vec![false; imported.specializations.len()],
    };
    // A shader that is alone in its module keeps even those that it does not use.
    let keeps_unused = !imported.is_kernel && imported.entry_points.len() == 1;
    let (mut replacements, mut kept) = (Vec::<Value>::new(), Vec::new());
    for (index, it) in imported.specializations.iter().enumerate() {
        let ty = imported.constants.ty(it.default);
        let traits = imported.types.traits(ty);
        let is_native = !traits.intersects(spvc_codegen::emulated(target));
        let fits_an_integer = traits.contains(Traits::FLOAT64) && target.has(Capability::Int64);
        let origin = match (&it.origin, usage.first_uses[index]) {
            _ if is_frozen[index] => None,
            (Origin::Host(id), Some(site)) if !is_native && !fits_an_integer => {
                let ty =
                    (imported.source_map.spellings()).describe(&imported.types, ty, Spelling::NONE);
                let message = format!(
                    "the specialization constant {id} is a `{ty}`, which the host could not give on this target"
                );
                return Err(Refusal::at(site, message));
            }
            (Origin::Host(_), None) => (keeps_unused && is_native).then(|| it.origin.clone()),
            (Origin::Host(_), Some(_)) => Some(it.origin.clone()),
            (Origin::Derived(math, operands), used) => {
                let new = |it: &Value| it.as_instruction().map_or(*it, |old| replacements[old]);
                let operands: Box<[_]> = operands.iter().map(new).collect();
                let varies = operands.iter().any(|it| it.as_constant().is_none());
                // An unused one is never emitted, so it need not make the others move.
                let is_in_place = kept.len() == index;
                (varies && (used.is_some() || is_in_place))
                    .then_some(Origin::Derived(*math, operands))
            }
        };
        replacements.push(match origin {
            Some(origin) => {
                kept.push((
                    index,
                    Specialization {
                        origin,
                        default: it.default,
                    },
                ));
                Value::of_instruction(kept.len() - 1)
            }
            None => it.default.into(),
        });
    }
    if kept.len() < replacements.len() {
        renumber(imported, &replacements, kept);
    }
    Ok(())
}

struct Usage {
    /// By specialization: where it, or one that follows from it, is first used.
    first_uses: Vec<Option<Site>>,
    gives_size: Vec<bool>,
}

impl Usage {
    fn of(imported: &ImportedModule) -> Self {
        let count = imported.specializations.len();
        let mut usage = Self {
            first_uses: vec![None; count],
            gives_size: vec![false; count],
        };
        let (types, mut seen) = (&imported.types, HashSet::default());
        for entry in &imported.editor.module.entry_points {
            let site = imported.functions[entry.function.index()].site;
            (entry.workgroup_from.iter().flatten()).for_each(|it| usage.add_size(*it, site));
        }
        // OpenCL's host gives this one at each launch, so it is not frozen.
        for size in imported.kernel.launch_workgroup.iter().flatten() {
            (size.from.iter()).for_each(|it| usage.gives_size[*it as usize] = false);
        }
        for global in &imported.globals {
            usage.add_lengths(types, global.ty, global.site, &mut seen);
        }
        for function in &imported.functions {
            let has_lengths = function.traits().contains(Traits::SPECIALIZED);
            for it in function.instructions() {
                if let Op::Specialization(index) = it.op {
                    usage.first_uses[index as usize].get_or_insert(it.site);
                } else if has_lengths {
                    let constants = function
                        .operands(it)
                        .iter()
                        .filter_map(|it| it.as_constant());
                    for ty in constants.map(|it| imported.constants.ty(it)).chain([it.ty]) {
                        usage.add_lengths(types, ty, it.site, &mut seen);
                    }
                }
            }
        }
        for (index, it) in imported.specializations.iter().enumerate().rev() {
            for operand in operands(it) {
                usage.first_uses[operand] = usage.first_uses[operand].or(usage.first_uses[index]);
                usage.gives_size[operand] |= usage.gives_size[index];
            }
        }
        usage
    }

    /// By specialization: whether a size follows from it, or from another with the same id.
    fn behind_sizes(&self, imported: &ImportedModule) -> Vec<bool> {
        let all = || imported.specializations.iter().zip(&self.gives_size);
        let origins: HashSet<_> = all().filter(|it| *it.1).map(|it| &it.0.origin).collect();
        all().map(|it| origins.contains(&it.0.origin)).collect()
    }

    fn add_size(&mut self, index: u32, site: Site) {
        self.first_uses[index as usize].get_or_insert(site);
        self.gives_size[index as usize] = true;
    }

    fn add_lengths(&mut self, types: &Types, ty: TypeId, site: Site, seen: &mut HashSet<TypeId>) {
        if !types.traits(ty).contains(Traits::SPECIALIZED) || !seen.insert(ty) {
            return;
        }
        let mut shape = types[ty];
        if let Type::Array {
            length_from: Some(index),
            ..
        } = shape
        {
            self.add_size(index, site);
        }
        for index in types
            .coop_matrix(ty)
            .iter()
            .flat_map(|it| it.size_from)
            .flatten()
        {
            self.add_size(index, site);
        }
        if let Type::Struct(id) = shape {
            for field in types.fields(id) {
                self.add_lengths(types, field.ty, site, seen);
            }
        } else if let Some(inner) = inner_type(&mut shape) {
            self.add_lengths(types, *inner, site, seen);
        }
    }
}

/// The specializations that one is derived from.
fn operands(specialization: &Specialization) -> impl Iterator<Item = usize> {
    let operands = match &specialization.origin {
        Origin::Derived(_, operands) => &operands[..],
        Origin::Host(_) => &[],
    };
    operands.iter().filter_map(|it| it.as_instruction())
}

/// What a type that is no struct holds or refers to, if that can be an array.
fn inner_type(ty: &mut Type) -> Option<&mut TypeId> {
    match ty {
        Type::Array { element: inner, .. }
        | Type::RuntimeArray { element: inner, .. }
        | Type::Descriptors { element: inner, .. }
        | Type::Pointer { pointee: inner, .. }
        | Type::Resource {
            contents: inner, ..
        } => Some(inner),
        _ => None,
    }
}

/// `replacements` has each old specialization's new index, or its default if it goes.
fn renumber(
    imported: &mut ImportedModule,
    replacements: &[Value],
    kept: Vec<(usize, Specialization)>,
) {
    let mut renumbering = Renumbering {
        replacements,
        types: HashMap::default(),
    };
    // The rewriter would leave the types of those that the host sees.
    let globals = std::mem::take(&mut imported.globals);
    rewrite(imported, &mut renumbering);
    for mut global in globals {
        let module = &mut imported.editor.module;
        let ty = renumbering.ty(&mut module.types, global.ty);
        if ty != global.ty {
            // A constant of such a type is zero.
            global.initial = global
                .initial
                .map(|_| module.constants.zero(&module.types, ty));
        }
        global.ty = ty;
        module.globals.push(global);
    }
    for entry in &mut imported.editor.module.entry_points {
        entry.workgroup_from = entry.workgroup_from.map(|it| renumbering.index(it?));
    }
    let names = kept
        .iter()
        .map(|it| imported.source_map.specialization_name(it.0).to_owned());
    for (index, name) in names.collect::<Vec<_>>().iter().enumerate() {
        imported.source_map.name_specialization(index, name);
    }
    imported.specializations = kept.into_iter().map(|it| it.1).collect();
}

struct Renumbering<'r> {
    replacements: &'r [Value],
    types: HashMap<TypeId, TypeId>,
}

impl Renumbering<'_> {
    fn index(&self, old: u32) -> Option<u32> {
        Some(self.replacements[old as usize].as_instruction()? as u32)
    }

    /// The same layout, since an array's length is already its specialization's default.
    fn ty(&mut self, types: &mut Types, old: TypeId) -> TypeId {
        if !types.traits(old).contains(Traits::SPECIALIZED) {
            return old;
        } else if let Some(known) = self.types.get(&old) {
            return *known;
        }
        let mut shape = types[old];
        if let Type::Array { length_from, .. } = &mut shape {
            *length_from = length_from.and_then(|it| self.index(it));
        } else if let Type::CoopMatrix(matrix) = &mut shape {
            matrix.size_from = matrix.size_from.map(|it| self.index(it?));
        }
        if let Some(inner) = inner_type(&mut shape) {
            *inner = self.ty(types, *inner);
        }
        let new = match shape {
            Type::Struct(id) => {
                let mut fields: Vec<Field> = types.fields(id).to_vec();
                fields
                    .iter_mut()
                    .for_each(|it| it.ty = self.ty(types, it.ty));
                types.structure_at(&fields)
            }
            _ => types.intern(shape),
        };
        self.types.insert(old, new);
        new
    }
}

impl Rewriter<ImportedModule> for Renumbering<'_> {
    fn concerns(&self, function: &Function) -> bool {
        let mut instructions = function.instructions().iter();
        instructions.any(|it| matches!(it.op, Op::Specialization(_)))
    }

    fn instruction(&mut self, b: &mut Builder, step: &Step<'_>) -> Value {
        match step.op {
            Op::Specialization(old) => match self.index(old) {
                Some(new) => b.push_exactly(Op::Specialization(new), step.ty, &[]),
                None => self.replacements[old as usize],
            },
            // An index that has become a constant must be in range.
            Op::Element | Op::ExtractDynamic | Op::Descriptor => {
                let (whole, index) = (b.ty(step.operands[0]), step.operands[1]);
                let whole = b.types.target_of(whole).map_or(whole, |it| it.1);
                let index = spvc_import::index_into(b, whole, index).unwrap_or(index);
                b.push(step.op, step.ty, &[step.operands[0], index])
            }
            _ => step.copy(b),
        }
    }

    fn replaced(&self) -> Traits {
        Traits::SPECIALIZED
    }

    fn replace_type(&mut self, types: &mut Types, ty: TypeId) -> Option<TypeId> {
        Some(self.ty(types, ty))
    }

    /// A struct that holds such an array, which is zero.
    fn replace_constant(&mut self, b: &mut Builder, old: ConstantId, ty: TypeId) -> Value {
        let spvc_ir::Constant::Parts(parts) = b.constants[old].clone() else {
            return b.zero(ty);
        };
        let part = |(index, old): (u32, &ConstantId)| match b.types.part(ty, index).ty {
            ty if ty == b.constants.ty(*old) => (*old).into(),
            ty => self.replace_constant(b, *old, ty),
        };
        let parts: Vec<_> = (0..).zip(&parts).map(part).collect();
        b.push(Op::Make, ty, &parts)
    }
}
