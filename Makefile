VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

LINTER_VERSION := v2.12.2
LINTER_DIR := .cache/golangci-lint-$(LINTER_VERSION)
LINTER ?= $(or $(shell command -v golangci-lint),$(LINTER_DIR)/golangci-lint)

.PHONY: build test lint demo dist bench profile clean

# Write bin/backwake.
build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o bin/backwake ./cmd/backwake

# Run the tests, on real ClickHouse. Those that need a Kafka broker are in test-kafka.
test:
	go test -timeout 30m ./...

# Run golangci-lint, which is installed under .cache if it is not on PATH. Its
# results hold the paths of a checkout, so each checkout keeps its own.
lint: $(LINTER)
	GOLANGCI_LINT_CACHE='$(CURDIR)/.cache/lint' $(LINTER) run ./...

$(LINTER_DIR)/golangci-lint:
	GOBIN='$(CURDIR)/$(LINTER_DIR)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)

# Explain a recording of a cluster whose nodes flap.
demo: build
	bin/backwake explain examples/flap-descheduler

# Write an archive that runs with no Go, npm or network, and its checksum, into dist/.
dist: build
	go run ./internal/dist -version '$(VERSION)' -binary bin/backwake -out dist

# Measure import and report speed.
bench: build
	go run ./internal/bench

# Renew the CPU profile that guides the compiler.
profile:
	dir=$$(mktemp -d) && go build -trimpath -o $$dir/bench ./internal/bench && $$dir/bench -only profile; status=$$?; rm -r $$dir; exit $$status

clean:
	rm -rf bin dist

-include deploy/kafka.mk
