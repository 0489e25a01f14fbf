"""vm-images/hardware-test, with a MOCK kubectl, SIMULATED evidence and the real verbatim.

VERBATIM_BIN names the build's bin folder.
"""

import copy
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DATA = ROOT.parent / "shared/data"
BIN = Path(os.environ.get("VERBATIM_BIN", ROOT / "build/bin")).absolute()
CASES = ["runc start", "runc container", "runc exec", "runc cleanup",
         "kata start", "kata container", "kata exec", "kata evidence", "kata cleanup"]
TRIM = {"kata container": "trim", "kata exec": "trim"}


def setUpModule():
    global WORK, SIMULATED
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    WORK = Path(folder.name)
    SIMULATED = WORK / "simulated"
    subprocess.run([BIN / "verbatim-simulate-snp", ROOT / "examples/pod.yaml", SIMULATED],
                   check=True, capture_output=True)
    reissue_collateral()


def reissue_collateral():
    """The simulator discards its keys, and the mock must sign the nonce that it is sent."""
    def openssl(arguments):
        subprocess.run(["openssl", *arguments.split()], cwd=SIMULATED, check=True,
                       capture_output=True)

    pss = "-sha384 -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:48"
    (SIMULATED / "new").mkdir()
    (SIMULATED / "index").touch()
    (SIMULATED / "ca.cnf").write_text("[crl]\ndatabase = index\n")
    openssl("genrsa -out authority.key 2048")
    openssl("ecparam -genkey -name secp384r1 -noout -out leaf.key")
    openssl(f"x509 -in collateral/ark.pem -key authority.key {pss} -out new/ark.pem")
    for name, key, issuer in (("ask", "authority", "ark"), ("vcek", "leaf", "ask")):
        openssl(f"pkey -in {key}.key -pubout -out {key}.pub")
        # -CA takes only a self-signed certificate. Both steps keep AMD's extensions.
        openssl(f"x509 -in collateral/{name}.pem -key {key}.key -out self-signed.pem")
        openssl(f"x509 -in self-signed.pem -force_pubkey {key}.pub -CA new/{issuer}.pem "
                f"-CAkey authority.key -set_serial 2 {pss} -out new/{name}.pem")
    openssl("ca -gencrl -config ca.cnf -name crl -cert new/ark.pem -keyfile authority.key "
            f"-crldays 1 {pss.replace('-sha384', '-md sha384')} -out new/crl.pem")


class Run:
    """One run of the script. An option that is None is left out."""

    def __init__(self, *flags, faults=None, scenario=None, **options):
        self.folder = Path(tempfile.mkdtemp(dir=WORK))
        self.output = options.get("output", self.folder / "out, $(put)")
        (self.folder / "pods").mkdir()
        (self.folder / "calls.jsonl").touch()
        (self.folder / "scenario.json").write_text(json.dumps({
            "faults": faults or {}, "report": str(SIMULATED / "report.bin"),
            "key": str(SIMULATED / "leaf.key"), **(scenario or {})}))
        kubectl = self.folder / "kubectl"
        kubectl.write_text(f"#!{sys.executable} -IS\n# A MOCK kubectl: there is no cluster.\n"
                           f"import sys\nsys.path.append({str(HERE)!r})\n"
                           f"import mock_kubectl\nmock_kubectl.main({str(self.folder)!r})\n")
        kubectl.chmod(0o755)
        options = {
            "tee": "snp", "output": self.output, "verbatim": BIN / "verbatim", "timeout": 20,
            "measurement": json.loads((SIMULATED / "expect.json").read_text())["measurement"],
            "collateral": SIMULATED / "new", "insecure_trust_root": SIMULATED / "new/ark.pem",
            **options}
        given = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()
                 if value is not None]
        # The mock also comes first on PATH, so that no mistake can reach a real kubectl.
        finished = subprocess.run(
            [sys.executable, "-S", ROOT / "vm-images/hardware-test", f"--kubectl={kubectl}",
             *given, *flags],
            env={**os.environ, "PATH": f"{self.folder}:{os.environ['PATH']}"},
            capture_output=True, timeout=50)
        self.code = finished.returncode
        self.text = (finished.stdout + finished.stderr).decode("ascii")
        self.calls = read_lines((self.folder / "calls.jsonl").read_text())
        self.pods = os.listdir(self.folder / "pods")

    def suite(self):
        return ElementTree.parse(self.output / "junit.xml").find("testsuite")

    def manifest(self, group):
        return json.loads((self.output / f"{group}-pod.json").read_text())


def read_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


class ScriptTest(unittest.TestCase):
    def expect(self, run, code, problems, pods_left=0):
        """Checks what holds for every run, and that exactly these cases did not pass."""
        self.assertEqual(run.code, code, run.text)
        self.assertEqual(len(run.pods), pods_left)
        suite = run.suite()
        cases = {f"{case.get('classname')} {case.get('name')}": case[0]
                 for case in suite.iter("testcase")}
        self.assertEqual(list(cases), CASES)
        self.assertEqual({name: detail.get("type") for name, detail in cases.items()
                          if detail.tag != "system-out"}, problems, run.text)
        failures = list(problems.values()).count("failed")
        self.assertEqual([int(suite.get(key)) for key in ("tests", "failures", "errors")],
                         [len(CASES), failures, len(problems) - failures])
        self.assertNotRegex(run.text, r"[^\n -~]|(?m:^\s*::)|##\[|not-for-the-log")

    def test_exact_values_and_fresh_evidence_pass(self):
        (WORK / "cdh.toml").write_text("# a file for the guest\n")
        run = Run("--annotation=a=b=c", context="a b", namespace="-n; x",
                  initdata_file=WORK / "cdh.toml")
        self.expect(run, 0, {})
        self.assertIn("accepted; INSECURE", run.text)
        for call in run.calls:
            self.assertEqual(call[:2], ["--context=a b", "--namespace=-n; x"])
        self.assertNotIn("runtimeClassName", run.manifest("runc")["spec"])
        self.assertEqual(run.manifest("kata")["spec"]["runtimeClassName"], "kata-qemu-snp")
        self.assertEqual(run.manifest("kata")["metadata"]["annotations"]["a"], "b=c")
        self.assertEqual(subprocess.check_output(
            [BIN / "verbatim", "initdata", "extract", run.output / "kata-pod.json",
             "--key=cdh.toml"]), b"# a file for the guest\n")

        # A second run in the same folder has its own nonce, and keeps nothing of the first's.
        nonce = (run.output / "nonce.hex").read_text()
        again = Run(output=run.output, faults={"kata evidence": "refuse"})
        self.expect(again, 3, {"kata evidence": "undecided"})
        self.assertNotEqual((run.output / "nonce.hex").read_text(), nonce)
        self.assertFalse((run.output / "verify.json").exists())

    def test_trimmed_values_fail_even_if_the_evidence_is_undecided(self):
        run = Run(faults=TRIM, collateral=None)
        self.expect(run, 1, {"kata container": "failed", "kata exec": "failed",
                             "kata evidence": "undecided"})
        self.assertIn("5 of 6 values differ", run.text)
        self.assertIn(r'T_UNICODE_WS: expected "\xc2\xa0nbsp\xe2\x80\x83", got "nbsp"', run.text)

    def test_the_trim_can_be_expected(self):
        run = Run("--expect-trim", "--skip=revocation", faults=TRIM)
        self.expect(run, 0, {})
        self.assertIn("revocation: skipped", run.text)
        self.assertEqual(run.suite().find("*/property[@name='expected']").get("value"), "trimmed")

    def test_the_trim_is_expected_of_kata_only(self):
        run = Run("--expect-trim", faults={"runc exec": "trim", "kata exec": "trim"})
        self.expect(run, 1, {"runc exec": "failed", "kata container": "failed"})

    def test_evidence_for_another_nonce_policy_and_image_is_rejected(self):
        run = Run(scenario={"stale": True, "other_policy": True}, measurement="00" * 48)
        self.expect(run, 1, {"kata evidence": "failed"})
        for reason in ("nonce_mismatch", "binding_mismatch", "measurement_mismatch"):
            self.assertIn(reason, run.text)

    def test_simulated_evidence_is_rejected_by_default(self):
        run = Run(insecure_trust_root=None)
        self.expect(run, 1, {"kata evidence": "failed"})
        self.assertIn("untrusted_root", run.text)

    def test_evidence_from_the_other_tee_fails(self):
        run = Run(tee="tdx")
        self.expect(run, 1, {"kata evidence": "failed"})
        self.assertIn("from snp, not tdx", run.text)
        self.assertEqual(run.manifest("kata")["spec"]["runtimeClassName"], "kata-qemu-tdx")

    def test_without_a_measurement_nothing_is_decided(self):
        run = Run(measurement=None)
        self.expect(run, 3, {"kata evidence": "undecided"})
        self.assertIn("measurement_missing", run.text)

    def test_pods_that_never_start(self):
        run = Run(faults={"runc create": "refuse", "kata wait": "hang"}, timeout=1.5)
        self.expect(run, 3, {name: "undecided" for name in CASES if "cleanup" not in name})
        self.assertIn("did not finish within --timeout", run.text)
        self.assertIn("no such runtime handler", run.text)

    def test_hostile_output_stays_text(self):
        run = Run(faults={"runc container": "flood", "runc exec": "garbage",
                          "kata container": "hostile value", "kata exec": "repeat",
                          "kata evidence": "garbage"})
        self.expect(run, 1, {"runc container": "undecided", "runc exec": "undecided",
                             "kata container": "failed", "kata exec": "failed",
                             "kata evidence": "unreadable"})
        self.assertIn(b"\x1b[2J\x00\xff", (run.output / "evidence").read_bytes())
        self.assertIn("wrote more than 8 MiB", run.text)
        self.assertIn(r'got "\x1b[2J\xff\xef\xbf\xbe]]></failure><a b="&\r\n',
                      run.suite().find("testcase/failure").text)

    def test_a_signal_still_cleans_up_and_reports(self):
        run = Run(faults={"runc exec": "terminate"})
        self.expect(run, 3, {name: "undecided" for name in CASES[2:] if "cleanup" not in name})
        self.assertEqual([call[0] for call in run.calls].count("create"), 1)

    def test_a_pod_that_remains_is_named(self):
        run = Run(faults={"kata delete": "refuse"})
        self.expect(run, 3, {"kata cleanup": "undecided"}, pods_left=1)
        self.assertIn(f"{run.pods[0]} may remain", run.text)

    def test_bad_usage_makes_no_pod(self):
        for options, message in (
                ({"measurement": ""}, "96 hexadecimal digits"),
                ({"skip": "nonce"}, "invalid choice"),
                ({"timeout": "inf"}, "needs a number"),
                ({"collateral": "absent\x1b"}, r"absent\x1b: no such file"),
                ({"output": SIMULATED / "report.bin"}, "File exists"),
                ({"initdata_file": SIMULATED / "report.bin"}, "initdata pack: exit 2")):
            with self.subTest(options):
                run = Run(**options)
                self.assertEqual((run.code, run.calls), (2, []))
                self.assertIn(message, run.text)


class PolicyTest(unittest.TestCase):
    """The real evaluator, on the manifest that the script sends."""

    @classmethod
    def setUpClass(cls):
        if not DATA.is_dir():
            if os.environ.get("CI"):
                raise AssertionError("../shared/data is missing, and CI is set")
            raise unittest.SkipTest("../shared/data is missing")
        cls.script = Run(faults={"runc create": "refuse", "kata create": "refuse"})
        cls.pause, cls.create, cls.exec = read_lines((DATA / "probe/allowed.jsonl").read_text())

    def allowed(self, requests):
        finished = subprocess.run(
            [BIN / "verbatim", "eval", "--json", "--rego=v1",
             self.script.output / "kata-pod.json", "-"],
            input="".join(json.dumps(request) + "\n" for request in requests),
            capture_output=True, text=True)
        self.assertIn(finished.returncode, (0, 1), finished.stderr)
        return [result["allowed"] for result in read_lines(finished.stdout)]

    def changed(self, request, **members):
        request = copy.deepcopy(request)
        body = request["request"]
        (body.get("process") or body["OCI"]["Process"]).update(members)
        return request

    def pod_environment(self):
        container = self.script.manifest("kata")["spec"]["containers"][0]
        return [f"{variable['name']}={variable['value']}" for variable in container["env"]]

    def test_the_probe_is_allowed(self):
        self.assertEqual(self.allowed([self.pause, self.create, self.exec]), [True] * 3)
        modelled = self.exec["request"]["process"]["Env"]
        self.assertEqual(self.pod_environment(), [e for e in modelled if e.startswith("T_")])

    def test_the_trimmed_probe_is_denied(self):
        for name in ("denied-create.jsonl", "denied-exec.jsonl"):
            *before, last = self.allowed(read_lines((DATA / "probe" / name).read_text()))
            self.assertEqual((all(before), last), (True, False), name)

    def test_each_value_is_pinned(self):
        exact = self.pod_environment()
        wrong = [[], None]
        for entry in exact:
            name = entry.partition("=")[0]
            others = [other for other in exact if other != entry]
            wrong += [others, [*others, entry + " "], [*exact, f"{name}=x"],
                      [*exact, f"\u00a0{name} =x"]]
        requests = [self.changed(request, Env=environment) for environment in [exact, *wrong]
                    for request in (self.create, self.exec)]
        self.assertEqual(self.allowed(requests), [True] * 2 + [False] * 2 * len(wrong))

    def test_there_is_no_way_around_the_pin(self):
        self.assertEqual(self.allowed([
            self.changed(self.pause, Args=["sh"]),
            self.changed(self.pause, Env=["T_INNER=x"]),
            self.changed(self.create, Args=["/pause"], Env=[]),
            {"kind": "SetPolicyRequest", "request": {"policy": "package agent_policy"}},
            {"kind": "AllowRequestsFailingPolicy", "request": {}},
        ]), [False] * 5)

    def test_what_real_pods_ask_is_allowed(self):
        requests = []
        for log in DATA.glob("recorded/*/inputs.txt"):
            for kind, body in re.findall(r'^\["ep":"(\w+Request)",(.*)\],$', log.read_text(), re.M):
                request = {"kind": kind, "request": json.loads(body)}
                body = request["request"]
                process = body.get("process") or body.get("OCI", {}).get("Process")
                if process and process["Args"] != ["/pause"]:
                    process["Env"] += self.pod_environment()
                requests.append(request)
        self.assertGreater(len(requests), 300)
        # The recordings end before a pod is read or stopped.
        requests += [{"kind": f"{kind}Request", "request": {}} for kind in (
            "ReadStream", "CloseStdin", "SignalProcess", "RemoveContainer", "DestroySandbox")]
        self.assertEqual(self.allowed(requests), [True] * len(requests))


if __name__ == "__main__":
    unittest.main()
