//! Vulkan. A job is one command buffer: upload everything, run, download everything.

mod descriptors;
mod device;
mod pipeline;
mod resources;
mod tensor_cores;

use std::time::Duration;

use anyhow::Result;
use ash::vk;

use crate::{Description, Device, Driver, Job, Outcome, Resource, Work, cleanup::Cleanup};
use device::Vulkan;

pub(crate) fn open(driver: Driver) -> Result<Box<dyn Device>> {
    Ok(Box::new(Vulkan::new(driver)?))
}

impl Device for Vulkan {
    fn description(&self) -> &Description {
        &self.description
    }

    fn run(&mut self, job: &Job) -> Result<Outcome> {
        Recording::begin(self)?.run(job)
    }
}

/// A command buffer being recorded, and the objects that it uses.
///
/// The calls in this module are sound for two reasons. Every handle comes from `device`, and lives
/// until `cleanup` is dropped after the queue is idle. Every structure outlives the call that reads it.
struct Recording<'a> {
    vulkan: &'a Vulkan,
    device: &'a ash::Device,
    commands: vk::CommandBuffer,
    cleanup: Cleanup<'a>,
}

impl<'a> Recording<'a> {
    fn begin(vulkan: &'a Vulkan) -> Result<Self> {
        let (device, mut cleanup) = (&vulkan.device, Cleanup::default());
        // SAFETY: see `Recording`.
        unsafe {
            let pool = vk::CommandPoolCreateInfo::default().queue_family_index(vulkan.queue_family);
            let pool = cleanup.own(device.create_command_pool(&pool, None)?, |pool| {
                device.destroy_command_pool(pool, None)
            });
            let one = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .command_buffer_count(1);
            let commands = device.allocate_command_buffers(&one)?[0];
            device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            Ok(Self {
                vulkan,
                device,
                commands,
                cleanup,
            })
        }
    }

    fn run(mut self, job: &Job) -> Result<Outcome> {
        let (device, commands) = (self.device, self.commands);
        let mut objects = Vec::new();
        for binding in &job.bindings {
            objects.push(self.upload(binding, &objects)?);
        }
        let values = job
            .bindings
            .iter()
            .find(|binding| binding.resource == Resource::Value);
        let mut push_constants = values
            .map(|binding| binding.bytes.clone())
            .unwrap_or_default();
        for (binding, object) in job.bindings.iter().zip(&objects) {
            if let Resource::Pointee { address_offset } = binding.resource {
                push_constants[address_offset as usize..][..8]
                    .copy_from_slice(&self.address(object).to_le_bytes());
            }
        }
        let layout = self.bind_resources(job, &objects, &push_constants)?;
        let canvas = self.bind_pipeline(job, layout)?;

        // SAFETY: see `Recording`.
        unsafe {
            let queries = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(2 * job.runs);
            let queries = self
                .cleanup
                .own(device.create_query_pool(&queries, None)?, |pool| {
                    device.destroy_query_pool(pool, None)
                });
            device.cmd_reset_query_pool(commands, queries, 0, 2 * job.runs);
            for run in 0..job.runs {
                self.barrier();
                device.cmd_write_timestamp(
                    commands,
                    vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                    queries,
                    2 * run,
                );
                if let Work::Compute {
                    groups: [x, y, z], ..
                } = job.work
                {
                    device.cmd_dispatch(commands, x, y, z);
                } else if let Some(canvas) = &canvas {
                    self.draw(canvas);
                }
                device.cmd_write_timestamp(
                    commands,
                    vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                    queries,
                    2 * run + 1,
                );
            }
            self.barrier();
            let image = canvas.as_ref().map(|canvas| &canvas.image);
            objects
                .iter()
                .chain(image)
                .for_each(|object| self.download(object));
            self.barrier();
            device.end_command_buffer(commands)?;
            let queue = device.get_device_queue(self.vulkan.queue_family, 0);
            device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&[commands])],
                vk::Fence::null(),
            )?;
            device.queue_wait_idle(queue)?;

            let mut ticks = vec![0_u64; 2 * job.runs as usize];
            device.get_query_pool_results(
                queries,
                0,
                &mut ticks,
                vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT,
            )?;
            let elapsed = |pair: &[u64]| {
                pair[1].saturating_sub(pair[0]) as f64 * self.vulkan.nanoseconds_per_tick
            };
            Ok(Outcome {
                contents: objects
                    .iter()
                    .map(|object| object.downloaded().into())
                    .collect(),
                pixels: image.map(|image| image.downloaded()).unwrap_or_default(),
                times: ticks
                    .chunks(2)
                    .map(|pair| Duration::from_nanos(elapsed(pair) as u64))
                    .collect(),
            })
        }
    }

    /// Orders everything before it with everything after it, the host's reads included.
    fn barrier(&self) {
        let after = vk::AccessFlags::MEMORY_READ
            | vk::AccessFlags::MEMORY_WRITE
            | vk::AccessFlags::HOST_READ;
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(after);
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let (host, none) = (vk::PipelineStageFlags::HOST, vk::DependencyFlags::empty());
        // SAFETY: see `Recording`.
        unsafe {
            self.device.cmd_pipeline_barrier(
                self.commands,
                all,
                all | host,
                none,
                &[barrier],
                &[],
                &[],
            )
        }
    }
}
