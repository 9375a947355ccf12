// Lays pictures out on a page, and draws them.
#pragma once

#include "cli/plot/canvas.hpp"

namespace undula::cli {

/// The pictures fill rows, in their order.
Canvas page_of(const std::vector<io::picture::Picture>& pictures);

}  // namespace undula::cli
