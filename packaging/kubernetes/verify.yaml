# Compares every value each night. The job fails if one differs, or if it could not tell.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: walhouse-verify
spec:
  schedule: "17 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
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
              args: [verify]
              envFrom:
                - configMapRef: { name: walhouse }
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
