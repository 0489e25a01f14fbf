# Pods that are valid, and break each check in the plural. A test compares the reasons for them with
# a real API server's.
apiVersion: v1
kind: Pod
metadata:
  name: explicit
  annotations:
    container.apparmor.security.beta.kubernetes.io/z: unconfined
    container.apparmor.security.beta.kubernetes.io/a: unconfined
    seccomp.security.alpha.kubernetes.io/pod: unconfined
    container.seccomp.security.alpha.kubernetes.io/a: unconfined
spec:
  hostNetwork: yes
  hostPID: on
  hostIPC: true
  securityContext:
    runAsNonRoot: no
    runAsUser: 00
    seccompProfile: {type: Unconfined}
    seLinuxOptions: {type: container_engine_t}
  initContainers:
    - name: z
      image: app
      ports: [{containerPort: 0120}]
      securityContext: &context
        privileged: true
        runAsNonRoot: false
        runAsUser: 0x0
        capabilities: {add: [SYS_ADMIN, CHOWN, NET_RAW, CAP_NET_BIND_SERVICE], drop: [all]}
        seccompProfile: {type: Unconfined}
        seLinuxOptions: {type: spc_t, user: u, role: r}
  containers:
    - name: m
      image: app
      ports: [{containerPort: 9}, {containerPort: 1000}]
      livenessProbe: {httpGet: {host: b.invalid, port: 1}}
      securityContext: *context
    - name: a
      image: app
      lifecycle: {preStop: {httpGet: {host: a.invalid, port: 1}}}
      startupProbe: {tcpSocket: {host: c.invalid, port: 1}}
      securityContext:
        <<: *context
        runAsUser: 1
  volumes:
    - {name: z, hostPath: {path: /z}}
    - {name: nfs, nfs: {server: nfs.invalid, path: /}}
    - {name: defaulted}
    - {name: a, hostPath: {path: /a}}
---
apiVersion: v1
kind: Pod
metadata:
  name: user-namespace
spec:
  hostUsers: false
  securityContext:
    appArmorProfile: {type: Unconfined}
    sysctls:
      - {name: net.ipv4.tcp_wmem, value: "1"}
      - {name: net.ipv4.tcp_rmem, value: "1"}
      - {name: net.ipv4.ip_local_reserved_ports, value: "1"}
      - {name: net.ipv4.tcp_keepalive_time, value: "1"}
      - {name: net.ipv4.tcp_keepalive_intvl, value: "1"}
      - {name: net.ipv4.tcp_keepalive_probes, value: "1"}
      - {name: net.ipv4.tcp_fin_timeout, value: "1"}
      - {name: net.ipv4.tcp_notsent_lowat, value: "1"}
      - {name: net.ipv4.tcp_syncookies, value: "1"}
  containers:
    - {name: b, image: app, securityContext: {procMount: Unmasked}}
    - {name: a, image: app, securityContext: {procMount: Unmasked}}
---
apiVersion: v1
kind: Pod
metadata:
  name: windows
spec:
  os: {name: windows}
  hostNetwork: true
  securityContext: {windowsOptions: {hostProcess: true}}
  containers:
    - {name: b, image: app, securityContext: {windowsOptions: {hostProcess: true}}}
    - {name: a, image: app, securityContext: {windowsOptions: {hostProcess: true}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: unset
spec:
  containers: [{name: b, image: app}, {name: a, image: app}]
