"""Kata's programs, in the layout of a release's /opt/kata, and their settings."""

import json
from dataclasses import dataclass
from pathlib import Path

from harness.project import output_of

from .registry import HOST

SHOW_CONTAINER = ["cat", "/proc/1/environ"]
SHOW_EXEC = ["cat", "/proc/self/environ"]
QEMU = Path("/run/qemu")

RUNTIMES = {"Go": "bin/containerd-shim-kata-v2",
            "runtime-rs": "runtime-rs/bin/containerd-shim-kata-v2"}
AGENT, GENPOLICY, VIRTIOFSD = "bin/kata-agent", "bin/genpolicy", "libexec/virtiofsd"
KERNEL = "share/kata-containers/vmlinux.container"
RULES = "share/defaults/kata-containers/rules.rego"
SETTINGS = "share/defaults/kata-containers/genpolicy-settings.json"


@dataclass(frozen=True)
class Kata:
    folder: Path

    def require_whole(self) -> None:
        for part in (RUNTIMES["Go"], AGENT, GENPOLICY, VIRTIOFSD, KERNEL, RULES, SETTINGS):
            if not (self.folder / part).is_file():
                raise OSError(f"{str(self.folder)!a} has no {part}")
        if b" 1.6." in output_of("containerd", "--version"):
            raise OSError("containerd 1.6 mounts /dev/shm twice, which genpolicy's rules deny; "
                          f"put containerd and ctr 1.7 or later in {self.folder}/bin")

    def runtimes(self) -> dict[str, Path]:
        return {name: self.folder / path for name, path in RUNTIMES.items()
                if (self.folder / path).is_file()}

    def configuration(self, guest_lines: str, guest_pull: bool) -> str:
        """For either runtime. `guest_lines` name the image, as `verbatim image add` prints them."""
        return f"""\
[hypervisor.qemu]
{guest_lines}
path = "{QEMU}"
kernel = {json.dumps(str(self.folder / KERNEL))}
kernel_params = "cgroup_no_v1=all systemd.unified_cgroup_hierarchy=1"
machine_type = "q35"
enable_annotations = ["cc_init_data"]
default_vcpus = 1
default_maxvcpus = 1
default_memory = 1024
default_bridges = 1
shared_fs = "{"none" if guest_pull else "virtio-fs"}"
virtio_fs_daemon = {json.dumps(str(self.folder / VIRTIOFSD))}
virtio_fs_cache = "auto"
virtio_fs_queue_size = 1024
virtio_fs_extra_args = ["--sandbox=chroot", "--seccomp=none", "--rlimit-nofile=0"]
block_device_driver = "virtio-scsi"
block_device_aio = "threads"
disable_block_device_use = true
disable_vhost_net = true
disable_nesting_checks = true
disable_selinux = true
disable_guest_selinux = true

[agent.kata]
dial_timeout = 120

[runtime]
name = "virt_container"
hypervisor_name = "qemu"
agent_name = "kata"
internetworking_model = "tcfilter"
disable_guest_seccomp = true
sandbox_cgroup_only = true
static_sandbox_resource_mgmt = true
create_container_timeout = {20 if guest_pull else 300}
experimental_force_guest_pull = {json.dumps(guest_pull)}
"""

    def with_policy(self, manifest: str, pause_image: str, guest_pull: bool, folder: Path) -> str:
        """The manifest as genpolicy annotates it."""
        changes: dict[str, object] = {
            "/cluster_config/pause_container_image": pause_image,
            "/kata_config/oci_version": json.loads(output_of("ctr", "oci", "spec"))["ociVersion"],
            "/request_defaults/ExecProcessRequest/allowed_commands": [SHOW_CONTAINER, SHOW_EXEC],
            "/request_defaults/ReadStreamRequest": True,
            "/request_defaults/UpdateEphemeralMountsRequest": True,
        }
        if not guest_pull:
            shared = "/run/kata-containers/shared/containers/"
            changes |= {
                "/cluster_config/guest_pull": False,
                "/common/root_path": shared + "$(bundle-id)/rootfs",
                "/sandbox/storages/-": {
                    "driver": "virtio-fs", "driver_options": [], "source": "kataShared",
                    "options": [], "fstype": "virtiofs", "mount_point": shared, "fs_group": None}}
        (folder / "genpolicy-settings.d").mkdir(parents=True)
        (folder / "genpolicy-settings.json").symlink_to(self.folder / SETTINGS)
        (folder / "genpolicy-settings.d/stack-test.json").write_text(json.dumps(
            [{"op": "add", "path": path, "value": value} for path, value in changes.items()]))
        return output_of(self.folder / GENPOLICY, "-p", self.folder / RULES, "-j", folder,
                         "--insecure-registry", HOST, given=manifest.encode(),
                         folder=folder).decode()
