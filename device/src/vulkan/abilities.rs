//! What a Vulkan device can do, and whether a launch asks for more. Such a launch is undefined behaviour.

use ash::vk::{self, SubgroupFeatureFlags as Subgroup};
use plumb_oracle::{Argument, Launch};

/// The values of SPIR-V's `Capability` enumeration.
mod capability {
    pub const MATRIX: u32 = 0;
    pub const SHADER: u32 = 1;
    pub const FLOAT16: u32 = 9;
    pub const FLOAT64: u32 = 10;
    pub const INT64: u32 = 11;
    pub const INT64_ATOMICS: u32 = 12;
    pub const INT16: u32 = 22;
    pub const INT8: u32 = 39;
    pub const GROUP_NON_UNIFORM: u32 = 61;
    pub const GROUP_NON_UNIFORM_VOTE: u32 = 62;
    pub const GROUP_NON_UNIFORM_ARITHMETIC: u32 = 63;
    pub const GROUP_NON_UNIFORM_BALLOT: u32 = 64;
    pub const GROUP_NON_UNIFORM_SHUFFLE: u32 = 65;
    pub const GROUP_NON_UNIFORM_SHUFFLE_RELATIVE: u32 = 66;
    pub const GROUP_NON_UNIFORM_CLUSTERED: u32 = 67;
    pub const GROUP_NON_UNIFORM_QUAD: u32 = 68;
    pub const STORAGE_BUFFER_16_BIT_ACCESS: u32 = 4433;
    pub const STORAGE_BUFFER_8_BIT_ACCESS: u32 = 4448;
}

/// The capabilities for arithmetic on other widths than 32 bits, apart from `Float64`.
const OTHER_WIDTHS: [u32; 4] = [capability::FLOAT16, capability::INT64, capability::INT16, capability::INT8];
/// The capabilities for ops on subgroups.
const SUBGROUP_OPS: std::ops::RangeInclusive<u32> =
    capability::GROUP_NON_UNIFORM_VOTE..=capability::GROUP_NON_UNIFORM_QUAD;

#[derive(Clone, Default)]
pub(super) struct Abilities {
    pub limits: vk::PhysicalDeviceLimits,
    /// The numbers of the SPIR-V capabilities that it has.
    pub capabilities: Vec<u32>,
    pub subgroups: Subgroups,
    pub has_wide_shared_atomics: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Subgroups {
    /// What the device reports. Unless a pipeline asks for it, Intel's may run fewer lanes.
    pub size: u32,
    /// The least and the greatest that it may choose.
    pub sizes: [u32; 2],
    pub can_be_full: bool,
    pub can_require_a_size: bool,
    pub most_in_a_workgroup: u32,
    pub take_other_widths: bool,
}

/// What a pipeline has to ask for.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Demands {
    pub full_subgroups: bool,
    pub subgroup_size: Option<u32>,
}

pub(super) struct Features<'f> {
    pub v10: vk::PhysicalDeviceFeatures,
    pub v11: &'f vk::PhysicalDeviceVulkan11Features<'f>,
    pub v12: &'f vk::PhysicalDeviceVulkan12Features<'f>,
    pub size_control: &'f vk::PhysicalDeviceSubgroupSizeControlFeatures<'f>,
}

impl Abilities {
    pub fn new(
        limits: vk::PhysicalDeviceLimits,
        Features { v10, v11, v12, size_control }: Features,
        subgroups: &vk::PhysicalDeviceSubgroupProperties,
        sizes: &vk::PhysicalDeviceSubgroupSizeControlProperties,
    ) -> Self {
        let in_kernels = subgroups.supported_stages.contains(vk::ShaderStageFlags::COMPUTE);
        let has = |operations| (in_kernels && subgroups.supported_operations.contains(operations)).into();
        let capabilities = [
            (capability::MATRIX, vk::TRUE),
            (capability::SHADER, vk::TRUE),
            (capability::FLOAT16, v12.shader_float16),
            (capability::FLOAT64, v10.shader_float64),
            (capability::INT64, v10.shader_int64),
            (capability::INT64_ATOMICS, v12.shader_buffer_int64_atomics),
            (capability::INT16, v10.shader_int16),
            (capability::INT8, v12.shader_int8),
            (capability::GROUP_NON_UNIFORM, has(Subgroup::BASIC)),
            (capability::GROUP_NON_UNIFORM_VOTE, has(Subgroup::VOTE)),
            (capability::GROUP_NON_UNIFORM_ARITHMETIC, has(Subgroup::ARITHMETIC)),
            (capability::GROUP_NON_UNIFORM_BALLOT, has(Subgroup::BALLOT)),
            (capability::GROUP_NON_UNIFORM_SHUFFLE, has(Subgroup::SHUFFLE)),
            (capability::GROUP_NON_UNIFORM_SHUFFLE_RELATIVE, has(Subgroup::SHUFFLE_RELATIVE)),
            (capability::GROUP_NON_UNIFORM_CLUSTERED, has(Subgroup::CLUSTERED)),
            (capability::STORAGE_BUFFER_16_BIT_ACCESS, v11.storage_buffer16_bit_access),
            (capability::STORAGE_BUFFER_8_BIT_ACCESS, v12.storage_buffer8_bit_access),
        ];
        let supported = capabilities.into_iter().filter(|&(_, is_supported)| is_supported == vk::TRUE);
        Self {
            limits,
            capabilities: supported.map(|(number, _)| number).collect(),
            subgroups: Subgroups {
                size: subgroups.subgroup_size,
                sizes: [sizes.min_subgroup_size, sizes.max_subgroup_size],
                can_be_full: size_control.compute_full_subgroups == vk::TRUE,
                can_require_a_size: size_control.subgroup_size_control == vk::TRUE
                    && sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE),
                most_in_a_workgroup: sizes.max_compute_workgroup_subgroups,
                take_other_widths: v12.shader_subgroup_extended_types == vk::TRUE,
            },
            has_wide_shared_atomics: v12.shader_shared_int64_atomics == vk::TRUE,
        }
    }

    /// What to ask for so that the device runs this module and this launch as the oracle has, or why it cannot.
    pub fn admit(&self, words: &[u32], launch: &Launch) -> Result<Demands, String> {
        self.ensure_capabilities(words, launch)?;
        self.ensure_limits(launch)?;
        launch.subgroup_size.map_or(Ok(Demands::default()), |size| self.subgroups.demands(size, launch.grid.threads))
    }

    fn ensure_capabilities(&self, words: &[u32], launch: &Launch) -> Result<(), String> {
        let declared = declared_capabilities(words);
        if let Some(lacking) = declared.iter().find(|capability| !self.capabilities.contains(capability)) {
            return Err(format!("the device lacks SPIR-V's capability {lacking}"));
        }
        let has_subgroup_ops = declared.iter().any(|number| SUBGROUP_OPS.contains(number));
        let has_other_widths = declared.iter().any(|number| OTHER_WIDTHS.contains(number));
        if has_subgroup_ops && has_other_widths && !self.subgroups.take_other_widths {
            return Err("the device lacks the feature `shaderSubgroupExtendedTypes`".into());
        }
        if declared.contains(&capability::INT64_ATOMICS) && launch.workgroup_bytes > 0 && !self.has_wide_shared_atomics
        {
            return Err("the device lacks the feature `shaderSharedInt64Atomics`".into());
        }
        Ok(())
    }

    fn ensure_limits(&self, launch: &Launch) -> Result<(), String> {
        let limits = &self.limits;
        let bindings = launch.arguments.len() as u64;
        let largest = launch.buffers.iter().map(|buffer| buffer.before.0.len() as u64).max().unwrap_or(0);
        let threads: u64 = launch.grid.threads.iter().map(|&size| u64::from(size)).product();
        let mut needs = vec![
            ("maxPerStageDescriptorStorageBuffers", bindings, limits.max_per_stage_descriptor_storage_buffers),
            ("maxDescriptorSetStorageBuffers", bindings, limits.max_descriptor_set_storage_buffers),
            ("maxStorageBufferRange", largest, limits.max_storage_buffer_range),
            ("maxComputeSharedMemorySize", launch.workgroup_bytes, limits.max_compute_shared_memory_size),
            ("maxComputeWorkGroupInvocations", threads, limits.max_compute_work_group_invocations),
        ];
        for dim in 0..3 {
            needs.push((
                "maxComputeWorkGroupSize",
                launch.grid.threads[dim].into(),
                limits.max_compute_work_group_size[dim],
            ));
            needs.push((
                "maxComputeWorkGroupCount",
                launch.grid.blocks[dim].into(),
                limits.max_compute_work_group_count[dim],
            ));
        }
        if let Some((name, _, limit)) = needs.into_iter().find(|&(_, needed, limit)| needed > limit.into()) {
            return Err(format!("the launch is beyond the device's `{name}` of {limit}"));
        }
        let alignment = limits.min_storage_buffer_offset_alignment;
        let is_aligned = |argument: &Argument| match argument {
            Argument::Address { offset, .. } => offset.is_multiple_of(alignment),
            Argument::Bytes(_) => false,
        };
        if !launch.arguments.iter().all(is_aligned) {
            return Err(format!("an argument is not a buffer at a multiple of {alignment} bytes"));
        }
        Ok(())
    }
}

/// The operands of the `OpCapability` instructions, which come first in a SPIR-V module.
fn declared_capabilities(words: &[u32]) -> Vec<u32> {
    const HEADER_WORDS: usize = 5;
    // The first word of an instruction has its length in words in the high half, and its opcode in the low half.
    const OP_CAPABILITY: u32 = 2 << 16 | 17;
    let (pairs, _) = words.get(HEADER_WORDS..).unwrap_or_default().as_chunks::<2>();
    pairs.iter().take_while(|pair| pair[0] == OP_CAPABILITY).map(|pair| pair[1]).collect()
}

impl Subgroups {
    /// The oracle fills each subgroup with threads in order. Only with full subgroups is a device held to that.
    fn demands(self, size: u32, threads: [u32; 3]) -> Result<Demands, String> {
        let has_no_other_size = self.sizes == [size; 2];
        if !self.can_be_full || !(has_no_other_size || self.can_require_a_size) {
            return Err("the device cannot promise full subgroups of a known size".into());
        }
        if !threads[0].is_multiple_of(size) {
            return Err(format!("its rows of threads do not fill subgroups of {size} lanes"));
        }
        if !has_no_other_size && threads.iter().product::<u32>() / size > self.most_in_a_workgroup {
            return Err(format!(
                "the launch is beyond the device's `maxComputeWorkgroupSubgroups` of {}",
                self.most_in_a_workgroup
            ));
        }
        Ok(Demands { full_subgroups: true, subgroup_size: (!has_no_other_size).then_some(size) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_that_may_run_fewer_lanes_than_it_reports_is_told_the_size_or_gets_no_launch() {
        let intel = Subgroups {
            size: 32,
            sizes: [8, 32],
            can_be_full: true,
            can_require_a_size: true,
            most_in_a_workgroup: 4,
            take_other_widths: true,
        };
        assert_eq!(intel.demands(32, [64, 1, 1]), Ok(Demands { full_subgroups: true, subgroup_size: Some(32) }));
        assert!(intel.demands(32, [16, 2, 1]).is_err() && intel.demands(32, [256, 1, 1]).is_err());
        assert!(Subgroups { can_require_a_size: false, ..intel }.demands(32, [32, 1, 1]).is_err());
        assert!(Subgroups { can_be_full: false, ..intel }.demands(32, [32, 1, 1]).is_err());
        let nvidia = Subgroups { sizes: [32, 32], can_require_a_size: false, ..intel };
        assert_eq!(nvidia.demands(32, [32, 1, 1]), Ok(Demands { full_subgroups: true, subgroup_size: None }));
    }
}
