#include "optics/model/directions.hpp"

#include <algorithm>
#include <cmath>

namespace undula::engine {

Grid RecordNeed::grid() const {
  Grid result{.pitch = pitch};
  for (const Axis axis : transverse_axes) {
    const double count = std::clamp(std::ceil(window[axis].width() / pitch[axis] - 1e-6), 1.0, 1e9);
    result.size[axis] = std::lround(count);
    result.center[axis] = window[axis].low + (std::floor(count / 2) + 0.5) * pitch[axis];
  }
  return result;
}

void RecordNeed::include(const RecordNeed& other) {
  for (const Axis axis : transverse_axes) {
    window[axis].include(other.window[axis]);
    pitch[axis] = std::min(pitch[axis], other.pitch[axis]);
  }
}

void include(RecordNeeds& joint, const RecordNeeds& other) {
  for (const auto& [step, needs] : other) {
    std::vector<RecordNeed>& known = joint[step];
    for (std::size_t number = 0; number < needs.size(); ++number) {
      if (number == known.size()) known.push_back(needs[number]);
      known[number].include(needs[number]);
    }
  }
}

Grid refined(Grid grid, Pair<bool> widens) {
  for (const Axis axis : transverse_axes) {
    if (grid.size[axis] == 1) continue;
    grid.pitch[axis] /= widens[axis] ? 2 : 3;
    if (!widens[axis] && grid.size[axis] % 2 == 0) grid.center[axis] -= grid.pitch[axis];
    grid.size[axis] *= 3;
  }
  return grid;
}

}  // namespace undula::engine
