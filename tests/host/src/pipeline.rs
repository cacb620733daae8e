//! Layouts and pipelines, from a reply's layout and its stages' reflection.

use std::ffi::CString;

use anyhow::{Result, bail};
use ash::vk;
use spvc_proto::v1::{CompileResponse, EntryPoint, PipelineLayout};

use crate::{graphics, registry::Registry};

/// What has been made on a device. It is destroyed with this.
pub(crate) struct Objects<'a> {
    pub(crate) device: &'a ash::Device,
    modules: Vec<vk::ShaderModule>,
    sets: Vec<vk::DescriptorSetLayout>,
    pub(crate) layout: vk::PipelineLayout,
    pub(crate) pass: vk::RenderPass,
    pub(crate) pipelines: Vec<vk::Pipeline>,
}

pub(crate) fn load(
    device: &ash::Device,
    layout: &PipelineLayout,
    stages: &[CompileResponse],
    registry: &Registry,
) -> Result<()> {
    let mut objects = Objects {
        device,
        modules: Vec::new(),
        sets: Vec::new(),
        layout: Default::default(),
        pass: Default::default(),
        pipelines: Vec::new(),
    };
    objects.make_layout(layout, registry)?;
    let mut entries = Vec::<(&EntryPoint, vk::ShaderModule, CString)>::new();
    for stage in stages {
        let module = objects.make_module(&stage.module)?;
        for entry in stage.reflection.iter().flat_map(|it| &it.entry_points) {
            entries.push((entry, module, CString::new(&*entry.name)?));
        }
    }
    let mut infos = Vec::new();
    for (entry, module, name) in &entries {
        let info = vk::PipelineShaderStageCreateInfo::default()
            .module(*module)
            .name(name);
        infos.push(info.stage(flags(std::slice::from_ref(&entry.stage))?));
    }
    if entries.iter().any(|it| it.0.stage != "compute") {
        let entries: Vec<_> = entries.iter().map(|it| it.0).collect();
        return graphics::make(&mut objects, layout, &entries, &infos, registry);
    }
    for stage in infos {
        let info = [vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(objects.layout)];
        // SAFETY: see `Objects::drop`.
        let made = unsafe { device.create_compute_pipelines(Default::default(), &info, None) };
        objects.pipelines.extend(made.map_err(|it| it.1)?);
    }
    Ok(())
}

impl Objects<'_> {
    fn make_module(&mut self, bytes: &[u8]) -> Result<vk::ShaderModule> {
        let words = ash::util::read_spv(&mut std::io::Cursor::new(bytes))?;
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: see `Objects::drop`.
        let module = unsafe { self.device.create_shader_module(&info, None)? };
        self.modules.push(module);
        Ok(module)
    }

    fn make_layout(&mut self, layout: &PipelineLayout, registry: &Registry) -> Result<()> {
        let mut sets = Vec::<Vec<_>>::new();
        for binding in layout.bindings.iter().filter(|it| !it.unused) {
            let at = binding.descriptor.unwrap_or_default();
            sets.resize(sets.len().max(at.set as usize + 1), Vec::new());
            let kind = vk::DescriptorType::from_raw(registry.constant(&binding.descriptor_type)?);
            sets[at.set as usize].push(
                vk::DescriptorSetLayoutBinding::default()
                    .binding(at.binding)
                    .descriptor_type(kind)
                    .descriptor_count(at.count.max(1))
                    .stage_flags(flags(&binding.stages)?),
            );
        }
        let stage_flags = flags(&layout.push_stages)?;
        let range = layout.push_range.map(|it| vk::PushConstantRange {
            stage_flags,
            offset: it.offset,
            size: it.size,
        });
        // SAFETY: see `Objects::drop`.
        unsafe {
            for bindings in &sets {
                let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings);
                self.sets
                    .push(self.device.create_descriptor_set_layout(&info, None)?);
            }
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&self.sets)
                .push_constant_ranges(range.as_slice());
            self.layout = self.device.create_pipeline_layout(&info, None)?;
        }
        Ok(())
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        let device = self.device;
        // SAFETY: every handle is of this device and lives until here, nothing is submitted, and every
        // structure outlives the call that reads it. A null handle may be destroyed.
        unsafe {
            self.pipelines
                .iter()
                .for_each(|it| device.destroy_pipeline(*it, None));
            device.destroy_render_pass(self.pass, None);
            device.destroy_pipeline_layout(self.layout, None);
            self.sets
                .iter()
                .for_each(|it| device.destroy_descriptor_set_layout(*it, None));
            self.modules
                .iter()
                .for_each(|it| device.destroy_shader_module(*it, None));
        }
    }
}

fn flags(stages: &[String]) -> Result<vk::ShaderStageFlags> {
    use vk::ShaderStageFlags as Flags;
    stages.iter().try_fold(Flags::empty(), |all, stage| {
        Ok(all
            | match &**stage {
                "compute" => Flags::COMPUTE,
                "vertex" => Flags::VERTEX,
                "tesscontrol" => Flags::TESSELLATION_CONTROL,
                "tesseval" => Flags::TESSELLATION_EVALUATION,
                "geometry" => Flags::GEOMETRY,
                "fragment" => Flags::FRAGMENT,
                other => bail!("this host has no {other} stage"),
            })
    })
}
