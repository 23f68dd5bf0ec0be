#!/usr/bin/env bash
# Replaces the pods that differ from the StatefulSet's template, one at a time, and a ready one only while all are ready.
# It is safe to interrupt and to run again.
set -euo pipefail

if [ $# -ne 1 ] || [[ $1 == -* ]]; then
  echo "usage: $0 NAMESPACE" >&2
  exit 2
fi
namespace=$1

said=
say() {
  [ "$1" = "$said" ] || echo "$1"
  said=$1
}

# Unlike a deletion, an eviction respects the disruption budget, which also counts a drain that began just now.
evict() {
  printf '{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"%s"},"deleteOptions":{"preconditions":{"uid":"%s"}}}' "$1" "$2" |
    kubectl create --raw "/api/v1/namespaces/$namespace/pods/$1/eviction" --filename - 2>&1 >/dev/null
}

for (( ; ; )); do
  state=$(kubectl --namespace "$namespace" get statefulset/raftlist --output \
    'jsonpath={.metadata.generation},{.status.observedGeneration},{.status.updateRevision},{.spec.replicas},{.status.availableReplicas}')
  IFS=, read -r generation observed wanted replicas available <<<"$state"
  pods=$(kubectl --namespace "$namespace" get pods --selector app.kubernetes.io/name=raftlist,controller-revision-hash --output \
    'jsonpath={range .items[*]}{.metadata.name},{.metadata.uid},{.metadata.labels.controller-revision-hash},{.status.conditions[?(@.type=="Ready")].status},{.metadata.deletionTimestamp}{"\n"}{end}')

  serving=0 outdated='' broken=''
  while IFS=, read -r name uid revision ready deleted; do
    if [ -z "$name" ] || [ -n "$deleted" ]; then continue; fi
    if [ "$ready" = True ]; then serving=$((serving + 1)); fi
    if [ "$revision" != "$wanted" ]; then
      if [ "$ready" = True ]; then outdated="$name $uid"; else broken="$name $uid"; fi
    fi
  done <<<"$pods"

  # A pod that is not ready goes first: the new template may be what mends it.
  next=$broken
  if [ "$generation" != "$observed" ]; then
    next=
    say "waiting for Kubernetes to take in the change"
  elif [ -z "$next" ]; then
    if [ "$serving" != "$replicas" ] || [ "$available" != "$replicas" ]; then
      say "waiting until all $replicas pods are ready, and have been for a while; $serving are ready"
    elif [ -z "$outdated" ]; then
      echo "all $replicas pods are up to date and ready"
      exit 0
    else
      next=$outdated
    fi
  fi
  if [ -n "$next" ]; then
    if refusal=$(evict "${next% *}" "${next#* }"); then say "replacing ${next% *}"; else say "waiting to replace ${next% *}: $refusal"; fi
  fi
  sleep 1
done
