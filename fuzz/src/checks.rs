//! What both targets check.

use spvc_codegen::{Error, Options, Target, Workarounds};
use spvc_ir::{Program, syntax};
use spvc_khronos::{BlockLayout, validate};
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
    let (target, features) = target_of(hash);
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

/// Checks that the typed IR prints as KIR, that every pass leaves it valid, and that the module is
/// valid without the workarounds that its hash picks.
pub(crate) fn lower_with_verifier(module: &syntax::Module, hash: [u8; 32]) {
    let program = spvc_ir::check(module, None).expect("it has a hash");
    assert_prints_as_kir(&program);
    let (environment, features) = target_of(hash);
    let target = Target::new(environment, None, [features]).expect("every pair is a target");
    let options = Options {
        verify_passes: true,
        disabled_workarounds: Workarounds::from_bits(u64::from_le_bytes(hash.as_chunks().0[1])),
        ..Options::default()
    };
    let outcome = match spvc_codegen::compile(&program, &target, &options) {
        Err(Error::Internal(bug)) => Err(bug),
        // A raw instruction may be its author's mistake.
        Ok(words) if !program.has_raw_instructions() => {
            let environment = target.validator_environment().parse().expect("it is known");
            validate(&words, environment, BlockLayout::Scalar).map_err(|it| it.to_string())
        }
        Ok(_) | Err(Error::Refused(_)) => Ok(()),
    };
    if let Err(bug) = outcome {
        panic!("--target {environment} --features {features}, {options:?}: {bug}");
    }
}

fn assert_prints_as_kir(program: &Program) {
    let text = program.to_kir();
    let read = spvc_ir::parse(text.as_bytes()).and_then(|module| spvc_ir::check(&module, None));
    if let Err(errors) = read {
        panic!("{errors:?} in the printed IR:\n{text}");
    }
}

/// An environment and a list of features.
fn target_of(hash: [u8; 32]) -> (&'static str, &'static str) {
    let pick = |words: &'static str, byte: u8| words.split(' ').cycle().nth(byte.into()).unwrap();
    (pick(ENVIRONMENTS, hash[0]), pick(FEATURES, hash[1]))
}
