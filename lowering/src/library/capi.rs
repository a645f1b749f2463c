//! Safe wrappers around the part of MLIR's C API that the worker uses.
//!
//! The library and its one context live as long as the worker, on its only thread. Each `Mlir*` handle of the C API is
//! a struct of one pointer, which is passed as that pointer is.

use crate::ir::{Form, PATTERN_MARK, has_resources};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::os::fd::RawFd;
use std::path::Path;
use std::ptr::{null, null_mut};

type Handle = *mut c_void;
type Sink = extern "C" fn(Text, *mut c_void);
type Hook<'h> = &'h dyn Fn(&Action);

/// `MlirStringRef`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Text(*const u8, usize);

/// Something that MLIR is about to do. Mirrors `Action` in `hooks.cpp`.
#[repr(C)]
pub(super) struct Action {
    tag: Text,
    description: Text,
    op_name: Text,
    op: Handle,
    perform: extern "C" fn(*mut c_void),
    work: *mut c_void,
}

/// A table of functions, of which a library has all or none.
macro_rules! functions {
    ($table:ident: $($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        struct $table {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl $table {
            fn find(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: each signature is that of the C declaration, and the library is never unloaded.
                Ok(unsafe { Self { $($name: *library.get(concat!(stringify!($name), "\0").as_bytes())?,)* } })
            }
        }
    };
}

functions! { Api:
    mlirRegisterAllPasses();
    mlirDialectRegistryCreate() -> Handle;
    mlirRegisterAllDialects(Handle);
    mlirContextCreateWithRegistry(Handle, bool) -> Handle;
    mlirRegisterAllLLVMTranslations(Handle);
    mlirContextSetAllowUnregisteredDialects(Handle, bool);
    mlirContextGetOrLoadDialect(Handle, Text) -> Handle;
    mlirContextAttachDiagnosticHandler(Handle, extern "C" fn(Handle, *mut c_void) -> i8, *const c_void, *const c_void) -> u64;
    mlirDiagnosticGetSeverity(Handle) -> i32;
    mlirDiagnosticGetLocation(Handle) -> Handle;
    mlirDiagnosticPrint(Handle, Sink, *mut c_void);
    mlirLocationPrint(Handle, Sink, *mut c_void);
    mlirOperationGetLocation(Handle) -> Handle;
    mlirOperationDestroy(Handle);
    mlirOperationVerify(Handle) -> bool;
    mlirOpPrintingFlagsCreate() -> Handle;
    mlirOpPrintingFlagsDestroy(Handle);
    mlirOpPrintingFlagsPrintGenericOpForm(Handle);
    mlirOpPrintingFlagsEnableDebugInfo(Handle, bool, bool);
    mlirOpPrintingFlagsUseLocalScope(Handle);
    mlirOpPrintingFlagsAssumeVerified(Handle);
    mlirOperationPrintWithFlags(Handle, Handle, Sink, *mut c_void);
    mlirPassManagerCreateOnOperation(Handle, Text) -> Handle;
    mlirPassManagerDestroy(Handle);
    mlirPassManagerEnableVerifier(Handle, bool);
    mlirPassManagerGetAsOpPassManager(Handle) -> Handle;
    mlirOpPassManagerAddPipeline(Handle, Text, Sink, *mut c_void) -> i8;
    mlirPassManagerRunOnOp(Handle, Handle) -> i8;
    mlirModuleCreateParse(Handle, Text) -> Handle;
    mlirModuleGetOperation(Handle) -> Handle;
}

functions! { Llvm:
    mlirTranslateModuleToLLVMIR(Handle, Handle) -> Handle;
    LLVMContextCreate() -> Handle;
    LLVMContextDispose(Handle);
    LLVMPrintModuleToString(Handle) -> *mut c_char;
    LLVMDisposeMessage(*mut c_char);
    LLVMDisposeModule(Handle);
}

// For a library that hides its LLVM.
functions! { Translator:
    mlirTranslateModuleToLLVMIRToString(Handle) -> *mut c_char;
}

functions! { Hooks:
    plumbSetActionHook(Handle, Option<extern "C" fn(&Action, *const c_void)>, *const c_void);
    plumbStamp(Handle, Text);
    plumbShowStamps(Handle, Text, bool);
    plumbFingerprint(Handle) -> usize;
}

// Only in a library that has a user's plugins.
functions! { Plugins:
    plumbRegisterPlugins(Handle) -> bool;
}

// Only in a library that has MLIR's `test` dialect and passes.
functions! { Tests:
    plumbRegisterTests(Handle);
}

// Only with the toolchain's own headers.
functions! { Printer:
    plumbPrintGeneric(Handle, Text, Sink, *mut c_void) -> bool;
}

functions! { Rewrites:
    plumbLogRewrites(RawFd);
    plumbBeginModule();
}

/// The file that the C API's parser puts into locations.
const NO_FILE: &str = "\"-\":";

pub(super) struct Context {
    api: Api,
    llvm: Option<Llvm>,
    translator: Option<Translator>,
    hooks: Option<Hooks>,
    printer: Option<Printer>,
    rewrites: Option<Rewrites>,
    handle: Handle,
    errors: RefCell<Vec<String>>,
    /// What to call the file that was parsed last.
    name: RefCell<String>,
}

pub(super) struct Module(&'static Context, Handle);

pub(super) struct PassManager(&'static Context, Handle);

impl Text {
    fn of(bytes: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        Self(bytes.as_ref().as_ptr(), bytes.as_ref().len())
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: MLIR hands out a `Text` only for the length of a callback, during which its bytes are valid.
        if self.1 == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.0, self.1) } }
    }

    fn as_str(&self) -> &str {
        std::str::from_utf8(self.bytes()).unwrap_or_default()
    }
}

/// The text that `print` sends to the sink that it is given.
fn collect(print: impl FnOnce(Sink, *mut c_void)) -> String {
    extern "C" fn append(text: Text, buffer: *mut c_void) {
        // SAFETY: `buffer` is the vector below, which nothing else uses during the call.
        unsafe { &mut *buffer.cast::<Vec<u8>>() }.extend_from_slice(text.bytes());
    }
    let mut buffer = Vec::new();
    print(append, (&raw mut buffer).cast());
    String::from_utf8(buffer).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

impl Context {
    pub fn open(library: &Path, dialects: &[&str]) -> Result<&'static Self, String> {
        extern "C" fn record(diagnostic: Handle, context: *mut c_void) -> i8 {
            // SAFETY: `context` is the leaked `Context`, and the diagnostic is valid during this call.
            unsafe {
                let Context { api, errors, name, .. } = &*context.cast();
                if (api.mlirDiagnosticGetSeverity)(diagnostic) == 0 {
                    let place = collect(|sink, to| {
                        (api.mlirLocationPrint)((api.mlirDiagnosticGetLocation)(diagnostic), sink, to)
                    });
                    let message = collect(|sink, to| (api.mlirDiagnosticPrint)(diagnostic, sink, to));
                    let place = position(&place.replace(NO_FILE, &format!("\"{}\":", name.borrow())));
                    errors.borrow_mut().push(format!("{}{message}", place.unwrap_or_default()));
                }
            }
            1
        }
        // Without `RTLD_DEEPBIND`, another version's library would bind to the LLVM that the JIT is linked with.
        let flags = RTLD_NOW | RTLD_LOCAL | libc::RTLD_DEEPBIND;
        // SAFETY: the library is the one that was linked from the user's toolchain.
        let library = unsafe { Library::open(Some(library), flags) }.map_err(|error| error.to_string())?;
        let library: &Library = Box::leak(Box::new(library));
        let api = Api::find(library).map_err(|error| error.to_string())?;
        let (translator, hooks) = (Translator::find(library).ok(), Hooks::find(library).ok());
        // SAFETY: the symbol is only looked for.
        let has_lent_llvm = unsafe { library.get::<*const c_void>(b"plumbLentLLVM\0") }.is_ok();
        let llvm = Llvm::find(library).ok().filter(|_| !has_lent_llvm);
        // SAFETY: each handle comes from the call that creates it, and none is ever destroyed.
        unsafe {
            (api.mlirRegisterAllPasses)();
            let registry = (api.mlirDialectRegistryCreate)();
            (api.mlirRegisterAllDialects)(registry);
            if let Ok(tests) = Tests::find(library) {
                (tests.plumbRegisterTests)(registry);
            }
            if Plugins::find(library).is_ok_and(|plugins| !(plugins.plumbRegisterPlugins)(registry)) {
                return Err("a plugin lacks its entry point, or is for another version of MLIR's interface".into());
            }
            let handle = (api.mlirContextCreateWithRegistry)(registry, false);
            (api.mlirRegisterAllLLVMTranslations)(handle);
            (api.mlirContextSetAllowUnregisteredDialects)(handle, true);
            dialects.iter().for_each(|dialect| _ = (api.mlirContextGetOrLoadDialect)(handle, Text::of(dialect)));
            let (printer, (errors, name)) = (Printer::find(library).ok(), Default::default());
            let rewrites = Rewrites::find(library).ok();
            let context: &'static Self =
                Box::leak(Box::new(Self { api, llvm, translator, hooks, printer, rewrites, handle, errors, name }));
            (context.api.mlirContextAttachDiagnosticHandler)(
                handle,
                record,
                std::ptr::from_ref(context).cast(),
                null(),
            );
            Ok(context)
        }
    }

    /// Says whether there is one of that name.
    pub fn load_dialect(&self, name: &str) -> bool {
        // SAFETY: the context is live, and the name outlives the call.
        !unsafe { (self.api.mlirContextGetOrLoadDialect)(self.handle, Text::of(name)) }.is_null()
    }

    /// Has the patterns and folders write their lines for a probe into this file, if they can.
    pub fn log_rewrites(&self, log: RawFd) {
        if let Some(rewrites) = &self.rewrites {
            // SAFETY: the file is never closed.
            unsafe { (rewrites.plumbLogRewrites)(log) };
        }
    }

    pub fn has_hooks(&self) -> bool {
        self.hooks.is_some()
    }

    pub fn has_llvm(&self) -> bool {
        self.llvm.is_some()
    }

    /// The first few errors since the last call, one to a line.
    pub fn take_diagnostics(&self) -> String {
        let mut errors = self.errors.take();
        errors.truncate(5);
        errors.join("\n")
    }

    pub fn parse(&'static self, mut source: Vec<u8>, name: &str) -> Option<Module> {
        // The lexer reads the byte after the end, and wants it to be zero.
        source.push(0);
        name.clone_into(&mut self.name.borrow_mut());
        // SAFETY: the text outlives the call, and a module that is not null has an op.
        unsafe {
            self.rewrites.iter().for_each(|rewrites| (rewrites.plumbBeginModule)());
            let module = (self.api.mlirModuleCreateParse)(self.handle, Text::of(&source[..source.len() - 1]));
            (!module.is_null()).then(|| Module(self, (self.api.mlirModuleGetOperation)(module)))
        }
    }

    /// A pass manager for modules that runs this textual pipeline.
    pub fn pass_manager(&'static self, pipeline: &str, verifies: bool) -> Result<PassManager, String> {
        let (api, mut added) = (&self.api, 0);
        // A manager keeps the name of the op that it is nested under, which goes stale if its dialect is loaded later.
        let anchors = pipeline.match_indices('(').filter_map(|(end, _)| pipeline[..end].rsplit(['(', ',', ' ']).next());
        let dialects = anchors.filter_map(|anchor| Some(anchor.split_once('.')?.0));
        // SAFETY: the manager is live until it is dropped, and the texts outlive their calls.
        unsafe {
            dialects.for_each(|dialect| _ = (api.mlirContextGetOrLoadDialect)(self.handle, Text::of(dialect)));
            let manager =
                PassManager(self, (api.mlirPassManagerCreateOnOperation)(self.handle, Text::of("builtin.module")));
            (api.mlirPassManagerEnableVerifier)(manager.1, verifies);
            let passes = (api.mlirPassManagerGetAsOpPassManager)(manager.1);
            let error =
                collect(|sink, to| added = (api.mlirOpPassManagerAddPipeline)(passes, Text::of(pipeline), sink, to));
            if added != 0 { Ok(manager) } else { Err(error) }
        }
    }

    /// Runs `body` with every action going through `hook`.
    pub fn with_hook<T>(&self, hook: Hook, body: impl FnOnce() -> T) -> T {
        extern "C" fn forward(action: &Action, hook: *const c_void) {
            // SAFETY: `hook` points to the argument of `with_hook`, which removes the handler before it returns.
            unsafe { (*hook.cast::<Hook>())(action) }
        }
        let Some(hooks) = &self.hooks else { return body() };
        // SAFETY: see above. A panic in `body` ends the worker.
        unsafe { (hooks.plumbSetActionHook)(self.handle, Some(forward), (&raw const hook).cast()) };
        let result = body();
        // SAFETY: the context is live.
        unsafe { (hooks.plumbSetActionHook)(self.handle, None, null_mut()) };
        result
    }

    /// The line of the op that an action is about to work on, or 0. It is read from the printed location, since the
    /// classes of locations differ between versions.
    pub fn line(&self, action: &Action) -> u32 {
        if action.op.is_null() {
            return 0;
        }
        // SAFETY: an action's op is live until the action is performed.
        let location = collect(|sink, to| unsafe {
            (self.api.mlirLocationPrint)((self.api.mlirOperationGetLocation)(action.op), sink, to)
        });
        let line = location.split_once("\":").and_then(|(_, rest)| rest.split(':').next()?.parse().ok());
        line.unwrap_or(0)
    }

    /// Makes the ops that an action is about to create remember `name`.
    pub fn stamp(&self, action: &Action, name: &str) {
        if let Some(hooks) = self.hooks.as_ref().filter(|_| !action.op.is_null()) {
            // SAFETY: an action's op is live until the action is performed, and hooks stamp before that.
            unsafe { (hooks.plumbStamp)(action.op, Text::of(name)) }
        }
    }
}

/// `file:line:column: ` from the first position in a printed location.
fn position(location: &str) -> Option<String> {
    let (before, after) = location.split_once("\":")?;
    let numbers = after.split(|c: char| !c.is_ascii_digit() && c != ':').next()?;
    Some(format!("{}:{numbers}: ", before.rsplit_once('"')?.1))
}

impl Action {
    /// The pattern's C++ name, if this action tries one.
    pub fn pattern(&self) -> Option<&str> {
        (self.tag.bytes() == b"apply-pattern")
            .then(|| self.description.as_str().split_once(": ").map_or("", |parts| parts.1))
    }

    pub fn tag(&self) -> &str {
        self.tag.as_str()
    }

    pub fn op_name(&self) -> &str {
        self.op_name.as_str()
    }

    pub fn perform(&self) {
        (self.perform)(self.work);
    }
}

impl Module {
    pub fn verify(&self) -> bool {
        // SAFETY: the op is live until `self` is dropped.
        unsafe { (self.0.api.mlirOperationVerify)(self.1) }
    }

    /// It changes with any edit of the module. Without hooks it is 0.
    pub fn fingerprint(&self) -> usize {
        // SAFETY: the op is live.
        self.0.hooks.as_ref().map_or(0, |hooks| unsafe { (hooks.plumbFingerprint)(self.1) })
    }

    /// The module must verify.
    pub fn print(&self, form: Form, show_stamps: bool) -> String {
        let quick = matches!(form, Form::Generic).then(|| self.print_quickly(show_stamps)).flatten();
        let text = quick.unwrap_or_else(|| self.have_printed(form, show_stamps, true));
        if has_resources(&text) { self.have_printed(form, show_stamps, false) } else { text }
    }

    fn print_quickly(&self, show_stamps: bool) -> Option<String> {
        let (printer, mut is_done) = (self.0.printer.as_ref()?, false);
        let mark = Text::of(if show_stamps { PATTERN_MARK } else { "" });
        // SAFETY: the op is live.
        let text = collect(|sink, to| is_done = unsafe { (printer.plumbPrintGeneric)(self.1, mark, sink, to) });
        is_done.then_some(text)
    }

    fn have_printed(&self, form: Form, show_stamps: bool, is_local: bool) -> String {
        let api = &self.0.api;
        // SAFETY: the op is live, and so are the flags until they are destroyed.
        unsafe {
            let flags = (api.mlirOpPrintingFlagsCreate)();
            (api.mlirOpPrintingFlagsAssumeVerified)(flags);
            if !matches!(form, Form::Custom) {
                (api.mlirOpPrintingFlagsPrintGenericOpForm)(flags);
            }
            // Finding aliases takes a second walk, and a located op's line should hold its whole location.
            if is_local {
                (api.mlirOpPrintingFlagsUseLocalScope)(flags);
            }
            (api.mlirOpPrintingFlagsEnableDebugInfo)(flags, matches!(form, Form::Located), false);
            let stamps = |show| {
                if let Some(hooks) = self.0.hooks.as_ref().filter(|_| show_stamps) {
                    (hooks.plumbShowStamps)(self.1, Text::of(PATTERN_MARK), show)
                }
            };
            stamps(!matches!(form, Form::Custom));
            let text = collect(|sink, to| (api.mlirOperationPrintWithFlags)(self.1, flags, sink, to));
            stamps(false);
            (api.mlirOpPrintingFlagsDestroy)(flags);
            match form {
                Form::Located => text.replace(NO_FILE, &format!("{}:", plumb_ir::Attr::string(&self.0.name.borrow()))),
                _ => text,
            }
        }
    }

    pub fn translate(&self) -> Option<String> {
        let Some(api) = &self.0.llvm else {
            // SAFETY: the op is live, and the text is a C string from `malloc`, which is read before it is freed.
            return unsafe {
                let printed = (self.0.translator.as_ref()?.mlirTranslateModuleToLLVMIRToString)(self.1);
                let text = (!printed.is_null()).then(|| CStr::from_ptr(printed).to_string_lossy().into_owned());
                libc::free(printed.cast());
                text
            };
        };
        // SAFETY: the op is live. Each LLVM object is used only before it is disposed of, the module before its context.
        unsafe {
            let context = (api.LLVMContextCreate)();
            let module = (api.mlirTranslateModuleToLLVMIR)(self.1, context);
            let text = (!module.is_null()).then(|| {
                let printed = (api.LLVMPrintModuleToString)(module);
                let text = CStr::from_ptr(printed).to_string_lossy().into_owned();
                (api.LLVMDisposeMessage)(printed);
                (api.LLVMDisposeModule)(module);
                text
            });
            (api.LLVMContextDispose)(context);
            text
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: `self` is the op's only owner.
        unsafe { (self.0.api.mlirOperationDestroy)(self.1) }
    }
}

impl PassManager {
    /// Whether the passes succeeded.
    pub fn run(&self, module: &Module) -> bool {
        // SAFETY: both handles are live, and of one context.
        unsafe { (self.0.api.mlirPassManagerRunOnOp)(self.1, module.1) != 0 }
    }
}

impl Drop for PassManager {
    fn drop(&mut self) {
        // SAFETY: `self` is the manager's only owner.
        unsafe { (self.0.api.mlirPassManagerDestroy)(self.1) }
    }
}
