"""A STAND-IN for the kubelet: one pod with one container, through containerd's CRI."""

import itertools
import uuid
from typing import Any

import grpc  # type: ignore[import]

from harness.project import Failure, require
from harness.protobuf import Json, decode, encode

from .node import SOCKET

PATIENCE_SECONDS = 600
OWN_PID_NAMESPACE = {"pid": 1}

# As in harness/protobuf.py, from Kubernetes's runtime/v1/api.proto.
MESSAGES = {
    "Id": "id timeout",
    "Pull": "image:Id",
    "RunPod": "config:Pod handler",
    "Pod": "metadata:PodName hostname log_directory - - - annotations:Pair linux:PodLinux",
    "PodName": "name uid namespace",
    "PodLinux": "cgroup_parent security:PodSecurity",
    "PodSecurity": "namespaces:Namespaces",
    "Namespaces": "network pid",
    "Pair": "key value",
    "Create": "pod_id config:Container pod:Pod",
    "Container": "metadata:Name image:Id - - - envs:Pair - - - - - - - - linux:Linux",
    "Name": "name attempt",
    "Linux": "- security:Security",
    "Security": "- - namespaces:Namespaces - - - - - - - - - masked_paths readonly_paths",
    "Exec": "id command timeout",
}


class Denied(Failure):
    """containerd answered with an error."""


class Cri:
    def __init__(self) -> None:
        # A denial carries the policy's whole trace.
        options = [("grpc.max_metadata_size", 4 << 20), ("grpc.enable_http_proxy", 0)]
        self._channel = grpc.insecure_channel(f"unix://{SOCKET}", options)

    def call(self, method: str, message: str, **values: object) -> dict[int, Any]:
        service = "ImageService" if method == "PullImage" else "RuntimeService"
        try:
            return decode(self._channel.unary_unary(f"/runtime.v1.{service}/{method}")(
                encode(message, values, MESSAGES), PATIENCE_SECONDS, wait_for_ready=True))
        except grpc.RpcError as error:
            raise Denied(f"{method}: {error.details()!a:.1000}") from None


class Pod:
    def __init__(self, cri: Cri, runtime: str, name: str, annotations: dict[str, str],
                 paths: dict[str, list[str]]) -> None:
        """`paths` has the MaskedPaths and ReadonlyPaths that a kubelet asks for."""
        self._cri = cri
        self._attempts = itertools.count()
        self._security = {"namespaces": OWN_PID_NAMESPACE, "masked_paths": paths["MaskedPaths"],
                          "readonly_paths": paths["ReadonlyPaths"]}
        uid = str(uuid.uuid4())
        self._config: Json = {
            "metadata": {"name": name, "uid": uid, "namespace": "default"},
            "hostname": name,
            "log_directory": f"/var/log/pods/default_{name}_{uid}",
            "annotations": _pairs(annotations),
            "linux": {"cgroup_parent": "/pods", "security": {"namespaces": OWN_PID_NAMESPACE}}}
        self._id = cri.call("RunPodSandbox", "RunPod", config=self._config, handler=runtime)[1]

    def start(self, name: str, image: str, environment: dict[str, str]) -> bytes:
        config = {"metadata": {"name": name, "attempt": next(self._attempts)},
                  "image": {"id": image}, "envs": _pairs(environment),
                  "linux": {"security": self._security}}
        container: bytes = self._cri.call(
            "CreateContainer", "Create", pod_id=self._id, config=config, pod=self._config)[1]
        self._cri.call("StartContainer", "Id", id=container)
        return container

    def exec(self, container: bytes, command: list[str]) -> bytes:
        answer = self._cri.call("ExecSync", "Exec", id=container, command=command)
        require(not answer.get(3), f"{command} failed: {answer!a:.300}")
        output: bytes = answer.get(1, b"")
        return output

    def stop(self, container: bytes) -> None:
        self._cri.call("StopContainer", "Id", id=container, timeout=0)

    def remove(self) -> None:
        self._cri.call("StopPodSandbox", "Id", id=self._id)
        self._cri.call("RemovePodSandbox", "Id", id=self._id)


def _pairs(values: dict[str, str]) -> list[Json]:
    return [{"key": key, "value": value} for key, value in values.items()]
