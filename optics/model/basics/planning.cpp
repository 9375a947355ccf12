#include "undula/optics/toolkit/planning.hpp"

#include <algorithm>

#include "optics/model/lowering.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {

Arms& arms_of(const Light& light) { return light.lowering().arms; }

Light darkness(const Light& light) {
  return {light.lowering(), {stated_grid(light).value_or(Grid{}), light.spectrum()}};
}

std::optional<RecordInfo> record_named(const Light& light, const std::string& name) {
  for (const engine::Lowering::Record& record : light.lowering().records) {
    if (record.info.name == name) return record.info;
  }
  return std::nullopt;
}

std::optional<RecordInfo> first_record(const Light& light) {
  const std::vector<engine::Lowering::Record>& records = light.lowering().records;
  return records.empty() ? std::nullopt : std::optional(records.front().info);
}

Signal shared_table(const Light& light, const std::string& key,
                    const std::function<Signal()>& make) {
  Signal& table = light.lowering().shared_tables[key];
  if (!table.given()) table = make();
  return table;
}

std::any& shared_place(const Light& light, const std::string& key) {
  return light.lowering().choices["shared " + key];
}

Light settled(Light light) { return engine::settled(std::move(light)); }

Light with_checked_frame(Light light) { return engine::with_checked_frame(std::move(light)); }

Options sampling_of(const Light& light) {
  const engine::Sampler& sampler = light.lowering().sampler;
  return {.sampling = sampler.sampling,
          .accuracy = sampler.accuracy,
          .grid_limit = sampler.grid_limit,
          .paraxial = light.lowering().is_paraxial};
}

bool has_varied_parameters(const Light& light) { return !light.lowering().varied.empty(); }

std::any& choices::next_choice(const Light& light, const std::string& kind) {
  return light.lowering().next_choice(kind);
}

Index kept_padding(const Light& light, Index needed) {
  std::optional<Index>& kept = kept_choice<Index>(light, "padding");
  return *(kept = std::max(kept.value_or(needed), needed));
}

}  // namespace undula::optics
