# shellcheck shell=dash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Runs what the host sends, in BusyBox's shell or in bash.

open_channel() {
	# The node appears a moment before it can be opened.
	until [ -c /dev/vport0p1 ] && command exec 3<>/dev/vport0p1; do sleep 0.001; done
}

# A resume leaves the port hung up: the kernel asks QEMU for its state before it can take the answer.
mend_channel() {
	# shellcheck disable=SC3045 # BusyBox has it.
	read -r -t 0 _ <&3 || return 0
	exec 3>&-
	echo virtio0 >/sys/bus/virtio/drivers/virtio_console/unbind
	echo virtio0 >/sys/bus/virtio/drivers/virtio_console/bind
	open_channel
}

# shellcheck source=tools/rig/guest/commands.sh
. /commands.sh
open_channel
echo ready >&3
while IFS= read -r line <&3; do
	(
		set -e
		eval "$(printf %b "$line")"
	) </dev/null >/tmp/stdout 2>/tmp/stderr 3>&-
	status=$?
	mend_channel
	# shellcheck disable=SC2046 # One word for each size.
	echo $status $(stat -c %s /tmp/stdout /tmp/stderr) >&3
	cat /tmp/stdout /tmp/stderr >&3
	rm /tmp/stdout /tmp/stderr
done
