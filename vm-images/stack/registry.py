"""A read-only image registry on loopback, with three images made of BusyBox."""

import gzip
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness.image import add_busybox
from harness.tree import Tree

ADDRESS = ("127.0.0.1", 5000)
HOST = "{}:{}".format(*ADDRESS)
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def _digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


class Registry:
    def __init__(self) -> None:
        blobs = self._blobs = dict[str, bytes]()
        tree = Tree()
        add_busybox(tree)
        tree.file("/etc/group", "root:x:0:\n")
        tree.file("/pause", "#!/bin/sh\nexec sleep 86400\n", 0o755)
        self.pause = self._add("pause", tree, {"User": "65535:65535", "Entrypoint": ["/pause"]})
        self.probe = self._add("probe", tree, {"Cmd": ["sleep", "86400"]})
        tree.file("/other", "")
        self.other = self._add("other", tree, {"Cmd": ["sleep", "86400"]})

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                body = b"{}" if self.path == "/v2/" else blobs.get(self.path.rpartition("/")[2])
                if body is None:
                    return self.send_error(404)
                self.send_response(200)
                self.send_header("Content-Type", MANIFEST)
                self.send_header("Content-Length", str(len(body)))
                self.send_header("Docker-Content-Digest", _digest(body))
                self.end_headers()
                self.wfile.write(body if self.command == "GET" else b"")

            do_HEAD = do_GET

            def log_message(self, format: str, *arguments: object) -> None:
                pass

        threading.Thread(target=ThreadingHTTPServer(ADDRESS, Handler).serve_forever,
                         daemon=True).start()

    def _store(self, media_type: str, content: bytes) -> dict[str, object]:
        self._blobs[_digest(content)] = content
        return {"mediaType": media_type, "digest": _digest(content), "size": len(content)}

    def _add(self, name: str, tree: Tree, settings: dict[str, object]) -> str:
        layer = tree.tar()
        config = {"architecture": "amd64", "os": "linux",
                  "config": settings | {"Env": [PATH], "WorkingDir": "/"},
                  "rootfs": {"type": "layers", "diff_ids": [_digest(layer)]}}
        manifest = self._store(MANIFEST, json.dumps({
            "schemaVersion": 2, "mediaType": MANIFEST,
            "config": self._store("application/vnd.oci.image.config.v1+json",
                                  json.dumps(config).encode()),
            "layers": [self._store("application/vnd.oci.image.layer.v1.tar+gzip",
                                   gzip.compress(layer, 1, mtime=0))]}).encode())
        return f"{HOST}/{name}@{manifest['digest']}"
