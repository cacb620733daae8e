# From the repository's root: docker build -f deploy/Dockerfile -t spvc:0.1.0 .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# The caches keep the Khronos C++ from being built again when only Rust has changed.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked -p spvc-server -p spvc-client \
    && mkdir -p /out/bin /out/cache \
    && cd target/release \
    && cp spvc-server spvc-client spvc-glslc spvc-glslang spvc-slangc /out/bin/

# Slang's makers publish its library in this wheel, with its licence, for x86-64. Elsewhere the image has no Slang.
FROM python:3-slim-bookworm AS slang
RUN mkdir /out \
    && if [ "$(uname -m)" = x86_64 ]; then \
      pip install --no-deps --target /wheel slangtorch==1.3.22 \
      && cp -r /wheel/slangtorch/bin/libslang-* /wheel/slangtorch-*.dist-info /out/; \
    fi

FROM debian:bookworm-slim
# The server runs clang to compile OpenCL C, and checks the shared store's certificate.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates clang-22 \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 65532 nonroot \
    && useradd --uid 65532 --gid 65532 --create-home nonroot
COPY --from=build /out/bin/ /usr/local/bin/
COPY --from=slang /out/ /opt/slang/
COPY --from=build --chown=65532:65532 /out/cache /var/cache/spvc
USER 65532:65532
ENV SPVC_LISTEN=0.0.0.0:7878 \
    SPVC_CACHE_DIR=/var/cache/spvc \
    SPVC_SLANG=/opt/slang \
    SPVC_LOG_FORMAT=json
EXPOSE 7878
ENTRYPOINT ["/usr/local/bin/spvc-server"]
