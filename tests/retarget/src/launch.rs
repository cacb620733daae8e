//! Binds a kernel by its reflection alone, as a host on any of the three APIs would.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use spvc_client::proto::EntryPoint;
use spvc_drivers::{Binding, Device, Job, Outcome, Resource, Stage, Work};

use crate::Module;

#[derive(Clone, Default)]
pub struct Launch {
    /// The only one, if empty.
    pub entry: String,
    pub groups: [u32; 3],
    /// For a kernel that leaves it to the host.
    pub workgroup: [u32; 3],
    /// In order of binding or argument.
    pub buffers: Vec<Vec<u8>>,
    /// The plain values, in order. Each is cut or padded to its size.
    pub values: Vec<Vec<u8>>,
    pub specialization: Vec<(u32, u32)>,
}

impl Launch {
    /// The buffers afterwards.
    pub fn run(&self, module: &Module, device: &mut dyn Device) -> Result<Vec<Vec<u8>>> {
        let Outcome { contents, .. } = device.run(&self.job(module)?)?;
        let used = contents
            .into_iter()
            .take(slots(self.entry_point(module)?).len());
        Ok(used.map(|it| it.into_vec()).collect())
    }

    pub fn job(&self, module: &Module) -> Result<Job> {
        let entry = self.entry_point(module)?;
        let mut bindings = Vec::new();
        for (((set, number), resource), bytes) in slots(entry).into_iter().zip(&self.buffers) {
            let mut bytes = bytes.clone();
            bytes.resize(bytes.len().next_multiple_of(4), 0);
            bindings.push(Binding {
                set,
                ..Binding::new(number, resource, bytes)
            });
        }
        let mut block = vec![0; entry.values.map_or(0, |it| it.size as usize)];
        for (parameter, bytes) in entry
            .parameters
            .iter()
            .filter(|it| it.kind == "value")
            .zip(&self.values)
        {
            let mut bytes = bytes.clone();
            bytes.resize(parameter.size as usize, 0);
            match (parameter.argument, parameter.offset) {
                (Some(argument), _) => {
                    bindings.push(Binding::new(argument, Resource::Value, bytes))
                }
                (_, offset) => {
                    block[offset.unwrap_or(0) as usize..][..bytes.len()].copy_from_slice(&bytes)
                }
            }
        }
        for hidden in &entry.hidden_arguments {
            let measured = entry
                .parameters
                .iter()
                .find(|it| it.name == hidden.length_of)
                .context("a length of nothing")?;
            let buffer = bindings
                .iter()
                .find(|it| Some(it.number) == measured.argument)
                .context("no such buffer")?;
            let length = (buffer.bytes.len() as u32 - measured.size) / measured.stride.unwrap_or(1);
            bindings.push(Binding::new(
                hidden.argument,
                Resource::Value,
                length.to_le_bytes().into(),
            ));
        }
        bindings.extend(entry.values.map(|it| match it.binding {
            Some(binding) => Binding::new(binding, Resource::UniformBuffer, block),
            None => Binding::new(0, Resource::Value, block),
        }));

        let (mut workgroup, mut specialization) = (self.workgroup, self.specialization.clone());
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            match (
                entry.workgroup_size_ids.get(name),
                entry.workgroup_size.get(axis),
            ) {
                (Some(id), _) if self.workgroup[axis] > 0 => {
                    specialization.push((*id, self.workgroup[axis]))
                }
                (_, Some(size)) => workgroup[axis] = *size,
                _ => {}
            }
        }
        specialization.retain(|(id, _)| {
            module
                .reflection
                .specialization_constants
                .iter()
                .any(|it| it.id == *id)
        });
        let stage = Stage {
            words: module.words.clone(),
            entry: entry.name.clone(),
        };
        Ok(Job {
            work: Work::Compute {
                stage,
                groups: self.groups,
                workgroup,
            },
            bindings,
            specialization: specialization
                .iter()
                .map(|(id, value)| (*id, value.to_le_bytes().into()))
                .collect(),
            runs: 1,
        })
    }

    fn entry_point<'m>(&self, module: &'m Module) -> Result<&'m EntryPoint> {
        let mut all = module.reflection.entry_points.iter();
        all.find(|it| self.entry.is_empty() || it.name == self.entry)
            .context("no such entry point")
    }
}

/// By set and binding, or by argument. Several variables may share one.
fn slots(entry: &EntryPoint) -> BTreeMap<(u32, u32), Resource> {
    let buffers = entry.parameters.iter().filter(|it| it.kind != "value");
    let slot = |it: &spvc_client::proto::Parameter| match it.descriptor {
        Some(at) if it.kind == "uniform" => ((at.set, at.binding), Resource::UniformBuffer),
        Some(at) => ((at.set, at.binding), Resource::StorageBuffer),
        None => ((0, it.argument.unwrap_or(0)), Resource::StorageBuffer),
    };
    buffers.map(slot).collect()
}
