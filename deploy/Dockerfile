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

# The C and C++ runtimes and the CA certificates, with no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out/bin/ /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/cache /var/cache/spvc
USER 65532:65532
ENV SPVC_LISTEN=0.0.0.0:7878 \
    SPVC_CACHE_DIR=/var/cache/spvc \
    SPVC_LOG_FORMAT=json
EXPOSE 7878
ENTRYPOINT ["/usr/local/bin/spvc-server"]
