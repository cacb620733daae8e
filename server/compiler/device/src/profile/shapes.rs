//! The shapes of a device's cooperative matrices. The Profiles schema has no place for them, so a
//! description lists them under a key of its own, or they follow from its driver.

use serde::Deserialize;
use spvc_codegen::{MatrixElement, MatrixShape};
use std::collections::BTreeSet;

/// What every device of these drivers has, if it has the extension.
#[rustfmt::skip]
const OF_DRIVERS: [(&str, &[&str]); 2] = [
    ("VK_DRIVER_ID_NVIDIA_PROPRIETARY", &[
        "16x16x16:f16:f16", "16x8x16:f16:f16", "16x8x8:f16:f16",
        "16x16x16:f16:f32", "16x8x16:f16:f32", "16x8x8:f16:f32",
        "16x16x32:i8:i32", "16x8x32:i8:i32", "16x16x32:u8:u32", "16x8x32:u8:u32",
    ]),
    ("VK_DRIVER_ID_MESA_LLVMPIPE", &["8x8x8:f16:f16", "8x8x8:f16:f32", "8x8x8:i8:i32", "8x8x8:u8:u32"]),
];

/// One `VkCooperativeMatrixPropertiesKHR`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Listed {
    m_size: u16,
    n_size: u16,
    k_size: u16,
    a_type: String,
    b_type: String,
    c_type: String,
    result_type: String,
    #[serde(default, rename = "saturatingAccumulation")]
    saturates: bool,
    #[serde(rename = "scope")]
    scope: String,
}

pub(super) fn of_driver(id: &str) -> Option<BTreeSet<MatrixShape>> {
    let (_, shapes) = OF_DRIVERS.iter().find(|it| it.0 == id)?;
    shapes.iter().map(|it| it.parse().ok()).collect()
}

impl Listed {
    /// `None` for a product that spvc does not emit.
    pub(super) fn shape(&self) -> Option<MatrixShape> {
        let size = [self.m_size, self.n_size, self.k_size];
        let is_plain = self.scope == "VK_SCOPE_SUBGROUP_KHR"
            && !self.saturates
            && self.c_type == self.result_type;
        (is_plain
            && size
                .iter()
                .all(|it| (1..=MatrixShape::LONGEST).contains(it)))
        .then_some(())?;
        let [a, b, c] = [&self.a_type, &self.b_type, &self.c_type].map(|it| element(it));
        Some(MatrixShape {
            size,
            elements: [a?, b?, c?],
        })
    }
}

fn element(name: &str) -> Option<MatrixElement> {
    let name = name
        .strip_prefix("VK_COMPONENT_TYPE_")?
        .strip_suffix("_KHR")?;
    let kinds = [("FLOAT", 'f'), ("SINT", 'i'), ("UINT", 'u')];
    kinds
        .iter()
        .find_map(|(kind, letter)| format!("{letter}{}", name.strip_prefix(kind)?).parse().ok())
}
