//! PTX on CUDA's driver API.

use crate::{Description, Driver, Failure, Memory, PATIENCE, Work, definite, plain};
use cudarc::driver::result::{self, DriverError};
use cudarc::driver::sys::{self, CUdeviceptr, CUmodule, CUresult};
use plumb_oracle::{Argument, Contents, Launch};
use std::collections::BTreeMap;
use std::ffi::CString;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

pub(crate) struct Cuda {
    name: String,
}

/// What is on the device, and is given back when the work is over.
#[derive(Default)]
struct Held {
    modules: BTreeMap<String, CUmodule>,
    buffers: Vec<CUdeviceptr>,
}

fn refused(step: &str) -> impl Fn(DriverError) -> Failure {
    move |error| Failure::Refused(format!("CUDA cannot {step}: {:?}", error.0))
}

fn text(bytes: impl Into<Vec<u8>>) -> Result<CString, Failure> {
    CString::new(bytes).map_err(|_| Failure::Refused("its PTX or its name holds a zero byte".into()))
}

impl Cuda {
    pub fn open() -> Result<Self, Failure> {
        // SAFETY: the library is NVIDIA's driver, and the device is the one that it has just given.
        unsafe {
            if !sys::is_culib_present() {
                return Err(Failure::Refused("there is no libcuda.so, which comes with NVIDIA's driver".into()));
            }
            let device = result::init().and_then(|()| result::device::get(0)).map_err(refused("find a GPU"))?;
            let context = result::primary_ctx::retain(device).and_then(|context| result::ctx::set_current(context));
            let name = context.and_then(|()| result::device::get_name(device)).map_err(refused("open the GPU"))?;
            Ok(Self { name })
        }
    }
}

impl Held {
    /// Only the bytes that are defined are copied, so that `initcheck` knows the others to be uninitialized.
    fn upload(&mut self, contents: &Contents) -> Result<CUdeviceptr, DriverError> {
        // SAFETY: each copy lies within the allocation, which is as long as the contents.
        unsafe {
            let (start, mut offset) = (result::malloc_sync(contents.0.len().max(1))?, 0);
            self.buffers.push(start);
            for run in contents.0.chunk_by(|first, second| first.is_some() == second.is_some()) {
                let bytes: Vec<u8> = run.iter().flatten().copied().collect();
                if !bytes.is_empty() {
                    result::memcpy_htod_sync(start + offset, &bytes)?;
                }
                offset += run.len() as u64;
            }
            Ok(start)
        }
    }

    /// Queues a launch, and gives its buffers.
    fn launch(&mut self, work: &Work, launch: &Launch) -> Result<Vec<CUdeviceptr>, Failure> {
        let code = text(work.code_of(launch)?)?;
        if !self.modules.contains_key(&launch.module) {
            // SAFETY: the text ends in a zero, and outlives the call.
            let module = unsafe { result::module::load_data(code.as_ptr().cast()) }.map_err(refused("load the PTX"))?;
            self.modules.insert(launch.module.clone(), module);
        }
        let buffers: Result<Vec<_>, _> = launch.buffers.iter().map(|buffer| self.upload(&buffer.before)).collect();
        let buffers = buffers.map_err(refused("make a buffer"))?;
        // The driver reads as much of each as the kernel's parameter has, which may be padded.
        let bytes = |argument: &Argument| match argument {
            Argument::Bytes(contents) => [plain(contents), vec![0; 16]].concat(),
            Argument::Address { buffer, offset } => u128::from(buffers[*buffer] + offset).to_le_bytes().into(),
        };
        let mut arguments: Vec<Vec<u8>> = launch.arguments.iter().map(bytes).collect();
        let mut pointers: Vec<_> = arguments.iter_mut().map(|bytes| bytes.as_mut_ptr().cast()).collect();
        // SAFETY: the module is loaded, and the arguments outlive the call. A wrong kernel can harm only this worker.
        unsafe {
            let kernel = result::module::get_function(self.modules[&launch.module], text(&*launch.kernel)?)
                .map_err(refused("find the kernel"))?;
            result::launch_kernel(
                kernel,
                launch.grid.blocks.into(),
                launch.grid.threads.into(),
                0,
                null_mut(),
                &mut pointers,
            )
            .map_err(refused("launch it"))?;
        }
        Ok(buffers)
    }
}

/// Waits for all that is queued. Blocking instead could last for ever.
fn finish() -> Result<(), Failure> {
    let started = Instant::now();
    loop {
        // SAFETY: the default stream always exists.
        match unsafe { sys::cuStreamQuery(null_mut()) } {
            CUresult::CUDA_SUCCESS => return Ok(()),
            CUresult::CUDA_ERROR_NOT_READY if started.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_micros(50))
            }
            CUresult::CUDA_ERROR_NOT_READY => return Err(Failure::Died("the kernel does not finish".into())),
            error => return Err(Failure::Died(format!("the kernel faults with {error:?}"))),
        }
    }
}

impl Driver for Cuda {
    fn description(&self) -> Description {
        Description { name: self.name.clone(), is_software: false, subgroup_size: 32 }
    }

    fn run(&self, work: &Work) -> Result<Memory, Failure> {
        let mut held = Held::default();
        let download = |(start, buffer): (CUdeviceptr, &plumb_oracle::Buffer)| {
            let mut bytes = vec![0_u8; buffer.before.0.len()];
            // SAFETY: the allocation is as long as the bytes.
            unsafe { result::memcpy_dtoh_sync(&mut bytes, start) }.map_err(refused("read a buffer"))?;
            Ok(definite(&bytes))
        };
        let run = |launch: &Launch| {
            let buffers = held.launch(work, launch)?;
            finish()?;
            buffers.into_iter().zip(&launch.buffers).map(download).collect()
        };
        let memory: Result<Memory, Failure> = work.launches.iter().map(run).collect();
        // Freeing would wait for a kernel that hangs. That context is given up as a whole.
        if !matches!(memory, Err(Failure::Died(_))) {
            // SAFETY: no kernel is running, and nothing uses these again.
            unsafe {
                held.buffers.into_iter().for_each(|start| _ = result::free_sync(start));
                held.modules.into_values().for_each(|module| _ = result::module::unload(module));
            }
        }
        memory
    }
}
