//! The decorations that have no field of their own.

use crate::{Id, Module};
use rspirv::spirv::Decoration::{self, *};

/// Each as SPIR-V spells it, followed by its operands, as in `XfbStride 16`.
pub(super) fn others(module: &Module, id: Id, member: Option<u32>) -> Vec<String> {
    let describe = |&(decoration, operands): &(Decoration, &[u32])| match decoration {
        Binding | DescriptorSet | InputAttachmentIndex | CounterBuffer => None,
        Location | Component | Index | BuiltIn | UserSemantic => None,
        RowMajor | ColMajor | MatrixStride => None,
        Offset if member.is_some() => None,
        UserTypeGOOGLE => Some(format!("{decoration:?} {}", crate::text(operands))),
        _ => {
            let operands = operands.iter().take(4).map(|it| format!(" {it}"));
            Some(format!("{decoration:?}") + &operands.collect::<String>())
        }
    };
    let all = module.decorations(id, member).iter();
    all.filter_map(describe).collect()
}

/// HLSL's name for what an input or an output means. Empty if there is none.
pub(super) fn semantic(module: &Module, id: Id, member: Option<u32>) -> String {
    let mut all = module.decorations(id, member).iter();
    let found = all.find(|it| it.0 == UserSemantic);
    found.map(|it| crate::text(it.1)).unwrap_or_default()
}
