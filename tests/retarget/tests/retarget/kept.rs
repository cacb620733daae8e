//! Retargeting changes nothing that a host or another stage relies on.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use spvc_client::proto::CompileRequest;
use spvc_codegen::Target;
use spvc_harness::corpora::{gpui, vello};
use spvc_retarget::{Compiler, Module, request};

use crate::contract;

/// Every feature except those that can be emulated.
const NARROW: &str = "all,-Int8,-Int16,-Int64,-Float16,-StorageBuffer8BitAccess,-StorageBuffer16BitAccess,\
                      -StoragePushConstant8,-StoragePushConstant16";

pub(crate) fn glsl(
    compiler: &Compiler,
    stage: &str,
    source: &str,
    target: &str,
) -> Result<Result<Module, String>> {
    let extension = "#extension GL_EXT_shader_explicit_arithmetic_types : require";
    compiler.try_compile(CompileRequest {
        stage: stage.into(),
        ..request(
            "glsl",
            format!("#version 460\n{extension}\n{source}"),
            target,
        )
    })
}

pub(crate) fn paths() -> Result<Vec<PathBuf>> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("contracts"))?;
    Ok(files.flatten().map(|it| it.path()).collect())
}

/// Each source in `contracts/` names its environments in its first line.
pub(crate) fn a_shader_keeps_its_contract(compiler: &Compiler, path: &Path) -> Result<()> {
    let text = fs::read_to_string(path)?;
    let (language, stage) = match path.extension().and_then(|it| it.to_str()) {
        Some("vert") => ("glsl", "vertex"),
        Some("frag") => ("glsl", "fragment"),
        Some("comp") => ("glsl", "compute"),
        _ => ("spirv", ""),
    };
    let environments = text.lines().next().and_then(|it| it.split_once("on: "));
    for environment in environments.context("no environment")?.1.split(' ') {
        let compile = |features| {
            compiler.compile(CompileRequest {
                stage: stage.into(),
                ..request(language, &text[..], &format!("{environment} {features}"))
            })
        };
        let check = || {
            let (native, narrow) = (compile("all")?, compile(NARROW)?);
            ensure!(spvc_codegen::is_own(&narrow.words), "it was not retargeted");
            contract::compare(&native.words, &narrow.words)?;
            with_every_feature(&native.words, environment)
        };
        check().context(environment.to_owned())?;
    }
    Ok(())
}

pub(crate) fn other_peoples_shaders_keep_their_contracts(compiler: &Compiler) -> Result<()> {
    const TARGET: &str = "vulkan1.2 all";
    let (path, entry_points) = gpui::entry_points()?;
    let hlsl = fs::read(&path)?;
    let stages = entry_points
        .into_iter()
        .map(|(entry, stage)| CompileRequest {
            stage: stage.into(),
            entry,
            file_name: path.display().to_string(),
            ..request("hlsl", &hlsl[..], TARGET)
        });
    let kernels = vello::shaders()?
        .into_iter()
        .step_by(3)
        .map(|(name, source)| CompileRequest {
            file_name: name,
            ..request("wgsl", source, TARGET)
        });
    let mut compared = 0;
    for request in stages.chain(kernels) {
        let name = format!("{} {}", request.file_name, request.entry);
        // The importer refuses zero-initialized workgroup memory, which it cannot keep.
        match with_every_feature(&compiler.compile(request)?.words, "vulkan1.2") {
            Err(error) if error.to_string().contains("starts at zero") => {}
            result => compared += result.map(|()| 1).context(name)?,
        }
    }
    ensure!(compared >= 16, "only {compared} shaders were compared");
    Ok(())
}

/// A server would not retarget a module that already fits, so this calls the importer directly.
fn with_every_feature(words: &[u32], environment: &str) -> Result<()> {
    let target = Target::new(environment, None, ["all"])?;
    let retargeted = std::thread::scope(|scope| {
        let roomy = std::thread::Builder::new().stack_size(32 << 20);
        let thread = roomy.spawn_scoped(scope, || spvc_legalize::retarget(words, &target, true))?;
        anyhow::Ok(thread.join().expect("the importer does not panic")?)
    })?;
    let layout = spvc_khronos::BlockLayout::Scalar;
    spvc_khronos::validate(&retargeted, target.validator_environment().parse()?, layout)?;
    contract::compare(words, &retargeted)
}
