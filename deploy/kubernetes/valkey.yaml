# The shared cache. Losing it costs hits and no requests, so one pod with no storage is enough.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: spvc-valkey
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: spvc-valkey
  template:
    metadata:
      labels:
        app.kubernetes.io/name: spvc-valkey
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: valkey
          image: valkey/valkey:8.1-alpine
          args: [valkey-server, --maxmemory, 2gb, --maxmemory-policy, allkeys-lru, --save, ""]
          ports:
            - name: valkey
              containerPort: 6379
          readinessProbe:
            tcpSocket:
              port: valkey
          resources:
            requests:
              cpu: 250m
              memory: 2560Mi
            limits:
              memory: 2560Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: v1
kind: Service
metadata:
  name: spvc-valkey
spec:
  selector:
    app.kubernetes.io/name: spvc-valkey
  ports:
    - name: valkey
      port: 6379
      targetPort: valkey
---
# Whoever can write to the store decides what builds receive, so only the replicas reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: spvc-valkey
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: spvc-valkey
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: spvc
      ports:
        - port: valkey
