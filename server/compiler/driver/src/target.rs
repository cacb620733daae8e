//! What a job is compiled for.
//!
//! A list of features is taken as it is. What devices have is first cut down to that which can bear on the
//! source. The key and the compile both get that target, so they cannot disagree.

use std::ops::Deref;

use rspirv::spirv::Capability;
use serde::{Deserialize, Serialize};
use spvc_codegen::{
    Room, TensorCores, features_for_module, features_for_program, least_push_bytes,
};
use spvc_device::{Devices, layout_feature};
use spvc_ir::{Program, Traits};
use spvc_spirv::{
    Module,
    reflection::{self, EntryPoint, ParameterKind},
};

use crate::{Error, ErrorKind};

const DEFAULT_ENVIRONMENT: &str = "vulkan1.2";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    resolved: spvc_codegen::Target,
    /// The devices' shared memory, as long as this has all that they have.
    shared_bytes: Option<u32>,
}

impl Target {
    /// Takes the same names as [`spvc_codegen::Target::new`].
    pub fn new(
        environment: Option<&str>,
        spirv_version: Option<&str>,
        features: &[String],
        devices: &Devices,
    ) -> Result<Self, Error> {
        let features = features.iter().map(String::as_str);
        let resolved = match devices.is_empty() {
            true => {
                let environment = environment.unwrap_or(DEFAULT_ENVIRONMENT);
                spvc_codegen::Target::new(environment, spirv_version, features)
            }
            false => devices.target(environment, spirv_version, features),
        };
        let shared_bytes = devices.least("maxComputeSharedMemorySize");
        Ok(Self {
            resolved: resolved.map_err(|error| ErrorKind::UnknownTarget.because(error))?,
            shared_bytes: shared_bytes.map(|it| it.try_into().unwrap_or(u32::MAX)),
        })
    }

    /// For a language that has no kernels, so that limits stay out of its sources' keys.
    pub(crate) fn forget_room(&mut self) {
        self.resolved.room = Room::USUAL;
        self.shared_bytes = self.shared_bytes.map(|_| u32::MAX);
    }

    pub(crate) fn narrow_to_program(&mut self, program: &Program) {
        if self.shared_bytes.take().is_none() {
            return;
        }
        let target = &mut self.resolved;
        target.room.push_bytes = least_push_bytes(program.module(), target.room.push_bytes);
        if !(program.module().functions.iter()).any(|it| it.traits().contains(Traits::COOPERATIVE))
        {
            target.tensor_cores = TensorCores::default();
        }
        if let Some(features) = features_for_program(program) {
            target.keep_features(features);
        }
    }

    pub(crate) fn is_narrow(&self) -> bool {
        self.shared_bytes.is_none()
    }

    /// The words may be anything.
    pub(crate) fn narrow_to_module(&mut self, words: &[u32]) {
        let (Some(shared_bytes), Ok(module)) =
            (self.shared_bytes.take(), Module::read_declarations(words))
        else {
            return;
        };
        let target = &mut self.resolved;
        let is_kernel = module.capabilities.contains(&Capability::Kernel);
        if !module
            .capabilities
            .contains(&Capability::CooperativeMatrixKHR)
        {
            target.tensor_cores = TensorCores::default();
        }
        let layout =
            layout_feature(&module, target.environment().version().1).filter(|_| !is_kernel);
        let features = features_for_module(words, target, layout.is_none_or(|it| target.has(it)));
        // In doubt that is the stronger of two features, and a device may have only the weaker.
        let weaker = layout.map(|_| spvc_codegen::Feature::UniformBufferStandardLayout);
        target.keep_features(features.into_iter().chain(layout).chain(weaker));
        let kernels = is_kernel
            .then(|| reflection::of_module(words).ok())
            .flatten();
        let kernels = kernels.map(|it| it.entry_points).unwrap_or_default();
        target.room = room_for_kernels(&kernels, target.room.push_bytes, shared_bytes);
    }
}

/// What OpenCL kernels get of a device's room. Their exact needs are known only once they are retargeted,
/// so this goes by upper bounds.
fn room_for_kernels(kernels: &[EntryPoint], push_bytes: u32, shared_bytes: u32) -> Room {
    /// What one variable can lose to its alignment.
    const PADDING: u32 = 128;
    /// What an invocation takes to exchange a value with the rest of its workgroup.
    const EXCHANGE_BYTES: u32 = 16;
    let mut room = Room::USUAL;
    for kernel in kernels {
        let of_kind = |kind| kernel.parameters.iter().filter(move |it| it.kind == kind);
        let values = of_kind(ParameterKind::Value).map(|it| it.size);
        let end = values.fold(0_u32, |end, size| {
            let alignment = size.clamp(1, PADDING).next_power_of_two();
            end.div_ceil(alignment)
                .saturating_mul(alignment)
                .saturating_add(size)
        });
        if end > push_bytes.min(Room::USUAL.push_bytes) {
            room.push_bytes = push_bytes;
        }
        let locals = of_kind(ParameterKind::Shared).count() as u32;
        if locals > 0 {
            let invocations = kernel
                .workgroup_size
                .into_iter()
                .flatten()
                .fold(1, u32::saturating_mul);
            let taken = [
                kernel.shared_bytes,
                invocations.saturating_mul(EXCHANGE_BYTES),
                PADDING * (locals + 1),
            ];
            let left = taken.into_iter().fold(shared_bytes, u32::saturating_sub);
            room.local_argument_bytes = room.local_argument_bytes.min(left.max(PADDING * locals));
        }
    }
    room
}

impl Deref for Target {
    type Target = spvc_codegen::Target;

    fn deref(&self) -> &Self::Target {
        &self.resolved
    }
}
