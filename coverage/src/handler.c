// Runs within the compiler under test: preloaded into a tool, or opened by a worker.
//
// It maps the armed copy of each loaded file over that file's code. The first run of a block then traps. The handler
// writes the block's own byte into the copy, which every process maps, so that none traps there again.
// `probe.rs` reads the lines that it logs.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#if defined(__x86_64__)

enum {
  BREAKPOINT = 0xcc,
  PAGE = 4096,
  // A build with BUILD_SHARED_LIBS has some 500 libraries.
  MOST_SEGMENTS = 1024,
  // A shell script takes the low descriptors for itself.
  FIRST_DESCRIPTOR = 100,
  // A trap takes about a quarter of this.
  MICROSECONDS_OF_A_TRAP = 40,
  TRAPS_IN_A_REFUND = 64,
};

// A stretch of code that has breakpoints.
struct Segment {
  uintptr_t start, end;
  off_t offset;
  const unsigned char *original;
  int copy;
  unsigned long number;
};

static struct Segment segments[MOST_SEGMENTS];
static int segment_count;
static char folder[PATH_MAX];
static int log_file = -1;
// What the program would have had for SIGTRAP.
static struct sigaction displaced;

static int real_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  static int (*real)(int, const struct sigaction *, struct sigaction *);
  if (!real)
    real = dlsym(RTLD_NEXT, "sigaction");
  return real(number, action, old);
}

static int moved_up(int descriptor) {
  int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_DESCRIPTOR);
  close(descriptor);
  return moved;
}

static struct Segment *segment_at(uintptr_t address) {
  for (int i = 0; i < segment_count; ++i)
    if (segments[i].start <= address && address < segments[i].end)
      return &segments[i];
  return NULL;
}

// The time of the traps must not count towards a worker's limit, or a case with much new code would seem to hang.
static void refund_time(void) {
  static unsigned traps;
  struct itimerval timer;
  if (++traps % TRAPS_IN_A_REFUND != 0 || getitimer(ITIMER_PROF, &timer) != 0 || !timerisset(&timer.it_value))
    return;
  struct timeval refund = {0, TRAPS_IN_A_REFUND * MICROSECONDS_OF_A_TRAP};
  timeradd(&timer.it_value, &refund, &timer.it_value);
  setitimer(ITIMER_PROF, &timer, NULL);
}

static void on_trap(int number, siginfo_t *info, void *context) {
  int saved_errno = errno;
  greg_t *next = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  uintptr_t block = *next - 1;
  struct Segment *segment = info->si_code == SI_KERNEL ? segment_at(block) : NULL;
  const unsigned char *byte = segment ? &segment->original[block - segment->start] : NULL;
  off_t offset = segment ? segment->offset + (off_t)(block - segment->start) : 0;
  if (!byte || *byte == BREAKPOINT || pwrite(segment->copy, byte, 1, offset) != 1) {
    real_sigaction(number, &displaced, NULL);
    raise(number);
    return;
  }
  // How much a tool has printed tells which part of its input it is at.
  struct stat output = {0};
  fstat(STDOUT_FILENO, &output);
  char line[80];
  int length = snprintf(line, sizeof line, "block\t%lu\t%ld\t%ld\n", segment->number, offset, output.st_size);
  (void)!write(log_file, line, length);
  refund_time();
  *next = block;
  errno = saved_errno;
}

// False if something else keeps SIGTRAP for itself, such as another tool for coverage.
static int take_over_traps(void) {
  struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_NODEFER}, current;
  sigaddset(&action.sa_mask, SIGPROF);
  sigaction(SIGTRAP, &action, &displaced);
  return real_sigaction(SIGTRAP, NULL, &current) == 0 && current.sa_sigaction == on_trap;
}

static void overlay(const ElfW(Phdr) *header, uintptr_t base, const char *path, int copy, unsigned long number) {
  uintptr_t start = (base + header->p_vaddr) / PAGE * PAGE, end = base + header->p_vaddr + header->p_filesz;
  off_t offset = header->p_offset / PAGE * PAGE;
  int file = open(path, O_RDONLY | O_CLOEXEC);
  const unsigned char *original = mmap(NULL, end - start, PROT_READ, MAP_PRIVATE, file, offset);
  close(file);
  if (original == MAP_FAILED || segment_count == MOST_SEGMENTS)
    return;
  segments[segment_count++] = (struct Segment){start, end, offset, original, copy, number};
  mmap((void *)start, end - start, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, copy, offset);
}

// Until there are armed copies, it only tells which files are loaded.
static int visit(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size, (void)unused;
  char path[PATH_MAX], copy_path[PATH_MAX + 64];
  struct stat file;
  if (!realpath(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", path) || stat(path, &file) != 0)
    return 0;
  if (access(folder, F_OK) != 0) {
    dprintf(log_file, "loaded\t%s\n", path);
    return 0;
  }
  snprintf(copy_path, sizeof copy_path, "%s/%lu-%lu", folder, file.st_dev, file.st_ino);
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const ElfW(Phdr) *header = &object->dlpi_phdr[i];
    if (header->p_type != PT_LOAD || !(header->p_flags & PF_X) || segment_at(object->dlpi_addr + header->p_vaddr))
      continue;
    int copy = moved_up(open(copy_path, O_RDWR));
    struct stat identity;
    if (fstat(copy, &identity) == 0)
      overlay(header, object->dlpi_addr, path, copy, identity.st_ino);
  }
  return 0;
}

// Covers the files that are loaded by now. `copies` is the folder of the armed copies.
void plumbAttach(const char *copies, int log) {
  if (!take_over_traps())
    return;
  snprintf(folder, sizeof folder, "%s", copies);
  log_file = log;
  dl_iterate_phdr(visit, NULL);
}

// The rest takes effect only in a tool, where this library is preloaded.

__attribute__((constructor)) static void attach_to_tool(void) {
  const char *copies = getenv("MLIR_PLUMB_ARMED"), *log = getenv("MLIR_PLUMB_HITS");
  if (copies && log)
    plumbAttach(copies, moved_up(open(log, O_WRONLY | O_APPEND)));
}

// LLVM takes SIGTRAP for a crash. Its handler gets the traps that are not ours.
int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  if (number != SIGTRAP || segment_count == 0)
    return real_sigaction(number, action, old);
  struct sigaction before = displaced;
  if (action)
    displaced = *action;
  if (old)
    *old = before;
  return 0;
}

// That is how a plugin comes in.
void *dlopen(const char *path, int flags) {
  void *(*real)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
  void *handle = real(path, flags);
  if (handle && log_file >= 0)
    dl_iterate_phdr(visit, NULL);
  return handle;
}

#else

void plumbAttach(const char *copies, int log) { (void)copies, (void)log; }

#endif
