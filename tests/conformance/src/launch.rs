//! Binds arguments, given by name, as a module's reflection says to.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use spvc_codegen::{
    Api,
    reflection::{EntryPoint, Parameter, ParameterKind},
};
use spvc_drivers::{Attribute, Binding, Driver, Image, Job, Resource, Sampler, Stage, Work};

use crate::{Module, Source, run_job};

/// What each argument holds after a run, by name. A draw's result is named `pixels`.
pub type Contents = BTreeMap<String, Vec<u8>>;

/// One dispatch or draw, for any API.
#[derive(Clone, Debug)]
pub struct Launch {
    /// A kernel, or a vertex and then a fragment entry point. None means the module's only one.
    pub entries: Vec<String>,
    /// Workgroups along each axis; for a draw, the width, the height and the number of vertices.
    pub size: [u32; 3],
    /// Parameters, vertex inputs and specialization constants. An element of an array of descriptors is
    /// named `name[index]`.
    pub arguments: BTreeMap<String, Argument>,
}

#[derive(Clone, Debug, Default)]
pub struct Argument {
    pub bytes: Vec<u8>,
    pub image: Option<Image>,
    pub sampler: Option<Sampler>,
    /// The bytes go in a buffer, and the parameter is that buffer's address.
    pub by_address: bool,
}

impl Launch {
    /// Runs a module's only kernel on buffers and plain values.
    pub fn new<'a>(
        size: [u32; 3],
        arguments: impl IntoIterator<Item = (&'a str, Vec<u8>)>,
    ) -> Self {
        let named = |(name, bytes): (&str, _)| {
            (
                name.to_owned(),
                Argument {
                    bytes,
                    ..Argument::default()
                },
            )
        };
        Self {
            entries: Vec::new(),
            size,
            arguments: arguments.into_iter().map(named).collect(),
        }
    }

    pub fn interpret(&self, source: &Source) -> Result<Contents, spvc_interpreter::Error> {
        let mut contents = self.contents_before();
        spvc_interpreter::run(
            &source.0,
            self.entries.first().map(String::as_str),
            self.size,
            &mut contents,
        )?;
        Ok(contents)
    }

    pub fn run(&self, module: &Module, driver: Driver) -> Result<Contents> {
        let (job, names) = self.job(module)?;
        let outcome = run_job(driver, &job)?;
        let mut contents = self.contents_before();
        for (name, bytes) in names.into_iter().zip(outcome.contents) {
            contents.extend(name.map(|name| (name, bytes.into_vec())));
        }
        if let Work::Draw { .. } = job.work {
            contents.insert("pixels".to_owned(), outcome.pixels);
        }
        Ok(contents)
    }

    /// The job, and for each of its bindings that is memory, the argument's name.
    pub fn job(&self, module: &Module) -> Result<(Job, Vec<Option<String>>)> {
        let entry_points = &module.reflection.entry_points;
        let find = |name: &String| {
            entry_points
                .iter()
                .find(|entry| entry.name == *name)
                .with_context(|| format!("no entry point `{name}`"))
        };
        let entries = if self.entries.is_empty() {
            entry_points.iter().collect()
        } else {
            self.entries.iter().map(find).collect::<Result<Vec<_>>>()?
        };
        let stage = |entry: &EntryPoint| Stage {
            words: module.words.clone(),
            entry: entry.name.clone(),
        };
        let work = match entries[..] {
            [
                kernel @ &EntryPoint {
                    workgroup_size: Some(workgroup),
                    ..
                },
            ] => Work::Compute {
                stage: stage(kernel),
                groups: self.size,
                workgroup,
            },
            [vertex, fragment] => {
                let [width, height, vertices] = self.size;
                let attributes = self.attributes(vertex, vertices)?;
                Work::Draw {
                    vertex: stage(vertex),
                    fragment: stage(fragment),
                    vertices,
                    attributes,
                    size: [width, height],
                }
            }
            _ => bail!("name one kernel, or a vertex and a fragment entry point"),
        };

        let mut bindings = Bindings::default();
        for entry in entries {
            match module.target.api() {
                Api::OpenCl => self.bind_arguments(entry, &mut bindings)?,
                Api::Vulkan | Api::OpenGl => self.bind_descriptors(entry, &mut bindings)?,
            }
        }
        let constants = module.reflection.specialization_constants.iter();
        let specialization = constants.filter_map(|constant| {
            Some((
                constant.id,
                sized(&self.arguments.get(&constant.name)?.bytes, constant.size),
            ))
        });
        let (names, bindings) = bindings.into_iter().unzip();
        Ok((
            Job {
                work,
                bindings,
                specialization: specialization.collect(),
                runs: 1,
            },
            names,
        ))
    }

    fn bind_descriptors(&self, entry: &EntryPoint, bindings: &mut Bindings) -> Result<()> {
        let mut values = vec![0; entry.values.map_or(0, |block| block.size as usize)];
        for parameter in &entry.parameters {
            let Some(descriptor) = parameter.descriptor else {
                let argument = self.argument(&parameter.name)?;
                let address_offset = parameter.offset.context("a plain value has no offset")?;
                if argument.by_address {
                    let binding = Binding::new(
                        0,
                        Resource::Pointee { address_offset },
                        argument.bytes.clone(),
                    );
                    bindings.push((Some(parameter.name.clone()), binding));
                } else if parameter.size > 0 {
                    values[address_offset as usize..][..parameter.size as usize]
                        .copy_from_slice(&sized(&argument.bytes, parameter.size));
                }
                continue;
            };
            let elements = (0..).map(|index| format!("{}[{index}]", parameter.name));
            let mut names: Vec<_> = elements
                .take_while(|name| self.arguments.contains_key(name))
                .collect();
            if names.is_empty() {
                names.push(parameter.name.clone());
            }
            for (name, element) in names.into_iter().zip(0..) {
                let binding = self.resource(parameter, &name, descriptor.binding)?;
                // Two stages may share a resource.
                if bindings
                    .iter()
                    .all(|(bound, _)| bound.as_ref() != Some(&name))
                {
                    bindings.push((
                        Some(name),
                        Binding {
                            set: descriptor.set,
                            element,
                            ..binding
                        },
                    ));
                }
            }
        }
        bindings.extend(entry.values.map(|block| match block.binding {
            Some(number) => (None, Binding::new(number, Resource::UniformBuffer, values)),
            None => (None, Binding::new(0, Resource::Value, values)),
        }));
        Ok(())
    }

    fn bind_arguments(&self, entry: &EntryPoint, bindings: &mut Bindings) -> Result<()> {
        for parameter in &entry.parameters {
            let Some(number) = parameter.argument else {
                continue;
            };
            let binding = self.resource(parameter, &parameter.name, number)?;
            if let Resource::SampledImage(_, sampler) = binding.resource {
                bindings.push((
                    None,
                    Binding::new(number + 1, Resource::Sampler(sampler), Vec::new()),
                ));
            }
            bindings.push((
                (binding.resource != Resource::Value).then(|| parameter.name.clone()),
                binding,
            ));
        }
        for hidden in &entry.hidden_arguments {
            let parameter = entry
                .parameters
                .iter()
                .find(|parameter| parameter.name == hidden.length_of);
            let Some(&Parameter {
                size,
                stride: Some(stride),
                ..
            }) = parameter
            else {
                bail!("`{}` has no length", hidden.length_of)
            };
            let length = (self.argument(&hidden.length_of)?.bytes.len() as u32 - size)
                .checked_div(stride)
                .unwrap_or(0);
            bindings.push((
                None,
                Binding::new(
                    hidden.argument,
                    Resource::Value,
                    length.to_le_bytes().into(),
                ),
            ));
        }
        Ok(())
    }

    fn resource(&self, parameter: &Parameter, name: &str, number: u32) -> Result<Binding> {
        let argument = self.argument(name)?;
        let image = || {
            argument
                .image
                .with_context(|| format!("`{name}` needs an image"))
        };
        let sampler = || {
            argument
                .sampler
                .with_context(|| format!("`{name}` needs a sampler"))
        };
        let resource = match parameter.kind {
            ParameterKind::Buffer | ParameterKind::Block => Resource::StorageBuffer,
            ParameterKind::Uniform => Resource::UniformBuffer,
            ParameterKind::Image => Resource::Texture(image()?),
            ParameterKind::StorageImage => Resource::StorageImage(image()?),
            ParameterKind::Sampler => Resource::Sampler(sampler()?),
            ParameterKind::SampledImage => Resource::SampledImage(image()?, sampler()?),
            ParameterKind::Value => {
                return Ok(Binding::new(
                    number,
                    Resource::Value,
                    sized(&argument.bytes, parameter.size),
                ));
            }
            kind => bail!("the tests' hosts cannot bind a parameter of the kind {kind:?}"),
        };
        Ok(Binding::new(number, resource, argument.bytes.clone()))
    }

    fn attributes(&self, vertex: &EntryPoint, vertices: u32) -> Result<Vec<Attribute>> {
        let located = vertex
            .inputs
            .iter()
            .filter_map(|input| Some((input.location?, &input.name)));
        located
            .map(|(location, name)| {
                let bytes = self.argument(name)?.bytes.clone();
                Ok(Attribute {
                    location,
                    lanes: bytes.len() as u32 / 4 / vertices,
                    bytes,
                })
            })
            .collect()
    }

    fn argument(&self, name: &str) -> Result<&Argument> {
        self.arguments
            .get(name)
            .with_context(|| format!("nothing is given for `{name}`"))
    }

    fn contents_before(&self) -> Contents {
        self.arguments
            .iter()
            .map(|(name, argument)| (name.clone(), argument.bytes.clone()))
            .collect()
    }
}

type Bindings = Vec<(Option<String>, Binding)>;

fn sized(bytes: &[u8], size: u32) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes.resize(size as usize, 0);
    bytes
}
