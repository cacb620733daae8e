//! One launch of a kernel, as an OpenCL host makes it and as a Vulkan host makes it by reflection.

use anyhow::{Context, Result};
use spvc_client::proto;
use spvc_drivers::{Axis, Binding, Driver, Job, Resource, Sampler, Work};
use spvc_harness::run_job;

use super::Source;
use crate::Module;

#[derive(Clone)]
pub struct Call {
    pub entry: String,
    pub axes: Vec<Axis>,
    /// In the kernel's order. All that are `local` have one size, and at most one buffer is passed twice.
    pub arguments: Vec<(Resource, Vec<u8>)>,
}

/// A job, with the argument that each of its bindings holds.
pub struct Bound {
    pub job: Job,
    arguments: Vec<Option<usize>>,
}

impl Bound {
    pub fn binding_of(&self, argument: usize) -> Option<usize> {
        self.arguments.iter().position(|it| *it == Some(argument))
    }
}

impl Call {
    pub fn for_opencl(&self, source: &Source) -> Bound {
        let binding = |((resource, bytes), number): (&(_, Vec<u8>), _)| {
            Binding::new(number, *resource, bytes.clone())
        };
        let work = Work::Source {
            text: source.text.clone(),
            options: source.all_options().join(" "),
            entry: self.entry.clone(),
            axes: self.axes.clone(),
        };
        Bound {
            job: Job {
                work,
                bindings: self.arguments.iter().zip(0..).map(binding).collect(),
                specialization: Vec::new(),
                runs: 1,
            },
            arguments: (0..self.arguments.len()).map(Some).collect(),
        }
    }

    /// `module` has this kernel alone.
    pub fn for_module(&self, module: &Module) -> Result<Bound> {
        let entry = &module.reflection.entry_points[0];
        let mut given = self
            .arguments
            .iter()
            .enumerate()
            .filter(|it| !matches!(it.1.0, Resource::Local(_)));
        let (mut bindings, mut arguments) = (Vec::new(), Vec::new());
        let mut values = vec![0; entry.values.map_or(0, |it| it.size as usize)];
        let mut constants = self.launch_constants();
        for parameter in &entry.parameters {
            let variables = parameter
                .initial
                .as_ref()
                .map(|it| (None, Resource::StorageBuffer, it.to_vec()));
            let next = variables.or_else(|| {
                given
                    .next()
                    .map(|(index, it)| (Some(index), it.0, it.1.clone()))
            });
            let (index, mut resource, mut bytes) =
                next.context("the kernel has more parameters")?;
            let Some(descriptor) = parameter.descriptor else {
                bytes.resize(parameter.size as usize, 0);
                let offset = parameter.offset.context("a value has no offset")? as usize;
                values[offset..][..bytes.len()].copy_from_slice(&bytes);
                continue;
            };
            let is_passed_twice = |it: &(_, _)| Some(it.0) == index.map(Resource::SameAs);
            if matches!(resource, Resource::SameAs(_)) || self.arguments.iter().any(is_passed_twice)
            {
                constants.push((format!("{}_alias", parameter.name), 1));
            }
            match &mut resource {
                Resource::SameAs(other) => {
                    *other = arguments
                        .iter()
                        .position(|it| *it == Some(*other))
                        .context("no such buffer")?
                }
                Resource::Sampler(sampler @ Sampler::Unnormalized) => {
                    let name = format!("{}_counts_texels", parameter.name);
                    if module
                        .reflection
                        .specialization_constants
                        .iter()
                        .any(|it| it.name == name)
                    {
                        *sampler = Sampler::Nearest;
                        constants.push((name, 1));
                    }
                }
                _ => {}
            }
            bindings.push(Binding::new(descriptor.binding, resource, bytes));
            arguments.push(index);
        }
        bindings.extend(entry.values.map(|block| match block.binding {
            Some(number) => Binding::new(number, Resource::UniformBuffer, values),
            None => Binding::new(0, Resource::Value, values),
        }));
        let value = |it: &proto::SpecializationConstant| {
            let name = if it.name.ends_with("_bytes") {
                "bytes"
            } else {
                &it.name
            };
            Some((
                it.id,
                constants
                    .iter()
                    .find(|it| it.0 == name)?
                    .1
                    .to_le_bytes()
                    .into(),
            ))
        };
        let each =
            |size: fn(&Axis) -> u32| [0, 1, 2].map(|axis| self.axes.get(axis).map_or(1, size));
        let work = Work::Compute {
            stage: module.stage(),
            groups: each(|it| it.groups),
            workgroup: each(|it| it.workgroup),
        };
        let specialization = module
            .reflection
            .specialization_constants
            .iter()
            .filter_map(value)
            .collect();
        Ok(Bound {
            job: Job {
                work,
                bindings,
                specialization,
                runs: 1,
            },
            arguments,
        })
    }

    fn launch_constants(&self) -> Vec<(String, u32)> {
        let mut all = vec![("work_dim".into(), self.axes.len() as u32)];
        for (axis, name) in self.axes.iter().zip(["x", "y", "z"]) {
            all.push((format!("workgroup_size_{name}"), axis.workgroup));
            all.push((format!("global_offset_{name}"), axis.offset));
        }
        all.extend(self.arguments.iter().find_map(|it| match it.0 {
            Resource::Local(size) => Some(("bytes".into(), size as u32)),
            _ => None,
        }));
        all
    }

    /// Runs a job of this call, and gives each argument's bytes afterwards.
    pub fn run(&self, bound: &Bound, driver: Driver) -> Result<Vec<Vec<u8>>> {
        let mut results = Vec::from_iter(self.arguments.iter().map(|it| it.1.clone()));
        for (index, bytes) in bound
            .arguments
            .iter()
            .zip(run_job(driver, &bound.job)?.contents)
        {
            if let Some(index) = index.filter(|it| {
                matches!(
                    self.arguments[*it].0,
                    Resource::StorageBuffer | Resource::StorageImage(_)
                )
            }) {
                results[index] = bytes.into_vec();
            }
        }
        Ok(results)
    }
}
