# shellcheck shell=bash disable=SC2034
# The recipe for Termux's package builder, which takes a folder: ./build-package.sh PATH/packaging/termux/clshim
# It builds the last commit of the checkout that it is in.

_checkout=$(realpath "$TERMUX_PKG_BUILDER_DIR/../../..")

TERMUX_PKG_DESCRIPTION="An OpenCL loader that makes hidden, broken and incomplete drivers work"
TERMUX_PKG_LICENSE="MIT, Apache-2.0"
TERMUX_PKG_LICENSE_FILE="LICENSE-MIT, LICENSE-APACHE"
TERMUX_PKG_MAINTAINER="The clshim project"
TERMUX_PKG_VERSION=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$_checkout/Cargo.toml" | head -n 1)
TERMUX_PKG_SRCURL=git+file://$_checkout
TERMUX_PKG_BUILD_IN_SRC=true

# The builder's own step keeps its first clone until the version changes, and refuses a linked worktree.
termux_step_get_source() {
    git clone --depth 1 "${TERMUX_PKG_SRCURL#git+}" "$TERMUX_PKG_SRCDIR"
}

termux_step_make() {
    termux_setup_rust
    if [ "$TERMUX_ON_DEVICE_BUILD" = true ]; then
        bash packaging/build host
    else
        CARGO_BUILD_TARGET=$CARGO_TARGET_NAME bash packaging/build host
    fi
}

termux_step_make_install() {
    bash packaging/install host "$TERMUX_PREFIX"
}

termux_step_create_debscripts() {
    local prerm=$PWD/prerm
    (
        cd "$TERMUX_PKG_SRCDIR" || exit
        . packaging/common.sh
        write_prerm "$TERMUX_PREFIX" "$prerm"
    )
}
