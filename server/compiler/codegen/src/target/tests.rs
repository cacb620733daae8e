use super::*;
use Capability::*;

fn target(environment: &str, features: &str) -> Result<Target, TargetError> {
    Target::new(environment, None, [features])
}

#[test]
fn spelling_and_order_do_not_matter() {
    assert_eq!(
        target("vulkan", "Int64,StorageBuffer8BitAccess"),
        target("vulkan1.2", "storage_buffer_8bit_access, INT64,"),
    );
    assert_eq!(target("opencl", "all,-Int8"), target("opencl", "-int8,ALL"));
}

#[test]
fn all_is_what_the_environment_allows() {
    let has = |environment, feature| target(environment, "all").unwrap().has(feature);
    assert!(has("vulkan1.0", Int64) && has("vulkan1.0", StorageBuffer8BitAccess));
    assert!(has("vulkan1.1", GroupNonUniform) && !has("vulkan1.0", GroupNonUniform));
    assert!(has("opencl2.0", GenericPointer) && !has("opencl1.2", GenericPointer));
    assert!(has("opencl", Vector16) && !has("vulkan", Vector16));
    assert!(!has("opencl", Shader) && !has("opengl", PhysicalStorageBufferAddresses));
}

#[test]
fn a_feature_comes_and_goes_with_what_it_needs() {
    assert!(target("vulkan", "Int64Atomics").unwrap().has(Int64));
    assert!(!target("vulkan", "all,-Int64").unwrap().has(Int64Atomics));
}

#[test]
fn opencl_without_int64_is_the_embedded_profile() {
    let embedded = target("opencl2.0", "-Int64").unwrap();
    assert_eq!(embedded.validator_environment(), "opencl2.0embedded");
}

#[test]
fn mistakes_are_named() {
    let message = |result: Result<Target, TargetError>| result.unwrap_err().to_string();
    assert!(message(target("metal", "")).starts_with("unknown target \"metal\""));
    assert!(message(target("vulkan", "Int65")).starts_with("unknown feature \"Int65\""));
    assert_eq!(
        message(target("vulkan", "vector16")),
        "vulkan1.2 with SPIR-V 1.5 does not allow the feature Vector16"
    );
    assert!(message(target("vulkan", "-Shader")).contains("cannot be removed"));
    assert_eq!(
        message(Target::new("opengl", Some("1.3"), [])),
        "opengl4.5 takes SPIR-V up to 1.0, not 1.3"
    );
}

#[test]
fn an_extension_comes_with_its_capability_and_takes_it_along() {
    let queries = Feature::Extension("SPV_KHR_ray_query");
    assert!(target("vulkan", "RayQueryKHR").unwrap().has(queries));
    let named = target("vulkan", "spv_khr_ray_query").unwrap();
    assert!(named.has(queries) && !named.has(RayQueryKHR));
    assert!(
        !target("vulkan", "all,-SPV_KHR_ray_query")
            .unwrap()
            .has(RayQueryKHR)
    );

    let one_left = target("vulkan", "all,-SPV_KHR_fragment_shader_barycentric").unwrap();
    assert!(one_left.has(FragmentBarycentricKHR));
    assert_eq!(
        one_left.extension_for(FragmentBarycentricKHR),
        Some("SPV_NV_fragment_shader_barycentric")
    );
}

#[test]
fn naming_what_the_version_guarantees_changes_nothing() {
    for bare in Environment::ALL.map(Target::bare) {
        let names = bare.features().map(Feature::name);
        assert_eq!(
            Target::new(bare.environment().name(), None, names),
            Ok(bare)
        );
    }
}

#[test]
fn a_guarantee_holds_only_with_what_it_builds_on() {
    assert!(!target("vulkan1.3", "").unwrap().has(DotProductInput4x8Bit));
    assert!(
        target("vulkan1.3", "Int8")
            .unwrap()
            .has(DotProductInput4x8Bit)
    );
    let old = Target::new("vulkan1.4", Some("1.0"), []).unwrap();
    assert!(old.has(Int8) && !old.has(GroupNonUniformRotateKHR));
}
