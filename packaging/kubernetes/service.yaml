apiVersion: v1
kind: Service
metadata:
  name: walhouse
spec:
  selector: { app.kubernetes.io/name: walhouse }
  # The status page and the metrics matter most while the pipeline is not ready.
  publishNotReadyAddresses: true
  ports:
    - { name: http, port: 4000, targetPort: http }
