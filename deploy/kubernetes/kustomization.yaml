# It needs a Secret named spvc-tokens, and an image that you have pushed: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - server.yaml
  - scaling.yaml
  - valkey.yaml
images:
  - name: spvc
    newTag: 0.1.0
configMapGenerator:
  - name: spvc
    literals:
      - SPVC_TOKENS_FILE=/etc/spvc/tokens
      - SPVC_SHARED_CACHE=redis://spvc-valkey:6379
      # The pod's memory limit covers the cache and every worker at its cap.
      - SPVC_CACHE_MEMORY_SIZE=1GiB
      - SPVC_WORKERS=2
      - SPVC_WORKER_MEMORY=1GiB
      - SPVC_CACHE_DISK_SIZE=8GiB
      # Keeps serving until the Service has stopped sending to this pod.
      - SPVC_DRAIN_DELAY=5s
      - SPVC_DRAIN_TIMEOUT=30s
