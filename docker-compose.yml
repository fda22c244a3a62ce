# The simulator with its stand-in RIC, the xApp, the rApp and Redis: `docker compose up --build`.
# The rApp is then on http://127.0.0.1:8090. Its token: `docker compose exec rapp cat /var/lib/jamwatch/admin.token`.
#
# `docker compose up --build watch` reads your own gNB instead. docs/feeds.md explains its variables.
name: jamwatch

x-jamwatch: &jamwatch
  build: .
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  sim:
    <<: *jamwatch
    command: [sim, run, --loop]
    environment:
      JAMWATCH_SIM_PLATFORM__HOST: 0.0.0.0
      JAMWATCH_SIM_PLATFORM__ADVERTISED_HOST: sim

  redis:
    image: redis:7-alpine
    command: [redis-server, --appendonly, "yes"]
    restart: unless-stopped
    volumes: ["redis:/data"]

  xapp:
    <<: *jamwatch
    command: [xapp]
    depends_on: [sim, redis]
    environment:
      JAMWATCH_XAPP_HOST: 0.0.0.0
      JAMWATCH_XAPP_DATA_DIR: /var/lib/jamwatch
      JAMWATCH_XAPP_CALLBACK_HOST: xapp
      JAMWATCH_XAPP_APPMGR_URL: http://sim:8082
      JAMWATCH_XAPP_SUBMGR_URL: http://sim:8088
      JAMWATCH_XAPP_E2MGR_URL: http://sim:3800
      JAMWATCH_XAPP_A1_URL: http://sim:10000
      JAMWATCH_XAPP_ALARM_URL: http://sim:8083
      JAMWATCH_XAPP_RAPP_URL: http://rapp:8090
      JAMWATCH_XAPP_FEEDS: ${JAMWATCH_XAPP_FEEDS:-}
      DBAAS_SERVICE_HOST: redis
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["xapp:/var/lib/jamwatch"]

  rapp:
    <<: *jamwatch
    command: [rapp]
    depends_on: [xapp]
    environment:
      JAMWATCH_RAPP_HOST: 0.0.0.0
      JAMWATCH_RAPP_DATA_DIR: /var/lib/jamwatch
      JAMWATCH_RAPP_XAPP_URLS: '["http://xapp:8080"]'
      JAMWATCH_RAPP_XAPP_GRPC: '["xapp:50051"]'
      JAMWATCH_RAPP_XAPP_TOKEN_FILE: /run/xapp/admin.token
      JAMWATCH_RAPP_MEDIATOR_URL: http://sim:10000
    ports: ["127.0.0.1:8090:8090"]
    volumes: ["rapp:/var/lib/jamwatch", "xapp:/run/xapp:ro"]

  watch:
    <<: *jamwatch
    profiles: [watch]
    command: watch ${FEEDS:-srsran+udp://0.0.0.0:55555?name=srsran}
    env_file: [{path: .env, required: false}]
    environment:
      JAMWATCH_RAPP_HOST: 0.0.0.0
      JAMWATCH_RAPP_DATA_DIR: /var/lib/jamwatch/rapp
      JAMWATCH_XAPP_DATA_DIR: /var/lib/jamwatch/xapp
    extra_hosts: ["host.docker.internal:host-gateway"]
    ports: ["127.0.0.1:8090:8090", "${FEED_HOST:-127.0.0.1}:55555:55555/udp"]
    volumes: ["watch:/var/lib/jamwatch", "${FEED_FOLDER:-feeds}:/var/feeds:ro"]

volumes: {redis: {}, xapp: {}, rapp: {}, watch: {}, feeds: {}}
