//! Writes the raw decorations, execution modes and capabilities of `@decorate`, `@mode` and
//! `@requires`, such as `BuiltIn FragCoord` or `Location 2`. It also declares the capabilities that
//! they need.

use super::Emitter;
use super::types::Layout;
use super::writer::Section;
use crate::Feature;
use crate::unit::Role;
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, Word};
use spvc_ir::{EntryPoint, TypeId, Value};
use std::str::FromStr;

const COUNTER: &str = "CounterBuffer";

impl<'a> Emitter<'_, 'a> {
    pub(super) fn raw_decorations(&self, global: u32) -> &'a [String] {
        let decorations = self.unit.decorations.get(&(global as usize));
        decorations.copied().unwrap_or_default()
    }

    pub(super) fn has_decoration(&self, global: u32, decoration: &str) -> bool {
        self.raw_decorations(global)
            .iter()
            .any(|it| it == decoration)
    }

    /// Whether the variable that a pointer or handle is from has a decoration.
    pub(super) fn root_has_decoration(&self, reference: Value, decoration: &str) -> bool {
        !self.unit.decorations.is_empty()
            && (self.function.root_global(reference))
                .is_some_and(|it| self.has_decoration(it as u32, decoration))
    }

    /// Whether any of a variable's decorations is for its struct.
    pub(super) fn has_member_decorations(&self, global: u32) -> bool {
        let mut decorations = self.raw_decorations(global).iter();
        decorations.any(|it| is_for_struct(it))
    }

    /// Declares the variable that a buffer names as its counter, which must come before the buffer.
    pub(super) fn counter_buffer(&mut self, global: u32) -> Option<Word> {
        let counter = |it: u32| {
            self.raw_decorations(it)
                .iter()
                .find(|it| it.starts_with(COUNTER))
        };
        let (text, globals) = (counter(global)?, &self.unit.globals);
        let found = (0..).zip(globals).find(|(index, it)| {
            matches!(it.role, Role::Descriptor { set, binding, .. } if *text == format!("{COUNTER} {set} {binding}"))
                && it.entry_point == globals[global as usize].entry_point
                && counter(*index).is_none()
        });
        Some(match found {
            Some((index, _)) => self.declared_global(index),
            None => self.refuse("`CounterBuffer` takes the set and binding of another parameter"),
        })
    }

    /// Decorates a variable. What goes on each use instead is left out.
    pub(super) fn write_raw_decorations(&mut self, global: u32, id: Word, counter: Option<Word>) {
        if let Some(counter) = counter {
            self.enable_hlsl_decoration(Decoration::CounterBuffer);
            let operands = [id, Decoration::CounterBuffer as u32, counter];
            (self.writer).write(Section::Decorations, Op::DecorateId, &operands, &[]);
        }
        let is_shared = self.unit.globals[global as usize].role == Role::Shared;
        let is_for_uses = |it: &str| match it {
            "Volatile" => is_shared || self.has_vulkan_memory_model,
            "Coherent" => self.has_vulkan_memory_model,
            _ => it == "NonUniform",
        };
        let is_omitted =
            |it: &str| it == "Aliased" && self.unit.needs(crate::Workaround::OmitAliased);
        let is_own = |it: &&String| {
            !is_for_uses(it) && !is_omitted(it) && !is_for_struct(it) && !it.starts_with(COUNTER)
        };
        for text in Vec::from_iter(self.raw_decorations(global).iter().filter(is_own)) {
            self.write_raw_decoration(&[id], text);
        }
    }

    /// The struct of a stage's input or output, which no other variable shares.
    pub(super) fn decorated_struct(&mut self, global: u32, ty: TypeId) -> Word {
        let count = self.unit.types.part_count(ty).unwrap_or(0);
        let member = |index| self.type_in(self.unit.types.part(ty, index).ty, Layout::Stage);
        let members: Vec<_> = (0..count).map(member).collect();
        let (id, _) = self.unique(Op::TypeStruct, &members, &[u32::MAX, global]);
        if self.has_decoration(global, "Block") {
            self.decorate(id, Decoration::Block, &[]);
        }
        for text in self.raw_decorations(global) {
            let Some(rest) = text.strip_prefix("member ") else {
                continue;
            };
            let (member, rest) = rest.split_once(' ').unwrap_or_default();
            let head = [id, member.parse().unwrap_or(u32::MAX)];
            self.write_raw_decoration(&head, rest);
        }
        id
    }

    /// Writes a raw instruction, and the decorations that follow its name.
    pub(super) fn raw_instruction(&mut self, index: u32, ty: TypeId, operands: &[Value]) -> Word {
        let mut pieces = self.unit.source.raw_instructions[index as usize].split(", ");
        let name = pieces.next().unwrap_or_default();
        // An image's offsets must be constants, even if the host sets a part of them.
        for operand in operands.iter().filter(|_| name.contains("Image")) {
            if let Some(position) = operand.as_instruction()
                && let Some(constant) = self.specialized(*operand)
            {
                self.body.ids[position] = constant;
            }
        }
        let id = self.raw(name, ty, operands);
        pieces.for_each(|text| self.write_raw_decoration(&[id], text));
        id
    }

    /// Declares the extensions in `@requires`. They come first, so that a capability does not bring
    /// in another vendor's extension for the same thing.
    pub(super) fn declare_required_extensions(&mut self) {
        let entry_points = self.unit.source.entry_points.iter();
        for name in entry_points
            .flat_map(|it| &it.capabilities)
            .filter(|it| is_extension(it))
        {
            match Feature::of_extension(name) {
                Feature::Extension(name) => self.extension(name),
                _ => _ = self.refuse(format!("`{name}` is not a known SPIR-V extension")),
            }
        }
    }

    /// Whether an extension that is declared already offers a capability.
    pub(super) fn is_offered(&self, capability: Capability) -> bool {
        let offering = Operand::Capability(capability).required_extensions();
        offering.iter().any(|it| self.extensions.contains(it))
    }

    pub(super) fn write_raw_modes(&mut self, entry: &EntryPoint, function: Word) {
        for name in entry.capabilities.iter().filter(|it| !is_extension(it)) {
            match name.parse::<Capability>() {
                Ok(capability) => self.capability(capability, "this entry point"),
                Err(()) => _ = self.refuse(format!("`{name}` is not a SPIR-V capability")),
            }
        }
        for text in &entry.modes {
            if let Some((mode, operands)) = self.parsed::<ExecutionMode>(text, "execution mode") {
                self.enable(&Operand::ExecutionMode(mode), "execution mode", text);
                let head = [function, mode as u32];
                (self.writer).write(Section::ExecutionModes, Op::ExecutionMode, &head, &operands);
            }
        }
    }

    /// `head` is an id, and for a member its number.
    fn write_raw_decoration(&mut self, head: &[Word], text: &str) {
        let (section, is_member) = (Section::Decorations, head.len() > 1);
        let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
        if let Ok(it @ (Decoration::UserSemantic | Decoration::UserTypeGOOGLE)) = name.parse() {
            let op = [Op::DecorateString, Op::MemberDecorateString][usize::from(is_member)];
            let head = [head, &[it as u32]].concat();
            self.enable_hlsl_decoration(it);
            return self.writer.write_text(section, op, &head, rest, &[]);
        }
        let Some((decoration, operands)) = self.parsed(text, "decoration") else {
            return;
        };
        self.enable(&Operand::Decoration(decoration), "decoration", text);
        let op = [Op::Decorate, Op::MemberDecorate][usize::from(is_member)];
        let head = [head, &[decoration as u32]].concat();
        self.writer.write(section, op, &head, &operands);
    }

    /// Declares the capability that an operand needs, or its extension if it needs no capability.
    fn enable(&mut self, it: &Operand, kind: &str, text: &str) {
        let capabilities = it.required_capabilities();
        self.any_capability(&capabilities, &format!("the {kind} `{text}`"));
        if capabilities.iter().all(|it| *it == Capability::Shader)
            && let Some(extension) = it.required_extensions().first()
        {
            self.extension(extension);
        }
    }

    /// Declares the extensions for the reflection decorations of HLSL compilers. Most of those are
    /// in the core from SPIR-V 1.4 on.
    fn enable_hlsl_decoration(&mut self, decoration: Decoration) {
        if self.unit.target.spirv_version().minor < 4 {
            self.extension("SPV_GOOGLE_hlsl_functionality1");
        }
        if decoration == Decoration::UserTypeGOOGLE {
            self.extension("SPV_GOOGLE_user_type");
        }
    }

    /// Parses a name of this kind, followed by numbers or by the name of a built-in. Anything else
    /// is refused.
    fn parsed<T: FromStr>(&mut self, text: &str, kind: &str) -> Option<(T, Vec<u32>)> {
        let mut words = text.split(' ');
        let first = words.next().and_then(|it| it.parse().ok());
        let rest = words.map(|it| {
            it.parse()
                .ok()
                .or_else(|| Some(it.parse::<BuiltIn>().ok()? as u32))
        });
        let parsed = first.zip(rest.collect());
        if parsed.is_none() {
            self.refuse(format!("`{text}` is not a SPIR-V {kind}"));
        }
        parsed
    }
}

fn is_extension(required: &str) -> bool {
    required.starts_with("SPV_")
}

fn is_for_struct(decoration: &str) -> bool {
    decoration == "Block" || decoration.starts_with("member ")
}
