# Two Scrapyd nodes that share their state and vectors.
x-node: &node
  build: ..
  init: true
  restart: unless-stopped
  environment:
    DOCSRAG_STATE_URL: &database postgresql://docsrag:${POSTGRES_PASSWORD:?choose a password}@postgres/docsrag
    DOCSRAG_STORE: *database
  depends_on:
    postgres:
      condition: service_healthy

services:
  node1:
    <<: *node
    ports: ["127.0.0.1:6801:6800"]
  node2:
    <<: *node
    ports: ["127.0.0.1:6802:6800"]
  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    environment:
      POSTGRES_USER: docsrag
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["state:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "docsrag"]
      interval: 2s
      retries: 30

volumes:
  state:
