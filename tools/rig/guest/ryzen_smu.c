// SPDX-License-Identifier: GPL-2.0
/* Stands in for the out-of-tree ryzen_smu: a PCI driver of that name, which binds nothing. */

#include <linux/module.h>
#include <linux/pci.h>

static struct pci_driver ryzen_smu = { .name = "ryzen_smu" };
module_pci_driver(ryzen_smu);

MODULE_DESCRIPTION("Stands in for ryzen_smu in the rig's guest");
MODULE_LICENSE("GPL");
