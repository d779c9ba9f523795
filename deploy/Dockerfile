# From the repository's root: docker build -f deploy/Dockerfile -t backwake .
# The image has no embedded engine, so give it BACKWAKE_CLICKHOUSE.

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION=dev
RUN GOARCH=$TARGETARCH make build VERSION=$VERSION

# The program loads the C library, so a static base would not run it.
FROM debian:13-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/bin/backwake /usr/local/bin/backwake
USER 65532:65532
ENTRYPOINT ["backwake"]
CMD ["stream"]
