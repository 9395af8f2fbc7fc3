# A server, two workers and PostgreSQL. docs/operations.md says what to put in .env first.
name: flowloom

x-flowloom: &flowloom
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    database: {condition: service_healthy}
  volumes: ["data:/data"]
  environment:
    FLOWLOOM_DATABASE_URL: postgresql://flowloom@database/flowloom
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    FLOWLOOM_QUEUE: "true"
    FLOWLOOM_PASSWORD: ${FLOWLOOM_PASSWORD:?Set FLOWLOOM_PASSWORD in .env}
    # These are passed on from .env when they are set there.
    FLOWLOOM_ALLOWED_HOSTS:
    FLOWLOOM_API_KEY:
    FLOWLOOM_KEEP_DAYS:
    FLOWLOOM_MAX_RUNS:
    FLOWLOOM_PRIVATE_HOSTS:
    FLOWLOOM_PROVIDER:
    FLOWLOOM_SECRET_KEY:
    FLOWLOOM_WORKER_TIMEOUT:
    OPENAI_API_KEY:
    OPENAI_BASE_URL:
    OPENAI_MODEL:

services:
  server:
    <<: *flowloom
    ports: ["127.0.0.1:8501:8501"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8501/api/health')"]
      start_period: 30s

  worker:
    <<: *flowloom
    command: [worker]
    deploy: {replicas: 2}

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: flowloom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=flowloom]
      interval: 2s
      retries: 30

volumes:
  data:
  database:
