apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: spvc
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: spvc
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 70
  behavior:
    # Builds come in bursts, and a pod's own caches go with it.
    scaleDown:
      stabilizationWindowSeconds: 900
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: spvc
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: spvc
