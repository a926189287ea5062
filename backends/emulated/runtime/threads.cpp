// Linked into every module: runs a grid's threads as fibers, and checks each of their accesses.
// The driver runs one launch at a time, so plain globals will do.

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

struct dim3 {
    unsigned x, y, z;
};

struct Range {
    uintptr_t start, bytes;

    bool holds(uintptr_t address, size_t size) const {
        return address - start < bytes && size <= bytes - (address - start);
    }
};

// `Launch` in src/kernel.rs.
struct Launch {
    void (*call)(const char* arguments);
    const char* arguments;
    const Range* arrays;
    size_t array_count;
    dim3 blocks, threads;
};

dim3 threadIdx, blockIdx, blockDim, gridDim;

// From the linker: this module's own data, which holds its shared memory.
extern "C" __attribute__((visibility("hidden"))) char __ehdr_start[], _end[];

namespace {

constexpr unsigned MAX_THREADS = 1024;
constexpr size_t STACK = 256 << 10;
constexpr size_t GUARD = 64 << 10;

// Where `__builtin_setjmp` saves a place. Unlike `swapcontext`, it makes no system call.
using Place = void* [5];

struct Fiber {
    Place place;
    dim3 thread;
    bool at_barrier;
};

Launch launch;
Place scheduler;
Fiber fibers[MAX_THREADS];
Fiber* running;
unsigned fibers_made;
unsigned unstarted; // Threads of the present block.
char* stacks;
char fault[256];

[[noreturn]] __attribute__((noinline)) void jump(Place to) { __builtin_longjmp(to, 1); }

__attribute__((noipa)) void switch_to(Place to, Place from) {
    if (__builtin_setjmp(from) == 0) jump(to);
}

// Last to first, here and among blocks, so that a kernel that counts on their order goes wrong.
dim3 position(uint64_t nth, dim3 size) {
    if (nth < size.x) return {unsigned(nth), 0, 0};
    return {unsigned(nth % size.x), unsigned(nth / size.x % size.y),
            unsigned(nth / size.x / size.y)};
}

// A fiber runs one thread after another, and only a barrier makes the next thread need a new one.
void work() {
    for (;;) {
        while (unstarted > 0) {
            threadIdx = running->thread = position(--unstarted, blockDim);
            launch.call(launch.arguments);
        }
        switch_to(scheduler, running->place);
    }
}

__attribute__((noipa)) void start_fiber(unsigned nth) {
    static ucontext_t context;
    char* const stack = stacks + nth * STACK;
    mprotect(stack + GUARD, STACK - GUARD, PROT_READ | PROT_WRITE);
    getcontext(&context);
    context.uc_stack = {};
    context.uc_stack.ss_sp = stack + GUARD;
    context.uc_stack.ss_size = STACK - GUARD;
    makecontext(&context, work, 0);
    setcontext(&context);
}

__attribute__((noipa)) void resume(unsigned nth) {
    running = &fibers[nth];
    running->at_barrier = false;
    threadIdx = running->thread;
    if (nth < fibers_made) return switch_to(running->place, scheduler);
    ++fibers_made;
    if (__builtin_setjmp(scheduler) == 0) start_fiber(nth);
}

void run_block() {
    unsigned used = 0;
    unstarted = blockDim.x * blockDim.y * blockDim.z;
    while (unstarted > 0 && !fault[0]) resume(used++);
    for (bool waiting = true; waiting;) {
        waiting = false;
        for (unsigned nth = 0; nth < used && !fault[0]; ++nth) {
            if (!fibers[nth].at_barrier) continue;
            waiting = true;
            resume(nth);
        }
    }
}

[[noreturn]] void fail(const char* what, uintptr_t value) {
    snprintf(fault, sizeof fault, "thread (%u, %u, %u) of block (%u, %u, %u) %s %#zx", threadIdx.x,
             threadIdx.y, threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z, what, size_t(value));
    jump(scheduler);
}

inline void check(uintptr_t address, size_t size, const char* what) {
    if (address - uintptr_t(stacks) < MAX_THREADS * STACK) return;
    if (address >= uintptr_t(__ehdr_start) && address < uintptr_t(_end)) return;
    for (size_t i = 0; i < launch.array_count; ++i) {
        if (launch.arrays[i].holds(address, size)) return;
    }
    fail(what, address);
}

constexpr char BAD_READ[] = "reads out of bounds at";
constexpr char BAD_WRITE[] = "writes out of bounds at";

} // namespace

void __syncthreads() {
    running->at_barrier = true;
    switch_to(scheduler, running->place);
}

// Returns null, or what went wrong.
extern "C" __attribute__((visibility("default"))) const char* emulated_run(const Launch* next) {
    if (!stacks) {
        void* const memory = mmap(nullptr, MAX_THREADS * STACK, PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory == MAP_FAILED) return "no memory for its stacks";
        stacks = static_cast<char*>(memory);
    }
    launch = *next;
    gridDim = launch.blocks;
    blockDim = launch.threads;
    fault[0] = 0;
    for (uint64_t left = uint64_t(gridDim.x) * gridDim.y * gridDim.z; left > 0 && !fault[0];) {
        blockIdx = position(--left, gridDim);
        run_block();
    }
    if (!fault[0]) return nullptr;
    fibers_made = 0; // They stopped in mid-kernel.
    return fault;
}

// The calls that the compiler's sanitizers put in front of a kernel's accesses.
extern "C" {

#define CHECKS(size)                                                                               \
    void __asan_load##size##_noabort(uintptr_t address) { check(address, size, BAD_READ); }        \
    void __asan_store##size##_noabort(uintptr_t address) { check(address, size, BAD_WRITE); }

CHECKS(1)
CHECKS(2)
CHECKS(4)
CHECKS(8)
CHECKS(16)

void __asan_loadN_noabort(uintptr_t address, size_t size) { check(address, size, BAD_READ); }
void __asan_storeN_noabort(uintptr_t address, size_t size) { check(address, size, BAD_WRITE); }
void __asan_handle_no_return() {}

void __ubsan_handle_type_mismatch_v1(void*, uintptr_t address) {
    fail("uses the misaligned address", address);
}

void __ubsan_handle_out_of_bounds(void*, uintptr_t index) {
    fail("goes out of bounds in a shared or local array, at index", index);
}
}
