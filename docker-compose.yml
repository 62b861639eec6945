# docker compose up --build --detach
# docker compose logs migrate    shows the first login and API key

name: notify

x-notify: &notify
  build: .
  init: true
  restart: unless-stopped
  # Longer than NOTIFY_SHUTDOWN_GRACE_SECONDS, in which a worker finishes its sends.
  stop_grace_period: 40s
  env_file:
    - path: .env
      required: false
  environment:
    NOTIFY_HOME: /data
    NOTIFY_DATABASE_URL: postgresql://notify:${POSTGRES_PASSWORD:-notify}@postgres/notify
    NOTIFY_REDIS_URL: redis://redis/0
    NOTIFY_FLOWER_URL: http://flower:5555
  volumes:
    - home:/data
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-probe: &probe
  interval: 60s
  timeout: 20s
  start_period: 60s

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, --max_connections=300, --random_page_cost=1.1, --jit=off]
    shm_size: 256mb
    environment:
      POSTGRES_USER: notify
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-notify}
      POSTGRES_INITDB_ARGS: --locale=C.UTF-8
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP: during the first start a temporary server answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, notify]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:8
    restart: unless-stopped
    # It holds no facts, so it saves nothing.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  migrate:
    <<: *notify
    command: [migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *notify
    command: [web, --host, 0.0.0.0, --port, "8000"]
    ports:
      - ${WEB_ADDRESS:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *probe
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:8000/readyz")

  worker-email:
    <<: *notify
    command: [worker, --queues, email]
    healthcheck:
      <<: *probe
      test: [CMD, notify, alive, email]

  worker-sms:
    <<: *notify
    command: [worker, --queues, sms]
    healthcheck:
      <<: *probe
      test: [CMD, notify, alive, sms]

  worker-wechat:
    <<: *notify
    command: [worker, --queues, wechat]
    healthcheck:
      <<: *probe
      test: [CMD, notify, alive, wechat]

  worker-push:
    <<: *notify
    command: [worker, --queues, push]
    healthcheck:
      <<: *probe
      test: [CMD, notify, alive, push]

  worker-chat:
    <<: *notify
    command: [worker, --queues, chat]
    healthcheck:
      <<: *probe
      test: [CMD, notify, alive, chat]

  worker-webhook:
    <<: *notify
    command: [worker, --queues, webhook]
    healthcheck:
      <<: *probe
      test: [CMD, notify, alive, webhook]

  worker-events:
    <<: *notify
    command: [worker, --queues, events]
    healthcheck:
      <<: *probe
      test: [CMD, notify, alive, events]

  worker-control:
    <<: *notify
    command: [worker, --queues, "control,bulk"]
    healthcheck:
      <<: *probe
      test: [CMD, notify, alive, control, bulk]

  beat:
    <<: *notify
    command: [beat]
    healthcheck:
      <<: *probe
      test: [CMD, notify, alive, beat]

  flower:
    <<: *notify
    command: [flower, --host, 0.0.0.0, --port, "5555"]
    healthcheck:
      <<: *probe
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:5555/flower/healthcheck")

  grpc:
    <<: *notify
    profiles: [grpc]
    command: [grpc, --host, 0.0.0.0, --port, "50051"]
    ports:
      - ${GRPC_ADDRESS:-127.0.0.1:50051}:50051
    healthcheck:
      <<: *probe
      # A plain connection, since the server may ask for a client certificate.
      test: [CMD, python, -c, 'import socket; socket.create_connection(("127.0.0.1", 50051))']

  # Also set NOTIFY_SEARCH_URL=http://opensearch:9200 in .env.
  opensearch:
    image: opensearchproject/opensearch:3
    profiles: [search]
    restart: unless-stopped
    environment:
      discovery.type: single-node
      # Its port is not published.
      DISABLE_SECURITY_PLUGIN: "true"
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      OPENSEARCH_JAVA_OPTS: -Xms512m -Xmx512m
    volumes:
      - opensearch:/usr/share/opensearch/data
    healthcheck:
      <<: *probe
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9200/_cluster/health"]

  # docker compose --profile kafka up, with NOTIFY_KAFKA_BROKERS=kafka:9092 in .env.
  # Programs on this machine reach the broker at 127.0.0.1:29092.
  kafka:
    profiles: [kafka]
    image: apache/kafka:4.1.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:29092:29092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:9092,OUTSIDE://:29092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:9092,OUTSIDE://127.0.0.1:29092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data

  consume:
    <<: *notify
    profiles: [kafka]
    command: [consume]

volumes:
  # Holds the generated secret key, without which the stored provider secrets cannot be read.
  home:
  kafka:
  opensearch:
  postgres:
