# shellcheck shell=bash disable=SC2034
# What the packaging scripts share. They run from the top of the repository.

VERSION=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml | head -n 1)
DESCRIPTION=$(sed -n 's/^description = "\(.*\)"$/\1/p' Cargo.toml | head -n 1)
TARGET_DIR=${CARGO_TARGET_DIR:-target}
# One folder for each of host, arm64-v8a and armeabi-v7a, with the stripped library and command.
BUILT=$TARGET_DIR/built
DIST=$TARGET_DIR/packages
ANDROID_ABIS=(arm64-v8a armeabi-v7a)

# fill TEMPLATE [NAME=VALUE...]: prints the template with each @NAME@ replaced.
fill() {
    local text pair
    text=$(<"$1")
    shift
    for pair in "VERSION=$VERSION" "DESCRIPTION=$DESCRIPTION" "$@"; do
        text=${text//"@${pair%%=*}@"/"${pair#*=}"}
    done
    printf '%s\n' "$text"
}
