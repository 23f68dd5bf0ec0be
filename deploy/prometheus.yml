# Put alerts.yml, ca.crt and password next to this file.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: raftlist
    scheme: https
    tls_config: {ca_file: ca.crt}
    authorization: {credentials_file: password}
    static_configs:
      - targets: [raftlist1:8379, raftlist2:8379, raftlist3:8379]
