//! Takes out of a module the extensions that change no result, where the target lacks them.
//!
//! These are debug information, `debugPrintf`, notes for reflection, and promises that arithmetic
//! does not wrap. A module of any stage can lose them, and keeps the rest of its words.

use std::collections::HashSet;

use rspirv::spirv::{Decoration, Op};
use spvc_codegen::{Feature, Target, instruction_set_feature};
use spvc_spirv::{Instruction, Patch, minor_version, scan, scan_declarations, text};

const NON_SEMANTIC: &str = "SPV_KHR_non_semantic_info";
/// It lets debug information refer forwards, and has no other use.
const FORWARD_REFERENCES: &str = "SPV_KHR_relaxed_extended_instruction";

/// Each with its decorations, and the minor version of SPIR-V that took them in.
const DECORATING: [(&str, &[Decoration], u8); 4] = [
    (
        "SPV_GOOGLE_decorate_string",
        &[Decoration::UserSemantic, Decoration::UserTypeGOOGLE],
        4,
    ),
    (
        "SPV_GOOGLE_hlsl_functionality1",
        &[Decoration::UserSemantic, Decoration::CounterBuffer],
        4,
    ),
    (
        "SPV_GOOGLE_user_type",
        &[Decoration::UserTypeGOOGLE],
        u8::MAX,
    ),
    (
        "SPV_KHR_no_integer_wrap_decoration",
        &[Decoration::NoSignedWrap, Decoration::NoUnsignedWrap],
        4,
    ),
];

#[derive(Default)]
struct Unwanted {
    extensions: Vec<&'static str>,
    decorations: Vec<u32>,
    /// Of instruction sets, and of their instructions.
    ids: HashSet<u32>,
}

/// `None` if there is nothing to take out. The words may be anything.
pub(super) fn without_hints(words: &[u32], target: &Target) -> Option<Vec<u32>> {
    without(words, unwanted(words, target))
}

/// Takes out the instruction sets of debuggers. `None` if there is none.
pub(crate) fn without_debug_info(words: &[u32]) -> Option<Vec<u32>> {
    let preamble = scan_declarations(words).take_while(|it| it.op != Op::MemoryModel);
    let sets =
        preamble.filter(|it| it.op == Op::ExtInstImport && text(it.operands).contains("DebugInfo"));
    without(
        words,
        Unwanted {
            ids: sets.map(|it| it.id).collect(),
            ..Unwanted::default()
        },
    )
}

fn without(words: &[u32], unwanted: Unwanted) -> Option<Vec<u32>> {
    let Unwanted {
        extensions,
        decorations,
        mut ids,
    } = unwanted;
    if extensions.is_empty() && ids.is_empty() {
        return None;
    }
    let is_extended =
        |it: &Instruction| matches!(it.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
    for it in scan(words).filter(is_extended) {
        if it.operands.first().is_some_and(|set| ids.contains(set)) {
            ids.insert(it.id);
        }
    }
    let is_unwanted = |it: &Instruction| match (it.op, it.operands) {
        (Op::Extension, name) => extensions.contains(&&*text(name)),
        (Op::ExtInstImport | Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _) => {
            ids.contains(&it.id)
        }
        (Op::Name, [id, ..]) => ids.contains(id),
        (Op::Decorate | Op::DecorateId | Op::DecorateString, [id, decoration, ..])
        | (Op::MemberDecorate | Op::MemberDecorateString, [id, _, decoration, ..]) => {
            ids.contains(id) || decorations.contains(decoration)
        }
        _ => false,
    };
    let mut patch = Patch::new(words);
    for it in scan(words).filter(is_unwanted) {
        patch.remove(it.offset);
    }
    Some(patch.finish())
}

fn unwanted(words: &[u32], target: &Target) -> Unwanted {
    let mut found = Unwanted::default();
    let lacks = |name| !target.has(Feature::Extension(name));
    let preamble = scan_declarations(words).take_while(|it| it.op != Op::MemoryModel);
    for instruction in preamble {
        match (instruction.op, instruction.operands) {
            (Op::Extension, name) => {
                let name = text(name);
                let plain = [NON_SEMANTIC, FORWARD_REFERENCES].map(|it| (it, &[][..], 0));
                let mut known = DECORATING.into_iter().chain(plain);
                if let Some((name, decorations, core_since)) = known.find(|it| it.0 == name)
                    && lacks(name)
                    && !found.extensions.contains(&name)
                {
                    found.extensions.push(name);
                    if minor_version(words) < core_since {
                        (found.decorations).extend(decorations.iter().map(|it| *it as u32));
                    }
                }
            }
            (Op::ExtInstImport, name) => {
                let name = text(name);
                let is_debug_info = name.contains("DebugInfo");
                if (is_debug_info || name.starts_with("NonSemantic."))
                    && !target.has(instruction_set_feature(&name))
                    || is_debug_info && found.extensions.contains(&FORWARD_REFERENCES)
                {
                    found.ids.insert(instruction.id);
                }
            }
            _ => {}
        }
    }
    found
}
