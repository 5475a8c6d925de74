# Two nodes on one PostgreSQL and one Valkey. Put a load balancer before ports 8701 and 8702,
# and name its address as `public_url` below. Sign in to /console with the admin token to make keys.
#   STORE_PASSWORD=... WEIRGATE_ADMIN_TOKEN=... docker compose up
# The password goes into URLs, so make it of letters and digits: openssl rand -hex 24
x-node: &node
  build: ..
  restart: unless-stopped
  stop_grace_period: 130s
  depends_on:
    postgres: { condition: service_healthy }
    valkey: { condition: service_started }
  environment:
    WEIRGATE_ADMIN_TOKEN: ${WEIRGATE_ADMIN_TOKEN:?}
    WEIRGATE_CONFIG: /etc/weirgate.toml
  configs: [{ source: weirgate, target: /etc/weirgate.toml }]
  volumes: ["models:/var/cache/weirgate"]

services:
  node1: { <<: *node, ports: ["127.0.0.1:8701:8700"] }
  node2: { <<: *node, ports: ["127.0.0.1:8702:8700"] }
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment: { POSTGRES_USER: weirgate, POSTGRES_PASSWORD: "${STORE_PASSWORD:?}" }
    healthcheck: { test: "pg_isready --host 127.0.0.1 --username weirgate", interval: 2s }
    volumes: ["books:/var/lib/postgresql/data"]
  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command: ["valkey-server", "--save", "", "--requirepass", "${STORE_PASSWORD:?}"]

configs:
  weirgate:
    content: |
      [server]
      public_url = "http://127.0.0.1:8701"

      [store]
      database = "postgres://weirgate:${STORE_PASSWORD}@postgres/weirgate"
      limits = "redis://default:${STORE_PASSWORD}@valkey"

volumes:
  books:
  models:
