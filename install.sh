#!/bin/sh
# Builds git review-brief, and installs it with its man page and completions.
set -eu

usage() {
    cat <<'USAGE'
usage: install.sh [--prefix DIR] [--init REPOSITORY] [--binary FILE]

  --prefix DIR        where to install (default: ~/.local)
  --init REPOSITORY   then run `git review-brief init` there
  --binary FILE       install this program instead of building one
USAGE
}

fail() {
    echo "install.sh: $1" >&2
    exit 2
}

prefix=${PREFIX:-$HOME/.local}
repository=
binary=
while [ $# -gt 0 ]; do
    case $1 in
    -h | --help) usage && exit 0 ;;
    --*=*)
        option=$1
        shift
        set -- "${option%%=*}" "${option#*=}" "$@"
        continue
        ;;
    --prefix) prefix=${2-} ;;
    --init) repository=${2-} ;;
    --binary) binary=${2-} ;;
    *) usage >&2 && fail "unknown option: $1" ;;
    esac
    [ -n "${2-}" ] || fail "$1 needs a value"
    shift 2
done

if [ -z "$binary" ]; then
    command -v cargo >/dev/null || fail "cargo is not on PATH; install Rust from https://rustup.rs"
    source=$(cd "$(dirname "$0")" && pwd)
    target=${CARGO_TARGET_DIR:-$source/target}
    cargo build --release --locked --manifest-path "$source/Cargo.toml" --target-dir "$target"
    binary=$target/release/git-review-brief
fi

mkdir -p "$prefix/bin" || fail "cannot write to $prefix; choose another --prefix"
prefix=$(cd "$prefix" && pwd)
program=$prefix/bin/git-review-brief
# Moved into place, so that a hook that runs right now finds a whole program.
install -m 755 "$binary" "$program.new"
mv -f "$program.new" "$program"

generate() {
    file=$prefix/share/$1
    shift
    mkdir -p "$(dirname "$file")"
    "$program" generate "$@" >"$file"
}
generate man/man1/git-review-brief.1 man
generate bash-completion/completions/git-review-brief completions bash
generate zsh/site-functions/_git-review-brief completions zsh
generate fish/vendor_completions.d/git-review-brief.fish completions fish

echo "Installed $program, with its man page and completions."
case $(echo ":$PATH:" | sed 's|//*|/|g; s|/:|:|g') in
*:"$prefix/bin":*) ;;
*)
    echo "$prefix/bin is not on PATH, so git will not find it. Add this to your shell's profile:"
    echo "  export PATH=\"$prefix/bin:\$PATH\""
    ;;
esac

if [ -n "$repository" ]; then
    "$program" --project "$repository" init
fi
