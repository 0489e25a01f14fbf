# A policy by hand, with no policy_data, that leaves the host nothing. Tests plant holes in it.
package agent_policy

default AllowRequestsFailingPolicy := false

default SetPolicyRequest := false

default AddSwapRequest := false

default ReadStreamRequest := false

default WriteStreamRequest := false

default GuestDetailsRequest := true

default StartContainerRequest := true

default WaitProcessRequest := true

image := "registry.example/web@sha256:5ca1ab1e5ca1ab1e5ca1ab1e5ca1ab1e5ca1ab1e5ca1ab1e5ca1ab1e5ca1ab1e"

UpdateInterfaceRequest if input.interface.name == "eth0"

UpdateRoutesRequest if {
	every route in input.routes.Routes {
		route.source != "127.0.0.1"
	}
}

CreateSandboxRequest if {
	input.guest_hook_path == ""
	input.kernel_modules == []
	input.storages == []
}

CopyFileRequest if {
	regex.match(`^/run/kata-containers/shared/containers/[a-z0-9-]+$`, input.path)
	input.file_type == "Regular"
}

CreateContainerRequest if {
	count(input.storages) == 1
	input.storages[0].driver == "image_guest_pull"
	input.storages[0].source == image
	input.storages[0].mount_point == input.OCI.Root.Path
	regex.match(`^/run/kata-containers/[0-9a-f]{64}/rootfs$`, input.OCI.Root.Path)
	input.devices == []
	input.OCI.Linux.Devices == []
	input.OCI.Hooks == null
	input.OCI.Mounts == []
	input.OCI.Process.Args == ["/web", "--port=80"]
	input.OCI.Process.Env == ["PATH=/usr/bin:/bin"]
	input.OCI.Process.User.UID == 1000
	input.OCI.Process.User.GID == 1000
	input.OCI.Process.User.AdditionalGids == []
	input.OCI.Process.Capabilities.Bounding == []
}
