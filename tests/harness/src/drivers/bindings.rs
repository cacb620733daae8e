//! Puts each argument of a launch where the reflection says that it goes, as a host program would.

use anyhow::{Context, Result, bail};
use spvc_drivers::{Binding, Resource};
use spvc_spirv::reflection::{Descriptor, EntryPoint, HiddenLength, Parameter, ParameterKind};

use crate::Launch;

/// A binding, and the name of its argument if the module can change that argument.
type NamedBinding = (Option<String>, Binding);

pub(super) struct Bindings<'a> {
    launch: &'a Launch,
    list: Vec<NamedBinding>,
}

impl<'a> Bindings<'a> {
    pub(super) fn of(launch: &'a Launch, entries: &[&EntryPoint]) -> Result<Vec<NamedBinding>> {
        let list = Vec::new();
        let mut bindings = Self { launch, list };
        for entry in entries {
            bindings.entry_point(entry)?;
        }
        Ok(bindings.list)
    }

    fn entry_point(&mut self, entry: &EntryPoint) -> Result<()> {
        let mut values = vec![0; entry.values.map_or(0, |block| block.size as usize)];
        for parameter in &entry.parameters {
            match (parameter.descriptor, parameter.argument) {
                (Some(descriptor), _) => self.descriptor(parameter, descriptor)?,
                (_, Some(number)) => self.kernel_argument(parameter, number)?,
                _ if parameter.kind == ParameterKind::Value && parameter.size == 0 => {}
                _ => self.value_in_block(parameter, &mut values)?,
            }
        }
        for hidden in &entry.hidden_arguments {
            self.hidden_length(entry, hidden)?;
        }
        if let Some(block) = entry.values {
            match block.binding {
                Some(number) => self.push_input(number, Resource::UniformBuffer, values),
                None => self.push_input(0, Resource::Value, values),
            }
        }
        Ok(())
    }

    /// Binds a resource, or an array of them, on Vulkan or OpenGL.
    fn descriptor(&mut self, parameter: &Parameter, descriptor: Descriptor) -> Result<()> {
        let elements = (0..).map(|index| format!("{}[{index}]", parameter.name));
        let is_given = |name: &String| self.launch.arguments.contains_key(name);
        let mut names: Vec<_> = elements.take_while(is_given).collect();
        if names.is_empty() {
            names.push(parameter.name.clone());
        }
        for (name, element) in names.into_iter().zip(0..) {
            let binding = Binding {
                set: descriptor.set,
                element,
                ..self.resource(parameter, &name, descriptor.binding)?
            };
            self.push_once(name, binding);
        }
        Ok(())
    }

    /// Binds an argument of an OpenCL kernel.
    fn kernel_argument(&mut self, parameter: &Parameter, number: u32) -> Result<()> {
        if parameter.kind == ParameterKind::Value {
            let given = &self.launch.argument(&parameter.name)?.bytes;
            self.push_input(number, Resource::Value, resized(given, parameter.size));
            return Ok(());
        }
        let binding = self.resource(parameter, &parameter.name, number)?;
        if let Resource::SampledImage(_, sampler) = binding.resource {
            self.push_input(number + 1, Resource::Sampler(sampler), Vec::new());
        }
        self.push_once(parameter.name.clone(), binding);
        Ok(())
    }

    /// Puts a by-value argument in the block that becomes push constants on Vulkan, or a uniform on OpenGL.
    fn value_in_block(&mut self, parameter: &Parameter, block: &mut [u8]) -> Result<()> {
        let argument = self.launch.argument(&parameter.name)?;
        let offset = parameter
            .offset
            .context("a by-value argument has no offset")?;
        if argument.by_address {
            let resource = Resource::Pointee {
                address_offset: offset,
            };
            let binding = Binding::new(0, resource, argument.bytes.clone());
            self.list.push((Some(parameter.name.clone()), binding));
        } else {
            let bytes = resized(&argument.bytes, parameter.size);
            block[offset as usize..][..bytes.len()].copy_from_slice(&bytes);
        }
        Ok(())
    }

    /// Passes the number of elements in a buffer, which an OpenCL kernel cannot find out for itself.
    fn hidden_length(&mut self, entry: &EntryPoint, hidden: &HiddenLength) -> Result<()> {
        let name = &hidden.length_of;
        let buffer = entry.parameters.iter().find(|it| it.name == *name);
        let layout = buffer.and_then(|it| Some((it.size, it.stride?)));
        let (header, stride) = layout.with_context(|| format!("`{name}` has no length"))?;
        let size = self.launch.argument(name)?.bytes.len() as u32;
        let length = (size - header).checked_div(stride).unwrap_or(0);
        self.push_input(hidden.argument, Resource::Value, crate::bytes(&[length]));
        Ok(())
    }

    fn resource(&self, parameter: &Parameter, name: &str, number: u32) -> Result<Binding> {
        let argument = self.launch.argument(name)?;
        let image = || (argument.image).with_context(|| format!("`{name}` needs an image"));
        let sampler = || (argument.sampler).with_context(|| format!("`{name}` needs a sampler"));
        let resource = match parameter.kind {
            ParameterKind::Buffer | ParameterKind::Block => Resource::StorageBuffer,
            ParameterKind::Uniform => Resource::UniformBuffer,
            ParameterKind::Image => Resource::Texture(image()?),
            ParameterKind::StorageImage => Resource::StorageImage(image()?),
            ParameterKind::Sampler => Resource::Sampler(sampler()?),
            ParameterKind::SampledImage => Resource::SampledImage(image()?, sampler()?),
            kind => bail!("the harness cannot bind a parameter of the kind {kind:?}"),
        };
        Ok(Binding::new(number, resource, argument.bytes.clone()))
    }

    /// Binds a resource unless it is bound already, as it is when two stages or variables share it.
    fn push_once(&mut self, name: String, binding: Binding) {
        let name = Some(name);
        if self.list.iter().all(|(bound, _)| *bound != name) {
            self.list.push((name, binding));
        }
    }

    /// Binds something that the module only reads.
    fn push_input(&mut self, number: u32, resource: Resource, bytes: Vec<u8>) {
        let binding = Binding::new(number, resource, bytes);
        self.list.push((None, binding));
    }
}

/// The bytes, cut or padded with zeros to `size`.
pub(super) fn resized(bytes: &[u8], size: u32) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes.resize(size as usize, 0);
    bytes
}
