# yaml-language-server: $schema=schemas/known-issues.schema.json
# Failures that are understood. They stay in the table, and do not fail a run.
# They go by what an allocator's file is, and never by its name in a matrix.
# Each signature needs a message or frames, so that it excuses nothing else.
# `in-logs` is what `explain` and the page's search look for; docs/explain.md has its rules.
schema: 1

issues:
  # Loading

  deep-bind-frees-through-glibc:
    summary: &deep-binding-crashes Crashes if the program opens a library with RTLD_DEEPBIND.
    where:
      case: &deep-binding [loading/deep_bind_driver, loading/deep_bind_plugin, nvml/deep_bind]
      family: ["!glibc", "!asan"]
      tool: [native, audit]
    signature:
      # glibc reads the other allocator's block as its own, so the complaint depends on chance.
      - &glibc-complains
        outcome: crash
        code: SIGABRT
        phase: run
        message: ["free(): *", "munmap_chunk(): *", "double free or corruption*"]
        innermost: &deep-bound [libcuda.so*, libnvidia-ml.so*, libcopy_and_free.so*]
        needs-stack: false
      - &glibc-faults
        outcome: crash
        code: SIGSEGV
        phase: run
        stack: "libc[.-]*(*free*)"
        innermost: *deep-bound
      - &deep-bound-frees {kind: foreign-free, library: *deep-bound}
    # Where another allocator serves malloc, glibc's free should never run.
    in-programs:
      - &bypassed
        everywhere: true
        outcome: crash
        malloc: ["lib*", "!libc[._-]*", "!libasan*"]
        stack: "libc[.-]*[_(c]free)"
        innermost: "*.so*"
      - everywhere: true
        outcome: crash
        malloc: ["lib*", "!libc[._-]*", "!libasan*"]
        message: ["*free(): *", "*munmap_chunk(): *", "*realloc(): *", "*double free or corruption*"]
    cause: >-
      A library opened with RTLD_DEEPBIND frees through glibc what libc's own functions got from the
      replacement allocator. A plugin with no CUDA does the same, so the driver is not to blame.
    <<: &bind-as-usual
      workaround: Open the driver without RTLD_DEEPBIND. The same goes for any other library.
      workaround-cell: {case: first_call/cu_init}
    confirm: >-
      It goes away without the replacement allocator, and the program or one of its packages passes
      RTLD_DEEPBIND to dlopen, ctypes.CDLL or sys.setdlopenflags.
    test: run --case loading/deep_bind_plugin --allocator glibc --allocator tcmalloc
    source: https://github.com/gperftools/gperftools/issues/1148
    in-processes: {family: ["!glibc", "!asan", "!other"]}
    in-logs:
      - line: &foreign-block
          - "free(): invalid pointer"
          - "free(): invalid size"
          - "munmap_chunk(): invalid pointer"
          - "realloc(): invalid pointer"
          - "realloc(): invalid old size"
          - double free or corruption (out)
        with: &deep-bind [deepbind, deep bind, deep binding]
      - line: *deep-bind
        with:
          - &crash
            - segmentation fault
            - segfault*
            - sigsegv
            - sigabrt
            - core dumped
            - aborted$
            - signal 11
            - signal 6
            - exit*code?139
            - exit*code?134
            - exit*code*-11
            - crash
            - crashed
            - crashes
          - &replacement ["*tcmalloc*", "*jemalloc*", "*mimalloc*"]
        fit: possible
      - {line: *foreign-block, fit: possible}

  deep-bind-damages-debug-heap:
    summary: *deep-binding-crashes
    where: {case: *deep-binding, soname: libc_malloc_debug*, tool: [native, audit]}
    signature:
      - {outcome: crash, code: SIGABRT, phase: run, message: "malloc: top chunk is corrupt"}
      - *deep-bound-frees
    intermittent: true
    cause: >-
      glibc's debug library is a second copy of malloc, with its own heap. A deep-bound library frees
      that heap's blocks through the first copy, which merges a large one with its neighbours. With
      no GPU the driver stops before it frees one.
    <<: *bind-as-usual
    confirm: It goes away when libc_malloc_debug is not preloaded.
    in-logs: {line: "malloc: top chunk is corrupt", with: *deep-bind}

  asan-refuses-deep-bind:
    summary: *deep-binding-crashes
    where: {case: *deep-binding, family: asan, tool: native}
    signature: &refusal {outcome: crash, code: SIGABRT, phase: run, message: "* with RTLD_DEEPBIND flag *"}
    in-programs: {<<: *refusal, everywhere: true}
    cause: ASan stops any process that passes RTLD_DEEPBIND to dlopen.
    <<: *bind-as-usual
    confirm: ASan's message names the library that was being opened.
    in-logs: {line: with RTLD_DEEPBIND flag which is incompatib*}

  dynamic-tls-recursion:
    summary: On glibc 2.39, crashes when the program loads a library such as cuBLAS or NVRTC.
    where:
      case:
        - loading/dlopen_*
        - compilers/nv*
        - libraries/*
        - plugins/static_runtime_unload
        - teardown/cublas_unload
      family: jemalloc
      tls: dynamic
      glibc: "2.39"
    signature:
      outcome: crash
      code: SIGSEGV
      phase: run
      stack: ["*(__tls_get_addr)", "*(*free)"]
      needs-stack: false
    in-programs: {outcome: crash, code: SIGSEGV, stack: ["*(__tls_get_addr)", "libjemalloc*(free)"]}
    cause: >-
      A regression in glibc 2.39, which shows when the allocator has dynamic thread-local storage, as
      conda-forge's jemalloc 5 has. Once another library with such storage is loaded, __tls_get_addr
      calls free, whose first act is to call __tls_get_addr, until the stack overflows. glibc mended
      it in commit 018f0fc3b8, and on its 2.39 branch in 28c4f32f71.
    workaround: Use a jemalloc built with initial-exec TLS, as Debian's is, or a glibc that has the fix.
    workaround-build: {family: jemalloc, tls: initial-exec}
    confirm: The stack repeats __tls_get_addr and free, and `ldd --version` says 2.39.
    test: run --case loading/dlopen_tls_plugin --allocator jemalloc-conda --allocator jemalloc
    in-processes: {family: jemalloc, tls: dynamic, glibc: "2.39"}
    in-logs:
      - line: tls_get_addr
        with: [["*jemalloc*"], &stack-of-a-crash ["#*tls_get_addr", sigsegv, segmentation fault]]
      - {line: tls_get_addr, with: [*crash], without: ["*mimalloc*"], fit: possible}

  dynamic-tls-recursion-in-mimalloc:
    summary: Crashes in a program that loads many libraries, as PyTorch does.
    where: {case: try/*, family: mimalloc, tls: dynamic}
    in-programs: {outcome: crash, code: SIGSEGV, stack: ["*(__tls_get_addr)", "libmimalloc*(mi_*)"]}
    cause: >-
      This mimalloc has dynamic thread-local storage, as conda-forge's has, which is not built to
      replace malloc. In a program that loads many libraries, as PyTorch does, __tls_get_addr calls
      malloc, which calls __tls_get_addr, until the stack overflows. That happens with the regression
      in glibc 2.39, and with other releases if libmimalloc is loaded after libc.
    workaround: Use a mimalloc that is built to replace malloc, as Debian's is.
    confirm: The stack repeats __tls_get_addr and a function of mimalloc.
    test: try --allocator mimalloc -- YOUR_COMMAND
    in-processes: {family: mimalloc, tls: dynamic}
    in-logs: {line: tls_get_addr, with: [["*mimalloc*"], *stack-of-a-crash]}

  static-tls-runs-out: &static-tls
    summary: &cannot-come-late >-
      Cannot be loaded into a running process, as when only a plugin links it.
    where:
      case: [late_loading/allocator, late_loading/allocator_with_cxx_plugin]
      any: [{tls: initial-exec, tls_bytes: {from: 1700}}, {family: scudo}]
    signature: {outcome: fail, code: dlopen, message: "*: cannot allocate memory in static TLS block"}
    in-programs:
      everywhere: true
      outcome: [fail, crash]
      message: ["*: cannot allocate memory in static TLS block*", "!*lib*omp*.so*: cannot*"]
    cause: >-
      The library's thread-local storage must lie in the block that each thread gets when it
      starts, and is larger than the room that glibc leaves there for late arrivals.
    <<: &preload-it
      workaround: Preload the allocator, or link the program with it.
      workaround-cell: {case: loading/dlopen_tls_plugin}
    workaround: Preload the library that the message names, or link the program with it.
    confirm: >-
      The message names the library, which came in late, with dlopen or an import. It goes away with
      that file in LD_PRELOAD.
    test: run --case late_loading/allocator --case loading/dlopen_tls_plugin --allocator jemalloc
    source: https://github.com/hasktorch/hasktorch/pull/513
    in-logs:
      - line: "*malloc*cannot allocate memory in static TLS block"
      - line: [cannot allocate memory in static TLS block, "!.so"]
      # Another library may have an allocator built in.
      - {line: [cannot allocate memory in static TLS block, cannot load * with static TLS], fit: possible}

  # libcudart's storage is page-aligned, and the padding is room enough for Debian's jemalloc.
  static-tls-runs-out-beside-the-runtime:
    summary: *cannot-come-late
    <<: *static-tls
    where: {case: late_loading/allocator_after_driver, family: scudo}
    in-logs: []

  asan-must-come-first:
    summary: *cannot-come-late
    where: {case: late_loading/allocator*, family: asan}
    signature: {outcome: crash, code: SIGABRT, message: ASan runtime does not come first *}
    in-programs: {everywhere: true, outcome: [fail, crash], message: "*ASan runtime does not come first*"}
    cause: ASan stops the process unless it is the first library to be loaded.
    <<: *preload-it
    confirm: "`ldd PROGRAM` does not list libasan first, and neither does LD_PRELOAD."
    in-logs: {line: ASan runtime does not come first}

  aligned-alloc-is-missing:
    summary: Crashes when a block from aligned_alloc is freed.
    where: {case: entry_points/aligned_alloc, family: jemalloc, lacks: aligned_alloc}
    signature: &frees-a-strange-block
      outcome: crash
      code: SIGSEGV
      phase: run
      stack: ["*(*free*)", "*(case_run)"]
      needs-stack: false
    cause: >-
      This build exports no aligned_alloc; conda-forge's jemalloc 5 calls it __aligned_alloc. So glibc
      serves that call, and jemalloc's free gets a block that it does not know.
    workaround: Use another build of jemalloc, such as Debian's.
    workaround-build: {family: jemalloc, lacks: "!aligned_alloc"}
    confirm: "`nm -D libjemalloc.so.2 | grep -w aligned_alloc` prints nothing."
    test: run --case entry_points/aligned_alloc --allocator jemalloc-conda --allocator jemalloc
    in-processes: {family: jemalloc, lacks: aligned_alloc}
    in-logs: {line: aligned_alloc, with: [["*jemalloc*"], *crash], fit: possible}

  half-of-malloc-is-replaced:
    summary: Crashes a program that has its own malloc and free, but not posix_memalign.
    where: {case: entry_points/half_replaced, family: "!glibc"}
    signature:
      - {<<: *glibc-complains, innermost: half_replaced+*}
      - {<<: *glibc-faults, innermost: half_replaced+*, needs-stack: false}
      - {kind: foreign-free, library: half_replaced}
    in-programs:
      - {<<: *bypassed, malloc: own, innermost: ["*", "!*.so*"]}
      - {outcome: crash, malloc: own, stack: "*[_(c]free)", passes_under: "?*"}
    cause: >-
      The program has its own malloc and free, and leaves posix_memalign to whoever comes next. With a
      preload that is the allocator, and the program then gives the allocator's block to glibc's free.
    workaround: Replace every function of the malloc family, or none. Until then, preload no allocator.
    workaround-cell: {case: entry_points/all_replaced}
    confirm: >-
      It goes away without the preload, and `nm -D --defined-only PROGRAM` lists malloc and free but
      not all of posix_memalign, aligned_alloc and memalign.
    test: run --case 'entry_points/*_replaced' --allocator glibc --allocator tcmalloc
    source: https://github.com/rust-lang/rust/issues/85076
    in-processes: {finding: half-replaced}
    in-logs:
      - {line: *foreign-block, with: [posix_memalign, aligned_alloc], fit: possible}
      - {line: *foreign-block, fit: possible}
      - {line: rustc, with: [*crash, *replacement, [LD_PRELOAD]], fit: possible}

  # C++

  libunwind-takes-over-exceptions:
    summary: Crashes on a C++ exception in a library that was linked with -static-libgcc.
    where: {case: cxx/exception_static_libgcc, unwinder: libunwind*, link: preload}
    signature:
      - outcome: crash
        code: [SIGABRT, SIGSEGV]
        phase: run
        stack: libthrow_static_libgcc.so*(_Unwind_*)
        needs-stack: false
      # With Debian 13's libunwind, the plugin's unwinder jumps to address 0.
      - {outcome: crash, code: SIGSEGV, phase: run, innermost: "[?]+0x0"}
    in-programs:
      - everywhere: true
        outcome: crash
        malloc: ["lib*", "!libc[.-]*"]
        innermost: ["*(_Unwind_*)", "*(uw_*)", "!libgcc_s*"]
      # A stripped library aborts in silence, and the build without libunwind does not.
      - everywhere: true
        outcome: crash
        code: SIGABRT
        message: ["!*terminate called*", "!*assert*", "!*check failed*", "!*(): *", "!*fatal*"]
        malloc: [libtcmalloc.so*, libtcmalloc_and_profiler*]
        innermost: ["*.so*", "!*)", "!libtcmalloc*", "!libstdc++*"]
        passes_under: tcmalloc
    cause: >-
      The full libtcmalloc brings libunwind, which then serves libstdc++'s exceptions in place of
      libgcc_s. A library that was linked with -static-libgcc resumes such an exception with its own
      unwinder, and crashes.
    workaround: Preload libtcmalloc_minimal instead, or put libgcc_s.so.1 first in LD_PRELOAD.
    workaround-build: {family: tcmalloc, unwinder: libgcc_s*}
    confirm: >-
      It dies when a C++ exception is thrown, `ldd` on the allocator lists libunwind, and it goes away
      with libgcc_s.so.1 first in LD_PRELOAD.
    test: run --case cxx/exception_static_libgcc --allocator tcmalloc-full --allocator tcmalloc
    source: https://github.com/taichi-dev/taichi/issues/235
    in-processes: {family: tcmalloc, unwinder: libunwind*}
    in-logs:
      - line: [Unwind_Resume, Unwind_RaiseException_Phase2, Unwind_SetGR]
        with:
          - [libtcmalloc.so, libtcmalloc_and_profiler.so, libunwind.so]
          - [abort, aborted, sigabrt, sigsegv, segmentation fault]
      - {line: [Unwind_SetGR, Unwind_Resume.cold], with: [*crash], fit: possible}
      - line: [exception, exceptions, libunwind]
        with: [["*tcmalloc*"], [abort, aborts, aborted, crash, crashes, segfault*]]
        without: [libtcmalloc_minimal]
        question: true
        fit: possible

  allocator-arrives-after-libstdcxx:
    summary: Crashes if it is not preloaded, but arrives later with a C++ plugin.
    where:
      case: late_loading/allocator_with_cxx_plugin
      family: [tcmalloc, jemalloc, mimalloc]
      lacks: "!operator new"
      any: [{tls: dynamic}, {tls_bytes: {to: 1699}}]
    signature:
      - outcome: crash
        code: SIGABRT
        phase: run
        message: ["*Attempt to free invalid pointer*", "*has never been allocated*"]
      # Newer tcmallocs stop with a trap, which is SIGILL on x86-64 and SIGTRAP on Arm.
      - outcome: crash
        code: [SIGSEGV, SIGILL, SIGTRAP]
        phase: run
        stack: liboperators.so*(delete_from_libstdcxx)
        needs-stack: false
      - {kind: foreign-free, library: liboperators.so}
    # An allocator complains, or crashes, although it is not the one that serves malloc.
    in-programs:
      - everywhere: true
        outcome: crash
        malloc: ["?*", "!*tcmalloc*"]
        message: ["*Attempt to * invalid pointer*", "*has never been allocated*"]
      - everywhere: true
        outcome: crash
        malloc: &glibcs "libc[.-]*"
        innermost: [libtcmalloc*, libjemalloc*, libmimalloc*]
        passes_under: "?*"
      - {everywhere: true, kind: foreign-free, malloc: *glibcs}
    cause: >-
      The allocator is loaded late, with a C++ plugin. libstdc++ was there first and allocates from
      glibc, and the plugin deletes those blocks through the allocator.
    workaround: Preload the allocator, or do not link the plugin with it.
    workaround-cell: {case: cxx/new_and_delete}
    confirm: >-
      `ldd` on an extension or plugin lists the allocator, and the program itself does not have it.
      The crash goes away with a preload, and often with another order of imports. If the allocator
      is preloaded already, the pointer really is bad, and the bug is in the code that frees it.
    test: run --case late_loading/allocator_with_cxx_plugin --case cxx/new_and_delete --allocator tcmalloc
    source: https://github.com/onnx/onnx/issues/2488
    in-processes: {finding: late-allocator}
    in-logs:
      line:
        - Attempt to free invalid pointer
        - Attempt to realloc invalid pointer
        - "memory allocation bug: object at * has never been allocated"

  mimalloc-misaligns-small-blocks:
    summary: Returns misaligned blocks when asked for an alignment of 256 to 1024 bytes.
    where: {case: cxx/aligned_new, family: mimalloc, version: 2.0.9}
    signature: {outcome: fail, code: check, message: "*% alignment != 0*"}
    cause: >-
      mimalloc 2.0.9 takes a block whose size is its alignment to be aligned already. At 256, 512 and
      1024 bytes it is not, from operator new, aligned_alloc and posix_memalign alike.
    workaround: Use a later mimalloc.
    workaround-build: {family: mimalloc, version: {from: "2.1"}}
    confirm: MIMALLOC_VERBOSE=1 or the package manager gives the version as 2.0.9.
    test: run --case cxx/aligned_new --allocator mimalloc
    in-logs: {line: [misaligned, not aligned], with: [mimalloc*2.0.9, libmimalloc.so.2.0], fit: possible}

  aligned-new-falls-through-to-glibc:
    summary: Crashes when C++ deletes an over-aligned object.
    where: {case: cxx/aligned_new, family: jemalloc, version: 5.2.*, lacks: aligned_alloc}
    signature: {<<: *frees-a-strange-block, stack: ["*(*free*)", "*(*each_*form*)"]}
    intermittent: true
    cause: >-
      This build has neither the aligned operator new nor aligned_alloc. Where libstdc++ uses the
      second for the first, as Debian 12's does, jemalloc's free gets a block of glibc's.
    workaround: Use another build of jemalloc, such as Debian's.
    workaround-build: {family: jemalloc, lacks: "!aligned_alloc"}
    in-logs: []

  # Address space

  context-outgrows-address-limit:
    summary: &does-not-start >-
      CUDA does not start under a tight address-space limit (ulimit -v).
    where: {case: address_space/limited}
    signature: &out-of-memory
      outcome: fail
      code: cuda 2
      phase: run
      message: [cu* returned cudaErrorMemoryAllocation, cuInit returned an error]
    cause: >-
      A context reserves far more addresses than it uses memory. Under a lower RLIMIT_AS the first
      call says "out of memory" on an empty GPU.
    <<: &raise-the-limit
      workaround: Limit memory with a cgroup instead, or raise the limit; address_space/smallest_limit measures how far.
      workaround-cell: {case: address_space/smallest_limit}
    confirm: "`ulimit -v` is not unlimited, and nvidia-smi shows free memory."
    test: run --case address_space/limited --case address_space/smallest_limit --allocator glibc
    in-logs:
      - line: &cuda-2
          - cuda*out of memory
          - cudaErrorMemoryAllocation
          - CUDA_ERROR_OUT_OF_MEMORY
          - "Error 2: out of memory"
          - "!Tried to allocate"
        with: &address-limit [ulimit -v, RLIMIT_AS, h_vmem, LimitAS, "!unlimited", "!infinity"]
      - line: ["cuInit*out?of?memory", cudaGetDeviceCount*out of memory]
        fit: possible
      - {line: *cuda-2, with: [empty GPU, GPU is empty, idle GPU], question: true, fit: possible}

  allocator-outgrows-address-limit:
    summary: *does-not-start
    where: {case: address_space/limited, family: [asan, scudo]}
    signature:
      outcome: crash
      code: SIGABRT
      phase: run
      message: ["ERROR: Failed to mmap", "Scudo ERROR: internal map failure*"]
    cause: The allocator has reserved more addresses than the limit, and stops when it can map no more.
    <<: *raise-the-limit
    confirm: "`ulimit -v` is not unlimited."
    in-logs:
      - line: ReserveShadowMemoryRange failed*ulimit -v
      - {line: ["ERROR: Failed to mmap", "Scudo ERROR: internal map failure"], with: *address-limit}
      - {line: "Scudo ERROR: internal map failure", fit: possible}

  asan-protects-the-shadow-gap:
    summary: CUDA does not start, and says "out of memory" on an empty GPU.
    where:
      case: [first_call/cu_init, first_call/mem_get_info]
      family: asan
      settings: ["!*protect_shadow_gap=0*", "!*protect_shadow_gap=false*"]
      gpu: "?*"
    signature: *out-of-memory
    cause: >-
      By default ASan reserves the addresses between its two shadow regions. The driver needs some of
      them, and says "out of memory" on an empty GPU.
    workaround: Put protect_shadow_gap=0 into ASAN_OPTIONS.
    workaround-build: {family: asan, settings: "*protect_shadow_gap=0*"}
    confirm: The same program starts when it is built without -fsanitize=address.
    test: run --case first_call/cu_init --allocator asan-default --allocator asan
    in-logs:
      line: *cuda-2
      with: [AddressSanitizer, asan, libasan, fsanitize=address]
      without: [protect_shadow_gap=0, protect_shadow_gap=false]

  # Pinned memory

  registration-outlives-free: &outlives
    summary: &freed-while-registered >-
      A block that is freed while it is registered with cudaHostRegister makes later calls fail, or copy
      wrong data.
    where:
      case: pinning/free_while_registered
      any:
        - {family: [glibc, scudo]}
        - {family: tcmalloc, settings: "TCMALLOC_AGGRESSIVE_DECOMMIT=[1ty]*"}
        - {family: mimalloc, settings: MIMALLOC_PURGE_DELAY=0}
    signature: {outcome: corrupt, phase: run, message: "the device got the freed block's data"}
    cause: >-
      The allocator gives a freed block's pages back to the kernel and later gets new ones at the
      same address. The driver still has the old pages pinned, and copies from them with no error.
    <<: &unregister-first
      workaround: Call cudaHostUnregister before free.
      workaround-cell: {case: pinning/unregister_before_free}
    confirm: The program frees a buffer that it gave to cudaHostRegister, with no cudaHostUnregister.
    in-logs:
      line: [wrong data, stale data, old data, wrong result*, corrupt*]
      with: [cudaHostRegister, cuMemHostRegister]
      question: true
      fit: possible

  registration-outlives-free-in-older-mimalloc:
    summary: *freed-while-registered
    <<: *outlives
    where:
      case: pinning/free_while_registered
      family: mimalloc
      version: {from: "3.0", to: "3.1"}
    in-logs: []

  registration-outlives-free-in-jemalloc:
    summary: *freed-while-registered
    <<: *outlives
    where: {case: pinning/free_while_registered, family: jemalloc}
    intermittent: true
    in-logs: []

  copy-crosses-stale-registration:
    summary: *freed-while-registered
    where: {case: pinning/free_while_registered, family: [jemalloc, tbbmalloc]}
    signature: {outcome: fail, code: cuda 1, phase: run, message: cudaMemcpy returned *}
    intermittent: true
    cause: >-
      jemalloc and tbbmalloc vary the offset at which a large block starts. The next block then lies
      partly outside the range that is still registered, and the driver refuses to copy across the
      edge.
    <<: *unregister-first
    confirm: The program frees a buffer that it gave to cudaHostRegister, with no cudaHostUnregister.
    in-logs:
      line: &copy-refused [cudaMemcpy*invalid argument, cudaMemcpy*cudaErrorInvalidValue]
      with: [[cudaHostRegister], ["*jemalloc*", "*tbbmalloc*"]]
      fit: possible

  address-is-still-registered:
    summary: *freed-while-registered
    where: {case: pinning/register_again_after_free, family: "!asan"}
    signature: {outcome: fail, code: cuda 712, phase: run, message: cudaHostRegister returned *Registered}
    in-programs: {outcome: fail, message: ["*AlreadyRegistered*", "*memory range is already mapped*"]}
    cause: >-
      The allocator hands out the freed block's address again, and the driver, which knows nothing
      of free, still has it registered.
    <<: *unregister-first
    confirm: >-
      Log the address of each cudaHostRegister and cudaHostUnregister: the refused one was registered
      before, and never unregistered.
    in-logs:
      - line:
          - cudaErrorHostMemoryAlreadyRegistered
          - CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
          - memory range is already mapped
          - cuda error?712
          - "cuda error: 712"
          - cudaHostRegister*error?712
          - cudaHostRegister*returned 712
          - cuda*code=712
      - {line: [^712$, ^error 712$], question: true}

  registered-block-is-freed:
    summary: Memory that is freed while it is still registered may give wrong data.
    where: {case: [pinning/free_while_registered, pinning/register_again_after_free], tool: audit}
    signature:
      kind: freed-while-registered
      library: [free_while_registered, register_again_after_free]
    in-programs: {kind: freed-while-registered, everywhere: true}
    cause: >-
      Memory is freed while CUDA still has it registered. Whether a later copy then gets wrong data,
      fails or works depends on what the allocator does with the address.
    <<: *unregister-first
    confirm: The audit's report has the stacks of the free and of the registration.
    in-logs: {line: freed-while-registered in}

  copy-crosses-registration:
    summary: A copy that starts in a registered range and ends beyond it is refused.
    where: {case: pinning/copy_across_edge}
    signature: {outcome: fail, code: cuda 1, phase: run, message: cudaMemcpyAsync returned *}
    cause: The driver refuses a copy that starts in a registered range and ends beyond it.
    workaround: Register the whole buffer.
    workaround-cell: {case: pinning/heap_block}
    confirm: The copy's first byte is in a registered range, and its last is not.
    in-logs: {line: *copy-refused, with: [cudaHostRegister], fit: possible}

  # Processes and threads

  exit-with-busy-threads:
    summary: A process that exits while other threads call CUDA may crash.
    where: {case: teardown/busy_threads}
    signature:
      - outcome: crash
        code: SIGSEGV
        phase: exit
        # In the runtime, shared or static; in the driver; or where a stale pointer of theirs led.
        # ASan stands between them and the C library's locks.
        innermost:
          [libcudart.so*, "*(*cudart*)", "*(cuda*)", libcuda.so*, "[?]+0x*", "*interceptor_pthread_*"]
        needs-stack: false
      - {kind: call-during-exit, library: busy_threads}
      - {kind: use-after-free, library: libcudart.so*, stack: ["*(__cxa_finalize)", "*(cuda*)"]}
    in-programs: {kind: call-during-exit, everywhere: true}
    intermittent: true
    cause: >-
      The CUDA runtime tears itself down in an exit handler while other threads are inside it. CUDA
      leaves such use undefined, and it crashes under glibc too.
    workaround: Join every thread that calls CUDA before returning from main or calling exit.
    workaround-cell: {case: teardown/joined_threads}
    confirm: >-
      In the core dump one thread is in exit, and another is in libcudart or libcuda. It crashes with
      no preload too.
    in-logs:
      - line: [run_exit_handlers, cxa_finalize]
        with: [*crash, [libcuda.so, libcudart*]]
        fit: possible
      - line: [at exit, on exit, during exit]
        with: [*crash, [cuda, libcuda.so, libcudart*]]
        question: true
        fit: possible

  fork-inherits-a-held-lock:
    summary: A child may hang if it is forked while other threads allocate.
    where:
      case: fork/busy_*
      any:
        - {family: jemalloc, version: 5.2.*}
        - {family: [tbbmalloc, asan]}
        - {soname: [libtcmalloc*_debug*, libc_malloc_debug*]}
    # The parent waits for a child that is still allocating.
    signature: {outcome: hang, phase: run, stack: ["*(case_wait)", "*(case_fork)"], needs-stack: false}
    intermittent: true
    cause: >-
      The allocator does not take all its locks around fork. The child then waits for ever, in malloc
      or free, for one that another thread held. It needs no CUDA.
    workaround: Start programs with posix_spawn, or fork before there are other threads.
    workaround-cell: {case: fork/spawn_beside_busy_threads}
    confirm: "`gdb -p CHILD -batch -ex bt` shows the child waiting for a lock inside malloc or free."
    in-logs:
      - line: [fork, forked, child]
        with: [hang, hangs, hanging, hung, deadlock*, stuck]
        without: [tokenizers, DeprecationWarning, RuntimeWarning]
        question: true
        fit: possible

  # Kernels and compilers

  nvrtc-keeps-memory-from-every-compile:
    summary: NVRTC keeps a little memory from every compile.
    where: {case: compilers/nvrtc_growth, toolkit_version: {from: "12.9", to: "13.0"}}
    signature: {outcome: fail, code: leak, message: live bytes grow with every call}
    cause: >-
      NVRTC 12.9 itself allocates a block of 4 KiB every 32 compiles, and keeps it after
      nvrtcDestroyProgram. What it holds is not known. NVRTC 13.0 keeps about as much.
    workaround: Compile each source once, and keep its image.
    workaround-cell: {case: compilers/nvrtc_kernel_runs}
    confirm: The growth is about 128 bytes for each compile, under any allocator.
    in-logs: {line: nvrtc*, with: [leak, leaks, grows, growth], question: true, fit: possible}

  read-past-allocation:
    where: {case: bounds/read_past_allocation, tool: memcheck}
    signature: {outcome: fail, code: memcheck, message: Invalid __global__ read of size 4*}
    cause: >-
      The case's kernel reads one word too many. The driver rounds allocations up, so without
      memcheck nothing shows.
    workaround: Bound the kernel's index by the length of its input.
    workaround-cell: {case: memory/driver_api}
    in-logs: []

  # Setting an allocator up. From here on, an issue with no `signature` only explains text.

  preload-is-ignored:
    cause: >-
      A library in LD_PRELOAD or /etc/ld.so.preload was not loaded. If that was the allocator, glibc
      serves malloc. Usually the path is another distribution's, or the package is not in the image.
      A static or setuid program ignores preloads too.
    confirm: "`./allocmatrix explain --pid PID` says which allocator the process really has."
    workaround: >-
      Install the library, and give the path that `ldconfig -p | grep malloc` prints. "wrong ELF
      class" means that the library and the program are not both 64-bit.
    test: try -- YOUR_COMMAND
    source: https://github.com/yuxng/DA-RNN/issues/15
    in-processes: {finding: preload-ignored}
    in-logs:
      - {line: cannot be preloaded, fit: warning}
      - line: [LD_PRELOAD, preload]
        with: [ignored, no effect, not work*, not used]
        question: true
        fit: possible

  program-overrides-the-preload:
    cause: >-
      The program defines malloc itself, usually because an allocator is linked into it. Its own
      functions come before any preload's.
    confirm: "`nm -D --defined-only PROGRAM` lists malloc."
    workaround: Drop the preload and tune the program's own allocator, or build the program without it.
    test: try -- YOUR_COMMAND
    in-processes: {finding: preload-overridden}

  libstdcxx-is-too-old:
    reported: true
    in-programs: {outcome: fail, message: ["*version `GLIBCXX_*' not found*", "*version `CXXABI_*' not found*"]}
    cause: >-
      The process got an older libstdc++ than the library after "required by" was built for. With a
      preloaded allocator, that is usually conda's libstdc++ beneath the distribution's tcmalloc.
    confirm: >-
      `strings FILE | grep GLIBCXX_` on the libstdc++ that the message names first lacks that
      version.
    workaround: >-
      Put the newer libstdc++.so.6 first in LD_PRELOAD, update the environment's own, or take the
      library from the same place as the program.
    test: try --allocator glibc --allocator tcmalloc --allocator tcmalloc-conda -- YOUR_COMMAND
    source: https://github.com/AUTOMATIC1111/stable-diffusion-webui/issues/13006
    in-logs: {line: [GLIBCXX_3*not found, CXXABI_1*not found]}

  allocator-needs-a-newer-glibc:
    reported: true
    in-programs: {outcome: fail, message: "*version `GLIBC_*' not found (required by lib*malloc*"}
    cause: The allocator was built on a system with a newer glibc than this program runs with.
    confirm: "`ldd --version`, where the program runs, is lower than the version in the message."
    workaround: Install the allocator in the program's own image or environment, or build it there.
    test: try --allocator glibc --allocator tcmalloc-conda -- YOUR_COMMAND
    source: https://github.com/virchau13/automatic1111-webui-nix/issues/11
    in-logs: {line: GLIBC_2*not found*required by*malloc*}

  static-tls-runs-out-for-openmp:
    reported: true
    in-programs: {outcome: [fail, crash], message: "*lib*omp*.so*: cannot allocate memory in static TLS block*"}
    cause: >-
      The OpenMP runtime came in late, and found no room for its thread-local storage in the block
      that each thread gets when it starts. Libraries that were loaded before it have used that up.
    confirm: It goes away with the file that the message names in LD_PRELOAD.
    workaround: Preload that file, or import the package that brings it first.
    test: try -- YOUR_COMMAND
    source: https://github.com/deepjavalibrary/djl/issues/3691
    in-logs: {line: [libgomp*static TLS, libiomp5*static TLS, libomp*static TLS]}

  jemalloc-page-size-is-too-small:
    reported: true
    in-programs: {outcome: [fail, crash], message: "*<jemalloc>: Unsupported system page size*"}
    cause: >-
      jemalloc's page size is fixed when it is built, and this kernel's is larger. Grace (GH200)
      usually runs with 64 KiB pages. The jemalloc may be one that is built into a program or a wheel.
    confirm: "`getconf PAGESIZE` prints more than 4096."
    workaround: >-
      Use a jemalloc configured with --with-lg-page=16, or in Rust built with
      JEMALLOC_SYS_WITH_LG_PAGE=16. Otherwise use another allocator, or a kernel with 4 KiB pages.
    test: try --allocator glibc --allocator jemalloc -- YOUR_COMMAND
    source:
      - https://github.com/jemalloc/jemalloc/issues/2572
      - https://github.com/Wilfred/difftastic/issues/850
    in-logs: {line: Unsupported system page size}

  jemalloc-ignores-a-setting:
    cause: >-
      This jemalloc does not know an option in MALLOC_CONF, or its value, and goes on without it.
      It is misspelt, or belongs to another version, or is a prof option in a build without
      --enable-prof. A jemalloc inside a wheel may read the variable too.
    confirm: Add confirm_conf:true to MALLOC_CONF, and jemalloc prints each option that it accepts.
    workaround: >-
      Correct or remove the option that the message names. Add abort_conf:true, so that the next
      such mistake stops the program.
    test: try -- YOUR_COMMAND
    source: https://github.com/jemalloc/jemalloc/issues/1889
    in-logs:
      - line: Abort (abort_conf:true) on invalid conf value
      - line:
          - Invalid conf pair
          - "jemalloc>: Invalid conf value"
          - Out-of-range conf value
          - Malformed conf string
          - Conf string ends with
        fit: warning

  # Bugs in the program that the allocator notices

  block-is-freed-twice:
    in-programs:
      outcome: crash
      message: ["*double free detected*", "*double free or corruption (*top)*", "*: attempting double-free*"]
    intermittent: true
    cause: >-
      The program or one of its libraries freed one block twice. The allocator only noticed; another
      may stay silent and hand the block out twice.
    confirm: The audit names the library, and has the stacks of both frees.
    workaround: Mend the code that frees it. Another allocator hides the bug, and does not cure it.
    test: &under-audit try --tool audit -- YOUR_COMMAND
    in-logs:
      line:
        - double free detected
        - double free or corruption (fasttop)
        - "AddressSanitizer: attempting double-free"
        - "memory allocation bug: object at * has been already deallocated"

  heap-is-damaged:
    in-programs:
      outcome: crash
      message:
        - "*malloc(): *"
        - "*malloc_consolidate(): *"
        - "*(): invalid *"
        - "*(): corrupted *"
        - "*corrupted size vs. *"
        - "*corrupted double-linked list*"
        - "*double free or corruption*"
        - "*memory stomping bug*"
        - "*AddressSanitizer: heap-*"
    intermittent: true
    cause: >-
      Something wrote past the end of a block or into a freed one, or freed a bad pointer. The
      allocator notices later, so the stack of the crash seldom shows the code at fault.
    confirm: >-
      It fails with no preload too. The audit names the library at fault, with no rebuild. If it finds
      nothing, build the suspect code with -fsanitize=address.
    workaround: Mend that code, or update its package. Another allocator only moves the crash.
    test: *under-audit
    in-logs:
      - line:
          - corrupted size vs. prev_size
          - corrupted double-linked list
          - double free or corruption (!prev)
          - double free or corruption (top)
          - "free(): invalid next size"
          - "free(): corrupted unsorted chunks"
          - "free(): unaligned chunk detected"
          - "realloc(): invalid next size"
          - "malloc(): *corrupt*"
          - "malloc(): invalid"
          - "malloc(): unaligned"
          - "malloc(): mismatching next"
          - "malloc_consolidate(): invalid chunk size"
          - "malloc_consolidate(): unaligned"
          - "sysmalloc: Assertion"
          - "memory stomping bug: a word"
          - corrupted free list entry of size
          - "AddressSanitizer: heap-buffer-overflow"
          - "AddressSanitizer: heap-use-after-free"
      - {line: *foreign-block, fit: possible}
      - {line: [double free or corruption$, "malloc: top chunk is corrupt"], fit: possible}

  # Host memory that grows

  glibc-keeps-freed-memory:
    in-programs: &needs-far-more
      outcome: [fail, crash]
      code: [exit *, SIGKILL]
      malloc: *glibcs
      memory_percent: {from: 150}
    cause: >-
      glibc gives threads heaps of their own, and returns freed memory to the kernel only from the
      end of each. A few live blocks keep the rest resident, so RSS grows.
    confirm: >-
      RSS drops when the program calls malloc_trim(0), or levels off under another allocator. If it
      grows alike under all of them, it is a leak, or the program needs that much.
    workaround: >-
      Set MALLOC_ARENA_MAX to a small number, call malloc_trim(0) after a large release, or preload
      another allocator. Which of jemalloc and libtcmalloc_minimal helps depends on the program.
    test: try -- YOUR_COMMAND
    source: https://github.com/triton-inference-server/server/pull/5161
    in-logs:
      - line: &host-is-out-of-memory
          - OOMKilled
          - OOM?killed
          - "out of memory: Kill* process"
          - invoked oom-killer
          - killed by the OOM killer
          - Detected * oom?kill event*
          - oom-kill:constraint
          - result 'oom-kill'
          - "DataLoader worker * is killed by signal: Killed"
          - node * running low on memory
          - "!OOMKilled?: false"
          - "!OOMKilled?:false"
          - "!OOMKilled?false"
          - "!OOMKilled: false"
          - "!OOMKilled=0"
          - "!OOMKilled: 0"
          - "!OOMKilled?} 0"
          - "!no OOMKilled"
          - "!not OOMKilled"
        without: [LD_PRELOAD*malloc*, using*tcmalloc, using jemalloc, "tcmalloc: large alloc"]
        fit: possible
      - {line: *host-is-out-of-memory, with: [cannot be preloaded], fit: possible}
      - line: &host-memory
          - rss
          - ram
          - memory
          - "!gpu memory"
          - "!cuda memory"
          - "!cuda out of memory"
          - "!device memory"
          - "!vram"
          - "!on*gpu"
          - "!memory growth"
        with: &growth
          - grows
          - growing
          - keeps increasing
          - is increasing
          - increases
          - keeps rising
          - going up
          - goes up
          - creep*
          - climbs
          - climbing
          - not released
          - never released
          - not returned
          - never freed
        without: [pinned, pin_memory, "*tcmalloc*", "*jemalloc*", "*mimalloc*", pyarrow, polars]
        question: true
        fit: possible
      - line: [rss growth, host memory growth, ^memory growth$, ^memory leak$, host memory leak]
        question: true
        fit: possible

  tcmalloc-keeps-freed-memory:
    reported: true
    in-programs: {<<: *needs-far-more, malloc: libtcmalloc*}
    cause: >-
      tcmalloc keeps freed pages for later, and returns them only slowly, and only while the program
      goes on allocating. RSS stays near its peak.
    confirm: MallocExtension's statistics show most of it as "Bytes in page heap freelist".
    workaround: >-
      Call MallocExtension_ReleaseFreeMemory after a large release, or set
      TCMALLOC_AGGRESSIVE_DECOMMIT=1, which costs speed.
    test: try --allocator tcmalloc --allocator tcmalloc-decommit --allocator jemalloc -- YOUR_COMMAND
    source:
      - https://github.com/gperftools/gperftools/issues/1382
      - https://github.com/gperftools/gperftools/issues/1610
    in-logs:
      - line: *host-is-out-of-memory
        with: ["*tcmalloc*"]
        without: [cannot be preloaded, cannot locate tcmalloc]
        fit: possible
      - {line: *host-memory, with: [*growth, ["*tcmalloc*"]], question: true, fit: possible}

  tcmalloc-reports-a-large-allocation:
    reported: true
    cause: >-
      It is no error: older tcmallocs print this for each very large request. If the program is
      killed afterwards, it needed more memory than it had.
    confirm: The number is the size of one request, in bytes. Compare it with the memory limit.
    workaround: >-
      To silence it, set TCMALLOC_LARGE_ALLOC_REPORT_THRESHOLD to a larger number of bytes before
      the program starts. If memory runs out, load less at once.
    test: try --allocator glibc --allocator tcmalloc -- YOUR_COMMAND
    source:
      - https://github.com/gperftools/gperftools/issues/360
      - https://github.com/envoyproxy/envoy/issues/3655
    in-logs: {line: "tcmalloc: large alloc", fit: warning}

  pytorch-caches-pinned-memory:
    reported: true
    cause: >-
      PyTorch rounds each pinned buffer up to a power of two, and keeps it for reuse after the
      tensor is gone. That memory comes from the driver and not from malloc, so no allocator changes it.
    confirm: >-
      torch.cuda.host_memory_stats() accounts for the growth, and it goes away with
      pin_memory=False.
    workaround: >-
      Reuse pinned buffers of a few fixed sizes, empty the cache with torch._C._host_emptyCache(),
      or pin an ordinary buffer with cudaHostRegister.
    test: try -- YOUR_COMMAND
    source:
      - https://github.com/pytorch/pytorch/issues/95823
      - https://github.com/pytorch/pytorch/issues/134332
      - https://github.com/sgl-project/sglang/pull/36562
    in-logs:
      - line: *host-is-out-of-memory
        with: [pin_memory, pinned memory, pin memory thread, CachingHostAllocator, "!pin_memory*false"]
        fit: possible
      - line: [CachingHostAllocator, pin memory thread]
        with: ["CUDA error: out of memory"]
        fit: possible
      - line: &pinned [pinned, pin_memory, pin memory, CachingHostAllocator]
        with: *growth
        question: true
        fit: possible
      - {line: *pinned, with: [leak, leaks, cache, growth], question: true, fit: possible}

  package-has-its-own-allocator:
    reported: true
    cause: >-
      Some wheels carry an allocator of their own: pyarrow has jemalloc or mimalloc, polars has
      jemalloc, and PyTorch on Arm has mimalloc since 2.10. Their buffers bypass malloc, so a
      preload does not reach them. Ray preloads a jemalloc into its own daemons.
    confirm: "`./allocmatrix explain --pid PID` lists the allocators that are built into its libraries."
    workaround: >-
      Set that allocator instead: ARROW_DEFAULT_MEMORY_POOL=system for pyarrow, _RJEM_MALLOC_CONF
      for a jemalloc in Rust code, and MIMALLOC_PURGE_DELAY=0 for mimalloc.
    test: try -- YOUR_COMMAND
    source:
      - https://arrow.apache.org/docs/r/reference/MemoryPool.html
      - https://github.com/pola-rs/polars/pull/12568
      - https://github.com/tikv/jemallocator/issues/7
      - https://github.com/pytorch/pytorch/pull/178851
      - https://github.com/ray-project/ray/pull/39192
    in-processes: {finding: built-in-allocator}
    in-logs:
      - {line: *host-is-out-of-memory, with: &wheels [pyarrow, polars], fit: possible}
      - {line: *host-memory, with: [*growth, *wheels], question: true, fit: possible}
      - line: [pyarrow, polars, ray]
        with: [[LD_PRELOAD, preload, MALLOC_CONF], [ignored, ignores, no effect]]
        question: true
        fit: possible

  # Starting CUDA

  cuda-is-used-after-fork:
    in-programs: {outcome: fail, message: "*Cannot re-initialize CUDA in forked subprocess*"}
    cause: >-
      The process was forked from one that had initialised CUDA, and such a child cannot use it. No
      allocator is involved. Python's multiprocessing and PyTorch's DataLoader workers often fork.
    confirm: >-
      Only child processes fail, and it goes away with num_workers=0. If the first process fails
      too, it is something else: see whether nvidia-smi works.
    workaround: Start workers with the spawn method, or fork before the first CUDA call.
    test: run --case fork/after_first_call --case fork/before_first_call --allocator glibc
    source: https://github.com/pytorch/pytorch/issues/17357
    in-logs:
      - line: Cannot re-initialize CUDA in forked subprocess
      - line: &cuda-3
          - cuda*error*initialization error
          - cudaErrorInitializationError
          - cuda*failed*initialization error
        with: [fork, forked, popen_fork, DataLoader worker, multiprocessing]
      - {line: *cuda-3, fit: possible}

  driver-library-does-not-fit-the-kernel:
    in-programs: {outcome: [fail, crash], message: "*unsupported display driver / cuda driver combination*"}
    cause: >-
      The libcuda that was loaded does not go with the kernel module. Usually a container's
      forward-compatibility library is older than the host's driver, or the driver was upgraded with
      no reboot. No allocator is involved.
    confirm: >-
      Compare /proc/driver/nvidia/version with the version in the name of the file that
      libcuda.so.1 leads to, which `./allocmatrix explain --pid PID` shows.
    workaround: >-
      Take the compat folder out of LD_LIBRARY_PATH and ld.so.conf, so that the host's libcuda is
      loaded. After an upgrade, reboot.
    test: doctor --require-gpu
    source: https://github.com/NVIDIA/nvidia-docker/issues/1256
    in-logs:
      - line:
          - unsupported display driver
          - cudaErrorSystemDriverMismatch
          - CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
          - cuda error?803
          - "cuda error: 803"
          - cuda*code=803
          - cuInit*error?803
          - cuInit*returned 803
          - "cuInit*failed: 803"
          - cuda error code 803
          - cudaGetDeviceCount*error?803
          - cudaGetDeviceCount*returned 803
      - {line: [^803$, ^error 803$], question: true}

  # Reported by others, on drivers and machines that we lack. These excuse no failure.

  first-call-under-tcmalloc:
    reported: true
    where: {case: first_call/*, family: tcmalloc}
    signature: [{outcome: crash}, {outcome: fail, code: cuda 2}]
    cause: >-
      On IBM servers with several GPUs (driver 418.67, CUDA 10.1), a program linked with tcmalloc
      crashed in tcmalloc's free list during its first CUDA call. No cause or fix is known.
    workaround: Setting CUDA_VISIBLE_DEVICES to anything hid it.
    confirm: The stack has tcmalloc's frames above cuInit, and it goes away without tcmalloc.
    source: Two users' public reports, one from a POWER9 server. We have only a summary, and no link.
    in-logs:
      - line: cuInit
        with: [*crash, ["tcmalloc::*", tc_malloc, tc_calloc, SLL_Next, SLL_Pop, in tcmalloc]]
        fit: possible
      - {line: [cuInit, first CUDA call], with: [*crash, ["*tcmalloc*"]], question: true, fit: possible}

  async-free-from-short-lived-threads:
    reported: true
    where: {case: async_alloc/*_device_sync}
    signature: {outcome: crash, code: SIGSEGV, phase: run}
    cause: >-
      On a T4 (driver 520.61.05, CUDA 11.8), cudaFreeAsync crashed inside libcuda after minutes,
      while other threads synchronised the device. It is NVIDIA's bug 3860286, fixed in a release
      that was not named.
    workaround: Synchronise the stream, not the device.
    confirm: It goes away with cudaStreamSynchronize in place of cudaDeviceSynchronize.
    source: A public report that names NVIDIA's bug 3860286. We have only a summary, and no link.
    in-logs: {line: [cudaFreeAsync, cuMemFreeAsync], with: [segmentation fault, segfault*, sigsegv], fit: possible}

  crash-at-exit-after-cublas:
    reported: true
    where: {case: [teardown/cublas_unload, teardown/free_*, teardown/live_*]}
    signature: {outcome: crash, code: SIGSEGV, phase: exit}
    cause: With CUDA 3.1 and 3.2, Theano crashed in libcudart at exit once it had loaded cuBLAS.
    workaround: Tear the context down before the exit, and free nothing after that.
    source: A public report about Theano. We have only a summary, and no link.

  allocation-churn:
    reported: true
    where: {case: churn/*}
    signature: [{outcome: crash}, {outcome: fail}]
    cause: >-
      With CUDA 1.x and 2.0, allocating and freeing arrays of changing sizes ended in a failed
      launch, a failed allocation or a crash, after seconds or hours.
    workaround: Keep the sizes constant, or allocate once.
    source: Public reports about CUDA 1.x and 2.0. We have only a summary, and no link.

  flaky-read-out-of-bounds:
    reported: true
    where: {case: bounds/*}
    signature: {outcome: fail, code: cuda 700}
    cause: >-
      In MXNet (issue 11359, CUDA 9.0), a kernel read just past its input, and faulted only when that
      input lay at the end of a mapping.
    workaround: Replay the failing seed under memcheck, and mend the kernel.
    source: https://github.com/apache/mxnet/issues/11359
