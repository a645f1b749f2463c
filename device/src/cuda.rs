//! PTX on CUDA's driver API.

use crate::driver::{Driver, KERNEL_TIMEOUT};
use crate::work::{concrete_bytes, definite};
use crate::{Description, Failure, Memory, Work};
use cudarc::driver::result::{self, DriverError};
use cudarc::driver::sys::{self, CUdevice_attribute, CUdeviceptr, CUjit_option, CUmodule, CUresult};
use plumb_lowering::Card;
use plumb_oracle::{Argument, Buffer, Launch};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

/// After one of these, every later call of the process fails too.
const STICKY: [CUresult; 14] = [
    CUresult::CUDA_ERROR_ECC_UNCORRECTABLE,
    CUresult::CUDA_ERROR_NVLINK_UNCORRECTABLE,
    CUresult::CUDA_ERROR_ILLEGAL_ADDRESS,
    CUresult::CUDA_ERROR_LAUNCH_TIMEOUT,
    CUresult::CUDA_ERROR_CONTEXT_IS_DESTROYED,
    CUresult::CUDA_ERROR_ASSERT,
    CUresult::CUDA_ERROR_HARDWARE_STACK_ERROR,
    CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION,
    CUresult::CUDA_ERROR_MISALIGNED_ADDRESS,
    CUresult::CUDA_ERROR_INVALID_ADDRESS_SPACE,
    CUresult::CUDA_ERROR_INVALID_PC,
    CUresult::CUDA_ERROR_LAUNCH_FAILED,
    CUresult::CUDA_ERROR_EXTERNAL_DEVICE,
    CUresult::CUDA_ERROR_UNKNOWN,
];

/// A version of the driver, as 1000 * major + 10 * minor, and the newest PTX that it reads, as 10 * major + minor.
const PTX_VERSIONS: [(i32, u32); 18] = [
    (11_000, 70),
    (11_010, 71),
    (11_020, 72),
    (11_030, 73),
    (11_040, 74),
    (11_050, 75),
    (11_060, 76),
    (11_070, 77),
    (11_080, 78),
    (12_000, 80),
    (12_010, 81),
    (12_020, 82),
    (12_030, 83),
    (12_040, 84),
    (12_050, 85),
    (12_080, 87),
    (12_090, 88),
    (13_000, 90),
];

/// Older cards lack the independent scheduling of threads that the oracle's meaning of a shuffle counts on.
const OLDEST_CAPABILITY: u32 = 70;

/// So many bytes after each buffer are left uninitialized, so that `initcheck` sees a read beyond its end.
const GUARD: usize = 256;

/// The driver reads as many bytes of an argument as the kernel's parameter has, and that type may be padded.
const ARGUMENT_PADDING: usize = 16;

pub(crate) struct Cuda {
    name: String,
    card: Card,
    device_count: usize,
}

/// What is on the device, and is given back when the work is over.
#[derive(Default)]
struct Resources {
    modules: BTreeMap<String, CUmodule>,
    buffers: Vec<CUdeviceptr>,
}

fn failed(step: &str) -> impl Fn(DriverError) -> Failure {
    move |DriverError(error)| {
        let message = format!("CUDA cannot {step}: {error:?}");
        if STICKY.contains(&error) { Failure::Died(message) } else { Failure::Refused(message) }
    }
}

fn c_string(bytes: impl Into<Vec<u8>>) -> Result<CString, Failure> {
    CString::new(bytes).map_err(|_| Failure::Refused("its PTX or its name holds a zero byte".into()))
}

impl Cuda {
    pub fn open(number: usize) -> Result<Self, Failure> {
        // SAFETY: the library is NVIDIA's driver, and the device is the one that it has just given. The process has
        // just begun, and has no other thread that could read the environment.
        unsafe {
            // No kernel comes twice, and the cache would push the user's own out of their home folder.
            std::env::set_var("CUDA_CACHE_DISABLE", "1");
            if !sys::is_culib_present() {
                return Err(Failure::Refused("there is no libcuda.so, which comes with NVIDIA's driver".into()));
            }
            let device_count =
                result::init().and_then(|()| result::device::get_count()).map_err(failed("find a GPU"))?;
            let device = result::device::get(number as i32).map_err(failed("find a GPU"))?;
            let name = result::device::get_name(device).map_err(failed("open the GPU"))?;
            let attribute = |name| result::device::get_attribute(device, name).map_err(failed("open the GPU"));
            let major = attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
            let minor = attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
            let mut version = 0;
            sys::cuDriverGetVersion(&mut version).result().map_err(failed("tell its version"))?;
            let card = card(&name, (10 * major + minor) as u32, version)?;
            let context = result::primary_ctx::retain(device).map_err(failed("open the GPU"))?;
            result::ctx::set_current(context).map_err(failed("open the GPU"))?;
            Ok(Self { name, card, device_count: device_count as usize })
        }
    }

    fn load(&self, ptx: Vec<u8>) -> Result<CUmodule, Failure> {
        let ptx = c_string(ptx)?;
        if let Some(objection) = self.card.objection_to(&ptx.to_string_lossy()) {
            return Err(Failure::Refused(objection));
        }
        if ptx.to_string_lossy().lines().any(|line| line.starts_with(".extern .func") && line.contains(" __nv_")) {
            return Err(Failure::Refused("it calls NVIDIA's libdevice, which the toolchain has not linked".into()));
        }
        let mut log = vec![0_u8; 4096];
        let mut options = [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast::<c_void>(), std::ptr::without_provenance_mut(log.len() - 1)];
        let mut module = null_mut();
        // SAFETY: the text ends in a zero, and it, the options and the log outlive the call.
        let loaded = unsafe {
            sys::cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr())
        };
        if matches!(loaded, CUresult::CUDA_ERROR_INVALID_PTX | CUresult::CUDA_ERROR_INVALID_IMAGE) {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            return Err(Failure::Rejected(format!("{loaded:?}: {}", log.trim())));
        }
        loaded.result().map_err(failed("load the PTX"))?;
        Ok(module)
    }

    /// Runs one launch, and gives what it leaves in its buffers.
    fn launch(
        &self,
        work: &Work,
        launch: &Launch,
        resources: &mut Resources,
    ) -> Result<Vec<plumb_oracle::Contents>, Failure> {
        let code = work.code_of(launch)?;
        if !resources.modules.contains_key(&launch.module) {
            resources.modules.insert(launch.module.clone(), self.load(code)?);
        }
        let mut buffers = Vec::new();
        for buffer in &launch.buffers {
            buffers.push(resources.upload(buffer).map_err(failed("make a buffer"))?);
        }
        let bytes = |argument: &Argument| match argument {
            Argument::Bytes(contents) => [concrete_bytes(contents), vec![0; ARGUMENT_PADDING]].concat(),
            Argument::Address { buffer, offset } => u128::from(buffers[*buffer] + offset).to_le_bytes().into(),
        };
        let mut arguments: Vec<Vec<u8>> = launch.arguments.iter().map(bytes).collect();
        let mut pointers: Vec<_> = arguments.iter_mut().map(|bytes| bytes.as_mut_ptr().cast()).collect();
        let [blocks, threads] = [launch.grid.blocks, launch.grid.threads].map(Into::into);
        // SAFETY: the module is loaded, and the arguments outlive the call. A wrong kernel can harm only this worker.
        unsafe {
            let kernel = result::module::get_function(resources.modules[&launch.module], c_string(&*launch.kernel)?);
            let kernel = kernel.map_err(failed("find the kernel"))?;
            result::launch_kernel(kernel, blocks, threads, 0, null_mut(), &mut pointers)
                .map_err(failed("launch it"))?;
        }
        finish()?;
        let download = |(start, buffer): (CUdeviceptr, &Buffer)| {
            let mut bytes = vec![0_u8; buffer.before.0.len()];
            // SAFETY: the allocation is longer than the bytes.
            unsafe { result::memcpy_dtoh_sync(&mut bytes, start) }.map_err(failed("read a buffer"))?;
            Ok(definite(&bytes))
        };
        buffers.into_iter().zip(&launch.buffers).map(download).collect()
    }
}

fn card(name: &str, capability: u32, driver_version: i32) -> Result<Card, Failure> {
    let Some(&(_, ptx_version)) = PTX_VERSIONS.iter().rfind(|row| row.0 <= driver_version) else {
        let (major, minor) = (driver_version / 1000, driver_version % 1000 / 10);
        return Err(Failure::Refused(format!(
            "the driver is for CUDA {major}.{minor}, and 11.0 is the oldest that works"
        )));
    };
    if capability < OLDEST_CAPABILITY {
        return Err(Failure::Refused(format!(
            "{name} is sm_{capability}, and sm_{OLDEST_CAPABILITY} is the oldest that works"
        )));
    }
    Ok(Card { capability, ptx_version })
}

impl Resources {
    /// Copies a buffer to the device. The bytes that the kernel has no reason to read are left out, so that `initcheck`
    /// knows them to be uninitialized.
    fn upload(&mut self, buffer: &Buffer) -> Result<CUdeviceptr, DriverError> {
        let bytes = concrete_bytes(&buffer.before);
        // SAFETY: each copy lies within the allocation, which is longer than the bytes.
        unsafe {
            let start = result::malloc_sync(bytes.len() + GUARD)?;
            self.buffers.push(start);
            let mut offset = 0;
            // An empty gap at the end has the bytes after the last real gap copied too.
            let end = bytes.len()..bytes.len();
            for gap in buffer.unread.iter().chain([&end]) {
                if let Some(given) = bytes.get(offset..gap.start)
                    && !given.is_empty()
                {
                    result::memcpy_htod_sync(start + offset as u64, given)?;
                }
                offset = gap.end;
            }
            Ok(start)
        }
    }
}

/// Waits for all that is queued. It polls, since a blocking call would never return from a kernel that hangs.
fn finish() -> Result<(), Failure> {
    let started = Instant::now();
    loop {
        // SAFETY: the default stream always exists.
        match unsafe { sys::cuStreamQuery(null_mut()) } {
            CUresult::CUDA_SUCCESS => return Ok(()),
            CUresult::CUDA_ERROR_NOT_READY if started.elapsed() < KERNEL_TIMEOUT => {
                std::thread::sleep(Duration::from_micros(50))
            }
            CUresult::CUDA_ERROR_NOT_READY => return Err(Failure::Died("the kernel does not finish".into())),
            error => return Err(Failure::Died(format!("the kernel faults with {error:?}"))),
        }
    }
}

impl Driver for Cuda {
    fn description(&self) -> Description {
        Description { name: self.name.clone(), is_software: false, subgroup_size: 32, card: Some(self.card) }
    }

    fn device_count(&self) -> usize {
        self.device_count
    }

    fn run(&self, work: &Work) -> Result<Memory, Failure> {
        let mut resources = Resources::default();
        let memory: Result<Memory, _> =
            work.launches.iter().map(|launch| self.launch(work, launch, &mut resources)).collect();
        // Freeing would wait for a kernel that hangs. That context is given up as a whole.
        if matches!(memory, Err(Failure::Died(_))) {
            return memory;
        }
        // SAFETY: no kernel is running, and nothing uses these again.
        unsafe {
            for start in resources.buffers {
                result::free_sync(start).map_err(failed("free a buffer"))?;
            }
            for module in resources.modules.into_values() {
                result::module::unload(module).map_err(failed("unload the PTX"))?;
            }
        }
        memory
    }
}
