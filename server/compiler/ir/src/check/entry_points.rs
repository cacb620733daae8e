//! What an entry point takes from the host, and from the stage before it.

use super::body::Local;
use super::declarations::Signature;
use super::{Checked, Checker, Spelled};
use crate::rules::{self, MAX_BINDING, MAX_WORKGROUP_SIZE, collide, message};
use crate::syntax::{self, Attribute, Declaration, Member, Name};
use crate::{
    Builtin, EntryPoint, Interpolation, Location, Op, Passing, Space, Stage, Type, Varying,
};

impl<'s> Checker<'s> {
    /// The entry points to keep, in order of name.
    pub(super) fn chosen_entry_points(&mut self, wanted: Option<&str>) -> Vec<Name<'s>> {
        let entry_point = |declaration: &Declaration<'s>| match declaration {
            Declaration::Function(it) if it.stage.is_some() => Some(it.name),
            _ => None,
        };
        let mut names: Vec<_> = self
            .syntax
            .declarations
            .iter()
            .filter_map(entry_point)
            .collect();
        names.sort_by_key(|name| name.text);
        let location = Location { line: 1, column: 1 };
        if names.is_empty() {
            let message = match self.syntax.declarations.is_empty() {
                // `curl -d` drops the line ends, so that a first comment takes in the whole file.
                true => {
                    "the module has no entry point: it is empty, or all comment (curl keeps a file's line ends only with `--data-binary`)"
                }
                false => {
                    "the module has no entry point: declare a `kernel`, `vertex` or `fragment`"
                }
            };
            self.error(location, message);
        } else if let Some(text) = wanted {
            let known: Vec<_> = names.iter().map(|name| name.text).collect();
            names.retain(|name| name.text == text);
            if names.is_empty() {
                let text = &text.escape_debug().take(200).collect::<String>();
                self.unknown("entry point", Name { text, location }, &known);
            }
        }
        names
    }

    /// Each output is a variable that starts at zero.
    pub(super) fn declare_outputs(&mut self, members: &[Member<'s>], types: &[Checked<Spelled>]) {
        let declare = |(member, ty): (&Member<'s>, &Checked<Spelled>)| {
            let pointer = ty.and_then(|ty| {
                let pointer = self.types_mut().pointer(Space::Local, ty.ty, true);
                self.declared(Op::Parameter, ty.as_type(pointer), member.name)
            });
            self.body
                .declare(member.name.text, pointer.map(Local::Variable));
            Some((pointer.ok()?, ty.ok()?, member.name.location))
        };
        let outputs: Vec<_> = members.iter().zip(types).filter_map(declare).collect();
        for (pointer, ty, location) in outputs {
            let zero = self.zero(ty);
            let _ = self.effect(Op::Store, &[pointer.value, zero.value], location);
        }
    }

    pub(super) fn entry_point(
        &mut self,
        syntax: &'s syntax::Function<'s>,
        signature: &Signature,
    ) -> Checked<()> {
        let stage = syntax.stage.unwrap_or(Stage::Kernel);
        let members = syntax.parameters.iter().chain(&syntax.outputs);
        let mut passing = Vec::with_capacity(signature.parameters.len());
        let mut decorations = Vec::with_capacity(signature.parameters.len());
        for (index, (member, ty)) in members.zip(&signature.parameters).enumerate() {
            let is_output = index >= syntax.parameters.len();
            let Ok((own, mut attributes)) = self.texts_of("decorate", &member.attributes) else {
                continue;
            };
            let overlaps = attributes
                .extract_if(.., |it| it.name.text == "overlaps")
                .count()
                > 0;
            let member = &Member {
                attributes,
                ..*member
            };
            let Ok(next) = ty.and_then(|ty| self.passing(stage, member, ty, is_output)) else {
                continue;
            };
            let _ = self.require(
                own.is_empty() || next != Passing::Value,
                member.name.location,
                message::DECORATED_VALUE,
            );
            decorations.push(own);
            let free = overlaps || !passing.iter().any(|earlier| collide(*earlier, next));
            let message = "an earlier parameter has this binding, location or built-in too";
            let _ = self.require(free, member.name.location, message);
            passing.push(next);
        }

        let (mut workgroup, mut workgroup_from) = ([1; 3], [None; 3]);
        let sizes = &syntax.workgroup;
        let counted = stage != Stage::Kernel || (1..=3).contains(&sizes.len());
        let message = "a workgroup has one, two or three sizes";
        self.require(counted, syntax.name.location, message)?;
        for (axis, expression) in sizes.iter().enumerate().take(3) {
            let ((size, from), at) = (self.size(*expression)?, self.syntax[*expression].location);
            workgroup[axis] =
                self.within(size, 1..=MAX_WORKGROUP_SIZE, at, "size of a workgroup")?;
            workgroup_from[axis] = from;
        }

        let (modes, rest) = self.texts_of("mode", &syntax.attributes)?;
        let (capabilities, rest) = self.texts_of("requires", &rest)?;
        let [export, relaxed] = self.attributes(&rest, ["export", "relaxed"], "an entry point")?;
        let name = match export {
            Some(export) => self.text_attribute(export)?,
            None => syntax.name.text.to_owned(),
        };
        let is_new = self.exported.insert((stage, name.clone()));
        self.require(is_new, syntax.name.location, message::REPEATED_ENTRY)?;
        self.program.module.entry_points.push(EntryPoint {
            name,
            stage,
            function: signature.id,
            workgroup,
            workgroup_from,
            passing,
            decorations,
            modes,
            capabilities,
            relaxed: relaxed.is_some(),
        });
        Ok(())
    }

    fn passing(
        &mut self,
        stage: Stage,
        member: &Member<'s>,
        ty: Spelled,
        is_output: bool,
    ) -> Checked<Passing> {
        let at = member.name.location;
        if is_output {
            return self.varying(stage, member, ty, true).map(Passing::Output);
        }
        if self.types().is_reference(ty.ty) {
            let is_pointer = matches!(self.types()[ty.ty], Type::Pointer { .. });
            self.require(!is_pointer, at, message::POINTER_PARAMETER)?;
            let names = ["set", "binding"];
            let [set, binding] = self.attributes(&member.attributes, names, "a resource")?;
            let set = self.number_attribute(set, MAX_BINDING)?.unwrap_or(0);
            let binding = self.number_attribute(binding, MAX_BINDING)?;
            self.require(
                binding.is_some() || stage == Stage::Kernel,
                at,
                message::NO_BINDING,
            )?;
            return Ok(Passing::Descriptor { set, binding });
        }
        if stage == Stage::Kernel || member.attributes.is_empty() {
            self.attributes(&member.attributes, [], "a kernel's by-value argument")?;
            return self.require_layout(ty.ty, at).map(|()| Passing::Value);
        }
        self.varying(stage, member, ty, false).map(Passing::Input)
    }

    fn varying(
        &mut self,
        stage: Stage,
        member: &Member<'s>,
        ty: Spelled,
        is_output: bool,
    ) -> Checked<Varying> {
        let at = member.name.location;
        let names = ["location", "builtin", "flat", "noperspective"];
        let [location, builtin, flat, noperspective] =
            self.attributes(&member.attributes, names, "an input or output")?;
        let between_stages = (stage == Stage::Vertex) == is_output;
        if let Some(attribute) = flat.or(noperspective) {
            let alone =
                flat.and(noperspective).or(builtin).is_none() && attribute.argument.is_none();
            self.require(
                between_stages && alone,
                attribute.name.location,
                message::INTERPOLATION,
            )?;
        }
        let location = match (self.number_attribute(location, MAX_BINDING)?, builtin) {
            (Some(location), None) => location,
            (None, Some(builtin)) => return self.builtin(builtin, (stage, is_output), ty),
            _ => return Err(self.error(at, "give either a `@location` or a `@builtin` here")),
        };
        let types = self.types();
        let fits = rules::fits_a_location(types, ty.ty);
        let interpolation = match (flat.is_some() || types.is_int(ty.ty), noperspective) {
            (true, _) if between_stages => Interpolation::Flat,
            (_, Some(_)) => Interpolation::NoPerspective,
            _ => Interpolation::Perspective,
        };
        self.require(fits, at, message::LOCATION_TYPE)?;
        Ok(Varying::Location(location, interpolation))
    }

    fn builtin(&mut self, it: Attribute<'s>, role: (Stage, bool), ty: Spelled) -> Checked<Varying> {
        let Name { text, location } = self.word_attribute(it);
        let Some(builtin) = Builtin::named(text) else {
            let known: Vec<_> = Builtin::ALL.iter().map(|it| it.name()).collect();
            return Err(self.unknown("built-in", Name { text, location }, &known));
        };
        let (stage, is_output, lanes, element) = rules::builtin_signature(builtin);
        let wanted = self.types_mut().vector(lanes, element);
        if role != (stage, is_output) || ty.ty != wanted {
            let message = rules::builtin_usage(builtin);
            return Err(self.error(location, message));
        }
        Ok(Varying::Builtin(builtin))
    }
}
