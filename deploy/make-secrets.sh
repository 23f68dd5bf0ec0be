#!/usr/bin/env bash
# Makes a password, a peer secret, and a TLS certificate from an authority of its own.
set -euo pipefail

if [ $# -lt 2 ]; then
  echo "usage: $0 DIR HOST...   (every name or IP address by which clients reach a node)" >&2
  exit 2
fi
dir=$1
shift
if [ -e "$dir" ]; then
  echo "$dir exists, and a cluster may depend on it; name a new folder" >&2
  exit 1
fi

names=DNS:localhost,IP:127.0.0.1
for host; do
  if [[ $host =~ ^[0-9.]+$ || $host =~ ^[0-9a-fA-F.]*:[0-9a-fA-F.]*:[0-9a-fA-F:.]*$ ]]; then
    names+=",IP:$host"
  elif [[ $host =~ ^[A-Za-z0-9*._-]+$ ]]; then
    names+=",DNS:$host"
  else
    echo "'$host' is not a host; give names or IP addresses without ports, with spaces between them" >&2
    exit 2
  fi
done

umask 077
mkdir -p "$dir"
cd "$dir"
openssl rand -hex 24 >password
openssl rand -hex 32 >secret

request() {
  openssl ecparam -genkey -noout -name prime256v1 -out "$1.key"
  openssl req -new -key "$1.key" -subj "/CN=$2" -out "$1.csr"
}
request ca "raftlist authority"
openssl x509 -req -sha256 -in ca.csr -signkey ca.key -days 3650 -out ca.crt -extfile <(
  printf '%s\n' basicConstraints=critical,CA:TRUE keyUsage=critical,keyCertSign subjectKeyIdentifier=hash)
request tls raftlist
# Apple's systems refuse a server certificate that lasts longer.
openssl x509 -req -sha256 -in tls.csr -CA ca.crt -CAkey ca.key -set_serial "0x$(openssl rand -hex 16)" -days 825 -out tls.crt -extfile <(
  printf '%s\n' "subjectAltName=$names" extendedKeyUsage=serverAuth authorityKeyIdentifier=keyid)
rm ca.csr tls.csr

# Compose mounts these as they are, for a user that is not their owner. The folder keeps others out.
chmod 644 password secret tls.crt tls.key ca.crt
echo "wrote password, secret, tls.crt, tls.key, ca.crt and ca.key to $dir"
