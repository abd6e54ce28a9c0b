# What is shipped, and the tests of it. See docs/deployment.md.

PREFIX ?= /usr/local
BUILT := $(or $(CARGO_TARGET_DIR),target)/built
SOURCES := Cargo.toml Cargo.lock build.rs $(shell find src -name '*.rs')
ANDROID_ABIS := arm64-v8a armeabi-v7a x86_64

# As variables of the environment, these reach the script as text, whatever characters they hold.
export PREFIX DESTDIR

.PHONY: release install uninstall android dist test-android test-cross test-packages

# Termux has no /bin/bash, so the scripts that it needs are given to the bash on PATH.
# A rule on files, so that `sudo make install` after `make release` needs no Rust.
$(BUILT)/host/libclshim.so: $(SOURCES)
	bash packaging/build host

release: $(BUILT)/host/libclshim.so

install: release
	bash packaging/install host "$$PREFIX" "$$DESTDIR"

uninstall:
	bash packaging/uninstall "$$PREFIX" "$$DESTDIR"

android:
	$(foreach abi,$(ANDROID_ABIS),packaging/build $(abi) &&) packaging/android/check

dist: release android
	@scripts/install-packages dpkg-dev zip
	@command -v javac >/dev/null || scripts/install-packages default-jdk-headless
	packaging/android/package
	$(foreach build,$(ANDROID_ABIS),packaging/debian/package $(build) &&) packaging/debian/package host

# On Android that lint fires even where the initialiser is `const`.
ANDROID_LINTS := --deny warnings --allow clippy::missing_const_for_thread_local

test-android: android setup
	packaging/cross/cargo aarch64-linux-android clippy --package clshim -- $(ANDROID_LINTS)
	packaging/cross/cargo armv7-linux-androideabi clippy --package clshim -- $(ANDROID_LINTS)

test-cross: setup
	tests/cross/aarch64
	tests/cross/i686

test-packages: dist drivers
	tests/packages
