//! OpenCL, through the ICD loader.

use std::{ffi::c_void, mem, ptr, time::Duration};

use anyhow::{Context as _, Result, anyhow, bail};
use opencl3::{
    command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue},
    context::Context,
    device::{self, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU},
    error_codes::ClError,
    kernel::{Kernel, set_kernel_arg},
    memory::{self, Buffer, CL_MEM_COPY_HOST_PTR, ClMem},
    platform::{Platform, get_platforms},
    program::Program,
    types::{CL_BLOCKING, cl_image_desc, cl_image_format},
};

use crate::{
    Axis, Binding, Description, Device, Driver, Format, Image, Job, Outcome, Resource, Sampler,
    Shape, Work, names_of_present,
};

const CL_ADDRESS_CLAMP_TO_EDGE: u32 = 0x1131;
const CL_FILTER_NEAREST: u32 = 0x1140;
const CL_FILTER_LINEAR: u32 = 0x1141;

pub(crate) fn open(driver: Driver) -> Result<Box<dyn Device>> {
    let devices = |platform: Platform| {
        let kind = match (driver, platform.name().ok()?.as_str()) {
            (Driver::GpuOpenCl, _) => CL_DEVICE_TYPE_GPU,
            (Driver::Clover, "Clover") | (Driver::Pocl, "Portable Computing Language") => {
                CL_DEVICE_TYPE_ALL
            }
            _ => return None,
        };
        platform.get_devices(kind).ok()
    };
    let ids: Vec<_> = get_platforms()?
        .into_iter()
        .filter_map(devices)
        .flatten()
        .collect();
    let device = device::Device::new(*ids.first().context("no such device")?);
    let context = Context::from_device(&device)?;
    #[allow(deprecated, reason = "Clover has nothing newer")]
    let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?;

    let extensions = device.extensions()?;
    let has = |name| extensions.split(' ').any(|extension| extension == name);
    let is_modern = (device.il_version()).is_ok_and(|it| it.contains("SPIR-V_1.2"));
    let description = Description {
        name: format!("{}, {}", device.name()?, device.version()?),
        environment: if is_modern { "opencl2.2" } else { "opencl1.2" }.to_owned(),
        features: names_of_present([
            ("Vector16", true),
            // Clover has the extension, but its copy of the validator refuses the capability.
            ("Float16", has("cl_khr_fp16") && driver != Driver::Clover),
            ("Float64", has("cl_khr_fp64")),
            (
                "Int64Atomics",
                has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
            ),
            (
                "GenericPointer",
                device.generic_address_space_support().unwrap_or(false),
            ),
            ("Groups", has("cl_khr_subgroups")),
            (
                "ImageReadWrite",
                device
                    .max_read_write_image_args()
                    .is_ok_and(|count| count > 0),
            ),
        ]),
    };
    Ok(Box::new(OpenCl {
        description,
        queue,
        context,
    }))
}

struct OpenCl {
    description: Description,
    queue: CommandQueue,
    context: Context,
}

enum Argument {
    Buffer(Buffer<u8>),
    Image(memory::Image, [usize; 3]),
    Sampler(memory::Sampler),
    Value,
}

impl Device for OpenCl {
    fn description(&self) -> &Description {
        &self.description
    }

    fn run(&mut self, job: &Job) -> Result<Outcome> {
        let (program, entry, axes) = self.build(job)?;
        let kernel = Kernel::create(&program, entry).context("creating the kernel")?;
        let mut arguments = Vec::new();
        for binding in &job.bindings {
            let argument = self.set_argument(&kernel, binding, &arguments);
            arguments.push(argument.with_context(|| format!("argument {}", binding.number))?);
        }

        let each = |size: fn(&Axis) -> u32| Vec::from_iter(axes.iter().map(|it| size(it) as usize));
        let (offset, local) = (each(|it| it.offset), each(|it| it.workgroup));
        let global = each(|it| it.groups * it.workgroup);
        let mut outcome = Outcome::default();
        for _ in 0..job.runs {
            // SAFETY: each list has an element for each axis, and the arguments outlive the wait.
            let event = unsafe {
                self.queue.enqueue_nd_range_kernel(
                    kernel.get(),
                    axes.len() as u32,
                    offset.as_ptr(),
                    global.as_ptr(),
                    local.as_ptr(),
                    &[],
                )
            }
            .context("starting the kernel")?;
            event.wait()?;
            let nanoseconds = event
                .profiling_command_end()?
                .saturating_sub(event.profiling_command_start()?);
            outcome.times.push(Duration::from_nanos(nanoseconds));
        }
        for (binding, argument) in job.bindings.iter().zip(&arguments) {
            outcome
                .contents
                .push(self.read(argument, binding.bytes.clone())?.into());
        }
        Ok(outcome)
    }
}

impl OpenCl {
    /// Gives the program, with the kernel's name and the dimensions of its launch.
    fn build<'j>(&self, job: &'j Job) -> Result<(Program, &'j str, Vec<Axis>)> {
        let (program, options, entry, axes) = match &job.work {
            Work::Compute {
                stage,
                groups,
                workgroup,
            } => {
                let axis = |(&groups, &workgroup)| Axis {
                    groups,
                    workgroup,
                    offset: 0,
                };
                let program = Program::create_from_il(&self.context, &stage.bytes());
                (
                    program,
                    "",
                    &stage.entry,
                    groups.iter().zip(workgroup).map(axis).collect(),
                )
            }
            Work::Source {
                text,
                options,
                entry,
                axes,
            } => {
                let program = Program::create_from_source(&self.context, text);
                (program, options.as_str(), entry, axes.clone())
            }
            Work::Draw { .. } => bail!("OpenCL cannot draw"),
        };
        let mut program = program.context("loading the program")?;
        for (id, value) in &job.specialization {
            // SAFETY: the pointer and the size are those of one slice.
            unsafe {
                program.set_specialization_constant(*id, value.len(), value.as_ptr().cast())
            }?;
        }
        let device = self.context.default_device();
        match program.build(&[device], options) {
            Ok(()) => Ok((program, entry, axes)),
            Err(error) => Err(anyhow!("{error}: {}", program.get_build_log(device)?)),
        }
    }

    fn set_argument(
        &self,
        kernel: &Kernel,
        binding: &Binding,
        earlier: &[Argument],
    ) -> Result<Argument> {
        let Binding { number, bytes, .. } = binding;
        let contents: *mut c_void = bytes.as_ptr().cast_mut().cast();
        // SAFETY: `contents` is only read, for the length of `bytes`, which an image's extent must match.
        unsafe {
            let argument = match binding.resource {
                Resource::StorageBuffer | Resource::UniformBuffer => Argument::Buffer(
                    Buffer::create(&self.context, CL_MEM_COPY_HOST_PTR, bytes.len(), contents)?,
                ),
                Resource::StorageImage(image)
                | Resource::Texture(image)
                | Resource::SampledImage(image, _) => {
                    let (format, layout) = (image_format(image.format), image_layout(image)?);
                    let mut object =
                        memory::Image::create(&self.context, 0, &format, &layout, ptr::null_mut())?;
                    // If an image array is created with its contents, Clover copies only the first
                    // layer.
                    let (origin, region) = ([0; 3], image.extent.map(|size| size as usize));
                    self.queue.enqueue_write_image(
                        &mut object,
                        CL_BLOCKING,
                        origin.as_ptr(),
                        region.as_ptr(),
                        0,
                        0,
                        contents,
                        &[],
                    )?;
                    Argument::Image(object, region)
                }
                Resource::Sampler(sampler) => {
                    let filter = if sampler == Sampler::Linear {
                        CL_FILTER_LINEAR
                    } else {
                        CL_FILTER_NEAREST
                    };
                    #[allow(deprecated, reason = "Clover has nothing newer")]
                    Argument::Sampler(memory::Sampler::create(
                        &self.context,
                        (sampler != Sampler::Unnormalized).into(),
                        CL_ADDRESS_CLAMP_TO_EDGE,
                        filter,
                    )?)
                }
                Resource::Value => Argument::Value,
                Resource::Local(size) => {
                    kernel.set_arg_local_buffer(*number, size)?;
                    return Ok(Argument::Value);
                }
                Resource::SameAs(position) => {
                    let Some(Argument::Buffer(buffer)) = earlier.get(position) else {
                        bail!("binding {position} is no earlier buffer")
                    };
                    kernel.set_arg(*number, &buffer.get())?;
                    return Ok(Argument::Value);
                }
                Resource::LooseUniform { .. } => bail!("OpenCL has no loose uniforms"),
                Resource::Pointee { .. } => bail!("OpenCL has no buffer addresses"),
            };
            match &argument {
                Argument::Buffer(buffer) => kernel.set_arg(*number, &buffer.get()),
                Argument::Image(image, _) => kernel.set_arg(*number, &image.get()),
                Argument::Sampler(sampler) => kernel.set_arg(*number, &sampler.get()),
                Argument::Value => {
                    set_kernel_arg(kernel.get(), *number, bytes.len(), contents).map_err(ClError)
                }
            }?;
            Ok(argument)
        }
    }

    fn read(&self, argument: &Argument, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        // SAFETY: the reads block, and `bytes` is as long as what the object was made from.
        unsafe {
            match argument {
                Argument::Buffer(buffer) => {
                    self.queue
                        .enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut bytes, &[])?;
                }
                Argument::Image(image, region) => {
                    let (origin, into) = ([0; 3], bytes.as_mut_ptr().cast());
                    self.queue.enqueue_read_image(
                        image,
                        CL_BLOCKING,
                        origin.as_ptr(),
                        region.as_ptr(),
                        0,
                        0,
                        into,
                        &[],
                    )?;
                }
                Argument::Sampler(_) | Argument::Value => {}
            }
        }
        Ok(bytes)
    }
}

fn image_format(format: Format) -> cl_image_format {
    let (image_channel_order, image_channel_data_type) = match format {
        Format::Rgba8 => (memory::CL_RGBA, memory::CL_UNORM_INT8),
        Format::Rgba32f => (memory::CL_RGBA, memory::CL_FLOAT),
        Format::Rgba32i => (memory::CL_RGBA, memory::CL_SIGNED_INT32),
        Format::Rgba32ui => (memory::CL_RGBA, memory::CL_UNSIGNED_INT32),
        Format::R32f => (memory::CL_R, memory::CL_FLOAT),
        Format::R32ui => (memory::CL_R, memory::CL_UNSIGNED_INT32),
    };
    cl_image_format {
        image_channel_order,
        image_channel_data_type,
    }
}

fn image_layout(image: Image) -> Result<cl_image_desc> {
    let [image_width, image_height, image_depth] = image.extent.map(|size| size as usize);
    let (image_type, image_array_size) = match image.shape {
        Shape::Line => (memory::CL_MEM_OBJECT_IMAGE1D, 0),
        Shape::LineArray => (memory::CL_MEM_OBJECT_IMAGE1D_ARRAY, image_height),
        Shape::Plane => (memory::CL_MEM_OBJECT_IMAGE2D, 0),
        Shape::PlaneArray => (memory::CL_MEM_OBJECT_IMAGE2D_ARRAY, image_depth),
        Shape::Volume => (memory::CL_MEM_OBJECT_IMAGE3D, 0),
        Shape::Cube => bail!("OpenCL has no cube images"),
    };
    // SAFETY: the other fields are integers and a pointer, for which zero means the default.
    let defaults = unsafe { mem::zeroed() };
    Ok(cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size,
        ..defaults
    })
}
