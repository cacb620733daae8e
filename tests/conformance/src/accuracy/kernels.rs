//! A kernel that applies one function to each row of its buffers.

use anyhow::Result;
use spvc_harness::{Contents, Launch};
use spvc_legalize::Legalized;

use super::{Function, Row, format::Format};
use crate::{Setup, Source};

const WORKGROUP: usize = 64;
const OPERANDS: [&str; 3] = ["x", "y", "z"];

pub(super) fn run(
    function: &Function,
    format: Format,
    setup: &Setup,
    rows: &[Row],
) -> Result<Vec<u64>> {
    let module = source(function, format, setup)?.compile(&setup.target)?;
    let contents =
        launch(function, format, rows).run(&module.words, &module.reflection, setup.driver)?;
    Ok(results(&contents, format, rows))
}

pub(super) fn interpret(
    function: &Function,
    format: Format,
    setup: &Setup,
    rows: &[Row],
) -> Result<Vec<u64>> {
    let contents = source(function, format, setup)?.interpret(&launch(function, format, rows))?;
    Ok(results(&contents, format, rows))
}

/// The result replaces `x`.
fn source(function: &Function, Format { bits, .. }: Format, setup: &Setup) -> Result<Source> {
    let (name, operands) = (function.name, &OPERANDS[..function.operands]);
    if !function.is_opencls() {
        let buffers =
            Vec::from_iter(operands.iter().map(|it| format!("{it}: buffer<f{bits}>"))).join(", ");
        let values = Vec::from_iter(operands.iter().map(|it| format!("{it}[i]"))).join(", ");
        let body = format!("let i = global_id(0)\n x[i] = {name}({values})");
        return Source::new(
            &format!("kernel k({buffers}) workgroup({WORKGROUP}) {{ {body} }}"),
            None,
        );
    }
    let second = if function.takes_integer() {
        "int"
    } else {
        "float"
    };
    let assembly = format!(
        r#"OpCapability Addresses OpCapability Kernel OpCapability Float16 OpCapability Float64
        %std = OpExtInstImport "OpenCL.std" OpMemoryModel Physical32 OpenCL OpEntryPoint Kernel %k "k" %id
        OpExecutionMode %k LocalSize {WORKGROUP} 1 1 OpName %x "x" OpName %y "y"
        OpDecorate %id BuiltIn GlobalInvocationId
        %void = OpTypeVoid %int = OpTypeInt 32 0 %float = OpTypeFloat {bits} %three = OpTypeVector %int 3
        %ints = OpTypePointer CrossWorkgroup %int %floats = OpTypePointer CrossWorkgroup %float
        %input = OpTypePointer Input %three %id = OpVariable %input Input
        %signature = OpTypeFunction %void %floats %{second}s %k = OpFunction %void None %signature
        %x = OpFunctionParameter %floats %y = OpFunctionParameter %{second}s %start = OpLabel
        %ids = OpLoad %three %id %i = OpCompositeExtract %int %ids 0
        %at_x = OpPtrAccessChain %floats %x %i %at_y = OpPtrAccessChain %{second}s %y %i
        %a = OpLoad %float %at_x %b = OpLoad %{second} %at_y
        %result = OpExtInst %float %std {name} %a %b OpStore %at_x %result OpReturn OpFunctionEnd"#
    );
    let words = spvc_khronos::assemble(&assembly, "spv1.0".parse()?)?;
    Ok(Source(
        Legalized::import(&words, &setup.target, true)?.program,
    ))
}

fn launch(function: &Function, format: Format, rows: &[Row]) -> Launch {
    let groups = rows.len().div_ceil(WORKGROUP);
    let buffer = |index: usize| {
        let size = if index == 1 && function.takes_integer() {
            4
        } else {
            format.bits as usize / 8
        };
        let mut bytes: Vec<_> = rows
            .iter()
            .flat_map(|row| row[index].to_le_bytes().into_iter().take(size))
            .collect();
        bytes.resize(groups * WORKGROUP * size, 0);
        (OPERANDS[index], bytes)
    };
    Launch::new([groups as u32, 1, 1], (0..function.operands).map(buffer))
}

fn results(contents: &Contents, format: Format, rows: &[Row]) -> Vec<u64> {
    let number = |bytes: &[u8]| {
        bytes
            .iter()
            .rfold(0, |high, &byte| high << 8 | u64::from(byte))
    };
    contents["x"]
        .chunks(format.bits as usize / 8)
        .take(rows.len())
        .map(number)
        .collect()
}
