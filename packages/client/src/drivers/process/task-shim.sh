# The parent of one run of a task. It outlives the agent, owns the task's output and records how it
# ended. It needs a POSIX shell and tools, and runs in a session of its own.
#
# It takes the arguments and variables of task-entry.sh, and these:
#
#   RUN         the run's private folder, where `task` and `exit` are written
#   CGROUP      a cgroup that holds every process of the task, or empty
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
    used=$LOG_BYTES
    [ -h "$name.$index" ] || [ ! -f "$name.$index" ] || used=$(($(wc -c <"$name.$index")))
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

kill_tree() {
  read -r pid _ <"$RUN/task" && kill -s KILL -- "-$pid"
  if [ -z "$CGROUP" ]; then kill_session "$pid"; else echo 1 >"$CGROUP/cgroup.kill" || kill_members; fi
}

# Version 1 has no cgroup.kill, and nor has Linux before 5.14. The agent ends whatever outruns this.
kill_members() {
  for _ in 1 2 3 4 5; do
    members=$(cat "$CGROUP/cgroup.procs" "$CGROUP"/*/cgroup.procs)
    [ -n "$members" ] || return
    # A process outside this pid namespace is listed as 0.
    for member in $members; do [ "$member" = 0 ] || kill -s KILL "$member"; done
  done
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
(exec >"$stdout" 4>"$stderr" 2>&3 && . "$ENTRY")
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
