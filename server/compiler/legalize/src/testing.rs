//! Runs the passes on SPIR-V assembly, for the test beside each of them.

use spvc_codegen::Target;

/// A module's words, and a target from its environment and its features, with spaces between.
pub(crate) fn parse(target: &str, assembly: &str) -> (Vec<u32>, Target) {
    let mut names = target.split(' ');
    let target = Target::new(names.next().unwrap(), None, names).unwrap();
    let words = spvc_khronos::assemble(assembly, "spv1.3".parse().unwrap()).unwrap();
    (words, target)
}

/// The IR after the pass of this name, or the refusal. `"import"` runs no pass.
pub(crate) fn after(pass: &str, target: &str, assembly: &str) -> String {
    after_all_but("", pass, target, assembly)
}

pub(crate) fn after_all_but(skipped: &str, pass: &str, target: &str, assembly: &str) -> String {
    let (words, target) = parse(target, assembly);
    let run = || {
        let mut imported = crate::read(&words)?;
        let mut names = crate::passes(imported.is_kernel).map(|it| it.0);
        let count = match pass {
            "import" => 0,
            _ => 1 + names.position(|it| it == pass).expect("no such pass"),
        };
        for (name, pass) in crate::passes(imported.is_kernel)
            .take(count)
            .filter(|it| it.0 != skipped)
        {
            crate::run(&mut imported, &target, *pass)?;
            crate::verify(&imported, name).unwrap_or_else(|error| panic!("{error}"));
        }
        Ok(crate::listing(&imported, None))
    };
    run().unwrap_or_else(|refusal: crate::LocatedRefusal| format!("refused: {refusal}"))
}

/// A compute shader whose `main` has this body. It declares `%bool`, `%u32`, `%i32` and `%f32`, and
/// the `u32` constants `%zero` and `%one`.
pub(crate) fn shader(annotations: &str, declarations: &str, body: &str) -> String {
    format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1 OpName %main "main" {annotations}
        %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool %u32 = OpTypeInt 32 0
        %i32 = OpTypeInt 32 1 %f32 = OpTypeFloat 32 %zero = OpConstant %u32 0 %one = OpConstant %u32 1
        {declarations}
        %main = OpFunction %void None %signature %start = OpLabel {body} OpReturn OpFunctionEnd"#
    )
}
