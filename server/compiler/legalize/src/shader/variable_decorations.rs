//! Decorates the globals: a stage's inputs and outputs, loose uniforms and shared memory.

use super::stated::{copied, stated};
use foldhash::HashMap;
use rspirv::spirv::{BuiltIn, Capability, Decoration, StorageClass};
use spvc_codegen::{Api, Target};
use spvc_import::shader::{Declaration, LayoutId, Layouts, Variable};
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::{Type, TypeId, Types};

pub(super) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    for index in imported.shader.used_variables() {
        let variable = &imported.shader.variables[index];
        let it = &variable.declaration;
        if let (Some(builtin), Api::OpenCl) = (it.decorations.builtin(), target.api()) {
            let message = format!("OpenCL has no built-in like {builtin:?}");
            return Err(Refusal::at(it.site, message));
        }
        let volatile = is_volatile(imported, it).then(|| stated(Decoration::Volatile, &[]));
        imported.editor.module.globals[index].decorations = match variable.class {
            StorageClass::Workgroup => volatile.into_iter().collect(),
            StorageClass::Input | StorageClass::Output | StorageClass::UniformConstant => {
                check_captured_size(imported, variable, imported.editor.module.globals[index].ty)?;
                let mut all = copied(&it.decorations, target, it.site)?;
                all.extend(volatile);
                all.extend(struct_decorations(&imported.shader.layouts, it, target)?);
                all
            }
            _ => continue,
        };
    }
    Ok(())
}

fn is_volatile(imported: &ImportedModule, variable: &Declaration) -> bool {
    // `demote` changes `HelperInvocation`. Under Vulkan's memory model each load says so, but the
    // retargeted module has the default model, in which the variable must.
    let has = |capability| imported.capabilities.contains(&capability);
    variable.decorations.has(Decoration::Volatile)
        || (variable.decorations.builtin() == Some(BuiltIn::HelperInvocation)
            && has(Capability::DemoteToHelperInvocation)
            && has(Capability::VulkanMemoryModel))
}

/// Transform feedback would write an output that has changed its size over its neighbours.
fn check_captured_size(
    imported: &ImportedModule,
    variable: &Variable,
    stored: TypeId,
) -> Result<()> {
    let (it, types) = (&variable.declaration, &imported.editor.module.types);
    let is_captured = variable.class == StorageClass::Output
        && (it.decorations.has(Decoration::Offset)
            || (imported.shader.layouts).any_member_has(it.layout, Decoration::Offset));
    let size = |ty| packed_size(types, ty, &mut HashMap::default());
    if is_captured && size(stored) != size(variable.value_type) {
        let message = "transform feedback captures this output, which has more bytes in the types \
                       that the target has";
        return Err(Refusal::at(it.site, message));
    }
    Ok(())
}

/// The bytes of a type without its padding.
fn packed_size(types: &Types, ty: TypeId, known: &mut HashMap<TypeId, u64>) -> u64 {
    if let Some(size) = known.get(&ty) {
        return *size;
    }
    let mut part = |index| packed_size(types, types.part(ty, index).ty, known);
    let size = match (types[ty], types.part_count(ty)) {
        (Type::Struct(_), Some(count)) => (0..count).map(part).fold(0, u64::saturating_add),
        (_, Some(count)) => part(0).saturating_mul(count.into()),
        _ => types.size(ty).into(),
    };
    known.insert(ty, size);
    size
}

/// The decorations of a variable's struct and of its members. KIR cannot decorate the members of a
/// nested struct, so those may only repeat what they inherit.
fn struct_decorations(
    layouts: &Layouts,
    variable: &Declaration,
    target: &Target,
) -> Result<Vec<String>> {
    let mut all = Vec::new();
    for (id, declared) in layouts.structs_in(variable.layout) {
        let members = declared.members.iter();
        if id == variable.layout {
            all.extend(declared.is_block.then(|| stated(Decoration::Block, &[])));
            for (index, member) in members.enumerate() {
                let own = copied(&member.decorations, target, variable.site)?;
                all.extend(own.iter().map(|it| format!("member {index} {it}")));
            }
            continue;
        } else if declared.is_block {
            let message = "an array of input or output blocks cannot be retargeted";
            return Err(Refusal::at(variable.site, message));
        }
        let mut checked = Vec::new();
        for (decoration, _) in members.flat_map(|it| it.decorations.copied()) {
            if checked.contains(&decoration) {
                continue;
            } else if !is_inherited(layouts, variable, id, decoration) {
                let message = format!(
                    "the decoration {decoration:?} of a nested struct's member cannot be retargeted"
                );
                return Err(Refusal::at(variable.site, message));
            }
            checked.push(decoration);
        }
    }
    Ok(all)
}

/// Whether a decoration on a member of the nested struct `inner` can be dropped.
fn is_inherited(
    layouts: &Layouts,
    variable: &Declaration,
    inner: LayoutId,
    decoration: Decoration,
) -> bool {
    use Decoration::*;
    match decoration {
        // Transform feedback packs a nested struct, whatever offsets it has for use in a buffer.
        RelaxedPrecision | UserSemantic | UserTypeGOOGLE | Offset => true,
        Location | Component | Index | BuiltIn => false,
        _ if variable.decorations.has(decoration) => true,
        _ => layouts.as_struct(variable.layout).is_some_and(|outer| {
            let members = outer.members.iter();
            let mut undecorated = members.filter(|it| !it.decorations.has(decoration));
            undecorated.all(|it| layouts.structs_in(it.layout).iter().all(|it| it.0 != inner))
        }),
    }
}
