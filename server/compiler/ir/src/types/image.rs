//! An image type's attributes.

use super::TypeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub dimension: Dimension,
    /// What one channel of a texel is read as.
    pub channel: TypeId,
    pub usage: Usage,
    pub format: Format,
    /// `None` if it is not stated.
    pub depth: Option<bool>,
    pub arrayed: bool,
    pub multisampled: bool,
    /// `None` if it is not stated.
    pub access: Option<Access>,
}

impl Image {
    /// Whether it has levels of detail.
    pub fn has_levels(&self) -> bool {
        self.usage == Usage::Sampled
            && !self.multisampled
            && !matches!(self.dimension, Dimension::Rect | Dimension::Buffer)
    }

    /// How many numbers name a texel or a point to sample, the layer included.
    pub fn coordinates(&self, sampling: bool) -> u16 {
        match self.dimension {
            // A texel's face and layer share one coordinate.
            Dimension::Cube if !sampling => 3,
            Dimension::Cube => 3 + u16::from(self.arrayed),
            _ => self.extents(),
        }
    }

    /// How many numbers give the image's size, the count of layers included.
    pub fn extents(&self) -> u16 {
        let spatial = match self.dimension {
            Dimension::One | Dimension::Buffer => 1,
            Dimension::Two | Dimension::Cube | Dimension::Rect | Dimension::Subpass => 2,
            Dimension::Three => 3,
        };
        spatial + u16::from(self.arrayed)
    }
}

named_enum! {
    /// In the order of SPIR-V's numbers.
    pub enum Dimension {
        One = "1d",
        Two = "2d",
        Three = "3d",
        Cube = "cube",
        Rect = "rect",
        Buffer = "buffer",
        Subpass = "subpass",
    }
}

named_enum! {
    /// In the order of SPIR-V's numbers.
    pub enum Usage {
        Unknown = "unknown",
        Sampled = "sampled",
        Storage = "storage",
    }
}

named_enum! {
    /// In the order of SPIR-V's numbers.
    pub enum Access {
        Read = "read",
        Write = "write",
        ReadWrite = "read_write",
    }
}

named_enum! {
    /// In the order of SPIR-V's numbers.
    pub enum Format {
        Unknown = "unknown",
        Rgba32f = "rgba32f",
        Rgba16f = "rgba16f",
        R32f = "r32f",
        Rgba8 = "rgba8",
        Rgba8Snorm = "rgba8snorm",
        Rg32f = "rg32f",
        Rg16f = "rg16f",
        R11fG11fB10f = "r11fg11fb10f",
        R16f = "r16f",
        Rgba16 = "rgba16",
        Rgb10A2 = "rgb10a2",
        Rg16 = "rg16",
        Rg8 = "rg8",
        R16 = "r16",
        R8 = "r8",
        Rgba16Snorm = "rgba16snorm",
        Rg16Snorm = "rg16snorm",
        Rg8Snorm = "rg8snorm",
        R16Snorm = "r16snorm",
        R8Snorm = "r8snorm",
        Rgba32i = "rgba32i",
        Rgba16i = "rgba16i",
        Rgba8i = "rgba8i",
        R32i = "r32i",
        Rg32i = "rg32i",
        Rg16i = "rg16i",
        Rg8i = "rg8i",
        R16i = "r16i",
        R8i = "r8i",
        Rgba32ui = "rgba32ui",
        Rgba16ui = "rgba16ui",
        Rgba8ui = "rgba8ui",
        R32ui = "r32ui",
        Rgb10a2ui = "rgb10a2ui",
        Rg32ui = "rg32ui",
        Rg16ui = "rg16ui",
        Rg8ui = "rg8ui",
        R16ui = "r16ui",
        R8ui = "r8ui",
        R64ui = "r64ui",
        R64i = "r64i",
    }
}
