"""As much of protobuf, and of the agent's messages, as the tests need."""

from typing import Any

Json = dict[str, Any]

# Each message's fields in order from 1, named as in OCI's JSON. "name:Type" holds a message.
MESSAGES = {
    "Call": "service method payload",
    "CreateSandbox": "hostname - - - sandbox_id",
    "CreateContainer": "container_id exec_id - - - spec:Spec",
    "ExecProcess": "container_id exec_id - process:Process",
    "Target": "container_id exec_id number",
    "Spec": "ociVersion process:Process root:Root hostname mounts:Mount hooks:Hooks - linux:Linux",
    "Process": "terminal - user:User args env cwd capabilities:Capabilities rlimits:Rlimit "
               "noNewPrivileges - oomScoreAdj",
    "User": "uid gid additionalGids",
    "Capabilities": "bounding effective inheritable permitted ambient",
    "Rlimit": "type hard soft",
    "Root": "path readonly",
    "Mount": "destination source type options",
    "Hooks": "prestart:Hook poststart:Hook poststop:Hook - createContainer:Hook "
             "startContainer:Hook",
    "Hook": "path args env",
    "Linux": "uidMappings:Mapping gidMappings:Mapping - resources:Resources cgroupsPath "
             "namespaces:Namespace - seccomp:Seccomp",
    "Mapping": "hostID containerID size",
    "Resources": "- memory:Memory",
    "Memory": "limit",
    "Namespace": "type",
    "Seccomp": "defaultAction architectures - syscalls:Syscall",
    "Syscall": "names action errnoRet",
}


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def encode(message: str, values: Json, messages: dict[str, str] = MESSAGES) -> bytes:
    fields = [field.partition(":") for field in messages[message].split()]
    numbered = {name: (number, inner) for number, (name, _, inner) in enumerate(fields, 1)}
    encoded = b""
    for name, value in values.items():
        number, inner = numbered[name]
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, int):
                encoded += _varint(number << 3) + _varint(item)
                continue
            plain = item.encode() if isinstance(item, str) else item
            data = encode(inner, item, messages) if inner else plain
            encoded += _varint(number << 3 | 2) + _varint(len(data)) + data
    return encoded


def decode(data: bytes) -> dict[int, Any]:
    """Numbers and bytes by field number."""
    at = 0

    def varint() -> int:
        nonlocal at
        byte = data[at]
        at += 1
        return byte if byte < 128 else byte & 127 | varint() << 7

    fields: dict[int, Any] = {}
    while at < len(data):
        tag, value = varint(), varint()
        fields[tag >> 3] = value
        if tag & 7 == 2:
            fields[tag >> 3] = data[at:at + value]
            at += value
    return fields
