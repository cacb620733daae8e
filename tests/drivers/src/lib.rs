//! Runs SPIR-V on real drivers. A [`Job`] says what to bind and run in an API's own terms, and a
//! [`Device`] runs it. Drivers are loaded at run time, so nothing here needs them to build.
#![allow(unsafe_code, reason = "every call into a driver is unsafe")]

mod cleanup;
mod job;
pub mod mpfr;
pub mod newest_validator;
mod opencl;
mod opengl;
pub mod precision;
mod process;
mod vulkan;

use std::{fmt, str::FromStr};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub use job::*;
pub use process::{DriverProcess, serve_if_asked};

/// An open driver.
pub trait Device {
    fn description(&self) -> &Description;
    fn run(&mut self, job: &Job) -> Result<Outcome>;
}

/// What a device says about itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    /// The newest environment that it runs, as the Khronos validator spells it.
    pub environment: String,
    /// The optional features that it really has, by their SPIR-V capability names.
    pub features: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Driver {
    Lavapipe,
    /// Mesa 26's, which has cooperative matrices.
    NewLavapipe,
    /// A true bare device: it has no 8-, 16- or 64-bit types.
    SwiftShader,
    Llvmpipe,
    Clover,
    Pocl,
    /// The first Vulkan device that is not a CPU.
    GpuVulkan,
    /// The first EGL device that is not a software renderer.
    GpuOpenGl,
    /// The first OpenCL GPU. It is given only source, since NVIDIA's takes no SPIR-V.
    GpuOpenCl,
}

impl Driver {
    /// The drivers that every test runs on. `tests/setup/drivers.sh` installs them, and the new lavapipe.
    pub const CPU: [Self; 5] = [
        Self::Lavapipe,
        Self::SwiftShader,
        Self::Llvmpipe,
        Self::Clover,
        Self::Pocl,
    ];
    pub const GPU: [Self; 3] = [Self::GpuVulkan, Self::GpuOpenGl, Self::GpuOpenCl];

    /// Loads the driver into this process. The OpenCL drivers and the new lavapipe are chosen by environment
    /// variables and cannot share a process, so they need a [`DriverProcess`].
    pub fn open(self) -> Result<Box<dyn Device>> {
        let device: Result<Box<dyn Device>> = match self {
            Self::Lavapipe | Self::NewLavapipe | Self::SwiftShader | Self::GpuVulkan => {
                vulkan::open(self)
            }
            Self::Llvmpipe | Self::GpuOpenGl => opengl::open(self),
            Self::Clover | Self::Pocl | Self::GpuOpenCl => opencl::open(self),
        };
        device.with_context(|| {
            format!("cannot open {self} (tests/setup/drivers.sh installs the CPU drivers)")
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Lavapipe => "lavapipe",
            Self::NewLavapipe => "new-lavapipe",
            Self::SwiftShader => "swiftshader",
            Self::Llvmpipe => "llvmpipe",
            Self::Clover => "clover",
            Self::Pocl => "pocl",
            Self::GpuVulkan => "gpu-vulkan",
            Self::GpuOpenGl => "gpu-opengl",
            Self::GpuOpenCl => "gpu-opencl",
        }
    }
}

impl fmt::Display for Driver {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Driver {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut drivers = Self::CPU
            .into_iter()
            .chain(Self::GPU)
            .chain([Self::NewLavapipe]);
        drivers
            .find(|driver| driver.name() == name)
            .with_context(|| format!("no driver is named `{name}`"))
    }
}

fn names_of_present<const N: usize>(features: [(&str, bool); N]) -> Vec<String> {
    let present = features.into_iter().filter(|&(_, present)| present);
    present.map(|(name, _)| name.to_owned()).collect()
}
