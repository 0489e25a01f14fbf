"""Runs a gate's export in a real Trustee, on loopback, with its sample attester.

VERBATIM_TRUSTEE names a folder with the programs `kbs`, which has the attestation service built in,
and `kbs-client`, and with its default CPU policy as `ear_default_policy_cpu.rego`. The attester is
no hardware, so this tests the rules and not any evidence.
"""

import base64
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

TRUSTEE = Path(os.environ.get("VERBATIM_TRUSTEE", ""))
POLICY = (Path(__file__).parents[2] / "examples/key-checker.rego").read_text()
CONFIGURATION = """
[http_server]
sockets = ["127.0.0.1:{port}"]
insecure_http = true
[attestation_token]
insecure_header_jwk = true
[attestation_service]
type = "coco_as_builtin"
[attestation_service.rvps_config]
type = "BuiltIn"
[admin]
authorization_mode = "InsecureAllowAll"
[storage_backend]
storage_type = "LocalFs"
[storage_backend.backends.local_fs]
dir_path = "storage"
[[plugins]]
name = "resource"
storage_backend_type = "kvstorage"
"""
# What Trustee's default policy wants of the sample attester's platform.
SAMPLE_PLATFORM = {"launch_digest": ["abcde"], "svn": ["1"], "major_version": 1,
                   "minimum_minor_version": 4}


def document(mark):
    return (f"version = \"0.1.0\"\nalgorithm = \"sha256\"\n[data]\n"
            f"\"policy.rego\" = '''\n# {mark}\n{POLICY}'''\n")


class RealTrustee(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.environment = {"PATH": f"{os.environ['VERBATIM_BIN']}:{TRUSTEE}:/usr/bin:/bin",
                            "HOME": str(self.folder)}
        (self.folder / "kbs.toml").write_text(CONFIGURATION.format(port=port))
        server = self.enterContext(subprocess.Popen(
            ["kbs", "--config-file", "kbs.toml"], cwd=self.folder, env=self.environment,
            stdout=subprocess.DEVNULL))
        self.addCleanup(server.kill)
        self.call("curl", "-s", "--retry", "30", "--retry-connrefused", "--retry-delay", "1",
                  self.url)
        self.call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key")
        self.call("verbatim", "gate", "init", "gate", "--approvers", "-",
                  given="approver " + (self.folder / "key.pub").read_text())
        for repository in ("web", "api"):
            self.configure("set-resource", "--path", f"{repository}/key/1",
                           "--resource-file", "/dev/stdin", given="the secret")
        self.register(SAMPLE_PLATFORM)

    def call(self, *words, given="", check=True):
        done = subprocess.run(words, input=given, text=True, capture_output=True, cwd=self.folder,
                              env=self.environment, timeout=120)
        self.assertFalse(check and done.returncode, f"{words}: {done.stderr}")
        return done

    def configure(self, *words, given=""):
        self.call("kbs-client", "--url", self.url, "config", *words, given=given)

    def post(self, message):
        self.call("curl", "-sS", "--fail", "--json", "@-", f"{self.url}/kbs/v0/reference-value",
                  given=message)

    def register(self, values):
        payload = base64.b64encode(json.dumps(values).encode()).decode()
        self.post(json.dumps({"version": "0.1.0", "type": "sample", "payload": payload}))

    def settle(self, *words, given=""):
        proposal = self.call("verbatim", "gate", "propose", "gate", *words, given=given).stdout
        review = json.loads(
            self.call("verbatim", "gate", "review", "gate", proposal.strip(), "--json").stdout)
        self.call("verbatim", "gate", "approve", "gate", review["id"], "--key", "key",
                  "--review-digest", review["review_digest"])
        self.call("verbatim", "gate", "accept", "gate", review["id"])

    def export(self, *flags):
        self.call("verbatim", "gate", "export", "gate", "--trustee", "out", *flags)
        self.post((self.folder / "out/reference-values.json").read_text())
        rules = ((TRUSTEE / "ear_default_policy_cpu.rego").read_text() +
                 (self.folder / "out/attestation-rules.rego").read_text())
        self.configure("set-attestation-policy", "--id", "default_cpu",
                       "--policy-file", "/dev/stdin", given=rules)
        self.configure("set-resource-policy", "--policy-file", "out/resource-policy.rego")

    def gets_secret(self, mark, repository="web"):
        done = self.call("kbs-client", "--url", self.url, "get-resource",
                         "--path", f"{repository}/key/1", document(mark), check=False)
        if done.returncode:
            self.assertIn("PolicyDeny", done.stderr)
            return False
        self.assertEqual(base64.b64decode(done.stdout), b"the secret")
        return True

    def status(self, mark):
        token = self.call("kbs-client", "--url", self.url, "attest", document(mark)).stdout
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        return claims["submods"]["cpu0"]["ear.status"]

    def test_only_an_approved_digest_gets_its_secret(self):
        self.settle("web", "-", given=document("approved"))
        self.export("--insecure-sample-tee")
        self.assertTrue(self.gets_secret("approved"))
        self.assertFalse(self.gets_secret("approved", "api"))
        self.assertFalse(self.gets_secret("other"))
        self.assertEqual(self.status("other"), "contraindicated")
        self.export()
        self.assertFalse(self.gets_secret("approved"))
        self.settle("web", "--revoke")
        self.export("--insecure-sample-tee")
        self.assertFalse(self.gets_secret("approved"))

    def test_a_rollout_ends_by_trustees_clock(self):
        self.settle("web", "-", given=document("old"))
        end = int(time.time()) + 30
        self.settle("web", "-", "--keep-old-until",
                    time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(end)), given=document("new"))
        self.export("--insecure-sample-tee")
        self.assertTrue(self.gets_secret("old"))
        time.sleep(max(0, end + 1 - time.time()))
        self.assertFalse(self.gets_secret("old"))
        self.assertEqual(self.status("old"), "contraindicated")
        self.assertTrue(self.gets_secret("new"))

    def test_a_guest_must_have_every_claim(self):
        self.settle("web", "-", given=document("approved"))
        self.settle("kata", "-", given=json.dumps({"measurement": "a" * 96}))
        self.export("--insecure-sample-tee")
        self.assertFalse(self.gets_secret("approved"))
        # No gate can name the sample attester's guest, so this one is registered by hand.
        for svn, status in (("1", "affirming"), ("2", "contraindicated")):
            self.register({"verbatim.default.guests": [{"until": None, "claims": [
                {"path": ["sample", "launch_digest"], "value": "abcde"},
                {"path": ["sample", "svn"], "value": svn}]}]})
            self.assertEqual(self.status("approved"), status)


if __name__ == "__main__":
    if "VERBATIM_TRUSTEE" not in os.environ:
        print("skipped: no registry has Trustee; set VERBATIM_TRUSTEE to a build of it")
        sys.exit(77)
    unittest.main()
