//! Infers the types for which a routine is wanted, and derives the aliases of `kir/generic.kir`.

use spvc_ir::limits::MAX_INTEGER_BITS;
use spvc_ir::syntax::{self, TypeKind};
use spvc_ir::{Type, TypeId, Types};

/// A scalar or vector of numbers, independent of any table of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NumberType {
    /// An integer or a float.
    pub lane: Type,
    pub lanes: u16,
}

/// The types of one instance. Each is `None` if the routine does not use it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TypeArguments {
    pub first: Option<NumberType>,
    pub exact: Option<NumberType>,
}

/// Which types a routine accepts as its first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Float,
    Integer,
    Number,
    Real,
}

/// Where a routine's declaration has the generic types. A position counts through the parameters,
/// and then the result.
pub(crate) struct Signature {
    pub name: &'static str,
    pub parameter_count: usize,
    first: Option<(usize, Class)>,
    exact: Option<usize>,
}

impl Signature {
    pub(crate) fn of(module: &syntax::Module<'_>, function: &syntax::Function<'static>) -> Self {
        let (mut first, mut exact) = (None, None);
        let parameters = function.parameters.iter().map(|it| it.ty);
        for (position, ty) in parameters.chain(function.result).enumerate() {
            let TypeKind::Named { name, .. } = module[ty].kind else {
                continue;
            };
            match name {
                "Float" => first = first.or(Some((position, Class::Float))),
                "Integer" => first = first.or(Some((position, Class::Integer))),
                "Number" => first = first.or(Some((position, Class::Number))),
                "Real" => first = first.or(Some((position, Class::Real))),
                "Exact" => exact = exact.or(Some(position)),
                _ => {}
            }
        }
        Self {
            name: function.name.text,
            parameter_count: function.parameters.len(),
            first,
            exact,
        }
    }

    /// Where the routine has its floats, if it takes them one at a time.
    pub(crate) fn position_of_real(&self) -> Option<usize> {
        self.first.filter(|it| it.1 == Class::Real).map(|it| it.0)
    }

    /// `None` if the routine does not accept the types that the call has at those positions.
    pub(crate) fn infer(
        &self,
        types: &Types,
        type_at: impl Fn(usize) -> TypeId,
    ) -> Option<TypeArguments> {
        let number_at = |position| NumberType::of(types, type_at(position));
        let first = match self.first {
            Some((position, class)) => Some(number_at(position).filter(|it| class.accepts(*it))?),
            None => None,
        };
        let has_same_lanes = |it: &NumberType| first.is_none_or(|first| first.lanes == it.lanes);
        let exact = match self.exact {
            Some(position) => Some(number_at(position).filter(has_same_lanes)?),
            None => None,
        };
        Some(TypeArguments { first, exact })
    }
}

impl Class {
    fn accepts(self, ty: NumberType) -> bool {
        match ty.lane {
            lane if self == Self::Real => {
                ty.lanes == 1 && matches!(lane, Type::Float { bits: 32.. })
            }
            // `Doubled` must exist too.
            Type::Int { bits, .. } => self != Self::Float && bits <= MAX_INTEGER_BITS / 2,
            _ => self != Self::Integer,
        }
    }
}

impl NumberType {
    fn of(types: &Types, ty: TypeId) -> Option<Self> {
        (types.is_scalar_or_vector(ty) && !types.is_bool(ty)).then(|| Self {
            lane: types[types.scalar(ty)],
            lanes: types.lanes(ty),
        })
    }

    pub(crate) fn intern(self, types: &mut Types) -> TypeId {
        let lane = types.intern(self.lane);
        types.vector(self.lanes, lane)
    }
}

impl TypeArguments {
    /// Whether a function whose name ends in `_suffix` stands in for its general version.
    pub(crate) fn takes_version(self, suffix: &str) -> bool {
        match suffix {
            "scalar" => self.first.is_none_or(|it| it.lanes == 1),
            "double" => self
                .first
                .is_some_and(|it| it.lane == Type::Float { bits: 64 }),
            _ => false,
        }
    }

    /// What each alias of `kir/generic.kir` stands for.
    pub(crate) fn aliases(self, types: &mut Types) -> Vec<(&'static str, TypeId)> {
        let mut aliases = Vec::from_iter(self.exact.map(|it| ("Exact", it.intern(types))));
        let Some(first) = self.first else {
            return aliases;
        };
        let ty = first.intern(types);
        let (bits, signed) = (types.bits(ty), types.is_signed(ty));
        let int = |bits, signed| Type::Int { bits, signed };
        let with_lane = [
            ("Float", first.lane),
            ("Integer", first.lane),
            ("Number", first.lane),
            ("Real", first.lane),
            ("Unsigned", int(bits, false)),
            ("Signed", int(bits, true)),
            ("Doubled", int(bits * 2, signed)),
            ("Tripled", int(bits.min(64) * 3, false)),
            ("Words", int(32, false)),
            ("Ints", int(32, true)),
            ("Halves", Type::Float { bits: 16 }),
            ("Bools", Type::Bool),
        ];
        aliases.push(("Lane", types.scalar(ty)));
        for (name, lane) in with_lane {
            let lane = types.intern(lane);
            aliases.push((name, types.vector(first.lanes, lane)));
        }
        aliases
    }
}
