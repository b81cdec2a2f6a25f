# The parent of a command that runs beside a task. It stays outside the task's cgroup, so that it can tell how the
# command ended. It takes the arguments and variables of task-entry.sh, and these:
#
#   SCRIPT         a command that runs util-linux's `script` if there is to be a terminal, or empty; quoted for a shell
#   TERMINAL_ROOT  what leads from the host to the root in which that terminal has its name, or empty
#   LAUNCHER       the arguments, quoted for a shell
#   OWNER          the uid that the command runs as, or empty
#   CGROUP         a cgroup that holds every process of the command, or empty
#   fd 3           a socket to the agent, which is also told `terminal PATH` and `exited STATUS`. It answers with the
#                  command's pid, and hangs up when it is done with the command

# Otherwise the command could not open /dev/stdout.
hand_over='[ -z "$OWNER" ] || chown "$OWNER" /dev/fd/0 /dev/fd/1 /dev/fd/4 || exit'

# An agent that is killed outright hangs up too, but cannot kill the command.
guard() {
  read -r pid && { read -r _; kill -s KILL -- "-$pid" "$pid"; }
  [ -z "$CGROUP" ] || echo 1 >"$CGROUP/cgroup.kill" || kill -s KILL $(cat "$CGROUP/cgroup.procs")
}

run_on_terminal() {
  eval "set -- $SCRIPT"
  SHELL=/bin/sh "$@" -qefc "exec 4>&2 2>&3; $hand_over"'
    stty rows 24 cols 80; echo "terminal $TERMINAL_ROOT$(tty)" >&3
    exec /bin/sh "$ENTRY" '"$LAUNCHER" /dev/null 2>&3
  echo "exited $?" >&3
}

run() {
  # Without setsid, job control gives the command its own process group.
  case $1 in *setsid) ;; *) set -m ;; esac
  (exec 2>&3 && eval "$hand_over" && . "$ENTRY")
  echo "exited $?" >&3
}

{ exec <&3 >/dev/null 2>&1 && guard; } &
if [ -n "$SCRIPT" ]; then
  run_on_terminal
else
  # The agent's streams are sockets, which cannot be opened as /dev/stdout. So each passes through a pipe.
  { cat 2>/dev/null | run "$@" 4>&1 >&5 5>&- 2>/dev/null | cat >&2; } 5>&1 | cat
fi
# The first report counts. This one is for when the shell that was to make it has been killed.
echo "exited 137" 2>/dev/null >&3
wait
