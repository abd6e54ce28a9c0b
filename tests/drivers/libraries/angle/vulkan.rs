//! Runs one compute shader on lavapipe. Nothing here knows OpenCL.
//!
//! Every `unsafe` block is a run of Vulkan calls on objects that the same job made and has not yet destroyed.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::{LazyLock, Mutex};
use std::{ptr, slice};

use ash::prelude::VkResult;
use ash::{Device, Entry, vk};

pub struct Job<'a> {
    spirv: &'a [u32],
    entry: CString,
    groups: [u32; 3],
    /// Specialisation constants, by id.
    pub constants: Vec<(u32, u32)>,
    pub pushed: Vec<u8>,
    /// These hold the results afterwards.
    pub memories: Vec<Memory>,
    /// By descriptor set and binding.
    pub resources: BTreeMap<(u32, u32), Resource>,
}

pub struct Memory {
    pub bytes: Vec<u8>,
    pub picture: Option<Picture>,
}

#[derive(Clone, Copy)]
pub struct Picture {
    pub format: vk::Format,
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Copy)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: vk::SamplerAddressMode,
    pub linear: bool,
}

#[derive(Clone, Copy)]
pub enum Resource {
    Buffer { memory: usize, offset: u64, uniform: bool },
    Image { memory: usize, written: bool },
    Texels { memory: usize, offset: u64, size: u64, format: vk::Format, written: bool },
    Sampler(Sampler),
}

impl Resource {
    fn kind(self) -> vk::DescriptorType {
        match self {
            Resource::Buffer { uniform: true, .. } => vk::DescriptorType::UNIFORM_BUFFER,
            Resource::Buffer { .. } => vk::DescriptorType::STORAGE_BUFFER,
            Resource::Image { written: true, .. } => vk::DescriptorType::STORAGE_IMAGE,
            Resource::Image { .. } => vk::DescriptorType::SAMPLED_IMAGE,
            Resource::Texels { written: true, .. } => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
            Resource::Texels { .. } => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
            Resource::Sampler(_) => vk::DescriptorType::SAMPLER,
        }
    }
}

impl<'a> Job<'a> {
    pub fn new(spirv: &'a [u32], entry: &str, groups: [u32; 3]) -> Job<'a> {
        let (constants, pushed, memories, resources) = Default::default();
        Job { spirv, entry: CString::new(entry).unwrap(), groups, constants, pushed, memories, resources }
    }

    pub fn run(&mut self) {
        static LAVAPIPE: LazyLock<Mutex<(Entry, Device)>> = LazyLock::new(|| Mutex::new(open().unwrap()));
        let lavapipe = LAVAPIPE.lock().unwrap();
        Run { device: &lavapipe.1, cleanups: Vec::new() }.execute(self).unwrap();
    }
}

/// Opens lavapipe with every feature that it has. It has one queue, and one type of memory, which the host can see.
fn open() -> VkResult<(Entry, Device)> {
    // SAFETY: see the module.
    unsafe {
        let entry = Entry::load().expect("Vulkan is missing: run scripts/setup");
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let instance =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
        let mut all = instance.enumerate_physical_devices()?.into_iter();
        let lavapipe = all
            .find(|device| instance.get_physical_device_properties(*device).vendor_id == MESA)
            .expect("lavapipe is missing: run scripts/setup");
        let (mut v1_1, mut v1_2, mut v1_3) = (
            vk::PhysicalDeviceVulkan11Features::default(),
            vk::PhysicalDeviceVulkan12Features::default(),
            vk::PhysicalDeviceVulkan13Features::default(),
        );
        let mut features = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut v1_1)
            .push_next(&mut v1_2)
            .push_next(&mut v1_3);
        instance.get_physical_device_features2(lavapipe, &mut features);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
        let device = instance.create_device(lavapipe, &info, None)?;
        Ok((entry, device))
    }
}

const MESA: u32 = vk::VendorId::MESA.as_raw() as u32;

/// A memory of the job, on the device.
struct Placed {
    buffer: vk::Buffer,
    mapped: *mut u8,
    image: Option<(vk::Image, vk::ImageView, vk::BufferImageCopy)>,
}

struct Run<'a> {
    device: &'a Device,
    cleanups: Vec<Box<dyn FnOnce() + 'a>>,
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.cleanups.drain(..).rev().for_each(|cleanup| cleanup());
    }
}

/// Makes an object that lasts as long as the run.
macro_rules! make {
    ($run:expr, $create:ident, $destroy:ident, $info:expr) => {{
        let (device, info) = ($run.device, $info);
        // SAFETY: see the module.
        let object = unsafe { device.$create(&info, None)? };
        // SAFETY: the run is over by then.
        $run.cleanups.push(Box::new(move || unsafe { device.$destroy(object, None) }));
        object
    }};
}

impl Run<'_> {
    fn execute(&mut self, job: &mut Job) -> VkResult<()> {
        let placed = job.memories.iter().map(|memory| self.place(memory)).collect::<VkResult<Vec<_>>>()?;
        let set_layouts = self.set_layouts(job)?;
        let sets = self.descriptors(job, &set_layouts, &placed)?;
        let (pipeline, layout) = self.pipeline(job, &set_layouts)?;
        let pool =
            make!(self, create_command_pool, destroy_command_pool, vk::CommandPoolCreateInfo::default());
        let (device, compute, general) =
            (self.device, vk::PipelineBindPoint::COMPUTE, vk::ImageLayout::GENERAL);
        let images = || placed.iter().filter_map(|placed| Some((placed.buffer, placed.image?)));
        // SAFETY: see the module. Each mapping is as long as its memory's bytes.
        unsafe {
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?[0];
            let barrier = |images: &[vk::ImageMemoryBarrier]| {
                let (stages, access) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_WRITE);
                let all = vk::MemoryBarrier::default()
                    .src_access_mask(access)
                    .dst_access_mask(access | vk::AccessFlags::MEMORY_READ);
                device.cmd_pipeline_barrier(commands, stages, stages, Default::default(), &[all], &[], images)
            };
            device.begin_command_buffer(commands, &Default::default())?;
            for (buffer, (image, _, copy)) in images() {
                barrier(&[vk::ImageMemoryBarrier::default()
                    .image(image)
                    .new_layout(general)
                    .subresource_range(WHOLE)]);
                device.cmd_copy_buffer_to_image(commands, buffer, image, general, &[copy]);
            }
            barrier(&[]);
            device.cmd_bind_pipeline(commands, compute, pipeline);
            if !sets.is_empty() {
                device.cmd_bind_descriptor_sets(commands, compute, layout, 0, &sets, &[]);
            }
            if !job.pushed.is_empty() {
                device.cmd_push_constants(commands, layout, vk::ShaderStageFlags::COMPUTE, 0, &job.pushed);
            }
            device.cmd_dispatch(commands, job.groups[0], job.groups[1], job.groups[2]);
            barrier(&[]);
            for (buffer, (image, _, copy)) in images() {
                device.cmd_copy_image_to_buffer(commands, image, general, buffer, &[copy]);
            }
            device.end_command_buffer(commands)?;
            let submission = vk::SubmitInfo::default().command_buffers(slice::from_ref(&commands));
            device.queue_submit(device.get_device_queue(0, 0), &[submission], vk::Fence::null())?;
            device.device_wait_idle()?;
            for (memory, placed) in job.memories.iter_mut().zip(&placed) {
                ptr::copy_nonoverlapping(placed.mapped, memory.bytes.as_mut_ptr(), memory.bytes.len());
            }
        }
        Ok(())
    }

    fn allocate(&mut self, size: u64) -> VkResult<vk::DeviceMemory> {
        Ok(make!(self, allocate_memory, free_memory, vk::MemoryAllocateInfo::default().allocation_size(size)))
    }

    fn place(&mut self, memory: &Memory) -> VkResult<Placed> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::STORAGE_TEXEL_BUFFER
            | Usage::UNIFORM_TEXEL_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(memory.bytes.len() as u64).usage(usage);
        let buffer = make!(self, create_buffer, destroy_buffer, info);
        // SAFETY: see the module. The mapping is at least as long as the bytes.
        let mapped = unsafe {
            let room = self.allocate(self.device.get_buffer_memory_requirements(buffer).size)?;
            self.device.bind_buffer_memory(buffer, room, 0)?;
            let mapped = self.device.map_memory(room, 0, vk::WHOLE_SIZE, Default::default())?.cast();
            ptr::copy_nonoverlapping(memory.bytes.as_ptr(), mapped, memory.bytes.len());
            mapped
        };
        Ok(Placed { buffer, mapped, image: memory.picture.map(|picture| self.image(picture)).transpose()? })
    }

    fn image(&mut self, picture: Picture) -> VkResult<(vk::Image, vk::ImageView, vk::BufferImageCopy)> {
        use vk::ImageUsageFlags as Usage;
        let extent = vk::Extent3D { width: picture.width, height: picture.height, depth: 1 };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(picture.format)
            .extent(extent)
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(Usage::SAMPLED | Usage::STORAGE | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        let image = make!(self, create_image, destroy_image, info);
        // SAFETY: see the module.
        unsafe {
            let room = self.allocate(self.device.get_image_memory_requirements(image).size)?;
            self.device.bind_image_memory(image, room, 0)?;
        }
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(picture.format)
            .subresource_range(WHOLE);
        let layer = vk::ImageSubresourceLayers::default().aspect_mask(WHOLE.aspect_mask).layer_count(1);
        let copy = vk::BufferImageCopy::default().image_subresource(layer).image_extent(extent);
        Ok((image, make!(self, create_image_view, destroy_image_view, info), copy))
    }

    fn set_layouts(&mut self, job: &Job) -> VkResult<Vec<vk::DescriptorSetLayout>> {
        let count = job.resources.keys().map(|(set, _)| set + 1).max().unwrap_or(0);
        let layout = |set| {
            let resources = job.resources.range((set, 0)..(set + 1, 0));
            let bindings: Vec<_> = resources
                .map(|(&(_, binding), resource)| {
                    vk::DescriptorSetLayoutBinding::default()
                        .binding(binding)
                        .descriptor_type(resource.kind())
                        .descriptor_count(1)
                        .stage_flags(vk::ShaderStageFlags::COMPUTE)
                })
                .collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            Ok(make!(self, create_descriptor_set_layout, destroy_descriptor_set_layout, info))
        };
        (0..count).map(layout).collect()
    }

    fn descriptors(
        &mut self,
        job: &Job,
        layouts: &[vk::DescriptorSetLayout],
        placed: &[Placed],
    ) -> VkResult<Vec<vk::DescriptorSet>> {
        if layouts.is_empty() {
            return Ok(Vec::new());
        }
        let size = |resource: &Resource| vk::DescriptorPoolSize { ty: resource.kind(), descriptor_count: 1 };
        let sizes: Vec<_> = job.resources.values().map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
        let pool = make!(self, create_descriptor_pool, destroy_descriptor_pool, info);
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(layouts);
        // SAFETY: see the module.
        let sets = unsafe { self.device.allocate_descriptor_sets(&info)? };
        for (&(set, binding), &resource) in &job.resources {
            let mut buffer = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
            let mut image = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
            let mut view = vk::BufferView::null();
            match resource {
                Resource::Buffer { memory, offset, .. } => {
                    (buffer.buffer, buffer.offset) = (placed[memory].buffer, offset)
                }
                Resource::Image { memory, .. } => image.image_view = placed[memory].image.unwrap().1,
                Resource::Texels { memory, offset, size, format, .. } => {
                    let info = vk::BufferViewCreateInfo::default().buffer(placed[memory].buffer);
                    let info = info.format(format).offset(offset).range(size);
                    view = make!(self, create_buffer_view, destroy_buffer_view, info)
                }
                Resource::Sampler(sampler) => image.sampler = self.sampler(sampler)?,
            }
            // Vulkan reads whichever of the three suits the type.
            let write = vk::WriteDescriptorSet::default()
                .dst_set(sets[set as usize])
                .dst_binding(binding)
                .descriptor_type(resource.kind())
                .buffer_info(slice::from_ref(&buffer))
                .texel_buffer_view(slice::from_ref(&view))
                .image_info(slice::from_ref(&image));
            // SAFETY: see the module.
            unsafe { self.device.update_descriptor_sets(&[write], &[]) };
        }
        Ok(sets)
    }

    fn sampler(&mut self, sampler: Sampler) -> VkResult<vk::Sampler> {
        let filter = if sampler.linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .address_mode_u(sampler.addressing)
            .address_mode_v(sampler.addressing)
            .unnormalized_coordinates(!sampler.normalized);
        Ok(make!(self, create_sampler, destroy_sampler, info))
    }

    fn pipeline(
        &mut self,
        job: &Job,
        sets: &[vk::DescriptorSetLayout],
    ) -> VkResult<(vk::Pipeline, vk::PipelineLayout)> {
        let stage = vk::ShaderStageFlags::COMPUTE;
        let pushed = vk::PushConstantRange::default().stage_flags(stage).size(job.pushed.len() as u32);
        let pushed = (pushed.size > 0).then_some(pushed);
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(pushed.as_slice());
        let layout = make!(self, create_pipeline_layout, destroy_pipeline_layout, info);
        let info = vk::ShaderModuleCreateInfo::default().code(job.spirv);
        let module = make!(self, create_shader_module, destroy_shader_module, info);

        let entry = |(offset, &(constant_id, _))| vk::SpecializationMapEntry { constant_id, offset, size: 4 };
        let entries: Vec<_> = (0..).step_by(4).zip(&job.constants).map(entry).collect();
        let data: Vec<u8> = job.constants.iter().flat_map(|(_, value)| value.to_ne_bytes()).collect();
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let shader = vk::PipelineShaderStageCreateInfo::default()
            .stage(stage)
            .module(module)
            .name(&job.entry)
            .specialization_info(&constants);
        let (device, info) =
            (self.device, vk::ComputePipelineCreateInfo::default().stage(shader).layout(layout));
        // SAFETY: see the module.
        let pipelines = unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        let pipeline = pipelines.map_err(|(_, error)| error)?[0];
        // SAFETY: the run is over by then.
        self.cleanups.push(Box::new(move || unsafe { device.destroy_pipeline(pipeline, None) }));
        Ok((pipeline, layout))
    }
}

/// The one level and layer of an image.
const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};
