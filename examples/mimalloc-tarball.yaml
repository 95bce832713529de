# Upstream's mimalloc for a host that cannot reach its git repository. On Debian 13,
# `apt-get source --download-only mimalloc` fetches the tarball. Put it beside this file, then:
#   ./allocmatrix run --matrix examples/mimalloc-tarball.yaml --allocator mimalloc-3.0-upstream
extends: shipped

allocators:
  mimalloc-3.0-upstream:
    tarball: mimalloc_3.0.1+ds.orig.tar.xz
    sha256: d00894960015ab2eecd0a8c738462796d6ef9ec2ec9c3f734eb85d1e57eb1ae3
