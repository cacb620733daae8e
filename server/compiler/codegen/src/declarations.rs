//! What a finished module asks of a device, whether or not it declares it.
//!
//! The validator compares a module's instructions with its declarations, but not all of them, and it
//! never sees the device. Front ends leave out what it does not check.

mod shortfall;
pub(crate) mod types;
mod uses;

pub use shortfall::Shortfall;
pub(crate) use types::Descriptor;

use crate::target::FeatureSet;
use crate::{Feature, Target};
use rspirv::binary::Assemble;
use rspirv::dr::{self, Operand};
use rspirv::spirv::{Capability, Op};
use shortfall::Lacks;
use uses::Use;

pub(crate) const HEADER_WORDS: usize = 5;

/// Checks that the target has all that a module declares or uses. The words may be anything.
pub fn check_declarations(words: &[u32], target: &Target) -> Result<(), Shortfall> {
    missing_declarations(words, target).map(drop)
}

/// As [`check_declarations`], and adds to the module the declarations that it has left out.
pub fn complete_declarations(words: &mut Vec<u32>, target: &Target) -> Result<(), Shortfall> {
    let mut added = Vec::new();
    let mut names = Vec::new();
    for feature in missing_declarations(words, target)? {
        match feature {
            Feature::Capability(capability) => {
                added.push((Op::Capability, Operand::Capability(capability)));
                names.extend(target.extension_for(capability));
            }
            Feature::Extension(name) => names.push(name),
            _ => {}
        }
    }
    names.sort_unstable();
    names.dedup();
    names.retain(|name| extensions(words).all(|declared| declared != *name));
    added.extend(names.into_iter().map(|name| (Op::Extension, name.into())));

    // Capabilities come before extensions, so both can go where the capabilities end.
    let capabilities = instructions(words).take_while(|(op, _)| *op == Op::Capability);
    let at = HEADER_WORDS + capabilities.map(|it| it.1.len() + 1).sum::<usize>();
    let assemble = |(op, operand)| dr::Instruction::new(op, None, None, vec![operand]).assemble();
    if !added.is_empty() {
        words.splice(at..at, added.into_iter().flat_map(assemble));
    }
    Ok(())
}

/// The feature without which a device does not know an extended instruction set.
pub fn instruction_set_feature(name: &str) -> Feature {
    match name {
        "GLSL.std.450" => Capability::Shader.into(),
        "OpenCL.std" => Capability::Kernel.into(),
        "TOSA.001000.1" | "Arm.MotionEngine.100" => Capability::GraphARM.into(),
        _ if name.starts_with("NonSemantic.") => Feature::Extension("SPV_KHR_non_semantic_info"),
        // AMD's sets have the names of their extensions.
        _ => Feature::of_extension(name),
    }
}

fn missing_declarations(words: &[u32], target: &Target) -> Result<Vec<Feature>, Shortfall> {
    let (mut declared, mut lacks) = (FeatureSet::default(), Lacks::new(target));
    let mut missing = Vec::new();
    for (op, operands) in instructions(words) {
        match (op, operands) {
            (Op::Capability, &[number]) => match Capability::from_u32(number).map(Feature::from) {
                Some(feature) => {
                    declared.insert_all(feature.implied());
                    lacks.check(feature, "");
                }
                None => lacks.add(None, number.to_string()),
            },
            (Op::Extension, name) => {
                let name = string(name);
                let feature = Feature::of_extension(&name);
                declared.insert_all(feature.implied());
                lacks.check_named(feature, &name);
            }
            (Op::ExtInstImport, [_, name @ ..]) => {
                let name = string(name);
                let feature = instruction_set_feature(&name);
                lacks.check_named(feature, &name);
                if feature.name() == name && !declared.contains(feature) {
                    missing.push(feature);
                }
            }
            _ => break,
        }
    }

    for Use { choices, purpose } in uses::of(words, target.api()) {
        if choices.iter().any(|it| declared.contains(*it)) {
            continue;
        }
        let best = choices
            .iter()
            .min_by_key(|it| (!target.has(**it), !target.allows(**it)));
        let feature = *best.expect("a use has a choice");
        lacks.check(feature, &purpose);
        declared.insert_all(feature.implied());
        if !goes_undeclared(feature) {
            missing.push(feature);
        }
    }
    lacks.verdict().map(|()| missing)
}

/// glslang never declares these, so no driver asks for that, and its modules can keep their words.
fn goes_undeclared(feature: Feature) -> bool {
    use Capability::*;
    matches!(
        feature,
        Feature::Capability(
            UniformBufferArrayDynamicIndexing
                | SampledImageArrayDynamicIndexing
                | StorageBufferArrayDynamicIndexing
                | StorageImageArrayDynamicIndexing
        )
    )
}

pub(crate) fn capabilities(words: &[u32]) -> impl Iterator<Item = u32> {
    declared(words, Op::Capability).filter_map(|operands| operands.first().copied())
}

pub(crate) fn extensions(words: &[u32]) -> impl Iterator<Item = String> {
    declared(words, Op::Extension).map(string)
}

pub(crate) fn capability_name(number: u32) -> String {
    Capability::from_u32(number).map_or_else(|| number.to_string(), |it| format!("{it:?}"))
}

/// The operands of each `wanted` instruction among the declarations that open a module.
fn declared(words: &[u32], wanted: Op) -> impl Iterator<Item = &[u32]> {
    instructions(words)
        .take_while(|(opcode, _)| matches!(opcode, Op::Capability | Op::Extension))
        .filter_map(move |(opcode, operands)| (opcode == wanted).then_some(operands))
}

/// Each opcode with its operands. An unknown one reads as `Nop`, and a wrong length ends the list.
pub(crate) fn instructions(words: &[u32]) -> impl Iterator<Item = (Op, &[u32])> {
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let instruction = rest.split_off(..first as usize >> 16)?;
        let op = Op::from_u32(first & 0xffff).unwrap_or(Op::Nop);
        Some((op, instruction.get(1..)?))
    })
}

fn string(operands: &[u32]) -> String {
    let bytes = operands.iter().flat_map(|word| word.to_le_bytes());
    (bytes.take_while(|byte| *byte != 0).map(char::from)).collect()
}
