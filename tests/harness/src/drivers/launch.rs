//! A dispatch or a draw that is described without regard to any API, and made into a [`Job`] by a
//! module's reflection.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use spvc_drivers::{Attribute, Driver, Image, Job, Sampler, Stage, Work};
use spvc_spirv::reflection::{EntryPoint, Reflection};

use super::bindings::{Bindings, resized};
use crate::run_job;

/// Each argument's bytes, by name. A draw's result is named `pixels`.
pub type Contents = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Debug)]
pub struct Launch {
    /// A kernel, or a vertex and then a fragment entry point. If empty, all that the module has.
    pub entries: Vec<String>,
    /// Workgroups along each axis. For a draw: the width, the height and the number of vertices.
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
    /// A launch of a module's only kernel, with buffers and by-value arguments.
    pub fn new<'a>(
        size: [u32; 3],
        arguments: impl IntoIterator<Item = (&'a str, Vec<u8>)>,
    ) -> Self {
        let named = |(name, bytes): (&str, _)| {
            let argument = Argument {
                bytes,
                ..Argument::default()
            };
            (name.to_owned(), argument)
        };
        Self {
            entries: Vec::new(),
            size,
            arguments: arguments.into_iter().map(named).collect(),
        }
    }

    /// Runs the module, and gives what the arguments hold afterwards.
    pub fn run(&self, words: &[u32], reflection: &Reflection, driver: Driver) -> Result<Contents> {
        let (job, names) = self.job_and_names(words, reflection)?;
        let outcome = run_job(driver, &job)?;
        let mut contents = self.initial_contents();
        for (name, bytes) in names.into_iter().zip(outcome.contents) {
            contents.extend(name.map(|name| (name, bytes.into_vec())));
        }
        if let Work::Draw { .. } = job.work {
            contents.insert("pixels".to_owned(), outcome.pixels);
        }
        Ok(contents)
    }

    pub fn job(&self, words: &[u32], reflection: &Reflection) -> Result<Job> {
        Ok(self.job_and_names(words, reflection)?.0)
    }

    pub fn initial_contents(&self) -> Contents {
        let arguments = self.arguments.iter();
        arguments
            .map(|(name, argument)| (name.clone(), argument.bytes.clone()))
            .collect()
    }

    pub(super) fn argument(&self, name: &str) -> Result<&Argument> {
        (self.arguments.get(name)).with_context(|| format!("nothing is given for `{name}`"))
    }

    /// The job, and for each of its bindings the name of the argument that it can change.
    fn job_and_names(
        &self,
        words: &[u32],
        reflection: &Reflection,
    ) -> Result<(Job, Vec<Option<String>>)> {
        let entries = self.entry_points(reflection)?;
        let work = self.work(words, &entries)?;
        let (names, bindings) = Bindings::of(self, &entries)?.into_iter().unzip();
        let constants = reflection.specialization_constants.iter();
        let specialization = constants.filter_map(|constant| {
            let given = self.arguments.get(&constant.name)?;
            Some((constant.id, resized(&given.bytes, constant.size)))
        });
        let job = Job {
            work,
            bindings,
            specialization: specialization.collect(),
            runs: 1,
        };
        Ok((job, names))
    }

    fn entry_points<'r>(&self, reflection: &'r Reflection) -> Result<Vec<&'r EntryPoint>> {
        let all = || reflection.entry_points.iter();
        if self.entries.is_empty() {
            return Ok(all().collect());
        }
        let find = |name: &String| {
            let found = all().find(|entry| entry.name == *name);
            found.with_context(|| format!("no entry point `{name}`"))
        };
        self.entries.iter().map(find).collect()
    }

    fn work(&self, words: &[u32], entries: &[&EntryPoint]) -> Result<Work> {
        let stage = |entry: &EntryPoint| Stage {
            words: words.to_vec(),
            entry: entry.name.clone(),
        };
        let [width, height, vertices] = self.size;
        Ok(match entries {
            [kernel] if let Some(workgroup) = kernel.workgroup_size => Work::Compute {
                stage: stage(kernel),
                groups: self.size,
                workgroup,
            },
            [vertex, fragment] => Work::Draw {
                vertex: stage(vertex),
                fragment: stage(fragment),
                vertices,
                attributes: self.attributes(vertex, vertices)?,
                size: [width, height],
            },
            _ => bail!("name one kernel, or a vertex and a fragment entry point"),
        })
    }

    fn attributes(&self, vertex: &EntryPoint, vertices: u32) -> Result<Vec<Attribute>> {
        let inputs = vertex.inputs.iter();
        let located = inputs.filter_map(|input| Some((input.location?, &input.name)));
        let attribute = |(location, name): (u32, &String)| {
            let bytes = self.argument(name)?.bytes.clone();
            Ok(Attribute {
                location,
                lanes: bytes.len() as u32 / 4 / vertices,
                bytes,
            })
        };
        located.map(attribute).collect()
    }
}
