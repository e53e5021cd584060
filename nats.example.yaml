# walhouse nats --config nats.example.yaml
http:
  listen_addr: "127.0.0.1:9098"

clickhouse:
  host: localhost
  port: 8123
  db: default
  user: default
  password:

nats:
  server: nats://localhost:4222
  client_name: walhouse

subjects:
  # Written as they come. If a JetStream stream covers the subject, none is ever lost.
  - name: "orders.>"
    table_name: order_messages

  # Shared with other members of the queue group, and written in batches.
  - name: "logs.*"
    queue: loggers
    table_name: logs
    use_buffer: true
    buffer_config:
      max_size: 10000
      max_wait: 5s
