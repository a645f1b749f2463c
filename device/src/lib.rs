//! Running compiled kernels on Vulkan or CUDA, in a worker process. It links no LLVM.
//!
//! The drivers are loaded at run time, so a machine without them only has no device. The worker keeps its context from
//! case to case. A kernel that hangs or faults costs that context, and the next case gets a new one.

mod bundle;
#[allow(unsafe_code)]
mod cuda;
mod device;
mod driver;
mod initcheck;
#[allow(unsafe_code)]
mod vulkan;
mod work;

pub use bundle::{Answer, BundleError, Exported, bundle_writer, read_bundle};
pub use device::{Device, Opener};
pub use driver::{Description, Failure};
pub use initcheck::{initcheck, serve_initcheck};
pub use work::{Memory, Work};
