//! The targets agree with Vulkan's registry, `vk.xml`.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use roxmltree::{Document, Node};
use spvc_codegen::{Capability, Feature, Target};
use spvc_harness::tool;

/// The features that are neither capabilities nor extensions. They have Vulkan's names.
const NAMED_AS_IN_VULKAN: [&str; 3] = [
    "scalarBlockLayout",
    "uniformBufferStandardLayout",
    "shaderZeroInitializeWorkgroupMemory",
];

fn registry() -> String {
    fs::read_to_string(tool("vulkan-headers/share/vulkan/registry/vk.xml")).unwrap()
}

fn children<'a>(node: Node<'a, 'a>, tag: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |it| it.has_tag_name(tag))
}

/// Each capability and extension of SPIR-V that Vulkan has, with the ways to enable it.
fn enablers<'a>(root: Node<'a, 'a>) -> BTreeMap<&'a str, Vec<Node<'a, 'a>>> {
    let lists = children(root, "spirvcapabilities").chain(children(root, "spirvextensions"));
    let entries = lists.flat_map(|list| list.children().filter(Node::is_element));
    entries
        .map(|it| {
            (
                it.attribute("name").unwrap(),
                children(it, "enable").collect(),
            )
        })
        .collect()
}

/// The versions up to this one, and the features that they require of every device.
fn required<'a>(root: Node<'a, 'a>, minor: u8) -> BTreeSet<&'a str> {
    let number = format!("1.{minor}");
    let versions = children(root, "feature").filter(|it| {
        it.attribute("api")
            .unwrap()
            .split(',')
            .any(|api| api == "vulkan")
            && it.attribute("number").unwrap() <= &*number
    });
    let mut names = BTreeSet::new();
    for version in versions {
        let always = children(version, "require").filter(|it| !it.has_attribute("depends"));
        let features = always.flat_map(|it| children(it, "feature"));
        names.extend(
            features
                .chain([version])
                .map(|it| it.attribute("name").unwrap()),
        );
    }
    names
}

#[test]
fn a_bare_device_has_what_its_version_requires_and_no_more() {
    let text = registry();
    let document = Document::parse(&text).unwrap();
    let (root, named) = (document.root_element(), |name| {
        Feature::named(name).unwrap()
    });
    for minor in 0..=4 {
        let required = required(root, minor);
        let is_required = |enable: &Node| {
            let name = enable.attribute("version").or(enable.attribute("feature"));
            name.is_some_and(|name| required.contains(name))
        };
        let enabled = enablers(root)
            .into_iter()
            .filter(|it| it.1.iter().any(is_required));
        let others = NAMED_AS_IN_VULKAN
            .into_iter()
            .filter(|it| required.contains(it));
        let mut expected: BTreeSet<_> = enabled.map(|it| it.0).chain(others).map(named).collect();
        // The first needs `Int8`. The second is a property, and comes with the rotations of 1.4.
        if !expected.contains(&Capability::Int8.into()) {
            expected.remove(&Capability::DotProductInput4x8Bit.into());
        }
        if expected.contains(&Capability::GroupNonUniformRotateKHR.into()) {
            expected.insert(Capability::GroupNonUniform.into());
        }
        let bare = Target::new(&format!("vulkan1.{minor}"), None, []).unwrap();
        assert_eq!(
            bare.features().collect::<BTreeSet<_>>(),
            expected,
            "1.{minor}"
        );
    }
}

#[test]
fn all_that_a_device_may_have_can_be_named() {
    let text = registry();
    let document = Document::parse(&text).unwrap();
    let names: Vec<_> = enablers(document.root_element()).into_keys().collect();
    let is_refused = |name: &&&str| Target::new("vulkan1.4", None, [**name]).is_err();
    let refused: Vec<_> = names.iter().filter(is_refused).collect();
    // SPIR-V's own grammar does not have this one.
    assert_eq!(refused, [&"ClusterCullingShadingHUAWEI"]);
    assert!(names.len() > 250);
}
