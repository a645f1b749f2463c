//! What compiled code may call. Prints are captured as their arguments, not as text.

use crate::call::Printed;
use plumb_ir::FloatKind;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, CString, c_void};

use valgrind_requests::{memcheck, valgrind};

/// Under memcheck, so many bytes on either side of a buffer are marked as inaccessible.
const RED_ZONE: usize = 256;

/// What glibc's `malloc` guarantees.
const MALLOC_ALIGNMENT: usize = 16;

/// Fresh memory is filled with this byte, so that code which reads it is wrong in the same way each time.
const FRESH_BYTE: u8 = 0xA5;

/// A program that prints more than this is taken to print for ever.
const MAX_PRINTED: usize = 1 << 24;

#[derive(Default)]
struct Session {
    printed: Vec<Printed>,
    /// For each buffer, the block that holds it and its red zones.
    allocations: HashMap<*mut c_void, *mut c_void>,
}

thread_local!(static SESSION: RefCell<Session> = RefCell::default());

/// Runs compiled code, frees what it left allocated, and gives what it printed.
pub(crate) fn session(run: impl FnOnce()) -> Vec<Printed> {
    run();
    let Session { printed, allocations } = SESSION.take();
    for block in allocations.into_values() {
        // SAFETY: it came from `allocate` and has not been freed.
        unsafe { libc::free(block) };
    }
    printed
}

/// Whether a buffer from `malloc` has not been freed yet.
pub(crate) fn is_allocated(buffer: *mut c_void) -> bool {
    SESSION.with_borrow(|session| session.allocations.contains_key(&buffer))
}

/// The functions that print a memref of each element type: unranked, and through the C interface unranked and ranked.
macro_rules! memref_printers {
    ($($name:literal => $element:ty, $print:expr;)*) => {
        [$({
            extern "C" fn spread(rank: usize, descriptor: *const Descriptor) {
                unranked(&Unranked { rank, descriptor });
            }
            extern "C" fn unranked(memref: &Unranked) {
                for address in addresses(memref, size_of::<$element>() as isize) {
                    // SAFETY: compiled code passes a memref of this element type.
                    let element = unsafe { address.cast::<$element>().read_unaligned() };
                    $print(element.into());
                }
            }
            extern "C" fn ranked<const RANK: usize>(descriptor: *const Descriptor) {
                spread(RANK, descriptor);
            }
            let by_rank: [*const (); 5] =
                [ranked::<0> as _, ranked::<1> as _, ranked::<2> as _, ranked::<3> as _, ranked::<4> as _];
            let mut printers: Vec<(String, *const ())> = Vec::new();
            for (rank, function) in by_rank.into_iter().enumerate() {
                printers.push((format!("_mlir_ciface_printMemref{rank}d{}", $name), function));
            }
            printers.push((format!("printMemref{}", $name), spread as _));
            printers.push((format!("_mlir_ciface_printMemref{}", $name), unranked as _));
            printers
        }),*].concat()
    };
}

pub(crate) fn functions() -> HashMap<CString, *const ()> {
    let memrefs = memref_printers! {
        "I8" => i8, print_i64;
        "I16" => i16, print_i64;
        "I32" => i32, print_i64;
        "I64" => i64, print_i64;
        "Ind" => u64, print_u64;
        "F16" => u16, print_f16;
        "BF16" => u16, print_bf16;
        "F32" => f32, print_f32;
        "F64" => f64, print_f64;
    };
    let memrefs = memrefs.into_iter().filter_map(|(name, function)| Some((CString::new(name).ok()?, function)));
    let libm = plumb_oracle::libm_functions().filter_map(|name| {
        let name = CString::new(name).ok()?;
        // SAFETY: the name is a C string. LLVM has loaded libm.
        let function = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
        (!function.is_null()).then_some((name, function.cast_const().cast()))
    });
    scalar_functions()
        .into_iter()
        .chain(crate::gpu_runtime::functions())
        .map(|(name, function)| (name.into(), function))
        .chain(memrefs)
        .chain(libm)
        .chain(crate::apfloat::functions())
        .collect()
}

fn scalar_functions() -> [(&'static CStr, *const ()); 20] {
    [
        (c"printI64", print_i64 as _),
        (c"printU64", print_u64 as _),
        (c"printF16", print_f16 as _),
        (c"printBF16", print_bf16 as _),
        (c"printF32", print_f32 as _),
        (c"printF64", print_f64 as _),
        (c"printNewline", print_text as _),
        (c"printOpen", print_text as _),
        (c"printClose", print_text as _),
        (c"printComma", print_text as _),
        (c"printString", print_text as _),
        (c"puts", print_text as _),
        (c"abort", libc::abort as _),
        (c"malloc", malloc as _),
        (c"aligned_alloc", allocate as _),
        (c"free", free as _),
        (c"memrefCopy", memref_copy as _),
        // LLVM itself adds calls to these. libgcc 12 has no bf16 conversions.
        (c"calloc", calloc as _),
        (c"__truncsfbf2", truncate_f32_to_bf16 as _),
        (c"__truncdfbf2", truncate_f64_to_bf16 as _),
    ]
}

/// Has memcheck raise an error if any bit of an output is undefined. The value then counts as defined, so that no
/// further errors follow from it.
fn observed<T: Copy>(value: T) -> T {
    memcheck::check_value_is_defined(&value);
    memcheck::make_mem_defined((&raw const value).cast(), size_of::<T>());
    *std::hint::black_box(&value)
}

fn print(number: Printed) {
    SESSION.with_borrow_mut(|session| {
        if session.printed.len() < MAX_PRINTED {
            session.printed.push(number);
        }
    });
}

extern "C" fn print_i64(value: i64) {
    print(Printed::Int(observed(value).into()));
}

extern "C" fn print_u64(value: u64) {
    print(Printed::Int(observed(value).into()));
}

extern "C" fn print_f16(bits: u32) {
    print(Printed::Float(FloatKind::F16.decode(observed(bits as u16).into())));
}

extern "C" fn print_bf16(bits: u32) {
    print(Printed::Float(FloatKind::BF16.decode(observed(bits as u16).into())));
}

extern "C" fn print_f32(value: f32) {
    print(Printed::Float(observed(value).into()));
}

extern "C" fn print_f64(value: f64) {
    print(Printed::Float(observed(value)));
}

extern "C" fn print_text() {}

/// The `aligned_alloc` of compiled code. The session keeps track of the buffer.
pub(crate) extern "C" fn allocate(alignment: usize, size: usize) -> *mut c_void {
    let mut block = std::ptr::null_mut();
    let alignment = alignment.max(MALLOC_ALIGNMENT);
    let red_zone = if valgrind::running_on_valgrind() > 0 { alignment.max(RED_ZONE) } else { 0 };
    // SAFETY: the block is written only after the call has said that it holds the buffer and both red zones.
    let buffer = unsafe {
        if libc::posix_memalign(&mut block, alignment, size.saturating_add(red_zone.saturating_mul(2))) != 0 {
            return std::ptr::null_mut();
        }
        block.add(red_zone).write_bytes(FRESH_BYTE, size);
        block.add(red_zone)
    };
    // What lowering asks for includes the padding of an aligned buffer.
    memcheck::make_mem_noaccess(block.cast(), size + 2 * red_zone);
    memcheck::make_mem_undefined(buffer.cast(), size);
    SESSION.with_borrow_mut(|session| session.allocations.insert(buffer, block));
    buffer
}

extern "C" fn malloc(size: usize) -> *mut c_void {
    allocate(MALLOC_ALIGNMENT, size)
}

extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    let pointer = malloc(count.saturating_mul(size));
    if !pointer.is_null() {
        // SAFETY: the block has just been allocated with this length.
        unsafe { pointer.write_bytes(0, count * size) };
    }
    pointer
}

pub(crate) extern "C" fn free(pointer: *mut c_void) {
    match SESSION.with_borrow_mut(|session| session.allocations.remove(&pointer)) {
        // SAFETY: it came from `allocate` and has not been freed.
        Some(block) => unsafe { libc::free(block) },
        None if pointer.is_null() => {}
        // SAFETY: valgrind's own `free` reports a pointer that is not the start of a block, and does nothing else.
        None if valgrind::running_on_valgrind() > 0 => unsafe { libc::free(pointer.wrapping_byte_add(1)) },
        None => std::process::abort(),
    }
}

#[repr(C)]
pub(crate) struct Unranked {
    pub rank: usize,
    pub descriptor: *const Descriptor,
}

/// Followed by the sizes and then the strides.
#[repr(C)]
pub(crate) struct Descriptor {
    allocated: *mut u8,
    aligned: *mut u8,
    offset: isize,
}

impl Unranked {
    pub fn sizes_and_strides(&self) -> (&[isize], &[isize]) {
        // SAFETY: compiled code passes a live descriptor, which holds two numbers for each dimension after its fixed
        // fields. If it does not, that is the fault that is being looked for.
        unsafe { std::slice::from_raw_parts(self.descriptor.add(1).cast(), 2 * self.rank) }.split_at(self.rank)
    }
}

/// The address of each element of `size` bytes, in row-major order.
pub(crate) fn addresses(memref: &Unranked, size: isize) -> impl Iterator<Item = *mut u8> {
    // SAFETY: as in `sizes_and_strides`, compiled code passes a live descriptor.
    let descriptor = unsafe { &*memref.descriptor };
    let (sizes, strides) = memref.sizes_and_strides();
    (0..sizes.iter().product()).map(move |mut rest: isize| {
        let mut position = descriptor.offset;
        for (length, stride) in sizes.iter().zip(strides).rev() {
            position = position.wrapping_add((rest % length).wrapping_mul(*stride));
            rest /= length;
        }
        descriptor.aligned.wrapping_offset(position.wrapping_mul(size))
    })
}

extern "C" fn memref_copy(size: isize, source: &Unranked, target: &Unranked) {
    for (from, to) in addresses(source, size).zip(addresses(target, size)) {
        // SAFETY: compiled code passes two live memrefs. If it does not, that is the fault that is being looked for.
        unsafe { to.copy_from(from, size as usize) };
    }
}

// A bf16 is returned in the low bits of a float register.
extern "C" fn truncate_f32_to_bf16(value: f32) -> f32 {
    truncate_f64_to_bf16(value.into())
}

extern "C" fn truncate_f64_to_bf16(value: f64) -> f32 {
    f32::from_bits(FloatKind::BF16.encode(value) as u32)
}
