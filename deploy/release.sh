#!/usr/bin/env bash
# Builds static archives and their checksums into dist/.
#   deploy/release.sh [OS/ARCH...]
set -euo pipefail
cd "$(dirname "$0")/.."

[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
programs=(./cmd/raftlist ./cmd/raftlist-chaos ./cmd/raftlist-bench)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p dist

for platform; do
  os=${platform%/*} arch=${platform#*/}
  export CGO_ENABLED=0 GOOS=$os GOARCH=$arch
  go build -trimpath -buildvcs=true -ldflags=-s -o "$stage/new/" "${programs[@]}"
  deploy/notices.sh "${programs[@]}" >"$stage/new/THIRD-PARTY-NOTICES.txt"

  # The name comes from the binary, so the two cannot disagree.
  version=$(go version -m "$stage/new/raftlist" | awk '$1 == "mod" { print $3 }')
  if [[ $version != v* ]]; then
    echo "Go stamped no version: build from a git clone" >&2
    exit 1
  fi
  name=raftlist-$version-$os-$arch
  # Only tracked files, so that no secret made in deploy/ is shipped.
  git ls-files README.md CHANGELOG.md CONTRIBUTING.md docs deploy | tar -cf - -T - | tar -xf - -C "$stage/new"
  mv "$stage/new" "$stage/$name"
  COPYFILE_DISABLE=1 tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
  echo "dist/$name.tar.gz"
done

cd dist
shasum -a 256 "raftlist-$version"-*.tar.gz >SHA256SUMS
