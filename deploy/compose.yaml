# Two replicas that share a Valkey. It needs a file named `tokens` here: see docs/deployment.md.
name: spvc

x-replica: &replica
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    - SPVC_TOKENS_FILE=/run/secrets/tokens
    - SPVC_SHARED_CACHE=redis://valkey:6379
    - SPVC_CACHE_MEMORY_SIZE=512MiB
    - SPVC_CACHE_DISK_SIZE=5GiB
    - SPVC_WORKERS=2
    - SPVC_WORKER_MEMORY=1GiB
    - SPVC_DRAIN_TIMEOUT=30s
  secrets: [tokens]
  networks: [default, store]
  depends_on: [valkey]
  mem_limit: 3g
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 35s

services:
  spvc-1:
    <<: *replica
    ports: ["127.0.0.1:7878:7878"]
    volumes: ["cache-1:/var/cache/spvc"]
  spvc-2:
    <<: *replica
    ports: ["127.0.0.1:7879:7878"]
    volumes: ["cache-2:/var/cache/spvc"]
  valkey:
    image: valkey/valkey:8.1-alpine
    command: [valkey-server, --maxmemory, 1gb, --maxmemory-policy, allkeys-lru, --save, ""]
    # Whoever can write to the store decides what builds receive, so only the replicas reach it.
    networks: [store]
    user: valkey
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

networks:
  store:
    internal: true

secrets:
  tokens:
    file: ./tokens

volumes:
  cache-1:
  cache-2:
