# kubectl apply -k .    See docs/deployment.md, which also creates the secret "walhouse".
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - verify.yaml
images:
  - name: walhouse
    # Build the image from the Dockerfile, push it, and name it here.
    newName: registry.example.com/walhouse
    newTag: latest
configMapGenerator:
  - name: walhouse
    literals:
      - DATABASE_URL_FILE=/etc/walhouse-secrets/database-url
      - CH_CONNECTION_FILE=/etc/walhouse-secrets/ch-connection
      - API_TOKEN_FILE=/etc/walhouse-secrets/api-token
      - HTTP_HOST=0.0.0.0
      - LOG_FORMAT=json
      - JAVA_OPTS=-Xmx256m
