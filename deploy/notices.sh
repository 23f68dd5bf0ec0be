#!/usr/bin/env bash
# Prints the licences and notices of all that Go links into some programs, and where to get its source.
# What is linked depends on GOOS, GOARCH and CGO_ENABLED, so set them as for the build.
#   deploy/notices.sh PACKAGE...
set -euo pipefail
export LC_ALL=C

fail() {
  echo "$*" >&2
  exit 1
}

# named REGEX reads folders, and lists their files whose names start with a match.
named() {
  local folder folders=()
  while read -r folder; do folders+=("$folder/"); done
  find "${folders[@]}" -maxdepth 1 -type f ! -name '*.go' | { grep -iE "/($1)[^/]*\$" || true; }
}

# section TITLE SOURCE ROOT reads the folders of packages under ROOT. Code that was copied into a module keeps its
# licence in a folder of its own, so every folder on the way up counts.
section() {
  local title=$1 source=$2 root=$3 licence='(un)?licen[cs]e|copying' folder file
  [ -n "$(named "$licence" <<<"$root")" ] || fail "$title has no licence file in $root"
  printf '\n\n======== %s\nSource: %s\n' "$title" "$source"
  while read -r folder; do
    while [[ $folder == "$root"* ]]; do
      echo "$folder"
      folder=${folder%/*}
    done
  done | sort -u | named "$licence|copyright|notice|patents" | sort | while read -r file; do
    printf '\n-------- %s\n\n' "${file#"$root"/}"
    cat "$file"
  done
}

# A line for each package that is not ours: its folder, and then its module's path, version and folder, if it has one.
packages=$(go list -deps -f '{{if .Standard}}{{.Dir}}|{{else if not .Module.Main -}}
  {{.Dir}}|{{with or .Module.Replace .Module}}{{.Path}}|{{.Version}}|{{.Dir}}{{end}}{{end}}' "$@")
folders() { awk -F'|' -v module="$1" '$2 == module { print $1 }' <<<"$packages"; }

echo "These programs contain the following software by others. Each part is under its own licence, and its source code"
echo "is available under that licence, unchanged, from the address given."

go=$(go env GOVERSION)
folders '' | section "Go's runtime and standard library $go" "https://go.dev/dl/$go.src.tar.gz" "$(go env GOROOT)"

cut -d'|' -f2- <<<"$packages" | sort -u | while IFS='|' read -r module version root; do
  [ -n "$module" ] || continue
  [ -n "$version" ] || fail "$module replaces a module, and its source has no public address"
  # The proxy spells a capital letter as ! and the small one.
  address=$(sed 's/[A-Z]/!&/g' <<<"$module/@v/$version" | tr '[:upper:]' '[:lower:]')
  folders "$module" | section "$module $version" "https://proxy.golang.org/$address.zip" "$root"
done
