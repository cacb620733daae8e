use super::{core, glsl, opencl};
use crate::instructions::expansion::Expansion;
use rspirv::grammar::{INSTRUCTION_TABLE, ext_inst_table};

/// The reader or another pass takes some of these. Looking an instruction up panics if its
/// library function does not exist.
fn without_expansion(set: &str, expansion: fn(&str) -> Option<Expansion>) -> String {
    let names = ext_inst_table(set).unwrap().iter().map(|it| it.opname);
    Vec::from_iter(names.filter(|it| expansion(it).is_none())).join(" ")
}

#[test]
fn only_these_extended_instructions_have_no_expansion() {
    assert_eq!(
        without_expansion("GLSL.std.450", glsl::expansion),
        "Determinant MatrixInverse Modf IMix Frexp \
         InterpolateAtCentroid InterpolateAtSample InterpolateAtOffset"
    );
    assert_eq!(
        without_expansion("SPV_AMD_shader_trinary_minmax", glsl::expansion),
        ""
    );
    assert_eq!(
        without_expansion("OpenCL.std", opencl::expansion),
        "cross vloadn vstoren vload_half vload_halfn vstore_half vstore_half_r \
         vstore_halfn vstore_halfn_r vloada_halfn vstorea_halfn vstorea_halfn_r shuffle shuffle2 \
         printf prefetch"
    );
}

#[test]
fn the_library_has_the_function_of_each_core_instruction() {
    let expansions = INSTRUCTION_TABLE
        .iter()
        .filter_map(|it| core::expansion(it.opcode));
    assert_eq!(expansions.count(), 27);
}
