//! Runs a kernel whose arguments are given by position, since a module from another compiler may have
//! no names.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use spvc_client::proto;
use spvc_drivers::{Driver, Job};
use spvc_harness::Launch;
use spvc_spirv::reflection::{
    Descriptor, EntryPoint, HiddenLength, Parameter, ParameterKind, Reflection,
    SpecializationConstant, ValueBlock,
};

use crate::Module;

#[derive(Clone, Default)]
pub struct PositionalLaunch {
    /// If empty, the module's first entry point.
    pub entry: String,
    pub groups: [u32; 3],
    /// The workgroup size, for a kernel that leaves it to the host.
    pub workgroup: [u32; 3],
    /// In order of binding, or of argument on OpenCL. There may be more than the kernel uses.
    pub buffers: Vec<Vec<u8>>,
    /// The by-value arguments, in order. Each is cut or padded to its size, and a missing one is zero.
    pub values: Vec<Vec<u8>>,
    /// The ids and values of specialization constants. Those that the module lacks are ignored.
    pub specialization: Vec<(u32, u32)>,
}

impl PositionalLaunch {
    /// Runs the kernel, and gives what each of its buffers holds afterwards.
    pub fn run(&self, module: &Module, driver: Driver) -> Result<Vec<Vec<u8>>> {
        let (launch, reflection) = self.by_name(module)?;
        let mut contents = launch.run(&module.words, &reflection, driver)?;
        let buffers = (0..).map_while(|index| contents.remove(&buffer_name(index)));
        Ok(buffers.collect())
    }

    pub fn job(&self, module: &Module) -> Result<Job> {
        let (launch, reflection) = self.by_name(module)?;
        launch.job(&module.words, &reflection)
    }

    /// Names each parameter after its position, in both a launch and a reflection for the harness.
    fn by_name(&self, module: &Module) -> Result<(Launch, Reflection)> {
        let mut entries = module.reflection.entry_points.iter();
        let entry = entries.find(|it| self.entry.is_empty() || it.name == self.entry);
        let entry = entry.context("no such entry point")?;

        let mut arguments = BTreeMap::new();
        let names = self.add_parameters(entry, &mut arguments)?;
        let (workgroup, mut constants) = self.workgroup_and_constants(entry);
        let declared = &module.reflection.specialization_constants;
        constants.retain(|id, _| declared.iter().any(|it| it.id == *id));
        let constants = constants.into_iter().map(|(id, value)| {
            let name = format!("constant {id}");
            arguments.insert(name.clone(), value.to_le_bytes().into());
            SpecializationConstant {
                name,
                type_name: "u32".into(),
                id,
                size: 4,
                default: 0,
            }
        });
        let reflection = Reflection {
            entry_points: vec![entry_point(entry, &names, workgroup)?],
            specialization_constants: constants.collect(),
            ..Reflection::default()
        };
        let arguments = arguments.iter().map(|(name, it)| (&**name, it.clone()));
        Ok((Launch::new(self.groups, arguments), reflection))
    }

    /// Adds the bytes for each parameter to `arguments`, and returns the parameters' new names.
    fn add_parameters(
        &self,
        entry: &proto::EntryPoint,
        arguments: &mut BTreeMap<String, Vec<u8>>,
    ) -> Result<Vec<String>> {
        let mut slots: Vec<_> = entry.parameters.iter().filter_map(buffer_slot).collect();
        slots.sort();
        // Several variables may share one binding.
        slots.dedup();
        let count = slots.len();
        ensure!(count <= self.buffers.len(), "it has {count} buffers");

        let (mut names, mut values) = (Vec::new(), self.values.iter());
        for (position, parameter) in entry.parameters.iter().enumerate() {
            let (name, bytes) = match buffer_slot(parameter) {
                Some(slot) => {
                    let index = slots.partition_point(|it| *it < slot);
                    let mut bytes = self.buffers[index].clone();
                    bytes.resize(bytes.len().next_multiple_of(4), 0);
                    (buffer_name(index), bytes)
                }
                None => {
                    let bytes = values.next().cloned().unwrap_or_default();
                    (format!("value {position}"), bytes)
                }
            };
            arguments.insert(name.clone(), bytes);
            names.push(name);
        }
        Ok(names)
    }

    /// The workgroup size, and the specialization constants, including those that set that size.
    fn workgroup_and_constants(&self, entry: &proto::EntryPoint) -> ([u32; 3], BTreeMap<u32, u32>) {
        let mut workgroup = self.workgroup;
        let mut constants = BTreeMap::from_iter(self.specialization.iter().copied());
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let id = entry.workgroup_size_ids.get(name);
            match (id, entry.workgroup_size.get(axis)) {
                (Some(id), _) if workgroup[axis] > 0 => _ = constants.insert(*id, workgroup[axis]),
                (_, Some(size)) => workgroup[axis] = *size,
                _ => {}
            }
        }
        (workgroup, constants)
    }
}

fn buffer_name(index: usize) -> String {
    format!("buffer {index}")
}

/// A buffer's set and binding, or on OpenCL its argument. `None` for a by-value argument.
fn buffer_slot(parameter: &proto::Parameter) -> Option<(u32, u32)> {
    (parameter.kind != "value").then(|| match parameter.descriptor {
        Some(at) => (at.set, at.binding),
        None => (0, parameter.argument.unwrap_or(0)),
    })
}

/// The parts of a reply's entry point that binding needs, with the parameters renamed to `names`.
fn entry_point(
    entry: &proto::EntryPoint,
    names: &[String],
    workgroup: [u32; 3],
) -> Result<EntryPoint> {
    let named = || entry.parameters.iter().zip(names);
    let hidden_length = |hidden: &proto::HiddenLength| {
        let buffer = named().find(|(it, _)| it.name == hidden.length_of);
        Ok(HiddenLength {
            argument: hidden.argument,
            length_of: buffer.context("a length of no buffer")?.1.clone(),
        })
    };
    let hidden_arguments = entry.hidden_arguments.iter().map(hidden_length);
    Ok(EntryPoint {
        name: entry.name.clone(),
        workgroup_size: Some(workgroup),
        parameters: named().map(|(it, name)| parameter(it, name)).collect(),
        values: entry.values.map(|it| ValueBlock {
            size: it.size,
            binding: it.binding,
        }),
        hidden_arguments: hidden_arguments.collect::<Result<_>>()?,
        ..EntryPoint::default()
    })
}

fn parameter(parameter: &proto::Parameter, name: &str) -> Parameter {
    Parameter {
        name: name.into(),
        kind: match &*parameter.kind {
            "value" => ParameterKind::Value,
            "uniform" => ParameterKind::Uniform,
            _ => ParameterKind::Buffer,
        },
        descriptor: parameter.descriptor.map(|it| Descriptor {
            set: it.set,
            binding: it.binding,
            count: it.count,
        }),
        argument: parameter.argument,
        offset: parameter.offset,
        size: parameter.size,
        stride: parameter.stride,
        ..Parameter::default()
    }
}
