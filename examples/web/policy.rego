# Data in the form of genpolicy's, cut short, under rules that compare none of it. It shows what
# `harden --strict` adds, and no real pod would start under it.
package agent_policy

default CopyFileRequest := true
default CreateContainerRequest := true
default CreateSandboxRequest := true
default DestroySandboxRequest := true
default GuestDetailsRequest := true
default RemoveContainerRequest := true
default SignalProcessRequest := true
default StartContainerRequest := true
default UpdateInterfaceRequest := true
default UpdateRoutesRequest := true
default WaitProcessRequest := true

policy_data := {
  "containers": [
    {"OCI": {
      "Annotations": {"io.kubernetes.cri.container-type": "sandbox",
                      "io.katacontainers.pkg.oci.container_type": "pod_sandbox",
                      "io.kubernetes.cri.sandbox-name": "^web$"},
      "Root": {"Path": "/run/kata-containers/$(bundle-id)/rootfs", "Readonly": true},
      "Process": {"Args": ["/pause"], "Env": [], "Cwd": "/", "NoNewPrivileges": true,
                  "User": {"UID": 65535, "GID": 65535, "AdditionalGids": [65535]}}}},
    {"OCI": {
      "Annotations": {"io.kubernetes.cri.container-type": "container",
                      "io.katacontainers.pkg.oci.container_type": "pod_container",
                      "io.kubernetes.cri.container-name": "web",
                      "io.kubernetes.cri.image-name": "registry.example/web@sha256:404af155ea5f1179ca52fb1f977410c48834254fe4545522c6dcee24b5dd4380",
                      "io.kubernetes.cri.sandbox-name": "^web$"},
      "Root": {"Path": "/run/kata-containers/$(bundle-id)/rootfs", "Readonly": true},
      "Process": {"Args": ["/web"], "Env": ["WORKERS=4"], "Cwd": "/", "NoNewPrivileges": true,
                  "User": {"UID": 1000, "GID": 1000, "AdditionalGids": [1000]}}}}
  ]
}
