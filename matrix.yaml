# yaml-language-server: $schema=schemas/matrix.schema.json
# The axes and the suites. docs/matrix.md is the reference; matrix.lock pins every download.
schema: 1

allocators:
  glibc: {}
  tcmalloc:
    conda: gperftools=2.18.1
    library: libtcmalloc_minimal.so.4
    archive: libtcmalloc_minimal.a
  jemalloc: {conda: libjemalloc=5.3.1, library: libjemalloc.so.2}
  # conda-forge's build exports no malloc, so a thin library of ours forwards to it.
  mimalloc: {conda: mimalloc=3.4.1, library: libmimalloc.so.3, forwarder: mimalloc}

  tcmalloc-full:
    conda: [gperftools=2.18.1, libunwind=1.8.3]
    library: libtcmalloc.so.4
  tcmalloc-decommit: {like: tcmalloc, env: {TCMALLOC_AGGRESSIVE_DECOMMIT: 1}}
  mimalloc-purge: {like: mimalloc, env: {MIMALLOC_PURGE_DELAY: 0}}

  # The distribution's own packages. Their cells are skipped where they are not installed.
  tcmalloc-system: {system: libtcmalloc_minimal.so.4, archive: libtcmalloc_minimal.a}
  jemalloc-system: {system: libjemalloc.so.2, archive: libjemalloc_pic.a}
  mimalloc-system: {system: [libmimalloc.so.3, libmimalloc.so.2]}

toolkits:
  "12.2": {conda: cuda-cudart=12.2.140}
  "12.6": {conda: cuda-cudart=12.6.77}
  "12.9": {conda: cuda-cudart=12.9.79}
  "13.0": {conda: cuda-cudart=13.0.96}
  "13.2": {conda: cuda-cudart=13.2.75}
  host: {}

drivers:
  installed: {}
  compat-575: {conda: cuda-compat-impl=575.57.08}
  compat-590: {conda: cuda-compat-impl=590.48.01}
  compat-595: {conda: cuda-compat-impl=595.45.04}

# `./allocmatrix images` builds these. Any image that the engine has can be one too: {image: NAME}.
platforms:
  ubuntu-22.04: {base: "ubuntu:22.04"}
  ubuntu-24.04: {base: "ubuntu:24.04"}
  debian-12: {base: "debian:12"}
  debian-13: {base: "debian:13"}
  rocky-9: {base: "rockylinux:9"}

# One Slurm node feature, or one runner label, for each kernel module. Put your site's here.
nightly:
  hosts: [nvidia-580, nvidia-595]
  shards: 2
  sbatch: [--gres=gpu:1]

envs:
  plain: {}
  visible-valid: {CUDA_VISIBLE_DEVICES: "{gpu}"}
  visible-invalid: {CUDA_VISIBLE_DEVICES: 100}
  unrelated: {UNRELATED_VARIABLE: 100}

# What a row gets for an axis that it leaves out. A selector on the command line replaces these.
defaults:
  allocator: [glibc, tcmalloc, jemalloc, mimalloc]
  toolkit: "12.9" # the newest that runs on every driver from 525 on
  driver: installed

suites:
  quick:
    duration: 0.3
    confirm-trials: 20
    rows:
      - {case: "*"}
      # These need no device, so with a compat driver they test real code on any host.
      - {case: [first_call/*, loading/*], driver: compat-595}
      - case: [first_call/cu_init, first_call/mem_get_info]
        link: [shared, static]
        driver: &anywhere [installed, compat-595]
      - case: first_call/get_device_count
        env: "*"
        driver: *anywhere
      - case: first_call/get_device_count
        toolkit: "*"
        cudart: "*"
        allocator: [glibc, tcmalloc]
        driver: *anywhere
      - {case: async_alloc/pairs_device_sync, cudart: static}
      # cuBLAS is the host's own, so try the other major version too.
      - {case: teardown/cublas_unload, toolkit: "13.0"}
      # These fail only now and then. With one trial each, that would seem to be the fault of
      # whichever allocator met it.
      - {case: pinning/free_while_registered, trials: 6}
      - {case: teardown/busy_threads, trials: 10}

  nightly:
    trials: 3
    duration: 2
    confirm-trials: 100
    rows:
      - {driver: "*"}
      - {allocator: "*"}
      - {case: first_call/*, link: "*", env: "*", driver: "*"}
      - {case: [first_call/*, loading/*], allocator: "*", link: "*", driver: *anywhere}
      - {allocator: [glibc, tcmalloc], toolkit: "*", cudart: "*"}
      - {case: async_alloc/*, cudart: static, driver: "*"}
      - {case: pinning/free_while_registered, allocator: "*", trials: 15}
      - {case: teardown/busy_threads, driver: "*", trials: 30}
      - {platform: "*"}
      - {case: [first_call/*, loading/*], platform: "*", allocator: "*", driver: *anywhere}

  soak:
    duration: 600
    confirm-trials: 5
    rows:
      - {case: async_alloc/*, cudart: static}
      - {case: churn/*}
