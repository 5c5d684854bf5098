# Build from the repository's root: docker build --file deploy/Dockerfile .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /slotwise ./cmd/slotwise

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /slotwise /slotwise
COPY LICENSE sim/corpus/compiled/NOTICE report/web/lib/uPlot.LICENSE /
USER 65532:65532
ENTRYPOINT ["/slotwise"]
