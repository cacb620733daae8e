//! Generates expressions of a given type. Every index is in range, so every program has one defined
//! result.

use spvc_interpreter::{Scalar, Type};

use super::{Function, Variable, Writer, arithmetic::COMPARISONS};
use crate::values;

impl Writer {
    pub(super) fn expression(&mut self, ty: &Type, depth: usize) -> String {
        let Some(below) = depth.checked_sub(1) else {
            return self.leaf(ty);
        };
        let lanes = ty.count().max(1);
        match (self.random.u8(..10), ty) {
            (0, _) => self.leaf(ty),
            (1, _) => format!(
                "select({}, {}, {})",
                self.condition(),
                self.expression(ty, below),
                self.leaf(ty)
            ),
            (2, _) => {
                let function = self
                    .functions
                    .iter()
                    .rfind(|function| function.result.as_ref() == Some(ty))
                    .cloned();
                function
                    .and_then(|function| self.call(&function, below))
                    .unwrap_or_else(|| self.leaf(ty))
            }
            (_, Type::Array { .. } | Type::Struct(_)) | (3, Type::Vector(..)) => {
                self.make(ty, below)
            }
            (3, Type::Scalar(Scalar::Bool)) => {
                let name = ["and", "or", "xor"][self.random.usize(..3)];
                self.operation(name, &[ty, ty], below)
            }
            (_, Type::Scalar(Scalar::Bool)) => {
                let compared = &Type::Scalar(self.any_integer(1));
                let name = COMPARISONS[self.random.usize(..COMPARISONS.len())];
                self.operation(name, &[compared, compared], below)
            }
            (3 | 4, _) => {
                let source = Type::lanes(lanes, self.any_integer(1));
                format!("cast<{ty}>({})", self.expression(&source, below))
            }
            (5, Type::Vector(..)) => self.lane_by_lane(ty, below),
            _ => self.arithmetic(ty, below),
        }
    }

    /// A condition that is true for about half the invocations, so that they diverge.
    pub(super) fn condition(&mut self) -> String {
        if self.random.bool() {
            return self.expression(&Type::Scalar(Scalar::Bool), 1);
        }
        format!(
            "eq(and(xor(i, shr(states[i].m6, {})), 1), 0)",
            self.random.u8(..8)
        )
    }

    /// Fails if the function has no calls left, or a pointer parameter has no place to point to.
    pub(super) fn call(&mut self, function: &Function, depth: usize) -> Option<String> {
        self.calls_left = self.calls_left.checked_sub(1)?;
        let mut arguments = "states, i".to_owned();
        for (ty, space) in &function.parameters {
            let argument = match *space {
                Some(wanted) => {
                    let suits = |variable: &Variable| {
                        variable
                            .space
                            .is_some_and(|space| wanted == "generic" || space == wanted)
                    };
                    format!("&{}", self.find(ty, suits)?)
                }
                None => self.expression(ty, depth),
            };
            arguments = format!("{arguments}, {argument}");
        }
        Some(format!("{}({arguments})", function.name))
    }

    /// A variable in scope, or a part of one.
    pub(super) fn any_part(&mut self, suits: impl Fn(&Variable) -> bool) -> Variable {
        let candidates: Vec<_> = self
            .variables
            .iter()
            .filter(|variable| suits(variable))
            .collect();
        let Variable {
            mut text,
            mut ty,
            space,
        } = self
            .random
            .choice(candidates)
            .expect("the state is always in scope")
            .clone();
        // The whole state is never chosen: a value of its type is too long to write, and its last field
        // holds the checksum.
        if text == "states[i]" {
            let field = self.random.usize(..ty.count() - 1);
            (text, ty) = self.step(&text, &ty, Some(field));
        }
        while ty.count() > 0 && self.random.bool() {
            (text, ty) = self.step(&text, &ty, None);
        }
        Variable { text, ty, space }
    }

    /// Selects one part of an aggregate. Where the type allows it, half of the indices are computed at
    /// run time.
    pub(super) fn step(&mut self, text: &str, ty: &Type, index: Option<usize>) -> (String, Type) {
        let index = index.unwrap_or_else(|| self.random.usize(..ty.count()));
        let text = match ty {
            Type::Struct(_) => format!("{text}.m{index}"),
            _ if self.random.bool() => format!("{text}[{index}]"),
            _ => format!("{text}[rem(add(i, {index}), {})]", ty.count()),
        };
        (text, ty.part(index).1)
    }

    pub(super) fn any_integer(&mut self, least_bits: u32) -> Scalar {
        loop {
            if let Type::Scalar(scalar @ (Scalar::Signed(_) | Scalar::Unsigned(_))) =
                self.any_type()
                && scalar.bits() >= least_bits
            {
                return scalar;
            }
        }
    }

    /// One of the integer types that this program uses, or a vector of it.
    pub(super) fn any_number(&mut self) -> Type {
        loop {
            match self.any_type() {
                Type::Scalar(Scalar::Bool) | Type::Array { .. } | Type::Struct(_) => {}
                ty => return ty,
            }
        }
    }

    pub(super) fn leaf(&mut self, ty: &Type) -> String {
        if let Some(text) = self.find(ty, |_| true).filter(|_| self.random.u8(..6) > 0) {
            return text;
        }
        match ty {
            Type::Scalar(Scalar::Bool) => self.random.bool().to_string(),
            Type::Scalar(scalar) if self.random.bool() => {
                format!("{scalar}({})", values::any(*scalar, &mut self.random))
            }
            Type::Scalar(scalar) => format!("cast<{scalar}>(states[i].m6)"),
            _ => self.make(ty, 0),
        }
    }

    pub(super) fn make(&mut self, ty: &Type, depth: usize) -> String {
        let parts: Vec<_> = ty
            .parts()
            .map(|(_, part)| self.expression(&part, depth))
            .collect();
        format!("make<{ty}>({})", parts.join(", "))
    }

    /// A variable in scope, or a part of one, that has the wanted type.
    pub(super) fn find(
        &mut self,
        wanted: &Type,
        suits: impl Fn(&Variable) -> bool,
    ) -> Option<String> {
        fn holds(ty: &Type, wanted: &Type) -> bool {
            ty == wanted || ty.parts().any(|(_, part)| holds(&part, wanted))
        }
        let candidates: Vec<_> = self
            .variables
            .iter()
            .filter(|variable| suits(variable) && holds(&variable.ty, wanted))
            .collect();
        let Variable {
            mut text, mut ty, ..
        } = self.random.choice(candidates)?.clone();
        while ty != *wanted {
            let ways: Vec<_> = (0..ty.count())
                .filter(|&index| holds(&ty.part(index).1, wanted))
                .collect();
            let index = self.random.choice(ways);
            (text, ty) = self.step(&text, &ty, index);
        }
        Some(text)
    }
}
