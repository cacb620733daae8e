//! What both targets check.

use spvc_ir::syntax;
use spvc_proto::v1::CompileRequest;

const ENVIRONMENTS: &str = "vulkan1.0 vulkan1.1 vulkan1.2 vulkan1.4 opengl4.5 opencl1.2 opencl2.2";
const FEATURES: &str = "all all all,-Int64 all,-Int8,-Int16 all,-Float16 -Int64 -Int8 Int64 Int8,Int16 Float16,Float64";

pub(crate) fn structure_hash(module: &syntax::Module) -> Option<[u8; 32]> {
    Some(spvc_ir::check(module, None).ok()?.structure_hash())
}

/// The hash of a module that the checker accepts, which its printed text must have too.
pub(crate) fn hash_in_print_too(module: &syntax::Module) -> Option<[u8; 32]> {
    let hash = structure_hash(module)?;
    let text = module.to_string();
    let parsed = spvc_ir::parse(text.as_bytes()).expect("printed text parses");
    assert_eq!(structure_hash(&parsed), Some(hash), "{text}");
    Some(hash)
}

/// Runs the server's own pipeline, validator included. The module's hash picks the target, so an
/// input always has the same one, and its mutants have the others.
pub(crate) fn compile(request: CompileRequest, hash: [u8; 32]) {
    let pick = |words: &'static str, byte: u8| words.split(' ').cycle().nth(byte.into()).unwrap();
    let (target, features) = (pick(ENVIRONMENTS, hash[0]), pick(FEATURES, hash[1]));
    let request = CompileRequest {
        target: target.into(),
        features: features.split(',').map(String::from).collect(),
        debug_info: hash[2] < 32,
        ..request
    };
    if let Err(bug) = spvc_server::fuzz_compile(&request) {
        panic!(
            "--target {target} --features {features}, debug info {}: {bug}",
            request.debug_info
        );
    }
}
