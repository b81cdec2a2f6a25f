# shellcheck shell=bash
# What the commands in this folder share.
set -euo pipefail

# shellcheck disable=SC2034
DEPLOY=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT

say() { printf '==> %s\n' "$*" >&2; }

fail() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# Prints the comment at the top of the command.
usage() { sed -n '/^# shellcheck/d; 2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

# Reads --name value and --name=value. `valued` and `switches` list the names; `take NAME VALUE` is called for each.
read_flags() {
  local valued=" $1 " switches=" $2 " word name
  shift 2
  while (($#)); do
    word=$1
    name=${word%%=*}
    name=${name#--}
    shift
    if [[ $word == --help || $word == -h ]]; then
      usage
      exit 0
    elif [[ $word == "--$name" && $switches == *" $name "* ]]; then
      take "$name" true
    elif [[ $word != --* || $valued != *" $name "* ]]; then
      # Up to a "?", since what follows may be a URL's signature.
      fail "There is no flag ${word%%[=?]*}. See --help."
    elif [[ $word == *=* ]]; then
      take "$name" "${word#*=}"
    else
      (($#)) || fail "--$name needs a value."
      take "$name" "$1"
      shift
    fi
  done
}

SSH_TARGET=
SSH_FLAGS=()

take_ssh_flag() {
  case $1 in
    ssh)
      [[ $2 && $2 != -* ]] || fail "--ssh takes [USER@]HOST."
      SSH_TARGET=$2
      ;;
    ssh-option) SSH_FLAGS+=(-o "$2") ;;
  esac
}

# Takes a folder to the host, which is this machine unless --ssh names another, and runs a script in it as root.
run_on_host() {
  local folder=$1 word words=
  shift
  for word in "$@"; do words+=" '${word//\'/\'\\\'\'}'"; done
  # shellcheck disable=SC2016
  local script='set -e; work=$(mktemp -d); trap "rm -rf \"\$work\"" EXIT; cd "$work"; tar -xf - --no-same-owner
    if [ "$(id -u)" = 0 ]; then sudo=; else sudo="sudo -n"; fi; $sudo sh'"$words"
  if [[ $SSH_TARGET ]]; then
    tar -C "$folder" -cf - . | ssh -o BatchMode=yes "${SSH_FLAGS[@]}" "$SSH_TARGET" "$script"
  else
    tar -C "$folder" -cf - . | sh -c "$script"
  fi
}
