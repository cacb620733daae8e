//! Prints constants. Scalars and short vectors stand where they are used, and the rest get names.

use super::{Printer, list};
use crate::number::{Number, float_value};
use crate::{Constant, ConstantId, Spelling, Type, TypeId};

impl Printer<'_> {
    /// With `is_bare`, the place where it stands gives a literal its type.
    pub(super) fn constant(&mut self, id: ConstantId, is_bare: bool) -> String {
        let (types, constants) = (self.code.types, self.code.constants);
        let ty = constants.ty(id);
        match (&constants[id], types[ty]) {
            (Constant::Parts(parts), Type::Vector { .. })
                if parts.iter().all(|it| *it == parts[0]) =>
            {
                match self.literal(parts[0]).filter(|_| is_bare) {
                    Some(literal) => literal,
                    None => self.typed_call("splat", ty, &parts[..1]),
                }
            }
            (Constant::Parts(parts), Type::Vector { lanes: ..=4, .. }) => {
                self.typed_call("make", ty, parts)
            }
            (Constant::Parts(_), _) => self.named_constant(id),
            (&Constant::Bits(bits @ 1..), Type::Pointer { .. }) => {
                format!("cast<{}>({bits:#x})", self.ty(ty, Spelling::NONE))
            }
            (constant, shape) => match (self.literal(id), constant) {
                (Some(literal), _) if is_bare || shape == Type::Bool => literal,
                (Some(literal), _) => format!("{}({literal})", self.ty(ty, Spelling::NONE)),
                (None, Constant::Bits(nan @ 1..)) => {
                    format!("bitcast<{}>({nan:#x})", self.ty(ty, Spelling::NONE))
                }
                (None, _) => self.typed_call("zero", ty, &[]),
            },
        }
    }

    /// Declares a constant at the top of the module, the first time.
    pub(super) fn named_constant(&mut self, id: ConstantId) -> String {
        if let Some(name) = self.named_constants.get(&id) {
            return name.clone();
        }
        let constants = self.code.constants;
        let value = match &constants[id] {
            Constant::Parts(parts) => self.typed_call("make", constants.ty(id), parts),
            _ => self.constant(id, false),
        };
        let name = self.value_names.global("", "c");
        self.constant_lines += &format!("const {name} = {value}\n");
        self.named_constants.insert(id, name.clone());
        name
    }

    /// The name of a specialization constant, which is then known to be used.
    pub(super) fn specialization(&mut self, index: usize) -> String {
        let Some((name, is_used)) = self.specializations.get_mut(index) else {
            return format!("specialization({index})");
        };
        *is_used = true;
        name.clone()
    }

    fn typed_call(&mut self, name: &str, ty: TypeId, parts: &[ConstantId]) -> String {
        let ty = self.ty(ty, Spelling::NONE);
        let parts = list(parts.iter().map(|it| self.constant(*it, true)));
        format!("{name}<{ty}>({parts})")
    }

    /// `None` for what is no scalar, and for a NaN that `nan` does not give.
    fn literal(&self, id: ConstantId) -> Option<String> {
        let (types, constants) = (self.code.types, self.code.constants);
        Some(match types[constants.ty(id)] {
            Type::Bool => (!constants.is_zero(id)).to_string(),
            Type::Int { .. } => match constants.integer(types, id) {
                number if number.bits() <= 16 => number.to_string(),
                number => format!("{number:#x}"),
            },
            Type::Float { bits } => {
                let pattern = constants.bits(id)?;
                match float_value(pattern, bits) {
                    _ if pattern == Number::Nan.round(bits) => "nan".to_owned(),
                    value if value.is_nan() => return None,
                    value if bits == 64 => format!("{value:?}"),
                    value => format!("{:?}", value as f32),
                }
            }
            _ => return None,
        })
    }
}
