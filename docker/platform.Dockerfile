# A distribution with its own allocator packages: Ubuntu 22.04 and 24.04, Debian 12 and 13, Rocky 9.
# `./allocmatrix images` builds one for each platform of matrix.yaml. Nothing of the harness goes in:
# a run mounts that.
ARG BASE
FROM ${BASE}
COPY install-allocators.sh /tmp/
RUN sh /tmp/install-allocators.sh && rm /tmp/install-allocators.sh
