# The whole harness, with the quick suite fetched and built. From the checkout's root:
#
#     docker build --file docker/harness.Dockerfile --tag allocmatrix .
#     docker run --rm --gpus all allocmatrix
ARG BASE=debian:13
FROM ${BASE}

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates cmake gcc libc6-dev ninja-build python3 \
    && rm -rf /var/lib/apt/lists/*

ENV ALLOCMATRIX_CACHE=/var/cache/allocmatrix \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility

WORKDIR /opt/allocmatrix
COPY . .
# A first run fetches and builds, and shows that the image works. The folders stay writable, so that
# the image also runs with --user.
RUN umask 0 \
    && ./allocmatrix run --results /tmp/first \
    && rm -rf /tmp/first "$ALLOCMATRIX_CACHE/downloads" \
    && mkdir -p runs \
    && chmod -R a+rwX runs "$ALLOCMATRIX_CACHE/builds"

ENTRYPOINT ["./allocmatrix"]
CMD ["run", "--offline"]
