# A small policy in the manner of genpolicy's. It lets the host create one container, and run its
# command again, with exactly the listed environment. It checks nothing else: do not deploy it.
package agent_policy

default AllowRequestsFailingPolicy := false

default CreateContainerRequest := false

default ExecProcessRequest := false

default SetPolicyRequest := false

CreateContainerRequest := {"allowed": true, "ops": [remember]} if {
	not data.pstate.container_id
	allow_process(input.OCI.Process)
	remember := {"op": "add", "path": "/pstate/container_id", "value": input.container_id}
}

ExecProcessRequest if {
	input.container_id == data.pstate.container_id
	allow_process(input.process)
}

allow_process(process) if {
	process.Args == policy_data.args
	every entry in process.Env {
		print("checking", [entry])
		entry in policy_data.env
	}
	every entry in policy_data.env {
		entry in process.Env
	}
}

policy_data := {
	"args": ["cat", "/proc/self/environ"],
	"env": [
		"PATH=/usr/bin:/bin",
		"T_TRAILING_NL=value\n",
		"T_TRAILING_SPACES=value   ",
		"T_LEADING_WS= \t lead",
		"T_ONLY_WS= \n ",
		"T_UNICODE_WS=\u00a0nbsp\u2003",
		"T_INNER=a \n b"
	]
}
