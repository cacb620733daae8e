//! Reads a module's declarations, and then each entry point with the functions that it reaches.

use crate::reader::Reader;
use crate::{
    EntryPoint, Mode, Refusal, Result, Size, decorations, derived, functions, kernel, shader,
};
use foldhash::HashMap;
use rspirv::spirv::{BuiltIn, ExecutionMode, ExecutionModel, Op};
use spvc_ir::{Site, Stage};
use spvc_spirv::{Function, Id};

const MAX_ENTRY_POINTS: usize = 1024;

pub(crate) fn read_all(reader: &mut Reader) -> Result<()> {
    let source = reader.source;
    if source.entry_points.is_empty() {
        refuse!("the module has no entry point");
    } else if source.entry_points.len() > MAX_ENTRY_POINTS {
        let what = "the module has too many entry points";
        return Err(Refusal::over_limit(what, MAX_ENTRY_POINTS));
    }
    if source.has_locations() {
        reader.read_sources();
    }
    decorations::check(reader)?;
    let mut modes = source.entry_points.iter().flat_map(|it| source.modes(it));
    reader.may_round_toward_zero =
        modes.any(|it| it.word(1) == Ok(ExecutionMode::RoundingModeRTZ as u32));
    declarations(reader)?;
    for entry in &source.entry_points {
        let site = reader.declaration_site("entry point", entry.function);
        entry_point(reader, entry, site).map_err(|it| it.within(site))?;
    }
    drop_unused_functions(reader);
    Ok(())
}

fn declarations(reader: &mut Reader) -> Result<()> {
    let source = reader.source;
    for it in &source.declarations {
        if it.op.is_type() {
            let ty = reader.read_type(it);
            reader.declared_types.insert(it.id, ty);
        } else if (it.op.is_constant() || it.op == Op::Undef)
            && !kernel::holds_address(reader, it.id)
        {
            let constant = reader.read_constant(it);
            reader.declared_constants.insert(it.id, constant);
        }
        if source.is_kernel {
            kernel::declaration(reader, it);
        }
        reader.check_size()?;
    }
    Ok(())
}

fn entry_point<'a>(
    reader: &mut Reader<'_, 'a>,
    entry: &spvc_spirv::EntryPoint<'a>,
    site: Site,
) -> Result<()> {
    let stage = match entry.model {
        ExecutionModel::GLCompute | ExecutionModel::Kernel => Stage::Kernel,
        ExecutionModel::Vertex => Stage::Vertex,
        ExecutionModel::Fragment => Stage::Fragment,
        other => refuse!(
            "the {other:?} stage cannot be retargeted: only compute, vertex and fragment stages can"
        ),
    };
    if entry.name.contains(|it: char| it == '"' || it.is_control()) {
        refuse!("the entry point's name holds a quotation mark or a control character");
    }
    let (modes, workgroup) = modes(reader, entry)?;
    let first = reader.functions.len();
    reader.function_ids.clear();
    for function in callees_first(reader, entry.function)? {
        let id = functions::read(reader, function)?;
        reader.function_ids.insert(function.id, id);
    }
    let read = EntryPoint {
        name: entry.name.clone(),
        stage,
        function: reader.function_ids[&entry.function],
        functions: first..reader.functions.len(),
        modes,
        workgroup,
        site,
    };
    reader.imported.entry_points.push(read);
    match reader.is_kernel {
        true => kernel::entry_point(reader, entry),
        false => shader::entry_point(reader, entry),
    }
}

/// The execution modes, and apart from them the workgroup's size.
fn modes(
    reader: &mut Reader,
    entry: &spvc_spirv::EntryPoint,
) -> Result<(Vec<Mode>, Option<[Size; 3]>)> {
    let (source, mut modes, mut workgroup) = (reader.source, Vec::new(), None);
    for it in source.modes(entry) {
        match (it.known(1, ExecutionMode::from_u32)?, it.from(2)) {
            (ExecutionMode::LocalSize, &[x, y, z]) => {
                workgroup = Some([x, y, z].map(|default| Size {
                    default,
                    from: None,
                }))
            }
            (ExecutionMode::LocalSizeId, ids) => workgroup = Some(sizes(reader, ids)?),
            (mode, operands) => modes.push(Mode {
                mode,
                operands: operands.to_vec(),
                takes_ids: it.op == Op::ExecutionModeId,
            }),
        }
    }
    // In a shader, a constant with this decoration takes precedence over the modes.
    let mut constants = (source.declarations.iter()).filter(|it| it.op.is_constant());
    if entry.model == ExecutionModel::GLCompute
        && let Some(it) = constants.find(|it| source.builtin(it.id) == Some(BuiltIn::WorkgroupSize))
    {
        workgroup = Some(sizes(reader, it.operands)?);
    }
    Ok((modes, workgroup))
}

fn sizes(reader: &mut Reader, ids: &[Id]) -> Result<[Size; 3]> {
    let &[x, y, z] = ids else {
        return Err(Refusal::malformed("a workgroup does not have three sizes"));
    };
    let [x, y, z] = [x, y, z].map(|id| derived::size(reader, id));
    Ok([x?, y?, z?])
}

/// The functions that an entry point reaches, each after those that it calls.
fn callees_first<'s, 'a>(reader: &mut Reader<'s, 'a>, entry: Id) -> Result<Vec<&'s Function<'a>>> {
    let source = reader.source;
    let (mut order, mut path, mut is_open) = (Vec::new(), Vec::new(), HashMap::default());
    let mut next = Some(entry);
    loop {
        if let Some(id) = next {
            let function = source.functions.get(&id).filter(|it| !it.blocks.is_empty());
            match (is_open.get(&id), function) {
                (Some(true), _) => {
                    let site = reader.declaration_site("function", id);
                    return Err(Refusal::at(site, "recursion cannot be retargeted"));
                }
                (Some(false), _) => {}
                (None, None) => refuse!(
                    "{} is declared but not defined: link the module first",
                    source.describe("function", id)
                ),
                (None, Some(function)) => {
                    is_open.insert(id, true);
                    let calls = (function.instructions()).filter(|it| it.op == Op::FunctionCall);
                    path.push((function, calls.filter_map(|it| it.word(0).ok())));
                }
            }
        }
        let Some((function, calls)) = path.last_mut() else {
            return Ok(order);
        };
        next = calls.next();
        if next.is_none() {
            is_open.insert(function.id, false);
            order.push(*function);
            path.pop();
        }
    }
}

/// Empties the functions of the constants that nothing uses, so that no pass refuses one. A
/// variable's initial value counts as a use.
fn drop_unused_functions(reader: &mut Reader) {
    let first = reader.imported.entry_points[0].functions.start;
    let roots = (first..reader.functions.len()).map(|it| spvc_ir::FunctionId(it as u32));
    let mut is_used = vec![false; reader.functions.len()];
    for id in spvc_ir::callees_first(&reader.functions, roots, |_, _| {}) {
        is_used[id.index()] = true;
    }
    for index in (0..first).filter(|it| !is_used[*it]) {
        let site = reader.functions[index].site;
        let mut b = crate::reader::Builder::new(reader, spvc_ir::TypeId::VOID, site);
        b.effect(spvc_ir::Op::Return, &[]);
        reader.functions[index] = b.function;
    }
}
