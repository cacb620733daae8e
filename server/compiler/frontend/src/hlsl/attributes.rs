//! The `[[vk::...]]` attributes and the semantics that glslang ignores.

use rspirv::spirv::BuiltIn;

use super::{Reader, Refusal, declarations::Declaration};

/// The placeholder location of the first built-in input. It is beyond what any device has.
pub(super) const BUILT_IN_LOCATION: u32 = 4000;

/// glslang mistakes these system values for ordinary inputs and outputs.
pub(super) const LOST_SEMANTICS: [(&str, Option<BuiltIn>); 6] = [
    ("sv_startvertexlocation", Some(BuiltIn::BaseVertex)),
    ("sv_startinstancelocation", Some(BuiltIn::BaseInstance)),
    ("sv_barycentrics", None),
    ("sv_cullprimitive", None),
    ("sv_innercoverage", None),
    ("sv_shadingrate", None),
];

/// The image formats that glslang accepts as `[[spv::format_...]]`.
const IMAGE_FORMATS: &str = "rgba32f rgba16f r32f rgba8 rgba8snorm rg32f rg16f r11fg11fb10f r16f \
    rgba16 rgb10a2 rg16 rg8 r16 r8 rgba16snorm rg16snorm rg8snorm r16snorm r8snorm rgba32i rgba16i \
    rgba8i r32i rg32i rg16i rg8i r16i r8i rgba32ui rgba16ui rgba8ui r32ui rgb10a2ui rg32ui rg16ui \
    rg8ui r16ui r8ui";

const ADVICE: &str = "compile this shader with DXC or Slang, and send the SPIR-V";

impl Reader<'_> {
    pub(super) fn attributes(&mut self) -> Result<(), Refusal> {
        let tokens = self.tokens;
        for at in 0..tokens.len() {
            if tokens.has(at, &["[", "vk", ":", ":"]) {
                self.attribute(at - usize::from(tokens.before(at) == "["), at + 4)?;
            } else if tokens.before(at) == ":" {
                let is_it = |it: &&(&str, _)| it.0.eq_ignore_ascii_case(tokens.get(at));
                match LOST_SEMANTICS.iter().find(is_it) {
                    Some((_, Some(built_in))) => self.built_in(*built_in, at + 1),
                    Some(_) => return Err(unsupported(at, tokens.get(at))),
                    None => {}
                }
            }
        }
        Ok(())
    }

    fn attribute(&mut self, open: usize, name: usize) -> Result<(), Refusal> {
        let tokens = self.tokens;
        let after = tokens.closing(open) + 1;
        let argument = match tokens.get(name + 1) {
            "(" => tokens.slice(name + 2..tokens.closing(name + 1)),
            _ => "",
        };
        // glslang refuses a list of attributes.
        if tokens.level(name).any(|at| tokens.get(at) == ",") {
            return Ok(());
        }
        let declaration = Declaration::at(tokens, after);
        let (declared, end) = (tokens.get(declaration.name), declaration.end);
        let mut replacement = String::new();
        match tokens.get(name) {
            "binding" => {
                self.facts.placed.insert(declared.into());
                return Ok(());
            }
            // The attribute can go, since it is enough that the texture and the sampler share a binding.
            "combinedImageSampler" => {}
            "push_constant" => return self.push_constant(open..after, declaration),
            // glslang prefers the number of an `SV_Target` to a stated location.
            "location" => {
                let semantic = tokens.before(end).to_ascii_lowercase();
                let target = semantic.strip_prefix("sv_target");
                if target.is_some_and(|it| {
                    it.trim_start_matches('0') != argument.trim_start_matches('0')
                }) {
                    self.qualify(end, "location", argument);
                }
                return Ok(());
            }
            key @ ("offset" | "index") => self.qualify(end, key, argument),
            "counter_binding" => {
                let wrong = |_| (name, "`vk::counter_binding` needs a decimal number".into());
                let binding = argument.parse().map_err(wrong)?;
                self.facts.counters.push((declared.into(), binding));
            }
            "image_format" => {
                let format = argument
                    .trim_matches('"')
                    .replace("r11g11b10f", "r11fg11fb10f");
                if !IMAGE_FORMATS.split(' ').any(|it| it == format) {
                    return Err(unsupported(name, &format!("vk::image_format({argument})")));
                }
                replacement = format!("[[spv::format_{format}]]");
            }
            "builtin" => match argument.trim_matches('"') {
                "PointSize" => return Ok(()),
                "BaseVertex" => self.built_in(BuiltIn::BaseVertex, end),
                "BaseInstance" => self.built_in(BuiltIn::BaseInstance, end),
                "DrawIndex" => self.built_in(BuiltIn::DrawIndex, end),
                _ => return Err(unsupported(name, &format!("vk::builtin({argument})"))),
            },
            "constant_id" | "global_cbuffer_binding" | "input_attachment_index" => return Ok(()),
            // Ignoring these changes no result, so glslang's warning is enough.
            hint if hint == "depth_unchanged" || hint.starts_with("stencil_ref_") => return Ok(()),
            other => return Err(unsupported(name, &format!("vk::{other}"))),
        }
        self.changes.replace(tokens.span(open..after), replacement);
        Ok(())
    }

    /// glslang accepts GLSL's `layout` after a declaration's semantics.
    fn qualify(&mut self, end: usize, key: &str, value: &str) {
        let at = self.tokens.start(end);
        self.changes
            .insert(at, format!(" : layout({key} = {value}) "));
    }

    fn built_in(&mut self, built_in: BuiltIn, end: usize) {
        let known = &mut self.facts.built_ins;
        if !known.contains(&built_in) {
            known.push(built_in);
        }
        let index = known.iter().take_while(|it| **it != built_in).count();
        self.qualify(
            end,
            "location",
            &(BUILT_IN_LOCATION + index as u32).to_string(),
        );
    }
}

fn unsupported(at: usize, what: &str) -> Refusal {
    (at, format!("`{what}` is not supported: {ADVICE}"))
}
