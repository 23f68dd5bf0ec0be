# From the top of the checkout: docker build --file deploy/Dockerfile --tag raftlist .
FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/raftlist ./cmd/raftlist
RUN CGO_ENABLED=0 deploy/notices.sh ./cmd/raftlist >/out/THIRD-PARTY-NOTICES.txt

FROM alpine:3
# curl is for the health check. A new volume takes its owner from the folder.
RUN apk add --no-cache curl && mkdir /var/lib/raftlist && chown 65532:65532 /var/lib/raftlist
COPY --from=build /out/raftlist /usr/local/bin/raftlist
COPY --from=build /out/THIRD-PARTY-NOTICES.txt /usr/share/licenses/raftlist/THIRD-PARTY-NOTICES.txt
USER 65532:65532
# The data lies one level down, because a volume's top may hold lost+found.
ENV RAFTLIST_DATA=/var/lib/raftlist/data
ENV RAFTLIST_LISTEN=0.0.0.0:6379
ENV RAFTLIST_PEER_LISTEN=0.0.0.0:7379
ENV RAFTLIST_HTTP=0.0.0.0:8379
VOLUME /var/lib/raftlist
EXPOSE 6379 7379 8379
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD curl --fail-with-body --silent --show-error --insecure --noproxy '*' "http${RAFTLIST_TLS_CERT:+s}://127.0.0.1:${RAFTLIST_HTTP##*:}/readyz"
ENTRYPOINT ["/usr/local/bin/raftlist"]
CMD ["serve"]
