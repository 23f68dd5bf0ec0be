# A pod with one node's volume and no node, for raftlist restore and recover: see docs/backup.md.
apiVersion: v1
kind: Pod
metadata:
  name: raftlist-offline
spec:
  automountServiceAccountToken: false
  enableServiceLinks: false
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: raftlist
      image: raftlist
      command: [sleep, "86400"]
      resources:
        limits: {memory: 2Gi}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: data, mountPath: /var/lib/raftlist}
  volumes:
    - name: data
      persistentVolumeClaim: {claimName: data-raftlist-0}
