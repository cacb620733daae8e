//! Records which variables an entry point has, once its functions have been read.

use super::variables::{Declared, declare, global_pointer};
use super::{EntryInterface, slots};
use crate::Result;
use crate::reader::{Builder, Reader};
use foldhash::HashSet;
use rspirv::spirv::StorageClass;
use spvc_ir::{FunctionId, Op, TypeId};
use spvc_spirv::EntryPoint;

pub(crate) fn entry_point(reader: &mut Reader, entry: &EntryPoint) -> Result<()> {
    if reader.shader.entry_points.is_empty() {
        reader.shader.is_for_opengl = slots::is_for_opengl(reader.source);
    }
    let mut interface = EntryInterface::default();
    let accessed = std::mem::take(&mut reader.shader_state.accessed);
    let declared = visible_variables(reader, entry)?;
    for (all, variables) in [
        (accessed, &mut interface.accessed),
        (declared, &mut interface.declared),
    ] {
        for it in all {
            match it {
                Declared::Variable(index) => variables.push(index),
                Declared::Resource(index) => interface.resources.push(index),
            }
        }
    }
    for indices in [&mut interface.accessed, &mut interface.resources] {
        indices.sort_unstable();
        indices.dedup();
    }
    interface.initializer = initializer(reader, &interface)?;
    reader.shader.entry_points.push(interface);
    Ok(())
}

/// The variables that the host or another stage sees, whether or not they are accessed: those that the
/// entry point lists and, if it is the module's only one, all that the host sets.
fn visible_variables(reader: &mut Reader, entry: &EntryPoint) -> Result<Vec<Declared>> {
    use StorageClass::*;
    let (source, mut visible) = (reader.source, Vec::new());
    let is_alone = source.entry_points.len() == 1;
    let listed: HashSet<_> = entry.interface.iter().collect();
    for it in slots::variables(source) {
        let is_visible = match it.known(0, StorageClass::from_u32)? {
            Input | Output => listed.contains(&it.id),
            Uniform | StorageBuffer | UniformConstant | PushConstant => {
                is_alone || listed.contains(&it.id)
            }
            _ => false,
        };
        if is_visible {
            visible.push(declare(reader, it.id)?);
        }
    }
    Ok(visible)
}

/// Builds a function that stores the initial values of outputs, and those of private variables that
/// depend on specialization constants. `None` if there are none.
fn initializer(reader: &mut Reader, interface: &EntryInterface) -> Result<Option<FunctionId>> {
    let mut stores = Vec::new();
    for index in interface.variables() {
        let variable = &reader.shader.variables[index];
        let is_stored = matches!(variable.class, StorageClass::Output | StorageClass::Private)
            && reader.globals[index].initial.is_none();
        let operands = reader.source.definition(variable.declaration.id)?.operands;
        stores.extend(operands.get(1).filter(|_| is_stored).map(|id| (index, *id)));
    }
    stores.sort_unstable();
    stores.dedup();
    let Some(&(first, _)) = stores.first() else {
        return Ok(None);
    };
    let site = reader.globals[first].site;
    let site = reader.declare(site, "initialize", Default::default());
    let mut b = Builder::new(reader, TypeId::VOID, site);
    for (index, initial) in stores {
        b.site = b.globals[index].site;
        let value = b.declared_constant(initial)?.build(&mut b);
        let pointer = global_pointer(&mut b, index as u32);
        b.store(pointer, value);
    }
    b.effect(Op::Return, &[]);
    let id = b.finish();
    if let Some(entry) = reader.imported.entry_points.last_mut() {
        entry.functions.end = id.index() + 1;
    }
    Ok(Some(id))
}
