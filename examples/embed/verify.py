"""Is this evidence genuine, fresh, and bound to that policy?

Usage: python3 verify.py EVIDENCE NONCE SRC OPTIONS-AS-JSON COLLATERAL...
"""

import ctypes
import json
import sys
from pathlib import Path


class Bytes(ctypes.Structure):
    _fields_ = [("data", ctypes.c_char_p), ("size", ctypes.c_size_t)]


def read(path: str) -> Bytes:
    data = Path(path).read_bytes()
    return Bytes(data, len(data))


def main(evidence: str, nonce: str, source: str, options: str, *collateral: str) -> int:
    library = ctypes.CDLL("libverbatim.so.0")
    files = (Bytes * len(collateral))(*map(read, collateral))
    verifier, text = ctypes.c_void_p(), ctypes.c_char_p()

    # A service makes the verifier once, and shares it among its threads.
    status: int = library.verbatim_verifier_new(
        files, ctypes.c_size_t(len(files)), read(source), options.encode(),
        ctypes.byref(verifier), ctypes.byref(text))
    if status == 0:
        status = library.verbatim_verify(
            verifier, read(evidence), nonce.encode(), ctypes.byref(text))

    result = json.loads(text.value or b"{}")
    library.verbatim_free(text)
    library.verbatim_verifier_free(verifier)
    print(result.get("verdict") or result.get("message"))
    for check in result.get("checks", []):
        if check["result"] != "pass":
            print(f"{check['id']}: {check['result']} ({check['reason']})")
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 4 else __doc__)
