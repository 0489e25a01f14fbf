# The probe: six values, of which the stock agent changes five.
# The annotation is the output of `verbatim initdata pack examples/policy.rego`.
apiVersion: v1
kind: Pod
metadata:
  name: probe
  annotations:
    io.katacontainers.config.hypervisor.cc_init_data: H4sIAAAAAAAC/5VUUW/aMBB+jn/FyXtgk1BgnbYHpDwgyjYkRFHpNE0FIZMcwapjZ7ZDW1X8950T0lLRPuwlku/77vvuzhfv0TppNCTA+/HnuM+ZULmx0u+KEHM7cfH1G2fsNhNerBgvjZLpY2wxN5wInU6HfYAhuEIoBQ0IUoPfIRRCa7RgtpCjbqCOi2HiQaF3NWVnnIfUovAIRiOkRnshKasLQmdgKw3SO3JITVGEiMgJ7sI91Qf4IFKvHmshJZ3HDFDvpTW6QO1ro3SH6Z0DbfxO6hxQORxAZkIAMiyVoWJ9zEqR3okcSZ0S102pjGW4FZXyMFTK3F/j3wqdd9+FVCQ1bzodJLAVJPpCHtXNjNo+jmlvEMcPmM6tSdG590kL9I3TOeV9oycuQsWY8QF4W2EXuCkdHW4tFlhs0K4OILfwxKJ6DnSxcek8qcXP81/LjEW1zLpsivwodVn5+Go0iY9lf2JRK9jYmpJMuMgyTpal8Ltw7DXSvVPpgO+FqpAIjewpemAHxt4YT1PyOR+S5D+bKNsGyOg13iJHs+MxHtrcBZtmNda1m6AYi3CP9pH2ztt679uEsd6HfBKQ2n/k9R7S2lDjtzV3RcOLXrJOZGmFWXQ4F35NqcXfcg251NUJvb4bFvFQb1gCngofLqAXsnoO1bZ3/G34qks8OgQa6fP58OZn0quc7W2kHoQP74b4zfrmejiZTmY/1rNpUt/k8hxazIej8aKBAaDFp+PhZYB/LxJYhrdAZC10NZv+aeL6mf5rNhldXY5DeFn1+6KvN65cVhf9/peWMpnNxteJCFkbzqIVDSC8S/8An4f64dsEAAA=
spec:
  runtimeClassName: kata-qemu-snp
  restartPolicy: Never
  containers:
    - name: probe
      image: busybox
      command: [cat, /proc/self/environ]
      env:
        - name: PATH
          value: "/usr/bin:/bin"
        - name: T_TRAILING_NL
          value: "value\n"
        - name: T_TRAILING_SPACES
          value: "value   "
        - name: T_LEADING_WS
          value: " \t lead"
        - name: T_ONLY_WS
          value: " \n "
        - name: T_UNICODE_WS
          value: "\u00a0nbsp\u2003"
        - name: T_INNER
          value: "a \n b"
