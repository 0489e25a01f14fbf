"""A real etcd and kube-apiserver on loopback. No node exists, so no container ever runs."""

import contextlib
import http.client
import json
import secrets
import ssl
import subprocess
import time

import support
from support import run, wait_for

TOOLS = ("etcd", "helm", "kube-apiserver", "kube-controller-manager", "kubectl")
ACCOUNT = "system:serviceaccount:verbatim-pss:verbatim-pss"

ADMISSION = {
    "apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration",
    "plugins": [{"name": "PodSecurity", "configuration": {
        "apiVersion": "pod-security.admission.config.k8s.io/v1", "kind": "PodSecurityConfiguration",
        "exemptions": {"namespaces": ["exempt"], "runtimeClasses": ["exempt"]}}}],
}
AUDIT = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
         "rules": [{"level": "None", "users": ["system:apiserver"]}, {"level": "Metadata"}]}


class Cluster(contextlib.ExitStack):
    def start(self):
        self.folder = support.new_folder()
        self.audit_log = self.folder / "audit.log"
        self.port = support.free_port()
        self.token = secrets.token_hex()
        self.certificate, key = self.folder / "server.crt", self.folder / "server.key"
        run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
            "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
            "-keyout", key, "-out", self.certificate)
        self.last_request = time.monotonic()
        self.connection = http.client.HTTPSConnection(
            "127.0.0.1", self.port, timeout=120,
            context=ssl.create_default_context(cafile=self.certificate))
        self.callback(self.connection.close)
        self.enter_context(self.server("kube-apiserver", {
            "etcd-servers": self.start_etcd(), "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1", "secure-port": self.port,
            "endpoint-reconciler-type": "none", "tls-cert-file": self.certificate,
            "tls-private-key-file": key, "cert-dir": self.folder, "anonymous-auth": "false",
            "token-auth-file": self.write("tokens", f"{self.token},admin,1,system:masters\n"),
            "authorization-mode": "RBAC", "profiling": "false", "allow-privileged": "true",
            "service-account-issuer": "test", "service-account-key-file": self.certificate,
            "service-account-signing-key-file": key, "service-cluster-ip-range": "10.0.0.0/24",
            "disable-admission-plugins": "ServiceAccount", "audit-log-path": self.audit_log,
            "admission-control-config-file": self.write("admission", json.dumps(ADMISSION)),
            "audit-policy-file": self.write("audit-policy", json.dumps(AUDIT))}))
        wait_for("the API server", lambda: self.request("GET", "/readyz")[0] == 200)
        self.admin = self.kubeconfig("admin", self.token)
        self.kubectl("apply", "-f", support.SOURCE / "examples/pss-access.yaml")
        self.tool_token = self.account_token("verbatim-pss")
        self.tool = self.kubeconfig("tool", self.tool_token)

    def start_etcd(self):
        client, peer = (f"http://127.0.0.1:{support.free_port()}" for _ in range(2))
        self.enter_context(self.server("etcd", {
            "name": "test", "data-dir": self.folder / "etcd", "listen-client-urls": client,
            "advertise-client-urls": client, "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer, "initial-cluster": f"test={peer}"}))
        return client

    def controllers(self):
        return self.server("kube-controller-manager", {
            "kubeconfig": self.admin, "bind-address": "127.0.0.1", "secure-port": 0,
            "leader-elect": "false", "kube-api-qps": 500, "kube-api-burst": 500,
            "controllers": "deployment,replicaset,job,cronjob,statefulset,daemonset"})

    @contextlib.contextmanager
    def server(self, name, flags):
        words = [support.TOOLS / name, *(f"--{flag}={value}" for flag, value in flags.items())]
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(words, stdout=log, stderr=log, env=support.ENVIRONMENT)
        try:
            yield
        finally:
            if process.poll() is not None:
                print(name, "ended early:", (self.folder / f"{name}.log").read_text()[-3000:])
            process.kill()
            process.wait()

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def kubeconfig(self, name, token):
        server = {"server": f"https://127.0.0.1:{self.port}",
                  "certificate-authority": str(self.certificate)}
        return self.write(f"{name}.kubeconfig", json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}))

    def account_token(self, name):
        path = f"/api/v1/namespaces/verbatim-pss/serviceaccounts/{name}/token"
        return self.call("POST", path, {"spec": {}})["status"]["token"]

    def kubectl(self, *words, **options):
        return run("kubectl", f"--kubeconfig={self.admin}", *words, **options).stdout

    def request(self, method, path, body=None, token=None):
        kind = "merge-patch+json" if method == "PATCH" else "json"
        # The server drops a connection that has been idle, as it is while a slow test runs.
        if time.monotonic() - self.last_request > 30:
            self.connection.close()
        self.last_request = time.monotonic()
        try:
            self.connection.request(method, path, body and json.dumps(body), {
                "Authorization": f"Bearer {token or self.token}",
                "Content-Type": f"application/{kind}"})
            response = self.connection.getresponse()
            return response.status, response.read().decode()
        except OSError:
            self.connection.close()
            raise

    def call(self, method, path, body=None):
        status, text = self.request(method, path, body)
        if status >= 300:
            raise AssertionError(f"{method} {path}: {text}")
        return json.loads(text)

    def add_namespace(self, name, **labels):
        labels = {f"pod-security.kubernetes.io/{key.replace('_', '-')}": value
                  for key, value in labels.items()}
        self.call("POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})

    def pods(self):
        return self.call("GET", "/api/v1/pods")["items"]

    def events(self):
        # The server may be in the middle of the last line.
        return [json.loads(line) for line in self.audit_log.read_text().split("\n")[:-1]]
