"""Runs `verbatim image` as an ordinary user, on images around a STAND-IN for the agent."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "vm-images"))

from harness.tree import Tree  # noqa: E402

BIN = Path(os.environ.get("VERBATIM_BIN", ROOT / "build/bin"))
STATIC = Path(os.environ.get("VERBATIM_STATIC", ROOT / "build"))
STAND_IN = STATIC / "tests/guest/stand-in-agent"
NOBODY = 65534
MOVED = "/usr/lib/verbatim/agent"
UNTRIED = ["--accept-agent", "4.0.0"]
# Not a program: only what marks one as an agent, for the tests that try none.
AGENT = (b"\x7fELF CRFD_FD KATA_AGENT_ 4.0.0 agent-policy "
         b"/run/confidential-containers/initdata/initdata.toml")
ALLOW_ALL = "package agent_policy\ndefault CreateContainerRequest := true\n"
os.environ["PATH"] += ":/usr/sbin:/sbin"


def need(is_there, what):
    if not is_there:
        assert os.environ.get("CI", "false") == "false", f"CI must have {what}"
        raise unittest.SkipTest(f"needs {what}")


def run(*command, given=b"", **options):
    return subprocess.run(command, input=given, capture_output=True, check=True, **options).stdout


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def stock_root():
    """With a merged /usr, as most distributions have."""
    tree = Tree()
    tree.file("/usr/bin/kata-agent", AGENT, 0o755)
    tree.file("/usr/bin/other", "#!/bin/sh\n", 0o755)
    tree.folder("/usr/lib")
    tree.link("/bin", "usr/bin")
    tree.file("/etc/kata-opa/allow-all.rego", ALLOW_ALL)
    tree.link("/etc/kata-opa/default-policy.rego", "allow-all.rego")
    return tree


class ImageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        need((STATIC / "bin/verbatim-shim").exists(), "the static programs of build/")
        # The checkout may be where no other user can go.
        cls.bin = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.bin.chmod(0o755)
        for name in ("verbatim", "verbatim-image"):
            shutil.copy(BIN / name, cls.bin)
        for name in ("verbatim-shim", "verbatim-probe"):
            shutil.copy(STATIC / "bin" / name, cls.bin)
        cls.shim = (cls.bin / "verbatim-shim").read_bytes()

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.user = {}
        if os.geteuid() == 0:
            os.chown(self.folder, NOBODY, NOBODY)
            self.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    def need_sandbox(self):
        command = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
        need(subprocess.run(command, cwd="/", **self.user).returncode == 0, "user namespaces")

    def write(self, name, content):
        (self.folder / name).write_bytes(content)
        return name

    def unpack(self, name, tree):
        (self.folder / name).mkdir()
        tree.write_to(self.folder / name)
        return self.folder / name

    def start(self, *arguments, **options):
        environment = {**os.environ, "PATH": "/usr/bin:/bin", "TMPDIR": str(self.folder),
                       "LLVM_PROFILE_FILE": "/dev/null"}
        return subprocess.Popen(
            [self.bin / "verbatim", "image", *arguments], cwd=self.folder, env=environment,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **self.user, **options)

    def image(self, *arguments, **options):
        process = self.start(*arguments, **options)
        out, err = process.communicate()
        self.assertEqual(list(self.folder.glob(".verbatim-*")), [])
        return process.returncode, out, err

    def add(self, source, output="out", flags=UNTRIED, **options):
        code, out, err = self.image("add", source, "-o", output, "--json", *flags, **options)
        self.assertEqual(code, 0, err)
        return json.loads(out)

    def check(self, source, expected_code, *flags):
        code, out, err = self.image("check", source, "--json", *flags)
        self.assertEqual(code, expected_code, out + err)
        return json.loads(out)

    def refuses(self, source, cause, flags=UNTRIED):
        code, out, err = self.image("add", source, "-o", "refused", *flags)
        self.assertEqual((code, out), (2, ""), err)
        self.assertIn(cause, err)
        self.assertIn(str(source), err)
        self.assertFalse((self.folder / "refused").exists())

    def assert_protected(self, source):
        result = self.check(source, 0)
        self.assertEqual(result["shim"],
                         {"path": "/usr/bin/kata-agent", "sha256": sha256(self.shim)})
        self.assertEqual(result["agent"], {"path": "/usr/bin/kata-agent", "sha256": sha256(AGENT),
                                           "version": "4.0.0"})
        return result
