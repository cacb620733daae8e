//! GLSL, through glslang.

use spvc_codegen::Api;
use spvc_khronos::glslang::Language::Glsl as SYNTAX;

use super::{
    Budget, Language, LanguageTraits, ReduceError, Reduced, Tool, Translation,
    dialect::Dialect,
    glslang::{self, Glslang, Invocation, Lines, Output},
};
use crate::{BuildError, Error, Job, Preprocessed, TranslationUnit};

pub(super) struct Glsl(pub(super) Glslang);

impl Language for Glsl {
    fn name(&self) -> &'static str {
        "glsl"
    }

    fn traits(&self) -> LanguageTraits {
        glslang::TRAITS
    }

    fn tool(&self) -> Option<Tool> {
        Some(self.0.tool())
    }

    fn reduce(&self, job: &Job, budget: &mut Budget) -> Result<Reduced, ReduceError> {
        self.0.reduce(SYNTAX, job, budget)
    }

    fn translate(&self, unit: &TranslationUnit) -> Result<Translation, BuildError> {
        glslang::translate(unit, || compile(unit, Lines::of(unit)))
    }

    fn translate_with_lines(&self, unit: &TranslationUnit) -> Option<Vec<u32>> {
        compile(unit, Lines::Positions).ok()?.product
    }

    fn preprocess(&self, job: &Job, budget: &mut Budget) -> Result<Preprocessed, ReduceError> {
        self.0.preprocess(SYNTAX, job, budget)
    }
}

/// For OpenGL, a source in Vulkan's dialect is compiled as that, and retargeted afterwards.
fn compile(unit: &TranslationUnit, lines: Lines) -> Result<Output<Vec<u32>>, Error> {
    let invocation = Invocation::new(SYNTAX, unit, lines);
    let native = invocation.compile()?;
    let may_be_vulkan =
        unit.options.target.api() == Api::OpenGl && !unit.options.glslang.glslang_defaults;
    if native.product.is_some() || !may_be_vulkan {
        return Ok(native);
    }
    let as_vulkan = Invocation {
        dialect: Dialect::FOR_RETARGETING,
        ..invocation
    };
    let vulkan = as_vulkan.compile()?;
    // The source is taken to be in the dialect that finds fewer errors.
    let errors = |output: &Output<_>| output.notes.iter().filter(|it| it.is_error()).count();
    Ok(match errors(&vulkan) < errors(&native) {
        true => vulkan,
        false => native,
    })
}
