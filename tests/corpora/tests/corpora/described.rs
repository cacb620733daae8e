//! Devices that are named or described: their limits, their keys, and that what is accepted loads.

mod commands;
mod keys;
mod limits;
mod loading;
mod needs;

use std::{fs, process::Command};

use serde_json::{Value, json};
use spvc_client::proto::{CompileRequest, Device};
use spvc_drivers::Driver;
use spvc_harness::{Run, tool};

pub(crate) use loading::assert_loads;

/// The text of a profile, which is as large as a small real one. `features` and `properties` may be of any
/// struct.
pub(crate) fn description(minor: u8, features: &[&str], properties: Value) -> String {
    let features: serde_json::Map<_, _> = features
        .iter()
        .map(|it| (it.to_string(), true.into()))
        .collect();
    let block = json!({
        "features": {"VkPhysicalDeviceFeatures": features},
        "properties": {"VkPhysicalDeviceProperties": {"limits": properties}},
        "formats": {"VK_FORMAT_R8_UNORM": {"padding": " ".repeat(20_000)}},
    });
    let profile = json!({"api-version": format!("1.{minor}.0"), "capabilities": ["device"]});
    json!({"capabilities": {"device": block}, "profiles": {"phone": profile}}).to_string()
}

pub(crate) fn device(minor: u8, features: &[&str], properties: Value) -> Device {
    Device {
        name: "phone.json".into(),
        description: description(minor, features, properties).into(),
        ..Device::default()
    }
}

/// A request for a device. `kind` is a stage of GLSL, or a language.
pub(crate) fn job(kind: &str, source: &str, device: &Device) -> CompileRequest {
    let request = match kind {
        "opencl" => crate::fixture::request(kind, source),
        _ => crate::devices::job(kind, source, ""),
    };
    CompileRequest {
        devices: vec![device.clone()],
        ..request
    }
}

/// A program that sees only this driver, and can have Khronos's validation layers.
fn with_driver(program: impl AsRef<std::ffi::OsStr>, driver: Driver) -> Command {
    let mut command = Command::new(program);
    let manifest = match driver {
        Driver::SwiftShader => "/usr/lib/chromium/vk_swiftshader_icd.json",
        _ => "/usr/share/vulkan/icd.d/lvp_icd.x86_64.json",
    };
    command.env("VK_DRIVER_FILES", manifest);
    command.env(
        "VK_LAYER_PATH",
        tool("vulkan-layers/share/vulkan/explicit_layer.d"),
    );
    command.env("LD_LIBRARY_PATH", tool("vulkan-layers/lib"));
    command
}

/// What `vulkaninfo --json` says of a driver.
pub(crate) fn real_device(driver: Driver) -> Device {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut command = with_driver(tool("vulkan-layers/bin/vulkaninfo"), driver);
    Run::of(command.args(["--json", "-o"]).arg(file.path())).ok();
    Device {
        name: format!("{driver}.json"),
        description: fs::read(file).unwrap().into(),
        ..Device::default()
    }
}
