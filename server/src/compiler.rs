//! This process's instance of the compiler.

use std::sync::LazyLock;

use spvc_driver::{BuildInfo, Compiler, ErrorKind, Host, Lookup, Query, Session, catch_panic};
use spvc_proto::v1::CompileRequest;

use crate::{kir_message, wire};

pub(crate) static COMPILER: LazyLock<Compiler> = LazyLock::new(|| {
    let build = BuildInfo {
        code_hash: env!("SPVC_CODE_HASH"),
        glslang_version: env!("SPVC_GLSLANG_VERSION"),
        naga_version: env!("SPVC_NAGA_VERSION"),
        clang: &crate::clang::Clang,
        slang: &crate::slang::Slang,
    };
    Compiler::new(&build, kir_message::read_encoded)
});

pub(crate) fn fingerprint() -> &'static str {
    COMPILER.fingerprint()
}

/// Compiles a request in this process, for the fuzzers. Only a bug is an error. Needs a stack of
/// `spvc_ir::limits::STACK_BYTES`.
pub fn fuzz_compile(request: &CompileRequest) -> Result<(), String> {
    struct NoCache;
    impl Host for NoCache {
        fn look_up(&mut self, _: Query) -> Lookup {
            Lookup::Miss
        }
    }
    let Ok((job, _)) = wire::job(request.clone().into(), Default::default()) else {
        return Ok(());
    };
    match catch_panic(|| Session::new(&COMPILER, &mut NoCache).compile(&job)) {
        Err(error) if error.kind == ErrorKind::Internal => Err(error.message),
        _ => Ok(()),
    }
}
