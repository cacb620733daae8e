//! A source's files and lines survive retargeting.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use rspirv::spirv::Op;
use spvc_client::proto::CompileRequest;
use spvc_retarget::{Compiler, request};

const SHADER: &str = "#version 450
#extension GL_GOOGLE_cpp_style_line_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer B { uint64_t w; uint n; uint8_t b[]; };
void main() {
    w *= 3;
#line 20 \"other.glsl\"
    atomicAdd(n, uint(b[1]));
}";

fn named(file_name: &str, source: &str, target: &str) -> CompileRequest {
    CompileRequest {
        file_name: file_name.into(),
        ..request("glsl", source, target)
    }
}

/// Where each instruction of this kind says that it comes from.
fn lines_of(words: &[u32], op: Op) -> Result<BTreeSet<String>> {
    let module = spvc_spirv::Module::read(words)?;
    let line = |instruction| {
        let at = module.location(&instruction)?;
        Some(format!("{}:{}", module.string(at.file)?, at.line))
    };
    let instructions = spvc_spirv::scan(words).filter(|it| it.op == op);
    Ok(instructions
        .map(|it| line(it).unwrap_or_default())
        .collect())
}

pub(crate) fn debug_info_keeps_them(compiler: &Compiler) -> Result<()> {
    for target in ["vulkan", "opengl", "opencl -Int64"] {
        let plain = named("wide.comp", SHADER, target);
        let debug = compiler.compile(CompileRequest {
            debug_info: true,
            ..plain.clone()
        })?;
        let atomics = lines_of(&debug.words, Op::AtomicIAdd)?;
        ensure!(
            atomics.iter().eq(["other.glsl:20"]),
            "{target}: {atomics:?}"
        );
        let stores = lines_of(&debug.words, Op::Store)?;
        ensure!(stores.contains("wide.comp:6"), "{target}: {stores:?}");
        let plain = compiler.compile(plain)?.words;
        ensure!(spvc_spirv::scan(&plain).all(|it| it.op != Op::Line));
    }
    Ok(())
}

pub(crate) fn a_refusal_names_them(compiler: &Compiler) -> Result<()> {
    let source = "#version 450
        layout(binding = 0) writeonly uniform image2D d;
        void main() {
            imageStore(d, ivec2(0), vec4(1));
        }";
    let with_lines = compiler.client.compile(CompileRequest {
        debug_info: true,
        ..named("first.comp", source, "vulkan1.1 all")
    })?;
    let requests = [
        (named("store.comp", source, "vulkan1.1"), "store.comp"),
        (
            request("spirv", with_lines.module, "vulkan1.1"),
            "first.comp",
        ),
    ];
    for (request, file) in requests {
        let error = compiler.client.compile(request).err().context("accepted")?;
        let problem = error.problem().context("no problem")?;
        let first = problem.diagnostics.first().context("no diagnostic")?;
        ensure!((&*first.file, first.line) == (file, 4), "{problem:?}");
    }
    Ok(())
}
