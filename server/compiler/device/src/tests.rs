use crate::{Device, Devices, built_in_devices, limits, registry};
use serde_json::{Value, json};
use spvc_codegen::{Capability, Environment, Feature, Target};
use std::sync::Arc;

fn profile(version: &str, block: Value) -> Value {
    let profile = json!({"api-version": version, "capabilities": ["device"]});
    json!({"capabilities": {"device": block}, "profiles": {"test": profile}})
}

fn read(file: &Value) -> Device {
    Device::read(file.to_string().as_bytes(), None).unwrap()
}

fn target_of(devices: impl IntoIterator<Item = Device>) -> Target {
    let devices = Devices(devices.into_iter().map(Arc::new).collect());
    devices.target(None, None, []).unwrap()
}

fn added(file: &Value) -> Vec<&'static str> {
    let target = target_of([read(file)]);
    let bare = Target::bare(target.environment());
    target
        .features()
        .filter(|it| !bare.has(*it))
        .map(Feature::name)
        .collect()
}

#[test]
fn the_tables_can_be_searched() {
    assert!(limits::names().is_sorted());
    assert!(registry::FEATURES.is_sorted_by_key(|it| it.name));
    assert!(registry::EXTENSIONS.is_sorted_by_key(|it| it.0));
    assert!(registry::FLAGS.is_sorted_by_key(|it| it.0));
    for device in built_in_devices() {
        assert!(device.limits().all(|it| it.1 > 0), "{}", device.name());
    }
}

#[test]
fn a_description_that_says_nothing_has_what_its_version_requires() {
    for (minor, environment) in Environment::ALL.into_iter().take(5).enumerate() {
        let device = read(&profile(&format!("1.{minor}.0"), json!({})));
        // The bare target is also for hosts that state no device, and those may have no subgroups.
        let basic = (minor > 0).then_some("GroupNonUniform");
        let expected = Target::new(environment.name(), None, basic).unwrap();
        assert!(
            target_of([device]).features().eq(expected.features()),
            "{environment}"
        );
    }
}

#[test]
fn a_feature_counts_in_any_of_its_structs() {
    for structure in [
        "VkPhysicalDeviceVulkan12Features",
        "VkPhysicalDeviceShaderFloat16Int8Features",
        "VkPhysicalDeviceFloat16Int8FeaturesKHR",
    ] {
        let features =
            json!({"features": {structure: {"shaderInt8": true, "shaderFloat16": false}}});
        assert_eq!(
            added(&profile("1.2.0", features)),
            ["Int8", "GroupNonUniform"]
        );
    }
    let vendors = json!({"features": {"VkPhysicalDeviceCooperativeMatrixFeaturesNV": {"cooperativeMatrix": true}}});
    assert!(!target_of([read(&profile("1.3.0", vendors))]).has(Capability::CooperativeMatrixKHR));
}

#[test]
fn an_extension_brings_what_it_requires_and_a_stated_lack_stands() {
    let extensions = json!({"extensions": {"VK_KHR_8bit_storage": 1}});
    let expected = [
        "GroupNonUniform",
        "StorageBuffer8BitAccess",
        "SPV_KHR_8bit_storage",
    ];
    assert_eq!(added(&profile("1.1.0", extensions)), expected);
    let lacking =
        json!({"features": {"VkPhysicalDeviceVulkan12Features": {"bufferDeviceAddress": false}}});
    assert!(
        !target_of([read(&profile("1.3.0", lacking))])
            .has(Capability::PhysicalStorageBufferAddresses)
    );
}

#[test]
fn subgroups_are_read_as_each_tool_writes_them() {
    let names = [
        "VK_SUBGROUP_FEATURE_BASIC_BIT",
        "VK_SUBGROUP_FEATURE_BALLOT_BIT",
    ];
    let stages = ["VK_SHADER_STAGE_COMPUTE_BIT", "VK_SHADER_STAGE_ALL"];
    for properties in [
        json!({"VkPhysicalDeviceSubgroupProperties": {"supportedOperations": names, "supportedStages": stages, "subgroupSize": 16}}),
        json!({"VkPhysicalDeviceVulkan11Properties": {"subgroupSupportedOperations": 9, "subgroupSize": "16"}}),
    ] {
        let file = profile("1.1.0", json!({"properties": properties}));
        assert_eq!(added(&file), ["GroupNonUniform", "GroupNonUniformBallot"]);
        assert!(!read(&file).has_flag("subgroupSupportedStages", "VK_SHADER_STAGE_VERTEX_BIT"));
        assert_eq!(read(&file).subgroup_sizes(), Some((16, 16)));
    }
}

#[test]
fn a_profile_has_its_parents_and_what_all_its_alternatives_have() {
    let block = |features: Value, shared: u32| {
        let limits = json!({"limits": {"maxComputeSharedMemorySize": shared}});
        json!({"features": {"VkPhysicalDeviceFeatures": features}, "properties": {"VkPhysicalDeviceProperties": limits}})
    };
    let file = json!({
        "capabilities": {
            "a": block(json!({"shaderInt64": true, "shaderFloat64": true}), 40000),
            "b": block(json!({"shaderInt64": true}), 30000),
            "base": block(json!({"geometryShader": true, "shaderInt64": false}), 20000),
        },
        "profiles": {
            "child": {"api-version": "1.1.0", "capabilities": [["a", "b"]], "profiles": ["parent"]},
            "parent": {"api-version": "1.1.0", "capabilities": ["base"], "profiles": ["child", "VP_ANDROID_baseline_2022"]},
        },
    });
    let device = Device::read(file.to_string().as_bytes(), Some("child")).unwrap();
    assert_eq!(device.limit("maxComputeSharedMemorySize"), 30000);
    let target = target_of([device]);
    let has = [
        Capability::Int64,
        Capability::Geometry,
        Capability::Int16,
        Capability::Float64,
    ];
    assert_eq!(has.map(|it| target.has(it)), [true, true, true, false]);
}

#[test]
fn several_devices_have_what_each_has_in_its_own_way() {
    let new = json!({"features": {"VkPhysicalDeviceVulkan12Features": {"storageBuffer8BitAccess": true, "shaderInt8": true}}});
    let old = json!({"extensions": {"VK_KHR_8bit_storage": 1}});
    let target = target_of([read(&profile("1.3.0", new)), read(&profile("1.1.0", old))]);
    assert_eq!(target.environment().name(), "vulkan1.1");
    assert!(target.has(Capability::StorageBuffer8BitAccess) && !target.has(Capability::Int8));
}

#[test]
fn of_two_values_of_a_property_the_weaker_counts() {
    let properties = json!({"properties": {
        "VkPhysicalDeviceFloatControlsPropertiesKHR": {"shaderDenormPreserveFloat32": true},
        "VkPhysicalDeviceVulkan12Properties": {"shaderDenormPreserveFloat32": false},
    }});
    assert_eq!(added(&profile("1.2.0", properties)), ["GroupNonUniform"]);
}

#[test]
fn a_file_is_read_as_people_save_it() {
    let file = profile(
        "1.2.0",
        json!({"features": {"VkPhysicalDeviceFeatures": {"shaderInt64": true}}}),
    );
    let text = format!("\u{feff}{file:#}")
        .replace('\n', "\r\n")
        .replace("test", "tést");
    let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &wide] {
        let device = Device::read(bytes, None).unwrap();
        assert!(device.name() == "tést" && device.has_feature("shaderInt64"));
    }
}

#[test]
fn what_is_not_one_device_is_refused_with_the_reason() {
    let one = json!({"api-version": "1.1.0"});
    let limits = |it: Value| json!({"properties": {"VkPhysicalDeviceProperties": {"limits": it}}});
    let contrary = json!({"features": {"A": {"shaderInt8": true}, "B": {"shaderInt8": false}}});
    for (file, reason) in [
        (json!([1]), "not a Vulkan profile in JSON"),
        (json!({"name": "a package"}), "it has no `profiles`"),
        (
            json!({"VkPhysicalDeviceProperties": {}}),
            "older than 1.3.204",
        ),
        (
            json!({"profiles": {"a": one, "b": one}}),
            r#"several profiles: ["a", "b"]"#,
        ),
        (
            json!({"profiles": {"a": {"api-version": "1.1", "profiles": ["b"]}}}),
            r#"inherits from "b""#,
        ),
        (
            json!({"profiles": {"a": {"api-version": "1.1", "capabilities": ["c"]}}}),
            r#"have no "c""#,
        ),
        (
            json!({"profiles": {"a": {}}}),
            "missing field `api-version` at line 1",
        ),
        (profile("2.0", json!({})), r#""2.0" is not a version"#),
        (
            profile("1.2.0", contrary),
            "A and B disagree about shaderInt8",
        ),
        (
            profile("1.2.0", limits(json!({"maxPushConstantsSize": -1}))),
            "maxPushConstantsSize cannot be -1",
        ),
        (
            profile("1.2.0", limits(json!({"maxComputeWorkGroupSize": 64}))),
            "not a list of three",
        ),
    ] {
        let error = Device::read(file.to_string().as_bytes(), None)
            .unwrap_err()
            .to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn shapes_are_listed_or_follow_from_the_driver() {
    let shapes = |driver: &str, listed: Option<Value>| {
        let mut block = json!({
            "extensions": {"VK_KHR_cooperative_matrix": 2},
            "features": {"VkPhysicalDeviceCooperativeMatrixFeaturesKHR": {"cooperativeMatrix": true}},
            "properties": {
                "VkPhysicalDeviceVulkan12Properties": {"driverID": driver},
                "VkPhysicalDeviceVulkan13Properties": {"minSubgroupSize": 32, "maxSubgroupSize": 64},
            },
        });
        if let Some(listed) = listed {
            block["cooperativeMatrixProperties"] = listed;
        }
        Vec::from_iter(
            target_of([read(&profile("1.3.0", block))])
                .tensor_cores
                .names(),
        )
    };
    let product = |scope: &str| {
        json!({
            "MSize": 8, "NSize": 16, "KSize": 32, "scope": scope,
            "AType": "VK_COMPONENT_TYPE_SINT8_KHR", "BType": "VK_COMPONENT_TYPE_UINT8_KHR",
            "CType": "VK_COMPONENT_TYPE_SINT32_KHR", "ResultType": "VK_COMPONENT_TYPE_SINT32_KHR",
        })
    };
    let listed = json!([
        product("VK_SCOPE_SUBGROUP_KHR"),
        product("VK_SCOPE_WORKGROUP_KHR")
    ]);
    assert_eq!(
        shapes("VK_DRIVER_ID_MESA_LLVMPIPE", Some(listed)),
        ["MatrixShape:8x16x32:i8:u8:i32", "SubgroupSize:32-64"]
    );
    assert!(
        shapes("VK_DRIVER_ID_MESA_LLVMPIPE", None).contains(&"MatrixShape:8x8x8:f16:f32".into())
    );
    assert_eq!(
        shapes("VK_DRIVER_ID_MESA_RADV", None),
        ["SubgroupSize:32-64"]
    );
}
