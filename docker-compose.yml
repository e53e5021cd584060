# A playground with well-known passwords, published on loopback only.
#
#   docker compose up -d               Postgres, Redpanda, Kafka Connect and ClickHouse
#   docker compose up -d walhouse      Postgres, the standalone jar and ClickHouse, with no broker

x-checks: &checks
  interval: 3s
  timeout: 5s
  retries: 60

services:
  postgres:
    image: postgres:17
    container_name: postgres
    command: ["postgres", "-c", "wal_level=logical"]
    environment:
      POSTGRES_USER: user
      POSTGRES_PASSWORD: password
      POSTGRES_DB: postgres
    ports: ["127.0.0.1:5432:5432"]
    healthcheck:
      <<: *checks
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "user", "-d", "postgres"]

  redpanda:
    image: redpandadata/redpanda:v25.2.1
    container_name: redpanda
    command:
      - redpanda
      - start
      - --mode=dev-container
      - --smp=1
      - --kafka-addr=internal://0.0.0.0:9092,external://0.0.0.0:19092
      - --advertise-kafka-addr=internal://redpanda:9092,external://localhost:19092
    ports: ["127.0.0.1:19092:19092"]
    healthcheck:
      <<: *checks
      test: ["CMD-SHELL", "rpk cluster health | grep -E 'Healthy:.+true'"]

  debezium-connect:
    build:
      context: .
      target: connect
    container_name: debezium-connect
    depends_on:
      postgres: { condition: service_healthy }
      redpanda: { condition: service_healthy }
    ports: ["127.0.0.1:8083:8083"]
    healthcheck:
      <<: *checks
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8083/health"]

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    container_name: clickhouse
    environment:
      CLICKHOUSE_PASSWORD: password
    ports: ["127.0.0.1:8123:8123", "127.0.0.1:9000:9000"]
    healthcheck:
      <<: *checks
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8123/ping"]

  walhouse:
    profiles: [standalone]
    build:
      context: .
      target: standalone
    container_name: walhouse
    depends_on:
      postgres: { condition: service_healthy }
      clickhouse: { condition: service_healthy }
    environment:
      CH_CONNECTION: http://default:password@clickhouse:8123/default
      DATABASE_URL: postgresql://user:password@postgres/postgres
      CDC_SLOT: standalone
      CDC_PUBLICATION: standalone
      API_TOKEN: ${API_TOKEN:-playground}
    ports: ["127.0.0.1:4000:4000"]
    healthcheck:
      <<: *checks
      test: ["CMD", "curl", "-fsS", "-o", "/dev/null", "http://127.0.0.1:4000/ready"]
