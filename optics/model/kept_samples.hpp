// Tables that are sampled only once, while a gradient's numbers move and its system is lowered
// again.
#pragma once

#include <any>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "undula/engine/map.hpp"

namespace undula::engine {

class KeptSamples {
 public:
  explicit KeptSamples(Index room) : room_(room) {}

  /// A map with the samples of `table`, which must follow from its kind, its shape and `numbers`
  /// alone. They last for as long as any graph reads them, if there is room.
  Map of(const Map& table, const std::string& kind, std::vector<double> numbers);
  Index bytes() const;

 private:
  Index room_;
  std::map<std::pair<std::string, std::vector<double>>, std::weak_ptr<const Source>> tables_;
};

/// Their place among the choices of a gradient's lowering. Any other lowering has none.
inline constexpr const char* kept_samples = "samples";

inline KeptSamples* kept_samples_in(const std::map<std::string, std::any>& choices) {
  const auto found = choices.find(kept_samples);
  return found != choices.end() ? std::any_cast<std::shared_ptr<KeptSamples>>(found->second).get()
                                : nullptr;
}

}  // namespace undula::engine
