#!/bin/busybox sh
# shellcheck shell=dash
# SPDX-License-Identifier: MIT OR Apache-2.0
# The guest's init: sets the machine up, then starts systemd if there is a disk with it, or else the shell.

# The kernel hands unknown parameters of its command line to init as variables.
if [ $$ != 1 ] || [ "${stbread_rig:-}" != guest ]; then
	echo "init: this runs only as PID 1 of the rig's guest" >&2
	exit 1
fi

set -e
/bin/busybox --install -s /bin
export PATH=/bin
mkdir -p /dev /etc /proc /sys /tmp
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t debugfs debug /sys/kernel/debug
mount -t securityfs security /sys/kernel/security
printf '%s\n' root:x:0:0::/root:/bin/sh user:x:1000:1000::/:/bin/sh >/etc/passwd
cd /root

insmod button.ko

# If the disk holds a hibernation image, the write to `resume` does not return.
insmod virtio_blk.ko
echo /dev/vda >/sys/power/resume

insmod soc_id.ko device="${root_id:?}"

if [ -b /dev/vdb ]; then
	for module in crc16 mbcache jbd2 ext4; do insmod $module.ko; done
	mkdir /disk
	mount -t ext4 -o noatime,noinit_itable /dev/vdb /disk
	modules=/disk/usr/lib/modules/$(uname -r)
	if [ -d "$modules" ] && [ ! -e "$modules/modules.dep" ]; then
		chroot /disk /usr/sbin/depmod 2>/dev/null
		sync
	fi
	umount /sys/kernel/debug /sys/kernel/security /sys /proc
	mount --move /dev /disk/dev
	exec switch_root /disk /sbin/init
fi

set +e
# shellcheck source=tools/rig/guest/shell.sh
. /shell.sh
