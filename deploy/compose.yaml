# The bot and its store on one host. docs/install.md says what goes in .env and kubeconfig, beside this file.
name: inquest

services:
  inquest:
    build: ..
    env_file: .env
    environment:
      KUBECONFIG: /etc/inquest/kubeconfig
      REDIS_URL: redis://valkey:6379
    volumes:
      - type: bind
        source: ./kubeconfig
        target: /etc/inquest/kubeconfig
        read_only: true
        bind:
          create_host_path: false
    ports:
      - 127.0.0.1:8080:8080
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    depends_on:
      valkey:
        condition: service_healthy

  valkey:
    image: valkey/valkey:8-alpine
    command: [valkey-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes:
      - store:/data
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  store:
