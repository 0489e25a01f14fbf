# The policy of docs/guides/gate.md. Its data has genpolicy's shape, but its rules check only the
# command and the environment: do not deploy it.
package agent_policy

default AllowRequestsFailingPolicy := false

default CreateContainerRequest := false

default SetPolicyRequest := false

CreateContainerRequest if {
	some container in policy_data.containers
	input.OCI.Process.Args == container.OCI.Process.Args
	input.OCI.Process.Env == container.OCI.Process.Env
}

policy_data := {
	"containers": [{
		"OCI": {
			"Annotations": {"io.kubernetes.cri.container-name": "checker"},
			"Process": {
				"Args": ["/bin/check-signatures"],
				"Env": [
					"KEY=-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAqhXcqSWvHWzlJ+EroQxjqZql69AaOu7NbcsZbQzgesM=\n-----END PUBLIC KEY-----"
				]
			}
		}
	}]
}
