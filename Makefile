# Needs only Go and Node. Other tools are built into .tools, where an .ok file records each version.
TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS):$(PATH)

NATS_CLI := v0.5.0
GOLANGCI_LINT := v2.15.0

PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64

.PHONY: build test lint dist $(PLATFORMS)

build:
	go build -o duovar ./cmd/duovar

# RACE=1 turns on the race detector, which needs a C compiler.
test: node_modules/.package-lock.json .tools/nats-$(NATS_CLI).ok
	go test $(if $(filter 1,$(RACE)),-race) ./...
	npm test

lint: node_modules/.package-lock.json .tools/golangci-lint-$(GOLANGCI_LINT).ok
	.tools/golangci-lint run
	npm run lint

dist: $(PLATFORMS)

$(PLATFORMS):
	CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$@)) GOARCH=$(word 2,$(subst -, ,$@)) go build -trimpath -o dist/$@/ ./cmd/duovar

node_modules/.package-lock.json: package.json package-lock.json
	npm ci

.tools/nats-%.ok:
	GOBIN="$(TOOLS)" go install github.com/nats-io/natscli/nats@$*
	touch $@

.tools/golangci-lint-%.ok:
	GOBIN="$(TOOLS)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
	touch $@
