"""`pss classify` with an OCI layout, the real crane on a local registry, and a mock model."""

import http.server
import json
import subprocess
import threading
import unittest
import urllib.request

import support
from support import image, pss, records, workload_yaml


def classify(manifest, *more, **options):
    done = pss("classify", "-", "--json", *more, stdin=manifest, code=1, **options)
    return records(done, "workload")[0]


class Images(unittest.TestCase):
    def test_a_layout_gives_the_user_ports_and_volumes_of_the_platform(self):
        layout = ("--oci-layout", support.oci_layout())
        pod = workload_yaml("Pod", "p")
        result = classify(pod, *layout)
        facts = result["images"][image("app")]
        self.assertEqual((facts["user"], facts["ports"], facts["volumes"], result["category"]),
                         ("10001", [8080], ["/data"], "manifest_fix"))
        self.assertEqual(classify(pod, *layout, "--platform=linux/arm64")["category"], "image_fix")
        self.assertEqual(classify(pod.replace(":1", ":2"), *layout)["category"], "unknown")

    def test_only_the_operator_vouches_for_a_uid(self):
        pod = workload_yaml("Pod", "p", image_name="named")
        result = classify(pod, "--run-as-user", image("named") + "=1000")
        self.assertIn({"container": "main", "field": "runAsUser", "value": 1000}, result["patch"])
        pss("classify", "-", "--run-as-user", image("named") + "=0", stdin=pod, code=2)

    def test_a_changed_blob_is_refused(self):
        layout = support.oci_layout()
        for blob in (layout / "blobs/sha256").iterdir():
            blob.write_bytes(blob.read_bytes().replace(b'"User": ""', b'"User": "1"'))
        pod = workload_yaml("Pod", "p", image_name="root")
        done = pss("classify", "-", "--oci-layout", layout, stdin=pod, code=2)
        self.assertIn("does not have that digest", done.stderr)

    def check_pin_images(self, pod, repository):
        path = support.new_folder() / "pod.yaml"
        command = [support.BIN / "verbatim", "pin-images", path, "-o", path, "--json"]
        digest = support.run("crane", "digest", f"{repository}:1").stdout.strip()
        for text, code, result in [
                (pod, 0, pod.replace(f"{repository}:1", f"{repository}@{digest}")),
                (pod.replace("app:1", "app:none"), 3, pod.replace("app:1", "app:none"))]:
            path.write_text("# kept\n" + text)
            support.run(*command, exits=(code,))
            self.assertEqual(path.read_text().replace('"', ""),
                             "# kept\n" + result.replace('"', ""))

    def test_crane_reads_a_registry(self):
        address = f"127.0.0.1:{support.free_port()}"
        registry = subprocess.Popen(
            [support.TOOLS / "crane", "registry", "serve", "--address", address],
            env=support.ENVIRONMENT, stderr=subprocess.DEVNULL)
        self.addCleanup(registry.wait)
        self.addCleanup(registry.kill)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        support.wait_for("the registry", lambda: direct.open(f"http://{address}/v2/").read)
        layout = support.oci_layout()
        index = json.loads((layout / "index.json").read_text())
        del index["manifests"][1:]
        (layout / "index.json").write_text(json.dumps(index))
        support.run("crane", "push", layout, f"{address}/app:1")

        pod = workload_yaml("Pod", "p").replace("registry.invalid", address)
        self.assertEqual(classify(pod, "--crane")["images"][f"{address}/app:1"]["user"], "10001")
        self.check_pin_images(pod, f"{address}/app")
        pulled = support.new_folder() / "pulled"
        support.run("crane", "pull", "--format=oci", "--annotate-ref", f"{address}/app:1", pulled)
        self.assertEqual(classify(pod, "--oci-layout", pulled)["category"], "manifest_fix")
        absent = classify(pod.replace("app:1", "app:2"), "--crane")
        self.assertEqual(absent["category"], "unknown")
        self.assertIn("MANIFEST_UNKNOWN", absent["reason"])


class MockModel(http.server.BaseHTTPRequestHandler):
    """Stands in for an endpoint: it gives a fixed answer, and is no model."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        answer = {"category": "needs_privilege", "confidence": 0.9, "reason": "\x1b", "patch": []}
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(
            json.dumps({"choices": [{"message": {"content": json.dumps(answer)}}]}).encode())

    def log_message(self, *_):
        pass


class Model(unittest.TestCase):
    UNKNOWN = workload_yaml("Pod", "p", container=(
        "securityContext: {allowPrivilegeEscalation: true}\n"
        "      args: [--password=hunter2]\n      env: [{name: KEY, value: hunter2}]\n"
        "      livenessProbe: {httpGet: {httpHeaders: [{name: a, value: hunter2}]}}"),
        spec="volumes: [{name: v, csi: {volumeAttributes: {key: hunter2}}}]",
    ).replace("  name: p\n", "  name: p\n  annotations: {a: hunter2, "
              "io.katacontainers.config.agent.policy: hunter2}\n")

    def setUp(self):
        self.serve("127.0.0.1")

    def serve(self, host):
        self.server = http.server.HTTPServer((host, 0), MockModel)
        self.server.requests, self.server.status = [], 200
        threading.Thread(target=self.server.serve_forever, args=(0.01,)).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)

    def ask(self, manifest):
        return classify(manifest, "--oci-layout", support.oci_layout(), "--model=m",
                        "--model-url=http://{}:{}/v1/".format(*self.server.server_address),
                        env={"VERBATIM_MODEL_KEY": "k"})

    def test_it_sees_only_the_enrichment_record(self):
        result = self.ask(self.UNKNOWN)
        self.assertEqual((result["category"], result["decided_by"]), ("needs_privilege", "model"))
        self.assertNotIn("\x1b", result["reason"])
        [(path, authorization, body)] = self.server.requests
        self.assertEqual((path, authorization), ("/v1/chat/completions", "Bearer k"))
        self.assertNotIn("hunter2", body + json.dumps(result))
        request = json.loads(body)
        self.assertTrue(request["response_format"]["json_schema"]["strict"])
        seen = json.loads(request["messages"][1]["content"])
        self.assertEqual(seen, {key: result[key] for key in seen})
        self.assertIn("images", seen)

    def test_it_is_not_asked_what_rules_or_people_decide(self):
        chown = f"initContainers: [{{name: i, image: '{image('root')}', command: [chown]}}]"
        self.assertEqual(self.ask(workload_yaml("Pod", "p"))["category"], "manifest_fix")
        self.assertTrue(self.ask(workload_yaml("Pod", "p", spec=chown))["needs_person"])
        self.assertEqual(self.server.requests, [])

    def test_a_failure_leaves_the_workload_unknown(self):
        self.server.status = 500
        result = self.ask(self.UNKNOWN)
        self.assertEqual(result["category"], "unknown")
        self.assertIn("HTTP status 500", result["model_note"])

    def test_nothing_goes_to_another_host_without_tls(self):
        self.serve("127.0.0.2")
        self.assertIn("https", self.ask(self.UNKNOWN)["model_note"])
        self.assertEqual(self.server.requests, [])

    def test_verbatim_itself_does_not_load_libcurl(self):
        self.assertNotIn("libcurl", support.run("ldd", support.BIN / "verbatim").stdout)


if __name__ == "__main__":
    support.require_tools("crane")
    unittest.main()
