# Three nodes on one machine, with a password, TLS and a peer secret:
#   deploy/make-secrets.sh deploy/secrets raftlist1 raftlist2 raftlist3
#   docker compose --file deploy/compose.yml up --build --wait
name: raftlist

x-node: &node
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: 2g
  secrets: [password, secret, tls.crt, tls.key, ca.crt]
  healthcheck:
    test: [CMD, curl, --fail-with-body, --silent, --show-error, --insecure, --noproxy, "*", "https://127.0.0.1:8379/readyz"]
    interval: 5s
    timeout: 5s
    start_period: 60s

x-environment: &environment
  RAFTLIST_PEERS: raftlist1:7379,raftlist2:7379,raftlist3:7379
  RAFTLIST_PASSWORD_FILE: /run/secrets/password
  RAFTLIST_SECRET_FILE: /run/secrets/secret
  RAFTLIST_TLS_CERT: /run/secrets/tls.crt
  RAFTLIST_TLS_KEY: /run/secrets/tls.key
  # For commands run with docker compose exec.
  RAFTLIST_TLS_CA: /run/secrets/ca.crt

services:
  raftlist1:
    <<: *node
    environment:
      <<: *environment
      RAFTLIST_NAME: raftlist1
      RAFTLIST_ADVERTISE: raftlist1:6379
      RAFTLIST_PEER_ADVERTISE: raftlist1:7379
    ports: ["127.0.0.1:6379:6379", "127.0.0.1:8379:8379"]
    volumes: ["data1:/var/lib/raftlist"]

  raftlist2:
    <<: *node
    environment:
      <<: *environment
      RAFTLIST_NAME: raftlist2
      RAFTLIST_ADVERTISE: raftlist2:6379
      RAFTLIST_PEER_ADVERTISE: raftlist2:7379
    ports: ["127.0.0.1:6380:6379", "127.0.0.1:8380:8379"]
    volumes: ["data2:/var/lib/raftlist"]

  raftlist3:
    <<: *node
    environment:
      <<: *environment
      RAFTLIST_NAME: raftlist3
      RAFTLIST_ADVERTISE: raftlist3:6379
      RAFTLIST_PEER_ADVERTISE: raftlist3:7379
    ports: ["127.0.0.1:6381:6379", "127.0.0.1:8381:8379"]
    volumes: ["data3:/var/lib/raftlist"]

volumes:
  data1:
  data2:
  data3:

secrets:
  password: {file: secrets/password}
  secret: {file: secrets/secret}
  tls.crt: {file: secrets/tls.crt}
  tls.key: {file: secrets/tls.key}
  ca.crt: {file: secrets/ca.crt}
