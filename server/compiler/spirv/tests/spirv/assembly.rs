//! A small assembler, so that these tests need no C++, and the modules that several of them use.

use rspirv::grammar::INSTRUCTION_TABLE;
use rspirv::spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, MAGIC_NUMBER, StorageClass,
};
use spvc_spirv::text_words;

/// Instructions end with `;` or a line break, and list their words in binary order after the opcode.
///
/// A word is an id (`%1`), a number, a string (in which `~` is a space), or an enumerant such as
/// `Decoration.Block`. The bound is 100.
pub(crate) fn assemble(text: &str) -> Vec<u32> {
    let mut words = vec![MAGIC_NUMBER, 0x1_0300, 0, 100, 0];
    for line in text.split([';', '\n']) {
        let mut tokens = line.split_whitespace();
        let Some(name) = tokens.next() else { continue };
        let known = INSTRUCTION_TABLE.iter().find(|it| it.opname == name);
        let opcode = known.map_or_else(|| name.parse().expect(name), |it| it.opcode as u32);
        let operands: Vec<_> = tokens.flat_map(token_words).collect();
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    words
}

/// Like [`assemble`], for a module to which an edit has added this many ids.
pub(crate) fn with_new_ids(count: u32, text: &str) -> Vec<u32> {
    let mut words = assemble(text);
    words[3] += count;
    words
}

fn token_words(token: &str) -> Vec<u32> {
    if token.starts_with('"') {
        return text_words(&token.trim_matches('"').replace('~', " "));
    }
    vec![match token.split_once('.') {
        Some(("BuiltIn", name)) => name.parse::<BuiltIn>().expect(token) as u32,
        Some(("Capability", name)) => name.parse::<Capability>().expect(token) as u32,
        Some(("Class", name)) => name.parse::<StorageClass>().expect(token) as u32,
        Some(("Decoration", name)) => name.parse::<Decoration>().expect(token) as u32,
        Some(("Mode", name)) => name.parse::<ExecutionMode>().expect(token) as u32,
        Some(("Model", name)) => name.parse::<ExecutionModel>().expect(token) as u32,
        _ => token.trim_start_matches('%').parse().expect(token),
    }]
}

/// Two compute entry points. `b` uses the buffer through a call, and `a` uses nothing.
pub(crate) const SHADER: &str = r#"
    Capability Capability.Shader
    ExtInstImport %1 "GLSL.std.450"
    MemoryModel 0 1
    EntryPoint Model.GLCompute %20 "b"
    EntryPoint Model.GLCompute %30 "a"
    ExecutionModeId %20 Mode.LocalSizeId %12 %11 %11
    ExecutionMode %30 Mode.LocalSize 8 4 2
    String %2 "a.comp"
    Source 2 450 %2
    Name %7 "Data"; MemberName %7 0 "count"; MemberName %7 1 "values"; Name %12 "width"
    Decorate %6 Decoration.ArrayStride 16
    Decorate %7 Decoration.Block
    MemberDecorate %7 0 Decoration.Offset 0
    MemberDecorate %7 1 Decoration.Offset 16
    Decorate %9 Decoration.Binding 3
    Decorate %9 Decoration.DescriptorSet 1
    Decorate %12 Decoration.SpecId 5
    TypeVoid %3; TypeInt %4 32 0; TypeVector %5 %4 3; TypeRuntimeArray %6 %5
    TypeStruct %7 %4 %6
    TypePointer %8 Class.StorageBuffer %7
    Line %2 4 1
    Variable %8 %9 Class.StorageBuffer
    NoLine
    TypeFunction %10 %3
    Constant %4 %11 1
    SpecConstant %4 %12 64
    Function %3 %20 0 %10; Label %21; FunctionCall %3 %22 %40; Return; FunctionEnd
    Function %3 %30 0 %10; Label %31; Return; FunctionEnd
    Function %3 %40 0 %10
    Label %41
    Line %2 7 3
    ArrayLength %4 %42 %9 1
    SelectionMerge %45 0
    Switch %42 %45 9 %43
    Label %43
    ExtInst %4 %44 %1 38 %42 %11
    Branch %45
    Label %45
    Phi %4 %46 %42 %41 %44 %43
    Return
    FunctionEnd
"#;

/// An OpenCL kernel with a read-only buffer of structs, a vector and local memory.
pub(crate) const KERNEL: &str = r#"
    Capability Capability.Addresses; Capability Capability.Kernel
    MemoryModel 1 2
    EntryPoint Model.Kernel %20 "k"
    Name %21 "items"
    Decorate %13 Decoration.FuncParamAttr 6
    DecorationGroup %13
    GroupDecorate %13 %21
    TypeVoid %1; TypeInt %2 8 0; TypeFloat %3 32; TypeVector %4 %3 3
    TypeForwardPointer %6 Class.CrossWorkgroup
    TypeStruct %5 %2 %6 %4
    TypePointer %6 Class.CrossWorkgroup %5
    TypePointer %7 Class.Workgroup %3
    TypeFunction %8 %1 %6 %4 %7
    Function %1 %20 0 %8
    FunctionParameter %6 %21; FunctionParameter %4 %22; FunctionParameter %7 %23
    Label %24; Return; FunctionEnd
"#;
