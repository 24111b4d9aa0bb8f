# A team's server: docsrag.toml is synced every day, and served behind TLS.
# docs/deployment.md has the steps. For Scrapyd on many machines, see deploy/nodes.yaml.

x-docsrag: &docsrag
  build: .
  init: true
  restart: unless-stopped
  volumes:
    - home:/home/docsrag # the corpora and the embedding model
    - .:/project:ro

services:
  sync:
    <<: *docsrag
    command: docsrag sync --project /project/docsrag.toml --output-dir output --every 24h
  serve:
    <<: *docsrag
    command: docsrag serve --host 0.0.0.0 --public-name ${DOCSRAG_DOMAIN:?name the host}
    environment:
      DOCSRAG_TOKEN: ${DOCSRAG_TOKEN:?choose a long secret}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8390/health')"]
  tls:
    image: caddy:2
    restart: unless-stopped
    command: caddy reverse-proxy --from ${DOCSRAG_DOMAIN} --to serve:8390
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]

volumes:
  home:
  certificates:
