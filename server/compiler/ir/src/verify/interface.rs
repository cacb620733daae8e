//! Checks what a host sees: the module's variables, and its entry points with their parameters.

use super::{Verified, Verifier};
use crate::limits::MAX_TOKEN_BYTES;
use crate::rules::{self, MAX_BINDING, MAX_WORKGROUP_SIZE, message};
use crate::{EntryPoint, Interpolation, Passing, Space, Stage, Type, TypeId, Varying};
use foldhash::HashSet;

impl Verifier<'_> {
    pub(super) fn globals(&mut self) -> Verified {
        use Space::{Input, Output, Private, Shared, Uniform, Values};
        for global in &self.module.globals {
            self.site = global.site;
            self.ty(global.ty)?;
            self.require_value(global.ty, "stored")?;
            if global.space != Private {
                self.require_layout(global.ty)?;
            }
            let is_known = matches!(
                global.space,
                Shared | Private | Input | Output | Values | Uniform
            );
            self.require(is_known, "a module's variable cannot be in this space")?;
            if let Some(initial) = global.initial {
                self.require(
                    matches!(global.space, Private | Uniform),
                    message::INITIAL_VALUE,
                )?;
                let found = self.constant(initial)?;
                if found != global.ty {
                    let (wanted, found) = (self.show(global.ty), self.show(found));
                    return Err(self.error(format!("expected {wanted}, found {found}")));
                }
            }
            global.decorations.iter().try_for_each(|it| self.text(it))?;
        }
        Ok(())
    }

    pub(super) fn entry_points(&mut self) -> Verified {
        let entry_points = &self.module.entry_points;
        self.require(!entry_points.is_empty(), "the module has no entry point")?;
        let mut names = HashSet::default();
        for (index, entry) in entry_points.iter().enumerate() {
            let function = self
                .functions
                .get(index)
                .filter(|_| entry.function.index() == index);
            let Some(function) = function else {
                return Err(self.error("the entry points are not the module's first functions"));
            };
            self.site = function.site;
            self.require(
                names.insert((entry.stage, &entry.name)),
                message::REPEATED_ENTRY,
            )?;
            self.require(
                function.result == TypeId::VOID,
                "an entry point returns no value",
            )?;
            self.workgroup(entry)?;
            let lists = entry
                .decorations
                .iter()
                .chain([&entry.modes, &entry.capabilities]);
            lists
                .flatten()
                .chain([&entry.name])
                .try_for_each(|it| self.text(it))?;

            let parameters = function.parameters();
            let counts = [entry.passing.len(), entry.decorations.len()];
            let message = "an entry point does not say how each parameter is passed";
            self.require(counts == [parameters.len(); 2], message)?;
            let outputs = entry
                .passing
                .iter()
                .map(|it| matches!(it, Passing::Output(_)));
            self.require(
                outputs.is_sorted(),
                "an entry point's outputs are its last parameters",
            )?;
            for (index, parameter) in parameters.iter().enumerate() {
                self.site = parameter.site;
                let passing = entry.passing[index];
                let is_plain = entry.decorations[index].is_empty();
                self.require(
                    is_plain || passing != Passing::Value,
                    message::DECORATED_VALUE,
                )?;
                self.passing(entry.stage, passing, parameter.ty)?;
            }
        }
        Ok(())
    }

    /// Checks a string that goes into the compiled module.
    pub(super) fn text(&self, text: &str) -> Verified {
        self.limit(text.len(), MAX_TOKEN_BYTES, message::LONG_TOKEN)?;
        self.require(!text.contains('\0'), "a name or string holds a zero byte")
    }

    fn workgroup(&self, entry: &EntryPoint) -> Verified {
        for (size, from) in entry.workgroup.into_iter().zip(entry.workgroup_from) {
            self.within(size, 1..=MAX_WORKGROUP_SIZE, "size of a workgroup")?;
            self.size_from(size, from)?;
            let has_size = size != 1 || from.is_some();
            self.require(
                !has_size || entry.stage == Stage::Kernel,
                "only a kernel has a workgroup",
            )?;
        }
        Ok(())
    }

    fn passing(&self, stage: Stage, passing: Passing, ty: TypeId) -> Verified {
        match (passing, self.types[ty]) {
            (Passing::Descriptor { set, binding }, shape) if self.types.is_reference(ty) => {
                self.require(
                    !matches!(shape, Type::Pointer { .. }),
                    message::POINTER_PARAMETER,
                )?;
                self.within(set, 0..=MAX_BINDING, "set")?;
                self.within(binding.unwrap_or(0), 0..=MAX_BINDING, "binding")?;
                self.require(
                    binding.is_some() || stage == Stage::Kernel,
                    message::NO_BINDING,
                )
            }
            (Passing::Value, _) => {
                (self.require_value(ty, "passed by value")).and(self.require_layout(ty))
            }
            (Passing::Input(varying), _) => self.varying(stage, varying, ty, false),
            (
                Passing::Output(varying),
                Type::Pointer {
                    space: Space::Local,
                    pointee,
                    writable: true,
                },
            ) => self.varying(stage, varying, pointee, true),
            _ => Err(self.error(format!("{} cannot be passed in this way", self.show(ty)))),
        }
    }

    fn varying(&self, stage: Stage, varying: Varying, ty: TypeId, is_output: bool) -> Verified {
        self.require(stage != Stage::Kernel, "a kernel has no inputs or outputs")?;
        match varying {
            Varying::Location(location, interpolation) => {
                self.within(location, 0..=MAX_BINDING, "location")?;
                self.require(
                    rules::fits_a_location(self.types, ty),
                    message::LOCATION_TYPE,
                )?;
                if (stage == Stage::Vertex) != is_output {
                    let is_plain = interpolation == Interpolation::Perspective;
                    return self.require(is_plain, message::INTERPOLATION);
                }
                let is_flat = interpolation == Interpolation::Flat;
                self.require(
                    is_flat || !self.types.is_int(ty),
                    "an integer between stages is flat",
                )
            }
            Varying::Builtin(builtin) => {
                let (its_stage, its_direction, lanes, element) = rules::builtin_signature(builtin);
                let fits = (its_stage, its_direction) == (stage, is_output)
                    && self.is_vector_of(ty, lanes, element);
                match fits {
                    true => Ok(()),
                    false => Err(self.error(rules::builtin_usage(builtin))),
                }
            }
        }
    }
}
