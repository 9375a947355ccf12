#pragma once

#include "engine/compile/backend.hpp"
#include "undula/engine/system.hpp"

namespace undula::engine {

/// As System::plan, on a back end of the caller's choice. `options.device` is not used.
Plan plan_on(std::unique_ptr<Backend> backend, const System& system, const Input& input,
             const Options& options = {}, const std::vector<Output>& outputs = {});

}  // namespace undula::engine
