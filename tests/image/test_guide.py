import gzip
import os
import subprocess
import sys

from support import ROOT, STAND_IN, ImageTest, Tree
from harness.disk import Layout, make_disk
from harness.image import add_program


def root_with_agent_at(path):
    tree = Tree()
    add_program(tree, STAND_IN, path)
    tree.file("/etc/kata-opa/allow-all.rego", "package agent_policy\n" + "".join(
        f"default {kind}Request := true\n"
        for kind in ("CreateContainer", "ExecProcess", "SetPolicy")))
    tree.link("/etc/kata-opa/default-policy.rego", "allow-all.rego")
    return tree


class Guide(ImageTest):
    def test_the_commands_run_as_shown(self):
        self.need_sandbox()
        make_disk(self.unpack("root", root_with_agent_at("/usr/bin/kata-agent")),
                  self.folder / "kata-containers.img", Layout(megabytes=64))
        self.write("kata-containers-initrd.img",
                   gzip.compress(root_with_agent_at("/sbin/init").cpio(), 1))
        done = subprocess.run(
            [sys.executable, ROOT / "tests/install/run_guide.py",
             ROOT / "docs/guides/image-builder.md", ROOT / "docs/reference/image.md"],
            cwd=self.folder, env={**os.environ, "PATH": f"{self.bin}:/usr/bin:/bin"})
        self.assertEqual(done.returncode, 0)
