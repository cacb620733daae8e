//! Hints for error messages: how KIR writes what people know from other languages.

/// For a token that the parser did not expect, and the one after it.
pub(crate) fn instead_of_tokens(found: &str, next: &str) -> Option<String> {
    let call = match (found, next) {
        ("#", "version" | "include" | "define" | "extension" | "pragma") => {
            return Some("this is read as KIR: for GLSL or HLSL, state the language".into());
        }
        ("/", "*") | ("#", _) => return Some("a comment starts with `//`".into()),
        ("struct", name) if name.starts_with(char::is_alphabetic) => {
            return Some("name a struct with `type Name = struct { ... }`".into());
        }
        ("=", "=") => "eq(a, b)",
        (">", "=") => "ge(a, b)",
        ("&", "&") => "and(a, b)",
        ("+", _) => "add(a, b)",
        ("-", _) => "sub(a, b)` or `neg(a)",
        ("*", _) => "mul(a, b)",
        ("/", _) => "div(a, b)",
        ("%", _) => "rem(a, b)",
        ("|", _) => "or(a, b)",
        ("^", _) => "xor(a, b)",
        ("!", _) => "ne(a, b)` or `not(a)",
        _ => return None,
    };
    Some(format!("KIR has no infix operators: write `{call}`"))
}

/// For an unknown name. `what` is the kind of thing that it should have named.
pub(crate) fn instead_of_name(what: &str, name: &str) -> Option<String> {
    let spelling = match (what, name) {
        ("type", "int") => "i32",
        ("type", "uint" | "unsigned" | "usize") => "u32",
        ("type", "half") => "f16",
        ("type", "float") => "f32",
        ("type", "double") => "f64",
        ("type", "vec2" | "vec2f" | "float2") => "vec<2, f32>",
        ("type", "vec3" | "vec3f" | "float3") => "vec<3, f32>",
        ("type", "vec4" | "vec4f" | "float4") => "vec<4, f32>",
        ("name", "global_id" | "local_id" | "group_id" | "group_size" | "group_count") => {
            return Some(format!("{name}(0)"));
        }
        ("name", "gl_GlobalInvocationID") => "global_id(0)",
        ("name", "gl_LocalInvocationID" | "threadIdx") => "local_id(0)",
        ("name", "gl_WorkGroupID" | "blockIdx") => "group_id(0)",
        _ => return None,
    };
    Some(spelling.into())
}
