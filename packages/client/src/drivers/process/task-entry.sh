# Turns this process into a task, or into a command that runs beside one.
#
#   arguments   a launcher that ends with `env`, such as `setsid setpriv ... env`
#   ENTRY       this file
#   WORDS       `"${W0}" "${W1}" ...`, which expands to NAME=VALUE pairs, the command and its arguments
#   ENV_SPLITS  set if `env -S` works
#   WORK_DIR    where the launcher starts
#   JOIN        the files by which to join cgroups, one to a line
#   OOM_SCORE   its oom_score_adj
#   RUN         for a task, the folder in which to record this process
#   fd 2, fd 3  a socket to the agent, which is told `started PID`, or else what went wrong
#   fd 4        what becomes stderr

cd "$WORK_DIR" || exit

set -f
IFS='
'
for file in $JOIN; do
  echo 0 >"$file" || { echo "cannot join the cgroup ${file%/*}" >&2 && exit 1; }
done
unset IFS

# An agent is often shielded from the kernel's killer, and a task that inherited that would hang at its limit.
echo "$OOM_SCORE" 2>/dev/null >/proc/self/oom_score_adj || [ "$OOM_SCORE" = 0 ] ||
  { echo "cannot set oom_score_adj to $OOM_SCORE" >&2 && exit 1; }

read -r identity 2>/dev/null </proc/self/stat || identity=$(exec sh -c 'echo $PPID')
[ -z "$RUN" ] || printf '%s\n' "$identity" >"$RUN/task" || exit
# The agent may be gone by now.
trap '' PIPE
echo "started ${identity%% *}" 2>/dev/null >&3
trap - PIPE
exec 2>&4 3>&- 4>&-

# The task's variables take effect only in `env`: the shell would drop a name such as a.b, and
# LD_PRELOAD must not reach the launcher. With -S their values never show in a command line.
[ -z "$ENV_SPLITS" ] || exec "$@" -S "-i -- $WORDS"
eval "exec \"\$@\" -i -- $WORDS"
