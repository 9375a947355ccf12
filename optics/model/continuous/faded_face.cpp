#include "optics/model/continuous/faded_face.hpp"

#include <algorithm>

#include "optics/model/continuous/fan.hpp"
#include "optics/model/continuous/passage.hpp"
#include "optics/model/continuous/step_rooms.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/scattering.hpp"

namespace undula::engine {
namespace {

using optics::around;
using optics::Fade;
using optics::Interval;
using optics::Rectangle;

/// Where a stage's map may turn a ray to any direction.
Rectangle scattering_part(const grids::Stage& stage) {
  if (!stage.factor) return optics::nowhere;
  const grids::SampledFactor& factor = *stage.factor;
  const std::optional<Grid>& lattice = factor.lattice ? factor.lattice : stage.stated;
  Rectangle part = lattice ? optics::window_of(*lattice) : optics::everywhere;
  for (const Axis axis : transverse_axes) {
    part[axis].include(factor.extent[axis]);
    part[axis] = part[axis] & factor.varies[axis];
  }
  return part;
}

/// The way from a scatterer's samples to a window.
class WayFromFace {
 public:
  WayFromFace(const Link& first, std::vector<grids::Stage> stages, const Rectangle& window)
      : first_(first), stages_(std::move(stages)), window_(window) {}

  void review_width(const Light& total) const {
    Lowering& lowering = first_.light.lowering();
    if (!is_changed_by(first_.scattering->fade)) return;
    const Index key = room_for_face(first_.place.step);
    const double limit = std::pow(static_cast<double>(lowering.sampler.grid_limit), 2);
    const std::optional<Fade> needed = shortest_fade(limit);
    std::optional<Room> room;
    if (needed) {
      // The scatterers of one step share a room.
      const AtPlace place(lowering, first_.place);
      const Fade fade = optics::fade_wanted(first_.light, *needed);
      room = Room{around(0, fade.end()), around(0, fade.start)};
    }
    constexpr double cheap_share = 1.0 / 7;
    Rooms rooms = lowering.directions.rooms;
    if (room && samples_for(*needed) <= cheap_share * limit && rooms[key] != *room) {
      rooms[key] = *room;
      throw MustWiden{rooms};
    }
    // The field that is lacking has about five times the power of that where the samples fade.
    watch(total, 5, room,
          "no working grid holds the scattered waves that graze the sample, and they reach a "
          "record; raise grid_limit, narrow the record's window, or give the optics that follow "
          "their aperture");
  }

  /// Going back by z, the grazing waves g·exp(ikρ)/ρ of the whole plane meet in a standing wave
  /// 2g·J₀(kρ)/z. No face of any width gives that, and the first wavelengths hardly show it.
  /// The factor of its power is fitted to Mie's series.
  void review_way_back(const Light& total) const {
    double strength = 0;
    for (const grids::Stage& stage : stages_) {
      for (const optics::Transport& way : stage.arrival.values()) {
        if (way.distance >= 0 || way.is_paraxial) continue;
        const double rate =
            way.distance / (std::pow(way.distance, 2) + std::pow(1.5 * way.wavelength, 2));
        const double width = std::min(window_.x.width(), window_.y.width());
        strength =
            std::max(strength, 10 * rate * rate * width * way.wavelength / optics::full_turn);
      }
    }
    // The samples hold about this many times g² where they fade.
    constexpr double in_fade = 9;
    if (strength == 0 || !is_changed_by(first_.scattering->fade, true)) return;
    watch(total, strength / in_fade, std::nullopt,
          "going back brings the scattered waves that graze the sample to a record, and no working "
          "grid holds those; put the aperture of an objective before the way back");
  }

 private:
  double samples_for(const Fade& fade) const {
    const Rectangle& origins = first_.scattered->origins;
    return (origins.x.width() + 2 * fade.end()) * (origins.y.width() + 2 * fade.end()) *
           first_.scattering->samples_per_area;
  }

  std::optional<Fade> shortest_fade(double most_samples) const {
    constexpr double growth = 1.4;
    std::vector<Fade> fades;
    for (Fade later = first_.scattering->fade; samples_for(later) <= most_samples;
         later.start *= growth) {
      for (Fade fade = later; samples_for(fade) <= most_samples; fade.width *= growth)
        fades.push_back(fade);
    }
    std::ranges::sort(fades, {}, &Fade::end);
    const auto found =
        std::ranges::find_if(fades, [&](const Fade& fade) { return !is_changed_by(fade); });
    return found == fades.end() ? std::nullopt : std::optional(*found);
  }

  /// `weight` is the power of the error, over that of the samples where they fade.
  void watch(const Light& total, double weight, const std::optional<Room>& room,
             const std::string& warning) const {
    Lowering& lowering = first_.light.lowering();
    const AtPlace place(lowering, first_.place);
    const Grid& face = first_.light.grid();
    const RealPattern is_outer = [origins = first_.scattered->origins,
                                  start = 0.9 * first_.scattering->fade.start](double x, double y) {
      return std::hypot((origins.x - x).nearest(), (origins.y - y).nearest()) > start ? 1.0 : 0.0;
    };
    const double cells =
        total.grid().pitch.x * total.grid().pitch.y / (face.pitch.x * face.pitch.y);
    lowering.watch({.part = first_.light.envelope * sample_real(face, is_outer),
                    .whole = total.envelope,
                    .share = cells * std::pow(lowering.sampler.accuracy, 2) / weight,
                    .warning = lowering.located(warning),
                    .passage = room_for_face(first_.place.step),
                    .room = room});
  }

  /// Whether the fade changes any light that reaches the window, in the first or the last plane.
  /// With `goes_back` it asks of all rays on a way back, and of none that a map turns.
  bool is_changed_by(const Fade& fade, bool goes_back = false) const {
    constexpr int spokes = 48;
    Shape planes{.wavelength = first_.light.spectrum().size()};
    for (const grids::Stage& stage : stages_) planes = broadcast(planes, stage.arrival.shape());
    // A small window may lie between the spokes, so two more point at it and away from it.
    const Rectangle& origins = first_.scattered->origins;
    const double aimed = std::atan2(window_.y.middle() - origins.y.middle(),
                                    window_.x.middle() - origins.x.middle());
    for (const Index number : {Index{0}, plane_count(planes) - 1}) {
      for (int spoke = 0; spoke < spokes; ++spoke) {
        const Pair<double> way = optics::direction(aimed + optics::full_turn * spoke / spokes);
        if (is_changed_along(way, fade, plane_at(planes, number), goes_back)) return true;
      }
    }
    return false;
  }

  /// Past its start, a fade takes away the rays that cross the face. Over its width it also
  /// diffracts them, by up to four cycles.
  bool is_changed_along(Pair<double> way, const Fade& fade, const Position& plane,
                        bool goes_back) const {
    constexpr double growth = 1.5;
    constexpr double farthest = 1e4;
    constexpr int pieces = 4;
    const Spectrum& spectrum = first_.light.spectrum();
    const double cutoff = spectrum.index[plane.wavelength] / spectrum.wavelengths[plane.wavelength];
    const double depth = std::ranges::max(first_.scattered->depth.values());
    for (double distance = fade.start; distance < farthest * fade.start; distance *= growth) {
      const double spread = distance < fade.end() ? 4 / fade.width : 0;
      const double least =
          std::min(cutoff - spread, cutoff * distance / std::hypot(distance, depth));
      const auto fan_lands = [&](Interval frequencies) {
        return lands({first_.scattered->origins, way, {distance, growth * distance}, frequencies},
                     plane, goes_back);
      };
      if (!fan_lands({least, cutoff + spread})) continue;
      const double step = (cutoff + spread - least) / pieces;
      for (int piece = 0; piece < pieces; ++piece) {
        if (fan_lands({least + piece * step, least + (piece + 1) * step})) return true;
      }
    }
    return false;
  }

  bool lands(Fan fan, const Position& plane, bool goes_back) const {
    for (const grids::Stage& stage : stages_) {
      if (stage.arrival.given() && !fan.cross(stage.arrival.at(plane), goes_back)) return false;
      if (fan.is_stopped(stage, plane)) return false;
      if (!goes_back && &stage != &stages_.back() && fan.meets(scattering_part(stage))) return true;
      fan.turn(stage.carrier.at(plane));
    }
    return fan.meets(window_);
  }

  const Link& first_;
  std::vector<grids::Stage> stages_;
  Rectangle window_;
};

}  // namespace

void review_face(const Link& last, const Rectangle& window, const Light& total) {
  const Link& first = first_of(last);
  if (!first.scattering) return;
  const WayFromFace way(first, term_of(last).path.stages, window);
  way.review_width(total);
  way.review_way_back(total);
}

}  // namespace undula::engine

namespace undula::optics {

Fade fade_wanted(const Light& light, const Fade& usual) {
  const engine::Rooms& rooms = light.lowering().directions.rooms;
  const auto room = rooms.find(engine::room_for_face(light.lowering().step));
  if (room == rooms.end()) return usual;
  const double start = room->second.flat.value().x.high;
  return {std::max(usual.start, start), std::max(usual.width, room->second.window.x.high - start)};
}

}  // namespace undula::optics
