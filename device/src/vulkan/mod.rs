//! SPIR-V on Vulkan 1.2. Argument `n` of a kernel is the storage buffer at binding `n`.

mod abilities;

use crate::driver::{Driver, KERNEL_TIMEOUT};
use crate::work::{concrete_bytes, definite};
use crate::{Description, Failure, Memory, Work};
use abilities::{Abilities, Demands, Features};
use ash::vk;
use plumb_oracle::{Argument, Contents, Launch};
use std::ffi::{CStr, CString};

const INSTALL: &str = "on Debian, `apt-get install libvulkan1 mesa-vulkan-drivers`";
const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

pub(crate) struct Vulkan {
    device: ash::Device,
    queue: vk::Queue,
    pool: vk::CommandPool,
    description: Description,
    device_count: usize,
    abilities: Abilities,
    /// A mask of the memory types that the host can read and write without flushing.
    coherent_memory_types: u32,
    _loader: ash::Entry,
}

/// For each object that has been made for one case, the closure that destroys it. They run in reverse order.
type Undo<'v> = Vec<Box<dyn FnOnce() + 'v>>;

/// A compute pipeline, whose arguments are all in one descriptor set.
struct Pipeline {
    handle: vk::Pipeline,
    layout: vk::PipelineLayout,
    set_layout: vk::DescriptorSetLayout,
}

/// A buffer that is mapped.
struct Mapped {
    buffer: vk::Buffer,
    bytes: *mut u8,
    length: usize,
}

impl From<vk::Result> for Failure {
    fn from(error: vk::Result) -> Self {
        match error {
            vk::Result::TIMEOUT => Self::Died("the kernel does not finish".into()),
            vk::Result::ERROR_DEVICE_LOST => Self::Died("the kernel brings the device down".into()),
            _ => Self::Refused(format!("Vulkan gives {error:?}")),
        }
    }
}

/// The devices with Vulkan 1.2, each with its family of queues. A software device counts only if there is no GPU.
///
/// # Safety
/// The instance must be alive.
unsafe fn usable_devices(instance: &ash::Instance) -> Vec<(vk::PhysicalDevice, vk::PhysicalDeviceProperties, u32)> {
    // SAFETY: each handle comes from the instance.
    let mut devices: Vec<_> = unsafe {
        let usable = |physical: vk::PhysicalDevice| {
            let properties = instance.get_physical_device_properties(physical);
            let families = instance.get_physical_device_queue_family_properties(physical);
            let family = families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE))?;
            (properties.api_version >= vk::API_VERSION_1_2).then_some((physical, properties, family as u32))
        };
        instance.enumerate_physical_devices().unwrap_or_default().into_iter().filter_map(usable).collect()
    };
    let is_gpu = |properties: &vk::PhysicalDeviceProperties| properties.device_type != vk::PhysicalDeviceType::CPU;
    if devices.iter().any(|(_, properties, _)| is_gpu(properties)) {
        devices.retain(|(_, properties, _)| is_gpu(properties));
    }
    devices
}

/// Opens a device with all its features but `robustBufferAccess`, which would hide accesses that are out of bounds.
///
/// # Safety
/// The device and the family must be the instance's.
unsafe fn open_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    family: u32,
) -> Result<(ash::Device, Abilities), Failure> {
    const SIZE_CONTROL: &CStr = ash::ext::subgroup_size_control::NAME;
    let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
    let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
    let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
    let mut size_control = vk::PhysicalDeviceSubgroupSizeControlFeatures::default();
    // SAFETY: each structure outlives its call.
    unsafe {
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12);
        let mut extensions = Vec::new();
        let offered = instance.enumerate_device_extension_properties(physical)?;
        if offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(SIZE_CONTROL)) {
            properties = properties.push_next(&mut sizes);
            features = features.push_next(&mut size_control);
            extensions.push(SIZE_CONTROL.as_ptr());
        }
        instance.get_physical_device_properties2(physical, &mut properties);
        instance.get_physical_device_features2(physical, &mut features);
        features.features.robust_buffer_access = vk::FALSE;
        let limits = properties.properties.limits;
        let v10 = features.features;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        let device = instance.create_device(physical, &info.push_next(&mut features), None)?;
        let features = Features { v10, v11: &v11, v12: &v12, size_control: &size_control };
        Ok((device, Abilities::new(limits, features, &subgroups, &sizes)))
    }
}

/// A mask with bit `n` set if the host can map memory type `n`, and needs no flushes for it.
fn coherent_memory_types(memory: &vk::PhysicalDeviceMemoryProperties) -> u32 {
    let wanted = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
    let mut mask = 0;
    for (index, memory_type) in memory.memory_types_as_slice().iter().enumerate() {
        if memory_type.property_flags.contains(wanted) {
            mask |= 1 << index;
        }
    }
    mask
}

impl Vulkan {
    pub fn open(number: usize) -> Result<Self, Failure> {
        let missing = |what: &str| Failure::Refused(format!("{what}; {INSTALL}"));
        // SAFETY: the library is the system's Vulkan loader. Each handle comes from the call before, each structure
        // outlives its call, and neither the instance nor the device is ever destroyed.
        unsafe {
            let loader = ash::Entry::load().map_err(|_| missing("there is no Vulkan loader"))?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let instance =
                loader.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None);
            let instance = instance.map_err(|_| missing("there is no Vulkan driver"))?;
            let devices = usable_devices(&instance);
            let &(physical, properties, family) =
                devices.get(number).ok_or_else(|| missing("there is no device with Vulkan 1.2"))?;
            let (device, abilities) = open_device(&instance, physical, family)?;
            let memory = instance.get_physical_device_memory_properties(physical);
            let queue = device.get_device_queue(family, 0);
            let pool_info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            let pool = device.create_command_pool(&pool_info, None)?;
            Ok(Self {
                queue,
                pool,
                device,
                description: Description {
                    name: properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into(),
                    is_software: properties.device_type == vk::PhysicalDeviceType::CPU,
                    subgroup_size: abilities.subgroups.size,
                    card: None,
                },
                device_count: devices.len(),
                abilities,
                coherent_memory_types: coherent_memory_types(&memory),
                _loader: loader,
            })
        }
    }

    /// Makes a mapped buffer that holds these contents.
    ///
    /// # Safety
    /// Nothing that is made may be used once `undo` has been run.
    unsafe fn upload<'v>(&'v self, contents: &Contents, undo: &mut Undo<'v>) -> Result<Mapped, Failure> {
        let device = &self.device;
        let bytes = concrete_bytes(contents);
        // The size is a whole number of words, and never zero, which Vulkan forbids.
        let size = bytes.len().next_multiple_of(4) as u64 + 4;
        let info = vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        // SAFETY: the memory is as large as the buffer needs, which is more than the bytes.
        unsafe {
            let buffer = device.create_buffer(&info, None)?;
            undo.push(Box::new(move || device.destroy_buffer(buffer, None)));
            let needs = device.get_buffer_memory_requirements(buffer);
            let memory_type = (needs.memory_type_bits & self.coherent_memory_types).trailing_zeros();
            let allocation =
                vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(memory_type);
            let memory = device.allocate_memory(&allocation, None)?;
            undo.push(Box::new(move || device.free_memory(memory, None)));
            device.bind_buffer_memory(buffer, memory, 0)?;
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast::<u8>();
            mapped.copy_from(bytes.as_ptr(), bytes.len());
            Ok(Mapped { buffer, bytes: mapped, length: bytes.len() })
        }
    }

    /// Compiles the kernel `name` of a SPIR-V module. It takes `argument_count` storage buffers.
    ///
    /// # Safety
    /// As for `upload`.
    unsafe fn create_pipeline<'v>(
        &'v self,
        words: &[u32],
        name: &CStr,
        argument_count: u32,
        demands: &Demands,
        undo: &mut Undo<'v>,
    ) -> Result<Pipeline, Failure> {
        let device = &self.device;
        let binding = |number| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(STORAGE)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let bindings: Vec<_> = (0..argument_count).map(binding).collect();
        // SAFETY: each handle comes from a call before, and each structure outlives its call. A module that is not valid
        // can harm only this worker.
        unsafe {
            let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
            undo.push(Box::new(move || device.destroy_shader_module(module, None)));

            let set_info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layout = device.create_descriptor_set_layout(&set_info, None)?;
            undo.push(Box::new(move || device.destroy_descriptor_set_layout(set_layout, None)));

            let set_layouts = [set_layout];
            let layout_info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
            let layout = device.create_pipeline_layout(&layout_info, None)?;
            undo.push(Box::new(move || device.destroy_pipeline_layout(layout, None)));

            let mut stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(name);
            if demands.full_subgroups {
                stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
            }
            let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
            if let Some(size) = demands.subgroup_size {
                required.required_subgroup_size = size;
                stage = stage.push_next(&mut required);
            }
            let info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)];
            let pipelines = device.create_compute_pipelines(vk::PipelineCache::null(), &info, None);
            let handle = pipelines.map_err(|(_, error)| error)?[0];
            undo.push(Box::new(move || device.destroy_pipeline(handle, None)));
            Ok(Pipeline { handle, layout, set_layout })
        }
    }

    /// Allocates the descriptor set for a pipeline's arguments, from a pool of its own.
    ///
    /// # Safety
    /// As for `upload`. The pipeline must be this device's.
    unsafe fn create_descriptor_set<'v>(
        &'v self,
        pipeline: &Pipeline,
        argument_count: u32,
        undo: &mut Undo<'v>,
    ) -> Result<vk::DescriptorSet, Failure> {
        let device = &self.device;
        let sizes = [vk::DescriptorPoolSize::default().ty(STORAGE).descriptor_count(argument_count.max(1))];
        let pool_info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let set_layouts = [pipeline.set_layout];
        // SAFETY: each handle is this device's, and each structure outlives its call.
        unsafe {
            let pool = device.create_descriptor_pool(&pool_info, None)?;
            undo.push(Box::new(move || device.destroy_descriptor_pool(pool, None)));
            let set_info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
            Ok(device.allocate_descriptor_sets(&set_info)?[0])
        }
    }

    /// Records a launch on buffers of its own, and gives those.
    ///
    /// # Safety
    /// As for `upload`. The commands must be being recorded.
    unsafe fn record<'v>(
        &'v self,
        work: &Work,
        launch: &Launch,
        commands: vk::CommandBuffer,
        undo: &mut Undo<'v>,
    ) -> Result<Vec<Mapped>, Failure> {
        let device = &self.device;
        let words: Vec<u32> =
            work.code_of(launch)?.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let demands = self.abilities.admit(&words, launch).map_err(Failure::Refused)?;
        let argument_count = launch.arguments.len() as u32;
        let name = CString::new(&*launch.kernel).map_err(|_| Failure::Refused("its name holds a zero byte".into()))?;
        // SAFETY: each handle comes from a call before, and each structure outlives its call.
        unsafe {
            let pipeline = self.create_pipeline(&words, &name, argument_count, &demands, undo)?;
            let set = self.create_descriptor_set(&pipeline, argument_count, undo)?;
            let mut buffers = Vec::new();
            for buffer in &launch.buffers {
                buffers.push(self.upload(&buffer.before, undo)?);
            }
            for (number, argument) in (0..).zip(&launch.arguments) {
                let Argument::Address { buffer, offset } = *argument else { continue };
                let info = [vk::DescriptorBufferInfo::default()
                    .buffer(buffers[buffer].buffer)
                    .offset(offset)
                    .range(vk::WHOLE_SIZE)];
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(number)
                    .descriptor_type(STORAGE)
                    .buffer_info(&info);
                device.update_descriptor_sets(&[write], &[]);
            }
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline.handle);
            device.cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::COMPUTE, pipeline.layout, 0, &[set], &[]);
            let [x, y, z] = launch.grid.blocks;
            device.cmd_dispatch(commands, x, y, z);
            Ok(buffers)
        }
    }

    /// Submits all launches at once, and waits for them.
    ///
    /// # Safety
    /// As for `upload`.
    unsafe fn submit<'v>(&'v self, work: &Work, undo: &mut Undo<'v>) -> Result<Memory, Failure> {
        let device = &self.device;
        // SAFETY: as in `record`. The buffers are read once the fence and the barrier have made them the host's again.
        unsafe {
            let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?[0];
            undo.push(Box::new(move || device.free_command_buffers(self.pool, &[commands])));
            device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            let mut launches = Vec::new();
            for launch in &work.launches {
                launches.push(self.record(work, launch, commands, undo)?);
            }
            let written = [vk::MemoryBarrier::default()
                .src_access_mask(vk::AccessFlags::SHADER_WRITE)
                .dst_access_mask(vk::AccessFlags::HOST_READ)];
            let from = vk::PipelineStageFlags::COMPUTE_SHADER;
            let to = vk::PipelineStageFlags::HOST;
            device.cmd_pipeline_barrier(commands, from, to, vk::DependencyFlags::empty(), &written, &[], &[]);
            device.end_command_buffer(commands)?;
            let fence = device.create_fence(&vk::FenceCreateInfo::default(), None)?;
            undo.push(Box::new(move || device.destroy_fence(fence, None)));
            device.queue_submit(self.queue, &[vk::SubmitInfo::default().command_buffers(&[commands])], fence)?;
            device.wait_for_fences(&[fence], true, KERNEL_TIMEOUT.as_nanos() as u64)?;
            let read = |mapped: &Mapped| definite(std::slice::from_raw_parts(mapped.bytes, mapped.length));
            Ok(launches.iter().map(|buffers| buffers.iter().map(read).collect()).collect())
        }
    }
}

impl Driver for Vulkan {
    fn description(&self) -> Description {
        self.description.clone()
    }

    fn device_count(&self) -> usize {
        self.device_count
    }

    fn run(&self, work: &Work) -> Result<Memory, Failure> {
        let mut undo = Undo::new();
        // SAFETY: only copies of the buffers are kept. What a kernel that has not finished may still use is not destroyed.
        let memory = unsafe { self.submit(work, &mut undo) };
        if !matches!(memory, Err(Failure::Died(_))) {
            for destroy in undo.into_iter().rev() {
                destroy();
            }
        }
        memory
    }
}
