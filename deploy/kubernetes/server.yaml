apiVersion: apps/v1
kind: Deployment
metadata:
  name: spvc
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels:
      app.kubernetes.io/name: spvc
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: spvc
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7878"
    spec:
      automountServiceAccountToken: false
      # Service links would add variables named SPVC_*.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: spvc
      containers:
        - name: spvc
          image: spvc
          envFrom:
            - configMapRef:
                name: spvc
          ports:
            - name: api
              containerPort: 7878
          livenessProbe:
            httpGet:
              path: /healthz
              port: api
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: api
            periodSeconds: 2
          resources:
            requests:
              cpu: "2"
              memory: 2Gi
              ephemeral-storage: 10Gi
            limits:
              memory: 4Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: cache
              mountPath: /var/cache/spvc
            - name: tokens
              mountPath: /etc/spvc
              readOnly: true
      volumes:
        - name: cache
          emptyDir:
            sizeLimit: 10Gi
        - name: tokens
          secret:
            secretName: spvc-tokens
            defaultMode: 0440
---
apiVersion: v1
kind: Service
metadata:
  name: spvc
spec:
  selector:
    app.kubernetes.io/name: spvc
  ports:
    - name: api
      port: 7878
      targetPort: api
---
# This name has the address of every ready pod, so spvc's own clients spread a build over them all.
apiVersion: v1
kind: Service
metadata:
  name: spvc-pods
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: spvc
  ports:
    - name: api
      port: 7878
      targetPort: api
