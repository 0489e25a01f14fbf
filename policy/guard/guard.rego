# A request passes only if these rules and the ones above both allow it. These are asked first, and
# use nothing from above: their facts are in strict_pod, and their state is in data.strict.
#
# Each check is a rule that holds or not, so whatever is missing or malformed fails it.

default strict_state := {"containers": {}, "used": {}, "disks": {}, "stage": 0}

strict_state := data.strict

# The guard has no objection to an empty fault, and gives any other as the agent's error.
strict_passes(fault) if {
    fault == ""
}

strict_passes(fault) if {
    fault != ""
    print("verbatim guard:", fault)
    false
}

# What the rules above answered, with `change` merged into the guard's state.
strict_answer(answer, change) := true if {
    answer == true
    count(change) == 0
} else := {"allowed": true, "ops": array.concat(strict_their_ops(answer), [saving])} if {
    saving := {"op": "add", "path": "/strict", "value": object.union(strict_state, change)}
}

# They may change their own state, and no other.
strict_their_ops(answer) := [] if {
    answer == true
} else := [] if {
    answer.allowed == true
    object.get(answer, "ops", null) == null
} else := answer.ops if {
    answer.allowed == true
    every op in answer.ops {
        strict_is_their_state(op.path)
        strict_is_their_state(object.get(op, "from", op.path))
    }
}

strict_is_their_state(path) if {
    startswith(path, "/")
    not startswith(path, "/strict")
    not startswith(path, "/agent_policy")
}

# ---- Shapes

# A field that is not in `known` must be empty.
strict_closed(fields, known) if {
    rest := object.remove(fields, known)
    every value in rest {
        value in [null, false, 0, "", [], {}]
    }
}

strict_closed(fields, known) if {
    fields == null
}

strict_is_id(id) if {
    regex.match(`^[0-9a-f]{64}$`, id)
}

strict_set(items) := {item | some item in items}

# Those of `texts` that match, for the price of compiling one pattern. It matches no line break.
strict_matching(pattern, texts) := found if {
    whole_line := concat("", ["(?m)^(?:", pattern, ")$"])
    found := strict_set(regex.find_n(whole_line, concat("\n", texts), -1)) & strict_set(texts)
}

# The host's text is only ever compared, and is never part of a pattern.
strict_fits(wanted, text) if {
    wanted == text
}

strict_fits(wanted, text) if {
    regex.match(wanted.matches, text)
}

# Each part is a name in strict_values, and the text to use without one.
strict_fits(wanted, text) if {
    parts := wanted.parts
    text == concat("", [object.get(strict_values, part[0], part[1]) | some part in parts])
}

# A path with marks in place of the container's and the pod's ids.
strict_marked(path) := marked if {
    indexof(path, "<") == -1
    marked := replace(replace(path, input.container_id, "<id>"), strict_pod_id, "<pod>")
}

# ---- CreateSandboxRequest

strict_sandbox_fault := "fields: the request has hooks, kernel modules or an unknown field" if {
    not strict_closed(input, ["hostname", "dns", "storages", "sandbox_pidns", "sandbox_id"])
} else := "order: the sandbox exists already" if {
    not strict_sandbox_is_new
} else := "sandbox: its id, host name or sharing of processes is not as listed" if {
    not strict_sandbox_has_shape
} else := "storage: the sandbox's storages are not the listed ones" if {
    not strict_sandbox_has_storages
} else := ""

strict_sandbox_is_new if {
    not strict_state.pod_id
}

strict_sandbox_has_shape if {
    strict_is_id(input.sandbox_id)
    strict_is_host_name(input.hostname)
    input.sandbox_pidns in [false, strict_pod.shares_pids]
}

strict_is_host_name(name) if {
    regex.match(`^([A-Za-z0-9][A-Za-z0-9._-]*)?$`, name)
}

strict_sandbox_has_storages if {
    sent := [object.union({"shared": false}, storage) | some storage in input.storages]
    count(strict_set(sent)) == count(input.storages)
    every storage in sent {
        storage in array.concat(strict_pod.storages, strict_pod.optional_storages)
    }
    every storage in strict_pod.storages {
        storage in sent
    }
}

# ---- CreateContainerRequest

strict_create_fault := "container: no listed container has this name" if {
    not strict_listed
} else := "fields: the request has hooks, labels, streams or an unknown field" if {
    not strict_create_is_closed
} else := "id: the container's id is malformed, or has been used before" if {
    not strict_has_new_id
} else := "pod: the pod's name, namespace or id is not the listed or the first one" if {
    not strict_is_in_pod
} else := "order: the container is running already, or it is not its turn" if {
    not strict_has_turn
} else := "annotation: one is not listed, or has another value" if {
    not strict_has_annotations
} else := "image: the root would not be the listed image" if {
    not strict_has_image
} else := "storage: the storages are not the listed ones" if {
    not strict_has_storages
} else := concat(" ", ["mount:", min(strict_wrong_mounts), "is missing or differs"]) if {
    count(strict_wrong_mounts) > 0
} else := "mount: one is not listed, comes twice, or shares a disk with another" if {
    not strict_has_only_listed_mounts
} else := "device: the devices are not the listed ones" if {
    not strict_has_devices
} else := concat(" ", ["variable:", min(strict_wrong_variables), "is missing or differs"]) if {
    count(strict_wrong_variables) > 0
} else := "variable: one is not listed, or comes again without a reason" if {
    not strict_has_only_listed_variables
} else := "arguments: they are not the listed ones" if {
    not strict_has_arguments
} else := "user: the user or its groups are not the listed ones" if {
    not strict_has_user
} else := "capabilities: they are not the listed ones" if {
    not strict_has_capabilities(input.OCI.Process.Capabilities, strict_listed)
} else := "process: the folder, terminal or no-new-privileges is not as listed" if {
    not strict_has_process
} else := "isolation: a namespace, masked path, sysctl or cgroup is not as listed" if {
    not strict_has_isolation
} else := ""

strict_annotations := input.OCI.Annotations

# The pause container has no name.
strict_name := object.get(strict_annotations, "io.kubernetes.cri.container-name", "")

strict_listed := strict_pod.containers[strict_name]

strict_pod_id := strict_annotations["io.kubernetes.cri.sandbox-id"]

strict_identity := {
    "pod_id": strict_pod_id,
    "pod_name": strict_annotations["io.kubernetes.cri.sandbox-name"],
    "namespace": strict_annotations["io.kubernetes.cri.sandbox-namespace"],
}

strict_after_create := object.union(strict_identity, {
    "stage": max([strict_state.stage, strict_listed.stage]),
    "used": {input.container_id: true},
    "disks": strict_disks,
    "containers": {strict_name: {
        "id": input.container_id,
        "status": "created",
        "environment": input.OCI.Process.Env,
        "user": input.OCI.Process.User,
    }},
})

strict_process_fields := [
    "Terminal", "ConsoleSize", "User", "Args", "Env", "Cwd", "Capabilities", "Rlimits",
    "NoNewPrivileges", "ApparmorProfile", "OOMScoreAdj",
]

strict_create_is_closed if {
    strict_closed(input, ["container_id", "exec_id", "devices", "storages", "OCI", "sandbox_pidns"])
    oci := input.OCI
    strict_closed(oci, ["Version", "Process", "Root", "Hostname", "Mounts", "Annotations", "Linux"])
    strict_closed(oci.Process, strict_process_fields)
    strict_closed(oci.Process.User, ["UID", "GID", "AdditionalGids"])
    strict_closed(oci.Root, ["Path", "Readonly"])
    strict_closed(oci.Linux, [
        "Sysctl", "Resources", "CgroupsPath", "Namespaces", "Devices", "MaskedPaths",
        "ReadonlyPaths",
    ])
    strict_are_resources(oci.Linux.Resources)
}

strict_are_resources(resources) if {
    strict_closed(resources, ["Memory", "CPU", "HugepageLimits"])
}

# The agent keeps a root that it has pulled for an id, even if that create then failed.
strict_has_new_id if {
    strict_is_id(input.container_id)
    input.exec_id in ["", input.container_id]
    not strict_state.used[input.container_id]
}

strict_is_in_pod if {
    is_pause := strict_name == ""
    has_pod_id := input.container_id == strict_pod_id
    is_pause == has_pod_id
    every key, value in strict_identity {
        object.get(strict_state, key, value) == value
        regex.match(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`, value)
        count(value) <= 253
    }
    strict_fits(strict_listed.pod_name, strict_identity.pod_name)
    strict_listed.namespace in ["", strict_identity.namespace]
    strict_is_host_name(input.OCI.Hostname)
}

# A runtime removes no container whose create failed. So a new create may take the place of one
# that has not started, which then never can.
strict_has_turn if {
    object.get(strict_state.containers, [strict_name, "status"], "") != "running"
    strict_state.stage <= strict_listed.last_stage
    every name, needed in strict_listed.after {
        earlier := strict_state.containers[name]
        every key, value in needed {
            earlier[key] == value
        }
    }
}

strict_has_annotations if {
    every key, value in strict_listed.annotations {
        strict_annotations[key] == value
    }
    others := object.remove(strict_annotations, strict_listed.annotations)
    every key, value in others {
        strict_may_annotate(key, value)
    }
}

# The agent reads none of these but the container's type, which is pinned above.
strict_may_annotate(key, value) if {
    startswith(key, "io.kubernetes.cri.")
} else if {
    key in ["io.katacontainers.pkg.oci.bundle_path", "nerdctl/network-namespace"]
} else if {
    key in object.keys(strict_listed.optional_annotations)
    strict_listed.optional_annotations[key] == value
} else if {
    regex.match(`^(cdi\.k8s\.io/|io\.kubernetes\.container\.terminationMessagePolicy$)`, key)
    some patterns in strict_listed.annotation_patterns
    regex.match(patterns[0], key)
    regex.match(patterns[1], value)
}

# ---- The root, storages, mounts and devices

strict_pulls := [storage | some storage in input.storages; storage.driver == "image_guest_pull"]

strict_has_image if {
    strict_marked(input.OCI.Root.Path) == strict_listed.root
    input.OCI.Root.Readonly == strict_listed.read_only
    strict_has_pull
}

strict_has_pull if {
    strict_listed.pull == null
    count(strict_pulls) == 0
}

strict_has_pull if {
    strict_listed.pull != null
    count(strict_pulls) == 1
    pull := strict_pulls[0]
    strict_closed(pull, ["driver", "driver_options", "source", "fstype", "mount_point"])
    strict_fits(strict_listed.pull, pull.source)
    strict_names_pull(pull.source)
    pull.fstype == "overlay"
    pull.mount_point == input.OCI.Root.Path

    # If these call it the sandbox, the agent unpacks the pause image in its place.
    count(pull.driver_options) == 1
    startswith(pull.driver_options[0], "image_guest_pull=")
    options := json.unmarshal(trim_prefix(pull.driver_options[0], "image_guest_pull="))
    strict_closed(options, ["metadata"])
    type_key := "io.kubernetes.cri.container-type"
    options.metadata[type_key] == strict_annotations[type_key]
    object.get(options.metadata, "io.kubernetes.cri-o.ContainerType", "") == ""
}

strict_names_pull(source) if {
    strict_name == ""
}

strict_names_pull(source) if {
    object.get(strict_annotations, "io.kubernetes.cri.image-name", source) == source
}

strict_storages := [storage | some storage in input.storages; storage.driver != "image_guest_pull"]

# For each kind of listed storage, the places of the request's storages that are of it.
strict_storage_places := [places |
    some wanted in strict_listed.storages
    places := {place | some place, storage in strict_storages; strict_is_storage(wanted, storage)}
]

strict_is_storage(wanted, storage) if {
    storage.driver in wanted.drivers
    rest := object.remove(storage, ["driver", "source", "mount_point"])
    object.union({"shared": false}, rest) == wanted.fields
    strict_fits(wanted.source, strict_marked(storage.source))
    strict_fits(wanted.mount_point, strict_marked(storage.mount_point))
}

# The agent mounts nothing where it has mounted before, so a plain disk could pass for a sealed one.
strict_disks := {storage.mount_point: [storage.fstype, storage.driver_options] |
    some storage in strict_storages
    startswith(storage.mount_point, "/run/kata-containers/sandbox/storage/")
}

strict_has_storages if {
    count(strict_storages) + count(strict_pulls) == count(input.storages)
    every kind, wanted in strict_listed.storages {
        count(strict_storage_places[kind]) == wanted.count
    }
    count({place | some places in strict_storage_places; some place in places}) == count(strict_storages)
    count({storage.mount_point | some storage in strict_storages}) == strict_listed.mount_points
    every mount_point, kind in strict_disks {
        object.get(strict_state.disks, mount_point, kind) == kind
    }
}

strict_mount_places := object.union_n([{mount.destination: place} |
    some place, mount in input.OCI.Mounts
])

strict_wrong_mounts := {destination |
    some destination, wanted in strict_listed.mounts
    not strict_has_mount(destination, wanted)
}

strict_has_mount(destination, wanted) if {
    wanted.optional
    not destination in object.keys(strict_mount_places)
}

strict_has_mount(destination, wanted) if {
    place := strict_mount_places[destination]
    mount := input.OCI.Mounts[place]
    strict_closed(mount, ["destination", "source", "type_", "options"])
    mount.type_ == wanted.type
    strict_set(mount.options) - strict_set(wanted.may_have) == strict_set(wanted.options)
    strict_is_mount_source(wanted.source, mount.source)

    # Mounted later, a folder above it would hide it.
    every above in wanted.below {
        object.get(strict_mount_places, above, -1) < place
    }
}

strict_is_mount_source(wanted, source) if {
    strict_fits(wanted, strict_marked(source))
}

strict_is_mount_source(wanted, source) if {
    some place in strict_storage_places[wanted.storage]
    strict_storages[place].mount_point == source
}

strict_has_only_listed_mounts if {
    count(strict_mount_places) == count(input.OCI.Mounts)
    count(object.remove(strict_mount_places, strict_listed.mounts)) == 0
    disks := {mount.source | some mount in input.OCI.Mounts; strict_disks[mount.source]}
    count(disks) == count(strict_disks)
}

strict_has_devices if {
    places := [found |
        some wanted in strict_listed.devices
        found := {place | some place, device in input.devices; strict_is_device(wanted, device)}
    ]
    every kind, wanted in strict_listed.devices {
        count(places[kind]) in wanted.counts
    }
    count({place | some found in places; some place in found}) == count(input.devices)
    paths := {device.container_path | some device in input.devices}
    count(paths) == count(input.devices)

    # The agent corrects a node's numbers only if a device comes with it.
    nodes := [node.Path | some node in input.OCI.Linux.Devices]
    sort(nodes) == strict_listed.device_nodes
    every node in input.OCI.Linux.Devices {
        node.Path in paths
        node.Type == "b"
    }
}

strict_is_device(wanted, device) if {
    strict_closed(device, ["id", "type_", "vm_path", "container_path", "options"])
    strict_fits(wanted.path, device.container_path)
    device.type_ in wanted.types
    regex.match(`^(vfio)?[0-9a-f:./]*$`, device.id)
    regex.match(wanted.vm_path, device.vm_path)
    every option in device.options {
        regex.match(`^[0-9A-Fa-f:.]+=[0-9A-Fa-f/]+$`, option)
    }
}

# ---- The process

strict_entries := input.OCI.Process.Env

strict_name_of(entry) := name if {
    parts := split(entry, "=")
    name := parts[0]
}

# Of a name that comes twice, the agent keeps the last value.
strict_last := object.union_n([{strict_name_of(entry): place} | some place, entry in strict_entries])

strict_values := object.union(
    {name: trim_prefix(strict_entries[place], concat("", [name, "="])) |
        some name, place in strict_last
    },
    {"$(sandbox-name)": strict_identity.pod_name, "$(sandbox-namespace)": strict_identity.namespace},
)

strict_services := strict_matching(strict_pod.services, strict_entries)

strict_wrong_variables := {name |
    some name, wanted in strict_listed.variables
    not strict_has_variable(name, wanted)
} | strict_sealed_by_host

# The agent unseals these after the policy has seen them, so the host could pick any secret.
strict_sealed_by_host := {name |
    some name in object.keys(strict_last)
    startswith(strict_values[name], "sealed.")
    not strict_values[name] in object.get(strict_listed.variables, [name, "values"], [])
}

strict_has_variable(name, wanted) if {
    some value in wanted.values
    strict_fits(value, strict_values[name])
} else if {
    wanted.optional
    not name in object.keys(strict_last)
} else if {
    wanted.or_service
    strict_entries[strict_last[name]] in strict_services
}

strict_has_only_listed_variables if {
    is_array(strict_entries)
    every place, entry in strict_entries {
        name := strict_name_of(entry)
        name != entry
        strict_may_set(name, place, entry)
        strict_arrives_whole(name, entry)
    }
}

strict_may_set(name, place, entry) if {
    place != strict_last[name]
    entry in strict_listed.variables[name].earlier
} else if {
    place == strict_last[name]
    strict_listed.variables[name]
} else if {
    place == strict_last[name]
    strict_may_add(name, entry)

    # The stock agent trims names, and would make this one a listed one.
    name == trim_space(name)
    not name in strict_listed.padded_names
}

strict_may_add(name, entry) if {
    entry in strict_services
} else if {
    name != ""
    indexof(entry, "\u0000") == -1
    some pattern in strict_pod.variables
    regex.match(pattern, entry)
}

strict_arrives_whole(name, entry) if {
    not strict_pod.refuses_trimmed
} else if {
    name == trim_space(name)
    strict_values[name] == trim_space(strict_values[name])
}

strict_has_arguments if {
    sent := input.OCI.Process.Args
    count(sent) == count(strict_listed.arguments)
    every place, wanted in strict_listed.arguments {
        strict_fits(wanted, sent[place])
    }
}

strict_has_user if {
    user := input.OCI.Process.User
    user.UID == strict_listed.user
    strict_has_groups(user)
}

strict_has_groups(user) if {
    user.GID == strict_listed.group
    groups := strict_set(user.AdditionalGids) | {user.GID}
    groups == strict_set(strict_listed.groups)
} else if {
    strict_pod.any_groups
}

strict_has_capabilities(sent, listed) if {
    strict_closed(sent, listed.capabilities)
    every kind, wanted in listed.capabilities {
        names := sent[kind]
        {trim_prefix(name, "CAP_") | some name in names} == strict_set(wanted)
    }
}

strict_has_process if {
    process := input.OCI.Process
    process.Cwd == strict_listed.folder
    process.Terminal == strict_listed.terminal
    process.NoNewPrivileges == strict_listed.no_new_privileges
}

strict_has_isolation if {
    linux := input.OCI.Linux
    input.sandbox_pidns == strict_listed.shares_pids
    strict_has_namespaces(linux.Namespaces)
    every name, value in linux.Sysctl {
        strict_listed.sysctls[name] == value
    }
    regex.match(`^[A-Za-z0-9_:/-]+(\.[a-z]+[A-Za-z0-9_:/-]*)*<id>$`, strict_marked(linux.CgroupsPath))

    # A node may hide more of /proc and /sys, but nothing of the image.
    masked := strict_set(linux.MaskedPaths)
    both := masked | strict_set(linux.ReadonlyPaths)
    count(strict_set(strict_listed.masked_paths) - masked) == 0
    count(strict_set(strict_listed.read_only_paths) - both) == 0
    more := (both - strict_set(strict_listed.masked_paths)) - strict_set(strict_listed.read_only_paths)
    more == strict_matching(`/proc/[a-z_-]+|/sys/[a-z0-9_/]+`, more)
}

strict_has_namespaces(sent) if {
    kinds := {replace(namespace.Type, "mount", "mnt") | some namespace in sent}
    count(kinds) == count(sent)
    kinds - {"network", "cgroup"} == strict_set(strict_listed.namespaces)
    every namespace in sent {
        strict_is_new_namespace(namespace)
    }
}

strict_is_new_namespace(namespace) if {
    strict_closed(namespace, ["Type"])
} else if {
    namespace.Type == "network"
    regex.match(`^/var/run/netns/[0-9a-z-]+$`, namespace.Path)
}

# ---- StartContainerRequest, RemoveContainerRequest and ExecProcessRequest

strict_target_name := name if {
    some name, container in strict_state.containers
    container.id == input.container_id
}

strict_target := strict_state.containers[strict_target_name]

strict_start_fault := "" if {
    strict_closed(input, ["container_id"])
    strict_target.status == "created"
} else := "order: the container is not one that was created and waits to start"

strict_after_start := {"containers": {strict_target_name: {"status": "running", "has_run": true}}}

# With a timeout, the agent could give up and leave the container running.
strict_remove_fault := "" if {
    strict_closed(input, ["container_id"])
    strict_is_id(input.container_id)
} else := "id: the container's id is malformed, or the removal has a timeout"

strict_after_remove := {"containers": {strict_target_name: {"status": "ended"}}} if {
    strict_target.status == "running"
} else := {"containers": {strict_target_name: {"status": "removed"}}} if {
    strict_target.status == "created"
} else := {}

strict_exec_fault := "order: the exec's container is not running" if {
    not strict_target_runs
} else := "fields: the request has labels, streams or an unknown field" if {
    not strict_exec_is_closed
} else := "command: it is not listed for this container" if {
    not strict_is_command
} else := "exec: its user, folder, privileges or environment are not its container's" if {
    not strict_is_like_container
} else := ""

strict_target_runs if {
    strict_target_name != ""
    strict_target.status == "running"
}

strict_exec_is_closed if {
    strict_closed(input, ["container_id", "exec_id", "process"])
    strict_closed(input.process, strict_process_fields)
    regex.match(`^[0-9A-Za-z-]+$`, input.exec_id)
    input.exec_id != input.container_id
}

strict_target_listed := strict_pod.containers[strict_target_name]

# Probes and hooks get no terminal of the host's choosing.
strict_is_command if {
    input.process.Terminal in [false, strict_target_listed.terminal]
    strict_is_among(strict_target_listed.commands)
} else if {
    strict_is_among(strict_pod.commands)
}

strict_is_among(commands) if {
    input.process.Args in commands
} else if {
    some wanted in commands
    strict_fits(wanted, concat(" ", input.process.Args))
}

strict_is_like_container if {
    process := input.process
    process.User == strict_target.user
    process.Cwd == strict_target_listed.folder
    process.NoNewPrivileges == strict_target_listed.no_new_privileges
    strict_keeps_capabilities(process.Capabilities)
    strict_keeps_environment(process.Env)
}

strict_keeps_capabilities(sent) if {
    sent == null
} else if {
    strict_has_capabilities(sent, strict_target_listed)
}

strict_keeps_environment(sent) if {
    sent == strict_target.environment
} else if {
    input.process.Terminal
    is_array(sent)
    "TERM=xterm" in sent
    others := [entry | some entry in sent; entry != "TERM=xterm"]
    others == [entry | some entry in strict_target.environment; not startswith(entry, "TERM=")]
}

# ---- CopyFileRequest

strict_copy_fault := "fields: the request has an unknown field" if {
    not strict_closed(input, [
        "path", "file_type", "file_size", "file_mode", "dir_mode", "uid", "gid", "offset",
        "symlink_target", "symlink_src", "data",
    ])
} else := "copy: the path is not in one of the pod's volumes" if {
    not strict_place_in_volume
} else := "copy: it is a special or setuid file, or a link that could lead out of its volume" if {
    not strict_is_plain_file
} else := ""

# What follows the volume's own path, such as "" or "/..data/key".
strict_place_in_volume := place if {
    not regex.match(`/\.?\.?(/|$)|[<\x00]`, input.path)
    marked := concat("<id>", regex.split(`[0-9a-f]{64}`, input.path))
    found := regex.find_all_string_submatch_n(`(?s)^([^<]+<id>-)[a-z0-9]{16}(-[^/]+)(.*)$`, marked, 1)
    concat("<random>", [found[0][1], found[0][2]]) in strict_pod.volumes
    place := found[0][3]
}

# The kind of file is in the mode's upper bits: 4 is a folder, 8 a regular file and 10 a link.
strict_is_plain_file if {
    bits.rsh(input.file_mode, 12) == 4
    object.get(input, "file_type", "Directory") == "Directory"
} else if {
    bits.rsh(input.file_mode, 10) == 32
    object.get(input, "file_type", "Regular") == "Regular"
} else if {
    bits.rsh(input.file_mode, 12) == 10
    object.get(input, "file_type", "Symlink") == "Symlink"
    strict_place_in_volume != ""
    not regex.match(`^/|(^|/)\.\.(/|$)|^$`, strict_link_target)
    is_string(strict_link_target)
}

# Agents show the target in one of three ways. Of bytes, only the slash and the dot matter.
strict_link_target := input.symlink_target if {
    is_string(input.symlink_target)
} else := input.symlink_src if {
    is_string(input.symlink_src)
} else := concat("", letters) if {
    bytes := input.data
    letters := [object.get({46: ".", 47: "/"}, byte, "x") | some byte in bytes]
}

# ---- Other requests

strict_update_fault := "" if {
    strict_closed(input, ["container_id", "resources"])
    strict_are_resources(input.resources)
} else := "fields: the update is of more than memory and processors"

strict_remount_fault := "" if {
    strict_closed(input, ["storages"])
    every storage in input.storages {
        strict_closed(storage, ["driver", "source", "fstype", "options", "mount_point"])
        [storage.driver, storage.source, storage.fstype] == ["ephemeral", "tmpfs", "tmpfs"]
        regex.match(`^/run/kata-containers/sandbox/ephemeral/[a-z0-9-]+$`, storage.mount_point)
        regex.match(`^remount,size=[0-9]+[kKmMgG]?$`, concat(",", storage.options))
    }
} else := "storage: the update is of more than the size of an emptyDir in memory"
