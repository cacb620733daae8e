//! clang 22 may declare a `local` array as only its first element, or its first row.
//!
//! Its back end takes the type of a variable that has no initializer from the first use that it meets. The
//! module then has no trace of the true size. So the driver compiles such a source again with an initializer
//! for each of these variables, which the mender takes out.

use crate::{Binary, Instruction, scan};
use rspirv::spirv::{Op, StorageClass};

pub(super) const WORKGROUP: u32 = StorageClass::Workgroup as u32;

/// Whether clang's module uses a `local` variable in a way from which the back end takes a type.
pub fn may_have_lost_local_arrays(words: &[u32]) -> bool {
    let binary = Binary::new(words);
    let local = |id| {
        let variable = binary.get(id).filter(|it| it.op == Op::Variable);
        variable.filter(|it| it.operands == [WORKGROUP])
    };
    let is_array = |variable: &Instruction| {
        (binary.pointee(variable.id)).is_ok_and(|it| binary.is(it, Op::TypeArray))
    };
    let mut code = scan(words).skip_while(|it| it.op != Op::Function);
    code.any(|it| {
        use Op::*;
        let mut locals = it.ids().filter_map(local);
        match it.op {
            // These have the pointer cast to what they need.
            Load
            | Bitcast
            | AccessChain
            | InBoundsAccessChain
            | PtrAccessChain
            | InBoundsPtrAccessChain => false,
            Store => it
                .operands
                .get(1)
                .and_then(|it| local(*it))
                .is_some_and(|it| !is_array(&it)),
            Select | Phi => locals.next().is_some(),
            _ => locals.any(|it| !is_array(&it)),
        }
    })
}
