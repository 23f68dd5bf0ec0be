# From the top of the checkout: docker build --file deploy/Dockerfile --tag raftlist .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/raftlist ./cmd/raftlist && mkdir /out/volume

FROM scratch
COPY --from=build /out/raftlist /raftlist
# A new volume takes its owner from this folder.
COPY --from=build --chown=65532:65532 /out/volume /var/lib/raftlist
USER 65532:65532
# The data lies one level down, because a volume's top may hold lost+found.
ENV RAFTLIST_DATA=/var/lib/raftlist/data
ENV RAFTLIST_LISTEN=0.0.0.0:6379
ENV RAFTLIST_PEER_LISTEN=0.0.0.0:7379
ENV RAFTLIST_HTTP=0.0.0.0:8379
VOLUME /var/lib/raftlist
EXPOSE 6379 7379 8379
# There is no shell or curl here. The check takes its password and TLS settings from the container's environment.
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s CMD ["/raftlist", "status"]
ENTRYPOINT ["/raftlist"]
CMD ["serve"]
