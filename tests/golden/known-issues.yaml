issues:
  race:
    where: {case: a/race, libcuda_version: {from: 580, to: 580}}
    signature: {outcome: crash, code: SIGSEGV, phase: exit}
    intermittent: true
    cause: A race.
    workaround: Join the threads.
  mended:
    where: {case: a/fine, allocator: tcmalloc, link: preload}
    signature: {outcome: crash}
    cause: It used to crash.
    workaround: None.
