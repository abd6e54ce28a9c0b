# shellcheck shell=bash disable=SC2034
# What the packaging scripts share. They run from the top of the repository.

VERSION=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml | head -n 1)
DESCRIPTION=$(sed -n 's/^description = "\(.*\)"$/\1/p' Cargo.toml | head -n 1)
TARGET_DIR=${CARGO_TARGET_DIR:-target}
# One folder for the host and for each Android ABI, with the stripped library and command.
BUILT=$TARGET_DIR/built
DIST=$TARGET_DIR/packages
ANDROID_ABIS=(arm64-v8a armeabi-v7a x86_64)
declare -A TERMUX_ARCHITECTURES=([arm64-v8a]=aarch64 [armeabi-v7a]=arm [x86_64]=x86_64)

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

# choose_prefix PREFIX [DESTDIR]: sets `prefix` to where the files will be used, and `root` to where they are put.
choose_prefix() {
    if [ -z "$1" ]; then
        echo "PREFIX is empty. Name a folder, such as /usr/local." >&2
        exit 2
    fi
    prefix=$(realpath --no-symlinks --canonicalize-missing -- "$(expand_tilde "$1")")
    prefix=${prefix%/}
    root=$prefix
    [ -z "${2:-}" ] || root=$(realpath --no-symlinks --canonicalize-missing -- "$(expand_tilde "$2")/$prefix")
}

# Only some shells expand the tilde in `make install PREFIX=~/.local`.
expand_tilde() {
    case $1 in
        \~ | \~/*) printf '%s' "${HOME:?}${1#\~}" ;;
        *) printf '%s' "$1" ;;
    esac
}

# write_prerm PREFIX FILE: writes the script that a package runs before its removal. Debian's /etc is outside its prefix.
write_prerm() {
    local top=${1#/usr}
    fill packaging/debian/prerm.in "SHELL=$top/bin/sh" "PREFIX=$1" "VENDORS=$top/etc/OpenCL/vendors" >"$2"
    chmod +x "$2"
}
