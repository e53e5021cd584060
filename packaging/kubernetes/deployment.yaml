apiVersion: apps/v1
kind: Deployment
metadata:
  name: walhouse
spec:
  # A slot has one reader. A new pod is not ready while the old one has it, so a rolling update would never end.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: walhouse }
  template:
    metadata:
      labels: { app.kubernetes.io/name: walhouse }
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      # A service named "db" or "http" would set DB_PORT or HTTP_PORT.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: walhouse
          image: walhouse
          args: [run]
          envFrom:
            - configMapRef: { name: walhouse }
          ports:
            - { name: http, containerPort: 4000 }
          # /health stays 200 while a server is down or a table is held, which a restart would not fix.
          startupProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /ready, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 768Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: secrets, mountPath: /etc/walhouse-secrets, readOnly: true }
            - { name: files, mountPath: /etc/walhouse, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: secrets
          secret: { secretName: walhouse, defaultMode: 0440 }
        - name: files
          configMap: { name: walhouse-files, optional: true }
        - name: tmp
          emptyDir: {}
