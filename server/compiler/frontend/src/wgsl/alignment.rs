//! Gives a struct the alignment of its members' `@align`.
//!
//! naga uses the attribute inside the struct and then forgets it, so a struct that holds this one
//! gets the wrong offsets and size.

use foldhash::HashMap;
use naga::{ArraySize, Expression, Literal, Module, TypeInner, proc::Layouter};

use spvc_spirv::reflection::StructSize;

use super::sizes::ByName;
use crate::tokens::Tokens;

/// The value of an attribute, by its name, its struct and the index of its member.
type Attributes<'a> = HashMap<(&'a str, &'a str, usize), u32>;

/// `text` is what the module was parsed from. Returns the size of each struct that has a fixed size.
pub(super) fn lay_out(module: &mut Module, text: &str) -> ByName {
    let mut natural = Layouter::default();
    // The validator reports a type that is too large.
    if natural.update(module.to_ctx()).is_err() {
        return ByName::default();
    }
    let attributes = attributes(text);
    let (mut sizes, mut by_name) = (Vec::<StructSize>::new(), ByName::default());
    let types: Vec<_> = module.types.iter().map(|it| (it.0, it.1.clone())).collect();
    for (handle, mut ty) in types {
        let mut own = StructSize {
            bytes: natural[handle].size,
            alignment: natural[handle].alignment.round_up(1),
        };
        match &mut ty.inner {
            TypeInner::Array { base, size, stride } => {
                let element = sizes[base.index()];
                *stride = round_up(element.bytes, element.alignment);
                own.alignment = element.alignment;
                own.bytes = match size {
                    ArraySize::Constant(count) => stride.saturating_mul(count.get()),
                    _ => *stride,
                };
            }
            TypeInner::Struct { members, span } => {
                let name = ty.name.as_deref().unwrap_or_default();
                if let Some(attributes) = &attributes {
                    let mut end = 0_u32;
                    for (index, member) in members.iter_mut().enumerate() {
                        let StructSize { bytes, alignment } = sizes[member.ty.index()];
                        let stated = |key| attributes.get(&(key, name, index)).map_or(0, |it| *it);
                        let alignment = alignment.max(stated("align"));
                        member.offset = round_up(end, alignment);
                        end = member.offset.saturating_add(bytes.max(stated("size")));
                        own.alignment = own.alignment.max(alignment);
                    }
                    *span = round_up(end, own.alignment);
                    own.bytes = *span;
                }
                if !ty.inner.is_dynamically_sized(&module.types) {
                    by_name.insert(name.into(), own);
                }
            }
            _ => {}
        }
        if attributes.is_some() && ty != module.types[handle] && module.types.get(&ty).is_none() {
            module.types.replace(handle, ty);
        }
        sizes.push(own);
    }
    by_name
}

/// Each `@align` and `@size`, unless there is no `@align`. Their arguments are constant expressions,
/// so naga evaluates them, as constants at the end of the text.
fn attributes(text: &str) -> Option<Attributes<'_>> {
    const PREFIX: &str = "spvc_attribute_";
    if !text.contains("align") {
        return None;
    }
    let tokens = Tokens::of(text);
    let (mut keys, mut probe) = (Vec::new(), text.to_owned());
    for keyword in tokens.each("struct") {
        let mut member = 0;
        for at in tokens.level(keyword + 3) {
            match (tokens.get(at), tokens.get(at + 1)) {
                (":", _) => member += 1,
                ("@", key @ ("align" | "size")) => {
                    let argument = tokens.slice(at + 2..tokens.closing(at + 2) + 1);
                    probe += &format!("\nconst {PREFIX}{} = u32{argument};", keys.len());
                    keys.push((key, tokens.get(keyword + 1), member));
                }
                _ => {}
            }
        }
    }
    keys.iter().find(|key| key.0 == "align")?;
    let module = naga::front::wgsl::parse_str(&probe).ok()?;
    let value = |(_, constant): (_, &naga::Constant)| {
        let index: usize = constant.name.as_ref()?.strip_prefix(PREFIX)?.parse().ok()?;
        match module.global_expressions[constant.init] {
            Expression::Literal(Literal::U32(value)) => Some((*keys.get(index)?, value)),
            _ => None,
        }
    };
    Some(module.constants.iter().filter_map(value).collect())
}

fn round_up(bytes: u32, alignment: u32) -> u32 {
    bytes.checked_next_multiple_of(alignment).unwrap_or(bytes)
}
