//! What a shader declares to the host and to its neighbouring stages.

use super::decorations::Decorations;
use super::layouts::{LayoutId, Layouts};
use rspirv::spirv::StorageClass;
use spvc_ir::{FunctionId, Site, Type, TypeId, Types};
pub use spvc_spirv::reflection::BindingKind;

/// Holds only the variables that some entry point accesses or declares.
#[derive(Debug, Default)]
pub struct ShaderInterface {
    /// Describes the module's globals, in the same order.
    pub variables: Vec<Variable>,
    /// Describes each `Imported::Resource`.
    pub resources: Vec<Resource>,
    pub layouts: Layouts,
    /// In the order of the module's entry points.
    pub entry_points: Vec<EntryInterface>,
    /// Whether the module uses something that only OpenGL has. Its bindings then count as OpenGL's do.
    pub is_for_opengl: bool,
}

/// What the module says about one `OpVariable`.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// The result id. It breaks ties in orders, and names a variable that has no name.
    pub id: u32,
    /// The debug name, which may be empty.
    pub name: String,
    pub site: Site,
    /// For an array of resources, the layout of one of them.
    pub layout: LayoutId,
    pub decorations: Decorations,
}

/// A variable that takes no binding: private or shared memory, an input, an output, the push
/// constants or one of OpenGL's loose uniforms.
#[derive(Clone, Debug)]
pub struct Variable {
    pub declaration: Declaration,
    pub class: StorageClass,
    /// The type that the shader computes with. A pass may give the global another.
    pub value_type: TypeId,
}

/// A block, an image or a sampler, or an array of them.
#[derive(Clone, Debug)]
pub struct Resource {
    pub declaration: Declaration,
    pub slot: Slot,
    pub ty: TypeId,
}

/// Where Vulkan binds a resource. Variables with the same slot are the same memory or handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
    pub kind: BindingKind,
}

/// One entry point's part of the interface. The numbers index `variables` or `resources`.
#[derive(Clone, Debug, Default)]
pub struct EntryInterface {
    /// The variables that its functions access.
    pub accessed: Vec<u32>,
    /// The variables that the host or another stage sees even if they are not accessed.
    pub declared: Vec<u32>,
    /// The resources that it has, accessed or not.
    pub resources: Vec<u32>,
    /// A function that must run first, to store the initial values that a global cannot hold.
    pub initializer: Option<FunctionId>,
}

impl ShaderInterface {
    /// The variables that some entry point accesses or declares, in order.
    pub fn used_variables(&self) -> Vec<usize> {
        let mut is_used = vec![false; self.variables.len()];
        for index in self.entry_points.iter().flat_map(|it| it.variables()) {
            is_used[index] = true;
        }
        (0..is_used.len()).filter(|it| is_used[*it]).collect()
    }
}

impl EntryInterface {
    /// The variables that it accesses or declares. One may come twice.
    pub fn variables(&self) -> impl Iterator<Item = usize> {
        let all = self.declared.iter().chain(&self.accessed);
        all.map(|it| *it as usize)
    }
}

impl Resource {
    /// How many resources it stands for. An array whose length the host chooses counts as one.
    pub fn count(&self, types: &Types) -> u32 {
        match types[self.ty] {
            Type::Descriptors { length, .. } => length.unwrap_or(1),
            _ => 1,
        }
    }
}
