# Three nodes on three machines. They need the Secret "raftlist" and an image: see docs/deploy.md.
apiVersion: v1
kind: Service
metadata:
  name: raftlist-peers
  labels: {app.kubernetes.io/name: raftlist}
spec:
  clusterIP: None
  # No pod is ready until the cluster is founded, and founding needs every pod's name to resolve.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: raftlist}
  ports:
    - {name: client, port: 6379}
    - {name: peer, port: 7379}
    - {name: http, port: 8379}
---
apiVersion: v1
kind: Service
metadata:
  name: raftlist
  labels: {app.kubernetes.io/name: raftlist}
spec:
  selector: {app.kubernetes.io/name: raftlist}
  ports:
    - {name: client, port: 6379}
    - {name: http, port: 8379}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: raftlist
  labels: {app.kubernetes.io/name: raftlist}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: raftlist}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: raftlist
  labels: {app.kubernetes.io/name: raftlist}
spec:
  serviceName: raftlist-peers
  # The members are those in RAFTLIST_PEERS. To change their number, see docs/deploy.md.
  replicas: 3
  # A lone first pod would never be ready, at the founding or after an outage.
  podManagementPolicy: Parallel
  # With Parallel, a rolling update stops a pod even while another is down. kubernetes-update.sh does not.
  updateStrategy: {type: OnDelete, rollingUpdate: null}
  minReadySeconds: 10
  selector:
    matchLabels: {app.kubernetes.io/name: raftlist}
  template:
    metadata:
      labels: {app.kubernetes.io/name: raftlist}
    spec:
      automountServiceAccountToken: false
      # Service links would add RAFTLIST_ variables, which are read as flags.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: raftlist}
      containers:
        - name: raftlist
          image: raftlist
          env:
            - name: RAFTLIST_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: RAFTLIST_ADVERTISE
              value: $(RAFTLIST_NAME).raftlist-peers.$(NAMESPACE).svc:6379
            - name: RAFTLIST_PEER_ADVERTISE
              value: $(RAFTLIST_NAME).raftlist-peers:7379
            - name: RAFTLIST_PEERS
              value: raftlist-0.raftlist-peers:7379,raftlist-1.raftlist-peers:7379,raftlist-2.raftlist-peers:7379
            # A pod beyond that list stops instead of becoming a voter.
            - {name: RAFTLIST_LISTED_ONLY, value: "true"}
            - {name: RAFTLIST_PASSWORD_FILE, value: /run/secrets/raftlist/password}
            - {name: RAFTLIST_SECRET_FILE, value: /run/secrets/raftlist/secret}
            - {name: RAFTLIST_TLS_CERT, value: /run/secrets/raftlist/tls.crt}
            - {name: RAFTLIST_TLS_KEY, value: /run/secrets/raftlist/tls.key}
            # For commands run with kubectl exec.
            - {name: RAFTLIST_TLS_CA, value: /run/secrets/raftlist/ca.crt}
          ports:
            - {name: client, containerPort: 6379}
            - {name: peer, containerPort: 7379}
            - {name: http, containerPort: 8379}
          # New connections arrive until every machine has taken the pod out of the service.
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          # Checking a large data directory takes a while.
          startupProbe:
            httpGet: {scheme: HTTPS, port: http, path: /livez}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {scheme: HTTPS, port: http, path: /livez}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {scheme: HTTPS, port: http, path: /readyz}
            periodSeconds: 2
            timeoutSeconds: 3
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/raftlist}
            - {name: secrets, mountPath: /run/secrets/raftlist, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: raftlist, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
