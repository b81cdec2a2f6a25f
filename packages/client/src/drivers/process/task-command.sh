# The parent of a command that runs beside a task. It stays outside the task's cgroup, so that it can tell how the
# command ended. It takes the arguments and variables of task-entry.sh, and these:
#
#   SCRIPT      util-linux's `script` if the command is to have a terminal, or empty
#   LAUNCHER    the arguments, quoted for a shell
#   OWNER       the uid that the command runs as, or empty
#   fd 3        a socket to the agent, which is also told `terminal PATH` and `exited STATUS`

# Otherwise the command could not open /dev/stdout.
hand_over='[ -z "$OWNER" ] || chown "$OWNER" /dev/fd/0 /dev/fd/1 /dev/fd/4 || exit'

if [ -n "$SCRIPT" ]; then
  SHELL=/bin/sh "$SCRIPT" -qefc "exec 4>&2 2>&3; $hand_over"'
    stty rows 24 cols 80; echo "terminal $(tty)" >&3
    exec /bin/sh "$ENTRY" '"$LAUNCHER" /dev/null 2>&3
  echo "exited $?" >&3
  exit
fi

run() {
  # Without setsid, job control gives the command its own process group.
  case $1 in *setsid) ;; *) set -m ;; esac
  (exec 2>&3 && eval "$hand_over" && . "$ENTRY")
  echo "exited $?" >&3
}

# The agent's streams are sockets, which cannot be opened as /dev/stdout. So each passes through a pipe.
{ cat 2>/dev/null | run "$@" 4>&1 >&5 5>&- 2>/dev/null | cat >&2; } 5>&1 | cat
