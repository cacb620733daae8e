# From the repository's root: docker build -f deploy/Dockerfile -t spvc:0.1.0 .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# The caches keep the Khronos C++ from being built again when only Rust has changed.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked -p spvc-server -p spvc-client \
    && mkdir -p /out/bin /out/cache \
    && cp target/release/spvc-server target/release/spvc-client target/release/spvc-glslc /out/bin/

FROM debian:bookworm-slim
# The server runs clang to compile OpenCL C, and checks the shared store's certificate.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates clang-22 \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 65532 nonroot \
    && useradd --uid 65532 --gid 65532 --create-home nonroot
COPY --from=build /out/bin/ /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/cache /var/cache/spvc
USER 65532:65532
ENV SPVC_LISTEN=0.0.0.0:7878 \
    SPVC_CACHE_DIR=/var/cache/spvc \
    SPVC_LOG_FORMAT=json
EXPOSE 7878
ENTRYPOINT ["/usr/local/bin/spvc-server"]
