# The hardware test's policy. It pins the probe's values and leaves the rest (image, command,
# mounts) to the host, so that the pod starts on any cluster. Do not deploy it.
# probe.py appends `approved`, the entries of the environment.
package agent_policy

# Agents up to 3.29 read Rego v0, which has these words only when they are imported.
import future.keywords.if
import future.keywords.in

default AllowRequestsFailingPolicy := false

default SetPolicyRequest := false

default CreateContainerRequest := false

default ExecProcessRequest := false

CreateContainerRequest if is_probe(input.OCI.Process)

CreateContainerRequest if is_pause(input.OCI)

ExecProcessRequest if is_probe(input.process)

is_probe(process) if {
	# As sets, this also denies a second value for a name, which would replace the first.
	probe_entries(process) == approved
}

is_pause(oci) if {
	oci.Annotations["io.katacontainers.pkg.oci.container_type"] == "pod_sandbox"
	oci.Process.Args == ["/pause"]
	count(probe_entries(oci.Process)) == 0
}

probe_entries(process) := entries if {
	names := {name_of(entry) | some entry in approved}
	entries := {entry | some entry in process.Env; name_of(entry) in names}
}

# The stock agent trims names too, so "T_INNER =x" would set T_INNER.
name_of(entry) := name if {
	parts := split(entry, "=")
	name := trim_space(parts[0])
}

# What a runtime asks in order to start, watch, read and stop a pod. The agent fails a request that
# has no rule.
AddARPNeighborsRequest := true
CloseStdinRequest := true
CopyFileRequest := true
CreateSandboxRequest := true
DestroySandboxRequest := true
GetDiagnosticDataRequest := true
GetOOMEventRequest := true
GuestDetailsRequest := true
OnlineCPUMemRequest := true
ReadStreamRequest := true
RemoveContainerRequest := true
RemoveStaleVirtiofsShareMountsRequest := true
SignalProcessRequest := true
StartContainerRequest := true
StatsContainerRequest := true
UpdateContainerRequest := true
UpdateEphemeralMountsRequest := true
UpdateInterfaceRequest := true
UpdateRoutesRequest := true
WaitProcessRequest := true
