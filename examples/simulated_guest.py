"""Writes the files of a SIMULATED guest, which can be measured but not booted.

Usage: python3 simulated_guest.py FOLDER
"""

import struct
import sys
import uuid
from pathlib import Path

# Not a program: only the marks by which `verbatim image` knows an agent.
AGENT = (b"\x7fELF SIMULATED CRFD_FD KATA_AGENT_ 4.1.0 agent-policy "
         b"/run/confidential-containers/initdata/initdata.toml")
CONFIGURATION = """\
[hypervisor.qemu]
confidential_guest = true
sev_snp_guest = true
firmware = "{0}/OVMF.fd"
kernel = "{0}/vmlinuz"
initrd = "{0}/initrd.img"
kernel_params = "cgroup_no_v1=all"
enable_annotations = ["cc_init_data", "kernel_params"]
default_vcpus = 1
disable_guest_selinux = true

[runtime]
static_sandbox_resource_mgmt = true
"""


def firmware() -> bytes:
    """One page with SEV-SNP's tables, and no code."""
    def entry(guid: str, data: bytes) -> bytes:
        return data + struct.pack("<H", len(data) + 18) + uuid.UUID(guid).bytes_le

    sections = [(0x800000, 0x9000, 1), (0x809000, 0x1000, 2), (0x80A000, 0x1000, 3),
                (0x80B000, 0x1000, 0x10)]
    metadata = struct.pack("<4s3I", b"ASEV", 16 + 12 * len(sections), 1, len(sections))
    metadata += b"".join(struct.pack("<3I", *section) for section in sections)
    footer = entry("96b582de-1fb2-45f7-baea-a366c55a082d", b"".join([
        entry("dc886566-984a-4798-a75e-5585a7bf67cc", struct.pack("<I", 4096)),
        entry("00f771de-1a7e-4fcb-890e-68c77e2fb44e", struct.pack("<I", 0x80C004)),
        entry("7255371f-3a3b-4b04-927b-1da6efa8d454", struct.pack("<2I", 0x80BC00, 0x400))]))
    return metadata + (footer + bytes(32)).rjust(4096 - len(metadata), b"\0")


def initrd() -> bytes:
    archive = b""
    for inode, (name, content) in enumerate([(b"init\0", AGENT), (b"TRAILER!!!\0", b"")], 1):
        fields = (inode, 0o100755, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name), 0)
        for part in (b"070701" + b"".join(b"%08X" % field for field in fields) + name, content):
            archive += part + bytes(-len(part) % 4)
    return archive


def main(name: str) -> None:
    folder = Path(name)
    folder.mkdir(exist_ok=True)
    (folder / "OVMF.fd").write_bytes(firmware())
    (folder / "vmlinuz").write_bytes(b"a SIMULATED kernel\n")
    (folder / "stock-initrd.img").write_bytes(initrd())
    (folder / "configuration.toml").write_text(CONFIGURATION.format(name))
    print(f"wrote a SIMULATED guest to {name}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
