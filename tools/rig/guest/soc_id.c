// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the guest's 00:00.0 look like an AMD SoC's. QEMU's own host bridge sits
 * there, and drivers identify the SoC by it. In C, for kernels without Rust.
 */

#include <linux/module.h>
#include <linux/pci.h>

static ushort device;
module_param(device, ushort, 0);
MODULE_PARM_DESC(device, "The device id");

static int __init soc_id_init(void)
{
	struct pci_dev *root = pci_get_domain_bus_and_slot(0, 0, 0);

	if (!root)
		return -ENODEV;
	/* The guest's init loads this before anything that reads these fields. */
	root->vendor = PCI_VENDOR_ID_AMD;
	root->device = device;
	pci_dev_put(root);
	return 0;
}
module_init(soc_id_init);

MODULE_DESCRIPTION("Sets the PCI id of 00:00.0 in the rig's guest");
MODULE_LICENSE("GPL");
