# The parent of one run of a task. It outlives the agent, owns the task's output and records how it
# ended. It needs a POSIX shell and tools, and runs in a session of its own.
#
#   arguments   a launcher that ends in exec, such as `setsid setpriv ...`; may be empty
#   RUN         the run's private folder, where `task` and `exit` are written
#   WORDS       `"${W0}" "${W1}" ...`, which expands to NAME=VALUE pairs, the command and its arguments
#   ENV_SPLITS  set if `env -S` works
#   WORK_DIR    where the task starts
#   CGROUP      a cgroup v2 folder for the task, or empty
#   OWNER       the uid that the task runs as, or empty
#   LOG_BYTES   the size of one log file, or empty to discard output
#   LOG_FILES, LOG_NAME, STDOUT_INDEX, STDERR_INDEX, STDOUT_USED, STDERR_USED
#   fd 3        a socket to the agent
#   fd 4, fd 5  the current stdout and stderr log files, which are in the working directory

# Copies stdin to NAME.INDEX (open as fd 4, with USED bytes in it) and on into later files.
keep_log() {
  name=$1 index=$2 used=$3
  trap '' HUP INT TERM
  while :; do
    [ "$used" -lt "$LOG_BYTES" ] || rotate
    # dd passes on each read at once and never takes more than bs * count, so files end exactly at
    # their limit. A short read counts as a block, hence small blocks and the loop.
    block=$(((LOG_BYTES - used) / 512))
    [ "$block" -gt 0 ] || block=1
    [ "$block" -lt 65536 ] || block=65536
    # On a full disk output is dropped for a while, since the task must not block.
    report=$(exec dd bs="$block" count=$(((LOG_BYTES - used) / block)) 2>&1 >&4) ||
      report=$(exec dd bs=65536 count=16 2>&1 >/dev/null)
    case $report in "0+0 "*) return ;; esac
    if [ -f "$name.$index" ]; then used=$(($(wc -c <"$name.$index"))); else used=$LOG_BYTES; fi
  done
}

rotate() {
  index=$((index + 1)) used=0
  rm -f "$name.$((index - LOG_FILES))" "$name.$index"
  # Tasks can write to this folder. With -C, a link planted there leads to no regular file.
  set -C
  command exec 4>"$name.$index" && [ -f /dev/fd/4 ] || exec 4>/dev/null
  set +C
}

# Turns this subshell into the task.
become_task() {
  exec >"$stdout" 4>"$stderr" 2>&3
  cd "$WORK_DIR" || exit
  [ -z "$CGROUP" ] || echo 0 2>/dev/null >"$CGROUP/cgroup.procs"
  read -r identity 2>/dev/null </proc/self/stat || identity=$(exec sh -c 'echo $PPID')
  printf '%s\n' "$identity" >"$RUN/task" || exit
  # The agent may be gone by now.
  trap '' PIPE
  echo started 2>/dev/null >&3
  trap - PIPE
  exec 2>&4 3>&- 4>&-
  # The task's variables take effect only in `env`: the shell would drop a name such as a.b, and
  # LD_PRELOAD must not reach the launcher. With -S their values never show in a command line.
  [ -z "$ENV_SPLITS" ] || exec "$@" env -S "-i -- $WORDS"
  eval "exec \"\$@\" env -i -- $WORDS"
}

kill_tree() {
  read -r pid _ <"$RUN/task" && kill -s KILL -- "-$pid"
  [ -n "$CGROUP" ] && echo 1 >"$CGROUP/cgroup.kill" || kill_session "$pid"
}

# Children in process groups of their own are still in the session that the task leads.
kill_session() {
  session=$1
  [ -n "$session" ] || return
  for stat in /proc/[0-9]*/stat; do
    read -r line <"$stat" || continue
    # After the name, which may hold anything: state, parent, group, session.
    set -- ${line##*) }
    [ "$4" != "$session" ] || kill -s KILL -- "-$3"
  done
}

# The agent says when it has recorded this process. If it dies first, nothing may start.
read -r _ <&3 || exit
exec 2>&3

stdout=/dev/null stderr=/dev/null keepers=
if [ -n "$LOG_BYTES" ]; then
  stdout=$RUN/stdout stderr=$RUN/stderr
  mkfifo -m 600 "$stdout" "$stderr" || exit
  # Otherwise the task could not open /dev/stdout.
  [ -z "$OWNER" ] || chown "$OWNER" "$stdout" "$stderr" || exit
  { exec 2>/dev/null 3>&- 5>&- <"$stdout" && keep_log "./$LOG_NAME.stdout" "$STDOUT_INDEX" "$STDOUT_USED"; } &
  keepers=$!
  { exec 2>/dev/null 3>&- 4>&5 5>&- <"$stderr" && keep_log "./$LOG_NAME.stderr" "$STDERR_INDEX" "$STDERR_USED"; } &
  keepers="$keepers $!"
fi
exec 2>/dev/null 4>&- 5>&-

# Caught, not ignored: the task would inherit that. For the same reason it runs in the foreground.
trap : HUP INT TERM
# Without setsid, job control gives the task its own process group.
case $1 in *setsid) ;; *) set -m ;; esac
(become_task "$@")
status=$?
set +m
exec 3>&-
kill_tree

# The logs are whole before the exit is announced, unless a process that escaped holds them open.
if [ -n "$keepers" ]; then
  { sleep 2 && kill -s ALRM 0; } &
  trap : ALRM
  wait $keepers
  kill -s ALRM 0
fi
echo "$status" >"$RUN/exit"
exit "$status"
