//! The variables that stand at the top of a module, and that every function sees.

use super::{Checked, Checker, Spelled, Typed};
use crate::rules::message;
use crate::syntax::{self, ExpressionKind, Name};
use crate::{ConstantId, GlobalVariable, Op, Space, Stage};

const STORAGE: [(&str, Space); 4] = [
    ("input", Space::Input),
    ("output", Space::Output),
    ("push_constant", Space::Values),
    ("uniform", Space::Uniform),
];

/// An index in the module's globals, and the type of a pointer to the variable.
pub(super) type Declared = (u32, Spelled);

impl<'s> Checker<'s> {
    /// A pointer to the module's variable of this name, if it has one.
    pub(super) fn module_variable(&mut self, name: Name<'s>) -> Option<Checked<Typed>> {
        Some(self.declared_variable(name)?.and_then(|(index, pointer)| {
            if self.program.module.globals[index as usize].space == Space::Shared {
                self.only_in(Stage::Kernel, name);
            }
            self.emit(Op::Global(index), pointer, &[], name.location)
        }))
    }

    pub(super) fn variable_declaration(
        &mut self,
        syntax: &'s syntax::Variable<'s>,
    ) -> Checked<Declared> {
        let ty = self.value_type(syntax.ty, "stored")?;
        let (decorations, rest) = self.texts_of("decorate", &syntax.attributes)?;
        let [storage] = self.attributes(&rest, ["storage"], "a module's variable")?;
        let at = syntax.name.location;
        let space = match storage {
            Some(storage) => self.storage(storage)?,
            None if syntax.is_shared => Space::Shared,
            None => Space::Private,
        };
        let message = "shared memory has no `@storage`";
        self.require(syntax.is_shared == (space == Space::Shared), at, message)?;
        if space != Space::Private {
            self.require_layout(ty.ty, at)?;
        }
        let may_have_value =
            matches!(space, Space::Private | Space::Uniform) || syntax.value.is_none();
        self.require(may_have_value, at, message::INITIAL_VALUE)?;
        let initial = match syntax.value {
            Some(value) if self.is_undefined(value) => self.value_as(value, ty).map(|_| None)?,
            Some(value) => Some(self.initial_value(value, ty)?),
            None if space == Space::Private => self.zero(ty).value.as_constant(),
            None => None,
        };

        let site = self.new_site(at);
        self.program
            .source_map
            .declare(site, syntax.name.text, ty.spelling);
        let module = &mut self.program.module;
        let index = module.globals.len() as u32;
        module.globals.push(GlobalVariable {
            space,
            ty: ty.ty,
            site,
            initial,
            decorations,
        });
        let pointer = module.globals[index as usize].pointer_type(&mut module.types);
        Ok((index, ty.as_type(pointer)))
    }

    /// Whether an expression is `undefined<T>()`, which a variable need not be filled with.
    pub(super) fn is_undefined(&self, value: syntax::Expression) -> bool {
        let is_own = self.declarations.functions.contains_key("undefined");
        !is_own
            && matches!(self.syntax[value].kind, ExpressionKind::Call { callee, .. } if callee == "undefined")
    }

    fn initial_value(&mut self, value: syntax::Expression, ty: Spelled) -> Checked<ConstantId> {
        let constant = self.value_as(value, ty)?.value.as_constant();
        let message = "a module's variable starts as a constant that the host cannot set";
        constant.ok_or_else(|| self.error(self.syntax[value].location, message))
    }

    fn storage(&mut self, attribute: syntax::Attribute<'s>) -> Checked<Space> {
        let name = self.word_attribute(attribute);
        match STORAGE.iter().find(|it| it.0 == name.text) {
            Some((_, space)) => Ok(*space),
            None => Err(self.unknown("storage", name, &STORAGE.map(|it| it.0))),
        }
    }
}
