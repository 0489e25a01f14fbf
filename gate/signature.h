#pragma once

#include <string>
#include <string_view>

#include "gate/approvers.h"

// Signatures as `ssh-keygen -Y sign` writes them; see OpenSSH's PROTOCOL.sshsig.
namespace verbatim::gate {

// The key that a signature says it is from, in SSH's wire format. Throws BadInput.
std::string claimed_key(std::string_view signature);

// Whether OpenSSL confirms it. A history has thousands, and ssh-keygen takes a process for each. A
// "no" proves nothing: this knows only the common kinds of key.
bool openssl_confirms(std::string_view signature, std::string_view message, const Signer& signer);

// Throws Refusal unless `signer` signed `message` for the gate. Only ssh-keygen says that it has
// not, so this throws CannotDecide where that cannot work.
void verify_signature(const std::string& signature, const std::string& message,
                      const Signer& signer);

}  // namespace verbatim::gate
