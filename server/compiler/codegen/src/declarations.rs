//! What a finished module asks of a device, whether or not it declares it.
//!
//! The validator checks that a module declares most of the capabilities that it uses, but not all,
//! and it knows nothing of the device. Front ends leave out the declarations that it does not check.

mod matrices;
mod shortfall;
pub(crate) mod types;
mod uses;

pub use matrices::unlisted_matrix;
pub use shortfall::Shortfall;
pub(crate) use types::Descriptor;

use crate::target::FeatureSet;
use crate::{Api, Feature, Target};
use rspirv::spirv::{Capability, Op};
use shortfall::Lacks;
use spvc_spirv::{HEADER_WORDS, Patch, scan, text, text_words};
use uses::Use;

/// Checks that the target has all that a module declares or uses. The words may be anything.
pub fn check_declarations(words: &[u32], target: &Target) -> Result<(), Shortfall> {
    missing_declarations(words, target).map(drop)
}

/// Like [`check_declarations`], but also adds to the module the declarations that it has left out.
pub fn complete_declarations(words: &mut Vec<u32>, target: &Target) -> Result<(), Shortfall> {
    let missing = missing_declarations(words, target)?;
    if missing.is_empty() {
        return Ok(());
    }
    let mut patch = Patch::new(words);
    // Capabilities come before extensions, so both can go where the capabilities end.
    let last = scan(words).take_while(|it| it.op == Op::Capability).last();
    let at = last.map_or(HEADER_WORDS as u32, |it| patch.end_of(it.offset));
    let mut names = Vec::new();
    for feature in missing {
        match feature {
            Feature::Capability(capability) => {
                patch.insert(at, Op::Capability, &[capability as u32]);
                names.extend(target.extension_for(capability));
            }
            Feature::Extension(name) => names.push(name),
            _ => {}
        }
    }
    names.sort_unstable();
    names.dedup();
    names.retain(|name| extensions(words).all(|declared| declared != *name));
    for name in names {
        patch.insert(at, Op::Extension, &text_words(name));
    }
    *words = patch.finish();
    Ok(())
}

/// Each feature that a module declares, and each that would do for something that it uses. The words may
/// be anything.
pub(crate) fn features_asked(words: &[u32], api: Api) -> Vec<Feature> {
    let opening = scan(words).map_while(|it| match (it.op, it.operands) {
        (Op::Capability, &[number]) => {
            Some(Capability::from_u32(number).map_or(Feature::UnknownExtensions, Feature::from))
        }
        (Op::Extension, name) => Some(Feature::of_extension(&text(name))),
        (Op::ExtInstImport, name) => Some(instruction_set_feature(&text(name))),
        _ => None,
    });
    let declared: FeatureSet = opening.collect();
    let implied = declared.iter().fold(declared, |mut all, it| {
        all.insert_all(it.implied());
        all
    });
    let choices = uses::of(words, api).into_iter().map(|it| it.choices);
    let open = choices.filter(|choices| !choices.iter().any(|it| implied.contains(*it)));
    declared.iter().chain(open.flatten()).collect()
}

/// The features that a module which fits its target uses, and that it has no declaration for.
pub fn undeclared_features(words: &[u32], target: &Target) -> Vec<Feature> {
    let declared = capabilities(words).filter_map(Capability::from_u32);
    let declared: FeatureSet = declared
        .flat_map(|it| Feature::from(it).implied().iter())
        .collect();
    let choices = uses::of(words, target.api())
        .into_iter()
        .map(|it| it.choices);
    let open = choices.filter(|choices| !choices.iter().any(|it| declared.contains(*it)));
    (open.filter_map(|choices| choices.into_iter().find(|it| target.has(*it)))).collect()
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
    for it in scan(words) {
        match (it.op, it.operands) {
            (Op::Capability, &[number]) => match Capability::from_u32(number).map(Feature::from) {
                Some(feature) => {
                    declared.insert_all(feature.implied());
                    lacks.check(feature, "");
                }
                None => lacks.add(None, number.to_string()),
            },
            (Op::Extension, name) => {
                let name = text(name);
                let feature = Feature::of_extension(&name);
                declared.insert_all(feature.implied());
                lacks.check_named(feature, &name);
            }
            (Op::ExtInstImport, name) => {
                let name = text(name);
                let feature = instruction_set_feature(&name);
                lacks.check_named(feature, &name);
                if feature.name() == name && !declared.contains(feature) {
                    missing.push(feature);
                }
            }
            _ => break,
        }
    }

    for Use {
        choices,
        purpose,
        id,
    } in uses::of(words, target.api())
    {
        if choices.iter().any(|it| declared.contains(*it)) {
            continue;
        }
        let best = choices
            .iter()
            .min_by_key(|it| (!target.has(**it), !target.allows(**it)));
        let feature = *best.expect("a use has a choice");
        lacks.check_use(feature, &purpose, id);
        declared.insert_all(feature.implied());
        if !is_left_undeclared(feature) {
            missing.push(feature);
        }
    }
    lacks.fail_if_refused().map(|()| missing)
}

/// glslang never declares these, so no driver requires that. Not adding them keeps its modules unchanged.
fn is_left_undeclared(feature: Feature) -> bool {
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

fn capabilities(words: &[u32]) -> impl Iterator<Item = u32> {
    declared(words, Op::Capability).filter_map(|operands| operands.first().copied())
}

fn extensions(words: &[u32]) -> impl Iterator<Item = String> {
    declared(words, Op::Extension).map(text)
}

/// The operands of each `wanted` instruction among the declarations that open a module.
fn declared(words: &[u32], wanted: Op) -> impl Iterator<Item = &[u32]> {
    let opening = scan(words).take_while(|it| matches!(it.op, Op::Capability | Op::Extension));
    opening.filter_map(move |it| (it.op == wanted).then_some(it.operands))
}
