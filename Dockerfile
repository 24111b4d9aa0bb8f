FROM python:3.13-slim AS build
ARG EXTRAS=scrapyd,postgres,vectors,pdf,serve
WORKDIR /src
COPY requirements.txt pyproject.toml setup.py README.md LICENSE ./
COPY docsrag docsrag
RUN python -m venv /opt/docsrag \
    && /opt/docsrag/bin/pip install --no-cache-dir -r requirements.txt ".[$EXTRAS]"

FROM python:3.13-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 10001 docsrag
COPY --from=build /opt/docsrag /opt/docsrag
COPY deploy/scrapyd.conf /etc/scrapyd/scrapyd.conf
ENV PATH=/opt/docsrag/bin:$PATH SCRAPY_SETTINGS_MODULE=docsrag.settings
USER docsrag
WORKDIR /home/docsrag
EXPOSE 6800 8390
CMD ["scrapyd", "--pidfile="]
