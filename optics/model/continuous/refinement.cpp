#include "undula/optics/toolkit/refinement.hpp"

#include "optics/model/continuous/step_rooms.hpp"
#include "optics/model/lowering.hpp"

namespace undula::optics {

Index refinement_of(const Light& light) {
  const engine::Lowering& lowering = light.lowering();
  const engine::Rooms& rooms = lowering.directions.rooms;
  const auto room = rooms.find(engine::room_for_refinement(lowering.step));
  return room == rooms.end() ? 0 : -std::ilogb(room->second.pitch.x);
}

void refine_if(const Light& light, const Refinement& request) {
  engine::Lowering& lowering = light.lowering();
  std::optional<engine::Room> room;
  if (request.level)
    room = engine::Room{.pitch = std::ldexp(1.0, -static_cast<int>(*request.level))};
  lowering.watch({.part = request.part,
                  .whole = request.whole,
                  .share = request.share,
                  .warning = lowering.located(request.warning),
                  .passage = engine::room_for_refinement(lowering.step),
                  .room = room});
}

}  // namespace undula::optics
