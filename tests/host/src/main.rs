//! Loads pipelines on the first Vulkan device, with Khronos's validation layers on.
//!
//! `spvc-host VK_XML FILE...` takes replies of `POST /v1/pipeline`. For each it makes an instance and a
//! device that have only what the layout names, and then the layouts and the pipelines. It prints each
//! error and warning of the layers, and fails if there is one. It knows nothing of SPIR-V.
#![allow(unsafe_code, reason = "every call into a driver is unsafe")]

mod device;
mod graphics;
mod pipeline;
mod registry;

use std::{env, fs, process::ExitCode};

use anyhow::{Context, Result};
use spvc_proto::v1::CompilePipelineResponse;

use crate::{device::Device, registry::Registry};

fn main() -> Result<ExitCode> {
    let mut arguments = env::args().skip(1);
    let text = fs::read_to_string(
        arguments
            .next()
            .context("usage: spvc-host VK_XML FILE...")?,
    )?;
    let registry = Registry::read(&text)?;
    // SAFETY: the library is Vulkan's loader.
    let library = unsafe { ash::Entry::load()? };
    let mut status = ExitCode::SUCCESS;
    for file in arguments {
        let response: CompilePipelineResponse = serde_json::from_slice(&fs::read(&file)?)?;
        let layout = response
            .layout
            .as_ref()
            .context("the reply has no layout")?;
        let setup = layout
            .vulkan
            .as_ref()
            .context("the reply is not for Vulkan")?;
        let loaded = Device::open(&library, setup, &registry)
            .and_then(|device| pipeline::load(&device.raw, layout, &response.stages, &registry));
        let failure = loaded.err().map(|error| format!("{error:#}"));
        for message in device::take_messages().into_iter().chain(failure) {
            println!("{file}: {message}");
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
