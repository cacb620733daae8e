//! SPIRV-Tools, without the assertions and the debug check that make its optimizer twice as slow.

use std::path::Path;

use crate::Result;
use crate::units::{Unit, cpp_build, has_stem, sources_in};

/// The lists below are for this version, which the workspace pins too.
pub(crate) const VERSION: &str = "0.13.3";
/// Fewer would take less time in all, but more memory, and would leave cores idle.
const OPTIMIZER_UNITS: usize = 2;
/// For tools that spvc does not have, or for another build system.
const LEFT_OUT: &[&str] = &[
    "mimalloc",
    "pch_source",
    "pch_source_opt",
    "spirv_fuzzer_options",
    "spirv_reducer_options",
    "timer",
];
/// The passes that spvc never runs, by the starts of their names. The optimizer's table of flags refers to
/// them, so they are linked, but not optimized.
#[rustfmt::skip]
const UNUSED_PASSES: &[&str] = &[
    "amd_ext", "analyze_live", "code_sink", "compact_ids", "control_dependence", "convert_to",
    "dataflow", "desc_sroa", "eliminate_dead_io", "eliminate_dead_output", "flatten_decoration",
    "fold_spec_constant", "graphics_robust", "interface_var", "invocation_interlock", "licm", "liveness",
    "loop_dependence", "loop_fission", "loop_fusion", "loop_peeling", "loop_unswitch", "modify_maximal",
    "register_pressure", "relax_float", "remove_duplicates", "replace_", "resolve_binding", "scalar_analysis",
    "set_spec_constant", "split_combined", "spread_volatile", "strength_reduction", "struct_packing",
    "trim_capabilities", "unify_const", "upgrade_memory_model",
    // The table itself.
    "optimizer",
];
/// Names that several files of the validator each define for themselves.
const VALIDATOR_CLASHES: &[&str] = &["GetArrayLength"];
const OPTIMIZER_CLASHES: &[&str] = &[
    "HasFloatingPoint",
    "IsSeparator",
    "kConstantValueInIdx",
    "kDebugDeclareOperandVariableIndex",
    "kEntryPointExecutionModelInIdx",
    "kEntryPointFunctionIdInIdx",
    "kExtInstInstructionInIdx",
    "kExtInstOpInIdx",
    "kExtInstSetIdInIdx",
    "kExtInstSetInIdx",
    "kExtractCompositeIdInIdx",
    "kInsertCompositeIdInIdx",
    "kInsertObjectIdInIdx",
    "kInterpolantInIdx",
    "kLoopMergeContinueBlockIdInIdx",
    "kOpAccessChainInOperandIndexes",
    "kOpEntryPointInOperandInterface",
    "kSelectionMergeMergeBlockIdInIdx",
    "kStoreValIdInIdx",
    "kTypePointerStorageClassInIdx",
    "kTypePointerTypeIdInIdx",
    "kVariableInitIdInIdx",
    "kVariableStorageClassInIdx",
];

pub(crate) fn units(package: &Path, out: &Path) -> Result<Vec<Unit>> {
    let sources = |folder| -> Result<Vec<_>> {
        let mut all = sources_in(&package.join("spirv-tools/source").join(folder))?;
        all.retain(|it| !has_stem(it, |stem| LEFT_OUT.contains(&stem)));
        Ok(all)
    };
    let headers = [
        "generated",
        "spirv-headers/include",
        "spirv-headers/include/spirv/unified1",
        "spirv-tools",
        "spirv-tools/include",
    ];
    let build = |level| {
        let mut build = cpp_build(level);
        build
            .includes(headers.map(|folder| package.join(folder)))
            .flag("-fno-rtti");
        build
    };

    // Every miss waits for it. GCC would stop inlining early in so large a unit.
    let mut validator = build(3);
    validator.flag_if_supported("--param=inline-unit-growth=200");
    let all = [sources("")?, sources("util")?, sources("val")?].concat();
    let mut units = vec![Unit::new(
        validator,
        &out.join("validator"),
        &all,
        VALIDATOR_CLASHES,
    )?];

    let is_unused = |stem: &str| UNUSED_PASSES.iter().any(|it| stem.starts_with(it));
    let (mut unused, used): (Vec<_>, Vec<_>) = sources("opt")?
        .into_iter()
        .partition(|it| has_stem(it, is_unused));
    for (number, part) in used
        .chunks(used.len().div_ceil(OPTIMIZER_UNITS))
        .enumerate()
    {
        units.push(Unit::new(
            build(2),
            &out.join(format!("optimizer{number}")),
            part,
            OPTIMIZER_CLASHES,
        )?);
    }
    unused.push(package.join("src/c/opt.cpp"));
    // It comes last, so that the linker takes the others' copies of the templates that they share.
    units.push(Unit::new(
        build(0),
        &out.join("unused_passes"),
        &unused,
        OPTIMIZER_CLASHES,
    )?);
    Ok(units)
}
