//! Puts a few instructions in a function of a module, and shows what the passes make of it.

use crate::testing::after_all_but;

const TYPES: &str = "%void = OpTypeVoid %bool = OpTypeBool %u8 = OpTypeInt 8 0 %i8 = OpTypeInt 8 1
    %u16 = OpTypeInt 16 0 %i16 = OpTypeInt 16 1 %u32 = OpTypeInt 32 0 %i32 = OpTypeInt 32 1
    %u64 = OpTypeInt 64 0 %f16 = OpTypeFloat 16 %f32 = OpTypeFloat 32
    %i32x2 = OpTypeVector %i32 2 %u32x2 = OpTypeVector %u32 2 %f32x2 = OpTypeVector %f32 2
    %f32x4 = OpTypeVector %f32 4
    %0 = OpConstant %u32 0 %1 = OpConstant %u32 1 %2 = OpConstant %u32 2 %3 = OpConstant %u32 3";

/// A function that the entry point calls.
#[derive(Default)]
pub(super) struct Case<'a> {
    /// Whether the module is for OpenCL. `%std` is its family's extended set.
    pub is_kernel: bool,
    /// Execution modes of `%main`, and decorations.
    pub annotations: &'a str,
    pub declarations: &'a str,
    /// The types of the parameters `%a`, `%b` and `%c`.
    pub parameters: &'a [&'a str],
    /// Its last instruction defines `%r`, which is returned, unless the result is `%void`.
    pub body: &'a str,
    pub result: &'a str,
}

impl Case<'_> {
    pub(super) fn shader<'a>(parameters: &'a [&str], result: &'a str, body: &'a str) -> Case<'a> {
        Case {
            parameters,
            result,
            body,
            ..Case::default()
        }
    }

    pub(super) fn kernel<'a>(parameters: &'a [&str], result: &'a str, body: &'a str) -> Case<'a> {
        Case {
            is_kernel: true,
            ..Case::shader(parameters, result, body)
        }
    }

    /// The function after both instruction passes, or the refusal.
    pub(super) fn on(&self, target: &str) -> String {
        // A kernel would inline the function, and drop its unused result.
        let listing = after_all_but("simplify", "widen_raw", target, &self.assembly());
        let lines = listing
            .lines()
            .skip_while(|it| !it.starts_with("fn tested"));
        let function: String = lines
            .take_while(|it| *it != "}")
            .flat_map(|it| [it, "\n"])
            .collect();
        if function.is_empty() {
            listing
        } else {
            function + "}\n"
        }
    }

    fn assembly(&self) -> String {
        let head = match self.is_kernel {
            true => {
                r#"OpCapability Addresses OpCapability Kernel %std = OpExtInstImport "OpenCL.std"
                OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %main "main""#
            }
            false => {
                r#"OpCapability Shader %std = OpExtInstImport "GLSL.std.450"
                OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main""#
            }
        };
        let [mut undefined, mut parameters, mut arguments] = [const { String::new() }; 3];
        for (name, ty) in ["a", "b", "c"].iter().zip(self.parameters) {
            undefined += &format!("%any_{name} = OpUndef {ty} ");
            parameters += &format!("%{name} = OpFunctionParameter {ty} ");
            arguments += &format!("%any_{name} ");
        }
        let Self {
            annotations,
            declarations,
            body,
            result,
            ..
        } = *self;
        let types = self.parameters.join(" ");
        let end = if result == "%void" {
            "OpReturn"
        } else {
            "OpReturnValue %r"
        };
        format!(
            r#"{head} OpExecutionMode %main LocalSize 1 1 1 {annotations} OpName %tested "tested"
            {TYPES} {declarations} {undefined}
            %of_main = OpTypeFunction %void %of_tested = OpTypeFunction {result} {types}
            %tested = OpFunction {result} None %of_tested {parameters}
            %first = OpLabel {body} {end} OpFunctionEnd
            %main = OpFunction %void None %of_main
            %start = OpLabel %call = OpFunctionCall {result} %tested {arguments} OpReturn OpFunctionEnd"#
        )
    }
}
