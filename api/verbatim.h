/* Verbatim's stable C interface: digest, verify, decide. Link with `pkg-config --libs verbatim`.
 *
 * - A call's status means what the exit code of `verbatim` means. Only VERBATIM_YES is a yes.
 * - `*json` becomes a line of JSON for each result, with the fields of the command of that name.
 *   Without an answer, the last is {"refusal": REASON, "message": TEXT}, with a stable REASON. Free
 *   it with verbatim_free(). It is NULL if memory ran out, and after a handle was made.
 * - A handle never changes. Any number of threads may use it at once, until it is freed.
 * - No call keeps an argument, lets an exception out, or uses a file or the network.
 *
 * Later releases only add functions, options and JSON fields. */

#ifndef VERBATIM_H
#define VERBATIM_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum verbatim_status {
  VERBATIM_YES = 0,
  VERBATIM_NO = 1,
  VERBATIM_BAD_INPUT = 2,
  VERBATIM_CANNOT_DECIDE = 3
} verbatim_status;

typedef struct verbatim_bytes {
  const void* data;
  size_t size;
} verbatim_bytes;

typedef struct verbatim_policy verbatim_policy;
typedef struct verbatim_verifier verbatim_verifier;

const char* verbatim_version(void);
void verbatim_free(char* json);

/* `source` is a policy in any form: a manifest, an annotation's value, init-data or bare Rego.
 * `workload` picks one of several, and may be NULL. */
verbatim_status verbatim_digest(verbatim_bytes source, const char* workload, char** json);

/* Compiles the only policy of `source`, or that of `workload`. */
verbatim_status verbatim_policy_new(verbatim_bytes source, const char* workload,
                                    verbatim_policy** policy, char** json);
/* Decides each request of an agent's log, from the state of a new sandbox. */
verbatim_status verbatim_decide(const verbatim_policy* policy, verbatim_bytes log, char** json);
void verbatim_policy_free(verbatim_policy* policy);

/* `collateral` has the contents of `count` files. `source` is what the guest must be bound to, or
 * has NULL data. `options` is NULL, or a JSON object with any of these, as the flags of `verify`:
 *
 *   {"expect": {"measurement": "..."}, "skip": "revocation,nonce", "workload": "web",
 *    "at": "2026-07-15T14:56:56Z", "insecure_trust_root": "-----BEGIN CERTIFICATE-----...",
 *    "strict": true, "baseline": {"format": 1, "waived": []}, "cmdline": "...", "token_key": "..."}
 *
 * Without "at", each verification reads the clock. */
verbatim_status verbatim_verifier_new(const verbatim_bytes* collateral, size_t count,
                                      verbatim_bytes source, const char* options,
                                      verbatim_verifier** verifier, char** json);
/* `nonce` is hexadecimal, or NULL. */
verbatim_status verbatim_verify(const verbatim_verifier* verifier, verbatim_bytes evidence,
                                const char* nonce, char** json);
/* For a whole request to a key broker, or a token. `challenge` is the nonce that was issued. After
 * VERBATIM_YES, the JSON has the guest's "public_key". */
verbatim_status verbatim_verify_request(const verbatim_verifier* verifier, verbatim_bytes request,
                                        const char* challenge, char** json);
void verbatim_verifier_free(verbatim_verifier* verifier);

#ifdef __cplusplus
}
#endif

#endif
