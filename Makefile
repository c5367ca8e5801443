export CGO_ENABLED := 0

LLVM_PACKAGES := llvm-22 llvm-22-tools lld-22 mlir-22-tools
# Tests also try an older LLVM, check the HIP binding against its header, and run code for arm64.
TEST_PACKAGES := $(LLVM_PACKAGES) llvm-19 lld-19 libamdhip64-dev libjansson-dev qemu-user gcc libc6-dev

LINTER := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
PLATFORMS := linux/amd64 linux/arm64 darwin/arm64 windows/amd64
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)

.PHONY: build test test-tools lint fuzz generate dist clean

build:
	go build -o bin/ ./tools/...

test: test-tools
	go test -timeout 30m ./...

test-tools:
	@.ci/install-packages $(TEST_PACKAGES)

lint:
	go mod tidy -diff
	go vet ./...
	cd lit/examples/toy && go vet .
	command -v golangci-lint >/dev/null || test -x bin/golangci-lint || GOBIN="$(CURDIR)/bin" go install $(LINTER)
	PATH="$$PATH:$(CURDIR)/bin" golangci-lint run --allow-parallel-runners

# Runs every fuzzer in turn. Their seeds are part of "make test".
# Go would spend a minute on shrinking each new input, which leaves a slow fuzzer no time to search.
FUZZTIME := 5m
fuzz: test-tools
	@set -e; for package in $$(go list ./...); do \
		for fuzzer in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$fuzzer\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x $$package; \
		done; \
	done

# Rewrites the golden files of the lit tests, and the op and pass references.
generate: test-tools
	go test ./lit -run Files -update
	go test ./docs -run References -update

dist:
	@set -e; for platform in $(PLATFORMS); do \
		name="convir-$(VERSION)-$${platform%/*}-$${platform#*/}"; \
		echo "dist/$$name.tar.gz"; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath -ldflags=-s -o "dist/$$name/bin/" ./tools/...; \
		tar -c --exclude='*.go' LICENSE README.md docs | tar -x -C "dist/$$name"; \
		tar -C dist -czf "dist/$$name.tar.gz" "$$name"; \
		rm -r "dist/$$name"; \
	done

clean:
	rm -rf bin dist
