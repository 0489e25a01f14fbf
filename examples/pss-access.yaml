# An account for `verbatim pss`, which can read workloads and make dry runs.
#
# RBAC cannot tell a dry run from a write, so the role has to allow `patch` on namespaces. The
# admission policy takes the real writes away again. It needs Kubernetes 1.30, and a few seconds to
# take effect: make the account's token only after a real write with --as has been denied.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: verbatim-pss-dry-run-only
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # A patch is an UPDATE. The rest holds if someone widens the role.
      - operations: [CREATE, UPDATE, DELETE, CONNECT]
        apiGroups: ["*"]
        apiVersions: ["*"]
        resources: ["*/*"]
  matchConditions:
    - name: is-verbatim-pss
      expression: request.userInfo.username == "system:serviceaccount:verbatim-pss:verbatim-pss"
  validations:
    - expression: has(request.dryRun) && request.dryRun
      message: verbatim-pss may make only dry runs
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: verbatim-pss-dry-run-only
spec:
  policyName: verbatim-pss-dry-run-only
  validationActions: [Deny]
---
apiVersion: v1
kind: Namespace
metadata:
  name: verbatim-pss
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: verbatim-pss
  namespace: verbatim-pss
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: verbatim-pss
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, patch]
  - apiGroups: [""]
    resources: [pods, podtemplates, replicationcontrollers]
    verbs: [list]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: verbatim-pss
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: verbatim-pss
subjects:
  - kind: ServiceAccount
    name: verbatim-pss
    namespace: verbatim-pss
