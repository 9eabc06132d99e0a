# The body of action.yml. `install.sh release` installs the release, or says that `install.sh build` must follow.
# CAF_REPOSITORY is the action's own `owner/name`, or empty for `uses: ./`.
set -eu
# Here, the toolchain file and cargo settings of the job's repository do not apply.
cd "$GITHUB_ACTION_PATH"

fail() {
    echo "error: $1" >&2
    echo "hint: $2" >&2
    exit 1
}

case $RUNNER_OS in
    Linux) system=unknown-linux-gnu sha256=sha256sum ;;
    macOS) system=apple-darwin sha256='shasum -a 256' ;;
    *) fail "caf does not run on $RUNNER_OS" "use a Linux runner" ;;
esac
case $RUNNER_ARCH in
    X64) processor=x86_64 ;;
    ARM64) processor=aarch64 ;;
    *) processor=$RUNNER_ARCH ;;
esac
root=$(mktemp -d "$RUNNER_TEMP/caf-install.XXXXXX")

digest() {
    $sha256 | sed 's/ .*//'
}

# Saves one of the release's files. False if it does not exist; any other trouble ends the script.
download() {
    status=$(curl --silent --show-error --location --retry 2 --max-time 120 --write-out '%{http_code}' \
        --output "$root/$1" "$release/$1") || status=none
    case $status in
        200) ;;
        404) return 1 ;;
        *) fail "could not download $release/$1 (HTTP status: $status)" "run the job again" ;;
    esac
}

release() {
    version=$(sed -n '/^version = /{s/[^"]*"\([^"]*\)".*/\1/p;q;}' Cargo.toml)
    asset=caf-$processor-$system.tar.gz
    release=$GITHUB_SERVER_URL/$CAF_REPOSITORY/releases/download/v$version
    if [ -z "$CAF_REPOSITORY" ] || ! download "$asset"; then
        echo "There is no release v$version with $asset, so caf comes from its source."
        source=$(find Cargo.* src -type f | LC_ALL=C sort | while read -r file; do cat "$file"; done | digest)
        echo "source=$processor-${ImageOS:-$system}-$source" >>"$GITHUB_OUTPUT"
        exit
    fi
    download "$asset.sha256" || fail "release v$version has no $asset.sha256" "use another version of the action"
    expected=$(cat "$root/$asset.sha256")
    [ "${expected%%[!0-9a-f]*}" = "$(digest <"$root/$asset")" ] ||
        fail "$asset does not match its checksum" "run the job again; if it still differs, do not use this release"
    mkdir "$root/bin"
    tar -xzf "$root/$asset" -C "$root/bin" caf
}

# An agent's job could have replaced the artifact, so only the file that matches CAF_CHECKSUM gets on PATH.
build() {
    shared=$RUNNER_TEMP/caf-build
    if [ -f "$shared/caf" ] && { [ -z "$CAF_CHECKSUM" ] || [ "$CAF_CHECKSUM" = "$(digest <"$shared/caf")" ]; }; then
        mkdir "$root/bin"
        cp "$shared/caf" "$root/bin/caf"
        chmod +x "$root/bin/caf"
    else
        cargo install --locked --path . --root "$root" ||
            fail "could not build caf" "install the Rust that caf's Cargo.toml names, or use a released version"
        rm -rf "$shared"
        mkdir "$shared"
        cp "$root/bin/caf" "$shared/caf"
    fi
    echo "checksum=$(digest <"$root/bin/caf")" >>"$GITHUB_OUTPUT"
}

case $1 in
    release) release ;;
    build) build ;;
esac
"$root/bin/caf" --version
echo "$root/bin" >>"$GITHUB_PATH"
