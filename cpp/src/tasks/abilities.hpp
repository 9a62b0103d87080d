#pragma once

#include <stillfair/request.hpp>
#include <string_view>

namespace stillfair {

// Refuses, with the reason, what a command cannot follow in the request's specs, which a record or
// a policy may have filled in. An audit or a check by few queries is the command "queries".
void require_able(std::string_view command, const Request& request);

}  // namespace stillfair
