#!/bin/sh
# The first process of the test machine. It runs guest.js in each of the places where an agent may find itself.
[ $$ = 1 ] || exit 1
export PATH=/usr/bin
if [ "$1" != moved ]; then
  # pivot_root cannot leave the kernel's own root.
  /usr/bin/busybox --install -s /usr/bin
  mkdir -p /new /proc /sys /dev /tmp
  busybox mount --bind / /new && cd /new && busybox mount --move . / && exec chroot . /init moved
  exit 1
fi
chmod 755 /
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev && ln -s /proc/self/fd /dev/fd
mount -t tmpfs tmp /tmp
mount -t cgroup2 cgroup2 /sys/fs/cgroup
cd /sys/fs/cgroup || exit

node /test/guest.mjs host

# As a runtime leaves one: limited, with a namespace of its own, and processes at the top of that.
mkdir container && echo 600M >container/memory.max && echo 1 >container/cpuset.cpus
sh -c 'echo 0 >container/cgroup.procs; cd /; unshare --cgroup --mount sh -c "
  umount -l /sys/fs/cgroup; mount -t cgroup2 cgroup2 /sys/fs/cgroup; node /test/guest.mjs container; exit"'

# As systemd leaves a unit with User= and Delegate=yes.
mkdir unit && chown nobody unit unit/cgroup.procs unit/cgroup.subtree_control
sh -c 'echo 0 >unit/cgroup.procs; exec setpriv --reuid=65534 --regid=65534 --clear-groups node /test/guest.mjs unit'

poweroff -f
